//! Tests of the public API. Those that need more than Rust and a C compiler are ignored, with the reason.
#![cfg(all(
    feature = "cpp",
    feature = "go",
    feature = "java",
    feature = "python",
    feature = "rust",
    feature = "typescript",
    feature = "serde"
))]

mod builds;
mod c_runs;
mod cpp_runs;
mod definitions;
mod diffs;
mod failures;
mod general;
mod go_runs;
mod java_runs;
mod javascript;
mod javascript_runs;
mod layout;
mod operators;
mod parsing;
mod properties;
mod python_runs;
mod reading;
mod rules;
mod rust_runs;
mod search;
mod sites;
mod storing;
mod support;
