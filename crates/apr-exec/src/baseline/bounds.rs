//! How much time and output a candidate is allowed, given what the unedited project takes.

use std::time::Duration;

use super::{Baseline, Role, TestRecord};
use crate::candidate::Candidate;
use crate::results::TestId;
use crate::sandbox::Bounds;

/// At a first look, a target gets this in place of the second that any other run has to spare. Many
/// candidates hang in it, and one that is only slow gets a second look.
const SPARE_FOR_A_TARGET: Duration = Duration::from_millis(150);
/// About how long Python takes to compile a byte of an edited file.
const COMPILING_A_BYTE: Duration = Duration::from_nanos(500);

impl Baseline {
    /// The bounds on a test command that may first have to compile for `compiling`.
    pub(crate) fn command_bounds(&self, compiling: Duration, patience: u32) -> Bounds {
        let usual = Bounds::around(self.duration, self.output_len);
        let silence = (usual.silence + compiling * 3).saturating_mul(patience);
        // A suite that crashed or hung has tests that were never timed.
        let is_partial = self.hangs || self.history().records.iter().any(TestRecord::crashes);
        let total = if is_partial { silence.saturating_mul(Bounds::SLOWDOWN) } else { silence };
        let output = usual.output.saturating_mul(patience as usize);
        Bounds { total, silence, output: output.min(self.output_limit) }
    }

    /// The bounds on importing the project for `plan`, in a fresh fork. Unedited, a run of the targets
    /// there takes `usual`, if that is known.
    pub(crate) fn import_bounds(
        &self,
        candidate: &Candidate,
        plan: &[TestId],
        usual: Option<Duration>,
    ) -> Bounds {
        let whole = self.command_bounds(Duration::ZERO, candidate.patience);
        let is_timed = |test: &TestId| self.history()[*test].role == Role::Target;
        let Some(usual) = usual.filter(|_| !self.hangs && plan.iter().all(is_timed)) else {
            return whole;
        };
        let bytes = candidate.files.iter().map(|file| file.bytes.len()).sum::<usize>();
        let usual = usual + COMPILING_A_BYTE * bytes.try_into().unwrap_or(u32::MAX);
        let time = match candidate.patience {
            1 => SPARE_FOR_A_TARGET + usual * Bounds::SLOWDOWN,
            patience => Bounds::around(usual, 0).total.saturating_mul(patience),
        };
        Bounds { total: time, silence: time, ..whole }
    }

    /// The bounds on each test on a server. Any test may be the one that sets up a slow fixture.
    pub(crate) fn test_bounds(&self, candidate: &Candidate) -> impl Fn(TestId) -> Bounds {
        let patience = candidate.patience;
        let is_quick = patience == 1 && !candidate.reloads.is_empty();
        let whole = self.command_bounds(Duration::ZERO, patience);
        let slowest = self.history().records.iter().map(|it| it.usual.duration).max();
        let slowest = slowest.unwrap_or_default();
        move |test| {
            let record = &self.history()[test];
            let time = match is_quick && record.role == Role::Target && !record.crashes() {
                true => SPARE_FOR_A_TARGET + record.usual.duration * Bounds::SLOWDOWN,
                false => Bounds::around(record.usual.duration, 0).total,
            };
            let time = (time + slowest * 3).saturating_mul(patience);
            let time = if slowest.is_zero() { whole.silence } else { time };
            Bounds { total: time, silence: time, ..whole }
        }
    }
}
