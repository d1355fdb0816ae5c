//! `meson test`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use regex::regex;
use serde::Deserialize;

use super::cpp::hosted::{self, Outputs};
use super::harness::{BuiltProject, Direct, Found, Launch, NoHarness, Prerequisites, Program};
use super::{Runner, junit, tap};
use crate::results::{Evidence, Listing, Outcome, TestResult, plain_text};
use crate::sandbox::Ending;

const LOG: &str = "Full log written to ";
const SKIP_STATUS: i32 = 77;
const ERROR_STATUS: i32 = 99;
/// Meson picks the byte with which `malloc` fills memory at random, unless the test names one.
const FILL: (&str, &str) = ("MALLOC_PERTURB_", "165");

pub(crate) const MESON: Runner = Runner {
    trusts_exit_status: |_| true,
    saw_a_hang: |evidence| results(evidence.output).any(|(_, word, _)| word == "TIMEOUT"),
    not_downloaded,
    logs: Some(("testlog", "json")),
    logged_failures: |evidence| hosted::failures(&outputs(evidence)),
    harness,
    ..Runner::new("meson", recognises, read)
};

fn not_downloaded(output: &str) -> Option<(&str, &'static str)> {
    let (before, _) = output.split_once("ERROR: Automatic wrap-based subproject downloading")?;
    let wanted =
        before.lines().rev().find_map(|it| it.split_once("subproject for the dependency "));
    Some((wanted.map_or("subprojects", |it| it.1), "run `meson subprojects download`"))
}

/// Each test's name, the word for its result, and the rest of its line.
fn results(output: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let result = regex!(r"^ *[0-9]+/[0-9]+ (.+?) +([A-Z]+) +[0-9]+\.[0-9]+s(?: +(.*))?$");
    let mut is_repeat = false;
    output.lines().filter_map(move |line| {
        is_repeat = line == "Summary of Failures:" || is_repeat && !line.starts_with("Ok: ");
        let found = result.captures(line.trim_end()).filter(|_| !is_repeat)?;
        let [name, word, rest] = [1, 2, 3].map(|at| found.get(at).map_or("", |it| it.as_str()));
        Some((name, word, rest))
    })
}

fn read(evidence: &Evidence) -> Vec<TestResult> {
    hosted::with_cases(own_tests(evidence), &outputs(evidence), evidence.listed)
}

/// Those of tests that speak TAP are left out, since Meson reads that itself.
fn outputs(evidence: &Evidence) -> Outputs {
    let lines = evidence.logs.iter().flat_map(|log| log.lines());
    let runs = lines.flat_map(serde_json::from_str::<LogEntry>);
    let runs = runs.filter(|run| !run.stdout.lines().any(|line| line.starts_with("1..")));
    runs.map(|run| (run.name, plain_text(run.stdout.as_bytes()))).collect()
}

fn own_tests(evidence: &Evidence) -> Vec<TestResult> {
    let mut listing = Listing::default();
    // Only Meson's report says whether a test that is `OK` skipped some of its TAP points.
    let reports = evidence.reports.iter().flat_map(|text| junit::xml::cases(text));
    let mut subtests: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for (class, name, outcome) in reports {
        subtests.entry(class).or_default().push((name, outcome));
    }
    let mut later = Vec::new();
    for (name, word, rest) in results(evidence.output) {
        let outcome = match word {
            "OK" => Outcome::Passed,
            // `should_fail` asks for an error, which a crash is not.
            "EXPECTEDFAIL" if !rest.contains("signal") => Outcome::Passed,
            "SKIP" | "IGNORED" | "EXPECTEDFAIL" => Outcome::Skipped,
            "TIMEOUT" | "INTERRUPT" => Outcome::Missing,
            _ => Outcome::Failed,
        };
        listing.push(name, name, outcome);
        // A report's class is the project's name, a dot, and the test's.
        let ends = format!(".{name}");
        let own = subtests.iter().filter(|(class, _)| class.ends_with(&ends));
        let own = own.min_by_key(|(class, _)| class.len()).filter(|_| word != "EXPECTEDFAIL");
        later.extend(own.into_iter().flat_map(|(_, all)| all).map(|inner| (name, inner)));
    }
    for (test, (name, outcome)) in later {
        let number = name.split(' ').next().unwrap_or_default();
        listing.push(&format!("{test} > {name}"), &format!("{test} > {number}"), *outcome);
    }
    listing.tests
}

fn recognises(evidence: &Evidence) -> bool {
    let has_summary = evidence.output.contains(LOG);
    results(evidence.output).any(|(_, word, _)| has_summary || word == "OK")
}

