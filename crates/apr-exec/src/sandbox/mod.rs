//! Confinement: what the machine offers, and starting a command inside it.
//!
//! Each run gets a *supervisor*: a fork of this process that builds the sandbox, starts the
//! command, and kills everything under it when the command ends or this process dies.

mod landlock;
mod mounts;
mod overlay;
mod process;
mod seccomp;
mod supervisor;
#[cfg(test)]
mod tests;
mod usage;

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(crate) use overlay::OverlayState;
pub(crate) use process::{Bounds, Ending, Finished, Process, Wake};

use crate::error::{Context, Error, Result};
use crate::{Limits, Project, Stop};
use mounts::Mounts;

/// Caches that compilers and package tools write to, under the user's home.
const HOME_CACHES: [&str; 4] = [".cache", ".ccache", ".m2", ".gradle"];

/// How commands are kept from harming the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confinement {
    /// Mount, PID, IPC and network namespaces, with Landlock and seccomp. The private copy appears
    /// at the project's own path, and there is a private loopback.
    Namespaces,
    /// Landlock and seccomp alone. The copy has a path of its own, there is no loopback, and the
    /// modes and times of the user's files are not protected.
    Landlock,
    /// Only limits and the killing of leftover processes. A candidate has all the user's rights.
    Off,
}

/// The private folders of one worker.
#[derive(Debug)]
pub(crate) struct Cell {
    /// The folder that holds `copy` and `temp`.
    pub root: PathBuf,
    pub copy: PathBuf,
    pub temp: PathBuf,
    /// An empty folder on which the overlays' upper layers are mounted.
    pub layers: PathBuf,
}

impl Cell {
    /// The part of its paths in which it differs from the other workers' cells.
    pub fn mark(&self) -> String {
        let workers = self.root.ancestors().nth(2).unwrap_or(&self.root);
        self.root.strip_prefix(workers).unwrap_or(&self.root).to_string_lossy().into()
    }
}

/// What a command starts with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Environment {
    pub variables: BTreeMap<OsString, OsString>,
    /// Turns address randomisation off, so that an edit which reads out of bounds does the same
    /// each time.
    pub fixed_addresses: bool,
}

impl Environment {
    /// A variable that is set and not empty.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(|value| &**value).filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.variables.insert(name.into(), value.as_ref().into());
    }

    /// Sets a variable, unless the user has.
    pub fn set_default(&mut self, name: &str, value: &str) {
        self.variables.entry(name.into()).or_insert_with(|| value.into());
    }
}

/// The confinement that was found to work here.
#[derive(Debug)]
pub(crate) struct Sandbox {
    pub confinement: Confinement,
    project: PathBuf,
    user_namespace: bool,
    overlays: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    landlock: Option<landlock::Abi>,
    filter: seccompiler::BpfProgram,
    limits: Limits,
    stop: Stop,
}

impl Sandbox {
    /// Finds the best confinement by trying each in `cell`. `project.dir` must be canonical.
    pub fn probe(project: &Project, cell: &Cell) -> Result<Self> {
        Self::probe_with(landlock::Abi::detect(), project, cell)
    }

    fn probe_with(landlock: Option<landlock::Abi>, project: &Project, cell: &Cell) -> Result<Self> {
        let writable = project.writable.iter().map(|path| project.dir.join(path));
        let writable = writable.map(|path| path.canonicalize().at(&path));
        let writable = writable.collect::<Result<Vec<_>>>()?;
        let is_root = rustix::process::geteuid().is_root();
        // Root does without a user namespace if it can: inside one, it could not read the files
        // of other users.
        let attempts = [
            (Confinement::Namespaces, false, is_root),
            (Confinement::Namespaces, true, true),
            (Confinement::Landlock, false, landlock.is_some()),
            (Confinement::Off, false, project.confinement.is_some()),
        ];
        let mut refusal = String::from("the kernel has no Landlock");
        for (confinement, user_namespace, possible) in attempts {
            if !possible || project.confinement.is_some_and(|wanted| wanted != confinement) {
                continue;
            }
            let landlock = landlock.filter(|_| confinement != Confinement::Off);
            let sandbox = Self {
                confinement,
                project: project.dir.clone(),
                user_namespace,
                overlays: Vec::new(),
                writable: writable.clone(),
                landlock,
                filter: seccomp::filter(confinement, landlock)?,
                limits: project.limits,
                stop: project.stop.clone(),
            };
            match sandbox.try_out(cell) {
                Ok(()) => return sandbox.with_overlays(project, cell),
                Err(error) => refusal = error.to_string(),
            }
        }
        Err(Error::NoConfinement(refusal))
    }

    fn try_out(&self, cell: &Cell) -> Result<()> {
        self.spawn(cell, "", &Environment::default(), &[]).map(drop)
    }

