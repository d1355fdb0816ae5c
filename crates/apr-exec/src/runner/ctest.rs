//! CMake's `ctest`.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::{Evidence, Listing, Outcome, Reported, Runner, pattern};
use crate::harness::{Direct, Found, Launch, Obstacle, Program, quote};
use crate::worker::Scout;

static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ +Start +([0-9]+): (.+)$"));
static END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[ 0-9/]*Test +#([0-9]+): (.+?) \.+ *(?:\*\*\*)?([A-Z][A-Za-z ()]*)")
});
const PROJECT: &str = "Test project ";

#[derive(Debug)]
pub(super) struct Ctest;

impl Runner for Ctest {
    fn name(&self) -> &'static str {
        "ctest"
    }

    /// In the order in which they started, which puts each after those that it depends on.
    fn read(&self, evidence: &Evidence) -> Vec<Reported> {
        let mut listing = Listing::default();
        let mut by_number = HashMap::new();
        for line in evidence.output.lines() {
            if line.starts_with(PROJECT) {
                by_number.clear();
            }
            let Some(found) = END.captures(line).or_else(|| START.captures(line)) else { continue };
            let position = *by_number.entry(found[1].to_owned()).or_insert_with(|| {
                listing.push(&found[2], &found[2], Outcome::Missing);
                listing.tests.len() - 1
            });
            listing.tests[position].outcome = match found.get(3).map(|word| word.as_str().trim()) {
                None | Some("Timeout") => Outcome::Missing,
                Some("Passed") => Outcome::Passed,
                Some("Skipped" | "Not Run (Disabled)") => Outcome::Skipped,
                Some(_) => Outcome::Failed,
            };
        }
        listing.tests
    }

    fn recognises(&self, evidence: &Evidence) -> bool {
        evidence.output.lines().any(|line| line.starts_with(PROJECT))
    }

    fn trusts_exit_status(&self, _: &str) -> bool {
        true
    }

    fn saw_a_hang(&self, evidence: &Evidence) -> bool {
        evidence.output.contains("***Timeout")
    }

    fn harness(&self, scout: &mut Scout) -> Found {
        let output = scout.first_output();
        let order: HashMap<String, usize> =
            scout.first_results().into_iter().map(|test| test.name).zip(0..).collect();
        let mut programs = Vec::new();
        for dir in output.lines().filter_map(|line| line.strip_prefix(PROJECT)) {
            let shown = scout.shell(&format!("cd {} && ctest --show-only=json-v1", quote(dir)))?;
            let shown: Shown = serde_json::from_str(&shown).map_err(|error| {
                Obstacle::Unfit(format!("ctest does not list its tests: {error}"))
            })?;
            let ran = shown.tests.into_iter().filter(|test| order.contains_key(&test.name));
            programs.extend(ran.filter_map(|test| test.into_program(dir)));
        }
        programs.sort_by_key(|program| order[&program.name]);
        Ok(Box::new(Direct::new(programs)))
    }
}

#[derive(Deserialize)]
struct Shown {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

impl Test {
    fn property(&self, name: &str) -> &Value {
        let found = self.properties.iter().find(|property| property.name == name);
        found.map_or(&Value::Null, |property| &property.value)
    }

    fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.property(name).as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// In CMake's patterns a dot also matches a line end.
    fn patterns(&self, name: &str) -> Option<Vec<Regex>> {
        self.list(name).map(|source| Regex::new(&format!("(?s){source}")).ok()).collect()
    }

    /// `None` if only ctest can run it.
    fn into_program(self, dir: &str) -> Option<Program> {
        if self.command.is_empty() || self.property("DISABLED") == true {
            return None;
        }
        let mut variables: Vec<(String, String)> = Vec::new();
        let pairs = self.list("ENVIRONMENT").filter_map(|pair| pair.split_once('='));
        variables.extend(pairs.map(|(name, value)| (name.into(), value.into())));
        for change in self.list("ENVIRONMENT_MODIFICATION") {
            variables.push(modified(change, &variables)?);
        }
        let rules = Rules {
            pass: self.patterns("PASS_REGULAR_EXPRESSION")?,
            fail: self.patterns("FAIL_REGULAR_EXPRESSION")?,
            skip: self.patterns("SKIP_REGULAR_EXPRESSION")?,
            skip_status: self.property("SKIP_RETURN_CODE").as_i64(),
            will_fail: self.property("WILL_FAIL") == true,
        };
        let dir = self.property("WORKING_DIRECTORY").as_str().unwrap_or(dir).into();
        Some(Program {
            name: self.name,
            launch: Launch { dir, arguments: self.command, variables },
            judge: Box::new(move |status, output| (rules.outcome(status, output), String::new())),
        })
    }
}

/// The variable after a change of the form `NAME=OPERATION:VALUE`.
fn modified(change: &str, variables: &[(String, String)]) -> Option<(String, String)> {
    let (name, change) = change.split_once('=')?;
    let (operation, value) = change.split_once(':')?;
    let own = variables.iter().rfind(|(set, _)| set == name).map(|(_, value)| value.clone());
    let old = own.or_else(|| std::env::var(name).ok()).unwrap_or_default();
    let colon = if old.is_empty() { "" } else { ":" };
    let new = match operation {
        "set" => value.into(),
        "string_append" => format!("{old}{value}"),
        "string_prepend" => format!("{value}{old}"),
        "path_list_append" => format!("{old}{colon}{value}"),
        "path_list_prepend" => format!("{value}{colon}{old}"),
        _ => return None,
    };
    Some((name.into(), new))
}

/// The properties by which ctest judges a test.
struct Rules {
    pass: Vec<Regex>,
    fail: Vec<Regex>,
    skip: Vec<Regex>,
    skip_status: Option<i64>,
    will_fail: bool,
}

impl Rules {
    fn outcome(&self, status: i32, output: &str) -> Outcome {
        let any = |patterns: &[Regex]| patterns.iter().any(|pattern| pattern.is_match(output));
        let is_signal = crate::sandbox::Ending::Exited(status).is_abrupt();
        let succeeded = if self.pass.is_empty() { status == 0 } else { any(&self.pass) };
        if is_signal {
            Outcome::Failed
        } else if self.skip_status == Some(status.into()) || any(&self.skip) {
            Outcome::Skipped
        } else if (succeeded && !any(&self.fail)) != self.will_fail {
            Outcome::Passed
        } else {
            Outcome::Failed
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;
    use crate::runner::assert_reads;

    #[test]
    fn reads_a_parallel_run_in_the_order_of_starting() {
        let output = "Test project /p/build\n      Start  2: b c.d\n      Start  1: a\n\
            \x201/10 Test  #1: a ................   Passed    0.00 sec\n\
            \x202/10 Test  #2: b c.d ............***Exception: SegFault  0.01 sec\n\
            \x20     Start  3: off\n 3/10 Test  #3: off ....***Not Run (Disabled)   0.00 sec\n\
            \x20     Start  4: slow\n 4/10 Test  #4: slow ...***Timeout  10.01 sec\n\
            \x20     Start  5: gone\n 5/10 Test  #5: gone ...***Not Run   0.00 sec\n      Start 10: last\n";
        let expected = [
            ("b c.d", Failed),
            ("a", Passed),
            ("off", Skipped),
            ("slow", Missing),
            ("gone", Failed),
            ("last", Missing),
        ];
        assert_reads(&Ctest, output, &expected);
    }
}
