//! Trying edits in the seed's order, until enough are safe.

use std::collections::{BinaryHeap, HashSet, VecDeque};
use std::sync::{Mutex, PoisonError};

use apr_exec::stored::Journal;
use apr_exec::{Question, Shard, in_parallel};
use apr_mutate::{Edit, EditShuffle, Operator};

use super::{Entry, Record};
use crate::deal::deal;
use crate::engine::{Engine, Ground};
use crate::{End, Error, Evaluation, Event, Executor, Readiness, Tally, Trial};

/// How many edits a worker is dealt, and so builds, at least and at most.
const BATCH: std::ops::RangeInclusive<usize> = 32..=1600;
/// About one edit in this many is safe.
const DRAWS: usize = 3;
/// A shard's part of a pool is binomial. It finds this many standard deviations more than the mean,
/// so that shards which never hear of each other still make up the whole.
const MARGIN: f64 = 5.0;

/// The lowest ranks of safe edits, up to some number of them.
struct Quota {
    size: usize,
    ranks: BinaryHeap<u64>,
}

impl Quota {
    fn new(size: usize, ranks: impl Iterator<Item = u64>) -> Self {
        let mut quota = Self { size, ranks: BinaryHeap::new() };
        ranks.for_each(|rank| quota.add(rank));
        quota
    }

    fn add(&mut self, rank: u64) {
        self.ranks.push(rank);
        if self.ranks.len() > self.size {
            self.ranks.pop();
        }
    }

    fn missing(&self) -> usize {
        self.size - self.ranks.len()
    }

    /// Whether it is filled by edits that come earlier.
    fn excludes(&self, rank: u64) -> bool {
        self.missing() == 0 && self.ranks.peek().is_some_and(|last| *last < rank)
    }
}

/// All that is known of a pool's edits.
pub(super) struct Growth<'a> {
    ground: &'a Ground,
    operators: &'a [Box<dyn Operator>],
    tell: &'a (dyn Fn(Event) + Sync),
    size: usize,
    seed: u64,
    /// The shard whose edits are counted.
    counted: Shard,
    ids: HashSet<u64>,
    ranks: HashSet<u64>,
    /// The id and the rank of each safe edit.
    safe: Vec<(u64, u64)>,
    tally: Tally,
}

impl<'a> Growth<'a> {
    pub fn new(
        ground: &'a Ground,
        operators: &'a [Box<dyn Operator>],
        (size, seed): (usize, u64),
        counted: Shard,
        tell: &'a (dyn Fn(Event) + Sync),
    ) -> Self {
        let (ids, ranks, safe, tally) = Default::default();
        Self { ground, operators, tell, size, seed, counted, ids, ranks, safe, tally }
    }

    pub fn know(&mut self, outcome: &Record) {
        if self.ids.insert(outcome.id) {
            self.ranks.insert(outcome.rank);
            self.safe.extend(outcome.safe.then_some((outcome.id, outcome.rank)));
            match outcome.detail {
                _ if !self.counted.owns(outcome.id) => {}
                Entry::Unbuilt => self.tally.unbuilt += 1,
                _ => {
                    self.tally.candidates += 1;
                    self.tally.pool += usize::from(outcome.safe);
                }
            }
        }
    }

    /// A change of the source shifts the edits at other statements, so a rank may now be another's.
    pub fn distrust_ranks(&mut self) {
        self.ranks.clear();
    }

    pub fn tally(&self) -> Tally {
        self.tally
    }

    pub fn tried(&self) -> u64 {
        self.tally.candidates + self.tally.unbuilt
    }

    /// An edit that ends the process is never tried.
    fn is_untried(&self, edit: &Edit) -> bool {
        !edit.exits() && !self.ids.contains(&edit.id().as_u64())
    }

    fn shuffle(&self) -> EditShuffle {
        let Ground { program, suspects: [sites, _], .. } = self.ground;
        EditShuffle::new(program, sites.iter().map(|(at, _)| *at), self.seed)
    }

    /// How the work ended, given that other processes did it.
    pub fn end_of_shards(&self) -> End {
        let quota = Quota::new(self.size, self.safe.iter().map(|(_, rank)| *rank));
        let mut shuffle = self.shuffle();
        let untried =
            || shuffle.next(&self.ground.program, self.operators, |it| self.ranks.contains(&it));
        match std::iter::from_fn(untried).find(|(edit, _)| self.is_untried(edit)) {
            Some((_, rank)) if !quota.excludes(rank) => End::TimeLimit,
            _ if quota.missing() > 0 => End::Exhausted,
            _ => End::Done,
        }
    }

