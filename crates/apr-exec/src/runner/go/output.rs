//! Reading what `go test -v` prints, also inside the events of `-json`.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use regex::regex;
use serde::Deserialize;

use crate::results::{Evidence, Listing, Outcome, Subtests, TestResult};

/// Stands for what a test binary does outside its tests: `init` functions and `TestMain`.
pub(super) const PACKAGE_TEST: &str = "(the package)";
pub(super) const HEADING: &str = "=== PACKAGE ";
/// The place of a failure that is a panic.
const PANIC: &str = "panic";

/// What one test binary printed.
#[derive(Default)]
pub(super) struct Section<'a> {
    /// Its folder, from the project's.
    pub package: &'a str,
    pub lines: Vec<&'a str>,
    /// Whether it ended with a status of zero, if that is known.
    pub succeeded: Option<bool>,
}

/// A test or a subtest.
pub(super) struct Test<'a> {
    pub name: &'a str,
    pub outcome: Outcome,
    pub seconds: f64,
    /// It called `t.Parallel`, and so ran after those that did not.
    pub is_parallel: bool,
    /// The file and the text of the first message that it or its subtests logged, and how many there were.
    log: Option<(&'a str, &'a str, usize)>,
    subtests: Option<Subtests>,
}

/// The output as `go test -v` would have printed it, package by package.
pub(super) fn as_text(output: &str) -> Cow<'_, str> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Event {
        package: String,
        output: String,
    }
    let events = output.lines().filter(|line| line.starts_with(r#"{"Time":"#));
    let mut packages = BTreeMap::<_, String>::new();
    for event in events.flat_map(serde_json::from_str::<Event>) {
        *packages.entry(event.package).or_default() += &event.output;
    }
    if packages.is_empty() {
        output.into()
    } else {
        Vec::from_iter(packages.into_values()).join("\n").into()
    }
}

pub(super) fn sections(text: &str) -> Vec<Section<'_>> {
    let (mut sections, mut open) = (Vec::new(), Section::default());
    for line in text.lines() {
        if let Some(package) = line.strip_prefix(HEADING) {
            sections.push(std::mem::replace(&mut open, Section { package, ..Section::default() }));
        } else if line.starts_with("ok  \t") || line.starts_with("FAIL\t") {
            // A result from the cache only repeats what an earlier run printed.
            open.lines.retain(|_| !line.contains("\t(cached)"));
            open.succeeded = Some(line.starts_with("ok"));
            sections.push(std::mem::take(&mut open));
        } else {
            open.lines.push(line);
        }
    }
    sections.push(open);
    sections
}

/// The names of a test's parents, innermost first. Some may only be parts of a name that has a slash.
fn parents(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').map(|(at, _)| &name[..at])
}

impl<'a> Section<'a> {
    pub fn qualified(&self, test: &str) -> String {
        if matches!(self.package, "" | ".") {
            test.into()
        } else {
            format!("{}::{test}", self.package)
        }
    }

    /// Whether the binary got to the end of its tests.
    fn is_complete(&self) -> bool {
        self.lines.iter().any(|line| matches!(*line, "PASS" | "FAIL"))
    }

    /// In the order in which they began. One that ran several times has its worst outcome.
    pub fn tests(&self) -> Vec<Test<'a>> {
        let mut reader = Reader { is_complete: self.is_complete(), ..Reader::default() };
        self.lines.iter().for_each(|line| reader.read(line));
        if self.succeeded.is_some() && !reader.is_complete {
            reader.forget_parallel_results();
        }
        reader.finish()
    }

    /// What the binary did apart from its `tests`.
    pub fn own_outcome(&self, tests: &[Test]) -> Outcome {
        let is_explained =
            tests.iter().any(|it| matches!(it.outcome, Outcome::Failed | Outcome::Missing));
        match self.succeeded {
            _ if is_explained => Outcome::Passed,
            Some(false) => Outcome::Failed,
            Some(true) if self.is_complete() => Outcome::Passed,
            _ => Outcome::Skipped,
        }
    }
}

/// The tests of a section, as far as it has been read.
#[derive(Default)]
struct Reader<'a> {
    tests: Vec<Test<'a>>,
    places: HashMap<&'a str, usize>,
    /// The test whose messages come next.
    current: &'a str,
    /// The test that has just failed. A panic that follows is its own.
    last_failure: Option<usize>,
    is_complete: bool,
}

