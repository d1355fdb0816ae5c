//! Source editing for program repair and mutation tools: source bytes in, edits, source bytes out.
//!
//! A [`Program`] is a set of parsed files. [`Operator`]s propose [`Edit`]s to its statements, edits
//! combine into a [`Patch`], and a patch becomes new bytes or a unified diff. [`Instrumented`] adds
//! coverage probes and lets many edits share one build, [`Coverage`] ranks statements by suspicion,
//! [`EditQueue`] orders their edits, and [`minimise()`] shrinks a patch that works.
//!
//! The crate touches no file, process or network, and the same input always gives the same output.
//!
//! ```
//! use apr_mutate::{EditQueue, Patch, Program, SourceFile, operators};
//!
//! let source = "def is_adult(age):\n    return age > 18\n";
//! let program = Program::parse(vec![SourceFile::new("age.py", source)])?;
//!
//! let mut queue = EditQueue::new(program.statements().map(|id| (id, 1.0)).collect());
//! let (edit, _score) = queue.next(&program, &operators::all()).expect("there are edits");
//!
//! let changed = program.apply(&Patch::from(edit))?;
//! assert_eq!(changed[0].bytes, b"def is_adult(age):\n    return age >= 18\n");
//! # Ok::<(), apr_mutate::Error>(())
//! ```

// Each language uses only a part of the shared model.
#![cfg_attr(
    not(all(feature = "c", feature = "java", feature = "python", feature = "rust")),
    allow(dead_code, unused_imports)
)]

mod apply;
mod appraisal;
mod assertions;
mod clues;
mod code;
mod coverage;
mod donors;
mod edit;
mod error;
mod fingerprint;
mod forks;
mod hash;
mod instrument;
mod language;
mod minimise;
mod names;
mod nature;
pub mod operators;
mod outline;
mod patch;
mod program;
mod queue;
#[cfg(feature = "serde")]
mod saved;
mod scene;
mod shuffle;
mod splice;
mod terms;
mod test_programs;
mod text;

pub use appraisal::{Appraisal, Caveat};
pub use clues::Clues;
pub use code::Code;
pub use coverage::{Coverage, Reach};
pub use donors::{Donor, Position};
pub use edit::{Change, Edit, EditId};
pub use error::{Error, SkipReason, Skipped};
pub use forks::{Decision, Fork};
pub use instrument::{Activation, Bare, Blame, Instrumented, Notes, Reload, Trace};
pub use language::{Language, language_of};
pub use minimise::minimise;
pub use nature::Nature;
pub use operators::Operator;
pub use patch::{Conflict, Patch, PatchId};
pub use program::{
    Function, Location, MAX_FILE_BYTES, MAX_NESTING, Program, SourceFile, StatementId,
};
pub use queue::EditQueue;
#[cfg(feature = "serde")]
pub use saved::{Restorer, SavedEdit};
pub use scene::{InScope, Join};
pub use shuffle::EditShuffle;
pub use terms::Sort;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;
