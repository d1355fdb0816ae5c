//! Mocha, Jest, Vitest and `node:test`, through our code in `node/`. Every Node process of a test
//! command loads that first, and it writes the same records under each runner.

mod records;
mod server;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use regex::regex;
use serde_json::json;

use super::Runner;
use crate::error::{Context, Result};
use crate::results::Evidence;
use crate::sandbox::{Environment, set_mode};
use records::Records;

macro_rules! node_file {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../node/", $name)))
    };
}

const FILES: [(&str, &str); 22] = [
    ("bin/node", include_str!("../../../node/node.sh")),
    node_file!("plug.cjs"),
    node_file!("preload.cjs"),
    node_file!("wrap.cjs"),
    node_file!("report/jest.cjs"),
    node_file!("report/launch.cjs"),
    node_file!("report/mocha.cjs"),
    node_file!("report/node-test.cjs"),
    node_file!("report/records.cjs"),
    node_file!("report/trace.cjs"),
    node_file!("report/vitest.cjs"),
    node_file!("report/vitest-reporter.mjs"),
    node_file!("report/vitest-runner.mjs"),
    node_file!("serve/guard.cjs"),
    node_file!("serve/jest.cjs"),
    node_file!("serve/mocha.cjs"),
    node_file!("serve/modules.cjs"),
    node_file!("serve/node-test.cjs"),
    node_file!("serve/residue.cjs"),
    node_file!("serve/resolve.cjs"),
    node_file!("serve/server.cjs"),
    node_file!("serve/vitest.cjs"),
];
/// Under this name, runners and coverage tools take our code for a library, and leave it as it is.
const FOLDER: &str = "node_modules/apr-node";
/// Names that folder.
const HOME_VARIABLE: &str = "APR_NODE_HOME";

pub(crate) const MOCHA: Runner = plugged_in("Mocha", |it| is_main("Mocha", it));
pub(crate) const JEST: Runner = plugged_in("Jest", |it| is_main("Jest", it));
pub(crate) const VITEST: Runner = plugged_in("Vitest", |it| is_main("Vitest", it));
pub(crate) const NODE_TEST: Runner = plugged_in("node:test", |it| is_main("node:test", it));

const fn plugged_in(name: &'static str, recognises: fn(&Evidence) -> bool) -> Runner {
    Runner {
        test_code,
        not_downloaded,
        harness: server::harness,
        ..Runner::new(name, recognises, |evidence| Records::of(evidence).results())
    }
}

/// Whether `runner` ran the tests that matter most. XML reports on more tests than ours come from
/// another build tool, of whose work the runner is only one step.
fn is_main(runner: &str, evidence: &Evidence) -> bool {
    let records = Records::of(evidence);
    let elsewhere = evidence.reports.iter().map(|xml| xml.matches("<testcase").count());
    records.main_launch().is_some_and(|launch| launch.runner == runner)
        && elsewhere.sum::<usize>() <= records.cases.len()
}

fn test_code(evidence: &Evidence) -> Vec<PathBuf> {
    let cases = Records::of(evidence).cases.into_iter();
    let mut files = Vec::from_iter(cases.filter(|it| it.index.is_some()).map(|it| it.file));
    files.dedup();
    files
}

/// The package that Node, a runner or `tsc` does not find, or whose program the shell does not.
fn not_downloaded(output: &str) -> Option<(&str, &'static str)> {
    let complaint = regex!(
        r"(?mx) Cannot\ find\ (?:module|package)\ '((?:@[a-z0-9_.-]+/)?[a-z0-9][a-z0-9_.-]*)['/]
        | [\ /](_?mocha|jest|vitest|tsc|tsx|c8|nyc):\ (?:command\ )?not\ found$"
    );
    let name = complaint.captures(output)?.iter().skip(1).flatten().next()?.as_str();
    Some((name, "run `npm install` in the project, or the like with its own package manager"))
}

/// Writes our code, and has Node load it first.
pub(super) fn install(environment: &mut Environment, plugins: &Path) -> Result<()> {
    let home = plugins.join(FOLDER);
    for (name, text) in FILES {
        let path = home.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&home)).at(&path)?;
        fs::write(&path, text).at(&path)?;
    }
    let shim = home.join(FILES[0].0);
    set_mode(&shim, 0o755).at(&shim)?;

    let preload = home.join("preload.cjs").to_string_lossy().into_owned();
    let options = match preload.contains([' ', '"', '\\']) {
        true => format!("--require={}", json!(preload)),
        false => format!("--require={preload}"),
    };
    let usual = environment.text("NODE_OPTIONS");
    environment.set("NODE_OPTIONS", format!("{options} {usual}").trim_end());
    environment.set("APR_NODE_OPTIONS", options);
    environment.set(HOME_VARIABLE, &home);
    // The shim must not make Node seem to be installed.
    let usual = environment.get("PATH").unwrap_or_default();
    if std::env::split_paths(usual).any(|folder| folder.join("node").is_file()) {
        let mut path = OsString::from(home.join("bin"));
        path.extend([OsStr::new(":"), usual]);
        environment.set("PATH", path);
    }

    let as_text = |text: &OsString| text.to_string_lossy().into_owned();
    let given = environment.variables.iter().map(|(name, value)| (as_text(name), as_text(value)));
    let path = home.join("given.json");
    fs::write(&path, json!(BTreeMap::from_iter(given)).to_string()).at(&path)
}

/// Tells our code to write its records to the file at `path`.
pub(super) fn ask_for_records(path: &Path, environment: &mut Environment) {
    environment.set("APR_EXEC_RECORDS", path);
}
