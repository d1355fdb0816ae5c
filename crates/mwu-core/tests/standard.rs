//! `Standard` against a plain list of weights.

use mwu_core::{Draw, Policy, Standard};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

fn reward(policy: &mut Standard, arm: usize, times: usize) {
    for _ in 0..times {
        policy.tell_one(Draw::new(arm, 1.0), 1.0).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    // Runs of up to 40 repeats take the weights past 2^256, yet keep the plain ones finite.
    #[test]
    fn matches_plain_weights(
        arms in 1..12usize,
        rate in 0.01..=0.5f64,
        history in vec((0..12usize, 0.0..=1.0f64, 1..40usize), 0..40),
        head_start in 0..500usize,
    ) {
        let mut policy = Standard::new(arms, rate).unwrap();
        let mut weights = vec![1.0f64; arms];
        let start = (0..arms).map(|arm| (arm, 1.0, head_start));
        for (arm, reward, repeats) in start.chain(history) {
            let arm = arm % arms;
            policy.tell(&vec![(Draw::new(arm, 1.0), reward); repeats]).unwrap();
            for _ in 0..repeats {
                weights[arm] *= 1.0 + rate * reward;
            }
            let total: f64 = weights.iter().sum();
            for (probability, weight) in policy.probabilities().iter().zip(&weights) {
                prop_assert!((probability - weight / total).abs() < 1e-12);
            }
            prop_assert!(weights.iter().all(|&weight| weight <= weights[policy.leader()]));
        }
    }
}

#[test]
fn a_runaway_arm_neither_overflows_nor_erases_the_others() {
    let mut policy = Standard::new(3, 0.5).unwrap();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    reward(&mut policy, 1, 1_000_000);
    assert_eq!(policy.probabilities(), [0.0, 1.0, 0.0]);
    assert!((0..1000).all(|_| policy.ask_one(&mut rng).arm() == 1));

    reward(&mut policy, 2, 1_000_000);
    assert_eq!(policy.probabilities(), [0.0, 0.5, 0.5]);
}
