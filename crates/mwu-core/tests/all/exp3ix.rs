//! `Exp3Ix` against a plain list of losses, and how well it learns.

use mwu_core::paper::Scenario;
use mwu_core::{Draw, Exp3Ix, Policy, Runner, Stop};
use proptest::{collection::vec, prelude::*};

use crate::support::*;

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn matches_plain_losses(
        arms in 1..12usize,
        fixed_rate in proptest::option::of(0.01..=1.0f64),
        history in vec((0..12usize, 1e-4..=1.0f64, any_reward(), 1..60usize), 0..60),
    ) {
        let fresh = fixed_rate.map_or(Exp3Ix::new(arms), |rate| Exp3Ix::with_rate(arms, rate));
        let mut policy = fresh.unwrap();
        let rate_after = |told: usize| fixed_rate.unwrap_or_else(|| {
            let k = arms.max(2) as f64;
            let doublings = (told / arms + 1).next_power_of_two() as f64;
            (2.0 * k.ln() / (k * k * doublings)).sqrt()
        });
        let (mut losses, mut told) = (vec![0.0; arms], 0);
        for (arm, probability, reward, repeats) in history {
            let arm = arm % arms;
            policy.tell(&vec![(Draw::new(arm, probability), reward); repeats]).unwrap();
            for _ in 0..repeats {
                losses[arm] += (1.0 - reward) / (probability + rate_after(told) / 2.0);
                told += 1;
            }
            let (rate, least) = (rate_after(told), losses.iter().copied().fold(f64::MAX, f64::min));
            let weights: Vec<f64> = losses.iter().map(|loss| (rate * (least - loss)).exp()).collect();
            assert_close(&[policy.rate()], &[rate], 1e-12);
            assert_close(&policy.probabilities(), &normalised(&weights), 1e-9);
        }
    }
}

fn mean_accuracy(scenario: impl Fn(u64) -> Scenario, evaluations: u64, seeds: u64) -> f64 {
    let accuracy = |seed| {
        let scenario = scenario(seed);
        let mut policy = Exp3Ix::new(scenario.arms()).unwrap();
        let runner = Runner::new(Stop::Evaluations(evaluations)).round_size(100);
        runner
            .try_run(&mut policy, &mut rng(!seed), |arm, rng| scenario.evaluate(arm, rng))
            .unwrap();
        scenario.accuracy(policy.recommended().unwrap()).unwrap()
    };
    (0..seeds).map(accuracy).sum::<f64>() / seeds as f64
}

#[test]
fn reaches_99_percent_on_product_in_20_000_evaluations() {
    let product = |seed| Scenario::product(1024, &mut rng(seed)).unwrap();
    assert!(mean_accuracy(product, 20_000, 100) >= 0.99);
}

#[test]
fn does_not_lock_in_and_tells_small_rates_apart() {
    for values in [vec![0.8, 0.9], vec![0.01, 0.03, 0.015]] {
        assert_eq!(mean_accuracy(|_| Scenario::new(values.clone()).unwrap(), 20_000, 50), 1.0);
    }
}

#[test]
fn an_arm_sunk_by_a_hundred_million_losses_is_never_drawn() {
    let mut policy = Exp3Ix::with_rate(3, 0.1).unwrap();
    let losses = [(Draw::new(1, 0.3), 0.0); 100];
    (0..1_000_000).for_each(|_| policy.tell(&losses).unwrap());
    assert_eq!(policy.probabilities(), [0.5, 0.0, 0.5]);
    assert!((0..100_000).all(|seed| policy.ask_one(&mut rng(seed)).arm() != 1));
}

#[test]
fn an_arm_that_has_rounded_to_nothing_comes_back() {
    let mut policy = Exp3Ix::with_rate(3, 0.1).unwrap();
    for arm in 0..3 {
        policy.tell(&vec![(Draw::new(arm, 0.3), 0.0); 100_000]).unwrap();
    }
    assert_close(&policy.probabilities(), &[1.0 / 3.0; 3], 1e-12);
}
