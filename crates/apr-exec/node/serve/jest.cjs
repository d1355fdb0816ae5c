// Loads for Jest. Each file keeps the environment that Jest made for it, whose modules are reset.
//
// jest-circus runs a file once. So it is given an empty file, and then a list of blocks that grows:
// each holds one test, or the hooks of one suite.
'use strict';

const circus = require('../report/jest.cjs');
const { Snapshot } = require('./residue.cjs');
const server = require('./server.cjs');

/** @typedef {import('../report/records.cjs').Result} Result */

/** How many environments are kept. Making one takes far longer than a load. */
const MOST_ENVIRONMENTS = 16;

/** @type {((environment: Environment) => void) | undefined} */
let arrived;

class Environment {
  /** @type {(value?: unknown) => void} */
  resume = () => {};
  /** @type {(value?: unknown) => void} */
  finished = () => {};
  /** @type {any[]} */
  errors = [];
  isBusy = false;
  /** @type {any} That of jest-circus. */
  state;
  /** @type {any} The block whose children it is running. */
  root;

  /** @param {any[]} values What Jest gives to the function that runs a file. */
  constructor([, config, environment, runtime, file]) {
    this.config = config;
    this.environment = environment;
    this.runtime = runtime;
    this.file = file;
    this.globals = new Snapshot();
  }

  /** @type {(event: any, state: any) => Promise<unknown> | undefined} */
  handle({ name, describeBlock, error }, state) {
    if (name === 'hook_failure') this.errors.push(error);
    if (name === 'run_start') {
      [this.state, this.root] = [state, state.rootDescribeBlock];
      // Jest's own hook, which clears mocks.
      this.usualHooks = this.root.hooks.splice(0);
      this.usualState = { ...state };
      this.globals.addGlobals(this.environment.global);
      this.finished = () => arrived?.(this);
    } else if (name !== 'run_describe_finish' || describeBlock.parent !== this.root) {
      return;
    }
    return new Promise((resolve) => {
      [this.resume, this.isBusy] = [resolve, false];
      this.finished();
    });
  }

  /** @type {(test: any, hooks: any[]) => Promise<void>} */
  async run(test, hooks) {
    Object.assign(test, { errors: [], status: null, invocations: 0, numPassingAsserts: 0 });
    const mode = circus.blocksOf(test).some((block) => block.mode === 'skip') ? 'skip' : undefined;
    const block = { ...this.root, parent: this.root, children: [test], tests: [test], hooks, mode };
    // Those that have run are only counted.
    const { children } = this.root;
    children.fill(null, Math.max(0, children.length - 1)).push(block);
    [this.errors, this.isBusy, this.state.unhandledErrors] = [[], true, []];
    await new Promise((resolve) => {
      this.finished = resolve;
      this.resume();
    });
  }

  /** @type {(block: any, like: any) => import('./server.cjs').Suite} */
  hooksOf(block, like) {
    /** @type {(type: string) => () => Promise<Result | void>} */
    const run = (type) => async () => {
      const hooks = block.hooks.filter((/** @type {any} */ hook) => hook.type === type);
      const nothing = { ...like, parent: this.root, fn: () => {}, mode: 'only', failing: false };
      await this.run({ ...nothing, concurrent: false }, hooks);
      if (this.errors.length > 0) return circus.resultOf(this.errors);
    };
    return { open: run('beforeAll'), close: run('afterAll') };
  }

  /** @type {(test: any) => Promise<Result>} */
  async runTest(test) {
    circus.snapshotsOf(this.environment)?.clear();
    await this.run(test, []);
    if (test.status !== 'done') return { outcome: 'skipped' };
    return circus.resultOf([...test.errors, ...this.state.unhandledErrors]);
  }

