//! The commands of a Cargo project.

use std::path::Path;

use super::{Commands, text_of};

pub(super) fn commands(dir: &Path) -> Option<Commands> {
    let manifest = text_of(&dir.join("Cargo.toml"))?;
    let is_table = |line: &str| line.starts_with("[workspace]") || line.starts_with("[workspace.");
    let has_members =
        manifest.lines().any(|line| is_table(&line.replace([' ', '\t', '\u{feff}'], "")));
    let test = if has_members { "cargo test --workspace" } else { "cargo test" };
    Some((Some(format!("{test} --no-run")), test.into()))
}
