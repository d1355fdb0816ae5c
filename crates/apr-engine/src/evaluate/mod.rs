//! Testing patches on one worker: `apr-mutate`'s instrumentation, run by `apr-exec`.

mod evaluator;
mod image;
mod sharing;
mod team;
mod type_check;
mod watch;

pub use evaluator::Evaluator;
pub(crate) use image::{ImageWorker, as_files};
pub use team::Team;
