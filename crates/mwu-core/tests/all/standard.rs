//! `Standard` against a plain list of weights.

use mwu_core::paper::{Algorithm, Scenario};
use mwu_core::{Draw, Policy, Standard};
use proptest::{collection::vec, prelude::*};

use crate::support::*;

fn reward(policy: &mut Standard, arm: usize, times: usize) {
    let batch = [(Draw::new(arm, 1.0), 1.0); 100];
    (0..times / batch.len()).for_each(|_| policy.tell(&batch).unwrap());
}

proptest! {
    #![proptest_config(cases(64))]

    // The runs of repeats force many changes of scale, yet keep the plain weights finite.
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
            assert_close(&policy.probabilities(), &normalised(&weights), 1e-12);
            prop_assert!(weights.iter().all(|&weight| weight <= weights[policy.leader()]));
        }
    }
}

#[test]
fn a_hundred_million_updates_neither_overflow_nor_drift() {
    const UPDATES: usize = 100_000_000;
    let mut policy = Standard::new(20, Standard::DEFAULT_RATE).unwrap();
    reward(&mut policy, 11, UPDATES);
    let mut expected = [0.0; 20];
    expected[11] = 1.0;
    assert_eq!(policy.probabilities(), expected);
    assert_eq!(policy.tallies()[11].mean(), Some(1.0));
    let mut draws = Vec::new();
    policy.ask(&mut rng(0), 100_000, &mut draws);
    assert!(draws.iter().all(|draw| draw.arm() == 11));

    // Another arm reaches the same weight by another road: half as many steps, each squared.
    let mut policy = Standard::new(2, 0.265625).unwrap();
    let root = (Draw::new(0, 1.0), 0.125 / 0.265625);
    (0..UPDATES / 100).for_each(|_| policy.tell(&[root; 100]).unwrap());
    reward(&mut policy, 1, UPDATES / 2);
    assert_close(&policy.probabilities(), &[0.5, 0.5], 1e-9);
}

#[test]
fn it_locks_in_on_the_worse_of_two_close_arms_now_and_then() {
    let settles_on_the_worse = |&seed: &u64| {
        let scenario = Scenario::new(vec![0.8, 0.9]).unwrap();
        Algorithm::Standard.simulate(&scenario, &mut rng(seed)).unwrap().accuracy < 1.0
    };
    let runs = (0..1000).filter(settles_on_the_worse).count();
    assert!((100..350).contains(&runs), "{runs}");
}
