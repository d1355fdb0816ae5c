//! What can go wrong.

use std::path::PathBuf;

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
    /// A [model's table](crate::Model::parse) has a line of another form.
    #[error("line {line} of the model is not three names and a number, with tabs between them")]
    InvalidModel {
        /// Counting from one.
        line: usize,
    },
}
