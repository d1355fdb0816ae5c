//! Running a search.

mod adopt;
mod behaviour;
mod breed;
mod checkpoint;
mod choose;
mod diagnosis;
mod fit;
mod form;
mod length;
mod member;
mod noise;
mod pattern;
mod probes;
mod propose;
mod report;
mod rows;
mod settings;
mod short;
mod simple;
mod snap;
mod state;
mod tape;
mod template;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use ndarray::{Array1, ArrayView1, ArrayView2};
use rand::Rng;

use super::Expression;
use crate::Error;
use crate::regression::StopReason;
use crate::workers::Workers;
pub use checkpoint::Checkpoint;
pub use diagnosis::{Answer, Diagnosis, Estimate, Noise};
pub use report::{Generation, Outcome, Record, Scored};
pub use rows::SCORED_ROWS;
use rows::Source;
pub use settings::Settings;
use state::Evolution;
pub use template::Template;

/// The generations that a search runs for if it is given no limit.
pub const DEFAULT_GENERATIONS: usize = 500;

/// Once a formula is exact, a shorter one is sought for this many generations.
const PATIENCE_WHEN_EXACT: usize = 200;

/// The share of a time limit that is left for finishing the chosen formula.
const FINISHING: f64 = 0.04;

/// On large data it takes longer: about this many seconds for each row that is scored.
const FINISHING_PER_ROW: f64 = 7e-6;

type Hook<'a> = Box<dyn FnMut(&Generation<'_>) -> ControlFlow<String> + 'a>;

/// Searches for a formula, with limits and hooks. None of them changes the course of a search, only
/// its end.
///
/// ```
/// use bgp::symbolic::{Search, Settings};
/// use ndarray::Array;
/// use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
///
/// let inputs = Array::from_shape_fn((40, 2), |(row, column)| (row * (7 + 4 * column) % 41) as f64 / 10.0);
/// let target = inputs.map_axis(ndarray::Axis(1), |x| 2.5 * x[0] * x[1].sin());
///
/// let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
/// let outcome = Search::new(Settings::default()).fit(inputs.view(), target.view(), &mut rng)?;
/// assert_eq!(outcome.best.expression.size(), 6);
/// assert!((outcome.best.expression.predict(inputs.view())? - target).abs().sum() < 1e-9);
/// # Ok::<(), bgp::Error>(())
/// ```
pub struct Search<'a> {
    settings: Settings,
    known: Vec<Expression>,
    weights: Option<Array1<f64>>,
    threads: usize,
    generations: Option<usize>,
    time_limit: Option<Duration>,
    patience: usize,
    target_error: Option<f64>,
    hooks: Vec<Hook<'a>>,
}

