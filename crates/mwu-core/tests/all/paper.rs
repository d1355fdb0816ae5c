//! The scenarios, the smaller rows of the paper's tables, and the cost model.

use mwu_core::paper::{Algorithm, Costs, Scenario};
use mwu_core::{Distributed, Draw, Error, Exp3Ix, Habits, Policy};

use crate::support::*;

/// The mean iterations and accuracy of 40 runs.
fn means(algorithm: Algorithm, scenario: &str, arms: usize) -> [f64; 2] {
    (0..40).fold([0.0; 2], |[iterations, accuracy], seed| {
        let mut rng = rng(seed);
        let scenario = match scenario {
            "random" => Scenario::product(arms, &mut rng),
            _ => Scenario::ramp(arms),
        };
        let trial = algorithm.simulate(&scenario.unwrap(), &mut rng).unwrap();
        assert!(trial.converged && trial.regret > 0.0);
        [iterations + trial.progress.rounds as f64 / 40.0, accuracy + 100.0 * trial.accuracy / 40.0]
    })
}

#[test]
fn the_rows_of_256_arms_are_within_two_of_the_papers_deviations() {
    for (algorithm, scenario, iterations, accuracy) in [
        (Algorithm::Standard, "random", Some((59.5, 7.3)), (92.2, 7.9)),
        (Algorithm::Standard, "unimodal", Some((60.5, 5.7)), (94.7, 4.6)),
        (Algorithm::Distributed, "random", Some((21.6, 5.8)), (98.6, 2.5)),
        (Algorithm::Distributed, "unimodal", Some((63.8, 22.6)), (99.1, 0.8)),
        (Algorithm::Slate, "random", None, (99.2, 1.9)),
        (Algorithm::Slate, "unimodal", None, (98.8, 1.2)),
    ] {
        let cells = means(algorithm, scenario, 256).into_iter().zip([iterations, Some(accuracy)]);
        for (ours, published) in cells {
            let is_near = |(mean, deviation): (f64, f64)| (ours - mean).abs() <= 2.0 * deviation;
            assert!(published.is_none_or(is_near), "{algorithm:?} on {scenario}: {ours}");
        }
    }
}

#[test]
fn a_run_that_cannot_converge_stops_at_the_limit() {
    let hopeless = Scenario::new(vec![0.0; 3]).unwrap();
    let trial = Algorithm::Standard.simulate(&hopeless, &mut rng(0)).unwrap();
    assert_eq!((trial.converged, trial.progress.rounds, trial.accuracy), (false, 10_000, 1.0));
}

#[test]
fn scenarios_have_the_shapes_described() {
    assert_eq!(Scenario::ramp(4).unwrap().values(), [0.25, 0.5, 0.75, 1.0]);
    let mean = |scenario: Scenario| scenario.values().iter().sum::<f64>() / 1e5;
    let uniform = mean(Scenario::uniform(100_000, &mut rng(0)).unwrap());
    let product = mean(Scenario::product(100_000, &mut rng(0)).unwrap());
    assert_close(&[uniform, product], &[0.5, 0.25], 0.005);
    for seed in 0..20 {
        let formula = Scenario::formula(50, &mut rng(seed)).unwrap();
        let peak = formula.values().iter().position(|&value| value == 1.0).unwrap();
        assert!(formula.values()[..=peak].is_sorted());
        assert!(formula.values()[peak..].iter().rev().is_sorted());
    }
}

#[test]
fn rewards_accuracy_and_regret_follow_the_values() {
    let scenario = Scenario::new(vec![0.25, 0.0, 0.5]).unwrap();
    let mut rng = rng(0);
    let wins =
        (0..3).cycle().take(30_000).filter(|&arm| scenario.evaluate(arm, &mut rng) == Ok(1.0));
    assert_frequencies(wins, 10_000, scenario.values());

    let mut policy = Exp3Ix::new(3).unwrap();
    policy.tell(&[0, 0, 1, 2].map(|arm| (Draw::new(arm, 0.3), 1.0))).unwrap();
    assert_eq!((scenario.accuracy(0), scenario.regret(policy.tallies())), (Ok(0.5), Ok(1.0)));

    let unknown = Err(Error::UnknownArm { arm: 3, arms: 3 });
    assert_eq!((scenario.accuracy(3), scenario.evaluate(3, &mut rng)), (unknown, unknown));
    assert_eq!(scenario.regret(Exp3Ix::new(4).unwrap().tallies()), unknown);
    assert!(matches!(Scenario::new(vec![0.5, 1.5]), Err(Error::InvalidValue { arm: 1, .. })));
    assert_eq!(Scenario::ramp(0), Err(Error::NoArms));
}

#[test]
fn the_models_congestion_is_what_a_population_shows() {
    for arms in [16, 1024] {
        let needs = Algorithm::Distributed.needs(arms).unwrap();
        let (agents, mut rng) = (needs.processors as usize, rng(0));
        let mut policy = Distributed::new(arms, agents, Habits::default(), &mut rng).unwrap();
        let round = |_| {
            policy.ask(&mut rng, agents, &mut Vec::new());
            policy.congestion() as f64 / 300.0
        };
        assert_close(&[(0..300).map(round).sum()], &[needs.congestion], 0.2);
    }
}

#[test]
fn the_models_evaluations_are_near_table_4() {
    for (arms, published) in [(64, 2080.0), (1024, 20_679.0), (16_384, 266_131.0)] {
        let ratio = Algorithm::Standard.needs(arms).unwrap().evaluations / published;
        assert_close(&[ratio], &[1.0], 0.1);
    }
}

#[test]
fn the_model_gives_the_papers_advice() {
    let free = Costs::default();
    for (prices, advice) in [
        (Costs { congestion: 1.0, rounds: 1.0, ..free }, Algorithm::Distributed),
        (Costs { memory: 1.0, ..free }, Algorithm::Distributed),
        (Costs { congestion: 1.0, rounds: 1.0, processors: 1.0, ..free }, Algorithm::Standard),
        (Costs { congestion: 0.01, evaluations: 1.0, ..free }, Algorithm::Standard),
        (Costs { processors: 1.0, shortfall: 1e5, ..free }, Algorithm::Slate),
    ] {
        for arms in [256, 1024, 16_384] {
            assert_eq!(Algorithm::cheapest(arms, prices), Ok(advice), "{arms}: {prices:?}");
        }
    }
    let bad = Algorithm::cheapest(8, Costs { rounds: -1.0, ..free });
    assert!(matches!(bad, Err(Error::InvalidSetting { name: "the price of rounds", .. })));
    assert_eq!(Algorithm::cheapest(0, free), Err(Error::NoArms));
}
