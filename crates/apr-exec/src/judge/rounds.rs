//! The rounds of tests that answer a question about one candidate: first the targets, and then the
//! tests that passed before.

use std::collections::HashSet;

use super::reruns::Reruns;
use super::{Question, Verdict};
use crate::baseline::{Baseline, Needs, Observation, Role, Run};
use crate::candidate::Candidate;
use crate::error::{Error, Result};
use crate::results::TestId;
use crate::sandbox::Finished;
use crate::worker::{Monitor, Request, Worker};

/// How many targets, spread over the suite, are run to see whether there is any progress. With all
/// of them, a fault that fails many tests would make every candidate slow.
const SAMPLED_TARGETS: usize = 3;
/// How often the run of all targets may start, since one that crashes or hangs ends it.
const MOST_RESTARTS: usize = 4;

/// A verdict in the making.
pub(super) struct Judgement<'a> {
    worker: &'a mut Worker,
    baseline: &'a Baseline,
    candidate: Candidate<'a>,
    monitor: &'a mut dyn Monitor,
    verdict: Verdict,
    reach: Option<HashSet<TestId>>,
    targets_run: HashSet<TestId>,
    /// Until the candidate is known to be safe, a target may pass in a fork that others have used.
    is_known_safe: bool,
    has_screened_pass: bool,
}

/// Why no further round is run.
pub(super) enum EarlyEnd {
    DoesNotBuild(Finished),
    /// The whole suite had to run, which answers every question.
    WholeRun(Run),
    Error(Error),
}

impl From<Error> for EarlyEnd {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

#[derive(Clone, Copy, Default)]
struct Round<'a> {
    /// Sorted.
    tests: &'a [TestId],
    /// The candidate has passed an earlier round, so a failure is checked with more care.
    is_promising: bool,
    /// The tests after the first that fails are run too.
    goes_on: bool,
    /// See [`Request::halts_command`].
    halts_command: bool,
}

impl<'a> Judgement<'a> {
    pub fn new(
        worker: &'a mut Worker,
        baseline: &'a Baseline,
        candidate: Candidate<'a>,
        monitor: &'a mut dyn Monitor,
    ) -> Self {
        let verdict = Verdict { start: candidate.start, ..Verdict::default() };
        let reach = candidate.reach.map(|tests| tests.iter().copied().collect());
        let (targets_run, is_known_safe, has_screened_pass) = Default::default();
        Self {
            worker,
            baseline,
            candidate,
            monitor,
            verdict,
            reach,
            targets_run,
            is_known_safe,
            has_screened_pass,
        }
    }

    pub fn answer(mut self, question: Question) -> Result<Verdict, EarlyEnd> {
        let seeks_progress = matches!(question, Question::Progress | Question::Both);
        let mut fixes = question != Question::Safety && self.passes_targets(seeks_progress)?;
        let shows_progress = |it: &Self| seeks_progress && !it.verdict.fixed.is_empty();
        if fixes || shows_progress(&self) || matches!(question, Question::Safety | Question::Both) {
            let mut tests = self.baseline.passing();
            tests.retain(|test| self.is_reached(test));
            let round = Round { tests: &tests, is_promising: fixes, ..Round::default() };
            self.is_known_safe = tests.is_empty() || self.run(round)?.1.is_none();
            self.verdict.safe = Some(self.is_known_safe);
        }
        if self.is_known_safe && self.has_screened_pass {
            (self.verdict.fixed, self.targets_run) = Default::default();
            fixes = self.passes_targets(seeks_progress)?;
        }
        if self.is_known_safe && !fixes && shows_progress(&self) {
            self.run_other_targets()?;
        }
        Ok(Verdict { fixes, ..self.verdict })
    }

    /// Whether a test can notice the edits. One that needs others may notice them through those.
    fn is_reached(&self, test: &TestId) -> bool {
        self.reach.as_ref().is_none_or(|reach| reach.contains(test))
            || self.baseline.history()[*test].needs != Needs::Nothing
    }

