//! A patch as the user gets it: in words, as a diff, and written into their files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use apr_mutate::{Appraisal, Caveat, Patch, Program, SourceFile};
use serde::{Serialize, Serializer};

use crate::error::Error;

/// A patch, in the forms that people and tools need.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Repair {
    /// One line about each edit.
    pub edits: Vec<String>,
    /// Why it has its rank.
    pub reason: String,
    /// About how often a patch with its signs is right, from 0 to 1. A partial patch has 0.
    pub confidence: f64,
    /// What that comes from.
    pub signs: BTreeMap<&'static str, f64>,
    /// How it may pass without mending the fault: `removes_behaviour`, `exits_early` or `tests_own_literal`.
    pub caveat: Option<&'static str>,
    /// Its [group](crate::Behaviour::group) among the patches of a report.
    pub group: usize,
    /// How it [differs](crate::Behaviour::difference) from the best of those.
    pub difference: Option<String>,
    /// A unified diff in the files' own bytes. In JSON, those that are not UTF-8 are replaced.
    #[serde(serialize_with = "as_text")]
    pub diff: Vec<u8>,
    /// Each changed file as it was, and its new bytes.
    #[serde(skip)]
    files: Vec<(SourceFile, Vec<u8>)>,
}

fn as_text<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(bytes))
}

impl Repair {
    /// Describes a patch of `program`.
    pub fn new(program: &Program, patch: &Patch, appraisal: &Appraisal) -> Result<Self, Error> {
        let with_original = |new: SourceFile| {
            Some((program.files().iter().find(|old| old.path == new.path)?.clone(), new.bytes))
        };
        Ok(Self {
            edits: patch.edits().iter().map(|edit| program.describe(edit)).collect(),
            reason: appraisal.to_string(),
            confidence: appraisal.confidence(),
            signs: appraisal.signs.iter().copied().collect(),
            caveat: appraisal.caveat.map(Caveat::name),
            group: 0,
            difference: None,
            diff: program.diff(patch)?,
            files: program.apply(patch)?.into_iter().filter_map(with_original).collect(),
        })
    }

    /// Its confidence, as people are shown it. That is never 0% or 100%.
    pub fn percent(&self) -> String {
        format!("{:.0}%", (100.0 * self.confidence).clamp(1.0, 99.0).floor())
    }

    /// Applies the patch to the project in `dir`: to all of its files, or to none.
    ///
    /// Each file is written in place, so it keeps its mode, owner, hard links and extended
    /// attributes. If any differs from what was parsed or cannot be written, all are left, or
    /// put back, as they were.
    pub fn apply(&self, dir: &Path) -> Result<(), Error> {
        let mut changes = Vec::new();
        for (old, new) in &self.files {
            let path = dir.join(&old.path);
            if path.is_symlink() || !path.exists() {
                return Err(Error::Changed(old.path.clone()));
            }
            let opened = File::options().read(true).write(true).open(&path);
            let file = opened.map_err(not_applied(&path))?;
            let mut change = OpenFile { path, file, old: &old.bytes, new };
            if !change.holds(change.old).map_err(not_applied(&change.path))? {
                return Err(Error::Changed(old.path.clone()));
            }
            changes.push(change);
        }
        for next in 0..changes.len() {
            if let Err(source) = changes[next].make() {
                let failure = not_applied(&changes[next].path)(source);
                let undone = Vec::from_iter(changes[..=next].iter_mut().rev().map(OpenFile::undo));
                return undone.into_iter().collect::<Result<(), _>>().and(Err(failure));
            }
        }
        Ok(())
    }
}

struct OpenFile<'a> {
    path: PathBuf,
    file: File,
    old: &'a [u8],
    new: &'a [u8],
}

impl OpenFile<'_> {
    fn make(&mut self) -> io::Result<()> {
        // Writing an earlier file has changed this one, if the two are hard links.
        if !self.holds(self.old)? {
            return Err(io::Error::other("it changed while the patch was being written"));
        }
        self.write(self.new)
    }

    /// Puts the old text back or, failing that, saves it in a temporary file.
    fn undo(&mut self) -> Result<(), Error> {
        if self.holds(self.old).unwrap_or(false) || self.write(self.old).is_ok() {
            return Ok(());
        }
        let save = || {
            let (_, copy) = tempfile::NamedTempFile::with_prefix("mwrepair-")?.keep()?;
            fs::write(&copy, self.old).map(|()| copy)
        };
        Err(Error::NotRestored { path: self.path.clone(), copy: save().ok() })
    }

    fn holds(&mut self, bytes: &[u8]) -> io::Result<bool> {
        let mut held = Vec::new();
        self.file.rewind()?;
        self.file.read_to_end(&mut held)?;
        Ok(held == bytes)
    }

    /// The file is never emptied first, so a full disk cannot take the room that its old text had.
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(bytes)?;
        self.file.set_len(bytes.len() as u64)?;
        self.file.sync_all()
    }
}

fn not_applied(path: &Path) -> impl FnOnce(io::Error) -> Error + use<> {
    let path = path.to_owned();
    move |source| Error::NotApplied { path, source }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_written_leaves_all_as_they_were() {
        let dir = tempfile::tempdir().unwrap();
        let names = ["a", "b", "c"];
        fs::write(dir.path().join("a"), "old").unwrap();
        fs::write(dir.path().join("b"), "old").unwrap();
        fs::hard_link(dir.path().join("b"), dir.path().join("c")).unwrap();
        let change = |name| (SourceFile::new(name, "old"), format!("the new {name}").into());
        let (edits, reason, confidence, signs, caveat, diff) = Default::default();
        let repair = Repair {
            group: 0,
            difference: None,
            edits,
            reason,
            confidence,
            signs,
            caveat,
            diff,
            files: names.map(change).into(),
        };
        assert!(matches!(repair.apply(dir.path()), Err(Error::NotApplied { .. })));
        assert_eq!(names.map(|name| fs::read(dir.path().join(name)).unwrap()), [b"old"; 3]);
    }
}
