//! The executor that runs real tests: `apr-mutate`'s instrumentation on `apr-exec`'s workers.

mod classify;
mod compare;
mod conditions;
mod disarming;
mod image;
mod profile;
mod setup;
mod unreachable;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use apr_exec::{
    Baseline, Candidate, File, Monitor, Question, Reload, Start, TestId, Verdict, Worker,
};
use apr_mutate::{
    Activation, Edit, EditId, Instrumented, Operator, Patch, PatchId, SourceFile, StatementId,
    operators,
};

pub use compare::{Comparison, compare_paths};
pub(crate) use setup::{Failures, Ground};

use crate::{Error, Evaluation, Executor, Operators, Readiness, Trial};

/// Beside that of [`Start::Build`], for an edit of a compiled language.
const COST_OF_COMPILING: u64 = 1500;

/// A worker, with the image that it holds.
pub(crate) struct Bench {
    worker: Worker,
    image: Option<Instrumented>,
    /// Edits that can have no switch, and what they need instead.
    unswitchable: HashMap<EditId, Readiness>,
    /// The first statements of the functions that are known to be the tests' checks, with the reason.
    checks: HashMap<StatementId, String>,
    /// The patches that are known to disarm the tests, with the reason.
    disarming: Vec<(Patch, String)>,
    /// What will still fail the test command with each confirmed patch, and is no fault of it.
    pub notices: HashMap<PatchId, Vec<String>>,
    /// How long each attempt at an image took.
    pub builds: Vec<Duration>,
}

/// The [`Executor`] that runs real tests: one [`Bench`] on the shared [`Ground`].
pub(crate) struct Engine<'a> {
    pub ground: &'a Ground,
    pub bench: &'a mut Bench,
}

impl Ground {
    pub fn engines<'a>(&'a self, benches: &'a mut [Bench]) -> Vec<Engine<'a>> {
        benches.iter_mut().map(|bench| Engine { ground: self, bench }).collect()
    }

    /// The only tests that can notice `patch`, or `None` for all.
    pub fn reach(&self, patch: &Patch) -> Option<Vec<TestId>> {
        self.profile.reach(patch.edits().iter().flat_map(Edit::statements))
    }

    /// Likewise for any edit of a statement.
    pub fn reach_of(&self, statement: StatementId) -> Option<Vec<TestId>> {
        self.profile.reach([statement])
    }
}

impl Operators {
    pub(crate) fn list(self) -> Vec<Box<dyn Operator>> {
        match self {
            Self::All => operators::all(),
            Self::Paper => operators::paper(),
        }
    }
}

impl Engine<'_> {
    /// How to run `patch` on the image, unless it needs a build.
    fn activate(&self, patch: &Patch) -> Option<Activation> {
        let Ground { program, reloads_work, .. } = self.ground;
        let is_all_switched = patch.edits().iter().all(|edit| program.needs_switch(edit));
        let image = self.bench.image.as_ref().filter(|_| *reloads_work || is_all_switched)?;
        image.activate(program, patch)
    }

    /// Like [`evaluate`](Executor::evaluate), but where tests run one at a time, only `tests` do.
    pub fn evaluate_on(
        &mut self,
        tests: Option<Vec<TestId>>,
        trial: &Trial,
    ) -> Result<Option<Evaluation>, Error> {
        let Trial { patch, patient, .. } = trial;
        if patch.edits().iter().any(|edit| self.readiness(edit) == Readiness::Invalid) {
            return Ok(None);
        }
        let (Some(activation), Some(image)) = (self.activate(patch), &self.bench.image) else {
            return self.evaluate_plainly(trial);
        };
        let run = Run { trial, activation: &activation, reach: tests };
        let mut watch = self.ground.profile.watch(image, &activation, *patient).comparing(patch);
        let verdict = run.judge(self.ground, &mut self.bench.worker, &mut watch)?;
        Ok(verdict.map(|verdict| watch.complete(evaluation(verdict, &self.ground.baseline, 0))))
    }

    /// Builds, unless the first of `edits` needs no build. Returns whether it can then run with none.
    pub fn make_ready<'e>(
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

    /// The targets that `patch` fixes with a build of its own, if it breaks and disarms no test.
    pub fn confirm_partial(&mut self, patch: &Patch) -> Result<BTreeSet<TestId>, Error> {
        let found = self.evaluate_plainly(&Trial::asking(patch.clone(), Question::Both))?;
        match found.filter(|found| found.safe == Some(true)) {
            Some(found) if self.disarming(patch)?.is_none() => Ok(found.fixed),
            _ => Ok(BTreeSet::new()),
        }
    }

    fn evaluate_plainly(&mut self, trial: &Trial) -> Result<Option<Evaluation>, Error> {
        let Trial { patch, question, patient, .. } = trial;
        let Ground { program, baseline, .. } = self.ground;
        let sources = program.apply(patch)?;
        let files = as_files(&sources);
        let mut candidate = Candidate::new(&files);
        candidate.patience = patience(*patient);
        let verdict = self.bench.worker.judge(baseline, &candidate, *question, &mut ())?;
        let is_compiled = patch.edits().iter().any(|edit| program.needs_switch(edit));
        Ok(verdict.map(|verdict| {
            evaluation(verdict, baseline, if is_compiled { COST_OF_COMPILING } else { 0 })
        }))
    }
}

