// What an error says, and where in the project's source it arose.
'use strict';

const { readFileSync } = require('node:fs');
const { SourceMap } = require('node:module');
const { fileURLToPath, pathToFileURL } = require('node:url');
const { inspect } = require('node:util');

const [LONGEST_TEXT, MOST_FRAMES] = [2000, 40];

/** @type {Map<string, ((line: number, column: number) => string | undefined) | undefined>} */
const maps = new Map();

/**
 * @param {any} error Any value can be thrown, and its getters may be the edited code.
 * @returns {{name: string, message: string, frames: string[]}}
 */
function partsOf(error) {
  try {
    const message = String(error?.message ?? error).replace(/\x1b\[[0-9;]*m/g, '');
    const lines = String(error?.stack || message).replace(/\?apr=\d+/g, '').split('\n');
    const frames = lines.filter((line) => /^\s+at /.test(line));
    const name = typeof error?.name === 'string' ? error.name : 'Error';
    return { name, message: message.split(/\n\s+at /)[0].slice(0, LONGEST_TEXT), frames };
  } catch {
    return { name: 'Error', message: '', frames: [] };
  }
}

/** @type {(error: any) => string[]} What an assertion compared. Its message may leave that out. */
function valuesOf(error) {
  try {
    const compared = error.matcherResult ?? error;
    if (compared.expected === compared.actual) return [];
    /** @type {(side: string) => string} */
    const line = (side) => `${side}: ${inspect(compared[side], { depth: 4, breakLength: Infinity, compact: true })}`;
    return ['expected', 'actual'].map((side) => line(side).slice(0, LONGEST_TEXT));
  } catch {
    return [];
  }
}

/** @param {string} file Its source map, as a function from a place in it to one in its source. */
function readMap(file) {
  const link = /^\/\/# sourceMappingURL=(.*)\s*$(?![^])/m.exec(readFileSync(file, 'utf8'))?.[1];
  if (!link) return;
  const inline = link.split('base64,')[1];
  const url = new URL(inline ? '' : link, pathToFileURL(file));
  const payload = JSON.parse(String(inline ? Buffer.from(inline, 'base64') : readFileSync(url)));
  const map = new SourceMap(payload);
  /** @type {(line: number, column: number) => string | undefined} */
  return (line, column) => {
    const found = map.findEntry(line - 1, column - 1);
    if (!('originalSource' in found)) return;
    const source = fileURLToPath(new URL((payload.sourceRoot ?? '') + found.originalSource, url));
    return `${source}:${found.originalLine + 1}:${found.originalColumn + 1}`;
  };
}

/** @type {(frame: string) => string} With a path for a URL, and the source for what a build made of it. */
function inSource(frame) {
  return frame.replace(/(?<=[ (])((?:file:\/\/)?\/.*):(\d+):(\d+)/, (place, name, line, column) => {
    try {
      const file = name.startsWith('file:') ? fileURLToPath(name) : name;
      place = `${file}:${line}:${column}`;
      if (!maps.has(file)) maps.set(file, undefined).set(file, readMap(file));
      return maps.get(file)?.(Number(line), Number(column)) ?? place;
    } catch {
      return place;
    }
  });
}

/** @type {(error: unknown) => string} Without the frames of libraries and of Node. */
function traceOf(error) {
  const { name, message, frames } = partsOf(error);
  const own = frames.filter((frame) => !/\/node_modules\/|[ (]node:/.test(frame));
  return [`${name}: ${message}`, ...valuesOf(error), ...own.slice(0, MOST_FRAMES).map(inSource)].join('\n');
}

module.exports = { partsOf, traceOf };
