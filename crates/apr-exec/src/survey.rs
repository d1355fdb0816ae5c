//! Checking that the image behaves as the project does, while a monitor watches it.

use std::time::{Duration, Instant};

use crate::error::Result;
use crate::lore::{Needs, Note, Role};
use crate::runner::Outcome;
use crate::suite::Observation;
use crate::{Baseline, Candidate, Monitor, Part, Start, TestId, Worker};

/// Runs beyond the necessary ones look for flaky tests, for half the time of one test command.
const MOST_EXTRA_RUNS: usize = 10;
const LEAST_EXTRA_TIME: Duration = Duration::from_millis(50);

/// How often each test passed and did not.
type Tally = Vec<(u32, u32)>;

impl Baseline {
    /// Runs the unedited image that `worker` has [loaded](Worker::load), under `monitor`.
    ///
    /// In forks, the monitor sees start-up, and each test twice or more: in the suite's order, in
    /// the reverse order, and each target without the rest. Otherwise it sees [`Part::Whole`].
    /// Tests that notice the image are left to [`Worker::confirm`]. If a target does, or many
    /// tests do, [`start`](Self::start) is raised, and the reason is returned.
    pub fn survey(
        &mut self,
        worker: &mut Worker,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<String>> {
        let mut reason = None;
        if self.start == Start::Warm {
            match worker.warm_startup(&[self.targets(), self.passing()].concat()) {
                Some(board) => monitor.read(Part::Startup, board, false),
                None => {
                    reason = Some("a single pytest process does not collect every test".into());
                    self.start = Start::Command;
                }
            }
        }
        for (start, next) in [
            (Start::Warm, Start::Fresh),
            (Start::Fresh, Start::Command),
            (Start::Command, Start::Build),
        ] {
            if self.start == start
                && let Some(fault) = self.survey_at(worker, monitor)?
            {
                (self.start, reason) = (next, Some(fault));
            }
        }
        self.require_target().map(|()| reason)
    }

    fn survey_at(&self, worker: &mut Worker, monitor: &mut dyn Monitor) -> Result<Option<String>> {
        let is_forked = self.start < Start::Command;
        let place =
            if is_forked { "in a forked pytest" } else { "once the source is instrumented" };
        let tolerated = 3 + self.suite.names.len() / 10;
        let mut tally: Tally = vec![(0, 0); self.suite.names.len()];
        let mut order: Vec<TestId> = self.suite.ids().collect();
        let first = self.run_through(worker, &order, tolerated, monitor)?;
        if let Some(changed) = first.iter().find(|seen| is_forked && self.fails_otherwise(seen)) {
            return Ok(Some(format!("{} behaves differently {place}", self.name(changed.test))));
        }
        if first.len() < order.len() {
            return Ok(Some(format!("many tests behave differently {place}")));
        }
        count(&mut tally, &first);
        if is_forked {
            self.adopt(first);
            order.retain(|test| !self.lore().0[test.0].crashes());
        }
        let (started, budget) = (Instant::now(), (self.duration() / 2).max(LEAST_EXTRA_TIME));
        if is_forked {
            self.run_through(
                worker,
                &order.iter().rev().copied().collect::<Vec<_>>(),
                tolerated,
                monitor,
            )?;
        }
        for _ in (0..MOST_EXTRA_RUNS).take_while(|_| started.elapsed() < budget && !self.hangs()) {
            count(&mut tally, &self.run_through(worker, &order, tolerated, &mut ())?);
        }
        if is_forked {
            self.isolate_targets(worker, &mut tally, budget, monitor)?;
        }

        let mut contrary = Vec::new();
        for (note, (passes, failures)) in self.lore().0.iter_mut().zip(tally) {
            match note.role {
                Role::Target | Role::Passing if passes > 0 && failures > 0 => {
                    note.role = Role::Flaky
                }
                Role::Target if passes > 0 => contrary.push(note.usual.test),
                Role::Passing if failures > 0 => contrary.push(note.usual.test),
                _ => note.steady_runs += passes + failures,
            }
        }
        for &test in &contrary {
            if self.targets().contains(&test) && worker.is_steady(self, Start::Build, test)? {
                return Ok(Some(format!("{} behaves differently {place}", self.name(test))));
            }
        }
        contrary.into_iter().for_each(|test| self.lore().0[test.0].needs = Needs::PlainBuild);
        Ok(None)
    }

    /// Runs all of `order`, in a new fork after each crash. Gives up, with fewer results, when
    /// more than `tolerated` tests that should pass do not.
    fn run_through(
        &self,
        worker: &mut Worker,
        order: &[TestId],
        tolerated: usize,
        monitor: &mut dyn Monitor,
    ) -> Result<Vec<Observation>> {
        let surprises = std::cell::Cell::new(0);
        let is_too_much = |seen: &Observation| {
            let is_surprise = self.lore().0[seen.test.0].role == Role::Passing && !seen.passed();
            // A hang takes long to show, so two are enough.
            let weight = if seen.outcome == Outcome::Missing && self.start < Start::Command {
                tolerated / 2 + 1
            } else {
                1
            };
            surprises
                .update(|count: usize| count.saturating_add(usize::from(is_surprise) * weight));
            surprises.get() > tolerated
        };
        let mut seen = Vec::new();
        while seen.len() < order.len() && surprises.get() <= tolerated {
            let candidate = Candidate::unedited(self.start);
            match worker.execute(self, &candidate, &order[seen.len()..], &is_too_much, monitor)? {
                Some(run) if !run.is_whole() => seen.extend(run.tests),
                Some(run) if self.start == Start::Command && !run.tests.iter().any(is_too_much) => {
                    return Ok(run.tests);
                }
                _ => break,
            }
        }
        Ok(seen)
    }

    /// Whether a target fails, but not as it does for the user: a thread may be missing in a fork.
    fn fails_otherwise(&self, seen: &Observation) -> bool {
        let note = &self.lore().0[seen.test.0];
        note.role == Role::Target && note.fails_alike && seen.failed() && !seen.is_like(&note.usual)
    }

    /// Takes durations from forks, and the verdicts of the tests that a crash had hidden.
    fn adopt(&self, forked: Vec<Observation>) {
        for (note, seen) in self.lore().0.iter_mut().zip(forked) {
            let was_hidden = note.crashes() && matches!(note.role, Role::Hidden | Role::Ignored);
            if was_hidden {
                note.role = match seen.outcome {
                    Outcome::Passed => Role::Hidden,
                    Outcome::Failed | Outcome::Missing if self.named_targets.is_empty() => {
                        Role::Target
                    }
                    _ => Role::Ignored,
                };
            }
            note.usual.duration = seen.duration;
            if was_hidden || note.role == Role::Target && seen.failed() {
                note.usual = seen;
            }
        }
    }

    /// Finds how little of the suite each target needs before it to fail as it does in the whole.
    fn isolate_targets(
        &self,
        worker: &mut Worker,
        tally: &mut Tally,
        budget: Duration,
        monitor: &mut dyn Monitor,
    ) -> Result<()> {
        let targets = self.targets();
        for &target in &targets {
            let plan = loop {
                let plan = self.lore().plan(&[target]);
                let seen = self.run_through(worker, &plan, usize::MAX, monitor)?.pop();
                let Note { needs, usual, .. } = self.lore().0[target.0].clone();
                let is_faithful = match seen.filter(|seen| seen.is_like(&usual)) {
                    // Another message means another state, unless it is another every time.
                    Some(seen) if seen.detail != usual.detail => {
                        worker.observe_unedited(self, self.start, &plan, target)?.detail
                            != seen.detail
                    }
                    seen => seen.is_some(),
                };
                if is_faithful || needs == Needs::TheSuite {
                    break plan;
                }
                self.lore().0[target.0].needs = needs.more();
            };
            let (started, share) = (Instant::now(), budget / targets.len() as u32);
            let hangs = self.hangs() && self.lore().0[target.0].crashes();
            for _ in (0..MOST_EXTRA_RUNS).take_while(|_| started.elapsed() < share && !hangs) {
                count(tally, &[worker.observe_unedited(self, self.start, &plan, target)?]);
            }
        }
        Ok(())
    }
}

/// A test that follows a missing one, and is missing too, may never have run.
fn count(tally: &mut Tally, observations: &[Observation]) {
    let is_missing = |seen: &Observation| seen.outcome == Outcome::Missing;
    for (index, seen) in observations.iter().enumerate() {
        if index > 0 && observations[index - 1..=index].iter().all(is_missing) {
            continue;
        }
        let (passes, failures) = &mut tally[seen.test.0];
        *if seen.passed() { passes } else { failures } += 1;
    }
}
