//! Edits that no lane has been dealt, best first.

use std::collections::VecDeque;

use apr_mutate::{Edit, EditQueue, StatementId};

use crate::Space;

/// How many edits a lane is dealt, and so builds, at first and at most. A build has a fixed
/// cost and one for each switch. Growing from the one to the other keeps both in proportion to how
/// far the search has come, whichever is the larger, and with no look at the clock.
const FIRST_BATCH: usize = 400;
const LARGEST_BATCH: usize = 3200;
const GROWTH: usize = 4;

/// The size of a lane's next batch.
pub(super) fn batch_after(taken: usize) -> usize {
    (taken * GROWTH).clamp(FIRST_BATCH, LARGEST_BATCH)
}

pub(super) struct Supply<'a> {
    space: Space<'a>,
    queue: EditQueue,
    /// Those that the stored pool has found unsafe, which come after all others. `None` if it is not asked.
    put_off: Option<VecDeque<Edit>>,
}

impl<'a> Supply<'a> {
    pub fn new(space: Space<'a>, ranked: &[(StatementId, f64)], uses_stored: bool) -> Self {
        Self {
            space,
            queue: EditQueue::new(ranked.to_vec()),
            put_off: uses_stored.then(VecDeque::new),
        }
    }

    pub fn next(&mut self, suits: impl Fn(&Edit) -> bool) -> Option<Edit> {
        let Space { program, operators, stored, .. } = self.space;
        while let Some((edit, _)) = self.queue.next(program, operators) {
            match &mut self.put_off {
                _ if !self.space.allows(&edit) || !suits(&edit) => {}
                Some(later) if stored.unsafe_ids.contains(&edit.id().as_u64()) => {
                    later.push_back(edit)
                }
                _ => return Some(edit),
            }
        }
        self.put_off.as_mut()?.pop_front()
    }

    /// See [`EditQueue::claim`].
    pub fn claim(&mut self, edit: &Edit) -> bool {
        self.queue.claim(edit)
    }
}