    fn passes_targets(&mut self, seeks_progress: bool) -> Result<bool, EarlyEnd> {
        let groups = self.target_groups(seeks_progress);
        for (index, tests) in groups.iter().filter(|tests| !tests.is_empty()).enumerate() {
            let goes_on = seeks_progress && index == 0 && tests.len() <= SAMPLED_TARGETS;
            let round =
                Round { tests, is_promising: index > 0, goes_on, halts_command: !seeks_progress };
            if !self.run_targets(round)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The targets, in the groups in which they run until one fails. Those that can notice the
    /// edits go first, so that a fix of only some of them shows.
    fn target_groups(&self, may_sample: bool) -> [Vec<TestId>; 4] {
        let is_settled = |test: &TestId| self.candidate.settled.is_some_and(|it| it.contains(test));
        let (settled, open): (_, Vec<_>) =
            self.baseline.targets().into_iter().partition(is_settled);
        let (near, far): (Vec<_>, Vec<_>) =
            open.into_iter().partition(|test| self.is_reached(test));
        let is_sampled = may_sample && near.len() > SAMPLED_TARGETS;
        let spread = |step: usize| near[step * (near.len() - 1) / (SAMPLED_TARGETS - 1)];
        let sample = Vec::from_iter((0..SAMPLED_TARGETS).filter(|_| is_sampled).map(spread));
        let rest = Vec::from_iter(near.iter().copied().filter(|test| !sample.contains(test)));
        [sample, rest, far, settled]
    }

    /// Finds out which of the targets that have not run yet are fixed.
    fn run_other_targets(&mut self) -> Result<(), EarlyEnd> {
        let mut tests = self.baseline.targets();
        for _ in 0..MOST_RESTARTS {
            tests.retain(|test| self.is_reached(test) && !self.targets_run.contains(test));
            if tests.is_empty() {
                break;
            }
            self.run_targets(Round { tests: &tests, goes_on: true, ..Round::default() })?;
        }
        Ok(())
    }

    /// Returns whether all of them pass.
    fn run_targets(&mut self, round: Round) -> Result<bool, EarlyEnd> {
        let (run, failure) = self.run(round)?;
        self.targets_run.extend(round.tests.iter().filter(|target| run.of(**target).is_some()));
        self.verdict.fixed.extend(run.passed(round.tests));
        self.has_screened_pass |= run.is_screened && run.passed(round.tests).next().is_some();
        let died_before_target = failure.is_some_and(|test| run.of(test).is_none());
        self.verdict.moved_target |=
            died_before_target || self.baseline.history().shows_moved_target(&run);
        Ok(failure.is_none())
    }

    /// Returns the run, and the first failure among the round's tests that can be believed.
    fn run(&mut self, round: Round) -> Result<(Run, Option<TestId>), EarlyEnd> {
        let (baseline, Round { tests, goes_on, halts_command, .. }) = (self.baseline, round);
        let fails = |seen: &Observation| {
            let record = &baseline.history()[seen.test];
            tests.binary_search(&seen.test).is_ok()
                && record.counts(true)
                && !record.is_met_by(seen)
        };
        let halt = |seen: &Observation| {
            let mut seen = seen.clone();
            baseline.check_subtests(&mut seen);
            !goes_on && fails(&seen)
        };
        // The loop ends, because a failure that is not believed changes the test's role or needs.
        loop {
            let plan = &baseline.history().plan(tests);
            let (candidate, screens_passes) = (self.candidate, !self.is_known_safe);
            let request = Request {
                baseline,
                candidate,
                plan,
                halt: &halt,
                halts_command,
                screens_passes,
                is_judging: true,
            };
            let mut run =
                self.worker.execute(request, self.monitor)?.map_err(EarlyEnd::DoesNotBuild)?;
            run.tests.iter_mut().for_each(|seen| baseline.check_subtests(seen));
            if run.is_whole {
                return Err(EarlyEnd::WholeRun(run));
            }
            // The server may have died in a test that ran only for the sake of a later one.
            let unreached = plan[run.tests.len()..].iter().map(|test| Observation::missing(*test));
            let failure =
                run.tests.iter().cloned().chain(unreached).find(fails).map(|seen| seen.test);
            if let Some(test) = failure {
                if !self.believes(round, &run, plan, test)? {
                    continue;
                }
                baseline.history()[test].rejections += 1;
            }
            (self.candidate.start, self.verdict.start) = (run.start, run.start);
            self.verdict.failed = self.verdict.failed.or(failure);
            self.verdict.cut_short |= run.is_cut_short();
            self.verdict.tests_run += run.tests.len();
            return Ok((run, failure));
        }
    }

    /// Whether the candidate is to blame for the failure of `test` in `run`.
    fn believes(&mut self, round: Round, run: &Run, plan: &[TestId], test: TestId) -> Result<bool> {
        let baseline = self.baseline;
        let mut reruns = Reruns { worker: self.worker, baseline, start: run.start };
        let is_in_doubt = if baseline.history()[test].role == Role::Target {
            let fixes_another =
                run.tests.iter().any(|seen| seen.passed() && round.tests.contains(&seen.test));
            // Rerunning a test that hangs takes too long to do for every partial repair.
            round.is_promising || fixes_another && !baseline.hangs_in(test)
        } else {
            let prefix = plan.split_inclusive(|it| *it == test).next().unwrap_or_default();
            if !reruns.passes(prefix, test, round.is_promising)? {
                return Ok(false);
            }
            round.is_promising
        };
        Ok(!is_in_doubt || reruns.is_reliable(test)?)
    }
}
