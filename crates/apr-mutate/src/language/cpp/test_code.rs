//! Telling the code of GoogleTest, Catch2 and doctest, and the tests written with them, from the rest.

use std::ops::Range;
use std::path::Path;

use super::items::{Function, Items};
use crate::language::c::preprocess::{Directive, Preprocessed};
use crate::language::c::tokens::Token;
use crate::language::definition::{file_stem, is_named_as_test};
use crate::syntax::{name_words, text};

pub const FRAMEWORKS: &[&str] = &[
    "catch",
    "catchamalgamated",
    "doctest",
    "fakeit",
    "gmock",
    "googlemock",
    "googletest",
    "gtest",
    "trompeloeil",
];

/// Beside C's names, `ParserTest.cpp` and what lies in a folder such as `unittests`.
pub fn is_test_file(path: &Path) -> bool {
    let stem = file_stem(path);
    let is_of_tests = |folder: &std::ffi::OsStr| {
        let name = folder.to_string_lossy().to_lowercase().replace(['-', '_'], "");
        matches!(&*name, "unittest" | "unittests" | "gtests" | "testsuite")
    };
    is_named_as_test(path)
        || stem.trim_end_matches('s').ends_with("Test")
        || path.iter().any(is_of_tests)
}

/// Takes the tests out of `items`, and returns where they are. That is the whole file if it includes
/// GoogleTest or Catch2. Those of doctest may stand beside the code that they test.
pub fn take_tests(file: &Preprocessed<'_>, items: &mut Items<'_>) -> Vec<Range<usize>> {
    let includes = |headers| {
        let is_of = |it: &Directive<'_>| it.is("include") && names(it, headers);
        file.directives.iter().find(|it| is_of(it) && !names(it, "gtest_prod"))
    };
    let framework = includes("gtest gmock catch catch2 catch_amalgamated");
    if framework.is_some_and(|it| it.region == 0) {
        return file.regions[..1].to_vec();
    }
    let may_assert = framework.or(includes("doctest")).is_some();
    let is_test = |it: &mut Function<'_>| {
        let name = &it.signature.name[0];
        it.signature.result.iter().all(Token::is_capitals) && is_macro_of(name, "test scenario")
            || may_assert && it.body.iter().any(|it| is_macro_of(it, "check require expect assert"))
    };
    let tests = items.functions.extract_if(.., is_test);
    tests.map(|test| test.signature.tokens[0].start..test.span().end).collect()
}

/// Whether one of these words is in a directive, be it between quotes.
fn names(directive: &Directive<'_>, words: &str) -> bool {
    let mut own = directive.words.iter().flat_map(|it| text::words(it.text));
    own.any(|word| text::is_one_of(word, words))
}

/// Whether a name is in capitals, and has one of these words.
fn is_macro_of(name: &Token<'_>, words: &str) -> bool {
    name.is_capitals()
        && name_words(&String::from_utf8_lossy(name.text))
            .iter()
            .any(|word| text::is_one_of(word.as_bytes(), words))
}
