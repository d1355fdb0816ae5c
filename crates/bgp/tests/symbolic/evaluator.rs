//! The tuned evaluator against the standard library.

use std::f64::consts::FRAC_PI_2;

use bgp::Error;
use bgp::regression::{Benchmark, Runner, Settings};
use bgp::symbolic::{Binary, Evaluator, Expression, Node, Unary};
use ndarray::{Array2, ArrayView2};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::*;

/// How many floats apart two values are. Those that are not finite must agree, as must zeros' signs.
fn distance(a: f64, b: f64) -> u64 {
    match () {
        () if a.is_nan() && b.is_nan() => 0,
        () if a.is_finite() && b.is_finite() || a == b => a.to_bits().abs_diff(b.to_bits()),
        () => u64::MAX,
    }
}

/// Every magnitude, the ordinary range densely, and the places where kernels go wrong.
fn awkward_arguments() -> Vec<f64> {
    let mut rng = rng(0);
    let mut all = Vec::new();
    for _ in 0..100_000 {
        let near_a_zero = (rng.random::<f64>() * 45.0).exp2().round() * FRAC_PI_2;
        let near_one = 1.0 + rng.random_range(-1.0..1.0) * (-rng.random::<f64>() * 50.0).exp2();
        all.extend([f64::from_bits(rng.random()), near_a_zero, near_one]);
        all.extend([2.0, 25.0, 750.0, 2e12].map(|limit| rng.random_range(0.0..limit)));
    }
    let edges = [
        0.0,
        5e-324,
        f64::MIN_POSITIVE,
        1e-6,
        1.0,
        709.782712893384,
        745.1332191019411,
        1e12,
        f64::MAX,
    ];
    all.extend(edges.iter().flat_map(|&edge| [edge.next_down(), edge, edge.next_up()]));
    all.extend([f64::INFINITY, f64::NAN]);
    all.iter().flat_map(|&x| [x, -x]).collect()
}

#[test]
fn each_function_is_within_four_ulp_of_the_standard_librarys() {
    let arguments = awkward_arguments();
    let mut evaluator =
        Evaluator::new(ArrayView2::from_shape((arguments.len(), 1), &arguments).unwrap());
    let functions =
        UNARY.map(Node::Unary).into_iter().chain([-16, -3, -1, 0, 1, 2, 7].map(Node::Power));
    for function in functions {
        let expression = Expression::new([Node::Variable(0), function]).unwrap();
        for (&x, &found) in arguments.iter().zip(evaluator.evaluate(&expression).unwrap()) {
            let expected = expression.value(&[x]).unwrap();
            assert!(
                distance(found, expected) <= 4,
                "{function:?}({x:e}) = {found:e}, not {expected:e}"
            );
        }
    }
}

/// A node at a time through the evaluator, so that the kernels' rounding is the same on both sides.
fn stepwise(expression: &Expression, inputs: &Array2<f64>) -> Vec<f64> {
    let mut stack: Vec<(Vec<f64>, bool)> = Vec::new();
    for &node in expression.nodes() {
        let arguments = stack.split_off(stack.len() - node.arity());
        let is_constant = arguments.iter().all(|&(_, is_constant)| is_constant);
        let table =
            Array2::from_shape_fn((inputs.nrows(), node.arity()), |(row, at)| arguments[at].0[row]);
        let step = Expression::new((0..node.arity()).map(Node::Variable).chain([node])).unwrap();
        stack.push(match node {
            Node::Variable(index) => (inputs.column(index).to_vec(), false),
            Node::Unary(_) if !is_constant => (step.predict(table.view()).unwrap().to_vec(), false),
            _ => (
                table.outer_iter().map(|row| step.value(&row.to_vec()).unwrap()).collect(),
                is_constant,
            ),
        });
    }
    stack.swap_remove(0).0
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn a_whole_expression_equals_its_steps(expression in any_expression(), rows in 0..600usize) {
        let mut rng = rng(0);
        let inputs = Array2::from_shape_simple_fn((rows, 3), || rng.random_range(-2.0..2.0));
        let found = expression.predict(inputs.view()).unwrap();
        prop_assert_eq!(found.len(), rows);
        for (found, expected) in found.into_iter().zip(stepwise(&expression, &inputs)) {
            prop_assert_eq!(distance(found, expected), 0);
        }
    }
}

#[test]
fn threads_and_layout_make_no_difference() {
    let mut rng = rng(0);
    let columns = Array2::from_shape_simple_fn((2, 20_011), || rng.random_range(-2.0..2.0));
    let nodes =
        [Node::Variable(1), Node::Variable(0), Node::Unary(Unary::Exp), Node::Binary(Binary::Div)];
    let expression = Expression::new(nodes).unwrap();
    let by_rows = expression.predict(columns.t().as_standard_layout().view()).unwrap();
    let mut threaded = Evaluator::new(columns.t()).with_threads(3).unwrap();
    assert_eq!(threaded.evaluate(&expression).unwrap(), by_rows.to_vec());
}

#[test]
fn a_result_of_the_papers_engine_keeps_its_values() {
    let data = Benchmark::named("keijzer12").unwrap().data();
    let mut settings = Settings::preset("GP").unwrap();
    settings.generations = 20;
    for (formula, _) in Runner::new(settings).run(&data, &mut rng(0)).unwrap().front {
        let expression = Expression::try_from(&formula).unwrap();
        for (row, expected) in
            data.inputs().outer_iter().zip(formula.predict(data.inputs().view()).unwrap())
        {
            assert_eq!(distance(expression.value(&row.to_vec()).unwrap(), expected), 0);
        }
    }
}

#[test]
fn a_malformed_expression_is_refused() {
    let (x, add, sin) = (Node::Variable(0), Node::Binary(Binary::Add), Node::Unary(Unary::Sin));
    for nodes in [vec![], vec![x, x], vec![x, add], vec![Node::Constant(f64::NAN)]] {
        assert!(Expression::new(nodes).is_err());
    }
    let nested = |depth| Expression::new([x].into_iter().chain(std::iter::repeat_n(sin, depth)));
    assert!(nested(Expression::MAX_DEPTH).is_ok() && nested(usize::MAX).is_err());
    assert!(Expression::new(std::iter::repeat(x)).is_err());

    let third = Expression::new([Node::Variable(2)]).unwrap();
    let too_few = Error::LengthMismatch { what: "input columns", expected: 3, found: 2 };
    assert_eq!(third.predict(Array2::zeros((4, 2)).view()), Err(too_few.clone()));
    assert_eq!(third.value(&[0.0; 2]), Err(too_few));
}
