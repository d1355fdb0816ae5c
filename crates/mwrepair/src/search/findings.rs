//! The patches that pass the search's tests, in the order in which to offer them.

use std::collections::HashSet;

use apr_mutate::{Appraisal, Caveat, Patch, PatchId};

/// What a deletion in disguise loses from its score, so that the plain one comes first.
const DISGUISE: f64 = 3.0;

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
            self.ranked.push((patch, appraisal));
            self.unmask_deletions();
            self.ranked.sort_by(|(_, a), (_, b)| a.best_first(b));
        }
    }

    /// Where deleting code passes, so does putting any idle statement in its place.
    fn unmask_deletions(&mut self) {
        let made_by = |patch: &Patch, operator: &str| match patch.edits() {
            [only] if only.operator() == operator => Some(only.clone()),
            _ => None,
        };
        let deletions: Vec<_> =
            self.ranked.iter().filter_map(|(patch, _)| made_by(patch, "delete")).collect();
        for (patch, appraisal) in self.ranked.iter_mut().filter(|(_, it)| it.caveat.is_none()) {
            if made_by(patch, "replace")
                .is_some_and(|edit| deletions.iter().any(|it| it.conflicts_with(&edit)))
            {
                appraisal.caveat = Some(Caveat::RemovesBehaviour);
                appraisal.score -= DISGUISE;
            }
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
