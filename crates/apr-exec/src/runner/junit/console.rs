//! What JUnit's own launchers print.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{assumptions, jvm};
use crate::harness::Found;
use crate::runner::{Evidence, Listing, Outcome, Reported, Runner, pattern};
use crate::worker::Scout;

/// `org.junit.runner.JUnitCore`, which names the tests that fail and only counts the rest.
#[derive(Debug)]
pub(in crate::runner) struct Core;

impl Runner for Core {
    fn name(&self) -> &'static str {
        "JUnit 4"
    }

    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        static FAILURE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^([0-9]+)\) (?:(.*)\(([^() \n]+)\)|([^() \n]+))$"));
        static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?m)^(?:OK \(([0-9]+) tests?\)|Tests run: ([0-9]+),  Failures: ([0-9]+))$")
        });
        let number = |found: &regex::Captures, group| {
            found.get(group).and_then(|digits| digits.as_str().parse::<usize>().ok()).unwrap_or(0)
        };
        let (mut ran, mut counted_failures) = (0, 0);
        for summary in SUMMARY.captures_iter(evidence.output) {
            ran += number(&summary, 1) + number(&summary, 2);
            counted_failures += number(&summary, 3);
        }
        let mut failures = Vec::new();
        for report in evidence.output.split("\nThere w").skip(1) {
            // A message may hold a numbered list of its own.
            let mut next = 1;
            for found in FAILURE.captures_iter(report) {
                if number(&found, 1) == next {
                    next += 1;
                    failures.push(match (found.get(2), found.get(3).or(found.get(4))) {
                        (Some(test), Some(class)) if test.as_str() != "initializationError" => {
                            format!("{}#{}", class.as_str(), test.as_str())
                        }
                        (_, class) => class.map_or("", |class| class.as_str()).to_owned(),
                    });
                }
            }
        }
        let failed: HashSet<&str> = failures.iter().map(String::as_str).collect();
        let is_class_broken = |test: &str| failed.contains(crate::runner::group_of(test));
        let skipped = assumptions::skipped(evidence.output);
        let runnable = evidence.listed.iter().filter(|test| {
            test.contains('#') && !is_class_broken(test) && !skipped.contains(test.as_str())
        });
        let is_complete = ran > 0 && ran >= runnable.count() && failures.len() >= counted_failures;

        let mut listing = Listing::default();
        let mut covered = HashSet::new();
        for test in evidence.listed {
            let outcome = match is_class_broken(test) || failed.contains(&**test) {
                true => Outcome::Failed,
                false if skipped.contains(test.as_str()) => Outcome::Skipped,
                false if is_complete => Outcome::Passed,
                false => Outcome::Missing,
            };
            listing.push(test, test, outcome);
            covered.extend([&**test, crate::runner::group_of(test)]);
        }
        for test in failures.iter().filter(|test| covered.insert(test)) {
            listing.push(test, test, Outcome::Failed);
        }
        listing.tests
    }

    fn recognises(&self, evidence: &Evidence) -> bool {
        evidence.output.lines().any(|line| line.starts_with("JUnit version 4"))
    }

    fn harness(&self, scout: &mut Scout) -> Found {
        jvm::harness(scout, jvm::Classes::Arguments)
    }
}

/// The tree that JUnit 5's console launcher prints once all tests have ended.
#[derive(Debug)]
pub(in crate::runner) struct Tree;

/// Lines, then a display name, then the first mark that is of the same theme.
static BRANCH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:((?:│  |   )*)[├└]─ (.*?) ([✔✘■↷])|((?:\| |  )*)[+']-- (.*?) (\[(?:OK|X|A|S)\]))(?: |$)",
    )
});

