//! What stops a run from giving a verdict.

mod refusal;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub use refusal::Refusal;

/// A fault of the machine or of the project's set-up. What a candidate does is never an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file operation failed.
    #[error("cannot use {}: {source}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A process could not be started, confined or watched.
    #[error("cannot {step}: {source}")]
    Process {
        /// What was being done.
        step: String,
        /// What the system said.
        source: io::Error,
    },
    /// The machine offers no confinement, or not the kind that was asked for.
    #[error("this machine cannot confine the tests: {0}")]
    NoConfinement(String),
    /// The private copies would have to be made inside the project.
    #[error("the temporary folder {} lies inside the project", .0.display())]
    ScratchInsideProject(PathBuf),
    /// A file to be edited is not a regular file of the project.
    #[error("{} is not a regular file inside the project", .0.display())]
    NotInProject(PathBuf),
    /// A stored file cannot be understood. It has been left as it is.
    #[error("{} is damaged: {cause}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A stored file is in a format that this version does not know. It has been left as it is.
    #[error("{} is from a newer version: its format is {version}", path.display())]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// Its format.
        version: u32,
    },
    /// Two journals that were to be merged have different scopes.
    #[error("{} and {} come from different source, tests or settings", .0.display(), .1.display())]
    Mismatch(PathBuf, PathBuf),
    /// A baseline was recalled, and tests no longer do what it says.
    #[error("since the last run, these tests have changed how they behave{}", listed(": ", tests))]
    Stale {
        /// Their names.
        tests: Vec<String>,
    },
    /// Another process is writing a stored file.
    #[error("another run is using {}", .0.display())]
    InUse(PathBuf),
    /// The text does not name a [`Shard`](crate::Shard).
    #[error("`{0}` is not a shard: write K/N, with K from 1 to N")]
    InvalidShard(String),
    /// Slurm refused a job, could not be reached, or ran no task to its end.
    #[error("{0}")]
    Slurm(String),
    /// There is no room left for the private copies, or for stored outcomes.
    #[error("the disk that holds {} is full", .0.display())]
    DiskFull(PathBuf),
    /// The [`Stop`](crate::Stop) was raised, or its deadline passed.
    #[error("stopped before the end")]
    Stopped,
    /// The unedited project does not build.
    #[error("the build fails on the unedited project:\n{output}")]
    BuildFails {
        /// The end of the build's output.
        output: String,
    },
    /// The project's [service](crate::Project::service) fails, or does not go into the background.
    #[error(
        "the service's command must succeed, and leave the server in the background:\n{output}"
    )]
    ServiceFails {
        /// The end of its output.
        output: String,
    },
    /// A compiler, test runner or library that the commands need is not there.
    #[error("`{name}` is not installed, or not where the commands look for it\n{output}")]
    NotInstalled {
        /// The program, module or class.
        name: String,
        /// The end of the command's output.
        output: String,
    },
    /// A build tool would have to download something that the project depends on.
    #[error("`{name}` is not downloaded, and commands run with no network\n{output}")]
    NotDownloaded {
        /// The dependency or toolchain.
        name: String,
        /// What to do about it.
        remedy: &'static str,
        /// The end of the command's output.
        output: String,
    },
    /// The test command refuses some of the unedited code, so it would fail whatever the patch.
    #[error("the test command cannot build a part of the unedited project:\n{output}")]
    TestsDoNotBuild {
        /// What it said of that part.
        output: String,
    },
    /// The test command ran no test.
    #[error("no test found: the test command ran none\n{output}")]
    NoTests {
        /// The end of the command's output.
        output: String,
    },
    /// There is nothing to repair.
    #[error("no test fails ({passing} pass{})", listed("; flaky and left out: ", flaky))]
    NoFailure {
        /// How many tests pass.
        passing: usize,
        /// The tests that fail only by chance.
        flaky: Vec<String>,
    },
    /// Every test that fails was refused something by the sandbox, so the code may be right.
    #[error(
        "the only tests that fail were refused something by the sandbox, so the code may be right{}",
        listed(": ", &Vec::from_iter(tests.iter().map(|(test, cause)| format!("{test} ({cause})"))))
    )]
    OnlyRefused {
        /// Each test, and what it was refused.
        tests: Vec<(String, Refusal)>,
    },
    /// A target names no test.
    #[error("unknown target `{name}`{}", listed("; the failing tests are: ", failing))]
    UnknownTarget {
        /// The name as given.
        name: String,
        /// The tests that do fail.
        failing: Vec<String>,
    },
    /// A target names only tests that pass, are skipped or fail by chance.
    #[error("the target `{name}` does not fail reliably{}", listed("; these do: ", failing))]
    TargetDoesNotFail {
        /// The name as given.
        name: String,
        /// The tests that do fail.
        failing: Vec<String>,
    },
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// `lead` and the first few `names`, or nothing if there are none.
fn listed(lead: &str, names: &[String]) -> String {
    const SHOWN: usize = 10;
    match names.len() {
        0 => String::new(),
        1..=SHOWN => format!("{lead}{}", names.join(", ")),
        all => format!("{lead}{} and {} more", names[..SHOWN].join(", "), all - SHOWN),
    }
}

/// Turns a system error into one that names its file, or the step that failed.
pub(crate) trait Context<T> {
    fn at(self, path: &Path) -> Result<T>;
    fn during(self, step: &str) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(Into::into).map_err(|source| match source.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Error::DiskFull(path.to_owned()),
            _ => Error::File { path: path.to_owned(), source },
        })
    }

    fn during(self, step: &str) -> Result<T> {
        self.map_err(|error| Error::Process { step: step.to_owned(), source: error.into() })
    }
}
