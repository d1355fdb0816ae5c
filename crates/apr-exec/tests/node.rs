//! The runners of Node, with the real tools. As in `runners.rs`, the code reads the file `mode`.

#[allow(dead_code, unused_imports)]
mod common;

use std::path::Path;

use apr_exec::{Baseline, Error, File, Project, Question, Start, Workspace};
use common::lab::Lab;
use common::lay;

/// `SUM` is set as the module loads, and `damage` is state that only a new load resets.
const LIBRARY: &str = r#"
const mode = () => fs.readFileSync('mode', 'utf8');
if (mode() === 'unloadable') throw new Error('at import');
if (mode() === 'exit at import') process.exit(0);
const atImport = mode();
let damage = 0;
function double(x) {
  switch (mode()) {
    case 'right': case 'skip': case 'snapshot': return 2 * x + damage;
    case 'at import': return atImport === 'at import' ? 2 * x : 0;
    case 'overfit': return 4;
    case 'exit': return process.exit(0);
    case 'damage': damage = 1; return x + 1;
    case 'pollute': Math.abs = () => 7; return x + 1;
    case 'timer': setTimeout(() => { throw new Error('late'); }, 30); return x + 1;
    case 'reject': Promise.reject(new Error('unheard')); return 2 * x;
    case 'stall': return x === 2 ? new Promise(() => {}) : 2;
    default: return x + 1 + damage;
  }
}
"#;

const TESTS: &str = r#"
describe('double', () => {
  let base, each = 0;
  BEFORE(async () => { base = 2; });
  AFTER(() => { base = undefined; });
  beforeEach(() => { each = 1; });
  (mode() === 'skip' ? it.skip : it)('of two', async () => {
    assert.strictEqual(Math.abs(await double(base)), 4);
  });
  it('of one', async () => { assert.strictEqual(await double(each), 2); });
  it.skip('of none', () => { throw new Error('skipped'); });
});
"#;

/// The packages that `.ci/node-tools` installs.
fn packages() -> String {
    let usual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/node-tools/node_modules");
    let found = Path::new(usual).canonicalize().expect("run .ci/node-tools first");
    found.display().to_string()
}

