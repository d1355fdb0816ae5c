//! Running single tests from the binaries that `start-test.sh` keeps.

use std::sync::Arc;

use regex::{Regex, regex};

use super::output::{HEADING, PACKAGE_TEST, Section, Test, as_text, sections};
use super::{INSTEAD, KEEP};
use crate::results::Outcome;
use crate::runner::harness::{BuiltProject, Direct, Found, Launch, NoHarness, Program};
use crate::sandbox::quote;

/// The subtests of a failing test run by themselves too, which shows better where its fault is.
/// Each repeats its parent's own work, so that must be quick.
const MOST_SUBTESTS: usize = 60;
const SLOWEST_PARENT_SECONDS: f64 = 0.2;
/// The flags that only suit a run by `go test`. Without its usual time limit, the run time reports
/// a deadlock at once.
const DROPPED_FLAGS: [&str; 7] =
    ["v", "run", "count", "testlogfile", "coverprofile", "gocoverdir", "outputdir"];
const USUAL_TIME_LIMIT: &str = "-test.timeout=10m0s";

/// Has `go test` hand each binary to a script, which lists its tests and tries some subtests alone.
pub(super) fn find(project: &mut dyn BuiltProject) -> Found {
    let text = as_text(&project.first_run().text).into_owned();
    let first_run = sections(&text);
    let mut script = format!("{}\n\"$1\" -test.list=.\n", project.recorder());
    for section in &first_run {
        let package = quote(section.package);
        for subtest in subtests_to_try(section.tests()) {
            let run = format!("\"$@\" -test.timeout=2s {}", quote(&selection(subtest.name)));
            script += &format!(
                "[ \"$APR_GO_PACKAGE\" != {package} ] || {{ echo; echo '{HEADING}'{package}; {run}; }}\n"
            );
        }
    }
    let script = project.install("list-go-tests", &(script + "exit 0\n"))?;
    let rerun = project.rerun(&[(INSTEAD.into(), format!("/bin/sh {}", script.display()))], &[])?;
    if rerun.launches.is_empty() {
        return Err(NoHarness::Unfit(
            "`go test` does not start its binaries through our `-exec`".into(),
        ));
    } else if !rerun.succeeded {
        return Err(NoHarness::Unfit("the test command fails even when it runs no test".into()));
    }

    let (text, mut programs) = (as_text(&rerun.output), Vec::new());
    let listings = sections(&text);
    for first in first_run.iter().filter(|it| !it.package.is_empty()) {
        let is_its = |launch: &&Launch| {
            launch.variables.iter().any(|it| it.0 == "APR_GO_PACKAGE" && it.1 == first.package)
        };
        let mut own = listings.iter().filter(|it| it.package == first.package);
        let (Some(launch), Some(listing)) = (rerun.launches.iter().find(is_its), own.next()) else {
            continue;
        };
        let binary = Binary::new(
            launch,
            &format!("{}/.mwrepair-go/{}", project.dir().display(), first.package),
        );
        let listed = Vec::from_iter(listing.lines.iter().copied().filter(|it| binary.runs(it)));
        let tests = single_tests(first, listed, &Vec::from_iter(own.flat_map(Section::tests)));
        programs.extend(tests.into_iter().map(|it| binary.program(first, it)));
    }
    let compiling_only = vec![(KEEP.into(), "yes".into()), (INSTEAD.into(), "true".into())];
    Ok(Arc::new(Direct { programs, compiling_only, has_own_start: true, ..Direct::default() }))
}

/// What can run alone, in the order of running: the `listed` tests, and the subtests that did the
/// same `alone` as in the `first` run.
fn single_tests<'a>(first: &Section<'a>, mut listed: Vec<&'a str>, alone: &[Test]) -> Vec<&'a str> {
    let usual = first.tests();
    // A crash is put down to the first test that has no result.
    listed.sort_by_cached_key(|name| {
        let parallel = usual.iter().find(|it| it.name == *name && it.is_parallel);
        parallel.map(|it| !it.panics())
    });
    let is_faithful = |test: &&Test| {
        let own = (test.name, test.outcome, test.detail());
        alone.iter().any(|it| it.name == own.0 && (it.name, it.outcome, it.detail()) == own)
    };
    let faithful = Vec::from_iter(usual.iter().filter(is_faithful).map(|it| it.name));
    let with_subtests = |test| {
        let is_its = move |it: &&str| it.split_once('/').is_some_and(|(parent, _)| parent == test);
        // A parent comes last, since the tests after a crash are found by it.
        faithful.iter().copied().filter(is_its).chain([test])
    };
    let package = (first.own_outcome(&usual) == Outcome::Failed).then_some(PACKAGE_TEST);
    listed.into_iter().flat_map(with_subtests).chain(package).collect()
}

