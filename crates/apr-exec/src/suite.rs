//! The project's tests, recognised from run to run, and what one run says of them.

use std::collections::HashMap;
use std::time::Duration;

use crate::Start;
use crate::runner::{Outcome, Reported};
use crate::sandbox::Ending;

/// A test of a [`Baseline`](crate::Baseline). Tests are numbered from zero, in the order they ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId(pub usize);

#[derive(Debug, Default)]
pub(crate) struct Suite {
    pub names: Vec<String>,
    by_name: HashMap<String, TestId>,
    by_place: HashMap<String, TestId>,
}

impl Suite {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = TestId> + use<> {
        (0..self.names.len()).map(TestId)
    }

    pub fn add(&mut self, name: &str, place: &str) -> TestId {
        let id = TestId(self.names.len());
        self.names.push(name.to_owned());
        self.by_name.insert(name.to_owned(), id);
        self.by_place.entry(place.to_owned()).or_insert(id);
        id
    }

    /// Adds the tests that are new.
    pub fn learn(&mut self, reported: &[Reported]) {
        for (test, known) in reported.iter().zip(self.identify(reported)) {
            if known.is_none() && !test.is_container {
                self.add(&test.name, &test.place);
            }
        }
    }

    /// Matches by name and then, for names that change from run to run, by place.
    pub fn identify(&self, reported: &[Reported]) -> Vec<Option<TestId>> {
        let mut taken = vec![false; self.names.len()];
        let mut claim = |id: Option<&TestId>| {
            id.copied().filter(|id| !std::mem::replace(&mut taken[id.0], true))
        };
        let by_name: Vec<_> =
            reported.iter().map(|test| claim(self.by_name.get(&test.name))).collect();
        let or_place = |(test, id): (&Reported, Option<TestId>)| {
            id.or_else(|| claim(self.by_place.get(&test.place)))
        };
        reported.iter().zip(by_name).map(or_place).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Observation {
    pub test: TestId,
    pub outcome: Outcome,
    pub detail: String,
    /// Known only in a fork.
    pub duration: Duration,
}

impl Observation {
    pub fn missing(test: TestId) -> Self {
        Self { test, outcome: Outcome::Missing, detail: String::new(), duration: Duration::ZERO }
    }

    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// Whether both ended alike and at the same place. Messages may vary by themselves.
    pub fn is_like(&self, other: &Self) -> bool {
        self.outcome == other.outcome && self.detail.lines().next() == other.detail.lines().next()
    }

    pub fn failed(&self) -> bool {
        matches!(self.outcome, Outcome::Failed | Outcome::Missing)
    }
}

/// One fork, or one run of the test command.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub start: Start,
    /// For a fork, the tests that it began, in order. For a command, every test by its number.
    pub tests: Vec<Observation>,
    /// For a fork, only whether it was cut short.
    pub ending: Ending,
    /// A test that the baseline never saw did not pass, and a repair answers for it.
    pub failed_stranger: Option<String>,
    /// Likewise, but it has nothing to do with the targets.
    pub has_excused_stranger: bool,
}

impl Run {
    pub fn new(start: Start, tests: Vec<Observation>, ending: Ending) -> Self {
        Self { start, tests, ending, failed_stranger: None, has_excused_stranger: false }
    }

    pub fn is_cut_short(&self) -> bool {
        self.ending == Ending::CutShort
    }

    /// Whether `test` never ran, because the one before it crashed or never ran either.
    pub fn is_shadowed(&self, TestId(test): TestId) -> bool {
        let is_missing = |seen: &Observation| seen.outcome == Outcome::Missing;
        self.is_whole() && test > 0 && self.tests[test - 1..=test].iter().all(is_missing)
    }

    pub fn is_whole(&self) -> bool {
        self.start >= Start::Command
    }

    pub fn of(&self, test: TestId) -> Option<&Observation> {
        if self.is_whole() {
            self.tests.get(test.0)
        } else {
            self.tests.iter().rfind(|seen| seen.test == test)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::pytest::collected;

    #[test]
    fn a_changed_parameter_is_the_same_test_but_a_dropped_one_is_not_replaced() {
        let listing = |names: &[&str]| {
            collected(&names.iter().map(|name| name.to_string()).collect::<Vec<_>>())
        };
        let mut suite = Suite::default();
        suite.learn(&listing(&["t::a[0x7f10]", "t::b[1]", "t::b[2]", "t::b[3]"]));
        let later = suite.identify(&listing(&["t::a[0x7f99]", "t::b[1]", "t::b[3]", "t::c"]));
        assert_eq!(later, [Some(TestId(0)), Some(TestId(1)), Some(TestId(3)), None]);
    }
}
