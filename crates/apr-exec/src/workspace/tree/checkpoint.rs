//! A saved state of a folder, which any tree can be put back to.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::ops::Bound;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::saved::{Pack, Saved};
use crate::error::{Context, Error, Result};
use crate::sandbox::{COPY, Stop, TEMP, set_mode};

/// Saved files are at least this old. An edit is then newer than all that was built before it,
/// even to tools that compare whole seconds.
const MINIMUM_AGE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub(super) enum Entry {
    Folder { mode: u32 },
    Link(PathBuf),
    File { saved: Saved, size: u64, mode: u32, modified: SystemTime },
}

impl Entry {
    /// Reads `path`, saving a file's bytes in `pack`. Sockets, pipes, devices and what cannot be
    /// read give `None`.
    pub fn read(path: &Path, pack: &mut Pack) -> Result<Option<Self>> {
        match Self::try_read(path, pack) {
            Err(error) if is_out_of_reach(&error) => Ok(None),
            read => read.at(path),
        }
    }

    fn try_read(path: &Path, pack: &mut Pack) -> io::Result<Option<Self>> {
        let found = path.symlink_metadata()?;
        let mode = permission_bits(&found);
        Ok(if found.is_dir() {
            Some(Self::Folder { mode: mode | 0o700 })
        } else if found.is_symlink() {
            Some(Self::Link(fs::read_link(path)?))
        } else if found.is_file() {
            let (saved, size) = pack.save(fs::File::open(path)?, found.len())?;
            Some(Self::File { saved, size, mode, modified: found.modified()? })
        } else {
            None
        })
    }

    /// Creates it at `path`, where there is nothing.
    pub fn create(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::Folder { mode } => fs::create_dir(path).and_then(|()| set_mode(path, *mode)),
            Self::Link(target) => std::os::unix::fs::symlink(target, path),
            Self::File { saved, size, mode, modified } => {
                create_file(path, &mut saved.open(*size)?, *mode, *modified)
            }
        }
    }

    /// Whether what is at `path` has the same kind, mode, size and time. Its bytes are not read.
    pub fn matches(&self, path: &Path, found: &Metadata) -> bool {
        match self {
            Self::Folder { mode } => found.is_dir() && permission_bits(found) == *mode,
            Self::Link(target) => fs::read_link(path).is_ok_and(|now| now == *target),
            Self::File { size, mode, modified, .. } => {
                found.is_file()
                    && (found.len(), permission_bits(found)) == (*size, *mode)
                    && found.modified().is_ok_and(|now| now == *modified)
            }
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Folder { mode: ours }, Self::Folder { mode: theirs }) => ours == theirs,
            (Self::Link(ours), Self::Link(theirs)) => ours == theirs,
            (Self::File { saved: ours, .. }, Self::File { saved: theirs, .. }) => ours == theirs,
            _ => false,
        }
    }
}

/// Entries by their path in the tree. Unchanged files are shared between checkpoints.
#[derive(Clone, Debug, Default)]
pub(crate) struct Checkpoint(pub(super) Arc<BTreeMap<PathBuf, Entry>>);

impl Checkpoint {
    /// Saves `project`, less the paths that `is_left_out`, beside an empty temporary folder.
    pub fn of_project(
        project: &Path,
        is_left_out: &dyn Fn(&Path) -> bool,
        store: &Path,
        stop: &Stop,
    ) -> Result<Self> {
        let mut entries = BTreeMap::from([(PathBuf::from(TEMP), Entry::Folder { mode: 0o700 })]);
        let mut pending = vec![(project.to_owned(), PathBuf::from(COPY))];
        let mut pack = Pack::new(store);
        while let Some((source, path)) = pending.pop() {
            stop.check()?;
            let Some(entry) = Entry::read(&source, &mut pack)? else { continue };
            if matches!(entry, Entry::Folder { .. }) {
                let children = match fs::read_dir(&source) {
                    Err(error) if is_out_of_reach(&error) && source != project => continue,
                    children => children.at(&source)?,
                };
                for child in children {
                    let child = child.at(&source)?;
                    if !is_left_out(&child.path()) {
                        pending.push((child.path(), path.join(child.file_name())));
                    }
                }
            }
            entries.insert(path, entry);
        }
        age(&mut entries);
        Ok(Self(Arc::new(entries)))
    }

