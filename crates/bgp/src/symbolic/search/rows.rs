//! The data as the search sees it.

use ndarray::{ArrayView1, ArrayView2};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index;

use super::pattern::Neighbours;
use super::probes::Probes;
use crate::Error;
use crate::block::{Block, Table, multiply, values};
use crate::symbolic::Node;
use crate::symbolic::evaluate::Machine;
use crate::symbolic::interval::Ranges;

/// Formulas are judged on at most this many rows, drawn at random.
pub const SCORED_ROWS: usize = 32_768;

/// Errors below this share of the target's mean square are rounding, and count as none.
const ROUNDING: f64 = 1e-27;
const MOST_ROUNDING: f64 = 1e-22;

/// The caller's data, checked, with its rows in a random order.
pub(super) struct Source<'a> {
    pub inputs: ArrayView2<'a, f64>,
    pub target: ArrayView1<'a, f64>,
    pub weights: Option<ArrayView1<'a, f64>>,
    pub ranges: Ranges,
    /// A hash of every value, to tell whether a checkpoint belongs to this data.
    pub fingerprint: u64,
    pub training: Vec<usize>,
    pub validation: Vec<usize>,
    /// Among the first of the training rows.
    pub neighbours: Neighbours,
    pub probes: Probes,
}

impl<'a> Source<'a> {
    pub fn new(
        inputs: ArrayView2<'a, f64>,
        target: ArrayView1<'a, f64>,
        weights: Option<ArrayView1<'a, f64>>,
        validation_share: f64,
        seed: u64,
    ) -> Result<Self, Error> {
        Error::check_length("target values, one for each row", inputs.nrows(), target.len())?;
        if inputs.is_empty() {
            return Err(Error::Empty {
                what: if target.is_empty() { "rows" } else { "variables" },
            });
        }
        if let Some((row, &value)) = target.indexed_iter().find(|(_, value)| !value.is_finite()) {
            return Err(Error::NonFiniteTarget { row, value });
        }
        let mut ranges = vec![[f64::INFINITY, f64::NEG_INFINITY]; inputs.ncols()];
        for (row, cells) in inputs.rows().into_iter().enumerate() {
            for (column, ([low, high], &value)) in ranges.iter_mut().zip(cells).enumerate() {
                if !value.is_finite() {
                    return Err(Error::NonFiniteInput { row, column, value });
                }
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        weights.map_or(Ok(()), |weights| check_weights(weights, target.len()))?;
        // Sums of squares must neither overflow nor vanish.
        let value = target.fold(0.0, |largest: f64, value| largest.max(value.abs()));
        if value != 0.0 && !(1e-100..=1e100).contains(&value) {
            let (name, expected) = ("the target's greatest magnitude", "from 1e-100 to 1e100");
            return Err(Error::OutOfRange { name, expected, value });
        }
        let mix = |hash: u64, value: &f64| {
            (hash ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        };
        let all = inputs.iter().chain(target).chain(weights.into_iter().flatten());
        let fingerprint = all.fold(ranges.len() as u64, mix);

        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let mut sample = |rows: usize| index::sample(&mut rng, rows, rows.min(SCORED_ROWS));
        let mut training = match weights {
            None => sample(target.len()).into_vec(),
            Some(weights) => {
                let counted = Vec::from_iter((0..target.len()).filter(|&row| weights[row] > 0.0));
                sample(counted.len()).iter().map(|at| counted[at]).collect()
            }
        };
        let held_out =
            ((training.len() as f64 * validation_share).ceil() as usize).min(training.len() - 1);
        let validation = training.split_off(training.len() - held_out);
        let (ranges, neighbours) = (Ranges::new(ranges), Neighbours::new(inputs, &training));
        let probes = Probes::new(inputs, target, &training, &ranges, &mut rng);
        Ok(Self {
            inputs,
            target,
            weights,
            ranges,
            fingerprint,
            training,
            validation,
            neighbours,
            probes,
        })
    }

    /// These rows, with the caller's weights.
    pub fn rows(&self, rows: &[usize]) -> Rows {
        let cell = |row: usize, column| self.inputs[(rows[row], column)];
        Rows::new(
            Table::from_fn(rows.len(), self.inputs.ncols(), cell),
            rows.iter().map(|&row| self.target[row]).collect(),
            rows.iter().map(|&row| self.factor(row)).collect(),
        )
    }

    /// What the caller's weight multiplies a row's error by.
    pub fn factor(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row].sqrt())
    }
}

fn check_weights(weights: ArrayView1<f64>, rows: usize) -> Result<(), Error> {
    Error::check_length("weights, one for each row", rows, weights.len())?;
    match weights.iter().find(|&&weight| weight != 0.0 && !(1e-100..=1e100).contains(&weight)) {
        Some(&value) => Err(Error::OutOfRange {
            name: "a weight",
            expected: "0, or from 1e-100 to 1e100",
            value,
        }),
        None if weights.sum() == 0.0 => Err(Error::Empty { what: "rows with a weight above 0" }),
        None => Ok(()),
    }
}

/// Some of the rows, ready to evaluate on. All sums of squares are weighted.
#[derive(Clone)]
pub(super) struct Rows {
    pub inputs: Table,
    /// The target as it was measured.
    pub observed: Vec<f64>,
    /// What each row's error is multiplied by: the square root of its weight.
    pub factors: Vec<f64>,
    /// The weighted target, and the factors.
    columns: Table,
    is_weighted: bool,
    /// The sum of squared errors of the best constant.
    pub spread: f64,
    /// The sum of squared errors that rounding alone may cause.
    pub floor: f64,
}

impl Rows {
    pub fn new(inputs: Table, observed: Vec<f64>, factors: Vec<f64>) -> Self {
        let pairs = || observed.iter().zip(&factors);
        let total: f64 = factors.iter().map(|factor| factor * factor).sum();
        let mean = pairs().map(|(y, factor)| y * factor * factor).sum::<f64>() / total;
        let squares =
            |about: f64| pairs().map(|(y, factor)| ((y - about) * factor).powi(2)).sum::<f64>();
        // Rounding is of the size of the usual value, even on a row near 0 that weighs much.
        let usual = observed.iter().map(|y| y * y).sum::<f64>() / observed.len() as f64;
        let floor = (ROUNDING * usual * total).min(MOST_ROUNDING * squares(0.0));
        let floor = floor.max(ROUNDING * squares(0.0)).max(f64::MIN_POSITIVE);
        let spread = squares(mean).max(floor);
        let cell =
            |row: usize, column| factors[row] * if column == 0 { observed[row] } else { 1.0 };
        let columns = Table::from_fn(observed.len(), 2, cell);
        let is_weighted = factors.iter().any(|&factor| factor != 1.0);
        Self { inputs, observed, factors, columns, is_weighted, spread, floor }
    }

