//! Where a checkpoint keeps the bytes of its files.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take};
use std::path::Path;
use std::sync::Arc;

use tempfile::{NamedTempFile, TempPath};

/// Smaller files share one on the disk, since making and removing each costs more than its bytes.
const SMALLEST_OWN_FILE: u64 = 32 << 10;

/// A place in a file that is removed with its last user.
#[derive(Clone, Debug)]
pub(super) struct Saved {
    file: Arc<TempPath>,
    offset: u64,
    /// It tells apart empty files at one offset.
    number: usize,
}

impl Saved {
    pub fn open(&self, size: u64) -> io::Result<Take<File>> {
        let mut file = File::open(&**self.file)?;
        file.seek(SeekFrom::Start(self.offset))?;
        Ok(file.take(size))
    }
}

impl PartialEq for Saved {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.number == other.number
    }
}

/// Saves the files of one checkpoint in the folder `store`.
pub(super) struct Pack<'a> {
    store: &'a Path,
    shared: Option<(File, Arc<TempPath>)>,
    count: usize,
}

impl<'a> Pack<'a> {
    pub fn new(store: &'a Path) -> Self {
        Self { store, shared: None, count: 0 }
    }

    /// Also returns how many bytes `source` turned out to have.
    pub fn save(&mut self, mut source: File, expected_size: u64) -> io::Result<(Saved, u64)> {
        let create = || {
            let (file, path) = NamedTempFile::new_in(self.store)?.into_parts();
            io::Result::Ok((file, Arc::new(path)))
        };
        let (file, path) = match &mut self.shared {
            _ if expected_size >= SMALLEST_OWN_FILE => &mut create()?,
            Some(shared) => shared,
            none => none.insert(create()?),
        };
        self.count += 1;
        let saved =
            Saved { file: path.clone(), offset: file.stream_position()?, number: self.count };
        Ok((saved, io::copy(&mut source, file)?))
    }
}
