//! Listing a project's own files.

use std::fs::FileType;
use std::path::{Path, PathBuf};

use apr_mutate::language_of;
use ignore::DirEntry;

/// Folders of installed packages and build output, by their names or by a file inside.
const FOREIGN_FOLDERS: [&str; 4] = ["site-packages", "node_modules", "CMakeFiles", "__pycache__"];
const FOREIGN_MARKS: [&str; 5] =
    ["pyvenv.cfg", "CMakeCache.txt", "CACHEDIR.TAG", "maven-status", "meson-private"];

/// The files and links to files under `root`, relative to `dir`. It passes over what is hidden,
/// ignored by git, installed or built, and over the folders that are named in `skipped`.
pub(super) fn walk(
    dir: &Path,
    root: impl AsRef<Path>,
    skipped: &'static [&str],
) -> impl Iterator<Item = PathBuf> {
    let mut walk = ignore::WalkBuilder::new(dir.join(root));
    walk.parents(false).git_global(false).require_git(false);
    let is = |entry: &DirEntry, kind: fn(&FileType) -> bool| {
        entry.file_type().is_some_and(|it| kind(&it))
    };
    walk.filter_entry(move |entry| {
        let is_foreign = is(entry, FileType::is_dir) && is_foreign_folder(entry.path());
        !is_foreign && !is_among(entry.path(), skipped)
    });
    let files =
        walk.build().flatten().filter(move |it| is(it, FileType::is_file) || it.path().is_file());
    files.filter_map(move |file| file.path().strip_prefix(dir).ok().map(PathBuf::from))
}

/// Whether a file is one that others include, in its language.
pub(crate) fn is_header(path: impl AsRef<Path>) -> bool {
    language_of(path.as_ref()).is_some_and(|language| language.is_header(path.as_ref()))
}

fn is_among(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
}

pub(super) fn is_foreign_folder(path: &Path) -> bool {
    is_among(path, &FOREIGN_FOLDERS) || FOREIGN_MARKS.iter().any(|mark| path.join(mark).exists())
}