    /// The first `count` rows, or all if there are fewer.
    pub fn first(&self, count: usize) -> Self {
        let count = count.min(self.count());
        let cell = |row, column| self.inputs.cell(row, column);
        let inputs = Table::from_fn(count, self.inputs.columns(), cell);
        Self::new(inputs, self.observed[..count].to_vec(), self.factors[..count].to_vec())
    }

    pub fn count(&self) -> usize {
        self.inputs.rows()
    }

    /// It is weighted.
    pub fn target(&self) -> &[Block] {
        self.columns.column(0)
    }

    pub fn weigh(&self, column: &mut [Block]) {
        if self.is_weighted {
            multiply(column, self.columns.column(1));
        }
    }

    /// The value of `nodes` on each row.
    pub fn outputs(&self, nodes: &[Node]) -> Vec<f64> {
        let mut blocks = self.target().to_vec();
        Machine::default().run(nodes, |index| self.inputs.column(index), &mut blocks);
        let mut outputs = Vec::with_capacity(self.count());
        outputs.extend(values(&blocks).take(self.count()));
        outputs
    }

    /// The weighted error of `nodes` on each row.
    pub fn misses(&self, nodes: &[Node]) -> Vec<f64> {
        let mut misses = self.outputs(nodes);
        for ((miss, observed), factor) in misses.iter_mut().zip(&self.observed).zip(&self.factors) {
            *miss = (observed - *miss) * factor;
        }
        misses
    }

    /// The sum of the squared errors of `nodes`.
    pub fn error(&self, nodes: &[Node]) -> f64 {
        self.misses(nodes).iter().map(|miss| miss * miss).sum()
    }
}