    /// Adds each overlay that the kernel accepts. Other folders stay read-only, or are copied.
    fn with_overlays(mut self, project: &Project, cell: &Cell) -> Result<Self> {
        if self.confinement != Confinement::Namespaces {
            return Ok(self);
        }
        // These come first, while the project is not yet under another overlay.
        for dir in bulky_folders(project) {
            let mount_point = cell.copy.join(dir.file_name().unwrap_or_default());
            std::fs::create_dir(&mount_point).at(&mount_point)?;
            let _ = self.try_overlay(dir, cell);
        }
        let home = std::env::home_dir();
        let caches = home.iter().flat_map(|home| HOME_CACHES.map(|cache| home.join(cache)));
        let usual = ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from).into_iter().chain(caches);
        let usual = usual.chain(std::env::var_os("GRADLE_USER_HOME").map(PathBuf::from));
        let usual = usual.chain(crate::runner::cargo::outside_folders(&project.dir));
        let mut wanted: Vec<PathBuf> = usual.filter_map(|dir| dir.canonicalize().ok()).collect();
        wanted.extend(self.writable.iter().cloned());
        wanted.sort();
        for dir in wanted {
            let covers = |outer: &PathBuf| dir.starts_with(outer);
            if covers(&self.project) || self.overlays.iter().any(covers) {
                continue;
            }
            let is_asked_for = self.writable.contains(&dir);
            self.try_overlay(dir, cell)
                .or_else(|error| if is_asked_for { Err(error) } else { Ok(()) })?;
        }
        Ok(self)
    }

    fn try_overlay(&mut self, dir: PathBuf, cell: &Cell) -> Result<()> {
        self.overlays.push(dir);
        self.try_out(cell).inspect_err(|_| drop(self.overlays.pop()))
    }

    /// Whether commands see this folder through an overlay, so that it need not be copied.
    pub fn is_overlaid(&self, dir: &Path) -> bool {
        self.overlays.iter().any(|overlaid| overlaid == dir)
    }

    /// Whether commands may open Unix sockets of their own.
    pub fn allows_unix_sockets(&self) -> bool {
        self.confinement == Confinement::Off
            || self.landlock.is_some_and(landlock::Abi::guards_unix_sockets)
    }

    /// The path at which commands see the copy in `cell`.
    pub fn project_dir<'a>(&'a self, cell: &'a Cell) -> &'a Path {
        if self.confinement == Confinement::Namespaces { &self.project } else { &cell.copy }
    }

    /// Starts shell text. `shared` are existing files outside the copy that it may write.
    pub fn spawn(
        &self,
        cell: &Cell,
        command: &str,
        environment: &Environment,
        shared: &[&Path],
    ) -> Result<Process> {
        let isolated = self.confinement == Confinement::Namespaces;
        let dir = self.project_dir(cell);
        let outside = if isolated { &self.overlays } else { &self.writable };
        let folders = [dir, &cell.temp].into_iter().chain(outside.iter().map(PathBuf::as_path));
        let own = [(OsStr::new("PWD"), dir.as_os_str()), ("TMPDIR".as_ref(), cell.temp.as_ref())];
        let inherited = environment.variables.iter().map(|(name, value)| (&**name, &**value));
        let variables = inherited.filter(|(name, _)| own.iter().all(|(set, _)| set != name));
        let variables = variables.chain(own).map(|(name, value)| [name, value].join("=".as_ref()));
        let plan = supervisor::Plan {
            command: c_string(command)?,
            environment: variables.map(c_string).collect::<Result<_>>()?,
            dir: c_string(dir)?,
            fixed_addresses: environment.fixed_addresses,
            user_namespace: self.user_namespace,
            mounts: isolated
                .then(|| Mounts::new(&self.project, cell, &self.overlays, shared))
                .transpose()?,
            rules: self
                .landlock
                .map(|abi| landlock::Rules::new(abi, folders, shared, isolated))
                .transpose()?,
            filter: &self.filter,
            file_size: self.limits.file_size,
            // The watchdog enforces the real limit. This one holds a fork bomb until it looks.
            tasks: usage::tasks_on_machine() + 4 * self.limits.tasks as u64,
        };
        Process::start(&plan, self.limits, self.stop.clone())
    }

    /// What a running `process` has written to the overlays so far.
    pub fn overlay_state(&self, process: &Process) -> OverlayState {
        OverlayState::read(process.id(), &self.overlays)
    }
}

/// Folders at the top of a project that can be far larger than the rest, and in which nothing has
/// to last from one command to the next. A build may install into an environment.
fn bulky_folders(project: &Project) -> Vec<PathBuf> {
    let is_environment =
        |dir: &Path| dir.ends_with("node_modules") || dir.join("pyvenv.cfg").exists();
    let entries = std::fs::read_dir(&project.dir).into_iter().flatten().flatten();
    let folders = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path());
    folders
        .filter(|dir| dir.ends_with(".git") || project.build.is_none() && is_environment(dir))
        .take(mounts::MOST_INNER_OVERLAYS)
        .collect()
}

fn c_string(text: impl AsRef<OsStr>) -> Result<CString> {
    CString::new(text.as_ref().as_bytes()).during("pass a command or path to the system")
}
