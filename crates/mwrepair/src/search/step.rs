//! What a worker is given to do.

use apr_exec::Question;
use apr_mutate::{Edit, Patch, StatementId};
use mwu_core::Draw;

use super::agenda::Work;
use super::pool::Member;
use crate::Strategy;

pub(super) enum Step {
    Prepare(Vec<Edit>),
    Try(Trial),
    LearnConditions(Vec<StatementId>),
}

pub(super) struct Trial {
    pub patch: Patch,
    pub purpose: Purpose,
    /// What its cost is charged to.
    pub work: Work,
}

pub(super) enum Purpose {
    Single(Edit),
    /// A candidate that was cut short, with wider limits.
    SecondLook,
    Safety(Member),
    /// With the bandit's draw, unless it is a couple or comes of crossover.
    Probe(Option<Draw>),
    /// A repair of several edits, with one exchanged for a likelier one.
    Variant,
}

impl Trial {
    pub fn question(&self, strategy: Strategy) -> Question {
        match self.purpose {
            Purpose::Single(_) if strategy == Strategy::Mwu => Question::Progress,
            Purpose::Single(_) | Purpose::SecondLook | Purpose::Variant => Question::Repair,
            Purpose::Safety(_) => Question::Safety,
            Purpose::Probe(_) => Question::Both,
        }
    }

    pub fn is_patient(&self) -> bool {
        matches!(self.purpose, Purpose::SecondLook)
    }

    pub fn is_new_candidate(&self) -> bool {
        !matches!(self.purpose, Purpose::SecondLook | Purpose::Safety(_))
    }
}
