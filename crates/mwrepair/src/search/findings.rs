//! The patches that pass the search's tests, in the order in which to offer them.

use std::collections::HashSet;

use apr_mutate::{Appraisal, Patch, PatchId};

#[derive(Default)]
pub(super) struct Findings {
    /// Passing probes whose minimising was cut off.
    pub unminimised: Vec<Patch>,
    ranked: Vec<(Patch, Appraisal)>,
    /// Everything that was ever kept, so that a rejected patch does not come back.
    known: HashSet<PatchId>,
}

impl Findings {
    pub fn keep(&mut self, patch: Patch, appraisal: Appraisal) {
        if self.known.insert(patch.id()) {
            let place =
                self.ranked.partition_point(|(_, other)| other.best_first(&appraisal).is_le());
            self.ranked.insert(place, (patch, appraisal));
        }
    }

    pub fn reject(&mut self, patch: &Patch) {
        self.ranked.retain(|(other, _)| other.id() != patch.id());
    }

    pub fn is_known_repair(&self, patch: &Patch) -> bool {
        self.ranked.iter().any(|(other, _)| other.id() == patch.id())
    }

    pub fn ranked(&self) -> &[(Patch, Appraisal)] {
        &self.ranked
    }

    /// Whether there is a patch with no caveat.
    pub fn is_convincing(&self) -> bool {
        self.ranked.first().is_some_and(|(_, best)| best.caveat.is_none())
    }

    pub fn len(&self) -> usize {
        self.ranked.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ranked.is_empty()
    }
}
