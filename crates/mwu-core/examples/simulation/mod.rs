//! A simulated choice of size, shared by the `density` example and the tests.

use mwu_core::{Error, Policy};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

pub const MAX_SIZE: usize = 256;
const DRAWS: usize = 1000;

/// How the chance of success depends on the size x.
#[derive(Clone, Copy, Debug)]
pub enum Curve {
    /// exp(-x/x0).
    Exponential(f64),
    /// 0.3 exp(-x/x0): most tries fail at any size.
    Unreliable(f64),
    /// exp(-(x/x0)²): failures come from pairs.
    Gaussian(f64),
    /// 1 / (1 + (x/x0)²).
    HeavyTail(f64),
    /// 0.95 up to x0, and 0 beyond.
    Cliff(f64),
    /// Exponential, with an x0 that jumps half way through the run.
    Jump(f64, f64),
}

impl Curve {
    fn chance(self, size: usize, step: usize) -> f64 {
        let x = size as f64;
        match self {
            Self::Exponential(x0) => (-x / x0).exp(),
            Self::Unreliable(x0) => 0.3 * (-x / x0).exp(),
            Self::Gaussian(x0) => (-(x / x0).powi(2)).exp(),
            Self::HeavyTail(x0) => 1.0 / (1.0 + (x / x0).powi(2)),
            Self::Cliff(x0) => 0.95 * f64::from(x <= x0),
            Self::Jump(before, after) => (-x / if step < DRAWS / 2 { before } else { after }).exp(),
        }
    }

    fn density(self, size: usize, step: usize) -> f64 {
        size as f64 * self.chance(size, step)
    }

    fn best_density(self, step: usize) -> f64 {
        (1..=MAX_SIZE).map(|size| self.density(size, step)).fold(0.0, f64::max)
    }
}

/// The conditions that a policy is measured under.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub sizes: &'a [usize],
    pub curve: Curve,
    /// Once this many draws await their reward, a random one of them is told.
    pub in_flight: usize,
    pub seeds: u64,
}

impl Trial<'_> {
    /// The expected density of the sizes drawn, as a share of the best integer size's, averaged
    /// over all draws and seeds. A success of size x is rewarded with `reward(x)`.
    pub fn share_of_best(
        self,
        fresh: &(impl Policy + Clone),
        reward: impl Fn(usize) -> f64,
    ) -> Result<f64, Error> {
        let best: Vec<f64> = (0..DRAWS).map(|step| self.curve.best_density(step)).collect();
        let mut total = 0.0;
        for seed in 0..self.seeds {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let mut policy = fresh.clone();
            let mut pending = Vec::new();
            for (step, best) in best.iter().enumerate() {
                let draw = policy.ask_one(&mut rng);
                let size = self.sizes[draw.arm()];
                total += self.curve.density(size, step) / best;
                let succeeded = rng.random_bool(self.curve.chance(size, step));
                pending.push((draw, if succeeded { reward(size) } else { 0.0 }));
                if pending.len() >= self.in_flight {
                    let (draw, reward) = pending.swap_remove(rng.random_range(0..pending.len()));
                    policy.tell_one(draw, reward)?;
                }
            }
        }
        Ok(total / (self.seeds as f64 * DRAWS as f64))
    }
}
