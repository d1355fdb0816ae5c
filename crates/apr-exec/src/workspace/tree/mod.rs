//! A worker's private copy, reused from run to run by undoing only what changed.

mod checkpoint;
mod products;
mod saved;
#[cfg(test)]
mod tests;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

pub(crate) use checkpoint::Checkpoint;

use crate::candidate::File;
use crate::error::{Context, Error, Result};
use crate::sandbox::{COPY, Stop, is_folder, remove, set_mode};
use checkpoint::{Entry, age, create_file, has_parent, permission_bits};
use watch::Watch;

/// Which changes go into a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keep {
    All,
    /// Only what a test command compiled, and none of what its tests left.
    Compiled,
}

#[derive(Debug)]
pub(crate) struct Tree {
    root: PathBuf,
    store: PathBuf,
    /// What the disk holds, apart from `stale` and what the watch has reported since.
    held: Checkpoint,
    stale: BTreeSet<PathBuf>,
    watch: Watch,
    stop: Stop,
}

impl Tree {
    /// An empty tree in `root`, whose checkpoints save their files in `store`.
    pub fn new(root: PathBuf, store: PathBuf, watched: bool, stop: Stop) -> Self {
        let stale = [PathBuf::new()].into();
        Self { root, store, held: Checkpoint::default(), stale, watch: Watch::new(watched), stop }
    }

    /// Makes the tree equal to `wanted`, with `files` written over it.
    pub fn restore(&mut self, wanted: &Checkpoint, files: &[File]) -> Result<()> {
        let mut paths = self.changes()?;
        paths.extend(self.held.differences(wanted));
        // Python would take the old byte code for an edit of the same size in the same second.
        let sources = files.iter().map(|file| Path::new(COPY).join(file.path));
        let replaced =
            sources.flat_map(|source| byte_code_of(wanted, &source).into_iter().chain([source]));
        let is_file = |path: &PathBuf| matches!(wanted.0.get(path), Some(Entry::File { .. }));
        let replaced: BTreeSet<PathBuf> = replaced.filter(is_file).collect();
        for path in paths.union(&replaced).filter(|path| has_parent(&wanted.0, path)) {
            self.stop.check()?;
            let on_disk = self.root.join(path);
            let entry = wanted.0.get(path).filter(|_| !replaced.contains(path));
            match entry {
                // A folder stays where it can: it may be a mount point or a working directory.
                Some(Entry::Folder { mode }) if is_folder(&on_disk) => set_mode(&on_disk, *mode),
                Some(entry) => remove(&on_disk).and_then(|()| entry.create(&on_disk)),
                None => remove(&on_disk),
            }
            .at(&on_disk)?;
            if matches!(entry, Some(Entry::Folder { .. })) {
                self.watch.add(&self.root, path);
            }
        }
        self.settle(wanted.clone(), replaced);
        files.iter().try_for_each(|file| self.write(file))
    }

    fn write(&self, file: &File) -> Result<()> {
        let path = Path::new(COPY).join(file.path);
        let Some(Entry::File { mode, .. }) = self.held.0.get(&path) else {
            return Err(Error::NotInProject(file.path.to_owned()));
        };
        let on_disk = self.root.join(&path);
        create_file(&on_disk, &mut &*file.bytes, *mode, SystemTime::now()).at(&on_disk)
    }

    /// Adds and removes files, directly after a [`restore`](Self::restore). The next one undoes that.
    pub fn reshape(&self, added: &[File], removed: &[&Path]) -> Result<()> {
        for &file in removed {
            let path = Path::new(COPY).join(file);
            let Some(Entry::File { .. }) = self.held.0.get(&path) else {
                return Err(Error::NotInProject(file.to_owned()));
            };
            remove(&self.root.join(&path)).at(file)?;
        }
        for file in added {
            let path = Path::new(COPY).join(file.path);
            let is_plain = file.path.components().all(|part| matches!(part, Component::Normal(_)));
            if !is_plain || !self.is_in_copy(&path) {
                return Err(Error::NotInProject(file.path.to_owned()));
            }
            let (on_disk, mode) =
                (self.root.join(path), if file.bytes.starts_with(b"#!") { 0o755 } else { 0o644 });
            on_disk.parent().map_or(Ok(()), fs::create_dir_all).at(file.path)?;
            create_file(&on_disk, &mut &*file.bytes, mode, SystemTime::now()).at(file.path)?;
        }
        Ok(())
    }

