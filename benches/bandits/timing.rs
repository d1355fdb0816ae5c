//! Prints the nanoseconds that `Adaptive` takes for a draw and its update, for `versus_python.py`.
//!
//! The argument is the number of arms. The time includes drawing the reward.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use mwu_core::{Adaptive, Policy};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const RUNS: u32 = 100;
const DRAWS: u32 = 10_000;

fn main() -> Result<(), Box<dyn Error>> {
    let arms: usize = std::env::args().nth(1).ok_or("give the number of arms")?.parse()?;
    let fresh = Adaptive::new(arms)?;
    let means: Vec<f64> = (0..arms).map(|arm| 0.05 + 0.45 * arm as f64 / arms as f64).collect();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let start = Instant::now();
    for _ in 0..RUNS {
        let mut policy = fresh.clone();
        let policy: &mut dyn Policy = black_box(&mut policy);
        for _ in 0..DRAWS {
            let draw = policy.ask_one(&mut rng);
            policy.tell_one(draw, f64::from(rng.random_bool(means[draw.arm()])))?;
        }
    }
    println!("{}", start.elapsed().as_secs_f64() * 1e9 / f64::from(RUNS * DRAWS));
    Ok(())
}
