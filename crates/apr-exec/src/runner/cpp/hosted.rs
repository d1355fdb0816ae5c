//! Test programs that a host, such as ctest, starts. The host sees only a status, and has one test for
//! a program or for one of its cases. What the program printed is in the host's log.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::report::Report;
use super::{FRAMEWORKS, cases_of};
use crate::results::{Outcome, Subtests, TestResult};
use crate::runner::harness::{BuiltProject, Found, Program};

/// What each of a host's tests printed, by its name.
pub(in crate::runner) type Outputs = HashMap<String, String>;

fn reports(output: &str) -> Vec<Report> {
    FRAMEWORKS.iter().flat_map(|framework| (framework.read)(output)).collect()
}

/// The host's results, with each program whose cases are `listed` replaced by those.
pub(in crate::runner) fn with_cases(
    tests: Vec<TestResult>,
    outputs: &Outputs,
    listed: &[String],
) -> Vec<TestResult> {
    let (whole, mut all) = (HashSet::<_>::from_iter(listed), Vec::new());
    for mut test in tests {
        let reports = outputs.get(&test.name).map(|output| reports(output));
        let (names, cases) =
            cases_of(&test.name, if whole.contains(&test.name) { &[] } else { listed });
        if names.is_empty() {
            if let Some(reports) = reports {
                (test.outcome, test.detail) = checked(test.outcome, &reports);
            }
            all.push(test);
            continue;
        }
        let mut results = reports.and_then(|mut it| it.pop()).unwrap_or_default().of_cases(&cases);
        // The program may fail after its last case, as at a leak.
        let is_explained =
            results.iter().any(|it| matches!(it.0, Outcome::Failed | Outcome::Missing));
        if test.outcome != Outcome::Passed && test.outcome != Outcome::Skipped && !is_explained {
            results.fill((Outcome::Missing, String::new()));
        }
        for (name, (outcome, detail)) in names.into_iter().zip(results) {
            all.push(TestResult { detail, ..TestResult::new(name.into(), name.into(), outcome) });
        }
    }
    all
}

/// The outcome and the detail of a program as a whole, to which its host has given an `outcome`.
/// A status of zero is no pass if the program ended early, or ran no case.
pub(super) fn checked(outcome: Outcome, reports: &[Report]) -> (Outcome, String) {
    let totals = Vec::from_iter(reports.iter().filter_map(Report::totals));
    let (ran, skipped) = totals.iter().fold((0, 0), |sum, it| (sum.0 + it.ran, sum.1 + it.skipped));
    let is_whole = totals.len() == reports.len() && ran > skipped;
    let has_failure = totals.iter().any(|it| it.failed > 0);
    let subtests = Subtests {
        ran: ran.saturating_sub(skipped) as i64,
        skipped: skipped as u64,
        // Otherwise the host has been told to judge it in some other way.
        is_reported: !reports.is_empty()
            && (outcome == Outcome::Passed) == (is_whole && !has_failure),
        ..Subtests::default()
    };
    let failed = reports.iter().flat_map(|it| &it.cases).filter(|it| it.outcome == Outcome::Failed);
    // The order of cases may be random.
    let place =
        failed.map(|it| &*it.place).filter(|it| !it.is_empty() && outcome == Outcome::Failed).min();
    match outcome {
        Outcome::Passed if !reports.is_empty() && !is_whole => (Outcome::Skipped, String::new()),
        Outcome::Passed => (outcome, subtests.detail()),
        _ if reports.is_empty() => (outcome, String::new()),
        _ => (outcome, place.unwrap_or_default().to_owned() + &subtests.detail()),
    }
}

/// What the programs with a failing case printed.
pub(in crate::runner) fn failures(outputs: &Outputs) -> String {
    let has_failed = |output: &&String| reports(output).iter().any(|it| !it.is_pass());
    let mut failing = Vec::from_iter(outputs.values().filter(has_failed).map(String::as_str));
    failing.sort_unstable();
    failing.join("\n")
}

/// The tests that stand for one of the host's: its cases if it has several, and else itself.
/// `first` is its outcome in the first run, or `None` if it must stay whole.
pub(in crate::runner) fn split(
    project: &mut dyn BuiltProject,
    program: Program,
    first: Option<Outcome>,
    outputs: &Outputs,
) -> Found<Vec<Program>> {
    let Program { name, launch, read_exit } = program;
    let (whole, seen) =
        (Arc::new(read_exit), outputs.get(&name).map(|it| reports(it)).unwrap_or_default());
    let hung = Report::default();
    let report = match (&seen[..], first) {
        ([only], Some(_)) => Some(only).filter(|it| it.totals().is_none_or(|it| it.ran > 1)),
        ([], Some(Outcome::Missing)) => Some(&hung),
        _ => None,
    };
    if let (Some(report), Some(binary)) = (report, launch.arguments.first()) {
        let path = Path::new(&launch.dir).join(binary);
        let inside = path.strip_prefix(project.dir()).map(Path::to_owned);
        let bytes = inside.ok().and_then(|it| project.read(&it).ok()).unwrap_or_default();
        let has = |mark: &str| regex::bytes::Regex::new(mark).is_ok_and(|it| it.is_match(&bytes));
        for framework in FRAMEWORKS.into_iter().filter(|it| has(it.mark)) {
            let cases = framework.list(project, &launch)?;
            let names = Vec::from_iter(cases.iter().map(String::as_str));
            if cases.len() > 1
                && report.fits(&names, first == Some(Outcome::Passed))
                && let Some(programs) = framework.programs(&name, &launch, &cases, whole.clone())
            {
                return Ok(programs);
            }
        }
    }
    let read_exit = move |status, output: &str| checked(whole(status, output).0, &reports(output));
    Ok(vec![Program { name, launch, read_exit: Box::new(read_exit) }])
}