impl<'a> Reader<'a> {
    fn read(&mut self, line: &'a str) {
        // What a test prints without a line end comes before go's own text.
        let event = regex!(r"=== (RUN|PAUSE|CONT|NAME) +([^ ]*)$");
        let result = regex!(r"--- (PASS|FAIL|SKIP): ([^ ]+) \((-?[0-9.]+)s\)$");
        let message = regex!(r"^    +([^ :]+\.go):[0-9]+: ?(.*)$");
        if let Some((_, [file, text])) = message.captures(line).map(|it| it.extract()) {
            for name in parents(self.current).chain([self.current]) {
                if let Some(&at) = self.places.get(name) {
                    self.tests[at].log.get_or_insert((file, text, 0)).2 += 1;
                }
            }
        } else if let Some((_, [kind, name])) = event.captures(line).map(|it| it.extract()) {
            self.current = name;
            match (kind, self.places.get(name)) {
                ("RUN", _) => self.begin(name),
                ("PAUSE", Some(&at)) => self.tests[at].is_parallel = true,
                _ => {}
            }
        } else if let Some((_, [word, name, time])) = result.captures(line).map(|it| it.extract())
            && let Some(&at) = self.places.get(name)
        {
            self.tests[at].end(word, time);
            if word == "FAIL" && !name.contains('/') {
                self.last_failure = Some(at);
            }
        } else if let Some(text) = line.strip_prefix("panic: ").filter(|_| !self.is_complete)
            && let Some(at) = self.last_failure.take()
        {
            // It took the binary with it, so the later tests never ran.
            let test = &mut self.tests[at];
            (test.outcome, test.log) = (Outcome::Missing, Some((PANIC, text, 1)));
        }
    }

    fn begin(&mut self, name: &'a str) {
        self.last_failure = None;
        let at = *self.places.entry(name).or_insert(self.tests.len());
        match self.tests.get_mut(at) {
            Some(again) if again.outcome == Outcome::Passed => again.outcome = Outcome::Missing,
            Some(_) => {}
            None => self.tests.push(Test {
                name,
                outcome: Outcome::Missing,
                seconds: 0.0,
                is_parallel: false,
                log: None,
                subtests: None,
            }),
        }
    }

    /// Which parallel tests end before a crash is a matter of chance, and would make them seem flaky.
    fn forget_parallel_results(&mut self) {
        for at in 0..self.tests.len() {
            let name = self.tests[at].name;
            let family = parents(name).chain([name]).filter_map(|it| self.places.get(it));
            let family = Vec::from_iter(family.map(|&at| &self.tests[at]));
            let is_unsettled = |it: &&Test| {
                !it.name.contains('/') && (it.is_parallel || it.outcome == Outcome::Missing)
            };
            if family.iter().any(|it| it.is_parallel) && family.iter().any(is_unsettled) {
                let test = &mut self.tests[at];
                (test.outcome, test.log) = (Outcome::Missing, test.log.filter(|_| test.panics()));
            }
        }
    }

    fn finish(self) -> Vec<Test<'a>> {
        let Self { mut tests, places, .. } = self;
        for (name, outcome) in Vec::from_iter(tests.iter().map(|it| (it.name, it.outcome))) {
            for &at in parents(name).filter_map(|it| places.get(it)) {
                let subtests = tests[at].subtests.get_or_insert_default();
                subtests.ran += i64::from(outcome != Outcome::Skipped);
                subtests.skipped += u64::from(outcome == Outcome::Skipped);
            }
        }
        // A subtest reports only when its parent ends, so a crash says nothing of it.
        tests.retain(|it| it.outcome != Outcome::Missing || !it.name.contains('/'));
        tests
    }
}

impl Test<'_> {
    pub fn panics(&self) -> bool {
        self.log.is_some_and(|it| it.0 == PANIC)
    }

    fn end(&mut self, word: &str, seconds: &str) {
        self.seconds = seconds.parse().unwrap_or_default();
        self.outcome = match (word, self.outcome) {
            ("FAIL", _) | (_, Outcome::Failed) => Outcome::Failed,
            ("SKIP", _) | (_, Outcome::Skipped) => Outcome::Skipped,
            _ => Outcome::Passed,
        };
    }

    /// It has no line number, since which check fails first often depends on the order of a map.
    pub fn detail(&self) -> String {
        let log = self.log.filter(|_| matches!(self.outcome, Outcome::Failed | Outcome::Missing));
        let log = log.map(|(file, text, count)| format!("{file}\n{text} (1 of {count})"));
        log.unwrap_or_default() + &self.subtests.as_ref().map(Subtests::detail).unwrap_or_default()
    }
}

