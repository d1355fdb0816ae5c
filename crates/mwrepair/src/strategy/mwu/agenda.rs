//! The work that is waiting, and whose turn it is.
//!
//! Each worker has a *lane* of edits, so that what it builds into its image is its own to run.

use std::collections::{HashMap, HashSet, VecDeque};

use apr_mutate::{Edit, Patch, StatementId};

use super::pool::{Effect, Member};
use super::supply::{Supply, batch_after};
use crate::deal::deal;
use crate::{Executor, Readiness, Space, Tried, Turn};

const SLOW_BATCH: usize = 64;
/// How many edits of each kind may wait in a lane for their safety to be asked.
const MOST_UNASKED: usize = 256;
/// How many edits are put up at a statement that another edit opens, and near one that repairs.
const OPENED_EDITS: usize = 64;
const NEAR_EDITS: usize = 512;
/// How many statements on each side count as near.
const NEARBY: usize = 2;
/// The work after which it pays to build again for the sake of the pool.
const WORK_BETWEEN_BUILDS: u64 = 20_000;

/// The kinds of work, which take turns by their counted cost and never by the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Work {
    Singles,
    /// Single edits on top of a partial repair.
    Climbing,
    /// Edits of start-up code, edits that need a build, and second looks.
    Slow,
    Safety,
    Probes,
}

impl Work {
    const ALL: [Self; 5] = [Self::Singles, Self::Climbing, Self::Slow, Self::Safety, Self::Probes];

    /// The work that singles do before its first turn. Many bugs fall to one of the first few, and
    /// a first turn at climbing or slow work may take seconds.
    fn delay(self) -> u64 {
        match self {
            Self::Singles => 0,
            Self::Safety | Self::Probes => 1000,
            Self::Climbing => 2000,
            Self::Slow => 4000,
        }
    }

    /// Singles get a half of the work, probes a quarter, and the others an eighth each. Climbing
    /// gets as much as singles do, once there is a partial repair.
    fn price(self) -> u64 {
        match self {
            Self::Singles | Self::Climbing => 1,
            Self::Probes => 2,
            Self::Slow | Self::Safety => 4,
        }
    }
}

pub(super) enum Slow {
    Single(Edit),
    SecondLook(Patch),
}

#[derive(Default)]
struct Lane {
    singles: VecDeque<Edit>,
    slow: VecDeque<Edit>,
    needing_builds: VecDeque<Edit>,
    doubtful: VecDeque<Edit>,
    cut_short: VecDeque<Patch>,
    /// Edits whose safety is to be asked: the promising ones, then the rest.
    unasked: [VecDeque<Member>; 2],
    /// How many singles it has taken.
    taken: usize,
    spent_since_build: u64,
    slow_turns: usize,
}

pub(super) struct Agenda<'a> {
    space: Space<'a>,
    singles: Supply<'a>,
    slow: Supply<'a>,
    lanes: Vec<Lane>,
    opened: HashSet<StatementId>,
    unvisited: VecDeque<StatementId>,
    spent: [u64; Work::ALL.len()],
    /// Whether edits that were cut short get their second look now.
    retries: bool,
}

impl<'a> Agenda<'a> {
    pub fn new(space: Space<'a>, uses_stored: bool) -> Self {
        Self {
            space,
            singles: Supply::new(space, space.suspects, uses_stored),
            slow: Supply::new(space, space.slow_suspects, uses_stored),
            lanes: Vec::new(),
            opened: HashSet::new(),
            unvisited: VecDeque::new(),
            spent: Work::ALL.map(Work::delay),
            retries: true,
        }
    }

    pub fn set_lanes(&mut self, count: usize) {
        let dropped = self.lanes.split_off(count.max(1).min(self.lanes.len()));
        self.lanes.resize_with(count.max(1), Lane::default);
        for mut lane in dropped {
            self.lanes[0].singles.append(&mut lane.singles);
            self.lanes[0].slow.append(&mut lane.slow);
            self.lanes[0].needing_builds.append(&mut lane.needing_builds);
            self.lanes[0].doubtful.append(&mut lane.doubtful);
            self.lanes[0].cut_short.append(&mut lane.cut_short);
        }
    }

