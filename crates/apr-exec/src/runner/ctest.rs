//! CMake's `ctest`.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use regex::{Regex, regex};
use serde::Deserialize;
use serde_json::Value;

use super::Runner;
use super::cpp::hosted::{self, Outputs};
use super::harness::{
    BuiltProject, Direct, Found, Launch, NoHarness, Prerequisites, Program, ReadExit,
};
use crate::candidate::File;
use crate::results::{Evidence, Listing, Outcome, TestResult, plain_text};
use crate::sandbox::Ending;

const PROJECT: &str = "Test project ";

pub(crate) const CTEST: Runner = Runner {
    trusts_exit_status: |_| true,
    saw_a_hang: |evidence| evidence.output.contains("***Timeout"),
    not_downloaded,
    logs: Some(("LastTest", "log")),
    logged_failures: |evidence| hosted::failures(&outputs(evidence)),
    harness,
    ..Runner::new("ctest", |it| it.output.lines().any(|line| line.starts_with(PROJECT)), read)
};

fn not_downloaded(output: &str) -> Option<(&str, &'static str)> {
    let fetched = regex!(
        r"/([^/ \n]+)-populate-(?:download|update)\b.*Error|FAILED: .*/([^/ \n]+)-populate-download"
    );
    let empty = regex!(r"(?m)^ +\S.*/([^/\n]+)\n\n +does not contain a CMakeLists.txt file");
    let name =
        |pattern: &Regex| Some(pattern.captures(output)?.iter().skip(1).flatten().next()?.as_str());
    let configure = "configure the project once yourself, as with `cmake -S . -B build`";
    let submodule = || Some((name(empty)?, "run `git submodule update --init --recursive`"));
    name(fetched).map(|name| (name, configure)).or_else(submodule)
}

fn read(evidence: &Evidence) -> Vec<TestResult> {
    hosted::with_cases(own_tests(evidence), &outputs(evidence), evidence.listed)
}

fn outputs(evidence: &Evidence) -> Outputs {
    let entry = regex!(r"(?ms)^[0-9]+/[0-9]+ Test: ([^\n]+)$.*?^Output:\n-+\n(.*?)<end of output>");
    let entries = evidence.logs.iter().flat_map(|log| entry.captures_iter(log));
    entries.map(|found| (found[1].into(), plain_text(found[2].as_bytes()))).collect()
}

