//! What the search needs from whatever runs the tests.

use apr_exec::Question;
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

    /// Answers `question`, or returns `None` if the patch does not build. `patient` asks for
    /// wider limits than those that cut an earlier run short.
    fn evaluate(
        &mut self,
        patch: &Patch,
        question: Question,
        patient: bool,
    ) -> Result<Option<Evaluation>, Error>;

    /// Edits at `sites` whose conditions are learnt from how the tests run. It may
    /// [`prepare`](Self::prepare) edits of its own.
    fn learn_conditions(&mut self, _sites: &[StatementId]) -> Result<Vec<Edit>, Error> {
        Ok(Vec::new())
    }

    /// Tests the patch with no shortcut. Returns what is wrong with it, or `None` for a repair.
    fn confirm(&mut self, patch: &Patch) -> Result<Option<String>, Error>;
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

/// A candidate's [verdict](apr_exec::Verdict), with what its coverage showed and what it cost.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evaluation {
    /// The targets pass. False if they were not run.
    pub fixes: bool,
    /// Whether every test that passed before still passes, if that was found out.
    pub safe: Option<bool>,
    /// The targets that pass: a bit for each.
    pub fixed: u64,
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
