//! Recording a profile while the tests run on the unedited image.

use std::sync::{Mutex, PoisonError};

use apr_exec::{Baseline, Monitor, Part};
use apr_mutate::{Activation, Instrumented, Program};

use super::profile::{LARGEST_ALLOWANCE, Profile, WHOLE_RUN};

/// The loop limit where the unedited tests hang. No test that ends is expected to reach it.
const ENDLESS: u64 = 200_000_000;

/// Workers can share it, as long as their images differ only in their boards.
pub(crate) struct Profiler<'a> {
    image: &'a Instrumented,
    iteration_limit: Option<u64>,
    profiles: Mutex<Profiles>,
}

struct Profiles {
    per_test: Profile,
    /// From the whole test command, which is run only if single tests cannot be.
    whole: Profile,
}

impl<'a> Profiler<'a> {
    pub fn new(program: &Program, baseline: &Baseline, image: &'a Instrumented) -> Self {
        let per_test = Profile { is_per_test: true, ..Profile::blank(program, baseline) };
        let profiles = Mutex::new(Profiles { per_test, whole: Profile::blank(program, baseline) });
        Self { image, iteration_limit: baseline.hangs().then_some(ENDLESS), profiles }
    }

    pub fn finish(self, program: &Program) -> Profile {
        let Profiles { per_test, whole } =
            self.profiles.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut profile = if whole.target_traces.is_empty() { per_test } else { whole };
        let allowance = |at| program.language(at).conventions().quick_iterations;
        let reached = program.statements().filter(|at| profile.coverage.is_reached(*at));
        profile.allowance = reached.map(allowance).min().or(Some(LARGEST_ALLOWANCE));
        profile
    }
}

impl Monitor for &Profiler<'_> {
    fn write(&mut self, _: Part, board: &mut [u8]) {
        Activation::default().write(board, self.iteration_limit);
    }

    fn read(&mut self, part: Part, board: &[u8], cut_short: bool) {
        let mut trace = self.image.trace(board);
        let Profiles { per_test, whole } =
            &mut *self.profiles.lock().unwrap_or_else(PoisonError::into_inner);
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
            trace.iterations = 0; // an endless loop must not raise the limit
        }
        profile.total_iterations +=
            trace.iterations.saturating_sub(profile.coverage.iterations(test.0));
        profile.coverage.record(test.0, &trace);
        if is_target {
            trace.hits.iter().for_each(|at| profile.is_run_by_target[at.index()] = true);
            profile.target_traces.insert(test, trace);
        }
    }
}
