//! What the workers share: the strategy, the limits, and all that has been tried.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use apr_exec::TestId;
use apr_mutate::{Appraisal, Patch, PatchId, StatementId};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use super::findings::Findings;
use super::memory::News;
use super::{End, Space, Tally};
use crate::strategy::Tried;
use crate::{Error, Evaluation, Executor, Lesson, SearchSettings, Step, Strategy, Trial, Turn};

/// The work spent looking for a better patch after the first, as [`Evaluation::cost`] counts it.
const LINGERING: u64 = 5000;
/// The same, while every patch so far has a caveat.
const DOUBTING: u64 = 40_000;
/// How many partial patches are kept, in case the best is not confirmed.
const MOST_PARTIALS: usize = 3;

pub(super) struct State<'a> {
    pub end: Option<End>,
    pub findings: Findings,
    /// The safe patches that fix the most targets but not all, best first.
    pub partials: Vec<(Patch, BTreeSet<TestId>, Appraisal)>,
    pub strategy: Box<dyn Strategy + 'a>,
    space: Space<'a>,
    settings: SearchSettings,
    rng: Box<dyn rand::Rng + Send + 'a>,
    suspicion: HashMap<StatementId, f64>,
    tried: HashSet<PatchId>,
    tally: Tally,
    /// How many steps workers hold, and the lanes in which that step is a new candidate.
    running: usize,
    fresh: HashSet<usize>,
    /// The lanes that have found nothing to do since the last step ended.
    idle: Vec<bool>,
    spent_since_finding: u64,
}

impl<'a> State<'a> {
    pub fn new(
        space: Space<'a>,
        settings: SearchSettings,
        strategy: Box<dyn Strategy + 'a>,
        rng: Box<dyn rand::Rng + Send + 'a>,
    ) -> Self {
        Self {
            end: None,
            findings: Findings::default(),
            partials: Vec::new(),
            strategy,
            space,
            settings,
            rng,
            suspicion: space.suspects.iter().chain(space.slow_suspects).copied().collect(),
            tried: HashSet::new(),
            tally: Tally::default(),
            running: 0,
            fresh: HashSet::new(),
            idle: Vec::new(),
            spent_since_finding: 0,
        }
    }

    pub fn begin(&mut self, lanes: usize) {
        (self.end, self.running, self.spent_since_finding) = (None, 0, 0);
        (self.idle, self.fresh) = (vec![false; lanes], HashSet::new());
    }

