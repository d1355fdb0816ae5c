//! What every policy promises, and what the constructors refuse.

use mwu_core::{Density, Draw, Error, Policy, Standard, geometric_sizes};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

fn policies(sizes: &[usize]) -> [Box<dyn Policy>; 2] {
    [Box::new(Standard::new(sizes.len(), 0.5).unwrap()), Box::new(Density::new(sizes).unwrap())]
}

fn any_size() -> impl Strategy<Value = usize> {
    prop_oneof![4 => 1..300usize, 1 => 1..usize::MAX, 1 => Just(usize::MAX)]
}

fn any_reward() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), Just(1.0), 0.0..=1.0]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn probabilities_stay_a_distribution(
        sizes in vec(any_size(), 1..20),
        history in vec((0..20usize, any_reward(), 0..300usize), 0..40),
    ) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        for mut policy in policies(&sizes) {
            for &(arm, reward, repeats) in &history {
                policy.tell(&vec![(Draw::new(arm % sizes.len(), 1.0), reward); repeats]).unwrap();
                let shares = policy.probabilities();
                prop_assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9);
                prop_assert!(shares.iter().all(|p| (0.0..=shares[policy.leader()]).contains(p)));
                let draw = policy.ask_one(&mut rng);
                prop_assert_eq!(draw.probability(), shares[draw.arm()]);
                prop_assert_eq!(policy.tell_one(draw, reward), Ok(()));
            }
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

#[test]
fn draws_follow_the_probabilities() {
    const DRAWS: usize = 100_000;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for mut policy in policies(&[1, 2, 4, 8, 16, 32, 64]) {
        policy.tell(&[0, 2, 2, 5, 5, 5, 6].map(|arm| (Draw::new(arm, 1.0), 0.7))).unwrap();
        let mut draws = Vec::new();
        policy.ask(&mut rng, DRAWS, &mut draws);
        for (arm, probability) in policy.probabilities().into_iter().enumerate() {
            let count = draws.iter().filter(|draw| draw.arm() == arm).count() as f64;
            let expected = DRAWS as f64 * probability;
            assert!((count - expected).abs() < 4.0 * expected.sqrt(), "arm {arm}: {count}");
        }
    }
}

#[test]
fn a_bad_batch_changes_nothing() {
    fn check(fresh: impl Policy + Clone + PartialEq) {
        let good = Draw::new(1, 0.5);
        let refusal = |draw, reward| {
            let mut policy = fresh.clone();
            let error = policy.tell(&[(good, 1.0), (draw, reward)]).unwrap_err();
            assert!(policy == fresh, "changed by: {error}");
            error
        };
        assert_eq!(refusal(Draw::new(2, 0.5), 1.0), Error::UnknownArm { arm: 2, arms: 2 });
        for bad in [f64::NAN, f64::INFINITY, -0.1, 1.1] {
            assert!(matches!(refusal(good, bad), Error::InvalidReward { arm: 1, .. }));
        }
        for bad in [f64::NAN, 0.0, 1.1] {
            assert!(matches!(refusal(Draw::new(0, bad), 1.0), Error::InvalidProbability { .. }));
        }
    }
    check(Standard::new(2, 0.1).unwrap());
    check(Density::new(&[2, 4]).unwrap());
}

#[test]
fn bad_settings_are_refused() {
    assert_eq!(Standard::new(0, 0.1), Err(Error::NoArms));
    assert_eq!(Standard::new(usize::MAX, 0.1), Err(Error::TooManyArms { arms: usize::MAX }));
    for rate in [f64::NAN, -0.1, 0.0, 0.51] {
        assert!(matches!(Standard::new(2, rate), Err(Error::InvalidRate { .. })));
    }
    assert_eq!(Density::new(&geometric_sizes(2, 1)), Err(Error::NoArms));
    assert_eq!(Density::new(&[3, 0]), Err(Error::ZeroSize { arm: 1 }));
}

#[test]
fn a_ladder_never_holds_zero() {
    assert_eq!(geometric_sizes(0, 3), [1, 2, 3]);
    assert!(geometric_sizes(0, 0).is_empty());
}
