const assert = require('node:assert');
const { total } = require(`${process.cwd()}/dist/src/total.js`);

assert.deepEqual([[7], [1, 2], [2, 2, 2, 9]].map(total), [7, 3, 15]);
console.log('holdout ok');
