//! The search: a strategy's candidates on every worker, and the best of those that pass.

mod state;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use apr_engine::{End, Executor, Findings, Progress, Trial, TrialJournal, TrialResult};
use apr_exec::{Start, in_parallel};

use crate::error::Error;
use crate::settings::SearchSettings;
use crate::strategy::{self, Space, Step, Strategy, Weights};
use state::State;
pub use state::Tally;

/// A cost counts each test alike. So that a few slow ones do not take all the time, a trial that runs
/// the passing tests is charged at least a unit for each such stretch.
const LONGEST_UNIT_OF_COST: Duration = Duration::from_millis(1);

/// A search for a patch, shared by workers that never wait for each other while there is work.
///
/// With one executor and a limit on candidates, the same generator and the same verdicts give the same candidates.
pub struct Search<'a> {
    state: Mutex<State<'a>>,
    step_ended: Condvar,
    journal: Mutex<Option<TrialJournal<'a>>>,
    findings: Arc<Findings<'a>>,
    space: Space<'a>,
    uses_clock: bool,
}

impl<'a> Search<'a> {
    /// A search that has tried nothing yet, with the strategy that `settings` name.
    pub fn new(
        space: Space<'a>,
        settings: SearchSettings,
        mut rng: impl rand::Rng + Send + 'a,
    ) -> Result<Self, Error> {
        let strategy = strategy::built_in(space, settings, &mut rng)?;
        Ok(Self::with_strategy(space, settings, strategy, rng))
    }

    /// Likewise with a strategy of your own.
    pub fn with_strategy(
        space: Space<'a>,
        settings: SearchSettings,
        strategy: Box<dyn Strategy + 'a>,
        rng: impl rand::Rng + Send + 'a,
    ) -> Self {
        let findings = Arc::new(Findings::new(space.program, space.clues, space.suspicion()));
        let state =
            Mutex::new(State::new(space, settings, strategy, findings.clone(), Box::new(rng)));
        let uses_clock = settings.max_candidates.is_none();
        Self {
            state,
            step_ended: Condvar::new(),
            journal: Mutex::new(None),
            findings,
            space,
            uses_clock,
        }
    }

    /// Tries candidates on every executor at once, until there is a reason to stop. It can be
    /// called again, should [`Findings::confirm_best`] reject all that it found.
    pub fn explore<E: Executor>(
        &self,
        executors: &mut [E],
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<End, Error> {
        self.state().begin(executors.len());
        let worked = in_parallel(executors, |lane, executor| {
            let _end = EndOnExit(self);
            self.work(lane, executor, progress)
        });
        // One lane's time limit must not hide another's fault.
        let fault = worked.into_iter().filter_map(Result::err).min_by_key(Error::is_stop);
        fault.map_or_else(|| Ok(self.state().end.unwrap_or(End::Exhausted)), Err)
    }

    fn work(
        &self,
        lane: usize,
        executor: &mut impl Executor,
        progress: &dyn Fn(Progress),
    ) -> Result<(), Error> {
        loop {
            if self.journal().as_ref().is_some_and(TrialJournal::is_due) {
                self.read_journals(executor)?;
            }
            let Some(step) = self.next_step(lane, executor) else { return Ok(()) };
            match step {
                Step::Propose(task) => task.run(self.space, executor)?,
                Step::Prepare(edits) => executor.prepare(&edits)?,
                Step::Try(trial) => self.try_candidate(lane, trial, executor)?,
            }
            self.state().finish_step();
            self.step_ended.notify_all();
            progress(self.progress());
        }
    }

    fn try_candidate(
        &self,
        lane: usize,
        trial: Trial,
        executor: &mut impl Executor,
    ) -> Result<(), Error> {
        let started = Instant::now();
        let mut verdict = executor.evaluate(&trial)?;
        if self.uses_clock && verdict.safe.is_some() && verdict.start < Start::Command {
            let by_clock = started.elapsed().div_duration_f64(LONGEST_UNIT_OF_COST);
            verdict.cost = verdict.cost.max(by_clock as u64);
        }
        let result = TrialResult::new(trial, verdict);
        self.journal().iter_mut().try_for_each(|journal| journal.write_trial(&result))?;
        self.state().learn(lane, &result, executor)?;
        let Some(patch) = result.repair() else { return Ok(()) };
        let mut repair = Trial::new(patch.clone());
        repair.patient = result.patient;
        let (minimal, effect) =
            self.findings.minimise(repair, (&result.verdict).into(), executor)?;
        self.journal().iter_mut().try_for_each(|it| it.write_minimal(&minimal, effect))?;
        self.state().strategy.learn_repair(&minimal);
        Ok(())
    }

    fn next_step(&self, lane: usize, executor: &impl Executor) -> Option<Step> {
        let mut state = self.state();
        while state.end.is_none() {
            if let Some(step) = state.next_step(lane, executor) {
                return Some(step);
            } else if state.end.is_none() {
                state = self.step_ended.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
        None
    }

    /// The patches that have passed.
    pub fn findings(&self) -> &Findings<'a> {
        &self.findings
    }

    /// What has been done so far.
    pub fn tally(&self) -> Tally {
        self.state().tally()
    }

    /// What the strategy's bandit has learnt.
    pub fn weights(&self) -> Weights {
        self.state().strategy.weights()
    }

    pub(crate) fn progress(&self) -> Progress {
        self.state().progress()
    }

    pub(crate) fn strategy_name(&self) -> String {
        self.state().strategy.name().into()
    }

    /// Takes in the trials that other processes have written down.
    pub(crate) fn read_journals(&self, executor: &dyn Executor) -> Result<(), Error> {
        if let Some(journal) = &mut *self.journal() {
            let news = journal.read()?;
            self.state().recall(news, executor)?;
            self.step_ended.notify_all();
        }
        Ok(())
    }

    pub(crate) fn journal(&self) -> MutexGuard<'_, Option<TrialJournal<'a>>> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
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
        self.0.step_ended.notify_all();
    }
}
