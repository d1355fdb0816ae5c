//! GoogleTest.

use regex::regex;

use super::report::{Report, Summary, open_report};
use super::{Framework, option_name, started};
use crate::results::Outcome;
use crate::runner::Runner;

pub(in crate::runner) const GOOGLE_TEST: Runner = Runner {
    harness: |project| started::harness(&FRAMEWORK, project),
    ..Runner::new(
        "GoogleTest",
        |it| !read(it.output).is_empty(),
        |it| started::read(&FRAMEWORK, it),
    )
};

pub(super) const FRAMEWORK: Framework = Framework {
    mark: "N7testing",
    read,
    names_every_case: true,
    listings: &[&["--gtest_list_tests"]],
    names,
    one_case: |given, case| {
        let is_kept =
            |it: &&String| !matches!(option_name(it), Some("gtest_filter" | "gtest_output"));
        Some(
            given
                .iter()
                .filter(is_kept)
                .cloned()
                .chain([format!("--gtest_filter={case}")])
                .collect(),
        )
    },
};

fn read(output: &str) -> Vec<Report> {
    // Frameworks of C copy the brackets, but not these words.
    let bound =
        regex!(r"\[=+\] (Running )?([0-9]+) tests? from [0-9]+ test (?:suite|case)s?(?:\.| ran)");
    let result = regex!(r"\[ +(RUN|OK|FAILED|SKIPPED|PASSED) +\] ([^ ,:]+)( tests?\b)?");
    let (mut reports, mut running) = (Vec::new(), "");
    for line in output.lines() {
        if let Some(found) = bound.captures(line) {
            let ran = found[2].parse().unwrap_or_default();
            match found.get(1) {
                Some(_) => reports.push(Report::default()),
                // Until the next line says how many passed.
                None => {
                    open_report(&mut reports).summary =
                        Some(Summary { ran, failed: ran, skipped: 0 })
                }
            }
        }
        let Some(report) = reports.last_mut() else { continue };
        if let Some(place) = line.strip_suffix(": Failure").filter(|_| !running.is_empty()) {
            report.note(running, Outcome::Missing, place);
        }
        let Some(found) = result.captures(line) else { continue };
        let name = found.get(2).map_or("", |it| it.as_str());
        match (&found[1], name.parse::<usize>(), &mut report.summary) {
            (word @ ("PASSED" | "SKIPPED"), Ok(count), Some(summary)) => {
                summary.failed = summary.failed.saturating_sub(count);
                summary.skipped += if word == "SKIPPED" { count } else { 0 };
            }
            (_, Ok(_), _) | ("PASSED", ..) => {}
            ("RUN", ..) => report.note(name, Outcome::Missing, ""),
            ("OK", ..) => report.note(name, Outcome::Passed, ""),
            ("SKIPPED", ..) => report.note(name, Outcome::Skipped, ""),
            _ => report.note(name, Outcome::Failed, ""),
        }
        running = if &found[1] == "RUN" { name } else { "" };
    }
    reports
}

fn names(listing: &str) -> Vec<String> {
    let (mut names, mut suite) = (Vec::new(), "");
    for line in listing.lines().filter_map(|line| line.split("  # ").next()) {
        match line.strip_prefix("  ") {
            Some(case) if !suite.is_empty() => names.push(format!("{suite}{case}")),
            _ if line.ends_with('.') && !line.contains(' ') => suite = line,
            _ => suite = "",
        }
    }
    names.retain(|name| !name.split(['.', '/']).any(|part| part.starts_with("DISABLED_")));
    names
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;
    use crate::runner::assert_reads;

    #[test]
    fn a_case_passes_only_if_it_says_so() {
        let output = "[==========] Running 5 tests from 2 test suites.\n\
            [ RUN      ] A.Adds\ntext[       OK ] A.Adds (0 ms)\n\
            [ RUN      ] A.Skips\nt.cc:3: Skipped\n[  SKIPPED ] A.Skips (0 ms)\n\
            [ RUN      ] N/B.Fails/0\nt.cc:9: Failure\n[  FAILED  ] N/B.Fails/0, where GetParam() = 1 (0 ms)\n\
            [ RUN      ] N/B.Exits/0\n";
        let expected = [
            ("A.Adds", Passed),
            ("A.Skips", Skipped),
            ("N/B.Fails/0", Failed),
            ("N/B.Exits/0", Missing),
        ];
        assert_reads(&GOOGLE_TEST, output, &expected);
        assert_eq!(read(output)[0].cases[2].place, "t.cc:9");
    }

    #[test]
    fn a_brief_report_counts_the_cases_that_pass() {
        let output = "[  FAILED  ] A.B (0 ms)\n[==========] 2 tests from 1 test suite ran. (0 ms total)\n\
            [  PASSED  ] 1 test.\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] A.B\n";
        let outcomes =
            |names| Vec::from_iter(read(output)[0].of_cases(names).into_iter().map(|it| it.0));
        assert_eq!(outcomes(&["A.A", "A.B"]), [Passed, Failed]);
        assert_eq!(outcomes(&["A.A", "A.B", "A.C"]), [Missing, Failed, Missing]);
    }

    #[test]
    fn cmocka_is_not_taken_for_it() {
        assert!(
            read("[==========] Running 1 test(s).\n[ RUN      ] a\n[       OK ] a\n").is_empty()
        );
    }

    #[test]
    fn a_listing_leaves_out_what_is_disabled() {
        let listing = "Running main() from gtest_main.cc\nA.\n  B\n  DISABLED_C\nT/0.  # TypeParam = int\n  D\n";
        assert_eq!(names(listing), ["A.B", "T/0.D"]);
    }
}
