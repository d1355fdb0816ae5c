//! Screening: running a few tests of one candidate after another in a single fork.
//!
//! Most candidates fail one at once, and a new fork would cost more than that. The server undoes what
//! a candidate leaves in the fork, or gives the fork up. It cannot see all state, so a screened run
//! only ever rejects, and the unedited program is run in the same fork to check it.
//!
//! A server that loads files cannot undo anything in the project's modules, so it is checked more.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::{Monitor, Part, Request, Worker};
use crate::baseline::{Baseline, Needs, Observation, Role, Run};
use crate::candidate::Start;
use crate::error::Result;
use crate::results::{Outcome, TestId};
use crate::runner::harness::Fork;

/// How many tests of a plan are screened.
const MOST_TESTS: usize = 3;
/// A passing test is screened once it has rejected this many candidates.
const FEWEST_REJECTIONS: u32 = 3;
/// Beside a slower test, a new fork costs little.
const SLOWEST_TEST: Duration = Duration::from_millis(50);
/// Each fork in a row that is spoilt doubles the number of candidates that are not screened.
const MOST_DOUBLINGS: u32 = 8;

/// What a worker has learnt about screening on its image.
#[derive(Debug, Default)]
pub(super) struct Screen {
    /// What each test does unedited, or `None` if it does something else in a used fork.
    references: HashMap<TestId, Option<Behaviour>>,
    /// The failures that were seen in a fork which was then shown to be sound.
    checked: HashSet<(TestId, String)>,
    spoilt_in_a_row: u32,
    to_skip: u32,
}

/// How a test ended, and the board that it left.
type Behaviour = (Outcome, String, Vec<u8>);

/// Holds back what a run leaves on the board, until the run is believed.
struct HeldBack<'a> {
    monitor: &'a mut dyn Monitor,
    boards: Vec<(Part, Vec<u8>, bool)>,
}

impl Monitor for HeldBack<'_> {
    fn write(&mut self, part: Part, board: &mut [u8]) {
        self.monitor.write(part, board);
    }

    fn read(&mut self, part: Part, board: &[u8], cut_short: bool) {
        self.boards.push((part, board.to_vec(), cut_short));
    }
}