/// In the order in which they started, which puts each after those that it depends on.
fn own_tests(evidence: &Evidence) -> Vec<TestResult> {
    let start = regex!(r"^ +Start +([0-9]+): (.+)$");
    let end = regex!(r"^[ 0-9/]*Test +#([0-9]+): (.+?) \.+ *(?:\*\*\*)?([A-Z][A-Za-z ()]*)");
    let mut listing = Listing::default();
    let mut by_number = HashMap::new();
    for line in evidence.output.lines() {
        if line.starts_with(PROJECT) {
            by_number.clear();
        }
        let Some(found) = end.captures(line).or_else(|| start.captures(line)) else { continue };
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

fn harness(project: &mut dyn BuiltProject) -> Found {
    let output = project.first_run().text.clone();
    let (first, outputs) =
        (own_tests(&Evidence::printed(&output)), outputs(&project.first_run().evidence()));
    let order: HashMap<&str, usize> = first.iter().map(|test| &*test.name).zip(0..).collect();
    let dirs = Vec::from_iter(output.lines().filter_map(|line| line.strip_prefix(PROJECT)));
    let launches = observe_launches(project, &dirs)?;
    let (mut programs, mut runnable) = (Vec::new(), Vec::new());
    for dir in dirs {
        let ctest = launches.iter().find(|launch| launch.dir == dir).cloned();
        let ctest = ctest.unwrap_or_else(|| Launch { dir: dir.into(), ..Launch::default() });
        let mut tests = show(project, &ctest)?;
        tests.retain(|test| order.contains_key(&*test.name));
        tests.sort_by_key(|test| order[&*test.name]);
        let needed: HashSet<_> = tests.iter().flat_map(|test| test.list("DEPENDS")).collect();
        for test in &tests {
            let Some(program) = test.program(&ctest) else { continue };
            let may_split = test.passes_only_with_zero()
                && !needed.contains(&*test.name)
                && test.list("FIXTURES_SETUP").chain(test.list("FIXTURES_CLEANUP")).count() == 0;
            let outcome = may_split.then(|| first[order[&*test.name]].outcome);
            programs.extend(hosted::split(project, program, outcome, &outputs)?);
            runnable.resize(programs.len(), (dir, test.clone()));
        }
    }
    Ok(Arc::new(Direct { programs, prerequisites: prerequisites(&runnable), ..Direct::default() }))
}

/// How the test command starts ctest in each of `dirs`: with which variables and, as the last
/// argument, for which configuration. The list of tests is replaced by a recorder, so no test runs.
fn observe_launches(project: &mut dyn BuiltProject, dirs: &[&str]) -> Found<Vec<Launch>> {
    let recorder = project.install("record-ctest", &project.recorder())?;
    let (recorder, configuration) = (recorder.display(), "${CTEST_CONFIGURATION_TYPE}");
    let text =
        format!("execute_process(COMMAND /bin/sh [==[{recorder}]==] \"={configuration}\")\n");
    let root = project.dir().to_owned();
    let lists = Vec::from_iter(dirs.iter().map(|dir| Path::new(dir).join("CTestTestfile.cmake")));
    let mut paths = project.files()?;
    paths.retain(|path| lists.contains(&root.join(path)));
    let files = Vec::from_iter(paths.iter().map(|path| File { path, bytes: text.as_bytes() }));
    Ok(project.rerun(&[], &files)?.launches)
}

fn show(project: &mut dyn BuiltProject, ctest: &Launch) -> Found<Vec<Test>> {
    let mut arguments = Vec::from(["ctest", "--show-only=json-v1"].map(String::from));
    let configuration = ctest.arguments.last().and_then(|word| word.strip_prefix('='));
    if let Some(configuration) = configuration.filter(|name| !name.is_empty()) {
        arguments.extend(["-C", configuration].map(String::from));
    }
    // On standard error, ctest complains of each program that it does not find.
    let shown =
        project.shell(&(Launch { arguments, ..ctest.clone() }.to_shell() + " 2>/dev/null"))?;
    let shown: Shown = serde_json::from_str(&shown)
        .map_err(|error| NoHarness::Unfit(format!("ctest does not list its tests: {error}")))?;
    Ok(shown.tests)
}

/// What `DEPENDS` and the fixtures say of the tests, each of which comes with its build folder.
fn prerequisites(tests: &[(&str, Test)]) -> Prerequisites {
    let (mut named, mut setups) = (HashMap::new(), HashMap::<_, Vec<usize>>::new());
    for (position, (dir, test)) in tests.iter().enumerate() {
        named.insert((*dir, &*test.name), position);
        for fixture in test.list("FIXTURES_SETUP") {
            setups.entry((*dir, fixture)).or_default().push(position);
        }
    }
    let mut prerequisites = Prerequisites::default();
    for (position, (dir, test)) in tests.iter().enumerate() {
        let setups_of = |property| {
            test.list(property).filter_map(|name| setups.get(&(*dir, name))).flatten().copied()
        };
        for earlier in test.list("DEPENDS").filter_map(|name| named.get(&(*dir, name))) {
            prerequisites.add(position, *earlier, false);
        }
        for setup in setups_of("FIXTURES_REQUIRED") {
            prerequisites.add(position, setup, tests[setup].1.passes_only_with_zero());
        }
        for setup in setups_of("FIXTURES_CLEANUP") {
            prerequisites.add(position, setup, false);
            prerequisites.add_cleanup(position, setup);
        }
    }
    prerequisites
}

#[derive(Deserialize)]
struct Shown {
    tests: Vec<Test>,
}

#[derive(Clone, Deserialize)]
struct Test {
    name: String,
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Clone, Deserialize)]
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

    fn passes_only_with_zero(&self) -> bool {
        self.list("PASS_REGULAR_EXPRESSION").next().is_none() && self.property("WILL_FAIL") != true
    }

    /// `None` if only `ctest` can run it.
    fn program(&self, ctest: &Launch) -> Option<Program> {
        if self.command.is_empty() || self.property("DISABLED") == true {
            return None;
        }
        let mut variables = ctest.variables.clone();
        let pairs = self.list("ENVIRONMENT").filter_map(|pair| pair.split_once('='));
        variables.extend(pairs.map(|(name, value)| (name.into(), value.into())));
        for change in self.list("ENVIRONMENT_MODIFICATION") {
            variables.push(modified(change, &variables)?);
        }
        let dir = self.property("WORKING_DIRECTORY").as_str().unwrap_or(&ctest.dir).into();
        let launch =
            Launch { dir, arguments: self.command.clone(), variables, ..Launch::default() };
        Some(Program { name: self.name.clone(), launch, read_exit: self.read_exit()? })
    }

    /// Judges a run of the test by its properties, as ctest does.
    fn read_exit(&self) -> Option<ReadExit> {
        let pass = self.patterns("PASS_REGULAR_EXPRESSION")?;
        let fail = self.patterns("FAIL_REGULAR_EXPRESSION")?;
        let skip = self.patterns("SKIP_REGULAR_EXPRESSION")?;
        let skip_status = self.property("SKIP_RETURN_CODE").as_i64();
        let will_fail = self.property("WILL_FAIL") == true;
        Some(Box::new(move |status, output| {
            let any = |patterns: &[Regex]| patterns.iter().any(|pattern| pattern.is_match(output));
            let succeeded = if pass.is_empty() { status == 0 } else { any(&pass) };
            let outcome = match status {
                _ if Ending::Exited(status).is_abrupt() => Outcome::Failed,
                _ if skip_status == Some(status.into()) || any(&skip) => Outcome::Skipped,
                _ if (succeeded && !any(&fail)) != will_fail => Outcome::Passed,
                _ => Outcome::Failed,
            };
            (outcome, String::new())
        }))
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
        assert_reads(&CTEST, output, &expected);
    }
}
