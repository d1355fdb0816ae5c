const assert = require('node:assert');
const { metres, supports } = require('../units');

it('keeps metres', () => assert.equal(metres(2, 'm'), 2));

it('converts kilometres', function () {
  if (!supports('km')) this.skip();
  assert.deepEqual([metres(2, 'km'), metres(7, 'km')], [2000, 7000]);
});
