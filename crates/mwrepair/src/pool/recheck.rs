//! Testing again the safe edits that a change puts in doubt, on only the tests that can notice.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use apr_exec::stored::Store;
use apr_exec::{Question, TestId, in_parallel};
use apr_mutate::{Edit, Patch, Restorer};
use serde::Serialize;

use super::drift::Drift;
use super::{Entry, Record};
use crate::engine::Engine;
use crate::{Error, Executor, Readiness, Trial};

/// How many edits share a build.
const BATCH: usize = 6400;
/// How many edits share a run after a change of source. Few are affected, and safe edits mostly stay
/// safe together. A run that fails is made again in halves, and the next company is smaller.
const COMPANY: RangeInclusive<usize> = 8..=256;

/// What became of the edits that a pool held.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Rechecked {
    /// How many safe edits were stored.
    pub held: usize,
    /// Of those, how many were of code that is gone or no longer tested.
    pub dropped: usize,
    /// How many were tested again.
    pub rechecked: usize,
    /// How many of these failed.
    pub evicted: usize,
}

#[derive(Default)]
pub(super) struct Revision {
    pub forgotten: Vec<u64>,
    pub evicted: Vec<Record>,
    pub tally: Rechecked,
}

struct Doubt {
    edit: Edit,
    /// What is stored if it fails.
    eviction: Record,
    tests: Vec<TestId>,
    is_alone: bool,
}

pub(super) fn recheck(
    store: &Store,
    drift: &Drift,
    engines: &mut [Engine],
) -> Result<Revision, Error> {
    let ground = engines[0].ground;
    let (restorer, passing) = (Restorer::new(&ground.program), ground.baseline.passing());
    let sites =
        HashSet::<u64>::from_iter(ground.suspects[0].iter().map(|(at, _)| ground.program.key(*at)));
    let (mut revision, mut doubts) = (Revision::default(), Vec::new());
    store.each(None, |outcome: Record| {
        let Entry::Safe(saved) = &outcome.detail else {
            let is_void = |it: &HashSet<u64>| it.contains(&outcome.place);
            if is_void(&drift.changed)
                || is_void(&drift.released)
                || !sites.contains(&outcome.place)
            {
                revision.forgotten.push(outcome.id);
            }
            return;
        };
        revision.tally.held += 1;
        let Some(edit) = restorer.restore(saved).filter(|_| sites.contains(&outcome.place)) else {
            revision.tally.dropped += 1;
            return revision.forgotten.push(outcome.id);
        };
        let is_near = saved.statements().any(|key| drift.changed.contains(&key));
        let mut tests = ground.reach(&edit.clone().into()).unwrap_or_else(|| passing.clone());
        tests.retain(|test| is_near || drift.fresh.contains(test) || drift.doubted.contains(test));
        let is_alone = !is_near && !tests.iter().any(|test| drift.doubted.contains(test));
        if !tests.is_empty() {
            let eviction = Record { safe: false, detail: Entry::Unsafe, ..outcome };
            doubts.push(Doubt { edit, eviction, tests, is_alone });
        }
    })?;

    // Edits that need about as many tests keep each other company.
    doubts.sort_by_key(|doubt| (doubt.is_alone, doubt.tests.len().ilog2(), doubt.eviction.rank));
    let lanes = engines.len();
    let failed = in_parallel(engines, |lane, engine| {
        let (own, mut failed) =
            (Vec::from_iter(doubts.iter().skip(lane).step_by(lanes)), Vec::new());
        own.chunks(BATCH).try_for_each(|batch| check_batch(engine, batch.to_vec(), &mut failed))?;
        Ok(failed)
    });
    revision.evicted = failed.into_iter().collect::<Result<Vec<_>, Error>>()?.concat();
    (revision.tally.rechecked, revision.tally.evicted) = (doubts.len(), revision.evicted.len());
    Ok(revision)
}

fn check_batch(
    engine: &mut Engine,
    mut waiting: Vec<&Doubt>,
    failed: &mut Vec<Record>,
) -> Result<(), Error> {
    let mut size = *COMPANY.start();
    while let Some(first) = waiting.first() {
        if !engine.make_ready(waiting.iter().map(|doubt| &doubt.edit))? {
            failed.push(Record { detail: Entry::Unbuilt, ..first.eviction.clone() });
            waiting.remove(0);
            continue;
        }
        let mut company: Vec<&Doubt> = Vec::new();
        waiting.retain(|doubt| {
            let is_apart =
                |other: &&Doubt| !other.is_alone && other.edit.is_apart_from(&doubt.edit);
            let joins = company.is_empty()
                || company.len() < size
                    && !doubt.is_alone
                    && company.iter().all(is_apart)
                    && engine.readiness(&doubt.edit) == Readiness::Ready;
            company.extend(joins.then_some(*doubt));
            !joins
        });
        let next = if check(engine, &company, failed)? { size + size / 4 } else { size * 2 / 3 };
        size = next.clamp(*COMPANY.start(), *COMPANY.end());
    }
    Ok(())
}

/// Returns whether they are safe together.
fn check(engine: &mut Engine, company: &[&Doubt], failed: &mut Vec<Record>) -> Result<bool, Error> {
    let patch = Patch::new(company.iter().map(|doubt| doubt.edit.clone())).unwrap_or_default();
    let tests = BTreeSet::from_iter(company.iter().flat_map(|doubt| doubt.tests.iter().copied()));
    let found =
        engine.evaluate_on(Some(Vec::from_iter(tests)), &Trial::asking(patch, Question::Safety))?;
    match company {
        _ if found.as_ref().is_some_and(|found| found.safe == Some(true)) => return Ok(true),
        [only] if found.is_some_and(|found| found.cut_short) => {
            failed.push(Record { detail: Entry::CutShort, ..only.eviction.clone() })
        }
        [only] => failed.push(only.eviction.clone()),
        _ => company
            .chunks(company.len().div_ceil(2))
            .try_for_each(|half| check(engine, half, failed).map(drop))?,
    }
    Ok(false)
}
