//! Building a baseline from the first runs of the test command.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::time::Duration;

use super::{Baseline, Needs, Observation, Role, Run, TestHistory, TestRecord};
use crate::candidate::Start;
use crate::error::{Error, Result};
use crate::results::names::group_of;
use crate::results::{
    CommandOutput, FailureText, Outcome, PrintedFailures, TestResult, any_is, gates,
};
use crate::runner;
use crate::sandbox::{Ending, Finished};

/// The name of [`Baseline::command_test`].
const COMMAND_TEST: &str = "(the test command)";
/// The shell's statuses for a program that cannot be run or found.
const NOT_RUNNABLE: [i32; 2] = [126, 127];
/// The statuses of a runner that reports no test and has not crashed: pytest's when it is misused
/// or finds no test, and cargo's when nothing compiles.
const FOUND_NO_TEST: [i32; 4] = [0, 4, 5, 101];

impl Baseline {
    /// One that knows its runner, but no test yet. Commands see the project at `project_dir`.
    pub(crate) fn new(first: &CommandOutput, project_dir: &Path, output_limit: usize) -> Self {
        let evidence = &first.evidence();
        let runner = runner::recognise(evidence);
        let test_code = runner.into_iter().flat_map(|runner| (runner.test_code)(evidence));
        let test_code =
            test_code.filter_map(|file| Some(file.strip_prefix(project_dir).ok()?.into()));
        let logged = runner.map(|runner| (runner.logged_failures)(evidence)).unwrap_or_default();
        Self {
            suite: Default::default(),
            history: Default::default(),
            runner,
            harness: None,
            harness_origin: String::new(),
            fork_server: None,
            no_harness_reason: None,
            start: Start::Command,
            listed: Vec::new(),
            is_for_repair: true,
            named_targets: Vec::new(),
            command_test: None,
            test_code: test_code.collect(),
            refused: Default::default(),
            duration: Duration::ZERO,
            output_len: 0,
            output_limit,
            hangs: false,
            tail: first.finished.tail(),
            failure_text: FailureText::new(evidence, &logged),
            printed_failures: PrintedFailures::new(&first.text),
            to_keep: None,
            is_recalled: false,
        }
    }

    /// Lists the tests of the harness and those of the first run, and returns that run's results.
    /// Fails if it ran no test.
    pub(crate) fn list_tests(&mut self, first: &CommandOutput) -> Result<Vec<TestResult>> {
        let unbuilt = self.runner.and_then(|runner| (runner.unbuilt)(&first.evidence()));
        if let Some(errors) = unbuilt.filter(|_| !first.finished.succeeded()) {
            let output = Finished { output: errors.into(), ..first.finished.clone() }.tail();
            let missing = runner::something_missing(&first.finished);
            return Err(missing.unwrap_or(Error::TestsDoNotBuild { output }));
        }
        self.listed = self.harness.as_ref().map(|harness| harness.listed()).unwrap_or_default();
        let results = self.results(first);
        let known = BTreeSet::from_iter(self.listed.clone());
        let mut tests = results.iter().filter(|test| !test.is_container).peekable();
        if tests.peek().is_none() {
            let exited_with = |status: &i32| first.finished.ending == Ending::Exited(*status);
            if let Some(error) = runner::something_missing(&first.finished) {
                return Err(error);
            } else if self.runner.is_some() && FOUND_NO_TEST.iter().any(exited_with)
                || results.is_empty() && NOT_RUNNABLE.iter().any(exited_with)
            {
                return Err(Error::NoTests { output: first.finished.tail() });
            }
        } else if let Some(error) = runner::missing_in_files(&results, &first.finished) {
            return Err(error);
        }
        self.listed
            .extend(tests.map(|test| test.name.clone()).filter(|name| !known.contains(name)));
        Ok(results)
    }

    pub(crate) fn is_hang(&self, run: &CommandOutput) -> bool {
        run.finished.ending == Ending::CutShort
            || self.runner.is_some_and(|runner| (runner.saw_a_hang)(&run.evidence()))
    }

    /// Learns the tests, and what each does, from whole runs of the unedited project.
    pub(crate) fn learn(&mut self, runs: &[CommandOutput]) {
        let mut is_unexplained = false;
        for run in runs {
            let (results, ending) = (self.results(run), run.finished.ending);
            is_unexplained |= !(run.finished.succeeded()
                || gates::is_only_failure(&run.evidence(), &results, ending)
                || any_is(&results, Outcome::Missing)
                || any_is(&results, Outcome::Failed) && !ending.is_abrupt());
            self.suite.learn(&in_running_order(results, &self.listed));
            self.duration = self.duration.max(run.finished.busy);
            self.hangs |= self.is_hang(run);
            if ending != Ending::CutShort {
                self.output_len = self.output_len.max(run.finished.output.len());
            }
        }
        if self.runner.is_none() || is_unexplained {
            self.command_test = Some(self.suite.add(COMMAND_TEST, COMMAND_TEST));
            if self.harness.take().is_some() {
                self.no_harness_reason = Some("it fails in a way that no test accounts for".into());
            }
        } else if self.harness.is_some() {
            self.start = Start::Warm;
        }
        let runs = Vec::from_iter(runs.iter().map(|run| self.interpret(run, Start::Build)));
        *self.history() = self.first_history(&runs);
    }

    fn first_history(&self, runs: &[Run]) -> TestHistory {
        let mut records: Vec<TestRecord> = Vec::new();
        for test in self.suite.ids() {
            // A run that crashed before a test says nothing about it.
            let reached = runs.iter().filter(|run| !run.is_behind_crash(test));
            let seen = Vec::from_iter(reached.map(|run| &run.tests[test.0]));
            let usual = seen.first().map_or(Observation::missing(test), |first| (*first).clone());
            let role = match usual.outcome {
                _ if seen.is_empty() => Role::Hidden,
                _ if seen.iter().any(|other| other.passed() != usual.passed()) => Role::Flaky,
                Outcome::Passed => Role::Passing,
                Outcome::Skipped => Role::Ignored,
                Outcome::Missing | Outcome::Failed => Role::Target,
            };
            let file = |test| group_of(self.name(test));
            let same_file = records.last().filter(|last| file(last.file_start) == file(test));
            records.push(TestRecord {
                role,
                needs: Needs::Nothing,
                file_start: same_file.map_or(test, |last| last.file_start),
                fails_alike: !seen.is_empty() && seen.iter().all(|other| other.is_like(&usual)),
                usual,
                usual_runs: seen.len() as u32,
                passes_in_part: false,
                rejections: 0,
                is_stale: false,
            });
        }
        TestHistory { records }
    }
}

/// Puts a report in the order of a harness's list, and adds the tests that a crash kept out of it.
fn in_running_order(mut report: Vec<TestResult>, listed: &[String]) -> Vec<TestResult> {
    let ranks: HashMap<&str, usize> = listed.iter().map(String::as_str).zip(0..).collect();
    let outcomes: HashMap<String, Outcome> =
        report.iter().map(|test| (test.name.clone(), test.outcome)).collect();
    let mut is_behind_crash = false;
    for name in listed {
        match outcomes.get(name) {
            Some(outcome) => is_behind_crash = *outcome == Outcome::Missing,
            None if is_behind_crash => {
                report.push(TestResult::new(name.clone(), name.clone(), Outcome::Missing))
            }
            None => {}
        }
    }
    report.sort_by_key(|test| ranks.get(&*test.name).copied().unwrap_or(usize::MAX));
    report
}
