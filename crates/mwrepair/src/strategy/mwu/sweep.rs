//! Looking for a repair among the edits of a stored pool, best first and several to a probe.
//!
//! They are known to be safe, so only the targets have to run. But an edit that changes how a target
//! runs can spoil a fix beside it, so a probe grows only as far as such edits have proved rare.

use apr_mutate::{Edit, Patch};

const MOST_EDITS: usize = 16;
/// How far down the order an edit at another statement is sought.
const LOOK_AHEAD: usize = 64;

#[derive(Clone)]
struct Entry {
    edit: Edit,
    score: f64,
    /// It has been in a probe that may have spoilt it.
    goes_alone: bool,
}

/// Edits at distinct statements.
pub(super) struct Handful(Vec<Entry>);

impl Handful {
    pub fn patch(&self) -> Patch {
        Patch::new(self.0.iter().map(|entry| entry.edit.clone())).unwrap_or_default()
    }

    fn has_room_for(&self, new: &Entry) -> bool {
        let is_apart = |own: &Entry| {
            !own.goes_alone
                && !own.edit.conflicts_with(&new.edit)
                && own.edit.statements().next() != new.edit.statements().next()
        };
        self.0.len() < MOST_EDITS && !new.goes_alone && self.0.iter().all(is_apart)
    }
}

pub(super) struct Sweep {
    /// The best is last.
    waiting: Vec<Entry>,
    /// How many edits have been seen to move a target, out of how many.
    moved: f64,
    seen: f64,
}

impl Sweep {
    /// `scored` comes best first.
    pub fn new(scored: impl DoubleEndedIterator<Item = (Edit, f64)>) -> Self {
        let waiting = scored.rev().map(|(edit, score)| Entry { edit, score, goes_alone: false });
        Self { waiting: waiting.collect(), moved: 1.0, seen: 2.0 }
    }

    /// Best first.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> + Clone {
        self.waiting.iter().rev().map(|entry| &entry.edit)
    }

    /// The chance that none of `count` edits moves a target.
    fn calm(&self, count: usize) -> f64 {
        (1.0 - self.moved / self.seen).powi(count as i32)
    }

    /// Takes the best edit that `may_run`, with those that make a pass likelier, if that `is_ready`
    /// and together they are worth `least`.
    pub fn take(
        &mut self,
        least: f64,
        may_run: impl Fn(&Edit) -> bool,
        is_ready: impl Fn(&Edit) -> bool,
    ) -> Option<Handful> {
        while self.waiting.pop_if(|best| !may_run(&best.edit)).is_some() {}
        let best = self.waiting.last().filter(|best| is_ready(&best.edit))?;
        let (mut handful, mut sum) = (Handful(vec![best.clone()]), best.score);
        for next in self.waiting.iter().rev().skip(1).take(LOOK_AHEAD) {
            let is_gain = (sum + next.score) * self.calm(1) > sum;
            if is_gain && handful.has_room_for(next) && is_ready(&next.edit) && may_run(&next.edit)
            {
                sum += next.score;
                handful.0.push(next.clone());
            }
        }
        if sum * self.calm(handful.0.len() - 1) < least {
            return None;
        }
        self.waiting.retain(|entry| handful.0.iter().all(|taken| taken.edit != entry.edit));
        Some(handful)
    }

    /// The edits of a probe that moved a target are tried again alone, as far as they may have been spoilt.
    pub fn learn(&mut self, Handful(entries): Handful, has_moved: bool) {
        let (count, spoilt) = (entries.len() as f64, 1.0 - self.calm(entries.len() - 1));
        // Of those after the first that moved it, nothing is known.
        self.seen += if has_moved { (count + 1.0) / 2.0 } else { count };
        self.moved += f64::from(has_moved);
        for entry in entries.into_iter().filter(|_| has_moved && count > 1.0) {
            let entry = Entry { score: entry.score * spoilt, goes_alone: true, ..entry };
            self.waiting.insert(self.waiting.partition_point(|it| it.score < entry.score), entry);
        }
    }
}
