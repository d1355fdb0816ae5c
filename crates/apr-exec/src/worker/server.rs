//! A server: a process that runs single tests for one candidate after another.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::connection::{Answer, Connection, NoResult};
use super::{Monitor, Part, Worker};
use crate::baseline::{Baseline, Observation};
use crate::candidate::Start;
use crate::error::Result;
use crate::results::{Outcome, Suite, TestId, plain_text};
use crate::runner::harness::{Fork, Harness, Message, Record, ServerSetup, fork_server};
use crate::sandbox::{Bounds, Ending, OverlayState};
use crate::workspace::Purpose;
use crate::workspace::tree::{Checkpoint, Keep};

/// How long a server may take to clear up after a candidate.
const CLEARING_UP: Bounds =
    Bounds { total: Duration::from_secs(10), silence: Duration::from_secs(10), output: usize::MAX };

#[derive(Debug)]
pub(crate) struct Server {
    harness: Arc<dyn Harness>,
    /// The part of the harness's paths that names another worker, and what to put in its place.
    origin: String,
    own_part: String,
    connection: Connection,
    /// Each test's position among those that the server holds.
    positions: Vec<Option<usize>>,
    /// The positions of the targets that may have a fork server.
    forked: Vec<usize>,
    /// The processes of the project's service, which may start others at any time.
    daemons: Vec<i32>,
    /// Whether a test has died of what may have been a signal from outside.
    pub(super) was_killed: bool,
    /// Whether it holds a fork that can be used [again](Fork::Again).
    pub(super) has_fork: bool,
    /// The status of the last fork that died.
    pub(super) fork_status: i32,
    // The state of things when it was ready for its first candidate.
    members: Vec<i32>,
    overlays: OverlayState,
    pub(super) tree: Checkpoint,
    pub board: Vec<u8>,
}

