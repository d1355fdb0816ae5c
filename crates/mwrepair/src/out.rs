//! The output folder, and the names of what it holds.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use apr_exec::stored::{JOURNALS, Store};

use crate::{Error, Event, Settings};

pub(crate) const REPORT: &str = "report.json";
pub(crate) const PAGE: &str = "report.html";
pub(crate) const PATCH: &str = "patch.diff";
pub(crate) const EARLIER_PATCH: &str = "earlier.diff";
pub(crate) const LANDSCAPE: [&str; 2] = ["landscape.csv", "landscape.svg"];
pub(crate) const SLURM: &str = "slurm";

/// What runs write. The folder may be the project itself, or hold other files.
pub(crate) fn own_paths(settings: &Settings) -> Vec<PathBuf> {
    let out = settings.out.as_deref().and_then(|out| std::path::absolute(out).ok());
    let Some(out) = out else { return Vec::new() };
    let names = [REPORT, PAGE, PATCH, EARLIER_PATCH, SLURM, JOURNALS].into_iter().chain(LANDSCAPE);
    names.map(|name| out.join(name)).chain(Store::files(&out, crate::pool::NAME)).collect()
}

/// Makes the folder. One that is new or empty is made to ignore itself in git.
pub(crate) fn prepare(out: &Path) -> Result<(), Error> {
    let is_empty = fs::create_dir_all(out)
        .and_then(|()| fs::read_dir(out))
        .map_err(failure(out))?
        .next()
        .is_none();
    if is_empty { write(out, ".gitignore", b"*\n") } else { Ok(()) }
}

/// Nobody ever sees half of the file.
pub(crate) fn write(out: &Path, name: &str, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let mut file = tempfile::Builder::new().make_in(out, |path| fs::File::create_new(path))?;
        file.write_all(bytes)?;
        file.persist(out.join(name)).map(drop).map_err(io::Error::from)
    };
    write().map_err(failure(out))
}

/// Fails if `out` cannot be written, or holds one of `names` and is not `ours`. Leaves nothing behind.
pub(crate) fn check(out: &Path, names: &[&str], is_ours: bool) -> Result<(), Error> {
    if let Some(foreign) =
        names.iter().map(|name| out.join(name)).find(|file| !is_ours && file.exists())
    {
        return Err(Error::ForeignOutput(foreign));
    }
    let nearest = out.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest).map(drop).map_err(failure(out))
}

pub(crate) fn failure(out: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Output { path: out.to_owned(), source }
}

/// Says that journals of other scopes are not merged.
pub(crate) fn name_strangers(journals: &[PathBuf], tell: &dyn Fn(Event)) {
    if let [first, others @ ..] = journals {
        let more =
            if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        tell(Event::Note(format!(
            "left out, as from other source, tests or settings: {}{more}",
            first.display()
        )));
    }
}
