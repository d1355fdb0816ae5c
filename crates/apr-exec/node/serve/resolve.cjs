// Node's hook for finding ES modules. It numbers the URLs of the project's, so that each copy is new.
'use strict';

/** @type {{current: Int32Array, replaced: Record<string, string[]>}} */
let shared;

/** @type {(file: string) => boolean} Whether a path or URL is of the project's own code. */
const isOwn = (file) => /^(file:|\/)/.test(file) && !/\/node_modules\/|\.node$/.test(file);

/** @param {typeof shared} data */
function initialize(data) {
  shared = data;
}

/** @type {(name: string, context: any) => object | undefined} */
function replacement(name, { conditions }) {
  if (!Object.hasOwn(shared.replaced, name) || ![...conditions].includes('import')) return;
  const source = `const $ = globalThis[Symbol.for('apr.replaced')]['${name}'];
    export default $; export const { ${shared.replaced[name]} } = $;`;
  return { url: `data:text/javascript,${encodeURIComponent(source)}`, shortCircuit: true };
}

/** @type {(found: {url: string}, context: any) => object} */
function numbered(found, { conditions, parentURL }) {
  const isWanted = isOwn(found.url) && [...conditions].includes('import');
  if (!isWanted || /[?&]apr=/.test(found.url)) return found;
  const url = new URL(found.url);
  const copy = /[?&]apr=(\d+)/.exec(parentURL)?.[1] ?? shared.current[0];
  url.search = `apr=${copy}${url.search.replace('?', '&')}`;
  return { ...found, url: url.href };
}

/** @type {(name: string, context: any, next: Function) => Promise<object>} */
async function resolve(name, context, next) {
  const own = { ...context };
  return replacement(name, own) ?? numbered(await next(name, context), own);
}

/** @type {(name: string, context: any, next: Function) => object} */
function resolveNow(name, context, next) {
  const own = { ...context };
  return replacement(name, own) ?? numbered(next(name, context), own);
}

module.exports = { initialize, isOwn, resolve, resolveNow };
