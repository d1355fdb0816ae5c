//! What the sandbox refused a command, and the record of that for one run.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A run that is refused more than this has shown its causes long before.
const MOST_INCIDENTS: usize = 10_000;

/// Something that the user may do, and that a confined command may not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// Changing this file or folder, or opening this device.
    Write(PathBuf),
    /// Reaching the server that listens here on the host's loopback.
    Server(SocketAddr),
    /// Reaching this Unix socket of the host. An abstract name starts with `@`.
    UnixSocket(PathBuf),
    /// Reaching another machine, or looking up a name.
    Network,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // Quoted, since a test chose the name, and control characters would act on a terminal.
        match self {
            Self::Write(path) => write!(out, "a write to {path:?}"),
            Self::Server(address) => write!(out, "a connection to the host's server at {address}"),
            Self::UnixSocket(path) => write!(out, "a connection to the host's socket {path:?}"),
            Self::Network => write!(out, "the network"),
        }
    }
}

/// One refusal in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Incident {
    pub refusal: Refusal,
    /// How many bytes the command had printed by then.
    pub printed: usize,
    /// The command was told that it had worked.
    pub is_hidden: bool,
}

/// What commands were refused while they were watched.
#[derive(Debug, Default)]
pub(crate) struct Watch {
    /// Writes outside seem to work, and [`Log::flushes`] is kept. This shows what a refusal causes.
    pub is_experiment: bool,
    log: Mutex<Log>,
}

#[derive(Debug, Default)]
pub(crate) struct Log {
    pub incidents: Vec<Incident>,
    /// How many bytes the command had printed, each time that it was about to print more.
    pub flushes: Vec<usize>,
}

impl Watch {
    pub fn experiment() -> Self {
        Self { is_experiment: true, ..Self::default() }
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self) -> Log {
        std::mem::take(&mut self.log())
    }

    pub fn note(&self, incident: Incident) {
        let incidents = &mut self.log().incidents;
        if incidents.len() < MOST_INCIDENTS && incidents.last() != Some(&incident) {
            incidents.push(incident);
        }
    }
}
