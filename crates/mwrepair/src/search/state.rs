//! Choosing the next step, and learning from the last.

use std::collections::{HashMap, HashSet};

use apr_mutate::{Appraisal, Change, Edit, Patch, PatchId, StatementId};
use rand::RngExt;

use super::agenda::{Agenda, Slow, Work};
use super::findings::Findings;
use super::partials::{Partial, Partials};
use super::pool::{Effect, Member, Pool};
use super::sizer::Sizer;
use super::step::{Purpose, Step, Trial};
use super::{End, Space, Tally};
use crate::{Error, Evaluation, Executor, Readiness, SearchSettings, Strategy};

/// After this many draws in a row that give only probes already tried, the pool is used up.
const PROBE_DRAWS: usize = 200;
/// The share of probes that hold just an edit which opens code and an edit of that code.
const COUPLES: f64 = 1.0 / 3.0;
/// The work spent looking for a better patch after the first, as [`Evaluation::cost`] counts it.
const LINGERING: u64 = 5000;
/// The same, while every patch so far has a caveat.
const DOUBTING: u64 = 40_000;
/// The share of probes that start from a crossover of partial repairs, if there are any.
const CROSSOVERS: f64 = 1.0 / 3.0;
/// Conditions are first learnt after this much work, and again each time that the work has doubled.
const WORK_BEFORE_CONDITIONS: u64 = 30_000;
const SITES_FOR_CONDITIONS: usize = 16;
/// How many likelier edits are tried in place of each edit of a passing probe.
const MOST_VARIANTS: usize = 64;
/// What an edit that does not build is charged.
const UNBUILT_COST: u64 = 1000;

pub(super) struct State<'a> {
    pub end: Option<End>,
    pub findings: Findings,
    space: Space<'a>,
    settings: SearchSettings,
    agenda: Agenda<'a>,
    pool: Pool,
    partials: Partials,
    sizer: Sizer,
    rng: Box<dyn rand::Rng + Send + 'a>,
    suspicion: HashMap<StatementId, f64>,
    probed: HashSet<PatchId>,
    variants: Vec<Patch>,
    tally: Tally,
    /// Steps that workers hold, and how many of those are new candidates.
    running: usize,
    running_candidates: u64,
    /// The lanes that have found nothing to do since the last step ended.
    idle: Vec<bool>,
    spent: u64,
    spent_since_finding: u64,
    /// The suspects at which no condition has been learnt yet, and the work at which the next are due.
    unlearnt: &'a [(StatementId, f64)],
    conditions_due: u64,
}

impl<'a> State<'a> {
    pub fn new(
        space: Space<'a>,
        settings: SearchSettings,
        mut rng: Box<dyn rand::Rng + Send + 'a>,
    ) -> Result<Self, Error> {
        Ok(Self {
            end: None,
            findings: Findings::default(),
            space,
            settings,
            agenda: Agenda::new(space),
            pool: Pool::default(),
            partials: Partials::new()?,
            sizer: Sizer::new(settings.policy, &mut rng)?,
            rng,
            suspicion: space.suspects.iter().chain(space.slow_suspects).copied().collect(),
            probed: HashSet::new(),
            variants: Vec::new(),
            tally: Tally::default(),
            running: 0,
            running_candidates: 0,
            idle: Vec::new(),
            spent: 0,
            spent_since_finding: 0,
            unlearnt: if settings.strategy == Strategy::Mwu && settings.conditions {
                space.suspects
            } else {
                &[]
            },
            conditions_due: WORK_BEFORE_CONDITIONS,
        })
    }

    pub fn begin(&mut self, lanes: usize) {
        (self.end, self.running, self.running_candidates, self.spent_since_finding) =
            (None, 0, 0, 0);
        self.idle = vec![false; lanes];
        self.agenda.set_lanes(lanes);
    }

