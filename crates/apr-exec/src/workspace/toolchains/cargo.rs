//! What cargo needs in order to work in a confined copy.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::tool_home;
use crate::error::{Context, Result};
use crate::sandbox::{Environment, set_mode};

/// The folders outside `project` that cargo writes to: its home, and a workspace above.
pub(super) fn outside_folders(project: &Path) -> impl Iterator<Item = PathBuf> {
    tool_home("CARGO_HOME", ".cargo")
        .into_iter()
        .chain(enclosing_workspace(project).map(Into::into))
}

/// Keeps cargo's and rustup's folders in the `real` home when `HOME` is changed. cargo would build
/// every dependency again if their paths changed.
pub(crate) fn keep_homes(real: &Path, environment: &mut Environment) {
    environment.set_default("CARGO_HOME", real.join(".cargo"));
    environment.set_default("RUSTUP_HOME", real.join(".rustup"));
}

fn enclosing_workspace(project: &Path) -> Option<&Path> {
    let is_root = |dir: &&Path| {
        let manifest = fs::read_to_string(dir.join("Cargo.toml")).unwrap_or_default();
        manifest.lines().any(|line| line.trim_start().starts_with("[workspace"))
    };
    let root = project.ancestors().find(is_root)?;
    (root != project && project.join("Cargo.toml").exists()).then_some(root)
}

/// Keeps cargo off the network that it cannot reach, and its output inside the private copy, where
/// it lasts from the build to the tests and no other worker sees it.
pub(crate) fn set_up(project: &Path, is_offline: bool, environment: &mut Environment) {
    if is_offline {
        environment.set_default("CARGO_NET_OFFLINE", "true");
    }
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

/// Writes, into `tools`, the script that makes images quicker to build and to run. Returns `None` if
/// the user has a wrapper for rustc already.
pub(crate) fn image_wrapper(
    project: &Path,
    tools: &Path,
    environment: &Environment,
) -> Result<Option<PathBuf>> {
    let is_named = |name: &&str| !environment.text(name).is_empty();
    if ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"].iter().any(is_named)
        || configured(project, "rustc-wrapper").is_some()
    {
        return Ok(None);
    }
    let path = tools.join("rustc-for-image");
    fs::write(&path, include_str!("rustc-for-image.sh")).at(&path)?;
    set_mode(&path, 0o700).at(&path).map(|()| Some(path))
}

/// The path that cargo's nearest configuration gives under `[build]`: a base, and a path from it.
fn configured(project: &Path, key: &str) -> Option<(PathBuf, String)> {
    let folders =
        project.ancestors().map(|dir| dir.join(".cargo")).chain(tool_home("CARGO_HOME", ".cargo"));
    let mut files = folders.flat_map(|dir| ["config", "config.toml"].map(|name| dir.join(name)));
    files.find_map(|file| {
        let settings: toml::Table = fs::read_to_string(&file).ok()?.parse().ok()?;
        let dir = settings.get("build")?.get(key)?.as_str()?;
        Some((file.ancestors().nth(2)?.to_owned(), dir.to_owned()))
    })
}

/// Whether `path` is a large part of a target folder that a copy can do without: documentation,
/// packages, or an incremental cache that has long been unused.
pub(crate) fn is_dispensable(path: &Path) -> bool {
    const LONG_UNUSED: Duration = Duration::from_secs(24 * 60 * 60);
    let Some(parent) = path.parent() else { return false };
    let is_target = |dir: &Path| dir.join(".rustc_info.json").exists();
    if parent.ends_with("incremental") && parent.ancestors().skip(2).take(2).any(is_target) {
        let modified = |dir: &Path| dir.metadata().and_then(|found| found.modified()).ok();
        return modified(path)
            .zip(modified(parent))
            .is_some_and(|(own, last)| own + LONG_UNUSED < last);
    }
    (path.ends_with("doc") || path.ends_with("package")) && is_target(parent)
}

#[cfg(test)]
mod tests {
    use super::*;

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
