// Results from Vitest: its own runner, in each worker, which also tells what each test does.
import { pathToFileURL } from 'node:url';
import records from './records.cjs';
import tasks from './vitest.cjs';

const { resultOf, suitesOf, testsIn, titleOfTest } = tasks;

/** @type {(name: string) => Promise<any>} */
const part = (name) => import(pathToFileURL(`${process.env.APR_NODE_VITEST}/dist/${name}.js`).href);
const vitest = await part('index');
const Usual = vitest.TestRunner ?? (await part('runners')).VitestTestRunner;

/** @type {(file: any) => import('./records.cjs').Test} */
const known = (file) => ({ file: file.filepath, project: file.projectName || undefined });

class Reporting extends Usual {
  /** @type {Map<any, import('./records.cjs').Test>} */
  #tests = new Map();
  /** @type {Set<any>} */
  #ended = new Set();
  #written = 0;

  /** @type {(test: any, result: import('./records.cjs').Result) => void} */
  #tell(test, result) {
    const own = this.#tests.get(test);
    if (own) records.report(own, result);
  }

  /** @type {(test: any) => number} */
  #snapshotsWritten(test) {
    const client = this.snapshotClient;
    const { added } = client.snapshotState ?? client.getSnapshotState?.(test.file.filepath) ?? {};
    return added?.total?.() ?? added;
  }

  /** @param {any[]} files */
  onCollected(files) {
    for (const file of files) {
      records.report(known(file), file.result?.errors ? resultOf(file) : { outcome: 'passed' });
      testsIn(file).forEach((test, index) => {
        this.#tests.set(test, { ...known(file), index, title: titleOfTest(test) });
        this.#tell(test, { outcome: test.mode === 'run' ? 'missing' : 'skipped' });
      });
    }
    return super.onCollected?.(files);
  }

  /** @type {(test: any, ...rest: any[]) => any} */
  onBeforeTryTask(test, ...rest) {
    const result = super.onBeforeTryTask(test, ...rest);
    this.#written = this.#snapshotsWritten(test);
    return result;
  }

  /** @param {any} test */
  onAfterRunTask(test) {
    const result = resultOf(test);
    // A test that writes its snapshot has compared nothing.
    const isIdle = result.outcome === 'passed' && this.#snapshotsWritten(test) > this.#written;
    this.#tell(test, isIdle ? { outcome: 'skipped' } : result);
    this.#ended.add(test);
    return super.onAfterRunTask(test);
  }

  /** @param {any[]} files */
  onAfterRunFiles(files) {
    for (const file of files) {
      const tests = testsIn(file);
      /** @type {(test: any) => any} */
      const brokenSuite = (test) => suitesOf(test).find((suite) => suite.result?.errors?.length);
      const unrun = tests.filter((test) => !this.#ended.has(test));
      for (const test of unrun) this.#tell(test, resultOf(brokenSuite(test) ?? test));
      const broken = tests.map(brokenSuite).find(Boolean);
      if (broken && !unrun.some(brokenSuite)) records.report(known(file), resultOf(broken));
    }
    return super.onAfterRunFiles(files);
  }
}

export default process.env.APR_NODE_PLAN
  ? (await import('../serve/vitest.cjs')).default.serving(Usual, vitest.vi)
  : Reporting;
