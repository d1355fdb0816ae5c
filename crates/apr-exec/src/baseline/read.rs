//! Reading a later run of the test command in terms of the baseline's tests.

use super::{Baseline, Observation, Role, Run, TestRecord};
use crate::candidate::Start;
use crate::results::names::is_named_by;
use crate::results::{CommandOutput, Evidence, Outcome, Subtests, TestResult, gates, plain_text};
use crate::runner::names_a_failure;
use crate::sandbox::Ending;

impl Baseline {
    fn read(&self, evidence: &Evidence) -> Vec<TestResult> {
        self.runner.map(|runner| (runner.read)(evidence)).unwrap_or_default()
    }

    pub(super) fn results(&self, command: &CommandOutput) -> Vec<TestResult> {
        self.read(&Evidence { listed: &self.listed, ..command.evidence() })
    }

    /// The results in the whole lines of a part of a command's output.
    pub(crate) fn results_in(&self, output: &[u8]) -> Vec<TestResult> {
        let end = output.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        self.read(&Evidence::printed(&plain_text(&output[..end])))
    }

    /// The known tests that have ended, going by what a command has printed so far.
    pub(crate) fn ended_in(&self, output: &[u8]) -> Vec<Observation> {
        let results = self.results_in(output);
        let known = self.suite.identify(&results).into_iter().zip(results);
        let ended = known.filter(|(_, result)| result.outcome != Outcome::Missing);
        let observe = |test, outcome| Observation { outcome, ..Observation::missing(test) };
        ended.filter_map(|(test, result)| Some(observe(test?, result.outcome))).collect()
    }

    /// One observation for each known test. A test that did not report is missing.
    pub(crate) fn interpret(&self, command: &CommandOutput, start: Start) -> Run {
        let (results, evidence, ending) =
            (self.results(command), &command.evidence(), command.finished.ending);
        let is_gated = gates::is_only_failure(evidence, &results, ending);
        let mut run = Run {
            is_whole: true,
            ending: if is_gated { Ending::Exited(0) } else { ending },
            notices: gates::notices(evidence, &results, is_gated),
            ..Run::part(start, self.suite.ids().map(Observation::missing).collect(), false)
        };
        for (known, test) in self.suite.identify(&results).into_iter().zip(results) {
            match known.map(|id| &mut run.tests[id.0]) {
                Some(seen) => (seen.outcome, seen.detail) = (test.outcome, test.detail),
                None if matches!(test.outcome, Outcome::Passed | Outcome::Skipped) => {}
                None if self.must_pass(&test.name) => run.failed_unknown = Some(test.name),
                None => run.has_excused_unknown = true,
            }
        }
        if let Some(seen) = self.command_test.map(|test| &mut run.tests[test.0]) {
            let prints_failure = self.runner.is_none()
                && (names_a_failure(evidence)
                    || self.printed_failures.is_exceeded_by(&command.text));
            let passes = command.finished.succeeded() && !prints_failure;
            seen.outcome = if passes { Outcome::Passed } else { Outcome::Failed };
            seen.detail = format!("{ending:?}");
        }
        run
    }

    /// Whether a test that the baseline never saw must pass: the targets' names cover it, or a
    /// target's crash may have hidden it.
    fn must_pass(&self, unknown: &str) -> bool {
        let hides = |record: &TestRecord| {
            record.role == Role::Target
                && (record.crashes() || Some(record.usual.test) == self.command_test)
        };
        self.named_targets.is_empty()
            || self.named_targets.iter().any(|name| is_named_by(name, unknown))
            || self.history().records.iter().any(hides)
    }

    /// Marks a test as skipped if it passes only by skipping a subtest that it usually runs.
    pub(crate) fn check_subtests(&self, seen: &mut Observation) {
        let skips_more = |now: Subtests| match self.suite.subtests.get(&seen.test) {
            Some(usual) if usual.is_reported && !now.is_reported => true,
            _ if now.skipped == 0 => false,
            Some(usual) => now.ran < usual.ran || !now.names.is_superset(&usual.names),
            // It failed before its first subtest, or else crashed in one that may now be skipped.
            None => now.ran <= 0 || self.history()[seen.test].crashes(),
        };
        if seen.passed() && Subtests::of(&seen.detail).is_some_and(skips_more) {
            seen.outcome = Outcome::Skipped;
        }
    }
}
