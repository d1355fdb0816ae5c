//! A baseline in a form that can be stored, so that a later run need not run the whole suite again.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Baseline, Needs, Role};
use crate::candidate::Start;
use crate::error::{Error, Result};
use crate::results::CommandOutput;

/// What [`Baseline::recall`] needs, from [`Baseline::to_keep`]. It holds all that the tests printed.
///
/// It notices a change of any module that the tests imported, and of the installed packages. The
/// caller must see to the project's other files, its commands, its targets and the environment.
#[derive(Debug, Serialize, Deserialize)]
pub struct KeptBaseline {
    pub(crate) first_run: CommandOutput,
    pub(crate) project_dir: PathBuf,
    imports: Vec<(PathBuf, Option<Stamp>)>,
    /// What the survey found of each test.
    tests: Vec<(Duration, Needs)>,
}

/// A file's size, and the time of its last change of any kind.
type Stamp = (u64, i64, i64);

/// A record from a plug-in.
#[derive(Deserialize)]
struct Imports {
    imports: Vec<PathBuf>,
}

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|found| (found.size(), found.ctime(), found.ctime_nsec()))
}

impl KeptBaseline {
    /// Returns `None` unless the run says what it has imported. Files in `scratch` do not count.
    pub(crate) fn new(
        first_run: CommandOutput,
        project_dir: &Path,
        scratch: &Path,
    ) -> Option<Self> {
        let Imports { imports } = first_run.evidence().records().next()?;
        let imports = imports.into_iter().filter(|path| !path.starts_with(scratch));
        let imports = imports.map(|path| (path.clone(), stamp(&path))).collect();
        Some(Self { first_run, project_dir: project_dir.into(), imports, tests: Vec::new() })
    }

    /// Whether all that the tests imported is as it was.
    pub fn is_current(&self) -> bool {
        self.imports.iter().all(|(path, then)| stamp(path) == *then)
    }
}

impl Baseline {
    /// What a later run can [recall](Self::recall), once, after a [survey](Self::survey).
    ///
    /// Only a plain case is kept: a slow suite in Python, whose tests run in warm forks, and in which
    /// every failing test is a target that fails by itself.
    pub fn to_keep(&mut self) -> Option<KeptBaseline> {
        let mut kept = self.to_keep.take().filter(|_| self.start == Start::Warm && !self.hangs)?;
        for record in &self.history().records {
            let is_plain = match record.role {
                Role::Target => record.needs == Needs::Nothing && !record.crashes(),
                Role::Passing | Role::Ignored => !record.usual.failed(),
                Role::Hidden | Role::Flaky | Role::SetAside => false,
            };
            kept.tests.push(is_plain.then_some((record.usual.duration, record.needs))?);
        }
        Some(kept)
    }

    pub(crate) fn take_over(&mut self, kept: &KeptBaseline) {
        self.is_recalled = true;
        for (record, found) in self.history().records.iter_mut().zip(&kept.tests) {
            (record.usual.duration, record.needs) = *found;
        }
    }

    /// Whether it was [recalled](Self::recall), and a test has since behaved otherwise.
    pub fn is_stale(&self) -> bool {
        self.require_current().is_err()
    }

    pub(crate) fn require_current(&self) -> Result<()> {
        let tests = self.names(&self.history().tests(|record| record.is_stale));
        if tests.is_empty() { Ok(()) } else { Err(Error::Stale { tests }) }
    }
}
