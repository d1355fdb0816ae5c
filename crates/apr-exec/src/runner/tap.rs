//! The Test Anything Protocol, versions 12 to 14, from one program or several in a row.

use std::sync::LazyLock;

use regex::Regex;

use super::{Evidence, Listing, Outcome, Reported, Runner, pattern};

/// A larger plan is cut to this, so that a garbled one cannot exhaust memory.
const MOST_MISSING: usize = 100_000;

static PLAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^1\.\.([0-9]+) *(?:#.*)?$"));
static POINT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(not )?ok(?: +([0-9]+))?(?: +(?:- +)?(.*))?$"));
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)(?:^|\s)#\s*(?:skip|todo)"));

#[derive(Debug)]
pub(super) struct Tap;

/// The results of one program.
#[derive(Default)]
struct Stream {
    planned: Option<usize>,
    seen: usize,
}

impl Stream {
    fn close(&mut self, listing: &mut Listing) {
        let Self { planned, seen } = std::mem::take(self);
        let room = MOST_MISSING.saturating_sub(listing.tests.len());
        for number in (seen + 1..=planned.unwrap_or(0)).take(room) {
            listing.push(&number.to_string(), &number.to_string(), Outcome::Missing);
        }
    }
}

impl Runner for Tap {
    fn name(&self) -> &'static str {
        "TAP"
    }

    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        let (mut listing, mut stream) = (Listing::default(), Stream::default());
        let lines = evidence.output.lines().filter(|line| line.starts_with(['o', 'n', '1']));
        for line in lines.map(str::trim_end) {
            if let Some(plan) = PLAN.captures(line) {
                let count = plan[1].parse().ok();
                let follows_its_tests =
                    stream.planned.is_none() && stream.seen > 0 && count == Some(stream.seen);
                stream.close(&mut listing);
                stream.planned = count.filter(|_| !follows_its_tests);
            } else if let Some(point) = POINT.captures(line) {
                let number = point.get(2).and_then(|number| number.as_str().parse::<usize>().ok());
                if number.is_some_and(|number| number <= stream.seen) {
                    stream.close(&mut listing);
                }
                stream.seen += 1;
                let text = point.get(3).map_or("", |text| text.as_str());
                let (text, outcome) = match (DIRECTIVE.find(text), point.get(1)) {
                    (Some(directive), _) => {
                        (text[..directive.start()].trim_end(), Outcome::Skipped)
                    }
                    (None, Some(_)) => (text, Outcome::Failed),
                    (None, None) => (text, Outcome::Passed),
                };
                let number = stream.seen.to_string();
                listing.push(if text.is_empty() { &number } else { text }, &number, outcome);
            }
        }
        stream.close(&mut listing);
        listing.tests
    }

    /// A bare `ok` is too common a word to count without a plan or a number.
    fn recognises(&self, evidence: &Evidence) -> bool {
        let is_numbered = |line| POINT.captures(line).is_some_and(|point| point.get(2).is_some());
        evidence
            .output
            .lines()
            .map(str::trim_end)
            .any(|line| PLAN.is_match(line) || is_numbered(line))
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;
    use crate::runner::{assert_reads, outcomes};

    #[test]
    fn reads_directives_line_ends_and_subtests() {
        let output = "TAP version 14\r\n1..4\r\nok 1 - a \"b\"\r\n    not ok 1 - inner\r\n\
                      not ok 2 c\r\nok 3 - d # SKIP no disk\r\nnot ok 4 # todo later\r\nokay\r\n";
        let expected = [("a \"b\"", Passed), ("c", Failed), ("d", Skipped), ("4", Skipped)];
        assert_reads(&Tap, output, &expected);
    }

    #[test]
    fn a_program_that_ends_early_leaves_its_planned_tests_missing() {
        let output = "1..3\nok 1 - a\n1..1\nok 1 - a\nok 1 - b\n1..1\n";
        let expected =
            [("a", Passed), ("2", Missing), ("3", Missing), ("a (2)", Passed), ("b", Passed)];
        assert_reads(&Tap, output, &expected);
    }

    #[test]
    fn a_garbled_plan_is_bounded() {
        assert_eq!(outcomes(&Tap, &"1..99999999999\n".repeat(50)).len(), MOST_MISSING);
    }
}
