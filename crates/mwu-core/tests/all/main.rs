//! Tests of the public API.

mod adaptive;
mod adaptive_arms;
mod density;
mod distributed;
mod exp3ix;
mod exp4;
mod hedge;
mod marginals;
mod off_policy;
mod paper;
mod policy;
mod runner;
#[cfg(feature = "serde")]
mod saved;
mod slate;
mod standard;
mod support;