    /// How many more candidates the limit allows.
    fn wanted(&self) -> usize {
        let used = self.tally.candidates + self.fresh.len() as u64;
        let wanted = self.settings.max_candidates.map(|most| most.saturating_sub(used));
        wanted.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX)
    }

    pub fn consult<T>(
        &mut self,
        lane: usize,
        executor: &dyn Executor,
        ask: impl FnOnce(&mut (dyn Strategy + 'a), &mut Turn) -> T,
    ) -> T {
        let mut turn = Turn {
            space: self.space,
            lane,
            lanes: self.idle.len().max(1),
            executor,
            wanted: self.wanted(),
            is_convinced: self.findings.is_convincing(),
            tried: Tried { ids: &self.tried, shard: self.settings.shard },
            rng: &mut self.rng,
        };
        ask(&mut *self.strategy, &mut turn)
    }

    /// Returns `None` if the lane has to wait for the others, or the search has ended.
    pub fn next_step(&mut self, lane: usize, executor: &dyn Executor) -> Option<Step> {
        let is_lingering = !self.findings.is_empty() && !self.settings.keep_going;
        let patience = if self.findings.is_convincing() { LINGERING } else { DOUBTING };
        if is_lingering && self.spent_since_finding >= patience {
            self.end = Some(End::Found);
            return None;
        }
        let is_at_limit = self.wanted() == 0;
        let step =
            if is_at_limit { None } else { self.consult(lane, executor, |it, turn| it.next(turn)) };
        if let Some(Step::Try(trial)) = &step
            && self.tried.insert(trial.patch.id())
        {
            self.fresh.insert(lane);
        }
        self.running += usize::from(step.is_some());
        self.idle[lane] |= step.is_none();
        if self.running == 0 && (is_at_limit || !self.idle.contains(&false)) {
            self.end = Some(if is_at_limit { End::CandidateLimit } else { End::Exhausted });
        }
        step
    }

    /// Takes in what a trial showed.
    pub fn learn(
        &mut self,
        lane: usize,
        trial: &Trial,
        found: Option<&Evaluation>,
        executor: &dyn Executor,
    ) -> Result<(), Error> {
        if self.fresh.remove(&lane) {
            self.count(trial.patch.len(), found);
        }
        found.into_iter().for_each(|found| self.note_partial(&trial.patch, found));
        let cost = found.unwrap_or(&Evaluation::unbuilt()).cost.max(1);
        self.spent_since_finding =
            if self.findings.is_empty() { 0 } else { self.spent_since_finding + cost };
        self.consult(lane, executor, |strategy, turn| strategy.learn(turn, trial, found))
    }

    fn note_partial(&mut self, patch: &Patch, found: &Evaluation) {
        let merit = |patch: &Patch, fixed: &BTreeSet<TestId>| (Reverse(fixed.len()), patch.len());
        let is_partial = found.safe == Some(true) && !found.fixes && !found.fixed.is_empty();
        let last = self.partials.get(MOST_PARTIALS - 1);
        if !is_partial
            || last.is_some_and(|last| merit(&last.0, &last.1) < merit(patch, &found.fixed))
            || self.partials.iter().any(|(known, ..)| known == patch)
        {
            return;
        }
        let appraisal = self.appraise(patch, found.disturbance);
        self.partials.push((patch.clone(), found.fixed.clone(), appraisal));
        self.partials
            .sort_by(|a, b| merit(&a.0, &a.1).cmp(&merit(&b.0, &b.1)).then(a.2.best_first(&b.2)));
        self.partials.truncate(MOST_PARTIALS);
    }

    fn count(&mut self, size: usize, found: Option<&Evaluation>) {
        let Some(found) = found else { return self.tally.unbuilt += 1 };
        self.tally.candidates += 1;
        self.tally.probes += u64::from(size > 1);
        if found.is_repair() {
            self.tally.first_passing.get_or_insert(self.tally.candidates);
        }
    }

    /// Takes in other processes' trials, and the patches that they minimised.
    pub fn recall(
        &mut self,
        (lessons, minimal): News,
        executor: &dyn Executor,
    ) -> Result<(), Error> {
        if self.tried.is_empty() && !lessons.is_empty() {
            // The draws that the seed gives have been made already.
            let seed = self.rng.next_u64().wrapping_add(lessons.len() as u64);
            self.rng = Box::new(Xoshiro256PlusPlus::seed_from_u64(seed));
        }
        minimal.into_iter().for_each(|(patch, disturbance)| self.rank(patch, disturbance));
        for Lesson { id, size, patch, found, is_own, .. } in &lessons {
            if self.tried.insert(*id) && *is_own {
                self.count(*size, found.as_ref());
            }
            if let (Some(patch), Some(found)) = (patch, found) {
                self.note_partial(patch, found);
            }
            match (patch, found.as_ref().filter(|found| found.is_repair())) {
                (Some(patch), Some(found)) if *size == 1 => {
                    self.rank(patch.clone(), found.disturbance)
                }
                (Some(patch), Some(_)) => self.findings.keep_rough(patch.clone()),
                _ => {}
            }
        }
        self.idle.fill(false);
        self.consult(0, executor, |strategy, turn| strategy.recall(turn, &lessons))
    }

    pub fn appraise(&self, patch: &Patch, disturbance: Option<f64>) -> Appraisal {
        let suspicion =
            |edit: &apr_mutate::Edit| self.suspicion.get(&edit.statements().next()?).copied();
        // Code that only an edit leads a target to is as suspicious as that edit's place.
        let inherited = patch.edits().iter().filter_map(suspicion).fold(0.0, f64::max);
        let scores =
            patch.edits().iter().map(|edit| suspicion(edit).unwrap_or(inherited) * edit.prior());
        self.space.program.appraise(patch, self.space.clues, scores.product(), disturbance)
    }

    pub fn keep(&mut self, patch: Patch, disturbance: Option<f64>) {
        self.strategy.improve(&patch);
        self.rank(patch, disturbance);
    }

    fn rank(&mut self, patch: Patch, disturbance: Option<f64>) {
        let appraisal = self.appraise(&patch, disturbance);
        self.findings.keep(patch, appraisal);
    }

    pub fn finish_step(&mut self) -> Tally {
        self.running -= 1;
        self.idle.fill(false);
        self.tally()
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally { passing: self.findings.len(), ..self.tally };
        self.strategy.describe(&mut tally);
        tally
    }
}
