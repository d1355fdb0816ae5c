//! Weights that can be drawn from, and multiplied for ever, in O(log k).

#[cfg(feature = "serde")]
mod saved;
mod tree;
mod weight;

use std::ops::Range;

use rand::Rng;

use crate::Draw;
use crate::tally::first_greatest;
use tree::Tree;
use weight::Weight;

/// Where the total number of units is kept: high enough for rounding not to matter, and low enough
/// that one more update cannot overflow.
const TOTALS: Range<u64> = 1 << 48..1 << 62;

/// The logarithm of the total just after a change of scale.
const CENTRE: i64 = 55;

/// How many draws go down the tree together.
const LANES: usize = 10;

/// Each arm's true weight, and a tree of the same weights rounded down to whole units.
///
/// An arm that trails by 2⁴⁸ or more may round to nothing. It is then never drawn, but keeps its
/// true weight, and comes back if the gap closes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Weights {
    weights: Vec<Weight>,
    /// See [`Weight::units`].
    scale: i64,
    tree: Tree,
}

impl Weights {
    /// There must be from 1 to [`MAX_ARMS`](crate::MAX_ARMS) arms.
    pub(crate) fn equal(arms: usize) -> Self {
        let mut equal = Self { weights: vec![Weight::ONE; arms], scale: 0, tree: Tree::new(arms) };
        equal.find_scale();
        equal
    }

    #[inline]
    pub(crate) fn outweighs(&self, arm: usize, other: usize) -> bool {
        self.weights[arm] > self.weights[other]
    }

    pub(crate) fn heaviest(&self) -> usize {
        first_greatest(self.weights.iter().enumerate()).unwrap_or(0)
    }

    #[inline]
    pub(crate) fn probability(&self, arm: usize) -> f64 {
        // Signed integers convert to floats in one instruction.
        self.weights[arm].units(self.scale) as i64 as f64 / self.tree.total() as i64 as f64
    }

    pub(crate) fn probabilities(&self) -> Vec<f64> {
        (0..self.weights.len()).map(|arm| self.probability(arm)).collect()
    }

    #[inline]
    pub(crate) fn draw<const N: usize>(&self, rng: &mut dyn Rng) -> [Draw; N] {
        let total = u128::from(self.tree.total());
        let targets = [(); N].map(|()| ((u128::from(rng.next_u64()) * total) >> 64) as u64);
        self.tree.find(targets).map(|arm| Draw::new(arm, self.probability(arm)))
    }

    /// The same draws as `count` single ones, sooner.
    pub(crate) fn draw_many(&self, rng: &mut dyn Rng, count: usize, draws: &mut Vec<Draw>) {
        for _ in 0..count / LANES {
            draws.extend(self.draw::<LANES>(rng));
        }
        for _ in 0..count % LANES {
            draws.extend(self.draw::<1>(rng));
        }
    }

    /// `factor` must be from 1/8 to 2.
    #[inline]
    pub(crate) fn multiply(&mut self, arm: usize, factor: f64) {
        let weight = &mut self.weights[arm];
        let old = weight.units(self.scale);
        *weight = weight.times(factor);
        self.tree.change(arm, old, weight.units(self.scale));
        if !TOTALS.contains(&self.tree.total()) {
            self.recentre();
        }
    }

    /// Raises every weight to `power`, in O(k).
    pub(crate) fn raise(&mut self, power: f64) {
        self.weights.iter_mut().for_each(|weight| *weight = weight.to_the(power));
        self.find_scale();
    }

    /// Starts from a scale at which the total cannot overflow.
    fn find_scale(&mut self) {
        let greatest = self.weights[self.heaviest()].exponent();
        self.scale = greatest + i64::from(self.weights.len().ilog2()) + 2;
        self.count_units(true);
        self.recentre();
    }

    /// This is O(1) an update on average, as long as all factors lie on one side of 1. A rising
    /// total soon leaves the idle arms at zero units, where they are passed over. A total cannot
    /// keep falling unless every arm is updated.
    #[cold]
    fn recentre(&mut self) {
        let shift = i64::from(self.tree.total().ilog2()) - CENTRE;
        self.scale += shift;
        self.count_units(shift < 0);
    }

    fn count_units(&mut self, grows: bool) {
        let (weights, scale) = (&self.weights, self.scale);
        self.tree.refill(grows, |arm| weights.get(arm).map_or(0, |weight| weight.units(scale)));
    }
}
