//! Showing that an expression is finite wherever its variables stay in their ranges.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::expression::fold;
use super::{Binary, Node, Unary};

/// The least and the greatest of some values.
pub(super) type Interval = [f64; 2];

/// A wave that turns further than this over the inputs' ranges is likelier to be picking out rows
/// than following them.
const MOST_TURNS: f64 = 32.0;

/// False if there may be a pole, an overflow, an argument out of its function's domain, or a wave
/// too quick to trust. Each mention of a variable is taken to vary by itself, so a sound formula may fail too.
pub(super) fn is_tame(nodes: &[Node], ranges: &[Interval]) -> bool {
    let bounds = |node, [a, b]: [Option<Interval>; 2]| {
        let bounds = match node {
            Node::Constant(value) => [value; 2],
            Node::Variable(index) => ranges[index],
            Node::Unary(function) => unary(function, a?)?,
            Node::Power(exponent) => power(a?, exponent)?,
            Node::Binary(function) => binary(function, a?, b?)?,
        };
        bounds.iter().all(|end| end.is_finite()).then_some(bounds)
    };
    fold(nodes, &mut Vec::with_capacity(8), bounds).is_some()
}

/// NaN is passed on.
fn hull<const N: usize>(values: [f64; N]) -> Option<Interval> {
    let ends = [values.into_iter().reduce(f64::min)?, values.into_iter().reduce(f64::max)?];
    values.iter().all(|value| !value.is_nan()).then_some(ends)
}

fn has_zero([low, high]: Interval) -> bool {
    low <= 0.0 && 0.0 <= high
}

fn magnitudes(a: Interval) -> Interval {
    let [low, high] = a.map(f64::abs);
    [if has_zero(a) { 0.0 } else { low.min(high) }, low.max(high)]
}

fn unary(function: Unary, a: Interval) -> Option<Interval> {
    match function {
        Unary::Sin => cosine(a.map(|end| end - FRAC_PI_2)),
        Unary::Cos => cosine(a),
        Unary::Abs => Some(magnitudes(a)),
        Unary::ProtectedLog => Some([-14.0, magnitudes(a)[1].ln().max(0.0)]),
        _ => hull(a.map(|end| function.apply(end))),
    }
}

fn cosine([low, high]: Interval) -> Option<Interval> {
    // The margin covers the rounding of a shifted argument, so that sin 0 is not taken as positive.
    const MARGIN: f64 = 1e-12;
    let reaches = |phase: f64| ((low - phase) / TAU).ceil() <= (high - phase) / TAU;
    let [least, greatest] =
        hull([low.cos(), high.cos()]).filter(|_| high - low <= MOST_TURNS * TAU)?;
    let least = if reaches(PI) { -1.0 } else { least - MARGIN };
    Some([least.max(-1.0), if reaches(0.0) { 1.0 } else { (greatest + MARGIN).min(1.0) }])
}

fn power(a: Interval, exponent: i8) -> Option<Interval> {
    let base = if exponent % 2 == 0 { magnitudes(a) } else { a };
    hull(base.map(|end| end.powi(exponent.into()))).filter(|_| exponent >= 0 || !has_zero(a))
}

fn binary(function: Binary, a: Interval, b: Interval) -> Option<Interval> {
    let is_defined = match function {
        Binary::Div | Binary::ProtectedDiv => magnitudes(b)[0] > 0.0,
        Binary::Pow => a[0] >= 0.0,
        _ => true,
    };
    let corners = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| function.apply(a[i], b[j]));
    hull(corners).filter(|_| is_defined)
}
