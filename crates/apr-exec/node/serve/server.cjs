// Runs single tests for one candidate after another. All that differs between runners is in `load`.
//
// A *load* is a test file that has been evaluated, with new copies of the project's modules. It is
// to this server what a fork is to Python's.
'use strict';

const { constants, openSync, readFileSync, readSync } = require('node:fs');
const { resolve } = require('node:path');
const { detailOf, write } = require('../report/records.cjs');
const { guarded } = require('./guard.cjs');
const residue = require('./residue.cjs');

const fs = /** @type {any} */ (require('node:fs'));
const { parse } = JSON;
const { memoryUsage, reallyExit } = /** @type {any} */ (process);

/** @typedef {import('../report/records.cjs').Result} Result */

/**
 * @typedef {object} Suite Its hooks for all its tests. Each gives a result that fails, or nothing.
 * @property {() => Promise<Result | void>} open
 * @property {() => Promise<Result | void>} close
 */

/**
 * @typedef {object} Test
 * @property {string} title
 * @property {Suite[]} suites The outermost first.
 * @property {() => Promise<Result>} run With the hooks for each test.
 */

/**
 * @typedef {object} Load
 * @property {Test[]} tests
 * @property {() => void} [enter] Is called before its code runs.
 * @property {() => void} [drop]
 */

/** @typedef {{file: string, project: string | null, index: number | null, title: string | null}} Entry */
/** @typedef {(file: string, project: string | null) => Promise<Load>} Loader */

/** Node never frees an ES module, so the server ends once it has grown by this many bytes. */
const MOST_GROWTH = 700 << 20;
/** How many loads are kept for the next candidate. */
const MOST_LOADS = 8;

/** @type {{tests: Entry[], failing: number[]}} Paths start at the working folder. */
const plan = parse(readFileSync(String(process.env.APR_NODE_PLAN), 'utf8'));
const start = process.cwd();
let isReady = false;

/** A load's error, as opposed to the project's: this server cannot show the candidate's edits. */
class Refusal extends Error {}

/** @type {() => {before(): void, after(): void} | undefined} The first instrumented file makes it. */
const board = () => fs[Symbol.for('apr.board')];

/** @type {(entry: Entry) => string} */
const keyOf = ({ file, project }) => `${file}\n${project}`;

/** @type {(load: Load, entry: Entry) => Test | undefined} */
function find({ tests }, { index, title }) {
  const usual = tests[index ?? 0];
  if (usual?.title === title) return usual;
  // A title may hold the time of day, and an edit may add tests.
  const stem = (/** @type {string | null} */ text) => text?.replace(/[0-9]/g, '');
  const named = tests.find((test) => test.title === title);
  return named ?? (stem(usual?.title) === stem(title) ? usual : undefined);
}

class Server {
  /** @type {Map<string, Load | Result>} A result stands for a file that did not load. */
  loads = new Map();
  /** @type {{suite: Suite, fault: Result | void}[]} */
  opened = [];
  /** @type {Set<string>} */
  everLoaded = new Set();
  /** @type {Map<number, number>} The longest time that each test has taken. */
  times = new Map();
  isShared = false;
  isRefused = false;
  /** Whether code of the present loads may still be running. */
  isSpoilt = false;
  /** @type {number | undefined} The status with which the candidate tried to end the process. */
  status;

  /** @param {Loader} loader */
  constructor(loader) {
    this.loader = loader;
  }

  /** @type {(work: () => Promise<Result | void>, usual?: number) => Promise<Result | void>} */
  async guard(work, usual) {
    const { result, status, isAbrupt } = await guarded(work, usual);
    this.status ??= status;
    this.isSpoilt ||= isAbrupt;
    return result;
  }

  /** @param {Entry} entry */
  async load(entry) {
    await this.closeTo([]);
    if (!this.isShared || this.loads.size >= MOST_LOADS) this.dropAll();
    const key = keyOf(entry);
    const fault = await this.guard(async () => {
      this.loads.set(key, await this.loader(resolve(start, entry.file), entry.project));
    });
    this.isRefused ||= fault?.error instanceof Refusal;
    if (fault) this.loads.set(key, fault);
    // A library is evaluated once, so what it sets up must stay.
    if (!this.everLoaded.has(key)) residue.accept();
    this.everLoaded.add(key);
    residue.keepTimers();
  }

  /** @type {(suites: Suite[]) => Promise<Result | void>} Closes the open suites that are not among these. */
  async closeTo(suites) {
    let fault;
    for (let last; (last = this.opened.at(-1)) && !suites.includes(last.suite); ) {
      this.opened.pop();
      const closed = await this.guard(last.suite.close);
      fault ??= closed;
    }
    return fault;
  }

  /** @type {(load: Load, test: Test, next: Test | undefined, usual?: number) => Promise<Result>} */
  async runTest(load, test, next, usual) {
    await this.closeTo(test.suites);
    load.enter?.();
    let result = this.opened.at(-1)?.fault;
    for (const suite of test.suites.slice(this.opened.length)) {
      if (!result) this.opened.push({ suite, fault: (result = await this.guard(suite.open)) });
    }
    result ??= (await this.guard(test.run, usual)) ?? { outcome: 'missing' };
    const fault = await this.closeTo(next?.suites ?? []);
    return fault && result.outcome !== 'failed' ? fault : result;
  }

