//! The verdict on one candidate.

use super::reruns::Reruns;
use super::rounds::{EarlyEnd, Judgement};
use super::{Question, Verdict};
use crate::baseline::{Baseline, Role, Run};
use crate::candidate::{Candidate, Start};
use crate::error::Result;
use crate::worker::{Monitor, Worker};

impl Worker {
    /// Runs as few tests as will answer `question`.
    ///
    /// A failure is checked against the unedited program before it is believed. A repair is only
    /// likely until it is [confirmed](Self::confirmation).
    pub fn evaluate(
        &mut self,
        baseline: &Baseline,
        candidate: &Candidate,
        question: Question,
        monitor: &mut dyn Monitor,
    ) -> Result<Verdict> {
        let earlier_runs = self.runs;
        let verdict = match Judgement::new(self, baseline, *candidate, monitor).answer(question) {
            Ok(verdict) => verdict,
            Err(EarlyEnd::DoesNotBuild(build)) => return Ok(Verdict::does_not_build(build.tail())),
            Err(EarlyEnd::WholeRun(run)) => self.judge_whole(baseline, &run)?,
            Err(EarlyEnd::Error(error)) => return Err(error),
        };
        let cost = cost(baseline, &verdict);
        Ok(Verdict { cost, runs: self.runs - earlier_runs, ..verdict })
    }

    /// Like [`evaluate`](Self::evaluate), but returns `None` if the candidate does not build.
    pub fn judge(
        &mut self,
        baseline: &Baseline,
        candidate: &Candidate,
        question: Question,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Verdict>> {
        Ok(Some(self.evaluate(baseline, candidate, question, monitor)?).filter(Verdict::builds))
    }

    fn judge_whole(&mut self, baseline: &Baseline, run: &Run) -> Result<Verdict> {
        let unmet_roles = || {
            let history = baseline.history();
            Vec::from_iter(history.unmet(run).into_iter().map(|test| history[test].role))
        };
        // Failures are checked only if some target passes, since most candidates fix none.
        let unmet_targets = unmet_roles().into_iter().filter(|role| *role == Role::Target).count();
        if unmet_targets < baseline.targets().len() {
            Reruns { worker: self, baseline, start: run.start }.first_believed_failure(run)?;
        }
        baseline.require_current()?;
        let unmet = unmet_roles();
        let fixes = !unmet.contains(&Role::Target);
        // While a target fails, its crash may still hide tests. Those have not been broken.
        let is_safe = match fixes {
            true => unmet.is_empty() && other_fault(baseline, run).is_none(),
            false => !unmet.contains(&Role::Passing),
        };
        let fixed = run.passed(&baseline.targets()).collect();
        let history = baseline.history();
        Ok(Verdict {
            fixed,
            failed: history.unmet(run).first().copied(),
            moved_target: history.shows_moved_target(run),
            cut_short: run.is_cut_short() || history.is_crashed_by_flaky(run),
            start: run.start,
            tests_run: run.tests.len(),
            ..Verdict::new(fixes, Some(is_safe))
        })
    }
}

/// See [`Verdict::cost`]. It only shares out work, so it need not be exact.
fn cost(baseline: &Baseline, verdict: &Verdict) -> u64 {
    let starts_each_test = baseline.harness.as_ref().is_some_and(|it| it.starts_each_test());
    let shares_forks = baseline.forks() || baseline.loads_files();
    let tests = verdict.tests_run as u64;
    match verdict.start {
        _ if tests == 0 => 0,
        Start::Warm if starts_each_test => 3 * tests,
        // Most that fail a target do so in a fork that they share.
        Start::Warm if shares_forks && verdict.safe.is_none() => 2 + tests,
        Start::Fresh if baseline.loads_files() => 20 + tests,
        Start::Warm => 10 + tests,
        Start::Command => 20 + tests,
        Start::Fresh => 80 + tests,
        Start::Build => 500 + tests,
    }
}

/// What is wrong with a whole run in which every known test did as it should.
pub(super) fn other_fault(baseline: &Baseline, run: &Run) -> Option<String> {
    let is_accounted_for = baseline.history().accounts_for_ending(run, baseline.command_test);
    let unknown = run.failed_unknown.as_ref().map(|name| format!("{name} does not pass"));
    let ending = (!is_accounted_for).then_some("the test command fails, though no known test does");
    unknown.or(ending.map(String::from))
}
