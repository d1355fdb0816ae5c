//! The runner itself as a server, which loads the project's modules anew when it has to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::HOME_VARIABLE;
use super::records::{Case, Records, Started};
use crate::runner::harness::{
    BuiltProject, Fork, Found, Harness, Launch, Message, NoHarness, ServerSetup,
};
use crate::sandbox::Environment;

/// How many files with a failure a server loads as it starts.
const MOST_FIRST_LOADS: usize = 6;
/// The runners keep what they have compiled from such files.
const CODE: [&str; 11] =
    ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "json", "vue", "svelte"];

struct WarmNode {
    launch: Launch,
    /// The file that lists the tests for the server.
    plan: PathBuf,
    names: Vec<String>,
}

/// Serves the tests of the main launch. Those of any other are left to confirming.
pub(super) fn harness(project: &mut dyn BuiltProject) -> Found {
    let records = Records::of(&project.first_run().evidence());
    let started = records.main_launch().ok_or(NoHarness::Unsupported)?;
    let tests = records.cases.iter().zip(records.results());
    let tests = tests.filter(|(case, result)| case.launch == started.id && !result.is_container);
    let (cases, names): (Vec<&Case>, _) = tests.map(|(case, result)| (case, result.name)).unzip();
    if cases.is_empty() {
        return Err(NoHarness::Unsupported);
    }
    let mut failing = Vec::from_iter((0..cases.len()).filter(|at| cases[*at].has_failed()));
    failing.dedup_by_key(|at| &cases[*at].file);
    failing.resize(failing.len().clamp(1, MOST_FIRST_LOADS), 0);
    let entries = cases.iter().map(|Case { file, project, index, title, .. }| {
        let file = file.strip_prefix(&started.dir).unwrap_or(file).to_string_lossy();
        json!({"file": file, "project": project, "index": index, "title": title})
    });
    let plan = json!({"tests": Vec::from_iter(entries), "failing": failing});
    let plan = project.install("node-plan.json", &plan.to_string())?;
    let launch = launch_of(started, Path::new(&project.variable(HOME_VARIABLE)));
    Ok(Arc::new(WarmNode { launch, plan, names }))
}

/// The runner's own launch, without what reports or measures coverage.
fn launch_of(started: &Started, home: &Path) -> Launch {
    let mut arguments = started.arguments.clone();
    if started.runner == "node:test" {
        // Its process was for one file, which comes last.
        arguments.pop();
        arguments.retain(|word| !word.starts_with("--test") && !word.contains("-test-coverage"));
        arguments.push(home.join("serve/node-test.cjs").to_string_lossy().into());
    }
    let is_wanted = |name: &str| {
        !name.starts_with("APR_") && !name.starts_with("NODE_TEST_") && name != "NODE_V8_COVERAGE"
    };
    let variables = started.variables.iter().map(|(name, value)| (&**name, &**value));
    let variables = variables.filter(|(name, _)| is_wanted(name));
    let mut launch =
        Launch::new(started.dir.clone(), arguments, variables, &Environment::default());
    // nyc stays, since it may be what loads a compiler.
    for (_, settings) in launch.variables.iter_mut().filter(|(name, _)| name == "NYC_CONFIG") {
        *settings = settings.replace("/instrumenters/istanbul", "/instrumenters/noop");
    }
    launch
}

impl Harness for WarmNode {
    fn name(&self) -> &'static str {
        "warm-node"
    }

    fn loads_files(&self) -> bool {
        true
    }

    fn encode_load(&self, position: usize) -> String {
        json!({"is": "load", "test": position}).to_string()
    }

    fn listed(&self) -> Vec<String> {
        self.names.clone()
    }

    fn command(&self, setup: &ServerSetup, environment: &mut Environment) -> String {
        environment.set("APR_NODE_PLAN", &self.plan);
        environment.set("APR_NODE_PIPES", setup.pipes);
        self.launch.to_shell()
    }

    fn encode(&self, message: Message) -> Option<String> {
        let request = match message {
            Message::Begin { candidate, fork, .. } => {
                let is_code = |path: &Path| {
                    path.extension().is_some_and(|own| CODE.iter().any(|code| own == *code))
                };
                let edits_code = candidate.files.iter().any(|file| is_code(file.path));
                let fork = match fork {
                    Fork::Once => "once",
                    Fork::First => "first",
                    Fork::Again => "again",
                };
                json!({"is": "begin", "fork": fork, "edits_code": edits_code})
            }
            Message::Run { position, next, .. } => {
                json!({"is": "run", "test": position, "next": next})
            }
            Message::End { keeps_fork } => json!({"is": "end", "keeps": keeps_fork}),
        };
        Some(request.to_string())
    }
}
