//! The table that defines a language.

use std::path::Path;

use super::compile_error::CompileError;
use super::facts::Facts;
use super::mechanism::Mechanism;
use super::operators::Family;
use crate::syntax::{
    Code, FileChanges, Outline, PackedTerms, Side, SkipReason, SourceFile, Splices,
};

/// All that is kept of a file's syntax tree, or why the file is skipped.
pub(crate) type Parsed = Result<(Outline, PackedTerms), SkipReason>;

pub(crate) struct Definition {
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// The extensions of the files that may tell how others are to be read.
    pub context_extensions: &'static [&'static str],
    /// Whether a path, relative to the project, marks a test by the language's conventions.
    pub is_test_file: fn(&Path) -> bool,
    pub conventions: Conventions,
    /// Parses the files to edit together, since one may declare another's names. Gives a result for
    /// each, and then one for each context file if the others can use its declarations.
    pub parse: fn(files: &[&SourceFile], context: &[&SourceFile]) -> Vec<Parsed>,
    /// Parses statements that are written from the left margin.
    pub parse_code: fn(&[u8]) -> Option<Code>,
    /// What opens each kind of comment, and what closes it.
    pub comments: &'static [(&'static str, &'static str)],
    pub facts: &'static Facts,
    /// Whether this code ends the process.
    pub exits: fn(&[u8]) -> bool,
    /// A statement that ends the process, and is legal anywhere.
    pub tripwire: &'static str,
    /// Whether a statement that can never run still compiles.
    pub allows_dead_code: bool,
    /// Closest first: an exchange counts as one of the first family that has both operators.
    pub families: &'static [&'static [Family]],
    /// Whether an `inner` expression needs parentheses to be this operand of `outer`.
    pub needs_parentheses: fn(inner: &str, outer: &str, Side) -> bool,
    /// The splices that make the changes as a person would. The source ends with a line end.
    pub lay_out: fn(&[u8], &Outline, &FileChanges<'_>) -> Splices,
    /// The errors in a build's output, which has no colours.
    pub read_errors: fn(&str) -> Vec<CompileError>,
    pub mechanism: Mechanism,
}

impl Definition {
    pub fn owns(&self, path: &Path) -> bool {
        has_extension(path, self.extensions)
    }
}

/// Gives the contents of a file of the project, if there is one.
pub(super) type Reader<'a> = &'a dyn Fn(&Path) -> Option<Vec<u8>>;

/// How a language's projects are laid out and run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Conventions {
    /// Whether its files must be built before they run.
    pub is_compiled: bool,
    /// Whether a test runner may check types as it loads a file, where no build has.
    pub tests_check_types: bool,
    /// Whether a file is a tool's output, by signs that only this language has. Paths are relative to the project.
    pub is_generated: fn(&Path, read: Reader<'_>) -> bool,
    /// The extensions of files that others include, so that a change there may affect any code.
    pub header_extensions: &'static [&'static str],
    /// Whether tests are usually written in the files that they test.
    pub has_inline_tests: bool,
    /// The names that mark a folder of other people's code here, but not in every language.
    pub vendor_folders: &'static [&'static str],
    /// The test frameworks that projects copy in, as a folder or a file.
    pub copied_frameworks: &'static [&'static str],
    /// About how many counted loop iterations take a few milliseconds.
    pub quick_iterations: u64,
    /// Whether a file shows that it is in this language, though another has its extension too.
    pub(super) is_evident_in: fn(&[u8]) -> bool,
}

impl Conventions {
    /// For a language in which counting an iteration costs a call.
    pub(super) const USUAL: Self = Self {
        is_compiled: true,
        tests_check_types: false,
        is_generated: |_, _| false,
        header_extensions: &[],
        has_inline_tests: false,
        vendor_folders: &["vendor"],
        copied_frameworks: &[],
        quick_iterations: 100_000,
        is_evident_in: |_| false,
    };
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}

/// Whether the name begins or ends with a word for tests. `latest` and `contest` are not such words.
pub(super) fn is_named_as_test(path: &Path) -> bool {
    let stem = file_stem(path).to_lowercase();
    let is_test = |word: &str| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('s');
        matches!(word.strip_suffix("test"), Some("" | "unit" | "run" | "self" | "all" | "smoke"))
    };
    let mut words = stem.split(['_', '-', '.']);
    words.next().into_iter().chain(words.next_back()).any(is_test)
}

pub(super) fn file_stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