fn lab(script: &str, is_module: bool, imports: &str, bug: &str) -> Lab {
    let has_all = script.contains("jest") || script.contains("vitest");
    let tests = TESTS.replace("BEFORE", if has_all { "beforeAll" } else { "before" });
    let tests = tests.replace("AFTER", if has_all { "afterAll" } else { "after" });
    let (kind, library, head) = match is_module {
        true => (
            "module",
            format!("import fs from 'node:fs';{LIBRARY}export {{ double, mode }};"),
            "import assert from 'node:assert'; import { double, mode } from '../double.js';",
        ),
        false => (
            "commonjs",
            format!("const fs = require('fs');{LIBRARY}module.exports = {{ double, mode }};"),
            "const assert = require('assert'); const { double, mode } = require('../double.js');",
        ),
    };
    let files = [
        ("package.json", &*format!(r#"{{"type": "{kind}", "scripts": {{"test": "{script}"}}}}"#)),
        ("double.js", &library),
        ("test/double.test.js", &format!("{imports}{head}{tests}")),
        ("test/other.test.js", &format!("{imports}{head}it('loads', () => assert.ok(double));")),
    ];
    Lab::open(&files, "", bug, |dir| {
        std::os::unix::fs::symlink(packages(), dir.join("node_modules")).unwrap();
        Project::new(dir, "npm test")
    })
}

const TARGET: &str = "test/double.test.js::double > of two";

/// Each candidate gets the verdict that it would get alone, whatever ran before it.
#[track_caller]
fn assert_serves(lab: &mut Lab) {
    lab.assert_tests("warm-node", &[TARGET], 2);
    let mut fixes = |mode, start| {
        let verdict = lab.judge(mode, start, Question::Repair);
        assert_eq!(verdict.start, start, "{mode}");
        (verdict.fixes, verdict.is_repair())
    };
    assert_eq!(fixes("overfit", Start::Warm), (true, false));
    for mode in ["wrong", "damage", "pollute", "timer", "exit", "reject", "stall"] {
        assert_eq!([(); 2].map(|()| fixes(mode, Start::Warm)), [(false, false); 2], "{mode}");
        assert_eq!(fixes("right", Start::Warm), (true, true), "after {mode}");
    }
    for mode in ["skip", "unloadable", "exit at import"] {
        assert_eq!(fixes(mode, Start::Fresh), (false, false), "{mode}");
    }
    fixes("wrong", Start::Warm);
    assert_eq!(fixes("at import", Start::Fresh), (true, true));
}

const NODE_TEST: &str = "{ describe, it, before, after, beforeEach }";

#[test]
#[ignore = "needs Node"]
fn node_test_with_es_modules_takes_no_exit_or_skip_for_a_pass() {
    let imports = format!("import {NODE_TEST} from 'node:test';");
    let mut lab = lab("NODE_OPTIONS=--no-warnings node --test --watch", true, &imports, "wrong");
    assert_serves(&mut lab);
    assert!(lab.confirms("right"));
    for mode in ["exit", "exit at import", "skip"] {
        assert!(!lab.confirms(mode), "{mode}");
    }
}

#[test]
#[ignore = "needs Node"]
fn a_file_that_fails_to_load_is_a_target_that_its_tests_must_pass() {
    let imports = format!("const {NODE_TEST} = require('node:test');");
    let mut lab = lab("node --test test/double.test.js", false, &imports, "unloadable");
    lab.assert_tests("warm-node", &["test/double.test.js"], 0);
    assert!(lab.judge("right", Start::Warm, Question::Repair).is_repair());
    assert!(!lab.judge("wrong", Start::Warm, Question::Repair).is_repair());
    assert!(!lab.confirms("exit at import"));
}

#[test]
#[ignore = "needs Node and Mocha"]
fn mocha_runs_every_test_once_whatever_its_flags() {
    let mut lab = lab("mocha --bail --watch --parallel", false, "", "wrong");
    assert_serves(&mut lab);
    assert!(lab.confirms("right") && !lab.confirms("exit"));
}

#[test]
#[ignore = "needs Node and Jest"]
fn jest_serves_single_tests() {
    let mut lab = lab("jest --watchAll -i", false, "", "wrong");
    assert_serves(&mut lab);
    assert!(!lab.confirms("exit"));
}

#[test]
#[ignore = "needs Node and Vitest"]
fn vitest_serves_single_tests() {
    let mut lab = lab("vitest watch --globals", true, "", "wrong");
    assert_serves(&mut lab);
    assert!(lab.confirms("right"));
}

#[test]
fn the_guess_keeps_what_tests_and_builds_and_drops_the_rest() {
    let guess = |scripts: &str, more: &[(&str, &str)]| {
        let manifest = format!(
            r#"{{"scripts": {{{scripts}}}, "devDependencies": {{"mocha": "1", "typescript": "5"}}}}"#
        );
        let files = [
            ("package.json", &*manifest),
            ("node_modules/mocha/package.json", "{}"),
            ("node_modules/typescript/package.json", r#"{"version": "5.1.0"}"#),
            ("node_modules/.bin/mocha", ""),
            ("node_modules/.bin/tsc", ""),
        ];
        let (_outer, dir) = lay(&[&files, more].concat());
        let project = Project::guess(&dir).unwrap();
        let all = Vec::from_iter(project.build.into_iter().chain([project.test]));
        all.join(" THEN ").replace("node_modules/.bin/", "@")
    };
    let source = [("src/a.ts", "")];
    assert_eq!(guess(r#""test": "mocha -R dot""#, &[]), "npm test");
    assert_eq!(guess("", &[]), "@mocha");
    assert_eq!(guess(r#""test": "mocha", "pretest": "eslint .""#, &[]), "@mocha");
    assert_eq!(
        guess(
            r#""test": "npm run lint && cross-env TZ=UTC nyc --all npm run unit -- -b", "lint": "own", "unit": "mocha 'a && b'""#,
            &[]
        ),
        "TZ=UTC @mocha 'a && b' -b"
    );
    assert_eq!(guess(r#""test": "c8 --100 node --test && tsd && tsc""#, &[]), "node --test");
    assert_eq!(
        guess(r#""test": "rm -rf dist && tsc && mocha dist""#, &source),
        "rm -rf dist && @tsc THEN @mocha dist"
    );
    assert_eq!(
        guess(r#""test": "mocha dist/", "build": "tsc""#, &source),
        "npm run build THEN npm test"
    );
    assert_eq!(
        guess(r#""test": "mocha", "build": "tsc -p all.json""#, &source),
        "@tsc -p all.json --noEmit --incremental --tsBuildInfoFile mwrepair.tsbuildinfo THEN npm test"
    );
    let configured = [source[0], ("tsconfig.json", "{}")];
    assert_eq!(guess(r#""test": "mocha""#, &configured), "npm test");
    assert_eq!(
        guess(r#""test": "own-tool test""#, &configured),
        "@tsc --noEmit --incremental --tsBuildInfoFile mwrepair.tsbuildinfo THEN @mocha"
    );
    let crate_files = [("Cargo.toml", "[package]"), ("src/lib.rs", "")];
    assert!(guess(r#""test": "mocha""#, &crate_files).ends_with("cargo test"));
}

/// The baseline of a project whose commands are guessed.
fn measure(files: &[(&str, &str)]) -> Result<Baseline, Error> {
    let (_outer, dir) = lay(files);
    let workspace = Workspace::open(Project::guess(&dir).unwrap())?;
    Baseline::measure(&mut [workspace.worker()?], &[])
}

const PLAIN: (&str, &str) = ("package.json", r#"{"scripts": {"test": "node --test"}}"#);

#[test]
#[ignore = "needs Node"]
fn a_package_that_is_not_installed_is_named() {
    let missing = |files: &[_]| match measure(files) {
        Err(Error::NotDownloaded { name, .. }) => name,
        other => panic!("{:?}", other.err()),
    };
    assert_eq!(missing(&[("package.json", r#"{"devDependencies": {"jest": "30"}}"#)]), "jest");
    let passing = ("test/a.js", "require('node:test')('passes', () => {});");
    assert_eq!(missing(&[PLAIN, passing, ("test/b.js", "require('@no/such/part');")]), "@no/such");
}

#[test]
#[ignore = "needs Node"]
fn a_failure_is_told_with_its_values_and_the_lines_of_the_source() {
    let compiled = "exports.f = () => require('assert').strictEqual(12, 34, 'no');
//# sourceMappingURL=f.js.map
";
    let map = r#"{"version": 3, "sources": ["../src/f.ts"], "names": [], "mappings": "AAMA"}"#;
    let test = ("test/f.js", "require('node:test')('f', require('../out/f.js').f);");
    let baseline = measure(&[PLAIN, ("out/f.js", compiled), ("out/f.js.map", map), test]).unwrap();
    let text = baseline.failure_text();
    assert!(text.contains("expected: 34\nactual: 12") && text.contains("/src/f.ts:7:"), "{text}");
    assert!(!text.contains("duration"), "{text}");
}

#[test]
#[ignore = "needs Node"]
fn a_passing_test_may_require_an_es_module() {
    let test = "test('it', () => { if (name === lib.mode()) throw new Error(); });";
    let files = [
        PLAIN,
        (
            "lib.mjs",
            "import fs from 'fs'; export const mode = () => fs.readFileSync('mode', 'utf8');",
        ),
        (
            "test/a.mjs",
            &format!(
                "import test from 'node:test'; import * as lib from '../lib.mjs'; const name = 'wrong'; {test}"
            ),
        ),
        (
            "test/b.cjs",
            &format!(
                "const test = require('node:test'), lib = require('../lib.mjs'), name = 'overfit'; {test}"
            ),
        ),
    ];
    let mut lab = Lab::guessed(&files);
    lab.assert_tests("warm-node", &["test/a.mjs::it"], 1);
    for (mode, is_repair) in [("overfit", false), ("right", true)] {
        let verdict = lab.judge(mode, Start::Warm, Question::Repair);
        assert_eq!((verdict.start, verdict.is_repair()), (Start::Warm, is_repair), "{mode}");
    }
}

#[test]
#[ignore = "needs Node"]
fn an_image_with_a_syntax_error_does_not_work() {
    let imports = format!("const {NODE_TEST} = require('node:test');");
    let Lab { worker, baseline, .. } = &mut lab("node --test", false, &imports, "wrong");
    let path = Path::new("test/double.test.js");
    let files = [File { path, bytes: b"'use strict'; 010;" }];
    let loaded = worker.load(baseline, &files, 0, &mut ()).unwrap();
    assert!(!loaded.works && String::from_utf8_lossy(&loaded.output).contains("SyntaxError"));
}
