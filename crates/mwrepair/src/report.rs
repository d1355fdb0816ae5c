//! What a run found, and its form on the disk.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use apr_exec::Confinement;
use apr_mutate::{Appraisal, Caveat, Patch, Program, SourceFile};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::engine::{Bench, Ground};
use crate::{End, Error, Settings, Strategy, Tally};

const FORMAT_VERSION: u32 = 1;
const REPORT_FILE: &str = "report.json";
const PATCH_FILE: &str = "patch.diff";
const EARLIER_FILE: &str = "earlier.diff";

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
    /// Whether edits were combined.
    pub strategy: Strategy,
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
    /// How many images were built, with the attempts that the compiler refused.
    pub builds: usize,
    /// The time that they took, summed over the workers.
    pub build_seconds: f64,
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
            strategy: settings.search.strategy,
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
        }
    }

    pub(crate) fn describe(&mut self, ground: &Ground, benches: &[Bench]) {
        let builds = || benches.iter().flat_map(|bench| &bench.builds);
        (self.builds, self.build_seconds) =
            (builds().count(), builds().sum::<Duration>().as_secs_f64());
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

    /// Fails if [`save`](Self::save) could not write to `out`, or would overwrite a file that is not
    /// from an earlier run. It leaves nothing behind.
    pub fn check_out(out: &Path) -> Result<(), Error> {
        let earlier = fs::read(out.join(REPORT_FILE))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let is_ours = earlier.is_some_and(|report| {
            ["format_version", "candidates"].iter().all(|key| report.get(key).is_some())
        });
        let mut files =
            [REPORT_FILE, PATCH_FILE, EARLIER_FILE].map(|name| out.join(name)).into_iter();
        if let Some(foreign) = files.find(|file| !is_ours && file.exists()) {
            return Err(Error::ForeignOutput(foreign));
        }
        let nearest = out.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(nearest)
            .map(drop)
            .map_err(|source| Error::Output { path: out.to_owned(), source })
    }

    /// Writes `report.json` and, for a repair, `patch.diff` into `out`, in place of earlier ones.
    /// A folder that is new or empty is made to ignore itself in git.
    pub fn save(&self, out: &Path) -> Result<(), Error> {
        Self::check_out(out)?;
        let write = |name: &str, bytes: &[u8]| {
            let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
            let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(out)?;
            file.write_all(bytes)?;
            file.persist(out.join(name)).map(drop).map_err(io::Error::from)
        };
        let save = || {
            fs::create_dir_all(out)?;
            if fs::read_dir(out)?.next().is_none() {
                write(".gitignore", b"*\n")?;
            }
            write(REPORT_FILE, format!("{}\n", serde_json::to_string_pretty(self)?).as_bytes())?;
            match &self.patch {
                Some(patch) => write(PATCH_FILE, &patch.diff)?,
                // It is kept, but must not pass for this run's.
                None if out.join(PATCH_FILE).exists() => {
                    fs::rename(out.join(PATCH_FILE), out.join(EARLIER_FILE))?
                }
                None => {}
            }
            Ok(())
        };
        save().map_err(|source| Error::Output { path: out.to_owned(), source })
    }
}
