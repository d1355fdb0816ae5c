//! Undoing a part of the latest changes, since a test that fails today most often broke there.

use std::collections::HashSet;

use apr_engine::{Question, Trial, TrialResult};
use apr_mutate::{Edit, Patch, PatchId, StatementId, minimise};

use super::{Error, Evidence, Source, Space, Step, Turn};
use crate::strategy::portfolio::supply::Inbox;

/// The work between two undoings that each need a build of their own.
const WORK_BETWEEN_BUILDS: u64 = 6000;
/// Likewise for two that are slow to try and at unlikely places, such as imports. Most commits have many.
const WORK_BETWEEN_UNLIKELY: u64 = 600;

/// Tries the [undoings](apr_engine::History::undoings) in order. If one fixes the targets but takes a
/// new feature with it, it looks for the smallest part that still fixes them.
pub struct History {
    waiting: Vec<Patch>,
    /// The undoings of several edits, and those of them that have undone too much.
    groups: HashSet<PatchId>,
    too_large: Vec<Patch>,
    inbox: Inbox<Patch>,
    /// The suspects whose edits are quick to try.
    quick: HashSet<StatementId>,
    next_build: u64,
    next_unlikely: u64,
}

impl History {
    /// It takes the space's undoings.
    pub fn new(space: Space) -> Self {
        let mut waiting = space.undoings.to_vec();
        waiting.retain(|patch| patch.edits().iter().all(|edit| space.allows(edit)));
        let groups = waiting.iter().filter(|patch| patch.len() > 1).map(Patch::id).collect();
        let (too_large, inbox) = Default::default();
        let quick = space.suspects.iter().map(|it| it.0).collect();
        let next_build = WORK_BETWEEN_BUILDS / 4;
        Self { waiting, groups, too_large, inbox, quick, next_build, next_unlikely: 0 }
    }

    /// Whether an undoing is slow to try, and less likely than the single edits that are being tried.
    fn is_unlikely(&self, patch: &Patch, evidence: &Evidence) -> bool {
        let is_quick = |edit: &Edit| edit.statements().all(|at| self.quick.contains(&at));
        evidence.has_singles
            && !patch.edits().iter().all(is_quick)
            && patch.edits().iter().all(|edit| Some(evidence.score(edit)) < evidence.last_single)
    }
}

impl Source for History {
    fn next(&mut self, turn: &mut Turn, evidence: &mut Evidence) -> Option<Step> {
        if let Some(whole) = self.too_large.pop() {
            return Some(self.inbox.request(move |_, executor| {
                let fixes =
                    |part: &Patch| executor.evaluate(&Trial::new(part.clone())).map(|it| it.fixes);
                Ok(vec![minimise(&whole, fixes)?])
            }));
        }
        self.waiting.splice(..0, self.inbox.arrived());
        while self.waiting.first().is_some_and(|patch| !turn.tried.is_new(patch)) {
            self.waiting.remove(0);
        }
        let is_ready = |it: &Patch| {
            (evidence.work >= self.next_unlikely || !self.is_unlikely(it, evidence))
                && turn.executor.are_ready(it.edits())
                && turn.tried.is_new(it)
        };
        let position = self.waiting.iter().position(is_ready).or_else(|| {
            let is_due = evidence.work >= self.next_build || !evidence.has_singles;
            let is_settled = |it: &Patch| !it.edits().iter().any(|edit| turn.is_unprepared(edit));
            let position = self
                .waiting
                .iter()
                .position(|it| is_due && is_settled(it) && turn.tried.is_new(it))?;
            self.next_build = evidence.work + WORK_BETWEEN_BUILDS;
            Some(position)
        })?;
        let patch = self.waiting.remove(position);
        if self.is_unlikely(&patch, evidence) {
            self.next_unlikely = evidence.work + WORK_BETWEEN_UNLIKELY;
        }
        Some(Step::Try(Trial::asking(patch, Question::Progress)))
    }

    fn learn(&mut self, _: &mut Turn, _: &mut Evidence, result: &TrialResult) -> Result<(), Error> {
        if self.groups.remove(&result.id) && result.verdict.fixes && !result.is_safe() {
            self.too_large.extend(result.patch.clone());
        }
        Ok(())
    }

    fn wanted_edits(&self, _: &Turn) -> Vec<&Edit> {
        self.waiting.iter().flat_map(Patch::edits).collect()
    }
}
