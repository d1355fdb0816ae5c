//! The order in which edits are tried, and in which the patches that pass are shown.

mod appraisal;
mod hint;
mod queue;
mod shuffle;

pub use appraisal::{Appraisal, Caveat};
pub use hint::Hint;
pub use queue::EditQueue;
pub use shuffle::EditShuffle;
