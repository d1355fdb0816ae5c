//! Running the unedited tests while the sandbox logs what it refuses them.

use std::sync::Arc;

use super::{Request, Worker};
use crate::baseline::{Baseline, Observation};
use crate::candidate::Start;
use crate::error::Result;
use crate::results::{CommandOutput, TestId};
use crate::sandbox::{RefusalLog, RefusedCall, Watcher};
use crate::workspace::Purpose;
use crate::workspace::tree::Keep;

/// How often the tests are run at most, since allowing one write may bring up another.
const MOST_ROUNDS: usize = 5;

/// What one test did and was refused, while its writes were [faked](Watcher::fakes_writes).
pub(crate) struct WatchedTest {
    pub seen: Observation,
    pub calls: Vec<RefusedCall>,
}

impl Worker {
    /// Runs the test command before there is a baseline. If it is refused a write that can be
    /// thrown away instead, it is allowed that and run again.
    pub(crate) fn run_first(&mut self) -> Result<CommandOutput> {
        let mut rounds = 1..MOST_ROUNDS;
        loop {
            let overlays = self.shared.sandbox.overlay_count();
            let (output, log) = self.watch_command(Watcher::default())?;
            self.shared.sandbox.allow(&log.calls, &self.folders);
            let is_unchanged = self.shared.sandbox.overlay_count() == overlays;
            self.has_allowed_writes |= !is_unchanged;
            if is_unchanged || rounds.next().is_none() {
                self.built = Some(self.tree.checkpoint(Keep::Compiled)?);
                return Ok(CommandOutput { was_refused: !log.calls.is_empty(), ..output });
            }
        }
    }

    /// Runs the test command on the built project.
    pub(crate) fn watch_command(
        &mut self,
        watcher: Watcher,
    ) -> Result<(CommandOutput, RefusalLog)> {
        let (built, watcher) = (self.built()?, Arc::new(watcher));
        self.retrying(|worker| {
            worker.tree.restore(&built, &[])?;
            let mut environment = worker.shared.environment(Purpose::Unedited);
            environment.watcher = Some(Arc::clone(&watcher));
            let output = worker.test_until(worker.widest_bounds(), environment, &mut |_| false)?;
            Ok((output, watcher.take()))
        })
    }

    /// Runs each of `tests` alone, if a server can. What their files are refused when they are
    /// imported counts as theirs if `counts_imports`.
    pub(crate) fn watch_each(
        &mut self,
        baseline: &Baseline,
        tests: &[TestId],
        counts_imports: bool,
    ) -> Result<Vec<WatchedTest>> {
        let watcher = Arc::clone(self.watcher.insert(Arc::new(Watcher::faking_writes())));
        let (image, is_faithful) = (self.image.clone(), self.fresh_is_faithful.replace(true));
        let watched = self.run_each(baseline, tests, counts_imports, &watcher);
        (self.watcher, self.warm, self.fresh) = (None, None, None);
        (self.image, self.fresh_is_faithful) = (image, is_faithful);
        watched
    }

    fn run_each(
        &mut self,
        baseline: &Baseline,
        tests: &[TestId],
        counts_imports: bool,
        watcher: &Watcher,
    ) -> Result<Vec<WatchedTest>> {
        let Some(server) = self.warm_server(baseline)? else { return Ok(Vec::new()) };
        let (held, others): (Vec<_>, Vec<_>) = tests.iter().partition(|test| server.holds(**test));
        let mut at_import = watcher.take().calls;
        let needs_fresh = baseline.forks() && counts_imports && !at_import.is_empty();
        let start = if needs_fresh { Start::Fresh } else { Start::Warm };
        // A "test" that a forking server does not hold is a file that fails to import.
        at_import.iter_mut().for_each(|call| call.is_faked = false);
        let import =
            |test| WatchedTest { seen: Observation::missing(test), calls: at_import.clone() };
        let mut watched =
            Vec::from_iter(others.into_iter().filter(|_| baseline.forks()).map(import));
        for test in held {
            if start == Start::Warm {
                self.warm_server(baseline)?; // the last test may have ended it
                watcher.take();
            }
            let run = self.run_served(Request::unedited(baseline, start, &[test]), &mut ())?;
            let calls = watcher.take().calls;
            let seen = run.and_then(|mut run| run.tests.pop());
            watched.extend(seen.map(|seen| WatchedTest { seen, calls }));
        }
        Ok(watched)
    }
}
