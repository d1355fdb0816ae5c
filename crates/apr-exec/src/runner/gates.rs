//! Gates: checks that fail a test command whose tests all pass, and that say nothing of what the
//! code does. Each is known by its own words, since a bare status may as well be a crash's.

use std::sync::LazyLock;

use regex::Regex;

use super::{Evidence, Outcome, Reported, UNEXPECTED_PASS, pattern, pytest};
use crate::sandbox::Ending;

/// A gate that ends a command has its say within this many lines of the end.
const LAST_LINES: usize = 60;
/// Our plug-in takes this gate out of pytest's status, so that the rest of the command runs.
const PYTEST_COV: &str = "FAIL Required test coverage of ";

static GATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        # Thresholds on coverage: coverage.py, gcovr, lcov, tarpaulin, JaCoCo and the like
          (?i: (?-u:\b)coverage(?-u:\b).*\ (?:below|less\ than|not\ reached|not\ met|too\ low).*[0-9]
             | [0-9].*\ coverage\ .*(?:below|less\ than|not\ reached|not\ met|too\ low)
             | failed\ (?:minimum\ \w+|'\w+')\ coverage )
        | Rule\ violated\ for\ .*\ covered\ ratio\ is
        | ^FAIL\ Required\ test\ coverage\ of
        # Formatters and linters: Black, Ruff, flake8 and rustfmt
        | ^[0-9]+\ files?\ would\ be\ reformatted
        | ^Found\ [0-9]+\ errors?\.$
        | ^[^\ ]+\.py:[0-9]+:[0-9]+:\ [A-Z]+[0-9]{3}\x20
        | ^Diff\ in\ .*\.rs(?::|\ at\ line\ )[0-9]+:$
        # pytest's limit on warnings, and unittest where our plug-in does not load
        | maximum\ allowed\ warnings\ exceeded
        | ^FAILED\ \((?:(?:skipped|expected\ failures)=[0-9]+,\ )*unexpected\ successes=",
    )
});
/// Wherever it stands, a gate must not cover for it.
static MEMORY_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"Sanitizer|definitely lost: [1-9]|ERROR SUMMARY: [1-9]|Fatal Python error")
});
/// After the gate, it shows that the command went on to something else that failed.
static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:Traceback|FAIL|not ok)|panicked at|Segmentation fault|Aborted|(?i:\bleak)")
});

/// The line with which a gate ended the command, if nothing else is wrong.
fn last_word<'a>(evidence: &Evidence<'a>, tests: &[Reported]) -> Option<&'a str> {
    // A test's name may be such a sentence too.
    let is_named_in =
        |line: &str, test: &Reported| line.contains(&test.name) && GATE.is_match(&test.name);
    let is_gate =
        |line: &&str| GATE.is_match(line) && !tests.iter().any(|test| is_named_in(line, test));
    let mut lines = evidence.output.lines().rev().take(LAST_LINES);
    let line = lines.find(|line| is_gate(line) || TROUBLE.is_match(line)).filter(is_gate)?;
    let is_lifted = line.starts_with(PYTEST_COV) && pytest::is_announced(evidence, "pytest");
    (!is_lifted).then_some(line)
}

fn unexpected_passes(tests: &[Reported]) -> impl Iterator<Item = &Reported> {
    tests.iter().filter(|test| test.detail.starts_with(UNEXPECTED_PASS))
}

/// Whether a command with these `tests` failed for a gate and for nothing else.
pub(crate) fn explain(evidence: &Evidence, tests: &[Reported], ending: Ending) -> bool {
    let has = |outcome| tests.iter().any(|test| test.outcome == outcome);
    // Where a plug-in reports such a test, it also takes it out of the status.
    let is_strict = evidence.records.is_empty() && unexpected_passes(tests).next().is_some();
    ending != Ending::Exited(0)
        && !ending.is_abrupt()
        && has(Outcome::Passed)
        && !has(Outcome::Failed)
        && !has(Outcome::Missing)
        && (is_strict || last_word(evidence, tests).is_some())
        && !MEMORY_ERROR.is_match(evidence.output)
}

/// A sentence for each gate that the command fails, and for each test that should not pass.
pub(crate) fn notices(evidence: &Evidence, tests: &[Reported], ending: Ending) -> Vec<String> {
    let passes = unexpected_passes(tests).map(|test| {
        format!("{} passes, but is marked as expected to fail: remove the mark", test.name)
    });
    let lifted = evidence.output.lines().rfind(|line| line.starts_with(PYTEST_COV));
    let last = explain(evidence, tests, ending).then(|| last_word(evidence, tests)).flatten();
    let gates = lifted.filter(|line| Some(*line) != last).into_iter().chain(last);
    let gates = gates.map(|line| format!("the test command fails a gate: {}", line.trim()));
    passes.chain(gates).collect()
}
