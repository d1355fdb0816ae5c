//! Running the user's test command, and keeping what it leaves to be read.

use std::ffi::OsString;
use std::fs;
use std::io::Read;

use super::{Order, Worker};
use crate::error::{Context, Result};
use crate::runner::{self, Evidence, Outcome, Reported, Runner, pytest};
use crate::sandbox::{Bounds, Ending, Environment, Finished};
use crate::suite::{Observation, Run};
use crate::{Monitor, Part, Start};

/// pytest's statuses when it is misused or finds no test, and cargo's when nothing compiles.
const IN_ORDER: [i32; 4] = [0, 4, 5, 101];

/// One run of the test command.
#[derive(Debug)]
pub(crate) struct Command {
    pub finished: Finished,
    /// Whether it was watched, and the sandbox refused it something.
    pub was_refused: bool,
    records: Vec<u8>,
    reports: Vec<String>,
}

impl Command {
    pub fn with_evidence<T>(&self, listed: &[String], read: impl FnOnce(&Evidence) -> T) -> T {
        let output = &runner::plain_text(&self.finished.output);
        read(&Evidence { output, records: &self.records, reports: &self.reports, listed })
    }

    pub fn runner(&self) -> Option<&'static dyn Runner> {
        self.with_evidence(&[], runner::recognise)
    }

    pub fn read(&self, runner: Option<&dyn Runner>, listed: &[String]) -> Vec<Reported> {
        let read =
            |runner: &dyn Runner| self.with_evidence(listed, |evidence| runner.read(evidence));
        runner.map(read).unwrap_or_default()
    }

    /// Whether a run with no results found no test, rather than crashing before the first.
    pub fn ended_in_order(&self) -> bool {
        IN_ORDER.map(Ending::Exited).contains(&self.finished.ending)
    }
}

impl Worker {
    pub(super) fn test(&mut self, bounds: Bounds, environment: Environment) -> Result<Command> {
        self.test_until(bounds, environment, &mut |_| false)
    }

    /// Kills the command once `is_enough` says so of its output.
    fn test_until(
        &mut self,
        bounds: Bounds,
        mut environment: Environment,
        is_enough: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<Command> {
        let path = self.dir.join("records");
        let mut options = fs::File::options();
        let file =
            options.read(true).write(true).create(true).truncate(true).open(&path).at(&path)?;
        environment.set(pytest::MODE_VARIABLE, self.report_order());
        self.end_services();
        self.extend_for_runner(&mut environment);
        let shared = &*self.shared;
        let command = shared.after_service(&self.cell, &shared.test_command)?;
        let files = [&*self.board.path, &path];
        let process = shared.sandbox.spawn(&self.cell, &command, &environment, &files)?;
        let finished = process.finish_unless(bounds, is_enough)?;
        self.check_ending(&finished)?;

        let (mut records, mut room) = (Vec::new(), self.limits().output as u64);
        file.take(room).read_to_end(&mut records).at(&path)?;
        let mut reports = Vec::new();
        for report in self.tree.written("xml")? {
            let mut bytes = Vec::new();
            // A test may have left it unreadable, and then it is no evidence.
            let _ = fs::File::open(report).and_then(|file| file.take(room).read_to_end(&mut bytes));
            room -= bytes.len() as u64;
            reports.push(String::from_utf8_lossy(&bytes).into_owned());
        }
        Ok(Command { finished, was_refused: false, records, reports })
    }

    pub(super) fn report_order(&self) -> OsString {
        [OsString::from("report:"), self.dir.join("records").into()].join("".as_ref())
    }

    /// Runs the test command on the image. If the order allows it, the command ends at the first
    /// failure that halts it, and the run then holds only the planned tests up to there.
    pub(super) fn run_command(&mut self, order: Order, monitor: &mut dyn Monitor) -> Result<Run> {
        let Order { baseline, candidate, plan, halt, .. } = order;
        let image = self.image()?;
        self.tree.restore(&image, candidate.files)?;
        self.board.write(Part::Whole, monitor)?;
        let (mut scanned, mut seen) = (0, Vec::<Observation>::new());
        let mut is_halted = false;
        let mut is_enough = |output: &[u8]| {
            let Some(runner) = baseline.runner.filter(|_| order.halts_command) else {
                return false;
            };
            let read = |bytes| {
                runner.read(&Evidence { output: &runner::plain_text(bytes), ..Evidence::default() })
            };
            let fresh =
                output[scanned..].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            scanned += fresh;
            // All of the output is read again only when the new lines name a failure.
            if read(&output[scanned - fresh..scanned])
                .iter()
                .all(|test| test.outcome != Outcome::Failed)
            {
                return false;
            }
            let reported = read(&output[..scanned]);
            let known = baseline.suite.identify(&reported).into_iter().zip(reported);
            let ended = known.filter_map(|(test, reported)| {
                let test = test
                    .filter(|test| plan.contains(test) && reported.outcome != Outcome::Missing)?;
                Some(Observation { outcome: reported.outcome, ..Observation::missing(test) })
            });
            is_halted = ended.skip(seen.len()).any(|ended| halt(seen.push_mut(ended)));
            is_halted
        };
        let bounds = baseline.command_bounds(std::time::Duration::ZERO, candidate.patience);
        let command = self.test_until(bounds, self.shared.image_environment(), &mut is_enough)?;
        let was_killed = command.finished.ending == Ending::CutShort && !is_halted;
        self.board.read(Part::Whole, was_killed, monitor)?;
        Ok(match is_halted {
            true => Run::part(Start::Command, seen, false),
            false => baseline.interpret(&command, Start::Command),
        })
    }
}