/// Those that fail come first.
fn subtests_to_try(mut tests: Vec<Test<'_>>) -> Vec<Test<'_>> {
    let fails_quickly = |it: &&Test| {
        matches!(it.outcome, Outcome::Failed | Outcome::Missing)
            && it.seconds <= SLOWEST_PARENT_SECONDS
    };
    let parents = Vec::from_iter(tests.iter().filter(fails_quickly).map(|it| it.name));
    tests.retain(|it| it.name.split_once('/').is_some_and(|(parent, _)| parents.contains(&parent)));
    tests.sort_by_key(|it| it.outcome != Outcome::Failed);
    tests.truncate(MOST_SUBTESTS);
    tests
}

/// The flag that runs just this test.
fn selection(test: &str) -> String {
    let parts = test
        .split('/')
        .map(|part| format!("^{}$", regex!(r"[\\.+*?()|\[\]{}^$]").replace_all(part, r"\$0")));
    format!("-test.run={}", Vec::from_iter(parts).join("/"))
}

/// A package's test binary, and the user's choice of its tests.
struct Binary {
    launch: Launch,
    /// The pattern of `-run`: that for tests, and after a slash that for their subtests.
    wanted: String,
    skipped: Option<String>,
}

impl Binary {
    /// `script` is the launch of the listing script, and the binary is kept in `folder`.
    fn new(script: &Launch, folder: &str) -> Self {
        let (path, flags) = script
            .arguments
            .get(2..)
            .and_then(<[_]>::split_first)
            .map_or(("", &[][..]), |it| (it.0, it.1));
        let value = |name: &str| {
            flags
                .iter()
                .rev()
                .find_map(|it| it.strip_prefix(&format!("-test.{name}=")).map(String::from))
        };
        let is_dropped = |flag: &str| {
            flag == USUAL_TIME_LIMIT
                || DROPPED_FLAGS.iter().any(|it| flag.starts_with(&format!("-test.{it}=")))
        };
        let program = format!("{folder}/{}", path.rsplit('/').next().unwrap_or_default());
        let arguments = [program, "-test.v=true".into()]
            .into_iter()
            .chain(flags.iter().filter(|it| !is_dropped(it)).cloned());
        let launch = Launch { arguments: arguments.collect(), ..script.clone() };
        Self {
            launch,
            wanted: value("run").unwrap_or_default(),
            skipped: value("skip").filter(|it| !it.contains('/')),
        }
    }

    /// Whether a line of its listing is a test that the user's command runs.
    fn runs(&self, line: &str) -> bool {
        let matches = |pattern: &str| Regex::new(pattern).is_ok_and(|it| it.is_match(line));
        regex!(r"^(?:Test|Example|Fuzz)\w*$").is_match(line)
            && self.wanted.split('/').next().is_none_or(|it| it.is_empty() || matches(it))
            && !self.skipped.as_deref().is_some_and(matches)
    }

    fn program(&self, section: &Section, test: &str) -> Program {
        let flag = match self.wanted.split_once('/') {
            _ if test == PACKAGE_TEST => format!("-test.run={}", self.wanted),
            Some((_, subtests)) if !test.contains('/') => format!("{}/{subtests}", selection(test)),
            _ => selection(test),
        };
        let (mut launch, own) = (self.launch.clone(), test.to_owned());
        launch.arguments.insert(1, flag);
        Program {
            name: section.qualified(test),
            launch,
            read_exit: Box::new(move |status, output| read_exit(&own, status, output)),
        }
    }
}

/// What one test did, when its binary ran it alone.
fn read_exit(name: &str, status: i32, output: &str) -> (Outcome, String) {
    let section = Section {
        lines: output.lines().collect(),
        succeeded: Some(status == 0),
        ..Section::default()
    };
    let tests = section.tests();
    match tests.iter().find(|it| it.name == name) {
        // `TestMain`, or a goroutine that outlived the test, failed the binary.
        Some(test)
            if test.outcome == Outcome::Passed
                && section.own_outcome(&tests) == Outcome::Failed =>
        {
            (Outcome::Failed, String::new())
        }
        Some(test) => (test.outcome, test.detail()),
        // A panic in `init` hides the package's tests, so they are a part of this one.
        None if name == PACKAGE_TEST && status != 0 => (Outcome::Failed, String::new()),
        None if name == PACKAGE_TEST => (section.own_outcome(&tests), String::new()),
        None => (Outcome::Missing, String::new()),
    }
}
