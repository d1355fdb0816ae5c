//! The project's tests, recognised from run to run, and what one run says of them.

use std::collections::HashMap;
use std::time::Duration;

use crate::Start;
use crate::runner::{Evidence, Outcome, Reported, Subtests, gates, unittest};
use crate::sandbox::Ending;

/// A test of a [`Baseline`](crate::Baseline). Tests are numbered from zero, in the order they ran.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct TestId(pub usize);

#[derive(Debug, Default)]
pub(crate) struct Suite {
    pub names: Vec<String>,
    by_name: HashMap<String, TestId>,
    by_place: HashMap<String, TestId>,
    subtests: HashMap<TestId, Subtests>,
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

    /// Adds the tests that are new in a run of the unedited project.
    pub fn learn(&mut self, reported: &[Reported]) {
        for (test, known) in reported.iter().zip(self.identify(reported)) {
            if test.is_container {
                continue;
            }
            let id = known.unwrap_or_else(|| self.add(&test.name, &test.place));
            if let Some(seen) = Subtests::of(&test.detail) {
                self.subtests.entry(id).and_modify(|usual| usual.narrow(&seen)).or_insert(seen);
            }
        }
    }

    /// The subtests that `test` always runs on the unedited project, if it gets to any.
    pub fn usual_subtests(&self, test: TestId) -> Option<&Subtests> {
        self.subtests.get(&test)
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

/// Puts a report in the order of a harness's list, and adds the tests that a crash kept out of it.
pub(crate) fn in_running_order(mut report: Vec<Reported>, listed: &[String]) -> Vec<Reported> {
    let ranks: HashMap<&str, usize> = listed.iter().map(String::as_str).zip(0..).collect();
    let outcomes: HashMap<String, Outcome> =
        report.iter().map(|test| (test.name.clone(), test.outcome)).collect();
    let mut is_behind_crash = false;
    for name in listed {
        match outcomes.get(name) {
            Some(outcome) => is_behind_crash = *outcome == Outcome::Missing,
            None if is_behind_crash => report.push(Reported::new(name, name, Outcome::Missing)),
            None => {}
        }
    }
    report.sort_by_key(|test| ranks.get(&*test.name).copied().unwrap_or(usize::MAX));
    report
}

/// Whether `name` is the test's own, or that of the file, class, module or function that holds it.
pub(crate) fn is_named_by(name: &str, test: &str) -> bool {
    let (class, _) = name.split_once('#').unwrap_or_default();
    let spellings = [
        Some(name),
        name.strip_prefix("./"),
        // A doc test as rustdoc prints it, and a class that JUnit's tree shows without its package.
        name.rsplit_once(" (line ").map(|(item, _)| item),
        class.rfind('.').map(|dot| &name[dot + 1..]),
    ];
    let mut rests = spellings.into_iter().flatten().filter_map(|name| test.strip_prefix(name));
    let is_dotted = unittest::module_and_method(test).is_some();
    rests.any(|rest| {
        rest.is_empty()
            || ["::", "[", "#", "(", " > "].iter().any(|it| rest.starts_with(it))
            || is_dotted && rest.starts_with('.')
    })
}

#[derive(Clone, Debug)]
pub(crate) struct Observation {
    pub test: TestId,
    pub outcome: Outcome,
    pub detail: String,
    /// Known only on a server.
    pub duration: Duration,
}

impl Observation {
    pub fn missing(test: TestId) -> Self {
        Self { test, outcome: Outcome::Missing, detail: String::new(), duration: Duration::ZERO }
    }

    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// Whether both ended alike and, if both say where, at the same place. Messages may vary by
    /// themselves.
    pub fn is_like(&self, other: &Self) -> bool {
        let places = self.detail.lines().next().zip(other.detail.lines().next());
        self.outcome == other.outcome && places.is_none_or(|(ours, theirs)| ours == theirs)
    }

    pub fn failed(&self) -> bool {
        matches!(self.outcome, Outcome::Failed | Outcome::Missing)
    }
}

/// Some tests in a row, or a whole run of the test command.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub start: Start,
    pub is_whole: bool,
    /// For a whole run, every test by its number. Otherwise the tests that it began, in order.
    pub tests: Vec<Observation>,
    /// Unless it is whole, only whether it was cut short.
    pub ending: Ending,
    /// A test that the baseline never saw did not pass, and a repair answers for it.
    pub failed_stranger: Option<String>,
    /// Likewise, but it has nothing to do with the targets.
    pub has_excused_stranger: bool,
    /// What fails the test command without counting against a repair, in sentences.
    pub notices: Vec<String>,
}

impl Run {
    pub fn whole(start: Start, tests: Vec<Observation>, ending: Ending) -> Self {
        Self {
            start,
            is_whole: true,
            tests,
            ending,
            failed_stranger: None,
            has_excused_stranger: false,
            notices: Vec::new(),
        }
    }

    /// Notes the gates that a whole run failed, and takes them out of its ending.
    pub fn allow_for_gates(&mut self, evidence: &Evidence, tests: &[Reported]) {
        self.notices = gates::notices(evidence, tests, self.ending);
        if gates::explain(evidence, tests, self.ending) {
            self.ending = Ending::Exited(0);
        }
    }

    pub fn part(start: Start, tests: Vec<Observation>, is_cut_short: bool) -> Self {
        let ending = if is_cut_short { Ending::CutShort } else { Ending::Exited(0) };
        Self { is_whole: false, ..Self::whole(start, tests, ending) }
    }

    pub fn is_cut_short(&self) -> bool {
        self.ending == Ending::CutShort
    }

    /// Whether `test` never ran, because the one before it crashed or never ran either.
    pub fn is_shadowed(&self, TestId(test): TestId) -> bool {
        let is_missing = |seen: &Observation| seen.outcome == Outcome::Missing;
        self.is_whole && test > 0 && self.tests[test - 1..=test].iter().all(is_missing)
    }

    /// The tests that were begun.
    pub fn begun(&self) -> impl Iterator<Item = &Observation> {
        self.tests.iter().filter(|seen| !self.is_shadowed(seen.test))
    }

    pub fn of(&self, test: TestId) -> Option<&Observation> {
        if self.is_whole {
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
