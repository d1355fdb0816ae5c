//! Recording a profile while the tests run on the unedited image.

use std::sync::{Mutex, MutexGuard, PoisonError};

use apr_exec::{Baseline, Monitor, Part};
use apr_mutate::{Activation, Coverage, Instrumented, Program, StatementId};

use super::profile::{LARGEST_ALLOWANCE, Profile, WHOLE_RUN};

/// Where the unedited tests hang, a loop is ended after this many times its language's allowance,
/// which takes a second or so. No test that ends is expected to get there.
const ENDLESS: u64 = 1000;
/// The same for a single test, once another has been seen to loop for ever.
const LIKELY_ENDLESS: u64 = 100;

/// Workers can share it, as long as their images differ only in their boards.
pub(crate) struct Profiler<'a> {
    image: &'a Instrumented,
    /// The largest allowance of the program's languages, if the tests hang.
    allowance: Option<u64>,
    profiles: Mutex<Profiles>,
}

struct Profiles {
    per_test: Profile,
    /// From the whole test command, which is run only if single tests cannot be.
    whole: Profile,
    has_stopped_a_loop: bool,
}

impl<'a> Profiler<'a> {
    pub fn new(
        program: &Program,
        baseline: &Baseline,
        image: &'a Instrumented,
        kept: Option<Coverage>,
    ) -> Self {
        let coverage = kept.unwrap_or_else(|| Coverage::new(program));
        let per_test = Profile { is_per_test: true, coverage, ..Profile::blank(program, baseline) };
        let whole = Profile::blank(program, baseline);
        let profiles = Mutex::new(Profiles { per_test, whole, has_stopped_a_loop: false });
        let allowances = program.statements().map(|at| allowance(program, at));
        Self { image, allowance: baseline.hangs().then(|| allowances.max()).flatten(), profiles }
    }

    pub fn finish(self, program: &Program) -> Profile {
        let Profiles { per_test, whole, .. } =
            self.profiles.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut profile = if whole.target_traces.is_empty() { per_test } else { whole };
        let reached = program.statements().filter(|at| profile.coverage.is_reached(*at));
        profile.allowance =
            reached.map(|at| allowance(program, at)).min().or(Some(LARGEST_ALLOWANCE));
        profile
    }

    fn profiles(&self) -> MutexGuard<'_, Profiles> {
        self.profiles.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn allowance(program: &Program, at: StatementId) -> u64 {
    program.language(at).conventions().quick_iterations
}

impl Monitor for &Profiler<'_> {
    fn write(&mut self, part: Part, board: &mut [u8]) {
        let is_single = matches!(part, Part::Test(_) | Part::Target(_));
        let is_likely = is_single && self.profiles().has_stopped_a_loop;
        let factor = if is_likely { LIKELY_ENDLESS } else { ENDLESS };
        Activation::default().write(board, self.allowance.map(|it| it * factor));
    }

    fn read(&mut self, part: Part, board: &[u8], cut_short: bool) {
        let mut trace = self.image.trace(board);
        let Profiles { per_test, whole, has_stopped_a_loop } = &mut *self.profiles();
        *has_stopped_a_loop |= trace.stopped;
        let (profile, test, is_target) = match part {
            Part::Startup => {
                per_test.startup_iterations = trace.iterations;
                per_test.total_iterations += trace.iterations;
                return per_test.coverage.record_startup(&trace);
            }
            Part::Test(test) => (per_test, test, false),
            Part::Target(test) => (per_test, test, true),
            Part::Whole => (whole, WHOLE_RUN, true),
        };
        if cut_short || trace.stopped {
            if self.allowance.is_some_and(|it| trace.iterations >= it * LIKELY_ENDLESS) {
                profile.looping.insert(test);
            }
            trace.iterations = 0; // an endless loop must not raise the limit
        }
        profile.total_iterations +=
            trace.iterations.saturating_sub(profile.coverage.iterations(test.0));
        profile.coverage.record(test.0, &trace);
        if is_target {
            trace.hits.iter().for_each(|at| profile.is_run_by_target[at.index()] = true);
            // With no hit at all, the target may never have opened the board.
            let is_blind = trace.hits.is_empty();
            profile.target_traces.insert(test, trace);
            for (at, is_reached) in self.image.macros_reached(board) {
                *profile.is_macro_run.entry(at).or_default() |= is_reached || is_blind;
            }
        }
    }
}
