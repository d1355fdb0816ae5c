// Which process is the test runner, and how it was started.
'use strict';

const { readFileSync } = require('node:fs');
const path = require('node:path');
const { send } = require('./records.cjs');

// Taken before the runner or the project changes any of it.
const [dir, variables] = [process.cwd(), { ...process.env }];
const words = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];

/** How long a runner whose tests have failed may be kept alive by what they left open. */
const LINGERING_MS = 1000;
const { clearTimeout, setTimeout } = globalThis;

/** @type {boolean | undefined} */
let isOwn;
/** @type {NodeJS.Timeout | undefined} */
let ending;

/**
 * Declares this process to be the runner, unless a test has started it.
 * @param {string} runner
 * @param {number} [id] Is shared by the processes of one launch.
 * @returns {boolean} Whether it is the runner.
 */
function claim(runner, id = process.pid) {
  if (isOwn !== undefined) return isOwn;
  isOwn = !process.env.APR_NODE_LAUNCH;
  if (!isOwn) {
    delete process.env.APR_EXEC_RECORDS;
    delete process.env.APR_NODE_PLAN;
    return false;
  }
  process.env.APR_NODE_LAUNCH = String(id);
  // Those that the test command was given may be secret, and are known anyway.
  const given = JSON.parse(readFileSync(path.join(__dirname, '../given.json'), 'utf8'));
  const added = Object.entries(variables).filter(([name, value]) => given[name] !== value);
  send({ is: 'launch', runner, id, dir, arguments: words, variables: added });
  return true;
}

/**
 * A test that fails often leaves a server open, and the runner would then never end.
 * @param {() => boolean} [isDone] Whether there is still nothing more to run.
 */
function endSoon(isDone = () => true) {
  clearTimeout(ending);
  ending = setTimeout(() => isDone() && process.exit(process.exitCode || 1), LINGERING_MS).unref();
}

module.exports = { claim, endSoon };
