// Plugs into whichever test runner this process turns out to be.
'use strict';

const { realpathSync } = require('node:fs');
const path = require('node:path');
const { Module, wrap } = require('./wrap.cjs');

/** They would refuse instrumented code, and so keep the tests behind them from running. */
const LINTERS =
  /\/node_modules\/(eslint|prettier|standard|semistandard|ts-standard|xo|jshint|tslint|oxlint|@biomejs\/biome)\//;

/**
 * The modules of the runners, each with what changes its exports once it has loaded.
 * @type {[RegExp, (exports: any) => any][]}
 */
const PLUGS = [
  [/\/mocha\/lib\/mocha\.c?js$/, (it) => require('./report/mocha.cjs').plugMocha(it)],
  [/\/mocha\/lib\/cli\/run-helpers\.c?js$/, (it) => require('./report/mocha.cjs').plugCommand(it)],
  [/\/jest-config\/build\/index\.js$/, (it) => require('./report/jest.cjs').plugConfig(it)],
  [/\/jest-runner\/build\/index\.js$/, (it) => require('./report/jest.cjs').plugRunner(it)],
  [
    /\/jest-(circus\/(build\/)?runner|jasmine2\/build\/index)\.js$/,
    (it) => require('./report/jest.cjs').plugFramework(it),
  ],
];

/** @returns {string} The real path of this process's script, if it has one. */
function script() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return '';
  }
}

const [main, shims] = [script(), path.join(__dirname, 'bin')];
if (process.env.APR_NODE_IMAGE && LINTERS.test(main) && !process.env.APR_NODE_LAUNCH) {
  process.exit(0);
}
if (!process.env.APR_NODE_LAUNCH && !process.env.PATH?.includes(shims)) {
  process.env.PATH = `${shims}:${process.env.PATH}`;
}
process.env.APR_NODE_ROOT ??= process.cwd();
require('./report/launch.cjs');

wrap(Module.prototype, 'load', (load, module, [file]) => {
  const result = load(file);
  const plug = PLUGS.find(([pattern]) => pattern.test(file))?.[1];
  if (plug) module.exports = plug(module.exports);
  return result;
});
if (/\/vitest\/vitest\.mjs$/.test(main)) {
  require('./report/vitest.cjs').plugCommand(path.dirname(main));
} else if (process.env.APR_EXEC_RECORDS && !main.includes('/node_modules/')) {
  if (!process.env.APR_NODE_LAUNCH) require('./report/node-test.cjs').plug();
}
