//! Turns data into a formula.

mod evaluate;
mod expression;
mod interval;
mod node;
mod search;
mod simplify;

pub use evaluate::Evaluator;
pub use expression::Expression;
pub use node::{Binary, Node, Unary};
pub use search::{Checkpoint, Generation, Outcome, Record, Scored, Search, Settings};
