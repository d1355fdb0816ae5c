//! The search: a strategy's candidates on every worker, and the best of those that pass.

mod findings;
mod memory;
mod state;

use std::collections::{HashMap, HashSet};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use apr_exec::{Question, in_parallel};
use apr_mutate::{Appraisal, Clues, Edit, Operator, Patch, Program, StatementId};
use serde::{Deserialize, Serialize};

use crate::{Error, Executor, Readiness, SearchSettings, Step, Strategy, Trial, Weights};
pub(crate) use memory::Memory;
use state::State;

/// How many whole probes one [`Search::settle`] tries, as each costs a build.
const MOST_WHOLES_CONFIRMED: usize = 8;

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
    /// What is known before the search.
    pub stored: &'a Stored,
}

impl Space<'_> {
    /// Whether a strategy may try an edit.
    pub fn allows(&self, edit: &Edit) -> bool {
        self.allows_exits || !edit.exits()
    }
}

/// What a [stored pool](crate::pool) knows of the edits at the suspects. The default is nothing.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    /// Edits that were safe when they were last tested.
    pub safe: Vec<Edit>,
    /// The ids, as numbers, of edits that broke a test. They are tried last.
    pub unsafe_ids: HashSet<u64>,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum End {
    /// It found a patch, and looked a little further.
    Found,
    /// A pool has its size, or a landscape all its trials.
    Done,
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
    /// How many of them had several edits.
    pub probes: u64,
    /// Edits that did not build. They are not candidates.
    pub unbuilt: u64,
    /// Safe edits in the pool.
    pub pool: usize,
    /// Minimal patches that passed the tests on the way to being confirmed.
    pub passing: usize,
    /// How many candidates it took for one to pass.
    pub first_passing: Option<u64>,
    /// The probe size that the policy favours, once there has been a probe.
    pub probe_size: Option<usize>,
}

/// A search for a patch, shared by workers that never wait for each other while there is work.
///
/// With one executor, the same generator and the same verdicts give the same candidates.
pub struct Search<'a> {
    state: Mutex<State<'a>>,
    news: Condvar,
    memory: Mutex<Option<Memory<'a>>>,
}

impl<'a> Search<'a> {
    /// A search that has tried nothing yet, with the strategy that `settings` name.
    pub fn new(
        space: Space<'a>,
        settings: SearchSettings,
        mut rng: impl rand::Rng + Send + 'a,
    ) -> Result<Self, Error> {
        let strategy = settings.strategy.start(space, settings, &mut rng)?;
        Ok(Self::with_strategy(space, settings, strategy, rng))
    }

    /// Likewise with a strategy of your own.
    pub fn with_strategy(
        space: Space<'a>,
        settings: SearchSettings,
        strategy: Box<dyn Strategy + 'a>,
        rng: impl rand::Rng + Send + 'a,
    ) -> Self {
        let state = Mutex::new(State::new(space, settings, strategy, Box::new(rng)));
        Self { state, news: Condvar::new(), memory: Mutex::new(None) }
    }

    pub(crate) fn memory(&self) -> MutexGuard<'_, Option<Memory<'a>>> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Learns what other processes have written down, if that is due or it `insists`.
    pub(crate) fn catch_up(&self, executor: &dyn Executor, insists: bool) -> Result<(), Error> {
        let mut memory = self.memory();
        let Some(memory) = memory.as_mut().filter(|it| insists || it.is_due()) else {
            return Ok(());
        };
        let news = memory.read()?;
        self.state().recall(news, executor)?;
        self.news.notify_all();
        Ok(())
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
        // One lane's time limit must not hide another's fault.
        worked
            .into_iter()
            .filter_map(Result::err)
            .min_by_key(Error::is_stop)
            .map_or(Ok(()), Err)?;
        Ok(self.state().end.unwrap_or(End::Exhausted))
    }

