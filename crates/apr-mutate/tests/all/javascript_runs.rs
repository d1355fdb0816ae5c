//! Instrumented JavaScript and TypeScript, run with Node and checked with tsc.

use std::fs;

use apr_mutate::{Drafts, Edit, Patch, Program, SourceFile};

use crate::builds::*;
use crate::support::*;

/// Loads each file afresh, and prints a line of what its `tangle` gives. After a file comes the
/// board to run it with, or `-`. Like a harness, it keeps one process and tells it of each new board.
const DRIVER: &str = r#"
const fs = require('node:fs'), [board, ...runs] = process.argv.slice(2);
const shared = () => fs[Symbol.for('apr.board')];
process.on('unhandledRejection', () => {});
(async () => {
    for (let run = 0; run < runs.length; run += 2) {
        const [file, own] = [require.resolve('./' + runs[run]), runs[run + 1]];
        if (own !== '-') fs.writeFileSync(board, fs.readFileSync(own));
        shared()?.before();
        delete require.cache[file];
        let loaded, line = '';
        try { loaded = require(file); } catch (error) { line = error.name; }
        for (let n = 0; loaded && n < 35; n++) {
            try { line += JSON.stringify(await loaded.tangle(Math.floor(n / 7), n % 7)); } catch { line += 'threw'; }
        }
        console.log(line);
        shared()?.after();
        if (own !== '-') fs.copyFileSync(board, own);
    }
})();
"#;

/// What each patch that ends prints behind its switches, in the built `file`.
fn run_switched(
    build: &Build,
    program: &Program,
    file: &str,
    patches: Vec<Patch>,
) -> Vec<(Patch, String)> {
    let (patches, mut runs) = (build.runnable(patches), String::new());
    for (n, patch) in patches.iter().enumerate() {
        let activation = build.instrumented.activate(program, patch).unwrap();
        fs::write(build.path().join(format!("board{n}")), build.armed(&activation)).unwrap();
        runs += &format!(" {file} board{n}");
    }
    let output = shell(
        build.path(),
        &format!("node --stack-size=200 driver.js '{}' {runs}", build.board.display()),
    );
    assert_eq!(output.lines().count(), patches.len());
    let ended = |n: &usize| {
        let trace =
            build.instrumented.trace(&fs::read(build.path().join(format!("board{n}"))).unwrap());
        assert!(!trace.hits.is_empty());
        !trace.stopped
    };
    let lines = patches.into_iter().zip(output.lines().map(String::from));
    lines.enumerate().filter(|(n, _)| ended(n)).map(|(_, run)| run).collect()
}

fn run_plain(numbers: &[usize], file: &str) -> String {
    let runs = String::from_iter(numbers.iter().map(|n| format!(" p{n}/{file} -")));
    format!("node --stack-size=200 driver.js - {runs}")
}

#[test]
#[ignore = "needs Node"]
fn switches_do_what_the_text_does_in_javascript() {
    let program = parse("tangle.js", JAVASCRIPT_SAMPLE);
    let patches = [random_patches(&program, 1, 400, 2), some_of_each(&program, 5)].concat();
    let build = Build::new(&program, &edits_of(&patches), &[("driver.js", DRIVER)]);
    let switched = run_switched(&build, &program, "tangle.js", patches);
    build.assert_agrees(&switched, 350, |numbers| run_plain(numbers, "tangle.js"));
}

#[test]
#[ignore = "needs Node"]
fn every_edit_has_a_switch_that_loads_or_else_a_syntax_error_or_a_build() {
    let program = parse("tangle.js", JAVASCRIPT_SAMPLE);
    let is_tried = |(n, edit): &(usize, Edit)| n % 11 == 0 || edit.operator() == "text";
    let edits =
        Vec::from_iter(all_edits(&program).into_iter().enumerate().filter(is_tried).map(|it| it.1));
    let build = Build::new(&program, &edits, &[]);
    shell(build.path(), "node tangle.js");
    let Build { instrumented, .. } = &build;
    let lacking = edits.iter().filter(|it| !instrumented.has_switch(it.id())).count()
        - instrumented.left_over().len();
    assert!(lacking * 30 < edits.len(), "{lacking} of {}", edits.len());

    let is_invalid = |edit: &&Edit| instrumented.invalid().iter().any(|it| it.0 == edit.id());
    let invalid = edits.iter().filter(is_invalid).enumerate();
    let text = |edit: &Edit| applied(&program, &edit.clone().into());
    let texts =
        Vec::from_iter(invalid.map(|(n, edit)| SourceFile::new(format!("bad/{n}.js"), text(edit))));
    write(build.path(), &texts);
    let parsing = "for (const name of fs.readdirSync('bad')) { \
        try { new vm.Script(fs.readFileSync('bad/' + name, 'utf8')); console.log(name) } catch {} }";
    assert_eq!(shell(build.path(), &format!("node -e \"{parsing}\"")), "", "of {}", texts.len());
}

