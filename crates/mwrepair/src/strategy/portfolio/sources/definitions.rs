//! Edits of the definitions that a repair works around.

use std::collections::{HashSet, VecDeque};

use apr_engine::Trial;
use apr_mutate::{Edit, EditQueue, Patch, StatementId};

use super::{Evidence, Source, Step, Turn};
use crate::strategy::portfolio::supply::{Inbox, allowed};

/// How many edits are tried for one repair, and in all. Each may take a build.
const MOST_EACH: usize = 5;
const MOST_IN_ALL: usize = 10;

/// Where a repair changes an expression that uses a constant, a macro or a default argument, tries
/// the likeliest edits of that definition. The repair may have mended just one use of a wrong value.
#[derive(Default)]
pub struct Definitions {
    /// How many of the repairs it has seen.
    seen: usize,
    asked: HashSet<StatementId>,
    inbox: Inbox<Edit>,
    waiting: VecDeque<Edit>,
    taken: usize,
}

impl Source for Definitions {
    fn next(&mut self, turn: &mut Turn, evidence: &mut Evidence) -> Option<Step> {
        let edits = evidence.repairs[self.seen..].iter().flat_map(Patch::edits);
        self.seen = evidence.repairs.len();
        let behind = edits.flat_map(|edit| turn.space.program.definitions_behind(edit));
        let new = behind.filter(|at| self.asked.insert(*at));
        let suspects =
            Vec::from_iter(new.filter_map(|at| Some((at, *evidence.suspicion.get(&at)?))));
        if !suspects.is_empty() && self.taken < MOST_IN_ALL {
            return Some(self.inbox.request(move |space, _| {
                let queue = &mut EditQueue::new(suspects);
                Ok(allowed(space, queue).take(MOST_EACH).map(|it| it.0).collect())
            }));
        }
        self.waiting.extend(self.inbox.arrived());
        self.waiting.retain(|edit| !turn.tried.contains_edit(edit));
        let edit = self.waiting.pop_front().filter(|_| self.taken < MOST_IN_ALL)?;
        self.taken += 1;
        Some(Step::Try(Trial::new(edit)))
    }
}
