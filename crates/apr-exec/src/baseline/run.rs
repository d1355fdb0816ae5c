//! What one run shows of the baseline's tests.

use std::time::Duration;

use crate::candidate::Start;
use crate::results::{Outcome, TestId};
use crate::sandbox::Ending;

/// What one test did in one run.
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

    /// Whether both have the same outcome and, if both say where they failed, the same place. Their
    /// messages are not compared, since those vary from run to run.
    pub fn is_like(&self, other: &Self) -> bool {
        let places = self.detail.lines().next().zip(other.detail.lines().next());
        self.outcome == other.outcome && places.is_none_or(|(ours, theirs)| ours == theirs)
    }

    pub fn without_numbers(&self) -> Self {
        Self { detail: self.detail.replace(|c: char| c.is_ascii_digit(), ""), ..self.clone() }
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
    /// Whether it shared its fork with other candidates, so that only its failures prove anything.
    pub is_screened: bool,
    /// For a whole run, every test by its number. Otherwise the tests that it began, in order.
    pub tests: Vec<Observation>,
    /// A gate does not count in it. For part of the suite, it only tells a run that was cut short.
    pub ending: Ending,
    /// A test that the baseline never saw, and that a repair must pass, did not pass.
    pub failed_unknown: Option<String>,
    /// A test that the baseline never saw did not pass, but has nothing to do with the targets.
    pub has_excused_unknown: bool,
    /// What fails the test command without counting against a repair, in sentences.
    pub notices: Vec<String>,
}

impl Run {
    pub fn part(start: Start, tests: Vec<Observation>, is_cut_short: bool) -> Self {
        let ending = if is_cut_short { Ending::CutShort } else { Ending::Exited(0) };
        let (failed_unknown, has_excused_unknown, notices) = Default::default();
        Self {
            start,
            is_whole: false,
            is_screened: false,
            tests,
            ending,
            failed_unknown,
            has_excused_unknown,
            notices,
        }
    }

    pub fn is_cut_short(&self) -> bool {
        self.ending == Ending::CutShort
    }

    /// Whether `test` never ran, because the one before it crashed or never ran either.
    pub fn is_behind_crash(&self, TestId(test): TestId) -> bool {
        let is_missing = |seen: &Observation| seen.outcome == Outcome::Missing;
        self.is_whole && test > 0 && self.tests[test - 1..=test].iter().all(is_missing)
    }

    /// Those of `tests` that passed.
    pub fn passed(&self, tests: &[TestId]) -> impl Iterator<Item = TestId> {
        tests.iter().copied().filter(|test| self.of(*test).is_some_and(Observation::passed))
    }

    /// Whether it ran on the image, and not on a plain build.
    pub fn is_on_image(&self) -> bool {
        self.start != Start::Build
    }

    pub fn of(&self, test: TestId) -> Option<&Observation> {
        if self.is_whole {
            self.tests.get(test.0)
        } else {
            self.tests.iter().rfind(|seen| seen.test == test)
        }
    }
}
