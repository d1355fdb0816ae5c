//! The stored pool: safe edits that are found once, and serve bug after bug.
//!
//! A pool of size N is the first N safe edits in its seed's [order](apr_mutate::EditShuffle), at the
//! statements that the passing tests run. It lives in the [output folder](Settings::out), where
//! [`repair`](crate::repair()) finds it.
//!
//! ```
//! use mwrepair::{Settings, pool};
//!
//! let dir = tempfile::tempdir()?;
//! std::fs::write(dir.path().join("max.c"), "int max(int a, int b) { return a > b ? a : b; }\n")?;
//! let test = "int max(int, int); int main(void) { return max(1, 2) != 2; }\n";
//! std::fs::write(dir.path().join("test_max.c"), test)?;
//!
//! let mut settings = Settings::new(dir.path(), "./test_max");
//! settings.project.build = Some("cc -o test_max test_max.c max.c".into());
//! settings.out = Some(dir.path().join("out"));
//! let built = pool::build(&settings, pool::Goal { size: Some(3), seed: Some(1) }, &|_event| {})?;
//! assert_eq!(built.stats.safe, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod basis;
mod drift;
mod grow;
mod recheck;
mod stats;
mod stored;

use std::path::Path;
use std::time::Instant;

use apr_exec::Shard;
use apr_exec::stored::{Journal, Scope, Store};
use apr_mutate::SavedEdit;
use serde::{Deserialize, Serialize};

use crate::engine::{Failures, Ground};
use crate::inputs::Inputs;
use crate::{End, Error, Event, Settings, cluster, out};
use basis::Basis;
use drift::Drift;
use grow::Growth;
pub use recheck::Rechecked;
pub use stats::{Stats, stats};
pub(crate) use stored::{open_for_repair, stored};

pub(crate) const NAME: &str = "pool";
const DEFAULT_SIZE: usize = 10_000;

/// The detail of a stored outcome, whose `id` is the edit's and whose `place` is its statement's key.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Safe(SavedEdit),
    Unsafe,
    /// A limit ended a test, which may have been only slow.
    CutShort,
    /// It does not compile, or not behind a switch.
    Unbuilt,
}

type Record = apr_exec::stored::Record<Entry>;

/// Which pool to build. What is left open is as in the stored pool.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    /// How many safe edits it holds. For a new pool, the default is 10,000.
    pub size: Option<usize>,
    /// Fixes the order of the edits. For a new pool, the default is 0.
    pub seed: Option<u64>,
}

/// What [`build`] or [`update`] did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Built {
    /// The pool afterwards. For a shard, only what it has seen.
    #[serde(flatten)]
    pub stats: Stats,
    /// [`End::Done`] if the pool, or the shard's part of it, has its size.
    pub end: End,
    /// How many edits were tried for the first time.
    pub new: u64,
    /// What became of the edits that it held.
    #[serde(flatten)]
    pub rechecked: Rechecked,
    /// Wall time.
    pub seconds: f64,
}

/// Builds the pool up to its size or the time limit. No test has to fail, and those that do are left out.
///
/// It goes on from all that is stored: it merges the shards' files, and [`update`]s a pool that is
/// out of date. A [shard](crate::SearchSettings::shard) writes only a file of its own.
pub fn build(
    settings: &Settings,
    goal: Goal,
    tell: &(dyn Fn(Event) + Sync),
) -> Result<Built, Error> {
    Builder::open(settings, goal, tell)?.run(false)
}

/// Rechecks the edits that new tests or changed source can affect, and replaces those that are lost.
pub fn update(
    settings: &Settings,
    goal: Goal,
    tell: &(dyn Fn(Event) + Sync),
) -> Result<Built, Error> {
    let out = settings.out.as_deref().ok_or(Error::NoFolder)?;
    if !Store::exists(out, NAME)? {
        return Err(Error::NoPool(out.into()));
    }
    Builder::open(settings, goal, tell)?.run(goal.size.is_none())
}

/// Opens the store to write, and merges the shards' files into it.
fn open_merged(out: &Path) -> Result<(Store, Vec<std::path::PathBuf>), Error> {
    let mut store = Store::open(out, NAME)?;
    let strangers = store.merge()?;
    Ok((store, strangers))
}

struct Builder<'a> {
    settings: &'a Settings,
    tell: &'a (dyn Fn(Event) + Sync),
    out: &'a Path,
    started: Instant,
    /// It is not one of several shards, and so writes the store.
    is_whole: bool,
    /// A shard has one only if it was there before, and does not write it.
    store: Option<Store>,
    old: Option<(Scope, Basis)>,
    inputs: Inputs,
    scope: Scope,
    size: usize,
    seed: u64,
}

