//! pytest: through our plug-in where it loads, else from the lines that `-v` prints.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use super::{Evidence, Listing, Outcome, Reported, Runner, Subtests, UNEXPECTED_PASS, pattern};
use crate::Start;
use crate::error::{Context, Result};
use crate::harness::{Found, Harness, Message, Record, Seat};
use crate::sandbox::Environment;
use crate::worker::Scout;

/// Tells the plug-in what to do: a mode, a colon and a path.
pub(crate) const MODE_VARIABLE: &str = "APR_EXEC_PYTEST";

macro_rules! python_file {
    ($name:literal) => {
        ($name, include_str!(concat!("../../python/", $name)))
    };
}

/// pytest finds its plug-in by an entry point, and unittest gets its own from `sitecustomize`, so a
/// command that hides the folder still runs.
const PLUGIN_FILES: [(&str, &str); 16] = [
    python_file!("sitecustomize.py"),
    python_file!("apr_python/__init__.py"),
    python_file!("apr_python/forks.py"),
    python_file!("apr_python/formatting.py"),
    python_file!("apr_python/records.py"),
    python_file!("apr_python/subtests.py"),
    python_file!("apr_python/swap.py"),
    python_file!("apr_pytest/__init__.py"),
    python_file!("apr_pytest/report.py"),
    python_file!("apr_pytest/serve.py"),
    python_file!("apr_unittest/__init__.py"),
    python_file!("apr_unittest/names.py"),
    python_file!("apr_unittest/report.py"),
    python_file!("apr_unittest/serve.py"),
    ("apr_pytest-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: apr-pytest\nVersion: 1\n"),
    ("apr_pytest-1.dist-info/entry_points.txt", "[pytest11]\napr_pytest = apr_pytest\n"),
];

/// Writes the plug-ins to `dir` and puts that on Python's path. Returns the test command, in which
/// any `PYTHONPATH=` of its own keeps `dir` too.
pub(crate) fn install(dir: &Path, command: &str, environment: &mut Environment) -> Result<String> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u:\b)PYTHONPATH="));
    for (name, text) in PLUGIN_FILES {
        let path = dir.join(name);
        // Coverage tools pass over code with a name in angle brackets. Ours would lower their total.
        let text = match name.ends_with(".py") {
            true => format!("exec(compile({}, '<{name}>', 'exec'))\n", json!(text)),
            false => text.into(),
        };
        fs::create_dir_all(path.parent().unwrap_or(dir))
            .and_then(|()| fs::write(&path, text))
            .at(&path)?;
    }
    let mut path = OsString::from(dir);
    if let Some(usual) = environment.get("PYTHONPATH") {
        path.extend([OsStr::new(":"), usual]);
    }
    environment.set("PYTHONPATH", path);
    environment.set("APR_EXEC_PLUGINS", dir);
    // Byte code must stay beside its source, where an edit removes it.
    environment.variables.remove(OsStr::new("PYTHONPYCACHEPREFIX"));
    Ok(ASSIGNMENT
        .replace_all(command, regex::NoExpand("PYTHONPATH=${APR_EXEC_PLUGINS}:"))
        .into_owned())
}

fn records(evidence: &Evidence) -> impl Iterator<Item = Record> {
    let lines = evidence.records.split(|byte| *byte == b'\n');
    lines.filter_map(|line| serde_json::from_slice(line).ok())
}

