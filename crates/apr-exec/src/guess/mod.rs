//! Guessing a project's build and test commands from its files.

mod cargo;
mod cmake;
mod go;
mod java;
mod make;
mod meson;
mod node;
mod presets;
mod python;

use std::path::Path;
use std::{env, fs};

use regex::regex;
use serde::de::DeserializeOwned;
use walkdir::{DirEntry, WalkDir};

use crate::sandbox::quote;
use crate::workspace::Project;

/// A build command, if the project needs one, and a test command.
type Commands = (Option<String>, String);

/// In order: many projects carry the files of several build systems, and one that is already
/// configured is the one in use.
const KINDS: [fn(&Path) -> Option<Commands>; 17] = [
    python::package,
    cargo::commands,
    java::maven,
    java::gradle,
    cmake::configured,
    meson::configured,
    |dir| make::automake(dir).filter(|_| dir.join("Makefile").exists()),
    cmake::unconfigured,
    |dir| meson::unconfigured(dir).filter(|_| is_installed("meson")),
    go::commands,
    python::pytest,
    node::with_runner,
    make::plain,
    make::automake,
    meson::unconfigured,
    cmake::without_ctest,
    node::commands,
];

impl Project {
    /// The usual commands for a Cargo, pytest, CMake, Meson, automake, Make, npm, Go, Maven or
    /// Gradle project with tests.
    pub fn guess(dir: &Path) -> Option<Self> {
        let (build, test) = KINDS.into_iter().find_map(|kind| kind(dir))?;
        Some(Self { build, ..Self::new(dir, test) })
    }
}

fn first_present<'a>(dir: &Path, names: &[&'a str]) -> Option<&'a str> {
    names.iter().copied().find(|name| dir.join(name).exists())
}

fn text_of(file: &Path) -> Option<String> {
    fs::read(file).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn json_of<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_str(text_of(file)?.trim_start_matches('\u{feff}')).ok()
}

fn is_installed(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| folder.join(program).is_file())
}

/// `.` and the folders near the top of `dir`, the shallowest first. Links are not followed.
fn top_folders(dir: &Path) -> Vec<String> {
    const DEPTH: usize = 4;
    const BULKY: [&str; 6] = [".git", ".venv", "venv", "node_modules", "CMakeFiles", "_deps"];
    let is_searched = |it: &DirEntry| {
        it.file_type().is_dir() && !BULKY.iter().any(|name| it.file_name() == *name)
    };
    let walk = WalkDir::new(dir).min_depth(1).max_depth(DEPTH).sort_by_file_name();
    let mut found = Vec::from_iter(walk.into_iter().filter_entry(is_searched).flatten());
    found.sort_by_key(DirEntry::depth);
    let relative = |it: &DirEntry| Some(it.path().strip_prefix(dir).ok()?.to_str()?.to_owned());
    [".".to_owned()].into_iter().chain(found.iter().filter_map(relative)).collect()
}

/// Where to configure a build that has no folder yet.
fn new_build_folder(dir: &Path) -> &'static str {
    if dir.join("build").exists() { "mwrepair.build" } else { "build" }
}

/// Whether a build option with this name does no more than turn the project's tests on.
fn is_tests_option(name: &str) -> bool {
    let for_tests = regex!(
        r"(?i)^(?:[a-z0-9]+[_-])?(?:(?:build|enable|with)[_-])?(?:unit[_-]?)?test(?:s|ing)?$"
    );
    let for_more =
        regex!(r"(?i)(?:^|[_-])(?:no|disable|skip|without|install(?:ed)?|fuzz|perf|slow|long)[_-]");
    for_tests.is_match(name) && !for_more.is_match(name)
}

/// `text` as one word of shell text, in quotes only if it needs them.
fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) { text.into() } else { quote(text) }
}
