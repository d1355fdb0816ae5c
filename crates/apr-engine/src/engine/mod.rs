//! An open project with its workers.

mod cache;
mod compare;
mod setup;
mod survey;

use std::sync::Arc;
use std::time::{Duration, Instant};

use apr_exec::{Confinement, Confirmation, Question, Start, Verdict, Workspace, in_parallel};
use apr_mutate::{Edit, Patch};

use crate::error::Error;
use crate::evaluate::{Evaluator, Team};
use crate::event::Listener;
use crate::executor::Executor;
use crate::project::PreparedProject;
use crate::settings::Settings;
use crate::trial::Trial;
pub use compare::{Comparison, compare_paths};

/// What becomes of the tests that fail on the unedited project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailingTests {
    /// They are the targets, and there must be one.
    Required,
    /// They are the targets, if there are any.
    Allowed,
    /// They are left out, so there is no target.
    Ignored,
}

/// A project that has been built, tested and measured once, and can now judge patches fast.
///
/// The project itself is never written. See [the crate](crate) for an example.
pub struct Engine {
    project: Arc<PreparedProject>,
    /// At least one.
    evaluators: Vec<Evaluator>,
    pub(crate) workspace: Workspace,
    /// The quickest start that candidates get.
    start: Start,
}

impl Engine {
    /// Opens a project, whether or not a test fails. The time limit counts from here.
    pub fn open(settings: &Settings, tell: Listener) -> Result<Self, Error> {
        Self::open_with(settings, FailingTests::Allowed, Instant::now(), tell)
    }

    /// Likewise, but says what becomes of the tests that fail, and when the time limit began.
    pub fn open_with(
        settings: &Settings,
        failing: FailingTests,
        started: Instant,
        tell: Listener,
    ) -> Result<Self, Error> {
        settings.start_clock(started);
        Self::set_up(settings, failing, tell)
    }

    /// The source, the tests and the suspects. It can be held while the engine works.
    pub fn project(&self) -> Arc<PreparedProject> {
        self.project.clone()
    }

    /// The verdict on each patch, in order. The workers share them out, and build them in batches.
    ///
    /// A run that a limit cuts short is made again with wider limits. A verdict takes shortcuts, so
    /// [`confirm`](Self::confirm) a patch before you accept it.
    pub fn evaluate(
        &mut self,
        patches: &[Patch],
        question: Question,
    ) -> Result<Vec<Verdict>, Error> {
        self.share_out(patches, |evaluator, own| {
            if matches!(question, Question::Repair | Question::Progress) {
                evaluator.look_ahead(&single_edits(&own))?;
            }
            let evaluate = |position: usize| {
                evaluator.prepare_next(own[position..].iter().copied())?;
                evaluator.evaluate_fully(Trial::asking(own[position].clone(), question))
            };
            (0..own.len()).map(evaluate).collect()
        })
    }

    /// Deals the items out to the workers in turn, and returns their results in the items' order.
    pub(crate) fn share_out<T: Sync, R: Send>(
        &mut self,
        items: &[T],
        work: impl Fn(&mut Evaluator, Vec<&T>) -> Result<Vec<R>, Error> + Sync,
    ) -> Result<Vec<R>, Error> {
        let lanes = self.evaluators.len();
        let by_lane = in_parallel(&mut self.evaluators, |lane, evaluator| {
            work(evaluator, items.iter().skip(lane).step_by(lanes).collect()).map(Vec::into_iter)
        });
        let mut by_lane = Error::first_fault(by_lane)?;
        Ok((0..items.len()).filter_map(|position| by_lane[position % lanes].next()).collect())
    }

    /// Tests a patch with no shortcut: it must not disarm the tests, and must pass them all twice on
    /// a clean copy, with the project's own commands.
    pub fn confirm(&mut self, patch: &Patch) -> Result<Confirmation, Error> {
        let (first, others) = self.evaluators.split_at_mut(1);
        Team::new(&mut first[0], others).confirm(patch)
    }

    /// The workers, for a search that chooses each patch from the verdicts so far. There is one for
    /// each job, or only one if the tests cannot run side by side.
    pub fn evaluators(&mut self) -> &mut [Evaluator] {
        &mut self.evaluators
    }

    /// How many workers there are.
    pub fn jobs(&self) -> usize {
        self.evaluators.len()
    }

    /// How candidates are confined.
    pub fn confinement(&self) -> Confinement {
        self.workspace.confinement()
    }

    /// How candidates run: `forked`, `direct`, `warm-jvm`, `prebuilt` or `plain`.
    pub fn path_name(&self) -> &'static str {
        self.project.baseline.path(self.start)
    }

    /// How long each batch of edits took to build, with the attempts that the compiler refused.
    pub fn build_times(&self) -> Vec<Duration> {
        self.evaluators.iter().flat_map(|it| &it.worker.build_times).copied().collect()
    }
}

/// The edit of each patch that has only one.
fn single_edits(patches: &[&Patch]) -> Vec<Edit> {
    patches.iter().filter(|patch| patch.len() == 1).flat_map(|it| it.edits()).cloned().collect()
}
