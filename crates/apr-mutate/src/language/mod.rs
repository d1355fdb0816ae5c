//! The languages. Each is one folder that fills in a `Definition`, and is listed in `LANGUAGES`.
//! The rest of this module is what they share.

mod braces;
#[cfg(feature = "c")]
mod c;
pub(crate) mod compile_error;
#[cfg(feature = "cpp")]
mod cpp;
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
use crate::syntax::{Code, SourceFile};

pub(crate) static LANGUAGES: &[&Definition] = &[
    #[cfg(feature = "c")]
    &c::C,
    #[cfg(feature = "cpp")]
    &cpp::CPP,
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

/// The language of a file, by its extension. Where several [share one](languages_of), it is the
/// first of them; a [`Program`](crate::Program) also looks at the file's text.
pub fn language_of(path: &Path) -> Option<&'static dyn Language> {
    languages_of(path).next()
}

/// The languages that a file may be in, by its extension. Few extensions have more than one.
pub fn languages_of(path: &Path) -> impl Iterator<Item = &'static dyn Language> {
    owners(path).map(|language| language as _)
}

fn owners(path: &Path) -> impl Iterator<Item = &'static Definition> {
    LANGUAGES.iter().copied().filter(move |language| language.owns(path))
}

/// Of the languages that have a file's extension, the one that its text shows, or else the first.
pub(crate) fn language_in(file: &SourceFile) -> Option<&'static Definition> {
    let mut later = owners(&file.path).skip(1);
    later.find(|it| (it.conventions.is_evident_in)(&file.bytes)).or(owners(&file.path).next())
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
