//! The neighbours of a repair that has several edits.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use apr_engine::Trial;
use apr_mutate::{Edit, EditQueue, Patch, StatementId};

use super::{Evidence, Source, Space, Step, Turn};
use crate::strategy::portfolio::supply::{Inbox, allowed};

/// How many statements on each side of an edit count as near, and how many edits there are looked at.
const NEAR_STATEMENTS: usize = 2;
const NEAR_EDITS: usize = 512;
/// How many likelier edits are tried in place of each.
const MOST_LIKELIER: usize = 64;
/// How many builds it asks for in all.
const MOST_BUILDS: usize = 3;

/// Tries a repair again with one of its edits exchanged for a likelier one nearby. Single edits come
/// best first, but a probe is a chance find, so a neighbour may pass too and rank higher.
#[derive(Default)]
pub struct Variants {
    /// How many of the repairs it has seen.
    seen: usize,
    inbox: Inbox<Patch>,
    waiting: Vec<Patch>,
    builds: usize,
    /// By the index of the statement in the middle. Many repairs have edits at the same places.
    nearby: HashMap<usize, Arc<Nearby>>,
}

/// The suspects around a statement, and their best edits once those have been listed.
struct Nearby {
    suspects: Vec<(StatementId, f64)>,
    edits: OnceLock<Vec<(Edit, f64)>>,
}

impl Nearby {
    fn new(space: Space, evidence: &Evidence, middle: usize) -> Self {
        let near = (middle.saturating_sub(NEAR_STATEMENTS)..).take(2 * NEAR_STATEMENTS + 1);
        let near = near.filter_map(|index| space.program.statement_at(index));
        let suspects = near.filter_map(|at| Some((at, *evidence.suspicion.get(&at)?))).collect();
        Self { suspects, edits: OnceLock::new() }
    }

    fn edits(&self, space: Space) -> &[(Edit, f64)] {
        self.edits.get_or_init(|| {
            allowed(space, &mut EditQueue::new(self.suspects.clone())).take(NEAR_EDITS).collect()
        })
    }
}

impl Source for Variants {
    fn next(&mut self, turn: &mut Turn, evidence: &mut Evidence) -> Option<Step> {
        let mut unseen = evidence.repairs.iter().skip(self.seen).inspect(|_| self.seen += 1);
        if let Some(repair) = unseen.find(|repair| repair.len() > 1).cloned() {
            let place = |edit: &Edit| {
                let middle = edit.statements().next().map_or(0, StatementId::index);
                let new = || Arc::new(Nearby::new(turn.space, evidence, middle));
                (evidence.score(edit), self.nearby.entry(middle).or_insert_with(new).clone())
            };
            let places = Vec::from_iter(repair.edits().iter().map(place));
            return Some(self.inbox.request(move |space, _| {
                let each = repair.edits().iter().zip(places);
                Ok(each
                    .flat_map(|(old, (score, near))| {
                        variants(&repair, old, score, near.edits(space))
                    })
                    .collect())
            }));
        }
        self.waiting.extend(self.inbox.arrived());
        self.waiting.retain(|variant| !turn.tried.contains(variant));
        if let Some(at) = self.waiting.iter().position(|it| turn.executor.are_ready(it.edits())) {
            return Some(Step::Try(Trial::new(self.waiting.remove(at))));
        }
        // The search ends soon after a repair, so these cannot wait for another source's build.
        let edits = self.waiting.iter().flat_map(Patch::edits);
        let unprepared = Vec::from_iter(edits.filter(|it| turn.is_unprepared(it)).cloned());
        (!unprepared.is_empty() && self.builds < MOST_BUILDS).then(|| {
            self.builds += 1;
            Step::Prepare(unprepared)
        })
    }

    fn wanted_edits(&self, turn: &Turn) -> Vec<&Edit> {
        self.waiting.iter().flat_map(Patch::edits).filter(|it| turn.is_ready(it)).collect()
    }
}

/// The repair with other edits in place of `old`, whose score is `score`.
fn variants(repair: &Patch, old: &Edit, score: f64, near: &[(Edit, f64)]) -> Vec<Patch> {
    // The same code a line away is as likely to pass, and the ranking can then choose.
    let is_moved =
        |(new, _): &&(Edit, f64)| new.inserted().is_some() && new.inserted() == old.inserted();
    let (moved, others): (Vec<_>, Vec<_>) = near.iter().partition(is_moved);
    let likelier = others.into_iter().filter(|(_, own)| *own > score).take(MOST_LIKELIER);
    let kept = || repair.edits().iter().filter(|edit| *edit != old).cloned();
    moved
        .into_iter()
        .chain(likelier)
        .filter_map(|(new, _)| Patch::new(kept().chain([new.clone()])).ok())
        .collect()
}
