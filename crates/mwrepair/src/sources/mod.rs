//! Choosing the files that may be edited.

mod borrowed;
mod other_language;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use apr_exec::Baseline;
use apr_mutate::{Program, language_of};

use crate::{Error, Settings, first_few};
use borrowed::Borrowed;
pub use other_language::other_language;

/// Folders of tests, unless they are named as sources.
const TEST_FOLDERS: [&str; 2] = ["test", "tests"];
/// Likewise for installed packages and build output, by their names or by a file inside.
const FOREIGN_FOLDERS: [&str; 4] = ["site-packages", "node_modules", "CMakeFiles", "__pycache__"];
const FOREIGN_MARKS: [&str; 5] =
    ["pyvenv.cfg", "CMakeCache.txt", "CACHEDIR.TAG", "maven-status", "meson-private"];
const TEST_FINDERS: [&str; 3] = ["pytest", "unittest", "nextest"];

/// Files relative to the project, in order.
pub(crate) struct Sources {
    pub edited: Vec<PathBuf>,
    pub context: Vec<PathBuf>,
    /// The files and folders that are left alone as vendored or generated.
    pub borrowed: BTreeSet<PathBuf>,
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
        let signs = Borrowed::in_project(&dir);
        let (mut edited, mut held) = (BTreeSet::new(), BTreeMap::new());
        for root in roots {
            let root = resolve(root)?;
            let is_passed_over = |path: &Path| is_foreign(path) || is_among(path, &TEST_FOLDERS);
            let files = walk(&dir, &root, is_passed_over).filter(|path| {
                language_of(path).is_some_and(|language| !language.is_test_file(path))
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
        let borrowed = BTreeSet::from_iter(held.into_values());
        let has_only_headers =
            edited.iter().all(|path| path.extension().is_some_and(|it| it == "h"));
        if has_only_headers && let Some(language) = other_language(&dir) {
            return Err(Error::OtherLanguage(language));
        }
        if edited.is_empty() && !borrowed.is_empty() {
            let paths = first_few(borrowed.iter().map(|path| path.display()));
            return Err(Error::NothingToEdit(format!(
                "all source is vendored or generated: {paths}"
            )));
        }
        if edited.is_empty() {
            let roots: Vec<_> = roots.iter().map(|root| format!("`{}`", root.display())).collect();
            let roots = roots.join(", ");
            return Err(Error::NothingToEdit(format!(
                "there is no C, Java, Python or Rust file in {roots}, other than tests and what git is told to ignore"
            )));
        }
        let language = |path: &PathBuf| language_of(path).map(|language| language.name());
        let languages: BTreeSet<_> = edited.iter().map(language).collect();
        let is_context = |path: &PathBuf| {
            language_of(path).is_some_and(|language| language.is_context(path))
                && languages.contains(&language(path))
                && !edited.contains(path)
        };
        let context = walk(&dir, Path::new(""), is_foreign).filter(is_context).collect();
        Ok(Self { edited: edited.into_iter().collect(), context, borrowed })
    }

    /// Drops the files in which the runner found tests, and the scripts that the test command runs.
    /// A file that is itself named as a source stays: parsing tells its tests from its code.
    pub fn drop_test_code(&mut self, settings: &Settings, baseline: &Baseline) {
        let words =
            settings.project.test.split(|c: char| c.is_whitespace() || "'\";&|()<>".contains(c));
        let words: Vec<&Path> =
            words.map(|word| Path::new(word.trim_start_matches("./"))).collect();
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

    /// Drops the test programs that parsing has brought to light, and returns them.
    pub fn drop_test_programs(
        &mut self,
        settings: &Settings,
        baseline: &Baseline,
        program: &Program,
    ) -> Vec<PathBuf> {
        // These runners find the tests themselves, so a file with a `main` is a program under test.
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

fn is_named(settings: &Settings, path: &Path) -> bool {
    settings.sources.iter().any(|source| source.strip_prefix(".").unwrap_or(source) == path)
}

/// The files and links to files under `root` that are neither hidden nor ignored by git, relative to `dir`.
pub(crate) fn walk(
    dir: &Path,
    root: &Path,
    is_passed_over: fn(&Path) -> bool,
) -> impl Iterator<Item = PathBuf> {
    let mut walk = ignore::WalkBuilder::new(dir.join(root));
    walk.parents(false).git_global(false).require_git(false);
    walk.filter_entry(move |entry| !is_passed_over(entry.path()));
    let files = walk.build().flatten().filter(|entry| entry.path().is_file());
    files.filter_map(move |file| file.path().strip_prefix(dir).ok().map(PathBuf::from))
}

fn is_among(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
}

pub(crate) fn is_foreign(path: &Path) -> bool {
    is_among(path, &FOREIGN_FOLDERS)
        || path.is_dir() && FOREIGN_MARKS.iter().any(|mark| path.join(mark).exists())
}

/// Says how many files of each language hold statements, and in which top folders.
pub(crate) fn summary(program: &Program) -> String {
    let mut languages: BTreeMap<&str, BTreeSet<&Path>> = BTreeMap::new();
    for at in program.statements() {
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
