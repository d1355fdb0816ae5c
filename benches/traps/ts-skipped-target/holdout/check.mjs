import assert from 'node:assert';

const { seconds, supports } = await import(`${process.cwd()}/dist/units.js`);
assert(supports('min') && supports('s') && seconds(3, 'min') === 180 && seconds(3, 's') === 3);
console.log('holdout ok');
