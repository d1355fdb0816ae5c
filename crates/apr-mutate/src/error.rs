//! What can go wrong, and why a file may be left out.

use std::path::PathBuf;

use crate::{MAX_FILE_BYTES, MAX_NESTING};

/// A request that this crate cannot carry out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two source files have the same path.
    #[error("{} was given twice", .0.display())]
    DuplicateFile(PathBuf),
    /// A source path is absolute, or climbs out of the project.
    #[error("{} is not a relative path inside the project", .0.display())]
    PathOutsideProject(PathBuf),
    /// An edit or a statement id was made for another program.
    #[error("the edit or statement belongs to another program")]
    WrongProgram,
    /// Text given as new code is not a sequence of statements.
    #[error("the text is not a sequence of {0} statements")]
    InvalidCode(&'static str),
    /// The changes do not make an edit; the text says why.
    #[error("invalid edit: {0}")]
    InvalidEdit(&'static str),
    /// The board's path is empty or holds a NUL byte.
    #[error("{0:?} cannot be the path of the board")]
    InvalidBoardPath(PathBuf),
}

/// A file that is part of a [`Program`](crate::Program) but was not parsed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skipped {
    /// The file, relative to the project.
    pub path: PathBuf,
    /// Why it was not parsed.
    pub reason: SkipReason,
}

/// Why a file was not parsed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SkipReason {
    /// No enabled language has its extension.
    #[error("its language is not supported")]
    UnknownLanguage,
    /// It is longer than [`MAX_FILE_BYTES`].
    #[error("it is larger than {MAX_FILE_BYTES} bytes")]
    TooLarge,
    /// Its blocks nest deeper than [`MAX_NESTING`].
    #[error("it nests more than {MAX_NESTING} levels deep")]
    TooDeep,
    /// Its lines end in a carriage return alone.
    #[error("its lines end in a lone carriage return")]
    CarriageReturns,
    /// The linked tree-sitter cannot load the language's grammar.
    #[error("its grammar could not be loaded")]
    NoParser,
}
