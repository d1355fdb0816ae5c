//! Choosing the files that may be edited.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use apr_exec::Baseline;
use apr_mutate::{Language, Program, language_of, languages_of};

use super::other_language::other_language;
use super::vendored::VendorSigns;
use super::walk::{is_header, walk};
use crate::error::Error;
use crate::listing::{first_few, known_languages};
use crate::settings::Settings;

/// Folders of tests, unless they are named as sources.
const TEST_FOLDERS: [&str; 3] = ["test", "tests", "testing"];
/// These runners find the tests themselves, so a file with a `main` is a program under test.
const TEST_FINDERS: [&str; 3] = ["pytest", "unittest", "nextest"];

/// Files relative to the project, in order.
#[derive(Clone)]
pub(crate) struct Sources {
    pub edited: Vec<PathBuf>,
    /// Files that are not edited, but declare names that the others use.
    pub context: Vec<PathBuf>,
    /// The files that may hold tests.
    pub tests: Vec<PathBuf>,
    /// The files and folders that are left alone as vendored or generated.
    pub vendored: BTreeSet<PathBuf>,
}

impl Sources {
    pub fn find(settings: &Settings) -> Result<Self, Error> {
        let dir = &settings.project.dir;
        let dir = dir.canonicalize().map_err(Error::at(dir))?;
        let resolve = |path: &PathBuf| {
            let real = dir.join(path).canonicalize().map_err(Error::at(path))?;
            let inside = real.strip_prefix(&dir).map_err(|_| Error::OutsideProject(path.clone()));
            inside.map(PathBuf::from)
        };
        let excluded = settings.excluded.iter().map(resolve).collect::<Result<Vec<_>, _>>()?;
        let whole = [PathBuf::from(".")];
        let roots = if settings.sources.is_empty() { &whole[..] } else { &settings.sources };
        let signs = VendorSigns::in_project(&dir);
        let (mut edited, mut held) = (BTreeSet::new(), BTreeMap::new());
        for root in roots {
            let root = resolve(root)?;
            let files = walk(&dir, &root, &TEST_FOLDERS).filter(|path| {
                language_of(path).is_some()
                    && !is_test_file(path)
                    && !dir.join(path).is_symlink()
                    && !excluded.iter().any(|excluded| path.starts_with(excluded))
            });
            for file in files {
                match signs.holder(&file, &root) {
                    Some(holder) => drop(held.insert(file, holder)),
                    None => drop(edited.insert(file)),
                }
            }
        }
        held.retain(|file, _| !edited.contains(file));
        let vendored = BTreeSet::from_iter(held.into_values());
        if edited.iter().all(is_header)
            && let Some(language) = other_language(&dir)
        {
            return Err(Error::OtherLanguage(language));
        }
        if edited.is_empty() && !vendored.is_empty() {
            let paths = first_few(vendored.iter().map(|path| path.display()));
            return Err(Error::NothingToEdit(format!(
                "all source is vendored or generated: {paths}"
            )));
        }
        if edited.is_empty() {
            let roots: Vec<_> = roots.iter().map(|root| format!("`{}`", root.display())).collect();
            let roots = roots.join(", ");
            return Err(Error::NothingToEdit(format!(
                "there is no source file in {roots}, other than tests and what git is told to ignore; the known languages are {}",
                known_languages()
            )));
        }
        let languages = edited.iter().flat_map(|path| languages_of(path));
        let languages = BTreeSet::from_iter(languages.map(|language| language.name()));
        let is_context = |path: &PathBuf| {
            languages_of(path).any(|it| it.is_context(path) && languages.contains(it.name()))
                && !edited.contains(path)
        };
        let mut tests = Vec::from_iter(walk(&dir, "", &[]).filter(|it| language_of(it).is_some()));
        let context = tests.iter().filter(|it| is_context(it)).cloned().collect();
        let has_tests = |it: &dyn Language| it.conventions().has_inline_tests;
        tests.retain(|path| is_named_as_test(path) || language_of(path).is_some_and(has_tests));
        Ok(Self { edited: edited.into_iter().collect(), context, tests, vendored })
    }

    /// Drops the files in which the runner found tests, and the scripts that the test command runs.
    /// A file that is itself named as a source stays: parsing tells its tests from its code.
    pub fn drop_test_code(&mut self, settings: &Settings, baseline: &Baseline) {
        let words = Vec::from_iter(words_of(&settings.project.test));
        // A compiler's arguments are sources, and pytest's may hold doctests.
        let runs_scripts = baseline.runner().is_none_or(|runner| !runner.starts_with("pytest"))
            && !settings.project.test.contains("doctest");
        let is_run = |path: &Path| {
            runs_scripts
                && words.contains(&path)
                && language_of(path).is_some_and(|language| !language.is_compiled())
        };
        let is_test = |path: &Path| baseline.is_test_code(path) || is_run(path);
        self.edited.retain(|path| is_named(settings, path) || !is_test(path));
    }

    /// Drops the test programs that only parsing reveals, and returns them.
    pub fn drop_test_programs(
        &mut self,
        settings: &Settings,
        baseline: &Baseline,
        program: &Program,
    ) -> Vec<PathBuf> {
        let finds_tests = |runner: &str| TEST_FINDERS.iter().any(|it| runner.starts_with(it));
        if baseline.runner().is_some_and(finds_tests) {
            return Vec::new();
        }
        let tests = baseline.names(&[baseline.targets(), baseline.passing()].concat());
        let mut found = program.test_programs(&settings.project.test, &tests);
        found.retain(|path| !is_named(settings, path));
        self.edited.retain(|path| !found.contains(path));
        found
    }
}

/// The words of a shell command, each as the path that it may be.
pub(crate) fn words_of(command: &str) -> impl Iterator<Item = &Path> {
    let words = command.split(|c: char| c.is_whitespace() || "'\";&|()<>".contains(c));
    words.map(|word| Path::new(word.trim_start_matches("./")))
}

/// Whether a path marks a test, or something that tests use, by its own name or by a folder's.
pub(crate) fn is_named_as_test(path: &Path) -> bool {
    is_test_file(path)
        || path.iter().any(|part| TEST_FOLDERS.iter().any(|name| part.eq_ignore_ascii_case(name)))
}

fn is_test_file(path: &Path) -> bool {
    languages_of(path).any(|language| language.is_test_file(path))
}

fn is_named(settings: &Settings, path: &Path) -> bool {
    settings.sources.iter().any(|source| source.strip_prefix(".").unwrap_or(source) == path)
}

/// Says how many files of each language hold statements, and in which top folders.
pub(crate) fn summary(program: &Program) -> String {
    let mut languages: BTreeMap<&str, BTreeSet<&Path>> = BTreeMap::new();
    for at in program.statements().chain(program.definitions()) {
        languages.entry(program.language(at).name()).or_default().insert(program.location(at).path);
    }
    let describe = |(language, files): (&str, BTreeSet<&Path>)| {
        let tops: BTreeSet<_> = files.iter().filter_map(|file| file.iter().next()).collect();
        let shown = first_few(tops.iter().map(|top| top.display()));
        let plural = if files.len() == 1 { "" } else { "s" };
        format!("{} {language} file{plural}: {shown}", files.len())
    };
    Vec::from_iter(languages.into_iter().map(describe)).join("; ")
}
