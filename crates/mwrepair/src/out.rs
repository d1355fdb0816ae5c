//! The output folder, and the names of what it holds.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use apr_exec::stored::{JOURNALS, Store};

use crate::{Error, Event, Settings};

pub(crate) const REPORT: &str = "report.json";
pub(crate) const PAGE: &str = "report.html";
pub(crate) const PATCH: &str = "patch.diff";
pub(crate) const PARTIAL_PATCH: &str = "partial.diff";
pub(crate) const EARLIER: [&str; 2] = ["earlier.diff", "earlier.json"];
pub(crate) const LANDSCAPE: [&str; 2] = ["landscape.csv", "landscape.svg"];
pub(crate) const SLURM: &str = "slurm";

/// What runs write. The folder may be the project itself, or hold other files.
pub(crate) fn own_paths(settings: &Settings) -> Vec<PathBuf> {
    let out = settings.out.as_deref().and_then(|out| std::path::absolute(out).ok());
    out.as_deref().map(paths_in).unwrap_or_default()
}

fn paths_in(out: &Path) -> Vec<PathBuf> {
    let names = [REPORT, PAGE, PATCH, PARTIAL_PATCH, SLURM, JOURNALS];
    let names = names.into_iter().chain(EARLIER).chain(LANDSCAPE);
    names.map(|name| out.join(name)).chain(Store::files(out, crate::pool::NAME)).collect()
}

/// Fails if writing to the output folder `out` could change anything outside `dir`, by its path or
/// through a link. Use it on a folder that comes from the project and not from the user.
pub fn check_out_is_inside(dir: &Path, out: &Path) -> Result<(), Error> {
    let project = dir.canonicalize().map_err(Error::at(dir))?;
    let entries = [JOURNALS, SLURM].into_iter().flat_map(|name| fs::read_dir(out.join(name)));
    let entries = entries.flatten().flatten().map(|entry| entry.path());
    for path in [out.to_owned()].into_iter().chain(paths_in(out)).chain(entries) {
        let there = path.ancestors().find(|it| is_taken(it)).unwrap_or(Path::new(""));
        let climbs = path.strip_prefix(there).is_ok_and(|new| new.iter().any(|part| part == ".."));
        if climbs || !there.canonicalize().is_ok_and(|real| real.starts_with(&project)) {
            return Err(Error::OutputOutside(path));
        }
    }
    Ok(())
}

/// Unlike `exists`, it is true of a link that leads nowhere.
pub(crate) fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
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

/// Fails if `out` cannot be written, or holds one of `names` that is not ours. Leaves nothing behind.
pub(crate) fn check(
    out: &Path,
    names: &[&str],
    is_ours: impl Fn(&str) -> bool,
) -> Result<(), Error> {
    if let Some(foreign) = names.iter().find(|name| is_taken(&out.join(name)) && !is_ours(name)) {
        return Err(Error::ForeignOutput(out.join(foreign)));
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
