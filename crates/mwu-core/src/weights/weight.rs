//! A weight that neither overflows nor underflows.

const FRACTION_BITS: u32 = 52;
const FRACTION: u64 = (1 << FRACTION_BITS) - 1;
const ONE_BITS: u64 = 1f64.to_bits();

/// A positive `f64` with a wider exponent: the exponent, followed by the 52 bits of the fraction.
///
/// A logarithm would not do: as it grows, each addition loses more of its digits, and the loss
/// piles up. Here a product is rounded no worse after 10⁸ updates than after one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Weight(i128);

impl Weight {
    pub(super) const ONE: Self = Self(0);

    /// `value × 2^exponent`, for a positive, normal `value`.
    #[inline]
    pub(super) fn new(value: f64, exponent: i64) -> Self {
        let above_one = value.to_bits() as i64 - ONE_BITS as i64;
        Self((i128::from(exponent) << FRACTION_BITS) + i128::from(above_one))
    }

    /// In [1, 2).
    #[inline]
    pub(super) fn mantissa(self) -> f64 {
        f64::from_bits(self.0 as u64 & FRACTION | ONE_BITS)
    }

    #[inline]
    pub(super) fn exponent(self) -> i64 {
        (self.0 >> FRACTION_BITS) as i64
    }

    #[inline]
    pub(super) fn times(self, factor: f64) -> Self {
        Self::new(self.mantissa() * factor, self.exponent())
    }

    pub(super) fn to_the(self, power: f64) -> Self {
        let log = (self.exponent() as f64 + self.mantissa().log2()) * power;
        Self::new((log - log.floor()).exp2(), log.floor() as i64)
    }

    /// How many whole units this is, if `2^scale` is 2⁶² units. `scale` is at least the exponent.
    #[inline]
    pub(super) fn units(self, scale: i64) -> u64 {
        let digits = (self.0 as u64 & FRACTION | 1 << FRACTION_BITS) << (62 - FRACTION_BITS);
        digits >> (scale - self.exponent()).min(63)
    }
}
