//! Talking to a pytest that stays alive and forks once for each candidate.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use rustix::fs::{CWD, Mode, OFlags};

use crate::error::{Context, Result};
use crate::runner::Outcome;
use crate::runner::pytest::{self, Record};
use crate::sandbox::{Bounds, Cell, Finished, OverlayState, Process, Wake};
use crate::suite::{Observation, Suite};
use crate::tree::{self, Checkpoint};
use crate::workspace::Shared;
use crate::{Candidate, Start, TestId};

/// How long a server may take to clear up after a fork.
const CLEARING_UP: Bounds =
    Bounds { total: Duration::from_secs(10), silence: Duration::from_secs(10), output: usize::MAX };

/// What came of waiting for a record.
#[derive(Debug)]
enum Heard {
    Record(Record),
    Nothing(Wake),
}

/// Why a fork gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mishap {
    /// This kind of server cannot show the candidate's edits.
    Refused,
    /// The server itself is gone.
    Lost,
    Died,
    CutShort,
}

#[derive(Debug)]
pub(crate) struct Server {
    process: Process,
    requests: fs::File,
    tests: fs::File,
    records: fs::File,
    unread: Vec<u8>,
    /// Each test's position in the collection that the fork holds.
    positions: Vec<Option<usize>>,
    overlays: Option<OverlayState>,
    /// The tree as the server left it when it was ready.
    pub home: Checkpoint,
    /// The board at that moment.
    pub startup: Vec<u8>,
}

impl Server {
    /// Starts the test command, with the plug-in told to serve through pipes in `dir`.
    pub fn spawn(
        shared: &Shared,
        cell: &Cell,
        dir: &Path,
        board: &Path,
        start: Start,
    ) -> Result<Self> {
        let mode = if start == Start::Warm { "warm" } else { "fresh" };
        let stem = dir.join(mode);
        let paths = ["requests", "tests", "records"].map(|end| stem.with_extension(end));
        let [requests, tests, records] = paths.each_ref().map(|path| open_pipe(path).at(path));
        let (requests, tests, records) = (requests?, tests?, records?);
        let mut environment = shared.steady_environment();
        let mut order = OsString::from(format!("{mode}:"));
        order.push(&stem);
        environment.variables.insert(pytest::MODE_VARIABLE.into(), order);
        let files: Vec<&Path> = paths.iter().map(PathBuf::as_path).chain([board]).collect();
        let process = shared.sandbox.spawn(cell, &shared.test_command, &environment, &files)?;
        let (unread, positions, home, startup) = Default::default();
        Ok(Self {
            process,
            requests,
            tests,
            records,
            unread,
            positions,
            overlays: None,
            home,
            startup,
        })
    }

    /// Waits until it is ready to fork. If it never is, gives the command's output.
    pub fn await_ready(
        mut self,
        shared: &Shared,
        suite: &Suite,
        bounds: Bounds,
    ) -> Result<std::result::Result<Self, Finished>> {
        loop {
            match self.hear(bounds)? {
                Heard::Record(Record::Collected { tests, .. }) => self.locate(suite, &tests),
                Heard::Record(Record::Idle) => break,
                Heard::Record(_) => {}
                Heard::Nothing(wake) => return self.process.conclude(wake).map(Err),
            }
        }
        self.overlays = Some(shared.sandbox.overlay_state(&self.process));
        Ok(Ok(self))
    }

    fn locate(&mut self, suite: &Suite, collected: &[String]) {
        self.positions = vec![None; suite.names.len()];
        for (position, test) in
            suite.identify(&pytest::collected(collected)).into_iter().enumerate()
        {
            if let Some(TestId(test)) = test {
                self.positions[test] = Some(position);
            }
        }
    }

    pub fn holds(&self, test: TestId) -> bool {
        self.position(test).is_some()
    }

    fn position(&self, test: TestId) -> Option<usize> {
        self.positions.get(test.0).copied().flatten()
    }

