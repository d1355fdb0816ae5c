//! The saved form of [`Weights`].

use serde::{Deserialize, Serialize};

use super::{TOTALS, Tree, Weight, Weights};
use crate::check;
use crate::saved::{Exact, Refusal, require, save_as};

/// No run comes near this exponent, and none that starts here comes near overflowing.
const MAX_EXPONENT: u64 = 1 << 60;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    scale: i64,
    /// Each arm's mantissa and binary exponent.
    arms: Vec<(Exact, i64)>,
}

save_as!(Weights, Saved);

impl Saved {
    fn save(live: &Weights) -> Self {
        let arms = live.weights.iter().map(|weight| (Exact(weight.mantissa()), weight.exponent()));
        Self { scale: live.scale, arms: arms.collect() }
    }

    fn load(self) -> Result<Weights, Refusal> {
        let Self { scale, arms } = self;
        check::arms(arms.len())?;
        let in_range = |exponent: i64| exponent.unsigned_abs() < MAX_EXPONENT && exponent <= scale;
        require(in_range(scale), "the scale is out of range")?;
        let load = |(Exact(mantissa), exponent)| {
            let is_valid = (1.0..2.0).contains(&mantissa) && in_range(exponent);
            require(is_valid, "a weight is out of range").map(|()| Weight::new(mantissa, exponent))
        };
        let weights = arms.into_iter().map(load).collect::<Result<Vec<_>, _>>()?;
        let total = weights.iter().map(|weight| weight.units(scale)).fold(0, u64::saturating_add);
        require(TOTALS.contains(&total), "the weights do not fit their scale")?;

        let mut live = Weights { tree: Tree::new(weights.len()), weights, scale };
        live.count_units(true);
        Ok(live)
    }
}

impl Weights {
    pub(crate) fn arms(&self) -> usize {
        self.weights.len()
    }
}
