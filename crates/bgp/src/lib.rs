//! Behavioural genetic programming (BGP), as parts that fit into any GP system.
//!
//! BGP records what every *subprogram* outputs, fits a small model from those outputs to the
//! target, and breeds from the subprograms that the model found useful. The [`tutorial`] adds that
//! to a tree type and a loop of your own.
//!
//! | Step | Parts |
//! |---|---|
//! | Adapt a program type | [`Program`] |
//! | Record behaviour | [`Column`], [`Trace`], [`Target`] |
//! | Model it | [`Model`]: [`RepTree`], [`Cart`], [`Lasso`], [`Pursuit`], [`CorrelationFilter`] |
//! | … for one program, or for many | [`Trace::assess`]; [`Pool::full`], [`Pool::draw`] |
//! | Keep what was useful | [`Archive`] |
//! | Breed | [`Variation`] |
//! | Select | [`objective`], [`Ranking`], [`tournament`], [`Population`] |
//!
//! Only [`Variation`] and [`Trace::of`] need a [`Program`]. The rest know a subprogram by a handle
//! of any type, so they also serve programs that are not trees.
//!
//! To get a formula from data, use [`symbolic`]: it fits constants, and is the `bgp` program's default.
//! [`regression`] is the paper's own engine, built from these public parts alone:
//!
//! ```
//! use bgp::regression::{Benchmark, Runner, Settings};
//! use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
//!
//! let data = Benchmark::named("nguyen9")?.data();
//! let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
//! let outcome = Runner::new(Settings::preset("BP2A-REPT")?).run(&data, &mut rng)?;
//! println!("{} has error {}", outcome.best, outcome.last.error);
//! # Ok::<(), bgp::Error>(())
//! ```
//!
//! All randomness comes from the caller, so the same seed and the same calls give the same result
//! on a given platform and version of this crate, at any number of threads.
//!
//! "The paper", and the numbers of equations, refer to *Exploiting Subprograms in Genetic
//! Programming* (2017).

#![deny(unsafe_code)]

mod archive;
mod block;
mod column;
mod error;
mod merge;
mod model;
pub mod objective;
mod pool;
mod population;
mod program;
mod ranking;
pub mod regression;
pub mod symbolic;
mod target;
mod trace;
pub mod tutorial;
mod variation;
mod workers;

pub use archive::{Archive, Entry};
pub use column::{Column, Kind};
pub use error::Error;
pub use model::{
    Cart, CorrelationFilter, DecisionTree, Fit, Lasso, Model, Pursuit, RepTree, Test, TreeNode,
};
pub use pool::{Findings, Pool};
pub use population::Population;
pub use program::Program;
pub use ranking::{Ranking, Standing, tournament};
pub use target::Target;
pub use trace::{Assessment, Trace};
pub use variation::{Site, Variation};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;
