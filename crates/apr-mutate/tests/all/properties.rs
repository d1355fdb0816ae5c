//! Properties that hold for any patch, and for any bytes.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::fs;

use apr_mutate::operators::{self, Delete};
use apr_mutate::{
    Change, Edit, Instrumented, Operator, Patch, Program, SourceFile, StatementId, minimise,
};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::support::*;

const SAMPLES: &[(&str, &str)] = &[
    ("f.c", C_SAMPLE),
    ("f.cpp", CPP_SAMPLE),
    ("f.go", GO_SAMPLE),
    ("F.java", JAVA_SAMPLE),
    ("f.js", JAVASCRIPT_SAMPLE),
    ("f.ts", TYPESCRIPT_SAMPLE),
    ("f.py", PYTHON_SAMPLE),
    ("f.rs", RUST_SAMPLE),
];

const DEBRIS: &[&str] = &[
    "",
    "{",
    "}",
    "(",
    ")",
    "[",
    ";",
    ":",
    ",",
    "=",
    "\n",
    "\r",
    "\\",
    "\\\n",
    "\"",
    "'''",
    "/*",
    "//",
    "#",
    "\t",
    "\0",
    "é",
    "\n#if A\n",
    "\n#else\n",
    "\n#endif\n",
    " else ",
    " if ",
    " case ",
    " def ",
    "    ",
    "=>",
    "->",
    "|",
    "#[cfg(a)]",
    " fn ",
    " class ",
    "!",
    "'",
];