pub(super) fn read(evidence: &Evidence) -> Vec<TestResult> {
    let (text, mut listing) = (as_text(evidence.output), Listing::default());
    for section in sections(&text) {
        let tests = section.tests();
        for test in &tests {
            // A subtest's own name may hold an address or a random number.
            let stem = test.name.rfind('/').map_or(test.name, |at| &test.name[..=at]);
            let [name, stem] = [test.name, stem].map(|it| section.qualified(it));
            listing.push(&name, &stem, test.outcome).detail = test.detail();
        }
        if !section.package.is_empty() {
            let (name, outcome) = (section.qualified(PACKAGE_TEST), section.own_outcome(&tests));
            listing.push(&name, &name, outcome).is_container = outcome != Outcome::Failed;
        }
    }
    listing.tests
}

#[cfg(test)]
mod tests {
    use super::super::GO_TEST;
    use super::Outcome::*;
    use crate::runner::assert_reads;

    #[test]
    fn names_tests_by_their_folder_and_ignores_what_they_log() {
        let output = "=== PACKAGE .\n=== RUN   TestA\n=== RUN   TestA/one\n=== RUN   TestA/two\n\
            \x20   a_test.go:9: --- PASS: TestA (0.00s)\n--- FAIL: TestA (0.00s)\n\
            \x20   --- SKIP: TestA/one (0.00s)\n    --- FAIL: TestA/two (0.00s)\n\
            === RUN   ExampleB\nhello--- PASS: ExampleB (0.01s)\nFAIL\nFAIL\tm\t0.1s\n\
            === PACKAGE in/ner\n=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nleak\nFAIL\tm/in/ner\t0.1s\nFAIL\n";
        let expected = [
            ("TestA", Failed),
            ("TestA/one", Skipped),
            ("TestA/two", Failed),
            ("ExampleB", Passed),
            ("in/ner::TestA", Passed),
            ("in/ner::(the package)", Failed),
        ];
        assert_reads(&GO_TEST, output, &expected);
    }

    #[test]
    fn a_test_that_ends_its_binary_or_comes_from_the_cache_has_not_passed() {
        let begun = "=== PACKAGE .\n=== RUN   TestA\n=== RUN   TestA/one\n";
        assert_reads(&GO_TEST, &format!("{begun}ok  \tm\t0.1s\n"), &[("TestA", Missing)]);
        let panics =
            format!("{begun}--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/one (0.00s)\npanic: no\n");
        assert_reads(&GO_TEST, &panics, &[("TestA", Missing), ("TestA/one", Failed)]);
        assert_reads(
            &GO_TEST,
            &format!("{begun}--- PASS: TestA (0.00s)\nPASS\nok  \tm\t(cached)\n"),
            &[],
        );
    }

    #[test]
    fn parallel_tests_beside_a_panic_are_missing_even_if_they_ended_first() {
        let output = "=== PACKAGE .\n=== RUN   TestA\n=== PAUSE TestA\n=== RUN   TestB\n=== PAUSE TestB\n\
            === RUN   TestC\n--- PASS: TestC (0.00s)\n=== CONT  TestA\n=== CONT  TestB\n\
            --- PASS: TestB (0.00s)\n--- FAIL: TestA (0.00s)\npanic: no\nFAIL\tm\t0.1s\n";
        assert_reads(
            &GO_TEST,
            output,
            &[("TestA", Missing), ("TestB", Missing), ("TestC", Passed)],
        );
    }

    #[test]
    fn events_of_several_packages_are_sorted_out() {
        let event = |(package, text)| {
            format!(
                r#"{{"Time":"now","Action":"output","Package":"{package}","Output":"{text}\n"}}"#
            )
        };
        let events = [
            ("m/a", "=== PACKAGE a"),
            ("m/b", "=== PACKAGE b"),
            ("m/a", "=== RUN   TestA"),
            ("m/b", "=== RUN   TestA"),
            ("m/a", "--- PASS: TestA (0.00s)"),
        ];
        assert_reads(
            &GO_TEST,
            &events.map(event).join("\n"),
            &[("a::TestA", Passed), ("b::TestA", Missing)],
        );
    }
}