impl Worker {
    /// Returns the run if it settles the request. If not, the candidate needs a new fork.
    pub(super) fn screen(
        &mut self,
        request: Request,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Run>> {
        let Request { baseline, plan: whole_plan, .. } = request;
        let is_suitable = |test: &&TestId| is_worth_screening(baseline, **test);
        let plan =
            &whole_plan[..whole_plan.iter().take(MOST_TESTS).take_while(is_suitable).count()];
        if !self.may_screen(Request { plan, ..request })? {
            return Ok(None);
        }
        let is_target = |seen: &Observation| baseline.history()[seen.test].role == Role::Target;
        let may_pass = |seen: &Observation| request.screens_passes || !is_target(seen);
        let is_usable = |seen: &Observation| seen.failed() || seen.passed() && may_pass(seen);
        let halt = &|seen: &Observation| !is_usable(seen) || (request.halt)(seen);
        let (fork, mut held) = (self.next_fork(), HeldBack { monitor, boards: Vec::new() });
        let Some(run) = self.serve(Request { plan, halt, ..request }, fork, &mut held)? else {
            return Ok(None);
        };
        // That a candidate is safe is never taken from a used fork.
        let may_end = |last: &&Observation| is_usable(last) && (last.failed() || is_target(last));
        let Some(last) = run.tests.last().filter(may_end) else { return Ok(None) };
        let has_died = last.outcome == Outcome::Missing;
        let is_finished = has_died || run.tests.len() == whole_plan.len() || (request.halt)(last);
        let is_new = |seen: &Observation| {
            seen.failed() && !self.screen.checked.contains(&(seen.test, seen.detail.clone()))
        };
        if baseline.loads_files()
            && fork == Fork::Again
            && !has_died
            && run.tests.iter().any(is_new)
        {
            self.give_up_fork();
            return self.screen(request, held.monitor);
        }
        let is_sound = match has_died {
            false if baseline.loads_files() => self.check_load(baseline, &run)?,
            true => fork == Fork::First || run.is_cut_short() || self.has_ended_itself(),
            false => self.check_fork(baseline, &run, fork)?,
        };
        if !is_finished || !is_sound {
            return Ok(None);
        }
        for (part, board, cut_short) in held.boards {
            held.monitor.read(part, &board, cut_short);
        }
        Ok(Some(Run { is_screened: true, ..run }))
    }

    fn may_screen(&mut self, request: Request) -> Result<bool> {
        let Request { baseline, candidate, plan, is_judging, .. } = request;
        let is_shown = baseline.forks() && !candidate.reloads.is_empty()
            || baseline.loads_files() && is_judging;
        let is_suitable = is_shown
            && candidate.start == Start::Warm
            && candidate.patience == 1
            && self.shared.project.service.is_none()
            && !plan.is_empty();
        if !is_suitable {
            return Ok(false);
        } else if self.screen.to_skip > 0 {
            self.screen.to_skip -= 1;
            return Ok(false);
        }
        for &test in plan {
            if !self.screen.references.contains_key(&test) {
                let reference = self.reference(baseline, test)?;
                self.screen.references.insert(test, reference);
            }
        }
        Ok(plan.iter().all(|test| self.screen.references[test].is_some()))
    }

    /// What a test does unedited, if it does just the same when its fork is used again.
    fn reference(&mut self, baseline: &Baseline, test: TestId) -> Result<Option<Behaviour>> {
        let first = self.behaviour(baseline, test, Fork::First)?;
        let mut shortest = Duration::MAX;
        for _ in 0..2 {
            let started = Instant::now();
            if self.next_fork() != Fork::Again
                || self.behaviour(baseline, test, Fork::Again)? != first
            {
                self.give_up_fork();
                return Ok(None);
            }
            shortest = shortest.min(started.elapsed());
        }
        Ok(first.filter(|_| !baseline.loads_files() || shortest < SLOWEST_TEST))
    }

    fn behaviour(
        &mut self,
        baseline: &Baseline,
        test: TestId,
        fork: Fork,
    ) -> Result<Option<Behaviour>> {
        let run = self.serve(Request::unedited(baseline, Start::Warm, &[test]), fork, &mut ())?;
        let seen = run.and_then(|mut run| run.tests.pop());
        Ok(seen.map(|seen| (seen.outcome, seen.detail, self.board.bytes.clone())))
    }

    /// Whether the failures in `run` are the candidate's own. One that has not been seen before may
    /// come from what an earlier candidate left, and the unedited program then fails otherwise too.
    fn check_fork(&mut self, baseline: &Baseline, run: &Run, fork: Fork) -> Result<bool> {
        for seen in run.tests.iter().filter(|seen| seen.failed()) {
            let failure = (seen.test, seen.detail.clone());
            if fork == Fork::Again && !self.screen.checked.contains(&failure) {
                let is_sound = self.next_fork() == Fork::Again
                    && self.behaviour(baseline, seen.test, Fork::Again)?
                        == self.screen.references[&seen.test];
                if !is_sound {
                    self.give_up_fork();
                    self.screen.note_fork(false);
                    return Ok(false);
                }
                self.screen.checked.insert(failure);
            }
        }
        self.screen.note_fork(self.next_fork() == Fork::Again);
        Ok(true)
    }

    /// The same for a server that loads files. There a failure counts only if a new load has given it
    /// too, and the unedited program is run after every candidate, so that the next can trust the load.
    fn check_load(&mut self, baseline: &Baseline, run: &Run) -> Result<bool> {
        for test in run.tests.iter().map(|seen| seen.test) {
            let is_as_usual = |worker: &mut Self, fork| {
                Ok(worker.behaviour(baseline, test, fork)? == worker.screen.references[&test])
            };
            if self.next_fork() == Fork::First || is_as_usual(self, Fork::Again)? {
                continue;
            }
            // If even a new load differs, a library or Node itself is damaged.
            let is_whole: Result<bool> = is_as_usual(self, Fork::First);
            self.give_up_fork();
            if !is_whole? {
                self.warm = None;
                self.screen.note_fork(false);
                return Ok(false);
            }
        }
        let failures = run.tests.iter().filter(|seen| seen.failed());
        self.screen.checked.extend(failures.map(|seen| (seen.test, seen.detail.clone())));
        self.screen.note_fork(true);
        Ok(true)
    }

    /// Whether the fork that died chose its status, as at a limit on its loops. One that crashed may
    /// have been damaged by an earlier candidate.
    fn has_ended_itself(&self) -> bool {
        self.warm.as_ref().is_some_and(|server| (2..128).contains(&server.fork_status))
    }

    fn next_fork(&self) -> Fork {
        if self.warm.as_ref().is_some_and(|it| it.has_fork) { Fork::Again } else { Fork::First }
    }

    fn give_up_fork(&mut self) {
        self.warm.iter_mut().for_each(|server| server.has_fork = false);
    }
}

fn is_worth_screening(baseline: &Baseline, test: TestId) -> bool {
    let record = &baseline.history()[test];
    let is_likely_to_fail = match record.role {
        Role::Target => record.usual.outcome == Outcome::Failed,
        Role::Passing => record.rejections >= FEWEST_REJECTIONS && record.needs == Needs::Nothing,
        _ => false,
    };
    // The first run in a server that loads files is far slower than later ones, so it is timed again.
    is_likely_to_fail && (baseline.loads_files() || record.usual.duration < SLOWEST_TEST)
}

impl Screen {
    fn note_fork(&mut self, is_sound: bool) {
        self.to_skip = if is_sound { 0 } else { (1 << self.spoilt_in_a_row) - 1 };
        self.spoilt_in_a_row =
            if is_sound { 0 } else { MOST_DOUBLINGS.min(self.spoilt_in_a_row + 1) };
    }
}
