//! What to repair, and how to search.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use apr_exec::{JobArray, Project, Shard};
use serde::{Deserialize, Serialize};

/// Everything that [`repair`](crate::repair()) needs to know.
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
    /// Wall time for set-up and search. Confirming a patch may run past it. Default: 600 s.
    pub time_limit: Duration,
    /// Which edits to try.
    pub operators: Operators,
    /// Build each candidate and run the whole test command, with no shortcut.
    pub plain: bool,
    /// How to choose candidates, and when to stop.
    pub search: SearchSettings,
    /// The folder for stored outcomes and the pool. Default: none, so a run stores nothing.
    pub out: Option<PathBuf>,
    /// Whether a repair uses the pool in `out`. Default: true.
    pub uses_pool: bool,
    /// Has Slurm do the work. Its command must do the same with one [shard](SearchSettings::shard),
    /// and each node must see `out`.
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
            search: SearchSettings::default(),
            out: None,
            uses_pool: true,
            slurm: None,
        }
    }
}

/// How a [`Search`](crate::Search) chooses candidates, and when it stops.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SearchSettings {
    /// What chooses the candidates.
    pub strategy: StrategyKind,
    /// What chooses how many edits a probe holds.
    pub policy: SizePolicy,
    /// Stop after this many candidates.
    pub max_candidates: Option<u64>,
    /// Search on to the limits, instead of stopping soon after the first patch.
    pub keep_going: bool,
    /// Whether [`StrategyKind::Mwu`] learns conditions from how the tests run. Default: false.
    pub conditions: bool,
    /// Whether it archives partial repairs, and builds on them. Default: true.
    pub archive: bool,
    /// The part of the candidates, or of a pool, that falls to this process. Default: all.
    pub shard: Shard,
}

impl Default for SearchSettings {
    fn default() -> Self {
        let (strategy, policy) = Default::default();
        Self {
            strategy,
            policy,
            max_candidates: None,
            keep_going: false,
            conditions: false,
            archive: true,
            shard: Shard::WHOLE,
        }
    }
}

/// The built-in [strategies](crate::Strategy).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum StrategyKind {
    /// Single edits, and probes that combine the safe ones.
    #[default]
    Mwu,
    /// Single edits, best first.
    Ae,
    /// Single edits at random.
    #[cfg_attr(feature = "cli", value(name = "rsrepair"))]
    RsRepair,
    /// A genetic algorithm over lists of edits.
    #[cfg_attr(feature = "cli", value(name = "genprog"))]
    GenProg,
}

/// What chooses how many edits a probe holds.
///
/// Each seeks the size with the most edits in probes that stay safe. Only `Density` shares what it
/// learns between neighbouring sizes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SizePolicy {
    /// Exponential weights on size times the estimated chance of staying safe.
    #[default]
    Density,
    /// Exp3-IX.
    #[cfg_attr(feature = "cli", value(name = "exp3-ix", alias = "exp3ix"))]
    #[serde(rename = "exp3-ix", alias = "exp3ix")]
    Exp3Ix,
    /// The paper's Standard.
    Standard,
    /// The paper's Slate: a few distinct sizes in each round.
    Slate,
    /// The paper's Distributed: a population of agents that copy each other.
    Distributed,
}

/// Which edits to try.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Operators {
    /// Every operator there is.
    #[default]
    All,
    /// Delete, insert, replace and swap statements.
    Paper,
}
