//! What a runner may do to find out how the project's tests can be run one at a time.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Command, Worker};
use crate::error::{Context, Result};
use crate::harness::{Harness, Launch, Obstacle, quote};
use crate::runner::{self, Reported, Runner};
use crate::sandbox::{Bounds, Ending, Environment};
use crate::{File, tree};

/// A worker that has built the unedited project, and has run its tests once.
pub(crate) struct Scout<'a> {
    worker: &'a mut Worker,
    runner: &'a dyn Runner,
    first: &'a Command,
}

/// Another run of the test command.
pub(crate) struct Rerun {
    pub output: String,
    pub succeeded: bool,
    /// What recorded itself, in order, each with the folder of its record.
    pub launches: Vec<(Launch, PathBuf)>,
    /// What the command was started with.
    pub environment: Environment,
}

impl Worker {
    /// The runner's harness, or else the reason why there is none, if that needs one.
    pub(crate) fn scout(
        &mut self,
        runner: &dyn Runner,
        first: &Command,
    ) -> Result<std::result::Result<Box<dyn Harness>, Option<String>>> {
        match runner.harness(&mut Scout { worker: self, runner, first }) {
            Ok(harness) => Ok(Ok(harness)),
            Err(Obstacle::Unsupported) => Ok(Err(None)),
            Err(Obstacle::Unfit(reason)) => Ok(Err(Some(reason))),
            Err(Obstacle::Fault(error)) => Err(error),
        }
    }

    /// Adds what the runner has asked for with [`Scout::extend_in_every_run`].
    pub(super) fn extend_for_runner(&self, environment: &mut Environment) {
        if let Some((name, addition)) = self.shared.runners_variable.get() {
            let mut value = environment.get(name).unwrap_or_default().to_owned();
            value.push(addition);
            environment.set(name, value);
        }
    }
}

impl Scout<'_> {
    /// Adds text to a variable in all later runs of the test command, on every worker, for a runner
    /// that would not report enough without it.
    pub fn extend_in_every_run(&self, name: &'static str, addition: String) {
        self.worker.shared.runners_variable.get_or_init(|| (name, addition));
    }

    pub fn first_output(&self) -> String {
        runner::plain_text(&self.first.finished.output)
    }

    pub fn first_results(&self) -> Vec<Reported> {
        self.first.read(Some(self.runner), &[])
    }

    pub fn project_dir(&self) -> &Path {
        self.worker.project_dir()
    }

    /// A variable as the test command gets it. It is empty if it is not set.
    pub fn variable(&self, name: &str) -> String {
        self.worker.shared.environment.get(name).unwrap_or_default().to_string_lossy().into()
    }

    /// The files of the built project that `is_wanted`.
    pub fn built_files(&mut self, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        Ok(self.worker.built()?.files().filter(|path| is_wanted(path)).map(PathBuf::from).collect())
    }

    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        self.worker.built()?.read_file(path)
    }

    /// The folder in which processes record their launch during a [`rerun`](Self::rerun).
    pub fn records(&self) -> PathBuf {
        self.worker.cell.temp.join("launches")
    }

    /// Shell text with which a script does that.
    pub fn recorder(&self) -> String {
        Launch::recorder(&self.records())
    }

    /// Writes a file that every worker's commands can read.
    pub fn install(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.tool_path(name)?;
        fs::write(&path, text).at(&path).map(|()| path)
    }

    /// Runs shell text in an empty folder, which every worker's commands can then read.
    pub fn make(&mut self, name: &str, command: &str) -> std::result::Result<PathBuf, Obstacle> {
        let made = self.worker.cell.temp.join(name);
        let folder = quote(&made.to_string_lossy());
        self.shell(&format!("mkdir {folder} && cd {folder} && {{ {command}; }}"))?;
        Ok(self.keep(&made, name)?)
    }

    /// Runs shell text in the built project, and returns its output if it succeeds.
    pub fn shell(&mut self, command: &str) -> std::result::Result<String, Obstacle> {
        self.restore(&[])?;
        let Worker { shared, cell, .. } = &*self.worker;
        let process = shared.sandbox.spawn(cell, command, &shared.steady_environment(), &[])?;
        let finished = process.finish(self.worker.patient_bounds())?;
        if !finished.succeeded() {
            let runner = self.runner.name();
            let reason = format!("setting up single runs of {runner} failed:\n{}", finished.tail());
            return Err(Obstacle::Unfit(reason));
        }
        Ok(runner::plain_text(&finished.output))
    }

    /// Runs the test command with more variables, and with `files` written over the project.
    pub fn rerun(&mut self, variables: &[(String, String)], files: &[File]) -> Result<Rerun> {
        self.restore(files)?;
        self.rerun_as_is(variables)
    }

    /// Runs the test command on what the last [`shell`](Self::shell) left.
    pub fn rerun_as_is(&mut self, variables: &[(String, String)]) -> Result<Rerun> {
        let records = self.records();
        fs::create_dir(&records).at(&records)?;
        let mut environment = self.worker.shared.orderly_environment();
        variables.iter().for_each(|(name, value)| environment.set(name, value));
        let mut bounds = self.worker.patient_bounds();
        if self.first.finished.ending == Ending::CutShort {
            bounds = Bounds::around(self.first.finished.busy, self.first.finished.output.len());
        }
        let command = self.worker.test(bounds, environment.clone())?;

        let records = self.keep(&records, "launches")?;
        let mut folders =
            Vec::from_iter(fs::read_dir(&records).at(&records)?.flatten().map(|it| it.path()));
        folders.sort_by_cached_key(|folder| {
            fs::metadata(folder.join("dir")).and_then(|it| it.modified()).ok()
        });
        environment.set(runner::pytest::MODE_VARIABLE, self.worker.report_order());
        let read = |folder: PathBuf| Some((Launch::read(&folder, &environment)?, folder));
        Ok(Rerun {
            output: runner::plain_text(&command.finished.output),
            succeeded: command.finished.succeeded(),
            launches: folders.into_iter().filter_map(read).collect(),
            environment,
        })
    }

    /// The text of a file that the last run wrote, by the path at which commands see it.
    pub fn written(&mut self, path: &Path) -> Result<Option<String>> {
        let Ok(inside) = path.strip_prefix(self.project_dir()) else { return Ok(None) };
        let on_disk = self.worker.cell.copy.join(inside);
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let is_written = self.worker.tree.written(&extension)?.contains(&on_disk);
        Ok(is_written.then(|| fs::read_to_string(on_disk).ok()).flatten())
    }

    fn restore(&mut self, files: &[File]) -> Result<()> {
        let built = self.worker.built()?;
        self.worker.tree.restore(&built, files)
    }

    /// Moves a folder out of the tree, where the next run would remove it.
    fn keep(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        let kept = self.tool_path(name)?;
        tree::remove(&kept).and_then(|()| fs::rename(folder, &kept)).at(&kept).map(|()| kept)
    }

    fn tool_path(&self, name: &str) -> Result<PathBuf> {
        let tools = self.worker.dir.join("tools");
        fs::create_dir_all(&tools).at(&tools).map(|()| tools.join(name))
    }
}
