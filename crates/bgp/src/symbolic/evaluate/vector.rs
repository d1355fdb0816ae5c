//! The loops over blocks, compiled for several processors and chosen among at run time.

// `multiversion` writes the calls into code for one processor, after checking for that processor.
#![allow(unsafe_code)]
// Only a closure can be marked to be inlined, and so be compiled for the processor.
#![allow(clippy::redundant_closure)]

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::block::{Block, LANES};
use super::kernels::{self, TRIGONOMETRIC_LIMIT};
use crate::symbolic::node::PROTECTION;
use crate::symbolic::{Binary, Unary};

/// Compiles functions for each processor. In them, `$fused` says whether multiply-add is quick.
macro_rules! for_each_processor {
    ($($(#[$meta:meta])* $visibility:vis fn $name:ident<$fused:ident>($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$meta])*
        #[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl+fma", "x86_64+avx2+fma"))]
        $visibility fn $name($($parameters)*) $(-> $result)? {
            #[allow(dead_code)]
            const $fused: bool = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
            $body
        }
    )*};
}

/// A column, or one block that stands for all of a constant column.
#[derive(Clone, Copy)]
pub(super) enum Operand<'a> {
    Column(&'a [Block]),
    Constant(f64),
}

#[inline(always)]
fn map(a: &[Block], out: &mut [Block], function: impl Fn(Block) -> Block) {
    for (out, a) in out.iter_mut().zip(a) {
        *out = function(*a);
        opaque();
    }
}

/// Keeps the compiler from vectorising across blocks, which would shuffle their lanes.
#[inline(always)]
fn opaque() {
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
}

#[inline(always)]
fn zip(a: Operand, b: Operand, out: &mut [Block], function: impl Fn(f64, f64) -> f64 + Copy) {
    match (a, b) {
        (Operand::Column(a), Operand::Column(b)) => {
            for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
                *out = a.zip(*b, function);
                opaque();
            }
        }
        (Operand::Column(a), Operand::Constant(b)) => {
            map(
                a,
                out,
                #[inline(always)]
                |a| a.zip(Block::splat(b), function),
            );
        }
        (Operand::Constant(a), Operand::Column(b)) => {
            map(
                b,
                out,
                #[inline(always)]
                |b| Block::splat(a).zip(b, function),
            );
        }
        (Operand::Constant(a), Operand::Constant(b)) => out.fill(Block::splat(function(a, b))),
    }
}

#[inline(always)]
fn trigonometric(a: &[Block], out: &mut [Block], kernel: impl Fn(f64) -> f64 + Copy, exact: Unary) {
    let is_far = |x: f64| (x.abs() > TRIGONOMETRIC_LIMIT) & (x.abs() < f64::INFINITY);
    for (out, a) in out.iter_mut().zip(a) {
        *out = a.map(kernel);
        if a.0.iter().fold(false, |any, &x| any | is_far(x)) {
            for (out, &x) in out.0.iter_mut().zip(&a.0).filter(|&(_, &x)| is_far(x)) {
                *out = exact.apply(x);
            }
        }
    }
}

#[inline(always)]
fn multiply_add<const FUSED: bool>(a: Block, b: Block, mut sum: Block) -> Block {
    for lane in 0..LANES {
        let (a, b, c) = (a.0[lane], b.0[lane], sum.0[lane]);
        sum.0[lane] = if FUSED { a.mul_add(b, c) } else { a * b + c };
    }
    sum
}

/// The dot product of `with` and each of `N` columns, which share the reading of it.
#[inline(always)]
fn dots_of<const N: usize, const FUSED: bool>(columns: &[Block], with: &[Block], out: &mut [f64]) {
    let columns: [&[Block]; N] = std::array::from_fn(|n| &columns[n * with.len()..][..with.len()]);
    let mut sums = [Block::default(); N];
    for (index, &with) in with.iter().enumerate() {
        for n in 0..N {
            sums[n] = multiply_add::<FUSED>(columns[n][index], with, sums[n]);
        }
        opaque();
    }
    for (out, sum) in out.iter_mut().zip(std::hint::black_box(&sums)) {
        let half: [f64; 4] = std::array::from_fn(|lane| sum.0[lane] + sum.0[lane + 4]);
        *out = (half[0] + half[2]) + (half[1] + half[3]);
    }
}

