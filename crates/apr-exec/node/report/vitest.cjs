// Vitest's command and its main process. The results come from its workers: see `vitest-runner.mjs`.
'use strict';

const path = require('node:path');
const { claim } = require('./launch.cjs');

/**
 * Has the command run every test, once, with our reporter.
 * @param {string} home The folder of the package.
 */
function plugCommand(home) {
  const words = process.argv.slice(2);
  if (['bench', 'init', 'list'].includes(words[0]) || !claim('Vitest')) return;
  process.env.APR_NODE_VITEST = home;
  const own = words.splice(0, words.includes('--') ? words.indexOf('--') : words.length);
  if (own[0] === 'watch' || own[0] === 'dev') own[0] = 'run';
  const kept = own.filter((word) => !/^(-w|--watch(=.*)?|--run|--ui)$/.test(word));
  if (!kept.some((word) => word.startsWith('--reporter'))) kept.push('--reporter=default');
  kept.push('--run', `--reporter=${path.join(__dirname, 'vitest-reporter.mjs')}`);
  process.argv.splice(2, Infinity, ...kept, ...words);
}

/** @type {(task: any) => any[]} */
const testsIn = (task) => task.tasks?.flatMap(testsIn) ?? [task];

/** @type {(task: any) => any[]} The file and the suites around a test, the outermost first. */
function suitesOf(task) {
  const parent = 'filepath' in task ? undefined : task.suite?.id ? task.suite : task.file;
  return parent ? [...suitesOf(parent), parent] : [];
}

/** @type {(test: any) => string} */
const titleOfTest = (test) =>
  require('./records.cjs').titleOf([...suitesOf(test).slice(1), test].map((it) => it.name));

/** @type {(task: any) => import('./records.cjs').Result} For one that has ended. */
function resultOf({ result }) {
  if (result?.state === 'fail') return { outcome: 'failed', error: result.errors?.[0] };
  return { outcome: result?.state === 'pass' ? 'passed' : 'skipped' };
}

module.exports = { plugCommand, resultOf, suitesOf, testsIn, titleOfTest };
