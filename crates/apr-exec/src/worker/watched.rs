//! Running the unedited tests while the sandbox notes what it refuses them.

use std::sync::Arc;

use super::{Command, Order, Worker};
use crate::error::Result;
use crate::refusal::{Incident, Log, Watch};
use crate::suite::Observation;
use crate::tree::Keep;
use crate::{Baseline, Start, TestId};

/// A write that is allowed may lead to another that is not, but not for ever.
const MOST_ROUNDS: usize = 5;

/// One test, run by itself as an [experiment](Watch::is_experiment).
pub(crate) struct Solo {
    pub seen: Observation,
    pub incidents: Vec<Incident>,
}

impl Worker {
    /// Builds the unedited project if need be, and runs its tests with nothing to go by. Where they
    /// are refused a write that can be thrown away instead, they are allowed it and run again.
    pub(crate) fn run_unedited(&mut self) -> Result<Command> {
        let mut rounds = 1..MOST_ROUNDS;
        loop {
            let overlays = self.shared.sandbox.overlay_count();
            let (mut command, log) = self.watch_command(Watch::default())?;
            let sandbox = &self.shared.sandbox;
            sandbox.allow(log.incidents.iter().map(|incident| &incident.refusal), &self.cell);
            if sandbox.overlay_count() == overlays || rounds.next().is_none() {
                command.was_refused = !log.incidents.is_empty();
                self.built = Some(self.tree.checkpoint(Keep::Compiled)?);
                return Ok(command);
            }
        }
    }

    /// Runs the test command on the built project.
    pub(crate) fn watch_command(&mut self, watch: Watch) -> Result<(Command, Log)> {
        let (built, watch) = (self.built()?, Arc::new(watch));
        self.unless_disturbed(|worker| {
            worker.tree.restore(&built, &[])?;
            let mut environment = worker.shared.orderly_environment();
            environment.watch = Some(Arc::clone(&watch));
            Ok((worker.test(worker.patient_bounds(), environment)?, watch.take()))
        })
    }

    /// Runs each of `tests` that a server can run. What their files are refused when they are
    /// imported counts as theirs if `counts_imports`.
    pub(crate) fn watch_each(
        &mut self,
        baseline: &Baseline,
        tests: &[TestId],
        counts_imports: bool,
    ) -> Result<Vec<Solo>> {
        let watch = Arc::clone(self.watch.insert(Arc::new(Watch::experiment())));
        let (image, is_faithful) = (self.image.clone(), self.fresh_is_faithful.replace(true));
        let solos = self.run_solos(baseline, tests, counts_imports, &watch);
        (self.watch, self.warm, self.fresh) = (None, None, None);
        (self.image, self.fresh_is_faithful) = (image, is_faithful);
        solos
    }

    fn run_solos(
        &mut self,
        baseline: &Baseline,
        tests: &[TestId],
        counts_imports: bool,
        watch: &Watch,
    ) -> Result<Vec<Solo>> {
        let Some(server) = self.warm_server(baseline)? else { return Ok(Vec::new()) };
        let (held, others): (Vec<_>, Vec<_>) = tests.iter().partition(|test| server.holds(**test));
        let forks = baseline.harness().is_some_and(|harness| harness.forks());
        let mut at_import = watch.take().incidents;
        let needs_fresh = forks && counts_imports && !at_import.is_empty();
        let start = if needs_fresh { Start::Fresh } else { Start::Warm };
        // What a server that forks does not hold is a file that fails on import.
        at_import.iter_mut().for_each(|incident| incident.is_hidden = false);
        let import = |test| Solo { seen: Observation::missing(test), incidents: at_import.clone() };
        let mut solos = Vec::from_iter(others.into_iter().filter(|_| forks).map(import));
        for test in held {
            if start == Start::Warm {
                self.warm_server(baseline)?; // the last test may have ended it
                watch.take();
            }
            let run = self.run_served(Order::unedited(baseline, start, &[test]), &mut ())?;
            let incidents = watch.take().incidents;
            solos.extend(run.and_then(|mut run| Some(Solo { seen: run.tests.pop()?, incidents })));
        }
        Ok(solos)
    }
}