  /** @type {(position: number, next: number | null) => Promise<Result>} */
  async run(position, next) {
    const [entry, after] = [plan.tests[position], plan.tests[next ?? -1]];
    const isFile = entry.title === null;
    if (isFile) {
      await this.closeTo([]);
      this.dropAll();
      await this.load(entry);
      this.isSpoilt = true;
    }
    const load = this.loads.get(keyOf(entry)) ?? { outcome: 'missing' };
    if ('outcome' in load) return load;
    if (isFile) return this.runFile(load);
    const test = find(load, entry);
    if (!test) return { outcome: 'missing' };
    const following = after && keyOf(after) === keyOf(entry) ? find(load, after) : undefined;
    const [usual, started] = [this.times.get(position), residue.now()];
    const result = await this.runTest(load, test, following, usual);
    this.times.set(position, Math.max(usual ?? 0, this.isSpoilt ? 0 : residue.now() - started));
    return result;
  }

  /** @type {(load: Load) => Promise<Result>} A file that is a test stands for all that are in it. */
  async runFile(load) {
    for (const [at, test] of load.tests.entries()) {
      const result = await this.runTest(load, test, load.tests[at + 1]);
      if (result.outcome === 'failed') return result;
    }
    return { outcome: 'passed' };
  }

  dropAll() {
    if (this.loads.size === 0) return;
    for (const load of this.loads.values()) if ('tests' in load) load.drop?.();
    this.loads.clear();
    residue.undo();
  }

  /** @type {(request: any) => Promise<object | void>} */
  async answer(request) {
    if (request.is === 'begin') {
      if (request.fork !== 'again') this.dropAll();
      [this.isShared, this.isRefused] = [request.fork !== 'once', request.edits_code];
      [this.isSpoilt, this.status] = [false, undefined];
      return;
    } else if (request.is === 'end') {
      await this.closeTo([]);
      const isSound = [...this.loads.values()].every((load) => 'tests' in load) && !this.isSpoilt;
      if (request.keeps && isSound) residue.clearTimers();
      else this.dropAll();
      return { is: 'idle', has_fork: this.loads.size > 0 };
    }
    const entry = plan.tests[request.test];
    if (this.isRefused) return { is: 'refused' };
    if (request.is === 'run' && entry.title !== null && !this.loads.has(keyOf(entry))) {
      return { is: 'unloaded' };
    }
    board()?.before();
    const result = await (request.is === 'run' ? this.run(request.test, request.next) : this.load(entry));
    board()?.after();
    if (this.isRefused) return { is: 'refused' };
    if (this.status !== undefined) return { is: 'died', status: this.status };
    if (!result) return { is: 'idle' };
    return { is: 'result', outcome: result.outcome, detail: detailOf(resolve(start, entry.file), result) };
  }
}

/** @type {(descriptor: number) => Generator<any>} It blocks, so that no timer fires meanwhile. */
function* requestsFrom(descriptor) {
  const bytes = Buffer.alloc(4096);
  let unread = '';
  for (let count; (count = readSync(descriptor, bytes)) > 0; ) {
    const lines = (unread + bytes.toString('latin1', 0, count)).split('\n');
    unread = lines.pop() ?? '';
    yield* lines.map((line) => parse(line));
  }
}

/**
 * Never returns.
 * @param {Loader} loader
 */
async function serve(loader) {
  const [requests, records] = ['requests', 'records'].map((end) => {
    return openSync(`${process.env.APR_NODE_PIPES}.${end}`, constants.O_RDWR);
  });
  try {
    Error.stackTraceLimit = Math.max(Error.stackTraceLimit, 100);
    residue.watch();
    const server = new Server(loader);
    // Compilers start their helpers and write their caches now, while the worker allows that.
    for (const entry of plan.failing.map((position) => plan.tests[position])) {
      await server.load(entry);
      // It loaded under the test command. A syntax error in the image would fail every candidate.
      if (entry.title !== null && 'outcome' in (server.loads.get(keyOf(entry)) ?? {})) return;
    }
    server.dropAll();
    board()?.after();
    if (server.isRefused) return;
    isReady = true;
    write(records, { is: 'idle' });
    const most = memoryUsage.rss() + MOST_GROWTH;
    for (const request of requestsFrom(requests)) {
      const record = await server.answer(request);
      if (request.is === 'end' && !request.keeps && memoryUsage.rss() > most) return;
      if (record) write(records, record);
    }
  } catch (error) {
    write(2, { error: String(/** @type {Error} */ (error)?.stack) });
  } finally {
    // The runner's other processes would wait for this one.
    process.kill(Number(process.env.APR_NODE_LAUNCH) || process.pid, 'SIGKILL');
    reallyExit.call(process, 1);
  }
}

module.exports = { Refusal, hasStarted: () => isReady, plan, serve };