    /// Tries the edits of `shard` that the pool may need.
    pub fn grow(
        &mut self,
        shard: Shard,
        journal: &mut Journal<Entry>,
        engines: &mut [Engine],
    ) -> Result<End, Error> {
        let mean = self.size as f64 / f64::from(shard.count());
        let part = self.size.min((mean + MARGIN * (mean.sqrt() + 1.0)) as usize);
        let ranks =
            |of: Shard| self.safe.iter().filter(move |(id, _)| of.owns(*id)).map(|(_, rank)| *rank);
        let table = Mutex::new(Table {
            quotas: [Quota::new(self.size, ranks(Shard::WHOLE)), Quota::new(part, ranks(shard))],
            shuffle: Some(self.shuffle()),
            hands: vec![VecDeque::new(); engines.len()],
            dealt: HashSet::new(),
            growth: self,
            shard,
            journal,
        });
        let table = || table.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |lane: usize, engine: &mut Engine| loop {
            let Some((edit, rank)) = table().take(lane) else { return Ok(()) };
            if engine.readiness(&edit) == Readiness::Unprepared {
                let hand = table().fill(lane);
                engine.make_ready([&edit].into_iter().chain(&hand))?;
            }
            let found = match engine.readiness(&edit) {
                Readiness::Ready => {
                    engine.evaluate(&Trial::asking(edit.clone(), Question::Safety))?
                }
                _ => None,
            };
            table().record(&edit, rank, found)?;
        };
        let worked = in_parallel(engines, |lane, engine| {
            work(lane, engine).inspect_err(|_: &Error| table().clear())
        });
        worked.into_iter().collect::<Result<(), _>>()?;
        Ok(if table().quotas.iter().any(|it| it.missing() == 0) {
            End::Done
        } else {
            End::Exhausted
        })
    }
}

/// What the workers share. Edits are dealt round it, so that all keep to about the same rank.
struct Table<'t, 'a> {
    growth: &'t mut Growth<'a>,
    journal: &'t mut Journal<Entry>,
    shard: Shard,
    /// For the whole pool, and for the shard.
    quotas: [Quota; 2],
    /// `None` once no more of it is needed.
    shuffle: Option<EditShuffle>,
    hands: Vec<VecDeque<(Edit, u64)>>,
    dealt: HashSet<u64>,
}

impl Table<'_, '_> {
    fn is_needed(&self, rank: u64) -> bool {
        !self.quotas.iter().any(|quota| quota.excludes(rank))
    }

    fn draw(&mut self) -> Option<(Edit, u64)> {
        let Growth { ground, operators, ranks, .. } = &*self.growth;
        while let Some((edit, rank)) =
            self.shuffle.as_mut()?.next(&ground.program, operators, |it| ranks.contains(&it))
        {
            let id = edit.id().as_u64();
            if !self.is_needed(rank) {
                break;
            }
            if self.shard.owns(id) && self.growth.is_untried(&edit) && self.dealt.insert(id) {
                return Some((edit, rank));
            }
        }
        self.shuffle = None;
        None
    }

    fn take(&mut self, lane: usize) -> Option<(Edit, u64)> {
        let next = self.hands[lane].pop_front().or_else(|| self.draw());
        next.filter(|(_, rank)| self.is_needed(*rank))
    }

    /// Deals, and returns what the lane is to build.
    fn fill(&mut self, lane: usize) -> Vec<Edit> {
        let (lanes, missing) =
            (self.hands.len(), self.quotas.iter().map(Quota::missing).min().unwrap_or(0));
        // With the quota met, only gaps before its last edit are left.
        let wanted = if missing == 0 { usize::MAX } else { missing.saturating_mul(DRAWS) / lanes };
        let batch = wanted.clamp(*BATCH.start(), *BATCH.end());
        let mut hands = std::mem::take(&mut self.hands);
        deal(&mut hands, lane, batch, || self.draw());
        self.hands = hands;
        self.hands[lane].iter().map(|(edit, _)| edit.clone()).collect()
    }

    fn record(&mut self, edit: &Edit, rank: u64, found: Option<Evaluation>) -> Result<(), Error> {
        let program = &self.growth.ground.program;
        let detail = match found {
            Some(Evaluation { safe: Some(true), .. }) => Entry::Safe(program.save(edit)?),
            Some(Evaluation { cut_short: true, .. }) => Entry::CutShort,
            Some(_) => Entry::Unsafe,
            None => Entry::Unbuilt,
        };
        let place = edit.statements().next().map_or(0, |at| program.key(at));
        let outcome = Record {
            id: edit.id().as_u64(),
            place,
            rank,
            safe: matches!(detail, Entry::Safe(_)),
            detail,
        };
        self.journal.append(&outcome)?;
        self.growth.know(&outcome);
        self.quotas.iter_mut().filter(|_| outcome.safe).for_each(|quota| quota.add(rank));
        (self.growth.tell)(Event::Progress(self.growth.tally));
        Ok(())
    }

    /// Ends the other workers' work.
    fn clear(&mut self) {
        self.shuffle = None;
        self.hands.iter_mut().for_each(VecDeque::clear);
    }
}
