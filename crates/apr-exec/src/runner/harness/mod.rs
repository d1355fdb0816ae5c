//! Running a project's tests one at a time, without its test command.
//!
//! A [`Harness`] says how to start a *server* inside the sandbox, and what to tell it. The server
//! answers with [`Record`]s. Limits, clean-up and restarts are the same for all, in `worker/`.

mod built_project;
mod direct;
pub(crate) mod fork_server;
mod launch;
mod prerequisites;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

pub(crate) use built_project::{BuiltProject, Found, NoHarness, Rerun};
pub(crate) use direct::{Direct, Program, ReadExit};
pub(crate) use launch::Launch;
pub(crate) use prerequisites::Prerequisites;

use crate::candidate::{Candidate, Start};
use crate::results::Outcome;
use crate::sandbox::Environment;

pub(crate) trait Harness: Send + Sync {
    /// One word for reports.
    fn name(&self) -> &'static str;

    /// Whether each candidate gets a fork of a process that ran the test command. Such a server
    /// collects its own tests, runs start-up code, and outlives a candidate's crash or hang.
    fn forks(&self) -> bool {
        false
    }

    /// Whether the server loads a test's file, with new copies of the project's modules, when the test
    /// is first asked for. What it has loaded serves as a [`Fork`]. It outlives a candidate's exit.
    fn loads_files(&self) -> bool {
        false
    }

    /// The line that has such a server load the file of the test at `position`, and send [`Record::Idle`].
    fn encode_load(&self, _position: usize) -> String {
        String::new()
    }

    /// Whether each test is a process of its own.
    fn starts_each_test(&self) -> bool {
        false
    }

    /// Whether it can use a [`fork_server`].
    fn suits_fork_servers(&self) -> bool {
        false
    }

    /// The tests that a server which does not fork can run, by their names in the runner's output.
    fn listed(&self) -> Vec<String> {
        Vec::new()
    }

    /// Shell text that starts the server, which sends [`Record::Idle`] when it is ready.
    fn command(&self, setup: &ServerSetup, environment: &mut Environment) -> String;

    /// The line that carries `message`, or `None` if the server has no use for it.
    fn encode(&self, message: Message) -> Option<String>;

    /// What the test at `position` did, going by the status and output of its process.
    fn read_exit(&self, _position: usize, _status: i32, _output: &str) -> (Outcome, String) {
        (Outcome::Missing, String::new())
    }

    /// Variables under which the test command compiles what it needs to, and runs no test.
    fn compiling_only(&self) -> &[(String, String)] {
        &[]
    }
}

impl fmt::Debug for dyn Harness {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// What a server needs to know of the worker that starts it.
pub(crate) struct ServerSetup<'a> {
    /// The named pipes are this path with the extensions `requests`, `tests` and `records`.
    pub pipes: &'a Path,
    pub board: &'a Path,
    pub start: Start,
    /// Whether the tests do as usual in a fork of a process that has imported all of them.
    pub is_warm_faithful: bool,
    pub test_command: &'a str,
    /// The library of a [`fork_server`], and the positions of the tests that are to have one each.
    pub fork_servers: Option<(&'a Path, &'a [usize])>,
}

/// What a worker tells its server.
#[derive(Clone, Copy)]
pub(crate) enum Message<'a> {
    /// A candidate's files are on the disk under `root`. A fresh fork is to collect `tests`.
    Begin { root: &'a Path, candidate: &'a Candidate<'a>, tests: &'a [&'a str], fork: Fork },
    /// Run the test at `position`. Fixtures may be kept for the one at `next`.
    /// `slot` is its place among the [`fork_servers`](ServerSetup::fork_servers).
    Run { position: usize, next: Option<usize>, slot: Option<usize> },
    /// Undo the candidate, and send [`Record::Idle`] if that worked.
    End { keeps_fork: bool },
}

/// Which fork runs a candidate, on a server that forks or [loads files](Harness::loads_files).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fork {
    /// A new one, which ends with the candidate.
    Once,
    /// A new one, which is kept if the candidate leaves nothing in it that cannot be undone.
    First,
    /// The one that was kept.
    Again,
}

/// One line of JSON from a server, or from a plug-in that reports on a whole run.
#[derive(Debug, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub(crate) enum Record {
    /// Collection is over. `files` imported without an error.
    Collected {
        tests: Vec<String>,
        files: Vec<String>,
        #[serde(default)]
        test_code: Vec<PathBuf>,
    },
    Result {
        #[serde(default)]
        test: String,
        outcome: Outcome,
        detail: String,
    },
    /// A test that is a process of its own has ended.
    Exited { status: i32 },
    /// The server waits for a candidate.
    Idle {
        /// It has kept a fork.
        #[serde(default)]
        has_fork: bool,
    },
    /// The test cannot run until its file is [loaded](Harness::encode_load).
    Unloaded,
    /// This kind of server cannot show the candidate's edits.
    Refused,
    /// The candidate ended the process before it was told to.
    Died { status: i32 },
}
