//! The generational loop.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use rand::Rng;

use super::breed::breed;
use super::evaluator::Evaluator;
use super::grow::Primitives;
use super::judge::{Brood, Judge, Member};
use super::tree::Tree;
use super::{Data, Generation, Outcome, Record, Settings, StopReason};
use crate::workers::Workers;
use crate::{Archive, Error, Population, Program, objective};

/// A cell of a trace takes 8 bytes for its value, and 4 for its place in the column's order.
const CELL_BYTES: usize = 12;

type Hook<'a> = Box<dyn FnMut(&Generation<'_>) -> ControlFlow<String> + 'a>;

/// Runs a search, with limits and hooks. None of them changes the course of a run, only its end.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use bgp::regression::{Benchmark, Runner, Settings, StopReason};
/// use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
///
/// let outcome = Runner::new(Settings::preset("BP4-REPT")?)
///     .with_threads(2)
///     .with_records()
///     .with_hook(|generation| match generation.record().evaluations {
///         0..1000 => ControlFlow::Continue(()),
///         _ => ControlFlow::Break("enough".to_owned()),
///     })
///     .run(&Benchmark::named("keijzer1")?.data(), &mut Xoshiro256PlusPlus::seed_from_u64(1))?;
///
/// assert_eq!(outcome.stop_reason, StopReason::Hook("enough".to_owned()));
/// assert_eq!(outcome.records.len(), 10);
/// # Ok::<(), bgp::Error>(())
/// ```
pub struct Runner<'a> {
    settings: Settings,
    threads: usize,
    time_limit: Option<Duration>,
    memory_limit: usize,
    target_error: Option<f64>,
    keep_records: bool,
    hooks: Vec<Hook<'a>>,
}

impl<'a> Runner<'a> {
    /// A runner with one thread, no hooks, and no limit but the generations and the memory.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            threads: 1,
            time_limit: None,
            memory_limit: 2 << 30,
            target_error: None,
            keep_records: false,
            hooks: Vec::new(),
        }
    }

    /// Evaluates and models on this many threads, from 1 to 1024.
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Stops after this long. The limit is checked before each child is evaluated, and before a
    /// pool is modelled.
    pub fn with_time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Stops before a generation whose traces could take more than `bytes`, at 12 bytes for each
    /// row of each node. The default is 2 GiB.
    pub fn with_memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// Stops once the best formula's error *f* is at most `error`, which must be in [0, 1].
    pub fn with_target_error(self, error: f64) -> Self {
        Self { target_error: Some(error), ..self }
    }

    /// Keeps every generation's record in the [`Outcome`]. Without this, memory does not grow with
    /// the generations.
    pub fn with_records(self) -> Self {
        Self { keep_records: true, ..self }
    }

    /// Calls `hook` after each generation, the first included. `Break` stops the run. Hooks are
    /// called in the order that they were added.
    pub fn with_hook(
        mut self,
        hook: impl FnMut(&Generation<'_>) -> ControlFlow<String> + 'a,
    ) -> Self {
        self.hooks.push(Box::new(hook));
        self
    }

    /// Searches for a formula that fits `data`.
    pub fn run(&mut self, data: &Data, rng: &mut (impl Rng + ?Sized)) -> Result<Outcome, Error> {
        let settings = &self.settings;
        settings.check()?;
        if let Some(value) = self.target_error.filter(|error| !(0.0..=1.0).contains(error)) {
            return Err(Error::OutOfRange {
                name: "the target error",
                expected: "in [0, 1]",
                value,
            });
        }
        let started = Instant::now();
        let deadline = self.time_limit.and_then(|limit| started.checked_add(limit));
        let evaluator = Evaluator::new(&settings.operators, data);
        let judge =
            Judge { data, settings, evaluator, workers: Workers::new(self.threads)?, deadline };
        let primitives = Primitives::new(&settings.operators, data.variables.len());
        let mut state = State::new(settings)?;
        let mut records = Vec::new();

        let mut trees = primitives.first_population(settings, rng);
        let needed = state.bytes_with(&trees, data);
        if needed > self.memory_limit {
            return Err(Error::MemoryLimit { needed, limit: self.memory_limit });
        }
        loop {
            let largest = state.member_sizes().max().unwrap_or(usize::MAX);
            state.absorb(judge.judge(trees, largest, rng)?, &judge.evaluator, rng)?;
            let State { population, archive, best, .. } = &state;
            let (archive, best) =
                (archive.as_ref(), best.as_ref().expect("a brood is never empty"));
            let record = state.record(best, started);
            records.extend(self.keep_records.then(|| record.clone()));
            let view = Generation { record: &record, best, population, archive, settings, data };

            let stop_reason = match self.hooks.iter_mut().try_for_each(|hook| hook(&view)) {
                ControlFlow::Break(message) => StopReason::Hook(message),
                _ if self.target_error.is_some_and(|target| record.error <= target) => {
                    StopReason::TargetError
                }
                _ if judge.is_late() => StopReason::TimeLimit,
                _ if record.generation == settings.generations => StopReason::Generations,
                _ => {
                    trees = breed(population, archive, &primitives, settings, rng);
                    if trees.is_empty() {
                        StopReason::Exhausted
                    } else if state.bytes_with(&trees, data) > self.memory_limit {
                        StopReason::MemoryLimit
                    } else {
                        continue;
                    }
                }
            };
            let (best, front) = (view.best(), view.front());
            return Ok(Outcome { best, front, stop_reason, last: record, records });
        }
    }
}

