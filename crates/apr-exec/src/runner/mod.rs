//! Test runners: reading one result for each test from a test command, and finding a way to run
//! single tests.
//!
//! A new runner is one file that defines a [`Runner`], and one line in [`RUNNERS`]. If it has to be
//! told to report on every test, [`prepare`] does that.

mod automake;
mod cargo;
mod cpp;
mod ctest;
pub(crate) mod go;
pub(crate) mod harness;
mod junit;
mod libtest;
mod meson;
mod nextest;
mod node;
mod python;
mod tap;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::results::{Evidence, Outcome, TestResult, any_is, not_installed, plain_text};
use crate::sandbox::{Environment, Finished};
use harness::{BuiltProject, Found, NoHarness};

/// In order of trust: a runner's output may quote that of a later one.
const RUNNERS: &[Runner] = &[
    python::pytest::PYTEST,
    python::pytest::PYTEST_VERBOSE,
    ctest::CTEST,
    meson::MESON,
    nextest::NEXTEST,
    libtest::LIBTEST,
    go::GO_TEST,
    node::MOCHA,
    node::JEST,
    node::VITEST,
    node::NODE_TEST,
    junit::xml::JUNIT_XML,
    junit::console::JUNIT_5,
    junit::junit_core::JUNIT_4,
    python::unittest::UNITTEST,
    cpp::google_test::GOOGLE_TEST,
    cpp::catch2::CATCH2,
    cpp::doctest::DOCTEST,
    automake::AUTOMAKE,
    tap::TAP,
    python::unittest::UNITTEST_SUMMARY,
];

#[derive(Debug)]
pub(crate) struct Runner {
    pub name: &'static str,
    /// Whether this runner is in use. A failure alone is no proof: many tools print a `FAIL:` line
    /// and say nothing of a test that passes.
    recognises: fn(&Evidence) -> bool,
    /// Every test that the evidence names, in order.
    pub read: fn(&Evidence) -> Vec<TestResult>,
    /// The full paths of the files that define tests, where the runner says.
    pub test_code: fn(&Evidence) -> Vec<PathBuf>,
    /// Whether the test with this name passes on nothing but a status of zero.
    pub trusts_exit_status: fn(&str) -> bool,
    /// Whether the runner itself killed a test for taking too long.
    pub saw_a_hang: fn(&Evidence) -> bool,
    /// The dependency that a failed command would have had to download, and what to do about it.
    not_downloaded: fn(&str) -> Option<(&str, &'static str)>,
    /// What it said of the tests that it could not compile, if there are any.
    pub unbuilt: fn(&Evidence) -> Option<String>,
    /// How the names of its logs start, and their extension, if they say what it does not print.
    logs: Option<(&'static str, &'static str)>,
    /// What the failing tests said there.
    pub logged_failures: fn(&Evidence) -> String,
    /// Finds a way to run the tests one at a time.
    pub harness: fn(&mut dyn BuiltProject) -> Found,
}

impl Runner {
    /// A runner that only reads results.
    const fn new(
        name: &'static str,
        recognises: fn(&Evidence) -> bool,
        read: fn(&Evidence) -> Vec<TestResult>,
    ) -> Self {
        Self {
            name,
            recognises,
            read,
            test_code: |_| Vec::new(),
            trusts_exit_status: |_| false,
            saw_a_hang: |_| false,
            not_downloaded: |_| None,
            unbuilt: |_| None,
            logs: None,
            logged_failures: |_| String::new(),
            harness: |_| Err(NoHarness::Unsupported),
        }
    }
}

/// Returns the user's test `command`, adjusted so that any runner reports on every test. `plugins`
/// is a folder that every command can read.
pub(crate) fn prepare(
    command: &str,
    environment: &mut Environment,
    plugins: &Path,
) -> Result<String> {
    nextest::SETTINGS.iter().for_each(|(name, value)| environment.set(name, value));
    let command = python::install(command, environment, plugins)?;
    node::install(environment, plugins)?;
    go::install(environment, plugins)?;
    Ok(cargo::report_all(&command))
}

/// Tells our plug-ins to write their records to the file at `path`.
pub(crate) fn ask_for_records(path: &Path, environment: &mut Environment) {
    python::ask_for_records(path, environment);
    node::ask_for_records(path, environment);
}

pub(crate) fn recognise(evidence: &Evidence) -> Option<&'static Runner> {
    RUNNERS.iter().find(|runner| (runner.recognises)(evidence))
}

/// The [logs](Runner::logs) of the runner that has printed this, if it has any.
pub(crate) fn logs_of(output: &str) -> Option<(&'static str, &'static str)> {
    let mut with_logs = RUNNERS.iter().filter(|runner| runner.logs.is_some());
    with_logs.find(|runner| (runner.recognises)(&Evidence::printed(output)))?.logs
}

/// The error for a command that failed for lack of a program or a dependency, if this one did.
pub(crate) fn something_missing(finished: &Finished) -> Option<Error> {
    let output = plain_text(&finished.output);
    let dependency = RUNNERS.iter().find_map(|runner| (runner.not_downloaded)(&output));
    match dependency.filter(|_| !finished.succeeded()) {
        Some((name, remedy)) => {
            Some(Error::NotDownloaded { name: name.into(), remedy, output: finished.tail() })
        }
        None => not_installed(finished),
    }
}

/// The same, where tests ran and all that fails is whole files that lack a dependency.
pub(crate) fn missing_in_files(results: &[TestResult], finished: &Finished) -> Option<Error> {
    let lacks = |test: &TestResult| {
        let found = RUNNERS.iter().find_map(|runner| (runner.not_downloaded)(&test.detail));
        let (name, remedy) = found.filter(|_| !test.name.contains("::"))?;
        Some(Error::NotDownloaded { name: name.into(), remedy, output: finished.tail() })
    };
    let failed = results.iter().filter(|test| test.outcome == Outcome::Failed);
    failed.map(lacks).reduce(|first, next| next.and(first))?
}

/// Whether any runner reads a failure. A program may print one and still exit with zero.
pub(crate) fn names_a_failure(evidence: &Evidence) -> bool {
    RUNNERS.iter().any(|runner| any_is(&(runner.read)(evidence), Outcome::Failed))
}

/// The tests that `runner` reads in `output`, which also serves as the records.
#[cfg(test)]
fn outcomes(runner: &Runner, output: &str) -> Vec<(String, Outcome)> {
    let (text, records) = (plain_text(output.as_bytes()), output.as_bytes());
    let tests = (runner.read)(&Evidence { records, ..Evidence::printed(&text) }).into_iter();
    tests.filter(|test| !test.is_container).map(|test| (test.name, test.outcome)).collect()
}

#[cfg(test)]
#[track_caller]
fn assert_reads(runner: &Runner, output: &str, expected: &[(&str, Outcome)]) {
    let expected = expected.iter().map(|&(name, outcome)| (name.to_owned(), outcome));
    assert_eq!(outcomes(runner, output), Vec::from_iter(expected));
}
