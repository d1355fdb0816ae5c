//! A snapshot of the project, and all else that its workers share.

mod project;
mod scratch;
mod toolchains;
pub(crate) mod tree;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use project::Project;
pub(crate) use toolchains::{Purpose, java::uses_gradle, tool_home};

use crate::error::{Context, Result};
use crate::runner;
use crate::sandbox::{Confinement, Environment, PrivateFolders, Process, Sandbox, quote, remove};
use scratch::Scratch;
use toolchains::{cargo, go, java};
use tree::Checkpoint;

/// Names the folder that a project's service may write, and that lasts as long as the service.
const SERVICE_VARIABLE: &str = "APR_SERVICE_DIR";
/// Names the folder at which a command sees the project.
const PROJECT_VARIABLE: &str = "APR_PROJECT";
/// The copies of a project with more files take seconds to remove.
const MANY_FILES: usize = 10_000;

/// A snapshot of a [`Project`], from which [`Worker`](crate::Worker)s make their private copies.
///
/// It lives in the system's temporary folder until it and its workers are dropped.
#[derive(Clone, Debug)]
pub struct Workspace(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    pub project: Project,
    pub snapshot: Checkpoint,
    pub sandbox: Sandbox,
    environment: Environment,
    /// The test command, changed only so that its runner reports on every test.
    pub test_command: String,
    /// A variable, and what the runner needs added to it for the same purpose.
    pub runner_variable: OnceLock<(&'static str, String)>,
    /// What cargo calls in place of rustc, for the image.
    rustc_wrapper: Option<PathBuf>,
    /// The user's Gradle home, if each worker needs a copy of it.
    gradle_home: Option<PathBuf>,
    /// Where checkpoints save their files.
    pub saved_files: PathBuf,
    pub scratch: Scratch,
}

impl Workspace {
    /// Finds out how commands can be confined here, and takes the snapshot.
    pub fn open(mut project: Project) -> Result<Self> {
        project.dir = project.dir.canonicalize().at(&project.dir)?;
        let mut scratch = Scratch::new(&project.dir)?;
        let config = toolchains::sandbox_config(&project)?;
        let gradle_home = java::gradle_home(&project, config.home.as_deref());
        let sandbox = Sandbox::detect(config, &PrivateFolders::create(&scratch.dir)?)?;

        let saved_files = scratch.dir.join("store");
        fs::create_dir(&saved_files).at(&saved_files)?;
        let left_out = project.left_out.iter().flat_map(|it| project.dir.join(it).canonicalize());
        let left_out = Vec::from_iter(left_out);
        let is_left_out = |path: &Path| {
            left_out.iter().any(|out| out == path)
                || path.parent().is_some_and(|dir| sandbox.is_overlaid(dir))
                || cargo::is_dispensable(path)
        };
        let snapshot =
            Checkpoint::of_project(&project.dir, &is_left_out, &saved_files, &project.stop)?;
        scratch.is_large = snapshot.entry_count() > MANY_FILES;

        let variables = std::env::vars_os();
        let variables =
            variables.filter(|(name, _)| !project.hidden_variables.contains(name)).collect();
        let mut environment = Environment { variables, ..Environment::default() };
        let is_offline = sandbox.confinement != Confinement::Off;
        cargo::set_up(&project.dir, is_offline, &mut environment);
        go::set_up(&project, &scratch.dir, is_offline, &mut environment)?;
        let plugins = &scratch.dir.join("plugins");
        let test_command = runner::prepare(&project.test, &mut environment, plugins)?;
        let rustc_wrapper = cargo::image_wrapper(&project.dir, plugins, &environment)?;
        Ok(Self(Arc::new(Shared {
            project,
            snapshot,
            sandbox,
            environment,
            test_command,
            runner_variable: OnceLock::new(),
            rustc_wrapper,
            gradle_home,
            saved_files,
            scratch,
        })))
    }

    /// The confinement in force.
    pub fn confinement(&self) -> Confinement {
        self.0.sandbox.confinement
    }

    /// Whether the sandbox can tell what it [refuses](crate::Baseline::refused) a test. It cannot
    /// where processes may not read each other's memory, or inside another sandbox of this kind.
    pub fn notices_refusals(&self) -> bool {
        self.0.sandbox.has_broker()
    }

    /// Whether two runs so far have asked for the same port, or the same name in `/tmp`. With
    /// [Landlock](Confinement::Landlock) alone those are the host's, so runs side by side would
    /// fail each other. Measure the baseline again with one worker, and use only that.
    pub fn needs_one_worker(&self) -> bool {
        self.0.sandbox.host.has_repeated_name()
    }

    /// Whether a candidate can [add](crate::Candidate::added) a file at this path: nothing is there,
    /// and the way to it passes no file or link.
    pub fn has_room_for(&self, path: &Path) -> bool {
        self.0.snapshot.has_room_for(path)
    }

    /// The bytes that a file of the project had when the snapshot was taken.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.0.snapshot.read_file(path)
    }
}

impl Shared {
    /// Starts shell text, confined, in one worker's copy.
    pub fn spawn(
        &self,
        folders: &PrivateFolders,
        command: &str,
        mut environment: Environment,
    ) -> Result<Process> {
        environment.set(PROJECT_VARIABLE, self.sandbox.project_dir(folders));
        if self.project.service.is_some() {
            let dir = folders.service();
            fs::create_dir_all(&dir).at(&dir)?;
            environment.set(SERVICE_VARIABLE, &dir);
            environment.folders.push(dir);
        }
        if self.sandbox.confinement == Confinement::Landlock {
            let home = self.sandbox.home(folders);
            home.iter().for_each(|home| cargo::keep_homes(&home.real, &mut environment));
            java::redirect(folders, home, self.gradle_home.as_deref(), &mut environment)?;
        }
        self.sandbox.spawn(folders, command, environment)
    }

    /// Shell text that starts the project's service, if it has one, and then runs `command`. The
    /// worker must not have another service running.
    pub fn after_service(&self, folders: &PrivateFolders, command: &str) -> Result<String> {
        let Some(service) = &self.project.service else { return Ok(command.into()) };
        let dir = folders.service();
        remove(&dir).at(&dir)?;
        // A service that fails makes the run look killed from outside, so that it is tried again.
        Ok(format!("sh -c {} >/dev/null 2>&1 || kill -KILL $$\n{command}", quote(service)))
    }
}