impl<'a> Builder<'a> {
    fn open(
        settings: &'a Settings,
        goal: Goal,
        tell: &'a (dyn Fn(Event) + Sync),
    ) -> Result<Self, Error> {
        let (out, started) = (settings.out.as_deref().ok_or(Error::NoFolder)?, Instant::now());
        settings.project.stop.set_deadline(started.checked_add(settings.time_limit));
        out::prepare(out)?;
        let is_whole = settings.search.shard == Shard::WHOLE;
        let store = if is_whole {
            let (mut store, strangers) = open_merged(out)?;
            store.claim()?;
            out::name_strangers(&strangers, tell);
            Some(store)
        } else {
            Store::read(out, NAME)?
        };
        let old = store.as_ref().map(|store| Basis::read(store, out)).transpose()?.flatten();
        let stored = old.as_ref().map(|(_, basis)| basis);
        let seed = goal.seed.or(stored.map(|basis| basis.seed)).unwrap_or(0);
        let size = goal.size.or(stored.map(|basis| basis.size)).unwrap_or(DEFAULT_SIZE).max(1);
        if let Some(basis) =
            stored.filter(|it| (it.seed, it.operators) != (seed, settings.operators))
        {
            let operators = format!("{:?}", basis.operators).to_lowercase();
            return Err(Error::OtherPool(format!(
                "seed {} and the operators `{operators}`",
                basis.seed
            )));
        }
        let inputs = Inputs::read(settings)?;
        let scope = inputs.scope(settings, seed);
        if !is_whole && old.as_ref().is_some_and(|(stored, _)| *stored != scope) {
            return Err(Error::StalePool);
        }
        Ok(Self { settings, tell, out, started, is_whole, store, old, inputs, scope, size, seed })
    }

    /// If it `only_replaces`, the pool ends no larger than it was.
    fn run(mut self, only_replaces: bool) -> Result<Built, Error> {
        let stats = Stats::default();
        let mut built =
            Built { stats, end: End::Done, new: 0, rechecked: Rechecked::default(), seconds: 0.0 };
        match self.work(only_replaces, &mut built) {
            Err(error) if error.is_stop() => built.end = End::of_stop(self.settings),
            worked => worked?,
        }
        if let Some(store) = self.store.as_ref().filter(|_| self.is_whole) {
            built.stats = Stats::of(store, self.out)?.unwrap_or_default();
        }
        Ok(Built { seconds: self.started.elapsed().as_secs_f64(), ..built })
    }

    fn work(&mut self, only_replaces: bool, built: &mut Built) -> Result<(), Error> {
        let Self { settings, tell, out, is_whole, scope, seed, .. } = *self;
        let shard = settings.search.shard;
        let (ground, mut benches) = Ground::lay(settings, Failures::Ignored, tell)?;
        let mut engines = ground.engines(&mut benches);
        let mut basis = Basis {
            size: self.size,
            is_from_shards: !is_whole,
            seed,
            operators: settings.operators,
            ..Basis::of(&ground, &self.inputs)
        };
        let mut size = self.size;
        if let Some(store) = self.store.as_mut().filter(|_| is_whole) {
            let mut revision = recheck::Revision::default();
            if let Some((_, old)) = &self.old {
                tell(Event::Stage("rechecking the pool"));
                let drift = Drift::between(old, &basis);
                basis.is_exact = old.is_exact && drift.only_adds_tests();
                // It is stored all at once, so a time limit would undo it on every run.
                settings.project.stop.set_deadline(None);
                revision = recheck::recheck(store, &drift, &mut engines)?;
                settings.project.stop.set_deadline(self.started.checked_add(settings.time_limit));
                if only_replaces {
                    size = size.min(revision.tally.held.max(old.refill).max(1));
                    basis.refill = size;
                }
            }
            store.revise((scope, &basis.note()), &revision.forgotten, &revision.evicted)?;
            store.merge()?;
            built.rechecked = revision.tally;
        }

        tell(Event::Stage("building the pool"));
        // A shard that finds a pool in place leaves the note to it.
        let is_known = self.store.is_some() && (is_whole || self.old.is_some());
        let mut journal = Journal::open(
            out,
            NAME,
            scope,
            shard,
            &if is_known { String::new() } else { basis.note() },
        )?;
        let operators = settings.operators.list();
        let mut growth = Growth::new(&ground, &operators, (size, seed), shard, tell);
        if let Some(store) = &self.store {
            store.each(None, |outcome| growth.know(&outcome))?;
        }
        journal.read(|outcome| growth.know(&outcome))?;
        if !basis.is_exact && !only_replaces {
            growth.distrust_ranks();
        }
        let before = growth.tried();
        let grown = self.grow(&mut growth, &mut journal, &mut engines);
        built.new = growth.tried() - before;
        built.stats = Stats::of_shard(&basis, &growth);
        if let Some(store) = self.store.as_mut().filter(|_| is_whole) {
            store.merge()?;
            journal.remove()?;
        }
        built.end = grown?;
        Ok(())
    }

    fn grow(
        &self,
        growth: &mut Growth,
        journal: &mut Journal<Entry>,
        engines: &mut [crate::engine::Engine],
    ) -> Result<End, Error> {
        let Self { settings, tell, out, .. } = *self;
        let Some(array) = &settings.slurm else {
            return growth.grow(settings.search.shard, journal, engines);
        };
        let tasks = cluster::delegate((array, out), settings, tell, |_| {
            journal.read(|outcome| growth.know(&outcome))?;
            tell(Event::Progress(growth.tally()));
            Ok(false)
        })?;
        for (shard, _) in tasks.iter().filter(|(_, status)| status.is_none()) {
            tell(Event::Note(format!(
                "task {} did not come to its end, so its work goes on here",
                shard.number()
            )));
            growth.grow(*shard, journal, engines)?;
        }
        Ok(growth.end_of_shards())
    }
}
