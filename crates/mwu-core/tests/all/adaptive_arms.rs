//! Adding, removing and masking the arms of `Adaptive` with draws in flight.

use mwu_core::{Adaptive, Draw, Error, Policy, Prior, Tally};
use proptest::{collection::vec, prelude::*};
use rand::rngs::Xoshiro256PlusPlus;

use crate::support::*;

#[derive(Clone, Debug)]
enum Step {
    Ask(usize),
    /// Each bit allows the arms of that number, modulo 16.
    AskAmong(u16),
    Tell(usize, f64),
    Abandon(usize),
    Add(f64, f64),
    Remove(usize),
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => prop_oneof![Just(1), 1..40usize].prop_map(Step::Ask),
        3 => prop_oneof![any::<u16>(), 0..4u16].prop_map(Step::AskAmong),
        8 => (0..1000usize, any_reward()).prop_map(|(draw, reward)| Step::Tell(draw, reward)),
        1 => (0..1000usize).prop_map(Step::Abandon),
        2 => (any_reward(), prop_oneof![Just(0.0), Just(1e12), 0.0..50.0])
            .prop_map(|(mean, strength)| Step::Add(mean, strength)),
        2 => (0..14usize).prop_map(Step::Remove),
    ]
}

/// A policy beside a plain account of its arms, in which no name is ever reused.
struct Model {
    policy: Adaptive,
    rng: Xoshiro256PlusPlus,
    /// The name of the arm that has each number, if any has.
    names: Vec<Option<usize>>,
    /// By name.
    tallies: Vec<Tally>,
    in_flight: Vec<(Draw, usize)>,
    most_arms: usize,
}

impl Model {
    fn new(arms: usize) -> Self {
        Self {
            policy: Adaptive::new(arms).unwrap(),
            rng: rng(0),
            names: (0..arms).map(Some).collect(),
            tallies: vec![Tally::default(); arms],
            in_flight: Vec::new(),
            most_arms: arms,
        }
    }

    fn send(&mut self, draw: Draw) {
        assert!(draw.probability() > 0.0 && draw.probability() <= 1.0);
        self.in_flight.push((draw, self.names[draw.arm()].expect("a removed arm was drawn")));
    }

    fn ask(&mut self) {
        let (shares, mut copy) = (self.policy.probabilities(), self.policy.clone());
        let scanned = copy.ask_among(&mut self.rng.clone(), |_| true).unwrap();
        let draw = self.policy.ask_one(&mut self.rng);
        assert_eq!(draw.probability(), shares[draw.arm()]);
        // Only the checks on an overdue arm take the arms in another order.
        assert!(scanned == draw || self.in_flight.len() > 16);
        assert_eq!(scanned.probability(), shares[scanned.arm()]);
        self.send(draw);
    }

    fn ask_among(&mut self, mask: u16) {
        let allowed = |arm: usize| mask >> (arm % 16) & 1 == 1;
        let before = self.policy.clone();
        match self.policy.ask_among(&mut self.rng, allowed) {
            Ok(draw) => {
                assert!(allowed(draw.arm()));
                self.send(draw);
            }
            Err(error) => {
                assert_eq!((error, &self.policy), (Error::NoArmAllowed, &before));
                assert!(
                    (0..self.names.len()).all(|arm| !allowed(arm) || self.names[arm].is_none())
                );
            }
        }
    }

    fn settle(&mut self, index: usize, reward: Option<f64>) {
        if self.in_flight.is_empty() {
            return;
        }
        let (draw, name) = self.in_flight.swap_remove(index % self.in_flight.len());
        let before = self.policy.clone();
        match reward {
            Some(reward) => {
                self.policy.tell_one(draw, reward).unwrap();
                self.tallies[name].record(reward);
            }
            None => self.policy.abandon(draw).unwrap(),
        }
        assert!(self.names[draw.arm()] == Some(name) || self.policy == before);
    }

    fn add(&mut self, prior: Prior) {
        let number = self.policy.add_arm(prior).unwrap();
        self.names.resize(self.names.len().max(number + 1), None);
        assert_eq!(self.names[number].replace(self.tallies.len()), None);
        self.tallies.push(Tally::default());
        self.most_arms = self.most_arms.max(self.names.iter().flatten().count());
    }

    fn remove(&mut self, arm: usize) {
        let expected = match self.names.get(arm) {
            None => Err(Error::UnknownArm { arm, arms: self.names.len() }),
            Some(None) => Err(Error::RemovedArm { arm }),
            Some(_) if self.names.iter().flatten().count() == 1 => Err(Error::NoArms),
            Some(_) => Ok(()),
        };
        let before = self.policy.clone();
        assert_eq!(self.policy.remove_arm(arm), expected);
        match expected {
            Ok(()) => self.names[arm] = None,
            Err(_) => assert_eq!(self.policy, before),
        }
    }

    fn check(&self) {
        let (policy, shares) = (&self.policy, self.policy.probabilities());
        assert_eq!(policy.arms(), self.most_arms);
        assert_close(&[shares.iter().sum()], &[1.0], 1e-12);
        for (arm, name) in self.names.iter().enumerate() {
            assert_eq!((policy.has_arm(arm), shares[arm] > 0.0), (name.is_some(), name.is_some()));
            assert_eq!(policy.tallies()[arm], name.map_or(Tally::default(), |it| self.tallies[it]));
        }
        assert!(
            policy.recommended().into_iter().chain([policy.leader()]).all(|it| policy.has_arm(it))
        );
        // Loading works out afresh all that the policy keeps up step by step.
        #[cfg(feature = "serde")]
        assert_eq!(
            &postcard::from_bytes::<Adaptive>(&postcard::to_allocvec(policy).unwrap()).unwrap(),
            policy
        );
    }
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn each_reward_goes_to_the_arm_that_was_drawn(arms in 1..10usize, steps in vec(any_step(), 0..150)) {
        let mut model = Model::new(arms);
        for step in steps {
            match step {
                Step::Ask(count) => (0..count).for_each(|_| model.ask()),
                Step::AskAmong(mask) => model.ask_among(mask),
                Step::Tell(draw, reward) => model.settle(draw, Some(reward)),
                Step::Abandon(draw) => model.settle(draw, None),
                Step::Add(mean, strength) => model.add(Prior::new(mean, strength).unwrap()),
                Step::Remove(arm) => model.remove(arm),
            }
            model.check();
        }
    }
}
