//! The patches that pass the search's tests, in the order in which to offer them.

use std::collections::HashSet;

use apr_mutate::{Patch, PatchId};

#[derive(Default)]
pub(super) struct Findings {
    /// Passing probes whose minimising was cut off.
    pub unminimised: Vec<Patch>,
    /// With their scores: fewest edits first, then likeliest.
    ranked: Vec<(Patch, f64)>,
    /// Everything that was ever kept, so that a rejected patch does not come back.
    known: HashSet<PatchId>,
}

impl Findings {
    pub fn keep(&mut self, patch: Patch, score: f64) {
        if self.known.insert(patch.id()) {
            let is_no_worse =
                |(other, theirs): &(Patch, f64)| (other.len(), -theirs) <= (patch.len(), -score);
            self.ranked.insert(self.ranked.partition_point(is_no_worse), (patch, score));
        }
    }

    pub fn reject(&mut self, patch: &Patch) {
        self.ranked.retain(|(other, _)| other.id() != patch.id());
    }

    pub fn is_known_repair(&self, patch: &Patch) -> bool {
        self.ranked().any(|other| other.id() == patch.id())
    }

    pub fn ranked(&self) -> impl Iterator<Item = &Patch> {
        self.ranked.iter().map(|(patch, _)| patch)
    }

    pub fn len(&self) -> usize {
        self.ranked.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ranked.is_empty()
    }
}
