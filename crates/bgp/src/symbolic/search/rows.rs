//! The data as the search sees it.

use ndarray::{ArrayView1, ArrayView2};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index;

use crate::Error;
use crate::symbolic::evaluate::{Block, Table};
use crate::symbolic::interval::Interval;

/// Formulas are judged on at most this many rows, drawn at random.
pub const SCORED_ROWS: usize = 32_768;

/// Errors below this share of the target's mean square are rounding, and count as none.
const ROUNDING: f64 = 1e-27;

/// The caller's data, checked, with its rows in a random order.
pub(super) struct Source<'a> {
    pub inputs: ArrayView2<'a, f64>,
    target: ArrayView1<'a, f64>,
    /// Where each variable can be expected to lie.
    pub ranges: Vec<Interval>,
    /// A hash of every value, to tell whether a checkpoint belongs to this data.
    pub fingerprint: u64,
    pub training: Vec<usize>,
    pub validation: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(
        inputs: ArrayView2<'a, f64>,
        target: ArrayView1<'a, f64>,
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
        ranges.iter_mut().for_each(|range| *range = widened(*range));
        // Sums of squares must neither overflow nor vanish.
        let value = target.fold(0.0, |largest: f64, value| largest.max(value.abs()));
        if value != 0.0 && !(1e-100..=1e100).contains(&value) {
            let (name, expected) = ("the target's greatest magnitude", "from 1e-100 to 1e100");
            return Err(Error::OutOfRange { name, expected, value });
        }
        let mix = |hash: u64, value: &f64| {
            (hash ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        };
        let fingerprint = inputs.iter().chain(target).fold(ranges.len() as u64, mix);

        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let mut training =
            index::sample(&mut rng, target.len(), target.len().min(SCORED_ROWS)).into_vec();
        let held_out =
            ((training.len() as f64 * validation_share).ceil() as usize).min(training.len() - 1);
        let validation = training.split_off(training.len() - held_out);
        Ok(Self { inputs, target, ranges, fingerprint, training, validation })
    }

    pub fn rows(&self, rows: &[usize]) -> Rows {
        let target = |row: usize| self.target[rows[row]];
        let count = rows.len() as f64;
        let mean = (0..rows.len()).map(target).sum::<f64>() / count;
        let squares =
            |about: f64| (0..rows.len()).map(|row| (target(row) - about).powi(2)).sum::<f64>();
        let floor = (ROUNDING * squares(0.0)).max(f64::MIN_POSITIVE);
        Rows {
            inputs: Table::from_fn(rows.len(), self.ranges.len(), |row, at| {
                self.inputs[(rows[row], at)]
            }),
            target: Table::from_fn(rows.len(), 1, |row, _| target(row)),
            spread: squares(mean).max(floor),
            floor,
        }
    }
}

/// New rows will lie a little outside the range of the old, but are unlikely to change sign.
fn widened([low, high]: Interval) -> Interval {
    let margin = 0.1 * high - 0.1 * low;
    let lower = |end: f64| (end - margin).max(if end >= 0.0 { end / 4.0 } else { f64::MIN });
    [lower(low), -lower(-high)]
}

/// Some of the rows, ready to evaluate on.
pub(super) struct Rows {
    pub inputs: Table,
    target: Table,
    /// The sum of squared errors of the best constant.
    pub spread: f64,
    /// The sum of squared errors that rounding alone may cause.
    pub floor: f64,
}

impl Rows {
    pub fn count(&self) -> usize {
        self.inputs.rows()
    }

    pub fn target(&self) -> &[Block] {
        self.target.column(0)
    }
}