/// What one generation hands to the next.
struct State {
    population: Population<Member>,
    archive: Option<Archive<Tree>>,
    /// Kept apart, as a ranking on several objectives may drop it.
    best: Option<Member>,
    broods: usize,
    evaluations: usize,
    failed_models: usize,
}

impl State {
    fn new(settings: &Settings) -> Result<Self, Error> {
        let capacity = settings.guidance.as_ref().and_then(|guidance| guidance.archive);
        Ok(Self {
            population: Population::new(settings.population, settings.ranking)?,
            archive: capacity.map(Archive::new).transpose()?,
            best: None,
            broods: 0,
            evaluations: 0,
            failed_models: 0,
        })
    }

    fn absorb(
        &mut self,
        brood: Brood,
        evaluator: &Evaluator<'_>,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<(), Error> {
        let Brood { members, objectives, standings, useful, failed_models } = brood;
        self.broods += 1;
        self.evaluations += members.len();
        self.failed_models += failed_models;
        let merit = |member: &Member| (member.distance, member.tree.size());
        for member in &members {
            if self.best.as_ref().is_none_or(|best| merit(member) < merit(best)) {
                self.best = Some(member.clone());
            }
        }
        if let Some(archive) = &mut self.archive {
            let extract = |(owner, node): (usize, usize)| {
                let mut subprogram = members[owner].tree.subprogram(node);
                subprogram.evaluate(evaluator);
                subprogram
            };
            archive.update(useful, extract, rng)?;
        }
        let children = members.into_iter().zip(objectives).zip(standings);
        self.population
            .admit_ranked(children.map(|((child, scores), place)| (child, scores, place)))
    }

    fn record(&self, best: &Member, started: Instant) -> Record {
        Record {
            generation: self.broods - 1,
            error: objective::error(best.distance),
            size: best.tree.size(),
            fit: best.fit.clone(),
            mean_size: self.member_sizes().sum::<usize>() as f64
                / self.population.members().len() as f64,
            archived: self.archive.as_ref().map_or(0, |archive| archive.entries().len()),
            evaluations: self.evaluations,
            failed_models: self.failed_models,
            elapsed: started.elapsed(),
        }
    }

    fn member_sizes(&self) -> impl Iterator<Item = usize> {
        self.population.members().iter().map(|member| member.tree.size())
    }

    /// The most that the traces can take once `trees` are evaluated: as if none shared a column.
    fn bytes_with(&self, trees: &[Tree], data: &Data) -> usize {
        let archived = self.archive.iter().flat_map(Archive::entries).map(|entry| entry.size);
        let nodes: usize =
            self.member_sizes().chain(trees.iter().map(Tree::size)).chain(archived).sum();
        nodes.saturating_mul(data.target.rows()).saturating_mul(CELL_BYTES)
    }
}
