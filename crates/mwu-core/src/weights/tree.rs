//! Finding and changing one of many whole-number weights in O(log k).

use std::hint::select_unpredictable;

/// As many sums as fill a cache line.
const WAYS: usize = 8;

/// For each child of a node, the total weight of the children before it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
struct Node([u64; WAYS]);

/// For each child, a mask of the sums that it is part of. Masks keep updates free of branches.
static AFTER: [Node; WAYS] = {
    let mut masks = [Node([0; WAYS]); WAYS];
    let mut cell = 0;
    while cell < WAYS * WAYS {
        let (child, sum) = (cell / WAYS, cell % WAYS);
        masks[child].0[sum] = if sum > child { u64::MAX } else { 0 };
        cell += 1;
    }
    masks
};

impl Node {
    /// The last child that starts at or before `target`, which therefore has some weight.
    #[inline]
    fn child_at(&self, target: u64) -> usize {
        [4, 2, 1].into_iter().fold(0, |child, step| {
            select_unpredictable(self.0[child + step] <= target, child + step, child)
        })
    }
}

/// A tree of prefix sums. The children of place `i` are places `8i + 1` to `8i + 8`, and the places
/// from `first_arm` on are the arms.
///
/// The sums are integers, so they are exact after any number of changes.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    first_arm: usize,
    total: u64,
}

impl Tree {
    /// A tree in which every arm weighs nothing.
    pub(super) fn new(arms: usize) -> Self {
        let (mut first_leaf_node, mut width) = (0, 1);
        while width * WAYS < arms {
            first_leaf_node += width;
            width *= WAYS;
        }
        let nodes = vec![Node::default(); first_leaf_node + arms.div_ceil(WAYS)];
        Self { nodes, first_arm: first_leaf_node + width, total: 0 }
    }

    #[inline]
    pub(super) fn total(&self) -> u64 {
        self.total
    }

    /// Changes an arm's weight from `old` to `new`.
    #[inline]
    pub(super) fn change(&mut self, arm: usize, old: u64, new: u64) {
        let difference = new.wrapping_sub(old);
        self.total = self.total.wrapping_add(difference);
        let mut place = self.first_arm + arm;
        while place > 0 {
            let mask = &AFTER[(place - 1) % WAYS];
            place = (place - 1) / WAYS;
            let sums = &mut self.nodes[place].0;
            *sums = std::array::from_fn(|i| sums[i].wrapping_add(difference & mask.0[i]));
        }
    }

    /// Replaces each target, which is below the total, with the arm that lies that far into it.
    ///
    /// All go down a level together, so that their waits for memory overlap.
    #[inline]
    pub(super) fn find<const N: usize>(&self, mut targets: [u64; N]) -> [usize; N] {
        let mut places = [0; N];
        while places[0] < self.first_arm {
            for (place, target) in places.iter_mut().zip(&mut targets) {
                let node = &self.nodes[*place];
                let child = node.child_at(*target);
                *target -= node.0[child];
                *place = WAYS * *place + 1 + child;
            }
        }
        places.map(|place| place - self.first_arm)
    }

    /// Sets each arm's weight to `weight(arm)`, which must be 0 past the last arm.
    ///
    /// If no weight `grows`, the parts that weigh nothing are passed over.
    pub(super) fn refill(&mut self, grows: bool, weight: impl Fn(usize) -> u64) {
        self.total = self.refill_from(0, self.total, grows, &weight);
    }

    fn refill_from(
        &mut self,
        place: usize,
        old_total: u64,
        grows: bool,
        weight: &impl Fn(usize) -> u64,
    ) -> u64 {
        if old_total == 0 && !grows {
            return 0;
        }
        if place >= self.first_arm {
            return weight(place - self.first_arm);
        }
        let Some(&Node(old)) = self.nodes.get(place) else { return 0 };
        let mut total = 0;
        for child in 0..WAYS {
            self.nodes[place].0[child] = total;
            let old_weight = old.get(child + 1).unwrap_or(&old_total) - old[child];
            total += self.refill_from(WAYS * place + 1 + child, old_weight, grows, weight);
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    #[test]
    fn every_target_finds_the_arm_that_a_scan_finds() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        for arms in [1, 2, 7, 8, 9, 63, 64, 65, 513] {
            let mut weights: Vec<u64> = (0..arms).map(|_| rng.random_range(0..4)).collect();
            let mut tree = Tree::new(arms);
            tree.refill(true, |arm| weights.get(arm).copied().unwrap_or(0));
            for round in 0..20 {
                let (arm, new) = (rng.random_range(0..arms), rng.random_range(0..40));
                tree.change(arm, std::mem::replace(&mut weights[arm], new), new);
                if round % 5 == 4 {
                    weights.iter_mut().for_each(|weight| *weight /= 2);
                    tree.refill(false, |arm| weights[arm]);
                }
                let scan = (0..arms).flat_map(|arm| (0..weights[arm]).map(move |_| arm));
                assert!((0..tree.total()).map(|target| tree.find([target])[0]).eq(scan));
            }
        }
    }
}
