//! What one run of a test program says of its cases.

use std::collections::{HashMap, HashSet};

use crate::results::Outcome;

#[derive(Debug, Default)]
pub(super) struct Report {
    /// Those that it names. Most reports only count the cases that pass.
    pub cases: Vec<Case>,
    /// `None` if the program ended early.
    pub summary: Option<Summary>,
}

#[derive(Debug)]
pub(super) struct Case {
    pub name: String,
    /// A case that crashed, or never ended, is missing.
    pub outcome: Outcome,
    /// Where it first failed.
    pub place: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Summary {
    /// With those that skipped themselves.
    pub ran: usize,
    pub failed: usize,
    pub skipped: usize,
}

/// The report to which the next line belongs. A summary ends one.
pub(super) fn open_report(reports: &mut Vec<Report>) -> &mut Report {
    if reports.last().is_none_or(|last| last.summary.is_some()) {
        reports.push(Report::default());
    }
    let last = reports.len() - 1;
    &mut reports[last]
}

/// A long name may be printed on several lines.
fn key(name: &str) -> String {
    name.split_whitespace().collect()
}

impl Report {
    /// Notes what a case has done, at a `place` or nowhere. A later note overrides an earlier one.
    pub fn note(&mut self, name: &str, outcome: Outcome, place: &str) {
        match self.cases.last_mut().filter(|last| last.name == name) {
            Some(last) if last.place.is_empty() => {
                (last.outcome, last.place) = (outcome, place.into())
            }
            Some(last) => last.outcome = outcome,
            None => self.cases.push(Case { name: name.into(), outcome, place: place.into() }),
        }
    }

    /// Its summary, unless a crash has cut the run short.
    pub fn totals(&self) -> Option<Summary> {
        self.summary.filter(|_| self.cases.iter().all(|case| case.outcome != Outcome::Missing))
    }

    /// Whether it shows that some case ran, and that none failed.
    pub fn is_pass(&self) -> bool {
        self.totals().is_some_and(|it| it.failed == 0 && it.ran > it.skipped)
    }

    /// The outcome and the detail of each of `names`, which are all the cases that should have run.
    /// One that is not named has passed only if the summary accounts for all.
    pub fn of_cases(&self, names: &[&str]) -> Vec<(Outcome, String)> {
        let found = self.named(names);
        let count = |outcome| found.iter().flatten().filter(|it| it.outcome == outcome).count();
        let is_whole = self.totals().is_some_and(|it| {
            it.ran == names.len()
                && count(Outcome::Failed) >= it.failed
                && count(Outcome::Skipped) >= it.skipped
        });
        let otherwise = if is_whole { Outcome::Passed } else { Outcome::Missing };
        found.iter().map(|case| case.map_or((otherwise, String::new()), Case::result)).collect()
    }

    /// Likewise of the cases that it names, each once.
    pub fn of_named_cases(&self) -> impl Iterator<Item = (&str, (Outcome, String))> {
        let mut seen = HashSet::new();
        self.cases.iter().filter(move |it| seen.insert(&it.name)).map(|it| (&*it.name, it.result()))
    }

    /// Likewise of a run that was to have only one, though the filter may let namesakes in.
    pub fn of_only_case(&self, name: &str, has_succeeded: bool) -> (Outcome, String) {
        let outcome = match (self.named(&[name])[0], self.totals()) {
            (Some(case), _) if case.outcome != Outcome::Passed => return case.result(),
            (_, Some(totals)) if totals.ran == 0 => Outcome::Missing,
            (_, Some(totals)) if has_succeeded || totals.ran > 1 && totals.failed > 0 => {
                Outcome::Passed
            }
            (_, Some(_)) => Outcome::Failed,
            (_, None) => Outcome::Missing,
        };
        (outcome, String::new())
    }

    /// Whether the outcomes of these cases can be told from it, as far as it got.
    pub fn fits(&self, names: &[&str], has_succeeded: bool) -> bool {
        let Some(totals) = self.totals() else { return !has_succeeded };
        let failed =
            self.named(names).into_iter().flatten().filter(|it| it.outcome == Outcome::Failed);
        let mut distinct = Vec::from_iter(failed.map(|it| &it.name));
        distinct.dedup();
        self.of_cases(names).iter().all(|it| it.0 != Outcome::Missing)
            && distinct.len() <= totals.failed
            && has_succeeded == (totals.failed == 0)
    }

    /// Of namesakes, the one that did worst.
    fn named(&self, names: &[&str]) -> Vec<Option<&Case>> {
        let mut by_key: HashMap<String, &Case> = HashMap::new();
        // A case that is marked to fail is printed as a failure too.
        let has_no_failure = self.totals().is_some_and(|it| it.failed == 0);
        for case in self.cases.iter().filter(|it| !has_no_failure || it.outcome != Outcome::Failed)
        {
            let known = by_key.entry(key(&case.name)).or_insert(case);
            if matches!(known.outcome, Outcome::Passed | Outcome::Skipped)
                && case.outcome != Outcome::Passed
            {
                *known = case;
            }
        }
        names.iter().map(|name| by_key.get(&key(name)).copied()).collect()
    }
}

impl Case {
    fn result(&self) -> (Outcome, String) {
        (
            self.outcome,
            if self.outcome == Outcome::Failed { self.place.clone() } else { String::new() },
        )
    }
}
