//! The candidates that take long to try.

use std::collections::VecDeque;

use apr_engine::{Origin, Question, Trial, TrialResult};
use apr_mutate::{Edit, Patch};

use super::{Error, Evidence, Source, Space, Step, Turn};
use crate::strategy::portfolio::supply::Supply;

/// How many candidates of each kind go into a build.
const BATCH: usize = 64;
/// For edits of the slow suspects, that grows to this with the number that have been tried.
const LARGEST_BATCH: usize = 1024;
/// Most candidates that were cut short do loop for ever, so a second look waits for this much work.
const WORK_BEFORE_RETRIES: u64 = 20_000;

/// Takes turns between three kinds of slow candidate: edits of the slow suspects, edits that need a
/// build of their own, and candidates that a limit cut short, which get wider limits.
pub struct SlowEdits {
    question: Question,
    supply: Supply,
    at_slow_suspects: VecDeque<Edit>,
    cut_short: VecDeque<Patch>,
    turns: usize,
    taken: usize,
}

impl SlowEdits {
    /// It asks `question` of each single edit.
    pub fn new(space: Space, question: Question) -> Self {
        let supply = Supply::with_unsafe_last(space.slow_suspects);
        let (at_slow_suspects, cut_short) = Default::default();
        let mut slow = Self { question, supply, at_slow_suspects, cut_short, turns: 0, taken: 0 };
        // These can then share the first build of the single edits.
        slow.supply.fill(space, BATCH);
        slow.receive(space);
        slow
    }

    fn receive(&mut self, space: Space) {
        let proposed = std::iter::from_fn(|| self.supply.take());
        self.at_slow_suspects.extend(proposed.filter(|edit| space.owns(edit)));
    }

    fn slow_suspect(&mut self, turn: &Turn) -> Option<Step> {
        self.receive(turn.space);
        let queue = &mut self.at_slow_suspects;
        while queue.pop_front_if(|edit| turn.tried.contains_edit(edit)).is_some() {}
        if queue.is_empty() {
            return self.supply.request((2 * self.taken).clamp(BATCH, LARGEST_BATCH));
        }
        let edit = queue.pop_front_if(|edit| !turn.is_unprepared(edit))?;
        self.taken += 1;
        Some(Step::Try(Trial::asking(edit, self.question)))
    }

    /// Those whose build will probably fail come after all other single edits.
    fn own_build(&self, turn: &Turn, evidence: &mut Evidence) -> Option<Step> {
        let Evidence { needing_builds, doubtful, has_singles, .. } = evidence;
        let next =
            || needing_builds.pop_front().or_else(|| doubtful.pop_front_if(|_| !*has_singles));
        let edit = std::iter::from_fn(next).find(|edit| !turn.tried.contains_edit(edit))?;
        Some(Step::Try(Trial::asking(edit, self.question)))
    }

    fn retry(&mut self, turn: &Turn, evidence: &Evidence) -> Option<Step> {
        let is_early = evidence.has_singles && evidence.work < WORK_BEFORE_RETRIES;
        let is_due = |patch: &mut Patch| {
            !turn.is_convinced
                && !is_early
                && !patch.edits().iter().any(|it| turn.is_unprepared(it))
        };
        Some(Step::Try(Trial::new(self.cut_short.pop_front_if(is_due)?).patiently()))
    }
}

impl Source for SlowEdits {
    fn next(&mut self, turn: &mut Turn, evidence: &mut Evidence) -> Option<Step> {
        self.turns += 1;
        (self.turns..self.turns + 3).find_map(|kind| match kind % 3 {
            0 => self.slow_suspect(turn),
            1 => self.own_build(turn, evidence),
            _ => self.retry(turn, evidence),
        })
    }

    fn learn(&mut self, _: &mut Turn, _: &mut Evidence, result: &TrialResult) -> Result<(), Error> {
        match result.origin {
            Origin::OtherShard => {}
            Origin::EarlierRun if result.patient => {
                self.cut_short.retain(|it| it.id() != result.id)
            }
            _ if result.patient || result.question == Question::Safety => {}
            _ => self.cut_short.extend(result.patch.clone().filter(|_| result.verdict.cut_short)),
        }
        Ok(())
    }

    fn wanted_edits(&self, turn: &Turn) -> Vec<&Edit> {
        let retried = self.cut_short.iter().take(if turn.is_convinced { 0 } else { BATCH });
        self.at_slow_suspects.iter().chain(retried.flat_map(Patch::edits)).collect()
    }
}
