//! The search's inner parts, each against a plain way of getting the same thing.

use ndarray::{Array1, Array2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::basis::{Basis, Offer};
use super::rows::{Rows, Source};
use super::trace::Trace;
use crate::symbolic::evaluate::{Block, values};
use crate::symbolic::interval::is_tame;
use crate::symbolic::node::{ADD, DIV, MUL, POW, SUB};
use crate::symbolic::{Expression, Node, Unary, node, simplify};

const ROWS: usize = 21;
const RANGES: [[f64; 2]; 3] = [[0.5, 2.0], [-1.0, 1.5], [-3.0, -1.0]];

fn grow(depth: usize, rng: &mut Xoshiro256PlusPlus) -> Vec<Node> {
    use Unary::{Abs, Cos, Exp, Log, Neg, Sin, Sqrt, Tanh};
    let node = match rng.random_range(if depth == 0 { 0..3 } else { 1..12 }) {
        0 | 1 => Node::Variable(rng.random_range(0..3)),
        2 => {
            Node::Constant(*[1.0, -1.0, 2.0, 0.5, rng.random_range(-2.0..2.0)].choose(rng).unwrap())
        }
        3 => Node::Power(rng.random_range(-2..4)),
        4 | 5 => Node::Unary(*[Neg, Sin, Cos, Exp, Log, Sqrt, Abs, Tanh].choose(rng).unwrap()),
        _ => *[ADD, ADD, SUB, MUL, MUL, MUL, DIV, POW].choose(rng).unwrap(),
    };
    let mut nodes: Vec<Node> = (0..node.arity()).flat_map(|_| grow(depth - 1, rng)).collect();
    nodes.push(node);
    nodes
}

/// Random rows in the ranges, and many random expressions.
fn samples() -> (Array2<f64>, Rows, Vec<Vec<Node>>) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let inputs =
        Array2::from_shape_fn((ROWS, 3), |(_, at)| rng.random_range(RANGES[at][0]..RANGES[at][1]));
    let target = Array1::from_shape_simple_fn(ROWS, || rng.random());
    let rows =
        Source::new(inputs.view(), target.view(), 0.0, 0).unwrap().rows(&Vec::from_iter(0..ROWS));
    (inputs, rows, (0..5000).map(|index| grow(1 + index % 4, &mut rng)).collect())
}

fn plainly(nodes: &[Node], inputs: &Array2<f64>) -> Vec<f64> {
    let expression = Expression { nodes: nodes.to_vec() };
    inputs.outer_iter().map(|row| expression.value(&row.to_vec()).unwrap()).collect()
}

fn is_close(a: f64, b: f64, tolerance: f64) -> bool {
    (a - b).abs() <= tolerance * (1.0 + a.abs())
}

fn traced(trace: &mut Trace, leaf: Node, rows: &Rows) -> Vec<f64> {
    let mut out = rows.target().to_vec();
    trace.evaluate(&[leaf], rows, &mut out);
    values(&out).take(ROWS).collect()
}

#[test]
fn simplifying_keeps_the_values_and_saves_nodes() {
    let (inputs, _, expressions) = samples();
    let (mut before, mut after) = (0, 0);
    for nodes in expressions.iter().filter(|nodes| is_tame(nodes, &RANGES)) {
        let simple = simplify::assemble(&simplify::terms(nodes));
        for (expected, found) in plainly(nodes, &inputs).into_iter().zip(plainly(&simple, &inputs))
        {
            assert!(is_close(expected, found, 1e-7), "{nodes:?} became {simple:?}");
        }
        (before, after) = (before + node::size(nodes), after + node::size(&simple));
    }
    assert!(after < before * 9 / 10, "{before} became {after}");
}

#[test]
fn multiplying_out_keeps_the_values() {
    let (inputs, _, expressions) = samples();
    let mut changed = 0;
    for nodes in expressions {
        let Some(terms) = simplify::multiplied_out(&nodes) else { continue };
        let spread = simplify::assemble(&terms);
        if Expression::new(spread.clone()).is_ok() {
            changed += 1;
            let pairs = plainly(&nodes, &inputs).into_iter().zip(plainly(&spread, &inputs));
            for (before, after) in pairs.filter(|(before, _)| before.abs() < 1e3) {
                assert!(is_close(before, after, 1e-6), "{nodes:?}: {before}, {after}");
            }
        }
    }
    assert!(changed > 50, "{changed}");
}

