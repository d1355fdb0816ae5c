//! A process that stays in its sandbox, and the named pipes through which a worker talks to it.

use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use rustix::event::PollFlags;
use rustix::fs::{CWD, Mode, OFlags};

use crate::error::{Context, Result};
use crate::runner::harness::Record;
use crate::sandbox::{Bounds, Process, Wake, remove};

/// Why a server gave no result for a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NoResult {
    /// This kind of server cannot show the candidate's edits.
    Refused,
    /// The server has yet to load the test's file.
    Unloaded,
    /// The server itself is gone.
    Lost,
    /// The candidate ended its process.
    Died,
    /// It broke a limit.
    CutShort,
}

pub(super) type Answer<T> = Result<T, NoResult>;

#[derive(Debug)]
pub(super) struct Connection {
    pub process: Process,
    requests: fs::File,
    /// A fork takes its tests from a pipe of its own.
    tests: fs::File,
    records: fs::File,
    unread: Vec<u8>,
}

impl Connection {
    /// Makes the pipes, which are `stem` with three extensions, and passes their paths to `spawn`.
    pub fn open(stem: &Path, spawn: impl FnOnce([PathBuf; 3]) -> Result<Process>) -> Result<Self> {
        let paths = ["requests", "tests", "records"].map(|end| stem.with_extension(end));
        let [requests, tests, records] = paths.each_ref().map(|path| open_pipe(path).at(path));
        let (requests, tests, records) = (requests?, tests?, records?);
        Ok(Self { process: spawn(paths)?, requests, tests, records, unread: Vec::new() })
    }

    /// Sends a line, and starts the bounds anew. If the server is gone or stuck, the wait for its
    /// answer shows that.
    pub fn send(&mut self, line: &str, is_for_fork: bool, bounds: Bounds) -> Result<()> {
        let pipe = if is_for_fork { &mut self.tests } else { &mut self.requests };
        self.process.restart_bounds();
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            match pipe.write(rest) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let room = Some((pipe.as_fd(), PollFlags::OUT));
                    if self.process.wait(room, bounds, &mut |_| false)? != Wake::Ready {
                        break;
                    }
                }
                written => rest = &rest[written.during("talk to the test runner")?..],
            }
        }
        Ok(())
    }

    /// Waits for the next record. Lines that are not records are passed over.
    pub fn receive(&mut self, bounds: Bounds) -> Result<Answer<Record>> {
        loop {
            while let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let record = serde_json::from_slice(&self.unread[..end]);
                self.unread.drain(..=end);
                if let Ok(record) = record {
                    return Ok(Ok(record));
                }
            }
            let more = Some((self.records.as_fd(), PollFlags::IN));
            match self.process.wait(more, bounds, &mut |_| false)? {
                Wake::Ready => drain(&mut self.records, &mut self.unread)?,
                Wake::Ended => return Ok(Err(NoResult::Lost)),
                Wake::OutOfBounds => return Ok(Err(NoResult::CutShort)),
            }
        }
    }

    /// Waits for [`Record::Idle`], and shows `see` each record up to it. Returns whether it came.
    pub fn await_idle(&mut self, bounds: Bounds, mut see: impl FnMut(Record)) -> Result<bool> {
        while let Ok(record) = self.receive(bounds)? {
            let is_idle = matches!(record, Record::Idle { .. });
            see(record);
            if is_idle {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Drops the tests that a fork was sent and never read.
    pub fn drop_unread_tests(&mut self) -> Result<()> {
        drain(&mut self.tests, &mut Vec::new())
    }
}

/// Makes a new named pipe and opens both its ends, so that it neither blocks nor closes.
fn open_pipe(path: &Path) -> io::Result<fs::File> {
    remove(path)?;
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
