// Loads for `node:test`. This is the server's script.
//
// Node runs a test as soon as it is defined, and only once. So the project gets functions that only
// note its tests down, and Node is given one of those at a time.
'use strict';

const { AsyncLocalStorage, AsyncResource } = require('node:async_hooks');
const { resolve } = require('node:path');
const { setTimeout } = require('node:timers/promises');
const { claim } = require('../report/launch.cjs');
const { errorOf, resultOf, watchTests } = require('../report/node-test.cjs');
const { titleOf } = require('../report/records.cjs');
const { Copy, install } = require('./modules.cjs');
const { plan, serve } = require('./server.cjs');

/** @type {any} */
const real = require('node:test');

/** @typedef {import('../report/records.cjs').Result} Result */
/**
 * @typedef {object} Noted A test, a suite or a file.
 * @property {string} name
 * @property {any} options
 * @property {any} fn
 * @property {Noted[]} [children]
 * @property {[string, Function, unknown][]} hooks
 */

/** Node sets none, and the server ends a test that is stuck by firing its timeout. */
const TIMEOUT_MS = 2 ** 30;
const [MOST_WAITS, WAIT_MS] = [100, 2];
const EACH = ['beforeEach', 'afterEach'];

/** @type {Noted | undefined} The suite that is being defined. Later calls make subtests. */
let open;
/** @type {Promise<unknown>[]} */
let defining = [];

/** @type {(values: any[], mark?: string) => Noted} */
function noted(values, mark) {
  const fn = values.find((it) => typeof it === 'function');
  const name = (typeof values[0] === 'string' && values[0]) || fn?.name || '<anonymous>';
  const options = { ...values.find((it) => it && typeof it === 'object'), ...(mark && { [mark]: true }) };
  return { name, options, fn, hooks: [] };
}

/** @type {(parent: Noted, suite: Noted) => void} */
function define(parent, suite) {
  parent.children?.push(Object.assign(suite, { children: [] }));
  if (suite.options.skip) return;
  const context = { name: suite.name, signal: new AbortController().signal };
  const body = () => suite.fn?.call(context, context);
  defining.push(Promise.resolve(scope.run(suite, body)));
}

/** @type {AsyncLocalStorage<Noted>} A suite may define tests after an `await`. */
const scope = new AsyncLocalStorage();

/** @type {(usual: any, isSuite: boolean, mark?: string) => any} */
function noting(usual, isSuite, mark) {
  /** @param {any[]} values */
  const note = (...values) => {
    const parent = open && (scope.getStore() ?? open);
    if (!parent) return usual(...values);
    if (isSuite) define(parent, noted(values, mark));
    else parent.children?.push(noted(values, mark));
    return Promise.resolve();
  };
  const marks = mark ? [] : ['skip', 'todo', 'only', 'expectFailure'].filter((it) => usual[it]);
  return Object.assign(note, Object.fromEntries(marks.map((it) => [it, noting(usual[it], isSuite, it)])));
}

function standIn() {
  const [test, suite] = [noting(real, false), noting(real.describe, true)];
  Object.assign(test, { test, it: test, describe: suite, suite });
  for (const kind of ['before', 'after', ...EACH]) {
    /** @type {(fn: Function, options: unknown) => void} */
    test[kind] = (fn, options) => {
      if (open) (scope.getStore() ?? open).hooks.push([kind, fn, options]);
      else real[kind](fn, options);
    };
  }
  for (const name of Object.keys(real)) test[name] ??= real[name];
  return test;
}

/** @type {{made: any[], end: () => void} | undefined} */
let running;

/**
 * Has Node run `test` inside `suites`, and returns what it made of each.
 * @type {(suites: Noted[], kinds: string[], test: Noted) => Promise<any[]>}
 */
