//! Running a candidate in a fork of a server.

use std::time::Duration;

use super::Worker;
use crate::error::Result;
use crate::lore::Role;
use crate::runner::pytest;
use crate::sandbox::Ending;
use crate::server::{Mishap, Server};
use crate::suite::{Observation, Run};
use crate::tree::Keep;
use crate::{Baseline, Candidate, Monitor, Part, Start, TestId};

impl Worker {
    fn server(&mut self, start: Start) -> &mut Option<Server> {
        if start == Start::Warm { &mut self.warm } else { &mut self.fresh }
    }

    /// Starts a server on the unedited image, under `monitor`. Returns whether it got ready.
    pub(super) fn start_server(
        &mut self,
        baseline: &Baseline,
        start: Start,
        monitor: &mut dyn Monitor,
    ) -> Result<bool> {
        *self.server(start) = None;
        let image = self.image()?;
        self.tree.restore(&image, &[])?;
        self.board.arm(Part::Startup, monitor)?;
        let server = Server::spawn(&self.shared, &self.cell, &self.dir, &self.board.path, start)?;
        let ready =
            server.await_ready(&self.shared, &baseline.suite, self.image_bounds(baseline))?;
        let Ok(mut server) = ready else { return Ok(false) };
        self.board.read(Part::Startup, false, monitor)?;
        server.startup = self.board.bytes().to_vec();
        self.image = Some(self.tree.checkpoint(Keep::Compiled)?);
        server.home = self.tree.checkpoint(Keep::All)?;
        *self.server(start) = Some(server);
        Ok(true)
    }

    /// The board after the warm server's start-up, if one runs and has collected all of `tests`.
    pub(crate) fn warm_startup(&self, tests: &[TestId]) -> Option<&[u8]> {
        let server = self.warm.as_ref()?;
        tests.iter().all(|test| server.holds(*test)).then_some(&server.startup)
    }

    /// Returns `None` if a fork of the kind that the candidate asks for cannot serve.
    pub(super) fn run_forked(
        &mut self,
        baseline: &Baseline,
        candidate: &Candidate,
        plan: &[TestId],
        halt: &dyn Fn(&Observation) -> bool,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Run>> {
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
            let mut ended = self.begin_fork(&mut server, baseline, candidate, plan, monitor)?;
            let bounds = baseline.test_bounds(candidate.patience);
            for (index, &test) in plan.iter().enumerate() {
                let mut seen = Observation::missing(test);
                if ended.is_ok() {
                    let is_target = baseline.lore().0[test.0].role == Role::Target;
                    let part = if is_target { Part::Target(test) } else { Part::Test(test) };
                    self.board.arm(part, monitor)?;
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
            if ended != Err(Mishap::Lost) && server.end_fork()? {
                *self.server(start) = Some(server);
            }
            match ended {
                // Only a candidate that loses a new server too is to blame.
                Err(Mishap::Lost) if !is_last_attempt => {}
                Err(Mishap::Refused) => break,
                Err(Mishap::CutShort) => return Ok(Some(Run::new(start, tests, Ending::CutShort))),
                _ => return Ok(Some(Run::new(start, tests, Ending::Exited(0)))),
            }
        }
        Ok(None)
    }

    fn begin_fork(
        &mut self,
        server: &mut Server,
        baseline: &Baseline,
        candidate: &Candidate,
        plan: &[TestId],
        monitor: &mut dyn Monitor,
    ) -> Result<std::result::Result<(), Mishap>> {
        self.tree.restore(&server.home, candidate.files)?;
        let root = self.shared.sandbox.project_dir(&self.cell);
        let bounds = baseline.command_bounds(Duration::ZERO, candidate.patience);
        if candidate.start == Start::Warm {
            return server.fork(root, candidate, &[], bounds).map(Ok);
        }
        let mut in_order = plan.to_vec();
        in_order.sort();
        let mut files: Vec<&str> =
            in_order.iter().map(|test| pytest::file_of(baseline.name(*test))).collect();
        files.dedup();
        self.board.arm(Part::Startup, monitor)?;
        server.fork(root, &Candidate { reloads: &[], ..*candidate }, &files, bounds)?;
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
        let run = self.run_forked(
            baseline,
            &Candidate::unedited(Start::Fresh),
            &plan,
            &|_| false,
            &mut (),
        );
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
