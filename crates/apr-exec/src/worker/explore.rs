//! Letting a runner explore the built project, to find its harness.

use std::fs;
use std::path::{Path, PathBuf};

use super::Worker;
use crate::candidate::File;
use crate::error::{Context, Result};
use crate::results::{CommandOutput, plain_text};
use crate::runner::harness::{BuiltProject, Found, Launch, NoHarness, Rerun, fork_server};
use crate::runner::{Runner, ask_for_records};
use crate::sandbox::{Bounds, Ending, quote_path, remove};
use crate::workspace::Purpose;

impl Worker {
    /// `first` is a run of the test command on the unedited project.
    pub(crate) fn find_harness(&mut self, runner: &Runner, first: &CommandOutput) -> Found {
        (runner.harness)(&mut Explored { worker: self, runner, first })
    }

    /// See [`fork_server::compile`].
    pub(crate) fn compile_fork_server(
        &mut self,
        runner: &Runner,
        first: &CommandOutput,
    ) -> Result<Option<PathBuf>> {
        fork_server::compile(&mut Explored { worker: self, runner, first })
    }
}

struct Explored<'a> {
    worker: &'a mut Worker,
    runner: &'a Runner,
    first: &'a CommandOutput,
}

impl BuiltProject for Explored<'_> {
    fn first_run(&self) -> &CommandOutput {
        self.first
    }

    fn dir(&self) -> &Path {
        self.worker.project_dir()
    }

    fn files(&mut self) -> Result<Vec<PathBuf>> {
        Ok(self.worker.built()?.files().map(PathBuf::from).collect())
    }

    fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        self.worker.built()?.read_file(path)
    }

    fn written(&mut self, path: &Path) -> Result<Option<String>> {
        let Ok(inside) = path.strip_prefix(self.dir()) else { return Ok(None) };
        let on_disk = self.worker.folders.copy.join(inside);
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let is_written = self.worker.tree.written(&extension)?.contains(&on_disk);
        Ok(is_written.then(|| fs::read_to_string(on_disk).ok()).flatten())
    }

    fn variable(&self, name: &str) -> String {
        self.worker.shared.environment(Purpose::AsUser).text(name)
    }

    fn extend_variable(&self, name: &'static str, addition: String) {
        self.worker.shared.runner_variable.get_or_init(|| (name, addition));
    }

    fn install(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.tool_path(name)?;
        fs::write(&path, text).at(&path).map(|()| path)
    }

    fn make(&mut self, name: &str, command: &str) -> Found<PathBuf> {
        let made = self.worker.folders.temp.join(name);
        self.shell(&format!("mkdir {0} && cd {0} && {{ {command}; }}", quote_path(&made)))?;
        Ok(self.keep(&made, name)?)
    }

    fn shell(&mut self, command: &str) -> Found<String> {
        self.worker.restore_built(&[])?;
        let environment = self.worker.shared.environment(Purpose::Candidate);
        let finished = self.worker.run(command, environment, self.worker.widest_bounds())?;
        if !finished.succeeded() {
            let (runner, tail) = (self.runner.name, finished.tail());
            let reason = format!("setting up single runs of {runner} failed:\n{tail}");
            return Err(NoHarness::Unfit(reason));
        }
        Ok(plain_text(&finished.output))
    }

    fn launches_dir(&self) -> PathBuf {
        self.worker.folders.temp.join("launches")
    }

    fn rerun(&mut self, variables: &[(String, String)], files: &[File]) -> Result<Rerun> {
        self.worker.restore_built(files)?;
        self.rerun_as_is(variables)
    }

    fn rerun_as_is(&mut self, variables: &[(String, String)]) -> Result<Rerun> {
        let dir = self.launches_dir();
        fs::create_dir(&dir).at(&dir)?;
        let mut environment = self.worker.shared.environment(Purpose::Unedited);
        variables.iter().for_each(|(name, value)| environment.set(name, value));
        ask_for_records(&self.worker.records_path(), &mut environment);
        let bounds = match &self.first.finished {
            hung if hung.ending == Ending::CutShort => Bounds::around(hung.busy, hung.output.len()),
            _ => self.worker.widest_bounds(),
        };
        let output = self.worker.test_until(bounds, environment.clone(), &mut |_| false)?;

        let dir = self.keep(&dir, "launches")?;
        let records = fs::read_dir(&dir).at(&dir)?.flatten();
        let mut launches =
            Vec::from_iter(records.filter_map(|it| Launch::read(&it.path(), &environment)));
        launches.sort_by_cached_key(|it| {
            it.record.join("dir").metadata().and_then(|it| it.modified()).ok()
        });
        let succeeded = output.finished.succeeded();
        Ok(Rerun { succeeded, output: output.text, launches, environment })
    }
}

impl Explored<'_> {
    /// Moves a folder out of the tree, where the next run would remove it.
    fn keep(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        let kept = self.tool_path(name)?;
        remove(&kept).and_then(|()| fs::rename(folder, &kept)).at(&kept).map(|()| kept)
    }

    fn tool_path(&self, name: &str) -> Result<PathBuf> {
        let tools = self.worker.folders.root.join("tools");
        fs::create_dir_all(&tools).at(&tools).map(|()| tools.join(name))
    }
}