    /// The saved bytes of a file of the project.
    pub fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        match self.0.get(&Path::new(COPY).join(path)) {
            Some(Entry::File { saved, size, .. }) => {
                let mut bytes = Vec::new();
                saved.open(*size).and_then(|mut it| it.read_to_end(&mut bytes)).at(path)?;
                Ok(bytes)
            }
            _ => Err(Error::NotInProject(path.to_owned())),
        }
    }

    pub fn has_room_for(&self, path: &Path) -> bool {
        let path = Path::new(COPY).join(path);
        let mut above = path.ancestors().skip(1).filter_map(|folder| self.0.get(folder));
        !self.0.contains_key(&path) && above.all(|entry| matches!(entry, Entry::Folder { .. }))
    }

    pub fn entry_count(&self) -> usize {
        self.0.len()
    }

    /// The project's regular files.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let files = self.0.iter().filter(|(_, entry)| matches!(entry, Entry::File { .. }));
        files.filter_map(|(path, _)| path.strip_prefix(COPY).ok())
    }

    /// The entries inside `folder`, at any depth.
    pub(super) fn beneath<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let later = self.0.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        later.map(|(path, _)| path).take_while(move |path| path.starts_with(folder))
    }

    /// The paths at which the two differ.
    pub fn differences(&self, other: &Self) -> Vec<PathBuf> {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Vec::new();
        }
        let is_shared = |path, ours: &Entry| other.0.get(path).is_some_and(|it| ours.is_same(it));
        let changed = self.0.iter().filter(|(path, ours)| !is_shared(*path, ours));
        let added = other.0.iter().filter(|(path, _)| !self.0.contains_key(*path));
        changed.chain(added).map(|(path, _)| path.clone()).collect()
    }
}

/// Whether every folder on the way to `path` is a real one, so that no link leads out of the tree.
pub(super) fn has_parent(entries: &BTreeMap<PathBuf, Entry>, path: &Path) -> bool {
    path.parent().is_some_and(|parent| {
        parent.as_os_str().is_empty() || matches!(entries.get(parent), Some(Entry::Folder { .. }))
    })
}

/// Moves recent files back to [`MINIMUM_AGE`], keeping their order. Returns those that moved.
pub(super) fn age(entries: &mut BTreeMap<PathBuf, Entry>) -> Vec<(PathBuf, SystemTime)> {
    let limit = SystemTime::now() - MINIMUM_AGE;
    let times = entries.iter_mut().filter_map(|(path, entry)| match entry {
        Entry::File { modified, .. } if *modified > limit => Some((path, modified)),
        _ => None,
    });
    let recent: Vec<_> = times.collect();
    let mut order: Vec<SystemTime> = recent.iter().map(|(_, modified)| **modified).collect();
    order.sort();
    let moved = recent.into_iter().map(|(path, modified)| {
        let rank = order.partition_point(|earlier| earlier < modified);
        *modified = limit + Duration::from_nanos(rank as u64);
        (path.clone(), *modified)
    });
    moved.collect()
}

pub(super) fn create_file(
    path: &Path,
    bytes: &mut impl io::Read,
    mode: u32,
    modified: SystemTime,
) -> io::Result<()> {
    let mut file = fs::File::options().write(true).create_new(true).mode(0o600).open(path)?;
    io::copy(bytes, &mut file)?;
    file.set_permissions(fs::Permissions::from_mode(mode))?;
    file.set_modified(modified)
}

pub(super) fn permission_bits(found: &Metadata) -> u32 {
    found.permissions().mode() & 0o777
}

fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
}
