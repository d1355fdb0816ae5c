//! Turns data into a formula: the default preset, which fits constants.
//!
//! A formula is a sum of terms. A sparse linear model over the trace of its subprograms screens many
//! variations for the price of one fit, and the terms that it uses go to an [`Archive`](crate::Archive).
//!
//! | To | Use |
//! |---|---|
//! | Fit | [`Search`], with [`Settings`]; it gives an [`Outcome`] |
//! | Predict | [`Expression::predict`], or an [`Evaluator`] for many expressions on the same rows |
//! | Print and parse | [`Names`] |
//! | Export | [`Equation`] |
//! | Save, with the `serde` feature | `ModelFile`, and [`Checkpoint`] for a search |
//!
//! ```
//! use bgp::symbolic::{Names, Search, Settings};
//! use ndarray::{Array, array};
//! use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
//!
//! let seconds = Array::from_shape_fn((30, 1), |(row, _)| row as f64 / 10.0);
//! let metres = seconds.column(0).mapv(|t| 4.9 * t * t);
//!
//! let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
//! let outcome = Search::new(Settings::default()).fit(seconds.view(), metres.view(), &mut rng)?;
//!
//! let fall = outcome.best.expression;
//! assert_eq!(Names::new(["t"]).print(&fall)?, "4.9*t**2");
//! assert!((fall.predict(array![[10.0]].view())?[0] - 490.0).abs() < 1e-9);
//! # Ok::<(), bgp::Error>(())
//! ```

mod equation;
mod evaluate;
mod expression;
mod interval;
mod node;
mod search;
mod simplify;
mod text;

pub use crate::regression::StopReason;
pub use equation::Equation;
#[cfg(feature = "serde")]
pub use equation::{LoadError, ModelFile};
pub use evaluate::Evaluator;
pub use expression::Expression;
pub use node::{Binary, Node, Unary};
pub use search::{
    Checkpoint, DEFAULT_GENERATIONS, Generation, Outcome, Record, SCORED_ROWS, Scored, Search,
    Settings,
};
pub use text::{Language, Names, ParseError, ParseErrorKind};
