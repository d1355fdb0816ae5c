//! The command line and `mwrepair.toml`, resolved once into settings.

use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use mwrepair::apr_engine::{self, OutFolder, other_language};
use mwrepair::apr_exec::{Confinement, JobArray, Project, Shard, quote};
use mwrepair::{OUT_FILES, Operators, Settings, SizePolicy, StrategyKind};
use serde::Deserialize;

use crate::advice::Failure;
use crate::check::read_diff;
use crate::model;
use crate::terminal::Terminal;

const CONFIG: &str = "mwrepair.toml";
const DEFAULT_OUT: &str = "mwrepair.out";
const MOST_JOBS: usize = 1024;
/// A process that only waits for Slurm may be on a login node.
const JOBS_WHILE_WAITING: NonZeroUsize = NonZeroUsize::new(2).unwrap();

/// What every command that runs tests takes.
#[derive(clap::Args)]
pub struct ProjectOptions {
    /// The project
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Runs the tests [default: guessed from the project's files]
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// Builds the project [default: none, unless --test is guessed too]
    #[arg(long, value_name = "CMD")]
    build: Option<String>,
    /// Starts a database or another server for the tests, inside their sandbox, and leaves it running
    #[arg(long, value_name = "CMD")]
    service: Option<String>,
    /// A file or folder that may be edited [default: all but the tests]
    #[arg(long, value_name = "PATH")]
    source: Vec<PathBuf>,
    /// A file or folder that may not be edited
    #[arg(long, value_name = "PATH")]
    exclude: Vec<PathBuf>,
    /// Seeds every random choice [default: 0, or that of the pool]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many candidates run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Wall time, with set-up [default: 600]
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<NonZeroU64>,
    /// Where results and the pool are kept [default: mwrepair.out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Which edits to try [default: all]
    #[arg(long)]
    operators: Option<Operators>,
    /// Build each candidate and run the whole test command, with no shortcut
    #[arg(long)]
    plain: bool,
    /// Do not use the uncommitted work and the last few commits to find the fault
    #[arg(long)]
    no_history: bool,
    /// Neither keep the set-up for a later run, nor use one that was kept
    #[arg(long)]
    no_cache: bool,
    /// How long the unedited tests may print nothing before they count as hung [default: 60, or a
    /// tenth of the time limit if that is less]
    #[arg(long, value_name = "SECONDS")]
    test_timeout: Option<NonZeroU64>,
    /// The memory that one build or test run may use [default: 4096]
    #[arg(long, value_name = "MIB")]
    memory_limit: Option<NonZeroU64>,
    /// A folder outside the project that the commands need to write (command line only)
    #[arg(long, value_name = "PATH")]
    writable: Vec<PathBuf>,
    /// Run candidates with all your rights; they may delete your files (command line only)
    #[arg(long)]
    no_sandbox: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SearchOptions {
    /// A failing test to fix; the others may go on failing [default: all that fail]
    #[arg(long, value_name = "TEST")]
    target: Vec<String>,
    /// A diff that is nearly right, to minimise and mend. This path is not relative to DIR
    /// (command line only)
    #[arg(long, value_name = "FILE")]
    hint: Vec<PathBuf>,
    /// Stop after this many candidates
    #[arg(long, value_name = "N")]
    max_candidates: Option<u64>,
    /// Search on to the limits, instead of stopping soon after the first patch
    #[arg(long)]
    keep_going: bool,
    /// Show a patch that is less likely than this to be right only as a lead; 0 takes any patch that
    /// passes [default: 0.5]
    #[arg(long, value_name = "P")]
    min_confidence: Option<Share>,
    /// Write the patch into the project, unless its files have changed meanwhile (command line only)
    #[arg(long)]
    apply: bool,
    /// What chooses the candidates [default: mwu]
    #[arg(long)]
    strategy: Option<StrategyKind>,
    /// What chooses how many edits a probe holds [default: density, or standard for figure6]
    #[arg(long, value_name = "NAME")]
    policy: Option<SizePolicy>,
    /// Do not build on partial repairs
    #[arg(long)]
    no_archive: bool,
    /// Do not use the stored pool
    #[arg(long)]
    no_pool: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Several machines")]
pub struct ShareOptions {
    /// Do only part K of N, and write it to a file of its own. The same command with no --shard
    /// merges the files that it finds
    #[arg(long, value_name = "K/N", env = "APR_SHARD", hide_env = true)]
    pub shard: Option<Shard>,
    /// Run N shards as a Slurm job array, wait, and merge them
    #[arg(long, value_name = "N")]
    slurm: Option<NonZeroU32>,
    /// An argument for sbatch, as in --sbatch=--partition=short
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, requires = "slurm")]
    sbatch: Vec<OsString>,
}

/// `mwrepair.toml`. It comes with the project, so it cannot loosen confinement, submit jobs, change
/// the source, ask a model or send output elsewhere.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    test: Option<String>,
    build: Option<String>,
    service: Option<String>,
    source: Vec<PathBuf>,
    exclude: Vec<PathBuf>,
    seed: Option<u64>,
    jobs: Option<NonZeroUsize>,
    time_limit: Option<NonZeroU64>,
    out: Option<PathBuf>,
    operators: Option<Operators>,
    plain: bool,
    no_history: bool,
    no_cache: bool,
    test_timeout: Option<NonZeroU64>,
    memory_limit: Option<NonZeroU64>,
    target: Vec<String>,
    max_candidates: Option<u64>,
    keep_going: bool,
    min_confidence: Option<Share>,
    apply: bool,
    strategy: Option<StrategyKind>,
    policy: Option<SizePolicy>,
    no_archive: bool,
    no_pool: bool,
    pub size: Option<NonZeroUsize>,
}

