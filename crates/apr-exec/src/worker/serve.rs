//! Running a candidate on a server.

use std::time::{Duration, Instant};

use super::connection::{Answer, NoResult};
use super::server::Server;
use super::{Monitor, Part, Request, Worker};
use crate::baseline::{Baseline, Observation, Role, Run};
use crate::candidate::{Candidate, Start};
use crate::error::Result;
use crate::results::TestId;
use crate::results::names::without_parameters;
use crate::runner::harness::{Fork, Message};

impl Worker {
    fn server(&mut self, start: Start) -> &mut Option<Server> {
        if start == Start::Warm { &mut self.warm } else { &mut self.fresh }
    }

    /// Ends the servers if each runs the project's service, since a worker has one folder for that.
    pub(super) fn end_services(&mut self) {
        if self.shared.project.service.is_some() {
            (self.warm, self.fresh) = (None, None);
        }
    }

    /// Replaces the server for `start` with a new one. Returns whether that got ready.
    pub(super) fn start_server(
        &mut self,
        baseline: &Baseline,
        start: Start,
        monitor: &mut dyn Monitor,
    ) -> Result<bool> {
        *self.server(start) = None;
        self.end_services();
        *self.server(start) = Server::start(self, baseline, start, monitor)?;
        Ok(self.server(start).is_some())
    }

    /// The warm server, which is started if it does not run yet.
    pub(crate) fn warm_server(&mut self, baseline: &Baseline) -> Result<Option<&Server>> {
        if self.warm.is_none() {
            self.start_server(baseline, Start::Warm, &mut ())?;
        }
        Ok(self.warm.as_ref())
    }

