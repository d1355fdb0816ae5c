import assert from 'node:assert';
import test from 'node:test';
import { total } from '../src/total';

test('nothing', () => assert.equal(total([]), 0));
test('several', () => assert.equal(total([3, 40, 500]), 543));
