//! From the candidates that pass to the answer: minimising them, and confirming the best.

mod behaviour;
mod partial;
mod ranking;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use apr_exec::{Confirmation, Question, Verdict};
use apr_mutate::{Appraisal, Clues, Patch, PatchId, Program, StatementId, minimise};

use crate::error::Error;
use crate::executor::Executor;
use crate::locate::Leads;
use crate::project::PreparedProject;
use crate::trial::{Trial, TrialResult};
use behaviour::Detours;
pub use behaviour::{Behaviour, Effect};
pub use partial::Partial;
use ranking::Ranking;

/// How many whole probes one [`Findings::confirm_best`] tries, as each costs a build.
const MOST_PROBES_CONFIRMED: usize = 8;

/// A patch that has passed the tests with no shortcut.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Confirmed {
    /// Its edits.
    pub patch: Patch,
    /// Why it has its rank.
    pub appraisal: Appraisal,
    /// What will still fail the test command with it, and is no fault of it.
    pub notices: Vec<String>,
}

/// The patches that have passed in a search, ranked. Workers can share it.
pub struct Findings<'a> {
    ranking: Mutex<Ranking<'a>>,
    leads: Mutex<Leads>,
    detours: Mutex<HashMap<PatchId, Detours>>,
}

impl<'a> Findings<'a> {
    /// It ranks patches by the suspicion of their places and by the clues, among other signs.
    pub fn new(
        program: &'a Program,
        clues: &'a Clues,
        suspicion: HashMap<StatementId, f64>,
    ) -> Self {
        Self {
            ranking: Mutex::new(Ranking::new(program, clues, suspicion)),
            leads: Mutex::default(),
            detours: Mutex::default(),
        }
    }

    /// What the trials say of where the fault is.
    pub fn leads(&self) -> MutexGuard<'_, Leads> {
        self.leads.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps the trial's patch if it is a repair or a partial repair.
    pub fn add(&self, result: &TrialResult) {
        self.leads().add(result);
        self.keep_detours(result.id, &result.verdict);
        if let Some([edit]) = result.patch.as_ref().map(Patch::edits)
            && result.verdict.fixes
        {
            self.ranking().note_fix_of_targets(edit);
        }
        if let Some(patch) = result.partial_repair() {
            self.ranking().keep_partial(patch, &result.verdict);
        }
        match result.repair() {
            Some(patch) if patch.len() > 1 => self.ranking().keep_unminimised(patch.clone()),
            Some(patch) => self.add_minimal(patch.clone(), Effect::from(&result.verdict)),
            None => {}
        }
    }

    /// Keeps a repair from which no edit can be dropped.
    pub fn add_minimal(&self, patch: Patch, effect: Effect) {
        self.ranking().keep_minimal(patch, effect);
    }

    /// Keeps and returns a part of `repair` from which no edit can be dropped, with its effect.
    /// `effect` is that of the whole.
    pub fn minimise(
        &self,
        repair: Trial,
        effect: Effect,
        executor: &mut dyn Executor,
    ) -> Result<(Patch, Effect), Error> {
        let mut effects = HashMap::from([(repair.patch.id(), effect)]);
        let minimal = minimise(&repair.patch, |part| {
            if self.ranking().is_minimal_repair(part) {
                return Ok::<_, Error>(true);
            }
            let verdict = executor.evaluate(&Trial { patch: part.clone(), ..repair.clone() })?;
            effects.insert(part.id(), Effect::from(&verdict));
            self.keep_detours(part.id(), &verdict);
            Ok(verdict.is_repair())
        })?;
        let effect = effects.remove(&minimal.id()).unwrap_or_default();
        self.add_minimal(minimal.clone(), effect);
        Ok((minimal, effect))
    }

