//! The engine's program type: a flat tree that remembers each node's outputs.

use std::ops::Range;

use super::{Data, Operator};
use crate::{Column, Program};

/// What stands at a node of a [`Formula`](super::Formula).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Symbol {
    /// The input column with this index.
    Variable(usize),
    /// The [operator](super::Formula::operators) with this index.
    Operator(usize),
}

#[derive(Clone, Debug)]
struct Node {
    symbol: Symbol,
    depth: usize,
    /// Unknown until it is evaluated, and again after a change below it.
    column: Option<Column>,
}

/// Nodes in prefix order. A child inherits the columns of every subtree that was not changed, so
/// evaluating it costs only the path from the change to the root.
#[derive(Clone, Debug)]
pub(super) struct Tree {
    nodes: Vec<Node>,
}

impl Tree {
    /// A tree from each node's symbol and depth.
    pub fn new(nodes: impl IntoIterator<Item = (Symbol, usize)>) -> Self {
        let node = |(symbol, depth)| Node { symbol, depth, column: None };
        Self { nodes: nodes.into_iter().map(node).collect() }
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.nodes.iter().map(|node| node.symbol)
    }

    /// A hash of the symbols. Two trees that share one are taken to be equal, which at worst costs
    /// one child in about 2⁶⁴ pairs.
    pub fn fingerprint(&self) -> u64 {
        self.symbols().fold(1, |hash, symbol| {
            let code = match symbol {
                Symbol::Variable(index) => 2 * index,
                Symbol::Operator(index) => 2 * index + 1,
            };
            (hash ^ code as u64).wrapping_mul(0xd1b5_4a32_d192_ed03).rotate_left(31)
        })
    }

    /// Every node's column, once the tree is evaluated.
    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.nodes.iter().map(Node::column)
    }

    /// The root's values, once the tree is evaluated.
    pub fn outputs(&self) -> &[f64] {
        self.nodes[0].column().values()
    }

    /// Works out the columns that are unknown.
    pub fn evaluate(&mut self, operators: &[Operator], data: &Data) {
        for at in (0..self.nodes.len()).rev() {
            if let [node @ Node { column: None, .. }, later @ ..] = &mut self.nodes[at..] {
                node.column = Some(match node.symbol {
                    Symbol::Variable(index) => data.variables[index].clone(),
                    Symbol::Operator(index) => {
                        let operator = &operators[index];
                        let children = later.iter().filter(|child| child.depth == node.depth + 1);
                        let arguments = children.map(|child| child.column().values());
                        let arguments: Vec<_> = arguments.take(operator.arity()).collect();
                        Column::numeric(operator.apply(&arguments, data.target.rows()))
                    }
                });
            }
        }
    }

    fn span(&self, node: usize) -> Range<usize> {
        let depth = self.nodes[node].depth;
        let below = self.nodes[node + 1..].iter().take_while(|other| other.depth > depth);
        node..node + 1 + below.count()
    }
}

impl Node {
    fn column(&self) -> &Column {
        self.column.as_ref().expect("a node is evaluated before it is read")
    }

    fn at_depth(&self, depth: usize) -> Self {
        Self { depth, ..self.clone() }
    }
}

impl Program for Tree {
    fn depths(&self) -> Vec<usize> {
        self.nodes.iter().map(|node| node.depth).collect()
    }

    fn subprogram(&self, node: usize) -> Self {
        let top = self.nodes[node].depth;
        let nodes = self.nodes[self.span(node)].iter();
        Self { nodes: nodes.map(|node| node.at_depth(node.depth - top)).collect() }
    }

    fn replace(&self, node: usize, donor: &Self) -> Self {
        let (span, top) = (self.span(node), self.nodes[node].depth);
        let mut nodes = Vec::with_capacity(self.size() - span.len() + donor.size());
        nodes.extend_from_slice(&self.nodes[..node]);
        let mut depth = top;
        for earlier in nodes.iter_mut().rev() {
            let is_ancestor = earlier.depth < depth;
            if is_ancestor {
                (depth, earlier.column) = (earlier.depth, None);
            }
        }
        nodes.extend(donor.nodes.iter().map(|node| node.at_depth(node.depth + top)));
        nodes.extend_from_slice(&self.nodes[span.end..]);
        Self { nodes }
    }
}
