//! `meson test`.

use std::sync::LazyLock;

use regex::Regex;

use super::{Evidence, Listing, Outcome, Reported, Runner, pattern};

#[derive(Debug)]
pub(super) struct Meson;

impl Runner for Meson {
    fn name(&self) -> &'static str {
        "meson"
    }

    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        static RESULT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^ *\d+/\d+ (.+?) +([A-Z]+) +\d+\.\d+s"));
        let mut listing = Listing::default();
        for result in RESULT.captures_iter(evidence.output) {
            let outcome = match &result[2] {
                "OK" => Outcome::Passed,
                "SKIP" | "EXPECTEDFAIL" => Outcome::Skipped,
                _ => Outcome::Failed,
            };
            listing.push(&result[1], &result[1], outcome);
        }
        listing.tests
    }
}
