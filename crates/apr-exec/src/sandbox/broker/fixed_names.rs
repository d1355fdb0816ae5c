//! Noticing that sandboxes without namespaces would get in each other's way.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

/// A fixed name shows within the first runs, and random ones never end.
const MOST_NAMES: usize = 10_000;

/// Something that only one sandbox can have at a time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Name {
    Port(u16),
    TempEntry(PathBuf),
}

/// Shared by all the sandboxes of a workspace.
#[derive(Debug, Default)]
pub(in crate::sandbox) struct FixedNames {
    seen: Mutex<BTreeSet<Name>>,
    has_repeat: AtomicBool,
}

impl FixedNames {
    /// Each sandbox tells of a name once.
    pub(super) fn note(&self, name: Name) {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if seen.len() < MOST_NAMES && !seen.insert(name) {
            self.has_repeat.store(true, Ordering::Relaxed);
        }
    }

    /// Whether two sandboxes have asked for the same one.
    pub fn are_used(&self) -> bool {
        self.has_repeat.load(Ordering::Relaxed)
    }
}
