//! What a run found, and its form on the disk.

mod files;
mod page;
mod suspects;

use std::fmt;
use std::time::Duration;

use apr_exec::Confinement;
use apr_mutate::{Appraisal, Caveat, Patch, Program, SourceFile};
use serde::{Serialize, Serializer};

use crate::engine::{Bench, Ground};
use crate::{End, Error, Settings, Tally, Weights, first_few};
use suspects::Suspect;

const FORMAT_VERSION: u32 = 1;

/// What a run found. As JSON, it is `report.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the JSON format.
    pub format_version: u32,
    /// The best patch that passed the whole suite on a clean copy.
    pub patch: Option<Repair>,
    /// What will still fail the test command with that patch: a gate, or a test that is marked as
    /// expected to fail.
    pub notices: Vec<String>,
    /// The next best patches, which passed the search's tests but were not confirmed.
    pub unconfirmed: Vec<Repair>,
    /// If there is no repair, the best patch that fixes some of the targets and breaks no test.
    pub partial: Option<Partial>,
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
    /// How the bandit leant.
    pub weights: Weights,
    #[serde(skip)]
    pub(crate) suspects: Vec<Suspect>,
}

/// A patch that is not a repair, since some targets still fail with it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Partial {
    /// The patch.
    #[serde(flatten)]
    pub patch: Repair,
    /// The targets that pass with it.
    pub fixed: Vec<String>,
    /// Those that do not.
    pub unfixed: Vec<String>,
}

impl fmt::Display for Partial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (fixed, all) = (self.fixed.len(), self.fixed.len() + self.unfixed.len());
        writeln!(f, "a partial patch fixes {fixed} of the {all} targets, and breaks no test:")?;
        self.patch.edits.iter().try_for_each(|edit| writeln!(f, "  {edit}"))?;
        write!(f, "still failing: {}", first_few(&self.unfixed))
    }
}

/// A failing test that a repair does not have to fix.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SetAside {
    /// Its name.
    pub test: String,
    /// Why no edit is to fix it.
    pub reason: String,
}

/// A patch, in the forms that people and tools need.
#[derive(Clone, Debug, Serialize)]
pub struct Repair {
    /// One line about each edit.
    pub edits: Vec<String>,
    /// Why it has its rank.
    pub reason: String,
    /// What puts it behind the others: `removes_behaviour`, `exits_early` or `tests_own_literal`.
    pub caveat: Option<&'static str>,
    /// A unified diff in the files' own bytes. In JSON, those that are not UTF-8 are replaced.
    #[serde(serialize_with = "as_text")]
    pub diff: Vec<u8>,
    /// Each changed file as it was, and its new bytes.
    #[serde(skip)]
    pub(crate) changes: Vec<(SourceFile, Vec<u8>)>,
}

fn as_text<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(bytes))
}

impl Repair {
    pub(crate) fn new(
        program: &Program,
        patch: &Patch,
        appraisal: &Appraisal,
    ) -> Result<Self, Error> {
        let with_original = |new: SourceFile| {
            Some((program.files().iter().find(|old| old.path == new.path)?.clone(), new.bytes))
        };
        Ok(Self {
            edits: patch.edits().iter().map(|edit| program.describe(edit)).collect(),
            reason: appraisal.to_string(),
            caveat: appraisal.caveat.map(|caveat| match caveat {
                Caveat::RemovesBehaviour => "removes_behaviour",
                Caveat::ExitsEarly => "exits_early",
                Caveat::TestsOwnLiteral => "tests_own_literal",
            }),
            diff: program.diff(patch)?,
            changes: program.apply(patch)?.into_iter().filter_map(with_original).collect(),
        })
    }
}

impl Report {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            patch: None,
            notices: Vec::new(),
            unconfirmed: Vec::new(),
            partial: None,
            end: End::TimeLimit,
            tally: Tally::default(),
            stored: 0,
            strategy: format!("{:?}", settings.search.strategy).to_lowercase(),
            jobs: settings.jobs.get(),
            targets: Vec::new(),
            flaky: Vec::new(),
            set_aside: Vec::new(),
            skipped: Vec::new(),
            passing_tests: 0,
            statements: 0,
            runner: None,
            path: None,
            confinement: None,
            seconds: 0.0,
            setup_seconds: 0.0,
            search_seconds: 0.0,
            builds: 0,
            build_seconds: 0.0,
            weights: Weights::default(),
            suspects: Vec::new(),
        }
    }

    pub(crate) fn describe(&mut self, ground: &Ground, benches: &[Bench], answer: Option<&Patch>) {
        let builds = || benches.iter().flat_map(|bench| &bench.builds);
        (self.builds, self.build_seconds) =
            (builds().count(), builds().sum::<Duration>().as_secs_f64());
        self.jobs = benches.len();
        let notices = benches.iter().filter_map(|bench| bench.notices.get(&answer?.id()));
        self.notices = notices.flatten().cloned().collect();
        self.suspects = Suspect::best(ground, answer);
        let baseline = &ground.baseline;
        self.targets = baseline.names(&baseline.targets());
        self.flaky = baseline.names(&baseline.flaky());
        self.set_aside = ground.set_aside.clone();
        self.skipped = baseline.names(&baseline.skipped());
        self.passing_tests = baseline.passing().len();
        self.statements = ground.suspects.iter().map(Vec::len).sum();
        self.runner = baseline.runner();
        self.path = Some(baseline.path(ground.start));
        self.confinement = Some(match ground.confinement {
            Confinement::Namespaces => "namespaces",
            Confinement::Landlock => "landlock",
            Confinement::Off => "off",
        });
    }
}
