//! Running the user's build command.

use std::time::{Duration, Instant};

use super::Worker;
use crate::candidate::File;
use crate::error::{Error, Result};
use crate::runner::something_missing;
use crate::sandbox::{Bounds, Finished};
use crate::workspace::Purpose;
use crate::workspace::tree::{Checkpoint, Keep};

/// What came of a build, or else the build that failed.
pub(crate) type Built<T> = Result<T, Finished>;

impl Worker {
    /// Runs the build command, if there is one, on the tree as it is.
    pub(super) fn build(&mut self, time: Duration, purpose: Purpose) -> Result<Built<()>> {
        let Some(command) = &self.shared.project.build else { return Ok(Ok(())) };
        let mut environment = self.shared.environment(purpose);
        environment.files.push(self.board.path.clone());
        let bounds = Bounds { total: time, silence: time, output: self.limits().output };
        let finished = self.run(command, environment, bounds)?;
        self.check_ending(&finished)?;
        Ok(if finished.succeeded() { Ok(()) } else { Err(finished) })
    }

    /// How long a candidate's build may take.
    pub(super) fn build_time(&self) -> Duration {
        self.limits().silence.saturating_add(self.compiling * 10)
    }

    /// Builds `files` over the project as the user has it.
    pub(crate) fn build_clean(&mut self, files: &[File]) -> Result<Built<Checkpoint>> {
        match self.build_snapshot(files, self.build_time())? {
            Ok(()) => self.tree.checkpoint(Keep::All).map(Ok),
            Err(failed) => Ok(Err(failed)),
        }
    }

    fn build_snapshot(&mut self, files: &[File], time: Duration) -> Result<Built<()>> {
        self.retrying(|worker| {
            worker.tree.restore(&worker.shared.snapshot, files)?;
            worker.build(time, Purpose::AsUser)
        })
    }

    /// The unedited project, which is built on first use.
    pub(super) fn built(&mut self) -> Result<Checkpoint> {
        if let Some(built) = &self.built {
            return Ok(built.clone());
        }
        let started = Instant::now();
        self.build_snapshot(&[], Duration::MAX)?.map_err(unedited_build_fails)?;
        self.compiling = started.elapsed();
        let built = self.tree.checkpoint(Keep::All)?;
        self.check_service()?;
        Ok(self.built.insert(built).clone())
    }

    /// Makes the tree equal to the built project, with `files` written over it.
    pub(super) fn restore_built(&mut self, files: &[File]) -> Result<()> {
        let built = self.built()?;
        self.tree.restore(&built, files)
    }

    /// Starts the service once by itself, since its output is not shown later.
    fn check_service(&self) -> Result<()> {
        let Some(command) = &self.shared.project.service else { return Ok(()) };
        let bounds = Bounds { total: self.limits().silence, ..self.widest_bounds() };
        let finished = self.run(command, self.shared.environment(Purpose::AsUser), bounds)?;
        if finished.succeeded() {
            return Ok(());
        }
        Err(something_missing(&finished).unwrap_or(Error::ServiceFails { output: finished.tail() }))
    }
}

pub(super) fn unedited_build_fails(build: Finished) -> Error {
    something_missing(&build).unwrap_or(Error::BuildFails { output: build.tail() })
}
