//! What is known about each test. Workers share it and add to it as they go.

use std::cmp::Reverse;
use std::time::Duration;

use crate::runner::Outcome;
use crate::sandbox::Ending;
use crate::suite::{Observation, Run};
use crate::{Start, TestId};

/// How many of the tests that fail most often are run first.
const FRONT_RUNNERS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It fails, and must pass.
    Target,
    /// It passes, and must go on passing.
    Passing,
    /// An earlier test's crash kept it from running. It must not fail once it does run.
    Hidden,
    Flaky,
    /// It is skipped, or fails without being a target.
    Ignored,
    /// It fails for a reason that no edit is to cure, so it never becomes a target.
    SetAside,
}

/// What must run before a test, in a fork, for it to do what it does in the whole suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Needs {
    Nothing,
    ItsFile,
    TheSuite,
    /// It notices the image or the fork, so only a plain build can judge it.
    PlainBuild,
}

impl Needs {
    pub fn more(self) -> Self {
        match self {
            Self::Nothing => Self::ItsFile,
            Self::ItsFile => Self::TheSuite,
            Self::TheSuite | Self::PlainBuild => Self::PlainBuild,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Note {
    pub role: Role,
    pub needs: Needs,
    /// The first test of its file.
    pub file_start: TestId,
    /// What it does on the unedited program.
    pub usual: Observation,
    /// Whether it ended at the same place in each of the first runs.
    pub fails_alike: bool,
    /// How often it has done that.
    pub steady_runs: u32,
    /// Whether it has done that in a fork that ran only part of the suite.
    pub steady_in_part: bool,
    /// How many candidates it has sunk.
    pub kills: u32,
}

impl Note {
    /// Whether a candidate, run on the image or not, has to answer to this test.
    pub fn counts(&self, on_image: bool) -> bool {
        matches!(self.role, Role::Target | Role::Passing | Role::Hidden)
            && !(on_image && self.needs == Needs::PlainBuild)
    }

    pub fn is_met_by(&self, seen: &Observation) -> bool {
        seen.passed() || self.role == Role::Hidden && seen.outcome == Outcome::Skipped
    }

    /// Whether it did not do what it does in the unedited suite.
    pub fn is_contradicted_by(&self, seen: &Observation) -> bool {
        seen.passed() == (self.role == Role::Target)
    }

    pub fn crashes(&self) -> bool {
        self.usual.outcome == Outcome::Missing
    }
}

#[derive(Debug, Default)]
pub(crate) struct Lore(pub Vec<Note>);

impl Lore {
    pub fn with_role(&self, role: Role) -> Vec<TestId> {
        (0..self.0.len()).filter(|test| self.0[*test].role == role).map(TestId).collect()
    }

    /// The order in which a fork runs `tests`: likeliest failure first, or, if any of them needs
    /// others, with those and in the suite's order.
    pub fn plan(&self, tests: &[TestId]) -> Vec<TestId> {
        let mut is_planned = vec![false; self.0.len()];
        let mut is_ordered = false;
        for &TestId(test) in tests.iter().filter(|test| self.0[test.0].counts(true)) {
            let first = match self.0[test].needs {
                Needs::ItsFile => self.0[test].file_start.0,
                Needs::TheSuite => 0,
                Needs::Nothing | Needs::PlainBuild => test,
            };
            is_ordered |= self.0[test].needs != Needs::Nothing;
            for (planned, earlier) in is_planned[first..test].iter_mut().zip(&self.0[first..test]) {
                *planned |= !earlier.crashes();
            }
            is_planned[test] = true;
        }
        let planned: Vec<_> =
            (0..self.0.len()).filter(|test| is_planned[*test]).map(TestId).collect();
        let killers = planned.iter().filter(|test| !is_ordered && self.0[test.0].kills > 0);
        let mut front: Vec<TestId> = killers.copied().collect();
        front.sort_by_key(|test| Reverse(self.0[test.0].kills));
        front.truncate(FRONT_RUNNERS);
        front.iter().chain(planned.iter().filter(|test| !front.contains(test))).copied().collect()
    }

    /// The tests that count and that a whole run did not meet.
    pub fn unmet(&self, run: &Run, on_image: bool) -> Vec<TestId> {
        let pairs = || self.0.iter().zip(&run.tests);
        let still_crashes = pairs().any(|(note, seen)| {
            matches!(note.role, Role::Ignored | Role::SetAside)
                && note.crashes()
                && seen.outcome == Outcome::Missing
        });
        let still_hidden = |note: &Note, seen: &Observation| {
            still_crashes && note.role == Role::Hidden && seen.outcome == Outcome::Missing
        };
        let unmet = pairs().filter(|(note, seen)| {
            note.counts(on_image) && !note.is_met_by(seen) && !still_hidden(note, seen)
        });
        unmet.map(|(_, seen)| seen.test).collect()
    }

    /// Whether a whole run ended well, or a test that is allowed to fail accounts for how it did.
    /// If not, something crashed, hung or leaked outside any test.
    pub fn accounts_for_ending(&self, run: &Run, command_test: Option<TestId>) -> bool {
        let is_abrupt = run.ending.is_abrupt();
        let is_excuse = |(note, seen): (&Note, &Observation)| {
            let may_fail = !note.counts(run.start != Start::Build)
                && (note.role == Role::Flaky || note.usual.outcome != Outcome::Skipped);
            may_fail
                && (seen.outcome == Outcome::Missing
                    || seen.failed() && (!is_abrupt || Some(seen.test) == command_test))
        };
        run.ending == Ending::Exited(0)
            || run.has_excused_stranger && !is_abrupt
            || self.0.iter().zip(&run.tests).any(is_excuse)
    }

    /// Whether a flaky test crashed a whole run, so that it says nothing of the tests behind.
    pub fn is_spoilt(&self, run: &Run) -> bool {
        let pairs = self.0.iter().zip(&run.tests).filter(|(note, _)| note.role == Role::Flaky);
        pairs
            .into_iter()
            .any(|(_, seen)| seen.outcome == Outcome::Missing && !run.is_shadowed(seen.test))
    }

    pub fn slowest(&self) -> Duration {
        self.0.iter().map(|note| note.usual.duration).max().unwrap_or_default()
    }
}