    fn work(
        &self,
        lane: usize,
        executor: &mut impl Executor,
        progress: &dyn Fn(Tally),
    ) -> Result<(), Error> {
        loop {
            self.catch_up(executor, false)?;
            let Some(step) = self.next_step(lane, executor) else { return Ok(()) };
            match step {
                Step::Prepare(edits) => executor.prepare(&edits)?,
                Step::LearnConditions(sites) => {
                    let edits = executor.learn_conditions(&sites)?;
                    self.state().consult(lane, executor, |it, turn| it.adopt(turn, edits));
                }
                Step::Try(trial) => {
                    let found = executor.evaluate(&trial)?;
                    self.memory()
                        .iter_mut()
                        .try_for_each(|it| it.note_trial(&trial, found.as_ref()))?;
                    self.state().learn(lane, &trial, found.as_ref(), executor)?;
                    if let Some(found) = found.filter(|found| found.is_repair()) {
                        self.minimise(&trial.patch, found.disturbance, trial.patient, executor)?;
                    }
                }
            }
            let tally = self.state().finish_step();
            self.news.notify_all();
            progress(tally);
        }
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
            let found = executor
                .evaluate(&Trial { patient, ..Trial::new(part.clone()) })?
                .unwrap_or_default();
            disturbances.insert(part.id(), found.disturbance);
            Ok(found.is_repair())
        });
        let minimal =
            minimal.inspect_err(|_: &Error| self.state().findings.keep_rough(patch.clone()))?;
        let disturbance = disturbances.remove(&minimal.id()).flatten();
        self.memory().iter_mut().try_for_each(|it| it.note_minimal(&minimal, disturbance))?;
        let mut state = self.state();
        if minimal.len() < patch.len() {
            state.findings.keep_whole(patch.clone());
        }
        state.keep(minimal, disturbance);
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
            let Some(patch) = self.state().findings.unminimised.pop() else { break };
            make_ready(&patch, executor)?;
            self.minimise(&patch, None, true, executor)?;
        }
        for _ in 0..MOST_WHOLES_CONFIRMED {
            let Some(probe) = self.state().findings.take_whole() else { break };
            if let Some(patch) = self.confirm_whole(&probe, executor)? {
                self.state().keep(patch.clone(), None);
                return Ok(Some(patch));
            }
        }
        Ok(None)
    }

    /// The least of a probe that is confirmed, where the least that passed the search was not.
    fn confirm_whole(
        &self,
        probe: &Patch,
        executor: &mut impl Executor,
    ) -> Result<Option<Patch>, Error> {
        if executor.confirm(probe)?.is_some() {
            return Ok(None);
        }
        let minimal = apr_mutate::minimise(probe, |part| {
            if self.state().findings.is_rejected(part) {
                return Ok(false);
            }
            make_ready(probe, executor)?;
            let found = executor.evaluate(&Trial { patient: true, ..Trial::new(part.clone()) })?;
            Ok(found.is_some_and(|it| it.is_repair()) && executor.confirm(part)?.is_none())
        });
        minimal.map(Some)
    }

    /// The next best safe patch that fixes some targets but not all, minimised.
    pub(crate) fn take_partial(
        &self,
        executor: &mut impl Executor,
    ) -> Result<Option<(Patch, Appraisal)>, Error> {
        let best = self.state().partials.first().cloned();
        let Some((patch, fixed, appraisal)) = best else { return Ok(None) };
        self.state().partials.remove(0);
        if patch.len() == 1 {
            return Ok(Some((patch, appraisal)));
        }
        make_ready(&patch, executor)?;
        let minimal = apr_mutate::minimise(&patch, |part| {
            let found = executor.evaluate(&Trial::asking(part.clone(), Question::Progress))?;
            Ok::<_, Error>(
                found.is_some_and(|it| it.safe == Some(true) && fixed.is_subset(&it.fixed)),
            )
        })?;
        let appraisal = self.state().appraise(&minimal, None);
        Ok(Some((minimal, appraisal)))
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

    /// How the strategy's bandit has leant.
    pub fn weights(&self) -> Weights {
        self.state().strategy.weights()
    }

    pub(crate) fn strategy_name(&self) -> String {
        self.state().strategy.name().into()
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn make_ready(patch: &Patch, executor: &mut impl Executor) -> Result<(), Error> {
    let lacks_switch = |edit| executor.readiness(edit) == Readiness::Unprepared;
    if patch.edits().iter().any(lacks_switch) { executor.prepare(patch.edits()) } else { Ok(()) }
}

/// However a worker leaves, the others must not go on waiting for it.
struct EndOnExit<'s, 'a>(&'s Search<'a>);

impl Drop for EndOnExit<'_, '_> {
    fn drop(&mut self) {
        self.0.state().end.get_or_insert(End::Interrupted);
        self.0.news.notify_all();
    }
}
