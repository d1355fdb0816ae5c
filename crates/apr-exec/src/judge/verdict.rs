//! What a worker is asked about a candidate, and what it answers.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::candidate::Start;
use crate::results::TestId;

/// What has to be found out about a candidate. Each is settled by its first failing test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// Do the targets pass and, if they do, every test that passed before?
    Repair,
    /// Does any of a few sampled targets pass and, if so, every test that passed before? If both
    /// hold, every target is run for [`Verdict::fixed`], unless several crash or hang.
    Progress,
    /// Does every test that passed before still pass?
    Safety,
    /// Progress and safety, whatever the targets do.
    Both,
}

/// What the build and the tests said of a candidate. It may answer more than was asked.
///
/// ```
/// use apr_exec::Verdict;
///
/// let mut verdict = Verdict::new(true, Some(true));
/// assert!(verdict.is_repair());
/// verdict.safe = Some(false);
/// assert!(!verdict.is_repair());
/// assert!(!Verdict::does_not_build("a.c:3: expected `;`").builds());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// If the candidate does not build, the last lines that the build printed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build_error: Option<String>,
    /// Every target passes. False if they were not run.
    pub fixes: bool,
    /// Whether every test that passed before still passes, if that was found out.
    pub safe: Option<bool>,
    /// The targets that were seen to pass.
    pub fixed: BTreeSet<TestId>,
    /// The first test that was seen to fail and had to pass. It is not serialised.
    #[serde(skip)]
    pub failed: Option<TestId>,
    /// A target passes, or fails in another way than it did.
    pub moved_target: bool,
    /// The numbers of the statements that a target ran, and does not run on the unedited program.
    /// A worker leaves this for the caller to fill in from its coverage. It is not serialised.
    #[serde(skip)]
    pub opened: Vec<usize>,
    /// The share of the passing tests that ran and took another path. The caller fills this in too.
    pub disturbance: Option<f64>,
    /// For a repair, how many statements some test used to run, and none does now. The caller fills this in too.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub left_unrun: usize,
    /// For a repair, if it is known: each test, with the number of each statement that it runs only with the
    /// candidate or only without. The caller fills this in too. It is not serialised.
    #[serde(skip)]
    pub detours: Option<BTreeSet<(TestId, usize)>>,
    /// A test was killed for its time, output, memory or tasks, or a flaky test crashed the run.
    pub cut_short: bool,
    /// A rough count of the work that it took, in quick tests. It does not depend on the clock.
    pub cost: u64,
    /// The start that was used. It is not serialised.
    #[serde(skip)]
    pub start: Start,
    /// How many tests ran. It is not serialised.
    #[serde(skip)]
    pub tests_run: usize,
    /// How often tests were started for it, with the unedited runs that checked a failure. It is not
    /// serialised.
    #[serde(skip)]
    pub runs: u64,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Verdict {
    /// The verdict on a candidate that builds. Its other fields can then be assigned.
    pub fn new(fixes: bool, safe: Option<bool>) -> Self {
        Self { fixes, safe, ..Self::default() }
    }

    /// The verdict on a candidate that does not build. It is not safe, and costs a failed build.
    pub fn does_not_build(reason: impl Into<String>) -> Self {
        Self { build_error: Some(reason.into()), cost: 1000, ..Self::new(false, Some(false)) }
    }

    /// Whether the candidate builds.
    pub fn builds(&self) -> bool {
        self.build_error.is_none()
    }

    /// Whether the targets pass, and so does every test that passed before.
    pub fn is_repair(&self) -> bool {
        self.fixes && self.safe == Some(true)
    }
}

/// What the user's own commands said of edited files, on a clean copy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confirmation {
    /// The targets pass, and so does every test that passed before.
    Repair {
        /// A sentence for each thing that still fails the test command but does not count against
        /// the repair: a test that passes though it is marked as expected to fail, or a gate such
        /// as a coverage threshold.
        notices: Vec<String>,
    },
    /// The build fails.
    DoesNotBuild {
        /// The last lines that it printed.
        output: String,
    },
    /// A test or the test command fails.
    Fails {
        /// Which, as a sentence.
        reason: String,
    },
}

impl Confirmation {
    /// What is wrong with the files, or `None` for a repair.
    pub fn objection(&self) -> Option<String> {
        match self {
            Self::Repair { .. } => None,
            Self::DoesNotBuild { output } => Some(format!("it does not build:\n{output}")),
            Self::Fails { reason } => Some(reason.clone()),
        }
    }
}
