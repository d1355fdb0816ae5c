//! What to repair, and how to search.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use mwu_core::paper::Algorithm;
use mwu_core::{Density, Exp3Ix, Policy};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::out::OUT_FILES;

/// Everything that [`repair`](crate::repair()) needs to know.
///
/// It dereferences to [the engine's settings](apr_engine::Settings), so `settings.project`,
/// `settings.jobs` and the like work directly. Confirming a patch may run past their time limit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The project, and how to run it.
    pub engine: apr_engine::Settings,
    /// How to choose candidates, and when to stop.
    pub search: SearchSettings,
    /// A patch of a lower [confidence](apr_engine::Repair::confidence) is only a
    /// [lead](crate::Report::lead). With 0, any patch that passes is the answer.
    pub min_confidence: f64,
    /// Whether a repair uses the pool in the output folder. Default: true.
    pub uses_pool: bool,
    /// [Unified diffs](apr_mutate::Diff) that are nearly right, each with a name for messages. The
    /// default strategy minimises and mends them.
    pub hints: Vec<(String, Vec<u8>)>,
    #[cfg(feature = "model")]
    pub(crate) model: Option<apr_engine::model::Model>,
}

impl Settings {
    /// The default of [`min_confidence`](Self::min_confidence).
    pub const MIN_CONFIDENCE: f64 = 0.5;

    /// The defaults, for a project in `dir` whose tests the shell text `test` runs.
    pub fn new(dir: impl Into<PathBuf>, test: impl Into<String>) -> Self {
        let mut engine = apr_engine::Settings::new(dir, test);
        engine.own_files = OUT_FILES;
        Self {
            engine,
            search: SearchSettings::default(),
            min_confidence: Self::MIN_CONFIDENCE,
            uses_pool: true,
            hints: Vec::new(),
            #[cfg(feature = "model")]
            model: None,
        }
    }

    /// Has the default strategy ask `model` for hints, and hides its key from the project's commands.
    #[cfg(feature = "model")]
    pub fn consult(&mut self, model: apr_engine::model::Model) {
        self.project.hidden_variables.extend(model.key().into_iter().flat_map(|key| key.holders()));
        self.model = Some(model);
    }
}

impl Deref for Settings {
    type Target = apr_engine::Settings;

    fn deref(&self) -> &Self::Target {
        &self.engine
    }
}

impl DerefMut for Settings {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.engine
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
    /// Whether it builds on partial repairs, by crossover and by climbing. Default: true.
    pub archive: bool,
}

impl Default for SearchSettings {
    fn default() -> Self {
        let (strategy, policy) = Default::default();
        Self { strategy, policy, max_candidates: None, keep_going: false, archive: true }
    }
}

/// The built-in [strategies](crate::Strategy).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum StrategyKind {
    /// A portfolio: single edits, probes that combine the safe ones, and more.
    #[default]
    Mwu,
    /// The paper's algorithm as printed: probes from a pool of safe edits.
    Figure6,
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
/// In the default strategy, each seeks the size with the most edits in probes that stay safe. Only
/// `Density` shares what it learns between neighbouring sizes. The paper's algorithm is
/// [`StrategyKind::Figure6`] with one of the last three.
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

impl SizePolicy {
    /// A new bandit with an arm for each of `sizes`.
    pub fn start(
        self,
        sizes: &[usize],
        rng: &mut dyn Rng,
    ) -> Result<Box<dyn Policy>, mwu_core::Error> {
        Ok(match self {
            Self::Density => Box::new(Density::new(sizes)?),
            Self::Exp3Ix => Box::new(Exp3Ix::new(sizes.len())?),
            Self::Standard => Algorithm::Standard.policy(sizes.len(), rng)?,
            Self::Slate => Algorithm::Slate.policy(sizes.len(), rng)?,
            Self::Distributed => Algorithm::Distributed.policy(sizes.len(), rng)?,
        })
    }
}
