//! The ways in which input is refused.

/// Input that was refused. A call that returns one has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing to choose from.
    #[error("a policy needs at least one arm")]
    NoArms,
    /// The weights could not be allocated.
    #[error("{arms} arms do not fit in memory")]
    TooManyArms {
        /// The number of arms requested.
        arms: usize,
    },
    /// The learning rate is NaN or outside (0, 0.5].
    #[error("the learning rate must be in (0, 0.5], but is {rate}")]
    InvalidRate {
        /// The rate given.
        rate: f64,
    },
    /// An arm has size zero, so it could never yield anything.
    #[error("sizes must be at least 1, but arm {arm} has size 0")]
    ZeroSize {
        /// The first such arm.
        arm: usize,
    },
    /// A draw names an arm that the policy does not have.
    #[error("there is no arm {arm}: the policy has {arms}, numbered from 0")]
    UnknownArm {
        /// The arm named.
        arm: usize,
        /// How many arms the policy has.
        arms: usize,
    },
    /// A reward is NaN or outside [0, 1].
    #[error("rewards must be in [0, 1], but arm {arm} got {reward}")]
    InvalidReward {
        /// The arm rewarded.
        arm: usize,
        /// The reward given.
        reward: f64,
    },
    /// A draw's probability is NaN or outside (0, 1].
    #[error("a draw's probability must be in (0, 1], but arm {arm} has {probability}")]
    InvalidProbability {
        /// The arm drawn.
        arm: usize,
        /// The probability that the draw carries.
        probability: f64,
    },
}
