//! doctest, the framework of C++.

use regex::regex;

use super::report::{Report, Summary, open_report};
use super::{Framework, option_name, started};
use crate::results::Outcome;
use crate::runner::Runner;

pub(in crate::runner) const DOCTEST: Runner = Runner {
    harness: |project| started::harness(&FRAMEWORK, project),
    ..Runner::new("doctest", |it| !read(it.output).is_empty(), |it| started::read(&FRAMEWORK, it))
};

pub(super) const FRAMEWORK: Framework = Framework {
    mark: "N7doctest",
    read,
    names_every_case: false,
    listings: &[&["--dt-list-test-cases"]],
    names: |listing| {
        let lines = Vec::from_iter(listing.lines());
        let between = lines.split(|line| line.starts_with("==========")).nth(1);
        between.unwrap_or_default().iter().map(|name| name.to_string()).collect()
    },
    one_case,
};

fn one_case(given: &[String], case: &str) -> Option<Vec<String>> {
    let mut kept = Vec::new();
    for word in given {
        match option_name(word).map(|name| name.trim_start_matches("dt-")) {
            Some("r" | "reporters" | "o" | "out") if !word.ends_with("=console") => return None,
            Some("tc" | "test-case" | "f" | "first" | "l" | "last") => {}
            _ => kept.push(word.clone()),
        }
    }
    // Only a wildcard stands for a backslash in every version.
    kept.push(format!("--dt-test-case={}", case.replace('\\', "?").replace(',', "\\,")));
    Some(kept)
}

fn read(output: &str) -> Vec<Report> {
    let summary =
        regex!(r"^\[doctest\] test cases: +([0-9]+) \| +[0-9]+ passed \| +([0-9]+) failed");
    let failure = regex!(r"^(.+?[:(][0-9]+\)?): (?:FATAL )?ERROR: (test case CRASHED)?");
    let (mut reports, mut case) = (Vec::new(), "");
    for line in output.lines() {
        if line.contains("[doctest] doctest version is") {
            reports.push(Report::default());
        } else if let Some(found) = summary.captures(line) {
            let [ran, failed] = [1, 2].map(|at| found[at].parse().unwrap_or_default());
            open_report(&mut reports).summary = Some(Summary { ran, failed, skipped: 0 });
            case = "";
        } else if line.starts_with("TEST CASE:  ") || line.starts_with("  Scenario:") {
            case = line.trim_start_matches("TEST CASE:");
        } else if case.is_empty() {
        } else if let Some(found) = failure.captures(line) {
            let outcome = if found.get(2).is_some() { Outcome::Missing } else { Outcome::Failed };
            open_report(&mut reports).note(case.trim(), outcome, &found[1]);
        } else if line.ends_with("marking it as not failed")
            || line.ends_with("marking it as not failed!")
        {
            open_report(&mut reports).note(case.trim(), Outcome::Passed, "");
        } else if line.to_lowercase().ends_with("marking it as failed!")
            || line.starts_with("Test case exceeded time limit")
        {
            open_report(&mut reports).note(case.trim(), Outcome::Failed, "");
        }
    }
    reports
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;

    #[test]
    fn cases_pass_only_if_the_summary_accounts_for_all() {
        let failures = "[doctest] doctest version is \"2.4.9\"\n\
            t.cpp:1:\nTEST CASE:  may fail\n\nt.cpp:2: ERROR: CHECK( 0 ) is NOT correct!\n\
            Allowed to fail so marking it as not failed\n\
            t.cpp:4:\n  Scenario: fails\n\nt.cpp:5: FATAL ERROR: REQUIRE( 0 ) is NOT correct!\n";
        let names = ["passes", "may fail", "  Scenario: fails"];
        let whole =
            format!("{failures}[doctest] test cases: 3 | 2 passed | 1 failed | 1 skipped\n");
        let expected =
            [(Passed, ""), (Passed, ""), (Failed, "t.cpp:5")].map(|it| (it.0, it.1.to_owned()));
        assert_eq!(read(&whole)[0].of_cases(&names), expected);
        assert_eq!(read(failures)[0].of_cases(&names)[0].0, Missing);
        let none = "[doctest] test cases: 0 | 0 passed | 0 failed | 7 skipped\n";
        assert_eq!(read(none)[0].of_only_case("passes", true).0, Missing);
    }
}
