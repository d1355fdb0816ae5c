//! The fast path against the plain one.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroUsize;
use std::path::Path;

use apr_exec::in_parallel;
use apr_mutate::{EditQueue, operators};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::Settings;

const PATCHES: usize = 300;

/// Whether it fixes the targets and whether it is safe. `None` if it does not build.
type Answer = Option<(bool, Option<bool>)>;

fn answers(settings: &Settings) -> Vec<(Vec<String>, Answer, u64)> {
    let (ground, mut benches) = Ground::lay(settings, &|_| {}).unwrap();
    assert_eq!(ground.start == Start::Build, settings.plain);
    let (program, operators) = (&ground.program, operators::all());
    let mut queue = EditQueue::new(program.statements().map(|at| (at, 1.0)).collect());
    let edits: Vec<Edit> =
        std::iter::from_fn(|| queue.next(program, &operators)).map(|(edit, _)| edit).collect();

    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let random_patch = || {
        let size = rng.random_range(1..=3);
        Patch::new(edits.sample_weighted(&mut rng, size, Edit::prior).unwrap().cloned())
    };
    let mut seen = HashSet::new();
    let is_new = |patch: &Patch| seen.insert(patch.id());
    let patches: Vec<Patch> =
        std::iter::repeat_with(random_patch).flatten().filter(is_new).take(PATCHES).collect();

    let shares: Vec<&[Patch]> = patches.chunks(PATCHES.div_ceil(benches.len())).collect();
    let answered = in_parallel(&mut benches, |lane, bench| {
        let mut engine = Engine { ground: &ground, bench };
        if edits.iter().any(|edit| engine.readiness(edit) == Readiness::Unprepared) {
            engine.prepare(&edits).unwrap();
        }
        let answer = |patch: &Patch| {
            let found = engine.evaluate(patch, Question::Both, false).unwrap();
            let described = patch.edits().iter().map(|edit| program.describe(edit)).collect();
            let cost = found.as_ref().map_or(u64::MAX, |found| found.cost);
            (described, found.map(|found| (found.fixes, found.safe)), cost)
        };
        shares[lane].iter().map(answer).collect::<Vec<_>>()
    });
    answered.concat()
}

fn assert_both_paths_agree(fixture: &str, build: Option<&str>, test: &str) {
    let mut settings = Settings::new(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture),
        test,
    );
    settings.project.build = build.map(String::from);
    settings.jobs = NonZeroUsize::new(2).unwrap();
    let fast = answers(&settings);
    settings.plain = true;
    let plain = answers(&settings);

    let mut kinds = BTreeMap::new();
    for ((edits, fast, _), (same_edits, plain, _)) in fast.iter().zip(&plain) {
        assert_eq!((edits, fast), (same_edits, plain));
        *kinds.entry(*fast).or_insert(0) += 1;
    }
    let without_build =
        fast.iter().filter(|(_, _, cost)| *cost < cost_of_starting(Start::Build)).count();
    assert!(without_build >= PATCHES * 9 / 10, "only {without_build} took the fast path");
    let count = |fixes, safe| kinds.get(&Some((fixes, Some(safe)))).copied().unwrap_or(0);
    let fixing = count(true, true) + count(true, false);
    assert!(count(false, true) >= 20 && count(false, false) >= 20 && fixing > 0, "{kinds:?}");
}

#[test]
fn switches_and_plain_builds_agree_in_c() {
    assert_both_paths_agree("c", Some("cc -o run test_text.c text.c"), "./run");
}

#[test]
#[ignore = "needs pytest"]
fn forks_and_plain_runs_agree_in_python() {
    assert_both_paths_agree("python", None, "python3 -m pytest");
}
