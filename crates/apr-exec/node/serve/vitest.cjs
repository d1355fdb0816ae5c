// Loads for Vitest, in one of its workers.
//
// Vitest runs a list of files once. So it is given a list that grows, of suites that each hold one
// test, or the hooks of one suite.
'use strict';

const fs = require('node:fs');
const { createRequire, syncBuiltinESMExports } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { resultOf, suitesOf, testsIn, titleOfTest } = require('../report/vitest.cjs');
const { wrap } = require('../wrap.cjs');
const server = require('./server.cjs');

/** @typedef {import('../report/records.cjs').Result} Result */

/**
 * Has the main process start just one worker: that of the first test that fails.
 * @param {any} vitest
 */
function narrow(vitest) {
  const first = server.plan.tests[server.plan.failing[0] ?? 0];
  /** @param {any} listed */
  const isFirst = (listed) => {
    const [project, file] = [listed.project ?? listed[0], listed.moduleId ?? listed[1]];
    return file === path.resolve(first.file) && (project.config.name || null) === first.project;
  };
  vitest.config.sequence.sequencer = class {
    /** @param {any[]} files */
    sort = async (files) => files.filter(isFirst).slice(0, 1);
  };
  for (const { config } of [vitest, ...vitest.projects]) {
    Object.assign(config, { silent: true, disableConsoleIntercept: true, testNamePattern: undefined });
    config.coverage.enabled = false;
    config.snapshotOptions.updateSnapshot = 'none';
    if (config.typecheck) config.typecheck.enabled = false;
  }
}

/** The main process hands code over in temporary files, once, and those are removed after each candidate. */
function keepHandedCode() {
  const handed = new Map();
  wrap(fs, 'readFileSync', (read, _, [file, ...rest]) => {
    if (typeof file !== 'string' || !/\/[0-9a-f]{40}$/.test(file)) return read(file, ...rest);
    if (!handed.has(file) || fs.existsSync(file)) handed.set(file, read(file, ...rest));
    return handed.get(file);
  });
  syncBuiltinESMExports();
}

/** @returns {Promise<any>} The library that collects and runs tests. */
function runnerLibrary() {
  const home = createRequire(`${process.env.APR_NODE_VITEST}/package.json`);
  const dir = path.dirname(home.resolve('@vitest/runner/package.json'));
  return import(pathToFileURL(`${dir}/dist/index.js`).href);
}

/** @type {(Usual: any, vi: any) => unknown} */
function serving(Usual, vi) {
  keepHandedCode();
  return class extends Usual {
    /** @type {any[]} */
    #list = [];
    /** @type {(value?: unknown) => void} */
    #resume = () => {};
    /** @type {(value?: unknown) => void} */
    #finished = () => {};
    /** @type {any} */
    #library;

    /** Vitest is about to collect its file. It gets an empty list in the end, or never goes on. */
    async onBeforeCollect() {
      if (this.#library) return;
      this.#library = await runnerLibrary();
      // These would tell the main process of each step.
      const quiet = ['onTaskUpdate', 'onCollectStart', 'onCollected', 'onAfterRunTask'];
      for (const name of quiet) this[name] = undefined;
      await this.#startList();
      await server.serve((file) => this.#load(file));
    }

    #startList() {
      return new Promise((resolve) => {
        this.#finished = resolve;
        this.#library.startTests([], this);
      });
    }

    /** @param {any[]} list */
    onBeforeRunFiles(list) {
      this.#list = list;
      return this.onAfterRunSuite();
    }

    onBeforeRunSuite() {}

    onAfterRunSuite() {
      return new Promise((resolve) => {
        this.#resume = resolve;
        this.#finished();
      });
    }

    /** @type {(like: any, test: any) => Promise<void>} */
    async #run(like, test) {
      const { getHooks, setHooks } = this.#library;
      const { filepath, ...rest } = like;
      const suite = { ...rest, mode: 'run', result: undefined, tasks: [test], file: test.file };
      setHooks(suite, { ...getHooks(like), beforeAll: [], afterAll: [] });
      // Those that have run are only counted.
      this.#list.fill(null, Math.max(0, this.#list.length - 1)).push(suite);
      await new Promise((resolve) => {
        this.#finished = resolve;
        this.#resume();
      });
    }

    /** @type {(suite: any) => import('./server.cjs').Suite[]} */
    #hooksOf(suite) {
      const { beforeAll, afterAll } = this.#library.getHooks(suite);
      /** @type {unknown[]} A hook may return what undoes it. */
      let undoing = [];
      const isStack = this.config.sequence.hooks === 'stack';
      /** @type {(hooks: any[]) => any[]} */
      const lastFirst = (hooks) => (isStack ? [...hooks].reverse() : hooks);
      const open = async () => {
        for (const hook of beforeAll) undoing.push(await hook(suite));
      };
      const close = async () => {
        const own = lastFirst(undoing.filter((it) => typeof it === 'function'));
        undoing = [];
        for (const hook of lastFirst(afterAll)) await hook(suite);
        for (const undo of own) await undo();
      };
      return beforeAll.length + afterAll.length > 0 ? [{ open, close }] : [];
    }

    /** @type {(path: string) => Promise<import('./server.cjs').Load>} */
    async #load(path) {
      const enter = () => void (this.workerState.filepath = path);
      enter();
      (this.moduleRunner ?? this.__vitest_executor).mocker?.reset?.();
      vi.resetModules();
      const [file] = await this.#library.collectTests([path], this);
      if (file.result?.errors?.length) throw file.result.errors[0];
      await super.onBeforeRunSuite(file);
      /** @type {Map<any, import('./server.cjs').Suite[]>} */
      const suites = new Map();
      /** @param {any} suite */
      const suiteFor = (suite) => suites.get(suite) ?? suites.set(suite, this.#hooksOf(suite)).get(suite) ?? [];
      const tests = testsIn(file).map((test) => {
        const { mode } = test;
        const run = async () => {
          Object.assign(test, { mode, result: undefined });
          await this.#run(suitesOf(test).at(-1), test);
          return resultOf(test);
        };
        return { title: titleOfTest(test), suites: mode === 'run' ? suitesOf(test).flatMap(suiteFor) : [], run };
      });
      const drop = () => {
        vi.useRealTimers().restoreAllMocks().unstubAllGlobals().unstubAllEnvs().resetConfig();
        this.snapshotClient.clear();
      };
      return { tests, enter, drop };
    }
  };
}

module.exports = { narrow, serving };
