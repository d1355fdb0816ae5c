//! What the `go` command needs in order to work in a confined copy.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::{Purpose, tool_home};
use crate::error::{Context, Result};
use crate::runner::go::KEEP;
use crate::sandbox::{Environment, entries, subfolders};
use crate::workspace::Project;

fn uses_go(project: &Project) -> bool {
    let mut folders = project.dir.ancestors().map(PathBuf::from).chain(subfolders(&project.dir));
    folders.any(|dir| dir.join("go.mod").exists() || dir.join("go.work").exists())
        || project.test.contains("go test")
}

/// One of go's settings, from its variable or else from the file that `go env -w` writes.
fn setting(name: &str) -> Option<String> {
    let stored = || {
        let usual = || Some(tool_home("XDG_CONFIG_HOME", ".config")?.join("go/env"));
        let text =
            fs::read_to_string(env::var_os("GOENV").map(PathBuf::from).or_else(usual)?).ok()?;
        text.lines()
            .rev()
            .find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    };
    env::var(name).ok().filter(|it| !it.is_empty()).or_else(stored).filter(|it| !it.is_empty())
}

fn build_cache() -> Option<PathBuf> {
    setting("GOCACHE")
        .map(PathBuf::from)
        .or_else(|| Some(tool_home("XDG_CACHE_HOME", ".cache")?.join("go-build")))
}

fn module_cache() -> Option<PathBuf> {
    let home = || {
        setting("GOPATH")
            .and_then(|it| env::split_paths(&it).next())
            .or_else(|| Some(env::home_dir()?.join("go")))
    };
    setting("GOMODCACHE").map(PathBuf::from).or_else(|| Some(home()?.join("pkg/mod")))
}

/// The folders outside `project` in which go takes locks and notes times.
pub(super) fn outside_folders(project: &Project) -> impl Iterator<Item = PathBuf> {
    uses_go(project).then(|| [build_cache(), module_cache()]).into_iter().flatten().flatten()
}

/// Keeps go off the network that it cannot reach, and gives it a build cache in `scratch`. What a
/// command adds to the user's own would be thrown away, and so be compiled by every command again.
pub(in crate::workspace) fn set_up(
    project: &Project,
    scratch: &Path,
    is_offline: bool,
    environment: &mut Environment,
) -> Result<()> {
    if !uses_go(project) {
        return Ok(());
    }
    // Our flags would hide the stored ones, and another home would move the modules.
    setting("GOFLAGS").iter().for_each(|flags| environment.set("GOFLAGS", flags));
    module_cache().iter().for_each(|dir| environment.set("GOMODCACHE", dir));
    if is_offline && !setting("GOPROXY").is_some_and(|it| it.starts_with("file:")) {
        environment.set("GOPROXY", "off");
    }
    let own = scratch.join("go");
    let (cache, telemetry) = (own.join("cache"), own.join("telemetry"));
    fs::create_dir_all(&cache).and_then(|()| fs::create_dir(&telemetry)).at(&own)?;
    // Runs of mutants do not belong in the user's counters. No other variable turns them off.
    fs::write(telemetry.join("mode"), "off").at(&telemetry)?;
    environment.set("TEST_TELEMETRY_DIR", telemetry);
    build_cache().map_or(Ok(()), |real| seed(&real, &cache)).at(&cache)?;
    environment.set("GOCACHE", &cache);
    environment.folders.push(own);
    Ok(())
}

/// Fills a new cache from the `real` one. Results never change, so they are links. go rewrites the
/// small files that name them, so those are copies.
fn seed(real: &Path, private: &Path) -> io::Result<()> {
    for folder in subfolders(real).filter(|it| it.file_name().is_some_and(|name| name.len() == 2)) {
        let own = private.join(folder.file_name().unwrap_or_default());
        fs::create_dir(&own)?;
        for entry in entries(&folder) {
            let (from, to) = (entry.path(), own.join(entry.file_name()));
            if entry.file_name().as_encoded_bytes().ends_with(b"-d") {
                symlink(from, to)?;
            } else if let Ok(index) = fs::read(from) {
                fs::write(to, index)?;
            }
        }
    }
    Ok(())
}

/// Adds the flags that suit a purpose. The user's own come later, and so win.
pub(super) fn adjust(purpose: Purpose, environment: &mut Environment) {
    let flags = match purpose {
        Purpose::AsUser => return,
        // With several packages at once, go holds back the output of each until it ends.
        Purpose::Unedited | Purpose::Candidate => "-p=1",
        // `-e` shows all errors. An image is compiled again unless it is run with the same flag.
        Purpose::Image => "-p=1 -gcflags=-e",
        Purpose::ImageBuild => "-gcflags=-e",
    };
    environment.set("GOFLAGS", format!("{flags} {}", environment.text("GOFLAGS")));
    if purpose == Purpose::Unedited {
        environment.set(KEEP, "yes");
    }
}
