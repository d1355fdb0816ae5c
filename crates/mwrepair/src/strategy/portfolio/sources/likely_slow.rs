//! The few slow edits that are likely enough to be worth their time early on.

use std::collections::VecDeque;

use apr_engine::{Question, Trial};
use apr_mutate::{Edit, EditQueue};

use super::{Evidence, Source, Space, Step, Turn};
use crate::strategy::portfolio::supply::allowed;

const MOST_EDITS: usize = 24;
/// What the score of a slow edit is divided by. It is best to go by chance over cost. A new process
/// costs about 36 quick trials, and a score grows as the square root of a chance.
const SLOWNESS: f64 = 6.0;

/// Tries the best edits of start-up code and of definitions as soon as they beat the single edits, cost
/// included. A wrong entry of a table is then mended at once, not in the turns of [`SlowEdits`](super::SlowEdits).
pub struct LikelySlow {
    /// With their scores, best first.
    waiting: VecDeque<(Edit, f64)>,
}

impl LikelySlow {
    /// It proposes its edits at once, so that they can share the first build.
    pub fn new(space: Space) -> Self {
        let queue = &mut EditQueue::new(space.slow_suspects.into());
        let best = allowed(space, queue).take(MOST_EDITS);
        Self { waiting: best.filter(|it| space.owns(&it.0)).collect() }
    }
}

impl Source for LikelySlow {
    fn next(&mut self, turn: &mut Turn, evidence: &mut Evidence) -> Option<Step> {
        let is_spent = |(edit, _): &mut (Edit, f64)| {
            turn.tried.contains_edit(edit) || !turn.can_share_a_build(edit)
        };
        while self.waiting.pop_front_if(is_spent).is_some() {}
        let least = SLOWNESS * evidence.last_single?;
        let (edit, _) = self.waiting.pop_front_if(|it| it.1 >= least && turn.is_ready(&it.0))?;
        Some(Step::Try(Trial::asking(edit, Question::Progress)))
    }

    fn wanted_edits(&self, _: &Turn) -> Vec<&Edit> {
        self.waiting.iter().map(|it| &it.0).collect()
    }
}