impl Server {
    /// Starts one on the unedited image, under `monitor`. Returns `None` if it does not get ready.
    pub(super) fn start(
        worker: &mut Worker,
        baseline: &Baseline,
        start: Start,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Self>> {
        let Some(harness) = baseline.harness.clone() else { return Ok(None) };
        worker.restore_image(&[])?;
        worker.board.write(Part::Startup, monitor)?;
        let Worker { shared, folders, board, watcher, .. } = &*worker;
        let (origin, own_part) = (baseline.harness_origin.clone(), folders.own_part());
        let pipes = &folders.root.join(if start == Start::Warm { "warm" } else { "fresh" });
        let mut held = harness.listed();
        let listed = baseline.suite.positions_in(&held);
        let targets = baseline.targets().into_iter().filter_map(|target| listed[target.0]);
        let forked = Vec::from_iter(targets.take(fork_server::MOST));
        let mut connection = Connection::open(pipes, |paths| {
            let mut environment = shared.environment(Purpose::Image);
            environment.watcher = watcher.clone();
            environment.files.extend(paths.into_iter().chain([board.path.clone()]));
            let test_command = &shared.test_command;
            let is_warm_faithful = baseline.start == Start::Warm;
            let fork_servers = baseline.fork_server.as_deref().map(|it| (it, &forked[..]));
            let board = &board.path;
            let setup =
                ServerSetup { pipes, board, start, is_warm_faithful, test_command, fork_servers };
            let command = harness.command(&setup, &mut environment).replace(&origin, &own_part);
            shared.spawn(folders, &shared.after_service(folders, &command)?, environment)
        })?;
        let is_ready = connection.await_idle(worker.image_bounds(baseline), |record| {
            if let Record::Collected { tests, .. } = record {
                held = tests;
            }
        })?;
        if !is_ready {
            return Ok(None);
        }
        let process = &mut connection.process;
        let overlays = process.keep_writes();
        let daemons = if shared.project.service.is_some() { process.daemons() } else { Vec::new() };
        let members = process.members(&daemons);
        worker.board.read(Part::Startup, false, monitor)?;
        worker.image = Some(worker.tree.checkpoint(Keep::Compiled)?);
        Ok(Some(Self {
            harness,
            origin,
            own_part,
            connection,
            positions: baseline.suite.positions_in(&held),
            forked,
            daemons,
            was_killed: false,
            has_fork: false,
            fork_status: 0,
            members,
            overlays,
            tree: worker.tree.checkpoint(Keep::All)?,
            board: worker.board.bytes.clone(),
        }))
    }

    pub fn holds(&self, test: TestId) -> bool {
        self.position(test).is_some()
    }

    fn position(&self, test: TestId) -> Option<usize> {
        self.positions.get(test.0).copied().flatten()
    }

    /// Returns whether the harness had a line to send for `message`.
    pub(super) fn send(&mut self, message: Message, bounds: Bounds) -> Result<bool> {
        let Some(line) = self.harness.encode(message) else { return Ok(false) };
        let line = line.replace(&self.origin, &self.own_part) + "\n";
        let is_for_fork = self.harness.forks() && matches!(message, Message::Run { .. });
        self.connection.send(&line, is_for_fork, bounds).map(|()| true)
    }

    /// Waits for a fresh fork to collect its tests.
    pub(super) fn await_collection(&mut self, suite: &Suite, bounds: Bounds) -> Result<Answer<()>> {
        loop {
            match self.connection.receive(bounds)? {
                Ok(Record::Collected { tests, .. }) => {
                    self.positions = suite.positions_in(&tests);
                    return Ok(Ok(()));
                }
                Ok(Record::Result { .. }) => {} // a file that fails to import
                other => return Ok(Err(self.unexpected(other))),
            }
        }
    }

    /// Has the server load the file that holds `test`.
    pub(super) fn load(&mut self, test: TestId, bounds: Bounds) -> Result<Answer<()>> {
        let Some(position) = self.position(test) else { return Ok(Ok(())) };
        self.connection.send(&(self.harness.encode_load(position) + "\n"), false, bounds)?;
        Ok(match self.connection.receive(bounds)? {
            Ok(Record::Idle { .. }) => Ok(()),
            other => Err(self.unexpected(other)),
        })
    }

    /// Runs one test. `next` tells the runner which fixtures to keep.
    pub(super) fn run(
        &mut self,
        test: TestId,
        next: Option<TestId>,
        bounds: Bounds,
    ) -> Result<Answer<Observation>> {
        let Some(position) = self.position(test) else { return Ok(Ok(Observation::missing(test))) };
        let (started, next) = (Instant::now(), next.and_then(|next| self.position(next)));
        let slot = self.forked.iter().position(|it| *it == position);
        self.send(Message::Run { position, next, slot }, bounds)?;
        let (outcome, detail) = match self.connection.receive(bounds)? {
            Ok(Record::Result { outcome: Outcome::Missing, detail, .. }) => {
                (Outcome::Failed, detail)
            }
            Ok(Record::Result { outcome, detail, .. }) => (outcome, detail),
            Ok(Record::Exited { status }) => {
                self.was_killed |= Ending::Exited(status).may_be_from_outside();
                let output = plain_text(self.connection.process.job_output()?);
                self.harness.read_exit(position, status, &output)
            }
            other => return Ok(Err(self.unexpected(other))),
        };
        Ok(Ok(Observation { test, outcome, detail, duration: started.elapsed() }))
    }

    /// Undoes a candidate that has `ended` so. Returns whether the server can be used again.
    pub(super) fn end(&mut self, ended: Answer<()>, fork: Fork) -> Result<bool> {
        let (forks, keeps_fork) = (self.harness.forks(), fork != Fork::Once && ended.is_ok());
        let mut is_kept = false;
        let see = |record| is_kept = matches!(record, Record::Idle { has_fork: true });
        let is_outlived = |cause| match cause {
            NoResult::Lost => false,
            NoResult::Died | NoResult::Refused => forks || self.harness.loads_files(),
            NoResult::CutShort | NoResult::Unloaded => forks,
        };
        if ended.is_err_and(|cause| !is_outlived(cause))
            || self.send(Message::End { keeps_fork }, CLEARING_UP)?
                && !self.connection.await_idle(CLEARING_UP, see)?
        {
            return Ok(false);
        }
        self.has_fork = is_kept && (self.has_fork || keeps_fork);
        self.connection.drop_unread_tests()?;
        let process = &mut self.connection.process;
        // A server that forks has itself killed whatever the fork started.
        let has_leftovers = !forks && process.members(&self.daemons) != self.members;
        Ok(!has_leftovers && process.undo_writes(&self.overlays))
    }

    /// What it means to get `answer` in place of a result.
    fn unexpected(&mut self, answer: Answer<Record>) -> NoResult {
        match answer {
            Ok(Record::Refused) => NoResult::Refused,
            Ok(Record::Unloaded) => NoResult::Unloaded,
            Ok(Record::Died { status }) => {
                self.was_killed |= Ending::Exited(status).may_be_from_outside();
                self.fork_status = status;
                NoResult::Died
            }
            Ok(_) => NoResult::Died,
            Err(cause) => cause,
        }
    }
}
