//! What a run found, and its form on the disk.

mod files;
mod markdown;
mod page;

use std::collections::HashSet;
use std::time::Duration;

use apr_engine::{
    Behaviour, Confirmed, End, Engine, Findings, Partial, PreparedProject, Repair, SetAside,
    Suspect,
};
use apr_exec::Confinement;
use apr_mutate::Edit;
use serde::Serialize;

use crate::error::Error;
use crate::search::Tally;
use crate::settings::Settings;
use crate::strategy::Weights;

const FORMAT_VERSION: u32 = 1;
const MOST_PATCHES: usize = 10;
const MOST_SUSPECTS: usize = 100;
/// With fewer candidates than this, a search has hardly begun.
const FEW_CANDIDATES: u64 = 1000;

/// What a run found. As JSON, it is `report.json`.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the JSON format.
    pub format_version: u32,
    /// The best patch that passed the whole suite on a clean copy, if its confidence is high enough.
    pub patch: Option<Repair>,
    /// That patch, if its confidence is too low. It shows where the tests can be made to pass.
    pub lead: Option<Repair>,
    /// What will still fail the test command with that patch: a gate, or a test that is marked as
    /// expected to fail.
    pub notices: Vec<String>,
    /// The next best patches, which passed the search's tests but were not confirmed.
    pub unconfirmed: Vec<Repair>,
    /// If there is no repair, the best patch that fixes some of the targets and breaks no test.
    pub partial: Option<Partial>,
    /// The lines at which the fault most likely is, best first.
    pub suspects: Vec<Suspect>,
    /// Why the search ended.
    pub end: End,
    /// What it tried.
    #[serde(flatten)]
    pub tally: Tally,
    /// How many safe edits the stored pool gave.
    pub stored: usize,
    /// What chose the candidates.
    pub strategy: String,
    /// How many workers there were.
    pub jobs: usize,
    /// The tests that had to be fixed.
    pub targets: Vec<String>,
    /// The tests that were left out for failing by chance.
    pub flaky: Vec<String>,
    /// The failing tests that were not made targets.
    pub set_aside: Vec<SetAside>,
    /// The tests that skip themselves or are expected to fail, and so checked no patch.
    pub skipped: Vec<String>,
    /// How many tests had to go on passing.
    pub passing_tests: usize,
    /// How many statements were open to edits.
    pub statements: usize,
    /// What reported each test, or `None` if the command counted as one.
    pub runner: Option<&'static str>,
    /// How candidates ran: `forked`, `direct`, `warm-jvm`, `prebuilt` or `plain`. `None` if set-up did not end.
    pub path: Option<&'static str>,
    /// How they were confined: `namespaces`, `landlock` or `off`. `None` if set-up did not end.
    pub confinement: Option<&'static str>,
    /// Wall time in all.
    pub seconds: f64,
    /// The part of it before the first candidate.
    pub setup_seconds: f64,
    /// The part of it spent on candidates, with their builds.
    pub search_seconds: f64,
    /// How many batches of edits were built, with the attempts that the compiler refused.
    pub builds: usize,
    /// The time that they took, summed over the workers.
    pub build_seconds: f64,
    /// What the bandit learnt.
    pub weights: Weights,
    /// Whether the search was still finding edits that make a target pass.
    #[serde(skip)]
    pub(crate) was_finding: bool,
}

impl Report {
    pub(crate) fn new(settings: &Settings) -> Self {
        let strategy = format!("{:?}", settings.search.strategy).to_lowercase();
        Self {
            format_version: FORMAT_VERSION,
            strategy,
            jobs: settings.jobs.get(),
            ..Self::default()
        }
    }

