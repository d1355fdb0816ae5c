//! Test programs that the test command starts itself.

use std::path::Path;
use std::sync::Arc;

use super::{Framework, INSIDE, cases_of};
use crate::candidate::File;
use crate::results::{Evidence, Listing, Outcome, TestResult};
use crate::runner::harness::{BuiltProject, Direct, Found, NoHarness, ReadExit};

/// The one test of a program whose cases are not known.
const ALL_CASES: &str = "(all cases)";

pub(super) fn read(framework: &Framework, evidence: &Evidence) -> Vec<TestResult> {
    let (reports, mut listing) = ((framework.read)(evidence.output), Listing::default());
    let mut programs =
        Vec::from_iter(evidence.listed.iter().filter_map(|it| Some(it.split_once(INSIDE)?.0)));
    programs.dedup();
    for (program, report) in programs.iter().zip(&reports) {
        let (names, cases) = cases_of(program, evidence.listed);
        for (name, (outcome, detail)) in names.into_iter().zip(report.of_cases(&cases)) {
            listing.push(name, name, outcome).detail = detail;
        }
    }
    for report in reports.iter().filter(|_| programs.is_empty()) {
        if framework.names_every_case && !report.cases.is_empty() {
            for (name, (outcome, detail)) in report.of_named_cases() {
                listing.push(name, name, outcome).detail = detail;
            }
        } else if report.summary.is_none_or(|it| it.ran > 0) {
            let outcome = if report.totals().is_some_and(|it| it.failed == 0) {
                Outcome::Passed
            } else {
                Outcome::Failed
            };
            let (outcome, detail) = super::hosted::checked(outcome, std::slice::from_ref(report));
            listing.push(ALL_CASES, ALL_CASES, outcome).detail = detail;
        }
    }
    listing.tests
}

/// Each program is replaced by a script that records how the test command starts it.
pub(super) fn harness(framework: &'static Framework, project: &mut dyn BuiltProject) -> Found {
    let find = format!(
        "find . -type f -perm -u+x ! -name '*.so*' -exec grep -lF {} {{}} +",
        framework.mark
    );
    let (found, script) =
        (project.shell(&format!("{find}; :"))?, format!("#!/bin/sh\n{}\n", project.recorder()));
    let paths = found.lines().filter_map(|line| line.strip_prefix("./")).map(Path::new);
    let files = Vec::from_iter(paths.map(|path| File { path, bytes: script.as_bytes() }));
    let unfit = |reason: &str| NoHarness::Unfit(reason.into());
    let mut launches =
        if files.is_empty() { Vec::new() } else { project.rerun(&[], &files)?.launches };
    if launches.is_empty() {
        return Err(unfit("it starts no test program that the build command has made"));
    }
    // The shell that ran the script comes first.
    launches.iter_mut().for_each(|it| drop(it.arguments.drain(..1)));
    let binaries = launches.iter().flat_map(|it| it.arguments.first()?.rsplit('/').next());
    let (names, mut programs) = (Listing::distinct(binaries), Vec::new());
    let reports = (framework.read)(&project.first_run().text);
    let by_status: Arc<ReadExit> = Arc::new(Box::new(|status, _| {
        (if status == 0 { Outcome::Passed } else { Outcome::Failed }, String::new())
    }));
    for (number, (name, launch)) in names.iter().zip(&launches).enumerate() {
        let cases = framework.list(project, launch)?;
        let listed = Vec::from_iter(cases.iter().map(String::as_str));
        let fits = reports.get(number).is_none_or(|it| it.fits(&listed, it.is_pass()));
        let own = framework
            .programs(name, launch, &cases, by_status.clone())
            .filter(|it| fits && !it.is_empty());
        programs.extend(
            own.ok_or_else(|| unfit(&format!("{name} does not run the cases that it lists")))?,
        );
    }
    Ok(Arc::new(Direct { programs, ..Direct::default() }))
}
