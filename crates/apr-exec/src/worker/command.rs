//! Running the user's test command.

use std::fs;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use super::{Haste, Monitor, Part, Request, Worker};
use crate::baseline::{Baseline, Run};
use crate::candidate::Start;
use crate::error::{Context, Result};
use crate::results::{CommandOutput, Outcome, any_is, plain_text};
use crate::runner::{ask_for_records, logs_of};
use crate::sandbox::{Bounds, Ending, Environment};
use crate::workspace::Purpose;
use crate::workspace::tree::Checkpoint;

impl Worker {
    /// Runs the test command on the tree as it is.
    pub(super) fn test(&mut self, bounds: Bounds, purpose: Purpose) -> Result<CommandOutput> {
        self.test_until(bounds, self.shared.environment(purpose), &mut |_| false)
    }

    /// Kills the command once `is_enough` says so of its output.
    pub(super) fn test_until(
        &mut self,
        mut bounds: Bounds,
        mut environment: Environment,
        is_enough: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<CommandOutput> {
        let path = self.records_path();
        let file =
            fs::File::options().read(true).write(true).create(true).truncate(true).open(&path);
        let file = file.at(&path)?;
        ask_for_records(&path, &mut environment);
        environment.files.extend([self.board.path.clone(), path.clone()]);
        if let Some((name, addition)) = self.shared.runner_variable.get() {
            let value =
                [environment.get(name).unwrap_or_default(), addition.as_ref()].join("".as_ref());
            environment.set(name, value);
        }
        self.end_services();
        self.runs += 1;
        let command = self.shared.after_service(&self.folders, &self.shared.test_command)?;
        let mut process = self.shared.spawn(&self.folders, &command, environment)?;
        if self.haste != Haste::No && self.seems_endless(&mut process)? {
            (self.haste, bounds.silence) = (Haste::Used, Duration::ZERO);
        }
        let finished = process.finish(bounds, is_enough)?;
        self.check_ending(&finished)?;

        let (mut records, mut room) = (Vec::new(), self.limits().output as u64);
        file.take(room).read_to_end(&mut records).at(&path)?;
        let mut read = |report: PathBuf| {
            let mut bytes = Vec::new();
            // A test may have left it unreadable, and then it is no evidence.
            let _ = fs::File::open(report).and_then(|file| file.take(room).read_to_end(&mut bytes));
            room -= bytes.len() as u64;
            String::from_utf8_lossy(&bytes).into_owned()
        };
        let reports = self.tree.written("xml")?.into_iter().map(&mut read).collect();
        let (text, mut logs) = (plain_text(&finished.output), Vec::new());
        if let Some((start, extension)) = logs_of(&text) {
            let is_log = |path: &PathBuf| {
                path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(start))
            };
            logs.extend(self.tree.written(extension)?.into_iter().filter(is_log).map(read));
        }
        Ok(CommandOutput { finished, text, records, reports, logs, was_refused: false })
    }

    /// The file to which our plug-ins write during a test command.
    pub(super) fn records_path(&self) -> PathBuf {
        self.folders.root.join("records")
    }

    /// Runs the whole suite on a clean build, as the user would.
    pub(crate) fn test_clean(&mut self, baseline: &Baseline, build: &Checkpoint) -> Result<Run> {
        let usual = baseline.command_bounds(self.compiling, 1).silence;
        let bounds =
            Bounds::silent_for(usual.saturating_add(self.limits().silence), self.limits().output);
        let output = self.retrying(|worker| {
            worker.tree.restore(build, &[])?;
            worker.test(bounds, Purpose::AsUser)
        })?;
        Ok(baseline.interpret(&output, Start::Build))
    }

    /// Runs the test command on the image. If the request allows it, the command ends at the first
    /// failure that halts it, and the run then holds only the planned tests up to there.
    pub(super) fn run_command(
        &mut self,
        request: Request,
        monitor: &mut dyn Monitor,
    ) -> Result<Run> {
        let Request { baseline, candidate, plan, halt, halts_command, .. } = request;
        self.restore_image(candidate.files)?;
        self.board.write(Part::Whole, monitor)?;
        let (mut scanned, mut seen, mut is_halted) = (0, Vec::new(), false);
        let mut is_enough = |output: &[u8]| {
            if !halts_command || baseline.runner.is_none() {
                return false;
            }
            let new = &output[scanned..];
            scanned += new.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            // All of the output is read again only when the new lines name a failure.
            if any_is(&baseline.results_in(new), Outcome::Failed) {
                let ended =
                    baseline.ended_in(output).into_iter().filter(|it| plan.contains(&it.test));
                is_halted = ended.skip(seen.len()).any(|ended| halt(seen.push_mut(ended)));
            }
            is_halted
        };
        let bounds = baseline.command_bounds(Duration::ZERO, candidate.patience);
        let output =
            self.test_until(bounds, self.shared.environment(Purpose::Image), &mut is_enough)?;
        let was_killed = output.finished.ending == Ending::CutShort && !is_halted;
        self.board.read(Part::Whole, was_killed, monitor)?;
        Ok(match is_halted {
            true => Run::part(Start::Command, seen, false),
            false => baseline.interpret(&output, Start::Command),
        })
    }
}
