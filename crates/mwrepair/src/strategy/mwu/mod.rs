//! MWRepair: single edits, a pool of the safe ones, and probes whose size a bandit picks. It is
//! Figure 6 of the paper, with the pool grown on the way as well as beforehand.
//!
//! With no pool and no probes, it is `ae`: single edits, best first.

mod agenda;
mod climb;
mod conditions;
mod learning;
mod partials;
mod pool;
mod sizer;
mod supply;
mod sweep;

use std::collections::{BTreeSet, HashMap, HashSet};

use apr_exec::{Question, TestId};
use apr_mutate::{Change, Edit, EditId, Patch, PatchId, StatementId};
use mwu_core::Draw;
use rand::{Rng, RngExt};

use super::{Lesson, Step, Strategy, Trial, Turn, Weights};
use crate::{Error, Evaluation, Readiness, SearchSettings, Space, StrategyKind, Tally};
use agenda::{Agenda, Slow, Work};
use climb::{Climb, Move};
use conditions::Rounds;
use partials::Partials;
use pool::{Member, Pool};
use sizer::Sizer;
use sweep::{Handful, Sweep};

/// After this many draws in a row that give only probes already tried, the pool is used up.
const PROBE_DRAWS: usize = 200;
/// Until this much work is done, probes that may cost a build are drawn only for want of others.
const EARLY_WORK: u64 = 10_000;
/// The share of probes that hold just an edit which opens code and an edit of that code.
const COUPLES: f64 = 1.0 / 3.0;
/// The share of probes that start from a crossover of partial repairs, if there are any.
const CROSSOVERS: f64 = 1.0 / 3.0;
/// How many likelier edits are tried in place of each edit of a passing probe.
const MOST_VARIANTS: usize = 64;
/// How much likelier an edit is to be a repair for being safe: about one in three is.
const KNOWN_SAFE: f64 = 3.0;
/// How many edits of the sweep go into a build.
const SWEEP_BATCH: usize = 400;
/// What the climb is charged for a build of its own, so that a run of partial repairs cannot starve the rest.
const COST_OF_BUILD: u64 = 1500;

/// Why a lane's trial is made.
enum Purpose<'a> {
    Single(Edit),
    /// A candidate that was cut short, with wider limits.
    SecondLook,
    Safety(Member),
    /// With the bandit's draw, unless it is a couple or comes of crossover.
    Probe(Option<Draw>),
    Sweep(Handful<'a>),
    /// An edit on top of a partial repair, which fixes these targets.
    Climb(BTreeSet<TestId>),
    /// A repair of several edits, with one exchanged for a likelier one.
    Variant,
}

pub(super) struct Mwu<'a> {
    space: Space<'a>,
    /// Whether it is not `ae`.
    combines: bool,
    agenda: Agenda<'a>,
    pool: Pool,
    /// The edits of the stored pool.
    known_safe: HashSet<EditId>,
    /// `None` until the first turn says which edits are this shard's.
    sweep: Option<Sweep<'a>>,
    partials: Option<Partials>,
    climb: Option<Climb<'a>>,
    sizer: Sizer,
    conditions: Rounds<'a>,
    suspicion: HashMap<StatementId, f64>,
    variants: Vec<Patch>,
    /// Edits that moved a target in another shard, whose safety is not known yet.
    rumoured: HashMap<PatchId, Member>,
    /// For each lane, what its trial is for and is charged to.
    in_hand: HashMap<usize, (Purpose<'a>, Work)>,
    spent: u64,
}

impl<'a> Mwu<'a> {
    pub fn new(
        space: Space<'a>,
        settings: SearchSettings,
        rng: &mut dyn Rng,
    ) -> Result<Self, Error> {
        let combines = settings.strategy == StrategyKind::Mwu;
        Ok(Self {
            space,
            combines,
            agenda: Agenda::new(space, combines),
            pool: Pool::default(),
            known_safe: HashSet::new(),
            sweep: None,
            partials: settings.archive.then(Partials::new).transpose()?,
            climb: None,
            sizer: Sizer::new(settings.policy, rng)?,
            conditions: Rounds::new(if combines && settings.conditions {
                space.suspects
            } else {
                &[]
            }),
            suspicion: space.suspects.iter().chain(space.slow_suspects).copied().collect(),
            variants: Vec::new(),
            rumoured: HashMap::new(),
            in_hand: HashMap::new(),
            spent: 0,
        })
    }

