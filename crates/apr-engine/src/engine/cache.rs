//! Keeping a project's set-up between runs: one file for each project, in a folder of the user's.
//!
//! A file is a header line and then JSON. One that cannot be used is passed over and replaced, and a
//! failure to write one is no error.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use apr_exec::KeptBaseline;
use apr_mutate::Coverage;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use crate::error::Error;
use crate::files::Inputs;
use crate::settings::Settings;

const FORMAT: u32 = 1;
const EXTENSION: &str = "setup";
const LARGEST_BYTES: usize = 256 << 20;
const LONGEST_LIFE: Duration = Duration::from_secs(24 * 60 * 60);
/// A shell changes these from one command to the next.
const SHELL_VARIABLES: [&str; 3] = ["_", "OLDPWD", "SHLVL"];

#[derive(Serialize, Deserialize)]
pub(super) struct KeptSetUp {
    pub baseline: KeptBaseline,
    pub coverage: Coverage,
}

/// The place of one project's set-up.
pub(crate) struct Cache {
    folder: PathBuf,
    pub(super) path: PathBuf,
    /// A hash of all that the set-up is known to depend on.
    key: u64,
}

impl Cache {
    /// Returns `None` if the settings name no folder.
    pub(super) fn open(settings: &Settings) -> Result<Option<Self>, Error> {
        let Some(folder) = settings.cache.clone() else { return Ok(None) };
        let dir = settings.project.dir.canonicalize().map_err(Error::at(&settings.project.dir))?;
        let name = xxh64(dir.as_os_str().as_encoded_bytes(), 0);
        let variables =
            env::vars_os().filter(|(name, _)| !SHELL_VARIABLES.iter().any(|it| name == it));
        let variables = Vec::from_iter(BTreeMap::from_iter(variables));
        // Another build of this program may number the statements otherwise.
        let program = env::current_exe().and_then(|path| path.metadata()?.modified()).ok();
        let key = Inputs::read(settings)?.scope(settings, (&settings.targets, variables, program));
        Ok(Some(Self { path: folder.join(format!("{name:016x}.{EXTENSION}")), folder, key: key.0 }))
    }

    pub(super) fn read(&self) -> Option<KeptSetUp> {
        let bytes = fs::read(&self.path).ok().filter(|_| !is_old(&self.path))?;
        let (header, body) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n')? + 1);
        let body = (header == self.header(body).as_bytes()).then_some(body)?;
        serde_json::from_slice(body).ok().filter(|kept: &KeptSetUp| kept.baseline.is_current())
    }

    /// Only the user can read the file, since tests may print secrets.
    pub(super) fn write(&self, kept: &KeptSetUp) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        for path in fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()) {
            if path.extension().is_some_and(|it| it == EXTENSION) && is_old(&path) {
                fs::remove_file(path)?;
            }
        }
        let body = serde_json::to_vec(kept)?;
        if body.len() <= LARGEST_BYTES {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(self.header(&body).as_bytes())?;
            file.write_all(&body)?;
            file.persist(&self.path)?;
        }
        Ok(())
    }

    fn header(&self, body: &[u8]) -> String {
        format!("apr-engine set-up {FORMAT} {:016x}\n", xxh64(body, self.key))
    }
}

fn is_old(path: &Path) -> bool {
    let age = path.metadata().and_then(|found| found.modified()).map(|time| time.elapsed());
    matches!(age, Ok(Ok(age)) if age > LONGEST_LIFE)
}
