//! C++, as a dialect of C.
//!
//! As there, functions are found among a file's tokens, which no macro confuses, and only their
//! bodies are parsed.

mod declarators;
mod expressions;
mod facts;
mod grammar;
mod instrument;
mod items;
mod statements;
mod terms;
mod test_code;
mod tokens;

use super::c::dialect::Dialect;
use super::c::macros::Macros;
use super::c::preprocess::preprocess;
use super::c::{self, definitions};
use super::definition::{Conventions, Definition, Parsed};
use super::mechanism::Mechanism;
use super::parse::Tree;
use crate::syntax::{Outline, text};
use items::Items;

const EXTENSIONS: &[&str] =
    &["cc", "cpp", "cxx", "c++", "h", "hh", "hpp", "hxx", "h++", "inl", "ipp", "tcc", "tpp"];
const HEADERS: &[&str] = EXTENSIONS.split_at(4).1;

pub(super) static CPP: Definition = Definition {
    name: "C++",
    extensions: EXTENSIONS,
    context_extensions: HEADERS,
    is_test_file: test_code::is_test_file,
    conventions: Conventions {
        header_extensions: HEADERS,
        copied_frameworks: test_code::FRAMEWORKS,
        is_evident_in: tokens::shows_cpp,
        ..c::DEFINITION.conventions
    },
    parse: |files, context| DIALECT.parse_project(files, context),
    parse_code: |code| DIALECT.parse_code(code),
    facts: &facts::FACTS,
    exits: |code| (c::DEFINITION.exits)(code) || text::contains(code, b"std::terminate("),
    mechanism: Mechanism::Switches(&instrument::Switches),
    ..c::DEFINITION
};

static DIALECT: Dialect = Dialect {
    language: &CPP,
    lex: tokens::lex,
    always_true: "1 __cplusplus",
    never_true: "0",
    parse,
    read_declarations: |source, header| {
        terms::read(source, header, &Items::find(&header.tokens), None)
    },
    outer_names: |tokens| Items::find(tokens).outer_names(),
    own_statement: statements::own_statement,
    declaration: expressions::declaration,
    expression: expressions::expression,
};

fn parse(source: &[u8], macros: &Macros<'_>) -> Parsed {
    let file = preprocess(source, &DIALECT)?;
    let mut items = Items::find(&file.tokens);
    let tests = test_code::take_tests(&file, &mut items);
    if tests.first() == file.regions.first() {
        return Ok((Outline { tests, ..Outline::default() }, Default::default()));
    }
    let mut unknown_heads = Vec::new();
    let shown = items.functions.iter();
    let shown = shown.flat_map(|it| grammar::as_shown(source, it, macros, &mut unknown_heads));
    let tree = Tree::parse(&grammar::GRAMMAR, source, shown)?;
    let state = c::names::State::new(&DIALECT, &file, macros, unknown_heads);
    let mut outline = Outline { tests, ..statements::outline(&tree, &items, state)? };
    definitions::add(&mut outline, &grammar::GRAMMAR, source, &file, items.values());
    Ok((outline, terms::read(source, &file, &items, Some(&tree))))
}
