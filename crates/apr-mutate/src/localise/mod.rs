//! Finding the statements that a fault may be in, and the code that belongs to the tests.

mod assertions;
mod clues;
mod coverage;
mod definitions;
mod forced;
mod resemblance;
mod suspicion;
mod test_code;
mod test_programs;
mod traces;

pub use clues::Clues;
pub use coverage::{Coverage, Reach};
pub use suspicion::PlaceSigns;
pub use test_code::may_hold_tests;
