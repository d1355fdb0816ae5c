// One line of JSON for each step of each test, so that a crash loses nothing before it.
'use strict';

// Bound now, because tests replace these.
const { constants, openSync, writeSync } = require('node:fs');
const { relative } = require('node:path');
const { pathToFileURL } = require('node:url');
const { stringify } = JSON;
const { Buffer } = require('node:buffer');
const { partsOf, traceOf } = require('./trace.cjs');
const { env } = process;
const [records, root] = [env.APR_EXEC_RECORDS, env.APR_NODE_ROOT ?? process.cwd()];

/**
 * @typedef {object} Result
 * @property {'passed' | 'failed' | 'skipped' | 'missing'} outcome
 * @property {any} [error] What was thrown.
 * @property {{ran: number, skipped: number, names: string[]}} [subtests]
 */

/**
 * @typedef {object} Test
 * @property {string} file
 * @property {number} [index] Its place in the file. The file itself has none.
 * @property {string} [title]
 * @property {string} [project] Tells apart the runs of one file in one launch.
 */

const LONGEST_MESSAGE = 300;
/** @type {number | undefined} */
let descriptor;
/** @type {number | undefined} */
let launch;

/** @type {(text: string) => string} JSON cannot carry half of a surrogate pair. */
const readable = (text) => Buffer.from(text).toString();

/** @type {(names: unknown[]) => string} */
const titleOf = (names) => readable(names.join(' > ').replace(/\s/g, ' '));

/** @type {(descriptor: number, record: object) => void} */
function write(descriptor, record) {
  // The first line end cuts off whatever a killed writer left unfinished.
  const bytes = Buffer.from(`\n${stringify(record)}\n`);
  for (let at = 0; at < bytes.length; ) at += writeSync(descriptor, bytes, at);
}

/** @param {object} record */
function send(record) {
  if (!records) return;
  descriptor ??= openSync(records, constants.O_WRONLY | constants.O_APPEND);
  write(descriptor, record);
}

/**
 * Where in its own file a test failed and, on further lines, with what message.
 * @type {(file: string, result: Result) => string}
 */
function detailOf(file, { outcome, error, subtests }) {
  const tail = subtests ? `\nsubtests ${stringify(subtests)}` : '';
  if (outcome !== 'failed') return readable(tail);
  const { name, message, frames } = partsOf(error);
  const spellings = [`${file}:`, `${pathToFileURL(file).href}:`];
  const lines = frames.flatMap((frame) => spellings.flatMap((it) => frame.split(it).slice(1)));
  // Which runs first, a timeout or the code that sets it, differs from run to run.
  const isTimeout = /\btime(d ?)?out\b/i.test(message.split('\n')[0]);
  const place = isTimeout ? 'Timeout' : `${name} at line ${parseInt(lines[0], 10) || 0}`;
  return readable(`${place}\n${message.slice(0, LONGEST_MESSAGE)}${tail}`);
}

/**
 * Tells what is known of a test or a file. A later call for the same one replaces that.
 * @type {(test: Test, result: Result, more?: object) => void}
 */
function report({ file, index, title, project }, result, more = {}) {
  launch ??= Number(env.APR_NODE_LAUNCH);
  const label = relative(root, file) + (project ? ` (${project})` : '');
  const name = title === undefined ? label : `${label}::${title}`;
  const [outcome, detail] = [result.outcome, detailOf(file, result)];
  send({ is: 'case', launch, name, file, project, index, title, outcome, detail, ...more });
  if (outcome === 'failed') {
    // With no error, the cause is only in the output.
    const is_whole = result.error !== undefined;
    send({ is: 'trace', test: name, trace: readable(traceOf(result.error)), is_whole });
  }
}

module.exports = { detailOf, report, send, titleOf, write };
