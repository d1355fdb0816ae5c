//! Random edits, for the strategies that do not take them best first.

use std::collections::{HashMap, VecDeque};

use apr_mutate::{Edit, StatementId};
use rand::seq::IndexedRandom;
use rand_distr::Distribution;
use rand_distr::weighted::WeightedIndex;

use super::{Step, Turn};
use crate::{Readiness, Space};

/// How many edits are drawn, and so built, at once.
const BATCH: usize = 800;
/// How many draws there may be for each edit that is wanted.
const DRAWS: usize = 25;
/// How many proposed edits are kept.
const ROOM: usize = 200_000;
/// Edits of start-up code cost some ten times as much, and so are drawn a tenth as often.
const SLOW: f64 = 0.1;

/// Draws a statement by its suspicion, and an edit there by its prior.
pub(super) struct Deck {
    sites: Vec<StatementId>,
    by_suspicion: Option<WeightedIndex<f64>>,
    proposed: HashMap<StatementId, Vec<Edit>>,
    held: usize,
}

impl Deck {
    pub fn new(space: Space) -> Self {
        let slow = space.slow_suspects.iter().map(|&(site, suspicion)| (site, suspicion * SLOW));
        let (sites, suspicion): (_, Vec<_>) = space.suspects.iter().copied().chain(slow).unzip();
        let by_suspicion = WeightedIndex::new(suspicion).ok();
        Self { sites, by_suspicion, proposed: HashMap::new(), held: 0 }
    }

    /// Leaves the lane's `hand` with only edits that can run now, and refills it if it has fewer than
    /// `least`. Returns the build that has to come first, which takes in `others` too.
    pub fn deal<'e>(
        &mut self,
        turn: &mut Turn,
        (hand, least): (&mut VecDeque<Edit>, usize),
        others: impl Iterator<Item = &'e Edit>,
        suits: impl Fn(&Edit) -> bool,
    ) -> Option<Step> {
        let executor = turn.executor;
        hand.retain(|edit| executor.readiness(edit) == Readiness::Ready && suits(edit));
        if hand.len() >= least {
            return None;
        }
        let tried = turn.tried;
        let batch = BATCH.min(turn.wanted.saturating_mul(2)).max(2 * least);
        let drawn =
            (0..batch * DRAWS * tried.shard.count() as usize).filter_map(|_| self.draw(turn));
        let may_run = |edit: &Edit| executor.readiness(edit).is_switchable();
        hand.extend(
            drawn.filter(|edit| tried.owns(edit) && may_run(edit) && suits(edit)).take(batch),
        );
        let is_unprepared = |edit: &Edit| executor.readiness(edit) == Readiness::Unprepared;
        let mut seen = std::collections::HashSet::new();
        hand.iter().any(is_unprepared).then(|| {
            let edits = others.cloned().chain(hand.iter().cloned());
            Step::Prepare(edits.filter(|edit| seen.insert(edit.id())).collect())
        })
    }

    fn draw(&mut self, turn: &mut Turn) -> Option<Edit> {
        let site = self.sites[self.by_suspicion.as_ref()?.sample(turn.rng)];
        if self.held > ROOM {
            self.proposed.clear();
            self.held = 0;
        }
        let Space { program, operators, .. } = turn.space;
        let edits = self.proposed.entry(site).or_insert_with(|| {
            let proposed = operators.iter().flat_map(|operator| operator.propose(program, site));
            let edits = Vec::from_iter(proposed.filter(|edit| turn.space.allows(edit)));
            self.held += edits.len();
            edits
        });
        edits.choose_weighted(turn.rng, Edit::prior).ok().cloned()
    }
}
