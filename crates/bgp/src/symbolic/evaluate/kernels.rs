//! Elementary functions without branches, so that a loop of them becomes vector code.
//!
//! Each reduces its argument to a small range and sums a Taylor series there. They need fused
//! multiply-add, for speed and for the reductions to be exact.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

/// Beyond this, sine and cosine must fall back on the standard library.
pub(super) const TRIGONOMETRIC_LIMIT: f64 = 1e12;

/// Adding this rounds a number to a whole one, which then stands in the sum's lowest bits.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;

const SIGN: u64 = 1 << 63;

/// π and ln 2, each followed by what the ones before it lack.
const PI_PARTS: [f64; 3] = [PI, 1.224_646_799_147_353_2e-16, -2.994_769_809_718_339_7e-33];
const LN_2_PARTS: [f64; 2] = [LN_2, 2.319_046_813_846_299_6e-17];

/// 1/first!, 1/(first + step)!, …, with each later one multiplied by `sign` once more.
const fn inverse_factorials<const N: usize>(first: usize, step: usize, sign: f64) -> [f64; N] {
    let (mut terms, mut factorial, mut n, mut factor) = ([0.0; N], 1.0, 1, 1.0);
    while n < first + step * (N - 1) + 1 {
        factorial *= n as f64;
        if n >= first && (n - first).is_multiple_of(step) {
            terms[(n - first) / step] = factor / factorial;
            factor *= sign;
        }
        n += 1;
    }
    terms
}

/// The even and the odd terms are summed apart, which halves the wait for the result.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let square = x * x;
    let (mut even, mut odd) = (coefficients[N - 2], coefficients[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even.mul_add(square, coefficients[2 * pair]);
        odd = odd.mul_add(square, coefficients[2 * pair + 1]);
    }
    odd.mul_add(x, even)
}

/// sin(x − turns × π), for a difference within about π/2.
#[inline(always)]
fn sine_after(x: f64, turns: f64) -> f64 {
    let r = (-turns).mul_add(PI_PARTS[0], x);
    let r = (-turns).mul_add(PI_PARTS[2], (-turns).mul_add(PI_PARTS[1], r));
    let square = r * r;
    let series = polynomial(square, const { inverse_factorials::<10>(3, 2, -1.0) });
    (-r * square).mul_add(series, r).clamp(-1.0, 1.0)
}

#[inline(always)]
pub(super) fn sin(x: f64) -> f64 {
    let rounded = x.abs().mul_add(FRAC_1_PI, ROUNDER);
    let sign = (rounded.to_bits() << 63) ^ (x.to_bits() & SIGN);
    f64::from_bits(sine_after(x.abs(), rounded - ROUNDER).to_bits() ^ sign)
}

#[inline(always)]
pub(super) fn cos(x: f64) -> f64 {
    let rounded = x.abs().mul_add(FRAC_1_PI, 0.5) + ROUNDER;
    // At 0 the tie rounds down, and the series then runs to π/2 from the other side.
    let sine = sine_after(x.abs(), rounded - ROUNDER - 0.5);
    f64::from_bits(sine.to_bits() ^ (rounded.to_bits() << 63))
}

/// Splits x into k ln 2 + r, and gives k and eʳ − 1.
#[inline(always)]
fn exponential_parts(x: f64) -> (f64, f64) {
    let k = x.mul_add(LOG2_E, ROUNDER) - ROUNDER;
    let r = (-k).mul_add(LN_2_PARTS[1], (-k).mul_add(LN_2_PARTS[0], x));
    (k, (r * r).mul_add(polynomial(r, const { inverse_factorials::<12>(2, 1, 1.0) }), r))
}

/// For a whole k from −1022 to 1023.
#[inline(always)]
fn power_of_two(k: f64) -> f64 {
    f64::from_bits((k + (ROUNDER + 1023.0)).to_bits() << 52)
}

#[inline(always)]
pub(super) fn exp(x: f64) -> f64 {
    // Arithmetic that underflows is very slow, so what would round to 0 is not computed.
    let vanishes = x < -746.0;
    let (k, rest) = exponential_parts(if vanishes { 0.0 } else { x.clamp(-746.0, 710.0) });
    // In two halves, since 2ᵏ alone may be out of range.
    let half = k.mul_add(0.5, ROUNDER) - ROUNDER;
    let value = (1.0 + rest) * power_of_two(half) * power_of_two(k - half);
    if vanishes { 0.0 } else { value }
}

#[inline(always)]
pub(super) fn tanh(x: f64) -> f64 {
    let (k, rest) = exponential_parts(2.0 * x.abs().clamp(0.0, 20.0));
    let scale = power_of_two(k);
    let grown = scale.mul_add(rest, scale - 1.0);
    (grown / (grown + 2.0)).copysign(x)
}

#[inline(always)]
pub(super) fn log(x: f64) -> f64 {
    const LIFT: f64 = (1_u64 << 54) as f64;
    const SERIES: [f64; 10] = {
        let (mut terms, mut n) = ([0.0; 10], 0);
        while n < terms.len() {
            terms[n] = 2.0 / (2 * n + 3) as f64;
            n += 1;
        }
        terms
    };
    // x = 2ᵏ (1 + f), with 1 + f between √½ and √2.
    let is_subnormal = x < f64::MIN_POSITIVE;
    let bits = if is_subnormal { x * LIFT } else { x }.to_bits();
    let biased = bits.wrapping_add(1_f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    let f = f64::from_bits(bits.wrapping_sub(biased << 52).wrapping_add(1_f64.to_bits())) - 1.0;
    let bias = if is_subnormal { ROUNDER + 1077.0 } else { ROUNDER + 1023.0 };
    let k = f64::from_bits(ROUNDER.to_bits() | biased) - bias;

    // ln(1 + f) = 2 artanh s. Its first term, 2s, is written f − sf to keep s's rounding small.
    let s = f / (2.0 + f);
    let square = s * s;
    let near = s.mul_add(square.mul_add(polynomial(square, SERIES), -f), f);
    let value = k.mul_add(LN_2_PARTS[0], k.mul_add(LN_2_PARTS[1], near));

    let value = if x < f64::INFINITY { value } else { x };
    let value = if x == 0.0 { f64::NEG_INFINITY } else { value };
    if x < 0.0 { f64::NAN } else { value }
}
