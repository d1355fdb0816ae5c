//! The executor that runs the real tests.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use apr_exec::{
    Candidate, Confirmation, Monitor, NewFunction, Question, Start, TestId, Verdict, Worker,
};
use apr_mutate::{Activation, Edit, Instrumented, Patch, StatementId};

use super::image::{ImageWorker, as_files};
use super::sharing::Shared;
use super::watch::{PATIENT_TIME, Watch};
use crate::disarming::DisarmingCheck;
use crate::error::Error;
use crate::executor::{Executor, Readiness};
use crate::project::PreparedProject;
use crate::trial::Trial;

/// How many edits share a build, where all of them are known beforehand.
const BATCH: usize = 1600;

/// One worker of an [`Engine`](crate::Engine), with its private copy of the project.
///
/// A patch whose edits are all [ready](Executor::readiness) takes the fast path: no build, only the
/// tests that reach it, and none after the first failure. Any other gets a build of its own.
pub struct Evaluator {
    pub(crate) project: Arc<PreparedProject>,
    pub(crate) worker: ImageWorker,
    /// Whether an edit of a script takes effect without a build.
    pub(crate) reloads_work: bool,
    pub(super) disarming_check: DisarmingCheck,
    pub(super) shared: Shared,
}

impl Evaluator {
    /// What a build adds to the [cost](Verdict::cost) of a verdict.
    pub const COST_OF_BUILD: u64 = 1500;

    pub(crate) fn new(project: Arc<PreparedProject>, worker: ImageWorker) -> Self {
        let (disarming_check, shared) = Default::default();
        Self { project, worker, reloads_work: true, disarming_check, shared }
    }

    /// Builds `edits` together, unless the first needs no such build. Returns whether the first is
    /// then ready.
    pub fn prepare_first<'e>(
        &mut self,
        edits: impl IntoIterator<Item = &'e Edit>,
    ) -> Result<bool, Error> {
        let mut edits = edits.into_iter().peekable();
        let Some(&first) = edits.peek() else { return Ok(false) };
        if self.readiness(first) == Readiness::Unprepared {
            self.prepare(&Vec::from_iter(edits.cloned()))?;
        }
        Ok(self.readiness(first) == Readiness::Ready)
    }

    /// Gets ready for the first of `patches`. If that takes a build, the next ones share it.
    pub(crate) fn prepare_next<'p>(
        &mut self,
        mut patches: impl Iterator<Item = &'p Patch>,
    ) -> Result<(), Error> {
        let first = patches.next().map_or(&[][..], Patch::edits);
        if first.iter().any(|edit| self.readiness(edit) == Readiness::Unprepared) {
            let batch = first.iter().chain(patches.flat_map(Patch::edits).take(BATCH));
            self.prepare(&Vec::from_iter(batch.cloned()))?;
        }
        Ok(())
    }

    /// The targets that `patch` fixes with a build of its own, if it breaks and disarms no test.
    pub fn confirm_partial(&mut self, patch: &Patch) -> Result<BTreeSet<TestId>, Error> {
        let verdict = self.evaluate_plainly(&Trial::asking(patch.clone(), Question::Both))?;
        let holds = verdict.safe == Some(true) && self.disarming(patch)?.is_none();
        Ok(if holds { verdict.fixed } else { BTreeSet::new() })
    }

    /// How to run `patch` on the image, unless it needs a build.
    pub(crate) fn activate(&self, patch: &Patch) -> Option<Activation> {
        let program = &self.project.program;
        let is_all_switched = patch.edits().iter().all(|edit| program.needs_switch(edit));
        let image = self.worker.image.as_ref().filter(|_| self.reloads_work || is_all_switched)?;
        image.activate(program, patch)
    }

    pub(super) fn disarming(&mut self, patch: &Patch) -> Result<Option<String>, Error> {
        let mut check = std::mem::take(&mut self.disarming_check);
        let found = check.run(&self.project.clone(), self, patch);
        self.disarming_check = check;
        found
    }

    /// Like [`evaluate`](Executor::evaluate), but a run that is cut short is made again, patiently.
    pub(crate) fn evaluate_fully(&mut self, trial: Trial) -> Result<Verdict, Error> {
        let verdict = self.evaluate(&trial)?;
        if verdict.cut_short { self.evaluate(&trial.patiently()) } else { Ok(verdict) }
    }

    /// Builds the patch by itself, and runs the whole test command.
    pub(crate) fn evaluate_plainly(&mut self, trial: &Trial) -> Result<Verdict, Error> {
        let PreparedProject { program, baseline, .. } = &*self.project;
        let sources = program.apply(&trial.patch)?;
        let files = as_files(&sources);
        let candidate = candidate(&files, trial);
        let mut verdict =
            self.worker.worker.evaluate(baseline, &candidate, trial.question, &mut ())?;
        if verdict.builds() && trial.patch.edits().iter().any(|it| program.needs_switch(it)) {
            verdict.cost += Self::COST_OF_BUILD;
        }
        Ok(verdict)
    }
}

