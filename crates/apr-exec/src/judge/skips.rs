//! A test that passes because an edit made one of its subtests skip itself has not passed.

use crate::Baseline;
use crate::runner::{Outcome, Subtests};
use crate::suite::{Observation, Run};

/// `seen`, but skipped if it skipped a subtest that it runs on the unedited project.
pub(super) fn checked(baseline: &Baseline, seen: &Observation) -> Observation {
    let dodges = |now: Subtests| match baseline.suite.usual_subtests(seen.test) {
        _ if now.skipped == 0 => false,
        Some(usual) => !now.runs_all_of(usual),
        // It failed before its first subtest, or else crashed in one that may now be skipped.
        None => now.ran <= 0 || baseline.lore().0[seen.test.0].crashes(),
    };
    let is_skipped = seen.passed() && Subtests::of(&seen.detail).is_some_and(dodges);
    Observation {
        outcome: if is_skipped { Outcome::Skipped } else { seen.outcome },
        ..seen.clone()
    }
}

pub(super) fn all_checked(baseline: &Baseline, run: Run) -> Run {
    Run { tests: run.tests.iter().map(|seen| checked(baseline, seen)).collect(), ..run }
}
