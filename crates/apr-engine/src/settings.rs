//! Which project to open, and how to run it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use apr_exec::{JobArray, Project, Shard};
use apr_mutate::{Operator, operators};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// Everything that an [`Engine`](crate::Engine) or a [`pool`](crate::pool) needs to know.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The folder, its commands, their confinement, and the flag that interrupts the run.
    pub project: Project,
    /// The files and folders that may be edited, relative to the project. Default: all of it.
    /// Test code is never edited.
    pub sources: Vec<PathBuf>,
    /// Files and folders among `sources` that may not be edited.
    pub excluded: Vec<PathBuf>,
    /// The failing tests to fix. Default: all that fail.
    pub targets: Vec<String>,
    /// How many candidates run at once. Default: one for each core.
    pub jobs: NonZeroUsize,
    /// Wall time, with set-up. Once it has passed, calls fail with an error that
    /// [is a stop](Error::is_stop). Default: 600 s.
    pub time_limit: Duration,
    /// Which edits to try.
    pub operators: Operators,
    /// Build each candidate and run the whole test command, with no shortcut.
    pub plain: bool,
    /// Whether the uncommitted work and the last few commits in git point to suspects, and give
    /// [edits](crate::History). Default: true.
    pub uses_history: bool,
    /// The folder for stored outcomes and the pool. Default: none, so a run stores nothing.
    pub out: Option<PathBuf>,
    /// A folder in which the set-up of a slow Python suite is kept for a day, so that a later run on
    /// the same files runs only the targets before it starts. Default: none.
    pub cache: Option<PathBuf>,
    /// Whether, if a test [has to fail](crate::FailingTests::Required), one that loops in silence for
    /// a few seconds may count as endless before its time limit. Default: true.
    pub guesses_endless_loops: bool,
    /// The names of the files that you write into `out`. They do not count as part of the project,
    /// even if `out` lies inside it.
    pub own_files: &'static [&'static str],
    /// The part of the work that falls to this process. Default: all.
    pub shard: Shard,
    /// Has Slurm do the work. Its command must do the same with one `shard`, and each node must
    /// see `out`.
    pub slurm: Option<JobArray>,
}

impl Settings {
    /// The defaults, for a project in `dir` whose tests the shell text `test` runs.
    pub fn new(dir: impl Into<PathBuf>, test: impl Into<String>) -> Self {
        Self {
            project: Project::new(dir, test),
            sources: Vec::new(),
            excluded: Vec::new(),
            targets: Vec::new(),
            jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            time_limit: Duration::from_secs(600),
            operators: Operators::default(),
            plain: false,
            uses_history: true,
            out: None,
            cache: None,
            guesses_endless_loops: true,
            own_files: &[],
            shard: Shard::WHOLE,
            slurm: None,
        }
    }

    /// Makes the time limit count from `start`.
    pub fn start_clock(&self, start: Instant) {
        self.project.stop.set_deadline(start.checked_add(self.time_limit));
    }

    pub(crate) fn required_out(&self) -> Result<&Path, Error> {
        self.out.as_deref().ok_or(Error::NoFolder)
    }
}

/// Which edits to try.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Operators {
    /// Every operator there is.
    #[default]
    All,
    /// Delete, insert, replace and swap statements.
    Paper,
}

impl Operators {
    /// The operators themselves.
    pub fn list(self) -> Vec<Box<dyn Operator>> {
        match self {
            Self::All => operators::all(),
            Self::Paper => operators::paper(),
        }
    }
}
