//! The temporary folder that holds a workspace.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{fs, io};

use crate::error::{Context, Error, Result};
use crate::sandbox::{entries, remove};

const PREFIX: &str = "apr-exec-";
const LOCK: &str = "lock";
/// With less room than this, a failed run may have failed for lack of it.
const LEAST_FREE_BYTES: u64 = 1 << 20;

/// It is locked while it is in use, so that a later run can tell one that a killed run left.
#[derive(Debug)]
pub(crate) struct Scratch {
    pub dir: PathBuf,
    /// Whether it holds so many files that removing them would keep the user waiting.
    pub is_large: bool,
    _lock: fs::File,
}

impl Scratch {
    pub(super) fn new(project: &Path) -> Result<Self> {
        let temp = std::env::temp_dir();
        let temp = temp.canonicalize().at(&temp)?;
        if temp.starts_with(project) {
            return Err(Error::ScratchInsideProject(temp));
        }
        Self::remove_abandoned(&temp);
        let private = fs::Permissions::from_mode(0o700);
        let dir = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(&temp);
        let dir = dir.at(&temp)?;
        // The lock gets its name only once it is held, or another run could remove the folder.
        let lock = tempfile::NamedTempFile::new_in(&dir).at(dir.path())?;
        lock.as_file().lock().at(dir.path())?;
        let lock = lock.persist(dir.path().join(LOCK)).at(dir.path())?;
        Ok(Self { dir: dir.keep(), is_large: false, _lock: lock })
    }

    fn remove_abandoned(temp: &Path) {
        let user = rustix::process::geteuid().as_raw();
        for entry in entries(temp) {
            let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
                && entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user);
            let is_abandoned = || {
                fs::File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
            };
            if is_ours && is_abandoned() {
                let _ = remove(&entry.path());
            }
        }
    }

    /// Fails if the disk is full. That would fail tests and builds, and must not become a verdict.
    pub fn check_room(&self) -> Result<()> {
        let disk = rustix::fs::statvfs(&self.dir).at(&self.dir)?;
        let has_room = disk.f_blocks == 0 || disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES;
        if has_room { Ok(()) } else { Err(Error::DiskFull(self.dir.clone())) }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.is_large || remove_in_background(&self.dir).is_err() {
            let _ = remove(&self.dir);
        }
    }
}

/// The shell ends at once, so no child is left to wait for.
fn remove_in_background(dir: &Path) -> io::Result<ExitStatus> {
    const SCRIPT: &str =
        r#"exec </dev/null >/dev/null 2>&1; { chmod -R u+rwx "$0"; rm -rf "$0"; } &"#;
    Command::new("/bin/sh").args(["-c", SCRIPT]).arg(dir).process_group(0).status()
}
