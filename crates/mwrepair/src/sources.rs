//! Choosing the files that may be edited.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use apr_exec::Baseline;
use apr_mutate::language_of;

use crate::{Error, Settings};

/// Folders of tests, of other people's code and of build output, unless they are named as sources.
const PASSED_OVER: [&str; 6] =
    ["test", "tests", "site-packages", "node_modules", "CMakeFiles", "__pycache__"];

/// The source files that `settings` name, relative to the project and in order.
pub(crate) fn find(settings: &Settings) -> Result<Vec<PathBuf>, Error> {
    let dir = &settings.project.dir;
    let dir = dir.canonicalize().map_err(Error::at(dir))?;
    let resolve = |path: &PathBuf| {
        let real = dir.join(path).canonicalize().map_err(Error::at(path))?;
        if real.starts_with(&dir) { Ok(real) } else { Err(Error::OutsideProject(path.clone())) }
    };
    let excluded = settings.excluded.iter().map(resolve).collect::<Result<Vec<_>, _>>()?;
    let whole = [PathBuf::from(".")];
    let roots = if settings.sources.is_empty() { &whole[..] } else { &settings.sources };
    let mut found = BTreeSet::new();
    for root in roots {
        let mut walk = ignore::WalkBuilder::new(resolve(root)?);
        walk.parents(false)
            .git_global(false)
            .require_git(false)
            .filter_entry(|entry| !is_passed_over(entry.path()));
        let files = walk
            .build()
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        for file in files.filter(|file| !excluded.iter().any(|path| file.path().starts_with(path)))
        {
            let path = file.path().strip_prefix(&dir).unwrap_or(file.path());
            if language_of(path).is_some_and(|language| !language.is_test_file(path)) {
                found.insert(path.to_owned());
            }
        }
    }
    if found.is_empty() {
        let roots: Vec<_> = roots.iter().map(|root| format!("`{}`", root.display())).collect();
        let roots = roots.join(", ");
        return Err(Error::NothingToEdit(format!(
            "there is no C or Python file in {roots}, other than tests and what git is told to ignore"
        )));
    }
    Ok(found.into_iter().collect())
}

/// Drops the files in which the runner found tests, and the scripts that the test command runs.
/// A file that is itself named as a source stays: parsing tells its tests from its code.
pub(crate) fn drop_test_code(paths: &mut Vec<PathBuf>, settings: &Settings, baseline: &Baseline) {
    let words =
        settings.project.test.split(|c: char| c.is_whitespace() || "'\";&|()<>".contains(c));
    let words: Vec<&Path> = words.map(|word| Path::new(word.trim_start_matches("./"))).collect();
    // A compiler's arguments are sources, and pytest's may hold doctests.
    let runs_scripts = baseline.runner().is_none_or(|runner| !runner.starts_with("pytest"))
        && !settings.project.test.contains("doctest");
    let is_run = |path: &Path| {
        runs_scripts
            && words.contains(&path)
            && language_of(path).is_some_and(|language| !language.is_compiled())
    };
    let is_named = |path: &Path| {
        settings.sources.iter().any(|source| source.strip_prefix(".").unwrap_or(source) == path)
    };
    paths.retain(|path| is_named(path) || !(baseline.is_test_code(path) || is_run(path)));
}

fn is_passed_over(path: &Path) -> bool {
    let is_named = |name| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    PASSED_OVER.into_iter().any(is_named) || path.join("pyvenv.cfg").exists()
}
