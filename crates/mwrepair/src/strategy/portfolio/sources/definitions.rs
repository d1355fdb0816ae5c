//! The edits that mend what a repair does, and more.

use std::collections::{HashSet, VecDeque};

use apr_engine::Trial;
use apr_mutate::{Edit, EditQueue, Patch, StatementId};

use super::{Evidence, Source, Space, Step, Turn};
use crate::strategy::portfolio::supply::{Inbox, allowed};

/// How many edits are tried for one repair, and in all. Each may take a build.
const MOST_EACH: usize = 5;
const MOST_IN_ALL: usize = 13;
/// How many of the first repairs are tried at their like places.
const MOST_WIDENED: usize = 3;

/// Where a repair changes an expression that uses a constant, a macro or a default argument, tries
/// the likeliest edits of that definition. The repair may have mended just one use of a wrong value.
/// It also tries the repair's own change at all like places.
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
        let unseen = &evidence.repairs[self.seen..];
        let widened = MOST_WIDENED.saturating_sub(self.seen);
        self.seen = evidence.repairs.len();
        if !unseen.is_empty() && self.taken < MOST_IN_ALL {
            let edits = unseen.iter().flat_map(Patch::edits);
            let behind = edits.flat_map(|edit| turn.space.program.definitions_behind(edit));
            let new = behind.filter(|at| self.asked.insert(*at));
            let suspects =
                Vec::from_iter(new.filter_map(|at| Some((at, *evidence.suspicion.get(&at)?))));
            let singles = Vec::from_iter(
                unseen
                    .iter()
                    .take(widened)
                    .filter(|it| it.len() == 1)
                    .flat_map(Patch::edits)
                    .cloned(),
            );
            return Some(self.inbox.request(move |space, _| {
                let queue = &mut EditQueue::new(suspects);
                let of_definitions = allowed(space, queue).take(MOST_EACH).map(|it| it.0);
                Ok(singles.iter().filter_map(|it| wider(space, it)).chain(of_definitions).collect())
            }));
        }
        self.waiting.extend(self.inbox.arrived());
        self.waiting.retain(|edit| !turn.tried.contains_edit(edit));
        let edit = self.waiting.pop_front().filter(|_| self.taken < MOST_IN_ALL)?;
        self.taken += 1;
        Some(Step::Try(Trial::new(edit)))
    }
}

/// The likeliest edit that makes the same change at like places too.
fn wider(space: Space, edit: &Edit) -> Option<Edit> {
    let repeating = space.operators.iter().find(|it| it.name() == "everywhere")?;
    let edits = repeating.propose(space.program, edit.statements().next()?);
    edits.into_iter().find(|it| it.is_wider_than(edit) && space.allows(it))
}
