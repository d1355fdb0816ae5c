//! The pool of safe edits, and drawing probes from it.

use apr_mutate::{Change, Edit, Patch, StatementId};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use rand_distr::Distribution;
use rand_distr::weighted::WeightedIndex;

/// Past this size only edits that moved a target, or lie in opened code, are sought.
const ENOUGH: usize = 500;
const CAPACITY: usize = 1000;
/// How much likelier an edit is to be drawn if it changed how a target ran.
const MOVED_BONUS: f64 = 8.0;
/// The chance that an edit which opens code is followed by an edit of that code.
const FOLLOW_UP: f64 = 0.75;

#[derive(Clone)]
pub(super) struct Member {
    pub edit: Edit,
    pub score: f64,
    pub moved_target: bool,
    /// What the targets run with this edit, and not without.
    pub opened: Vec<StatementId>,
}

impl Member {
    /// The root keeps unlikely edits in play: the likely ones have all failed alone.
    fn weight(&self) -> f64 {
        self.score.sqrt().max(f64::MIN_POSITIVE) * if self.moved_target { MOVED_BONUS } else { 1.0 }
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
        member.moved_target || self.len() < ENOUGH
    }

    /// A full pool gives up the lighter of two members drawn at random.
    pub fn admit(&mut self, member: Member, rng: &mut impl Rng) {
        self.members.push(member);
        if self.len() > CAPACITY {
            let [first, second] = [(); 2].map(|()| rng.random_range(0..self.len()));
            let is_first_lighter = self.members[first].weight() < self.members[second].weight();
            self.members.swap_remove(if is_first_lighter { first } else { second });
        }
    }

    /// Up to `size` edits, no two of which conflict.
    pub fn draw(&self, size: usize, is_ready: &dyn Fn(&Edit) -> bool, rng: &mut impl Rng) -> Patch {
        let ready: Vec<&Member> =
            self.members.iter().filter(|member| is_ready(&member.edit)).collect();
        let mut patch = Patch::default();
        let Ok(by_weight) = WeightedIndex::new(ready.iter().map(|member| member.weight())) else {
            return patch;
        };
        let mut follow_up = None;
        for _ in 0..4 * size.min(ready.len()) {
            let member = follow_up.take().unwrap_or_else(|| ready[by_weight.sample(rng)]);
            // Two rewrites of one compiled expression cost a build, so only a pair may hold them.
            let clashes = |other: &Edit| {
                other.id() == member.edit.id()
                    || size > 2
                        && rewritten(other).is_some()
                        && rewritten(other) == rewritten(&member.edit)
            };
            let is_added =
                !patch.edits().iter().any(clashes) && patch.push(member.edit.clone()).is_ok();
            if patch.len() == size {
                break;
            }
            if is_added && !member.opened.is_empty() && rng.random_bool(FOLLOW_UP) {
                let is_inside =
                    |other: &&Member| other.edit.statements().any(|at| member.opened.contains(&at));
                let inside: Vec<&Member> = ready.iter().copied().filter(is_inside).collect();
                follow_up = inside.choose_weighted(rng, |other| other.weight()).ok().copied();
            }
        }
        patch
    }
}

fn rewritten(edit: &Edit) -> Option<StatementId> {
    edit.changes().find(|change| matches!(change, Change::Rewrite(..))).map(Change::statement)
}
