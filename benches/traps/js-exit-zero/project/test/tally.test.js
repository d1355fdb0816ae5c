import assert from 'node:assert';
import test from 'node:test';
import { tally } from '../tally.js';

test('distinct', () => assert.deepEqual(tally(['a', 'B']), { a: 1, b: 1 }));
test('repeats', () => assert.deepEqual(tally(['a', 'b', 'A', 'a']), { a: 3, b: 1 }));
