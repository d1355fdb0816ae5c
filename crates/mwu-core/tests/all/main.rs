//! Tests of the public API.

mod density;
mod distributed;
mod exp3ix;
mod marginals;
mod paper;
mod policy;
mod runner;
#[cfg(feature = "serde")]
mod saved;
mod slate;
mod standard;
mod support;
