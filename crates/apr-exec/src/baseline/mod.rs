//! What is known of the unedited project: its tests, what each does, and how long they take.
//!
//! Nothing here runs a command. `judge/` measures a [`Baseline`] with workers, and adds to it.

mod bounds;
mod history;
mod kept;
mod learn;
mod read;
mod run;
mod targets;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

pub(crate) use history::{Needs, Role, TestHistory, TestRecord};
pub use kept::KeptBaseline;
pub(crate) use run::{Observation, Run};

use crate::candidate::Start;
use crate::error::Refusal;
use crate::results::{FailureText, Outcome, PrintedFailures, Suite, TestId};
use crate::runner::Runner;
use crate::runner::harness::Harness;
use crate::sandbox::lock;

/// The tests of a project, and what each does before any edit.
///
/// Workers share one. It goes on learning from them which tests are flaky, which depend on
/// others, and which are likeliest to fail.
#[derive(Debug)]
pub struct Baseline {
    pub(crate) suite: Suite,
    history: Mutex<TestHistory>,
    pub(crate) runner: Option<&'static Runner>,
    pub(crate) harness: Option<Arc<dyn Harness>>,
    /// The [own part](crate::sandbox::PrivateFolders::own_part) of the paths of the worker that
    /// found the harness. Each other worker puts its own in that place.
    pub(crate) harness_origin: String,
    /// The library that lets a test program be forked for each run.
    pub(crate) fork_server: Option<PathBuf>,
    /// Why the tests cannot be run one at a time, if their runner usually can.
    pub(crate) no_harness_reason: Option<String>,
    pub(crate) start: Start,
    /// See [`Evidence::listed`](crate::results::Evidence::listed).
    listed: Vec<String>,
    /// Whether failing tests become targets.
    pub(crate) is_for_repair: bool,
    /// If there are any, tests that they do not name may fail.
    pub(crate) named_targets: Vec<String>,
    /// The test that stands for the command's status, where no other test accounts for that.
    pub(crate) command_test: Option<TestId>,
    test_code: BTreeSet<PathBuf>,
    pub(crate) refused: BTreeMap<TestId, Refusal>,
    /// The most time and output that the test command has taken.
    pub(crate) duration: Duration,
    output_len: usize,
    output_limit: usize,
    hangs: bool,
    tail: String,
    failure_text: FailureText,
    printed_failures: PrintedFailures,
    pub(crate) to_keep: Option<KeptBaseline>,
    /// Whether only its targets have been run by this process.
    pub(crate) is_recalled: bool,
}

impl Baseline {
    /// Every test that the runner reported, whatever it did.
    pub fn tests(&self) -> Vec<TestId> {
        self.suite.ids().collect()
    }

    /// The tests that fail, and that a repair must fix.
    pub fn targets(&self) -> Vec<TestId> {
        self.history().with_role(Role::Target)
    }

    /// The tests that a repair must not break.
    pub fn passing(&self) -> Vec<TestId> {
        self.history().tests(|record| matches!(record.role, Role::Passing | Role::Hidden))
    }

    /// The tests seen so far to both pass and fail on the unedited program. They decide nothing.
    pub fn flaky(&self) -> Vec<TestId> {
        self.history().with_role(Role::Flaky)
    }

    /// The failing tests that are not targets, and that the sandbox refused something that the user
    /// may do. They may well pass for the user, and they check no patch.
    pub fn refused(&self) -> Vec<(TestId, Refusal)> {
        self.refused.clone().into_iter().collect()
    }

    /// The tests that skip themselves or are expected to fail. They check no patch.
    pub fn skipped(&self) -> Vec<TestId> {
        self.history().tests(|record| record.usual.outcome == Outcome::Skipped)
    }

    /// The tests' names as their runner prints them.
    pub fn names(&self, tests: &[TestId]) -> Vec<String> {
        tests.iter().filter_map(|test| self.suite.names.get(test.0).cloned()).collect()
    }

