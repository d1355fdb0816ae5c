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
    pub fn keep(&mut self, patch: Patch, mut appraisal: Appraisal) {
        self.unminimised.retain(|rough| !rough.includes(&patch));
        if self.known.insert(patch.id()) {
            for (other, of_other) in &mut self.ranked {
                of_other.reconsider(other, &patch);
                appraisal.reconsider(&patch, other);
            }
            self.ranked.push((patch, appraisal));
            self.ranked.sort_by(|(_, a), (_, b)| a.best_first(b));
        }
    }

    pub fn keep_rough(&mut self, patch: Patch) {
        if !self.ranked.iter().any(|(minimal, _)| patch.includes(minimal)) {
            self.unminimised.push(patch);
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
        self.ranked.len() + self.unminimised.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
