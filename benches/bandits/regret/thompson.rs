//! Thompson sampling from Beta(1, 1) priors, with or without a discount.
//!
//! A sample for each of 1,000 arms at each draw would make the table take hours. [`Thinned`] gives
//! draws of the same distribution, and makes only the samples that have a chance to win.

use mwu_core::Draw;
use rand::RngExt;
use rand_distr::Beta;

use crate::simulation::{Generator, Player};

#[derive(Clone, Copy, Default)]
struct Posterior {
    successes: f64,
    failures: f64,
}

impl Posterior {
    fn sample(self, rng: &mut Generator) -> f64 {
        rng.sample(Beta::new(1.0 + self.successes, 1.0 + self.failures).expect("both are positive"))
    }

    fn record(&mut self, reward: f64) {
        self.successes += reward;
        self.failures += 1.0 - reward;
    }

    fn discount(&mut self, factor: f64) {
        self.successes *= factor;
        self.failures *= factor;
    }
}

/// The greatest sample, with its arm.
fn greatest(samples: impl Iterator<Item = f64>) -> (f64, usize) {
    samples.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is an arm")
}

/// Samples every arm, and discounts every arm's counts, at each draw.
pub struct Plain {
    arms: Vec<Posterior>,
    discount: f64,
}

impl Plain {
    pub fn new(arms: usize, discount: f64) -> Self {
        Self { arms: vec![Posterior::default(); arms], discount }
    }
}

impl Player for Plain {
    fn ask(&mut self, rng: &mut Generator) -> Draw {
        self.arms.iter_mut().for_each(|arm| arm.discount(self.discount));
        Draw::new(greatest(self.arms.iter().map(|arm| arm.sample(rng))).1, 1.0)
    }

    fn tell(&mut self, draw: Draw, reward: f64) {
        self.arms[draw.arm()].record(reward);
    }
}

/// The draws between two discounts, and between two moves of the bar.
const BLOCK: usize = 200;

/// A bound on a posterior's density above the bar: a power of 1 − x that touches it at the bar.
#[derive(Clone, Copy, Default)]
struct Envelope {
    /// The area under it, or 1 if it is of no use and the arm is sampled at every draw.
    area: f64,
    power: f64,
}

impl Envelope {
    fn new(Posterior { successes, failures }: Posterior, bar: f64) -> Self {
        let power = 1.0 + failures - successes * (1.0 - bar) / bar;
        let log_beta = libm::lgamma(1.0 + successes) + libm::lgamma(1.0 + failures)
            - libm::lgamma(2.0 + successes + failures);
        let height = (successes * bar.ln() + failures * (1.0 - bar).ln() - log_beta).exp();
        let area = if power > 0.0 { (height * (1.0 - bar) / power).min(1.0) } else { 1.0 };
        Self { area, power }
    }

    /// A sample by rejection, for a draw at which the arm is due. It is 0 if it falls below the bar.
    fn sample(self, posterior: Posterior, bar: f64, rng: &mut Generator) -> f64 {
        if self.area == 1.0 {
            return posterior.sample(rng);
        }
        let log_share = rng.random::<f64>().ln() / self.power;
        let sample = 1.0 - (1.0 - bar) * log_share.exp();
        let log_ratio = (sample / bar).ln() + log_share * (1.0 - bar) / bar;
        if rng.random::<f64>().ln() < posterior.successes * log_ratio { sample } else { 0.0 }
    }
}

/// Samples only the arms that may pass a bar which the winner nearly always passes. The discount of
/// a whole block of draws is applied at its start.
pub struct Thinned {
    arms: Vec<Posterior>,
    discount: f64,
    bar: f64,
    lowest_winner: f64,
    envelopes: Vec<Envelope>,
    /// The next draw of the block, and the one at which each arm is due.
    step: usize,
    due: Vec<usize>,
    /// The arms that were due at each step when they were put there.
    calendar: Vec<Vec<usize>>,
    /// The arms that need a new envelope.
    changed: Vec<usize>,
}

