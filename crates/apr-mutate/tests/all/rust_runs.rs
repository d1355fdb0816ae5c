//! Instrumented Rust, built with the real compiler and run.

use std::fs;

use apr_mutate::{Edit, Patch, Program};

use crate::builds::*;
use crate::support::*;

const SHOW: &str = r#"
fn show(tangle: fn(u32, u32) -> u32) {
    std::panic::set_hook(Box::new(|_| {}));
    for (a, b) in (0..5).flat_map(|a| (0..7).map(move |b| (a, b))) {
        print!("{:?} ", std::panic::catch_unwind(|| tangle(a, b)).ok());
    }
    println!();
}
"#;

const BUILD: &str = "rustc --edition 2021 -o run main.rs";

fn driver() -> String {
    format!("mod tangle;\n{SHOW}fn main() {{ show(tangle::tangle) }}\n")
}

#[test]
fn switches_do_what_the_applied_text_does() {
    let program = parse("tangle.rs", RUST_SAMPLE);
    let patches = [random_patches(&program, 1, 110, 2), some_of_each(&program, 5)].concat();
    let edits = edits_of(&patches);
    let mut build = Build::new(&program, &edits, &[("main.rs", &driver())]);
    let rounds = build.settle(BUILD, &edits);
    assert!(rounds.len() <= 3 && rounds.iter().all(|blame| blame.bare.is_empty()), "{rounds:?}");

    let mut switched = Vec::new();
    for patch in build.runnable(patches) {
        let (status, output, trace) = build.run("./run", &patch);
        assert_eq!(status, Some(if trace.stopped { 99 } else { 0 }), "{patch:?}");
        switched.extend((!trace.stopped).then_some((patch, output)));
    }
    build.assert_agrees(&switched, 100, |numbers| {
        let modules = numbers.iter().map(|n| format!("#[path = \"p{n}/tangle.rs\"] mod p{n};\n"));
        let calls: String = numbers.iter().map(|n| format!("show(p{n}::tangle);")).collect();
        let main = format!("{}{SHOW}fn main() {{ {calls} }}", modules.collect::<String>());
        fs::write(build.path().join("plain.rs"), main).unwrap();
        "rustc --edition 2021 --cap-lints allow plain.rs && ./plain".into()
    });
}

#[test]
fn it_runs_as_the_original_with_a_blank_short_or_missing_board() {
    let program =
        parse("tangle.rs", format!("\u{feff}{}", RUST_SAMPLE.trim_end().replace('\n', "\r\n")));
    let edits = exchanges(&program);
    let original = driver().replace("mod tangle", "#[path = \"original.rs\"] mod tangle");
    let others = [("main.rs", &*driver()), ("plain.rs", &original), ("original.rs", RUST_SAMPLE)];
    let mut build = Build::new(&program, &edits, &others);
    build.settle(BUILD, &edits);
    let original = shell(build.path(), "rustc --edition 2021 plain.rs && ./plain");
    assert_eq!(shell(build.path(), "./run"), original);
    fs::write(&build.board, b"short").unwrap();
    assert_eq!(shell(build.path(), "./run"), original);
    assert_eq!(fs::read(&build.board).unwrap(), b"short");

    let (status, output, trace) = build.run("./run", &Patch::default());
    assert_eq!((status, output, trace.stopped), (Some(0), original, false));
    let is_hit = |text| trace.hits.contains(&find(&program, text));
    assert!(trace.iterations > 100 && is_hit("break 'rows") && is_hit("value << 1"));
    assert!(!is_hit("return None") && !is_hit("#[cfg(windows)]"));
    let unprobed =
        build.instrumented.unprobed().iter().map(|&id| program.function(id).unwrap().name);
    assert_eq!(unprobed.collect::<Vec<_>>(), ["cap"; 3]);
}

#[test]
fn it_passes_every_lint_in_every_edition_with_no_std() {
    let source = "//! Doc.\n#![no_std]\n#![forbid(unsafe_code, warnings)]\n/// Doc.\npub mod a {\n    use super::*;\n    /// Doc.\n    pub fn f(n: u32) -> u32 {\n        #![allow(unused_mut)]\n        let mut m = n + 1;\n        while m < 9 { m += g(m); }\n        match m { 0 => m - 1, _ => (m + n) * 2 }\n    }\n}\nconst fn g(n: u32) -> u32 { n / 2 } // no line end";
    let program = parse("lib.rs", source);
    let edits =
        [exchanges(&program), vec![program.tripwire(find(&program, "m += g")).unwrap()]].concat();
    let build = Build::new(&program, &edits, &[]);
    assert!(edits.iter().all(|edit| build.instrumented.has_switch(edit.id())));

    let help = shell(build.path(), "rustc -W help");
    let rows = help.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let lints = rows.filter(|row| row.len() > 2 && matches!(row[1], "allow" | "warn"));
    let denied: String = lints.map(|row| format!(" -D {}", row[0])).collect();
    for edition in [2015, 2018, 2021, 2024] {
        let check = format!("rustc --crate-type lib --emit metadata --edition {edition} lib.rs");
        shell(build.path(), &format!("{check} {denied} -A unknown-lints"));
    }
}

