//! GoogleTest, Catch2 and doctest. A program of theirs holds many *cases*, and each is a test here.
//!
//! The test command may start such programs itself, or another runner, the *host*, may start them.

pub(super) mod catch2;
pub(super) mod doctest;
pub(super) mod google_test;
pub(super) mod hosted;
mod report;
mod started;

use std::sync::Arc;

use super::harness::{BuiltProject, Found, Launch, Program, ReadExit};
use crate::results::Outcome;
use report::Report;

const FRAMEWORKS: [&Framework; 3] =
    [&google_test::FRAMEWORK, &catch2::FRAMEWORK, &doctest::FRAMEWORK];

/// Stands between the name of a program and that of its case.
const INSIDE: &str = " > ";

struct Framework {
    /// Its namespace, as the symbols and the types of a program spell it.
    mark: &'static str,
    /// What each run of a program says in some output.
    read: fn(&str) -> Vec<Report>,
    /// Whether it prints the cases that pass too.
    names_every_case: bool,
    /// The arguments that make a program list its cases. Each version knows one of these.
    listings: &'static [&'static [&'static str]],
    /// The names in a listing.
    names: fn(&str) -> Vec<String>,
    /// The user's arguments, changed to run one case. `None` if they ask for a report of another form.
    one_case: fn(&[String], &str) -> Option<Vec<String>>,
}

impl Framework {
    /// The cases that a launch would run.
    fn list(&self, project: &mut dyn BuiltProject, launch: &Launch) -> Found<Vec<String>> {
        for listing in self.listings {
            let mut launch = launch.clone();
            launch.arguments.extend(listing.iter().map(|it| it.to_string()));
            // Catch2 exits with the number of cases.
            let output = project.shell(&format!("({}) 2>/dev/null; :", launch.to_shell()))?;
            let names = (self.names)(&output);
            if !names.is_empty() {
                return Ok(names);
            }
        }
        Ok(Vec::new())
    }

    /// A test for each of the `cases` of a program. None passes unless the `whole` would.
    fn programs(
        &'static self,
        name: &str,
        launch: &Launch,
        cases: &[String],
        whole: Arc<ReadExit>,
    ) -> Option<Vec<Program>> {
        let program = |case: &String| {
            let (binary, given) = launch.arguments.split_first()?;
            let arguments = [vec![binary.clone()], (self.one_case)(given, case)?].concat();
            let (name, case, whole) =
                (format!("{name}{INSIDE}{case}"), case.clone(), whole.clone());
            let read_exit = move |status, output: &str| {
                let report = (self.read)(output).pop().unwrap_or_default();
                report.of_only_case(&case, whole(status, output).0 == Outcome::Passed)
            };
            let launch = Launch { arguments, ..launch.clone() };
            Some(Program { name, launch, read_exit: Box::new(read_exit) })
        };
        cases.iter().map(program).collect()
    }
}

/// The `listed` tests that are cases of a program: their names, and those that the program knows them by.
fn cases_of<'a>(program: &str, listed: &'a [String]) -> (Vec<&'a str>, Vec<&'a str>) {
    let own = |name: &'a String| Some((&**name, name.strip_prefix(program)?.strip_prefix(INSIDE)?));
    let (names, cases): (Vec<_>, Vec<_>) = listed.iter().filter_map(own).unzip();
    // Namesakes have been numbered.
    let plain = |case: &&'a str| {
        let numbered = case.strip_suffix(')').and_then(|it| it.rsplit_once(" ("));
        let is_repeat =
            |(first, number): &(&str, &str)| number.parse::<u32>().is_ok() && cases.contains(first);
        numbered.filter(is_repeat).map_or(*case, |(first, _)| first)
    };
    (names, cases.iter().map(plain).collect())
}

/// The name of an option, without its dashes and its value.
fn option_name(argument: &str) -> Option<&str> {
    argument.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}
