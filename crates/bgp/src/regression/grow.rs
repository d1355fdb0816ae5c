//! Random trees, and the first population.

use rand::{Rng, RngExt};

use super::tree::Tree;
use super::{Operator, Settings, Symbol};

/// How a tree's inner nodes are chosen.
#[derive(Clone, Copy)]
pub(super) enum Method {
    /// Among the functions, so that every leaf is at the depth limit.
    Full,
    /// Among the functions and the terminals together.
    Grow,
}

/// The symbols that trees are made of.
pub(super) struct Primitives {
    /// With their arities, and the terminals first.
    symbols: Vec<(Symbol, usize)>,
    terminals: usize,
    variables: usize,
    plus: Option<Symbol>,
}

impl Primitives {
    pub fn new(operators: &[Operator], variables: usize) -> Self {
        let mut symbols: Vec<_> = (0..variables).map(|at| (Symbol::Variable(at), 0)).collect();
        symbols.extend(
            operators.iter().enumerate().map(|(at, op)| (Symbol::Operator(at), op.arity())),
        );
        symbols.sort_by_key(|&(_, arity)| arity > 0);
        let terminals = symbols.partition_point(|&(_, arity)| arity == 0);
        let plus = operators.iter().position(|op| op.name() == "+" && op.arity() == 2);
        Self { symbols, terminals, variables, plus: plus.map(Symbol::Operator) }
    }

    /// A random tree. Where a function would take it over `max_size`, it gets a terminal.
    pub fn grow(
        &self,
        method: Method,
        max_depth: usize,
        max_size: usize,
        rng: &mut (impl Rng + ?Sized),
    ) -> Tree {
        let inner = match method {
            Method::Full if self.terminals < self.symbols.len() => {
                self.terminals..self.symbols.len()
            }
            _ => 0..self.symbols.len(),
        };
        let (mut nodes, mut holes) = (Vec::with_capacity(32), Vec::with_capacity(32));
        holes.push(0);
        while let Some(depth) = holes.pop() {
            let room = max_size - (nodes.len() + 1 + holes.len());
            let chosen = (depth < max_depth).then(|| self.symbols[rng.random_range(inner.clone())]);
            let (symbol, arity) = chosen
                .filter(|&(_, arity)| arity <= room)
                .unwrap_or_else(|| self.symbols[rng.random_range(0..self.terminals)]);
            nodes.push((symbol, depth));
            holes.resize(holes.len() + arity, depth + 1);
        }
        Tree::new(nodes)
    }

    /// Ramped half-and-half: full and grown trees in pairs, with depths that cycle up to the limit.
    /// The first is the sum of all variables, if there is a `+` and the sum is within the limits.
    pub fn first_population(
        &self,
        settings: &Settings,
        rng: &mut (impl Rng + ?Sized),
    ) -> Vec<Tree> {
        let &Settings { max_depth, max_size, .. } = settings;
        let tree = |index: usize| {
            let method = if index.is_multiple_of(2) { Method::Full } else { Method::Grow };
            let depth = (index / 2).checked_rem(max_depth).map_or(0, |cycle| cycle + 1);
            self.grow(method, depth, max_size, rng)
        };
        let mut trees: Vec<Tree> = (0..settings.population).map(tree).collect();
        let sum_depth = self.variables.next_power_of_two().ilog2() as usize;
        if let Some(plus) = self.plus
            && sum_depth <= max_depth
            && 2 * self.variables - 1 <= max_size
        {
            trees[0] = balanced_sum(plus, self.variables);
        }
        trees
    }
}

fn balanced_sum(plus: Symbol, variables: usize) -> Tree {
    let mut nodes = Vec::new();
    let mut holes = vec![(0, variables, 0)];
    while let Some((first, count, depth)) = holes.pop() {
        nodes.push((if count == 1 { Symbol::Variable(first) } else { plus }, depth));
        if count > 1 {
            let half = count.div_ceil(2);
            holes.extend([(first + half, count - half, depth + 1), (first, half, depth + 1)]);
        }
    }
    Tree::new(nodes)
}
