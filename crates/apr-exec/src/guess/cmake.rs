//! The commands of a CMake project.

use std::env;
use std::path::Path;

use regex::regex;

use super::presets::Presets;
use super::{Commands, is_tests_option, new_build_folder, text_of, top_folders, word};

/// A build folder, relative to the project.
struct Build<'a> {
    folder: &'a str,
    generator: &'a str,
    /// The configurations that a multi-configuration generator was told to offer, separated by `;`.
    configurations: Option<&'a str>,
}

impl Build<'_> {
    /// ctest runs with the test `preset` if there is one. Otherwise `test` is the command.
    fn commands(&self, configure: &str, test: String, preset: Option<&str>) -> Commands {
        let mut build = format!("{configure}cmake --build {}", word(self.folder));
        let mut test = preset.map_or(test, |it| format!("ctest --preset {}", word(it)));
        if self.generator.contains("Multi-Config") {
            let first = self.configurations.and_then(|all| all.split(';').next());
            let configuration = word(first.unwrap_or("Debug"));
            build += &format!(" --config {configuration}");
            if !test.ends_with(EACH_TEST_PROGRAM) {
                test += &format!(" -C {configuration}");
            }
        }
        // Each compiler error that is not shown would cost the search a build.
        if self.generator.contains("Ninja") {
            build += " -- -k 0";
        }
        (Some(build), test)
    }
}

/// Uses a build folder that is there, unless it was configured for another copy of the project.
pub(super) fn configured(dir: &Path) -> Option<Commands> {
    dir.join("CMakeLists.txt").exists().then_some(())?;
    let (home, folders) = (dir.canonicalize().ok()?, top_folders(dir));
    folders.iter().find_map(|folder| {
        let cache = text_of(&dir.join(folder).join("CMakeCache.txt"))?;
        let entry = |name: &str| {
            let typed = cache.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
            Some(typed?.split_once('=')?.1)
        };
        (Path::new(entry("CMAKE_HOME_DIRECTORY")?).canonicalize().ok()? == home).then_some(())?;
        // Testing may be enabled only further down.
        let mut inside =
            folders.iter().filter(|it| folder == "." || Path::new(it).starts_with(folder));
        let tests = inside.find(|inner| has_tests(&dir.join(inner), 0))?;
        let build = Build {
            folder,
            generator: entry("CMAKE_GENERATOR").unwrap_or_default(),
            configurations: entry("CMAKE_CONFIGURATION_TYPES"),
        };
        let presets = Presets::read(dir);
        let preset = presets.usable().find(|preset| preset.folder().as_ref() == Some(folder));
        Some(build.commands(
            "",
            ctest_in(tests),
            preset.and_then(|it| presets.needed_for_tests(it)),
        ))
    })
}

fn has_tests(folder: &Path, depth: usize) -> bool {
    const DEEPEST: usize = 16;
    let text = text_of(&folder.join("CTestTestfile.cmake")).unwrap_or_default();
    text.lines().map(str::trim).any(|line| match line.strip_prefix("subdirs(") {
        Some(inner) => {
            depth < DEEPEST && has_tests(&folder.join(inner.trim_matches(['"', ')'])), depth + 1)
        }
        None => line.starts_with("add_test(") || line.starts_with("include("),
    })
}

pub(super) fn unconfigured(dir: &Path) -> Option<Commands> {
    let (lists, presets) = (text_of(&dir.join("CMakeLists.txt"))?, Presets::read(dir));
    let is_enabled = enables_testing(&lists) || !presets.test_presets.is_empty();
    is_enabled.then(|| configure(dir, &lists, &presets, ctest_in))
}

/// For a project whose top list does not enable ctest. Its folder of tests may do that, or else only
/// build programs, which are then run one after another.
pub(super) fn without_ctest(dir: &Path) -> Option<Commands> {
    let lists = text_of(&dir.join("CMakeLists.txt"))?;
    let (tests, own_lists) = ["test", "tests", "unittest", "unittests"]
        .into_iter()
        .find_map(|name| Some((name, text_of(&dir.join(name).join("CMakeLists.txt"))?)))?;
    let test = |folder: &str| match enables_testing(&own_lists) {
        true => ctest_in(&format!("{folder}/{tests}")),
        false => format!("cd {} && {EACH_TEST_PROGRAM}", word(folder)),
    };
    Some(configure(dir, &lists, &Presets::read(dir), test))
}

const EACH_TEST_PROGRAM: &str = "find . -name CMakeFiles -prune -o -type f -perm -u+x \
    -iname '*test*' ! -name '*.so*' -print | sort | xargs -I % env %";

/// `doctest` is no sign of that.
fn enables_testing(lists: &str) -> bool {
    regex!(r"(?i)enable_testing|(?:^|[^o])ctest").is_match(lists)
}

fn ctest_in(folder: &str) -> String {
    format!("cd {} && ctest", word(folder))
}

/// The options that turn the tests on, and are off unless they are given.
fn options_for_tests(lists: &str) -> String {
    let option_off = regex!(
        r#"(?mi)^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)\s+"[^"]*"\s*(?:(?:OFF|FALSE|NO|0)\s*[")]|\))"#
    );
    let project = regex!(r"(?mi)^\s*project\s*\(\s*([\w-]+)").captures(lists);
    let project = project.map_or(String::new(), |it| it[1].to_lowercase().replace('-', "_"));
    // The project's name counts as one word.
    let is_wanted = |name: &str| {
        is_tests_option(&name.to_lowercase().replacen(&project, &project.replace('_', ""), 1))
    };
    let options = option_off.captures_iter(lists).filter(|option| is_wanted(&option[1]));
    options.map(|option| format!(" -D{}=ON", &option[1])).collect()
}

/// Configures a new build folder, from which `test` makes the test command.
fn configure(
    dir: &Path,
    lists: &str,
    presets: &Presets,
    test: impl Fn(&str) -> String,
) -> Commands {
    let preset = presets.best();
    let own_folder = preset.and_then(|it| it.folder()).filter(|it| !dir.join(it).exists());
    let folder = own_folder.as_deref().unwrap_or(new_build_folder(dir));
    let source = preset.map_or("-S .".into(), |it| format!("--preset {}", word(&it.name)));
    let options = options_for_tests(lists);
    let configure = format!("test -d {0} || cmake {source} -B {0}{options} && ", word(folder));

    let usual = env::var("CMAKE_GENERATOR").unwrap_or_default();
    let build = Build {
        folder,
        generator: preset.and_then(|it| it.generator.as_deref()).unwrap_or(&usual),
        configurations: preset.and_then(|it| it.cache_variable("CMAKE_CONFIGURATION_TYPES")),
    };
    let for_tests =
        preset.filter(|_| own_folder.is_some()).and_then(|it| presets.needed_for_tests(it));
    build.commands(&configure, test(folder), for_tests)
}
