//! Prints the regret of `Adaptive` beside Thompson sampling's, and how soon it leaves a dead arm.
//!
//! With no arguments it prints the three tables of the docs. With `ARMS DRAWS SEEDS` it prints the
//! regret at that size.

mod problems;
mod simulation;
mod thompson;

use std::error::Error;

use mwu_core::{Adaptive, Exp3Ix, Policy};
use rand::{RngExt, SeedableRng};

use problems::{HELD_OUT, TUNED_ON};
use simulation::{Generator, PHASES, Player, Problem, spaced};

/// Nothing was tuned on a seed from this one on.
const FIRST_SEED: u64 = 1000;

/// The discounts that are tried, as the share of a run over which a reward fades by a factor of e.
const MEMORIES: [f64; 6] = [0.1, 0.2, 0.5, 1.0, 3.0, 10.0];

#[derive(Clone, Copy)]
struct Size {
    arms: usize,
    draws: usize,
    seeds: u64,
}

fn problems() -> impl Iterator<Item = &'static Problem> {
    TUNED_ON.iter().chain(&HELD_OUT)
}

impl Size {
    /// The mean regret on each problem.
    fn regrets<P: Player>(self, player: impl Fn() -> P) -> Vec<f64> {
        let mean = |problem: &Problem| {
            let run =
                |seed| problem.regret(&mut player(), self.arms, self.draws, FIRST_SEED + seed);
            (0..self.seeds).map(run).sum::<f64>() / self.seeds as f64
        };
        problems().map(mean).collect()
    }

    fn thompson(self, discount: f64) -> Vec<f64> {
        if self.arms < 100 {
            self.regrets(|| thompson::Plain::new(self.arms, discount))
        } else {
            self.regrets(|| thompson::Thinned::new(self.arms, discount))
        }
    }

    /// The discount with the least total regret on the first tenth of the seeds.
    fn best_discount(self) -> f64 {
        let trial = Self { seeds: self.seeds.div_ceil(10), ..self };
        let discounts = MEMORIES.map(|memory| 1.0 - 1.0 / (memory * self.draws as f64));
        let totals =
            discounts.map(|discount| (trial.thompson(discount).iter().sum::<f64>(), discount));
        for (total, discount) in totals {
            eprintln!("A discount of {discount:.6} has a total regret of {total:.0}");
        }
        totals.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |(_, discount)| discount)
    }

    fn print_regret(self) -> Result<(), mwu_core::Error> {
        let (adaptive, exp3) = (Adaptive::new(self.arms)?, Exp3Ix::new(self.arms)?);
        let discount = self.best_discount();
        let columns = [
            self.regrets(|| adaptive.clone()),
            self.thompson(1.0),
            self.thompson(discount),
            self.regrets(|| exp3.clone()),
        ];
        let print_row = |name: &str, rows: std::ops::Range<usize>| {
            let cell =
                |column: &Vec<f64>| format!("{:.0}", column[rows.clone()].iter().sum::<f64>());
            println!("| {name} | {} |", columns.each_ref().map(cell).join(" | "));
        };
        println!(
            "| {} arms | `Adaptive` | Thompson | Discounted by {discount:.6} | `Exp3Ix` |",
            self.arms
        );
        println!("|---|--:|--:|--:|--:|");
        problems().enumerate().for_each(|(row, problem)| print_row(problem.name, row..row + 1));
        print_row("**Total of the held-out five**", TUNED_ON.len()..columns[0].len());
        print_row("**Total**", 0..columns[0].len());
        println!();
        Ok(())
    }
}

/// Counts the draws of `dead`, whose reward is `answer` if it has one.
fn serve(
    policy: &mut Adaptive,
    means: &[f64],
    draws: usize,
    dead: Option<(usize, Option<f64>)>,
    rng: &mut Generator,
) -> u64 {
    let mut count = 0;
    for _ in 0..draws {
        let draw = policy.ask_one(rng);
        let reward = match dead {
            Some((arm, answer)) if arm == draw.arm() => {
                count += 1;
                answer
            }
            _ => Some(f64::from(rng.random_bool(means[draw.arm()]))),
        };
        if let Some(reward) = reward {
            Player::tell(policy, draw, reward);
        }
    }
    count
}

/// The leader dies after a million draws, and its draws among the next 100,000 are counted.
fn print_deaths() -> Result<(), mwu_core::Error> {
    const SEEDS: u64 = 20;
    println!("| Arms | Means | It fails: mean | Most | It goes silent: mean | Most |");
    println!("|--:|---|--:|--:|--:|--:|");
    let cases = [
        (10, 0.909, 0.999),
        (1000, 0.909, 0.999),
        (10, 0.05, 0.5),
        (1000, 0.05, 0.5),
        (10, 0.005, 0.05),
    ];
    for (arms, worst, best) in cases {
        let means = spaced(arms, worst, best);
        let mut counts = [Vec::new(), Vec::new()];
        for seed in FIRST_SEED..FIRST_SEED + SEEDS {
            let (mut policy, mut rng) = (Adaptive::new(arms)?, Generator::seed_from_u64(seed));
            serve(&mut policy, &means, 1_000_000, None, &mut rng);
            for (counts, answer) in counts.iter_mut().zip([Some(0.0), None]) {
                let dead = Some((policy.leader(), answer));
                counts.push(serve(&mut policy.clone(), &means, 100_000, dead, &mut rng));
            }
        }
        let cells = counts.map(|counts| {
            let mean = counts.iter().sum::<u64>() as f64 / SEEDS as f64;
            format!("{mean:.0} | {}", counts.into_iter().max().unwrap_or(0))
        });
        println!("| {arms} | {worst} to {best} | {} |", cells.join(" | "));
    }
    println!();
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let numbers = std::env::args().skip(1).map(|argument| argument.parse::<usize>());
    match numbers.collect::<Result<Vec<_>, _>>().as_deref() {
        Ok([]) => {
            Size { arms: 10, draws: 10_000, seeds: 100 }.print_regret()?;
            print_deaths()?;
            Size { arms: 1000, draws: 10_000, seeds: 100 }.print_regret()?;
        }
        Ok(&[arms, draws, seeds]) if arms >= 2 && draws >= PHASES && seeds > 0 => {
            Size { arms, draws, seeds: seeds as u64 }.print_regret()?;
        }
        _ => {
            return Err(
                "give no arguments, or ARMS (2 or more), DRAWS (100 or more) and SEEDS".into()
            );
        }
    }
    Ok(())
}
