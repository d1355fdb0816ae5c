//! The interface that all policies share.

use rand::Rng;

use crate::{Draw, Error};

/// A rule for choosing arms that learns from their rewards.
///
/// Asking never waits for telling: any number of draws may be in flight, and their rewards may
/// come late, out of order or never.
///
/// ```
/// use mwu_core::{Policy, Standard};
/// use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
///
/// let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
/// let mut policy: Box<dyn Policy> = Box::new(Standard::new(4, 0.1)?);
///
/// let slow = policy.ask_one(&mut rng);
/// let quick = policy.ask_one(&mut rng);
/// policy.tell_one(quick, 0.0)?;
/// policy.tell_one(slow, 1.0)?;
/// assert_eq!(policy.leader(), slow.arm());
/// # Ok::<(), mwu_core::Error>(())
/// ```
pub trait Policy: Send {
    /// The number of arms, at least one.
    fn arms(&self) -> usize;

    /// Chooses one arm.
    ///
    /// A policy that chooses in rounds hands out the next draw of its round, and starts another
    /// round when that one is used up.
    fn ask_one(&mut self, rng: &mut dyn Rng) -> Draw;

    /// Appends `count` draws to `draws`. Reuse the vector to avoid allocating.
    fn ask(&mut self, rng: &mut dyn Rng, count: usize, draws: &mut Vec<Draw>) {
        for _ in 0..count {
            draws.push(self.ask_one(rng));
        }
    }

    /// Learns from draws and their rewards, each in [0, 1], where more is better.
    ///
    /// A draw that is told twice counts twice.
    ///
    /// # Errors
    ///
    /// If any entry fails [`check_batch`], the whole batch is refused and the policy is unchanged.
    fn tell(&mut self, batch: &[(Draw, f64)]) -> Result<(), Error>;

    /// Learns from one draw.
    ///
    /// # Errors
    ///
    /// As for [`tell`](Self::tell).
    fn tell_one(&mut self, draw: Draw, reward: f64) -> Result<(), Error> {
        self.tell(&[(draw, reward)])
    }

    /// Each arm's expected share of the coming draws. The shares sum to 1.
    fn probabilities(&self) -> Vec<f64>;

    /// The most probable arm.
    fn leader(&self) -> usize;
}

/// Checks a batch for a policy of `arms` arms. Call it first when implementing [`Policy::tell`].
///
/// # Errors
///
/// [`Error::UnknownArm`], [`Error::InvalidReward`] or [`Error::InvalidProbability`], for the first
/// bad entry.
pub fn check_batch(arms: usize, batch: &[(Draw, f64)]) -> Result<(), Error> {
    for &(draw, reward) in batch {
        let (arm, probability) = (draw.arm(), draw.probability());
        if arm >= arms {
            return Err(Error::UnknownArm { arm, arms });
        }
        if !(0.0..=1.0).contains(&reward) {
            return Err(Error::InvalidReward { arm, reward });
        }
        if !(probability > 0.0 && probability <= 1.0) {
            return Err(Error::InvalidProbability { arm, probability });
        }
    }
    Ok(())
}
