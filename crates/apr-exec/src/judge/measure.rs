//! Measuring the baseline.

use std::time::Duration;

use crate::baseline::{Baseline, KeptBaseline, Role};
use crate::error::{Error, Result};
use crate::results::{CommandOutput, Outcome, Subtests};
use crate::runner::harness::NoHarness;
use crate::worker::{Haste, Worker, in_parallel};

/// A slower test command is not repeated if a survey can run its tests singly, and so repeat them.
const SLOW_RUN: Duration = Duration::from_millis(500);

impl Baseline {
    /// Builds the project and runs its tests, on every worker. The tests run at least twice in all,
    /// unless they are slow and a [`survey`](Self::survey) can run them one at a time.
    ///
    /// `targets` name the failing tests that a repair must fix: in full, or by the file, class,
    /// module or function that holds them. With none, every failing test is a target, but for
    /// those that the sandbox [refused](Self::refused) something.
    pub fn measure(workers: &mut [Worker], targets: &[String]) -> Result<Self> {
        let mut baseline = Self::observe(workers, targets.is_empty())?;
        baseline.choose_targets(targets, workers[0].project_dir())?;
        Ok(baseline)
    }

    /// Like [`measure`](Self::measure), but a test that computes for a few seconds without a word may
    /// be taken for an endless loop, long before its limit. Also returns whether one was. The caller
    /// should then check that guess, and [`measure`](Self::measure) again if it is in doubt.
    pub fn measure_hastily(workers: &mut [Worker], targets: &[String]) -> (Result<Self>, bool) {
        workers.iter_mut().for_each(|worker| worker.haste = Haste::Allowed);
        let measured = Self::measure(workers, targets);
        let has_guessed = workers.iter().any(|worker| worker.haste == Haste::Used);
        workers.iter_mut().for_each(|worker| worker.haste = Haste::No);
        (measured, has_guessed)
    }

    /// Like [`measure`](Self::measure) with the same targets, but runs no test. A
    /// [`survey`](Self::survey) then runs only the targets. Returns `None` if workers do not see the
    /// project where they did.
    ///
    /// A patch is still judged by what the tests do now. If one that passed then does not pass now,
    /// [confirming](Worker::confirmation) fails with [`Error::Stale`].
    pub fn recall(
        workers: &mut [Worker],
        targets: &[String],
        kept: &KeptBaseline,
    ) -> Result<Option<Self>> {
        if workers.iter().any(|worker| worker.project_dir() != kept.project_dir) {
            return Ok(None);
        }
        let mut baseline = Self::from_runs(workers, vec![kept.first_run.clone()], false)?;
        baseline.choose_targets(targets, workers[0].project_dir())?;
        baseline.take_over(kept);
        Ok(Some(baseline))
    }

    /// Like [`measure`](Self::measure), for a tool that asks only whether an edit is
    /// [safe](crate::Question::Safety). No test has to fail, and those that do are left out.
    pub fn without_targets(workers: &mut [Worker]) -> Result<Self> {
        let mut baseline = Self::observe(workers, false)?;
        baseline.is_for_repair = false;
        for record in baseline.history().records.iter_mut().filter(|record| record.fails()) {
            record.role = Role::Ignored;
        }
        Ok(baseline)
    }

    fn observe(workers: &mut [Worker], targets_all: bool) -> Result<Self> {
        let first_runs = in_parallel(workers, |_, worker| worker.run_first());
        let runs = first_runs.into_iter().collect::<Result<Vec<_>>>()?;
        Self::from_runs(workers, runs, targets_all)
    }

    /// Makes what other runs are needed beside `runs`.
    fn from_runs(
        workers: &mut [Worker],
        mut runs: Vec<CommandOutput>,
        targets_all: bool,
    ) -> Result<Self> {
        let (Some(worker), Some(first)) = (workers.first_mut(), runs.first()) else {
            return Err(Error::NoTests { output: "no worker was given".into() });
        };
        let mut baseline = Self::new(first, worker.project_dir(), worker.limits().output);
        baseline.harness_origin = worker.folders.own_part();
        match baseline.runner.map(|runner| worker.find_harness(runner, first)) {
            Some(Ok(harness)) => baseline.harness = Some(harness),
            Some(Err(NoHarness::Unfit(reason))) => baseline.no_harness_reason = Some(reason),
            Some(Err(NoHarness::Error(error))) => return Err(error),
            Some(Err(NoHarness::Unsupported)) | None => {}
        }
        if let (Some(runner), Some(harness)) = (baseline.runner, &baseline.harness)
            && harness.suits_fork_servers()
        {
            baseline.fork_server = worker.compile_fork_server(runner, first)?;
        }
        let results = baseline.list_tests(first)?;

        // A third run keeps a test that fails by chance from becoming a target beside a real one.
        let failures = results.iter().filter(|test| test.outcome == Outcome::Failed).count();
        // Where subtests are skipped their names count, and only a second run shows which of them vary.
        let mut subtests = results.iter().filter_map(|test| Subtests::of(&test.detail));
        let needs_names = subtests.any(|it| it.skipped > 0 && !it.names.is_empty());
        let is_slow = baseline.harness.is_some() && first.finished.busy > SLOW_RUN && !needs_names;
        let is_enough = baseline.is_hang(first) || is_slow;
        let wanted = if is_enough { 1 } else { 2 + usize::from(targets_all && failures > 1) };
        while runs.len() < wanted {
            runs.push(worker.run_first()?);
        }
        baseline.learn(&runs);
        if runs.iter().any(|run| run.was_refused) {
            baseline.refused = baseline.find_refused(worker)?;
        } else if is_slow && !worker.has_allowed_writes {
            let (dir, scratch) = (worker.project_dir(), worker.scratch_dir());
            baseline.to_keep = KeptBaseline::new(runs.swap_remove(0), dir, scratch);
        }
        Ok(baseline)
    }
}
