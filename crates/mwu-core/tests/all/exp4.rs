//! `Exp4` against plain losses.

use mwu_core::{Error, Exp4};
use proptest::{collection::vec, prelude::*};

use crate::support::*;

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn matches_plain_losses_when_told_in_any_order(
        rounds in vec((vec(vec(0.001..1.0f64, 2), 3), any_reward()), 0..40),
    ) {
        let (mut policy, mut rng) = (Exp4::new(3, 2).unwrap(), rng(0));
        let rate = |told: usize| (3f64.ln() / (told + 1) as f64).sqrt();
        let (mut losses, mut told) = ([0.0; 3], 0);
        for batch in rounds.chunks(4) {
            let mut in_flight = Vec::new();
            for (advice, reward) in batch {
                let advice: Vec<_> = advice.iter().map(|row| normalised(row)).collect();
                let draw = policy.ask(&mut rng, &advice).unwrap();
                let chances: Vec<_> = advice.iter().map(|row| row[draw.arm()]).collect();
                let blend = policy.trust().iter().zip(&chances).map(|(a, b)| a * b).sum();
                assert_close(&[draw.draw().probability()], &[blend], 1e-12);
                in_flight.push((draw, chances, blend, *reward));
            }
            for (draw, chances, blend, reward) in in_flight.into_iter().rev() {
                policy.tell(&draw, reward).unwrap();
                let loss = (1.0 - reward) / (blend + rate(told) / 2.0);
                losses.iter_mut().zip(chances).for_each(|(sum, chance)| *sum += chance * loss);
                told += 1;
            }
            let weights = losses.map(|loss| (-rate(told) * loss).exp());
            assert_close(&policy.trust(), &normalised(&weights), 1e-9);
        }
    }
}

#[test]
fn an_expert_whose_draws_are_abandoned_is_not_favoured() {
    let (mut policy, mut rng) = (Exp4::new(3, 3).unwrap(), rng(0));
    let advice = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    for _ in 0..5000 {
        let draw = policy.ask(&mut rng, &advice).unwrap();
        match draw.arm() {
            0 => policy.abandon(&draw).unwrap(),
            arm => policy.tell(&draw, 0.3 * arm as f64).unwrap(),
        }
    }
    assert!(policy.trust()[2] > policy.trust()[0]);
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let (mut policy, good) = (Exp4::new(2, 2).unwrap(), vec![0.5, 0.5]);
    let ask = |row: &[f64]| policy.ask(&mut rng(0), &[&good[..], row]);
    for bad in [[0.5, 0.6], [1.5, -0.5], [f64::NAN, 1.0]] {
        assert_eq!(ask(&bad), Err(Error::InvalidAdvice { expert: 1 }));
    }
    assert!(matches!(ask(&[1.0]), Err(Error::WrongLength { expected: 2, found: 1, .. })));
    assert!(policy.ask(&mut rng(0), &[&good]).is_err());

    let draw = ask(&good).unwrap();
    assert!(matches!(policy.tell(&draw, 2.0), Err(Error::InvalidReward { .. })));
    assert!(Exp4::new(3, 2).unwrap().tell(&draw, 1.0).is_err());
    assert_eq!(policy, Exp4::new(2, 2).unwrap());
    assert!(Exp4::new(0, 2).is_err() && Exp4::new(2, 0).is_err());
}