    /// Whether the runner found tests defined in this file of the project.
    pub fn is_test_code(&self, path: &Path) -> bool {
        self.test_code.contains(path)
    }

    /// The runner that reports each test, or `None` if the whole command counts as one test.
    pub fn runner(&self) -> Option<&'static str> {
        self.runner.map(|runner| runner.name)
    }

    /// How candidates run at `start`: `forked`, `direct` or `warm-jvm` for single
    /// tests, `prebuilt` for the test command on an image, or `plain`.
    pub fn path(&self, start: Start) -> &'static str {
        match (start, &self.harness) {
            (Start::Warm | Start::Fresh, Some(harness)) => harness.name(),
            (Start::Build, _) => "plain",
            _ => "prebuilt",
        }
    }

    /// Whether a target passes on nothing but a status of zero, which an early exit also gives.
    pub fn trusts_exit_status(&self) -> bool {
        let is_trusting =
            |test| self.runner.is_some_and(|runner| (runner.trusts_exit_status)(self.name(test)));
        self.command_test.is_some() || self.targets().into_iter().any(is_trusting)
    }

    /// Whether the unedited tests had to be killed.
    pub fn hangs(&self) -> bool {
        self.hangs
    }

    /// The last lines that the test command printed, set off for quoting in a message.
    pub fn output_tail(&self) -> &str {
        &self.tail
    }

    /// What the targets said when they failed, with any stack traces. Its line numbers are those of
    /// the unedited files.
    pub fn failure_text(&self) -> String {
        self.failure_of(&self.targets())
    }

    /// What some of the failing tests said. See [`failure_text`](Self::failure_text).
    pub fn failure_of(&self, tests: &[TestId]) -> String {
        let others =
            self.history().tests(|it| it.usual.failed() && !tests.contains(&it.usual.test));
        self.failure_text.of(&self.names(tests), &self.names(&others))
    }

    /// The variables where the targets failed, outermost first, and their exceptions. Each name comes with
    /// that of its type, and then those of the type's bases. Only Python's runners tell this.
    pub fn types_at_failure(&self) -> Vec<(String, Vec<String>)> {
        self.failure_text.types_of(&self.names(&self.targets()))
    }

    /// Whether a test behaves differently alone than in the whole suite.
    pub fn needs_others(&self, test: TestId) -> bool {
        self.history().records.get(test.0).is_some_and(|record| record.needs != Needs::Nothing)
    }

    /// The other tests that have to run first, for a target to fail as it does in the whole suite.
    pub fn before_targets(&self) -> Vec<TestId> {
        let targets = self.targets();
        let mut plan = self.history().plan(&targets);
        plan.retain(|test| targets.binary_search(test).is_err());
        plan
    }

    /// The quickest start that this project's tests allow. A [`survey`](Self::survey) may raise it.
    pub fn start(&self) -> Start {
        self.start
    }

    pub(crate) fn name(&self, test: TestId) -> &str {
        &self.suite.names[test.0]
    }

    /// Whether `test` is where the unedited tests hang, or lies behind that. To rerun it takes long.
    pub(crate) fn hangs_in(&self, test: TestId) -> bool {
        self.hangs && self.history()[test].crashes()
    }

    pub(crate) fn history(&self) -> MutexGuard<'_, TestHistory> {
        lock(&self.history)
    }

    /// See [`Harness::loads_files`].
    pub(crate) fn loads_files(&self) -> bool {
        self.harness.as_ref().is_some_and(|harness| harness.loads_files())
    }

    /// The start of the server that runs a candidate with this one. Only forks need two servers.
    pub(crate) fn server_for(&self, start: Start) -> Start {
        if self.forks() { start } else { Start::Warm }
    }

    /// See [`Harness::forks`].
    pub(crate) fn forks(&self) -> bool {
        self.harness.as_ref().is_some_and(|harness| harness.forks())
    }
}
