//! Drawing by weight, and changing a weight, in O(log k).

use super::weight::Weight;
use crate::Error;

const ROOT: usize = 1;

/// A share far below what a 53-bit fraction can select, and far above what rounds to zero.
const NEGLIGIBLE: f64 = 1e-30;

/// A binary tree of sums: node `i` has children `2i` and `2i + 1`, and arm `a` is node `arms + a`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct SumTree {
    nodes: Vec<Weight>,
}

impl SumTree {
    /// A tree in which every arm weighs 1.
    pub(super) fn uniform(arms: usize) -> Result<Self, Error> {
        if arms == 0 {
            return Err(Error::NoArms);
        }
        let length = arms.saturating_mul(2);
        let mut nodes = Vec::new();
        nodes.try_reserve_exact(length).map_err(|_| Error::TooManyArms { arms })?;
        nodes.resize(length, Weight::ONE);
        let mut tree = Self { nodes };
        for node in (ROOT..arms).rev() {
            tree.sum_children(node);
        }
        Ok(tree)
    }

    pub(super) fn arms(&self) -> usize {
        self.nodes.len() / 2
    }

    pub(super) fn weight(&self, arm: usize) -> Weight {
        self.nodes[self.arms() + arm]
    }

    pub(super) fn probability(&self, arm: usize) -> f64 {
        self.weight(arm).share_of(self.nodes[ROOT])
    }

    pub(super) fn multiply(&mut self, arm: usize, factor: f64) {
        let mut node = self.arms() + arm;
        self.nodes[node] = self.nodes[node].times(factor);
        while node > ROOT {
            node /= 2;
            self.sum_children(node);
        }
    }

    /// The arm that lies `fraction` of the way through the total weight.
    pub(super) fn arm_at(&self, fraction: f64) -> usize {
        let total = self.nodes[ROOT];
        let mut remaining = fraction;
        let mut node = ROOT;
        while node < self.arms() {
            let left = self.nodes[2 * node].share_of(total);
            let right = self.nodes[2 * node + 1].share_of(total);
            node *= 2;
            // Rounding must not carry the walk into a branch of negligible weight.
            let go_right =
                if left.min(right) < NEGLIGIBLE { right > left } else { remaining >= left };
            if go_right {
                remaining -= left;
                node += 1;
            }
        }
        node - self.arms()
    }

    /// Summing afresh, instead of adding differences, keeps rounding errors from piling up.
    fn sum_children(&mut self, node: usize) {
        self.nodes[node] = self.nodes[2 * node].plus(self.nodes[2 * node + 1]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extreme_fractions_never_select_an_arm_of_no_weight() {
        for heavy in 0..7 {
            let mut tree = SumTree::uniform(7).unwrap();
            for _ in 0..2_000 {
                tree.multiply(heavy, 1.5);
                for fraction in [0.0, 1.0] {
                    assert!(tree.probability(tree.arm_at(fraction)) > 0.0);
                }
            }
        }
    }
}