  /** @type {() => Promise<import('./server.cjs').Load>} */
  async load() {
    const { config, runtime, state } = this;
    const root = { ...this.root, children: [], tests: [], hooks: [...this.usualHooks] };
    const blocks = { rootDescribeBlock: root, currentDescribeBlock: root };
    Object.assign(state, this.usualState, blocks, { hasStarted: false, unhandledErrors: [] });
    this.reset();
    for (const file of [...config.ownSetupFiles, ...config.setupFilesAfterEnv, this.file]) {
      if (runtime.unstable_shouldLoadAsEsm?.(file)) {
        await runtime.unstable_importModule(file);
      } else {
        const exported = runtime.requireModule(file);
        if (typeof exported === 'function' && file !== this.file) await exported();
      }
    }
    state.hasStarted = true;
    state.testTimeout = this.environment.global[Symbol.for('TEST_TIMEOUT_SYMBOL')] ?? state.testTimeout;

    const all = circus.testsIn(root);
    /** @type {Map<any, import('./server.cjs').Suite[]>} */
    const suites = new Map();
    /** @type {(block: any) => import('./server.cjs').Suite[]} */
    const suiteFor = (block) => {
      const hasHooks = () => block.hooks.some((/** @type {any} */ hook) => hook.type.endsWith('All'));
      if (!suites.has(block)) suites.set(block, hasHooks() ? [this.hooksOf(block, all[0])] : []);
      return suites.get(block) ?? [];
    };
    const tests = all.map((test) => {
      const around = test.mode === 'skip' ? [] : circus.blocksOf(test).flatMap(suiteFor);
      return { title: circus.titleOfTest(test), suites: around, run: () => this.runTest(test) };
    });
    return { tests };
  }

  reset() {
    const { config, environment, runtime } = this;
    runtime.restoreAllMocks();
    environment.fakeTimersModern?.useRealTimers();
    environment.fakeTimers?.useRealTimers();
    this.globals.restore();
    runtime.resetModules();
    const { enableGlobally, legacyFakeTimers } = config.fakeTimers ?? {};
    if (enableGlobally || /fake|modern|legacy/.test(config.timers)) {
      const isLegacy = legacyFakeTimers || config.timers === 'legacy';
      (isLegacy ? environment.fakeTimers : environment.fakeTimersModern).useFakeTimers();
    }
  }
}

/**
 * Stands in for the function that runs a file, and never returns.
 * @type {(run: (...values: any[]) => Promise<any>, values: any[]) => Promise<any>}
 */
function enter(run, values) {
  const [settings, config, environment, runtime, file] = values;
  if (/jasmine2/.test(config.testRunner)) throw new server.Refusal('Jasmine runs a test only once');
  const own = new Environment(values);
  circus.listen(environment, (event, state) => own.handle(event, state));
  const empty = new Proxy(runtime, {
    get(_, name) {
      const value = runtime[name];
      const isImport = name === 'requireModule' || name === 'unstable_importModule';
      if (typeof value !== 'function') return value;
      /** @param {any[]} values */
      return (...values) => (isImport && values[0] === file ? {} : value.apply(runtime, values));
    },
  });
  const strict = { ...settings, updateSnapshot: 'none', testNamePattern: undefined, randomize: false };
  return run(strict, { ...config, setupFilesAfterEnv: [] }, environment, empty, file);
}

/**
 * @param {any[]} files As Jest lists them.
 * @param {(file: any) => Promise<unknown>} start Has Jest make a file's environment, and `enter` it.
 */
function serve(files, start) {
  /** @type {Map<any, Environment>} The one that was used last comes last. */
  const environments = new Map();
  /** @type {(file: any) => Promise<Environment>} */
  const make = (file) =>
    new Promise((resolve, reject) => {
      arrived = resolve;
      const refuse = () => reject(new server.Refusal('Jest did not start the file'));
      // The set-up files run the project's code, so they are part of each load.
      const config = { ...file.context.config, setupFiles: [], ownSetupFiles: file.context.config.setupFiles };
      start({ ...file, context: { ...file.context, config } }).then(refuse, refuse);
    });
  return server.serve(async (path, project) => {
    const file = files.find((it) => it.path === path && (circus.projectOf(it.context.config) ?? null) === project);
    if (!file) throw new server.Refusal(`Jest does not list ${path}`);
    const used = environments.get(file);
    environments.delete(file);
    if (environments.size >= MOST_ENVIRONMENTS) environments.delete(environments.keys().next().value);
    // A set-up file may define what cannot be defined twice.
    const again = used && !used.isBusy && (await used.load().catch(() => undefined));
    const environment = again ? used : await make(file);
    environments.set(file, environment);
    return again || environment.load();
  });
}

module.exports = { enter, serve };
