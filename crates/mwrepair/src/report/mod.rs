//! What a run found, and its form on the disk.

mod listing;
mod page;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use apr_exec::stored::JOURNALS;
use apr_exec::{Confinement, Shard};
use apr_mutate::{Appraisal, Caveat, Patch, Program, SourceFile};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::engine::{Bench, Ground};
use crate::{End, Error, Settings, Tally, Weights, out};
use listing::Listing;

const FORMAT_VERSION: u32 = 1;

/// What a run found. As JSON, it is `report.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the JSON format.
    pub format_version: u32,
    /// The best patch that passed the whole suite on a clean copy.
    pub patch: Option<Repair>,
    /// The next best patches, which passed the search's tests but were not confirmed.
    pub unconfirmed: Vec<Repair>,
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
    pub(crate) listings: Vec<Listing>,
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
            unconfirmed: Vec::new(),
            end: End::TimeLimit,
            tally: Tally::default(),
            stored: 0,
            strategy: format!("{:?}", settings.search.strategy).to_lowercase(),
            jobs: settings.jobs.get(),
            targets: Vec::new(),
            flaky: Vec::new(),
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
            listings: Vec::new(),
        }
    }

    pub(crate) fn describe(&mut self, ground: &Ground, benches: &[Bench]) {
        let builds = || benches.iter().flat_map(|bench| &bench.builds);
        (self.builds, self.build_seconds) =
            (builds().count(), builds().sum::<Duration>().as_secs_f64());
        self.listings = Listing::all(ground);
        let baseline = &ground.baseline;
        self.targets = baseline.names(&baseline.targets());
        self.flaky = baseline.names(&baseline.flaky());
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

    /// Where in `out` the report of a shard belongs. That of a whole run lies in `out` itself.
    pub fn folder(out: &Path, shard: Shard) -> PathBuf {
        if shard == Shard::WHOLE { out.into() } else { out.join(JOURNALS).join(shard.label()) }
    }

    pub(crate) fn end_of(out: &Path, shard: Shard) -> Option<End> {
        End::deserialize(read(&Self::folder(out, shard))?.get("end")?).ok()
    }

    /// Fails if [`save`](Self::save) could not write to `out`, or would overwrite a file that is not
    /// from an earlier run. It leaves nothing behind.
    pub fn check_out(out: &Path) -> Result<(), Error> {
        let earlier = read(out).filter(|report| report.get("candidates").is_some());
        let version = earlier.and_then(|report| report.get("format_version")?.as_u64());
        out::check(
            out,
            &[out::REPORT, out::PAGE, out::PATCH, out::EARLIER_PATCH],
            version.is_some(),
        )
    }

    /// Writes `report.json`, `report.html` and, for a repair, `patch.diff` into `out`, in place of
    /// earlier ones. A folder that is new or empty is made to ignore itself in git.
    pub fn save(&self, out: &Path) -> Result<(), Error> {
        Self::check_out(out)?;
        out::prepare(out)?;
        let json =
            serde_json::to_string_pretty(self).map_err(|error| out::failure(out)(error.into()))?;
        out::write(out, out::REPORT, (json + "\n").as_bytes())?;
        match &self.patch {
            Some(patch) => out::write(out, out::PATCH, &patch.diff)?,
            // It is kept, but must not pass for this run's.
            None if out.join(out::PATCH).exists() => {
                fs::rename(out.join(out::PATCH), out.join(out::EARLIER_PATCH))
                    .map_err(out::failure(out))?
            }
            None => {}
        }
        out::write(out, out::PAGE, self.to_html().as_bytes())
    }
}

fn read(out: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(out.join(out::REPORT)).ok()?).ok()
}
