//! Running a candidate at the quickest start that can show its edits.

use std::cell::RefCell;
use std::collections::HashMap;

use super::build::{Built, unedited_build_fails};
use super::{Monitor, Worker};
use crate::baseline::{Baseline, Observation, Run};
use crate::candidate::{Candidate, Start};
use crate::error::Result;
use crate::results::TestId;
use crate::workspace::Purpose;

/// A candidate, and which tests to run on it. A whole test command runs all of them.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub baseline: &'a Baseline,
    pub candidate: Candidate<'a>,
    pub plan: &'a [TestId],
    /// Is shown each result once, and says whether to stop there.
    pub halt: &'a dyn Fn(&Observation) -> bool,
    /// Whether `halt` also stops a test command, whose other results are then lost.
    pub halts_command: bool,
    /// Whether a [screened](Run::is_screened) run will do even if a target passes in it.
    pub screens_passes: bool,
    /// Whether it judges a candidate. A run that checks the unedited program is never screened.
    pub is_judging: bool,
}

impl<'a> Request<'a> {
    pub fn unedited(baseline: &'a Baseline, start: Start, plan: &'a [TestId]) -> Self {
        let candidate = Candidate { start, ..Candidate::new(&[]) };
        Self {
            baseline,
            candidate,
            plan,
            halt: &|_| false,
            halts_command: false,
            screens_passes: false,
            is_judging: false,
        }
    }
}

impl Worker {
    pub(crate) fn execute(
        &mut self,
        request: Request,
        monitor: &mut dyn Monitor,
    ) -> Result<Built<Run>> {
        // If the run is repeated, a result that comes again gets the answer that it got before.
        let answers = RefCell::new(HashMap::new());
        let halt = |seen: &Observation| {
            let result = (seen.test, std::mem::discriminant(&seen.outcome));
            *answers.borrow_mut().entry(result).or_insert_with(|| (request.halt)(seen))
        };
        self.retrying(|worker| worker.execute_once(Request { halt: &halt, ..request }, monitor))
    }

    /// For a request that edits no file, and so needs no build of its own.
    pub(crate) fn execute_unedited(
        &mut self,
        request: Request,
        monitor: &mut dyn Monitor,
    ) -> Result<Run> {
        self.execute(request, monitor)?.map_err(unedited_build_fails)
    }

    fn execute_once(&mut self, request: Request, monitor: &mut dyn Monitor) -> Result<Built<Run>> {
        let Request { baseline, candidate, .. } = request;
        let is_reshaped = !candidate.added.is_empty() || !candidate.removed.is_empty();
        let start = if is_reshaped { Start::Build } else { candidate.start };
        let least = start.max(baseline.start.min(Start::Command));
        let served: &[Start] = match least {
            Start::Warm if baseline.forks() => &[Start::Warm, Start::Fresh],
            Start::Fresh if baseline.forks() || baseline.loads_files() => &[Start::Fresh],
            // A server that does not fork has run none of the project's code, so it is fresh too.
            Start::Warm | Start::Fresh => &[Start::Warm],
            Start::Command | Start::Build => &[],
        };
        for &start in served {
            let request = Request { candidate: Candidate { start, ..candidate }, ..request };
            if let Some(run) = self.run_served(request, monitor)? {
                return Ok(Ok(run));
            }
        }
        if least < Start::Build {
            return self.run_command(request, monitor).map(Ok);
        }
        if is_reshaped {
            // What was built may have come from a file that is gone, or from a list of the old files.
            self.tree.restore(&self.shared.snapshot, candidate.files)?;
            self.tree.reshape(candidate.added, candidate.removed)?;
        } else {
            self.restore_built(candidate.files)?;
        }
        let is_edited = is_reshaped || !candidate.files.is_empty();
        if is_edited && let Err(failed) = self.build(self.build_time(), Purpose::AsUser)? {
            return Ok(Err(failed));
        }
        let purpose = if is_edited { Purpose::Candidate } else { Purpose::Unedited };
        let bounds = baseline.command_bounds(self.compiling, candidate.patience);
        let output = self.test(bounds, purpose)?;
        Ok(Ok(baseline.interpret(&output, Start::Build)))
    }
}
