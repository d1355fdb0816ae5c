//! Single edits on top of the best partial repair, at the places that the other targets point to.
//!
//! One fault may hide another, so that the second's fix shows nothing alone. And a fault that fails
//! few tests ranks low for as long as another's targets count too.

use std::collections::{BTreeSet, VecDeque};

use apr_exec::TestId;
use apr_mutate::{Edit, Patch};

use super::partials::Partial;
use super::supply::{Supply, batch_after};
use crate::deal::deal;
use crate::{Readiness, Space, Turn};

pub(super) enum Move {
    Try(Patch),
    /// Nothing in the lane's hand can run before these are built.
    Build(Vec<Edit>),
}

pub(super) struct Climb<'a> {
    /// The targets that the partial repair fixes.
    pub fixed: BTreeSet<TestId>,
    supply: Supply<'a>,
    hands: Vec<Hand>,
    taken: usize,
}

#[derive(Default)]
struct Hand {
    edits: VecDeque<Edit>,
    /// `None` until it has been built.
    taken_since_build: Option<usize>,
}

impl<'a> Climb<'a> {
    pub fn new(space: Space<'a>, turn: &Turn, base: &Partial) -> Self {
        let ranked = turn.executor.suspects_past(&base.fixed);
        let mut ranked = ranked.unwrap_or_else(|| space.suspects.to_vec());
        // No failing test has run the code that the partial repair opens, so none has cleared it.
        let highest = ranked.iter().map(|(_, suspicion)| *suspicion).fold(0.0, f64::max);
        ranked.extend(base.opened.iter().map(|at| (*at, highest)));
        // An edit that breaks a test alone may be safe on top of the partial repair.
        let supply = Supply::new(space, &ranked, false);
        Self { fixed: base.fixed.clone(), supply, hands: Vec::new(), taken: 0 }
    }

    pub fn edits(&self, lane: usize) -> impl Iterator<Item = &Edit> {
        self.hands.get(lane).into_iter().flat_map(|hand| &hand.edits)
    }

    pub fn next(&mut self, turn: &Turn, base: &Patch) -> Option<Move> {
        let readiness = |edit: &Edit| turn.executor.readiness(edit);
        let may_run = |edit: &Edit| readiness(edit).is_switchable();
        let is_ready = |edit: &Edit| readiness(edit) == Readiness::Ready;
        let is_due = |edit: &Edit| may_run(edit) && turn.tried.is_new(&on_top(base, edit));
        if !base.edits().iter().all(may_run) {
            return None;
        }
        let left = self.hands.split_off(turn.lanes.min(self.hands.len()));
        self.hands.resize_with(turn.lanes, Hand::default);
        self.hands[0].edits.extend(left.into_iter().flat_map(|hand| hand.edits));
        loop {
            let Hand { edits, taken_since_build } = &mut self.hands[turn.lane];
            while edits.pop_front_if(|edit| !is_due(edit)).is_some() {}
            let ready = edits.iter().position(|edit| is_ready(edit) && is_due(edit));
            // Those that happen to be built already must not hold up better ones.
            let ready = ready.filter(|position| *position == 0 || taken_since_build.is_some());
            if let Some(position) = ready.filter(|_| base.edits().iter().all(is_ready)) {
                self.taken += 1;
                *taken_since_build = taken_since_build.map(|taken| taken + 1);
                return Some(Move::Try(on_top(base, &edits.remove(position)?)));
            }
            if taken_since_build.take() == Some(0) {
                edits.pop_back(); // so that builds which never help come to an end
            }
            let is_empty = edits.is_empty();
            let batch = batch_after(self.taken / self.hands.len());
            let hands = self.hands.iter_mut().map(|hand| &mut hand.edits);
            let was_dealt = deal(hands, turn.lane, batch, || self.supply.next(is_due));
            if !is_empty {
                self.hands[turn.lane].taken_since_build = Some(0);
                let edits = base.edits().iter().chain(self.edits(turn.lane));
                return Some(Move::Build(edits.cloned().collect()));
            } else if !was_dealt {
                return None;
            }
        }
    }
}

/// The edit takes the place of any that is in its way.
fn on_top(base: &Patch, edit: &Edit) -> Patch {
    let kept = base.edits().iter().filter(|own| own.is_apart_from(edit));
    Patch::new(kept.chain([edit]).cloned()).unwrap_or_default()
}