/// Whether the plug-in for `runner` has been at work.
pub(super) fn is_announced(evidence: &Evidence, runner: &str) -> bool {
    let record = format!(r#"{{"is": "runner", "name": "{runner}"}}"#);
    evidence.records.split(|byte| *byte == b'\n').any(|line| line == record.as_bytes())
}

/// A file that did not import is not fixed by skipping all the tests in it.
fn skip_idle_containers(tests: &mut [Reported]) {
    let mut has_checked: HashMap<String, bool> = HashMap::new();
    for test in tests.iter().filter(|test| !test.is_container) {
        let name = stem(&test.name);
        for (end, _) in name.match_indices([':', '/', '.']) {
            *has_checked.entry(name[..end].into()).or_default() |= test.outcome != Outcome::Skipped;
        }
    }
    for container in tests.iter_mut().filter(|test| test.is_container) {
        if has_checked.get(&container.name) == Some(&false) {
            container.outcome = Outcome::Skipped;
        }
    }
}

/// The tests that collection found, none of which has reported yet.
pub(crate) fn collected(tests: &[String]) -> Vec<Reported> {
    let mut listing = Listing::default();
    for test in tests {
        listing.push(test, stem(test), Outcome::Missing);
    }
    listing.tests
}

/// Parameters may hold addresses or the time of day.
fn stem(test: &str) -> &str {
    test.split_once('[').map_or(test, |(function, _)| function)
}

#[derive(Debug)]
pub(super) struct Plugin;

impl Runner for Plugin {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        let mut listing = Listing::default();
        let mut awaited: HashMap<String, Vec<usize>> = HashMap::new();
        let mut last: Option<usize> = None;
        for record in records(evidence) {
            match record {
                Record::Collected { tests, files, .. } => {
                    for file in files {
                        listing.push(&file, &file, Outcome::Passed).is_container = true;
                    }
                    for test in tests {
                        let index = listing.tests.len();
                        listing.push(&test, stem(&test), Outcome::Missing);
                        awaited.entry(test).or_default().insert(0, index);
                    }
                }
                Record::Result { test, outcome, detail } => {
                    // A fixture that fails to tear down gives the last test a second result.
                    let is_revised = |last: &usize| {
                        outcome == Outcome::Failed && listing.tests[*last].name == test
                    };
                    let known = awaited.get_mut(&test).and_then(Vec::pop);
                    let index = known.or(last.filter(is_revised)).unwrap_or_else(|| {
                        listing.push(&test, stem(&test), outcome);
                        listing.tests.len() - 1
                    });
                    let entry = &mut listing.tests[*last.insert(index)];
                    (entry.outcome, entry.detail) = (outcome, detail);
                }
                _ => {}
            }
        }
        skip_idle_containers(&mut listing.tests);
        listing.tests
    }

    fn recognises(&self, evidence: &Evidence) -> bool {
        is_announced(evidence, Runner::name(self))
    }

    fn test_code(&self, evidence: &Evidence) -> Vec<PathBuf> {
        let files = records(evidence).filter_map(|record| match record {
            Record::Collected { test_code, .. } => Some(test_code),
            _ => None,
        });
        files.flatten().collect()
    }

    fn harness(&self, _: &mut Scout) -> Found {
        Ok(Box::new(Self))
    }
}

/// The test command itself is the server, once the plug-in has been told so.
impl Harness for Plugin {
    fn name(&self) -> &'static str {
        "forked"
    }

    fn forks(&self) -> bool {
        true
    }

    fn command(&self, seat: &Seat, environment: &mut Environment) -> String {
        let mut order = OsString::from(if seat.start == Start::Warm { "warm:" } else { "fresh:" });
        order.push(seat.pipes);
        environment.set(MODE_VARIABLE, order);
        environment.set("APR_EXEC_BOARD", seat.board);
        seat.test_command.into()
    }

    fn encode(&self, message: Message) -> Option<String> {
        Some(match message {
            Message::Begin { root, candidate, test_files } => {
                let reloads = candidate.reloads.iter().map(|reload| {
                    // JSON holds text, and Latin-1 maps every byte to it and back.
                    let source: String = reload.source.iter().copied().map(char::from).collect();
                    let path = reload.path.to_string_lossy();
                    json!({"path": path, "name": reload.name, "line": reload.line, "source": source})
                });
                let edited = candidate.files.iter().map(|file| file.path.to_string_lossy());
                let request = json!({
                    "root": root.to_string_lossy(),
                    "edited": Vec::from_iter(edited),
                    "reloads": Vec::from_iter(reloads),
                    "test_files": test_files,
                });
                request.to_string()
            }
            Message::Run { position, next } => {
                format!("{position} {}", next.map_or(-1, |next| next as i64))
            }
            Message::End => "end".into(),
        })
    }
}

