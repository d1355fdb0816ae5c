// Results from Jest, in whichever process runs each file.
'use strict';

const { wrap } = require('../wrap.cjs');
const { claim, endSoon } = require('./launch.cjs');
const { report, titleOf } = require('./records.cjs');

/** @typedef {import('./records.cjs').Result} Result */

const PLUGGED = Symbol('plugged');
const isServing = () => Boolean(process.env.APR_NODE_PLAN);

/** @type {(it: any) => any[]} The blocks around a test, the outermost first. */
const blocksOf = (it) => (it.parent ? [...blocksOf(it.parent), it.parent] : []);

/** @type {(block: any) => any[]} */
const testsIn = (block) => block.children?.flatMap(testsIn) ?? [block];

/** @type {(test: any) => string} */
const titleOfTest = (test) => titleOf([...blocksOf(test).slice(1), test].map((it) => it.name));

/** @type {(config: any) => string | undefined} */
const projectOf = (config) => config.displayName?.name ?? config.displayName;

/** @type {(environment: any) => any} */
const snapshotsOf = (environment) =>
  environment.global[Symbol.for('$$jest-matchers-object')]?.state.snapshotState;

/** @type {(errors: any[]) => Result} Jest pairs some errors with the place of their test. */
const resultOf = (errors) =>
  errors.length ? { outcome: 'failed', error: [errors[0]].flat()[0] } : { outcome: 'passed' };

/** @type {(environment: any, handle: (event: any, state: any) => any) => void} */
function listen(environment, handle) {
  const usual = environment.handleTestEvent?.bind(environment);
  /** @type {(event: any, state: any) => any} */
  environment.handleTestEvent = (event, state) => {
    const waiting = usual?.(event, state);
    return waiting ? waiting.then(() => handle(event, state)) : handle(event, state);
  };
}

/**
 * Has the command run every test, once, and update no snapshot.
 * @param {any} exported
 */
function plugConfig(exported) {
  const changed = Object.defineProperty({ ...exported }, '__esModule', { value: true });
  for (const name of ['readConfig', 'readConfigs']) {
    wrap(changed, name, (read, _, [flags, ...rest]) => {
      if (claim('Jest')) {
        Object.assign(flags, { watch: false, watchAll: false, bail: false, watchman: false });
        Object.assign(flags, { updateSnapshot: false, u: false, onlyFailures: false });
        if (isServing()) Object.assign(flags, { coverage: false, collectCoverage: false });
      }
      return read(flags, ...rest);
    });
  }
  return changed;
}

/** Jest gives its status only to the listener that it adds for the exit, once it has reported. */
function endOnceFailed() {
  process.on('newListener', (event, listener) => {
    if (event !== 'exit' || !String(listener).includes('process.exitCode = code')) return;
    listener();
    if (process.exitCode) endSoon();
  });
}

/** @param {any} exported */
function plugRunner(exported) {
  wrap((exported.default ?? exported).prototype, 'runTests', (run, _, [files, ...rest]) => {
    if (!claim('Jest')) return run(files, ...rest);
    // Jest sets its status last, when it has written its reports.
    if (!isServing()) return run(files, ...rest).finally(endOnceFailed);
    // The last value is the options.
    const inBand = [...rest.slice(0, -1), { ...rest[rest.length - 1], serial: true }];
    return require('../serve/jest.cjs').serve(files, (file) => run([file], ...inBand));
  });
  return exported;
}

/** @param {any} exported The function that runs one file, in jest-circus or jest-jasmine2. */
function plugFramework(exported) {
  const run = exported.default ?? exported;
  if (run[PLUGGED]) return exported;
  /** @param {any[]} values */
  const plugged = (...values) => {
    if (isServing()) return require('../serve/jest.cjs').enter(run, values);
    const isReported = process.env.APR_EXEC_RECORDS && process.env.APR_NODE_LAUNCH;
    return isReported ? watchFile(run, values) : run(...values);
  };
  Object.assign(plugged, { [PLUGGED]: true });
  return exported.default ? { __esModule: true, default: plugged } : plugged;
}

/** @type {(run: (...values: any[]) => Promise<any>, values: any[]) => Promise<any>} */
async function watchFile(run, [settings, config, environment, runtime, file, ...rest]) {
  const own = { file, project: projectOf(config) };
  /** @type {Map<any, import('./records.cjs').Test>} */
  const tests = new Map();
  /** @type {(test: any, result: Result) => void} */
  const tell = (test, result) => void (tests.has(test) && report(tests.get(test) ?? own, result));
  let written = 0;
  listen(environment, ({ name, test }, state) => {
    if (name === 'run_start') {
      report(own, { outcome: 'passed' });
      for (const it of testsIn(state.rootDescribeBlock)) {
        tests.set(it, { ...own, index: tests.size, title: titleOfTest(it) });
        tell(it, { outcome: 'missing' });
      }
    } else if (name === 'test_start') {
      written = snapshotsOf(environment)?.added;
    } else if (name === 'test_done') {
      // A test that writes its snapshot has compared nothing.
      const isIdle = !test.errors.length && snapshotsOf(environment)?.added > written;
      tell(test, isIdle ? { outcome: 'skipped' } : resultOf(test.errors));
    } else if (name === 'test_skip' || name === 'test_todo') {
      tell(test, { outcome: 'skipped' });
    }
  });
  // Jasmine does not say which test wrote one.
  const mayWrite = settings.updateSnapshot !== 'none' && !/jasmine2/.test(config.testRunner);
  const strict = { ...settings, updateSnapshot: mayWrite ? 'new' : 'none' };
  report(own, { outcome: 'missing' });
  try {
    const result = await run(strict, config, environment, runtime, file, ...rest);
    if (tests.size === 0) reportSummary(own, result.testResults);
    const error = result.testExecError ?? (result.testResults.length ? null : 'it has no test');
    report(own, error ? { outcome: 'failed', error } : { outcome: 'passed' });
    return result;
  } catch (error) {
    report(own, { outcome: 'failed', error });
    throw error;
  }
}

/** @type {(file: import('./records.cjs').Test, results: any[]) => void} */
function reportSummary(file, results) {
  results.forEach(({ ancestorTitles, title, status, failureMessages }, index) => {
    const outcome = status === 'passed' || status === 'failed' ? status : 'skipped';
    const test = { ...file, index, title: titleOf([...ancestorTitles, title]) };
    report(test, { outcome, error: failureMessages[0] });
  });
}

module.exports = {
  blocksOf,
  listen,
  plugConfig,
  plugFramework,
  plugRunner,
  projectOf,
  resultOf,
  snapshotsOf,
  testsIn,
  titleOfTest,
};
