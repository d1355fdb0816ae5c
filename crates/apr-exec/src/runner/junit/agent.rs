//! Finding out how the test command sets up its JVM, with an agent that only watches.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use super::javac;
use crate::harness::{Launch, Obstacle, quote};
use crate::runner::{Outcome, Reported, group_of};
use crate::worker::Scout;

const AGENT: (&str, &str) = ("Agent.java", include_str!("../../../java/apr/Agent.java"));
const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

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

/// Reruns the test command under the agent. Of several JVMs, takes one in which a test failed.
pub(super) fn watch(scout: &mut Scout, reported: &[Reported]) -> Result<Sighting, Obstacle> {
    let source = scout.install(AGENT.0, AGENT.1)?;
    let manifest = scout.install("manifest", "Premain-Class: apr.Agent\n")?;
    let [source, manifest] = [source, manifest].map(|path| quote(&path.to_string_lossy()));
    let tools = scout.make(
        "agent",
        &format!(
            "PATH=$PATH:$JAVA_HOME/bin; {} -d . {source} && jar cfm agent.jar {manifest} apr",
            javac("javac"),
        ),
    )?;
    let agent = format!("{}={}", tools.join("agent.jar").display(), scout.records().display());
    let usual = std::env::var(TOOL_OPTIONS).unwrap_or_default();
    let rerun =
        scout.rerun(&[(TOOL_OPTIONS.into(), format!("{usual} \"-javaagent:{agent}\""))], &[])?;

    let failed = reported.iter().filter(|test| test.outcome == Outcome::Failed);
    let failed: HashSet<&str> = failed.map(|test| group_of(&test.name)).collect();
    let jvms = rerun.launches.into_iter().map(|(launch, record)| Sighting { launch, record });
    let worth = |jvm: &Sighting| {
        let classes = jvm.notes("classes");
        (classes.iter().any(|class| failed.contains(&**class)), classes.len())
    };
    jvms.max_by_key(worth).ok_or_else(|| {
        Obstacle::Unfit("the test command starts no JVM in which JUnit can be seen".into())
    })
}
