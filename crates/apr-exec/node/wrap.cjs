// Stepping into other people's code.
'use strict';

/**
 * Node's loader of CommonJS, with the parts that its types leave out.
 * @type {any}
 */
const Module = require('node:module');

/**
 * Puts `around` in the place of a method, if `object` has it.
 * @param {any} object
 * @param {string} name
 * @param {(original: (...values: any[]) => any, self: any, values: any[]) => any} around
 */
function wrap(object, name, around) {
  const original = object[name];
  if (typeof original !== 'function') return;
  /** @type {(this: any, ...values: any[]) => any} */
  object[name] = function (...values) {
    return around(original.bind(this), this, values);
  };
}

module.exports = { Module, wrap };
