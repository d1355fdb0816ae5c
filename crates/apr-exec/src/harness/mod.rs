//! Running a project's tests one at a time, without its test command.
//!
//! A [`Harness`] says how to start a *server* inside the sandbox, and what to tell it. The server
//! answers with [`Record`]s. Limits, clean-up and restarts are the same for all, in `server.rs`.

mod direct;
pub(crate) mod launch;
mod prerequisites;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub(crate) use direct::{Direct, Program};
pub(crate) use launch::{Launch, quote};
pub(crate) use prerequisites::Prerequisites;

use crate::runner::Outcome;
use crate::sandbox::Environment;
use crate::{Candidate, Error, Start};

pub(crate) trait Harness: Send + Sync + std::fmt::Debug {
    /// One word for reports.
    fn name(&self) -> &'static str;

    /// Whether each candidate gets a fork of a process that ran the test command. Such a server
    /// collects its own tests, runs start-up code, and outlives a candidate's crash or hang.
    fn forks(&self) -> bool {
        false
    }

    /// Whether each test is a process of its own.
    fn starts_each_test(&self) -> bool {
        false
    }

    /// The tests that a server which does not fork can run, by their names in the runner's output.
    fn listed(&self) -> &[String] {
        &[]
    }

    /// Shell text that starts the server, which sends [`Record::Idle`] when it is ready.
    fn command(&self, seat: &Seat, environment: &mut Environment) -> String;

    /// The line that carries `message`, or `None` if the server need not hear it.
    fn encode(&self, message: Message) -> Option<String>;

    /// What the test at `position` did, going by the end of its process.
    fn judge_exit(&self, _position: usize, _status: i32, _output: &str) -> (Outcome, String) {
        (Outcome::Missing, String::new())
    }

    /// Variables under which the test command compiles what it needs to, and runs no test.
    fn compiling_only(&self) -> &[(String, String)] {
        &[]
    }
}

/// Where one server finds its worker.
pub(crate) struct Seat<'a> {
    /// The named pipes are this path with the extensions `requests`, `tests` and `records`.
    pub pipes: &'a Path,
    pub board: &'a Path,
    pub start: Start,
    pub test_command: &'a str,
}

#[derive(Clone, Copy)]
pub(crate) enum Message<'a> {
    /// A candidate's files are on the disk under `root`. It will meet tests of `test_files`.
    Begin { root: &'a Path, candidate: &'a Candidate<'a>, test_files: &'a [&'a str] },
    /// Run the test at `position`. Fixtures may be kept for the one at `next`.
    Run { position: usize, next: Option<usize> },
    /// Undo the candidate, and send [`Record::Idle`] if that worked.
    End,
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
    Idle,
    /// The request cannot be served faithfully from this process.
    Refused,
    /// The candidate ended the process before it was told to.
    Died,
}

/// Why a project gets no harness.
#[derive(Debug)]
pub(crate) enum Obstacle {
    /// Its runner has none to offer, which needs no explaining.
    Unsupported,
    /// The reason, for the user.
    Unfit(String),
    Fault(Error),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

pub(crate) type Found = Result<Box<dyn Harness>, Obstacle>;
