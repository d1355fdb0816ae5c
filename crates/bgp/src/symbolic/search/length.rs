//! Description length: what it takes to write down a formula, and then its errors.

use super::rows::Rows;

/// The most significant digits that a *simple* constant has.
pub(super) const SIMPLE_DIGITS: i32 = 3;

/// Less than a node takes to write, since the aim is to predict, and not to find the true form.
const NATS_PER_NODE: f64 = 0.7;
const NATS_PER_DIGIT: f64 = 0.7;

/// A fitted constant costs this many nats, times the logarithm of the number of rows.
const PRECISION: f64 = 0.3;

/// A formula that is not [tame](crate::symbolic::interval::is_tame) counts as having this many times its error.
const RISK: f64 = 4.0;

/// `value` to so many significant digits.
pub(super) fn round(value: f64, digits: i32) -> f64 {
    format!("{value:.0$e}", digits as usize - 1).parse().unwrap_or(value)
}

/// The digits of a simple constant.
pub(super) fn simple_digits(value: f64) -> Option<i32> {
    if value == 0.0 {
        return Some(0);
    }
    // Most constants fail this test, which is quicker than the exact one.
    let scaled = value.abs() * 10_f64.powi(SIMPLE_DIGITS - 1 - value.abs().log10().floor() as i32);
    let is_near = (scaled - scaled.round()).abs() < 1e-9;
    (1..=SIMPLE_DIGITS).take_while(|_| is_near).find(|&digits| round(value, digits) == value)
}

/// What a formula's description length depends on, apart from its error.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shape {
    pub size: usize,
    /// Constants that must be given as precisely as the errors warrant.
    pub fitted: usize,
    /// The digits in the other constants.
    pub digits: i32,
    pub is_risky: bool,
}

impl Shape {
    /// In nats, less what all formulas share. `error` is a sum of squares on `rows`.
    pub fn length(self, error: f64, rows: &Rows) -> f64 {
        let count = rows.count() as f64;
        let noise = 0.5 * (error.max(rows.floor) / rows.spread).ln();
        // Each constant can absorb one row. A formula with one for each row has explained nothing.
        let explained = (count - self.fitted as f64).max(0.0) * noise;
        let risk = if self.is_risky { 0.5 * count * RISK.ln() } else { 0.0 };
        explained
            + risk
            + NATS_PER_NODE * self.size as f64
            + PRECISION * count.ln() * self.fitted as f64
            + NATS_PER_DIGIT * f64::from(self.digits)
    }
}
