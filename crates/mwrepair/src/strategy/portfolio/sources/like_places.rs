//! A repair's own change, at all like places.

use apr_engine::Trial;
use apr_mutate::Edit;

use super::{Evidence, Source, Space, Step, Turn};
use crate::strategy::portfolio::supply::Inbox;

/// How many of the first repairs it looks at. Each may take a build.
const MOST_REPAIRS: usize = 3;

/// Tries a repair of one edit at all like places too. The tests may show only one copy of a mistake.
#[derive(Default)]
pub struct LikePlaces {
    /// How many of the repairs it has seen.
    seen: usize,
    inbox: Inbox<Edit>,
}

impl Source for LikePlaces {
    fn next(&mut self, turn: &mut Turn, evidence: &mut Evidence) -> Option<Step> {
        let unseen = evidence.repairs.iter().take(MOST_REPAIRS).skip(self.seen);
        if let Some(repair) = unseen.inspect(|_| self.seen += 1).find(|it| it.len() == 1).cloned() {
            return Some(self.inbox.request(move |space, _| {
                Ok(repair.edits().iter().filter_map(|edit| wider(space, edit)).collect())
            }));
        }
        let edit = self.inbox.arrived().find(|edit| !turn.tried.contains_edit(edit))?;
        Some(Step::Try(Trial::new(edit)))
    }
}

fn wider(space: Space, edit: &Edit) -> Option<Edit> {
    let repeating = space.operators.iter().find(|it| it.name() == "everywhere")?;
    let edits = repeating.propose(space.program, edit.statements().next()?);
    edits.into_iter().find(|it| it.is_wider_than(edit) && space.allows(it))
}
