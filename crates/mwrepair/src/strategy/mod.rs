//! Strategies: what chooses the next candidate.

mod deck;
mod genprog;
mod mwu;
mod rsrepair;

use std::collections::HashSet;

use apr_exec::{Question, Shard};
use apr_mutate::{Edit, Patch, PatchId, StatementId};
use rand::Rng;
use serde::Serialize;

use crate::{Error, Evaluation, Executor, SearchSettings, Space, StrategyKind, Tally, Trial};

/// Chooses candidates. A [`Search`](crate::Search) does the rest: it runs them on all its workers,
/// keeps to the limits, stores outcomes, and minimises, ranks and confirms what passes.
///
/// Each worker is a *lane*. Calls never overlap, and a lane has one step in hand at a time.
///
/// ```
/// use mwrepair::apr_mutate::{Operator, Patch, operators::Delete};
/// use mwrepair::{Step, Strategy, Trial, Turn};
///
/// /// Deletes each suspect in turn.
/// struct Deletions;
///
/// impl Strategy for Deletions {
///     fn name(&self) -> &str {
///         "deletions"
///     }
///
///     fn next(&mut self, turn: &mut Turn) -> Option<Step> {
///         let suspects = turn.space.suspects.iter();
///         let edits = suspects.flat_map(|&(site, _)| Delete.propose(turn.space.program, site));
///         let patch = edits.map(Patch::from).find(|patch| turn.tried.is_new(patch))?;
///         Some(Step::Try(Trial::new(patch)))
///     }
/// }
/// ```
pub trait Strategy: Send {
    /// Its name in the report.
    fn name(&self) -> &str;

    /// What the lane should do now. With `None` it waits for another lane's step to end, and once
    /// every lane has nothing to do, the search is exhausted.
    fn next(&mut self, turn: &mut Turn) -> Option<Step>;

    /// Hears how the lane's trial went. There is no evaluation if the patch does not build.
    fn learn(
        &mut self,
        _turn: &mut Turn,
        _trial: &Trial,
        _found: Option<&Evaluation>,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Is given the edits that [`Step::LearnConditions`] made.
    fn adopt(&mut self, _turn: &mut Turn, _edits: Vec<Edit>) {}

    /// Hears of a patch that passes, once it has been minimised.
    fn improve(&mut self, _repair: &Patch) {}

    /// Hears of trials from before a crash, or from other shards. They already count as tried.
    fn recall(&mut self, _turn: &mut Turn, _lessons: &[Lesson]) -> Result<(), Error> {
        Ok(())
    }

    /// Fills in the figures that only it knows.
    fn describe(&self, _tally: &mut Tally) {}

    /// How its bandit has leant, if it has one.
    fn weights(&self) -> Weights {
        Weights::default()
    }
}

/// What a [`Strategy`] has at hand in one call.
#[non_exhaustive]
pub struct Turn<'a> {
    /// Where to edit, and how.
    pub space: Space<'a>,
    /// The worker that is served, from 0.
    pub lane: usize,
    /// How many workers there are.
    pub lanes: usize,
    /// That worker's executor, which knows what it can run without a build.
    pub executor: &'a dyn Executor,
    /// The search's generator.
    pub rng: &'a mut dyn Rng,
    /// What needs no trying.
    pub tried: Tried<'a>,
    /// How many more candidates the limit allows.
    pub wanted: usize,
    /// Whether a patch with no caveat has passed.
    pub is_convinced: bool,
}

/// The candidates that have been handed out, and those that are for other shards to try.
#[derive(Clone, Copy)]
pub struct Tried<'a> {
    pub(crate) ids: &'a HashSet<PatchId>,
    pub(crate) shard: Shard,
}

impl Tried<'_> {
    /// Whether the patch falls to this shard and has not been tried.
    pub fn is_new(self, patch: &Patch) -> bool {
        self.shard.owns(owner(patch)) && !self.has(patch)
    }

    pub(crate) fn has(self, patch: &Patch) -> bool {
        self.ids.contains(&patch.id())
    }

    pub(crate) fn owns(self, edit: &Edit) -> bool {
        self.shard.owns(edit.id().as_u64())
    }
}

/// A patch goes with one of its edits, so a shard that hears from no other owns all that it can make.
pub(crate) fn owner(patch: &Patch) -> u64 {
    let position = patch.id().as_u64().checked_rem(patch.len() as u64);
    position.map_or(0, |position| patch.edits()[position as usize].id().as_u64())
}

/// What a worker is given to do.
#[derive(Debug)]
#[non_exhaustive]
pub enum Step {
    /// See [`Executor::prepare`]. An edit that is not prepared still runs, with a build of its own.
    Prepare(Vec<Edit>),
    /// Runs a candidate.
    Try(Trial),
    /// See [`Executor::learn_conditions`].
    LearnConditions(Vec<StatementId>),
}

/// A trial that another process made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lesson {
    /// The candidate's id.
    pub id: PatchId,
    /// How many edits it has.
    pub size: usize,
    /// The edits themselves, if they may be of further use.
    pub patch: Option<Patch>,
    /// What was asked.
    pub question: Question,
    /// Whether it had wider limits.
    pub patient: bool,
    /// What the tests said, or `None` if it does not build.
    pub found: Option<Evaluation>,
    /// Whether it falls to this shard.
    pub is_own: bool,
}

/// The chance of each probe size, as the search went on.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Weights {
    /// The bandit's arms.
    pub sizes: Vec<usize>,
    /// A number of rewards, and the chances after that many.
    pub history: Vec<(u64, Vec<f64>)>,
}

impl StrategyKind {
    pub(crate) fn start<'a>(
        self,
        space: Space<'a>,
        settings: SearchSettings,
        rng: &mut dyn Rng,
    ) -> Result<Box<dyn Strategy + 'a>, Error> {
        Ok(match self {
            Self::Mwu | Self::Ae => Box::new(mwu::Mwu::new(space, settings, rng)?),
            Self::RsRepair => Box::new(rsrepair::RsRepair::new(space)),
            Self::GenProg => Box::new(genprog::GenProg::new(space)),
        })
    }
}
