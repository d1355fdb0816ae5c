//! The patches that pass the search's tests, in the order in which to offer them.

use std::collections::HashSet;

use apr_mutate::{Appraisal, Patch, PatchId};

/// How many passing probes are kept whole.
const MOST_WHOLES: usize = 64;

#[derive(Default)]
pub(super) struct Findings {
    /// Passing probes whose minimising was cut off.
    pub unminimised: Vec<Patch>,
    ranked: Vec<(Patch, Appraisal)>,
    /// Passing probes as they were before minimising, smallest last. One may be a repair though its
    /// minimal part is rejected.
    wholes: Vec<Patch>,
    rejected: Vec<Patch>,
    /// Everything that was ever kept, so that a rejected patch does not come back.
    known: HashSet<PatchId>,
}

impl Findings {
    pub fn keep(&mut self, patch: Patch, mut appraisal: Appraisal) {
        let covered = Vec::from_iter(self.unminimised.extract_if(.., |it| it.includes(&patch)));
        covered.into_iter().for_each(|probe| self.keep_whole(probe));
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
        if self.ranked.iter().any(|(minimal, _)| patch.includes(minimal)) {
            self.keep_whole(patch);
        } else {
            self.unminimised.push(patch);
        }
    }

    pub fn keep_whole(&mut self, probe: Patch) {
        self.wholes.insert(self.wholes.partition_point(|it| it.len() >= probe.len()), probe);
        if self.wholes.len() > MOST_WHOLES {
            self.wholes.remove(0);
        }
    }

    /// The smallest probe that has not itself been rejected.
    pub fn take_whole(&mut self) -> Option<Patch> {
        std::iter::from_fn(|| self.wholes.pop()).find(|probe| !self.rejected.contains(probe))
    }

    pub fn is_rejected(&self, patch: &Patch) -> bool {
        self.rejected.contains(patch)
    }

    pub fn reject(&mut self, patch: &Patch) {
        self.ranked.retain(|(other, _)| other.id() != patch.id());
        self.rejected.push(patch.clone());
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
