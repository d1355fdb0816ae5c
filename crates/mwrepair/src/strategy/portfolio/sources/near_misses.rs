//! More edits at the places where one has made a target pass.

use std::collections::HashSet;

use apr_engine::{Question, Trial, TrialResult};
use apr_mutate::{Edit, EditQueue, Patch, StatementId};

use super::{Error, Evidence, Source, Step, Turn};
use crate::strategy::portfolio::supply::{Inbox, allowed};

/// How many places it follows up, and how many edits at each.
const MOST_PLACES: usize = 24;
const MOST_EACH: usize = 300;
/// What the score of an edit at such a place is multiplied by.
const GAIN: f64 = 6.0;
/// The work that is done before its first build, so that this serves several places.
const WORK_BEFORE_BUILD: u64 = 600;

/// Where an edit makes a target pass, even if it breaks another test, tries that statement's other
/// edits sooner than [`Singles`](super::Singles) would. The fault is often there, and the first edit
/// that touches it is often too crude.
#[derive(Default)]
pub struct NearMisses {
    seen: HashSet<StatementId>,
    unasked: Vec<StatementId>,
    inbox: Inbox<(Edit, f64)>,
    /// With their scores, best last.
    waiting: Vec<(Edit, f64)>,
    /// Whether it has asked for a build before there was a repair, and after.
    has_built: [bool; 2],
}

impl NearMisses {
    /// The positions of the edits that now beat those of the single edits' own order, best first.
    fn due(&self, evidence: &Evidence) -> impl Iterator<Item = usize> + use<> {
        let first = self.waiting.partition_point(|it| Some(it.1 * GAIN) < evidence.last_single);
        (first..self.waiting.len()).rev().take(MOST_EACH)
    }
}

impl Source for NearMisses {
    fn next(&mut self, turn: &mut Turn, evidence: &mut Evidence) -> Option<Step> {
        if let Some(at) = self.unasked.pop() {
            let suspects = Vec::from_iter(evidence.suspicion.get(&at).map(|it| (at, *it)));
            return Some(self.inbox.request(move |space, executor| {
                let queue = &mut EditQueue::new(suspects);
                let best = allowed(space, queue).take(MOST_EACH);
                let own = Vec::from_iter(best.filter(|it| space.owns(&it.0)));
                executor.look_ahead(&Vec::from_iter(own.iter().map(|it| it.0.clone())))?;
                Ok(own)
            }));
        }
        for new in self.inbox.arrived().filter(|it| turn.can_share_a_build(&it.0)) {
            self.waiting.insert(self.waiting.partition_point(|it| it.1 < new.1), new);
        }
        while let Some(at) = self.due(evidence).find(|&at| turn.is_ready(&self.waiting[at].0)) {
            let (edit, _) = self.waiting.remove(at);
            if !turn.tried.contains_edit(&edit) {
                return Some(Step::Try(Trial::asking(edit, Question::Progress)));
            }
        }
        // The search ends soon after a repair, so its rivals cannot wait for another source's build.
        let has_repair = !evidence.repairs.is_empty();
        if self.has_built[usize::from(has_repair)]
            || !has_repair && evidence.work < WORK_BEFORE_BUILD
        {
            return None;
        }
        let due = self.due(evidence).map(|at| &self.waiting[at].0);
        let unprepared = Vec::from_iter(due.filter(|it| turn.is_unprepared(it)).cloned());
        self.has_built[usize::from(has_repair)] = !unprepared.is_empty();
        (!unprepared.is_empty()).then_some(Step::Prepare(unprepared))
    }

    fn learn(&mut self, _: &mut Turn, _: &mut Evidence, result: &TrialResult) -> Result<(), Error> {
        if let Some([edit]) = result.patch.as_ref().map(Patch::edits)
            && !result.verdict.fixed.is_empty()
            && self.seen.len() < MOST_PLACES
        {
            self.unasked.extend(edit.statements().next().filter(|at| self.seen.insert(*at)));
        }
        Ok(())
    }

    fn wanted_edits(&self, turn: &Turn) -> Vec<&Edit> {
        let edits = self.waiting.iter().rev().map(|it| &it.0);
        edits.filter(|it| !turn.tried.contains_edit(it)).take(MOST_EACH).collect()
    }
}
