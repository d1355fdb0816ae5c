//! Properties that hold for any patch, and for any bytes.

use std::collections::BTreeSet;
use std::convert::Infallible;

use apr_mutate::operators::Delete;
use apr_mutate::{Instrumented, Operator, Patch, minimise};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::support::*;

const SAMPLES: &[(&str, &str)] = &[("f.c", C_SAMPLE), ("f.py", PYTHON_SAMPLE)];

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
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn edits_commute_and_keep_line_ends((path, source) in select(SAMPLES), seed: u64) {
        let program = parse(path, source.replace('\n', "\r\n"));
        prop_assert!(program.apply(&Patch::default()).unwrap().is_empty());

        let patch = random_patches(&program, seed, 1, 6).remove(0);
        let reversed = Patch::new(patch.edits().iter().rev().cloned()).unwrap();
        let text = applied(&program, &patch);
        prop_assert_eq!((patch.id(), patch.edits(), &text), (reversed.id(), reversed.edits(), &applied(&program, &reversed)));
        prop_assert!(!String::from_utf8(text).unwrap().replace("\r\n", "").contains(['\r', '\n']));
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
        let edits = all_edits(&program);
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
