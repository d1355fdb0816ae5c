//! Estimating another policy's reward from a log.

use mwu_core::{Adaptive, Draw, OffPolicy, Policy};
use rand::RngExt;

use crate::support::*;

#[test]
fn a_small_log_gives_the_figures_worked_out_by_hand() {
    let mut log = OffPolicy::default();
    assert_eq!((log.mean(), log.unbiased_mean(), log.standard_error()), (None, None, None));
    // The weights are 3, 1 and 0.
    for (probability, reward, chance) in [(0.25, 1.0, 0.75), (0.5, 0.0, 0.5), (0.5, 1.0, 0.0)] {
        log.record(Draw::new(0, probability), reward, chance).unwrap();
    }
    let found = [log.mean(), log.unbiased_mean(), log.standard_error()].map(Option::unwrap);
    assert_close(&found, &[0.75, 1.0, 1.125f64.sqrt() / 4.0], 1e-12);
    assert_close(&[log.coverage(), log.effective_draws()], &[4.0 / 3.0, 1.6], 1e-12);
}

#[test]
fn the_log_of_a_policy_that_learns_gives_no_bias() {
    let (means, other) = ([0.3, 0.5, 0.6], [0.5, 0.3, 0.2]);
    let estimate = |seed| {
        let (mut policy, mut rng) = (Adaptive::new(3).unwrap(), rng(seed));
        let mut log = OffPolicy::default();
        for _ in 0..200 {
            let draw = policy.ask_one(&mut rng);
            let reward = f64::from(rng.random_bool(means[draw.arm()]));
            policy.tell_one(draw, reward).unwrap();
            log.record(draw, reward, other[draw.arm()]).unwrap();
        }
        log.unbiased_mean().unwrap()
    };
    assert_close(&[(0..1000).map(estimate).sum::<f64>() / 1000.0], &[0.42], 0.015);
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let mut log = OffPolicy::default();
    let bad = [(0.0, 1.0, 0.5), (0.5, 1.5, 0.5), (0.5, 1.0, f64::NAN), (1e-300, 1.0, 0.5)];
    for (probability, reward, chance) in bad {
        assert!(log.record(Draw::new(0, probability), reward, chance).is_err());
    }
    assert_eq!(log, OffPolicy::default());
}
