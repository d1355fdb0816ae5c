//! Steering a candidate's run on the image, and comparing it with the unedited program's.

use std::collections::{BTreeMap, BTreeSet};

use apr_exec::{Monitor, Part, TestId, Verdict};
use apr_mutate::{Activation, Instrumented, Patch, StatementId, Trace};

use crate::project::Profile;

/// How many times the usual time, and the usual loop iterations, a patient trial is given.
pub(super) const PATIENT_TIME: u32 = 4;
const PATIENT_ITERATIONS: u64 = 100;
/// What a loop allowance's worth of iterations, and a killed test, add to a verdict's cost.
const COST_OF_ALLOWANCE: u64 = 10;
const COST_OF_KILL: u64 = 500;
const COST_OF_PATIENT_KILL: u64 = 10_000;

/// Sets a candidate's switches and loop limits, and reads the trace of each test.
pub(super) struct Watch<'a> {
    profile: &'a Profile,
    image: &'a Instrumented,
    activation: &'a Activation,
    patch: &'a Patch,
    patient: bool,
    pub limits_loops: bool,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    /// Whether the loop limit ended a target, a passing test, or anything.
    stopped_target: bool,
    stopped_test: bool,
    stopped: bool,
    /// How many passing tests ran, and how many of them took another path.
    tests: u32,
    disturbed_tests: u32,
    moved_target: bool,
    opened: Vec<usize>,
    /// Those of the tests that took another path.
    traces: Vec<(TestId, Trace)>,
    cost: u64,
}

impl<'a> Watch<'a> {
    pub fn new(
        profile: &'a Profile,
        image: &'a Instrumented,
        activation: &'a Activation,
        patch: &'a Patch,
        patient: bool,
    ) -> Self {
        Self {
            profile,
            image,
            activation,
            patch,
            patient,
            limits_loops: true,
            seen: Seen::default(),
        }
    }

    /// Adds to the tests' verdict what only the traces show.
    pub fn complete(self, mut verdict: Verdict) -> Verdict {
        let Self { profile, patch, mut seen, .. } = self;
        // A test may expect the error or the status with which an endless loop is ended.
        verdict.fixes &= !seen.stopped_target;
        if seen.stopped_test {
            verdict.safe = Some(false);
        }
        verdict.cut_short |= seen.stopped;
        verdict.moved_target |= seen.moved_target;
        let disturbance = f64::from(seen.disturbed_tests) / f64::from(seen.tests.max(1));
        verdict.disturbance = profile.is_per_test.then_some(disturbance);
        if profile.is_per_test && verdict.is_repair() {
            let mut tests_by_place = BTreeMap::<_, BTreeSet<_>>::new();
            for (test, trace) in &seen.traces {
                for at in profile.coverage.detours(test.0, trace, patch) {
                    tests_by_place.entry(at).or_default().insert(*test);
                }
            }
            let is_left = |(at, tests): &(&StatementId, &BTreeSet<TestId>)| {
                profile.tests_reaching([**at]).is_some_and(|usual| usual.iter().eq(*tests))
            };
            verdict.left_unrun = tests_by_place.iter().filter(is_left).count();
            let pairs = tests_by_place.into_iter();
            let pairs =
                pairs.flat_map(|(at, tests)| tests.into_iter().map(move |it| (it, at.index())));
            verdict.detours = Some(pairs.collect());
        }
        verdict.cost = verdict.cost.saturating_add(seen.cost);
        seen.opened.sort_unstable();
        seen.opened.dedup();
        verdict.opened = seen.opened;
        verdict
    }
}

impl Monitor for Watch<'_> {
    fn write(&mut self, part: Part, board: &mut [u8]) {
        let factor = if self.patient { PATIENT_ITERATIONS } else { 1 };
        let limit = self.profile.iteration_limit(part).map(|it| it.saturating_mul(factor));
        self.activation.write(board, limit.filter(|_| self.limits_loops));
    }

    fn read(&mut self, part: Part, board: &[u8], was_killed: bool) {
        let (profile, seen, trace) = (self.profile, &mut self.seen, self.image.trace(board));
        seen.stopped |= trace.stopped;
        seen.stopped_target |= trace.stopped && matches!(part, Part::Target(_));
        let mut is_other_path = false;
        if let Part::Test(test) = part {
            seen.stopped_test |= trace.stopped;
            seen.tests += 1;
            is_other_path = profile.coverage.is_disturbed(test.0, &trace, self.patch);
            seen.disturbed_tests += u32::from(is_other_path);
        }
        seen.cost += if was_killed {
            // How far it got depends on the clock, which a cost must not.
            if self.patient { COST_OF_PATIENT_KILL } else { COST_OF_KILL }
        } else {
            // A candidate that overwrites the board can leave any number there.
            trace.iterations.min(u64::from(u32::MAX)) * COST_OF_ALLOWANCE / profile.allowance()
        };
        if let Some(usual) = profile.usual_trace(part) {
            is_other_path = trace != *usual;
            seen.moved_target |= is_other_path;
            let is_new = |at: &&StatementId| {
                !profile.is_run_by_target(**at) && !profile.coverage.at_startup(**at)
            };
            seen.opened.extend(trace.hits.iter().filter(is_new).map(|at| at.index()));
        }
        if let Part::Test(test) | Part::Target(test) = part
            && is_other_path
        {
            seen.traces.push((test, trace));
        }
    }
}
