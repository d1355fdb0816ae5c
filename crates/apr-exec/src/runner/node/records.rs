//! What our code in Node has written about a run of the test command.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde::Deserialize;

use crate::results::{Evidence, Listing, Outcome, TestResult};

/// One start of a runner. A test command may have several.
#[derive(Debug, Deserialize)]
pub(super) struct Started {
    pub runner: String,
    pub id: u32,
    pub dir: String,
    pub arguments: Vec<String>,
    /// Those that the test command set or changed.
    pub variables: Vec<(String, String)>,
}

/// A test, or else a file.
#[derive(Debug, Deserialize)]
pub(super) struct Case {
    pub launch: u32,
    name: String,
    pub file: PathBuf,
    pub project: Option<String>,
    /// A test's place in its file.
    pub index: Option<usize>,
    pub title: Option<String>,
    pub outcome: Outcome,
    detail: String,
    /// It is a file that defines no tests, and is one itself.
    #[serde(default)]
    is_script: bool,
}

impl Case {
    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, Outcome::Failed | Outcome::Missing)
    }

    fn place(&self) -> (u32, &PathBuf, &Option<String>) {
        (self.launch, &self.file, &self.project)
    }
}

#[derive(Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
enum Record {
    Launch(Started),
    Case(Case),
}

pub(super) struct Records {
    launches: Vec<Started>,
    /// The last word on each, in an order that does not depend on which process wrote first.
    pub cases: Vec<Case>,
}

impl Records {
    pub fn of(evidence: &Evidence) -> Self {
        let (mut launches, mut cases) = (Vec::<Started>::new(), BTreeMap::new());
        for record in evidence.records() {
            let rank = |id| launches.iter().position(|launch| launch.id == id);
            match record {
                Record::Launch(launch) if rank(launch.id).is_none() => launches.push(launch),
                Record::Launch(_) => {}
                Record::Case(case) => {
                    let (file, project) = (case.file.clone(), case.project.clone());
                    cases.insert((rank(case.launch), project, file, case.index), case);
                }
            }
        }
        Self { launches, cases: cases.into_values().collect() }
    }

    /// The first launch in which something fails, or else the one with the most tests.
    pub fn main_launch(&self) -> Option<&Started> {
        let weight = |launch: &&Started| {
            let own = || self.cases.iter().filter(|case| case.launch == launch.id);
            if own().any(Case::has_failed) { usize::MAX } else { own().count() }
        };
        self.launches.iter().rev().max_by_key(weight).filter(|launch| weight(launch) > 0)
    }

    /// One for each of the `cases`.
    pub fn results(&self) -> Vec<TestResult> {
        let checked = self.cases.iter().filter(|it| it.index.is_some());
        let checked = checked.filter(|it| it.outcome != Outcome::Skipped);
        let checked: HashSet<_> = checked.map(Case::place).collect();
        let mut listing = Listing::default();
        for case in &self.cases {
            let is_container = case.index.is_none() && !case.is_script && !case.has_failed();
            // Otherwise a candidate could fix a file that fails to load by skipping all its tests.
            let is_idle = is_container && !checked.contains(&case.place());
            let outcome = if is_idle { Outcome::Skipped } else { case.outcome };
            // A title may hold the time of day.
            let stem = match case.name.split_once("::") {
                Some((file, title)) => format!("{file}::{}", title.replace(char::is_numeric, "")),
                None => case.name.clone(),
            };
            let result = listing.push(&case.name, &stem, outcome);
            (result.detail, result.is_container) = (case.detail.clone(), is_container);
        }
        listing.tests
    }
}
