//! A home folder that takes writes, for sandboxes that cannot mount an overlay.
//!
//! It starts as one link to each entry of the user's. Just before a write through a link, the broker
//! puts a copy of the file in its place, or a folder with more links.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::tree;

/// A larger file stays a link, and cannot be written.
const LARGEST_COPY: u64 = 256 << 20;
/// What Gradle needs in order to work offline, under its home.
const GRADLE_INPUTS: [&str; 7] = [
    "caches/modules-2",
    "wrapper",
    "jdks",
    "init.d",
    "init.gradle",
    "init.gradle.kts",
    "gradle.properties",
];

#[derive(Clone, Debug)]
pub(super) struct Home {
    pub real: PathBuf,
    pub private: PathBuf,
}

impl Home {
    /// Makes it, unless an earlier command's is still there.
    pub fn lay(&self) -> io::Result<()> {
        if self.private.exists() { Ok(()) } else { link_entries(&self.real, &self.private) }
    }

    /// Whether the real one is where the user's account says, as far as `/etc/passwd` tells.
    pub fn is_the_accounts(&self) -> bool {
        let user = rustix::process::geteuid().as_raw().to_string();
        let accounts = fs::read_to_string("/etc/passwd").unwrap_or_default();
        let account = accounts.lines().find(|line| line.split(':').nth(2) == Some(&user));
        let home = account.and_then(|line| line.split(':').nth(5));
        home.is_none_or(|home| fs::canonicalize(home).is_ok_and(|home| home == self.real))
    }

    /// If `path` is one of the links, replaces it. If that fails, the write is refused.
    pub fn copy_in(&self, path: &Path) {
        let Ok(rest) = path.strip_prefix(&self.private) else { return };
        let real = self.real.join(rest);
        if !fs::read_link(path).is_ok_and(|target| target == real) {
            return;
        }
        let draft = self.private.with_extension("draft");
        let copied = real.metadata().and_then(|found| match found.len() {
            _ if found.is_dir() => link_entries(&real, &draft),
            ..=LARGEST_COPY if found.is_file() => fs::copy(&real, &draft).map(drop),
            _ => Err(io::ErrorKind::Unsupported.into()),
        });
        // Other processes may be reading through the link, so the name is never missing.
        if copied.is_ok() && renameat_with(CWD, &draft, CWD, path, RenameFlags::EXCHANGE).is_err() {
            let _ = fs::remove_file(path).and_then(|()| fs::rename(&draft, path));
        }
        let _ = tree::remove(&draft);
    }
}

fn link_entries(real: &Path, private: &Path) -> io::Result<()> {
    fs::create_dir(private)?;
    let mut entries = fs::read_dir(real).into_iter().flatten().flatten();
    entries.try_for_each(|entry| symlink(entry.path(), private.join(entry.file_name())))
}

/// Makes a home for Gradle, unless it is there. Gradle follows links to folders before it writes, so
/// this one has real folders throughout, and links only to what is never changed.
pub(super) fn lay_gradle_home(real: &Path, private: &Path) -> io::Result<()> {
    if private.exists() {
        return Ok(());
    }
    fs::create_dir_all(private.join("caches"))?;
    let mut pending = Vec::from(GRADLE_INPUTS.map(PathBuf::from));
    while let Some(path) = pending.pop() {
        let (from, to) = (real.join(&path), private.join(&path));
        let is_download = path.parent().is_some_and(|folder| {
            folder.ends_with("caches/modules-2") && path.to_string_lossy().contains("/files-")
                || folder == Path::new("jdks") && from.is_dir()
        });
        let is_archive = path.extension().is_some_and(|it| it == "jar" || it == "zip");
        if is_download || is_archive && from.is_file() {
            symlink(from, to)?;
        } else if from.is_dir() {
            fs::create_dir(to)?;
            pending.extend(fs::read_dir(from)?.flatten().map(|entry| path.join(entry.file_name())));
        } else if from.is_file() {
            fs::copy(from, to)?;
        }
    }
    Ok(())
}