    fn take_stock(&mut self, turn: &mut Turn) -> Sweep<'a> {
        let stored =
            self.space.stored.safe.iter().filter(|edit| self.combines && self.space.allows(edit));
        let mut scored = Vec::from_iter(stored.map(|edit| (edit.clone(), self.score(edit))));
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (edit, score) in &scored {
            let member = Member::idle(edit.clone(), *score);
            self.known_safe.insert(edit.id());
            if self.pool.wants(&member) {
                self.pool.admit(member, &mut turn.rng);
            }
        }
        Sweep::new(self.space.program, scored.into_iter().filter(|(edit, _)| turn.tried.owns(edit)))
    }

    fn choose(&mut self, turn: &mut Turn) -> Option<Step> {
        let (lane, executor, tried) = (turn.lane, turn.executor, turn.tried);
        for work in self.agenda.most_owed_first() {
            let single = |edit: Edit| (edit.clone().into(), Purpose::Single(edit));
            let taken = match work {
                Work::Singles => {
                    self.take_handful(turn).or_else(|| self.agenda.take_single(lane).map(single))
                }
                Work::Climbing => match self.climb(turn) {
                    Some((Move::Try(patch), fixed)) => Some((patch, Purpose::Climb(fixed))),
                    Some((Move::Build(edits), _)) => {
                        self.agenda.begin(work);
                        self.agenda.charge(lane, work, COST_OF_BUILD);
                        return Some(self.build(lane, &edits));
                    }
                    None => None,
                },
                Work::Slow => self.agenda.take_slow(lane, executor, tried).map(|slow| match slow {
                    Slow::Single(edit) => single(edit),
                    Slow::SecondLook(patch) => (patch, Purpose::SecondLook),
                }),
                Work::Safety => self
                    .agenda
                    .take_unasked(lane, executor)
                    .map(|member| (member.edit.clone().into(), Purpose::Safety(member))),
                Work::Probes => self.draw_probe(turn),
            };
            if let Some((patch, purpose)) = taken {
                self.agenda.begin(work);
                return Some(self.hand_out(lane, (patch, purpose, work)));
            }
        }
        None
    }

    /// Also gives the targets that are fixed already.
    fn climb(&mut self, turn: &Turn) -> Option<(Move, BTreeSet<TestId>)> {
        let base = self.partials.as_ref()?.best()?;
        self.climb.take_if(|climb| climb.fixed != base.fixed);
        let climb = self.climb.get_or_insert_with(|| Climb::new(self.space, turn, base));
        Some((climb.next(turn, &base.patch)?, base.fixed.clone()))
    }

    /// The sweep goes before the single edits for as long as it is the likelier to hold a repair.
    fn take_handful(&mut self, turn: &Turn) -> Option<(Patch, Purpose<'a>)> {
        let least =
            self.agenda.next_single(turn.lane).map_or(0.0, |edit| self.score(edit) / KNOWN_SAFE);
        let is_ready = |edit: &Edit| turn.executor.readiness(edit) == Readiness::Ready;
        let may_run = |edit: &Edit| {
            turn.executor.readiness(edit).is_switchable() && !turn.tried.has(&edit.clone().into())
        };
        let sweep = self.sweep.as_mut()?;
        let handful = std::iter::from_fn(|| sweep.take(least, may_run, is_ready))
            .find(|it| !turn.tried.has(&it.patch()))?;
        Some((handful.patch(), Purpose::Sweep(handful)))
    }

    /// Lines 3 and 5 of Figure 6: the policy picks a size, and the pool gives that many edits.
    fn draw_probe(&mut self, turn: &mut Turn) -> Option<(Patch, Purpose<'a>)> {
        let (executor, tried, rng) = (turn.executor, turn.tried, &mut turn.rng);
        let is_ready = |edit: &Edit| executor.readiness(edit) == Readiness::Ready;
        let mut urn = self.pool.ready(is_ready)?;
        for attempt in 0..PROBE_DRAWS {
            urn.pairs_at_one_place = self.spent >= EARLY_WORK || attempt >= PROBE_DRAWS / 2;
            let is_whole = |patch: &Patch| patch.edits().iter().all(is_ready);
            let crosses = rng.random_bool(CROSSOVERS);
            let partials = self.partials.as_ref().filter(|_| crosses || attempt == 0);
            let (patch, draw) = match partials.and_then(|partials| partials.cross(is_whole, rng)) {
                // It is tried as it is once, and from then on with edits from the pool.
                Some(child) if child.len() >= 2 && attempt == 0 => (child, None),
                Some(child) if crosses => {
                    let size = rng.random_range(1..=3);
                    (urn.draw(child, size, rng), None)
                }
                _ => match rng.random_bool(COUPLES).then(|| urn.draw_couple(rng)).flatten() {
                    Some(couple) => (couple, None),
                    None => {
                        let (draw, size) = self.sizer.ask(rng);
                        // Another shard's probe says nothing against the size.
                        let draws = (0..tried.shard.count().min(64))
                            .map(|_| urn.draw(Patch::default(), size, rng));
                        (
                            draws.into_iter().find(|it| tried.is_new(it)).unwrap_or_default(),
                            Some(draw),
                        )
                    }
                },
            };
            if patch.len() >= 2 && tried.is_new(&patch) {
                return Some((patch, Purpose::Probe(draw)));
            }
            if let Some(draw) = draw {
                self.sizer.abandon(draw);
            }
        }
        None
    }

    fn take_variant(&mut self, turn: &Turn) -> Option<(Patch, Purpose<'a>, Work)> {
        let is_ready = |edit: &Edit| turn.executor.readiness(edit) == Readiness::Ready;
        self.variants.retain(|variant| !turn.tried.has(variant));
        let position = self.variants.iter().position(|patch| patch.edits().iter().all(is_ready))?;
        Some((self.variants.remove(position), Purpose::Variant, Work::Probes))
    }

    fn due_build(&mut self, turn: &Turn, is_idle: bool) -> Option<Step> {
        let pooled = pooled(self.sweep.as_ref(), &self.pool);
        let first = self.agenda.due_edit(turn.lane, pooled, turn.executor, is_idle)?;
        Some(self.build(turn.lane, &[first]))
    }

    fn build(&mut self, lane: usize, first: &[Edit]) -> Step {
        let base = self.partials.iter().flat_map(Partials::best).flat_map(|it| it.patch.edits());
        let climbing = base.chain(self.climb.iter().flat_map(|climb| climb.edits(lane)));
        let others = climbing.chain(pooled(self.sweep.as_ref(), &self.pool));
        Step::Prepare(self.agenda.build(lane, first, others))
    }

    fn hand_out(
        &mut self,
        lane: usize,
        (patch, purpose, work): (Patch, Purpose<'a>, Work),
    ) -> Step {
        let question = match purpose {
            // What a handful fixes in part is of no use until its edits come alone.
            Purpose::Sweep(_) if patch.len() > 1 => Question::Repair,
            Purpose::Single(_) | Purpose::Sweep(_) if self.combines => Question::Progress,
            Purpose::Climb(_) => Question::Progress,
            Purpose::Safety(_) => Question::Safety,
            Purpose::Probe(_) => Question::Both,
            _ => Question::Repair,
        };
        let patient = matches!(purpose, Purpose::SecondLook);
        let settled =
            if let Purpose::Climb(fixed) = &purpose { fixed.clone() } else { BTreeSet::new() };
        self.in_hand.insert(lane, (purpose, work));
        Step::Try(Trial { patch, question, patient, settled })
    }

    /// Code that an edit opens is as suspicious as that edit's place.
    fn suspicion_of(&self, edit: &Edit) -> f64 {
        edit.statements().next().and_then(|at| self.suspicion.get(&at)).copied().unwrap_or(0.0)
    }

    /// How likely an edit looks before any test.
    fn score(&self, edit: &Edit) -> f64 {
        self.suspicion_of(edit) * edit.prior()
    }
}

