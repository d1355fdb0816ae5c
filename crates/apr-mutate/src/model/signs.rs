//! The fitted weights of a few named signs.

use crate::syntax::Map;

pub(crate) struct Weights(Map<&'static str, f64>);

impl Weights {
    /// Each line of the table is a name, a tab and a weight.
    pub fn parse(table: &'static str) -> Self {
        let rows = table.lines().filter_map(|line| line.split_once('\t'));
        Self(rows.filter_map(|(name, weight)| Some((name, weight.parse().ok()?))).collect())
    }

    pub fn sum(&self, signs: &[(&str, f64)]) -> f64 {
        signs.iter().map(|(name, value)| value * self.0.get(name).unwrap_or(&0.0)).sum()
    }
}
