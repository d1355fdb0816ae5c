//! The languages. Each is one folder that fills in a `Definition`, and is listed in `LANGUAGES`.
//! The rest of this module is what they share.

mod braces;
#[cfg(feature = "c")]
mod c;
pub(crate) mod compile_error;
mod definition;
mod facts;
#[cfg(feature = "go")]
mod go;
#[cfg(feature = "java")]
mod java;
#[cfg(feature = "javascript")]
mod javascript;
mod mechanism;
mod operators;
mod parse;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "rust")]
mod rust;
#[cfg(feature = "typescript")]
mod typescript;

use std::path::Path;

pub(crate) use braces::braces_have_own_lines;
pub use definition::Conventions;
pub(crate) use definition::Definition;
use definition::has_extension;
pub(crate) use facts::{Crash, Facts, Hazard, NegativeIndex};
pub(crate) use mechanism::{Mechanism, Reloading, Switching, Unfit};

use crate::error::Error;
use crate::syntax::Code;

pub(crate) static LANGUAGES: &[&Definition] = &[
    #[cfg(feature = "c")]
    &c::C,
    #[cfg(feature = "go")]
    &go::GO,
    #[cfg(feature = "java")]
    &java::JAVA,
    #[cfg(feature = "javascript")]
    &javascript::JAVASCRIPT,
    #[cfg(feature = "python")]
    &python::PYTHON,
    #[cfg(feature = "rust")]
    &rust::RUST,
    #[cfg(feature = "typescript")]
    &typescript::TYPESCRIPT,
];

/// Every language whose cargo feature is on.
pub fn languages() -> impl Iterator<Item = &'static dyn Language> {
    LANGUAGES.iter().map(|language| *language as _)
}

/// The language of a file, by its extension: `.c` and `.h`, `.java`, `.py` or `.rs`.
pub fn language_of(path: &Path) -> Option<&'static dyn Language> {
    Some(*LANGUAGES.iter().find(|language| language.owns(path))?)
}

/// A programming language that this crate can edit. Only this crate can implement it.
#[expect(private_bounds, reason = "the parsed model is not public")]
pub trait Language: Defined + Send + Sync {
    /// Its name, such as `"C"` or `"Python"`.
    fn name(&self) -> &'static str {
        self.definition().name
    }

    /// Whether a path, relative to the project, marks a test by the language's conventions.
    fn is_test_file(&self, path: &Path) -> bool {
        (self.definition().is_test_file)(path)
    }

    /// Whether a file may tell how others are to be read, and so belongs in a program's
    /// [context](crate::Program::with_context). Of C, only a header does.
    fn is_context(&self, path: &Path) -> bool {
        has_extension(path, self.definition().context_extensions)
    }

    /// Whether a file is one that others include.
    fn is_header(&self, path: &Path) -> bool {
        has_extension(path, self.conventions().header_extensions)
    }

    /// How its projects are laid out and run.
    fn conventions(&self) -> Conventions {
        self.definition().conventions
    }

    /// Whether its files must be built before they run.
    fn is_compiled(&self) -> bool {
        self.conventions().is_compiled
    }

    /// Whether an edit must be written into an image, behind a switch, to run without a build of its own.
    fn has_switches(&self) -> bool {
        matches!(self.definition().mechanism, Mechanism::Switches(_))
    }
}

/// The private half of [`Language`].
pub(crate) trait Defined {
    fn definition(&self) -> &Definition;
}

impl Defined for Definition {
    fn definition(&self) -> &Definition {
        self
    }
}

impl Language for Definition {}

impl Code {
    /// Parses statements written from the left margin. Comments around them are dropped.
    ///
    /// # Errors
    /// [`Error::InvalidCode`] if the text is empty or does not parse.
    pub fn parse(language: &dyn Language, text: impl AsRef<[u8]>) -> Result<Self, Error> {
        (language.definition().parse_code)(text.as_ref()).ok_or(Error::InvalidCode(language.name()))
    }
}
