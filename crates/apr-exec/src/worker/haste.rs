//! Giving up early on a first run that seems to be in an endless loop.

use std::fs;
use std::time::Duration;

use super::Worker;
use crate::error::{Context, Result};
use crate::results::{Evidence, Outcome, any_is, plain_text};
use crate::runner::recognise;
use crate::sandbox::{Bounds, Process};

/// A test is suspected once it has computed in silence for this long, early in the command.
const SILENCE: Duration = Duration::from_secs(3);
const EARLY: Duration = Duration::from_secs(15);
/// With more tests still to come, a wrong guess would cost more than the wait.
const MOST_TESTS_LEFT: usize = 100;

/// Whether a worker's test commands may be ended long before their limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Haste {
    #[default]
    No,
    Allowed,
    /// One has been.
    Used,
}

impl Worker {
    /// Waits for a test to seem endless, where no other has failed.
    pub(super) fn seems_endless(&self, command: &mut Process) -> Result<bool> {
        let bounds = Bounds { total: EARLY, silence: SILENCE, output: self.limits().output };
        let Some(output) = command.await_spinning(bounds)? else { return Ok(false) };
        let (output, path) = (plain_text(output), self.records_path());
        let records = fs::read(&path).at(&path)?;
        let evidence = Evidence { records: &records, ..Evidence::printed(&output) };
        let results = recognise(&evidence).map(|it| (it.read)(&evidence)).unwrap_or_default();
        let left = results.iter().filter(|test| test.outcome == Outcome::Missing).count();
        Ok((1..=MOST_TESTS_LEFT).contains(&left) && !any_is(&results, Outcome::Failed))
    }
}