    /// Brings an edit that the lane can run to its front or, if it has none, refills it for a build.
    pub fn deal(&mut self, turn: &Turn) {
        let Turn { lane, executor, wanted, tried, .. } = *turn;
        self.set_lanes(turn.lanes);
        self.retries = !turn.is_convinced;
        let is_new = |edit: &Edit| !tried.has(&edit.clone().into());
        let is_due = |edit: &Edit| tried.is_new(&edit.clone().into());
        let is_ready = |edit: &Edit| executor.readiness(edit) == Readiness::Ready && is_new(edit);
        // The compiler will refuse some.
        let batch =
            batch_after(self.lanes[lane].taken).min(wanted.saturating_add(wanted / 2 + SLOW_BATCH));
        while !self.lanes[lane].singles.front().is_some_and(is_ready) {
            let Lane { singles, needing_builds, doubtful, .. } = &mut self.lanes[lane];
            let mut unprepared = Vec::new();
            for edit in std::mem::take(singles).into_iter().filter(is_new) {
                match executor.readiness(&edit) {
                    Readiness::Ready => singles.push_back(edit),
                    Readiness::Unprepared => unprepared.push(edit),
                    Readiness::NeedsBuild => needing_builds.push_back(edit),
                    Readiness::Doubtful => doubtful.push_back(edit),
                    Readiness::Invalid => {}
                }
            }
            let has_ready = !singles.is_empty();
            singles.extend(unprepared);
            let hands = self.lanes.iter_mut().map(|it| &mut it.singles);
            if has_ready || !deal(hands, lane, batch, || self.singles.next(is_due)) {
                break;
            }
        }
        if self.lanes[lane].slow.is_empty() {
            let hands = self.lanes.iter_mut().map(|it| &mut it.slow);
            deal(hands, lane, SLOW_BATCH, || self.slow.next(is_due));
        }
        if self.lanes[lane].singles.is_empty() {
            let taken = self
                .lanes
                .iter_mut()
                .find_map(|other| other.singles.pop_front_if(|edit| is_ready(edit)));
            self.lanes[lane].singles.extend(taken);
        }
    }

