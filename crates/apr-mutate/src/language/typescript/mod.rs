//! TypeScript: JavaScript with other grammars, and with types that a compiler may check.

use super::definition::{Conventions, Definition, has_extension};
use super::javascript::{BASE, Dialect, grammar};
use super::mechanism::Mechanism;
use super::parse::grammar::Grammar;

pub(super) static TYPESCRIPT: Definition = Definition {
    name: "TypeScript",
    extensions: &["ts", "mts", "cts", "tsx"],
    conventions: Conventions { tests_check_types: true, ..BASE.conventions },
    parse: |files, _| DIALECT.parse_files(files),
    parse_code: |code| DIALECT.parse_code(TYPESCRIPT.name, code),
    mechanism: Mechanism::Switches(&DIALECT),
    ..BASE
};

static PLAIN: Grammar = grammar(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into());
/// Here `<T>` opens an element, and not a cast.
static WITH_JSX: Grammar = grammar(|| tree_sitter_typescript::LANGUAGE_TSX.into());

static DIALECT: Dialect = Dialect {
    grammar_of: |path| if has_extension(path, &["tsx"]) { &WITH_JSX } else { &PLAIN },
    has_types: true,
};
