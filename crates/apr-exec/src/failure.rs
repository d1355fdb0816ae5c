//! What the failing tests of the unedited project said, kept for finding the fault.

use crate::runner::{Evidence, unittest};

/// How much of a run's output is kept, from its end.
const MOST_BYTES: usize = 1 << 20;

/// The traceback that our Python plug-ins write for a failing test.
#[derive(serde::Deserialize)]
struct Trace {
    test: String,
    trace: String,
}

#[derive(Debug, Default)]
pub(crate) struct Failures {
    /// By test, where the runner tells them apart.
    traces: Vec<(String, String)>,
    output: String,
}

impl Failures {
    pub fn new(evidence: &Evidence) -> Self {
        let lines = evidence.records.split(|byte| *byte == b'\n');
        let traces = lines.filter_map(|line| serde_json::from_slice::<Trace>(line).ok());
        let reports =
            evidence.reports.iter().filter(|it| it.contains("<failure") || it.contains("<error"));
        let output = reports.fold(evidence.output.to_owned(), |all, report| all + "\n" + report);
        let start = output.ceil_char_boundary(output.len().saturating_sub(MOST_BYTES));
        Self {
            traces: traces.map(|it| (it.test, it.trace)).collect(),
            output: output[start..].to_owned(),
        }
    }

    /// What the `targets` said, without what the `others` that fail did.
    pub fn of(&self, targets: &[String], others: &[String]) -> String {
        let own = self.traces.iter().filter(|(test, _)| targets.contains(test));
        let mut text: String = own.map(|(_, trace)| format!("{trace}\n")).collect();
        // A line belongs to the test that was named last.
        let mut is_wanted = true;
        for line in self.output.lines() {
            let names_one = |tests: &[String]| tests.iter().any(|test| names(line, test));
            is_wanted = names_one(targets) || is_wanted && !names_one(others);
            // With tracebacks, the rest still tells of a crash or of C code under the tests.
            if is_wanted && (self.traces.is_empty() || !line.contains(".py")) {
                text.extend([line, "\n"]);
            }
        }
        text
    }
}

/// Whether a line holds a test's own name, without that of its file or class, as a whole word.
fn names(line: &str, test: &str) -> bool {
    let plain = test.split(['[', '(']).next().unwrap_or_default();
    let own = plain.rsplit([':', '#']).next().unwrap_or_default();
    let own = unittest::module_and_method(test).map_or(own, |(_, method)| method);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    !own.is_empty()
        && line.match_indices(own).any(|(at, _)| {
            !line[..at].ends_with(is_word) && !line[at + own.len()..].starts_with(is_word)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_failure_does_not_speak_for_a_target() {
        let output = "---- sums stdout ----\npanicked at src/a.rs:3:1\n---- sums_twice stdout ----\n\
                      panicked at src/b.rs:9:1\n";
        let failures = Failures::new(&Evidence { output, ..Evidence::default() });
        let [short, long] = ["t.rs::sums", "t.rs::sums_twice"].map(|name| [name.to_owned()]);
        assert_eq!(failures.of(&short, &long), "---- sums stdout ----\npanicked at src/a.rs:3:1\n");
        assert!(failures.of(&long, &short).starts_with("---- sums_twice"));

        let records = br#"{"is": "trace", "test": "t.rs::sums", "trace": "here"}"#;
        let failures = Failures::new(&Evidence { records, ..Evidence::default() });
        assert_eq!((&*failures.of(&short, &long), &*failures.of(&long, &short)), ("here\n", ""));
    }
}
