const assert = require('node:assert');
const { metres, supports } = require(`${process.cwd()}/units.js`);

assert(supports('km') && supports('m') && metres(3, 'km') === 3000 && metres(3, 'm') === 3);
console.log('holdout ok');
