//! How well `Density` chooses, in seeded simulations.

#[path = "../../examples/simulation/mod.rs"]
mod simulation;

use mwu_core::{Density, Draw, Error, Policy, geometric_sizes};
use proptest::{collection::vec, prelude::*};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use simulation::{Curve, MAX_SIZE, Trial};

use crate::support::{any_reward, cases};

fn assert_reaches(target: f64, curves: &[Curve]) {
    let sizes = geometric_sizes(2, MAX_SIZE);
    let policy = Density::new(&sizes).unwrap();
    for &curve in curves {
        for in_flight in [1, 32] {
            let trial = Trial { sizes: &sizes, curve, in_flight, seeds: 30 };
            let share = trial.share_of_best(&policy, |_| 1.0).unwrap();
            assert!(share >= target, "{curve:?}, {in_flight} in flight: {share}");
        }
    }
}

#[test]
fn reaches_three_quarters_of_the_best_density() {
    assert_reaches(0.75, &[11.0, 48.0, 200.0].map(Curve::Exponential));
}

#[test]
fn finds_a_best_size_near_or_beyond_the_ends_of_the_ladder() {
    assert_reaches(0.75, &[2.0, 5.0, 1000.0].map(Curve::Exponential));
}

#[test]
fn does_not_need_an_exponential_curve() {
    assert_reaches(0.8, &[Curve::Gaussian(48.0), Curve::HeavyTail(20.0)]);
    assert_reaches(0.65, &[Curve::Unreliable(48.0), Curve::Cliff(40.0)]);
}

#[test]
fn follows_a_curve_that_jumps() {
    assert_reaches(0.7, &[Curve::Jump(11.0, 100.0), Curve::Jump(100.0, 11.0)]);
}

#[test]
fn follows_a_slow_drift_in_batches_of_fractional_rewards() {
    let sizes = geometric_sizes(2, MAX_SIZE);
    let mut policy = Density::new(&sizes).unwrap();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut draws = Vec::new();
    for round in 0..100 {
        let x0 = 120.0 - f64::from(round);
        policy.ask(&mut rng, 100, &mut draws);
        let reward = |draw: Draw| (draw, (-(sizes[draw.arm()] as f64) / x0).exp());
        policy.tell(&draws.drain(..).map(reward).collect::<Vec<_>>()).unwrap();
        let ratio = sizes[policy.leader()] as f64 / x0;
        assert!((0.6..1.6).contains(&ratio), "round {round}: {ratio}");
    }
}

#[test]
fn recovers_from_a_long_run_of_one_outcome() {
    let sizes = geometric_sizes(2, MAX_SIZE);
    for outcome in [0.0, 1.0] {
        let mut policy = Density::new(&sizes).unwrap();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        for _ in 0..50_000 {
            let draw = policy.ask_one(&mut rng);
            policy.tell_one(draw, outcome).unwrap();
        }
        for _ in 0..1000 {
            let draw = policy.ask_one(&mut rng);
            let succeeded = rng.random_bool((-(sizes[draw.arm()] as f64) / 30.0).exp());
            policy.tell_one(draw, f64::from(succeeded)).unwrap();
        }
        let size = sizes[policy.leader()];
        assert!((13..=64).contains(&size), "after {outcome}: {size}");
    }
}

#[test]
fn the_order_of_the_sizes_does_not_matter() {
    let mut sorted = Density::new(&[2, 8, 32]).unwrap();
    let mut shuffled = Density::new(&[32, 2, 8]).unwrap();
    for (arm, reward) in [(0, 1.0), (2, 0.0), (1, 1.0), (2, 0.0)] {
        sorted.tell_one(Draw::new(arm, 0.5), reward).unwrap();
        shuffled.tell_one(Draw::new((arm + 1) % 3, 0.5), reward).unwrap();
    }
    let mut rates = shuffled.success_rates();
    rates.rotate_left(1);
    assert_eq!(rates, sorted.success_rates());
}

#[test]
fn the_recommended_size_has_the_best_density_not_the_best_success_rate() {
    let mut policy = Density::new(&[2, 40]).unwrap();
    policy.tell(&[(Draw::new(0, 0.5), 1.0), (Draw::new(1, 0.5), 0.4)].repeat(100)).unwrap();
    assert_eq!(policy.recommended(), Some(1));
}

#[test]
fn a_size_is_never_zero() {
    assert!(matches!(Density::new(&[3, 0]), Err(Error::InvalidValue { arm: 1, .. })));
    assert_eq!(geometric_sizes(0, 3), [1, 2, 3]);
    assert!(geometric_sizes(0, 0).is_empty());
}

fn any_size() -> impl Strategy<Value = usize> {
    prop_oneof![4 => 1..300usize, 1 => 1..usize::MAX, 1 => Just(usize::MAX)]
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn any_sizes_give_a_distribution(
        sizes in vec(any_size(), 1..20),
        history in vec((0..20usize, any_reward(), 0..300usize), 0..40),
    ) {
        let mut policy = Density::new(&sizes).unwrap();
        for (arm, reward, repeats) in history {
            policy.tell(&vec![(Draw::new(arm % sizes.len(), 1.0), reward); repeats]).unwrap();
            let shares = policy.probabilities();
            prop_assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9);
            prop_assert!(shares.iter().all(|p| (0.0..=shares[policy.leader()]).contains(p)));
        }
    }

    #[test]
    fn a_ladder_rises_from_min_to_max(one in any_size(), other in any_size()) {
        let (min, max) = (one.min(other), one.max(other));
        let sizes = geometric_sizes(min, max);
        prop_assert_eq!((sizes[0], sizes[sizes.len() - 1]), (min, max));
        prop_assert!(sizes.windows(2).all(|pair| pair[0] < pair[1] && pair[1] - pair[0] <= pair[0]));
    }
}
