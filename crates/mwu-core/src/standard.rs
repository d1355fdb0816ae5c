//! The standard multiplicative weights update.

mod tree;
mod weight;

use rand::{Rng, RngExt};

use crate::{Draw, Error, Policy, check_batch};
use tree::SumTree;

/// Draws arms in proportion to their weights, and multiplies a drawn arm's weight by
/// `1 + rate × reward`.
///
/// A draw and an update each take O(log k) for k arms, and no history overflows the weights.
///
/// It has no exploration and no importance weighting, so an early lead feeds itself: it settles
/// on a good arm, which need not be the best. A lower rate settles later and errs less often.
///
/// ```
/// use mwu_core::{Draw, Policy, Standard};
///
/// let mut policy = Standard::new(2, 0.5)?;
/// policy.tell_one(Draw::new(1, 0.5), 1.0)?;
/// assert_eq!(policy.probabilities(), [0.4, 0.6]);
/// # Ok::<(), mwu_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Standard {
    weights: SumTree,
    rate: f64,
    leader: usize,
}

impl Standard {
    /// A usual learning rate: each full reward adds 5% to its arm's weight.
    pub const DEFAULT_RATE: f64 = 0.05;

    /// A policy over `arms` equally likely arms, with the learning rate η = `rate`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRate`] unless `rate` is in (0, 0.5], [`Error::NoArms`] or
    /// [`Error::TooManyArms`].
    pub fn new(arms: usize, rate: f64) -> Result<Self, Error> {
        if !(rate > 0.0 && rate <= 0.5) {
            return Err(Error::InvalidRate { rate });
        }
        Ok(Self { weights: SumTree::uniform(arms)?, rate, leader: 0 })
    }
}

impl Policy for Standard {
    fn arms(&self) -> usize {
        self.weights.arms()
    }

    fn ask_one(&mut self, rng: &mut dyn Rng) -> Draw {
        let arm = self.weights.arm_at(rng.random());
        Draw::new(arm, self.weights.probability(arm))
    }

    fn tell(&mut self, batch: &[(Draw, f64)]) -> Result<(), Error> {
        check_batch(self.arms(), batch)?;
        for &(draw, reward) in batch {
            self.weights.multiply(draw.arm(), 1.0 + self.rate * reward);
            // Weights never fall, so only the arm just rewarded can take the lead.
            if self.weights.weight(draw.arm()) > self.weights.weight(self.leader) {
                self.leader = draw.arm();
            }
        }
        Ok(())
    }

    fn probabilities(&self) -> Vec<f64> {
        (0..self.arms()).map(|arm| self.weights.probability(arm)).collect()
    }

    fn leader(&self) -> usize {
        self.leader
    }
}
