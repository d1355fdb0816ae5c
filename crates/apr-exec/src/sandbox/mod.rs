//! Confinement: what the machine offers, and starting a command inside it.
//!
//! Each run gets a *supervisor*: a fork of this process that builds the sandbox, starts the
//! command, and kills everything under it when the command ends or this process dies.

mod broker;
mod home;
mod java_builds;
mod landlock;
mod layout;
mod mounts;
mod overlay;
mod probe;
mod process;
mod seccomp;
mod supervisor;
mod usage;

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use overlay::OverlayState;
pub(crate) use process::{Bounds, Ending, Finished, Process, Wake};

use crate::error::{Context, Result};
use crate::refusal::Watch;
use crate::{Limits, Stop};
use broker::{Policy, TempFolders};
use home::Home;
use layout::Overlaid;
use mounts::Mounts;
use seccomp::Brokered;

/// Names the folder that a project's service may write, and that lasts as long as the service.
const SERVICE_VARIABLE: &str = "APR_SERVICE_DIR";

/// How commands are kept from harming the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confinement {
    /// Mount, PID, IPC and network namespaces, with Landlock and seccomp. The private copy appears
    /// at the project's own path, and there is a private loopback.
    Namespaces,
    /// Landlock and seccomp alone. The copy has a path of its own, and the loopback is the host's,
    /// on which a command reaches only its own servers.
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

    /// The folder for a project's service. It lies outside the tree, which is restored while the
    /// service runs.
    pub fn service(&self) -> PathBuf {
        self.root.with_extension("service")
    }
}

/// What a command starts with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Environment {
    pub variables: BTreeMap<OsString, OsString>,
    /// Turns address randomisation off, so that an edit which reads out of bounds does the same
    /// each time.
    pub fixed_addresses: bool,
    /// Hears what the command is refused.
    pub watch: Option<Arc<Watch>>,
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
    /// More are added as the unedited tests turn out to need them.
    overlays: Mutex<Vec<Overlaid>>,
    writable: Vec<PathBuf>,
    has_service: bool,
    /// The user's, where there is no overlay for it.
    home: Option<PathBuf>,
    /// Likewise, if the project uses it.
    gradle_home: Option<PathBuf>,
    temp_folders: Arc<TempFolders>,
    fixed_names: Arc<broker::FixedNames>,
    landlock: Option<landlock::Abi>,
    filter: seccompiler::BpfProgram,
    /// Empty where there can be no broker.
    holding_filters: BTreeMap<Brokered, seccompiler::BpfProgram>,
    limits: Limits,
    stop: Stop,
}

impl Sandbox {
    fn overlays(&self) -> MutexGuard<'_, Vec<Overlaid>> {
        self.overlays.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether commands see this folder through an overlay, so that it need not be copied.
    pub fn is_overlaid(&self, dir: &Path) -> bool {
        dir.starts_with(&self.project) && self.overlays().iter().any(|it| it.dir == dir)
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
        let overlays = self.overlays().clone();
        self.spawn_with(&overlays, cell, command, environment, shared)
    }

