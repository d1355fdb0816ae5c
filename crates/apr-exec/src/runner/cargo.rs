//! What cargo needs in order to work in a confined copy, and to report on every test.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs};

use regex::{Captures, Regex};

use super::{nextest, pattern};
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
    nextest::SETTINGS.iter().for_each(|(name, value)| environment.set(name, value));
    let is_in_workspace = enclosing_workspace(project).is_some();
    for (key, names) in [
        ("target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"][..]),
        ("build-dir", &["CARGO_BUILD_BUILD_DIR"]),
    ] {
        let given = names.iter().find_map(|name| environment.get(name));
        let given = given.map(|dir| (project.to_owned(), dir.to_string_lossy().into_owned()));
        let moved = match given.or_else(|| configured(project, key)) {
            Some((base, dir)) => {
                let is_outside = dir.contains("{cargo-cache-home}")
                    || is_in_workspace && dir.contains("{workspace-root}")
                    || dir.split('/').any(|part| part == "..")
                    || !base.join(&dir).starts_with(project);
                // Not every confinement shows the copy at the project's own path.
                let relative = Path::new(&dir).strip_prefix(project).ok().map(PathBuf::from);
                if is_outside { Some("target".into()) } else { relative }
            }
            None => is_in_workspace.then(|| "target".into()),
        };
        if let Some(dir) = moved {
            environment.set(names[0], dir);
        }
    }
}

/// A folder that cargo's nearest configuration gives under `[build]`, after the one that it is
/// relative to.
fn configured(project: &Path, key: &str) -> Option<(PathBuf, String)> {
    let folders = project.ancestors().map(|dir| dir.join(".cargo")).chain(home());
    let mut files = folders.flat_map(|dir| ["config", "config.toml"].map(|name| dir.join(name)));
    files.find_map(|file| {
        let settings: toml::Table = fs::read_to_string(&file).ok()?.parse().ok()?;
        let dir = settings.get("build")?.get(key)?.as_str()?;
        Some((file.ancestors().nth(2)?.to_owned(), dir.to_owned()))
    })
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

/// Makes each `cargo test` and `cargo nextest run` in shell text name its tests in the usual way,
/// and go on after one that fails.
pub(crate) fn report_all(command: &str) -> String {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x)
              ((?-u:\b)cargo (?:\ +(?:[+-][^\ ;&|\n]+|always|never|auto))*
                \ +(?:test|t|nextest\ +r(?:un)?))
              ((?:\ [^;&|\n]*)|$)",
        )
    });
    static UNWANTED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x)
              (?: \ +(?:-q|--quiet|-v+|--verbose|--(?:no-)?fail-fast|--n?ff)
                | \ +--(?:max-fail|status-level|success-output)(?:=|\ +)[a-z0-9:-]+
              )+ (\ |$)",
        )
    });
    let rewrite = |call: &Captures| {
        if call[2].contains(" --no-run") {
            return call[0].to_owned();
        }
        let [before, after] = [1, 2].map(|part| UNWANTED.replace_all(&call[part], "$1"));
        format!("{before} --no-fail-fast{after}")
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
            ("cargo -v --locked test -v -q x", "cargo --locked test --no-fail-fast x"),
            (
                "cargo nextest run --no-run; cargo nextest r --max-fail 2 --ff -P ci",
                "cargo nextest run --no-run; cargo nextest r --no-fail-fast -P ci",
            ),
            ("cargo tree -q; mycargo test", "cargo tree -q; mycargo test"),
        ] {
            assert_eq!(report_all(given), wanted);
        }
    }

    #[test]
    fn output_is_moved_only_if_it_would_leave_the_project() {
        let project = tempfile::tempdir().unwrap();
        for (dir, is_moved) in [
            ("{cargo-cache-home}/build", true),
            ("{workspace-root}/../build", true),
            ("/var/build", true),
            ("{workspace-root}/build", false),
            ("build", false),
        ] {
            let mut environment = Environment::default();
            environment.set("CARGO_BUILD_BUILD_DIR", dir);
            set_up(project.path(), true, &mut environment);
            let wanted = if is_moved { "target" } else { dir };
            assert_eq!(environment.get("CARGO_BUILD_BUILD_DIR").unwrap(), wanted);
        }
    }
}
