//! Checking a failure against the unedited program before it is believed.

use std::time::{Duration, Instant};

use crate::baseline::{Baseline, Observation, Role, Run};
use crate::candidate::Start;
use crate::error::Result;
use crate::results::TestId;
use crate::worker::{Request, Worker};

/// Before a test may reject a candidate that fixes the targets, it must have behaved the same in
/// this many unedited runs, or in as many as fit into [`RERUN_TIME`], but at least [`FEW_RUNS`].
const RELIABLE_RUNS: u32 = 30;
const RERUN_TIME: Duration = Duration::from_secs(10);
const FEW_RUNS: u32 = 3;

/// Runs the unedited program, and adds what it shows to the baseline's history.
pub(super) struct Reruns<'a> {
    pub worker: &'a mut Worker,
    pub baseline: &'a Baseline,
    pub start: Start,
}

impl Reruns<'_> {
    fn run(&mut self, plan: &[TestId]) -> Result<Run> {
        let request = Request::unedited(self.baseline, self.start, plan);
        self.worker.execute_unedited(request, &mut ())
    }

    /// What `test` does in a run of `plan`. It is missing if the run does not get to it.
    pub fn observe(&mut self, plan: &[TestId], test: TestId) -> Result<Observation> {
        Ok(self.run(plan)?.of(test).cloned().unwrap_or_else(|| Observation::missing(test)))
    }

    /// The first test that a whole run did not meet and that is not flaky.
    pub fn first_believed_failure(&mut self, run: &Run) -> Result<Option<TestId>> {
        let unmet = self.baseline.history().unmet(run);
        for test in unmet {
            if self.is_reliable(test)? {
                return Ok(Some(test));
            }
        }
        Ok(None)
    }

    /// Whether `test` passes at the end of `plan`. If not, it is recorded as flaky, or as depending
    /// on other tests.
    pub fn passes(&mut self, plan: &[TestId], test: TestId, is_promising: bool) -> Result<bool> {
        let before = self.baseline.history()[test].clone();
        if before.passes_in_part && (!is_promising || plan.len() == 1) {
            return Ok(true);
        }
        for attempt in 0..FEW_RUNS {
            if self.observe(plan, test)?.passed() {
                let record = &mut self.baseline.history()[test];
                record.passes_in_part = true;
                if attempt > 0 {
                    record.role = Role::Flaky;
                }
                return Ok(attempt == 0);
            }
        }
        let record = &mut self.baseline.history()[test];
        (record.needs, record.passes_in_part) = (record.needs.max(before.needs.more()), false);
        Ok(false)
    }

    /// Reruns `test` until it can be trusted. If it cannot, it is recorded as flaky, or as
    /// depending on other tests.
    pub fn is_reliable(&mut self, test: TestId) -> Result<bool> {
        let (baseline, started) = (self.baseline, Instant::now());
        let plan = baseline.history().plan(&[test]);
        let (mut as_usual, mut contrary) = (0, 0);
        for runs in 0..2 * RELIABLE_RUNS {
            let record = baseline.history()[test].clone();
            let is_out_of_time = runs >= FEW_RUNS && started.elapsed() > RERUN_TIME;
            if record.role == Role::Flaky || record.usual_runs >= RELIABLE_RUNS || is_out_of_time {
                break;
            }
            let run = self.run(&plan)?;
            if run.is_whole {
                record_whole_run(baseline, &run);
            } else if let Some(seen) = run.of(test) {
                // A test that always goes the other way here needs other tests. One that goes both
                // ways is flaky.
                let record = &mut baseline.history()[test];
                *if record.is_contradicted_by(seen) { &mut contrary } else { &mut as_usual } += 1;
                match (as_usual, contrary) {
                    (_, 0) => record.usual_runs += 1,
                    (0, FEW_RUNS..) => {
                        record.needs = record.needs.more();
                        return Ok(false);
                    }
                    (0, _) => {}
                    _ => record.role = Role::Flaky,
                }
            }
        }
        // The reruns that did not fit into the time are not made up for later. After whole runs,
        // that goes for every test that they reached as often.
        let mut history = baseline.history();
        let were_whole = self.start >= Start::Command;
        let reached = history[test].usual_runs;
        for record in &mut history.records {
            if record.usual.test == test || were_whole && record.usual_runs >= reached {
                record.usual_runs = RELIABLE_RUNS;
            }
        }
        Ok(history[test].role != Role::Flaky)
    }
}

/// Counts a whole run for every test that it reached, unless a busy machine cut it short.
fn record_whole_run(baseline: &Baseline, run: &Run) {
    if run.is_cut_short() && !baseline.hangs() {
        return;
    }
    for (record, seen) in baseline.history().records.iter_mut().zip(&run.tests) {
        let is_unseen = baseline.is_recalled && record.usual_runs == 1 && !record.passes_in_part;
        record.usual_runs += 1;
        let is_comparable = record.counts(run.is_on_image())
            && record.role != Role::Hidden
            && !run.is_behind_crash(seen.test);
        if is_comparable && record.is_contradicted_by(seen) {
            (record.role, record.is_stale) = (Role::Flaky, is_unseen);
        }
    }
}