/// The log of a run has each test's command and variables, with any wrapper or set-up.
fn harness(project: &mut dyn BuiltProject) -> Found {
    let first = project.first_run().evidence();
    let (first, outputs) = (own_tests(&first), outputs(&first));
    let rerun = project.rerun(&[], &[])?;
    let (mut programs, mut prerequisites) = (Vec::new(), Prerequisites::default());
    for log in rerun.output.lines().filter_map(|line| line.strip_prefix(LOG)).map(Path::new) {
        let Some(build) = log.ancestors().nth(2) else { continue };
        let text = project.written(&log.with_extension("json"))?.unwrap_or_default();
        let mut runs: Vec<LogEntry> = text.lines().flat_map(serde_json::from_str).collect();
        runs.sort_by(|one, other| one.starttime.total_cmp(&other.starttime));
        let definitions = definitions(project, build)?;
        let mut earlier: Vec<(usize, &Definition)> = Vec::new();
        for run in runs {
            let Some(test) = definitions.iter().find(|test| test.is_of(&run)) else { continue };
            let dir = test.workdir.clone().unwrap_or_else(|| build.to_string_lossy().into());
            let variables = run.env.iter().map(|(name, value)| match &**name {
                name if name == FILL.0 && !test.env.contains_key(name) => FILL,
                name => (name, &**value),
            });
            let should_fail = ["EXPECTEDFAIL", "UNEXPECTEDPASS"].contains(&&*run.result);
            let tap_skips = (test.protocol == "tap").then(|| skips(&read_tap(&run.stdout)));
            let read_exit = move |status, output: &str| {
                (outcome(should_fail, tap_skips, status, output), String::new())
            };
            let launch = Launch::new(dir, run.command, variables, &rerun.environment);
            let first = first.iter().find(|it| it.name == run.name).map(|it| it.outcome);
            let program = Program { name: run.name, launch, read_exit: Box::new(read_exit) };
            let first = first.filter(|_| !should_fail && tap_skips.is_none());
            for program in hosted::split(project, program, first, &outputs)? {
                // Priorities are Meson's only way to say that one test needs another.
                for (position, _) in earlier.iter().filter(|(_, other)| other.precedes(test)) {
                    prerequisites.add(programs.len(), *position, false);
                }
                earlier.push((programs.len(), test));
                programs.push(program);
            }
        }
    }
    Ok(Arc::new(Direct { programs, prerequisites, ..Direct::default() }))
}

/// A line of `testlog.json`.
#[derive(Deserialize)]
struct LogEntry {
    name: String,
    result: String,
    starttime: f64,
    command: Vec<String>,
    env: BTreeMap<String, String>,
    stdout: String,
}

/// A test as `meson introspect` gives it.
#[derive(Deserialize)]
struct Definition {
    name: String,
    cmd: Vec<String>,
    env: BTreeMap<String, String>,
    workdir: Option<String>,
    is_parallel: bool,
    #[serde(default)]
    priority: i64,
    #[serde(default)]
    protocol: String,
}

fn definitions(project: &mut dyn BuiltProject, build: &Path) -> Found<Vec<Definition>> {
    let path = build.join("meson-info/intro-tests.json");
    let text = project.read(path.strip_prefix(project.dir()).unwrap_or(&path));
    let tests = text.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    tests.ok_or_else(|| NoHarness::Unfit(format!("{} does not list the tests", path.display())))
}

impl Definition {
    /// A run's name may begin with its suites, and its command with a wrapper.
    fn is_of(&self, run: &LogEntry) -> bool {
        let suites = run.name.strip_suffix(&self.name);
        suites.is_some_and(|suites| suites.is_empty() || suites.ends_with([' ', ':']))
            && run.command.windows(self.cmd.len().max(1)).any(|words| words == self.cmd)
    }

    fn precedes(&self, other: &Self) -> bool {
        self.priority > other.priority && !(self.is_parallel && other.is_parallel)
    }
}

/// How Meson judges a test. If it speaks TAP, it skips `tap_skips` points on the unedited program.
fn outcome(should_fail: bool, tap_skips: Option<usize>, status: i32, output: &str) -> Outcome {
    let succeeded = match tap_skips {
        _ if Ending::Exited(status).is_abrupt() => return Outcome::Failed,
        None if status == SKIP_STATUS => return Outcome::Skipped,
        None if status == ERROR_STATUS => return Outcome::Failed,
        None => status == 0,
        Some(_) if status != 0 || output.contains("Bail out!") => return Outcome::Failed,
        Some(usual) => {
            let points = read_tap(output);
            let is_good = |point: &Outcome| matches!(point, Outcome::Passed | Outcome::Skipped);
            let succeeded = points.iter().all(is_good);
            if succeeded && (skips(&points) > usual || !points.contains(&Outcome::Passed)) {
                return Outcome::Skipped;
            }
            succeeded
        }
    };
    if succeeded == should_fail { Outcome::Failed } else { Outcome::Passed }
}

fn read_tap(output: &str) -> Vec<Outcome> {
    let points = tap::read(&Evidence::printed(output));
    points.into_iter().map(|point| point.outcome).collect()
}

fn skips(points: &[Outcome]) -> usize {
    points.iter().filter(|point| **point == Outcome::Skipped).count()
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;
    use crate::runner::assert_reads;

    #[test]
    fn reads_each_result_once() {
        let output = "1/5 p:unit / a b RUNNING\n1/5 p:unit / a b FAIL            0.01s   exit status 1\n\
            2/5 c            OK              0.01s   2 subtests passed\n\
            3/5 d            SKIP            0.00s   exit status 77\n\
            4/5 e            EXPECTEDFAIL    0.00s   killed by signal 11 SIGSEGV\n\
            5/5 f            TIMEOUT        30.01s   killed by signal 15 SIGTERM\n\n\
            Summary of Failures:\n\n1/5 p:unit / a b FAIL            0.01s   exit status 1\n\nOk:   1\n\
            1/1 g EXPECTEDFAIL    0.00s   exit status 1\n";
        let expected = [
            ("p:unit / a b", Failed),
            ("c", Passed),
            ("d", Skipped),
            ("e", Skipped),
            ("f", Missing),
            ("g", Passed),
        ];
        assert_reads(&MESON, output, &expected);
    }
}
