//! `Hedge` against plain weights, and its regret.

use mwu_core::{Error, Hedge};
use proptest::{collection::vec, prelude::*};

use crate::support::*;

/// The best arm's total less the policy's expected total.
fn regret(mut policy: Hedge, rounds: &[Vec<f64>]) -> f64 {
    let (mut totals, mut earned) = (vec![0.0; rounds[0].len()], 0.0);
    for rewards in rounds {
        earned += policy.probabilities().iter().zip(rewards).map(|(p, r)| p * r).sum::<f64>();
        totals.iter_mut().zip(rewards).for_each(|(total, reward)| *total += reward);
        policy.tell(rewards).unwrap();
    }
    totals.into_iter().fold(0.0, f64::max) - earned
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn matches_plain_weights(
        rate in 0.01..3.0f64,
        share in prop_oneof![Just(0.0), Just(1.0), 0.0..1.0],
        rounds in vec(vec(any_reward(), 4), 0..60),
    ) {
        let mut policy = Hedge::with_rate(4, rate).unwrap().fixed_share(share).unwrap();
        let mut plain = vec![0.25; 4];
        for rewards in rounds {
            policy.tell(&rewards).unwrap();
            plain.iter_mut().zip(rewards).for_each(|(weight, reward)| *weight *= (rate * reward).exp());
            plain = normalised(&plain).iter().map(|it| (1.0 - share) * it + share / 4.0).collect();
            assert_close(&policy.probabilities(), &plain, 1e-9);
        }
    }
}

#[test]
fn the_default_rate_withstands_a_leader_that_always_loses_next_at_any_scale() {
    for scale in [1.0, 1e-4] {
        let mut rounds = vec![vec![scale / 2.0, 0.0]];
        rounds.extend(
            (0..2000).map(|round| vec![scale * (round % 2) as f64, scale * (1 - round % 2) as f64]),
        );
        // Following the leader would lose 1,000.
        assert!(regret(Hedge::new(2).unwrap(), &rounds) < scale * 40.0);
        let easy = vec![vec![0.4 * scale, 0.5 * scale]; 2000];
        assert!(regret(Hedge::new(2).unwrap(), &easy) < scale);
    }
}

#[test]
fn an_arm_that_has_rounded_to_nothing_comes_back() {
    let mut policy = Hedge::with_rate(2, 10.0).unwrap();
    (0..1000).for_each(|_| policy.tell(&[1.0, 0.0]).unwrap());
    assert_eq!(policy.probabilities(), [1.0, 0.0]);
    (0..1000).for_each(|_| policy.tell(&[0.0, 1.0]).unwrap());
    assert_close(&policy.probabilities(), &[0.5, 0.5], 1e-9);
}

#[test]
fn draws_follow_the_probabilities() {
    let (mut policy, mut rng) = (Hedge::with_rate(3, 1.0).unwrap(), rng(0));
    policy.tell(&[0.0, 1.0, 0.5]).unwrap();
    let draws = (0..20_000).map(|_| policy.ask(&mut rng).arm());
    assert_frequencies(draws, 20_000, &policy.probabilities());
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let mut policy = Hedge::new(2).unwrap();
    let message = policy.tell(&[1.0]).unwrap_err().to_string();
    assert_eq!(message, "there must be 2 rewards, but there are 1");
    assert!(matches!(policy.tell(&[1.0, f64::NAN]), Err(Error::InvalidReward { arm: 1, .. })));
    assert_eq!(policy, Hedge::new(2).unwrap());
    assert_eq!(Hedge::new(0), Err(Error::NoArms));
    assert!(Hedge::with_rate(2, 0.0).is_err() && policy.fixed_share(1.5).is_err());
}
