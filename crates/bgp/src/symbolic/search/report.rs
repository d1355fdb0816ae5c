//! What a search tells its hooks and its caller.

use std::time::Duration;

use super::checkpoint::Checkpoint;
use super::choose::{front, scored};
use super::diagnosis::Diagnosis;
use super::state::State;
use crate::regression::StopReason;
use crate::symbolic::Expression;

/// A formula, and how well it fits.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scored {
    /// The formula.
    pub expression: Expression,
    /// The share of the target's variance that it leaves unexplained: 1 − R².
    pub error: f64,
}

/// The state of a search after one generation. "The best" has the shortest description so far.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// The generation's number. Generation 0 has only a constant and the known formulas.
    pub generation: usize,
    /// The best formula's 1 − R², on this generation's rows, weighted for the noise learnt so far.
    pub error: f64,
    /// The best formula's size.
    pub size: usize,
    /// The rows that this generation worked on. On large data they grow with the generations.
    pub rows: usize,
    /// The time since the call began. It alone is not decided by the seed.
    pub elapsed: Duration,
}

/// The result of a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The formula chosen from the front, fitted again and with its constants snapped. It is finite
    /// all over the inputs' ranges. Errors here are on the validation rows if there are any, and else
    /// on up to 32,768 of the rows. They have the caller's weights, and leave out the outliers.
    pub best: Scored,
    /// What kind of answer `best` is, the noise, the outliers, and its constants' standard errors.
    pub diagnosis: Diagnosis,
    /// The formulas that are more accurate than every smaller one, by rising size. One is `best`.
    pub front: Vec<Scored>,
    /// The archive's subprograms, with their weights, heaviest first.
    pub archive: Vec<(Expression, f64)>,
    /// The first and the last generation of this call, and those in which the best error changed.
    pub records: Vec<Record>,
    /// Why the search ended.
    pub stop_reason: StopReason,
    /// Where it ended, to [resume](super::Search::resume) from.
    pub checkpoint: Checkpoint,
}

/// A hook's view of a search. Formulas are copied out only if they are asked for.
pub struct Generation<'a> {
    pub(super) record: &'a Record,
    pub(super) state: &'a State,
    pub(super) checkpoint: &'a dyn Fn() -> Checkpoint,
}

impl Generation<'_> {
    /// This generation's figures.
    pub fn record(&self) -> &Record {
        self.record
    }

    /// The formulas so far that are more accurate than every smaller one, by rising size.
    pub fn front(&self) -> Vec<Scored> {
        front(self.state.elite.iter().filter_map(scored).collect())
    }

    /// The search as it stands, to [resume](super::Search::resume) from.
    pub fn checkpoint(&self) -> Checkpoint {
        (self.checkpoint)()
    }
}
