//! What is known about each test. Workers share it and add to it as they go.

use std::cmp::Reverse;
use std::ops::{Index, IndexMut};

use super::{Observation, Run};
use crate::results::{Outcome, TestId};
use crate::sandbox::Ending;

/// How many of the tests that fail most often are run first.
const MOVED_TO_FRONT: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It fails, and must pass.
    Target,
    /// It passes, and must go on passing.
    Passing,
    /// An earlier test's crash kept it from running. It must not fail once it does run.
    Hidden,
    /// It both passes and fails on the unedited program.
    Flaky,
    /// It is skipped, or fails without being a target.
    Ignored,
    /// It fails for a reason that a repair need not remove, so it never becomes a target.
    SetAside,
}

/// What must run before a test, on a server, for it to do what it does in the whole suite.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Needs {
    Nothing,
    ItsFile,
    TheSuite,
    /// It notices the image or the server, so only a plain build can judge it.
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
pub(crate) struct TestRecord {
    pub role: Role,
    pub needs: Needs,
    /// The first test of its file.
    pub file_start: TestId,
    /// What it does on the unedited program.
    pub usual: Observation,
    /// In how many unedited runs it has done that.
    pub usual_runs: u32,
    /// Whether it ended at the same place in each of the first runs.
    pub fails_alike: bool,
    /// Whether it has passed in an unedited run of only part of the suite.
    pub passes_in_part: bool,
    /// How many candidates it has rejected.
    pub rejections: u32,
    /// Whether its first whole run in this process went against a recalled baseline.
    pub is_stale: bool,
}

impl TestRecord {
    /// Whether this test counts in the verdict on a candidate, run on the image or not.
    pub fn counts(&self, on_image: bool) -> bool {
        matches!(self.role, Role::Target | Role::Passing | Role::Hidden)
            && !(on_image && self.needs == Needs::PlainBuild)
    }

    /// Whether `seen` is what a repair needs of this test.
    pub fn is_met_by(&self, seen: &Observation) -> bool {
        seen.passed() || self.role == Role::Hidden && seen.outcome == Outcome::Skipped
    }

    /// Whether `seen` differs from what the test does in the unedited suite.
    pub fn is_contradicted_by(&self, seen: &Observation) -> bool {
        seen.passed() == (self.role == Role::Target)
    }

    /// Whether it fails on the unedited program, or never gets to run there.
    pub fn fails(&self) -> bool {
        matches!(self.role, Role::Target | Role::Hidden)
    }

    /// Whether it gives no result on the unedited program.
    pub fn crashes(&self) -> bool {
        self.usual.outcome == Outcome::Missing
    }
}

#[derive(Debug, Default)]
pub(crate) struct TestHistory {
    pub records: Vec<TestRecord>,
}

impl Index<TestId> for TestHistory {
    type Output = TestRecord;

    fn index(&self, test: TestId) -> &TestRecord {
        &self.records[test.0]
    }
}

impl IndexMut<TestId> for TestHistory {
    fn index_mut(&mut self, test: TestId) -> &mut TestRecord {
        &mut self.records[test.0]
    }
}

impl TestHistory {
    pub fn tests(&self, is_wanted: impl Fn(&TestRecord) -> bool) -> Vec<TestId> {
        self.records.iter().filter(|it| is_wanted(it)).map(|it| it.usual.test).collect()
    }

    pub fn with_role(&self, role: Role) -> Vec<TestId> {
        self.tests(|record| record.role == role)
    }

    /// The order in which a server runs `tests`: likeliest failure first, or, if any of them needs
    /// others, with those and in the suite's order.
    pub fn plan(&self, tests: &[TestId]) -> Vec<TestId> {
        let mut is_planned = vec![false; self.records.len()];
        let mut is_ordered = false;
        for &TestId(test) in tests.iter().filter(|test| self[**test].counts(true)) {
            let first = match self.records[test].needs {
                Needs::ItsFile => self.records[test].file_start.0,
                Needs::TheSuite => 0,
                Needs::Nothing | Needs::PlainBuild => test,
            };
            is_ordered |= self.records[test].needs != Needs::Nothing;
            (first..test)
                .for_each(|earlier| is_planned[earlier] |= !self.records[earlier].crashes());
            is_planned[test] = true;
        }
        let planned = self.tests(|record| is_planned[record.usual.test.0]);
        let mut front = planned.clone();
        front.retain(|test| !is_ordered && self[*test].rejections > 0);
        front.sort_by_key(|test| Reverse(self[*test].rejections));
        front.truncate(MOVED_TO_FRONT);
        front.iter().chain(planned.iter().filter(|test| !front.contains(test))).copied().collect()
    }

    /// The tests that count and that a whole run did not meet.
    pub fn unmet(&self, run: &Run) -> Vec<TestId> {
        let pairs = || self.records.iter().zip(&run.tests);
        let still_crashes = pairs().any(|(record, seen)| {
            matches!(record.role, Role::Ignored | Role::SetAside)
                && record.crashes()
                && seen.outcome == Outcome::Missing
        });
        let still_hidden = |record: &TestRecord, seen: &Observation| {
            still_crashes && record.role == Role::Hidden && seen.outcome == Outcome::Missing
        };
        let unmet = pairs().filter(|(record, seen)| {
            record.counts(run.is_on_image())
                && !record.is_met_by(seen)
                && !still_hidden(record, seen)
        });
        unmet.map(|(_, seen)| seen.test).collect()
    }

    /// Whether a whole run ended well, or a test that is allowed to fail accounts for how it did.
    /// If not, something crashed, hung or leaked outside any test.
    pub fn accounts_for_ending(&self, run: &Run, command_test: Option<TestId>) -> bool {
        let is_abrupt = run.ending.is_abrupt();
        let is_excuse = |(record, seen): (&TestRecord, &Observation)| {
            let may_fail = !record.counts(run.is_on_image())
                && (record.role == Role::Flaky || record.usual.outcome != Outcome::Skipped);
            may_fail
                && (seen.outcome == Outcome::Missing
                    || seen.failed() && (!is_abrupt || Some(seen.test) == command_test))
        };
        run.ending == Ending::Exited(0)
            || run.has_excused_unknown && !is_abrupt
            || self.records.iter().zip(&run.tests).any(is_excuse)
    }

    /// Whether a flaky test crashed a whole run, so that it says nothing of the tests behind.
    pub fn is_crashed_by_flaky(&self, run: &Run) -> bool {
        self.records.iter().zip(&run.tests).any(|(record, seen)| {
            record.role == Role::Flaky
                && seen.outcome == Outcome::Missing
                && !run.is_behind_crash(seen.test)
        })
    }

    /// Whether a target passed in `run`, or failed at another place than usual.
    pub fn shows_moved_target(&self, run: &Run) -> bool {
        let mut targets = run.tests.iter().filter(|seen| self[seen.test].role == Role::Target);
        targets.any(|seen| !seen.is_like(&self[seen.test].usual))
    }
}