impl Thinned {
    pub fn new(arms: usize, discount: f64) -> Self {
        Self {
            arms: vec![Posterior::default(); arms],
            discount: discount.powi(BLOCK as i32),
            bar: 0.0,
            lowest_winner: 1.0 - 4.0 / (arms as f64 + 4.0),
            envelopes: vec![Envelope::default(); arms],
            step: BLOCK,
            due: vec![BLOCK; arms],
            calendar: vec![Vec::new(); BLOCK],
            changed: Vec::new(),
        }
    }

    /// Makes the arm due at each step from `first` on with the chance of its envelope's area.
    fn schedule(&mut self, arm: usize, first: usize, rng: &mut Generator) {
        let wait = (1.0 - rng.random::<f64>()).ln() / (-self.envelopes[arm].area).ln_1p();
        self.due[arm] = first.saturating_add(wait as usize);
        if let Some(arms) = self.calendar.get_mut(self.due[arm]) {
            arms.push(arm);
        }
    }

    fn sample_below_bar(&self, arm: Posterior, rng: &mut Generator) -> f64 {
        loop {
            let sample = arm.sample(rng);
            if sample <= self.bar {
                return sample;
            }
        }
    }
}

impl Player for Thinned {
    fn ask(&mut self, rng: &mut Generator) -> Draw {
        if self.step == BLOCK {
            (self.step, self.bar, self.lowest_winner) = (0, self.lowest_winner, 1.0);
            self.arms.iter_mut().for_each(|arm| arm.discount(self.discount));
            self.changed.clear();
            self.changed.extend(0..self.arms.len());
        }
        while let Some(arm) = self.changed.pop() {
            self.envelopes[arm] = Envelope::new(self.arms[arm], self.bar);
            self.schedule(arm, self.step, rng);
        }
        let mut winner = (0.0, 0);
        while let Some(arm) = self.calendar[self.step].pop() {
            if self.due[arm] == self.step {
                let sample = self.envelopes[arm].sample(self.arms[arm], self.bar, rng);
                winner = if sample > winner.0 { (sample, arm) } else { winner };
                self.schedule(arm, self.step + 1, rng);
            }
        }
        if winner.0 <= self.bar {
            winner = greatest(self.arms.iter().map(|&arm| self.sample_below_bar(arm, rng)));
            // Rounds like this one are slow, so a lower bar takes over at once.
            self.bar = winner.0;
            self.changed.extend(0..self.arms.len());
        }
        self.lowest_winner = self.lowest_winner.min(winner.0);
        self.step += 1;
        Draw::new(winner.1, 1.0)
    }

    fn tell(&mut self, draw: Draw, reward: f64) {
        self.arms[draw.arm()].record(reward);
        self.changed.push(draw.arm());
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn thinning_draws_each_arm_as_often_as_plain_sampling() {
        const DRAWS: usize = 40_000;
        let records =
            [(0.0, 0.0), (0.0, 2.5), (3.0, 4.0), (55.0, 45.0), (600.0, 400.0), (9.0, 14.0)];
        let arms = records.map(|(successes, failures)| Posterior { successes, failures }).to_vec();
        let counts = |player: &mut dyn Player| {
            let (mut rng, mut counts) = (Generator::seed_from_u64(0), [0.0_f64; 6]);
            (0..DRAWS).for_each(|_| counts[player.ask(&mut rng).arm()] += 1.0);
            counts
        };
        let plain = counts(&mut Plain { arms: arms.clone(), discount: 1.0 });
        let thinned = counts(&mut Thinned { arms, ..Thinned::new(6, 1.0) });
        for (plain, thinned) in plain.into_iter().zip(thinned) {
            assert!((plain - thinned).abs() < 4.0 * (plain + thinned).sqrt(), "{plain} {thinned}");
        }
    }
}