#[test]
#[ignore = "needs Node"]
fn modules_in_a_cycle_are_traced_though_they_hide_globals_and_a_test_mocks_files() {
    let first = "import { early } from './second.mjs';\nimport fs from 'node:fs';\n\
        const process = 1, Symbol = 2, Uint8Array = 3;\n\
        export function hoisted(n) { return n + 1; }\n\
        fs.writeSync = fs.readSync = () => { throw new Error('mocked'); };\n\
        console.log(early, hoisted(5));\n";
    let second = "import { hoisted } from './first.mjs';\nexport const early = hoisted(1);\n";
    let program = Program::parse(files(&[("first.mjs", first), ("second.mjs", second)])).unwrap();
    let edits = [
        insertion(&program, "return n + 1", "n *= 10;"),
        insertion(&program, "return n", "for (;;) n++;"),
    ];
    let build = Build::new(&program, &edits, &[]);
    let plain = shell(build.path(), "node first.mjs | cat");
    assert_eq!(plain, "2 6\n", "with no board");

    let (status, output, trace) = build.run("node first.mjs", &edits[0].clone().into());
    assert_eq!((status, &*output), (Some(0), "11 51\n"));
    let mock = find(&program, "throw");
    assert_eq!(trace.hits, Vec::from_iter(program.statements().filter(|&it| it != mock)));
    let (status, _, trace) = build.run("node first.mjs", &edits[1].clone().into());
    assert!(status == Some(1) && trace.stopped && trace.iterations > 20_000, "{trace:?}");
}

#[test]
#[ignore = "needs Node"]
fn a_syntax_error_that_reaches_an_image_is_blamed() {
    let program = parse("f.js", "function f(a) {\n    return a;\n}\n");
    let edits = [insertion(&program, "return", "a++;"), insertion(&program, "return", "await a;")];
    let blame = Build::new(&program, &edits, &[("package.json", r#"{"type": "module"}"#)])
        .blame("node f.js");
    assert_eq!(blame.unwrap().switches, [edits[1].id()]);
}

const TSC: &str = concat!(
    "'",
    env!("CARGO_MANIFEST_DIR"),
    "/../../target/node-tools/node_modules/.bin/tsc' \
    --strict --noUnusedLocals --target es2022 --module commonjs --lib es2022 --skipLibCheck"
);

#[test]
#[ignore = "needs Node and tsc"]
fn drafts_find_ill_typed_edits_and_switches_keep_the_types_and_the_meaning_of_the_rest() {
    let program = parse("tangle.ts", TYPESCRIPT_SAMPLE);
    let singles = [random_patches(&program, 1, 200, 1), some_of_each(&program, 5)].concat();
    let edits = edits_of(&singles);
    // This file is not instrumented, and relies on inferred types.
    let user = "import { labelOf } from './tangle';\nexport const label: string = labelOf({ kind: 'line', size: 1 });\n";
    let build = Build::new(&program, &edits, &[("driver.js", DRIVER), ("user.ts", user)]);
    shell(build.path(), &format!("{TSC} user.ts >&2"));

    let drafts = Drafts::new(&program, &edits);
    write(&build.path().join("drafts"), drafts.files());
    let found =
        drafts.read(shell(build.path(), &format!("! {TSC} --noEmit drafts/tangle.ts")).as_bytes());
    assert_eq!(Vec::from_iter(&found.checked), ["tangle.ts"]);

    let singles = build.runnable(singles);
    let alone = |(n, patch)| SourceFile::new(format!("alone/{n}.ts"), applied(&program, patch));
    write(build.path(), &Vec::from_iter(singles.iter().enumerate().map(alone)));
    let errors = shell(build.path(), &format!("! {TSC} --noEmit alone/*.ts"));
    let mut missed = Vec::new();
    for (n, patch) in singles.iter().enumerate() {
        let (edit, is_refused) = (&patch.edits()[0], errors.contains(&format!("alone/{n}.ts(")));
        match found.invalid.get(&edit.id()) {
            Some(error) => assert!(is_refused, "{}: {error}", program.describe(edit)),
            None if is_refused => missed.push(program.describe(edit)),
            None => {}
        }
    }
    assert!(missed.len() * 5 < found.invalid.len(), "{missed:#?}");

    let switched = run_switched(&build, &program, "tangle.js", singles);
    let command = |numbers: &[usize]| {
        format!("{TSC} --noCheck p*/tangle.ts && {}", run_plain(numbers, "tangle.js"))
    };
    build.assert_agrees(&switched, 200, command);
}

#[test]
fn what_strict_code_cannot_load_stays_out_of_an_image() {
    let program = parse("a.mjs", "export function f(x) {\n  return x;\n}\n");
    let is_invalid = |code| {
        let build = Build::new(&program, &[insertion(&program, "return x", code)], &[]);
        !build.instrumented.invalid().is_empty()
    };
    assert_eq!(["x = 05;", "x = '\\1';", "x = 0.5;"].map(is_invalid), [true, true, false]);
}
