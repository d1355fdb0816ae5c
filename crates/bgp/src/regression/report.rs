//! What a run tells its hooks and its caller.

use std::fmt;
use std::time::Duration;

use super::judge::Member;
use super::tree::Tree;
use super::{Data, Formula, Settings};
use crate::{Archive, Entry, Fit, Population, objective};

/// Why a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// All the generations were bred.
    Generations,
    /// The best formula reached the [target error](super::Runner::with_target_error).
    TargetError,
    /// The [time limit](super::Runner::with_time_limit) passed.
    TimeLimit,
    /// The next generation could have exceeded the [memory limit](super::Runner::with_memory_limit).
    MemoryLimit,
    /// No child could be bred that was not already a member.
    Exhausted,
    /// A [`Search`](crate::symbolic::Search) has an exact formula, and finds no shorter one.
    Exact,
    /// A `Search` ran out of [patience](crate::symbolic::Search::with_patience).
    Stalled,
    /// A [hook](super::Runner::with_hook) asked to stop, with this message.
    Hook(String),
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Generations => "all generations were bred",
            Self::TargetError => "the target error was reached",
            Self::TimeLimit => "the time limit passed",
            Self::MemoryLimit => "the memory limit was reached",
            Self::Exhausted => "no new child could be bred",
            Self::Exact => "the formula is exact",
            Self::Stalled => "the best formula stopped improving",
            Self::Hook(message) => message,
        })
    }
}

/// The state of a run after one generation. "The best" is the most accurate formula so far, and
/// the smallest of those.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// The generation's number. The random one is 0.
    pub generation: usize,
    /// The best formula's error *f*, by Equation 3.
    pub error: f64,
    /// The best formula's number of nodes, which is its number of subprograms.
    pub size: usize,
    /// The model of the best formula's trace, if modelling is per-program.
    pub fit: Option<Fit>,
    /// The mean number of nodes in the population's members.
    pub mean_size: f64,
    /// The number of subprograms in the archive.
    pub archived: usize,
    /// The number of formulas evaluated so far.
    pub evaluations: usize,
    /// The number of times so far that a trace or a pool could not be modelled.
    pub failed_models: usize,
    /// The time since the run began. It alone is not decided by the seed.
    pub elapsed: Duration,
}

/// The result of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The most accurate formula of any generation, and the smallest of those.
    pub best: Formula,
    /// The final [front](Generation::front).
    pub front: Vec<(Formula, f64)>,
    /// Why the run ended.
    pub stop_reason: StopReason,
    /// The record of the last generation.
    pub last: Record,
    /// Every generation's record, if they were [kept](super::Runner::with_records).
    pub records: Vec<Record>,
}

/// A hook's view of a run. The formulas are copied out only if they are asked for.
pub struct Generation<'a> {
    pub(super) record: &'a Record,
    pub(super) best: &'a Member,
    pub(super) population: &'a Population<Member>,
    pub(super) archive: Option<&'a Archive<Tree>>,
    pub(super) settings: &'a Settings,
    pub(super) data: &'a Data,
}

impl Generation<'_> {
    /// This generation's figures.
    pub fn record(&self) -> &Record {
        self.record
    }

    /// The best formula so far.
    pub fn best(&self) -> Formula {
        self.formula(&self.best.tree)
    }

    /// The members, each with its error *f*, best standing first.
    pub fn members(&self) -> Vec<(Formula, f64)> {
        self.population.members().iter().map(|member| self.scored(member)).collect()
    }

    /// The members that are more accurate than every smaller one, each with its error *f*. They
    /// run from the smallest up to the best formula so far.
    pub fn front(&self) -> Vec<(Formula, f64)> {
        let mut members = vec![self.best];
        members.extend(self.population.members());
        members.sort_by(|a, b| {
            a.tree.size().cmp(&b.tree.size()).then(a.distance.total_cmp(&b.distance))
        });
        members.dedup_by(|larger, kept| larger.distance >= kept.distance);
        members.into_iter().map(|member| self.scored(member)).collect()
    }

    /// The archive's subprograms.
    pub fn archive(&self) -> Vec<Entry<Formula>> {
        let entries = self.archive.map_or(&[][..], Archive::entries);
        entries.iter().map(|entry| entry.clone().map(|tree| self.formula(&tree))).collect()
    }

    fn formula(&self, tree: &Tree) -> Formula {
        Formula::new(tree, &self.settings.operators, self.data.variables.len())
    }

    fn scored(&self, member: &Member) -> (Formula, f64) {
        (self.formula(&member.tree), objective::error(member.distance))
    }
}
