//! Why the engine could not do its work.

use std::io;
use std::path::{Path, PathBuf};

use crate::listing::known_languages;

/// Why a project could not be opened or tested, or a result not be stored. A patch that fails or does
/// not build is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The project could not be built or tested, or has nothing to repair.
    #[error(transparent)]
    Run(#[from] apr_exec::Error),
    /// The source could not be edited.
    #[error(transparent)]
    Edit(#[from] apr_mutate::Error),
    /// A file or folder could not be read or written.
    #[error("cannot use {}: {source}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The output folder could not be written.
    #[error("cannot write to {}: {source}", path.display())]
    Output {
        /// The folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The output folder holds a file that would be overwritten, and is not from an earlier run.
    #[error("{} is not from an earlier run, and would be overwritten", .0.display())]
    ForeignOutput(PathBuf),
    /// A source or an exclusion is not part of the project.
    #[error("{} lies outside the project", .0.display())]
    OutsideProject(PathBuf),
    /// There is no statement that could be edited to any purpose.
    #[error("nothing to edit: {0}")]
    NothingToEdit(String),
    /// The project is in a language that cannot be repaired.
    #[error("this is a {0} project, and only these can be repaired: {known}", known = known_languages())]
    OtherLanguage(&'static str),
    /// The tests do not run the private copy's source.
    #[error(
        "edits have no effect on the tests: they give the same results with every source file broken\n{output}"
    )]
    NoEffect {
        /// The end of the test command's output.
        output: String,
    },
    /// No test passes, so every edit would be safe.
    #[error("no test passes, so nothing can tell a safe edit from another\n{output}")]
    NothingPasses {
        /// The end of the test command's output.
        output: String,
    },
    /// A pool, a shard or a job array was asked for, with no [`out`](crate::Settings::out).
    #[error("there is no output folder to store outcomes in")]
    NoFolder,
    /// A hint is malformed or stale, or reaches outside the project.
    #[error("the hint {name} does not apply: {source}")]
    Hint {
        /// What it was called.
        name: String,
        /// What is wrong with it.
        source: apr_mutate::DiffError,
    },
    /// The output folder holds no pool.
    #[error("there is no pool in {}", .0.display())]
    NoPool(PathBuf),
    /// The pool was built with another seed or other operators, so its order is another.
    #[error("the pool was built with {0}")]
    OtherPool(String),
    /// A shard cannot add to a pool that is out of date.
    #[error("the source, the tests or the commands have changed since the pool was built")]
    StalePool,
    /// A file is not what the patch was made for.
    #[error("{} has changed since the search began, so the patch was not applied", .0.display())]
    Changed(PathBuf),
    /// A file could not be written, so no file was changed.
    #[error("cannot write {}, so the patch was not applied: {source}", path.display())]
    NotApplied {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// Applying a patch failed, and so did putting a file back as it was.
    #[error(
        "the patch could not be applied, and {} could not be put back{}",
        path.display(),
        copy.as_ref().map(|it| format!("; its old text is in {}", it.display())).unwrap_or_default()
    )]
    NotRestored {
        /// The file.
        path: PathBuf,
        /// A copy of its old text, if one could be written.
        copy: Option<PathBuf>,
    },
    /// The output folder, or a file in it, leads out of the project.
    #[error("{} leads outside the project, and the project itself chose it for output", .0.display())]
    OutputOutside(PathBuf),
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }

    /// The workers' results, or else an error. One worker's stop does not hide another's fault.
    pub(crate) fn first_fault<T>(mut results: Vec<Result<T, Self>>) -> Result<Vec<T>, Self> {
        results.sort_by_key(|result| result.as_ref().is_err_and(Self::is_stop));
        results.into_iter().collect()
    }

    /// Whether the time ran out or the work was interrupted.
    pub fn is_stop(&self) -> bool {
        matches!(self, Self::Run(apr_exec::Error::Stopped))
    }
}