impl Executor for Engine<'_> {
    fn readiness(&self, edit: &Edit) -> Readiness {
        let lacks_switch = |image: &Instrumented| {
            self.ground.program.needs_switch(edit) && !image.has_switch(edit.id())
        };
        match self.bench.unswitchable.get(&edit.id()) {
            Some(readiness) => *readiness,
            None if self.bench.image.as_ref().is_some_and(lacks_switch) => Readiness::Unprepared,
            None => Readiness::Ready,
        }
    }

    fn prepare(&mut self, edits: &[Edit]) -> Result<(), Error> {
        let Ground { program, baseline, profile, bare, .. } = self.ground;
        let switches = edits.iter().filter(|edit| {
            program.needs_switch(edit) && !self.bench.unswitchable.contains_key(&edit.id())
        });
        self.bench.load(program, baseline, profile, switches.cloned().collect(), &mut bare.clone())
    }

    fn evaluate(&mut self, trial: &Trial) -> Result<Option<Evaluation>, Error> {
        self.evaluate_on(self.ground.reach(&trial.patch), trial)
    }

    fn learn_conditions(&mut self, sites: &[StatementId]) -> Result<Vec<Edit>, Error> {
        self.learn_at(sites)
    }

    fn suspects_past(&self, fixed: &BTreeSet<TestId>) -> Option<Vec<(StatementId, f64)>> {
        let Ground { program, baseline, profile, clues, .. } = self.ground;
        let mut ranked = profile.suspects_past(baseline, fixed)?;
        clues.weigh(program, &mut ranked);
        Some(ranked)
    }

    fn confirm(&mut self, patch: &Patch) -> Result<Option<String>, Error> {
        if let Some(how) = self.disarming(patch)? {
            return Ok(Some(how));
        }
        let sources = self.ground.program.apply(patch)?;
        let Bench { worker, notices, .. } = self.bench;
        let confirmed = worker.confirm_with_notices(&self.ground.baseline, &as_files(&sources))?;
        Ok(confirmed.map(|found| notices.insert(patch.id(), found)).err())
    }
}

/// A patch that is to run on an image.
struct Run<'a> {
    trial: &'a Trial,
    activation: &'a Activation,
    reach: Option<Vec<TestId>>,
}

impl Run<'_> {
    fn judge(
        &self,
        ground: &Ground,
        worker: &mut Worker,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Verdict>, Error> {
        let Trial { patch, question, patient, settled } = self.trial;
        let files = as_files(&self.activation.files);
        let reloads = self.activation.reloads.iter().flatten();
        let reloads: Vec<_> = reloads
            .map(|new| Reload {
                path: &new.path,
                name: &new.name,
                line: new.line,
                source: &new.source,
            })
            .collect();
        let is_warm = self.activation.reloads.is_some() && !ground.profile.runs_at_startup(patch);
        let mut candidate = Candidate::new(&files);
        candidate.start = if is_warm { Start::Warm } else { Start::Fresh };
        (candidate.reloads, candidate.reach, candidate.patience) =
            (&reloads, self.reach.as_deref(), patience(*patient));
        candidate.settled = Some(settled);
        Ok(worker.judge(&ground.baseline, &candidate, *question, monitor)?)
    }
}

/// How much more time a second look is given.
fn patience(is_patient: bool) -> u32 {
    if is_patient { 4 } else { 1 }
}

/// Rough, and counted in quick tests. It only shares out the work, so it need not be exact.
fn cost(verdict: &Verdict, baseline: &Baseline) -> u64 {
    let tests = verdict.tests_run as u64;
    match verdict.start {
        _ if tests == 0 => 0,
        Start::Warm if baseline.starts_each_test() => 2 + 3 * tests,
        Start::Warm => 10 + tests,
        Start::Command => 20 + tests,
        Start::Fresh => 150 + tests,
        Start::Build => 500 + tests,
    }
}

fn evaluation(verdict: Verdict, baseline: &Baseline, extra_cost: u64) -> Evaluation {
    Evaluation {
        fixes: verdict.fixes == Some(true),
        safe: verdict.safe,
        moved_target: verdict.moved_target,
        opened: Vec::new(),
        disturbance: None,
        cut_short: verdict.cut_short,
        cost: extra_cost + cost(&verdict, baseline),
        fixed: verdict.fixed,
    }
}

fn as_files(sources: &[SourceFile]) -> Vec<File<'_>> {
    sources.iter().map(|source| File { path: &source.path, bytes: &source.bytes }).collect()
}