impl<'a> Search<'a> {
    /// A search on one thread. Given neither generations nor a time limit, it runs 500 generations.
    /// It ends sooner if it has an exact formula and stops finding shorter ones.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            known: Vec::new(),
            weights: None,
            threads: 1,
            generations: None,
            time_limit: None,
            patience: usize::MAX,
            target_error: None,
            hooks: Vec::new(),
        }
    }

    /// Starts from a formula that is known or suspected, besides starting from nothing. Its
    /// constants and exponents are fitted, and it is chosen over a slightly shorter formula that fits
    /// no better. It must keep to the size limit. To keep a form whatever the fit, use a [`Template`].
    pub fn with_known(mut self, expression: Expression) -> Self {
        self.known.push(expression);
        self
    }

    /// Gives each row a weight: 1/σ² for an uncertainty σ. Only their ratios matter to the fit, and
    /// a row of weight 0 is left out. The noise is then not taken as proportional.
    pub fn with_weights(self, weights: Array1<f64>) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Breeds on this many threads, from 1 to 1024. The result is the same for any number.
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Stops after the generation with this number, counted from the start of the first call.
    pub fn with_generations(self, generations: usize) -> Self {
        Self { generations: Some(generations), ..self }
    }

    /// Returns after about this long. How far the search gets then depends on the machine.
    pub fn with_time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Stops after this many generations in which the best formula has not improved.
    pub fn with_patience(self, generations: usize) -> Self {
        Self { patience: generations, ..self }
    }

    /// Stops once the best formula's 1 − R² is at most `error`, which must be in [0, 1].
    pub fn with_target_error(self, error: f64) -> Self {
        Self { target_error: Some(error), ..self }
    }

    /// Calls `hook` after each generation, the first included. `Break` stops the search, which
    /// still gives the best so far.
    pub fn with_hook(
        mut self,
        hook: impl FnMut(&Generation<'_>) -> ControlFlow<String> + 'a,
    ) -> Self {
        self.hooks.push(Box::new(hook));
        self
    }

    /// Searches for a formula of `inputs` that gives `target`. All values must be finite, and the
    /// target's greatest magnitude either 0 or from 10⁻¹⁰⁰ to 10¹⁰⁰.
    pub fn fit(
        &mut self,
        inputs: ArrayView2<'_, f64>,
        target: ArrayView1<'_, f64>,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Outcome, Error> {
        let (started, seed, settings) = (Instant::now(), rng.next_u64(), self.settings.clone());
        settings.check()?;
        for known in &self.known {
            known.check_columns(inputs.ncols())?;
            if known.size() > settings.max_size {
                let (name, value) = ("the size of a known formula", known.size() as f64);
                return Err(Error::OutOfRange { name, expected: "at most max_size", value });
            }
        }
        let weights = self.weights.clone();
        let weights = weights.as_ref().map(|weights| weights.view());
        let source = Source::new(inputs.view(), target.view(), weights, settings.validation, seed)?;
        self.run(Evolution::start(&self.known, &source, &settings, seed)?, started)
    }

    /// Goes on from `checkpoint`, on the same data. The checkpoint's settings are used instead of
    /// this search's, and known formulas are not added again.
    pub fn resume(
        &mut self,
        checkpoint: &Checkpoint,
        inputs: ArrayView2<'_, f64>,
        target: ArrayView1<'_, f64>,
    ) -> Result<Outcome, Error> {
        let started = Instant::now();
        checkpoint.settings.check()?;
        let weights = self.weights.clone();
        let source = Source::new(
            inputs.view(),
            target.view(),
            weights.as_ref().map(|weights| weights.view()),
            checkpoint.settings.validation,
            checkpoint.seed,
        )?;
        self.run(checkpoint.restore(&source)?, started)
    }

    fn run(&mut self, mut evolution: Evolution, started: Instant) -> Result<Outcome, Error> {
        if let Some(value) = self.target_error.filter(|error| !(0.0..=1.0).contains(error)) {
            return Err(Error::OutOfRange {
                name: "the target error",
                expected: "in [0, 1]",
                value,
            });
        }
        let workers = Workers::new(self.threads)?;
        let limit = self.time_limit;
        let within = |share: f64| {
            move || {
                limit.is_none_or(|limit| {
                    started.elapsed().as_secs_f64() < share * limit.as_secs_f64()
                })
            }
        };
        let finishing = FINISHING_PER_ROW * evolution.source.training.len() as f64;
        let share = limit.map_or(0.0, |limit| finishing / limit.as_secs_f64());
        let has_time = within(1.0 - share.clamp(FINISHING, 0.5));
        let last = self
            .generations
            .or(limit.is_none().then(|| evolution.state.generation + DEFAULT_GENERATIONS));

        let mut records: Vec<Record> = Vec::new();
        let stop_reason = loop {
            let (state, best) = (&evolution.state, evolution.state.best());
            let (generation, rows) = (state.generation, evolution.rows.count());
            let record = Record {
                generation,
                error: best.error,
                size: best.size,
                rows,
                elapsed: started.elapsed(),
            };
            let view =
                Generation { record: &record, state, checkpoint: &|| Checkpoint::of(&evolution) };
            let stalled = generation - state.improved;
            let stop_reason = match self.hooks.iter_mut().try_for_each(|hook| hook(&view)) {
                ControlFlow::Break(message) => Some(StopReason::Hook(message)),
                _ if self.target_error.is_some_and(|target| best.error <= target) => {
                    Some(StopReason::TargetError)
                }
                _ if best.error <= snap::EXACT && stalled >= PATIENCE_WHEN_EXACT => {
                    Some(StopReason::Exact)
                }
                _ if stalled >= self.patience => Some(StopReason::Stalled),
                _ if last.is_some_and(|last| generation >= last) => Some(StopReason::Generations),
                _ => (!has_time()).then_some(StopReason::TimeLimit),
            };
            if stop_reason.is_some() || records.last().is_none_or(|last| last.error != record.error)
            {
                records.push(record);
            }
            match stop_reason {
                Some(stop_reason) => break stop_reason,
                None => evolution.advance(&workers, has_time)?,
            }
        };

        let checkpoint = Checkpoint::of(&evolution);
        let entries = evolution.archive.iter().flat_map(|archive| archive.entries());
        let weighted =
            entries.filter_map(|entry| Some((entry.handle.clone().try_into().ok()?, entry.weight)));
        let mut archive: Vec<(Expression, f64)> = weighted.collect();
        archive.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (best, diagnosis, front) =
            choose::choose(&evolution, within(1.0 - share.min(0.5) / 2.0));
        Ok(Outcome { best, diagnosis, front, archive, records, stop_reason, checkpoint })
    }
}
