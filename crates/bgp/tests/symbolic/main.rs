//! Tests of expressions and the practical search.

mod evaluator;
mod laws;
mod search;
mod support;
mod text;
