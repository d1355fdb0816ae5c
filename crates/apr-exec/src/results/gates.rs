//! Gates: checks that fail a test command whose tests all pass, and that say nothing of what the
//! code does. Each is known by what it prints, since a failing status alone may come from a crash.

use regex::regex;

use super::{Evidence, Outcome, TestResult, UNEXPECTED_PASS, any_is};
use crate::sandbox::Ending;

/// A gate's message is looked for in this many lines from the end.
const LAST_LINES: usize = 60;
/// Our plug-in takes this gate out of pytest's status, so that the rest of the command runs.
const PYTEST_COV: &str = "FAIL Required test coverage of ";

/// The line with which a gate ended the command, if nothing else is wrong.
fn closing_gate<'a>(evidence: &Evidence<'a>, tests: &[TestResult]) -> Option<&'a str> {
    let gate = regex!(
        r"(?x)
        # Thresholds on coverage: coverage.py, gcovr, lcov, tarpaulin, JaCoCo and the like
          (?i: (?-u:\b)coverage(?-u:\b).*\ (?:below|less\ than|not\ reached|not\ m(?:et|eet)|too\ low).*[0-9]
             | [0-9].*\ coverage\ .*(?:below|less\ than|not\ reached|not\ met|too\ low)
             | failed\ (?:minimum\ \w+|'\w+')\ coverage )
        | Rule\ violated\ for\ .*\ covered\ ratio\ is
        | ^FAIL\ Required\ test\ coverage\ of
        # Formatters and linters: Black, Ruff, flake8 and rustfmt
        | ^[0-9]+\ files?\ would\ be\ reformatted
        | ^Found\ [0-9]+\ errors?\.$
        | ^[^\ ]+\.py:[0-9]+:[0-9]+:\ [A-Z]+[0-9]{3}\x20
        | ^Diff\ in\ .*\.rs(?::|\ at\ line\ )[0-9]+:$
        # ESLint and Prettier
        | ^✖\ [0-9]+\ problems?\ \([0-9]+\ errors?,
        | ^\[warn\]\ Code\ style\ issues\ found
        # pytest's limit on warnings, and unittest where our plug-in does not load
        | maximum\ allowed\ warnings\ exceeded
        | ^FAILED\ \((?:(?:skipped|expected\ failures)=[0-9]+,\ )*unexpected\ successes="
    );
    // Such a line after the gate shows that the command went on, and something else failed.
    let trouble =
        regex!(r"^(?:Traceback|FAIL|not ok)|panicked at|Segmentation fault|Aborted|(?i:\bleak)");
    // A test's name may look like a gate's message.
    let is_named_in =
        |line: &str, test: &TestResult| line.contains(&test.name) && gate.is_match(&test.name);
    let is_gate =
        |line: &&str| gate.is_match(line) && !tests.iter().any(|test| is_named_in(line, test));
    let mut lines = evidence.output.lines().rev().take(LAST_LINES);
    let line = lines.find(|line| is_gate(line) || trouble.is_match(line)).filter(is_gate)?;
    let is_out_of_status = line.starts_with(PYTEST_COV) && evidence.has_plugin("pytest");
    (!is_out_of_status).then_some(line)
}

fn unexpected_passes(tests: &[TestResult]) -> impl Iterator<Item = &TestResult> {
    tests.iter().filter(|test| test.detail.starts_with(UNEXPECTED_PASS))
}

/// Whether a command with these `tests` failed for a gate and for nothing else.
pub(crate) fn is_only_failure(evidence: &Evidence, tests: &[TestResult], ending: Ending) -> bool {
    // A memory error anywhere in the output is a real failure.
    let memory_error =
        regex!(r"Sanitizer|definitely lost: [1-9]|ERROR SUMMARY: [1-9]|Fatal Python error");
    // An unexpected pass fails the command, unless our plug-in has taken it out of the status.
    let is_strict = evidence.records.is_empty() && unexpected_passes(tests).next().is_some();
    ending != Ending::Exited(0)
        && !ending.is_abrupt()
        && any_is(tests, Outcome::Passed)
        && !any_is(tests, Outcome::Failed)
        && !any_is(tests, Outcome::Missing)
        && (is_strict || closing_gate(evidence, tests).is_some())
        && !memory_error.is_match(evidence.output)
}

/// A sentence for each failed gate and unexpected pass. `is_gated` is [`is_only_failure`].
pub(crate) fn notices(evidence: &Evidence, tests: &[TestResult], is_gated: bool) -> Vec<String> {
    let passes = unexpected_passes(tests).map(|test| {
        format!("{} passes, but is marked as expected to fail: remove the mark", test.name)
    });
    let pytest_cov = evidence.output.lines().rfind(|line| line.starts_with(PYTEST_COV));
    let last = is_gated.then(|| closing_gate(evidence, tests)).flatten();
    let gates = pytest_cov.filter(|line| Some(*line) != last).into_iter().chain(last);
    let gates = gates.map(|line| format!("the test command fails a gate: {}", line.trim()));
    passes.chain(gates).collect()
}
