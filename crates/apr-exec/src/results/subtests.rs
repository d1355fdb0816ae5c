//! The subtests that a test ran and skipped. A runner gives them as the last line of its detail.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

const LEAD: &str = "\nsubtests ";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Subtests {
    /// How many passed or failed.
    pub ran: i64,
    pub skipped: u64,
    /// Those that ran, as far as the runner names them.
    pub names: BTreeSet<String>,
    /// The test's framework has reported them, so a pass with no such report is an early exit.
    #[serde(default)]
    pub is_reported: bool,
}

impl Subtests {
    pub fn of(detail: &str) -> Option<Self> {
        serde_json::from_str(detail.rsplit_once(LEAD)?.1).ok()
    }

    /// The text to add to a detail.
    pub fn detail(&self) -> String {
        LEAD.to_owned() + &serde_json::to_string(self).unwrap_or_default()
    }

    /// Keeps only what another run has in common with this one, since names may vary.
    pub fn narrow(&mut self, other: &Self) {
        self.ran = self.ran.min(other.ran);
        self.is_reported &= other.is_reported;
        self.names.retain(|name| other.names.contains(name));
    }
}
