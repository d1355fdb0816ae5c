//! The regression engine, through the public interface.

mod problems;
mod runs;
mod stopping;

use bgp::regression::{Benchmark, Data, Outcome, Runner, Settings};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

/// A preset, cut down to run quickly.
fn brief(preset: &str) -> Settings {
    let mut settings = Settings::preset(preset).unwrap();
    (settings.population, settings.generations, settings.max_depth) = (30, 8, 7);
    settings
}

fn data() -> Data {
    Benchmark::named("keijzer11").unwrap().data()
}

fn run_on(data: &Data, mut runner: Runner<'_>) -> Result<Outcome, bgp::Error> {
    runner.run(data, &mut Xoshiro256PlusPlus::seed_from_u64(1))
}

fn run(runner: Runner<'_>) -> Outcome {
    run_on(&data(), runner).unwrap()
}
