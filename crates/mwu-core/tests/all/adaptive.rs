//! How well `Adaptive` learns: steady arms, changes, and rewards that are late or never come.

use std::collections::VecDeque;

use mwu_core::{Adaptive, Draw, Error, Policy, Prior};
use rand::{RngExt, rngs::Xoshiro256PlusPlus};

use crate::support::*;

const SEEDS: u64 = 20;

/// An arm with this mean never answers.
const SILENT: f64 = -1.0;

struct Service {
    policy: Adaptive,
    rng: Xoshiro256PlusPlus,
}

impl Service {
    fn each(arms: usize) -> impl Iterator<Item = Self> {
        (0..SEEDS).map(move |seed| Self { policy: Adaptive::new(arms).unwrap(), rng: rng(seed) })
    }

    /// How many of the `draws` each arm got.
    fn run(&mut self, means: &[f64], draws: usize) -> Vec<usize> {
        let mut counts = vec![0; means.len()];
        for _ in 0..draws {
            let draw = self.policy.ask_one(&mut self.rng);
            counts[draw.arm()] += 1;
            if means[draw.arm()] != SILENT {
                self.answer(draw, means);
            }
        }
        counts
    }

    fn answer(&mut self, draw: Draw, means: &[f64]) {
        let reward = f64::from(self.rng.random_bool(means[draw.arm()]));
        self.policy.tell_one(draw, reward).unwrap();
    }
}

/// The mean over the seeds of what `measure` gives.
fn mean(arms: usize, measure: impl FnMut(Service) -> usize) -> usize {
    Service::each(arms).map(measure).sum::<usize>() / SEEDS as usize
}

#[test]
fn the_best_arm_gets_most_draws_at_any_level_of_reward() {
    for means in [[0.3, 0.5, 0.4], [0.005, 0.03, 0.01], [0.97, 0.999, 0.99]] {
        let best = mean(3, |mut service| service.run(&means, 10_000)[1]);
        assert!(best > 8500, "{means:?}: {best}");
    }
}

#[test]
fn fractional_rewards_count_in_proportion() {
    let mut policy = Adaptive::new(5).unwrap();
    let draws = play(&mut policy, &mut rng(0), 5000);
    assert!(draws.iter().filter(|draw| draw.arm() == 4).count() > 4000);
}

#[test]
fn a_leader_that_fails_or_goes_silent_soon_loses_its_draws() {
    for means in [[0.9, 0.95, 0.999], [0.1, 0.3, 0.5]] {
        for end in [0.0, SILENT] {
            for mut service in Service::each(3).take(5) {
                service.run(&means, 30_000);
                let more = service.run(&[means[0], means[1], end], 10_000)[2];
                assert!(more < 100, "{means:?}, then {end}: {more}");
                assert!(end == SILENT || service.policy.recommended() == Some(1));
            }
        }
    }
}

#[test]
fn an_arm_that_rises_or_comes_back_takes_the_lead() {
    for before in [0.05, SILENT] {
        let after = mean(3, |mut service| {
            service.run(&[0.5, 0.4, before], 3000);
            service.run(&[0.5, 0.4, 0.9], 5000)[2]
        });
        assert!(after > 4000, "{before}: {after}");
    }
}

#[test]
fn an_arm_that_never_answers_does_not_attract_the_draws() {
    for means in [[SILENT, 0.01, 0.02], [SILENT, 0.4, 0.5], [SILENT, SILENT, 0.5]] {
        let silent = mean(3, |mut service| service.run(&means, 10_000)[0]);
        assert!(silent < 100, "{means:?}: {silent}");
    }
}

#[test]
fn the_leader_keeps_its_draws_through_a_time_when_nothing_is_told() {
    let means = [0.2, 0.6, 0.4];
    for mut service in Service::each(3) {
        service.run(&means, 3000);
        assert!(service.run(&[SILENT; 3], 3000)[1] > 2700);
        assert!(service.run(&means, 3000)[1] > 2700);
    }
}

