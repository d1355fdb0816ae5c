//! `Slate` against Figure 2, written out plainly.

use std::collections::BTreeSet;

use mwu_core::{Draw, Error, Marginals, Policy, Runner, Slate, Stop};
use rand::RngExt;

use crate::support::*;

#[test]
fn matches_figure_2_with_capping() {
    let (arms, size, rounds) = (9, 3, 400);
    let ratio = arms as f64 / size as f64;
    let gamma = (ratio * ratio.ln() / rounds as f64).sqrt();
    let eta = ((1.0 - gamma) * ratio.ln() / (ratio * rounds as f64)).sqrt();
    let mut policy = Slate::new(arms, size, rounds).unwrap();
    let mut weights = vec![1.0; arms];
    let mut rng = rng(0);
    for _ in 0..rounds {
        weights = Marginals::cap(&weights, size).unwrap().to_vec();
        let marginals: Vec<_> = weights.iter().map(|w| (1.0 - gamma) * w + gamma / ratio).collect();
        assert_close(&policy.marginals().to_vec(), &marginals, 1e-6);

        let mut slate = Vec::new();
        policy.ask(&mut rng, size, &mut slate);
        assert_eq!(slate.iter().map(|draw| draw.arm()).collect::<BTreeSet<_>>().len(), size);
        for draw in slate {
            let reward = f64::from(rng.random_bool(if draw.arm() == 4 { 0.9 } else { 0.3 }));
            policy.tell_one(draw, reward).unwrap();
            weights[draw.arm()] *= 1.0 + eta * reward / marginals[draw.arm()];
        }
    }
    assert!(policy.leader() == 4 && policy.consensus() > 0.9);
}

#[test]
fn no_arm_is_favoured_for_first_place() {
    let mut policy = Slate::new(6, 3, 100).unwrap();
    let mut draws = Vec::new();
    policy.ask(&mut rng(0), 3 * 30_000, &mut draws);
    assert_frequencies(draws.iter().step_by(3).map(|draw| draw.arm()), 30_000, &[1.0 / 6.0; 6]);
}

#[test]
fn a_hundred_million_updates_leave_an_arm_at_the_cap_and_the_others_even() {
    let mut policy = Slate::with_rates(5, 2, 0.1, 0.5).unwrap();
    let wins = [(Draw::new(3, 0.5), 1.0); 100];
    (0..1_000_000).for_each(|_| policy.tell(&wins).unwrap());
    assert_close(&policy.marginals().to_vec(), &[0.265, 0.265, 0.265, 0.94, 0.265], 1e-12);
    assert_eq!(policy.consensus(), 1.0);
}

#[test]
fn a_slate_may_hold_every_arm_but_no_more() {
    let mut whole = Slate::new(3, 3, 0).unwrap();
    play(&mut whole, &mut rng(0), 300);
    assert_eq!(whole.marginals().to_vec(), [1.0; 3]);
    for size in [0, 4] {
        assert_eq!(Slate::new(3, size, 100), Err(Error::InvalidSlateSize { size, arms: 3 }));
    }
}

#[test]
fn a_run_too_short_to_learn_in_is_refused_with_the_length_needed() {
    assert_eq!(Slate::new(100, 10, 23), Err(Error::TooFewRounds { rounds: 23, needed: 24 }));
    assert!(Slate::new(100, 10, 24).is_ok() && Slate::new(100, 10, u64::MAX).is_ok());
}

#[test]
fn draws_asked_for_together_are_distinct_whatever_came_before() {
    let mut policy = Slate::new(8, 3, 100).unwrap();
    let mut rng = rng(0);
    for _ in 0..1000 {
        let (mut page, count) = (Vec::new(), rng.random_range(1..=3));
        policy.ask(&mut rng, count, &mut page);
        assert_eq!(page.iter().map(|draw| draw.arm()).collect::<BTreeSet<_>>().len(), count);
    }
}

#[test]
fn the_recommended_slate_ranks_arms_that_tie_at_the_cap() {
    let values = [0.1, 0.5, 0.2, 0.9, 0.1, 0.7, 0.2, 0.1];
    for seed in 0..10 {
        let mut policy = Slate::new(8, 3, 5000).unwrap();
        assert!(policy.recommended_slate().is_empty());
        let evaluate = |arm: usize, rng: &mut _| f64::from(RngExt::random_bool(rng, values[arm]));
        Runner::new(Stop::Rounds(5000)).run(&mut policy, &mut rng(seed), evaluate).unwrap();
        assert_eq!(policy.recommended_slate(), [3, 5, 1]);
    }
}
