//! Our plug-ins for pytest and unittest, in `python/`. Both write the same records, and both can
//! turn the test command into a server that forks.

pub(super) mod pytest;
pub(super) mod unittest;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::{NoExpand, regex};
use serde_json::json;

use super::Runner;
use super::harness::{Fork, Harness, Message, Record, ServerSetup};
use crate::candidate::Start;
use crate::error::{Context, Result};
use crate::results::names::without_parameters;
use crate::results::{Evidence, Listing, Outcome, TestResult};
use crate::sandbox::Environment;

macro_rules! python_file {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../python/", $name)))
    };
}

/// pytest finds its plug-in by an entry point, and unittest gets its own from `sitecustomize`, so a
/// command that hides the folder still runs.
const PLUGIN_FILES: [(&str, &str); 21] = [
    python_file!("sitecustomize.py"),
    python_file!("apr_python/__init__.py"),
    python_file!("apr_python/forks.py"),
    python_file!("apr_python/formatting.py"),
    python_file!("apr_python/heap.py"),
    python_file!("apr_python/imports.py"),
    python_file!("apr_python/processes.py"),
    python_file!("apr_python/records.py"),
    python_file!("apr_python/reuse.py"),
    python_file!("apr_python/snapshot.py"),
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

/// A runner that one of the plug-ins reports on.
const fn plugged_in(name: &'static str, recognises: fn(&Evidence) -> bool) -> Runner {
    Runner {
        test_code,
        harness: |_| Ok(Arc::new(ForkServer)),
        ..Runner::new(name, recognises, read)
    }
}

/// Writes the plug-ins and puts them on Python's path, also where the command sets `PYTHONPATH`.
pub(super) fn install(
    command: &str,
    environment: &mut Environment,
    plugins: &Path,
) -> Result<String> {
    for (name, text) in PLUGIN_FILES {
        let path = plugins.join(name);
        // A name in angle brackets hides our code from coverage tools, whose total it would lower.
        let text = match name.ends_with(".py") {
            true => format!("exec(compile({}, '<{name}>', 'exec'))\n", json!(text)),
            false => text.into(),
        };
        fs::create_dir_all(path.parent().unwrap_or(plugins)).at(&path)?;
        fs::write(&path, text).at(&path)?;
    }
    let mut path = OsString::from(plugins);
    if let Some(usual) = environment.get("PYTHONPATH") {
        path.extend([OsStr::new(":"), usual]);
    }
    environment.set("PYTHONPATH", path);
    environment.set("APR_EXEC_PLUGINS", plugins);
    // Byte code must stay beside its source, where an edit removes it.
    environment.variables.remove(OsStr::new("PYTHONPYCACHEPREFIX"));
    let with_plugins = NoExpand("PYTHONPATH=${APR_EXEC_PLUGINS}:");
    Ok(regex!(r"(?-u:\b)PYTHONPATH=").replace_all(command, with_plugins).into_owned())
}

/// Tells a plug-in to write its records to the file at `path`.
pub(crate) fn ask_for_records(path: &Path, environment: &mut Environment) {
    set_mode("report", path, environment);
}

fn set_mode(mode: &str, path: &Path, environment: &mut Environment) {
    environment.set("APR_EXEC_PYTEST", [mode.as_ref(), path.as_os_str()].join(":".as_ref()));
}

fn read(evidence: &Evidence) -> Vec<TestResult> {
    let mut listing = Listing::default();
    let mut awaited: HashMap<String, Vec<usize>> = HashMap::new();
    let mut last: Option<usize> = None;
    for record in evidence.records() {
        match record {
            Record::Collected { tests, files, .. } => {
                for file in files {
                    listing.push(&file, &file, Outcome::Passed).is_container = true;
                }
                for test in tests {
                    let index = listing.tests.len();
                    listing.push(&test, without_parameters(&test), Outcome::Missing);
                    awaited.entry(test).or_default().insert(0, index);
                }
            }
            Record::Result { test, outcome, detail } => {
                // A fixture that fails to tear down gives the last test a second result.
                let is_revised =
                    |last: &usize| outcome == Outcome::Failed && listing.tests[*last].name == test;
                let known = awaited.get_mut(&test).and_then(Vec::pop);
                let index = known.or(last.filter(is_revised)).unwrap_or_else(|| {
                    listing.push(&test, without_parameters(&test), outcome);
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

/// Marks a file or class as skipped if all its tests are. Otherwise a candidate could fix a file
/// that fails to import by skipping all its tests.
fn skip_idle_containers(tests: &mut [TestResult]) {
    let mut has_checked: HashMap<String, bool> = HashMap::new();
    for test in tests.iter().filter(|test| !test.is_container) {
        let name = without_parameters(&test.name);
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

fn test_code(evidence: &Evidence) -> Vec<PathBuf> {
    let files = |record| match record {
        Record::Collected { test_code, .. } => test_code,
        _ => Vec::new(),
    };
    evidence.records().flat_map(files).collect()
}

/// The test command itself is the server, once the plug-in has been told so.
struct ForkServer;

impl Harness for ForkServer {
    fn name(&self) -> &'static str {
        "forked"
    }

    fn forks(&self) -> bool {
        true
    }

    fn command(&self, setup: &ServerSetup, environment: &mut Environment) -> String {
        let mode = match setup.start {
            Start::Warm => "warm",
            _ if setup.is_warm_faithful => "fresh",
            _ => "early",
        };
        set_mode(mode, setup.pipes, environment);
        environment.set("APR_EXEC_BOARD", setup.board);
        setup.test_command.into()
    }

    fn encode(&self, message: Message) -> Option<String> {
        Some(match message {
            Message::Begin { root, candidate, tests, fork } => {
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
                    "tests": tests,
                });
                let verb = match fork {
                    Fork::Once => "once",
                    Fork::First => "first",
                    Fork::Again => "again",
                };
                format!("{verb} {request}")
            }
            Message::Run { position, next, .. } => {
                format!("{position} {}", next.map_or(-1, |next| next as i64))
            }
            Message::End { keeps_fork } => if keeps_fork { "keep" } else { "end" }.into(),
        })
    }
}
