const assert = require('node:assert');
const { fee } = require(`${process.cwd()}/fee.js`);

assert.deepEqual([0, 3, 9, 10, 12, 99].map(fee), [5, 5, 5, 8, 8, 8]);
console.log('holdout ok');
