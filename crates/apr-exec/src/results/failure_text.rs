//! What the failing tests of the unedited project said, kept for finding the fault.

use super::Evidence;
use super::names::mentions;

/// How much of a run's output is kept, from its end.
const MOST_BYTES: usize = 1 << 20;

/// The traceback that our plug-ins write for a failing test.
#[derive(Debug, serde::Deserialize)]
struct Trace {
    test: String,
    trace: String,
    #[serde(default)]
    types: Vec<(String, Vec<String>)>,
    /// Whether it holds all that the test said, so that the output would only add noise.
    #[serde(default)]
    is_whole: bool,
}

#[derive(Debug, Default)]
pub(crate) struct FailureText {
    traces: Vec<Trace>,
    output: String,
}

impl FailureText {
    /// `logged` is what the tests said that the command did not print.
    pub fn new(evidence: &Evidence, logged: &str) -> Self {
        let reports =
            evidence.reports.iter().filter(|it| it.contains("<failure") || it.contains("<error"));
        let output =
            reports.fold([evidence.output, logged].concat(), |all, report| all + "\n" + report);
        let start = output.ceil_char_boundary(output.len().saturating_sub(MOST_BYTES));
        Self { traces: evidence.records().collect(), output: output[start..].to_owned() }
    }

    /// The types in the traces of the `targets`. The first target's come last.
    pub fn types_of(&self, targets: &[String]) -> Vec<(String, Vec<String>)> {
        let own = self.traces.iter().rev().filter(|it| targets.contains(&it.test));
        own.flat_map(|it| it.types.clone()).collect()
    }

    /// What the `targets` said, without what the `others` that fail said.
    pub fn of(&self, targets: &[String], others: &[String]) -> String {
        let own = self.traces.iter().filter(|it| targets.contains(&it.test));
        let mut text: String = own.clone().map(|it| format!("{}\n", it.trace)).collect();
        let is_told = |test: &String| own.clone().any(|it| it.is_whole && it.test == *test);
        if !text.is_empty() && targets.iter().all(is_told) {
            return text;
        }
        // A line belongs to the test that was named last.
        let mut is_wanted = true;
        for line in self.output.lines() {
            let names_one = |tests: &[String]| tests.iter().any(|test| mentions(line, test));
            is_wanted = names_one(targets) || is_wanted && !names_one(others);
            // Tracebacks replace the lines about Python. The others may show a crash, or C code.
            if is_wanted && (self.traces.is_empty() || !line.contains(".py")) {
                text.extend([line, "\n"]);
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_of_a_target_leaves_out_other_failures() {
        let output = "---- sums stdout ----\npanicked at src/a.rs:3:1\n---- sums_twice stdout ----\n\
                      panicked at src/b.rs:9:1\n";
        let failures = FailureText::new(&Evidence::printed(output), "");
        let [short, long] = ["t.rs::sums", "t.rs::sums_twice"].map(|name| [name.to_owned()]);
        assert_eq!(failures.of(&short, &long), "---- sums stdout ----\npanicked at src/a.rs:3:1\n");
        assert!(failures.of(&long, &short).starts_with("---- sums_twice"));

        let records = br#"{"is": "trace", "test": "t.rs::sums", "trace": "here"}"#;
        let failures = FailureText::new(&Evidence { records, ..Evidence::default() }, "");
        assert_eq!((&*failures.of(&short, &long), &*failures.of(&long, &short)), ("here\n", ""));
    }
}
