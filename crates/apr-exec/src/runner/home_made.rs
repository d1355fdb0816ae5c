//! Signs of failure in the output of a test program that no runner reads. Many such programs print
//! their failures and still exit with zero.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Evidence, names_a_failure, pattern};

/// A summary is looked for in this many lines from the end.
const CLOSING_LINES: usize = 12;

/// The lines that give a failure in capitals, without their digits, which may vary.
#[derive(Debug, Default)]
pub(crate) struct FailureLines(BTreeSet<String>);

impl FailureLines {
    pub fn new(evidence: &Evidence) -> Self {
        static VERDICT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^\W*FAIL(ED|URE)?\b|\bFAIL(ED|URE)?\W*$|[:\[] *FAIL(ED|URE)? *[:\]]")
        });
        static NONE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b0 +FAIL|FAIL\w*\W+0\b"));
        let lines = evidence.output.lines().filter(|it| VERDICT.is_match(it) && !NONE.is_match(it));
        Self(lines.map(|line| line.replace(|c: char| c.is_ascii_digit(), "")).collect())
    }

    /// Whether a run shows a failure, given that these are the lines of the unedited one. Those are
    /// let pass, since a test of an error may print one.
    pub fn belie_success(&self, evidence: &Evidence) -> bool {
        names_a_failure(evidence)
            || counts_failures(evidence.output)
            || !Self::new(evidence).0.is_subset(&self.0)
    }
}

fn counts_failures(output: &str) -> bool {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) (^|[^\w\s]\s*|\d\s+|\b(tests?|checks?|total)\s+) (failed|failures) \s*[:=]\s* [1-9]\d* \s*($|[^\w\s.]|\.$|\s\w+\s*[:=])
            | \b[1-9]\d* \s+ (tests?|checks?|assertions?|cases?) \s+ failed \W*$
            | \b\d+ \s+ (passed|tests?) \W+ [1-9]\d* \s+ (failed|failures?)\b
            | ^\W* [1-9]\d* \s+ (failed|failures?) \W* ($|\d+ \s+ passed)",
        )
    });
    output.lines().rev().take(CLOSING_LINES).any(|line| COUNT.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_of_failures_or_a_new_verdict_belies_a_status_of_zero() {
        let evidence = |output| Evidence { output, ..Evidence::default() };
        let usual = FailureLines::new(&evidence("sum of file 12: FAILED\n"));
        for output in [
            "Tests failed: 44\nTests passed: 292",
            "passed: 3, failed: 1",
            "Passed: 3 Failed: 1 Skipped: 0",
            "2 Tests 1 Failures 0 Ignored",
            "10 passed, 2 failed",
            "1 failed, 9 passed",
            "3 tests failed!",
            "27 size(a) == 2    - FAILED",
            "[  FAILED  ] size",
            "a.c:9:test_size:FAIL: Expected 2",
        ] {
            assert!(usual.belie_success(&evidence(output)), "{output}");
        }
        for output in [
            "sum of file 345: FAILED",
            "Tests failed: 0\n0 FAILED\n10 passed, 0 failed\n2 Tests 0 Failures\nFAILED: 0",
            "attempt 2 failed, trying again",
            "connect failed: 111",
            "expected failures: 2",
            "XFAIL\nthe FAILED state is left: OK",
        ] {
            assert!(!usual.belie_success(&evidence(output)), "{output}");
        }
    }
}
