//! The built-in sources of candidates. [`Portfolio::mwu`](super::Portfolio::mwu) lists them, each
//! under the name of its file.

mod climbing;
mod crossover;
mod definitions;
mod hints;
mod history;
mod like_places;
mod likely_slow;
mod near_misses;
mod probes;
mod safety;
mod singles;
mod slow;
mod variants;

use super::evidence::Evidence;
use super::source::Source;
use crate::error::Error;
use crate::strategy::interface::Step;
use crate::strategy::turn::{Space, Turn};
pub use climbing::Climbing;
pub use crossover::Crossover;
pub use definitions::Definitions;
pub use hints::Hints;
pub use history::History;
pub use like_places::LikePlaces;
pub use likely_slow::LikelySlow;
pub use near_misses::NearMisses;
pub use probes::Probes;
pub use safety::Safety;
pub use singles::Singles;
pub use slow::SlowEdits;
pub use variants::Variants;
