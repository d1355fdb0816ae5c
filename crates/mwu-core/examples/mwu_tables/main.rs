//! Prints Tables II to IV of the paper: iterations, accuracy and CPU-iterations.
//!
//! With `--scenario`, the rows are for the CSV that `mwrepair landscape` wrote for a real program.

mod landscape;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use mwu_core::Error;
use mwu_core::paper::{Algorithm, Scenario, Trial};
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

const USAGE: &str =
    "usage: mwu_tables [--csv] [--runs N] [--max-size K] [--scenario LANDSCAPE.csv]";

const COLUMNS: [&str; 9] = [
    "scenario",
    "size",
    "algorithm",
    "data",
    "iterations_mean",
    "iterations_sd",
    "accuracy_mean",
    "accuracy_sd",
    "cpu_iterations",
];

const SIZES: [usize; 5] = [64, 256, 1024, 4096, 16_384];

/// The paper found Distributed intractable beyond this, and has no figures to compare with.
const LARGEST_DISTRIBUTED: usize = 4096;

type Generate<'a> = &'a (dyn Fn(usize, &mut dyn Rng) -> Result<Scenario, Error> + Sync);

/// Each of the paper's scenarios, as it is described and as a stand-in that fits its results.
const DATA: [(&str, &str, Generate); 4] = [
    ("random", "uniform", &Scenario::uniform),
    ("random", "product", &Scenario::product),
    ("unimodal", "formula", &Scenario::formula),
    ("unimodal", "ramp", &|arms, _| Scenario::ramp(arms)),
];

struct Options {
    csv: bool,
    runs: usize,
    max_size: usize,
    landscape: Option<String>,
}

impl Options {
    fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let mut options = Self { csv: false, runs: 100, max_size: usize::MAX, landscape: None };
        while let Some(flag) = arguments.next() {
            let mut number = |least: usize| {
                let number = arguments.next().and_then(|text| text.parse().ok());
                let complaint = format!("{flag} needs a whole number of at least {least}");
                number.filter(|&number| number >= least).ok_or(complaint)
            };
            match flag.as_str() {
                "--csv" => options.csv = true,
                "--runs" => options.runs = number(1)?,
                "--max-size" => options.max_size = number(SIZES[0])?,
                "--scenario" => options.landscape = Some(arguments.next().ok_or(USAGE)?),
                _ => return Err(USAGE.into()),
            }
        }
        Ok(options)
    }
}

/// One trial for each seed, with data of its own, on all cores.
fn trials(
    algorithm: Algorithm,
    generate: Generate,
    size: usize,
    runs: usize,
) -> Result<Vec<Trial>, Error> {
    let next = AtomicUsize::new(0);
    let trial = |seed: usize| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
        (seed, generate(size, &mut rng).and_then(|data| algorithm.simulate(&data, &mut rng)))
    };
    let work = || -> Vec<_> {
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        seeds.take_while(|&seed| seed < runs).map(trial).collect()
    };
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let mut done: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a trial panicked")).collect()
    });
    done.sort_by_key(|&(seed, _)| seed);
    done.into_iter().map(|(_, trial)| trial).collect()
}

fn mean_and_deviation(trials: &[Trial], measure: fn(&Trial) -> f64) -> (f64, f64) {
    let count = trials.len() as f64;
    let mean = trials.iter().map(measure).sum::<f64>() / count;
    let squares: f64 = trials.iter().map(|trial| (measure(trial) - mean).powi(2)).sum();
    (mean, (squares / (count - 1.0).max(1.0)).sqrt())
}

fn print_row(cells: [impl AsRef<str>; 9], csv: bool) -> io::Result<()> {
    let line = if csv {
        cells.each_ref().map(AsRef::as_ref).join(",")
    } else {
        let pad = |i: usize| format!("{:>1$}", cells[i].as_ref(), COLUMNS[i].len().max(11));
        std::array::from_fn::<_, 9, _>(pad).join("  ")
    };
    writeln!(io::stdout(), "{line}")
}

fn print_tables() -> Result<(), Box<dyn std::error::Error>> {
    let Options { csv, runs, max_size, landscape } = Options::parse(std::env::args().skip(1))?;
    let read = |path: String| landscape::read(&path).map_err(|error| format!("{path}: {error}"));
    let (series, values) = landscape.map(read).transpose()?.unwrap_or_default();
    let measured: Generate = &|_, _| Scenario::new(values.clone());
    let (sizes, scenarios) = match values.len() {
        0 => (SIZES.to_vec(), DATA.to_vec()),
        arms => (vec![arms], vec![("landscape", series, measured)]),
    };
    print_row(COLUMNS, csv)?;
    for size in sizes.into_iter().filter(|&size| size <= max_size) {
        for algorithm in Algorithm::ALL {
            if algorithm == Algorithm::Distributed && size > LARGEST_DISTRIBUTED {
                continue;
            }
            for &(scenario, data, generate) in &scenarios {
                let trials = trials(algorithm, generate, size, runs)?;
                let rounds = mean_and_deviation(&trials, |trial| trial.progress.rounds as f64);
                let accuracy = mean_and_deviation(&trials, |trial| 100.0 * trial.accuracy);
                let cpu = mean_and_deviation(&trials, |trial| trial.progress.evaluations as f64);
                let cells = [
                    scenario.to_owned(),
                    size.to_string(),
                    format!("{algorithm:?}").to_lowercase(),
                    data.to_owned(),
                    format!("{:.2}", rounds.0),
                    format!("{:.2}", rounds.1),
                    format!("{:.2}", accuracy.0),
                    format!("{:.2}", accuracy.1),
                    format!("{:.0}", cpu.0),
                ];
                print_row(cells, csv)?;
            }
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    match print_tables() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}
