//! From runs to verdicts: which tests to run, and which failures to believe.

use std::time::{Duration, Instant};

use crate::error::Result;
use crate::lore::Role;
use crate::suite::{Observation, Run};
use crate::{Baseline, Candidate, File, Monitor, Question, Start, TestId, Verdict, Worker};

/// Before a test may sink a candidate that fixes the targets, it must have behaved the same in
/// this many unedited runs, or in as many as fit into [`VETTING_TIME`], but at least [`FEW_RUNS`].
const VETTING_RUNS: u32 = 30;
const VETTING_TIME: Duration = Duration::from_secs(10);
const FEW_RUNS: u32 = 3;
const CONFIRMING_RUNS: usize = 2;

/// A run, and the first of the tests in question that it did not meet.
struct Trial {
    run: Run,
    failure: Option<TestId>,
}

impl Worker {
    /// Runs as few tests as will answer `question`. Returns `None` if the candidate does not build.
    ///
    /// A failure is checked against the unedited program before it is believed. A repair is only
    /// likely until it is [confirmed](Self::confirm).
    pub fn judge(
        &mut self,
        baseline: &Baseline,
        candidate: &Candidate,
        question: Question,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Verdict>> {
        let mut candidate = *candidate;
        let mut verdict = Verdict {
            fixes: None,
            safe: None,
            moved_target: false,
            cut_short: false,
            start: candidate.start,
            tests_run: 0,
        };
        if question != Question::Safety {
            let Some(trial) =
                self.try_tests(baseline, &candidate, &baseline.targets(), false, monitor)?
            else {
                return Ok(None);
            };
            if trial.run.is_whole() {
                return self.judge_whole(baseline, &trial.run).map(Some);
            }
            candidate.start = trial.run.start;
            verdict.fixes = Some(trial.failure.is_none());
            verdict.moved_target = moves_target(baseline, &trial.run);
            verdict.note(&trial.run);
            if trial.failure.is_some() && question == Question::Repair {
                return Ok(Some(verdict));
            }
        }
        let mut tests = baseline.passing();
        if let Some(reach) = candidate.reach {
            let reached: std::collections::HashSet<_> = reach.iter().collect();
            tests.retain(|test| reached.contains(test));
        }
        verdict.safe = Some(true);
        if !tests.is_empty() {
            let is_promising = verdict.fixes == Some(true);
            let Some(trial) =
                self.try_tests(baseline, &candidate, &tests, is_promising, monitor)?
            else {
                return Ok(None);
            };
            if trial.run.is_whole() {
                return self.judge_whole(baseline, &trial.run).map(Some);
            }
            verdict.safe = Some(trial.failure.is_none());
            verdict.note(&trial.run);
        }
        Ok(Some(verdict))
    }

    /// Builds `files` on a clean copy and runs the whole suite twice, with the user's own commands.
    /// Returns what is wrong with them, or `None` if they are a repair.
    pub fn confirm(&mut self, baseline: &Baseline, files: &[File]) -> Result<Option<String>> {
        let build = match self.build_clean(files)? {
            Ok(build) => build,
            Err(failed) => return Ok(Some(format!("it does not build:\n{}", failed.tail()))),
        };
        for _ in 0..CONFIRMING_RUNS {
            let run = self.test_clean(baseline, &build)?;
            if let Some(test) = self.first_believed(baseline, &run)? {
                return Ok(Some(format!("{} does not pass", baseline.name(test))));
            }
            if !is_status_accounted_for(baseline, &run) {
                return Ok(Some("the test command fails, though no known test does".into()));
            }
        }
        // Had the last target turned out to be flaky, any edit at all would have got this far.
        baseline.require_target().map(|()| None)
    }

    fn judge_whole(&mut self, baseline: &Baseline, run: &Run) -> Result<Verdict> {
        let on_image = run.start != Start::Build;
        let unmet_targets = || {
            let lore = baseline.lore();
            let unmet = lore.unmet(run, on_image);
            (unmet.iter().filter(|test| lore.0[test.0].role == Role::Target).count(), unmet.len())
        };
        if unmet_targets().0 < baseline.targets().len() {
            self.first_believed(baseline, run)?;
        }
        let (targets, all) = unmet_targets();
        let lore = baseline.lore();
        // A test that a crash still hides has not been broken.
        let is_broken = |test: &TestId| lore.0[test.0].role == Role::Passing;
        let is_safe =
            if targets == 0 { all == 0 } else { !lore.unmet(run, on_image).iter().any(is_broken) };
        drop(lore);
        Ok(Verdict {
            fixes: Some(targets == 0),
            safe: Some(is_safe && (targets > 0 || is_status_accounted_for(baseline, run))),
            moved_target: moves_target(baseline, run),
            cut_short: run.cut_short,
            start: run.start,
            tests_run: run.tests.len(),
        })
    }

    /// The first test that a whole run did not meet and that is not flaky.
    fn first_believed(&mut self, baseline: &Baseline, run: &Run) -> Result<Option<TestId>> {
        let unmet = baseline.lore().unmet(run, run.start != Start::Build);
        for test in unmet {
            if self.is_steady(baseline, run.start, test)? {
                return Ok(Some(test));
            }
        }
        Ok(None)
    }

    /// Runs `tests` up to the first failure that can be believed. `is_promising` raises the bar.
    fn try_tests(
        &mut self,
        baseline: &Baseline,
        candidate: &Candidate,
        tests: &[TestId],
        is_promising: bool,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Trial>> {
        // Each further round follows from a test being found flaky or in need of more, so it ends.
        loop {
            let plan = baseline.lore().plan(tests);
            let fails = |seen: &Observation| {
                let note = &baseline.lore().0[seen.test.0];
                tests.binary_search(&seen.test).is_ok()
                    && note.counts(true)
                    && !note.is_met_by(seen)
            };
            let Some(run) = self.execute(baseline, candidate, &plan, &fails, monitor)? else {
                return Ok(None);
            };
            if run.is_whole() {
                return Ok(Some(Trial { run, failure: None }));
            }
            // The fork may also have died in a test that ran only for the sake of a later one.
            let unreached = plan[run.tests.len()..].iter().map(|test| Observation::missing(*test));
            let Some(failure) =
                run.tests.iter().cloned().chain(unreached).find(fails).map(|seen| seen.test)
            else {
                return Ok(Some(Trial { run, failure: None }));
            };
            let prefix = plan.split_inclusive(|test| *test == failure).next().unwrap_or_default();
            let is_believed = if baseline.lore().0[failure.0].role == Role::Target {
                let fixes_another =
                    run.tests.iter().any(|seen| seen.passed() && tests.contains(&seen.test));
                !fixes_another || self.is_steady(baseline, run.start, failure)?
            } else {
                self.passes_unedited(baseline, run.start, prefix, failure, is_promising)?
                    && (!is_promising || self.is_steady(baseline, run.start, failure)?)
            };
            if is_believed {
                baseline.lore().0[failure.0].kills += 1;
                return Ok(Some(Trial { run, failure: Some(failure) }));
            }
        }
    }

    /// Whether `test` passes at the end of `plan` on the unedited program. If not, it is flaky or
    /// depends on other tests, and is noted as such.
    fn passes_unedited(
        &mut self,
        baseline: &Baseline,
        start: Start,
        plan: &[TestId],
        test: TestId,
        is_promising: bool,
    ) -> Result<bool> {
        let (is_known, needs) = {
            let note = &baseline.lore().0[test.0];
            (note.steady_in_part, note.needs)
        };
        if is_known && (!is_promising || plan.len() == 1) {
            return Ok(true);
        }
        for attempt in 0..FEW_RUNS {
            if self.observe_unedited(baseline, start, plan, test)?.passed() {
                let note = &mut baseline.lore().0[test.0];
                note.steady_in_part = true;
                if attempt > 0 {
                    note.role = Role::Flaky;
                }
                return Ok(attempt == 0);
            }
        }
        let note = &mut baseline.lore().0[test.0];
        (note.needs, note.steady_in_part) = (note.needs.max(needs.more()), false);
        Ok(false)
    }

    /// Reruns `test` on the unedited program until it can be trusted, or is noted as flaky.
    pub(crate) fn is_steady(
        &mut self,
        baseline: &Baseline,
        start: Start,
        test: TestId,
    ) -> Result<bool> {
        let started = Instant::now();
        let plan = baseline.lore().plan(&[test]);
        for runs in 0.. {
            let note = baseline.lore().0[test.0].clone();
            if note.role == Role::Flaky {
                return Ok(false);
            }
            let is_out_of_time = runs >= FEW_RUNS && started.elapsed() > VETTING_TIME;
            if note.steady_runs >= VETTING_RUNS || is_out_of_time {
                break;
            }
            let Some(run) =
                self.execute(baseline, &Candidate::unedited(start), &plan, &|_| false, &mut ())?
            else {
                break;
            };
            let mut lore = baseline.lore();
            // A whole run vets every test at once.
            for seen in run.tests.iter().filter(|seen| run.is_whole() || seen.test == test) {
                let note = &mut lore.0[seen.test.0];
                note.steady_runs += 1;
                let is_comparable = note.counts(run.start != Start::Build)
                    && !(run.is_whole() && note.role == Role::Hidden);
                if is_comparable && seen.passed() != (note.role != Role::Target) {
                    note.role = Role::Flaky;
                }
            }
            if run.of(test).is_none() {
                break;
            }
        }
        let mut lore = baseline.lore();
        // What there was no time for now, there will be no time for at the next failure either.
        let reached = lore.0[test.0].steady_runs;
        for note in lore.0.iter_mut().filter(|note| {
            note.usual.test == test || start >= Start::Command && note.steady_runs >= reached
        }) {
            note.steady_runs = VETTING_RUNS;
        }
        Ok(lore.0[test.0].role != Role::Flaky)
    }

    pub(crate) fn observe_unedited(
        &mut self,
        baseline: &Baseline,
        start: Start,
        plan: &[TestId],
        test: TestId,
    ) -> Result<Observation> {
        let run = self.execute(baseline, &Candidate::unedited(start), plan, &|_| false, &mut ())?;
        Ok(run.and_then(|run| run.of(test).cloned()).unwrap_or_else(|| Observation::missing(test)))
    }
}

impl Verdict {
    fn note(&mut self, run: &Run) {
        self.cut_short |= run.cut_short;
        self.start = run.start;
        self.tests_run += run.tests.len();
    }
}

fn moves_target(baseline: &Baseline, run: &Run) -> bool {
    let lore = baseline.lore();
    run.tests.iter().any(|seen| {
        lore.0[seen.test.0].role == Role::Target && !seen.is_like(&lore.0[seen.test.0].usual)
    })
}

/// A non-zero status with every known test met is a crash or a leak at exit, or a new failure.
fn is_status_accounted_for(baseline: &Baseline, run: &Run) -> bool {
    let may_fail_too = baseline.has_named_targets && run.stranger_failed;
    run.succeeded
        || !run.cut_short && may_fail_too
        || baseline.lore().excuses(run, run.start != Start::Build)
}