    /// Confirms the patches, best first, and returns the first that holds. `rejected` is told what is
    /// wrong with the others, which are dropped.
    pub fn confirm_best(
        &self,
        executor: &mut dyn Executor,
        rejected: &dyn Fn(&Patch, &str),
    ) -> Result<Option<Confirmed>, Error> {
        loop {
            while let Some((patch, appraisal)) = self.best_minimal() {
                match executor.confirm(&patch)? {
                    Confirmation::Repair { notices } => {
                        return Ok(Some(Confirmed { patch, appraisal, notices }));
                    }
                    failure => rejected(&patch, &failure.objection().unwrap_or_default()),
                }
                self.ranking().reject(patch);
            }
            let Some(patch) = self.ranking().last_unminimised().cloned() else { break };
            executor.ensure_prepared(patch.edits())?;
            self.minimise(Trial::new(patch).patiently(), Effect::default(), executor)?;
        }
        for _ in 0..MOST_PROBES_CONFIRMED {
            let Some(probe) = self.ranking().take_probe() else { break };
            if let Some((patch, notices)) = self.confirm_probe(&probe, executor)? {
                let appraisal = self.ranking().keep_minimal(patch.clone(), Effect::default());
                return Ok(Some(Confirmed { patch, appraisal, notices }));
            }
        }
        Ok(None)
    }

    /// The next best safe patch that fixes some targets but not all, minimised. It is not confirmed.
    pub fn take_partial(
        &self,
        executor: &mut dyn Executor,
    ) -> Result<Option<(Patch, Appraisal)>, Error> {
        let Some(best) = self.ranking().take_partial() else { return Ok(None) };
        if best.patch.len() == 1 {
            return Ok(Some((best.patch, best.appraisal)));
        }
        executor.ensure_prepared(best.patch.edits())?;
        let minimal = minimise(&best.patch, |part| {
            let verdict = executor.evaluate(&Trial::asking(part.clone(), Question::Progress))?;
            Ok::<_, Error>(verdict.safe == Some(true) && best.fixed.is_subset(&verdict.fixed))
        })?;
        let appraisal = self.ranking().appraise(&minimal, Effect::default());
        Ok(Some((minimal, appraisal)))
    }

    /// The `most` best repairs that have not been rejected.
    pub fn best(&self, most: usize) -> Vec<(Patch, Appraisal)> {
        self.ranking().best(most)
    }

    /// How each of some repairs behaves beside those before it.
    pub fn behaviours(&self, project: &PreparedProject, best_first: &[&Patch]) -> Vec<Behaviour> {
        let detours = self.detours();
        behaviour::compare(
            project,
            &Vec::from_iter(best_first.iter().map(|&it| (it, detours.get(&it.id())))),
        )
    }

    /// How many repairs it holds.
    pub fn count(&self) -> usize {
        self.ranking().count()
    }

    /// Whether there is a minimal repair that has no caveat, and is more likely right than wrong.
    pub fn is_convincing(&self) -> bool {
        self.ranking()
            .best_minimal()
            .is_some_and(|(_, best)| best.caveat.is_none() && best.score >= 0.0)
    }

    /// For a probe whose minimal part was rejected: the smallest part that is confirmed, if the whole
    /// is, with its notices.
    fn confirm_probe(
        &self,
        probe: &Patch,
        executor: &mut dyn Executor,
    ) -> Result<Option<(Patch, Vec<String>)>, Error> {
        let Confirmation::Repair { mut notices } = executor.confirm(probe)? else {
            return Ok(None);
        };
        let minimal = minimise(probe, |part| {
            if self.ranking().is_rejected(part) {
                return Ok::<_, Error>(false);
            }
            executor.ensure_prepared(probe.edits())?;
            if executor.evaluate(&Trial::new(part.clone()).patiently())?.is_repair()
                && let Confirmation::Repair { notices: of_part } = executor.confirm(part)?
            {
                notices = of_part;
                return Ok(true);
            }
            Ok(false)
        })?;
        Ok(Some((minimal, notices)))
    }

    fn keep_detours(&self, patch: PatchId, verdict: &Verdict) {
        if let Some(detours) = &verdict.detours {
            self.detours().insert(patch, detours.clone());
        }
    }

    fn detours(&self) -> MutexGuard<'_, HashMap<PatchId, Detours>> {
        self.detours.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn best_minimal(&self) -> Option<(Patch, Appraisal)> {
        self.ranking().best_minimal().cloned()
    }

    fn ranking(&self) -> MutexGuard<'_, Ranking<'a>> {
        self.ranking.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
