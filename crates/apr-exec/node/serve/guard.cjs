// Running the project's code, which may throw where nothing catches, exit, or wait for ever.
'use strict';

const { clearInterval, setImmediate, setInterval } = require('node:timers');
const residue = require('./residue.cjs');

/** @typedef {import('../report/records.cjs').Result} Result */
/** @typedef {{result: Result | void, status?: number, isAbrupt: boolean}} Ending */

const EVENTS = ['uncaughtException', 'unhandledRejection'];
const POLL_MS = 5;
/** Instrumented code throws this in an endless loop, where that of other languages exits. */
const [ENDLESS, ENDLESS_STATUS] = [/passed its limit of loop iterations/, 99];
/** A test that waits for nothing but its timeout gets this, and a multiple of its usual time. */
const [SPARE_MS, SLOWDOWN] = [100, 10];

const own = /** @type {any} */ (process);
/** @type {{error: unknown} | undefined} */
let stray;
/** @type {number | undefined} */
let status;

/** @type {(event: string) => (error: unknown) => void} A test may listen for itself. */
const listenerFor = (event) => (error) => {
  if (own.listenerCount(event) === 1) stray ??= { error };
};
const listeners = EVENTS.map(listenerFor);

/** @type {(code?: number) => never} */
function exit(code) {
  status ??= Number(code ?? own.exitCode ?? 0) | 0;
  throw new Error(`process.exit(${status})`);
}

/** @type {(work: () => Promise<Result | void>) => Promise<Result | void>} */
async function attempt(work) {
  try {
    return await work();
  } catch (error) {
    return { outcome: 'failed', error };
  }
}

/**
 * @param {() => Promise<Result | void>} work
 * @param {number} [usual] How many milliseconds it takes, if that is known.
 * @returns {Promise<Ending>}
 */
async function guarded(work, usual = Infinity) {
  [stray, status] = [undefined, undefined];
  EVENTS.forEach((event, at) => {
    if (own.listenerCount(event) === 1 && own.listeners(event)[0] === listeners[at]) return;
    own.removeAllListeners(event).on(event, listeners[at]);
  });
  own.reallyExit = exit;
  if (own.exit === residue.usualExit) own.exit = exit;

  const earlier = residue.timerCount();
  let [waited, isAbrupt] = [0, false];
  // The runner's own timeout is the one way to end a test that every runner has.
  const poll = () => {
    const pending = residue.timersSince(earlier).filter((timer) => timer !== polling);
    // Polls are counted, since the clock also runs while a busy machine keeps this process waiting.
    waited += POLL_MS;
    const isStalled = pending.length === 1 && waited > SPARE_MS + SLOWDOWN * usual;
    if (!isStalled && !stray && status === undefined) return;
    isAbrupt = true;
    if (!residue.fireLongest(pending)) giveUp();
  };
  const polling = setInterval(poll, POLL_MS);
  /** @type {() => void} */
  let giveUp;
  const result = await new Promise((resolve) => {
    giveUp = () => resolve(undefined);
    attempt(work).then(resolve);
  });
  clearInterval(polling);
  // Node reports a rejection that nothing handles only once all promises have had their turn.
  await new Promise((resolve) => setImmediate(resolve));
  const late = /** @type {{error: unknown} | undefined} */ (stray);
  if (ENDLESS.test(String(result?.error?.message))) status ??= ENDLESS_STATUS;
  isAbrupt ||= late !== undefined || status !== undefined;
  const isCause = late && (result?.outcome !== 'failed' || /time(d ?)?out/i.test(result.error?.message));
  return { result: isCause ? { outcome: 'failed', error: late.error } : result, status, isAbrupt };
}

module.exports = { guarded };