    fn spawn_with(
        &self,
        overlays: &[Overlaid],
        cell: &Cell,
        command: &str,
        environment: &Environment,
        shared: &[&Path],
    ) -> Result<Process> {
        let isolated = self.confinement == Confinement::Namespaces;
        let (dir, overlays) = (self.project_dir(cell), layout::expand(overlays, &self.project));
        let overlaid = Vec::from_iter(overlays.iter().map(|it| it.dir.clone()));
        let mut environment = environment.clone();
        environment.set("PWD", dir);
        let policy = self.furnish(cell, &overlays, shared, &mut environment)?;
        let folders = policy.folders.iter().chain(&overlaid).map(PathBuf::as_path);
        let in_place = Vec::from_iter(
            policy.folders.iter().map(PathBuf::as_path).chain(shared.iter().copied()),
        );
        let brokered = match &environment.watch {
            Some(watch) if watch.is_experiment => Some(Brokered::Everything),
            watch if watch.is_some() || !isolated => Some(Brokered::Changes),
            _ => policy.guards_sockets.then_some(Brokered::Sockets),
        };
        let holding_filter = brokered.and_then(|calls| self.holding_filters.get(&calls));
        let temp_folders = holding_filter.map_or(&[][..], |_| &self.temp_folders.roots);
        let variables = environment.variables.iter();
        let variables = variables.map(|(name, value)| [&**name, value].join("=".as_ref()));
        let plan = supervisor::Plan {
            command: c_string(command)?,
            environment: variables.map(c_string).collect::<Result<_>>()?,
            dir: c_string(dir)?,
            fixed_addresses: environment.fixed_addresses,
            user_namespace: self.user_namespace,
            mounts: isolated
                .then(|| Mounts::new(&self.project, cell, &overlays, &in_place))
                .transpose()?,
            rules: self
                .landlock
                .map(|abi| {
                    landlock::Rules::new(abi, folders.chain([dir]), shared, temp_folders, isolated)
                })
                .transpose()?,
            filter: &self.filter,
            holding_filter: holding_filter.map_or(&[], Vec::as_slice),
            file_size: self.limits.file_size,
            // The watchdog enforces the real limit. This one holds a fork bomb until it looks.
            tasks: usage::tasks_on_machine() + 4 * self.limits.tasks as u64,
        };
        Process::start(&plan, policy, overlaid, self.limits, self.stop.clone())
    }

    /// Makes the folders that a command may write, and names them in its `environment`.
    fn furnish(
        &self,
        cell: &Cell,
        overlays: &[Overlaid],
        shared: &[&Path],
        environment: &mut Environment,
    ) -> Result<Policy> {
        let is_isolated = self.confinement == Confinement::Namespaces;
        let mut folders = vec![cell.temp.clone()];
        environment.set("TMPDIR", &cell.temp);
        if self.has_service {
            let dir = folders.push_mut(cell.service());
            std::fs::create_dir_all(&dir).at(dir)?;
            environment.set(SERVICE_VARIABLE, dir);
        }
        if let Some(real) = &self.gradle_home {
            let dir = folders.push_mut(cell.root.with_extension("gradle"));
            home::lay_gradle_home(real, dir).at(real)?;
            environment.set("GRADLE_USER_HOME", dir);
        }
        let home = self.home.clone().map(|real| Home { real, private: cell.temp.join(".home") });
        if let Some(home) = &home {
            home.lay().at(&home.private)?;
            // cargo would build every dependency again if their paths changed.
            for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
                environment.variables.entry(name.into()).or_insert(home.real.join(folder).into());
            }
            environment.set("HOME", &home.private);
        }
        if self.confinement == Confinement::Landlock {
            folders.extend(self.writable.iter().chain([&cell.copy]).cloned());
            point_java_at(&cell.temp, home.as_ref(), environment);
        }
        let devices = mounts::DEVICES.iter().map(Path::new);
        Ok(Policy {
            is_isolated,
            // Landlock would allow the sockets that are mounted inside a split folder.
            guards_sockets: !is_isolated
                || !self.landlock.is_some_and(landlock::Abi::guards_unix_sockets)
                || overlays.iter().any(|it| it.is_split),
            folders,
            files: shared.iter().copied().chain(devices).map(PathBuf::from).collect(),
            temp: cell.temp.clone(),
            temp_folders: Arc::clone(&self.temp_folders),
            fixed_names: Arc::clone(&self.fixed_names),
            home,
            watch: environment.watch.clone(),
        })
    }
}

/// Java heeds neither `TMPDIR` nor `HOME`. The user's own options come later, and so win.
fn point_java_at(temp: &Path, home: Option<&Home>, environment: &mut Environment) {
    const OPTIONS: &str = "JAVA_TOOL_OPTIONS";
    let home = home.filter(|home| home.is_the_accounts()).map(|home| ("user.home", &*home.private));
    let mut options = OsString::new();
    for (property, path) in home.into_iter().chain([("java.io.tmpdir", temp)]) {
        options.extend([format!("\"-D{property}=").as_ref(), path.as_os_str(), "\" ".as_ref()]);
    }
    options.push(environment.get(OPTIONS).unwrap_or_default());
    environment.set(OPTIONS, options);
}

fn c_string(text: impl AsRef<OsStr>) -> Result<CString> {
    CString::new(text.as_ref().as_bytes()).during("pass a command or path to the system")
}
