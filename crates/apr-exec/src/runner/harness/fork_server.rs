//! Test programs that are loaded once, and forked for each run. See `fork_server.c`.
//!
//! The resident shell asks each through a descriptor of its own, and all answer on descriptor 8.

use std::path::{Path, PathBuf};

use super::{BuiltProject, Launch, NoHarness};
use crate::error::Result;
use crate::sandbox::{quote, quote_path};

/// A shell has few descriptors to give.
pub(crate) const MOST: usize = 3;
const FIRST_DESCRIPTOR: usize = 5;
/// Redirections that keep those from a test.
pub(super) const CLOSED: &str = "5<&- 6<&- 7<&- 8<&-";

/// Compiles the library to preload. Returns `None` if it cannot be used here.
pub(crate) fn compile(project: &mut dyn BuiltProject) -> Result<Option<PathBuf>> {
    if !project.variable("LD_PRELOAD").is_empty() {
        return Ok(None);
    }
    let source = quote_path(&project.install("fork_server.c", include_str!("fork_server.c"))?);
    match project.make("fork-server", &format!("cc -shared -fPIC -o preload.so {source} -ldl")) {
        Ok(folder) => Ok(Some(folder.join("preload.so"))),
        Err(NoHarness::Error(error)) => Err(error),
        Err(_) => Ok(None),
    }
}

/// Shell text that starts the server in `slot`, and leaves its descriptor open only if that works.
/// It needs [`pipe`] 8.
pub(super) fn start(slot: usize, launch: &Launch, library: &Path) -> String {
    let (descriptor, mut preloaded) = (FIRST_DESCRIPTOR + slot, launch.clone());
    preloaded.variables.push(("LD_PRELOAD".into(), library.to_string_lossy().into_owned()));
    let Some(program) = launch.arguments.first().filter(|_| launch.can_preload(library)) else {
        return String::new();
    };
    let (dir, program, server) = (quote(&launch.dir), quote(program), preloaded.to_shell());
    // A program with no loader would ignore the library, and run its test.
    let has_loader = format!("(cd {dir} && grep -qs ld-linux {program})");
    let redirections = format!("</dev/null 3<&{descriptor} 4>&- 5<&- 6<&- 7<&- 9>&2");
    format!(
        "if {has_loader}; then {} {{ ({server}) {redirections}; echo 137 >&8; }} & \
         read -r answer <&8; [ $answer = 0 ] || {{ wait $!; exec {descriptor}<&-; }}; fi; ",
        pipe(descriptor)
    )
}

/// Shell text that opens both ends of a new pipe.
pub(super) fn pipe(descriptor: usize) -> String {
    format!(r#"pipe=$(mktemp -u); mkfifo "$pipe"; exec {descriptor}<>"$pipe"; rm "$pipe"; "#)
}

/// A command with the status of a fork from the server in `slot` or, if there is none, of `otherwise`.
pub(super) fn run(slot: usize, otherwise: &str) -> String {
    format!(
        "forked() {{ read -r answer <&8; return $answer; }}; \
         if echo 2>/dev/null >&{}; then forked; else {otherwise}; fi",
        FIRST_DESCRIPTOR + slot
    )
}
