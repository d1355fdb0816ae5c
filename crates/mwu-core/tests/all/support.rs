//! What the tests share.

use mwu_core::{Adaptive, Density, Distributed, Draw, Exp3Ix, Habits, Policy, Slate, Standard};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn cases(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

pub fn any_reward() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), Just(1.0), 0.0..=1.0]
}

pub type Everything = (Standard, Exp3Ix, Exp3Ix, Slate, Distributed, Density);

/// One of each policy whose draws depend only on its rewards, with rates that move the weights quickly.
pub fn everything(arms: usize) -> Everything {
    let habits = Habits { exploration: 0.1, adopt_failure: 0.1, adopt_success: 0.9 };
    (
        Standard::new(arms, 0.5).unwrap(),
        Exp3Ix::new(arms).unwrap(),
        Exp3Ix::with_rate(arms, 1.0).unwrap(),
        Slate::with_rates(arms, arms.div_ceil(3), 0.01, 1.0).unwrap(),
        Distributed::new(arms, 2 * arms + 1, habits, &mut rng(7)).unwrap(),
        Density::new(&(1..=arms).collect::<Vec<_>>()).unwrap(),
    )
}

/// Calls a generic function with each of [`everything`], and with `Adaptive`.
macro_rules! for_each_policy {
    ($arms:expr, $check:ident) => {{
        let all = crate::support::everything($arms);
        $check(all.0);
        $check(all.1);
        $check(all.2);
        $check(all.3);
        $check(all.4);
        $check(all.5);
        $check(mwu_core::Adaptive::new($arms).unwrap());
    }};
}
pub(crate) use for_each_policy;

pub fn policies(arms: usize) -> [Box<dyn Policy>; 6] {
    let all = everything(arms);
    [
        Box::new(all.0),
        Box::new(all.1),
        Box::new(all.2),
        Box::new(all.3),
        Box::new(all.4),
        Box::new(all.5),
    ]
}

pub fn policies_and_adaptive(arms: usize) -> impl Iterator<Item = Box<dyn Policy>> {
    policies(arms).into_iter().chain([Box::new(Adaptive::new(arms).unwrap()) as _])
}

/// Asks and tells `count` times, with fractional rewards that rise with the arm.
pub fn play(policy: &mut dyn Policy, rng: &mut Xoshiro256PlusPlus, count: usize) -> Vec<Draw> {
    let step = |_| {
        let draw = policy.ask_one(rng);
        let reward = rng.random::<f64>() * (draw.arm() + 1) as f64 / policy.arms() as f64;
        policy.tell_one(draw, reward).unwrap();
        draw
    };
    (0..count).map(step).collect()
}

/// Fails if an arm turned up in `trials` tries further from its chance than luck explains.
#[track_caller]
pub fn assert_frequencies(arms: impl IntoIterator<Item = usize>, trials: usize, chances: &[f64]) {
    let mut counts = vec![0.0; chances.len()];
    arms.into_iter().for_each(|arm| counts[arm] += 1.0);
    for (arm, (count, chance)) in counts.into_iter().zip(chances).enumerate() {
        let expected = trials as f64 * chance;
        let deviation = (expected * (1.0 - chance)).sqrt();
        assert!((count - expected).abs() <= 4.5 * deviation, "arm {arm}: {count}, not {expected}");
    }
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

pub fn normalised(weights: &[f64]) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}
