//! The fitted weights of the signs that a passing patch is right.

use std::sync::LazyLock;

use crate::syntax::Map;

static WEIGHTS: LazyLock<Map<&str, f64>> = LazyLock::new(|| {
    let rows = include_str!("confidence.tsv").lines().filter_map(|line| line.split_once('\t'));
    rows.filter_map(|(name, weight)| Some((name, weight.parse().ok()?))).collect()
});

/// The logarithm of the odds that a patch with these signs is right.
pub(super) fn log_odds(signs: &[(&str, f64)]) -> f64 {
    signs.iter().map(|(name, value)| value * WEIGHTS.get(name).unwrap_or(&0.0)).sum()
}
