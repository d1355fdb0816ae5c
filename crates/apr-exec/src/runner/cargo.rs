//! What cargo needs in order to work in a confined copy, and to report on every test.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs};

use regex::{Captures, Regex};

use super::pattern;
use crate::sandbox::Environment;

/// The folders outside `project` that cargo writes to: its home, and a workspace above.
pub(crate) fn outside_folders(project: &Path) -> impl Iterator<Item = PathBuf> {
    home().into_iter().chain(enclosing_workspace(project).map(Path::to_owned))
}

fn home() -> Option<PathBuf> {
    env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")))
}

fn enclosing_workspace(project: &Path) -> Option<&Path> {
    let is_root = |dir: &&Path| has_line(&dir.join("Cargo.toml"), "[workspace");
    let root = project.ancestors().find(is_root)?;
    (root != project && project.join("Cargo.toml").exists()).then_some(root)
}

fn has_line(file: &Path, start: &str) -> bool {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.lines().any(|line| line.trim_start().starts_with(start))
}

/// Keeps cargo off the network that it cannot reach, and its output inside the private copy, where
/// it lasts from the build to the tests and no other worker sees it.
pub(crate) fn set_up(project: &Path, is_offline: bool, environment: &mut Environment) {
    if is_offline {
        environment.set_default("CARGO_NET_OFFLINE", "true");
    }
    let outer = project.ancestors().skip(1).map(|dir| dir.join(".cargo")).chain(home());
    let configurations = Vec::from_iter(outer.map(|dir| dir.join("config.toml")));
    let is_in_workspace = enclosing_workspace(project).is_some();
    for (key, names) in [
        ("target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"][..]),
        ("build-dir", &["CARGO_BUILD_BUILD_DIR"]),
    ] {
        let is_outside = match names.iter().find_map(|name| environment.get(name)) {
            Some(dir) => !project.join(dir).starts_with(project) || is_upward(dir),
            None => is_in_workspace || configurations.iter().any(|file| has_line(file, key)),
        };
        if is_outside {
            environment.set(names[0], "target");
        }
    }
}

fn is_upward(dir: &OsStr) -> bool {
    Path::new(dir).starts_with("..")
}

/// Whether `path` is a large part of a target folder that saves no time: documentation, packages,
/// or the compiler's cache for settings that have not been used of late.
pub(crate) fn is_dispensable(path: &Path) -> bool {
    const LATELY: Duration = Duration::from_secs(24 * 60 * 60);
    let Some(parent) = path.parent() else { return false };
    let is_target = |dir: &Path| dir.join(".rustc_info.json").exists();
    if parent.ends_with("incremental") && parent.ancestors().skip(2).take(2).any(is_target) {
        let modified = |dir: &Path| dir.metadata().and_then(|found| found.modified()).ok();
        return modified(path).zip(modified(parent)).is_some_and(|(own, last)| own + LATELY < last);
    }
    (path.ends_with("doc") || path.ends_with("package")) && is_target(parent)
}

/// Makes each `cargo test` in shell text name its tests, and go on after a binary that fails.
pub(crate) fn report_all(command: &str) -> String {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"((?-u:\b)cargo(?: +\+[^ ]+)? +(?:test|t))((?: [^;&|\n]*)|$)"#));
    static QUIET: LazyLock<Regex> = LazyLock::new(|| pattern(r" (?:-q|--quiet)( |$)"));
    let rewrite = |call: &Captures| {
        let keep_going = if call[2].contains("--no-fail-fast") { "" } else { " --no-fail-fast" };
        format!("{}{keep_going}{}", &call[1], QUIET.replace_all(&call[2], "$1"))
    };
    CALL.replace_all(command, rewrite).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cargo_test_is_made_to_report_all() {
        for (given, wanted) in [
            ("cargo test", "cargo test --no-fail-fast"),
            (
                "A=1 cargo +stable t -q --lib -- --quiet && grep -q x log",
                "A=1 cargo +stable t --no-fail-fast --lib -- && grep -q x log",
            ),
            ("cargo test --no-fail-fast", "cargo test --no-fail-fast"),
            ("cargo tree -q; mycargo test", "cargo tree -q; mycargo test"),
        ] {
            assert_eq!(report_all(given), wanted);
        }
    }
}