#[inline(always)]
fn subtract_of<const N: usize, const FUSED: bool>(
    columns: &[Block],
    weights: &[f64],
    from: &mut [Block],
) {
    let columns: [&[Block]; N] = std::array::from_fn(|n| &columns[n * from.len()..][..from.len()]);
    let weights: [Block; N] = std::array::from_fn(|n| Block::splat(-weights[n]));
    for (index, from) in from.iter_mut().enumerate() {
        let mut rest = *from;
        for n in 0..N {
            rest = multiply_add::<FUSED>(columns[n][index], weights[n], rest);
        }
        *from = rest;
        opaque();
    }
}

for_each_processor! {
    pub(super) fn unary<FUSED>(function: Unary, a: &[Block], out: &mut [Block]) {
        match function {
            Unary::Neg => map(a, out, #[inline(always)] |a| a.map(|x| -x)),
            Unary::Sqrt => map(a, out, #[inline(always)] |a| a.map(f64::sqrt)),
            Unary::Abs => map(a, out, #[inline(always)] |a| a.map(f64::abs)),
            _ if !FUSED => map(a, out, |a| a.map(|x| function.apply(x))),
            Unary::Sin => trigonometric(a, out, #[inline(always)] |x| kernels::sin(x), function),
            Unary::Cos => trigonometric(a, out, #[inline(always)] |x| kernels::cos(x), function),
            Unary::Exp => map(a, out, #[inline(always)] |a| a.map(#[inline(always)] |x| kernels::exp(x))),
            Unary::Log => map(a, out, #[inline(always)] |a| a.map(#[inline(always)] |x| kernels::log(x))),
            Unary::Tanh => map(a, out, #[inline(always)] |a| a.map(#[inline(always)] |x| kernels::tanh(x))),
            Unary::ProtectedLog => map(a, out, #[inline(always)] |a| {
                a.map(#[inline(always)] |x| kernels::log(if x.abs() < PROTECTION { 1.0 } else { x.abs() }))
            }),
        }
    }

    /// By repeated squaring, in the order that `f64::powi` uses.
    pub(super) fn power<FUSED>(exponent: i8, a: &[Block], out: &mut [Block]) {
        map(a, out, #[inline(always)] |mut square| {
            let (mut product, mut bits) = (Block::splat(1.0), exponent.unsigned_abs());
            loop {
                if bits & 1 == 1 {
                    product = product.zip(square, |a, b| a * b);
                }
                bits >>= 1;
                if bits == 0 {
                    break if exponent < 0 { product.map(f64::recip) } else { product };
                }
                square = square.map(|x| x * x);
            }
        });
    }

    /// A `loose` real power goes through the logarithm: several times as fast, but with more
    /// rounding, and only for a positive base.
    pub(super) fn binary<FUSED>(function: Binary, loose: bool, a: Operand, b: Operand, out: &mut [Block]) {
        match function {
            Binary::Add => zip(a, b, out, |a, b| a + b),
            Binary::Sub => zip(a, b, out, |a, b| a - b),
            Binary::Mul => zip(a, b, out, |a, b| a * b),
            Binary::Div => zip(a, b, out, |a, b| a / b),
            Binary::ProtectedDiv => zip(a, b, out, |a, b| Binary::ProtectedDiv.apply(a, b)),
            Binary::Pow if loose && FUSED => {
                zip(a, b, out, #[inline(always)] |a, b| kernels::exp(b * kernels::log(a)));
            }
            Binary::Pow => zip(a, b, out, f64::powf),
        }
    }

    /// The dot product of `with` and each of the first `out.len()` columns in `columns`.
    pub(in crate::symbolic) fn dots<FUSED>(columns: &[Block], with: &[Block], out: &mut [f64]) {
        for (group, out) in out.chunks_mut(4).enumerate() {
            let columns = &columns[4 * group * with.len()..];
            match out.len() {
                1 => dots_of::<1, FUSED>(columns, with, out),
                2 => dots_of::<2, FUSED>(columns, with, out),
                3 => dots_of::<3, FUSED>(columns, with, out),
                _ => dots_of::<4, FUSED>(columns, with, out),
            }
        }
    }

    /// Takes each of the first `weights.len()` columns, times its weight, from `from`.
    pub(in crate::symbolic) fn subtract<FUSED>(columns: &[Block], weights: &[f64], from: &mut [Block]) {
        for (group, weights) in weights.chunks(4).enumerate() {
            let columns = &columns[4 * group * from.len()..];
            match weights.len() {
                1 => subtract_of::<1, FUSED>(columns, weights, from),
                2 => subtract_of::<2, FUSED>(columns, weights, from),
                3 => subtract_of::<3, FUSED>(columns, weights, from),
                _ => subtract_of::<4, FUSED>(columns, weights, from),
            }
        }
    }
}
