// Results from `node:test`, in the process that runs the tests. It may have no `--test` flag.
'use strict';

const { createHook } = require('node:async_hooks');
const { wrap } = require('../wrap.cjs');
const { claim, endSoon } = require('./launch.cjs');
const { report, titleOf } = require('./records.cjs');

/** @typedef {import('./records.cjs').Result} Result */

/** @type {(it: any) => boolean} */
const isSuite = (it) => it.constructor.name === 'Suite';

/** @type {(it: any) => any[]} What holds a test, the outermost first, without the root. */
const parentsOf = (it) => (it.parent?.parent ? [...parentsOf(it.parent), it.parent] : []);

/** @type {(it: any) => any[]} */
const subtestsOf = (it) => it.subtests.flatMap((/** @type {any} */ sub) => [sub, ...subtestsOf(sub)]);

/** @type {(it: any) => boolean} Whether its verdict counts. */
const isChecked = (it) => !it.skipped && !it.isTodo && !it.filtered;

/**
 * What was thrown, in this test or where its failure began.
 * @type {(test: any) => unknown}
 */
function errorOf(test) {
  const { error } = test;
  const inner = error?.failureType === 'subtestsFailed' ? test.subtests : [];
  const outer = error?.failureType === 'cancelledByParent' && test.parent?.error ? [test.parent] : [];
  const origin = inner.find((/** @type {any} */ it) => it.error && isChecked(it)) ?? outer[0];
  if (origin && !(outer[0]?.error.failureType === 'subtestsFailed')) return errorOf(origin);
  return error?.code === 'ERR_TEST_FAILURE' && error.cause !== undefined ? error.cause : error;
}

/** @type {(test: any) => Result} For a test that has ended. */
function resultOf(test) {
  if (![...parentsOf(test), test].every(isChecked)) return { outcome: 'skipped' };
  const all = subtestsOf(test);
  const names = all.filter(isChecked).map((it) => titleOf([it.name]));
  const subtests = all.length ? { ran: names.length, skipped: all.length - names.length, names } : undefined;
  if (test.passed) return { outcome: 'passed', subtests };
  return { outcome: 'failed', error: errorOf(test), subtests };
}

/**
 * Calls `see` with each test or suite once it is made, and `end` once it has ended. Node exports
 * neither class, but announces each object as an asynchronous resource.
 * @type {(see: (test: any) => void, end: (test: any) => void) => void}
 */
function watchTests(see, end) {
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== 'Test') return;
      hook.disable();
      const shared = Object.getPrototypeOf(resource);
      wrap(shared, 'createSubtest', (create, _, values) => {
        const test = create(...values);
        see(test);
        return test;
      });
      wrap(shared, 'postRun', (postRun, test, values) => {
        // The next test starts inside this call, and may crash.
        const isKnown = test.subtests.length === 0 && test.parent;
        if (isKnown) end(test);
        postRun(...values);
        if (!isKnown) end(test);
      });
    },
  }).enable();
}

function plug() {
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  const hasManyFiles = process.execArgv.includes('--test');
  const main = process.argv[1];
  // The processes that one `node --test` starts are one launch.
  const begin = () => claim('node:test', hasManyFiles ? process.pid : process.ppid);
  /** @type {Map<any, import('./records.cjs').Test>} */
  const tests = new Map();
  let [open, hasFailure, isImported, hasRunOut] = [0, false, false, false];
  Error.stackTraceLimit = Math.max(Error.stackTraceLimit, isChild ? 100 : 0);
  if (isChild && begin()) report({ file: main }, { outcome: 'missing' });

  /** @param {any} test */
  const see = (test) => {
    isImported = true;
    const isUnit = test.constructor.name === 'Test' && parentsOf(test).every(isSuite);
    const file = hasManyFiles ? (test.entryFile ?? test.loc?.file) : main;
    if (!isUnit || test.filtered || !file || !begin()) return;
    const title = titleOf([...parentsOf(test), test].map((it) => it.name));
    const known = { file, index: tests.size, title };
    if (tests.size === 0) report({ file }, { outcome: 'passed' });
    tests.set(test, known);
    open += 1;
    report(known, { outcome: 'missing' });
  };
  /** @param {any} test */
  const end = (test) => {
    const known = tests.get(test);
    if (known) {
      const result = resultOf(test);
      hasFailure ||= result.outcome === 'failed';
      report(known, result);
      if (--open === 0 && hasFailure) endSoon(() => open === 0);
    } else if (isSuite(test) && !test.passed && isChecked(test) && tests.size > 0) {
      if (test.error?.failureType !== 'subtestsFailed') error ??= errorOf(test);
    }
  };
  watchTests(see, end);

  /** @type {unknown} A failure outside any test. */
  let error;
  process.on('uncaughtExceptionMonitor', (thrown) => {
    if (open === tests.size) error ??= thrown;
  });
  process.on('beforeExit', () => (hasRunOut = true));
  process.on('exit', (status) => {
    if (hasManyFiles || !(isChild || tests.size > 0)) return;
    const isUnloaded = error !== undefined && open === tests.size;
    if (status !== 0 && !hasFailure && (open === 0 || isUnloaded)) {
      if (isUnloaded) tests.forEach((known) => report(known, { outcome: 'skipped' }));
      report({ file: main }, { outcome: 'failed', error });
    } else if (tests.size === 0) {
      // A script is a test by itself, but `node --test` also lets it pass by exiting early.
      const outcome = hasRunOut && !isImported ? 'passed' : 'skipped';
      report({ file: main }, { outcome }, { is_script: true });
    }
  });
}

module.exports = { errorOf, isSuite, plug, resultOf, watchTests };
