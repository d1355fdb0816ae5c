//! Choosing how many edits a probe holds.

use mwu_core::paper::Algorithm;
use mwu_core::{Density, Draw, Error, Exp3Ix, Policy, geometric_sizes};
use rand::Rng;

use crate::{SizePolicy, Weights};

const LARGEST_PROBE: usize = 256;
/// A history that grows to this length loses every other entry.
const LONGEST_HISTORY: usize = 128;

/// A bandit whose arms are probe sizes.
pub(super) struct Sizer {
    kind: SizePolicy,
    sizes: Vec<usize>,
    policy: Box<dyn Policy>,
    most_safe_edits: usize,
    rewards: u64,
    history: Vec<(u64, Vec<f64>)>,
    /// How many rewards lie between two entries.
    stride: u64,
}

impl Sizer {
    pub fn new(kind: SizePolicy, rng: &mut dyn Rng) -> Result<Self, Error> {
        let sizes = geometric_sizes(2, LARGEST_PROBE);
        let policy: Box<dyn Policy> = match kind {
            SizePolicy::Density => Box::new(Density::new(&sizes)?),
            SizePolicy::Exp3Ix => Box::new(Exp3Ix::new(sizes.len())?),
            SizePolicy::Standard => Algorithm::Standard.policy(sizes.len(), rng)?,
            SizePolicy::Slate => Algorithm::Slate.policy(sizes.len(), rng)?,
            SizePolicy::Distributed => Algorithm::Distributed.policy(sizes.len(), rng)?,
        };
        let history = vec![(0, policy.probabilities())];
        Ok(Self { kind, sizes, policy, most_safe_edits: 1, rewards: 0, history, stride: 1 })
    }

    /// A draw, and the size that it stands for.
    pub fn ask(&mut self, rng: &mut dyn Rng) -> (Draw, usize) {
        let draw = self.policy.ask_one(rng);
        (draw, self.sizes[draw.arm()])
    }

    /// `safe_edits` is 0 for an unsafe probe. A small pool may give fewer edits than were asked for.
    pub fn tell(&mut self, draw: Draw, safe_edits: usize) -> Result<(), Error> {
        self.most_safe_edits = self.most_safe_edits.max(safe_edits);
        // The other policies know nothing of sizes, so the reward has to carry them. Rewarding
        // safety alone, as Figure 6 does, would favour the smallest probe.
        let full_reward = match self.kind {
            SizePolicy::Density => self.sizes[draw.arm()],
            _ => self.most_safe_edits,
        };
        self.policy.tell_one(draw, safe_edits as f64 / full_reward as f64)?;
        self.rewards += 1;
        if self.rewards.is_multiple_of(self.stride) {
            self.history.push((self.rewards, self.policy.probabilities()));
        }
        if self.history.len() > LONGEST_HISTORY {
            self.stride *= 2;
            self.history.retain(|(rewards, _)| rewards.is_multiple_of(self.stride));
        }
        Ok(())
    }

    /// Learns from another process's probe. Its bandit is taken to lean as this one does.
    pub fn overhear(&mut self, size: usize, is_safe: bool) -> Result<(), Error> {
        let Some(arm) = self.sizes.iter().position(|own| *own >= size) else { return Ok(()) };
        let chance = self.policy.probabilities()[arm].clamp(0.01, 1.0);
        self.tell(Draw::new(arm, chance), size * usize::from(is_safe))
    }

    pub fn weights(&self) -> Weights {
        let rounded = |chances: &[f64]| chances.iter().map(|it| (it * 1e4).round() / 1e4).collect();
        let history = self.history.iter().map(|(rewards, chances)| (*rewards, rounded(chances)));
        let weights = Weights { sizes: self.sizes.clone(), history: history.collect() };
        if self.rewards > 0 { weights } else { Weights::default() }
    }

    /// For a draw that gave no new probe. Exp3-IX learns from losses, so it would take silence for
    /// success, and draw the sizes that are used up ever more often.
    pub fn abandon(&mut self, draw: Draw) {
        if self.kind == SizePolicy::Exp3Ix {
            self.tell(draw, 0).expect("a policy takes a reward of 0 for its own draw");
        }
    }

    pub fn favourite(&self) -> Option<usize> {
        let by_record = || self.policy.recommended().filter(|_| self.kind != SizePolicy::Density);
        (self.rewards > 0).then(|| self.sizes[by_record().unwrap_or(self.policy.leader())])
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::SizePolicy::*;
    use super::*;

    #[test]
    fn a_size_that_is_used_up_does_not_attract_the_draws() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut sizer = Sizer::new(Exp3Ix, &mut rng).unwrap();
        let mut used_up = 0;
        for _ in 0..20_000 {
            let (draw, size) = sizer.ask(&mut rng);
            used_up += usize::from(size == 2);
            let safe_edits = 3 * usize::from(rng.random_bool(0.5));
            if size == 2 { sizer.abandon(draw) } else { sizer.tell(draw, safe_edits).unwrap() }
        }
        assert!(used_up < 20_000 / sizer.sizes.len(), "{used_up}");
    }

    #[test]
    fn every_policy_learns_to_try_more_safe_edits_than_chance_would() {
        let safety = |size: usize| (-(size as f64) / 11.0).exp();
        let density = |size: usize| size as f64 * safety(size);
        for kind in [Density, Exp3Ix, Standard, Slate, Distributed] {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
            let mut sizer = Sizer::new(kind, &mut rng).unwrap();
            for _ in 0..50_000 {
                let (draw, size) = sizer.ask(&mut rng);
                sizer.tell(draw, size * usize::from(rng.random_bool(safety(size)))).unwrap();
            }
            let learnt: f64 = (0..1000).map(|_| density(sizer.ask(&mut rng).1) / 1000.0).sum();
            let sizes = sizer.sizes.iter();
            let by_chance =
                sizes.map(|&size| density(size)).sum::<f64>() / sizer.sizes.len() as f64;
            assert!(learnt > 1.25 * by_chance, "{kind:?}: {learnt} against {by_chance}");
        }
    }
}
