//! What the search needs from whatever runs the tests.

use std::collections::BTreeSet;

use apr_exec::{Question, TestId};
use apr_mutate::{Edit, Patch, StatementId};
use serde::{Deserialize, Serialize};

use crate::Error;

/// Runs candidates for a [`Search`](crate::Search). Each worker has one.
pub trait Executor: Send {
    /// What it takes to run `edit` now.
    fn readiness(&self, _edit: &Edit) -> Readiness {
        Readiness::Ready
    }

    /// Gets ready for `edits` in place of earlier ones. Afterwards, the first of them at least is
    /// not [`Readiness::Unprepared`].
    fn prepare(&mut self, _edits: &[Edit]) -> Result<(), Error> {
        Ok(())
    }

    /// Answers the trial's question, or returns `None` if its patch does not build.
    fn evaluate(&mut self, trial: &Trial) -> Result<Option<Evaluation>, Error>;

    /// Edits at `sites` whose conditions are learnt from how the tests run. It may
    /// [`prepare`](Self::prepare) edits of its own.
    fn learn_conditions(&mut self, _sites: &[StatementId]) -> Result<Vec<Edit>, Error> {
        Ok(Vec::new())
    }

    /// The suspects as they rank once these targets count as [fixed](Evaluation::fixed), if it can tell.
    fn suspects_past(&self, _fixed: &BTreeSet<TestId>) -> Option<Vec<(StatementId, f64)>> {
        None
    }

    /// Tests the patch with no shortcut. Returns what is wrong with it, or `None` for a repair.
    fn confirm(&mut self, patch: &Patch) -> Result<Option<String>, Error>;
}

/// A candidate, and what to ask of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// Its edits.
    pub patch: Patch,
    /// Default: whether it is a repair.
    pub question: Question,
    /// Whether it gets wider limits, as after a run that was cut short.
    pub patient: bool,
    /// The targets that a part of it is known to fix. They show no progress.
    pub settled: BTreeSet<TestId>,
}

impl Trial {
    /// Asks whether `patch` is a repair.
    pub fn new(patch: impl Into<Patch>) -> Self {
        Self::asking(patch, Question::Repair)
    }

    /// Asks another question.
    pub fn asking(patch: impl Into<Patch>, question: Question) -> Self {
        Self { patch: patch.into(), question, patient: false, settled: BTreeSet::new() }
    }
}

/// What it takes to run an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// Nothing.
    Ready,
    /// A call to [`Executor::prepare`].
    Unprepared,
    /// A build of its own, every time. It is tried late, and is kept out of the pool.
    NeedsBuild,
    /// Likewise, and that build will probably fail. It is tried after all other single edits.
    Doubtful,
    /// It cannot be run: the compiler has found a wrong name or type in it.
    Invalid,
}

impl Readiness {
    /// Whether the edit can run with no build of its own, now or once it is prepared.
    pub(crate) fn is_switchable(self) -> bool {
        matches!(self, Self::Ready | Self::Unprepared)
    }
}

/// A candidate's [verdict](apr_exec::Verdict), with what its coverage showed and what it cost.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evaluation {
    /// The targets pass. False if they were not run.
    pub fixes: bool,
    /// Whether every test that passed before still passes, if that was found out.
    pub safe: Option<bool>,
    /// The targets that were seen to pass.
    pub fixed: BTreeSet<TestId>,
    /// A target ran differently.
    pub moved_target: bool,
    /// The statements that a target ran, and does not run on the unedited program.
    #[serde(skip)]
    pub opened: Vec<StatementId>,
    /// The share of the passing tests that ran and took another path, if that is known.
    pub disturbance: Option<f64>,
    /// A limit ended a test.
    pub cut_short: bool,
    /// The work that it took, counted in quick tests. It must not depend on the clock.
    pub cost: u64,
}

impl Evaluation {
    /// What stands for a patch that does not build.
    pub(crate) fn unbuilt() -> Self {
        Self { safe: Some(false), cost: 1000, ..Self::default() }
    }

    /// Whether the targets pass, and so does every test that passed before.
    pub fn is_repair(&self) -> bool {
        self.fixes && self.safe == Some(true)
    }
}