impl Executor for Evaluator {
    fn readiness(&self, edit: &Edit) -> Readiness {
        let lacks_switch = |image: &Instrumented| {
            self.project.program.needs_switch(edit) && !image.has_switch(edit.id())
        };
        match self.worker.unswitchable.get(&edit.id()) {
            Some(readiness) => *readiness,
            None if edit.is_outside() => Readiness::NeedsBuild,
            None if self.worker.image.as_ref().is_some_and(lacks_switch) => Readiness::Unprepared,
            None => Readiness::Ready,
        }
    }

    fn prepare(&mut self, edits: &[Edit]) -> Result<(), Error> {
        let mut seen = HashSet::new();
        let switches = edits.iter().filter(|edit| {
            self.project.program.needs_switch(edit)
                && !edit.is_outside()
                && !self.worker.unswitchable.contains_key(&edit.id())
                && seen.insert(edit.id())
        });
        let switches = switches.cloned().collect();
        self.worker.load(&self.project, switches).map(drop)
    }

    fn look_ahead(&mut self, edits: &[Edit]) -> Result<(), Error> {
        self.share_runs(edits)
    }

    fn evaluate(&mut self, trial: &Trial) -> Result<Verdict, Error> {
        if let Some(verdict) = self.shared.take(trial) {
            return Ok(verdict);
        }
        let Trial { patch, patient, .. } = trial;
        // An edit outside the statements may declare what another edit lacks.
        if !patch.has_outside_edit()
            && let Some(error) =
                patch.edits().iter().find_map(|it| self.worker.errors.get(&it.id()))
        {
            return Ok(Verdict::does_not_build(error));
        }
        let (Some(activation), Some(image)) = (self.activate(patch), &self.worker.image) else {
            return self.evaluate_plainly(trial);
        };
        let mut watch = Watch::new(&self.project.profile, image, &activation, patch, *patient);
        watch.limits_loops = trial.limits_loops;
        let tests = trial.tests.clone().or_else(|| self.project.tests_reaching(patch));
        let tests = tests.as_deref();
        let run = ImageRun { project: &self.project, trial, activation: &activation, tests };
        let verdict = run.evaluate(&mut self.worker.worker, &mut watch)?;
        Ok(if verdict.builds() { watch.complete(verdict) } else { verdict })
    }

    fn confirm(&mut self, patch: &Patch) -> Result<Confirmation, Error> {
        if let Some(reason) = self.disarming(patch)? {
            return Ok(Confirmation::Fails { reason });
        }
        let sources = self.project.program.apply(patch)?;
        Ok(self.worker.worker.confirmation(&self.project.baseline, &as_files(&sources))?)
    }

    fn suspects_without(&self, fixed: &BTreeSet<TestId>) -> Option<Vec<(StatementId, f64)>> {
        self.project.suspects_without(fixed)
    }
}

/// A trial that is to run on an image.
pub(super) struct ImageRun<'a> {
    pub project: &'a PreparedProject,
    pub trial: &'a Trial,
    pub activation: &'a Activation,
    /// `None` stands for all.
    pub tests: Option<&'a [TestId]>,
}

impl ImageRun<'_> {
    pub fn evaluate(
        &self,
        worker: &mut Worker,
        monitor: &mut dyn Monitor,
    ) -> Result<Verdict, Error> {
        let Self { project, trial, activation, tests } = *self;
        let reloads = activation.reloads.iter().flatten().map(|new| NewFunction {
            path: &new.path,
            name: &new.name,
            line: new.line,
            source: &new.source,
        });
        let (files, reloads) = (as_files(&activation.files), Vec::from_iter(reloads));
        let mut places = trial.patch.edits().iter().flat_map(Edit::statements);
        let is_warm = activation.reloads.is_some()
            && !places.any(|at| project.profile.coverage.at_startup(at));
        let mut candidate = candidate(&files, trial);
        candidate.start = if is_warm { Start::Warm } else { Start::Fresh };
        candidate.reloads = &reloads;
        candidate.reach = tests;
        candidate.settled = Some(&trial.settled);
        Ok(worker.evaluate(&project.baseline, &candidate, trial.question, monitor)?)
    }
}

fn candidate<'a>(files: &'a [apr_exec::File<'a>], trial: &Trial) -> Candidate<'a> {
    let mut candidate = Candidate::new(files);
    candidate.patience = if trial.patient { PATIENT_TIME } else { 1 };
    candidate
}