    /// Returns `None` if a server of the kind that the candidate asks for cannot serve.
    pub(super) fn run_served(
        &mut self,
        request: Request,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Run>> {
        if let Some(run) = self.screen(request, monitor)? {
            return Ok(Some(run));
        }
        let run = self.serve(request, Fork::Once, monitor)?;
        if let Some(run) = &run
            && self.is_service_to_blame(request.baseline, run)?
        {
            *self.server(request.baseline.server_for(run.start)) = None;
            self.is_disturbed = true;
        }
        Ok(run)
    }

    /// Whether a test fails in a new way because of data that earlier candidates left in the
    /// service. The unedited program then fails so too.
    fn is_service_to_blame(&mut self, baseline: &Baseline, run: &Run) -> Result<bool> {
        let is_new_failure = |seen: &Observation| {
            let usual = &baseline.history()[seen.test].usual;
            seen.failed() && (seen.outcome, &seen.detail) != (usual.outcome, &usual.detail)
        };
        let is_in_doubt = self.shared.project.service.is_some() && self.watcher.is_none();
        // If the candidate has ended the server, the service's data is gone and cannot be checked.
        let has_ended = self.server(baseline.server_for(run.start)).is_none();
        if !is_in_doubt || !run.tests.iter().any(is_new_failure) || has_ended {
            return Ok(false);
        }
        let plan = Vec::from_iter(run.tests.iter().map(|seen| seen.test));
        let unedited =
            self.serve(Request::unedited(baseline, run.start, &plan), Fork::Once, &mut ())?;
        Ok(unedited.is_none_or(|run| run.tests.iter().any(is_new_failure)))
    }

    pub(super) fn serve(
        &mut self,
        request: Request,
        fork: Fork,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Run>> {
        let Request { baseline, candidate, plan, halt, .. } = request;
        let start = baseline.server_for(candidate.start);
        if start == Start::Fresh && !self.is_fresh_faithful(baseline)? {
            return Ok(None);
        }
        for is_last_attempt in [false, true] {
            if self.server(start).is_none() {
                self.start_server(baseline, start, &mut ())?;
            }
            // Out of its slot, the server is killed if anything below fails.
            let Some(mut server) = self.server(start).take() else { break };
            let mut tests = Vec::new();
            self.runs += 1;
            let mut ended = self.begin(&mut server, request, fork, monitor)?;
            let bounds = baseline.test_bounds(&candidate);
            for (index, &test) in plan.iter().enumerate() {
                let mut seen = Observation::missing(test);
                if ended.is_ok() {
                    let is_target = baseline.history()[test].role == Role::Target;
                    let part = if is_target { Part::Target(test) } else { Part::Test(test) };
                    let next = plan.get(index + 1).copied();
                    self.board.write(part, monitor)?;
                    let mut result = server.run(test, next, bounds(test))?;
                    if matches!(result, Err(NoResult::Unloaded)) {
                        result = match self.load_file(&mut server, request, test, monitor)? {
                            Ok(()) => {
                                self.board.write(part, monitor)?;
                                server.run(test, next, bounds(test))?
                            }
                            Err(cause) => Err(cause),
                        };
                    }
                    ended = result.map(|observed| seen = observed);
                    if !matches!(ended, Err(NoResult::Refused | NoResult::Lost)) {
                        self.board.read(part, ended == Err(NoResult::CutShort), monitor)?;
                    }
                }
                if halt(tests.push_mut(seen)) || ended.is_err() {
                    break;
                }
            }
            self.shared.scratch.check_room()?;
            self.is_disturbed |= std::mem::take(&mut server.was_killed);
            if server.end(ended, fork)? {
                *self.server(start) = Some(server);
            }
            match ended {
                // The candidate is blamed only if a new server is lost too.
                Err(NoResult::Lost) if !is_last_attempt => {}
                Err(NoResult::Refused) => break,
                _ => {
                    return Ok(Some(Run::part(
                        candidate.start,
                        tests,
                        ended == Err(NoResult::CutShort),
                    )));
                }
            }
        }
        Ok(None)
    }

    /// Has the server load the file of `test`. What runs meanwhile is start-up code.
    fn load_file(
        &mut self,
        server: &mut Server,
        Request { baseline, candidate, .. }: Request,
        test: TestId,
        monitor: &mut dyn Monitor,
    ) -> Result<Answer<()>> {
        self.board.write(Part::Startup, monitor)?;
        let loaded =
            server.load(test, baseline.command_bounds(Duration::ZERO, candidate.patience))?;
        if loaded.is_ok() {
            self.board.read(Part::Startup, false, monitor)?;
        }
        Ok(loaded)
    }

    /// Writes the candidate to the disk, and tells the server of it.
    fn begin(
        &mut self,
        server: &mut Server,
        Request { baseline, candidate, plan, .. }: Request,
        fork: Fork,
        monitor: &mut dyn Monitor,
    ) -> Result<Answer<()>> {
        self.tree.restore(&server.tree, candidate.files)?;
        let root = self.shared.sandbox.project_dir(&self.folders);
        if baseline.server_for(candidate.start) == Start::Warm {
            let bounds = baseline.command_bounds(Duration::ZERO, candidate.patience);
            server
                .send(Message::Begin { root, candidate: &candidate, tests: &[], fork }, bounds)?;
            return Ok(Ok(()));
        }
        let bounds = baseline.import_bounds(&candidate, plan, self.fresh_time);
        let mut in_order = plan.to_vec();
        in_order.sort();
        let names = in_order.iter().map(|it| without_parameters(baseline.name(*it)));
        let mut names = Vec::from_iter(names);
        names.dedup();
        self.board.write(Part::Startup, monitor)?;
        let candidate = &Candidate { reloads: &[], ..candidate };
        server.send(Message::Begin { root, candidate, tests: &names, fork }, bounds)?;
        let collected = server.await_collection(&baseline.suite, bounds)?;
        self.board.read(Part::Startup, collected == Err(NoResult::CutShort), monitor)?;
        Ok(collected)
    }

    /// Whether the targets do as usual in a fresh fork, which collects only some of the files.
    fn is_fresh_faithful(&mut self, baseline: &Baseline) -> Result<bool> {
        if let Some(known) = self.fresh_is_faithful {
            return Ok(known);
        }
        self.fresh_is_faithful = Some(true); // or the run below would ask again
        let mut targets = baseline.targets();
        // One that hangs would take long to show nothing.
        targets.retain(|target| !baseline.hangs_in(*target));
        let plan = baseline.history().plan(&targets);
        if plan.is_empty() {
            return Ok(true);
        }
        // The first fork shows the server what it can import for the later ones.
        let mut run = || self.run_served(Request::unedited(baseline, Start::Fresh, &plan), &mut ());
        let first = run();
        let started = Instant::now();
        let run = first.and_then(|_| run());
        (self.fresh_is_faithful, self.fresh_time) = (None, Some(started.elapsed()));
        let run = run?;
        let history = baseline.history();
        let is_usual = |seen: &Observation| seen.is_like(&history[seen.test].usual);
        let faithful = run.is_some_and(|run| {
            run.tests.iter().filter(|seen| targets.contains(&seen.test)).all(is_usual)
        });
        Ok(*self.fresh_is_faithful.insert(faithful))
    }
}