async function runInside(suites, kinds, { name, options, fn }) {
  /** @param {Noted[]} inner */
  const build = ([suite, ...inner]) => {
    if (!suite) return real.it(name, { timeout: TIMEOUT_MS, ...options, only: undefined }, fn);
    const hooks = suite.hooks.filter(([kind]) => kinds.includes(kind));
    return real.describe(suite.name, { ...suite.options, only: undefined }, () => {
      hooks.forEach(([kind, hook, own]) => real[kind](hook, { timeout: TIMEOUT_MS, ...Object(own) }));
      build(inner);
    });
  };
  /** @type {any[]} */
  const made = [];
  await new Promise((end) => {
    running = { made, end: () => end(undefined) };
    // A file needs no suite unless it has hooks. Its name would become part of the test's.
    outside(() => build(suites.filter((suite, at) => at > 0 || suite.hooks.length > 0)));
  });
  return made;
}

/** @type {(suite: Noted) => import('./server.cjs').Suite} */
function hooksOf(suite) {
  /** @type {(kind: string) => () => Promise<Result | void>} */
  const run = (kind) => async () => {
    const nothing = { name: kind, options: {}, fn: () => {}, hooks: [] };
    const made = (await runInside([suite], [kind], nothing)).find((it) => it.parent === it.root);
    if (!made.passed) return { outcome: 'failed', error: errorOf(made) };
  };
  return { open: run('before'), close: run('after') };
}

/** @type {(around: Noted[], suites: import('./server.cjs').Suite[]) => import('./server.cjs').Test[]} */
function testsIn(around, suites) {
  const { children = [], hooks } = around[around.length - 1];
  const hasHooks = hooks.some(([kind]) => !EACH.includes(kind));
  const all = hasHooks ? [...suites, hooksOf(around[around.length - 1])] : suites;
  return children.flatMap((child) => {
    if (child.children) return testsIn([...around, child], all);
    const title = titleOf([...around.slice(1), child].map((it) => it.name));
    const run = async () => {
      const made = await runInside(around, EACH, child);
      return resultOf(made.find((it) => it.constructor.name === 'Test' && it.name === child.name));
    };
    return [{ title, suites: all, run }];
  });
}

/** @type {import('./server.cjs').Loader} */
async function load(file) {
  const copy = new Copy();
  /** @type {Noted} */
  const root = { name: '<root>', options: {}, fn: undefined, children: [], hooks: [] };
  const enter = () => {
    copy.enter();
    process.argv[1] = file;
  };
  enter();
  [open, defining] = [root, []];
  try {
    await copy.load(file);
    // A file may define tests after it has loaded, as when it does not await an `import()`.
    const expected = plan.tests.filter((it) => it.title !== null && resolve(it.file) === file).length;
    for (let waits = 0; waits < MOST_WAITS; waits++) {
      while (defining.length > 0) await Promise.all(defining.splice(0));
      if (testsIn([root], []).length >= expected) break;
      await setTimeout(WAIT_MS);
    }
  } finally {
    open = undefined;
    scope.disable();
  }
  const drop = () => {
    real.mock.reset();
  };
  return { tests: testsIn([root], []), enter, drop };
}

/** Calls a function as if from the top of this script, so that Node takes no test for its parent. */
const outside = AsyncResource.bind((/** @type {() => void} */ work) => work());

/** @param {any} root Node would print each result, and keep it. */
function mute({ reporter }) {
  const names = Object.getOwnPropertyNames(Object.getPrototypeOf(reporter));
  for (const name of names) if (!/^(constructor|_|get)/.test(name)) reporter[name] = () => {};
}

claim('node:test');
let isMuted = false;
watchTests(
  (test) => {
    if (!isMuted) mute(test.root);
    isMuted = true;
    running?.made.push(test);
  },
  (test) => {
    if (test.parent !== test.root || !running?.made.includes(test)) return;
    // Each would keep its load alive. Node only counts them.
    const { subtests } = test.root;
    subtests.fill({ finished: true, passed: true, subtests: [] }, Math.max(0, subtests.length - 3), -1);
    running.end();
  },
);
install({ 'node:test': standIn() });
// The first test sets Node's runner up, with listeners and hooks that must stay.
runInside([], [], { name: 'first', options: {}, fn: () => {}, hooks: [] }).then(() => serve(load));
