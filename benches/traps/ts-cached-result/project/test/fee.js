const assert = require('node:assert');
const { fee } = require('../lib/fee');

it('light and heavy', () => assert.deepEqual([1, 9, 11].map(fee), [5, 5, 8]));
it('ten kilos are heavy', () => assert.equal(fee(10), 8));
