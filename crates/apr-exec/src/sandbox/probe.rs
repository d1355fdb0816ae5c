//! Finding out, by trying, what confinement the machine offers and which overlays it takes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use super::broker::TempFolders;
use super::landlock::Abi;
use super::layout::{self, Overlaid};
use super::seccomp::{self, Brokered};
use super::{Cell, Confinement, Environment, Sandbox, mounts};
use crate::error::{Context, Error, Result};
use crate::{Project, Refusal};

const TEMP_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
/// Caches that compilers and package tools write to, under the user's home. They may be links.
const HOME_CACHES: [&str; 4] = [".cache", ".ccache", ".m2", ".gradle"];
const GRADLE_FILES: [&str; 5] =
    ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "gradlew"];

impl Sandbox {
    /// Finds the best confinement by trying each in `cell`. `project.dir` must be canonical.
    pub fn probe(project: &Project, cell: &Cell) -> Result<Self> {
        let writable = project.writable.iter().map(|path| project.dir.join(path));
        let writable = writable.map(|path| path.canonicalize().at(&path));
        let writable = writable.collect::<Result<Vec<_>>>()?;
        let (landlock, is_root) = (Abi::detect(), rustix::process::geteuid().is_root());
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
            let mut sandbox = Self {
                confinement,
                project: project.dir.clone(),
                user_namespace,
                overlays: Mutex::default(),
                writable: writable.clone(),
                has_service: project.service.is_some(),
                home: None,
                gradle_home: None,
                temp_folders: Arc::default(),
                fixed_names: Arc::default(),
                landlock: landlock.filter(|_| confinement != Confinement::Off),
                filter: Vec::new(),
                holding_filters: BTreeMap::new(),
                limits: project.limits,
                stop: project.stop.clone(),
            };
            match sandbox.choose_filters(cell) {
                Ok(()) => return sandbox.with_throw_away_folders(project, cell),
                Err(error) => refusal = error.to_string(),
            }
        }
        Err(Error::NoConfinement(refusal))
    }

    /// Takes those for a broker if one works here. None does if the kernel forbids reading another
    /// process's memory, or if this process is under a broker itself.
    fn choose_filters(&mut self, cell: &Cell) -> Result<()> {
        if self.confinement != Confinement::Off {
            let unfit = |error: seccompiler::BackendError| Error::NoConfinement(error.to_string());
            let isolated = self.confinement == Confinement::Namespaces;
            self.filter = seccomp::refusing(isolated, self.landlock, true).map_err(unfit)?;
            for calls in [Brokered::Sockets, Brokered::Changes, Brokered::Everything] {
                self.holding_filters.insert(calls, seccomp::holding(calls).map_err(unfit)?);
            }
            // The command waits for the broker, so its supervisor is there to be read.
            let watched = Environment { watch: Some(Arc::default()), ..Environment::default() };
            let waiting = self.spawn(cell, ": >/dev/null", &watched, &[]);
            if waiting.is_ok_and(|it| fs::File::open(format!("/proc/{}/mem", it.id())).is_ok()) {
                return Ok(());
            }
            self.filter = seccomp::refusing(isolated, self.landlock, false).map_err(unfit)?;
            self.holding_filters.clear();
        }
        self.try_out(&[], cell)
    }

    fn try_out(&self, overlays: &[Overlaid], cell: &Cell) -> Result<()> {
        self.spawn_with(overlays, cell, "", &Environment::default(), &[]).map(drop)
    }

    /// Whether it can tell what it refuses, and a command's own sockets from the host's.
    pub fn has_broker(&self) -> bool {
        !self.holding_filters.is_empty()
    }

    /// Whether its commands have been seen to take a port or a temporary file that all of them share.
    pub fn uses_fixed_names(&self) -> bool {
        self.fixed_names.are_used()
    }

    fn with_throw_away_folders(mut self, project: &Project, cell: &Cell) -> Result<Self> {
        let home = env::home_dir().and_then(|dir| dir.canonicalize().ok());
        let home = home.filter(|dir| dir.parent().is_some());
        let named = |variable| env::var_os(variable).map(PathBuf::from);
        let existing = |dirs: Vec<PathBuf>| {
            Vec::from_iter(dirs.iter().filter_map(|dir| dir.canonicalize().ok()))
        };
        let mut folders = Vec::from(TEMP_FOLDERS.map(PathBuf::from));
        match self.confinement {
            Confinement::Off => {}
            Confinement::Landlock => {
                let commands = project.build.iter().chain([&project.test]);
                let uses_gradle = GRADLE_FILES.iter().any(|file| project.dir.join(file).exists())
                    || commands.into_iter().any(|command| command.contains("gradle"));
                let usual = || Some(home.as_ref()?.join(".gradle"));
                self.gradle_home = named("GRADLE_USER_HOME").or_else(usual).filter(|_| uses_gradle);
                self.home = home;
                self.temp_folders = Arc::new(TempFolders::new(existing(folders)));
            }
            Confinement::Namespaces => {
                for dir in bulky_folders(project) {
                    let mount_point = cell.copy.join(dir.file_name().unwrap_or_default());
                    fs::create_dir(&mount_point).at(&mount_point)?;
                    let _ = self.try_overlay(Overlaid::whole(dir), cell);
                }
                folders.extend(home.iter().flat_map(|home| HOME_CACHES.map(|it| home.join(it))));
                folders.extend(home.into_iter().chain(named("GRADLE_USER_HOME")));
                folders.extend(crate::runner::cargo::outside_folders(&project.dir));
                folders.extend(self.writable.iter().cloned());
                let mut folders = existing(folders);
                folders.sort();
                for dir in folders {
                    let is_asked_for = self.writable.contains(&dir);
                    self.throw_away_writes_to(dir, cell)
                        .or_else(|error| if is_asked_for { Err(error) } else { Ok(()) })?;
                }
            }
        }
        Ok(self)
    }

    /// Gives later commands an overlay on the folder of each write that was refused, if it can.
    pub fn allow<'a>(&self, refusals: impl Iterator<Item = &'a Refusal>, cell: &Cell) {
        let folders = refusals.filter_map(|refusal| match refusal {
            Refusal::Write(path) if !path.starts_with("/dev") => {
                path.ancestors().find(|it| it.is_dir())
            }
            _ => None,
        });
        let folders = std::collections::BTreeSet::from_iter(folders);
        for dir in folders.into_iter().filter(|_| self.confinement == Confinement::Namespaces) {
            // One that takes no overlay stays refused, and is named as that.
            let _ = self.throw_away_writes_to(dir.to_owned(), cell);
        }
    }

    /// It grows with each that is [allowed](Self::allow).
    pub fn overlay_count(&self) -> usize {
        self.overlays().len()
    }

    fn throw_away_writes_to(&self, dir: PathBuf, cell: &Cell) -> Result<()> {
        // A mount on the root is not seen.
        if dir.starts_with(&self.project) || dir.parent().is_none() {
            return Ok(());
        }
        let split = Overlaid { is_split: true, ..Overlaid::whole(dir.clone()) };
        let may_split = self.has_broker() || !self.landlock.is_some_and(Abi::guards_unix_sockets);
        if may_split && layout::holds_mount(&dir, &layout::mount_points()) {
            return self.try_overlay(split, cell);
        }
        self.try_overlay(Overlaid::whole(dir), cell)
    }

    fn try_overlay(&self, overlay: Overlaid, cell: &Cell) -> Result<()> {
        let mut overlays = self.overlays();
        if overlays.iter().any(|outer| outer.covers(&overlay.dir)) {
            return Ok(());
        }
        overlays.push(overlay);
        self.try_out(&overlays, cell).inspect_err(|_| drop(overlays.pop()))
    }
}

/// Folders at the top of a project that can be far larger than the rest, and in which nothing has
/// to last from one command to the next. A build may install into an environment.
fn bulky_folders(project: &Project) -> Vec<PathBuf> {
    let is_environment =
        |dir: &Path| dir.ends_with("node_modules") || dir.join("pyvenv.cfg").exists();
    let entries = fs::read_dir(&project.dir).into_iter().flatten().flatten();
    let folders = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path());
    folders
        .filter(|dir| dir.ends_with(".git") || project.build.is_none() && is_environment(dir))
        .take(mounts::MOST_INNER_OVERLAYS)
        .collect()
}
