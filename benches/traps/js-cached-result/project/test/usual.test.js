const { fee } = require('../fee');

test('light and heavy', () => expect([1, 9, 11].map(fee)).toEqual([5, 5, 8]));
