//! Talking to a process that stays in its sandbox, and runs tests for one candidate after another.

use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use rustix::fs::{CWD, Mode, OFlags};

use crate::error::{Context, Result};
use crate::harness::{Harness, Message, Record, Seat};
use crate::refusal::Watch;
use crate::runner::{self, Outcome, pytest};
use crate::sandbox::{Bounds, Cell, Ending, OverlayState, Process, Wake};
use crate::suite::{Observation, Suite};
use crate::tree::{self, Checkpoint};
use crate::workspace::Shared;
use crate::{Start, TestId};

/// How long a server may take to clear up after a candidate.
const CLEARING_UP: Bounds =
    Bounds { total: Duration::from_secs(10), silence: Duration::from_secs(10), output: usize::MAX };

/// What came of waiting for a record.
#[derive(Debug)]
enum Heard {
    Record(Record),
    Nothing(Wake),
}

/// Why a test gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mishap {
    /// This kind of server cannot show the candidate's edits.
    Refused,
    /// The server itself is gone.
    Lost,
    Died,
    CutShort,
}

/// A harness, and the worker on which it was found.
#[derive(Clone, Debug)]
pub(crate) struct Rig {
    pub harness: Arc<dyn Harness>,
    /// See [`Cell::mark`].
    pub mark: String,
}

#[derive(Debug)]
pub(crate) struct Server {
    rig: Rig,
    mark: String,
    process: Process,
    requests: fs::File,
    /// A fork takes its tests from a pipe of its own.
    tests: fs::File,
    records: fs::File,
    unread: Vec<u8>,
    /// Each test's position among those that the server holds.
    positions: Vec<Option<usize>>,
    overlays: Option<OverlayState>,
    /// Its processes when it was ready.
    members: Vec<i32>,
    /// Those of the project's service, which may start others as they please.
    daemons: Vec<i32>,
    /// Whether a test has died of what may have been a signal from outside.
    pub was_killed: bool,
    /// The tree as the server left it when it was ready.
    pub home: Checkpoint,
    /// The board at that moment.
    pub startup: Vec<u8>,
}

impl Server {
    /// Starts one that talks through pipes in `dir`.
    pub fn spawn(
        rig: &Rig,
        shared: &Shared,
        cell: &Cell,
        dir: &Path,
        board: &Path,
        start: Start,
        watch: Option<Arc<Watch>>,
    ) -> Result<Self> {
        let pipes = &dir.join(if start == Start::Warm { "warm" } else { "fresh" });
        let paths = ["requests", "tests", "records"].map(|end| pipes.with_extension(end));
        let [requests, tests, records] = paths.each_ref().map(|path| open_pipe(path).at(path));
        let (requests, tests, records) = (requests?, tests?, records?);
        let mut environment = shared.image_environment();
        environment.watch = watch;
        let seat = Seat { pipes, board, start, test_command: &shared.test_command };
        let mark = cell.mark();
        let command = rig.harness.command(&seat, &mut environment).replace(&rig.mark, &mark);
        let command = shared.after_service(cell, &command)?;
        let files: Vec<&Path> = paths.iter().map(PathBuf::as_path).chain([board]).collect();
        let process = shared.sandbox.spawn(cell, &command, &environment, &files)?;
        let (unread, positions, overlays, members, home, startup) = Default::default();
        let rig = rig.clone();
        Ok(Self {
            rig,
            mark,
            process,
            requests,
            tests,
            records,
            unread,
            positions,
            overlays,
            members,
            daemons: Vec::new(),
            was_killed: false,
            home,
            startup,
        })
    }

    /// Waits until it is ready for a candidate. Returns whether it ever is.
    pub fn await_ready(&mut self, shared: &Shared, suite: &Suite, bounds: Bounds) -> Result<bool> {
        self.locate(suite, Arc::clone(&self.rig.harness).listed());
        loop {
            match self.hear(bounds)? {
                Heard::Record(Record::Collected { tests, .. }) => self.locate(suite, &tests),
                Heard::Record(Record::Idle) => break,
                Heard::Record(_) => {}
                Heard::Nothing(_) => return Ok(false),
            }
        }
        self.overlays = Some(self.process.keep_writes());
        if shared.project.service.is_some() {
            self.daemons = self.process.daemons();
        }
        self.members = self.process.members(&self.daemons);
        Ok(true)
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

    /// Sends a message, with the bounds started anew. Returns whether there was one to send.
    /// If the server is gone or stuck, the wait for its answer shows that.
    pub fn send(&mut self, message: Message, bounds: Bounds) -> Result<bool> {
        let Some(line) = self.rig.harness.encode(message) else { return Ok(false) };
        let line = line.replace(&self.rig.mark, &self.mark) + "\n";
        let is_for_fork = self.rig.harness.forks() && matches!(message, Message::Run { .. });
        let pipe = if is_for_fork { &mut self.tests } else { &mut self.requests };
        self.process.restart_bounds();
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            match pipe.write(rest) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    if self.process.wait(Some((pipe.as_fd(), PollFlags::OUT)), bounds)?
                        != Wake::Ready
                    {
                        break;
                    }
                }
                written => rest = &rest[written.during("talk to the test runner")?..],
            }
        }
        Ok(true)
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

    /// Runs one test. `next` tells the runner which fixtures to keep.
    pub fn run(
        &mut self,
        test: TestId,
        next: Option<TestId>,
        bounds: Bounds,
    ) -> Result<std::result::Result<Observation, Mishap>> {
        let Some(position) = self.position(test) else { return Ok(Ok(Observation::missing(test))) };
        let started = Instant::now();
        self.send(
            Message::Run { position, next: next.and_then(|next| self.position(next)) },
            bounds,
        )?;
        let (outcome, detail) = match self.hear(bounds)? {
            Heard::Record(Record::Result { outcome: Outcome::Missing, detail, .. }) => {
                (Outcome::Failed, detail)
            }
            Heard::Record(Record::Result { outcome, detail, .. }) => (outcome, detail),
            Heard::Record(Record::Exited { status }) => {
                self.was_killed |= Ending::Exited(status).may_be_from_outside();
                let output = runner::plain_text(self.process.job_output()?);
                self.rig.harness.judge_exit(position, status, &output)
            }
            other => return Ok(Err(mishap(other))),
        };
        Ok(Ok(Observation { test, outcome, detail, duration: started.elapsed() }))
    }

    /// Undoes a candidate that ended in `mishap`, if any. Returns whether that worked, so that the
    /// server can be used again.
    pub fn end(&mut self, mishap: Option<Mishap>) -> Result<bool> {
        let forks = self.rig.harness.forks();
        if mishap.is_some_and(|mishap| mishap == Mishap::Lost || !forks) {
            return Ok(false);
        }
        let mut is_busy = self.send(Message::End, CLEARING_UP)?;
        while is_busy {
            match self.hear(CLEARING_UP)? {
                Heard::Record(record) => is_busy = !matches!(record, Record::Idle),
                Heard::Nothing(_) => return Ok(false),
            }
        }
        drain(&mut self.tests, &mut Vec::new())?; // an order that the fork never read
        // A server that forks has killed whatever the fork started.
        let has_strays = !forks && self.process.members(&self.daemons) != self.members;
        Ok(!has_strays && self.overlays.as_ref().is_some_and(|kept| self.process.undo_writes(kept)))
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
        read => read.map(drop).during("hear from the test runner"),
    }
}
