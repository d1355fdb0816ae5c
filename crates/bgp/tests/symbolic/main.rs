//! Tests of expressions and the practical search.

mod evaluator;
mod search;
mod support;
mod text;
