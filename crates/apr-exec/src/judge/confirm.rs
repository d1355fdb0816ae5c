//! Accepting a repair, by the user's own commands on a clean copy.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::Confirmation;
use super::evaluate::other_fault;
use super::reruns::Reruns;
use crate::baseline::Baseline;
use crate::candidate::File;
use crate::error::Result;
use crate::worker::Worker;

const CONFIRMING_RUNS: usize = 2;
/// How many more runs there may be, in place of those that a flaky test crashes.
const SPARE_RUNS: usize = 8;

/// The runs of one confirmation that have not begun. Workers can share them out.
#[derive(Debug)]
pub struct ConfirmingRuns(AtomicUsize);

impl Default for ConfirmingRuns {
    fn default() -> Self {
        Self(AtomicUsize::new(CONFIRMING_RUNS))
    }
}

impl ConfirmingRuns {
    /// Gives up those that are left, once the files are known to be no repair.
    pub fn cancel(&self) {
        self.0.store(0, Ordering::Relaxed);
    }

    fn take(&self) -> bool {
        self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, |it| it.checked_sub(1)).is_ok()
    }
}

impl Worker {
    /// Builds `files` on a clean copy and runs the whole suite twice, with the user's own commands.
    pub fn confirmation(&mut self, baseline: &Baseline, files: &[File]) -> Result<Confirmation> {
        self.confirm_share(baseline, files, &ConfirmingRuns::default())
    }

    /// Likewise, but makes only those of `runs` that no other worker takes first. The files are a
    /// repair if each of the workers says so.
    pub fn confirm_share(
        &mut self,
        baseline: &Baseline,
        files: &[File],
        runs: &ConfirmingRuns,
    ) -> Result<Confirmation> {
        let mut has_run = runs.take();
        if !has_run {
            return Ok(Confirmation::Repair { notices: Vec::new() });
        }
        let build = match self.build_clean(files)? {
            Ok(build) => build,
            Err(failed) => return Ok(Confirmation::DoesNotBuild { output: failed.tail() }),
        };
        let (mut spare_runs, mut notices) = (SPARE_RUNS, Vec::new());
        while has_run {
            let mut run = self.test_clean(baseline, &build)?;
            run.tests.iter_mut().for_each(|seen| baseline.check_subtests(seen));
            let failure =
                Reruns { worker: self, baseline, start: run.start }.first_believed_failure(&run)?;
            if failure.is_some() && spare_runs > 0 && baseline.history().is_crashed_by_flaky(&run) {
                spare_runs -= 1;
                continue;
            }
            let failure = failure.map(|test| format!("{} does not pass", baseline.name(test)));
            if let Some(reason) = failure.or_else(|| other_fault(baseline, &run)) {
                return Ok(Confirmation::Fails { reason });
            }
            notices = run.notices;
            has_run = runs.take();
        }
        baseline.require_current()?;
        // If the last target has turned out to be flaky, any edit at all would get this far.
        baseline.require_target().map(|()| Confirmation::Repair { notices })
    }

    /// Like [`confirmation`](Self::confirmation), but returns only what is wrong: `None` for a
    /// repair.
    pub fn confirm(&mut self, baseline: &Baseline, files: &[File]) -> Result<Option<String>> {
        Ok(self.confirmation(baseline, files)?.objection())
    }
}
