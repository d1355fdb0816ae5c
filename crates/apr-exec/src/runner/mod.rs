//! Reading one result for each test from a finished test command.
//!
//! A runner is one module that implements [`Runner`], and one entry in [`RUNNERS`].

mod automake;
pub(crate) mod pytest;
mod tap;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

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
    /// Where it failed and, on further lines, with what message, if the runner says.
    pub detail: String,
    /// It only holds tests, as a file does, and is no test itself unless it fails.
    pub is_container: bool,
}

/// What a test command left to be read.
pub(crate) struct Evidence<'a> {
    /// Its output, without colours.
    pub output: &'a str,
    /// What a plug-in of ours wrote.
    pub records: &'a [u8],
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

    /// Whether a test that ran once can be run again in a warm process.
    fn can_be_kept_warm(&self) -> bool {
        false
    }
}

/// In order of trust: a runner's output may quote that of a later one.
const RUNNERS: [&dyn Runner; 4] =
    [&pytest::Plugin, &pytest::Verbose, &automake::Automake, &tap::Tap];

pub(crate) fn recognise(evidence: &Evidence) -> Option<&'static dyn Runner> {
    RUNNERS.into_iter().find(|runner| runner.recognises(evidence))
}

/// Whether any runner finds a failure. A harness may print one and still exit with zero.
pub(crate) fn names_a_failure(evidence: &Evidence) -> bool {
    RUNNERS
        .iter()
        .flat_map(|runner| runner.read(evidence))
        .any(|test| test.outcome == Outcome::Failed)
}

/// The output as text, without colours.
pub(crate) fn plain_text(output: &[u8]) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*[A-Za-z]"));
    COLOUR.replace_all(&String::from_utf8_lossy(output), "").into_owned()
}

fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

/// Collects results, and tells apart the tests that share a name or a stem.
#[derive(Default)]
struct Listing {
    tests: Vec<Reported>,
    names: HashMap<String, usize>,
    stems: HashMap<String, usize>,
}

impl Listing {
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
        self.tests.push_mut(Reported {
            name,
            place,
            outcome,
            detail: String::new(),
            is_container: false,
        })
    }
}

#[cfg(test)]
fn outcomes(runner: &dyn Runner, output: &str) -> Vec<(String, Outcome)> {
    let evidence = Evidence { output: &plain_text(output.as_bytes()), records: output.as_bytes() };
    runner.read(&evidence).into_iter().map(|test| (test.name, test.outcome)).collect()
}
