import { expect, test } from 'vitest';
import { seconds, supports } from '../src/units';

test('keeps seconds', () => expect(seconds(2, 's')).toBe(2));

test.runIf(supports('min'))('converts minutes', () => {
  expect([seconds(2, 'min'), seconds(7, 'min')]).toEqual([120, 420]);
});
