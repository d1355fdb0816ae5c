//! `PASS: name` and `FAIL: name` lines, as automake's `make check` and many scripts print them.

use super::{Evidence, Listing, Outcome, Reported, Runner};
use crate::File;
use crate::harness::{Direct, Found, Obstacle, Program};
use crate::worker::Scout;

#[derive(Debug)]
pub(super) struct Automake;

impl Runner for Automake {
    fn name(&self) -> &'static str {
        "PASS/FAIL lines"
    }

    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        let mut listing = Listing::default();
        // Elsewhere this word begins all kinds of message.
        let has_errors = evidence.output.contains("\n# ERROR: ");
        let mut lines = evidence.output.lines().peekable();
        while let Some(line) = lines.next() {
            let Some((word, name)) = line.split_once(": ") else { continue };
            let outcome = match word {
                "PASS" => Outcome::Passed,
                "FAIL" | "XPASS" => Outcome::Failed,
                "ERROR" if has_errors => Outcome::Failed,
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

    /// Automake's summary shows that it is in use even if every test fails.
    fn recognises(&self, evidence: &Evidence) -> bool {
        let has_summary = evidence.output.contains("\n# TOTAL: ");
        self.read(evidence).iter().any(|test| has_summary || test.outcome == Outcome::Passed)
    }

    fn trusts_exit_status(&self, _: &str) -> bool {
        true
    }

    /// Automake runs each test through its `test-driver` script, which can be run without make.
    fn harness(&self, scout: &mut Scout) -> Found {
        let mut drivers = Vec::new();
        for path in scout.built_files(|path| path.ends_with("test-driver"))? {
            let script = [scout.recorder().as_bytes(), b"\n", &scout.read(&path)?].concat();
            drivers.push((path, script));
        }
        if drivers.is_empty() {
            return Err(Obstacle::Unsupported);
        }
        let files = Vec::from_iter(drivers.iter().map(|(path, bytes)| File { path, bytes }));
        let launches = scout.rerun(&[], &files)?.launches.into_iter();
        let programs = launches.filter_map(|(launch, _)| {
            let name = launch.arguments.iter().skip_while(|word| *word != "--test-name").nth(1)?;
            Some(Program { name: name.clone(), launch, judge: Box::new(judge) })
        });
        Ok(Box::new(Direct::new(programs.collect())))
    }
}

fn judge(_: i32, output: &str) -> (Outcome, String) {
    let reported = Automake.read(&Evidence { output, ..Evidence::default() });
    (reported.first().map_or(Outcome::Failed, |test| test.outcome), String::new())
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;
    use crate::runner::{assert_reads, recognise};

    #[test]
    fn reads_coloured_results_and_not_the_summary() {
        let output =
            "\x1b[0;32mPASS\x1b[m: a\r\nFAIL: b c\nSKIP: d\n# PASS:  1\n\nFAIL: b c\n=========\n";
        let expected = [("a", Passed), ("b c", Failed), ("d", Skipped)];
        assert_reads(&Automake, output, &expected);
    }

    #[test]
    fn failures_alone_are_taken_for_it_only_with_its_summary() {
        let output = "F.\nFAIL: test_sum (tests.Sums)\nRan 2 tests\n";
        assert!(recognise(&Evidence { output, ..Evidence::default() }).is_none());
        let output = "FAIL: sum\n====\n# TOTAL: 1\n# PASS:  0\n";
        assert!(recognise(&Evidence { output, ..Evidence::default() }).is_some());
    }
}
