//! Progress and messages, all on standard error.

use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use mwrepair::apr_exec::Confinement;
use mwrepair::{End, Event, Report, Tally};

const BAR_WIDTH: usize = 20;
/// The report has more.
const RUNNERS_UP: usize = 3;

/// The bar hides itself when standard error is not a terminal.
pub struct Terminal(ProgressBar);

impl Terminal {
    pub fn new() -> Self {
        Self(ProgressBar::no_length().with_style(
            ProgressStyle::with_template("").unwrap_or(ProgressStyle::default_spinner()),
        ))
    }

    /// Shows how much of `limit` has passed.
    pub fn start(&self, limit: Duration) {
        let time = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let full =
                (state.elapsed().div_duration_f64(limit).min(1.0) * BAR_WIDTH as f64) as usize;
            let _ = write!(
                out,
                "[{:BAR_WIDTH$}] {}/{} s",
                "=".repeat(full),
                state.elapsed().as_secs(),
                limit.as_secs()
            );
        };
        if let Ok(style) = ProgressStyle::with_template("{time} {prefix}{wide_msg}") {
            self.0.set_style(style.with_key("time", time));
        }
        self.0.enable_steady_tick(Duration::from_millis(200));
    }

    pub fn finish(&self) {
        self.0.finish_and_clear();
    }

    /// Test names and paths are the project's text, and must not act on the terminal.
    pub fn say(&self, message: &str) {
        let message =
            message.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}");
        let _ = self.0.suspend(|| writeln!(io::stderr(), "{message}"));
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Stage(stage) => self.0.set_prefix(stage),
            Event::Progress(Tally { candidates, pool, passing, .. }) => {
                self.0.set_message(format!(": {candidates} tried, {pool} safe, {passing} passing"));
            }
            Event::Note(note) => self.say(&note),
            Event::Confined { confinement: Confinement::Off, .. } => {
                self.say("warning: candidates run with all your rights")
            }
            Event::Confined { confinement, allows_unix_sockets } => {
                if confinement == Confinement::Landlock {
                    self.say("namespaces are not available, so Landlock and seccomp confine the tests: they run at another path, with no loopback, and can change the modes of your files");
                }
                if !allows_unix_sockets {
                    self.say("on this kernel the tests cannot open Unix sockets, other than connected pairs");
                }
            }
            _ => {}
        }
    }

    pub fn summarise(&self, report: &Report) {
        if !report.flaky.is_empty() {
            self.say(&format!("flaky, and left out: {}", report.flaky.join(", ")));
        }
        let Tally { candidates, probes, pool, .. } = report.tally;
        let tried = format!(
            "tried {} single edits and {probes} probes from a pool of {pool}, on {} statements, in {:.1} s",
            candidates - probes,
            report.statements,
            report.seconds,
        );
        let Some(patch) = &report.patch else {
            let why = match report.end {
                End::Exhausted => {
                    "there is nothing left to try; the fix may lie outside --source, or beyond the operators"
                }
                End::CandidateLimit => "reached --max-candidates",
                End::Interrupted => "interrupted",
                _ if report.path.is_none() => {
                    "the time ran out before the search began; raise --time-limit"
                }
                _ => "the time ran out; raise --time-limit, or narrow --source",
            };
            self.say(&format!("{tried}\nno repair found: {why}"));
            if !report.unconfirmed.is_empty() {
                self.say("the report holds patches that passed the search's tests, but were not confirmed");
            }
            return;
        };
        let warning = if patch.caveat.is_some() { "take care: " } else { "" };
        self.say(&format!(
            "{tried}\nthis patch passes the tests on a clean copy:\n  {}\n  ({warning}{})",
            patch.edits.join("\n  "),
            patch.reason,
        ));
        for other in report.unconfirmed.iter().take(RUNNERS_UP) {
            self.say(&format!(
                "runner-up, not confirmed:\n  {}\n  ({})",
                other.edits.join("\n  "),
                other.reason
            ));
        }
    }
}
