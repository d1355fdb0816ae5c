//! Running a candidate on a server.

use std::time::Duration;

use super::{Order, Worker};
use crate::error::Result;
use crate::harness::Message;
use crate::lore::Role;
use crate::runner::group_of;
use crate::server::{Mishap, Server};
use crate::suite::{Observation, Run};
use crate::tree::Keep;
use crate::{Baseline, Candidate, Monitor, Part, Start};

impl Worker {
    fn server(&mut self, start: Start) -> &mut Option<Server> {
        if start == Start::Warm { &mut self.warm } else { &mut self.fresh }
    }

    /// A worker has one folder for a service, so only one of its sandboxes can run that.
    pub(super) fn end_services(&mut self) {
        if self.shared.project.service.is_some() {
            (self.warm, self.fresh) = (None, None);
        }
    }

    /// Starts a server on the unedited image, under `monitor`. Returns whether it got ready.
    pub(super) fn start_server(
        &mut self,
        baseline: &Baseline,
        start: Start,
        monitor: &mut dyn Monitor,
    ) -> Result<bool> {
        *self.server(start) = None;
        self.end_services();
        let Some(rig) = &baseline.rig else { return Ok(false) };
        let image = self.image()?;
        self.tree.restore(&image, &[])?;
        self.board.write(Part::Startup, monitor)?;
        let Self { shared, cell, dir, board, watch, .. } = &*self;
        let mut server = Server::spawn(rig, shared, cell, dir, &board.path, start, watch.clone())?;
        if !server.await_ready(&self.shared, &baseline.suite, self.image_bounds(baseline))? {
            return Ok(false);
        }
        self.board.read(Part::Startup, false, monitor)?;
        server.startup = self.board.bytes().to_vec();
        self.image = Some(self.tree.checkpoint(Keep::Compiled)?);
        server.home = self.tree.checkpoint(Keep::All)?;
        *self.server(start) = Some(server);
        Ok(true)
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
        order: Order,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Run>> {
        let run = self.serve(order, monitor)?;
        if let Some(run) = &run
            && self.is_service_spoilt(order.baseline, run)?
        {
            *self.server(run.start) = None;
            self.disturb();
        }
        Ok(run)
    }

    /// A service keeps its data from one candidate to the next. So if a test fails in a new way, the
    /// unedited program has to show that the data is not to blame.
    fn is_service_spoilt(&mut self, baseline: &Baseline, run: &Run) -> Result<bool> {
        let is_new_failure = |seen: &Observation| {
            let usual = &baseline.lore().0[seen.test.0].usual;
            seen.failed() && (seen.outcome, &seen.detail) != (usual.outcome, &usual.detail)
        };
        let is_in_doubt = self.shared.project.service.is_some() && self.watch.is_none();
        if !is_in_doubt || !run.tests.iter().any(is_new_failure) {
            return Ok(false);
        }
        let plan = Vec::from_iter(run.tests.iter().map(|seen| seen.test));
        // If the candidate has ended the server, what it met cannot be looked at.
        if self.server(run.start).is_none() {
            return Ok(false);
        }
        let unedited = self.serve(Order::unedited(baseline, run.start, &plan), &mut ())?;
        Ok(unedited.is_none_or(|run| run.tests.iter().any(is_new_failure)))
    }

    fn serve(&mut self, order: Order, monitor: &mut dyn Monitor) -> Result<Option<Run>> {
        let Order { baseline, candidate, plan, halt, .. } = order;
        let start = candidate.start;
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
            let mut ended = self.begin(&mut server, order, monitor)?;
            let bounds = baseline.test_bounds(candidate.patience);
            for (index, &test) in plan.iter().enumerate() {
                let mut seen = Observation::missing(test);
                if ended.is_ok() {
                    let is_target = baseline.lore().0[test.0].role == Role::Target;
                    let part = if is_target { Part::Target(test) } else { Part::Test(test) };
                    self.board.write(part, monitor)?;
                    let result = server.run(test, plan.get(index + 1).copied(), bounds(test))?;
                    ended = result.map(|observed| seen = observed);
                    if !matches!(ended, Err(Mishap::Refused | Mishap::Lost)) {
                        self.board.read(part, ended == Err(Mishap::CutShort), monitor)?;
                    }
                }
                if halt(tests.push_mut(seen)) || ended.is_err() {
                    break;
                }
            }
            self.shared.check_room()?;
            // A fork's death does not say by which signal.
            if std::mem::take(&mut server.was_killed) || ended == Err(Mishap::Died) {
                self.disturb();
            }
            if server.end(ended.err())? {
                *self.server(start) = Some(server);
            }
            match ended {
                // Only a candidate that loses a new server too is to blame.
                Err(Mishap::Lost) if !is_last_attempt => {}
                Err(Mishap::Refused) => break,
                _ => return Ok(Some(Run::part(start, tests, ended == Err(Mishap::CutShort)))),
            }
        }
        Ok(None)
    }

    fn begin(
        &mut self,
        server: &mut Server,
        Order { baseline, candidate, plan, .. }: Order,
        monitor: &mut dyn Monitor,
    ) -> Result<std::result::Result<(), Mishap>> {
        self.tree.restore(&server.home, candidate.files)?;
        let root = self.shared.sandbox.project_dir(&self.cell);
        let bounds = baseline.command_bounds(Duration::ZERO, candidate.patience);
        if candidate.start == Start::Warm {
            server.send(Message::Begin { root, candidate: &candidate, test_files: &[] }, bounds)?;
            return Ok(Ok(()));
        }
        let mut in_order = plan.to_vec();
        in_order.sort();
        let mut files: Vec<&str> =
            in_order.iter().map(|test| group_of(baseline.name(*test))).collect();
        files.dedup();
        self.board.write(Part::Startup, monitor)?;
        let candidate = &Candidate { reloads: &[], ..candidate };
        server.send(Message::Begin { root, candidate, test_files: &files }, bounds)?;
        let collected = server.await_collection(&baseline.suite, bounds)?;
        self.board.read(Part::Startup, collected == Err(Mishap::CutShort), monitor)?;
        Ok(collected)
    }

    /// A fresh fork collects only some files, which a target might notice.
    fn is_fresh_faithful(&mut self, baseline: &Baseline) -> Result<bool> {
        if let Some(known) = self.fresh_is_faithful {
            return Ok(known);
        }
        self.fresh_is_faithful = Some(true);
        let targets = baseline.targets();
        let plan = baseline.lore().plan(&targets);
        let run = self.run_served(Order::unedited(baseline, Start::Fresh, &plan), &mut ());
        self.fresh_is_faithful = None;
        let run = run?;
        let lore = baseline.lore();
        let is_usual = |seen: &Observation| seen.is_like(&lore.0[seen.test.0].usual);
        let faithful = run.is_some_and(|run| {
            run.tests.iter().filter(|seen| targets.contains(&seen.test)).all(is_usual)
        });
        Ok(*self.fresh_is_faithful.insert(faithful))
    }
}
