//! Telling the tests that fail because of the sandbox from those that fail beside a refusal.
//!
//! Nothing runs unconfined to find out. A refusal is noted only where the user would have been
//! allowed the same. It is then traced to one test: by running the test alone, or else by what the
//! test command printed next. A write can be made to seem to work, which shows whether it matters.
//! A connection cannot, so it is taken to matter.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::lore::Role;
use crate::refusal::{Incident, Log, Watch};
use crate::runner::{self, Evidence, Outcome};
use crate::suite::Observation;
use crate::worker::{Command, Solo};
use crate::{Baseline, Refusal, Start, TestId, Worker};

impl Baseline {
    /// The failing tests that the sandbox refused something that they may need.
    pub(crate) fn find_refused(&self, worker: &mut Worker) -> Result<BTreeMap<TestId, Refusal>> {
        let mut failing = self.targets();
        failing.extend(self.lore().with_role(Role::Hidden));
        let mut solos = Vec::new();
        if self.start == Start::Warm && !failing.is_empty() {
            // A look for a server at import is there to skip tests, if any are skipped.
            solos = worker.watch_each(self, &failing, self.skipped().is_empty())?;
        }
        failing.retain(|test| solos.iter().all(|solo| solo.seen.test != *test));
        if !failing.is_empty() {
            let (command, log) = worker.watch_command(Watch::experiment())?;
            let run = self.interpret(&command, Start::Build);
            let mut incidents = self.share_out(&command, log);
            for test in failing.into_iter().filter(|test| !run.is_shadowed(*test)) {
                let incidents = incidents.remove(&test).unwrap_or_default();
                solos.push(Solo { seen: run.tests[test.0].clone(), incidents });
            }
        }
        Ok(solos.iter().filter_map(|solo| Some((solo.seen.test, self.cause(solo)?))).collect())
    }

    fn cause(&self, Solo { seen, incidents }: &Solo) -> Option<Refusal> {
        let note = &self.lore().0[seen.test.0];
        let has_changed =
            |usual: &Observation| seen.passed() || note.fails_alike && !seen.is_like(usual);
        let matters = |incident: &&Incident| match note.role {
            Role::Hidden => !incident.is_hidden && seen.failed(),
            _ => !incident.is_hidden || has_changed(&note.usual),
        };
        incidents.iter().find(matters).map(|incident| incident.refusal.clone())
    }

    /// Gives each incident to the tests whose results came next. Those are several if the command
    /// printed them at once, and all that are left if it printed no more.
    fn share_out(&self, command: &Command, log: Log) -> BTreeMap<TestId, Vec<Incident>> {
        let output = &command.finished.output;
        let reported_by = |end: usize| {
            let output = &output[..end.min(output.len())];
            let lines = output.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            let output = &runner::plain_text(&output[..lines]);
            let evidence = Evidence { output, ..Evidence::default() };
            let tests = self.runner.map(|runner| runner.read(&evidence)).unwrap_or_default();
            let known = self.suite.identify(&tests).into_iter().zip(tests);
            let ended = known.filter(|(_, test)| test.outcome != Outcome::Missing);
            BTreeSet::from_iter(ended.filter_map(|(id, _)| id))
        };
        let mut ends = log.flushes;
        ends.push(output.len());
        let mut shares = BTreeMap::<_, Vec<_>>::new();
        for at_once in log.incidents.chunk_by(|one, next| one.printed == next.printed) {
            let before = reported_by(at_once[0].printed);
            let next = ends.partition_point(|end| reported_by(*end).len() <= before.len());
            let after = ends.get(next).map_or(self.suite.ids().collect(), |end| reported_by(*end));
            for test in after.difference(&before) {
                shares.entry(*test).or_default().extend_from_slice(at_once);
            }
        }
        // Any of them may be why the command as a whole fails.
        if let Some(test) = self.command_test {
            shares.insert(test, log.incidents);
        }
        shares
    }
}
