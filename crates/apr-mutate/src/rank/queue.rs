//! The edits of ranked statements, best first, without holding them all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::edit::{Edit, EditId};
use crate::operators::{Operator, edits_by_prior};
use crate::program::Program;
use crate::syntax::{Set, StatementId};

/// Only the best few edits of most statements are ever asked for, so a window starts small and grows.
const FIRST_WINDOW: usize = 48;
const GROWTH: usize = 4;

/// Yields every edit of some statements once, in order of suspicion × prior.
///
/// For a statement it holds 48 waiting edits or four times as many as it has yielded, and the ids of those.
#[derive(Debug)]
pub struct EditQueue {
    suspects: Vec<Suspect>,
    /// For each suspect that may have more edits, the most that they can score, and its index. A
    /// score is never negative, so its bits sort as it does.
    heap: BinaryHeap<(u64, Reverse<usize>)>,
    yielded: Set<EditId>,
}

#[derive(Debug)]
struct Suspect {
    statement: StatementId,
    suspicion: f64,
    /// Its next few edits. The best is last.
    window: Vec<Edit>,
    next_window: usize,
    /// It has edits beyond the window.
    has_more: bool,
}

impl EditQueue {
    /// A queue over statements and their suspicion. Ties go to the statement listed first.
    pub fn new(ranked: Vec<(StatementId, f64)>) -> Self {
        let suspects = Vec::from_iter(ranked.into_iter().map(|(statement, suspicion)| Suspect {
            statement,
            suspicion: if suspicion > 0.0 { suspicion } else { 0.0 },
            window: Vec::new(),
            next_window: FIRST_WINDOW,
            has_more: true,
        }));
        let heap =
            suspects.iter().zip(0..).map(|(it, index)| (it.suspicion.to_bits(), Reverse(index)));
        Self { heap: heap.collect(), suspects, yielded: Set::default() }
    }

    /// The best edit not yet yielded, and its score. Pass the same program and operators each time.
    pub fn next(
        &mut self,
        program: &Program,
        operators: &[Box<dyn Operator>],
    ) -> Option<(Edit, f64)> {
        loop {
            let (score, Reverse(index)) = self.heap.pop()?;
            let suspect = &mut self.suspects[index];
            let edit = suspect.window.pop();
            if edit.is_none() && program.contains(suspect.statement) {
                let mut edits = edits_by_prior(operators, program, suspect.statement);
                edits.retain(|edit| !self.yielded.contains(&edit.id()));
                suspect.has_more = edits.len() > suspect.next_window;
                suspect.window = edits.iter().take(suspect.next_window).rev().cloned().collect();
                suspect.next_window = suspect.next_window.saturating_mul(GROWTH);
            }
            if let Some(best) = suspect.window.last() {
                self.heap.push(((suspect.suspicion * best.prior()).to_bits(), Reverse(index)));
            } else if edit.is_some() && suspect.has_more {
                self.heap.push((score, Reverse(index)));
            }
            if let Some(edit) = edit.filter(|edit| self.claim(edit)) {
                return Some((edit, f64::from_bits(score)));
            }
        }
    }

    /// Counts an edit from elsewhere as given out, so that it is not given again. Returns whether
    /// it is new.
    pub fn claim(&mut self, edit: &Edit) -> bool {
        self.yielded.insert(edit.id())
    }
}