/// They are listed as failed. Only the report of each, under its class and name, says why.
fn skip_unexpected_passes(output: &str, tests: &mut [Reported]) {
    static REPORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^_+ (.+) _+\n(?:\[XPASS\(strict\)\]|Unexpected success$)"));
    for found in REPORT.captures_iter(output) {
        let has_title = |test: &&mut Reported| {
            let own = test.name.split_once("::").map(|(_, own)| own.replace("::", "."));
            test.outcome == Outcome::Failed && own.as_deref() == Some(&found[1])
        };
        // A namesake in another file may have failed in earnest.
        if let [test] = &mut Vec::from_iter(tests.iter_mut().filter(has_title))[..] {
            (test.outcome, test.detail) = (Outcome::Skipped, UNEXPECTED_PASS.into());
        }
    }
}

#[derive(Debug)]
pub(super) struct Verbose;

impl Runner for Verbose {
    fn name(&self) -> &'static str {
        "pytest -v"
    }

    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        static LINE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^([^ ]+::.+?)(?: <- [^ ]+)? (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: \(.*\))?(?: +\[[ 0-9%/]+\])?$",
            )
        });
        // As pytest and the pytest-subtests plug-in each print one.
        static SUBTEST: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^([^ ]+::.+?) ([\[(].* )?SUB(PASS|FAIL|SKIP|XFAIL)(?:P?ED)?(.*?)(?: +\[[ 0-9%/]+\])?$",
            )
        });
        let mut listing = Listing::default();
        // Those of each test that has not ended, and whether one of them failed.
        let mut open: HashMap<String, (Subtests, bool)> = HashMap::new();
        for line in evidence.output.lines().filter(|line| line.contains("::")).map(str::trim_end) {
            if let Some(found) = SUBTEST.captures(line) {
                let (subtests, has_failed) = open.entry(found[1].into()).or_default();
                *has_failed |= &found[3] == "FAIL";
                if matches!(&found[3], "PASS" | "FAIL") {
                    subtests.ran += 1;
                    subtests.names.insert(found.get(2).map_or(&found[4], |it| it.as_str()).into());
                } else {
                    subtests.skipped += 1;
                }
                continue;
            }
            let Some(found) = LINE.captures(line) else { continue };
            let subtests = open.remove(&found[1]);
            let outcome = match &found[2] {
                _ if subtests.as_ref().is_some_and(|(_, has_failed)| *has_failed) => {
                    Outcome::Failed
                }
                "PASSED" => Outcome::Passed,
                "FAILED" | "ERROR" => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            match listing.tests.last_mut() {
                // A failed teardown gives a test a second line.
                Some(last) if last.name == found[1] && outcome == Outcome::Failed => {
                    last.outcome = outcome
                }
                _ => {
                    listing.push(&found[1], stem(&found[1]), outcome).detail =
                        subtests.map(|(subtests, _)| subtests.detail()).unwrap_or_default()
                }
            }
        }
        skip_unexpected_passes(evidence.output, &mut listing.tests);
        listing.tests
    }

    fn recognises(&self, evidence: &Evidence) -> bool {
        !self.read(evidence).is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;
    use crate::runner::{assert_reads, outcomes};

    #[test]
    fn verbose_lines_keep_odd_ids_and_failed_teardowns() {
        let output = "t.py::a[x y PASSED] FAILED [ 25%]\nt.py::b PASSED [ 50%]\nt.py::b ERROR [ 50%]\n\
                      t.py::c SKIPPED (why) [ 75%]\nt.py::d <- base.py PASSED\nFAILED t.py::a - no\n";
        let expected = [
            ("t.py::a[x y PASSED]", Failed),
            ("t.py::b", Failed),
            ("t.py::c", Skipped),
            ("t.py::d", Passed),
        ];
        assert_reads(&Verbose, output, &expected);
    }

    #[test]
    fn a_collected_test_that_never_reports_is_missing() {
        let records = r#"{"is": "collected", "tests": ["t.py::a", "t.py::b"], "files": []}
{"is": "result", "test": "t.py::a", "outcome": "passed", "detail": ""}
{"is": "result", "test": "t.py::b", "outc"#;
        assert_eq!(
            outcomes(&Plugin, records),
            [("t.py::a".into(), Passed), ("t.py::b".into(), Missing)]
        );
    }
}
