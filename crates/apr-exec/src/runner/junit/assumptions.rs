//! Seeing which tests skip themselves under `JUnitCore`, which prints `OK` for them.

use std::collections::HashSet;

use super::agent;
use super::module::Module;
use crate::harness::Obstacle;
use crate::worker::Scout;

const AGENT: (&str, &str) = ("Assumptions", include_str!("../../../java/apr/Assumptions.java"));

/// Makes every later run of the test command name them. Returns those of the unedited program.
pub(super) fn reveal(scout: &mut Scout, modules: &[Module]) -> Result<HashSet<String>, Obstacle> {
    let class_path =
        modules.iter().flat_map(|module| module.libraries.iter().chain(&module.own_path));
    let class_path = Vec::from_iter(class_path.map(String::as_str));
    let jar = agent::build(scout, AGENT, &class_path.join(":"))?;
    scout.extend_in_every_run(agent::TOOL_OPTIONS, agent::option(&jar.to_string_lossy()));
    Ok(skipped(&scout.rerun(&[], &[])?.output).into_iter().map(String::from).collect())
}

/// The tests and classes that `output` names as such.
pub(super) fn skipped(output: &str) -> HashSet<&str> {
    output.lines().filter_map(|line| line.strip_prefix("Assumption failed: ")).collect()
}