    /// Forks for a candidate whose files are on the disk under `root`. A fresh server's fork goes
    /// on to collect `test_files`.
    pub fn fork(
        &mut self,
        root: &Path,
        candidate: &Candidate,
        test_files: &[&str],
        bounds: Bounds,
    ) -> Result<()> {
        let reloads = candidate.reloads.iter().map(|reload| {
            // JSON holds text, and Latin-1 maps every byte to it and back.
            let source: String = reload.source.iter().copied().map(char::from).collect();
            let path = reload.path.to_string_lossy();
            serde_json::json!({"path": path, "name": reload.name, "line": reload.line, "source": source})
        });
        let request = serde_json::json!({
            "root": root.to_string_lossy(),
            "edited": Vec::from_iter(candidate.files.iter().map(|file| file.path.to_string_lossy())),
            "reloads": Vec::from_iter(reloads),
            "test_files": test_files,
        });
        self.process.restart_bounds();
        self.request(&request.to_string(), bounds)
    }

    /// Waits for a fresh fork to collect its tests.
    pub fn await_collection(
        &mut self,
        suite: &Suite,
        bounds: Bounds,
    ) -> Result<std::result::Result<(), Mishap>> {
        loop {
            match self.hear(bounds)? {
                Heard::Record(Record::Collected { tests, .. }) => {
                    self.locate(suite, &tests);
                    return Ok(Ok(()));
                }
                Heard::Record(Record::Result { .. }) => {} // a file that fails to import
                other => return Ok(Err(mishap(other))),
            }
        }
    }

    /// Runs one test. `next` tells pytest which fixtures to keep.
    pub fn run(
        &mut self,
        test: TestId,
        next: Option<TestId>,
        bounds: Bounds,
    ) -> Result<std::result::Result<Observation, Mishap>> {
        let Some(position) = self.position(test) else { return Ok(Ok(Observation::missing(test))) };
        let next = next.and_then(|next| self.position(next)).map_or(-1, |next| next as i64);
        self.process.restart_bounds();
        let started = Instant::now();
        self.tests.write_all(format!("{position} {next}\n").as_bytes()).during("talk to pytest")?;
        Ok(match self.hear(bounds)? {
            Heard::Record(Record::Result { outcome, detail, .. }) => {
                let outcome = if outcome == Outcome::Missing { Outcome::Failed } else { outcome };
                Ok(Observation { test, outcome, detail, duration: started.elapsed() })
            }
            other => Err(mishap(other)),
        })
    }

    /// Kills the fork with all that it started. Returns whether the server can be used again.
    pub fn end_fork(&mut self) -> Result<bool> {
        self.process.restart_bounds();
        self.request("end", CLEARING_UP)?;
        loop {
            match self.hear(CLEARING_UP)? {
                Heard::Record(Record::Idle) => break,
                Heard::Record(_) => {}
                Heard::Nothing(_) => return Ok(false),
            }
        }
        drain(&mut self.tests, &mut Vec::new())?; // an order that the fork never read
        Ok(self.overlays.as_ref().is_some_and(OverlayState::restore))
    }

    /// If the server is gone or stuck, the wait for its answer shows that.
    fn request(&mut self, line: &str, bounds: Bounds) -> Result<()> {
        let line = format!("{line}\n");
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            match self.requests.write(rest) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    if self.process.wait(Some((self.requests.as_fd(), PollFlags::OUT)), bounds)?
                        != Wake::Ready
                    {
                        break;
                    }
                }
                written => rest = &rest[written.during("talk to pytest")?..],
            }
        }
        Ok(())
    }

    fn hear(&mut self, bounds: Bounds) -> Result<Heard> {
        loop {
            while let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let record = serde_json::from_slice(&self.unread[..end]);
                self.unread.drain(..=end);
                if let Ok(record) = record {
                    return Ok(Heard::Record(record));
                }
            }
            match self.process.wait(Some((self.records.as_fd(), PollFlags::IN)), bounds)? {
                Wake::Ready => drain(&mut self.records, &mut self.unread)?,
                wake => return Ok(Heard::Nothing(wake)),
            }
        }
    }
}

fn mishap(heard: Heard) -> Mishap {
    match heard {
        Heard::Record(Record::Refused) => Mishap::Refused,
        Heard::Nothing(Wake::Ended) => Mishap::Lost,
        Heard::Nothing(Wake::OutOfBounds) => Mishap::CutShort,
        _ => Mishap::Died,
    }
}

/// Makes a new named pipe and opens both its ends, so that it neither blocks nor closes.
fn open_pipe(path: &Path) -> io::Result<fs::File> {
    tree::remove(path)?;
    rustix::fs::mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?;
    let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

fn drain(pipe: &mut fs::File, into: &mut Vec<u8>) -> Result<()> {
    match pipe.read_to_end(into) {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(()),
        read => read.map(drop).during("hear from pytest"),
    }
}
