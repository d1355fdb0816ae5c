//! The runner and the stopping rules.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::thread;

use mwu_core::{Error, Exp3Ix, Policy, Progress, Runner, Slate, Standard, Stop};
use rand::{Rng, RngExt};

use crate::support::*;

#[test]
fn the_result_is_the_same_at_any_thread_count() {
    fn check(fresh: impl Policy + Clone + PartialEq) {
        let run = |threads| {
            let (mut policy, mut rng) = (fresh.clone(), rng(0));
            let runner = Runner::new(Stop::Evaluations(1000)).threads(threads);
            let outcome = runner.run(&mut policy, &mut rng, |arm, rng| {
                if rng.random_bool(0.1) {
                    thread::yield_now();
                }
                rng.random::<f64>() * arm as f64 / 30.0
            });
            (policy, outcome.unwrap(), rng.next_u64())
        };
        let alone = run(1);
        assert!([2, 3, 100].into_iter().all(|threads| run(threads) == alone));
    }
    for_each_policy!(30, check);
}

#[test]
fn evaluations_run_at_the_same_time() {
    let all_four = Barrier::new(4);
    let runner = Runner::new(Stop::Rounds(3)).round_size(4).threads(4);
    let mut policy = Exp3Ix::new(1).unwrap();
    runner.run(&mut policy, &mut rng(0), |_, _| f64::from(all_four.wait().is_leader())).unwrap();
    assert_eq!(policy.tallies()[0].mean(), Some(0.25));
}

#[test]
fn each_rule_stops_where_it_says() {
    let run = |stop, policy: &mut dyn Policy| {
        let runner = Runner::new(Stop::Rounds(1000)).or(stop);
        let outcome = runner.run(policy, &mut rng(0), |arm, _| f64::from(arm == 2)).unwrap();
        assert_eq!(outcome.stop, stop);
        outcome.progress
    };
    let standard = || Standard::new(4, 0.05).unwrap();
    assert_eq!(run(Stop::Rounds(0), &mut standard()), Progress::default());
    let cut_short = run(Stop::Evaluations(70), &mut standard());
    assert_eq!((cut_short.rounds, cut_short.evaluations), (3, 70));
    let slates = run(Stop::Rounds(5), &mut Slate::new(4, 3, 100).unwrap());
    assert_eq!((slates.rounds, slates.evaluations), (5, 15));

    for stop in [Stop::Consensus(0.99), Stop::LowerBound(0.95)] {
        let (mut policy, mut one_round_less) = (standard(), standard());
        let progress = run(stop, &mut policy);
        run(Stop::Rounds(progress.rounds - 1), &mut one_round_less);
        assert!(stop.is_met(&policy, progress) && !stop.is_met(&one_round_less, progress));
        assert_eq!(policy.recommended(), Some(2));
    }
}

#[test]
fn the_earliest_failure_ends_the_run_and_its_round_is_not_told() {
    let run = |threads| {
        let mut policy = Exp3Ix::new(1000).unwrap();
        let runner = Runner::new(Stop::Rounds(1000)).round_size(200).threads(threads);
        let outcome = runner.try_run(&mut policy, &mut rng(0), |arm, _| match arm {
            ..50 => Err(Error::UnknownArm { arm, arms: 0 }),
            _ => Ok(0.5),
        });
        assert_eq!(policy.recommended(), None);
        outcome.unwrap_err()
    };
    assert!((2..20).all(|threads| run(threads) == run(1)));
}

#[test]
fn a_bad_reward_is_an_error() {
    let mut policy = Exp3Ix::new(3).unwrap();
    let outcome = Runner::new(Stop::Rounds(5)).run(&mut policy, &mut rng(0), |_, _| f64::NAN);
    assert!(matches!(outcome, Err(Error::InvalidReward { .. })));
    assert_eq!(policy, Exp3Ix::new(3).unwrap());
}

#[test]
fn a_panic_on_any_thread_reaches_the_caller() {
    let caller = thread::current().id();
    for on_the_caller in [true, false] {
        let both = Barrier::new(2);
        let evaluate = |_, _: &mut _| {
            both.wait();
            assert!((thread::current().id() == caller) != on_the_caller, "broken");
            0.5
        };
        let runner = Runner::new(Stop::Rounds(5)).round_size(2).threads(2);
        let run = || runner.run(&mut Exp3Ix::new(3).unwrap(), &mut rng(0), evaluate);
        let panic = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"broken"));
    }
}

#[test]
fn bad_settings_are_refused() {
    let limit = Runner::new(Stop::Rounds(1));
    for runner in [
        limit.clone().threads(0),
        limit.clone().round_size(0),
        limit.clone().round_size(usize::MAX),
        limit.clone().or(Stop::Consensus(f64::NAN)),
        limit.or(Stop::LowerBound(1.5)),
    ] {
        let outcome = runner.run(&mut Exp3Ix::new(3).unwrap(), &mut rng(0), |_, _| 0.5);
        assert!(matches!(outcome, Err(Error::InvalidSetting { .. })), "{runner:?}");
    }
}

#[test]
fn a_lower_bound_is_not_met_by_the_luckiest_of_many_equal_arms() {
    for (arms, mean, level) in [(100, 0.5, 0.51), (1000, 0.5, 0.55), (1000, 0.05, 0.06)] {
        for seed in 0..10 {
            let mut policy: Box<dyn Policy> = Box::new(Exp3Ix::new(arms).unwrap());
            let runner = Runner::new(Stop::Evaluations(20_000)).or(Stop::LowerBound(level));
            let outcome =
                runner.run(&mut policy, &mut rng(seed), |_, rng| f64::from(rng.random_bool(mean)));
            assert_eq!(outcome.unwrap().stop, Stop::Evaluations(20_000));
        }
    }
}
