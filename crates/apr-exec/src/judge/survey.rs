//! Checking that the image behaves as the project does, while a monitor watches it.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::time::{Duration, Instant};

use super::reruns::Reruns;
use crate::baseline::{Baseline, Needs, Observation, Role, TestRecord};
use crate::candidate::Start;
use crate::error::Result;
use crate::results::{Outcome, TestId};
use crate::worker::{Monitor, Part, Request, Worker};

/// Extra runs look for flaky tests, for half the time of one test command but within these limits.
const MOST_EXTRA_RUNS: usize = 10;
const LEAST_EXTRA_TIME: Duration = Duration::from_millis(50);

/// A second worker that has loaded the same image, and the monitor for its runs.
type Helper<'a> = (&'a mut Worker, &'a mut (dyn Monitor + Send));

/// How often each test passed and did not.
type Tally = Vec<(u32, u32)>;

impl Baseline {
    /// Runs the unedited image that `worker` has [loaded](Worker::load), under `monitor`.
    ///
    /// Where tests can be run one at a time, the monitor sees start-up, and each test twice or
    /// more: in the suite's order, in the reverse order, and each target without the rest.
    /// Otherwise it sees [`Part::Whole`]. Tests that notice the image, and doc tests, are left to
    /// [`Worker::confirm`]. If a target notices it, or many tests do, [`start`](Self::start) is
    /// raised, and the reason is returned.
    pub fn survey(
        &mut self,
        worker: &mut Worker,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<String>> {
        self.survey_with(worker, monitor, None)
    }

    /// Likewise, in about half the time: `helper` runs the reverse order meanwhile. It is a second
    /// worker that has loaded the same image, with the monitor for its runs.
    pub fn survey_with(
        &mut self,
        worker: &mut Worker,
        monitor: &mut dyn Monitor,
        mut helper: Option<Helper>,
    ) -> Result<Option<String>> {
        let mut reason = self.no_harness_reason.take();
        if self.start == Start::Warm {
            reason = self.check_server(worker, monitor)?;
            if reason.is_none() {
                reason = self.survey_at(worker, monitor, helper.as_mut())?;
                if self.forks() && reason.is_some() {
                    self.start = Start::Fresh;
                    if self.survey_at(worker, monitor, helper.as_mut())?.is_none() {
                        return self.require_target().map(|()| reason);
                    }
                }
            }
            if reason.is_some() {
                self.start = Start::Command;
                self.history().records.iter_mut().for_each(|record| record.needs = Needs::Nothing);
            }
        }
        if self.start == Start::Command
            && let Some(fault) = self.survey_at(worker, monitor, helper.as_mut())?
        {
            (self.start, reason) = (Start::Build, Some(fault));
        }
        self.require_target().map(|()| reason)
    }

    /// Shows start-up to the monitor, and leaves the tests that the server lacks to plain builds.
    /// Returns what is wrong if too little is then left.
    fn check_server(
        &self,
        worker: &mut Worker,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<String>> {
        let Some(server) = worker.warm_server(self)? else {
            return Ok(Some("the tests do not start without it".into()));
        };
        let (targets, passing) = (self.targets(), self.passing());
        let lacks = |test: &&TestId| !server.holds(**test);
        let lacking = if self.forks() {
            targets.iter().chain(&passing).find(lacks)
        } else {
            let wanted = if targets.is_empty() { &passing } else { &targets };
            wanted.first().filter(|_| wanted.iter().all(|test| lacks(&test)))
        };
        if let Some(test) = lacking {
            return Ok(Some(format!("{} cannot be run by itself", self.name(*test))));
        }
        for test in self.suite.ids().filter(|test| lacks(&test)) {
            self.history()[test].needs = Needs::PlainBuild;
        }
        monitor.read(Part::Startup, &server.board, false);
        Ok(None)
    }

    /// Runs the tests at [`start`](Self::start), and returns any reason why that cannot be used.
    fn survey_at(
        &self,
        worker: &mut Worker,
        monitor: &mut dyn Monitor,
        helper: Option<&mut Helper>,
    ) -> Result<Option<String>> {
        let is_served = self.start < Start::Command;
        let place =
            if is_served { "without the test command" } else { "once the source is instrumented" };
        let tolerated = 3 + self.suite.names.len() / 10;
        let mut tally: Tally = vec![(0, 0); self.suite.names.len()];
        let mut order: Vec<TestId> = self.suite.ids().collect();
        order.retain(|test| {
            let record = &self.history()[*test];
            record.needs != Needs::PlainBuild && (!self.is_recalled || record.role == Role::Target)
        });
        let reversed = |order: &[TestId]| Vec::from_iter(order.iter().rev().copied());
        // Only the first order shows which tests crash, and the second leaves those out.
        let may_crash = self.history().records.iter().any(TestRecord::crashes);
        let helper = helper.filter(|_| is_served && !may_crash);
        let (has_helper, started) = (helper.is_some(), Instant::now());
        let first = std::thread::scope(|scope| {
            let second = helper.map(|(helper, monitor)| {
                scope.spawn(|| self.run_through(helper, &reversed(&order), tolerated, *monitor))
            });
            let first = self.run_through(worker, &order, tolerated, monitor);
            let second = second.map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
            second.transpose().and(first)
        });
        let one_run = started.elapsed();
        let Some(first) = first? else {
            return Ok(Some(format!("many tests behave differently {place}")));
        };
        for seen in &first {
            if self.fails_otherwise(worker, seen)? {
                return Ok(Some(format!("{} behaves differently {place}", self.name(seen.test))));
            }
        }
        count(&mut tally, &first);
        if is_served {
            self.learn_from_single_runs(first);
            order.retain(|test| !self.history()[*test].crashes());
        }
        let (started, budget) = (Instant::now(), (self.duration / 2).max(LEAST_EXTRA_TIME));
        if is_served && !has_helper {
            self.run_through(worker, &reversed(&order), tolerated, monitor)?;
        }
        let has_time = || started.elapsed() + one_run < budget && !self.hangs();
        for _ in (0..MOST_EXTRA_RUNS).take_while(|_| has_time()) {
            let seen = self.run_through(worker, &order, tolerated, &mut ())?;
            count(&mut tally, &seen.unwrap_or_default());
        }
        if is_served {
            self.isolate_targets(worker, &mut tally, budget, monitor)?;
        }

        let mut contrary = Vec::new();
        for (record, (passes, failures)) in self.history().records.iter_mut().zip(tally) {
            match record.role {
                Role::Target | Role::Passing if passes > 0 && failures > 0 => {
                    record.role = Role::Flaky
                }
                Role::Target if passes > 0 => contrary.push(record.usual.test),
                Role::Passing if failures > 0 => contrary.push(record.usual.test),
                _ => record.usual_runs += passes + failures,
            }
        }
        let mut plain = Reruns { worker, baseline: self, start: Start::Build };
        for &test in &contrary {
            if self.targets().contains(&test) && plain.is_reliable(test)? {
                return Ok(Some(format!("{} behaves differently {place}", self.name(test))));
            }
        }
        contrary.into_iter().for_each(|test| self.history()[test].needs = Needs::PlainBuild);
        Ok(None)
    }

    /// Runs all of `order`, anew after each crash, and returns the tests that were begun.
    /// Gives up when more than `tolerated` tests that should pass do not.
    fn run_through(
        &self,
        worker: &mut Worker,
        order: &[TestId],
        tolerated: usize,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Vec<Observation>>> {
        let surprises = Cell::new(0_usize);
        let halt = &|seen: &Observation| {
            if self.history()[seen.test].role == Role::Passing && !seen.passed() {
                // A hang takes long to show, so two are enough.
                let may_hang = seen.outcome == Outcome::Missing && self.start < Start::Command;
                let weight = if may_hang { tolerated / 2 + 1 } else { 1 };
                surprises.update(|count| count.saturating_add(weight));
            }
            surprises.get() > tolerated
        };
        let mut seen = Vec::new();
        while seen.len() < order.len() {
            let request = Request::unedited(self, self.start, &order[seen.len()..]);
            let run = worker.execute_unedited(Request { halt, ..request }, monitor)?;
            if run.is_whole || surprises.get() > tolerated {
                let is_usable = self.start == Start::Command && !run.tests.iter().any(halt);
                let begun = run.tests.iter().filter(|seen| !run.is_behind_crash(seen.test));
                return Ok(is_usable.then(|| begun.cloned().collect()));
            }
            seen.extend(run.tests);
        }
        Ok(Some(seen))
    }

    /// Whether a target fails, but not as it does for the user, as when a fork lacks a thread.
    fn fails_otherwise(&self, worker: &mut Worker, seen: &Observation) -> Result<bool> {
        let record = self.history()[seen.test].clone();
        // A hang may end at a limit on its loops, which the runner takes for a plain failure.
        let is_comparable = record.fails_alike && !self.hangs_in(seen.test);
        let is_target = record.role == Role::Target;
        // The image moves a test that is inside a source file, and that is no reason to give it up.
        let is_alike = match self.start {
            Start::Command => seen.without_numbers().is_like(&record.usual.without_numbers()),
            _ => seen.is_like(&record.usual),
        };
        let differs = is_target && is_comparable && seen.failed() && !is_alike;
        if !differs || record.usual_runs > 1 || self.hangs() {
            return Ok(differs);
        }
        // One run does not show whether it always fails at the same place.
        let mut plain = Reruns { worker, baseline: self, start: Start::Build };
        let fails_alike = plain.observe(&[], seen.test)?.is_like(&record.usual);
        self.history()[seen.test].fails_alike = fails_alike;
        Ok(fails_alike)
    }

    /// Takes durations from single tests, and the verdicts of those that a crash had hidden.
    fn learn_from_single_runs(&self, served: Vec<Observation>) {
        let mut history = self.history();
        // A crash that leaves no results at all is put down to the first test, until single runs
        // show which test crashes.
        let is_crash_cause = |seen: &Observation| seen.failed() && history[seen.test].crashes();
        let has_crash_cause = served.iter().any(is_crash_cause) && self.named_targets.is_empty();
        let targets_all = self.is_for_repair && self.named_targets.is_empty();
        for seen in served {
            let record = &mut history[seen.test];
            let was_hidden = record.crashes()
                && (matches!(record.role, Role::Hidden | Role::Ignored)
                    || has_crash_cause && !seen.failed());
            if was_hidden {
                record.role = match seen.outcome {
                    Outcome::Passed => Role::Hidden,
                    Outcome::Failed | Outcome::Missing if targets_all => Role::Target,
                    _ => Role::Ignored,
                };
            }
            record.usual.duration = seen.duration;
            if was_hidden || record.role == Role::Target && seen.failed() {
                record.usual = seen;
            }
        }
    }

    /// Finds the fewest tests that must run before each target, for it to fail as usual.
    fn isolate_targets(
        &self,
        worker: &mut Worker,
        tally: &mut Tally,
        budget: Duration,
        monitor: &mut dyn Monitor,
    ) -> Result<()> {
        let rerun = |worker: &mut Worker, plan: &[TestId], target| {
            Reruns { worker, baseline: self, start: self.start }.observe(plan, target)
        };
        let mut targets = self.targets();
        targets.retain(|target| self.history()[*target].counts(true));
        for &target in &targets {
            let plan = loop {
                let plan = self.history().plan(&[target]);
                let seen =
                    self.run_through(worker, &plan, usize::MAX, monitor)?.unwrap_or_default().pop();
                let TestRecord { needs, usual, .. } = self.history()[target].clone();
                let is_faithful = match seen.filter(|seen| seen.is_like(&usual)) {
                    // A different message shows a different state, unless it always varies.
                    Some(seen) if seen.detail != usual.detail => {
                        rerun(worker, &plan, target)?.detail != seen.detail
                    }
                    seen => seen.is_some(),
                };
                if is_faithful || needs == Needs::TheSuite {
                    break plan;
                }
                self.history()[target].needs = needs.more();
            };
            let (started, share) = (Instant::now(), budget / targets.len() as u32);
            let hangs = self.hangs_in(target);
            for _ in (0..MOST_EXTRA_RUNS).take_while(|_| started.elapsed() < share && !hangs) {
                count(tally, &[rerun(worker, &plan, target)?]);
            }
        }
        Ok(())
    }
}

fn count(tally: &mut Tally, observations: &[Observation]) {
    for seen in observations {
        let (passes, failures) = &mut tally[seen.test.0];
        *if seen.passed() { passes } else { failures } += 1;
    }
}
