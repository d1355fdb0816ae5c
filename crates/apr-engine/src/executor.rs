//! What a search needs from whatever runs the tests.

use std::collections::BTreeSet;

use apr_exec::{Confirmation, TestId, Verdict};
use apr_mutate::{Edit, Patch, StatementId};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::error::Error;
use crate::trial::Trial;

/// Runs candidates, one at a time. An [`Evaluator`](crate::Evaluator) does so with the real tests.
/// Implement it to run them in another way, or to test a search in memory.
pub trait Executor: Send {
    /// What it takes to run `edit` now.
    fn readiness(&self, _edit: &Edit) -> Readiness {
        Readiness::Ready
    }

    /// Whether all of `edits` are [`Readiness::Ready`].
    fn are_ready(&self, edits: &[Edit]) -> bool {
        edits.iter().all(|edit| self.readiness(edit) == Readiness::Ready)
    }

    /// Gets ready for `edits` in place of earlier ones. Afterwards, the first of them at least is
    /// not [`Readiness::Unprepared`].
    fn prepare(&mut self, _edits: &[Edit]) -> Result<(), Error> {
        Ok(())
    }

    /// Calls [`prepare`](Self::prepare) unless all of `edits` are prepared already.
    fn ensure_prepared(&mut self, edits: &[Edit]) -> Result<(), Error> {
        let is_unprepared = |edit| self.readiness(edit) == Readiness::Unprepared;
        if edits.iter().any(is_unprepared) { self.prepare(edits) } else { Ok(()) }
    }

    /// Hears that each of `edits` will soon be tried alone, so that they can share runs.
    fn look_ahead(&mut self, _edits: &[Edit]) -> Result<(), Error> {
        Ok(())
    }

    /// Answers the trial's question. A patch that does not build gets a verdict that says why.
    fn evaluate(&mut self, trial: &Trial) -> Result<Verdict, Error>;

    /// Tests the patch with no shortcut.
    fn confirm(&mut self, patch: &Patch) -> Result<Confirmation, Error>;

    /// The suspects as they rank once these targets count as [fixed](Verdict::fixed), if it can tell.
    fn suspects_without(&self, _fixed: &BTreeSet<TestId>) -> Option<Vec<(StatementId, f64)>> {
        None
    }
}

/// `size` of the edits that `executor` has ready, drawn evenly and no two at one statement, or as many
/// as there are.
pub fn random_subset(
    edits: &[Edit],
    size: usize,
    executor: &dyn Executor,
    rng: &mut dyn Rng,
) -> Patch {
    let mut ready =
        Vec::from_iter(edits.iter().filter(|it| executor.readiness(it) == Readiness::Ready));
    ready.shuffle(rng);
    let mut patch = Patch::default();
    for edit in ready {
        if patch.len() < size && patch.is_apart_from(edit) {
            patch.put(edit.clone());
        }
    }
    patch
}

/// What it takes to run an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Readiness {
    /// Nothing.
    Ready,
    /// A call to [`Executor::prepare`].
    Unprepared,
    /// A build of its own, every time.
    NeedsBuild,
    /// Likewise, and that build will probably fail.
    Doubtful,
    /// It cannot be run: the compiler has found a wrong name or type in it.
    Invalid,
}

impl Readiness {
    /// Whether the edit can run with no build of its own, now or once it is prepared.
    pub fn can_share_a_build(self) -> bool {
        matches!(self, Self::Ready | Self::Unprepared)
    }
}
