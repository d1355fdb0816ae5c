//! What every policy promises, and what the constructors refuse.

use mwu_core::{
    Adaptive, Density, Distributed, Draw, Error, Exp3Ix, Habits, MAX_ARMS, Policy, Slate, Standard,
    Tally,
};
use proptest::{collection::vec, prelude::*};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::support::*;

fn any_probability() -> impl Strategy<Value = f64> {
    prop_oneof![Just(1.0), Just(f64::from_bits(1)), 1e-9..1.0]
}

proptest! {
    #![proptest_config(cases(96))]

    #[test]
    fn probabilities_stay_a_distribution(
        arms in 1..20usize,
        history in vec((0..20usize, any_probability(), any_reward(), 0..600usize), 0..30),
    ) {
        let mut rng = rng(0);
        for mut policy in policies_and_adaptive(arms) {
            for &(arm, probability, reward, repeats) in &history {
                let draw = Draw::new(arm % arms, probability).with_agent(arm % 3);
                policy.tell(&vec![(draw, reward); repeats]).unwrap();
                let shares = policy.probabilities();
                prop_assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9);
                let greatest = shares[policy.leader()] + 1e-12;
                prop_assert!(shares.iter().all(|share| (0.0..=greatest).contains(share)));
                prop_assert!((0.0..=1.0).contains(&policy.consensus()));
                play(&mut *policy, &mut rng, 1);
            }
        }
    }

    #[test]
    fn a_lower_bound_lies_between_zero_and_the_mean(rewards in vec(any_reward(), 1..50)) {
        let mut tally = Tally::default();
        rewards.iter().for_each(|&reward| tally.record(reward));
        prop_assert!((0.0..=tally.mean().unwrap()).contains(&tally.lower_bound()));
    }
}

#[test]
fn a_lower_bound_is_wilsons_and_rarely_too_high() {
    let tally = |successes: usize, count: usize| {
        let mut tally = Tally::default();
        (0..count).for_each(|index| tally.record(f64::from(index < successes)));
        tally
    };
    // (p + z²/2n − z√(p(1 − p)/n + z²/4n²)) / (1 + z²/n), with z = 3.
    assert_close(&[tally(9, 9).lower_bound(), tally(8, 16).lower_bound()], &[0.5, 0.2], 1e-12);

    let mut rng = rng(0);
    let mut sample = || tally((0..100).filter(|_| rng.random_bool(0.3)).count(), 100);
    assert!((0..5000).filter(|_| sample().lower_bound() > 0.3).count() < 25);
}

#[test]
fn draws_follow_the_probabilities_and_say_so() {
    for arms in [7, 100] {
        for mut policy in policies(arms) {
            let mut rng = rng(0);
            let rewarded = [0, 2, 2, 5, 5, 5, 6].into_iter().enumerate();
            let told = rewarded.map(|(agent, arm)| (Draw::new(arm, 0.9).with_agent(agent), 0.7));
            policy.tell(&told.collect::<Vec<_>>()).unwrap();

            let mut draws = Vec::new();
            policy.ask(&mut rng, 100_000, &mut draws);
            let shares = policy.probabilities();
            assert_frequencies(draws.iter().map(|draw| draw.arm()), draws.len(), &shares);

            // A slate's draws carry the chance of being in the slate.
            let places = (draws[0].probability() / shares[draws[0].arm()]).round();
            assert!(places == 1.0 || Some(places as usize) == policy.round_size());
            let error = |draw: &Draw| (draw.probability() - places * shares[draw.arm()]).abs();
            assert!(draws.iter().all(|draw| error(draw) < 1e-12));
        }
    }
}

#[test]
fn batches_give_the_draws_that_single_asks_give() {
    for (mut singly, mut batched) in policies_and_adaptive(70).zip(policies_and_adaptive(70)) {
        let (mut one_rng, mut batch_rng) = (rng(0), rng(0));
        let mut batch = Vec::new();
        for count in [0, 1, 9, 14, 48, 185] {
            batched.ask(&mut batch_rng, count, &mut batch);
        }
        assert_eq!(batch, (0..257).map(|_| singly.ask_one(&mut one_rng)).collect::<Vec<_>>());
    }
}

#[test]
fn late_shuffled_and_lost_rewards_still_find_the_best_arm() {
    let mut rng = rng(0);
    let policies: [Box<dyn Policy>; 5] = [
        Box::new(Adaptive::new(12).unwrap()),
        Box::new(Standard::new(12, 0.02).unwrap()),
        Box::new(Exp3Ix::new(12).unwrap()),
        Box::new(Slate::new(12, 3, 3000).unwrap()),
        Box::new(Distributed::new(12, 100, Habits::default(), &mut rng).unwrap()),
    ];
    for mut policy in policies {
        assert_eq!(policy.recommended(), None);
        let mut in_flight = Vec::new();
        for _ in 0..100 {
            policy.ask(&mut rng, 100, &mut in_flight);
            in_flight.shuffle(&mut rng);
            let returned = in_flight.split_off(in_flight.len() / 2);
            let reward =
                |draw: Draw| f64::from(rng.random_bool([0.3, 0.8][usize::from(draw.arm() == 7)]));
            let kept = returned.iter().skip(10).copied();
            let batch: Vec<_> = kept.clone().zip(kept.map(reward)).collect();
            policy.tell(&batch).unwrap();
        }
        assert_eq!((policy.recommended(), policy.leader()), (Some(7), 7));
    }
}