impl Config {
    pub fn read(dir: &Path) -> Result<Self, Failure> {
        if !dir.is_dir() {
            return Err(Failure::new(
                format!("{} is not a folder", dir.display()),
                "name the project's folder as DIR",
            ));
        }
        let path = dir.join(CONFIG);
        let failure = |cause: &dyn std::fmt::Display, next| {
            Failure::new(format!("{}: {}", path.display(), cause.to_string().trim_end()), next)
        };
        match fs::read_to_string(&path) {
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

    pub fn out(&self, dir: &Path, given: Option<&Path>) -> Result<PathBuf, Failure> {
        let out = dir.join(given.or(self.out.as_deref()).unwrap_or(DEFAULT_OUT.as_ref()));
        if given.is_none() {
            OutFolder(&out).check_is_inside(dir, OUT_FILES)?;
        }
        Ok(out)
    }
}

/// All that one run needs.
pub struct Invocation {
    pub settings: Settings,
    pub seed: Option<u64>,
    pub out: PathBuf,
    pub apply: bool,
    pub file: Config,
}

impl ProjectOptions {
    /// The output folder, as far as it can be told even if the options are at fault.
    pub fn out(&self) -> Option<PathBuf> {
        Config::read(&self.dir).unwrap_or_default().out(&self.dir, self.out.as_deref()).ok()
    }

    pub fn has_time_limit(&self) -> bool {
        self.time_limit.or(Config::read(&self.dir).unwrap_or_default().time_limit).is_some()
    }

    pub fn resolve(self, terminal: &Terminal) -> Result<Invocation, Failure> {
        let (dir, file) = (&self.dir, Config::read(&self.dir)?);
        let mut build = self.build.or(file.build.clone());
        let test = match self.test.or(file.test.clone()) {
            Some(test) => test,
            None => guess(dir, &mut build, terminal)?,
        };
        if test.trim().is_empty() {
            return Err(Failure::new(
                "no test found: the test command is empty",
                "give the command that runs the tests with --test",
            ));
        }
        let (mut settings, out) = (Settings::new(dir, test), file.out(dir, self.out.as_deref())?);
        settings.out = Some(out.clone());
        settings.sources = either(self.source, &file.source);
        settings.excluded = either(self.exclude, &file.exclude);
        // Not every cluster binds a task to its cores.
        let allotted = env::var("SLURM_CPUS_ON_NODE").ok().and_then(|count| count.parse().ok());
        let cores = allotted.map_or(settings.jobs, |allotted| settings.jobs.min(allotted));
        settings.jobs = self.jobs.or(file.jobs).unwrap_or(cores);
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
        settings.uses_history = !(self.no_history || file.no_history);
        settings.cache = cache_folder().filter(|_| !(self.no_cache || file.no_cache));
        settings.guesses_endless_loops = self.test_timeout.or(file.test_timeout).is_none();

        let time_limit = settings.time_limit;
        let project = &mut settings.project;
        project.build = build;
        project.service = self.service.or(file.service.clone());
        project.left_out = vec![DEFAULT_OUT.into()];
        project.writable = self.writable;
        project.hidden_variables = model::key().map(|key| key.holders()).unwrap_or_default();
        project.confinement = self.no_sandbox.then_some(Confinement::Off);
        let silence = (time_limit / 10).clamp(Duration::from_secs(5), project.limits.silence);
        project.limits.silence = self.test_timeout.or(file.test_timeout).map_or(silence, seconds);
        if let Some(mebibytes) = self.memory_limit.or(file.memory_limit) {
            project.limits.memory = mebibytes.get().saturating_mul(1 << 20);
        }
        Ok(Invocation { settings, seed: self.seed.or(file.seed), out, apply: false, file })
    }
}

impl Invocation {
    pub fn aim_at(mut self, targets: Vec<String>) -> Self {
        self.settings.targets = either(targets, &self.file.target);
        self
    }

    pub fn search(mut self, given: SearchOptions) -> Result<Self, Failure> {
        if self.file.apply && !given.apply {
            return Err(Failure::new(
                format!("{CONFIG} sets `apply`, but only the command line may change your files"),
                "remove that line, and pass --apply if you want the patch written",
            ));
        }
        let (file, search) = (&self.file, &mut self.settings.search);
        search.strategy = given.strategy.or(file.strategy).unwrap_or_default();
        let is_papers = search.strategy == StrategyKind::Figure6;
        let usual = if is_papers { SizePolicy::Standard } else { SizePolicy::default() };
        search.policy = given.policy.or(file.policy).unwrap_or(usual);
        search.max_candidates = given.max_candidates.or(file.max_candidates);
        search.keep_going = given.keep_going || file.keep_going;
        search.archive = !(given.no_archive || file.no_archive);
        let least = given.min_confidence.or(file.min_confidence);
        self.settings.min_confidence = least.map_or(Settings::MIN_CONFIDENCE, |it| it.0);
        self.settings.uses_pool = !(given.no_pool || file.no_pool);
        self.apply = given.apply;
        if !given.hint.is_empty() && self.settings.search.strategy != StrategyKind::Mwu {
            return Err(Failure::new(
                "only the default strategy takes hints",
                "leave out --strategy",
            ));
        }
        for path in given.hint {
            let name = path.display().to_string();
            let text = read_diff(&path).map_err(|error| {
                Failure::new(
                    format!("cannot read {name}: {error}"),
                    "give --hint the path of a diff",
                )
            })?;
            self.settings.hints.push((name, text));
        }
        Ok(self.aim_at(given.target))
    }

    pub fn share(
        mut self,
        ShareOptions { shard, slurm, sbatch }: ShareOptions,
    ) -> Result<Self, Failure> {
        self.settings.shard = shard.unwrap_or(Shard::WHOLE);
        match (slurm, shard) {
            // Each task gets this very command line, and a shard. Only the process that waits applies.
            (Some(_), Some(_)) => self.apply = false,
            (Some(tasks), None) => {
                let program = env::current_exe().map_err(|error| {
                    Failure::new(
                        format!("cannot find this program's own file: {error}"),
                        "submit the shards yourself, with --shard",
                    )
                })?;
                let command = [program.into()].into_iter().chain(env::args_os().skip(1)).collect();
                self.settings.slurm = Some(JobArray { command, tasks, options: sbatch });
                self.settings.jobs = self.settings.jobs.min(JOBS_WHILE_WAITING);
            }
            (None, _) => {}
        }
        Ok(self)
    }
}

/// Returns the test command, and fills in `build` if it is needed and not given.
fn guess(dir: &Path, build: &mut Option<String>, terminal: &Terminal) -> Result<String, Failure> {
    let Some(guessed) = Project::guess(dir) else {
        if let Some(language) = other_language(dir) {
            return Err(apr_engine::Error::OtherLanguage(language).into());
        }
        let cause = format!(
            "no test found: the files in {} do not show a known way to run tests",
            dir.display()
        );
        return Err(Failure::new(cause, "give the command that runs the tests with --test"));
    };
    *build = build.take().or(guessed.build);
    let built =
        build.as_ref().map(|build| format!("--build {} ", quote(build))).unwrap_or_default();
    terminal.say(&format!("using {built}--test {}", quote(&guessed.test)));
    Ok(guessed.test)
}

fn either<T: Clone>(given: Vec<T>, stored: &[T]) -> Vec<T> {
    if given.is_empty() { stored.into() } else { given }
}

fn seconds(count: NonZeroU64) -> Duration {
    Duration::from_secs(count.get())
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Share(f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0)
            .contains(&number)
            .then_some(Self(number))
            .ok_or("it must be a number from 0 to 1, such as 0.5")
    }
}

impl std::str::FromStr for Share {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().unwrap_or(f64::NAN).try_into()
    }
}

fn cache_folder() -> Option<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    Some(named.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("mwrepair"))
}
