//! How the unedited program runs: which test runs which statement, and how long its loops are.

use std::collections::{HashMap, HashSet};

use apr_exec::{Baseline, Part, TestId};
use apr_mutate::{Coverage, Program, Reach, StatementId, Trace};

/// Where tests cannot be told apart, the whole run counts as this test.
pub(super) const WHOLE_RUN: TestId = TestId(0);
/// A loop counts as endless after this many times the unedited iterations, plus an allowance.
const ITERATION_FACTOR: u64 = 20;
/// The allowance of the fastest language: a few milliseconds' worth of iterations.
pub(super) const LARGEST_ALLOWANCE: u64 = 1_000_000;

pub(crate) struct Profile {
    pub coverage: Coverage,
    /// Whether the tests could be told apart.
    pub is_per_test: bool,
    /// The last trace of each target, or of the whole run.
    pub(super) target_traces: HashMap<TestId, Trace>,
    /// The tests that had to be ended in the middle of very long loops.
    pub(super) looping: HashSet<TestId>,
    /// By statement.
    pub(super) is_run_by_target: Vec<bool>,
    /// For each macro that is traced, whether a target runs its code.
    pub(super) is_macro_run: HashMap<StatementId, bool>,
    pub(super) startup_iterations: u64,
    pub(super) total_iterations: u64,
    /// The iterations that any run may make. With `None`, loops have no limit.
    pub(super) allowance: Option<u64>,
}

impl Profile {
    /// Knows nothing yet, and so limits no loop unless the tests hang.
    pub(super) fn blank(program: &Program, baseline: &Baseline) -> Self {
        Self {
            coverage: Coverage::new(program),
            is_per_test: false,
            target_traces: HashMap::new(),
            looping: HashSet::new(),
            is_run_by_target: vec![false; program.statements().len()],
            is_macro_run: HashMap::new(),
            startup_iterations: 0,
            total_iterations: 0,
            allowance: baseline.hangs().then_some(LARGEST_ALLOWANCE),
        }
    }

    pub(super) fn ochiai(&self, failing: &[TestId], passing: &[TestId]) -> Vec<(StatementId, f64)> {
        let numbers = |tests: &[TestId]| Vec::from_iter(tests.iter().map(|test| test.0));
        self.coverage.ochiai(&numbers(failing), &numbers(passing))
    }

    pub fn is_run_by_target(&self, at: StatementId) -> bool {
        self.is_run_by_target.get(at.index()) == Some(&true)
    }

    /// How a target ran on the unedited program, if `part` is one and that was recorded.
    pub fn usual_trace(&self, part: Part) -> Option<&Trace> {
        match (part, self.is_per_test) {
            (Part::Target(test), true) => self.target_traces.get(&test),
            (Part::Whole, false) => self.target_traces.get(&WHOLE_RUN),
            _ => None,
        }
    }

    /// What these tests run after start-up, in source order.
    pub fn run_by(&self, tests: &[TestId]) -> Vec<StatementId> {
        let tests = if self.is_per_test { tests } else { &[WHOLE_RUN] };
        let run = self.ochiai(tests, &[]).into_iter().map(|(at, _)| at);
        let mut run = Vec::from_iter(run.filter(|at| !self.coverage.at_startup(*at)));
        run.sort();
        run
    }

    /// The only tests that can notice an edit of these statements, in order, or `None` for all.
    pub fn tests_reaching(
        &self,
        statements: impl IntoIterator<Item = StatementId>,
    ) -> Option<Vec<TestId>> {
        match self.coverage.reach_of(statements) {
            Reach::Tests(tests) if self.is_per_test || tests.is_empty() => {
                Some(tests.into_iter().map(TestId).collect())
            }
            _ => None,
        }
    }

    /// After how many iterations the loops of `part` count as endless.
    pub fn iteration_limit(&self, part: Part) -> Option<u64> {
        let usual = match part {
            Part::Startup => self.startup_iterations,
            Part::Test(test) | Part::Target(test) => self.coverage.iterations(test.0),
            Part::Whole => self.total_iterations,
        };
        Some(self.allowance?.saturating_add(usual.saturating_mul(ITERATION_FACTOR)))
    }

    /// About how many iterations take a few milliseconds.
    pub fn allowance(&self) -> u64 {
        self.allowance.unwrap_or(LARGEST_ALLOWANCE)
    }
}
