//! From runs to verdicts: which tests to run, and which failures to believe.

use std::cell::Cell;
use std::collections::HashSet;

use crate::error::Result;
use crate::lore::{Needs, Role};
use crate::suite::{Observation, Run};
use crate::worker::Order;
use crate::{Baseline, Candidate, File, Monitor, Question, Start, TestId, Verdict, Worker};

const CONFIRMING_RUNS: usize = 2;
/// How many more there may be, in place of those that a flaky test crashes.
const SPARE_RUNS: usize = 8;

/// How many failing targets [`Question::Progress`] and [`Question::Both`] go past.
const SPARE_FAILURES: usize = 7;
/// Of more targets than this, they first run only so many, spread over the suite, and the rest if one
/// passes. A fault that fails many tests would else make every candidate slow.
const SAMPLED_TARGETS: usize = 3;

struct Inquiry<'a> {
    /// In order.
    tests: &'a [TestId],
    /// Much has passed already, so a failure is checked with more care.
    is_promising: bool,
    spare_failures: usize,
    /// Nothing but these tests is of interest, even if a whole test command has to run them.
    halts_command: bool,
}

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
            fixed: 0,
            moved_target: false,
            cut_short: false,
            start: candidate.start,
            tests_run: 0,
        };
        let reach: Option<HashSet<_>> =
            candidate.reach.map(|tests| tests.iter().copied().collect());
        // A test that needs others may notice an edit through them.
        let is_reached = |test: &TestId| {
            reach.as_ref().is_none_or(|reach| reach.contains(test))
                || baseline.lore().0[test.0].needs != Needs::Nothing
        };
        if question != Question::Safety {
            // Those that can notice the edits go first, so that fixing only some of them shows.
            let (near, far): (Vec<_>, Vec<_>) =
                baseline.targets().into_iter().partition(is_reached);
            let spare_failures = if question == Question::Repair { 0 } else { SPARE_FAILURES };
            let halts_command = question == Question::Repair;
            verdict.fixes = Some(true);
            let is_sampled = spare_failures > 0 && near.len() > SAMPLED_TARGETS;
            let spread = |step: usize| near[step * (near.len() - 1) / (SAMPLED_TARGETS - 1)];
            let sample = Vec::from_iter((0..SAMPLED_TARGETS).filter(|_| is_sampled).map(spread));
            let rest = Vec::from_iter(near.iter().copied().filter(|test| !sample.contains(test)));
            let rounds = [&sample, &rest, &far].into_iter().filter(|targets| !targets.is_empty());
            for (round, targets) in rounds.enumerate() {
                let Some(trial) = self.try_tests(
                    baseline,
                    &candidate,
                    Inquiry {
                        tests: targets,
                        is_promising: round > 0 && verdict.fixes == Some(true),
                        spare_failures,
                        halts_command,
                    },
                    monitor,
                )?
                else {
                    return Ok(None);
                };
                if trial.run.is_whole {
                    return self.judge_whole(baseline, &trial.run).map(Some);
                }
                candidate.start = trial.run.start;
                verdict.fixed |= bits(baseline, |target| {
                    targets.contains(&target)
                        && trial.run.of(target).is_some_and(Observation::passed)
                });
                let died_before_target =
                    trial.failure.is_some_and(|test| trial.run.of(test).is_none());
                verdict.moved_target |= died_before_target || moves_target(baseline, &trial.run);
                verdict.note(&trial.run);
                if trial.failure.is_some() {
                    verdict.fixes = Some(false);
                }
                if verdict.fixes == Some(false) && !(is_sampled && round == 0 && verdict.fixed != 0)
                {
                    break;
                }
            }
            if verdict.fixes == Some(false) && question != Question::Both {
                return Ok(Some(verdict));
            }
        }
        let tests: Vec<_> = baseline.passing().into_iter().filter(is_reached).collect();
        verdict.safe = Some(true);
        if !tests.is_empty() {
            let is_promising = verdict.fixes == Some(true);
            let Some(trial) = self.try_tests(
                baseline,
                &candidate,
                Inquiry { tests: &tests, is_promising, spare_failures: 0, halts_command: false },
                monitor,
            )?
            else {
                return Ok(None);
            };
            if trial.run.is_whole {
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
        let (mut good_runs, mut spare_runs) = (0, SPARE_RUNS);
        while good_runs < CONFIRMING_RUNS {
            let run = self.test_clean(baseline, &build)?;
            let failure = self.first_believed(baseline, &run)?;
            if failure.is_some() && spare_runs > 0 && baseline.lore().is_spoilt(&run) {
                spare_runs -= 1;
                continue;
            }
            let failure = failure.map(|test| format!("{} does not pass", baseline.name(test)));
            if let Some(fault) = failure.or_else(|| other_fault(baseline, &run)) {
                return Ok(Some(fault));
            }
            good_runs += 1;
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
            safe: Some(is_safe && (targets > 0 || other_fault(baseline, run).is_none())),
            fixed: bits(baseline, |target| run.of(target).is_some_and(Observation::passed)),
            moved_target: moves_target(baseline, run),
            cut_short: run.is_cut_short() || baseline.lore().is_spoilt(run),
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

    /// Finds the first failure that can be believed.
    fn try_tests(
        &mut self,
        baseline: &Baseline,
        candidate: &Candidate,
        Inquiry { tests, is_promising, spare_failures, halts_command }: Inquiry,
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
            let failures = Cell::new(0);
            let halt = |seen: &Observation| {
                fails(seen) && failures.replace(failures.get() + 1) == spare_failures
            };
            let order =
                Order { baseline, candidate: *candidate, plan: &plan, halt: &halt, halts_command };
            let Some(run) = self.execute(order, monitor)? else {
                return Ok(None);
            };
            if run.is_whole {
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
                !(fixes_another || is_promising) || self.is_steady(baseline, run.start, failure)?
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
}

impl Verdict {
    fn note(&mut self, run: &Run) {
        self.cut_short |= run.is_cut_short();
        self.start = run.start;
        self.tests_run += run.tests.len();
    }
}

/// See [`Verdict::fixed`].
fn bits(baseline: &Baseline, passes: impl Fn(TestId) -> bool) -> u64 {
    let targets = baseline.targets().into_iter().zip(0..);
    targets.fold(0, |bits, (target, place)| bits | u64::from(passes(target)).rotate_left(place))
}

fn moves_target(baseline: &Baseline, run: &Run) -> bool {
    let lore = baseline.lore();
    run.tests.iter().any(|seen| {
        lore.0[seen.test.0].role == Role::Target && !seen.is_like(&lore.0[seen.test.0].usual)
    })
}

/// What is wrong with a whole run in which every known test did as it should.
fn other_fault(baseline: &Baseline, run: &Run) -> Option<String> {
    let is_accounted_for = baseline.lore().accounts_for_ending(run, baseline.command_test);
    let stranger = run.failed_stranger.as_ref().map(|name| format!("{name} does not pass"));
    stranger.or_else(|| {
        (!is_accounted_for).then(|| "the test command fails, though no known test does".into())
    })
}