    /// Saves the present state, or the part of its changes that `keep` names.
    pub fn checkpoint(&mut self, keep: Keep) -> Result<Checkpoint> {
        let changed = self.changes()?;
        let kept = match keep {
            Keep::All => changed.clone(),
            Keep::Compiled => self.compiled_among(&changed),
        };
        if kept.is_empty() {
            self.settle(self.held.clone(), changed);
            return Ok(self.held.clone());
        }
        let mut entries = BTreeMap::clone(&self.held.0);
        let mut pack = saved::Pack::new(&self.store);
        for path in &kept {
            entries.remove(path);
            if has_parent(&entries, path) {
                let entry = Entry::read(&self.root.join(path), &mut pack)?;
                entries.extend(entry.map(|entry| (path.clone(), entry)));
            }
        }
        // What could not be saved is still to be removed.
        let saved = |path: &PathBuf| kept.contains(path) && entries.contains_key(path);
        let stale: BTreeSet<_> = changed.into_iter().filter(|path| !saved(path)).collect();
        let aged = age(&mut entries).into_iter().filter(|(path, _)| !stale.contains(path));
        for (path, modified) in aged {
            let on_disk = self.root.join(path);
            fs::File::open(&on_disk).and_then(|file| file.set_modified(modified)).at(&on_disk)?;
        }
        self.settle(Checkpoint(Arc::new(entries)), stale);
        Ok(self.held.clone())
    }

    /// What build tools made, with the new folders that hold it.
    fn compiled_among(&self, changed: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let is_compiled =
            |path: &&PathBuf| self.is_in_copy(path) && products::is_product(&self.root, path);
        let with_folders = changed.iter().filter(is_compiled).flat_map(|path| path.ancestors());
        with_folders.filter(|path| changed.contains(*path)).map(Path::to_owned).collect()
    }

    /// Whether `path` is reached from the copy's root without passing a link.
    fn is_in_copy(&self, path: &Path) -> bool {
        let is_link = |folder: &Path| self.root.join(folder).is_symlink();
        path.starts_with(COPY) && !path.ancestors().skip(1).any(is_link)
    }

    /// The regular files with this extension that were made or written since the last restore.
    pub fn written(&mut self, extension: &str) -> Result<Vec<PathBuf>> {
        self.stale = self.changes()?;
        let named =
            self.stale.iter().filter(|path| path.extension().is_some_and(|own| own == extension));
        let written = named.filter(|path| self.is_in_copy(path)).filter_map(|path| {
            let on_disk = self.root.join(path);
            let found = on_disk.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
            let is_old = self.held.0.get(path).is_some_and(|entry| entry.matches(&on_disk, &found));
            (!is_old).then_some(on_disk)
        });
        Ok(written.collect())
    }

    /// Records what the disk holds now.
    fn settle(&mut self, held: Checkpoint, stale: BTreeSet<PathBuf>) {
        self.watch.take(); // drops the events of our own writes
        (self.held, self.stale) = (held, stale);
    }

    /// Every path at which the disk may differ from `held`, parents first.
    fn changes(&mut self) -> Result<BTreeSet<PathBuf>> {
        let mut touched = self.watch.take();
        touched.append(&mut self.stale);
        // If the caller fails half way, the next call looks at everything.
        self.stale.insert(PathBuf::new());
        let mut changed = touched.clone();
        let mut outermost: Option<&PathBuf> = None;
        for path in &touched {
            if outermost.is_some_and(|outer| path.starts_with(outer)) {
                continue;
            }
            outermost = Some(path);
            let intact = self.scan(path, &mut changed).at(&self.root.join(path))?;
            changed.extend(self.held.beneath(path).filter(|path| !intact.contains(*path)).cloned());
        }
        changed.remove(Path::new(""));
        Ok(changed)
    }

    /// Adds what is new or different under `top` to `changed`, and returns the rest.
    fn scan(
        &mut self,
        top: &Path,
        changed: &mut BTreeSet<PathBuf>,
    ) -> io::Result<BTreeSet<PathBuf>> {
        let mut intact = BTreeSet::new();
        let mut folders = Vec::from_iter(is_folder(&self.root.join(top)).then(|| top.to_owned()));
        while let Some(folder) = folders.pop() {
            let on_disk = self.root.join(&folder);
            let mode = permission_bits(&on_disk.symlink_metadata()?);
            if mode & 0o700 != 0o700 {
                set_mode(&on_disk, mode | 0o700)?;
            }
            self.watch.add(&self.root, &folder);
            for child in fs::read_dir(&on_disk)? {
                let child = child?;
                let (path, found) = (folder.join(child.file_name()), child.metadata()?);
                if found.is_dir() && child.path().as_os_str().len() < LONGEST_FOLDER_PATH {
                    folders.push(path.clone());
                }
                if self.held.0.get(&path).is_some_and(|entry| entry.matches(&child.path(), &found))
                {
                    intact.insert(path);
                } else {
                    changed.insert(path);
                }
            }
        }
        Ok(intact)
    }
}

/// Deeper than this, a child's path could be too long to name. Such a folder is only removed.
const LONGEST_FOLDER_PATH: usize = 4096 - 256;

fn byte_code_of(checkpoint: &Checkpoint, source: &Path) -> Vec<PathBuf> {
    let name = source.file_name().unwrap_or_default().as_bytes();
    let Some(prefix) = name.strip_suffix(b"py") else { return Vec::new() };
    let cache = source.with_file_name("__pycache__");
    let of_source =
        |path: &&PathBuf| path.file_name().is_some_and(|name| name.as_bytes().starts_with(prefix));
    checkpoint.beneath(&cache).filter(of_source).cloned().collect()
}
