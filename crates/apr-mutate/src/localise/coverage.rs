//! Which tests reach which statements, and how suspicious that makes each.

use std::collections::BTreeMap;

use crate::edit::{Change, Edit, Patch};
use crate::program::Program;
use crate::runtime::Trace;
use crate::syntax::StatementId;

/// The tests that a patch can affect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// It touches a definition, or code that runs at start-up, in a shared fixture or behind a cache.
    Everyone,
    /// These, in ascending order.
    Tests(Vec<usize>),
}

/// The statements that each test executes. Tests are numbers of the caller's choosing.
///
/// Its size grows with the pairs of a test and a statement that it reached, not with all pairs.
///
/// ```
/// use apr_mutate::{Coverage, Program, SourceFile, Trace};
///
/// let program = Program::parse(vec![SourceFile::new("f.py", "def f():\n    a()\n    b()\n")])?;
/// let ids: Vec<_> = program.statements().collect();
///
/// let mut coverage = Coverage::new(&program);
/// coverage.record(0, &Trace { hits: vec![ids[0]], ..Trace::default() });
/// coverage.record(1, &Trace { hits: ids.clone(), ..Trace::default() });
/// assert_eq!(coverage.ochiai(&[1], &[0])[0], (ids[1], 1.0));
/// # Ok::<(), apr_mutate::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Coverage {
    statements: Vec<Reached>,
    records: Vec<Record>,
    /// Each test's position in `records`.
    positions: BTreeMap<usize, u32>,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Reached {
    /// Positions in `records`.
    by: Vec<u32>,
    /// Two runs of one test disagreed on it.
    shared: bool,
    at_startup: bool,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Record {
    test: usize,
    /// Sorted.
    hits: Vec<StatementId>,
    iterations: u64,
}

impl Coverage {
    /// No statement of the program has been reached yet.
    pub fn new(program: &Program) -> Self {
        let statements = vec![Reached::default(); program.statements().len()];
        Self { statements, records: Vec::new(), positions: BTreeMap::new() }
    }

    /// Adds a run of one test to its earlier ones.
    ///
    /// A statement on which two runs of a test disagree is taken to be in a shared fixture or behind
    /// a cache, so that an edit to it [reaches](Self::reach) everyone. Running the tests in several
    /// orders brings those to light.
    pub fn record(&mut self, test: usize, trace: &Trace) {
        let mut hits = trace.hits.clone();
        hits.retain(|id| id.index() < self.statements.len());
        hits.sort_unstable();
        hits.dedup();

        let position = *self.positions.entry(test).or_insert(self.records.len() as u32);
        let is_repeat = (position as usize) < self.records.len();
        if !is_repeat {
            self.records.push(Record { test, hits: Vec::new(), iterations: 0 });
        }
        let record = &mut self.records[position as usize];
        record.iterations = record.iterations.max(trace.iterations);
        for missed in record.hits.iter().filter(|id| hits.binary_search(id).is_err()) {
            self.statements[missed.index()].shared = true;
        }
        hits.retain(|id| record.hits.binary_search(id).is_err());
        for new in &hits {
            let statement = &mut self.statements[new.index()];
            statement.by.push(position);
            statement.shared |= is_repeat;
        }
        record.hits.extend(hits);
        record.hits.sort();
    }

    /// Adds what ran before any test, such as imports. It counts as reached by every test.
    pub fn record_startup(&mut self, trace: &Trace) {
        for id in &trace.hits {
            if let Some(statement) = self.statements.get_mut(id.index()) {
                statement.at_startup = true;
            }
        }
    }

    /// The tests that a patch can affect.
    pub fn reach(&self, patch: &Patch) -> Reach {
        self.reach_of(patch.edits().iter().flat_map(Edit::statements))
    }

    /// The tests that any edit of these statements can affect.
    pub fn reach_of(&self, statements: impl IntoIterator<Item = StatementId>) -> Reach {
        let mut reached = vec![false; self.records.len()];
        for id in statements {
            // Definitions follow the statements.
            let statement = self.statements.get(id.index());
            let Some(statement) = statement.filter(|it| !it.shared && !it.at_startup) else {
                return Reach::Everyone;
            };
            statement.by.iter().for_each(|&position| reached[position as usize] = true);
        }
        let records = self.records.iter().zip(reached).filter(|(_, reached)| *reached);
        let mut tests: Vec<_> = records.map(|(record, _)| record.test).collect();
        tests.sort_unstable();
        Reach::Tests(tests)
    }

    /// Whether a statement ran at start-up.
    pub fn at_startup(&self, id: StatementId) -> bool {
        self.statements.get(id.index()).is_some_and(|statement| statement.at_startup)
    }

    /// Whether a statement ran at start-up or in any test.
    pub fn is_reached(&self, id: StatementId) -> bool {
        let statement = self.statements.get(id.index());
        statement.is_some_and(|statement| statement.at_startup || !statement.by.is_empty())
    }

    /// The most loop iterations that a run of the test took; zero if it has no run.
    pub fn iterations(&self, test: usize) -> u64 {
        self.record_of(test).map_or(0, |record| record.iterations)
    }

    /// The statements that a failing test or start-up reached, most suspicious first and otherwise
    /// in source order. With `f` failing and `p` passing tests reaching it, a statement scores
    /// `f / sqrt(failing.len() * (f + p))`.
    pub fn ochiai(&self, failing: &[usize], passing: &[usize]) -> Vec<(StatementId, f64)> {
        let counts = self.count(failing).into_iter().zip(self.count(passing));
        let reached = counts.enumerate().filter(|(_, (failed, _))| *failed > 0);
        let mut ranked = Vec::from_iter(reached.map(|(index, (failed, passed))| {
            let score = failed as f64 / (failing.len() as f64 * (failed + passed) as f64).sqrt();
            (StatementId::new(index), score)
        }));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    /// Whether a test, run with `patch`, took another path than the one recorded. What runs once for
    /// all tests is not compared, nor is replaced code, which has no tracepoints.
    pub fn is_disturbed(&self, test: usize, trace: &Trace, patch: &Patch) -> bool {
        let usual = self.record_of(test).map_or(&[][..], |record| &record.hits);
        // A deleted statement keeps its tracepoint, so the trace does not show its loss. A moved one
        // still runs.
        let deletes = |edit: &&Edit| !edit.changes().any(Change::inserts);
        let mut deleted = patch.edits().iter().filter(deletes).flat_map(Edit::changes);
        let is_lost = |it: &Change| it.deletes() && usual.binary_search(&it.statement()).is_ok();
        let counts = |id: &&StatementId| self.is_compared(**id, patch);
        deleted.any(is_lost) || !usual.iter().filter(counts).eq(trace.hits.iter().filter(counts))
    }

    /// The statements that such a test ran only with the patch, or only without it.
    pub fn detours(&self, test: usize, trace: &Trace, patch: &Patch) -> Vec<StatementId> {
        let usual = self.record_of(test).map_or(&[][..], |record| &record.hits);
        let gained = trace.hits.iter().filter(|it| usual.binary_search(it).is_err());
        let lost = usual.iter().filter(|it| trace.hits.binary_search(it).is_err());
        gained.chain(lost).copied().filter(|&it| self.is_compared(it, patch)).collect()
    }

    /// Whether a test was recorded to run a statement.
    pub fn runs(&self, test: usize, id: StatementId) -> bool {
        self.record_of(test).is_some_and(|record| record.hits.binary_search(&id).is_ok())
    }

    fn is_compared(&self, id: StatementId, patch: &Patch) -> bool {
        self.statements.get(id.index()).is_some_and(|it| !it.shared && !it.at_startup)
            && !patch.edits().iter().any(|edit| edit.displaces(id))
    }

    /// For each statement, how many of the tests reach it.
    fn count(&self, tests: &[usize]) -> Vec<usize> {
        let first = |statement: &Reached| if statement.at_startup { tests.len() } else { 0 };
        let mut counts = Vec::from_iter(self.statements.iter().map(first));
        let hits = tests.iter().filter_map(|&test| self.record_of(test)).flat_map(|it| &it.hits);
        hits.filter(|id| !self.at_startup(**id)).for_each(|id| counts[id.index()] += 1);
        counts
    }

    fn record_of(&self, test: usize) -> Option<&Record> {
        self.positions.get(&test).map(|&position| &self.records[position as usize])
    }
}