#[test]
fn rewards_that_are_slow_or_mostly_lost_do_not_hide_the_best_arm() {
    let means = [0.3, 0.6, 0.4];
    // Only the best arm's rewards are affected.
    for (delay, lost) in [(500, 0.0), (0, 0.9)] {
        let best = mean(3, |mut service| {
            let (mut slow, mut best) = (VecDeque::new(), 0);
            for step in 0..20_000 {
                let draw = service.policy.ask_one(&mut service.rng);
                best += usize::from(draw.arm() == 1 && step >= 10_000);
                if draw.arm() != 1 {
                    service.answer(draw, &means);
                } else if !service.rng.random_bool(lost) {
                    slow.push_back((step + delay, draw));
                }
                while let Some((_, draw)) = slow.pop_front_if(|(due, _)| *due <= step) {
                    service.answer(draw, &means);
                }
            }
            best
        });
        assert!(best > 9500, "{delay}, {lost}: {best}");
    }
}

#[test]
fn abandoned_draws_change_no_probability() {
    for mut service in Service::each(3) {
        service.run(&[0.2, 0.6, 0.4], 500);
        let mut untouched = service.policy.clone();
        let mut draws = Vec::new();
        service.policy.ask(&mut service.rng, 500, &mut draws);
        draws.into_iter().for_each(|draw| service.policy.abandon(draw).unwrap());
        for policy in [&mut service.policy, &mut untouched] {
            policy.tell_one(Draw::new(0, 0.5), 1.0).unwrap();
        }
        assert_eq!(service.policy, untouched);
    }
}

#[test]
fn a_right_prior_saves_draws_and_a_wrong_one_is_dropped() {
    let wasted = |believed: Option<[f64; 2]>| {
        let prior = |mean| Prior::new(mean, 1e6).unwrap();
        let priors = believed.map_or([Prior::default(); 2], |means| means.map(prior));
        mean(2, |mut service| {
            service.policy = Adaptive::with_priors(&priors).unwrap();
            service.run(&[0.3, 0.6], 100 + 4900 * usize::from(believed == Some([0.9, 0.1])))[0]
        })
    };
    assert!(2 * wasted(Some([0.3, 0.6])) < wasted(None));
    assert!(wasted(Some([0.9, 0.1])) < 500);
}

#[test]
fn a_bad_prior_is_refused_by_name() {
    for (mean, strength) in [(f64::NAN, 1.0), (1.1, 1.0), (0.5, -1.0), (0.5, f64::INFINITY)] {
        let error = Prior::new(mean, strength).unwrap_err();
        assert!(error.to_string().starts_with("a prior's"), "{error}");
    }
    assert_eq!(Adaptive::with_priors(&[]), Err(Error::NoArms));
}

#[test]
fn draws_follow_the_probabilities_with_and_without_a_mask() {
    let mut policy = Adaptive::new(11).unwrap();
    play(&mut policy, &mut rng(0), 30);
    policy.remove_arm(4).unwrap();
    // With the best arm overdue, every kind of ticket is in play.
    policy.ask(&mut rng(0), 60, &mut Vec::new());
    let best = policy.leader();
    for masked in [None, Some(0), Some(best)] {
        let mut rng = rng(1);
        let ask = |_| match masked {
            None => policy.clone().ask_one(&mut rng),
            Some(masked) => policy.clone().ask_among(&mut rng, |arm| arm != masked).unwrap(),
        };
        let draws: Vec<_> = (0..30_000).map(ask).collect();
        let mut stated = vec![0.0; 11];
        draws.iter().for_each(|draw| stated[draw.arm()] = draw.probability());
        assert_close(&[stated.iter().sum()], &[1.0], 1e-3);
        assert_frequencies(draws.iter().map(|draw| draw.arm()), draws.len(), &stated);
    }
}

#[test]
fn with_the_best_arm_masked_the_second_best_gets_the_draws() {
    let means = [0.2, 0.5, 0.3, 0.95];
    let second = mean(4, |mut service| {
        service.run(&means, 2000);
        let step = |_: &usize| {
            let draw = service.policy.ask_among(&mut service.rng, |arm| arm != 3).unwrap();
            service.answer(draw, &means);
            draw.arm() == 1
        };
        (0..2000).filter(step).count()
    });
    assert!(second > 1700, "{second}");
}

#[test]
fn a_better_arm_that_is_added_late_takes_the_lead() {
    for means in [[0.2, 0.5, 0.7], [0.01, 0.02, 0.1], [0.9, 0.95, 0.999]] {
        let new = mean(2, |mut service| {
            service.run(&means[..2], 10_000);
            assert_eq!(service.policy.add_arm(Prior::default()), Ok(2));
            service.run(&means, 3000)[2]
        });
        assert!(new > 2500, "{means:?}: {new}");
    }
}