#[test]
fn an_abandoned_draw_is_neither_a_success_nor_a_failure() {
    let mut rng = rng(0);
    let (agents, habits) = (2000, Habits::default());
    let policies: [Box<dyn Policy>; 4] = [
        Box::new(Standard::new(2, 0.001).unwrap()),
        Box::new(Exp3Ix::with_rate(2, 0.001).unwrap()),
        Box::new(Slate::with_rates(2, 1, 0.01, 0.001).unwrap()),
        Box::new(Distributed::new(2, agents, habits, &mut rng).unwrap()),
    ];
    for mut policy in policies {
        // The arms are equally good, but nine in ten of the second one's tries are cancelled.
        let mut told = 0;
        for _ in 0..10_000 {
            let draw = policy.ask_one(&mut rng);
            if draw.arm() == 1 && rng.random_bool(0.9) {
                policy.abandon(draw).unwrap();
            } else {
                policy.tell_one(draw, 0.5).unwrap();
                told += 1;
            }
        }
        assert_close(&policy.probabilities(), &[0.5, 0.5], 0.06);
        assert_eq!(policy.tallies().iter().map(|tally| tally.count()).sum::<u64>(), told);
    }
}

#[test]
fn an_arm_that_is_always_abandoned_does_not_attract_the_draws() {
    let (mut policy, mut rng) = (Exp3Ix::new(3).unwrap(), rng(0));
    for _ in 0..5000 {
        let draw = policy.ask_one(&mut rng);
        match draw.arm() {
            0 => policy.abandon(draw).unwrap(),
            arm => policy.tell_one(draw, 0.3 * arm as f64).unwrap(),
        }
    }
    assert_eq!(policy.leader(), 2);
}

#[test]
fn an_untried_arm_is_never_recommended() {
    for mut policy in policies_and_adaptive(5) {
        policy.tell(&[1, 3, 3].map(|arm| (Draw::new(arm, 0.2), 0.0))).unwrap();
        assert_eq!(policy.recommended(), Some(3));
    }
}

#[test]
fn a_bad_batch_changes_nothing() {
    fn check(mut used: impl Policy + Clone + PartialEq) {
        play(&mut used, &mut rng(0), 10);
        let good = Draw::new(1, 0.5);
        let refusal = |draw, reward| {
            let mut policy = used.clone();
            let error = policy.tell(&[(good, 1.0), (draw, reward)]).unwrap_err();
            assert!(policy == used, "changed by: {error}");
            error
        };
        assert_eq!(refusal(Draw::new(4, 0.5), 1.0), Error::UnknownArm { arm: 4, arms: 4 });
        let abandoned = used.clone().abandon(Draw::new(4, 0.5));
        assert_eq!(abandoned, Err(Error::UnknownArm { arm: 4, arms: 4 }));
        for bad in [f64::NAN, f64::INFINITY, -0.1, 1.1] {
            assert!(matches!(refusal(good, bad), Error::InvalidReward { arm: 1, .. }));
        }
        for bad in [f64::NAN, 0.0, 1.1] {
            assert!(matches!(refusal(Draw::new(0, bad), 1.0), Error::InvalidProbability { .. }));
        }
    }
    for_each_policy!(4, check);
}

#[test]
fn a_bad_number_of_arms_is_refused() {
    let too_many = |arms| (arms, Error::TooManyArms { arms });
    for (arms, error) in [(0, Error::NoArms), too_many(MAX_ARMS + 1), too_many(usize::MAX)] {
        assert_eq!(Standard::new(arms, 0.1), Err(error));
        assert_eq!(Exp3Ix::new(arms), Err(error));
        assert_eq!(Adaptive::new(arms), Err(error));
        assert_eq!(Slate::new(arms, 1, 100), Err(error));
        assert_eq!(Distributed::new(arms, 5, Habits::default(), &mut rng(0)), Err(error));
    }
    assert_eq!(Density::new(&[]), Err(Error::NoArms));
}

#[test]
fn a_bad_rate_is_refused_by_name() {
    for rate in [f64::NAN, f64::INFINITY, -0.1, 0.0, 1.01] {
        let errors = [
            Standard::new(2, rate).unwrap_err(),
            Exp3Ix::with_rate(2, rate).unwrap_err(),
            Slate::with_rates(2, 1, 0.1, rate).unwrap_err(),
        ];
        for error in errors {
            assert!(matches!(error, Error::InvalidSetting { name: "the learning rate", .. }));
        }
    }
    let message = Standard::new(2, 0.51).unwrap_err().to_string();
    assert_eq!(message, "the learning rate must be in (0, 0.5], but is 0.51");
}
