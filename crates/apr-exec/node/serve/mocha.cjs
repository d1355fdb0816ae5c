// Loads for Mocha. Its own runner runs each test and hook.
'use strict';

const path = require('node:path');
const { suitesOf, testsIn } = require('../report/mocha.cjs');
const { Copy, install, isOwn } = require('./modules.cjs');
const { plan, serve } = require('./server.cjs');

/** @typedef {import('../report/records.cjs').Result} Result */

const HOOKS = ['_beforeAll', '_beforeEach', '_afterEach', '_afterAll'];

/** @type {(name: string) => string[]} The file that `--require` names, if it is the project's. */
function ownFile(name) {
  for (const spelling of [path.resolve(name), name]) {
    try {
      return [require.resolve(spelling, { paths: [process.cwd()] })].filter(isOwn);
    } catch {
      // The other spelling may be found.
    }
  }
  return [];
}

/**
 * Has the server run in place of the tests, after any global set-up.
 * @type {(Mocha: any, mocha: any) => void}
 */
function plug(Mocha, mocha) {
  const { run } = Mocha.Runner.prototype;
  Mocha.Runner.prototype.run = function () {
    Mocha.Runner.prototype.run = run;
    install();
    const loader = new Loader(Mocha, mocha, this);
    serve((file) => loader.load(file));
    return this;
  };
}

class Loader {
  /**
   * @param {any} Mocha
   * @param {any} mocha It has loaded every file once.
   * @param {any} runner
   */
  constructor(Mocha, mocha, runner) {
    this.Mocha = Mocha;
    this.mocha = mocha;
    this.usualRunner = runner;
    this.usualRoot = mocha.suite;
    const tested = new Set([...testsIn(mocha.suite).values()].map((test) => test.file));
    const hooked = HOOKS.flatMap((kind) => mocha.suite[kind]).map((hook) => hook.file);
    /** @type {string[]} */
    this.files = mocha.files.map((/** @type {string} */ file) => path.resolve(file));
    // Those behind a file that failed to load seem to have no tests either.
    const isBroken = plan.tests.some((entry) => entry.title === null);
    /** Files that serve every test. */
    this.helpers = this.files.filter((file) => hooked.includes(file) || !(isBroken || tested.has(file)));
    /** @type {string[]} */
    this.required = [mocha.options.require ?? []].flat().flatMap(ownFile);
  }

  /** @type {(file: string) => Promise<import('./server.cjs').Load>} */
  async load(file) {
    const { Mocha, mocha } = this;
    const [copy, root] = [new Copy(), this.usualRoot.clone()];
    [root.ctx, root.root, mocha.suite] = [new Mocha.Context(), true, root];
    mocha.ui(mocha.options.ui);
    const hooks = [];
    for (const required of this.required) {
      const exported = await copy.load(required);
      const own = exported?.mochaHooks ?? exported?.default?.mochaHooks;
      if (own) hooks.push(typeof own === 'function' ? await own() : own);
    }
    if (hooks.length === 0 && mocha.options.rootHooks) hooks.push(mocha.options.rootHooks);
    hooks.forEach((own) => mocha.rootHooks(own));
    for (const next of this.files.filter((it) => it === file || this.helpers.includes(it))) {
      root.emit('pre-require', globalThis, next, mocha);
      root.emit('require', await copy.load(next), next, mocha);
      root.emit('post-require', globalThis, next, mocha);
    }

    const runner = new Mocha.Runner(root);
    for (const name of ['checkLeaks', 'asyncOnly', 'forbidPending']) runner[name] = this.usualRunner[name];
    runner.globals(this.usualRunner.globals());
    // Shortening a trace is slow.
    runner.fullStackTrace = true;
    /** @type {Map<any, import('./server.cjs').Suite>} */
    const suites = new Map();
    /** @param {any} suite */
    const suiteFor = (suite) => suites.get(suite) ?? suites.set(suite, hooksOf(runner, suite)).get(suite);
    const hasHooks = (/** @type {any} */ suite) => suite._beforeAll.length + suite._afterAll.length > 0;
    const own = [...testsIn(root)].filter(([, known]) => known.file === file);
    const tests = own.map(([test, { title }]) => {
      const around = test.isPending() ? [] : suitesOf(test).filter(hasHooks).flatMap((it) => suiteFor(it) ?? []);
      return { title, suites: around, run: () => runTest(runner, test) };
    });
    return { tests, enter: () => copy.enter() };
  }
}

/** @type {(runner: any, suite: any, start: (done: () => void) => void) => Promise<Result | void>} */
async function resultOf(runner, suite, start) {
  /** @type {Result | undefined} */
  let result;
  runner.suite = suite;
  runner.removeAllListeners('fail').removeAllListeners('pass').removeAllListeners('pending');
  runner.on('fail', (/** @type {any} */ _, /** @type {unknown} */ error) => {
    if (result?.outcome !== 'failed') result = { outcome: 'failed', error };
  });
  runner.on('pass', () => (result ??= { outcome: 'passed' }));
  runner.on('pending', () => (result ??= { outcome: 'skipped' }));
  await new Promise((resolve) => start(() => resolve(undefined)));
  return result;
}

/** @type {(runner: any, suite: any) => import('./server.cjs').Suite} */
function hooksOf(runner, suite) {
  /** @param {string} kind */
  const run = (kind) => () => resultOf(runner, suite, (done) => runner.hook(kind, done));
  return { open: run('beforeAll'), close: run('afterAll') };
}

/** @type {(runner: any, test: any) => Promise<Result>} */
async function runTest(runner, test) {
  const { parent, pending } = test;
  const alone = Object.create(parent, { tests: { value: [test] } });
  const result = await resultOf(runner, parent, (done) => runner.runTests(alone, done));
  test.removeAllListeners('error');
  Object.assign(test, { pending, state: undefined, timedOut: false, err: undefined });
  return result ?? { outcome: 'skipped' };
}

module.exports = { plug };
