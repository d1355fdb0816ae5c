//! What stored outcomes depend on: the project's files and its commands.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use apr_exec::stored::Scope;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use super::out::own_paths;
use super::sources::Sources;
use super::walk::walk;
use crate::error::Error;
use crate::settings::Settings;

/// Of a longer file, only this much and the length count.
const MOST_BYTES: u64 = 16 << 20;
/// What building and testing leave in a tree, by extension or by first bytes.
const PRODUCTS: [&str; 14] = [
    "o", "lo", "la", "lai", "Po", "Plo", "d", "pyc", "class", "log", "trs", "gcda", "gcno", "orig",
];
const MAGIC: [&[u8]; 2] = [b"\x7fELF", b"!<arch>"];
/// At the top of a project, these are prose, settings that count in other ways, or a run's output.
const INERT: [&str; 5] = ["md", "rst", "diff", "patch", "err"];

/// What stored outcomes depend on: a hash of each command, and of each file that is neither hidden,
/// ignored by git nor built.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    pub(crate) files: BTreeMap<String, u64>,
    pub(crate) build: u64,
    pub(crate) test: u64,
}

impl Inputs {
    /// Hashes the project as it is now.
    pub fn read(settings: &Settings) -> Result<Self, Error> {
        let project = &settings.project;
        let dir = project.dir.canonicalize().map_err(Error::at(&project.dir))?;
        let left_out =
            project.left_out.iter().map(|path| dir.join(path)).chain(own_paths(settings));
        let left_out = Vec::from_iter(left_out.filter_map(|path| path.canonicalize().ok()));
        let mut files = BTreeMap::new();
        // A source that is named is edited even if git ignores it.
        let named = Sources::find(settings)?.edited;
        for path in walk(&dir, "", &[]).chain(named) {
            if project.stop.is_due() {
                return Err(apr_exec::Error::Stopped.into());
            }
            let has = |extensions: &[&str]| {
                path.extension().is_some_and(|own| extensions.iter().any(|it| own == *it))
            };
            let is_inert =
                path.components().count() == 1 && (has(&INERT) || path.ends_with("mwrepair.toml"));
            let whole = dir.join(&path);
            if !has(&PRODUCTS) && !is_inert && !left_out.iter().any(|out| whole.starts_with(out)) {
                // What cannot be read here cannot be read by the tests either.
                files.extend(
                    hash_of_file(&whole).ok().flatten().map(|hash| (stored_name(&path), hash)),
                );
            }
        }
        let test = match &project.service {
            Some(service) => hash(&(&project.test, service)),
            None => hash(&project.test),
        };
        Ok(Self { files, build: hash(&project.build), test })
    }

    /// A hash of these, of the settings that change an edit or its verdict, and of `more`.
    pub fn scope(&self, settings: &Settings, more: impl Serialize) -> Scope {
        let [sources, excluded, writable] =
            [&settings.sources, &settings.excluded, &settings.project.writable]
                .map(|paths| Vec::from_iter(paths.iter().map(|it| stored_name(it))));
        Scope(hash(&(
            self,
            sources,
            excluded,
            writable,
            settings.project.limits.memory,
            settings.operators,
            settings.plain,
            more,
        )))
    }
}

/// A path as it is stored.
pub(crate) fn stored_name(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The same on every machine.
fn hash(value: &impl Serialize) -> u64 {
    xxh64(&serde_json::to_vec(value).unwrap_or_default(), 0)
}

fn hash_of_file(path: &Path) -> io::Result<Option<u64>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let length = file.metadata()?.len();
    file.take(MOST_BYTES).read_to_end(&mut bytes)?;
    Ok((!MAGIC.iter().any(|magic| bytes.starts_with(magic))).then(|| xxh64(&bytes, length)))
}
