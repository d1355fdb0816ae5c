//! Source editing for program repair and mutation tools: source bytes in, edits, source bytes out.
//!
//! A [`Program`] is a set of parsed files. [`Operator`]s propose [`Edit`]s to its statements, edits
//! combine into a [`Patch`], and a patch becomes new bytes or a unified diff. [`Instrumented`] adds
//! tracepoints and lets many edits share one build, [`Coverage`] ranks statements by suspicion,
//! [`EditQueue`] orders their edits, and [`minimise()`] shrinks a patch that works.
//!
//! A [`Diff`] from elsewhere gives new files, and [`Program::patch_to`] turns those into a patch.
//!
//! An operator of your own sees a statement's terms, types and scope through a [`site::Site`].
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

// Each layer uses only those above it.
mod error;

mod syntax;

mod model;

mod runtime;

mod language;

mod program;

mod edit;

mod diff;

mod compare;

mod instrument;

pub mod site;

pub mod operators;

mod localise;

mod rank;

pub use compare::{Undoing, with_original_tests};
pub use diff::{Diff, DiffError, FileChange, MAX_HUNKS, ReadFile};
pub use edit::{Change, Conflict, Edit, EditId, Nature, Patch, PatchId, minimise};
#[cfg(feature = "serde")]
pub use edit::{Restorer, SavedEdit};
pub use error::Error;
pub use instrument::{Activation, Bare, Blame, Drafts, Instrumented, SideBySide, TypeErrors};
pub use language::{Conventions, Language, language_of, languages, languages_of};
pub use localise::{Clues, Coverage, PlaceSigns, Reach, may_hold_tests};
pub use model::{Feature, Model};
pub use operators::Operator;
pub use program::{Donor, Function, Location, Position, Program};
pub use rank::{Appraisal, Caveat, EditQueue, EditShuffle, Hint};
pub use runtime::board::Trace;
pub use runtime::reload::Reload;
pub use site::{InScope, Join};
pub use syntax::code::Code;
pub use syntax::parsed_file::StatementId;
pub use syntax::source::{MAX_FILE_BYTES, MAX_NESTING, SkipReason, Skipped, SourceFile};
pub use syntax::types::Sort;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;
