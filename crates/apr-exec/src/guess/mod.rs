//! The commands of a project whose user gave none.

mod cargo;
mod python;

use std::fs;
use std::path::Path;

use crate::{Project, quote};

/// A build command, if the project needs one, and a test command.
type Commands = (Option<String>, String);

/// In order: many projects carry the files of several build systems, and one that is already
/// configured is the one in use.
const KINDS: [fn(&Path) -> Option<Commands>; 10] = [
    python::package,
    cargo::commands,
    maven,
    gradle,
    configured_cmake,
    configured_automake,
    cmake,
    python::pytest,
    make,
    automake,
];

impl Project {
    /// The usual commands for a Cargo, pytest, CMake, automake, Make, Maven or Gradle project with tests.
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

fn maven(dir: &Path) -> Option<Commands> {
    first_present(dir, &["pom.xml"])?;
    let maven = format!("{} -B -o", first_present(dir, &["./mvnw"]).unwrap_or("mvn"));
    Some((Some(format!("{maven} test-compile")), format!("{maven} -fae test")))
}

fn gradle(dir: &Path) -> Option<Commands> {
    first_present(
        dir,
        &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
    )?;
    let gradle =
        format!("{} --offline --no-daemon", first_present(dir, &["./gradlew"]).unwrap_or("gradle"));
    Some((Some(format!("{gradle} testClasses")), format!("{gradle} --continue cleanTest test")))
}

/// A folder that was configured for another copy of the project would build that one.
fn configured_cmake(dir: &Path) -> Option<Commands> {
    let home = format!("CMAKE_HOME_DIRECTORY:INTERNAL={}", dir.canonicalize().ok()?.display());
    let is_configured = |name: &String| {
        let cache = text_of(&dir.join(name).join("CMakeCache.txt")).unwrap_or_default();
        cache.lines().any(|line| line == home)
            && dir.join(name).join("CTestTestfile.cmake").exists()
    };
    let folder = [".".into()].into_iter().chain(names_in(dir)).find(is_configured)?;
    Some(cmake_commands("", &quote(&folder)))
}

fn cmake(dir: &Path) -> Option<Commands> {
    let lists = text_of(&dir.join("CMakeLists.txt"))?.to_lowercase();
    ["enable_testing", "ctest"].iter().find(|word| lists.contains(*word))?;
    let folder = if dir.join("build").exists() { "mwrepair.build" } else { "build" };
    Some(cmake_commands(&format!("test -d {folder} || cmake -S . -B {folder} && "), folder))
}

fn cmake_commands(configure: &str, folder: &str) -> Commands {
    (Some(format!("{configure}cmake --build {folder}")), format!("cd {folder} && ctest"))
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
