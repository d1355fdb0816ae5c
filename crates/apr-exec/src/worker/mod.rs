//! One private copy, and the builds and test commands that run in it.

mod fork;

use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::board::Board;
use crate::error::{Context, Result};
use crate::lore::Role;
use crate::runner::{self, Evidence, Reported, Runner, pytest};
use crate::sandbox::{Bounds, Cell, Ending, Finished};
use crate::server::Server;
use crate::suite::{Observation, Run};
use crate::tree::{Checkpoint, Keep, Tree};
use crate::workspace::Shared;
use crate::{Baseline, Candidate, Error, File, Limits, Monitor, Part, Start, TestId};

/// pytest's status when it finds no test.
const NOTHING_COLLECTED: Ending = Ending::Exited(5);

/// A private copy of the project, in which one candidate runs at a time.
///
/// Nothing that a candidate leaves, file or process, reaches the next.
#[derive(Debug)]
pub struct Worker {
    warm: Option<Server>,
    fresh: Option<Server>,
    /// Whether fresh forks show the targets as the whole suite does, once that has been tried.
    fresh_is_faithful: Option<bool>,
    tree: Tree,
    /// The unedited project, built.
    built: Option<Checkpoint>,
    image: Option<Checkpoint>,
    /// The longest that building has taken, in the build command or the test command.
    compiling: Duration,
    board: Board,
    cell: Cell,
    dir: PathBuf,
    shared: Arc<Shared>,
}

/// What a confined command did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Its status as a shell gives it, or `None` if it was killed for breaking a limit.
    pub status: Option<i32>,
    /// Its standard output and error, interleaved.
    pub text: Vec<u8>,
}

/// What came of [`Worker::load`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// Whether the image built and its tests started.
    pub works: bool,
    /// What the commands printed, with the compiler's diagnostics.
    pub output: Vec<u8>,
}

/// One run of the test command.
#[derive(Debug)]
pub(crate) struct Command {
    pub finished: Finished,
    records: Vec<u8>,
}

impl Command {
    pub fn with_evidence<T>(&self, read: impl FnOnce(&Evidence) -> T) -> T {
        read(&Evidence {
            output: &runner::plain_text(&self.finished.output),
            records: &self.records,
        })
    }

    pub fn runner(&self) -> Option<&'static dyn Runner> {
        self.with_evidence(runner::recognise)
    }

    pub fn read(&self, runner: Option<&dyn Runner>) -> Vec<Reported> {
        runner
            .map(|runner| self.with_evidence(|evidence| runner.read(evidence)))
            .unwrap_or_default()
    }

    /// Whether a run with no results found no test, rather than crashing before the first.
    pub fn ended_in_order(&self) -> bool {
        matches!(self.finished.ending, Ending::Exited(0 | 4) | NOTHING_COLLECTED)
    }
}

impl Worker {
    pub(crate) fn new(shared: Arc<Shared>, dir: PathBuf, cell: Cell) -> Result<Self> {
        Ok(Self {
            warm: None,
            fresh: None,
            fresh_is_faithful: None,
            tree: Tree::new(cell.root.clone(), shared.store.clone(), true),
            built: None,
            image: None,
            compiling: Duration::ZERO,
            board: Board::create(dir.join("board"))?,
            cell,
            dir,
            shared,
        })
    }

    /// Where this worker's image finds its board. See [`Monitor`].
    pub fn board_path(&self) -> &Path {
        &self.board.path
    }

