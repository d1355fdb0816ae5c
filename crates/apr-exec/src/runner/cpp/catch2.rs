//! Catch2, in its versions 2 and 3.

use regex::regex;

use super::report::{Report, Summary, open_report};
use super::{Framework, option_name, started};
use crate::results::Outcome;
use crate::runner::Runner;

pub(in crate::runner) const CATCH2: Runner = Runner {
    harness: |project| started::harness(&FRAMEWORK, project),
    ..Runner::new("Catch2", |it| !read(it.output).is_empty(), |it| started::read(&FRAMEWORK, it))
};

pub(super) const FRAMEWORK: Framework = Framework {
    mark: "N5Catch",
    read,
    names_every_case: false,
    listings: &[
        &["--list-test-names-only"],
        &["--list-tests", "--verbosity", "quiet", "--order", "decl"],
    ],
    names: |listing| listing.lines().filter(|it| !it.is_empty()).map(unquoted).collect(),
    one_case,
};

/// The options after which a word is a filter, since they take no value.
const FLAGS: [&str; 14] = [
    "s",
    "success",
    "b",
    "break",
    "e",
    "nothrow",
    "i",
    "invisibles",
    "a",
    "abort",
    "#",
    "filenames-as-tags",
    "skip-benchmarks",
    "allow-running-no-tests",
];
/// The length of its lines.
const WIDTH: usize = 79;

fn unquoted(name: &str) -> String {
    let inside = name.strip_prefix("\"#").and_then(|it| it.strip_suffix('"'));
    inside.map_or(name.into(), |it| format!("#{it}"))
}

fn one_case(given: &[String], case: &str) -> Option<Vec<String>> {
    let (mut kept, mut words) = (Vec::new(), given.iter());
    while let Some(word) = words.next() {
        let Some(name) = option_name(word) else { continue };
        let value = if word.contains('=') || FLAGS.contains(&name) { None } else { words.next() };
        let is_usual = value.unwrap_or(word).ends_with("console");
        match name {
            "r" | "reporter" | "o" | "out" if !is_usual => return None,
            "f" | "input-file" | "shard-count" | "shard-index" => {}
            _ => kept.extend([word].into_iter().chain(value).cloned()),
        }
    }
    let escaped = |c: char| if c.is_ascii_punctuation() { format!("\\{c}") } else { c.into() };
    kept.push(case.chars().map(escaped).collect());
    Some(kept)
}

fn read(output: &str) -> Vec<Report> {
    let start = regex!(r"^Randomness seeded to: |is a Catch2? v[0-9.]+\S* host application");
    let result = regex!(r"^(.+:[0-9]+): (FAILED|SKIPPED):$");
    let is_rule = |line: &str, sign| line.len() == WIDTH && line.chars().all(|c| c == sign);
    let (mut reports, mut case) = (Vec::new(), String::new());
    let lines = Vec::from_iter(output.lines());
    for (index, line) in lines.iter().enumerate() {
        if start.is_match(line) {
            open_report(&mut reports);
        } else if is_rule(line, '.') {
            // The case and its sections stand between the two rules above.
            let heading = lines[..index].rsplit(|it| it.ends_with(&"-".repeat(WIDTH))).nth(1);
            case = name_in(heading.unwrap_or_default());
        } else if let Some(found) = result.captures(line).filter(|_| !case.is_empty()) {
            let mut rest = lines[index + 1..].iter().take_while(|it| !it.is_empty());
            let has_failed = open_report(&mut reports)
                .cases
                .last()
                .is_some_and(|it| it.name == case && it.outcome == Outcome::Failed);
            let outcome = match &found[2] {
                "SKIPPED" if !has_failed => Outcome::Skipped,
                _ if rest.any(|it| it.contains("due to a fatal error condition")) => {
                    Outcome::Missing
                }
                _ => Outcome::Failed,
            };
            open_report(&mut reports).note(&case, outcome, &found[1]);
        } else if index > 0 && lines[index - 1].ends_with(&"=".repeat(WIDTH)) {
            summary(line).into_iter().for_each(|it| open_report(&mut reports).summary = Some(it));
        }
    }
    reports
}