    /// Returns `None` if the lane has to wait for the others, or the search has ended.
    pub fn next_step(&mut self, lane: usize, executor: &impl Executor) -> Option<Step> {
        let is_lingering = !self.findings.is_empty() && !self.settings.keep_going;
        let is_at_limit = self
            .settings
            .max_candidates
            .is_some_and(|most| self.tally.candidates + self.running_candidates >= most);
        let patience = if self.findings.is_convincing() { LINGERING } else { DOUBTING };
        if is_lingering && self.spent_since_finding >= patience {
            self.end = Some(End::Found);
            return None;
        }
        let step = if is_at_limit { None } else { self.choose(lane, executor) };
        match &step {
            Some(step) => {
                self.running += 1;
                self.running_candidates +=
                    u64::from(matches!(step, Step::Try(trial) if trial.is_new_candidate()));
            }
            None => self.idle[lane] = true,
        }
        if self.running == 0 && (is_at_limit || !self.idle.contains(&false)) {
            self.end = Some(if is_at_limit { End::CandidateLimit } else { End::Exhausted });
        }
        step
    }

    fn choose(&mut self, lane: usize, executor: &impl Executor) -> Option<Step> {
        let is_ready = |patch: &Patch| {
            patch.edits().iter().all(|edit| executor.readiness(edit) == Readiness::Ready)
        };
        if let Some(position) = self.variants.iter().position(is_ready) {
            return Some(Step::Try(Trial {
                patch: self.variants.remove(position),
                purpose: Purpose::Variant,
                work: Work::Probes,
            }));
        }
        self.agenda.retries = !self.findings.is_convincing();
        let wanted =
            self.settings.max_candidates.map(|most| most.saturating_sub(self.tally.candidates));
        self.agenda.deal(
            lane,
            wanted.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX),
            executor,
        );
        for edit in self.agenda.take_opened(lane) {
            let score = self.score(&edit);
            self.agenda.ask_soon(
                lane,
                Member {
                    edit,
                    score,
                    effect: Effect::None,
                    fixed: 0,
                    is_slow: false,
                    opened: Vec::new(),
                },
            );
        }
        if let Some(sites) = self.due_conditions(lane) {
            return Some(Step::LearnConditions(sites));
        }
        if let Some(edits) = self.agenda.due_preparation(lane, &self.pool, executor, false) {
            return Some(Step::Prepare(edits));
        }
        for work in self.agenda.most_owed_first() {
            let single = |edit: Edit| (edit.clone().into(), Purpose::Single(edit));
            let taken = match work {
                Work::Singles => self.agenda.take_single(lane).map(single),
                Work::Slow => self.agenda.take_slow(lane, executor).map(|slow| match slow {
                    Slow::Single(edit) => single(edit),
                    Slow::SecondLook(patch) => (patch, Purpose::SecondLook),
                }),
                Work::Safety => self
                    .agenda
                    .take_unasked(lane, executor)
                    .map(|member| (member.edit.clone().into(), Purpose::Safety(member))),
                Work::Probes => self.draw_probe(executor),
            };
            if let Some((patch, purpose)) = taken {
                self.agenda.begin(work);
                return Some(Step::Try(Trial { patch, purpose, work }));
            }
        }
        self.agenda.due_preparation(lane, &self.pool, executor, true).map(Step::Prepare)
    }

    fn due_conditions(&mut self, lane: usize) -> Option<Vec<StatementId>> {
        let is_first = self.unlearnt.len() == self.space.suspects.len();
        let is_due =
            self.spent >= self.conditions_due || is_first && !self.agenda.has_singles(lane);
        if !is_due || self.unlearnt.is_empty() || self.findings.is_convincing() {
            return None;
        }
        self.conditions_due *= 2;
        let sites = self.unlearnt.split_off(..SITES_FOR_CONDITIONS.min(self.unlearnt.len()))?;
        Some(sites.iter().map(|&(site, _)| site).collect())
    }

    pub fn adopt(&mut self, lane: usize, edits: Vec<Edit>) {
        self.agenda.adopt(lane, edits);
    }

    /// Lines 3 and 5 of Figure 6: the policy picks a size, and the pool gives that many edits.
    fn draw_probe(&mut self, executor: &impl Executor) -> Option<(Patch, Purpose)> {
        let is_ready = |edit: &Edit| executor.readiness(edit) == Readiness::Ready;
        let (urn, rng) = (self.pool.ready(is_ready)?, &mut self.rng);
        for attempt in 0..PROBE_DRAWS {
            let is_whole = |patch: &Patch| patch.edits().iter().all(is_ready);
            let child = self.partials.cross(is_whole, rng);
            let (patch, draw) = match child {
                // It is tried as it is once, and from then on with edits from the pool.
                Some(child) if child.len() >= 2 && attempt == 0 => (child, None),
                Some(child) if rng.random_bool(CROSSOVERS) => {
                    let size = rng.random_range(1..=3);
                    (urn.draw(child, size, rng), None)
                }
                _ => match rng.random_bool(COUPLES).then(|| urn.draw_couple(rng)).flatten() {
                    Some(couple) => (couple, None),
                    None => {
                        let (draw, size) = self.sizer.ask(rng);
                        (urn.draw(Patch::default(), size, rng), Some(draw))
                    }
                },
            };
            if patch.len() >= 2 && self.probed.insert(patch.id()) {
                return Some((patch, Purpose::Probe(draw)));
            }
            if let Some(draw) = draw {
                self.sizer.abandon(draw);
            }
        }
        None
    }

    /// Takes in what a trial showed. Returns whether its patch is a repair.
    pub fn learn(
        &mut self,
        lane: usize,
        trial: &Trial,
        evaluation: Option<Evaluation>,
        executor: &impl Executor,
    ) -> Result<bool, Error> {
        let is_new = u64::from(trial.is_new_candidate());
        self.running_candidates -= is_new;
        *if evaluation.is_some() { &mut self.tally.candidates } else { &mut self.tally.unbuilt } +=
            is_new;
        self.tally.probes += u64::from(evaluation.is_some() && trial.patch.len() > 1) * is_new;
        let found = evaluation.unwrap_or(Evaluation {
            safe: Some(false),
            cost: UNBUILT_COST,
            ..Evaluation::default()
        });
        if found.cut_short && trial.is_new_candidate() {
            self.agenda.retry_later(lane, trial.patch.clone());
        }
        match &trial.purpose {
            Purpose::Single(edit) => {
                let is_poolable = self.settings.strategy == Strategy::Mwu
                    && executor.readiness(edit) == Readiness::Ready;
                if is_poolable && !found.fixes && !found.cut_short {
                    self.consider_for_pool(lane, trial.work, edit, &found)?;
                }
            }
            Purpose::Safety(member) if found.safe == Some(true) => self.admit(member.clone())?,
            Purpose::Probe(Some(draw)) => {
                // Lines 9 to 15.
                let safe_edits = if found.safe == Some(true) { trial.patch.len() } else { 0 };
                self.sizer.tell(*draw, safe_edits)?;
            }
            _ => {}
        }
        if trial.patch.len() > 1 && found.safe == Some(true) && !found.fixes {
            self.offer_partial(trial.patch.clone(), found.fixed)?;
        }
        let cost = found.cost.max(1);
        self.spent += cost;
        self.agenda.charge(lane, trial.work, cost);
        self.spent_since_finding =
            if self.findings.is_empty() { 0 } else { self.spent_since_finding + cost };
        Ok(found.is_repair())
    }

    fn consider_for_pool(
        &mut self,
        lane: usize,
        work: Work,
        edit: &Edit,
        found: &Evaluation,
    ) -> Result<(), Error> {
        let effect = match found {
            Evaluation { fixed: 1.., .. } => Effect::FixesOne,
            Evaluation { moved_target: true, .. } => Effect::MovesOne,
            _ => Effect::None,
        };
        // One slow edit slows every probe that holds it, so it has to show some promise.
        if work == Work::Slow && effect == Effect::None {
            return Ok(());
        }
        let member = Member {
            edit: edit.clone(),
            score: self.score(edit),
            effect,
            fixed: found.fixed,
            is_slow: work == Work::Slow,
            opened: found.opened.clone(),
        };
        match found.safe {
            Some(true) => self.admit(member)?,
            Some(false) => {}
            None if self.pool.wants(&member) => self.agenda.ask_later(lane, member),
            None => {}
        }
        Ok(())
    }

    fn offer_partial(&mut self, patch: Patch, fixed: u64) -> Result<(), Error> {
        if fixed != 0 && self.settings.archive {
            let likelihood = self.likelihood(&patch);
            self.partials.offer(Partial { patch, fixed, likelihood }, &mut self.rng)?;
        }
        Ok(())
    }

    /// Adds a safe edit to the pool, and puts up for it the edits of the code that it opens.
    fn admit(&mut self, member: Member) -> Result<(), Error> {
        self.offer_partial(member.edit.clone().into(), member.fixed)?;
        let inherited = self.suspicion_of(&member.edit);
        for &statement in &member.opened {
            self.suspicion.entry(statement).or_insert(inherited);
            self.agenda.open(statement);
        }
        self.pool.admit(member, &mut self.rng);
        Ok(())
    }

    /// Code that an edit opens is as suspicious as that edit's place.
    fn suspicion_of(&self, edit: &Edit) -> f64 {
        edit.statements().next().and_then(|at| self.suspicion.get(&at)).copied().unwrap_or(0.0)
    }

    /// How likely an edit looks before any test.
    fn score(&self, edit: &Edit) -> f64 {
        self.suspicion_of(edit) * edit.prior()
    }

    fn likelihood(&self, patch: &Patch) -> f64 {
        patch.edits().iter().map(|edit| self.score(edit)).product()
    }

    pub fn appraise(&self, patch: &Patch, disturbance: Option<f64>) -> Appraisal {
        self.space.program.appraise(patch, self.space.clues, self.likelihood(patch), disturbance)
    }

    /// Single edits come best first, but a probe is a chance find, so its neighbours are tried.
    pub fn keep(&mut self, patch: Patch, disturbance: Option<f64>) {
        for replaced in patch.edits().iter().filter(|_| patch.len() > 1) {
            let rest = || patch.edits().iter().filter(|edit| edit.id() != replaced.id()).cloned();
            // The same code a line away is as likely to pass, and the ranking can then choose.
            let (moved, others): (Vec<_>, Vec<_>) =
                self.agenda.near(replaced, &self.suspicion).into_iter().partition(|edit| {
                    inserted(edit).is_some() && inserted(edit) == inserted(replaced)
                });
            let likelier =
                others.into_iter().filter(|edit| self.score(edit) > self.score(replaced));
            let near = moved.into_iter().chain(likelier.take(MOST_VARIANTS));
            let variants: Vec<_> =
                near.filter_map(|edit| Patch::new(rest().chain([edit])).ok()).collect();
            self.variants
                .extend(variants.into_iter().filter(|variant| self.probed.insert(variant.id())));
        }
        let appraisal = self.appraise(&patch, disturbance);
        self.findings.keep(patch, appraisal);
    }

    pub fn finish_step(&mut self) -> Tally {
        self.running -= 1;
        self.idle.fill(false);
        self.tally()
    }

    pub fn tally(&self) -> Tally {
        let probe_size = (self.tally.probes > 0).then(|| self.sizer.favourite());
        Tally { pool: self.pool.len(), passing: self.findings.len(), probe_size, ..self.tally }
    }
}

/// The code that an edit inserts, if it does nothing else.
fn inserted(edit: &Edit) -> Option<&[u8]> {
    match Vec::from_iter(edit.changes())[..] {
        [Change::InsertBefore(_, code) | Change::InsertAfter(_, code)] => Some(code.as_bytes()),
        _ => None,
    }
}
