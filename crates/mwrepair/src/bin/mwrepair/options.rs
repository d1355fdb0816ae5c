//! The command line and `mwrepair.toml`, resolved once into settings.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use mwrepair::apr_exec::Confinement;
use mwrepair::{Operators, Report, Settings, SizePolicy, Strategy};
use serde::Deserialize;

use crate::advice::Failure;
use crate::guess;
use crate::terminal::Terminal;

const CONFIG: &str = "mwrepair.toml";
const DEFAULT_OUT: &str = "mwrepair.out";
const MOST_JOBS: usize = 1024;

#[derive(Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    /// Runs the tests [default: guessed for Cargo, pytest, CMake, Make, Maven and Gradle]
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// Builds the project [default: none, unless --test is guessed too]
    #[arg(long, value_name = "CMD")]
    build: Option<String>,
    /// A file or folder that may be edited [default: all but the tests]
    #[arg(long, value_name = "PATH")]
    source: Vec<PathBuf>,
    /// A file or folder that may not be edited
    #[arg(long, value_name = "PATH")]
    exclude: Vec<PathBuf>,
    /// A failing test to fix; the others may go on failing [default: all that fail]
    #[arg(long, value_name = "TEST")]
    target: Vec<String>,
    /// Seeds the choice of probes [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many candidates run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Wall time for set-up and search [default: 600]
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<NonZeroU64>,
    /// Stop after this many candidates
    #[arg(long, value_name = "N")]
    max_candidates: Option<u64>,
    /// Search on to the limits, instead of stopping soon after the first patch
    #[arg(long)]
    keep_going: bool,
    /// Where the report and the patch are written [default: mwrepair.out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write the patch into the project, unless its files have changed meanwhile
    #[arg(long)]
    apply: bool,
    /// Whether edits are combined [default: mwu]
    #[arg(long)]
    strategy: Option<Strategy>,
    /// Which edits to try [default: all]
    #[arg(long)]
    operators: Option<Operators>,
    /// What chooses how many edits a probe holds [default: density]
    #[arg(long, value_name = "NAME")]
    policy: Option<SizePolicy>,
    /// Do not learn conditions from how the tests run
    #[arg(long)]
    no_conditions: bool,
    /// Do not archive and cross partial repairs
    #[arg(long)]
    no_archive: bool,
    /// Build each candidate and run the whole test command, with no shortcut
    #[arg(long)]
    plain: bool,
    /// How long the unedited tests may print nothing before they count as hung [default: 60, or a
    /// tenth of the time limit if that is less]
    #[arg(long, value_name = "SECONDS")]
    test_timeout: Option<NonZeroU64>,
    /// The memory that one build or test run may use [default: 4096]
    #[arg(long, value_name = "MIB")]
    memory_limit: Option<NonZeroU64>,
    /// A folder outside the project that the commands need to write (command line only)
    #[arg(long, value_name = "PATH")]
    #[serde(skip)]
    writable: Vec<PathBuf>,
    /// Run candidates with all your rights; they may delete your files (command line only)
    #[arg(long)]
    #[serde(skip)]
    no_sandbox: bool,
}

/// All that one run needs.
pub struct Run {
    pub settings: Settings,
    pub seed: u64,
    pub out: PathBuf,
    pub apply: bool,
}

impl Options {
    pub fn resolve(self, dir: &Path, terminal: &Terminal) -> Result<Run, Failure> {
        if !dir.is_dir() {
            return Err(Failure::new(
                format!("{} is not a folder", dir.display()),
                "name the project's folder as DIR",
            ));
        }
        let file = Self::read(&dir.join(CONFIG))?;
        let mut build = self.build.or(file.build);
        let test = match self.test.or(file.test) {
            Some(test) => test,
            None => guess::commands(dir, &mut build, terminal)?,
        };
        if test.trim().is_empty() {
            return Err(Failure::new(
                "no test found: the test command is empty",
                "give the command that runs the tests with --test",
            ));
        }
        let out = dir.join(self.out.or(file.out).unwrap_or_else(|| DEFAULT_OUT.into()));
        Report::check_out(&out)?; // better now than after the search

        let mut settings = Settings::new(dir, test);
        settings.sources = either(self.source, file.source);
        settings.excluded = either(self.exclude, file.exclude);
        settings.targets = either(self.target, file.target);
        settings.jobs = self.jobs.or(file.jobs).unwrap_or(settings.jobs);
        if settings.jobs.get() > MOST_JOBS {
            return Err(Failure::new(
                format!("there can be at most {MOST_JOBS} jobs"),
                "lower --jobs",
            ));
        }
        settings.time_limit =
            self.time_limit.or(file.time_limit).map_or(settings.time_limit, seconds);
        settings.operators = self.operators.or(file.operators).unwrap_or_default();
        settings.plain = self.plain || file.plain;
        settings.search.strategy = self.strategy.or(file.strategy).unwrap_or_default();
        settings.search.policy = self.policy.or(file.policy).unwrap_or_default();
        settings.search.max_candidates = self.max_candidates.or(file.max_candidates);
        settings.search.keep_going = self.keep_going || file.keep_going;
        settings.search.conditions = !(self.no_conditions || file.no_conditions);
        settings.search.archive = !(self.no_archive || file.no_archive);

        let project = &mut settings.project;
        project.build = build;
        project.left_out = vec![DEFAULT_OUT.into()];
        project.writable = self.writable;
        project.confinement = self.no_sandbox.then_some(Confinement::Off);
        let silence =
            (settings.time_limit / 10).clamp(Duration::from_secs(5), project.limits.silence);
        project.limits.silence = self.test_timeout.or(file.test_timeout).map_or(silence, seconds);
        if let Some(mebibytes) = self.memory_limit.or(file.memory_limit) {
            project.limits.memory = mebibytes.get().saturating_mul(1 << 20);
        }
        Ok(Run {
            settings,
            seed: self.seed.or(file.seed).unwrap_or(0),
            out,
            apply: self.apply || file.apply,
        })
    }

    fn read(path: &Path) -> Result<Self, Failure> {
        let failure = |cause: &dyn std::fmt::Display, next| {
            Failure::new(format!("{}: {}", path.display(), cause.to_string().trim_end()), next)
        };
        match fs::read_to_string(path) {
            Ok(text) => toml::from_str(&text).map_err(|error| {
                failure(
                    &error,
                    "correct that line; the keys are the options of `mwrepair repair --help`",
                )
            }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(failure(&error, "make it a readable file, saved as UTF-8")),
        }
    }
}

fn either<T>(given: Vec<T>, stored: Vec<T>) -> Vec<T> {
    if given.is_empty() { stored } else { given }
}

fn seconds(count: NonZeroU64) -> Duration {
    Duration::from_secs(count.get())
}
