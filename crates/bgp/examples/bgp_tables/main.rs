//! Reruns the paper's experiments: plain GP and 30 configurations, on 17 benchmarks.

mod journal;
mod options;
mod tables;

use std::error::Error;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use bgp::regression::{Benchmark, Runner, Settings};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use rayon::prelude::*;

use journal::Journal;
use options::{Options, USAGE};
use tables::Row;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// A run this close to exact is over: nothing that follows could show in a table.
const EXACT: f64 = 1e-9;

/// The error of one run. Its seed depends on the benchmark and the run's number alone.
fn run(settings: &Settings, benchmark: usize, number: u32) -> Result<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64((benchmark as u64) << 32 | u64::from(number));
    let mut runner = Runner::new(settings.clone()).with_target_error(EXACT);
    Ok(runner.run(&Benchmark::ALL[benchmark].data(), &mut rng)?.last.error)
}

fn experiment(options: &Options) -> Result<()> {
    let journal = Journal::open(options.journal.as_deref())?;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(options.threads).build()?;
    let mut rows = Vec::new();
    for (config, settings) in &options.configs {
        eprintln!("{config}");
        let errors_on = |(index, benchmark): (usize, &Benchmark)| {
            let error = |number| {
                journal.recall_or(config, benchmark.name(), number, || run(settings, index, number))
            };
            (0..options.runs).into_par_iter().map(error).collect()
        };
        let errors = || Benchmark::ALL.par_iter().enumerate().map(errors_on).collect::<Result<_>>();
        rows.push(Row { config, errors: threads.install(errors)? });
    }
    let write = if options.csv { tables::write_csv } else { tables::write_markdown };
    match write(&rows, &mut io::stdout()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    if std::env::args().any(|argument| argument == "--help") {
        println!("{USAGE}");
    } else if let Err(error) = Options::parse(std::env::args().skip(1)).and_then(|o| experiment(&o))
    {
        eprintln!("error: {error}");
        return ExitCode::from(2);
    }
    ExitCode::SUCCESS
}
