//! An axis that starts and ends on round numbers.

/// An axis has about this many steps.
const STEPS: f64 = 5.0;

/// On a logarithmic axis, anything less is drawn here. An exact formula's error is 0.
const FLOOR: f64 = 1e-16;

/// Values are held within this, so that no span overflows.
const CEILING: f64 = 1e300;

pub struct Scale {
    /// The ticks are the multiples of `step` from `first` to `last`.
    first: f64,
    last: f64,
    step: f64,
    /// If so, those multiples are exponents of ten.
    is_logarithmic: bool,
}

impl Scale {
    pub fn linear(values: impl Iterator<Item = f64>) -> Self {
        Self::around(values, 0.0)
    }

    /// From 0, in whole steps.
    pub fn counting(values: impl Iterator<Item = f64>) -> Self {
        Self::around(values.chain([0.0, 1.0]), 1.0)
    }

    pub fn logarithmic(values: impl Iterator<Item = f64>) -> Self {
        // A rounded constant has an error just over 1, which is not worth another decade.
        let exponents = values.map(exponent).map(|it| if it.abs() < 0.01 { 0.0 } else { it });
        Self { is_logarithmic: true, ..Self::around(exponents.chain([0.0, -1.0]), 1.0) }
    }

    fn around(values: impl Iterator<Item = f64>, least_step: f64) -> Self {
        let held = values.map(|value| value.clamp(-CEILING, CEILING));
        let (low, high) = held
            .fold(None, |ends: Option<(f64, f64)>, value| {
                Some(ends.map_or((value, value), |(low, high)| (low.min(value), high.max(value))))
            })
            .unwrap_or_default();
        let magnitude = low.abs().max(high.abs());
        // Values that differ only by rounding are one value, which goes in the middle.
        let margin = match high - low {
            span if span > 1e-12 * magnitude && span > 1.0 / CEILING => 0.0,
            _ if magnitude > 1.0 / CEILING => magnitude / 2.0,
            _ => 1.0,
        };
        let (low, high) = (low - margin, high + margin);
        let rough = ((high - low) / STEPS).max(least_step);
        let decade = 10f64.powf(rough.log10().floor());
        let step = decade
            * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= rough).unwrap_or(10.0);
        Self {
            first: (low / step).floor(),
            last: (high / step).ceil(),
            step,
            is_logarithmic: false,
        }
    }

    /// Of a linear axis.
    pub fn ends(&self) -> [f64; 2] {
        [self.first * self.step, self.last * self.step]
    }

    /// How far along the axis `value` is, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { exponent(value) } else { value };
        ((value / self.step - self.first) / (self.last - self.first)).clamp(0.0, 1.0)
    }

    /// Each tick's value and label.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        (self.first as i64..=self.last as i64).map(|multiple| match multiple as f64 * self.step {
            tick if self.is_logarithmic && tick.abs() > 3.0 => {
                (10f64.powf(tick), format!("1e{tick}"))
            }
            tick if self.is_logarithmic => {
                (10f64.powf(tick), format!("{:.*}", -tick as usize, 10f64.powf(tick)))
            }
            tick => (tick, self.label(tick)),
        })
    }

    /// With just the digits that tell it from its neighbours.
    fn label(&self, tick: f64) -> String {
        let order = |value: f64| (value.abs().log10() + 1e-9).floor();
        match order(self.step) {
            _ if tick == 0.0 => "0".to_owned(),
            step @ -4.0..=4.0 => format!("{tick:.*}", -step as usize),
            step => format!("{tick:.*e}", (order(tick) - step) as usize),
        }
    }
}

fn exponent(value: f64) -> f64 {
    value.max(FLOOR).log10()
}
