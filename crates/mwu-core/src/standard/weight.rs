//! A weight that can grow without overflowing.

/// 2²⁵⁶. A power of two, so that changing scale loses no bits.
const BASE: f64 = f64::from_bits((1023 + 256) << 52);

/// The number `mantissa × BASE^scale`, with the mantissa in `[1, BASE)`.
///
/// Rescaling all weights together would cost O(k) now and then, and would flush trailing arms to
/// zero for good. A scale for each weight does neither.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Weight {
    // First, so that the derived order is the numeric one.
    scale: u64,
    mantissa: f64,
}

impl Weight {
    pub(super) const ONE: Self = Self { scale: 0, mantissa: 1.0 };

    fn normalised(scale: u64, mantissa: f64) -> Self {
        if mantissa < BASE {
            Self { scale, mantissa }
        } else {
            Self { scale: scale + 1, mantissa: mantissa / BASE }
        }
    }

    /// Multiplies by a `factor` in `[1, BASE)`.
    pub(super) fn times(self, factor: f64) -> Self {
        Self::normalised(self.scale, self.mantissa * factor)
    }

    pub(super) fn plus(self, other: Self) -> Self {
        let larger = if self.scale >= other.scale { self } else { other };
        Self::normalised(larger.scale, self.at_scale_of(larger) + other.at_scale_of(larger))
    }

    /// This weight in the units of one that is no smaller; zero if negligible beside it.
    fn at_scale_of(self, larger: Self) -> f64 {
        match larger.scale - self.scale {
            0 => self.mantissa,
            1 => self.mantissa / BASE,
            _ => 0.0,
        }
    }

    pub(super) fn share_of(self, total: Self) -> f64 {
        self.at_scale_of(total) / total.mantissa
    }
}
