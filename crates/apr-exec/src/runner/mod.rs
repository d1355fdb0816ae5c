//! Reading one result for each test from a finished test command.
//!
//! A runner is one module that implements [`Runner`], and one entry in [`RUNNERS`].

mod automake;
pub(crate) mod cargo;
mod ctest;
pub(crate) mod gates;
pub(crate) mod home_made;
mod junit;
mod libtest;
mod meson;
mod nextest;
pub(crate) mod pytest;
mod subtests;
mod tap;
pub(crate) mod unittest;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

pub(crate) use subtests::Subtests;

use crate::harness::{Found, Obstacle};
use crate::worker::Scout;

/// The detail of a test that is marked as expected to fail, and passes. It counts as skipped.
const UNEXPECTED_PASS: &str = "unexpected pass";

/// What one test did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Passed,
    Failed,
    Skipped,
    /// It never reported, which counts as a failure.
    Missing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reported {
    pub name: String,
    /// Identifies the test when its name changes from run to run.
    pub place: String,
    pub outcome: Outcome,
    /// Where it failed and, on further lines, with what message, if the runner says. The last
    /// line may tell of its [`Subtests`].
    pub detail: String,
    /// It only holds tests, as a file does, and is no test itself unless it fails.
    pub is_container: bool,
}

impl Reported {
    pub fn new(name: &str, place: &str, outcome: Outcome) -> Self {
        Self {
            name: name.into(),
            place: place.into(),
            outcome,
            detail: String::new(),
            is_container: false,
        }
    }
}

/// What a test command left to be read.
#[derive(Default)]
pub(crate) struct Evidence<'a> {
    /// Its output, without colours.
    pub output: &'a str,
    /// What a plug-in of ours wrote.
    pub records: &'a [u8],
    /// The XML files that it wrote. Those of earlier runs are not among them.
    pub reports: &'a [String],
    /// The tests that are known to exist, for a runner that only counts those that pass.
    pub listed: &'a [String],
}

pub(crate) trait Runner: Sync + std::fmt::Debug {
    fn name(&self) -> &'static str;

    /// Every test that the evidence names, in order.
    fn read(&self, evidence: &Evidence) -> Vec<Reported>;

    /// Whether this runner is in use. A failure alone is no proof: many tools print a `FAIL:` line
    /// and say nothing of a test that passes.
    fn recognises(&self, evidence: &Evidence) -> bool {
        self.read(evidence).iter().any(|test| test.outcome == Outcome::Passed)
    }

    /// The full paths of the files that define tests, where the runner says.
    fn test_code(&self, _evidence: &Evidence) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether this test passes on nothing but a status of zero.
    fn trusts_exit_status(&self, _test: &str) -> bool {
        false
    }

    /// Whether the runner itself killed a test for taking too long.
    fn saw_a_hang(&self, _evidence: &Evidence) -> bool {
        false
    }

    /// Finds a way to run the tests one at a time.
    fn harness(&self, _scout: &mut Scout) -> Found {
        Err(Obstacle::Unsupported)
    }
}

/// In order of trust: a runner's output may quote that of a later one.
const RUNNERS: [&dyn Runner; 13] = [
    &pytest::Plugin,
    &pytest::Verbose,
    &ctest::Ctest,
    &meson::Meson,
    &nextest::Nextest,
    &libtest::Libtest,
    &junit::xml::Xml,
    &junit::console::Tree,
    &junit::console::Core,
    &unittest::Plugin,
    &automake::Automake,
    &tap::Tap,
    &unittest::Summary,
];

pub(crate) fn recognise(evidence: &Evidence) -> Option<&'static dyn Runner> {
    RUNNERS.into_iter().find(|runner| runner.recognises(evidence))
}

/// Whether any runner finds a failure. A harness may print one and still exit with zero.
fn names_a_failure(evidence: &Evidence) -> bool {
    RUNNERS
        .iter()
        .flat_map(|runner| runner.read(evidence))
        .any(|test| test.outcome == Outcome::Failed)
}

/// The file or class that holds a test, as its name gives it.
pub(crate) fn group_of(test: &str) -> &str {
    let parts = test.split_once("::").or_else(|| test.split_once('#'));
    parts.or_else(|| unittest::module_and_method(test)).map_or(test, |(group, _)| group)
}

/// The output as text, without colours.
pub(crate) fn plain_text(output: &[u8]) -> String {
    // To end a colour, terminfo also resets the character set. Cargo makes links of some words.
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\x1b\[[0-9;]*[A-Za-z]\x0f?|\x1b\(B|\x1b\]8;[^\x07\x1b\n]*(?:\x07|\x1b\\)")
    });
    COLOUR.replace_all(&String::from_utf8_lossy(output), "").into_owned()
}

pub(crate) fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

/// Collects results, and tells apart the tests that share a name or a stem.
#[derive(Default)]
pub(crate) struct Listing {
    tests: Vec<Reported>,
    names: HashMap<String, usize>,
    stems: HashMap<String, usize>,
}

impl Listing {
    /// The names as a runner that met them in this order would report them.
    pub fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut listing = Self::default();
        names.map(|name| listing.push(name, name, Outcome::Missing).name.clone()).collect()
    }

    /// `stem` is the part of `name` that is the same in every run.
    fn push(&mut self, name: &str, stem: &str, outcome: Outcome) -> &mut Reported {
        let occurrence = |seen: &mut HashMap<String, usize>, key: &str| {
            *seen.entry(key.to_owned()).and_modify(|count| *count += 1).or_insert(1)
        };
        let name = match occurrence(&mut self.names, name) {
            1 => name.to_owned(),
            repeat => format!("{name} ({repeat})"),
        };
        let place = format!("{stem}#{}", occurrence(&mut self.stems, stem));
        self.tests.push_mut(Reported::new(&name, &place, outcome))
    }
}

#[cfg(test)]
fn outcomes(runner: &dyn Runner, output: &str) -> Vec<(String, Outcome)> {
    let (text, records) = (plain_text(output.as_bytes()), output.as_bytes());
    let tests =
        runner.read(&Evidence { output: &text, records, ..Evidence::default() }).into_iter();
    tests.filter(|test| !test.is_container).map(|test| (test.name, test.outcome)).collect()
}

#[cfg(test)]
#[track_caller]
fn assert_reads(runner: &dyn Runner, output: &str, expected: &[(&str, Outcome)]) {
    let expected =
        Vec::from_iter(expected.iter().map(|&(name, outcome)| (name.to_owned(), outcome)));
    assert_eq!(outcomes(runner, output), expected);
}