/// A sample in any language, under an awkward name, with any mix of a byte order mark, a byte that
/// is not UTF-8, Windows line ends, tabs and no final line end.
fn dressed_sample() -> impl Strategy<Value = SourceFile> {
    let folders = select(&["", "./", "a dir/", "\"quoted\"\t\\é/"][..]);
    (select(SAMPLES), folders, any::<[bool; 5]>()).prop_map(|((name, source), folder, choices)| {
        let [has_mark, is_latin, is_windows, has_tabs, is_unended] = choices;
        let source = if is_unended { source.trim_end() } else { source };
        let comment = if name.ends_with(".py") { "# ~\n" } else { "/* ~ */\n" };
        let text = [if has_mark { "\u{feff}" } else { "" }, comment, source].concat();
        let text = text.replace('\n', if is_windows { "\r\n" } else { "\n" });
        let mut bytes = text.replace("    ", if has_tabs { "\t" } else { "    " }).into_bytes();
        if let Some(byte) = bytes.iter_mut().find(|byte| is_latin && **byte == b'~') {
            *byte = 0xe9;
        }
        SourceFile::new(format!("{folder}{name}"), bytes)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 50, ..ProptestConfig::default() })]

    #[test]
    fn the_empty_patch_changes_no_byte(file in dressed_sample()) {
        let program = Program::parse(vec![file.clone()]).unwrap();
        prop_assert!(program.statements().len() > 20);
        prop_assert_eq!(program.files(), [file]);
        prop_assert!(program.apply(&Patch::default()).unwrap().is_empty());
        prop_assert!(program.diff(&Patch::default()).unwrap().is_empty());
    }

    #[test]
    fn edits_commute_and_keep_line_ends(file in dressed_sample(), seed: u64) {
        let program = Program::parse(vec![file.clone()]).unwrap();
        let patch = random_patches(&program, seed, 1, 6).remove(0);
        let reversed = Patch::new(patch.edits().iter().rev().cloned()).unwrap();
        let text = applied(&program, &patch);
        prop_assert_eq!((patch.id(), patch.edits(), &text), (reversed.id(), reversed.edits(), &applied(&program, &reversed)));
        let line_ends = |text: &[u8]| {
            let lines = text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
            lines.map(|line| line.ends_with(b"\r\n")).collect::<BTreeSet<_>>()
        };
        prop_assert_eq!(line_ends(&text), line_ends(&file.bytes));
    }

    /// A patch sorts its edits, so this is the test of order that does not rest on that.
    #[test]
    fn edits_made_one_after_the_other_commute((path, source) in select(SAMPLES), picks: [Index; 4]) {
        let program = parse(path, source);
        // In different functions, so that the second can be found again once the first is made.
        let in_functions = program.statements().filter(|&id| program.function(id).is_some());
        let has_edit = |id| operators::all().iter().any(|operator| !operator.propose(&program, id).is_empty());
        let sites: Vec<_> = in_functions.filter(|&id| has_edit(id)).collect();
        let a = *picks[0].get(&sites);
        let lines = |id| program.function(id).unwrap().lines;
        let is_apart = |&b: &StatementId| lines(a).end <= lines(b).start || lines(b).end <= lines(a).start;
        let b = *picks[1].get(&sites.iter().copied().filter(is_apart).collect::<Vec<_>>());
        let [a, b] = [(a, picks[2]), (b, picks[3])].map(|(site, pick)| {
            let mut edits = edits_at(&program, site);
            edits.retain(|edit| edit.statements().all(|id| program.function(id) == program.function(site)));
            pick.get(&edits).clone()
        });

        let together = applied(&program, &Patch::new([a.clone(), b.clone()]).unwrap());
        for (first, second) in [(&a, &b), (&b, &a)] {
            let halfway = parse(path, applied(&program, &first.clone().into()));
            // Statements before the first edit keep their numbers, and those after it shift alike.
            let shift = halfway.statements().len().wrapping_sub(program.statements().len());
            let moved = |id: StatementId| {
                let is_after = id > first.statements().next().unwrap();
                halfway.statements().nth(id.index().wrapping_add(if is_after { shift } else { 0 })).unwrap()
            };
            let changes = second.changes().map(|change| match change.clone() {
                Change::InsertBefore(id, code) => Change::InsertBefore(moved(id), code),
                Change::InsertAfter(id, code) => Change::InsertAfter(moved(id), code),
                Change::Replace(id, code) => Change::Replace(moved(id), code),
                Change::Rewrite(id, range, text) => Change::Rewrite(moved(id), range, text),
                Change::DeleteMethod(id, code) => Change::DeleteMethod(moved(id), code),
                other => Change::Delete(moved(other.statement())),
            });
            let again = Edit::new(&halfway, "test", 1.0, changes).unwrap();
            prop_assert_eq!(again.id(), second.id());
            prop_assert_eq!(applied(&halfway, &again.into()), together.clone());
        }
    }

    #[test]
    #[ignore = "needs git"]
    fn git_makes_the_same_bytes_from_the_diff(file in dressed_sample(), seed: u64) {
        let program = Program::parse(vec![file.clone()]).unwrap();
        let patch = random_patches(&program, seed, 1, 8).remove(0);
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), &[file.clone(), SourceFile::new("patch", program.diff(&patch).unwrap())]);
        shell(folder.path(), "GIT_DIR=none git -c core.autocrlf=false apply --allow-empty --whitespace=nowarn patch");
        prop_assert_eq!(fs::read(folder.path().join(&file.path)).unwrap(), applied(&program, &patch));
    }

    #[test]
    fn damaged_source_never_panics(
        (path, source) in select(SAMPLES),
        damage in prop::collection::vec((any::<Index>(), 0..12usize, select(DEBRIS)), 1..12),
        pick: Index,
    ) {
        let mut source = source.as_bytes().to_vec();
        for (at, len, debris) in damage {
            let at = at.index(source.len());
            source.splice(at..source.len().min(at + len), debris.bytes());
        }
        let program = parse(path, source);
        let sites = program.statements().skip(pick.index(7)).step_by(7);
        let edits: Vec<_> = sites.flat_map(|site| edits_at(&program, site)).collect();
        let instrumented = Instrumented::new(&program, "board".as_ref(), &edits, &[]).unwrap();
        let mut patch = Patch::default();
        for edit in edits.iter().skip(pick.index(37)).step_by(37) {
            program.describe(edit);
            program.apply(&edit.clone().into()).unwrap();
            patch.push(edit.clone()).ok();
        }
        program.diff(&patch).unwrap();
        instrumented.activate(&program, &patch);
    }

    #[test]
    fn minimising_ends_one_minimal_and_never_repeats(size in 1..24usize, salt: u64) {
        let program = parse("f.py", (0..size).map(|n| format!("f({n})\n")).collect::<String>());
        let whole = Patch::new(program.statements().flat_map(|id| Delete.propose(&program, id))).unwrap();
        // Arbitrary verdicts, which need not be monotone.
        let passes = |patch: &Patch| *patch == whole || (patch.id().as_u64() ^ salt).count_ones().is_multiple_of(5);
        let mut asked = BTreeSet::new();
        let Ok(minimal) = minimise(&whole, |patch| {
            assert!(!patch.is_empty() && asked.insert(patch.id()));
            Ok::<_, Infallible>(passes(patch))
        });
        prop_assert!(passes(&minimal));
        for dropped in minimal.edits() {
            let rest = Patch::new(minimal.edits().iter().filter(|&edit| edit != dropped).cloned()).unwrap();
            prop_assert!(rest.is_empty() || !passes(&rest));
        }
    }
}
