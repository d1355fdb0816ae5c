//! Playing one policy on one problem.

use std::collections::VecDeque;

use mwu_core::{Draw, Policy};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

pub type Generator = rand::rngs::Xoshiro256PlusPlus;

/// A run has this many equal parts, and the arms' means change only between them.
pub const PHASES: usize = 100;

type Start = fn(arms: usize, &mut Generator) -> Vec<f64>;
type Change = fn(means: &mut [f64], phase: usize, &mut Generator);

pub struct Problem {
    pub name: &'static str,
    pub start: Start,
    pub change: Option<Change>,
    /// How many draws later a reward is told.
    pub delay: usize,
    /// The share of rewards that is never told.
    pub lost: f64,
}

pub trait Player {
    fn ask(&mut self, rng: &mut Generator) -> Draw;
    fn tell(&mut self, draw: Draw, reward: f64);
}

impl<P: Policy> Player for P {
    fn ask(&mut self, rng: &mut Generator) -> Draw {
        self.ask_one(rng)
    }

    fn tell(&mut self, draw: Draw, reward: f64) {
        self.tell_one(draw, reward).expect("the draw is the policy's own");
    }
}

pub fn spaced(arms: usize, worst: f64, best: f64) -> Vec<f64> {
    (0..arms).map(|arm| worst + (best - worst) * arm as f64 / (arms - 1) as f64).collect()
}

impl Problem {
    pub const fn steady(name: &'static str, start: Start) -> Self {
        Self { name, start, change: None, delay: 0, lost: 0.0 }
    }

    pub const fn changing(name: &'static str, start: Start, change: Change) -> Self {
        Self { change: Some(change), ..Self::steady(name, start) }
    }

    /// The sum, over all draws, of the best mean at that time less the drawn arm's. A seed gives
    /// every player the same means, in an order that says nothing about them.
    pub fn regret(&self, player: &mut dyn Player, arms: usize, draws: usize, seed: u64) -> f64 {
        let (mut world, mut rng) =
            (Generator::seed_from_u64(seed), Generator::seed_from_u64(!seed));
        let mut means = (self.start)(arms, &mut world);
        let mut order: Vec<usize> = (0..arms).collect();
        order.shuffle(&mut world);

        let (mut regret, mut in_flight) = (0.0, VecDeque::new());
        for phase in 0..PHASES {
            if let Some(change) = self.change {
                change(&mut means, phase, &mut world);
            }
            let best = means.iter().copied().fold(0.0, f64::max);
            for _ in 0..draws / PHASES {
                let draw = player.ask(&mut rng);
                let mean = means[order[draw.arm()]];
                regret += best - mean;
                in_flight.push_back((draw, f64::from(rng.random_bool(mean))));
                if in_flight.len() > self.delay
                    && let Some((draw, reward)) = in_flight.pop_front()
                    && !rng.random_bool(self.lost)
                {
                    player.tell(draw, reward);
                }
            }
        }
        regret
    }
}