    fn verdict(&self) -> &'static str {
        match (&self.patch, &self.lead) {
            (Some(_), _) => "A patch passes the tests",
            (None, Some(_)) => "No repair found, but a lead",
            (None, None) => "No repair found",
        }
    }

    fn advice(&self) -> &'static str {
        let read_it = "It passed the whole suite twice on a clean copy. That does not make it right: read it.";
        if self.patch.is_some() { read_it } else { self.why_no_repair() }
    }

    /// Why a run that found no repair ended, and what to do.
    pub fn why_no_repair(&self) -> &'static str {
        match self.end {
            _ if self.lead.is_some() => {
                "A patch passes the tests, but such patches are too often wrong. Take it as a pointer to the fault; --min-confidence 0 makes it the answer."
            }
            End::CandidateLimit => "It reached --max-candidates.",
            End::Interrupted => "It was interrupted. The same command goes on from here.",
            End::TimeLimit if self.path.is_none() => {
                "The time ran out before the search began. Raise --time-limit."
            }
            End::TimeLimit if self.was_finding || self.tally.candidates < FEW_CANDIDATES => {
                "The time ran out, and more of it may help. The same command goes on from here; or narrow --source."
            }
            End::TimeLimit => {
                "The time ran out, but the search had stopped finding leads, so more is unlikely to help."
            }
            _ => {
                "There is nothing left to try. The fix may lie outside --source, or beyond the operators."
            }
        }
    }

    pub(crate) fn describe_project(&mut self, project: &PreparedProject) {
        let PreparedProject { baseline, suspects, set_aside, .. } = project;
        self.targets = baseline.names(&baseline.targets());
        self.flaky = baseline.names(&baseline.flaky());
        self.set_aside = set_aside.clone();
        self.skipped = baseline.names(&baseline.skipped());
        self.passing_tests = baseline.passing().len();
        self.statements = suspects.quick.len() + suspects.slow.len();
        self.runner = baseline.runner();
    }

    pub(crate) fn describe_engine(&mut self, engine: &Engine) {
        let builds = engine.build_times();
        (self.builds, self.build_seconds) =
            (builds.len(), builds.iter().sum::<Duration>().as_secs_f64());
        (self.jobs, self.path) = (engine.jobs(), Some(engine.path_name()));
        self.confinement = Some(match engine.confinement() {
            Confinement::Namespaces => "namespaces",
            Confinement::Landlock => "landlock",
            Confinement::Off => "off",
        });
    }

    pub(crate) fn describe_findings(
        &mut self,
        project: &PreparedProject,
        answer: Option<Confirmed>,
        findings: &Findings,
        min_confidence: f64,
    ) -> Result<(), Error> {
        let mut passing = findings.best(MOST_PATCHES);
        self.suspects = findings.leads().suspects(project, MOST_SUSPECTS);
        let confirmed = answer.as_ref().map(|it| it.patch.clone());
        if let Some(Confirmed { patch, appraisal, notices, .. }) = answer {
            let repair = Repair::new(&project.program, &patch, &appraisal)?;
            let place =
                if repair.confidence >= min_confidence { &mut self.patch } else { &mut self.lead };
            *place = Some(repair);
            // Reports get passed around, so they show no more source than explains the answer.
            let places = patch.edits().iter().flat_map(Edit::statements);
            let near = Vec::from_iter(places.flat_map(|at| project.program.function_body(at)));
            let explains = |it: &Suspect| self.patch.is_none() || near.contains(&it.statement);
            self.suspects.iter_mut().filter(|it| !explains(it)).for_each(|it| it.text = None);
            self.notices = notices;
            passing.retain(|(other, _)| *other != patch);
        }
        passing.retain(|(_, appraisal)| !appraisal.restores_string);
        let others = passing
            .iter()
            .map(|(patch, appraisal)| Repair::new(&project.program, patch, appraisal));
        self.unconfirmed = others.collect::<Result<_, _>>()?;
        let all = Vec::from_iter(confirmed.iter().chain(passing.iter().map(|it| &it.0)));
        let behaviours =
            findings.behaviours(project, &all).into_iter().skip(confirmed.iter().count());
        for (repair, Behaviour { group, difference, .. }) in
            self.unconfirmed.iter_mut().zip(behaviours)
        {
            (repair.group, repair.difference) = (group, difference);
        }
        Ok(())
    }

    /// The best unconfirmed patch of each [group](Repair::group), but for that of a confirmed one.
    pub fn runners_up(&self) -> impl Iterator<Item = &Repair> {
        let mut shown = HashSet::<_>::from_iter(self.confirmed().map(|it| it.group));
        self.unconfirmed.iter().filter(move |it| shown.insert(it.group))
    }

    fn confirmed(&self) -> Option<&Repair> {
        self.patch.as_ref().or(self.lead.as_ref())
    }
}
