//! Finding out, by trying, what confinement the machine offers and which overlays it takes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::broker::Host;
use super::landlock::Abi;
use super::mounts::MOST_INNER_OVERLAYS;
use super::overlays::{self, Overlaid};
use super::seccomp::{self, Brokered};
use super::{Config, Confinement, Environment, PrivateFolders, RefusedCall, Sandbox, lock};
use crate::error::{Context, Error, Refusal, Result};

const TEMP_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

impl Sandbox {
    /// Finds the best confinement, by starting a command under each in `folders`.
    pub fn detect(config: Config, folders: &PrivateFolders) -> Result<Self> {
        let config = Arc::new(config);
        let (landlock, is_root) = (Abi::detect(), rustix::process::geteuid().is_root());
        // Root does without a user namespace if it can: inside one, it could not read the files
        // of other users.
        let attempts = [
            (Confinement::Namespaces, false, is_root),
            (Confinement::Namespaces, true, true),
            (Confinement::Landlock, false, landlock.is_some()),
            (Confinement::Off, false, config.confinement.is_some()),
        ];
        let mut reason = String::from("the kernel has no Landlock");
        for (confinement, user_namespace, is_possible) in attempts {
            if !is_possible || config.confinement.is_some_and(|wanted| wanted != confinement) {
                continue;
            }
            let mut sandbox = Self {
                confinement,
                config: Arc::clone(&config),
                user_namespace,
                overlays: Mutex::default(),
                host: Arc::default(),
                landlock: landlock.filter(|_| confinement != Confinement::Off),
                filter: Vec::new(),
                holding_filters: BTreeMap::new(),
            };
            match sandbox.choose_filters(folders) {
                Ok(()) => return sandbox.open_usual_folders(folders).map(|()| sandbox),
                Err(error) => reason = error.to_string(),
            }
        }
        Err(Error::NoConfinement(reason))
    }

    /// Takes the filters for a broker if one works here. None does if the kernel forbids reading
    /// another process's memory, or if this process is under a broker itself.
    fn choose_filters(&mut self, folders: &PrivateFolders) -> Result<()> {
        if self.confinement != Confinement::Off {
            let unfit = |error: seccompiler::BackendError| Error::NoConfinement(error.to_string());
            let isolated = self.is_isolated();
            self.filter = seccomp::refusing(isolated, self.landlock, true).map_err(unfit)?;
            for calls in [Brokered::Sockets, Brokered::Changes, Brokered::Everything] {
                self.holding_filters.insert(calls, seccomp::holding(calls).map_err(unfit)?);
            }
            // The command waits for the broker, so its supervisor is there to be read.
            let watched = Environment { watcher: Some(Arc::default()), ..Environment::default() };
            let waiting = self.spawn(folders, ": >/dev/null", watched);
            if waiting.is_ok_and(|it| fs::File::open(format!("/proc/{}/mem", it.id())).is_ok()) {
                return Ok(());
            }
            self.filter = seccomp::refusing(isolated, self.landlock, false).map_err(unfit)?;
            self.holding_filters.clear();
        }
        self.spawn(folders, "", Environment::default()).map(drop)
    }

    /// Lets commands write to the temporary folders and, with namespaces, the [`Config`]'s.
    fn open_usual_folders(&mut self, folders: &PrivateFolders) -> Result<()> {
        let temp = TEMP_FOLDERS.iter().flat_map(fs::canonicalize);
        if self.confinement == Confinement::Landlock {
            self.host = Arc::new(Host::new(temp.collect()));
        } else if self.is_isolated() {
            let Config { home, writable, caches, bulky, project, .. } = &*self.config;
            for dir in bulky.iter().take(MOST_INNER_OVERLAYS) {
                let mount_point = folders.copy.join(dir.strip_prefix(project).unwrap_or(dir));
                fs::create_dir_all(&mount_point).at(&mount_point)?;
                let _ = self.try_overlay(dir.clone(), false, folders);
            }
            let named = home.iter().chain(caches).chain(writable).flat_map(fs::canonicalize);
            for dir in BTreeSet::from_iter(temp.chain(named)) {
                let is_required = writable.contains(&dir);
                self.throw_away_writes_to(dir, folders)
                    .or_else(|error| if is_required { Err(error) } else { Ok(()) })?;
            }
        }
        Ok(())
    }

    /// Gives later commands an overlay on the folder of each write that was refused, where it can.
    pub fn allow(&self, calls: &[RefusedCall], folders: &PrivateFolders) {
        let written = calls.iter().filter_map(|call| match &call.refusal {
            Refusal::Write(path) if self.is_isolated() && !path.starts_with("/dev") => {
                path.ancestors().find(|it| it.is_dir())
            }
            _ => None,
        });
        for dir in BTreeSet::from_iter(written) {
            // A folder that takes no overlay stays refused.
            let _ = self.throw_away_writes_to(dir.to_owned(), folders);
        }
    }

    /// How many overlays there are. [`allow`](Self::allow) adds to them, on any worker.
    pub fn overlay_count(&self) -> usize {
        lock(&self.overlays).len()
    }

    fn throw_away_writes_to(&self, dir: PathBuf, folders: &PrivateFolders) -> Result<()> {
        // A process does not see a mount that is made on its root.
        if dir.starts_with(&self.config.project) || dir.parent().is_none() {
            return Ok(());
        }
        let may_split = self.has_broker() || !self.landlock.is_some_and(Abi::guards_unix_sockets);
        let is_split = may_split && overlays::holds_mount(&dir, &overlays::mount_points());
        self.try_overlay(dir, is_split, folders)
    }

    /// Keeps an overlay on `dir` if a command starts with it.
    fn try_overlay(&self, dir: PathBuf, is_split: bool, folders: &PrivateFolders) -> Result<()> {
        let mut overlays = lock(&self.overlays);
        if overlays.iter().any(|outer| outer.covers(&dir)) {
            return Ok(());
        }
        overlays.push(Overlaid { dir, is_split, is_optional: false });
        let started = self.spawn_with(&overlays, folders, "", Environment::default());
        started.map(drop).inspect_err(|_| drop(overlays.pop()))
    }
}
