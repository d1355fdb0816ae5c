// New copies of the project's modules, for the runners that use Node's own loaders.
// Libraries are loaded once.
'use strict';

const { existsSync, readFileSync } = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { isModuleNamespaceObject } = require('node:util').types;
const { compileFunction } = require('node:vm');
const { Module, wrap } = require('../wrap.cjs');
const hooks = require('./resolve.cjs');
const residue = require('./residue.cjs');
const { Refusal, hasStarted } = require('./server.cjs');

const PARAMETERS = ['exports', 'require', 'module', '__filename', '__dirname'];

/** The number of the present copy. The thread of the hooks reads it too. */
const current = new Int32Array(new SharedArrayBuffer(4));
let copies = 0;
/** @type {Copy | undefined} */
let entered;
/** @type {Map<string, {source: string, first: unknown, run?: Function}>} */
const compiled = new Map();
/** @type {Map<string, boolean>} */
const kinds = new Map();

/** @type {(dir: string) => boolean} */
function isModulePackage(dir) {
  const manifest = path.join(dir, 'package.json');
  if (existsSync(manifest)) return /"type"\s*:\s*"module"/.test(readFileSync(manifest, 'utf8'));
  return dir !== path.dirname(dir) && isModulePackage(path.dirname(dir));
}

/** @type {(file: string) => boolean} */
function isEsModule(file) {
  if (!kinds.has(file)) {
    const isOpen = !/\.[cm][jt]s$/.test(file);
    kinds.set(file, isOpen ? isModulePackage(path.dirname(file)) : /\.m[jt]s$/.test(file));
  }
  return kinds.get(file) === true;
}

/** One copy of the project's modules. */
class Copy {
  number = ++copies;
  /** @type {Record<string, unknown>} Its part of `require.cache`, while another is entered. */
  cache = {};

  enter() {
    if (entered === this) return;
    for (const file in Module._cache) {
      if (!hooks.isOwn(file)) continue;
      if (entered) entered.cache[file] = Module._cache[file];
      delete Module._cache[file];
    }
    Object.assign(Module._cache, this.cache);
    [entered, this.cache, current[0]] = [this, {}, this.number];
  }

  /** @type {(file: string) => Promise<any>} */
  async load(file) {
    this.enter();
    if (!isEsModule(file)) {
      try {
        return Module._load(file, null, false);
      } catch (error) {
        // Node, or a loader of TypeScript, may go by the file's syntax.
        const { code, name } = /** @type {any} */ (error) ?? {};
        const isModule = error instanceof Refusal || /^ERR_REQUIRE_/.test(code) || name === 'SyntaxError';
        if (!isModule || !/^\s*(import|export)\b/m.test(readFileSync(file, 'utf8'))) throw error;
        kinds.set(file, true);
      }
    }
    return import(pathToFileURL(file).href);
  }
}

/**
 * Evaluates a module with the function that it was compiled to before, which V8 has since warmed up.
 * @type {(compile: () => unknown, module: any, source: string, file: string) => unknown}
 */
function evaluate(compile, module, source, file) {
  const known = compiled.get(file);
  // Only Node can give a function `import`, and some mocking tools change its wrapper.
  const isPlain = !/\bimport\s*\(/.test(source) && Module.wrapper[0].length < 70;
  if (known?.source !== source || !isPlain) {
    // Node keeps a source map for as long as its module lives.
    compiled.set(file, { source, first: module });
    return compile();
  }
  known.run ??= compileFunction(source.replace(/^#!/, '//'), PARAMETERS, { filename: file });
  /** @type {(id: string) => unknown} */
  const load = (id) => module.require(id);
  const { exports } = module;
  const ownRequire = Object.assign(load, Module.createRequire(file));
  return known.run.call(exports, exports, ownRequire, module, file, path.dirname(file));
}

/** @param {Record<string, object>} [replaced] What the project gets in place of built-in modules. */
function install(replaced = {}) {
  const names = Object.entries(replaced).map(([name, it]) => [name, Object.keys(it)]);
  const data = { current, replaced: Object.fromEntries(names) };
  Object.assign(globalThis, { [Symbol.for('apr.replaced')]: replaced });
  if (Module.registerHooks) {
    hooks.initialize(data);
    Module.registerHooks({ resolve: hooks.resolveNow });
  } else {
    Module.register?.(pathToFileURL(require.resolve('./resolve.cjs')), { data });
  }
  wrap(Module, '_load', (load, _, [name, parent, ...rest]) => {
    if (name in replaced && !parent?.filename?.startsWith(__dirname)) return replaced[name];
    const exported = load(name, parent, ...rest);
    const isLibrary = !/^[./]/.test(name) && hooks.isOwn(parent?.filename ?? '');
    if (isLibrary && !Module.isBuiltin?.(name)) residue.include(exported);
    return exported;
  });
  wrap(Module.prototype, '_compile', (compile, module, [source, file, ...rest]) => {
    if (!hooks.isOwn(file)) return compile(source, file, ...rest);
    // Node hands over the same ES module each time, which would hide an edit of its top level. Only
    // the failing tests must see such an edit, and their files are loaded as the server starts.
    const mayShare = hasStarted() && module.parent;
    const refusal = () => new Refusal(`${file} is an ES module, and is loaded with require()`);
    if (rest[0] === 'module' && !mayShare) throw refusal();
    const isPlain = !/module|typescript/.test(rest[0]);
    const usual = () => compile(source, file, ...rest);
    const result = isPlain ? evaluate(usual, module, source, file) : usual();
    if (isModuleNamespaceObject(module.exports) && /^\s*(import|export)\b/m.test(source)) {
      compiled.delete(file);
      if (!mayShare) throw refusal();
    }
    return result;
  });
}

module.exports = { Copy, install, isOwn: hooks.isOwn };
