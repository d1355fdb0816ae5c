//! Patches that somebody suggests: as they are, in parts, and with one edit made to them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use apr_engine::{Adviser, Question, Trial, TrialResult};
use apr_mutate::{Edit, Hint, Patch, SourceFile};

use super::{Error, Evidence, Source, Space, Step, Turn};
use crate::strategy::portfolio::supply::Inbox;

/// How many variants are made at a time. They share a build.
const BATCH: usize = 96;

/// Tries each hint, its [parts](Hint::parts), of which the safe ones join the pool, and then its
/// [variants](Hint::next_variant). It asks the [adviser](Space::adviser) for a hint, and for another
/// whenever the last has failed.
pub struct Hints {
    waiting: VecDeque<Patch>,
    /// Those that may have more variants. A worker holds the lock while it makes some.
    hints: Arc<Mutex<Vec<Hint>>>,
    inbox: Inbox<Patch>,
    advice: Advice,
    /// For each reply, its hint and then the parts of that, or nothing.
    replies: Inbox<Vec<Patch>>,
}

/// How far the adviser's latest hint has come.
enum Advice {
    Wanted,
    BeingRead,
    /// It is yet to be tried, or it has passed.
    Standing(Patch),
}

impl Hints {
    /// It takes the space's hints.
    pub fn new(space: Space) -> Result<Self, Error> {
        let hints = space.hints.iter().map(|files| hint(space, files.clone()));
        let hints = hints.collect::<Result<Vec<_>, _>>()?;
        let whole = hints.iter().map(|hint| hint.patch().clone());
        let waiting = whole.chain(hints.iter().flat_map(Hint::parts)).collect();
        let (hints, inbox, replies) =
            (Arc::new(Mutex::new(hints)), Inbox::default(), Inbox::default());
        Ok(Self { waiting, hints, inbox, advice: Advice::Wanted, replies })
    }

    /// The step that reads the adviser's reply, if one has come.
    fn consult(&mut self, adviser: &dyn Adviser, turn: &Turn) -> Option<Step> {
        for patches in self.replies.arrived() {
            let whole = patches.first().filter(|it| is_due(it, turn));
            self.advice = whole.cloned().map_or(Advice::Wanted, Advice::Standing);
            patches.into_iter().rev().for_each(|patch| self.waiting.push_front(patch));
        }
        if matches!(self.advice, Advice::BeingRead) {
            return None;
        } else if !adviser.has_reply() {
            if matches!(self.advice, Advice::Wanted) && !turn.is_convinced {
                adviser.ask();
            }
            return None;
        }
        self.advice = Advice::BeingRead;
        let hints = self.hints.clone();
        Some(self.replies.request(move |space, _| {
            let Some(files) = space.adviser.and_then(Adviser::take) else {
                return Ok(vec![Vec::new()]);
            };
            let hint = hint(space, files)?;
            let patches = [vec![hint.patch().clone()], hint.parts()].concat();
            hints.lock().unwrap_or_else(PoisonError::into_inner).push(hint);
            Ok(vec![patches])
        }))
    }

    fn request(&self) -> Option<Step> {
        let hints =
            self.hints.try_lock().is_ok_and(|it| !it.is_empty()).then(|| self.hints.clone())?;
        Some(self.inbox.request(move |space, _| {
            let mut variants = Vec::new();
            while variants.len() < BATCH
                && let Ok(mut hints) = hints.lock()
                && !hints.is_empty()
            {
                let next = |hint: &mut Hint| hint.next_variant(space.program, space.operators);
                hints.retain_mut(|hint| next(hint).map(|variant| variants.push(variant)).is_some());
            }
            Ok(variants)
        }))
    }
}

impl Source for Hints {
    fn next(&mut self, turn: &mut Turn, _: &mut Evidence) -> Option<Step> {
        self.waiting.extend(self.inbox.arrived());
        if let Some(step) = turn.space.adviser.and_then(|adviser| self.consult(adviser, turn)) {
            return Some(step);
        }
        self.waiting.retain(|patch| is_due(patch, turn));
        let Some(first) = self.waiting.front() else { return self.request() };
        if let Some(edit) = first.edits().iter().find(|edit| turn.is_unprepared(edit)) {
            return Some(Step::Prepare(vec![edit.clone()]));
        }
        Some(Step::Try(Trial::asking(self.waiting.pop_front()?, Question::Progress)))
    }

    fn learn(&mut self, _: &mut Turn, _: &mut Evidence, result: &TrialResult) -> Result<(), Error> {
        let is_latest = matches!(&self.advice, Advice::Standing(patch) if patch.id() == result.id);
        if is_latest && !result.verdict.is_repair() {
            self.advice = Advice::Wanted;
        }
        Ok(())
    }

    fn wanted_edits(&self, _: &Turn) -> Vec<&Edit> {
        self.waiting.iter().flat_map(Patch::edits).collect()
    }
}

fn hint(space: Space, files: Vec<SourceFile>) -> Result<Hint, apr_mutate::Error> {
    Hint::new(space.program, files, &[space.suspects, space.slow_suspects].concat())
}

fn is_due(patch: &Patch, turn: &Turn) -> bool {
    let is_allowed = patch.edits().iter().all(|edit| turn.space.allows(edit));
    !patch.is_empty() && is_allowed && turn.tried.is_new(patch)
}
