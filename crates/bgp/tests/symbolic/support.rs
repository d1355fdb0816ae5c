//! What the tests share.

use bgp::symbolic::{Binary, Expression, Node, Unary};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

pub const UNARY: [Unary; 13] = {
    use Unary::*;
    [Neg, Sin, Cos, Exp, Log, Sqrt, Abs, Tanh, ProtectedLog, Tan, Arcsin, Arccos, Arctan]
};
pub const BINARY: [Binary; 8] = {
    use Binary::*;
    [Add, Sub, Mul, Div, Pow, ProtectedDiv, Minimum, Maximum]
};

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn cases(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Over three variables.
pub fn any_expression() -> impl Strategy<Value = Expression> {
    let leaf = prop_oneof![3 => (0..3usize).prop_map(Node::Variable), 1 => (-3.0..3.0).prop_map(Node::Constant)];
    let tree = leaf.prop_map(|leaf| vec![leaf]).prop_recursive(6, 40, 2, |inner| {
        let unary = prop_oneof![4 => select(&UNARY[..]).prop_map(Node::Unary), 1 => (-4..=4i8).prop_map(Node::Power)];
        prop_oneof![
            (inner.clone(), unary).prop_map(|(a, node)| [a, vec![node]].concat()),
            (inner.clone(), inner, select(&BINARY[..])).prop_map(|(a, b, f)| [a, b, vec![Node::Binary(f)]].concat()),
        ]
    });
    tree.prop_map(|nodes| Expression::new(nodes).unwrap())
}
