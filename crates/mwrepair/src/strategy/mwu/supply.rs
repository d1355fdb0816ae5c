//! Edits that no lane has been dealt, best first.

use std::collections::VecDeque;

use apr_mutate::{Edit, EditQueue, StatementId};

use crate::Space;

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
