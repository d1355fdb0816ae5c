//! What the workers share: the strategy, the limits, and all that has been tried.

use std::collections::HashSet;
use std::sync::Arc;

use apr_engine::{End, Executor, Findings, News, Origin, Progress, TrialResult, Tried};
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde::Serialize;

use crate::error::Error;
use crate::settings::SearchSettings;
use crate::strategy::{Space, Step, Strategy, Turn};

/// The work spent looking for a better patch after the first, in units of a verdict's cost.
const WORK_AFTER_A_PATCH: u64 = 2500;
/// The same, while no patch so far is convincing.
const WORK_AFTER_A_DOUBTFUL_PATCH: u64 = 15_000;
/// The most that one trial counts towards those, so that a few builds do not end the search.
const MOST_WORK_OF_A_TRIAL: u64 = 500;

/// What a search has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// Distinct sets of edits that got their verdict from running a test.
    pub candidates: u64,
    /// How often this process started tests for them.
    pub runs: u64,
    /// How many candidates had several edits.
    pub probes: u64,
    /// Edits that did not build. They are not candidates.
    pub unbuilt: u64,
    /// Safe edits in the pool.
    pub pool: usize,
    /// Minimal patches that passed the tests on the way to being confirmed.
    pub passing: usize,
    /// How many candidates it took for one to pass.
    pub first_passing: Option<u64>,
    /// The probe size that the policy favours, once there has been a probe.
    pub probe_size: Option<usize>,
}

pub(super) struct State<'a> {
    pub end: Option<End>,
    pub strategy: Box<dyn Strategy + 'a>,
    findings: Arc<Findings<'a>>,
    space: Space<'a>,
    settings: SearchSettings,
    rng: Box<dyn Rng + Send + 'a>,
    tried: Tried,
    tally: Tally,
    /// How many steps workers hold, and the lanes in which that step is a new candidate.
    running: usize,
    running_new: HashSet<usize>,
    /// For each lane, whether it has found nothing to do since the last step ended.
    idle: Vec<bool>,
    work_after_a_patch: u64,
}

impl<'a> State<'a> {
    pub fn new(
        space: Space<'a>,
        settings: SearchSettings,
        strategy: Box<dyn Strategy + 'a>,
        findings: Arc<Findings<'a>>,
        rng: Box<dyn Rng + Send + 'a>,
    ) -> Self {
        Self {
            end: None,
            findings,
            strategy,
            space,
            settings,
            rng,
            tried: Tried::new(space.shard),
            tally: Tally::default(),
            running: 0,
            running_new: HashSet::new(),
            idle: Vec::new(),
            work_after_a_patch: 0,
        }
    }

    pub fn begin(&mut self, lanes: usize) {
        (self.end, self.running, self.work_after_a_patch) = (None, 0, 0);
        (self.idle, self.running_new) = (vec![false; lanes], HashSet::new());
    }

    /// Returns `None` if the lane has to wait for the others, or the search has ended.
    pub fn next_step(&mut self, lane: usize, executor: &dyn Executor) -> Option<Step> {
        let is_convinced = self.findings.is_convincing();
        let enough = if is_convinced { WORK_AFTER_A_PATCH } else { WORK_AFTER_A_DOUBTFUL_PATCH };
        if self.work_after_a_patch >= enough && !self.settings.keep_going {
            self.end = Some(End::Found);
            return None;
        }
        let is_at_limit = self.wanted() == 0;
        let (strategy, mut turn) = self.turn(lane, executor);
        let step = if is_at_limit { None } else { strategy.next(&mut turn) };
        if let Some(Step::Try(trial)) = &step
            && self.tried.insert(trial.patch.id())
        {
            self.running_new.insert(lane);
        }
        self.running += usize::from(step.is_some());
        self.idle[lane] |= step.is_none();
        if self.running == 0 && (is_at_limit || !self.idle.contains(&false)) {
            self.end = Some(if is_at_limit { End::CandidateLimit } else { End::Exhausted });
        }
        step
    }

    pub fn finish_step(&mut self) {
        self.running -= 1;
        self.idle.fill(false);
    }

    /// Takes in a lane's own trial.
    pub fn learn(
        &mut self,
        lane: usize,
        result: &TrialResult,
        executor: &dyn Executor,
    ) -> Result<(), Error> {
        if self.running_new.remove(&lane) {
            self.count(result);
        }
        self.tally.runs += result.verdict.runs;
        if self.findings.count() > 0 {
            self.work_after_a_patch += result.verdict.cost.clamp(1, MOST_WORK_OF_A_TRIAL);
        }
        self.pass_on(lane, result, executor)
    }

    /// Takes in other processes' trials, and the patches that they minimised.
    pub fn recall(&mut self, news: News, executor: &dyn Executor) -> Result<(), Error> {
        if self.tried.is_empty() && !news.results.is_empty() {
            // The earlier run has made the draws that the seed gives.
            let seed = self.rng.next_u64().wrapping_add(news.results.len() as u64);
            self.rng = Box::new(Xoshiro256PlusPlus::seed_from_u64(seed));
        }
        for (patch, effect) in news.minimal {
            self.findings.add_minimal(patch, effect);
        }
        for result in news.results {
            if self.tried.insert(result.id) && result.origin == Origin::EarlierRun {
                self.count(&result);
            }
            self.pass_on(0, &result, executor)?;
        }
        self.idle.fill(false);
        Ok(())
    }

    pub fn progress(&self) -> Progress {
        let mut progress = Progress::default();
        progress.candidates = self.tally.candidates;
        (progress.pool, progress.passing) = (self.strategy.pool_size(), self.findings.count());
        progress
    }

    pub fn tally(&self) -> Tally {
        let Progress { pool, passing, .. } = self.progress();
        Tally { pool, passing, probe_size: self.strategy.weights().favourite, ..self.tally }
    }

    /// How many more candidates the limit allows.
    fn wanted(&self) -> usize {
        let used = self.tally.candidates + self.running_new.len() as u64;
        let wanted = self.settings.max_candidates.map(|most| most.saturating_sub(used));
        wanted.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX)
    }

    fn turn<'t>(
        &'t mut self,
        lane: usize,
        executor: &'t dyn Executor,
    ) -> (&'t mut (dyn Strategy + 'a), Turn<'t>) {
        let (lanes, wanted) = (self.idle.len().max(1), self.wanted());
        let turn = Turn::new(self.space, executor, &mut self.rng, &self.tried);
        let is_convinced = self.findings.is_convincing();
        (&mut *self.strategy, Turn { lane, lanes, wanted, is_convinced, ..turn })
    }

    fn pass_on(
        &mut self,
        lane: usize,
        result: &TrialResult,
        executor: &dyn Executor,
    ) -> Result<(), Error> {
        self.findings.add(result);
        let (strategy, mut turn) = self.turn(lane, executor);
        strategy.learn(&mut turn, result)
    }

    fn count(&mut self, TrialResult { size, verdict, .. }: &TrialResult) {
        if !verdict.builds() {
            return self.tally.unbuilt += 1;
        }
        self.tally.candidates += 1;
        self.tally.probes += u64::from(*size > 1);
        if verdict.is_repair() {
            self.tally.first_passing.get_or_insert(self.tally.candidates);
        }
    }
}
