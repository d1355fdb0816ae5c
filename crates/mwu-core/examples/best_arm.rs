//! Prints how well each policy does with a fixed number of evaluations, on `product` with 1,024
//! arms, in rounds of 100.

use mwu_core::paper::{Algorithm, Scenario};
use mwu_core::{Error, Exp3Ix, Policy, Runner, Stop};
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

const ARMS: usize = 1024;
const SEEDS: u64 = 100;
const BUDGETS: [u64; 3] = [5_000, 20_000, 100_000];

type Build = fn(&mut dyn Rng) -> Result<Box<dyn Policy>, Error>;

const POLICIES: [(&str, Build); 4] = [
    ("Exp3Ix", |_| Ok(Box::new(Exp3Ix::new(ARMS)?))),
    ("Standard", |rng| Algorithm::Standard.policy(ARMS, rng)),
    ("Slate", |rng| Algorithm::Slate.policy(ARMS, rng)),
    ("Distributed", |rng| Algorithm::Distributed.policy(ARMS, rng)),
];

/// The mean accuracy of the recommended arm and of the leader, and the mean regret a draw.
fn measure(build: Build, budget: u64) -> Result<String, Error> {
    let runner = Runner::new(Stop::Evaluations(budget)).round_size(100);
    let (mut recommended, mut leader, mut regret) = (0.0, 0.0, 0.0);
    for seed in 0..SEEDS {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let scenario = Scenario::product(ARMS, &mut rng)?;
        let mut policy = build(&mut rng)?;
        runner.try_run(&mut policy, &mut rng, |arm, rng| scenario.evaluate(arm, rng))?;
        recommended += policy.recommended().map_or(Ok(0.0), |arm| scenario.accuracy(arm))?;
        leader += scenario.accuracy(policy.leader())?;
        regret += scenario.regret(policy.tallies())? / budget as f64;
    }
    let [recommended, leader, regret] = [recommended, leader, regret].map(|sum| sum / SEEDS as f64);
    Ok(format!("{:.1}% | {:.1}% | {regret:.2}", 100.0 * recommended, 100.0 * leader))
}

fn main() -> Result<(), Error> {
    println!("| Evaluations | Policy | Recommended arm | Leader | Regret a draw |");
    println!("|--:|---|--:|--:|--:|");
    for budget in BUDGETS {
        for (name, build) in POLICIES {
            println!("| {budget} | `{name}` | {} |", measure(build, budget)?);
        }
    }
    Ok(())
}