/// A long name goes on in further lines. A section's is indented by two.
fn name_in(heading: &[&str]) -> String {
    let is_section = |line: &str| line.starts_with("  ") && !line.starts_with("   ");
    let lines = heading.iter().enumerate().take_while(|(at, line)| *at == 0 || !is_section(line));
    let is_broken_word = |line: &str| line.len() >= WIDTH - 1 && !line.trim().contains(' ');
    let whole = |(_, &line): (_, &&str)| {
        line.strip_suffix('-').filter(|_| is_broken_word(line)).unwrap_or(line).trim().to_owned()
    };
    Vec::from_iter(lines.map(whole)).join(" ")
}

fn summary(line: &str) -> Option<Summary> {
    let all_passed = regex!(r"^All tests passed \([0-9]+ assertions? in ([0-9]+) test cases?\)");
    if let Some(found) = all_passed.captures(line) {
        return Some(Summary { ran: found[1].parse().ok()?, ..Summary::default() });
    } else if line == "No tests ran" {
        return Some(Summary::default());
    }
    let mut counts = line.strip_prefix("test cases:")?.split('|').map(str::trim);
    let ran = counts.next()?.parse().ok()?;
    let count = |word| counts.clone().find_map(|it| it.strip_suffix(word)?.trim().parse().ok());
    Some(Summary {
        ran,
        failed: count("failed").unwrap_or(0),
        skipped: count("skipped").unwrap_or(0),
    })
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;

    fn outcomes(failures: &[(&str, &str)], summary: &str, names: &[&str]) -> Vec<Outcome> {
        let [dashes, dots, equals] = ["-", ".", "="].map(|sign| sign.repeat(WIDTH));
        let shown = |(heading, result): &(&str, &str)| {
            format!("{dashes}\n{heading}\n{dashes}\nt.cpp:1\n{dots}\n\nt.cpp:2: {result}\n\n")
        };
        let output = String::from_iter(failures.iter().map(shown)) + &equals + "\n" + summary;
        read(&output)[0].of_cases(names).into_iter().map(|it| it.0).collect()
    }

    #[test]
    fn cases_pass_only_if_the_summary_accounts_for_all() {
        let names = ["list", "list size", "a long name", "skips"];
        let shown =
            [("list\n  size", "FAILED:"), ("a long\nname", "FAILED:"), ("skips", "SKIPPED:")];
        let all = "test cases: 4 | 1 passed | 2 failed | 1 skipped";
        assert_eq!(outcomes(&shown, all, &names), [Failed, Passed, Failed, Skipped]);
        assert_eq!(outcomes(&shown[..1], all, &names), [Failed, Missing, Missing, Missing]);
        assert_eq!(outcomes(&shown[..1], "", &names), [Failed, Missing, Missing, Missing]);

        let crash = [("skips", "FAILED:\ndue to a fatal error condition:")];
        assert_eq!(outcomes(&crash, "test cases: 4 | 3 passed | 1 failed", &names), [Missing; 4]);
        let expected = "test cases: 4 | 3 passed | 1 failed as expected";
        assert_eq!(outcomes(&shown[..1], expected, &names), [Passed; 4]);
        assert_eq!(
            outcomes(&[], "All tests passed (1 assertion in 1 test case)", &["a"]),
            [Passed]
        );
        assert_eq!(outcomes(&[], "No tests ran", &["a"]), [Missing]);
    }

    #[test]
    fn one_case_takes_the_place_of_the_filters() {
        let words = |text: &str| Vec::from_iter(text.split(' ').map(String::from));
        assert_eq!(
            one_case(&words("-s [fast] --order rand ~b"), "a,[b]"),
            Some(words(r"-s --order rand a\,\[b\]"))
        );
        assert_eq!(one_case(&words("-r junit"), "a"), None);
    }
}