impl Runner for Tree {
    fn name(&self) -> &'static str {
        "JUnit 5"
    }

    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        let branches = evidence.output.lines().filter_map(|line| {
            let found = BRANCH.captures(line)?;
            let (first, width) = if found.get(1).is_some() { (1, 3) } else { (4, 2) };
            let outcome = match &found[first + 2] {
                "✔" | "[OK]" => Outcome::Passed,
                "✘" | "[X]" => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            Some((found[first].chars().count() / width, found.get(first + 1)?.as_str(), outcome))
        });
        let branches = Vec::from_iter(branches);
        let (mut listing, mut path) = (Listing::default(), Vec::new());
        for (at, &(depth, label, mut outcome)) in branches.iter().enumerate() {
            path.truncate(depth);
            path.push(label);
            let name = match &path[..] {
                [] | [_] => label.to_owned(),
                [_engine, class] => (*class).to_owned(),
                [_engine, class, rest @ ..] => format!("{class}#{}", rest.join(" > ")),
            };
            let is_parent =
                |at: usize| branches.get(at + 1).is_some_and(|it| it.0 > branches[at].0);
            let has_children = depth == 0 || is_parent(at);
            // JUnit ticks a class or a method even if every test in it skipped itself.
            let inside = (at + 1..branches.len()).take_while(|inner| branches[*inner].0 > depth);
            let mut tests = inside.filter(|inner| !is_parent(*inner));
            if has_children
                && outcome == Outcome::Passed
                && tests.all(|test| branches[test].2 == Outcome::Skipped)
            {
                outcome = Outcome::Skipped;
            }
            listing.push(&name, super::stem(&name), outcome).is_container =
                has_children && outcome != Outcome::Failed;
        }
        listing.tests
    }

    fn recognises(&self, evidence: &Evidence) -> bool {
        evidence.output.contains("\nTest run finished after ") && !self.read(evidence).is_empty()
    }

    fn harness(&self, scout: &mut Scout) -> Found {
        jvm::harness(scout, jvm::Classes::Loaded)
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;
    use crate::runner::assert_reads;

    #[test]
    fn junit_4_passes_the_unnamed_tests_only_if_all_of_them_ran() {
        let listed = ["p.A#a", "p.A#b[x (y)]", "p.B#c"].map(String::from);
        let outcomes = |output: &str| {
            let read = Core.read(&Evidence { output, listed: &listed, ..Evidence::default() });
            Vec::from_iter(read.into_iter().map(|test| test.outcome))
        };
        let failing = "..E\nThere were 2 failures:\n1) b[x (y)](p.A)\nError: one of\n1) a(p.A)\n\
            2) p.B\nError\n\nFAILURES!!!\nTests run: 2,  Failures: 2\n";
        assert_eq!(outcomes(failing), [Passed, Failed, Failed]);
        assert_eq!(outcomes("...\nOK (3 tests)\n"), [Passed; 3]);
        assert_eq!(outcomes("..\nOK (2 tests)\n"), [Missing; 3]);
        assert_eq!(outcomes("JUnit version 4.13\n.."), [Missing; 3]);
    }

    #[test]
    fn reads_the_tree_in_either_theme() {
        let unicode = "╷\n├─ JUnit Jupiter ✔\n│  ├─ Broken ✘ no\n│  └─ An odd one ✔\n│     ├─ off() ↷ not\n\
            │     │        now\n│     └─ each(String) ✔\n│        ├─ [1] a ✔\n│        └─ [2] b ✘ no ✔\n\
            └─ JUnit Vintage ✔\n";
        let ascii = ".\n+-- JUnit Jupiter [OK]\n| +-- Broken [X] no\n| '-- An odd one [OK]\n|   +-- off() [S] not\n\
            |   '-- each(String) [OK]\n|     +-- [1] a [OK]\n|     '-- [2] b [X] no [OK]\n'-- JUnit Vintage [OK]\n";
        let expected = [
            ("Broken", Failed),
            ("An odd one#off()", Skipped),
            ("An odd one#each(String) > [1] a", Passed),
            ("An odd one#each(String) > [2] b", Failed),
        ];
        assert_reads(&Tree, unicode, &expected);
        assert_reads(&Tree, ascii, &expected);
    }

    #[test]
    fn a_class_has_not_passed_if_all_its_tests_skipped_themselves() {
        let output = ".\n'-- JUnit Jupiter [OK]\n  +-- A [OK]\n  | '-- each(int) [OK]\n  |   '-- [1] 1 [A] no\n\
            \x20 '-- B [OK]\n    +-- off() [S] no\n    '-- on() [OK]\n";
        let read = Tree.read(&Evidence { output, ..Evidence::default() });
        let of = |name| read.iter().find(|test| test.name == name).map(|test| test.outcome);
        assert_eq!(["A", "A#each(int)", "B"].map(of), [Skipped, Skipped, Passed].map(Some));
    }
}
