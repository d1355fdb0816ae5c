//! The user's own files: which may be edited, what has changed, where output goes, and applying a patch.

mod data;
mod git;
mod inputs;
mod other_language;
mod out;
mod repair;
mod sources;
mod vendored;
mod walk;

pub(crate) use data::data_folders;
pub(crate) use git::{EarlierFile, earlier_files};
pub use inputs::Inputs;
pub(crate) use inputs::stored_name;
pub use other_language::other_language;
pub use out::OutFolder;
pub(crate) use out::{LANDSCAPE, POOL, SLURM, own_paths};
pub use repair::Repair;
pub(crate) use sources::{Sources, is_named_as_test, summary, words_of};
pub(crate) use walk::is_header;
