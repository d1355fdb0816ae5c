//! `mwrepair check`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use mwrepair::apr_engine::{Checked, Depth, Engine, Line, Outcome, Trust, first_few};
use mwrepair::apr_mutate::MAX_FILE_BYTES;
use serde::Serialize;

use crate::advice::Failure;
use crate::options::ProjectOptions;
use crate::terminal::{Terminal, one_line};
use crate::{FAILED, INTERRUPTED, NO_REPAIR};

/// What each diff adds to the default time limit.
const TIME_EACH: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    project: ProjectOptions,
    /// The unified diffs to check. These paths are not relative to DIR; `-` is standard input
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    patch: Vec<PathBuf>,
    /// A failing test that a patch must fix; the others may go on failing [default: all that fail]
    #[arg(long, value_name = "TEST")]
    target: Vec<String>,
    /// Do not rebuild a patch that passes, nor find out how far to trust it
    #[arg(long)]
    quick: bool,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Named {
    patch: String,
    #[serde(flatten)]
    checked: Checked,
}

pub fn run(options: Options, terminal: &Terminal) -> Result<u8, Failure> {
    let Options { project, patch: paths, target, quick, json } = options;
    let has_limit = project.has_time_limit();
    let run = project.resolve(terminal)?.aim_at(target);
    let mut settings = run.settings;
    if !has_limit {
        settings.time_limit += TIME_EACH.saturating_mul(paths.len() as u32);
    }
    settings.uses_history = false;
    // Only a clean run of all tests shows that a kept set-up still holds.
    settings.cache.take_if(|_| quick);

    let texts = Vec::from_iter(paths.iter().map(|path| read_diff(path)));
    let readable = Vec::from_iter(texts.iter().flatten());
    let depth = if quick { Depth::Quick } else { Depth::Full };
    let checked = terminal
        .watch(&settings, |tell| Engine::open(&settings, tell)?.check(&readable, depth, tell));
    let is_interrupted = settings.project.stop.is_raised();
    let mut checked = match checked {
        Err(error) if error.is_stop() && is_interrupted => return Ok(INTERRUPTED),
        checked => checked?.into_iter(),
    };
    let results = Vec::from_iter(paths.iter().zip(&texts).map(|(path, text)| Named {
        patch: path.display().to_string(),
        checked: match text {
            Ok(_) => checked.next().unwrap_or_default(),
            Err(error) => Checked::does_not_apply(format!("it cannot be read: {error}")),
        },
    }));
    match json {
        true => crate::print_json(&results)?,
        false => crate::print(String::from_iter(results.iter().map(line)).as_bytes())?,
    }
    let has = |outcome| results.iter().any(|it| it.checked.outcome == outcome);
    if has(Outcome::NotChecked) && !is_interrupted {
        terminal.say("the time ran out before all were checked; raise --time-limit");
    }
    Ok(match () {
        () if is_interrupted => INTERRUPTED,
        () if has(Outcome::Passes) => 0,
        () if has(Outcome::NotChecked) => FAILED,
        () => NO_REPAIR,
    })
}

/// Reads a little more than a diff may hold, so that a larger one is refused. PowerShell saves UTF-16.
pub fn read_diff(path: &Path) -> io::Result<Vec<u8>> {
    let file: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut text = Vec::new();
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).build(file);
    decoded.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut text).map(|_| text)
}

fn line(Named { patch, checked }: &Named) -> String {
    let cause = checked.cause.as_deref().unwrap_or_default();
    let verdict = match checked.outcome {
        Outcome::Passes if checked.rebuilt => "passes".into(),
        Outcome::Passes => "passes (not rebuilt)".into(),
        Outcome::Fails => {
            format!("fails ({})", cause.replace("(the test command)", "the test command"))
        }
        Outcome::DoesNotBuild => {
            let is_error = |line: &&str| line.contains("error:") || line.contains("error[");
            let error = cause.lines().find(is_error).or(cause.lines().last());
            format!("does not build ({})", error.unwrap_or_default().trim_start_matches([' ', '|']))
        }
        Outcome::DoesNotApply => format!("does not apply ({cause})"),
        _ => "not checked".into(),
    };
    let mut parts = vec![format!("{patch}: {verdict}")];
    if !checked.edited_tests.is_empty() {
        let files = first_few(checked.edited_tests.iter().map(|path| path.display()));
        parts
            .push(format!("judged by the original tests, without its changes to those in {files}"));
    }
    parts.extend(checked.warnings.iter().map(|it| format!("take care: {it}")));
    parts.extend(checked.trust.iter().flat_map(doubts));
    one_line(parts.join("; "))
}

fn doubts(trust: &Trust) -> Vec<String> {
    let lines = |what: &str, lines: &[Line]| {
        let places = first_few(lines.iter().map(|it| format!("{}:{}", it.path.display(), it.line)));
        (!lines.is_empty()).then(|| format!("{what} {places}"))
    };
    let (missed, tried) = (trust.unnoticed_changes.len(), trust.changes_tried);
    let changes = match trust.unnoticed_changes.first() {
        Some(first) => {
            Some(format!("the tests miss {missed} of {tried} small changes to it, such as {first}"))
        }
        None => {
            (tried > 0).then(|| format!("the tests notice {tried} of {tried} small changes to it"))
        }
    };
    let partial = trust.is_partial.then(|| "not all of it was examined".into());
    let unneeded = lines("the tests do not need the hunk at", &trust.unneeded_hunks);
    [unneeded, lines("no test runs its new line", &trust.unrun_lines), changes, partial]
        .into_iter()
        .flatten()
        .collect()
}
