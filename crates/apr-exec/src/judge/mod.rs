//! From runs to verdicts: which tests to run, and which failures to believe.
//!
//! [`measure`] makes the baseline, and [`survey`] checks an image against it. [`evaluate`] gives
//! the verdict on a candidate, and [`confirm`] accepts one.

mod confirm;
mod evaluate;
mod measure;
mod refused;
mod reruns;
mod rounds;
mod survey;
mod verdict;

pub use confirm::ConfirmingRuns;
pub use verdict::{Confirmation, Question, Verdict};
