//! Writing a patch into the user's own files.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::{Error, Repair};

impl Repair {
    /// Applies the patch to the project in `dir`, keeping each file's mode and owner.
    ///
    /// If any of its files differs from what the search read, nothing is written. Each file is
    /// replaced in one step, and only after all the new ones are on the disk.
    pub fn apply(&self, dir: &Path) -> Result<(), Error> {
        let mut staged = Vec::new();
        for (old, new) in &self.changes {
            let path = dir.join(&old.path);
            match fs::read(&path) {
                Ok(now) if now == old.bytes && !path.is_symlink() => {}
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(Error::at(&path)(error));
                }
                _ => return Err(Error::Changed(old.path.clone())),
            }
            staged.push((stage(&path, new).map_err(Error::at(&path))?, path));
        }
        for (file, path) in staged {
            file.persist(&path).map_err(|failed| Error::at(&path)(failed.error))?;
        }
        Ok(())
    }
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let old = path.metadata()?;
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    // Only root may give a file away. For anyone else it becomes theirs, as with an editor.
    let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
    file.as_file().set_permissions(old.permissions())?;
    file.as_file().sync_all()?;
    Ok(file)
}