#[test]
fn a_tame_expression_is_finite_all_over_its_ranges() {
    let grid = |(row, at): (usize, usize)| {
        let [low, high] = RANGES[at];
        low + (high - low) * (row / 6_usize.pow(at as u32) % 6) as f64 / 5.0
    };
    let (inputs, (_, _, expressions)) = (Array2::from_shape_fn((216, 3), grid), samples());
    let tame: Vec<_> = expressions.iter().filter(|nodes| is_tame(nodes, &RANGES)).collect();
    assert!(tame.len() > expressions.len() / 3);
    for nodes in tame {
        assert!(plainly(nodes, &inputs).iter().all(|value| value.is_finite()), "{nodes:?}");
    }
}

#[test]
fn a_trace_that_keeps_columns_equals_a_fresh_one() {
    let (_, rows, expressions) = samples();
    let mut kept = Trace::new(&rows);
    for pair in expressions.windows(2) {
        let mut fresh = Trace::new(&rows);
        kept.clear();
        for nodes in [&expressions[7], &pair[0], &pair[1]] {
            let root = kept.push(nodes, &rows);
            assert_eq!(fresh.push(nodes, &rows), root);
            let leaf = kept.reference(root);
            assert_eq!(&kept.expand(&[leaf]), nodes);
            let bits = |trace| {
                traced(trace, leaf, &rows).into_iter().map(f64::to_bits).collect::<Vec<_>>()
            };
            assert_eq!(bits(&mut kept), bits(&mut fresh));
        }
    }
}

#[test]
fn slopes_match_finite_differences() {
    const STEP: f64 = 1e-6;
    let (inputs, rows, expressions) = samples();
    let (mut compared, mut agreed) = (0, 0);
    for nodes in expressions.iter().filter(|nodes| is_tame(nodes, &RANGES)) {
        let mut trace = Trace::new(&rows);
        let root = trace.push(nodes, &rows);
        trace.differentiate(root, 3.0, false, &rows);
        for (at, &node) in nodes.iter().enumerate() {
            let Node::Constant(value) = node else { continue };
            let [low, high] = [-STEP, STEP].map(|step| {
                plainly(
                    &[&nodes[..at], &[Node::Constant(value + step)], &nodes[at + 1..]].concat(),
                    &inputs,
                )
            });
            let leaf = trace.slope_reference(at);
            let slopes = traced(&mut trace, leaf, &rows);
            compared += 1;
            agreed += usize::from(
                (0..ROWS)
                    .all(|row| is_close(1.5 * (high[row] - low[row]) / STEP, slopes[row], 1e-4)),
            );
        }
    }
    // The rest sit on a kink or at the edge of a domain, such as sqrt(1 − 1).
    assert!(compared > 1000 && agreed > compared * 99 / 100, "{agreed} of {compared}");
}

#[test]
fn gains_and_losses_match_fitting_again() {
    let (inputs, rows, _) = samples();
    let column = |power: usize| {
        let cell = |row: usize| inputs[(row.min(ROWS - 1), power % 3)].powi(power as i32);
        (0..rows.target().len())
            .map(|block| Block(std::array::from_fn(|lane| cell(8 * block + lane))))
            .collect::<Vec<_>>()
    };
    let fit = |powers: &[usize]| {
        let mut basis = Basis::default();
        basis.reset(ROWS).copy_from_slice(rows.target());
        for &power in powers {
            basis.on_offer().copy_from_slice(&column(power));
            assert_eq!(basis.take(), Offer::Taken);
        }
        basis
    };
    let all = [0, 1, 2, 3, 4, 5, 6];
    let mut whole = fit(&all);
    let mut misses: Vec<f64> = values(rows.target()).take(ROWS).collect();
    for (power, coefficient) in whole.coefficients().into_iter().enumerate() {
        misses
            .iter_mut()
            .zip(values(&column(power)))
            .for_each(|(miss, x)| *miss -= coefficient * x);
    }
    assert!(is_close(misses.iter().map(|miss| miss * miss).sum(), whole.error(), 1e-10));

    for (power, loss) in whole.losses().into_iter().enumerate() {
        let mut without = fit(&[&all[..power], &all[power + 1..]].concat());
        assert!(is_close(without.error() - whole.error(), loss, 1e-10));
        without.on_offer().copy_from_slice(&column(power));
        assert!(is_close(without.gain(), loss, 1e-10));
    }
    whole.on_offer().copy_from_slice(&column(3));
    assert_eq!(whole.take(), Offer::Dependent);
}
