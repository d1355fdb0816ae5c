//! The commands of a project whose user gave none.

mod cargo;
mod cmake;
mod java;
mod meson;
mod presets;
mod python;

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use regex::Regex;
use serde::de::DeserializeOwned;

use crate::runner::pattern;
use crate::{Project, quote};

/// A build command, if the project needs one, and a test command.
type Commands = (Option<String>, String);

/// In order: many projects carry the files of several build systems, and one that is already
/// configured is the one in use.
const KINDS: [fn(&Path) -> Option<Commands>; 13] = [
    python::package,
    cargo::commands,
    java::maven,
    java::gradle,
    cmake::configured,
    meson::configured,
    configured_automake,
    cmake::unconfigured,
    |dir| meson::unconfigured(dir).filter(|_| is_installed("meson")),
    python::pytest,
    make,
    automake,
    meson::unconfigured,
];

impl Project {
    /// The usual commands for a Cargo, pytest, CMake, Meson, automake, Make, Maven or Gradle
    /// project with tests.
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

fn names_in(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut names =
        Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    names.sort();
    names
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
    let (mut folders, mut level) = (vec![".".to_owned()], vec![String::new()]);
    for _ in 0..DEPTH {
        let children = level.iter().flat_map(|parent| {
            let names = names_in(&dir.join(parent)).into_iter();
            names.filter(|name| !BULKY.contains(&&**name)).map(move |name| parent.clone() + &name)
        });
        let is_folder =
            |path: &String| dir.join(path).symlink_metadata().is_ok_and(|it| it.is_dir());
        let children = Vec::from_iter(children.filter(is_folder));
        level = children.iter().map(|path| format!("{path}/")).collect();
        folders.extend(children);
    }
    folders
}

/// Where to configure a build that has no folder yet.
fn new_build_folder(dir: &Path) -> &'static str {
    if dir.join("build").exists() { "mwrepair.build" } else { "build" }
}

/// Whether a build option with this name does no more than turn the project's tests on.
fn is_tests_option(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:[a-z0-9]+[_-])?(?:(?:build|enable|with)[_-])?(?:unit[_-]?)?test(?:s|ing)?$",
        )
    });
    static OTHER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)(?:^|[_-])(?:no|disable|skip|without|install(?:ed)?|fuzz|perf|slow|long)[_-]")
    });
    NAME.is_match(name) && !OTHER.is_match(name)
}

/// `text` as one word of shell text, in quotes only if it needs them.
fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) { text.into() } else { quote(text) }
}

fn configured_automake(dir: &Path) -> Option<Commands> {
    first_present(dir, &["Makefile"]).and_then(|_| automake(dir))
}

fn automake(dir: &Path) -> Option<Commands> {
    first_present(dir, &["Makefile.am"])?;
    let build = match first_present(dir, &["Makefile", "configure"]) {
        Some("Makefile") => "make",
        Some(_) => "test -e Makefile || ./configure && make",
        None => "test -e Makefile || { autoreconf -i && ./configure; } && make",
    };
    Some((Some(build.into()), "make -k check".into()))
}

fn make(dir: &Path) -> Option<Commands> {
    let text = text_of(&dir.join(first_present(dir, &["GNUmakefile", "makefile", "Makefile"])?))?;
    let lines =
        text.lines().filter(|line| !line.starts_with(['\t', '#', '.']) && !line.contains('='));
    let rules: Vec<(&str, &str)> = lines.filter_map(|line| line.split_once(':')).collect();
    let lists = |names: &str, name: &str| names.split_whitespace().any(|listed| listed == name);
    let target = ["test", "check"]
        .into_iter()
        .find(|name| rules.iter().any(|(targets, _)| lists(targets, name)))?;
    // A bare `make` that runs the tests too would fail.
    let (first, needs) = rules.first()?;
    let runs_tests = lists(first, target) || lists(needs, target);
    Some(((!runs_tests).then(|| "make".into()), format!("make {target}")))
}