impl Strategy for Mwu<'_> {
    fn name(&self) -> &str {
        if self.combines { "mwu" } else { "ae" }
    }

    fn next(&mut self, turn: &mut Turn) -> Option<Step> {
        let (lane, tried) = (turn.lane, turn.tried);
        if self.sweep.is_none() {
            self.sweep = Some(self.take_stock(turn));
        }
        if let Some(variant) = self.take_variant(turn) {
            return Some(self.hand_out(lane, variant));
        }
        self.agenda.deal(turn);
        for edit in self.agenda.take_opened(lane, tried) {
            let score = self.score(&edit);
            self.agenda.ask_soon(lane, Member::idle(edit, score));
        }
        let is_own = |site| tried.shard.owns(self.space.program.key(site));
        let have_run_out = self.agenda.next_single(lane).is_none();
        if !turn.is_convinced
            && let Some(sites) = self.conditions.take_due(self.spent, have_run_out, is_own)
        {
            return Some(Step::LearnConditions(sites));
        }
        self.due_build(turn, false)
            .or_else(|| self.choose(turn))
            .or_else(|| self.due_build(turn, true))
    }

    fn learn(
        &mut self,
        turn: &mut Turn,
        trial: &Trial,
        found: Option<&Evaluation>,
    ) -> Result<(), Error> {
        self.learn_from(turn, trial, found.unwrap_or(&Evaluation::unbuilt()))
    }

    fn adopt(&mut self, turn: &mut Turn, edits: Vec<Edit>) {
        self.agenda.adopt(turn.lane, edits);
    }

    /// Single edits come best first, but a probe is a chance find, so its neighbours are tried.
    fn improve(&mut self, repair: &Patch) {
        for replaced in repair.edits().iter().filter(|_| repair.len() > 1) {
            let rest = || repair.edits().iter().filter(|edit| edit.id() != replaced.id()).cloned();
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
            self.variants.extend(variants);
        }
    }

    fn recall(&mut self, turn: &mut Turn, lessons: &[Lesson]) -> Result<(), Error> {
        self.recall_from(turn, lessons)
    }

    fn describe(&self, tally: &mut Tally) {
        (tally.pool, tally.probe_size) = (self.pool.len(), self.sizer.favourite());
    }

    fn weights(&self) -> Weights {
        self.sizer.weights()
    }
}

/// The safe edits that every build holds.
fn pooled<'e>(sweep: Option<&'e Sweep<'e>>, pool: &'e Pool) -> impl Iterator<Item = &'e Edit> {
    sweep.into_iter().flat_map(Sweep::edits).take(SWEEP_BATCH).chain(pool.edits())
}

/// The code that an edit inserts, if it does nothing else.
fn inserted(edit: &Edit) -> Option<&[u8]> {
    match Vec::from_iter(edit.changes())[..] {
        [Change::InsertBefore(_, code) | Change::InsertAfter(_, code)] => Some(code.as_bytes()),
        _ => None,
    }
}
