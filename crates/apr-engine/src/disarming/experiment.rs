//! Running the tests with a fault, each combination once and within a limit of time.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use apr_exec::{Question, TestId};
use apr_mutate::{Edit, Patch, PatchId};

use crate::error::Error;
use crate::executor::{Executor, Readiness};
use crate::project::Profile;
use crate::trial::Trial;

/// No run begins after this long, so that a slow suite still gets its patch confirmed.
const MOST_TIME: Duration = Duration::from_secs(20);

/// The tests that have to pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tests {
    All,
    /// The targets, and the [`Users`](Self::Users).
    Near,
    /// Those that passed on the unedited program.
    Passing,
    /// Those of them that run a function which the patch changes.
    Users,
}

pub(super) struct Experiment<'a> {
    executor: &'a mut dyn Executor,
    profile: &'a Profile,
    /// The tests that run a changed function, or `None` for all.
    users: Option<Vec<TestId>>,
    known: HashMap<(PatchId, Tests), Option<bool>>,
    started: Instant,
}

impl<'a> Experiment<'a> {
    pub fn new(
        executor: &'a mut dyn Executor,
        profile: &'a Profile,
        users: Option<Vec<TestId>>,
    ) -> Self {
        Self { executor, profile, users, known: HashMap::new(), started: Instant::now() }
    }

    /// Whether the tests pass with `edit` on top of `base`, or `None` if that cannot be told.
    pub fn passes(
        &mut self,
        tests: Tests,
        base: &[Edit],
        edit: &Edit,
    ) -> Result<Option<bool>, Error> {
        let Ok(both) = Patch::new(base.iter().chain([edit]).cloned()) else { return Ok(None) };
        let key = (both.id(), tests);
        if let Some(known) = self.known.get(&key) {
            return Ok(*known);
        }
        if self.is_late() || self.executor.readiness(edit) != Readiness::Ready {
            return Ok(None);
        }
        let mut run = self.profile.tests_reaching(edit.statements());
        if let Some(users) =
            self.users.as_ref().filter(|_| matches!(tests, Tests::Users | Tests::Near))
        {
            run.get_or_insert_with(|| users.clone()).retain(|it| users.binary_search(it).is_ok());
        }
        let has_targets = matches!(tests, Tests::All | Tests::Near);
        let question = if has_targets { Question::Repair } else { Question::Safety };
        let verdict =
            self.executor.evaluate(&Trial { tests: run, ..Trial::asking(both, question) })?;
        let passed = verdict.safe == Some(true) && (verdict.fixes || !has_targets);
        let is_clear = verdict.builds() && !verdict.cut_short;
        Ok(*self.known.entry(key).or_insert(is_clear.then_some(passed)))
    }

    pub fn is_late(&self) -> bool {
        self.started.elapsed() > MOST_TIME
    }
}
