//! Sharing the work among the sources, and deciding what goes into each build.

use std::collections::{HashMap, HashSet};

use apr_engine::{Evaluator, Origin, TrialResult};
use apr_mutate::{Edit, Patch};

use super::evidence::Evidence;
use super::source::Source;
use crate::error::Error;
use crate::strategy::interface::{Step, Strategy};
use crate::strategy::turn::Turn;
use crate::strategy::weights::Weights;

/// The work after which it pays to build again for edits that are waiting.
const WORK_BETWEEN_BUILDS: u64 = 20_000;
/// The same once the single edits, which bring builds of their own, have run out.
const WORK_BETWEEN_LATE_BUILDS: u64 = 2000;

/// A share of the work. Sources with the same budget share it, and the one added first goes first.
///
/// Work is counted by the [cost](apr_engine::Verdict::cost) of trials, so that a seed can repeat a
/// search. A budget that has nothing to do leaves its share to the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Budget {
    /// Goes before all others, for a source that seldom has anything.
    Urgent,
    /// Four parts, and a head start, since many bugs fall to one of the first few edits.
    Main,
    /// Four parts, and the same head start.
    Hints,
    /// Likewise.
    History,
    /// Likewise.
    NearMisses,
    /// Four parts.
    Climbing,
    /// One part, and the latest start, since one trial may take seconds.
    Slow,
    /// One part.
    Safety,
    /// Two parts.
    Probes,
}

impl Budget {
    /// What it is charged for each unit of work.
    fn price(self) -> u64 {
        match self {
            Self::Urgent => 0,
            Self::Main | Self::Hints | Self::History | Self::NearMisses | Self::Climbing => 1,
            Self::Probes => 2,
            Self::Slow | Self::Safety => 4,
        }
    }

    /// The work that the main budget does before its first turn.
    fn delay(self) -> u64 {
        match self {
            Self::Urgent | Self::Main | Self::Hints | Self::History | Self::NearMisses => 0,
            Self::Safety | Self::Probes => 1000,
            Self::Climbing => 2000,
            Self::Slow => 4000,
        }
    }
}

struct Entry {
    name: &'static str,
    source: Box<dyn Source>,
    budget: Budget,
    /// What its budget has been charged.
    charged: u64,
}

#[derive(Default)]
struct Lane {
    /// What pays for its step.
    budget: Option<Budget>,
    work_since_build: u64,
}

/// A strategy made of [`Source`]s. Each turn goes to the one whose [`Budget`] has been charged least.
pub struct Portfolio {
    name: &'static str,
    entries: Vec<Entry>,
    evidence: Evidence,
    lanes: HashMap<usize, Lane>,
}

impl Portfolio {
    /// A portfolio with no source, which has this name in the report.
    pub fn new(name: &'static str, evidence: Evidence) -> Self {
        Self { name, entries: Vec::new(), evidence, lanes: HashMap::new() }
    }

    /// Adds a source.
    pub fn add(&mut self, name: &'static str, budget: Budget, source: impl Source + 'static) {
        self.entries.push(Entry {
            name,
            source: Box::new(source),
            budget,
            charged: budget.delay(),
        });
    }

    /// Takes a source out. Returns whether there was one of that name.
    pub fn remove(&mut self, name: &str) -> bool {
        self.entries.extract_if(.., |entry| entry.name == name).count() > 0
    }

    fn ask_sources(&mut self, turn: &mut Turn) -> Option<Step> {
        let mut order = Vec::from_iter(0..self.entries.len());
        order.sort_by_key(|&position| self.entries[position].charged);
        let (step, budget, charged) = order.into_iter().find_map(|position| {
            let Entry { source, budget, charged, .. } = &mut self.entries[position];
            Some((source.next(turn, &mut self.evidence)?, *budget, *charged))
        })?;
        // The sources that had nothing to do must not save up turns for later.
        self.entries.iter_mut().for_each(|entry| entry.charged = charged.max(entry.charged));
        self.lanes.entry(turn.lane).or_default().budget = Some(budget);
        let Step::Prepare(first) = step else { return Some(step) };
        // Otherwise a run of partial repairs, each with a build, could starve the single edits.
        if budget != Budget::Main {
            self.charge(budget, Evaluator::COST_OF_BUILD);
        }
        Some(self.build(turn, &first))
    }

    fn charge(&mut self, budget: Budget, work: u64) {
        for entry in self.entries.iter_mut().filter(|entry| entry.budget == budget) {
            entry.charged += work * budget.price();
        }
    }

    fn wanted_edits(&self, turn: &Turn) -> impl Iterator<Item = &Edit> {
        let of_sources = self.entries.iter().flat_map(|entry| entry.source.wanted_edits(turn));
        of_sources.chain(self.evidence.safe_edits())
    }

    /// A build replaces the lane's last one, so it holds every edit that is still wanted.
    fn build(&mut self, turn: &Turn, first: &[Edit]) -> Step {
        self.lanes.entry(turn.lane).or_default().work_since_build = 0;
        let (edits, mut seen) = (first.iter().chain(self.wanted_edits(turn)), HashSet::new());
        Step::Prepare(edits.filter(|edit| seen.insert(edit.id())).cloned().collect())
    }

    /// A build for the edits that wait for one, if the lane has done `least_work` since its last.
    fn build_for_waiting(&mut self, turn: &Turn, least_work: u64) -> Option<Step> {
        let lane = self.lanes.entry(turn.lane).or_default();
        if lane.work_since_build < least_work {
            return None;
        }
        lane.work_since_build = 0;
        let first = self.wanted_edits(turn).find(|edit| turn.is_unprepared(edit))?.clone();
        Some(self.build(turn, &[first]))
    }
}

impl Strategy for Portfolio {
    fn name(&self) -> &str {
        self.name
    }

    fn next(&mut self, turn: &mut Turn) -> Option<Step> {
        if self.lanes.is_empty() {
            self.entries.iter_mut().for_each(|entry| entry.source.start(&mut self.evidence));
        }
        let has_singles = self.evidence.has_singles;
        let interval = if has_singles { WORK_BETWEEN_BUILDS } else { WORK_BETWEEN_LATE_BUILDS };
        self.build_for_waiting(turn, interval)
            .or_else(|| self.ask_sources(turn))
            // One source may have been waiting for another to run out.
            .or_else(|| self.ask_sources(turn))
            .or_else(|| self.build_for_waiting(turn, 0))
    }

    fn learn(&mut self, turn: &mut Turn, result: &TrialResult) -> Result<(), Error> {
        if result.origin == Origin::ThisWorker {
            let (lane, work) =
                (self.lanes.entry(turn.lane).or_default(), result.verdict.cost.max(1));
            lane.work_since_build += work;
            self.evidence.work += work;
            if let Some(budget) = lane.budget.take() {
                self.charge(budget, work);
            }
        }
        let evidence = &mut self.evidence;
        self.entries.iter_mut().try_for_each(|entry| entry.source.learn(turn, evidence, result))
    }

    fn learn_repair(&mut self, repair: &Patch) {
        self.evidence.repairs.push(repair.clone());
    }

    fn pool_size(&self) -> usize {
        self.evidence.pool.len()
    }

    fn weights(&self) -> Weights {
        self.evidence.sizes.weights()
    }
}
