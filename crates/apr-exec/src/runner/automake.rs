//! `PASS: name` and `FAIL: name` lines, as automake's `make check` and many scripts print them.

use super::{Evidence, Listing, Outcome, Reported, Runner};

#[derive(Debug)]
pub(super) struct Automake;

impl Runner for Automake {
    fn name(&self) -> &'static str {
        "PASS/FAIL lines"
    }

    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        let mut listing = Listing::default();
        let mut lines = evidence.output.lines().peekable();
        while let Some(line) = lines.next() {
            let Some((word, name)) = line.split_once(": ") else { continue };
            let outcome = match word {
                "PASS" => Outcome::Passed,
                "FAIL" | "XPASS" => Outcome::Failed,
                "SKIP" | "XFAIL" => Outcome::Skipped,
                _ => continue,
            };
            // With VERBOSE set, automake repeats each failure as the underlined title of its log.
            let is_title = lines.peek().is_some_and(|next| *next == "=".repeat(line.len()));
            let name = name.trim();
            if let Some(first_word) = name.split_whitespace().next().filter(|_| !is_title) {
                listing.push(name, first_word.trim_end_matches([':', ',']), outcome);
            }
        }
        listing.tests
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;
    use crate::runner::{outcomes, recognise};

    #[test]
    fn reads_coloured_results_and_not_the_summary() {
        let output =
            "\x1b[0;32mPASS\x1b[m: a\r\nFAIL: b c\nSKIP: d\n# PASS:  1\n\nFAIL: b c\n=========\n";
        let expected = [("a", Passed), ("b c", Failed), ("d", Skipped)];
        assert_eq!(
            outcomes(&Automake, output),
            expected.map(|(name, outcome)| (name.into(), outcome))
        );
    }

    #[test]
    fn a_tool_that_names_only_its_failures_is_not_taken_for_it() {
        let output = "F.\nFAIL: test_sum (tests.Sums)\nRan 2 tests\n";
        assert!(recognise(&Evidence { output, records: b"" }).is_none());
    }
}
