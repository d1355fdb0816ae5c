//! Looking for a repair among the edits of a stored pool, best first and several to a probe.
//!
//! They are known to be safe, so only the targets have to run. But a safe edit can spoil a fix beside
//! it. So a probe grows only while that makes a pass likelier, and the edits of one that fails come
//! back, in other company, with the chance that is left to them.

use std::collections::HashSet;
use std::path::Path;

use apr_mutate::{Edit, EditId, Patch, Program};

use super::pool::SPARSENESS;

const MOST_EDITS: usize = 16;
/// How far down the order company is sought.
const LOOK_AHEAD: usize = 64;
/// After this many probes an edit goes alone, which settles it.
const MOST_PROBES: usize = 3;
/// About how often a safe edit spoils a fix in its own function, and one in another.
const SPOILS_NEAR: f64 = 1.0 / 3.0;
const SPOILS_FAR: f64 = 1.0 / 8.0;
/// The chance that a fix which is spoilt still changes how a target runs.
const SHOWS: f64 = 0.8;

#[derive(Clone)]
struct Entry<'a> {
    edit: Edit,
    score: f64,
    /// Its file, and the first line of its function.
    home: Option<(&'a Path, usize)>,
    probes: usize,
    /// The edits that may have spoilt it.
    met: Vec<EditId>,
}

impl Entry<'_> {
    fn can_join(&self, other: &Self) -> bool {
        self.probes.max(other.probes) < MOST_PROBES
            && !self.met.contains(&other.edit.id())
            && self.edit.is_apart_from(&other.edit)
    }

    /// The chance that none of the others would spoil it.
    fn survival(&self, company: &[&Self]) -> f64 {
        let others = company.iter().filter(|other| other.edit != self.edit);
        others.map(|it| 1.0 - if it.home == self.home { SPOILS_NEAR } else { SPOILS_FAR }).product()
    }
}

/// In proportion to the chance that they pass together.
fn promise(company: &[&Entry]) -> f64 {
    company.iter().map(|entry| entry.score * entry.survival(company)).sum()
}

/// Edits at distinct statements.
pub(super) struct Handful<'a>(Vec<Entry<'a>>);

impl Handful<'_> {
    pub fn patch(&self) -> Patch {
        Patch::new(self.0.iter().map(|entry| entry.edit.clone())).unwrap_or_default()
    }
}

pub(super) struct Sweep<'a> {
    /// The best is last.
    waiting: Vec<Entry<'a>>,
    /// How many edits a probe may hold. Among few statements, nearly any edit spoils a fix.
    room: usize,
    /// How many edits have been seen to move a target, out of how many.
    moved: f64,
    seen: f64,
}

impl<'a> Sweep<'a> {
    /// `scored` comes best first.
    pub fn new(program: &'a Program, scored: impl DoubleEndedIterator<Item = (Edit, f64)>) -> Self {
        let home = |at| Some((program.location(at).path, program.function(at)?.lines.start));
        let waiting = scored.rev().map(|(edit, score)| {
            let home = edit.statements().next().and_then(home);
            Entry { edit, score, home, probes: 0, met: Vec::new() }
        });
        let waiting = Vec::from_iter(waiting);
        let places = HashSet::<_>::from_iter(waiting.iter().map(|it| it.edit.statements().next()));
        Self { room: MOST_EDITS.min(places.len() / SPARSENESS), waiting, moved: 1.0, seen: 5.0 }
    }

    /// Best first.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.waiting.iter().rev().map(|entry| &entry.edit)
    }

    /// Takes the best edit that `may_run`, with those that make a pass likelier, if that `is_ready`
    /// and together they are worth `least`.
    pub fn take(
        &mut self,
        least: f64,
        may_run: impl Fn(&Edit) -> bool,
        is_ready: impl Fn(&Edit) -> bool,
    ) -> Option<Handful<'a>> {
        while self.waiting.pop_if(|best| !may_run(&best.edit)).is_some() {}
        let mut company = vec![self.waiting.last().filter(|best| is_ready(&best.edit))?];
        for next in self.waiting.iter().rev().skip(1).take(LOOK_AHEAD) {
            let fits = company.len() < self.room && company.iter().all(|own| own.can_join(next));
            if fits && is_ready(&next.edit) && may_run(&next.edit) {
                let before = promise(&company);
                company.push(next);
                if promise(&company) <= before {
                    company.pop();
                }
            }
        }
        if promise(&company) < least {
            return None;
        }
        let taken = Vec::from_iter(company.into_iter().cloned());
        self.waiting.retain(|entry| taken.iter().all(|it| it.edit != entry.edit));
        Some(Handful(taken))
    }

    /// Bayes' rule gives each edit the chance that it is a fix which was spoilt.
    pub fn learn(&mut self, Handful(entries): Handful<'a>, has_moved: bool) {
        let count = entries.len() as f64;
        let calm = (1.0 - self.moved / self.seen).powf(count);
        let evidence = if has_moved { SHOWS / (1.0 - calm) } else { (1.0 - SHOWS) / calm };
        // Of those after the first that moved it, nothing is known.
        self.seen += if has_moved { (count + 1.0) / 2.0 } else { count };
        self.moved += f64::from(has_moved);
        let company = Vec::from_iter(&entries);
        for old in entries.iter().filter(|_| entries.len() > 1) {
            let mut entry = Entry { probes: old.probes + 1, ..old.clone() };
            entry.score *= ((1.0 - old.survival(&company)) * evidence).min(1.0);
            entry.met.extend(entries.iter().map(|other| other.edit.id()));
            self.waiting.insert(self.waiting.partition_point(|it| it.score < entry.score), entry);
        }
    }
}
