//! Tests of the public API. Those that need more than a C compiler are ignored, with the reason.
#![cfg(all(feature = "c", feature = "python"))]

mod c_runs;
mod layout;
mod operators;
mod parsing;
mod properties;
mod python_runs;
mod search;
mod support;
