//! Finding out how the test command sets up its JVM, with an agent that only watches.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use super::javac;
use crate::harness::{Launch, Obstacle, quote};
use crate::worker::Scout;

const AGENT: (&str, &str) = ("Agent", include_str!("../../../java/apr/Agent.java"));
pub(super) const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

/// What the agent saw of one JVM.
pub(super) struct Sighting {
    pub launch: Launch,
    /// The folder of the agent's notes.
    record: PathBuf,
}

impl Sighting {
    /// One file of notes. It is empty if the agent had nothing to say.
    pub fn text(&self, kind: &str) -> String {
        fs::read_to_string(self.record.join(kind)).unwrap_or_default()
    }

    pub fn notes(&self, kind: &str) -> Vec<String> {
        self.text(kind).split_terminator('\0').map(String::from).collect()
    }

    pub fn distinct_notes(&self, kind: &str) -> Vec<String> {
        let mut seen = HashSet::new();
        self.notes(kind).into_iter().filter(|note| seen.insert(note.clone())).collect()
    }
}

/// Compiles an agent of one class, and returns the path of its jar.
pub(super) fn build(
    scout: &mut Scout,
    (class, text): (&str, &str),
    class_path: &str,
) -> Result<PathBuf, Obstacle> {
    let source = scout.install(&format!("{class}.java"), text)?;
    let manifest = scout.install("manifest", &format!("Premain-Class: apr.{class}\n"))?;
    let [source, manifest] = [source, manifest].map(|path| quote(&path.to_string_lossy()));
    let compile = format!("{} -d . -cp {} {source}", javac("javac"), quote(class_path));
    let pack = format!("jar cfm agent.jar {manifest} apr");
    let folder = scout.make(class, &format!("PATH=$PATH:$JAVA_HOME/bin; {compile} && {pack}"))?;
    Ok(folder.join("agent.jar"))
}

/// What to add to [`TOOL_OPTIONS`] so that every JVM loads an agent.
pub(super) fn option(agent: &str) -> String {
    format!(" \"-javaagent:{agent}\"")
}

/// Reruns the test command under the agent, and returns each JVM that loaded JUnit, in order.
pub(super) fn watch(scout: &mut Scout) -> Result<Vec<Sighting>, Obstacle> {
    let agent = format!("{}={}", build(scout, AGENT, ".")?.display(), scout.records().display());
    let options = scout.variable(TOOL_OPTIONS) + &option(&agent);
    let launches = scout.rerun(&[(TOOL_OPTIONS.into(), options)], &[])?.launches;
    if launches.is_empty() {
        let reason = "the test command starts no JVM in which JUnit can be seen";
        return Err(Obstacle::Unfit(reason.into()));
    }
    Ok(launches.into_iter().map(|(launch, record)| Sighting { launch, record }).collect())
}
