// What tests leave outside the project's modules: timers, servers, listeners and replaced functions.
'use strict';

const { createHook } = require('node:async_hooks');
const { clearTimeout } = require('node:timers');

const { defineProperty, getOwnPropertyDescriptor, getOwnPropertyNames, is } = Object;
const { deleteProperty } = Reflect;
const own = /** @type {any} */ (process);
const [clock, chdir, cwd] = [process.hrtime.bigint, process.chdir, process.cwd];

const CLASSES = ['Array', 'Date', 'Error', 'Function', 'Map', 'Number', 'Object', 'Promise'].concat(
  ['RegExp', 'Set', 'String', 'JSON', 'Math', 'console'],
);
const MODULES = ['child_process', 'fs', 'http', 'https', 'net', 'os', 'path', 'timers', 'util'];

/** The own properties of some objects, which can be put back. */
class Snapshot {
  /** @type {Map<object, Map<string, PropertyDescriptor>>} */
  saved = new Map();

  /** @param {any} object */
  add(object) {
    if (Object(object) !== object || this.saved.has(object)) return;
    const names = getOwnPropertyNames(object);
    const entries = names.map((name) => [name, getOwnPropertyDescriptor(object, name)]);
    this.saved.set(object, new Map(/** @type {any} */ (entries)));
  }

  /** @param {any} global */
  addGlobals(global) {
    [global, global.process, global.process?.env].forEach((it) => this.add(it));
    for (const name of CLASSES) [global[name], global[name]?.prototype].forEach((it) => this.add(it));
    return this;
  }

  retake() {
    const objects = [...this.saved.keys()];
    this.saved.clear();
    objects.forEach((object) => this.add(object));
  }

  restore() {
    for (const [object, saved] of this.saved) {
      // Such a name on an emitter or a stream is for its own bookkeeping.
      const isOpen = (/** @type {string} */ name) => name[0] !== '_' || !('_events' in object);
      for (const name of getOwnPropertyNames(object)) {
        if (!saved.has(name) && isOpen(name)) deleteProperty(object, name);
      }
      for (const [name, usual] of saved) {
        const now = getOwnPropertyDescriptor(object, name);
        if (now && is(now.value, usual.value) && now.get === usual.get) continue;
        if (isOpen(name) && (!now || now.configurable || now.writable)) {
          defineProperty(object, name, usual);
        }
      }
    }
  }
}

const shared = new Snapshot();
/** @type {any[]} The timers that the present loads have set, and how many of them they set as they loaded. */
let timers = [];
let kept = 0;
/** @type {Set<unknown>} */
let handles;
/** @type {Map<string | symbol, Function[]>} */
let listeners;
let dir = '';

function watch() {
  shared.addGlobals(globalThis);
  [process.stdout, process.stderr, require('node:fs').promises].forEach((it) => shared.add(it));
  MODULES.forEach((name) => shared.add(require(`node:${name}`)));
  [handles, dir] = [new Set(own._getActiveHandles()), cwd()];
  listeners = new Map(process.eventNames().map((event) => [event, own.rawListeners(event)]));
  createHook({ init: (_id, type, _by, timer) => void (type === 'Timeout' && timers.push(timer)) }).enable();
}

/** Ends the timers that tests have set. */
function clearTimers() {
  timers.splice(kept).forEach((timer) => clearTimeout(timer));
}

/** Puts back all that the loads and their tests have changed, as far as it can be seen. */
function undo() {
  kept = 0;
  clearTimers();
  shared.restore();
  for (const handle of own._getActiveHandles()) {
    // The other handles are pipes and processes, which a compiler may own.
    const isNetwork = /^(TCP|TLS)/.test(handle._handle?.constructor.name);
    if (handles.has(handle) || !(isNetwork || handle.listening)) continue;
    handle.removeAllListeners().on('error', () => {});
    handle.listening ? handle.close() : handle.destroy();
  }
  for (const event of process.eventNames()) {
    const added = own.rawListeners(event).filter((/** @type {Function} */ it) => {
      return !listeners.get(event)?.includes(it);
    });
    added.forEach((/** @type {Function} */ listener) => own.off(event, listener));
  }
  if (cwd() !== dir) chdir(dir);
}

/** @type {(timers: any[]) => boolean} Fires the one with the longest delay, if there is any. */
function fireLongest(timers) {
  const [timer] = timers.sort((a, b) => b._idleTimeout - a._idleTimeout);
  const fire = timer?._onTimeout;
  clearTimeout(timer);
  fire?.apply(timer, timer._timerArgs ?? []);
  return Boolean(timer);
}

module.exports = {
  Snapshot,
  clearTimers,
  fireLongest,
  undo,
  watch,
  usualExit: process.exit,
  /** Takes the present state for the one to go back to. */
  accept: () => shared.retake(),
  /** @param {unknown} exported What a library exports, in which tests may replace functions. */
  include: (exported) => shared.add(exported),
  /** Spares the timers so far until the next `undo`. */
  keepTimers: () => void (kept = timers.length),
  timerCount: () => timers.length,
  /** @param {number} count */
  timersSince: (count) => timers.slice(count).filter((timer) => !timer._destroyed),
  /** In milliseconds, whatever clock a test has faked. */
  now: () => Number(clock()) / 1e6,
};
