//! Progress and messages, all on standard error.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use mwrepair::apr_engine::{Listener, Progress, Repair};
use mwrepair::apr_exec::Confinement;
use mwrepair::{Event, Report, Settings, Tally};

const BAR_WIDTH: usize = 20;
/// How often a line of progress is printed where there is no bar.
const LOG_INTERVAL: Duration = Duration::from_secs(30);
/// The report has more.
const RUNNERS_UP: usize = 3;
const SUSPECTS: usize = 5;

/// The bar hides itself when standard error is not a terminal.
pub struct Terminal(ProgressBar);

impl Terminal {
    pub fn new() -> Self {
        Self(ProgressBar::no_length().with_style(
            ProgressStyle::with_template("").unwrap_or(ProgressStyle::default_spinner()),
        ))
    }

    /// Shows the progress of `work`, which Ctrl-C stops.
    pub fn watch<T>(&self, settings: &Settings, work: impl FnOnce(Listener) -> T) -> T {
        let stop = settings.project.stop.clone();
        // Without a handler the signal just kills us, which is safe too.
        let _ = ctrlc::set_handler(move || stop.raise());
        self.start(settings.time_limit);
        let log = || self.say(&self.progress());
        let work = || work(&|event| self.show(event));
        let result = if self.0.is_hidden() { with_ticks(LOG_INTERVAL, log, work) } else { work() };
        self.0.finish_and_clear();
        result
    }

    fn progress(&self) -> String {
        format!("{} s: {}{}", self.0.elapsed().as_secs(), self.0.prefix(), self.0.message())
    }

    /// Shows how much of `limit` has passed.
    fn start(&self, limit: Duration) {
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

    pub fn say(&self, message: &str) {
        let _ = self.0.suspend(|| writeln!(io::stderr(), "{}", inert(message)));
    }

    fn show(&self, event: Event) {
        match event {
            Event::Stage(stage) => self.0.set_prefix(stage),
            Event::Progress(Progress { candidates, pool, passing, .. }) => {
                let passing =
                    if passing > 0 { format!(", {passing} passing") } else { String::new() };
                self.0.set_message(format!(": {candidates} tried, {pool} safe{passing}"));
            }
            Event::Tasks { done, all } => {
                let tasks = format!("{done} of {all} tasks done");
                // A log has no bar, and a job may wait for hours.
                if self.0.prefix() != tasks && self.0.is_hidden() {
                    self.say(&format!("{tasks}{}", self.0.message()));
                }
                self.0.set_prefix(tasks);
            }
            Event::Note(note) => self.say(&note),
            Event::Confined { confinement: Confinement::Off, .. } => {
                self.say("warning: candidates run with all your rights")
            }
            Event::Confined { confinement: Confinement::Landlock } => {
                self.say("namespaces are not available, so Landlock and seccomp confine the tests: they run at another path");
            }
            _ => {}
        }
    }

    pub fn summarise(&self, report: &Report) {
        if !report.flaky.is_empty() {
            self.say(&format!("flaky, and left out: {}", report.flaky.join(", ")));
        }
        match report.skipped.len() {
            0 => {}
            1 => {
                self.say(&format!("1 test was skipped, and checked nothing: {}", report.skipped[0]))
            }
            all => self.say(&format!(
                "{all} tests were skipped, and checked nothing; the report names them"
            )),
        }
        let Tally { candidates, probes, pool, .. } = report.tally;
        let tried = format!(
            "tried {} single edits and {probes} probes from a pool of {pool}, on {} statements, in {:.1} s",
            candidates - probes,
            report.statements,
            report.seconds,
        );
        let Some(patch) = &report.patch else {
            self.say(&format!("{tried}\nno repair found. {}", report.why_no_repair()));
            if let Some(lead) = &report.lead {
                self.say(&format!("the lead:{}", described(lead)));
            }
            if !report.suspects.is_empty() {
                let best = report.suspects.iter().take(SUSPECTS).map(|it| format!("\n  {it}"));
                self.say(&format!("where to look:{}", String::from_iter(best)));
            }
            if let Some(partial) = &report.partial {
                self.say(&format!(
                    "{partial}\nit is in partial.diff; if those tests fail for another cause, name the rest with --target"
                ));
            }
            if !report.unconfirmed.is_empty() {
                self.say("the report holds patches that passed the search's tests, but were not confirmed");
            }
            return;
        };
        self.say(&format!(
            "{tried}\nthis patch passes the tests on a clean copy:{}",
            described(patch)
        ));
        report.notices.iter().for_each(|notice| self.say(&format!("with the patch, {notice}")));
        for other in report.runners_up().take(RUNNERS_UP) {
            let difference =
                String::from_iter(other.difference.iter().map(|it| format!("\n  {it}")));
            self.say(&format!("runner-up, not confirmed:{}{difference}", described(other)));
        }
    }
}

fn described(patch: &Repair) -> String {
    let warning = if patch.caveat.is_some() { "take care: " } else { "" };
    format!(
        "\n  {}\n  (confidence {}; {warning}{})",
        patch.edits.join("\n  "),
        patch.percent(),
        patch.reason
    )
}

/// Calls `tick` at every `interval` for as long as `work` takes.
fn with_ticks<T>(interval: Duration, tick: impl Fn() + Send, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                tick();
            }
        });
        work()
    })
}

/// Test names and paths are the project's text, and must not act on the terminal.
pub fn inert(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// A result as one line, whatever the names in it hold.
pub fn one_line(result: impl ToString) -> String {
    inert(&result.to_string().replace('\n', " ")) + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_hears_of_progress_while_the_work_says_nothing() {
        let (terminal, (lines, log)) = (Terminal::new(), mpsc::channel());
        terminal.show(Event::Stage("running the tests"));
        let tick = || drop(lines.send(terminal.progress()));
        let heard = with_ticks(Duration::from_millis(1), tick, || [log.recv(), log.recv()]);
        assert!(heard.into_iter().all(|line| line.unwrap().ends_with(" s: running the tests")));
    }
}