    /// Runs any shell text, confined, in a clean copy with `files` written over it.
    ///
    /// ```
    /// use apr_exec::{Project, Workspace};
    ///
    /// let dir = tempfile::tempdir()?;
    /// std::fs::write(dir.path().join("precious"), "kept")?;
    /// let mut worker = Workspace::open(Project::new(dir.path(), "true"))?.worker()?;
    /// assert_eq!(worker.shell("rm precious", &[])?.status, Some(0));
    /// assert_eq!(worker.shell("cat precious", &[])?.text, b"kept");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn shell(&mut self, command: &str, files: &[File]) -> Result<Output> {
        self.tree.restore(&self.shared.snapshot, files)?;
        let process =
            self.shared.sandbox.spawn(&self.cell, command, &self.shared.environment, &[])?;
        let finished = process.finish(self.patient_bounds())?;
        let status = match finished.ending {
            Ending::Exited(status) => Some(status),
            Ending::CutShort => None,
        };
        Ok(Output { status, text: finished.output })
    }

    /// Builds the *image*: the project with `files` written over it, on which every start but
    /// [`Start::Build`] runs. It replaces the image before it, unless its build fails.
    ///
    /// The test command is then started once, under `monitor`, because it may compile too.
    pub fn load(
        &mut self,
        baseline: &Baseline,
        files: &[File],
        board_len: usize,
        monitor: &mut dyn Monitor,
    ) -> Result<Loaded> {
        (self.warm, self.fresh) = (None, None);
        let built = self.built()?;
        self.tree.restore(&built, files)?;
        self.board.resize(board_len)?;
        self.board.arm(Part::Whole, &mut ())?; // a build may run what it has built
        let started = Instant::now();
        if let Some(failed) = self.build(Duration::MAX)? {
            return Ok(Loaded { works: false, output: failed.output });
        }
        self.image = Some(self.tree.checkpoint(Keep::All)?);
        let mut loaded = Loaded { works: true, output: Vec::new() };
        let is_warm =
            baseline.start == Start::Warm && self.start_server(baseline, Start::Warm, monitor)?;
        if !is_warm {
            let image = self.image()?;
            self.tree.restore(&image, &[])?;
            self.board.arm(Part::Whole, monitor)?;
            let command = self.test(self.image_bounds(baseline), true)?;
            let run = baseline.interpret(&command, Start::Command);
            let passed = baseline.lore().with_role(Role::Passing);
            loaded.works =
                passed.is_empty() || passed.iter().any(|test| run.tests[test.0].passed());
            loaded.output = command.finished.output;
            self.image = Some(self.tree.checkpoint(Keep::Compiled)?);
        }
        self.compiling = self.compiling.max(started.elapsed());
        Ok(loaded)
    }

    /// Where commands see this worker's copy.
    pub(crate) fn project_dir(&self) -> &Path {
        self.shared.sandbox.project_dir(&self.cell)
    }

    pub(crate) fn limits(&self) -> Limits {
        self.shared.project.limits
    }

    /// The bounds on a run that nothing is known about.
    fn patient_bounds(&self) -> Bounds {
        Bounds {
            total: Duration::MAX,
            silence: self.limits().silence,
            output: self.limits().output,
        }
    }

    /// The bounds on the first run of an image, which may have to compile all of it.
    fn image_bounds(&self, baseline: &Baseline) -> Bounds {
        let usual = baseline.command_bounds(self.compiling, 1);
        let spare = self.limits().silence / if baseline.hangs() { 10 } else { 1 };
        let output = if baseline.hangs() { usual.output } else { self.limits().output };
        Bounds { total: Duration::MAX, silence: usual.silence.saturating_add(spare), output }
    }

    fn built(&mut self) -> Result<Checkpoint> {
        if let Some(built) = &self.built {
            return Ok(built.clone());
        }
        self.tree.restore(&self.shared.snapshot, &[])?;
        let started = Instant::now();
        if let Some(failed) = self.build(Duration::MAX)? {
            return Err(Error::BuildFails { output: failed.tail() });
        }
        self.compiling = started.elapsed();
        Ok(self.built.insert(self.tree.checkpoint(Keep::All)?).clone())
    }

    /// The unedited project stands in until an image is loaded.
    fn image(&mut self) -> Result<Checkpoint> {
        self.image.clone().map_or_else(|| self.built(), Ok)
    }

    /// Runs the build command, if there is one. Returns its output if it fails.
    fn build(&mut self, total: Duration) -> Result<Option<Finished>> {
        let Shared { project, sandbox, environment, .. } = &*self.shared;
        let Some(command) = &project.build else { return Ok(None) };
        let bounds = Bounds { total, silence: total, output: project.limits.output };
        let finished =
            sandbox.spawn(&self.cell, command, environment, &[&self.board.path])?.finish(bounds)?;
        self.shared.check_room()?;
        Ok((!finished.succeeded()).then_some(finished))
    }

    fn build_candidate(&mut self) -> Result<Option<Finished>> {
        self.build(self.limits().silence.saturating_add(self.compiling * 10))
    }

    /// Runs the test command. `steady` fixes what would otherwise vary between runs.
    fn test(&mut self, bounds: Bounds, steady: bool) -> Result<Command> {
        let path = self.dir.join("records");
        let records = fs::File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(true)
            .open(&path)
            .at(&path)?;
        let shared = &*self.shared;
        let mut environment =
            if steady { shared.steady_environment() } else { shared.environment.clone() };
        let mut order = OsString::from("report:");
        order.push(&path);
        environment.variables.insert(pytest::MODE_VARIABLE.into(), order);
        let process = shared.sandbox.spawn(
            &self.cell,
            &shared.test_command,
            &environment,
            &[&self.board.path, &path],
        )?;
        let mut command = Command { finished: process.finish(bounds)?, records: Vec::new() };
        shared.check_room()?;
        records.take(self.limits().output as u64).read_to_end(&mut command.records).at(&path)?;
        Ok(command)
    }

    /// Builds the unedited project if need be, and runs its tests with nothing to go by.
    pub(crate) fn run_unedited(&mut self) -> Result<Command> {
        let built = self.built()?;
        self.tree.restore(&built, &[])?;
        let command = self.test(self.patient_bounds(), false)?;
        self.built = Some(self.tree.checkpoint(Keep::Compiled)?);
        Ok(command)
    }

    /// Builds `files` over the project as the user has it. Returns the result, or the failure.
    pub(crate) fn build_clean(
        &mut self,
        files: &[File],
    ) -> Result<std::result::Result<Checkpoint, Finished>> {
        self.tree.restore(&self.shared.snapshot, files)?;
        match self.build_candidate()? {
            Some(failed) => Ok(Err(failed)),
            None => self.tree.checkpoint(Keep::All).map(Ok),
        }
    }

    /// Runs the whole suite on a clean build, as the user would.
    pub(crate) fn test_clean(&mut self, baseline: &Baseline, build: &Checkpoint) -> Result<Run> {
        self.tree.restore(build, &[])?;
        let usual = baseline.command_bounds(self.compiling, 1).silence;
        let silence = usual.saturating_add(self.limits().silence);
        let command = self.test(Bounds { silence, ..self.patient_bounds() }, false)?;
        Ok(baseline.interpret(&command, Start::Build))
    }

    /// Runs a candidate. A fork runs `plan`, until `halt` says to stop or it dies; a command runs
    /// everything. Returns `None` if the candidate does not build.
    pub(crate) fn execute(
        &mut self,
        baseline: &Baseline,
        candidate: &Candidate,
        plan: &[TestId],
        halt: &dyn Fn(&Observation) -> bool,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Run>> {
        let least = candidate.start.max(baseline.start.min(Start::Command));
        for start in [Start::Warm, Start::Fresh].into_iter().filter(|start| *start >= least) {
            if let Some(run) =
                self.run_forked(baseline, &Candidate { start, ..*candidate }, plan, halt, monitor)?
            {
                return Ok(Some(run));
            }
        }
        if least == Start::Build {
            let built = self.built()?;
            self.tree.restore(&built, candidate.files)?;
            let is_edited = !candidate.files.is_empty();
            if is_edited && self.build_candidate()?.is_some() {
                return Ok(None);
            }
            let command =
                self.test(baseline.command_bounds(self.compiling, candidate.patience), is_edited)?;
            return Ok(Some(baseline.interpret(&command, Start::Build)));
        }
        let image = self.image()?;
        self.tree.restore(&image, candidate.files)?;
        self.board.arm(Part::Whole, monitor)?;
        let command =
            self.test(baseline.command_bounds(Duration::ZERO, candidate.patience), true)?;
        self.board.read(Part::Whole, command.finished.ending == Ending::CutShort, monitor)?;
        Ok(Some(baseline.interpret(&command, Start::Command)))
    }
}
