//! Python's unittest: through our plug-in where it loads, else from the summary that it prints.
//!
//! The plug-in speaks as pytest's does.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::{Evidence, Listing, Outcome, Reported, Runner, Subtests, pattern, pytest};
use crate::harness::Found;
use crate::worker::Scout;

/// The module and the method of a name such as `tests.test_a.Class.test_b`.
pub(crate) fn module_and_method(test: &str) -> Option<(&str, &str)> {
    let (class, method) = test.rsplit_once('.')?;
    let is_dotted = test.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
    Some((class.rsplit_once('.').filter(|_| is_dotted)?.0, method))
}

#[derive(Debug)]
pub(super) struct Plugin;

impl Runner for Plugin {
    fn name(&self) -> &'static str {
        "unittest"
    }

    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        pytest::Plugin.read(evidence)
    }

    /// Under automake, which prints totals, a script with unittest in it is one test of many.
    fn recognises(&self, evidence: &Evidence) -> bool {
        pytest::is_announced(evidence, self.name()) && !evidence.output.contains("\n# TOTAL: ")
    }

    fn test_code(&self, evidence: &Evidence) -> Vec<PathBuf> {
        pytest::Plugin.test_code(evidence)
    }

    fn harness(&self, scout: &mut Scout) -> Found {
        pytest::Plugin.harness(scout)
    }
}

/// Each run of unittest is one test, and what it counts are that test's subtests.
#[derive(Debug)]
pub(super) struct Summary;

impl Runner for Summary {
    fn name(&self) -> &'static str {
        "unittest's summary"
    }

    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?m)^Ran ([0-9]+) tests? in [0-9.]+s\n\n(?:OK|FAILED)(?: \((.*)\))?$")
        });
        let mut listing = Listing::default();
        for found in SUMMARY.captures_iter(evidence.output) {
            let counts = found.get(2).map_or("", |counts| counts.as_str()).split(", ");
            let (failures, unchecked): (Vec<_>, Vec<_>) = counts
                .filter_map(|count| count.split_once('='))
                .partition(|(kind, _)| matches!(*kind, "failures" | "errors"));
            let numbers = unchecked.iter().filter_map(|(_, number)| number.parse().ok());
            let skipped = numbers.fold(0, u32::saturating_add);
            // A skipped subtest is among the skips but not among the tests, so this may be negative.
            let ran = found[1].parse().unwrap_or(0) - i64::from(skipped);
            let subtests = Subtests { ran, skipped: skipped.into(), ..Subtests::default() };
            let outcome = if failures.is_empty() { Outcome::Passed } else { Outcome::Failed };
            listing.push("unittest", "unittest", outcome).detail = subtests.detail();
        }
        listing.tests
    }

    fn recognises(&self, evidence: &Evidence) -> bool {
        !self.read(evidence).is_empty()
    }
}
