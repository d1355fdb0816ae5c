//! The search: single edits, a pool of the safe ones, and probes whose size a bandit picks.

mod agenda;
mod findings;
mod partials;
mod pool;
mod sizer;
mod state;
mod step;

use std::collections::HashMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use apr_exec::{Question, in_parallel};
use apr_mutate::{Appraisal, Clues, Operator, Patch, Program, StatementId};
use serde::Serialize;

use crate::{Error, Executor, Readiness, SearchSettings, Strategy};
use state::State;
use step::Step;

/// Where to edit, and how.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    /// The source.
    pub program: &'a Program,
    /// What proposes edits.
    pub operators: &'a [Box<dyn Operator>],
    /// The statements that the targets run, with their suspicion.
    pub suspects: &'a [(StatementId, f64)],
    /// Likewise for those whose edits are slow to try, as start-up code is. They get less time.
    pub slow_suspects: &'a [(StatementId, f64)],
    /// What the failure shows.
    pub clues: &'a Clues,
    /// Whether an edit may end the process. It must not where that would pass for success.
    pub allows_exits: bool,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum End {
    /// It found a patch, and looked a little further.
    Found,
    /// There was nothing left to try.
    Exhausted,
    /// It tried as many candidates as it was allowed.
    CandidateLimit,
    /// Its time ran out.
    TimeLimit,
    /// It was told to stop.
    Interrupted,
}

/// What a search has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// Distinct sets of edits that got their verdict from running a test.
    pub candidates: u64,
    /// How many of them were probes.
    pub probes: u64,
    /// Edits that did not build. They are not candidates.
    pub unbuilt: u64,
    /// Safe edits in the pool.
    pub pool: usize,
    /// Minimal patches that passed the tests on the way to being confirmed.
    pub passing: usize,
    /// The probe size that the policy favours, once there has been a probe.
    pub probe_size: Option<usize>,
}

/// A search for a patch, shared by workers that never wait for each other while there is work.
///
/// With one executor, the same generator and the same verdicts give the same candidates.
pub struct Search<'a> {
    state: Mutex<State<'a>>,
    news: Condvar,
    strategy: Strategy,
}

impl<'a> Search<'a> {
    /// A search that has tried nothing yet.
    pub fn new(
        space: Space<'a>,
        settings: SearchSettings,
        rng: impl rand::Rng + Send + 'a,
    ) -> Result<Self, Error> {
        Ok(Self {
            state: Mutex::new(State::new(space, settings, Box::new(rng))?),
            news: Condvar::new(),
            strategy: settings.strategy,
        })
    }

    /// Tries candidates on every executor at once, until there is a reason to stop. It can be
    /// called again, should [`settle`](Self::settle) reject all that it found.
    pub fn explore<E: Executor>(
        &self,
        executors: &mut [E],
        progress: &(dyn Fn(Tally) + Sync),
    ) -> Result<End, Error> {
        self.state().begin(executors.len());
        let worked = in_parallel(executors, |lane, executor| {
            let _end = EndOnExit(self);
            self.work(lane, executor, progress)
        });
        worked.into_iter().collect::<Result<(), _>>()?;
        Ok(self.state().end.unwrap_or(End::Exhausted))
    }

    /// Figure 6 of the paper, with the pool grown on the way rather than beforehand.
    fn work(
        &self,
        lane: usize,
        executor: &mut impl Executor,
        progress: &dyn Fn(Tally),
    ) -> Result<(), Error> {
        while let Some(step) = self.next_step(lane, executor) {
            match step {
                Step::Prepare(edits) => executor.prepare(&edits)?,
                Step::LearnConditions(sites) => {
                    let edits = executor.learn_conditions(&sites)?;
                    self.state().adopt(lane, edits);
                }
                Step::Try(trial) => {
                    let evaluation = executor.evaluate(
                        &trial.patch,
                        trial.question(self.strategy),
                        trial.is_patient(),
                    )?;
                    let disturbance = evaluation.as_ref().and_then(|it| it.disturbance);
                    let is_repair = self.state().learn(lane, &trial, evaluation, executor)?;
                    if is_repair {
                        self.minimise(&trial.patch, disturbance, trial.is_patient(), executor)?;
                    }
                }
            }
            let tally = self.state().finish_step();
            self.news.notify_all();
            progress(tally);
        }
        Ok(())
    }

    fn next_step(&self, lane: usize, executor: &impl Executor) -> Option<Step> {
        let mut state = self.state();
        while state.end.is_none() {
            if let Some(step) = state.next_step(lane, executor) {
                return Some(step);
            }
            if state.end.is_none() {
                state = self.news.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
        None
    }

    /// Keeps a patch from which no edit can be dropped. If that is cut off, `settle` goes on.
    fn minimise(
        &self,
        patch: &Patch,
        disturbance: Option<f64>,
        patient: bool,
        executor: &mut impl Executor,
    ) -> Result<(), Error> {
        let mut disturbances = HashMap::from([(patch.id(), disturbance)]);
        let minimal = apr_mutate::minimise(patch, |part| {
            if self.state().findings.is_known_repair(part) {
                return Ok(true);
            }
            let found = executor.evaluate(part, Question::Repair, patient)?.unwrap_or_default();
            disturbances.insert(part.id(), found.disturbance);
            Ok(found.is_repair())
        });
        match minimal {
            Ok(minimal) => {
                let disturbance = disturbances.remove(&minimal.id()).flatten();
                self.state().keep(minimal, disturbance);
            }
            Err(error) => {
                self.state().findings.unminimised.push(patch.clone());
                return Err(error);
            }
        }
        Ok(())
    }

    /// Confirms the patches found so far, best first, and returns the first that holds.
    /// `rejected` hears what is wrong with the others.
    pub fn settle(
        &self,
        executor: &mut impl Executor,
        rejected: &dyn Fn(&Patch, &str),
    ) -> Result<Option<Patch>, Error> {
        loop {
            while let Some(best) = self.best() {
                let Some(reason) = executor.confirm(&best)? else { return Ok(Some(best)) };
                rejected(&best, &reason);
                self.state().findings.reject(&best);
            }
            let Some(patch) = self.state().findings.unminimised.pop() else { return Ok(None) };
            if patch.edits().iter().any(|edit| executor.readiness(edit) == Readiness::Unprepared) {
                executor.prepare(patch.edits())?;
            }
            self.minimise(&patch, None, true, executor)?;
        }
    }

    fn best(&self) -> Option<Patch> {
        self.state().findings.ranked().first().map(|(patch, _)| patch.clone())
    }

    /// The `most` best patches that passed the search's tests and that nothing has rejected.
    pub fn passing(&self, most: usize) -> Vec<(Patch, Appraisal)> {
        let state = self.state();
        let rough =
            state.findings.unminimised.iter().map(|it| (it.clone(), state.appraise(it, None)));
        state.findings.ranked().iter().cloned().chain(rough).take(most).collect()
    }

    /// What has been done so far.
    pub fn tally(&self) -> Tally {
        self.state().tally()
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// However a worker leaves, the others must not go on waiting for it.
struct EndOnExit<'s, 'a>(&'s Search<'a>);

impl Drop for EndOnExit<'_, '_> {
    fn drop(&mut self) {
        self.0.state().end.get_or_insert(End::Interrupted);
        self.0.news.notify_all();
    }
}
