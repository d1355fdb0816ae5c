//! The `mwrepair` program.

mod advice;
mod guess;
mod options;
mod terminal;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use mwrepair::End;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use advice::Failure;
use options::{Options, Run};
use terminal::Terminal;

const NO_REPAIR: u8 = 1;
const COULD_NOT_SEARCH: u8 = 2;
const INTERRUPTED: u8 = 130;

/// A failing test goes in; a small, confirmed patch comes out.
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
    /// Commands are shell text, run in a private copy of DIR. Paths are relative to DIR.
    /// DIR/mwrepair.toml may hold the same settings; the command line wins.
    ///
    /// Exit status: 0 repaired, 1 no repair found, 2 could not search, 130 interrupted.
    Repair {
        /// The project
        #[arg(default_value = ".")]
        dir: PathBuf,
        #[command(flatten)]
        options: Options,
    },
}

fn main() -> ExitCode {
    let Command::Repair { dir, options } = Arguments::parse().command;
    let terminal = Terminal::new();
    let status = options.resolve(&dir, &terminal).and_then(|run| repair(&run, &terminal));
    ExitCode::from(status.unwrap_or_else(|failure| {
        terminal.finish();
        terminal.say(&format!("error: {}\nnext: {}", failure.cause, failure.next));
        COULD_NOT_SEARCH
    }))
}

fn repair(run: &Run, terminal: &Terminal) -> Result<u8, Failure> {
    let Run { settings, seed, out, apply } = run;
    let stop = settings.project.stop.clone();
    // Without a handler the signal just kills us, which is safe too.
    let _ = ctrlc::set_handler(move || stop.raise());
    terminal.start(settings.time_limit);
    let report = mwrepair::repair(settings, Xoshiro256PlusPlus::seed_from_u64(*seed), &|event| {
        terminal.show(event)
    })?;
    terminal.finish();
    terminal.summarise(&report);

    // Both are tried before either can fail the run, so that the patch is never lost.
    let printed = report.patch.as_ref().map_or(Ok(()), |patch| {
        io::stdout().write_all(&patch.diff).and_then(|()| io::stdout().flush())
    });
    if report.end == End::Interrupted && report.patch.is_none() && report.unconfirmed.is_empty() {
        return Ok(INTERRUPTED);
    }
    report.save(out)?;
    terminal.say(&format!("report: {}", out.join("report.json").display()));
    if let Err(error) = printed
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        return Err(Failure::new(
            format!("cannot print the patch: {error}"),
            "take patch.diff from the output folder",
        ));
    }
    match &report.patch {
        Some(patch) if *apply && !settings.project.stop.is_raised() => {
            patch.apply(&settings.project.dir)?;
            terminal.say("applied");
            Ok(0)
        }
        Some(_) if !apply => Ok(0),
        None if report.end != End::Interrupted => Ok(NO_REPAIR),
        _ => Ok(INTERRUPTED),
    }
}
