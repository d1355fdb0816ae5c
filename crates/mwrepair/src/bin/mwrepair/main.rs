//! The `mwrepair` program.

mod advice;
mod check;
mod landscape;
mod locate;
mod model;
mod options;
mod pool;
mod repair;
mod terminal;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use mwrepair::Report;
use mwrepair::apr_exec::Shard;

use advice::Failure;
use model::ModelOptions;
use options::{ProjectOptions, SearchOptions, ShareOptions};
use terminal::Terminal;

const NO_REPAIR: u8 = 1;
const FAILED: u8 = 2;
const INTERRUPTED: u8 = 130;

/// A failing test goes in; a small, confirmed patch comes out.
///
/// Commands are shell text, run in a private copy of DIR. Paths are relative to DIR.
/// DIR/mwrepair.toml may hold the same settings; the command line wins.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Search for a patch that makes the failing tests pass, and print it
    ///
    /// It uses the stored pool if there is one, and goes on from a run that was cut off.
    ///
    /// Exit status: 0 repaired, 1 no repair found, 2 could not search, 130 interrupted.
    Repair {
        #[command(flatten)]
        project: ProjectOptions,
        #[command(flatten)]
        search: SearchOptions,
        #[command(flatten)]
        model: ModelOptions,
        #[command(flatten)]
        share: ShareOptions,
    },
    /// Print the lines at which the fault most likely is, each with its reasons
    Locate(locate::Options),
    /// Say of each diff whether it passes the tests, and how far to trust one that does
    ///
    /// Exit status: 0 a patch passes, 1 none does, 2 could not check, 130 interrupted.
    Check(check::Options),
    /// Find safe edits ahead of time, so that repairs are quicker
    #[command(subcommand)]
    Pool(pool::Command),
    /// Measure how many programs still pass as edits pile up, and print that as CSV
    Landscape(landscape::Options),
    /// Print completions for a shell
    Completions { shell: Shell },
}

fn main() -> ExitCode {
    let terminal = Terminal::new();
    ExitCode::from(run(Arguments::parse().command, &terminal).unwrap_or_else(|failure| {
        terminal.say(&format!("error: {}\nnext: {}", failure.cause, failure.next));
        FAILED
    }))
}

fn run(command: Command, terminal: &Terminal) -> Result<u8, Failure> {
    match command {
        Command::Repair { project, search, model, share } => {
            // First of all, so that no way of failing leaves the last run's results standing.
            if let Some(out) = project.out() {
                Report::clear_out(&Report::folder(&out, share.shard.unwrap_or(Shard::WHOLE)))?;
            }
            let mut run = project.resolve(terminal)?.search(search)?.share(share)?;
            model.apply(&mut run.settings)?;
            repair::run(&run, terminal)
        }
        Command::Locate(options) => locate::run(options, terminal),
        Command::Check(options) => check::run(options, terminal),
        Command::Pool(command) => pool::run(command, terminal),
        Command::Landscape(options) => landscape::run(options, terminal),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "mwrepair", &mut script);
            print(&script).map(|()| 0)
        }
    }
}

/// Writes a result to standard output. A closed pipe is no fault.
fn print(result: &[u8]) -> Result<(), Failure> {
    match io::stdout().write_all(result).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::new(
            format!("cannot print the result: {error}"),
            "take it from the output folder",
        )),
        _ => Ok(()),
    }
}

fn print_json(result: &impl serde::Serialize) -> Result<(), Failure> {
    let json = serde_json::to_string_pretty(result);
    let json = json
        .map_err(|error| Failure::new(format!("cannot write JSON: {error}"), "leave out --json"))?;
    print((json + "\n").as_bytes())
}

/// Proposing edits makes many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
