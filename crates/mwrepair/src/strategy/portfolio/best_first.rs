//! Trying edits one at a time, best first, in batches that share a build.

use std::collections::{HashMap, HashSet};

use apr_engine::{Lanes, Readiness, Trial};
use apr_mutate::{Edit, EditId, Patch, PatchId};

use super::supply::Supply;
use crate::strategy::interface::{Step, Task};
use crate::strategy::turn::Turn;

/// How many edits a lane builds at first and at most. A build has a fixed cost, and one for each
/// edit. Growing batches keep both in proportion to how far the search has come.
const FIRST_BATCH: usize = 400;
const LARGEST_BATCH: usize = 3200;
const GROWTH: usize = 4;
/// Near the limit of candidates, a batch is 1.5 times what is left plus this, as some will not compile.
const SPARE: usize = 64;

pub(super) struct BestFirst {
    supply: Supply,
    lanes: Lanes<Edit>,
    taken: usize,
    /// For each lane that has built its batch, the candidate that came first in it.
    built_for: HashMap<usize, PatchId>,
    /// The edits that an executor has been told to expect.
    announced: HashSet<EditId>,
}

impl BestFirst {
    pub fn new(supply: Supply) -> Self {
        let (lanes, built_for, announced) = Default::default();
        Self { supply, lanes, taken: 0, built_for, announced }
    }

    pub fn has_ended(&self) -> bool {
        self.supply.has_ended() && self.lanes.iter().all(|lane| lane.is_empty())
    }

    /// The lane's edits that are built, which its next build should keep.
    pub fn built_edits(&self, turn: &Turn) -> impl Iterator<Item = &Edit> {
        self.lanes.get(turn.lane).into_iter().flatten().filter(|edit| turn.is_ready(edit))
    }

    /// The trial `base` with the next edit on top, or the step that has to come first. `set_aside`
    /// gets the edits that cannot share a build.
    pub fn next(
        &mut self,
        turn: &Turn,
        base: &Trial,
        mut set_aside: impl FnMut(Edit, Readiness),
    ) -> Option<Step> {
        let with = |edit: &Edit| on_top(&base.patch, edit);
        let is_base_ready = turn.executor.are_ready(base.patch.edits());
        let can_run = |edit: &mut Edit| {
            is_base_ready && turn.is_ready(edit) && turn.tried.is_new(&with(edit))
        };
        self.lanes.resize(turn.lanes.max(turn.lane + 1));
        let edit = loop {
            if base.patch.is_empty()
                && let Some(step) = self.announce(turn)
            {
                return Some(step);
            }
            if let Some(edit) = self.lanes[turn.lane].pop_front_if(can_run) {
                break edit;
            }
            self.tidy(turn, &base.patch, &mut set_aside);
            if let Some(edit) = self.lanes[turn.lane].pop_front_if(can_run) {
                break edit;
            }
            let (held, batch) = (self.lanes[turn.lane].len(), self.batch(turn));
            let is_full = self.lanes.distribute(turn.lane, batch, || {
                std::iter::from_fn(|| self.supply.take()).find(|it| turn.tried.is_new(&with(it)))
            });
            let queue = &mut self.lanes[turn.lane];
            let built_for = self.built_for.remove(&turn.lane);
            // An edit that cannot be built together with the base would ask for builds for ever.
            let is_stuck =
                |edit: &mut Edit| !base.patch.is_empty() && built_for == Some(with(edit).id());
            if queue.pop_front_if(is_stuck).is_some() || queue.len() > held {
                continue;
            }
            let missing = batch.saturating_sub(held) * turn.lanes;
            if !is_full && let Some(request) = self.supply.request(missing) {
                return Some(request);
            }
            if let Some(first) = queue.front() {
                self.built_for.insert(turn.lane, with(first).id());
                return Some(Step::Prepare(
                    base.patch.edits().iter().chain(&*queue).cloned().collect(),
                ));
            }
            break self.lanes.iter_mut().find_map(|other| other.pop_front_if(can_run))?;
        };
        self.taken += 1;
        let mut trial = base.clone();
        trial.patch = with(&edit);
        Some(Step::Try(trial))
    }

    /// The step that lets the lane's new edits share runs, if it has any.
    fn announce(&mut self, turn: &Turn) -> Option<Step> {
        let queue = &self.lanes[turn.lane];
        queue.back().filter(|last| !self.announced.contains(&last.id()))?;
        let new = queue.iter().filter(|edit| self.announced.insert(edit.id()));
        let new = Vec::from_iter(new.cloned());
        Some(Step::Propose(Task::new(move |_, executor| Ok(executor.look_ahead(&new)?))))
    }

    /// Drops the lane's edits that will never run. After a build, those that it left out go to
    /// the back. Before one, the order is kept, so that a poor edit does not run first for being built.
    fn tidy(&mut self, turn: &Turn, base: &Patch, set_aside: &mut impl FnMut(Edit, Readiness)) {
        let (queue, mut left_out) = (&mut self.lanes[turn.lane], Vec::new());
        for edit in std::mem::take(queue) {
            match turn.executor.readiness(&edit) {
                _ if !turn.tried.is_new(&on_top(base, &edit)) => {}
                Readiness::Unprepared if self.built_for.contains_key(&turn.lane) => {
                    left_out.push(edit)
                }
                Readiness::Ready | Readiness::Unprepared => queue.push_back(edit),
                readiness => set_aside(edit, readiness),
            }
        }
        queue.extend(left_out);
    }

    fn batch(&self, turn: &Turn) -> usize {
        let grown = (self.taken / self.lanes.len() * GROWTH).clamp(FIRST_BATCH, LARGEST_BATCH);
        grown.min(turn.wanted.saturating_add(turn.wanted / 2 + SPARE))
    }
}

fn on_top(base: &Patch, edit: &Edit) -> Patch {
    let mut patch = base.clone();
    patch.put(edit.clone());
    patch
}