#[test]
fn blame_names_the_edits_that_the_compiler_refuses() {
    let source = "pub fn f(mut n: u32, text: String) -> usize {\n    n += 1;\n    if n > 5 {\n        drop(text);\n        return 0;\n    }\n    let length = text.len();\n    drop(text);\n    n += 2;\n    n += 3;\n    length + n as usize\n}\n";
    let program = parse("src/lib.rs", source);
    let insert = |site, code| insertion(&program, site, code);
    let good =
        [insert("n += 1", "n = 4;"), insert("n += 2", "n -= 1;"), deletion(&program, "n += 1")];
    let invalid = [insert("n += 1", "n = unknown;"), insert("n += 1", "n = text;")];
    let moves = [insert("n += 1", "drop(text);"), insert("n += 2", "text.len();")];
    // rustc reports one use for each move, and points at no variant when a `return` is gone.
    let unreported = [insert("n += 3", "text.is_empty();"), deletion(&program, "return 0")];
    let edits = [&good[..], &invalid, &moves, &unreported].concat();
    for format in ["--color always", "--error-format json", "--error-format short"] {
        let edits = if format.ends_with("short") { &edits[..5] } else { &edits };
        let mut build = Build::new(&program, edits, &[]);
        let command = format!("cd src && rustc --crate-type lib --emit metadata {format} lib.rs");
        let rounds = build.settle(&command, edits);
        assert!(rounds.len() <= 3 && rounds[0].invalid == ids(&invalid), "{format}: {rounds:?}");
        let kept: Vec<Edit> =
            edits.iter().filter(|edit| build.instrumented.has_switch(edit.id())).cloned().collect();
        assert_eq!(kept, good, "{format}");
    }
}

#[test]
fn a_workspace_shares_a_file_and_calls_a_const_fn_from_outside() {
    let sources = [
        (
            "core/src/lib.rs",
            "#[path = \"../../common.rs\"]\nmod common;\npub const fn base(n: u32) -> u32 { n + 1 }\npub fn low(n: u32) -> u32 { common::half(n) }\n",
        ),
        (
            "src/lib.rs",
            "include!(\"../common.rs\");\npub fn high(n: u32) -> u32 { half(n) + inner::low(n) }\n",
        ),
        ("common.rs", "pub fn half(n: u32) -> u32 {\n    n / 2\n}\n"),
    ];
    let others = [
        (
            "Cargo.toml",
            "[package]\nname = \"outer\"\nedition = \"2024\"\n[dependencies]\ninner.path = \"core\"\n[lints.rust]\nunsafe_code = \"forbid\"\n[workspace]\n",
        ),
        ("core/Cargo.toml", "[package]\nname = \"inner\"\nedition = \"2015\"\n"),
        (
            "src/main.rs",
            "const N: u32 = inner::base(9);\nfn main() { print!(\"{}\", outer::high(N)) }\n",
        ),
    ];
    let program = Program::parse(files(&sources)).unwrap();
    let (good, bad) = (
        insertion(&program, "n / 2", "if n > 0 { return 1; }"),
        insertion(&program, "common::", "nowhere();"),
    );
    let tripwire = program.tripwire(find(&program, "n / 2")).unwrap();
    let edits = [good.clone(), bad.clone(), tripwire.clone()];
    let mut build = Build::new(&program, &edits, &others);
    let rounds = build.settle("cargo build --offline --quiet", &edits);
    assert_eq!((rounds.len(), &rounds[0].switches), (2, &vec![bad.id()]));
    assert_eq!(rounds[1].bare[0].to_string(), "the function at core/src/lib.rs:3");

    assert_eq!(build.run("target/debug/outer", &Patch::default()).1, "10");
    assert_eq!(build.run("target/debug/outer", &good.into()).1, "2");
    let (status, _, trace) = build.run("target/debug/outer", &tripwire.into());
    assert_eq!(
        (status, trace.hits),
        (None, vec![find(&program, "n / 2"), find(&program, "half(n) +")])
    );

    // Given the caller to read, it needs no failed build to find that out.
    let informed = Program::with_context(files(&sources), &files(&others)).unwrap();
    assert_eq!(Build::new(&informed, &[], &[]).instrumented.unprobed(), [find(&informed, "n + 1")]);
}

#[test]
fn tracepoints_in_macros_show_whose_functions_run() {
    let define =
        |name: &str, item: &str| format!("macro_rules! {name} {{ ($f:ident) => {{ {item} }}; }}\n");
    let (function, constant) = ("pub fn $f() -> u8 { 1 + 1 }", "pub const fn $f() -> u8 { 2 }");
    let main = format!(
        "#![deny(warnings, unused_results)]\n#[macro_use] pub mod alone;\n{}{}{}\
         used!(a);\nidle!(b);\nearly!(c);\nfar!(d);\nfar_and_idle!(e);\n\
         fn main() {{ print!(\"{{}}\", a() + c() + d()); let _kept = (b, e); }}\n",
        define("used", function),
        define("idle", function),
        define("early", constant),
    );
    let alone = define("far", function) + &define("far_and_idle", function);
    let program = Program::parse(files(&[("main.rs", &main), ("alone.rs", &alone)])).unwrap();
    let mut build = Build::new(&program, &[], &[]);
    assert!(build.instrumented.trace_macros(&program));
    write(build.path(), build.instrumented.files());
    assert_eq!(build.blame(BUILD), None);
    assert_eq!(build.run("./run", &Patch::default()).1, "6");
    let board = fs::read(&build.board).unwrap();
    let reached = Vec::from_iter(build.instrumented.macros_reached(&board).map(|it| it.1));
    assert_eq!(reached, [true, false, true, false]);
}
