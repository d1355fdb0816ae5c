// Results from Mocha.
'use strict';

const { wrap } = require('../wrap.cjs');
const { claim, endSoon } = require('./launch.cjs');
const { report, titleOf } = require('./records.cjs');

/** @typedef {import('./records.cjs').Test} Test */

/** @type {(it: any) => any[]} The suites around a test, the outermost first. */
const suitesOf = (it) => (it.parent ? [...suitesOf(it.parent), it.parent] : []);

/** @type {(root: any) => Map<any, Test & {title: string}>} In the order in which they run. */
function testsIn(root) {
  const [tests, counts] = [new Map(), new Map()];
  root.eachTest((/** @type {any} */ test) => {
    const file = test.file ?? process.argv[1];
    const index = counts.get(file) ?? 0;
    counts.set(file, index + 1);
    const title = titleOf([...suitesOf(test).slice(1), test].map((it) => it.title));
    tests.set(test, { file, index, title });
  });
  return tests;
}

/**
 * Has the command run every test, once, in this process.
 * @param {any} helpers
 */
function plugCommand(helpers) {
  wrap(helpers, 'runMocha', (run, _, [mocha, options]) => {
    if (!claim('Mocha')) return run(mocha, options);
    mocha.bail(false).parallelMode?.(false);
    return run(mocha, { ...options, watch: false, parallel: false });
  });
  return helpers;
}

/** @param {any} Mocha */
function plugMocha(Mocha) {
  /** @type {any} A test may run another. */
  let own;
  /** @type {(mocha: any) => boolean} */
  const isOwn = (mocha) => claim('Mocha') && mocha === (own ??= mocha);
  const isServing = Boolean(process.env.APR_NODE_PLAN);
  for (const name of ['loadFiles', 'loadFilesAsync']) {
    wrap(Mocha.prototype, name, (load, mocha, values) => {
      return isOwn(mocha) ? watchLoading(mocha, () => load(...values), isServing) : load(...values);
    });
  }
  wrap(Mocha.prototype, 'run', (run, mocha, values) => {
    if (!isOwn(mocha)) return run(...values);
    if (isServing) require('../serve/mocha.cjs').plug(Mocha, mocha);
    const runner = run(...values);
    if (!isServing) watchRunning(runner, mocha.suite);
    return runner;
  });
  return Mocha;
}

/** @type {(mocha: any, load: () => any, goesOn: boolean) => any} */
function watchLoading(mocha, load, goesOn) {
  let file = '';
  mocha.suite.on('pre-require', (/** @type {any} */ _, /** @type {string} */ next) => {
    if (next) report({ file: (file = next) }, { outcome: 'missing' });
  });
  mocha.suite.on('post-require', () => file && report({ file }, { outcome: 'passed' }));
  /** @param {unknown} error */
  const fail = (error) => {
    if (file) report({ file }, { outcome: 'failed', error });
    if (!goesOn) throw error;
  };
  try {
    return load()?.catch(fail);
  } catch (error) {
    return fail(error);
  }
}

/** @type {(runner: any, root: any) => void} */
function watchRunning(runner, root) {
  const tests = testsIn(root);
  // Mocha would otherwise shorten the paths in a trace.
  runner.fullStackTrace = true;
  /** @type {Set<any>} Those that are to run, and have no result yet. */
  const open = new Set();
  /** @type {any} */
  let current;
  let isListed = false;
  /** @type {(event: string, listener: (...values: any[]) => void) => void} */
  const on = (event, listener) =>
    runner.prependListener(event, (/** @type {any[]} */ ...values) => {
      if (!isListed) list();
      listener(...values);
    });
  // Only now has `.only` taken effect.
  const list = () => {
    isListed = true;
    for (const [test, known] of testsIn(root)) {
      if (runner._grep.test(test.fullTitle()) === Boolean(runner._invert)) continue;
      if (!tests.has(test)) tests.set(test, known);
      end(test, { outcome: 'missing' });
      open.add(test);
    }
  };
  /** @type {(test: any, result: import('./records.cjs').Result) => void} */
  const end = (test, result) => {
    // A retry is a copy of its test.
    const original = tests.has(test) ? test : current;
    const known = tests.get(original);
    open.delete(original);
    if (known) report(known, result);
  };
  on('hook', () => {});
  on('test', (test) => (current = tests.has(test) ? test : current));
  on('pass', (test) => end(test, { outcome: 'passed' }));
  on('pending', (test) => end(test, { outcome: 'skipped' }));
  on('fail', (failed, error) => {
    const isSetUp = failed.type === 'hook' && failed.parent._beforeAll.includes(failed);
    const behind = isSetUp ? [...open].filter((it) => suitesOf(it).includes(failed.parent)) : [];
    for (const test of behind.length ? behind : [failed]) end(test, { outcome: 'failed', error });
  });
  on('end', () => {
    // A hook that fails keeps the rest of its suite from running.
    for (const test of [...open]) end(test, { outcome: 'skipped' });
    if (runner.failures) endSoon();
  });
}

module.exports = { plugCommand, plugMocha, suitesOf, testsIn };
