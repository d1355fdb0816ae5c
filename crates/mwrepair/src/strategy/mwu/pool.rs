//! The pool of safe edits, and drawing probes from it.

use std::collections::{BTreeSet, HashSet};

use apr_exec::TestId;
use apr_mutate::{Edit, Patch, StatementId};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use rand_distr::Distribution;
use rand_distr::weighted::WeightedIndex;

/// Past this size only edits that moved a target, or lie in opened code, are sought.
const ENOUGH: usize = 500;
const CAPACITY: usize = 1000;
/// The chance that an edit which opens code is followed by an edit of that code.
const FOLLOW_UP: f64 = 0.75;
/// A probe edits at most one in this many of the pool's statements. Edits that the passing tests
/// allow can still spoil a fix beside them, and the bandit's reward cannot see that.
pub(super) const SPARSENESS: usize = 3;
const LEAST_ROOM: usize = 3;

/// What an edit alone does to the targets, and how much likelier that makes it to be drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    None = 1,
    MovesOne = 8,
    FixesOne = 64,
}

#[derive(Clone)]
pub(super) struct Member {
    pub edit: Edit,
    pub score: f64,
    pub effect: Effect,
    /// See [`Evaluation::fixed`](crate::Evaluation::fixed).
    pub fixed: BTreeSet<TestId>,
    /// It runs at start-up, so any probe that holds it is slow and meets every test.
    pub is_slow: bool,
    /// What the targets run with this edit, and not without.
    pub opened: Vec<StatementId>,
}

impl Member {
    /// An edit that is not known to do anything to the targets.
    pub fn idle(edit: Edit, score: f64) -> Self {
        Self {
            edit,
            score,
            effect: Effect::None,
            fixed: BTreeSet::new(),
            is_slow: false,
            opened: Vec::new(),
        }
    }

    fn place(&self) -> Option<StatementId> {
        self.edit.statements().next()
    }

    /// The root keeps unlikely edits in play: the likely ones have all failed alone.
    fn weight(&self) -> f64 {
        self.score.sqrt().max(f64::MIN_POSITIVE) * f64::from(self.effect as u8)
    }
}

#[derive(Default)]
pub(super) struct Pool {
    members: Vec<Member>,
}

impl Pool {
    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> + Clone {
        self.members.iter().map(|member| &member.edit)
    }

    pub fn wants(&self, member: &Member) -> bool {
        member.effect != Effect::None || self.len() < ENOUGH
    }

    /// A full pool gives up the lighter of two members drawn at random.
    pub fn admit(&mut self, mut member: Member, rng: &mut impl Rng) {
        member.opened.sort_unstable();
        self.members.retain(|old| old.edit != member.edit);
        self.members.push(member);
        if self.len() > CAPACITY {
            let [first, second] = [(); 2].map(|()| rng.random_range(0..self.len()));
            let is_first_lighter = self.members[first].weight() < self.members[second].weight();
            self.members.swap_remove(if is_first_lighter { first } else { second });
        }
    }

    /// The members that can run now. `None` if there are too few for a probe.
    pub fn ready(&self, is_ready: impl Fn(&Edit) -> bool) -> Option<Urn<'_>> {
        let members: Vec<&Member> =
            self.members.iter().filter(|member| is_ready(&member.edit)).collect();
        let places: HashSet<_> = members.iter().map(|member| member.place()).collect();
        let by_weight = WeightedIndex::new(members.iter().map(|member| member.weight())).ok()?;
        let room = (places.len() / SPARSENESS).max(LEAST_ROOM);
        (members.len() >= 2).then_some(Urn { members, by_weight, room, pairs_at_one_place: false })
    }
}

/// Draws probes, favouring the edits that changed how a target ran.
pub(super) struct Urn<'a> {
    members: Vec<&'a Member>,
    by_weight: WeightedIndex<f64>,
    room: usize,
    /// Two edits of one compiled expression cost a build, so no larger probe has two at one place.
    pub pairs_at_one_place: bool,
}

impl Urn<'_> {
    /// Adds up to `size` edits to `patch`, no two of which conflict.
    pub fn draw(&self, mut patch: Patch, size: usize, rng: &mut impl Rng) -> Patch {
        let size = patch.len() + size.min(self.room);
        let mut places: HashSet<_> = patch.edits().iter().flat_map(Edit::statements).collect();
        let mut follow_up = None;
        for _ in 0..4 * size {
            let member =
                follow_up.take().unwrap_or_else(|| self.members[self.by_weight.sample(rng)]);
            let is_worth_it =
                !member.is_slow || member.effect == Effect::FixesOne || size <= LEAST_ROOM;
            let has_place = member.edit.statements().all(|at| !places.contains(&at))
                || size == 2 && self.pairs_at_one_place;
            if is_worth_it && has_place && patch.push(member.edit.clone()).is_ok() {
                places.extend(member.edit.statements());
                if patch.len() == size {
                    break;
                }
                follow_up = rng.random_bool(FOLLOW_UP).then(|| self.follow(member, rng)).flatten();
            }
        }
        patch
    }

    /// An edit that opens code, with an edit of that code and nothing that could spoil the two.
    pub fn draw_couple(&self, rng: &mut impl Rng) -> Option<Patch> {
        let weight =
            |member: &&Member| if member.opened.is_empty() { 0.0 } else { member.weight() };
        let opener = self.members.choose_weighted(rng, weight).ok()?;
        Patch::new([opener, self.follow(opener, rng)?].map(|member| member.edit.clone())).ok()
    }

    fn follow(&self, opener: &Member, rng: &mut impl Rng) -> Option<&Member> {
        if opener.opened.is_empty() {
            return None;
        }
        let is_inside = |other: &Member| {
            other.edit.statements().any(|at| opener.opened.binary_search(&at).is_ok())
        };
        let weight = |other: &&Member| if is_inside(other) { other.weight() } else { 0.0 };
        self.members.choose_weighted(rng, weight).ok().copied()
    }
}