    /// The edit for whose sake the lane should build now, if any. `is_idle` says that it has nothing else to do.
    pub fn due_edit<'e>(
        &'e mut self,
        lane: usize,
        pooled: impl Iterator<Item = &'e Edit>,
        executor: &dyn Executor,
        is_idle: bool,
    ) -> Option<Edit> {
        let is_unprepared = |edit: &&Edit| executor.readiness(edit) == Readiness::Unprepared;
        let Lane { singles, spent_since_build, .. } = &mut self.lanes[lane];
        let interval = WORK_BETWEEN_BUILDS / if singles.is_empty() { 10 } else { 1 };
        match singles.front().filter(is_unprepared) {
            None if is_idle || *spent_since_build >= interval => {
                *spent_since_build = 0;
                self.waiting(lane).chain(pooled).find(is_unprepared).cloned()
            }
            first => first.cloned(),
        }
    }

    /// What goes into the lane's next build: `first`, its own edits, and `pooled`.
    pub fn build<'e>(
        &'e mut self,
        lane: usize,
        first: &'e [Edit],
        pooled: impl Iterator<Item = &'e Edit>,
    ) -> Vec<Edit> {
        self.lanes[lane].spent_since_build = 0;
        let mut seen = HashSet::new();
        let own = self.lanes[lane].singles.iter().chain(self.waiting(lane));
        let edits = first.iter().chain(own).chain(pooled);
        edits.filter(|edit| seen.insert(edit.id())).cloned().collect()
    }

    fn waiting(&self, lane: usize) -> impl Iterator<Item = &Edit> {
        let Lane { slow, cut_short, unasked, .. } = &self.lanes[lane];
        let retried = cut_short.iter().take(if self.retries { SLOW_BATCH } else { 0 });
        let unasked = unasked.iter().flatten().map(|member| &member.edit);
        slow.iter().take(SLOW_BATCH).chain(retried.flat_map(Patch::edits)).chain(unasked)
    }

    pub fn most_owed_first(&self) -> [Work; Work::ALL.len()] {
        let mut order = Work::ALL;
        order.sort_by_key(|work| self.spent[*work as usize]);
        order
    }

    /// Work that was passed over had nothing to do, and saves up no credit for that.
    pub fn begin(&mut self, work: Work) {
        let now = self.spent[work as usize];
        self.spent.iter_mut().for_each(|spent| *spent = now.max(*spent));
    }

    pub fn charge(&mut self, lane: usize, work: Work, cost: u64) {
        self.spent[work as usize] += cost * work.price();
        self.lanes[lane].spent_since_build += cost;
    }

    /// Puts the edits that are new at the front of a lane.
    pub fn adopt(&mut self, lane: usize, mut edits: Vec<Edit>) {
        edits.retain(|edit| self.singles.claim(edit));
        edits.into_iter().rev().for_each(|edit| self.lanes[lane].singles.push_front(edit));
    }

    pub fn next_single(&self, lane: usize) -> Option<&Edit> {
        self.lanes[lane].singles.front()
    }

    pub fn take_single(&mut self, lane: usize) -> Option<Edit> {
        let lane = &mut self.lanes[lane];
        lane.singles.pop_front().inspect(|_| lane.taken += 1)
    }

    /// The three kinds of slow work take turns.
    pub fn take_slow(
        &mut self,
        lane: usize,
        executor: &dyn Executor,
        tried: Tried,
    ) -> Option<Slow> {
        let lane = &mut self.lanes[lane];
        while lane.slow.pop_front_if(|edit| tried.has(&edit.clone().into())).is_some() {}
        let is_runnable = |edit: &Edit| executor.readiness(edit) != Readiness::Unprepared;
        let is_due = |patch: &mut Patch| self.retries && patch.edits().iter().all(is_runnable);
        lane.slow_turns += 1;
        (lane.slow_turns..lane.slow_turns + 3).find_map(|turn| match turn % 3 {
            0 => lane.slow.pop_front_if(|edit| is_runnable(edit)).map(Slow::Single),
            1 => {
                let doubtful = || lane.doubtful.pop_front_if(|_| lane.singles.is_empty());
                lane.needing_builds.pop_front().or_else(doubtful).map(Slow::Single)
            }
            _ => lane.cut_short.pop_front_if(is_due).map(Slow::SecondLook),
        })
    }

    pub fn take_unasked(&mut self, lane: usize, executor: &dyn Executor) -> Option<Member> {
        self.lanes[lane].unasked.iter_mut().find_map(|queue| {
            queue.retain(|member| executor.readiness(&member.edit).is_switchable());
            let position = queue
                .iter()
                .position(|member| executor.readiness(&member.edit) == Readiness::Ready)?;
            queue.remove(position)
        })
    }

    pub fn retry_later(&mut self, lane: usize, patch: Patch) {
        self.lanes[lane].cut_short.push_back(patch);
    }

    /// Singles come best first, so a full queue drops the newcomer, unless it fixes a target.
    pub fn ask_later(&mut self, lane: usize, member: Member) {
        let queue = &mut self.lanes[lane].unasked[usize::from(member.effect == Effect::None)];
        if member.effect == Effect::FixesOne {
            queue.push_front(member);
        } else if queue.len() < MOST_UNASKED {
            queue.push_back(member);
        }
    }

    pub fn ask_soon(&mut self, lane: usize, member: Member) {
        self.lanes[lane].unasked[0].push_back(member);
    }

    /// Notes a statement that only an edit leads a target to.
    pub fn open(&mut self, statement: StatementId) {
        if self.opened.insert(statement) {
            self.unvisited.push_back(statement);
        }
    }

    /// The likeliest edits of the next opened statement, if the lane has room to ask about them.
    pub fn take_opened(&mut self, lane: usize, tried: Tried) -> Vec<Edit> {
        let has_room = self.lanes[lane].unasked[0].len() <= MOST_UNASKED;
        while let Some(statement) = self.unvisited.pop_front_if(|_| has_room) {
            let mut edits = self.best_edits(&[(statement, 1.0)], OPENED_EDITS);
            edits.retain(|edit| tried.is_new(&edit.clone().into()));
            if !edits.is_empty() {
                return edits;
            }
        }
        Vec::new()
    }

    /// The likeliest edits at and beside the place of `edit`.
    pub fn near(&self, edit: &Edit, suspicion: &HashMap<StatementId, f64>) -> Vec<Edit> {
        let place = edit.statements().next().map_or(0, StatementId::index);
        let nearby =
            self.space.program.statements().skip(place.saturating_sub(NEARBY)).take(2 * NEARBY + 1);
        let ranked = nearby.filter_map(|at| Some((at, *suspicion.get(&at)?)));
        self.best_edits(&Vec::from_iter(ranked), NEAR_EDITS)
    }

    fn best_edits(&self, ranked: &[(StatementId, f64)], count: usize) -> Vec<Edit> {
        let mut supply = Supply::new(self.space, ranked, false);
        std::iter::from_fn(|| supply.next(|_| true)).take(count).collect()
    }
}
