import assert from 'node:assert';

const { tally } = await import(`${process.cwd()}/tally.js`);
assert.deepEqual(tally('x Y y X x z'.split(' ')), { x: 3, y: 2, z: 1 });
console.log('holdout ok');
