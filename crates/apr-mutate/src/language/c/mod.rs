//! C.
//!
//! tree-sitter cannot read macros and conditional compilation. So a file is first split into tokens,
//! its `#if` branches are chosen and its functions found, and only their bodies are parsed.

pub(super) mod declarations;
pub(super) mod definitions;
pub(super) mod dialect;
pub(super) mod disguise;
mod errors;
mod expressions;
pub(super) mod facts;
pub(super) mod grammar;
pub(super) mod instrument;
pub(super) mod macros;
pub(super) mod names;
pub(super) mod preprocess;
mod project;
pub(super) mod statements;
pub(super) mod tokens;

use super::braces;
use super::definition::{Conventions, Definition, Parsed, file_stem, is_named_as_test};
use super::mechanism::Mechanism;
use super::operators::{C_FAMILIES, C_PRECEDENCE, COMMON_FAMILIES, COMPARISONS};
use super::parse::Tree;
use crate::syntax::{Side, text};
use declarations::{Function, file_level_names, functions};
use dialect::Dialect;
use macros::Macros;
use tokens::lex;

pub(super) static C: Definition = DEFINITION;

/// A dialect states only where it differs from this.
pub(super) const DEFINITION: Definition = Definition {
    name: "C",
    extensions: &["c", "h"],
    context_extensions: &["h"],
    // The Check framework names its programs `check_something`.
    is_test_file: |path| file_stem(path).starts_with("check_") || is_named_as_test(path),
    conventions: Conventions {
        header_extensions: &["h"],
        vendor_folders: &["vendor", "vendors", "extern", "external", "externals", "deps"],
        copied_frameworks: &[
            "acutest",
            "clar",
            "cmock",
            "cmocka",
            "cmockery",
            "criterion",
            "ctest",
            "cunit",
            "cutest",
            "greatest",
            "libtap",
            "minunit",
            "munit",
            "tinytest",
            "unity",
            "utest",
        ],
        quick_iterations: 1_000_000,
        ..Conventions::USUAL
    },
    parse: |files, context| DIALECT.parse_project(files, context),
    parse_code: |code| DIALECT.parse_code(code),
    comments: braces::COMMENTS,
    facts: &facts::FACTS,
    exits: |code| {
        let ends = "exit _exit _Exit quick_exit abort err errx __builtin_trap";
        text::words(code).any(|word| text::is_one_of(word, ends))
            && lex(code).windows(2).any(|call| call[0].is_one_of(ends) && call[1].is("("))
    },
    tripwire: "__builtin_trap();",
    allows_dead_code: true,
    families: &[COMMON_FAMILIES, C_FAMILIES],
    needs_parentheses,
    lay_out: |source, outline, changes| {
        braces::lay_out(source, outline, changes, tokens::skip_on_line, braces::add_braces)
    },
    read_errors: errors::read,
    mechanism: Mechanism::Switches(&instrument::Switches),
};

static DIALECT: Dialect = Dialect {
    language: &C,
    lex,
    always_true: "1",
    never_true: "0 __cplusplus",
    parse,
    read_declarations: |source, header| {
        grammar::read_terms(source, header, &functions(&header.tokens), [].into_iter())
    },
    outer_names: |tokens| file_level_names(tokens, &functions(tokens)).copied().collect(),
    own_statement: |_, _| None,
    declaration: |walk, node| walk.declaration(node),
    expression: |walk, node, role| walk.expression(node, role),
};

fn parse(source: &[u8], macros: &Macros<'_>) -> Parsed {
    let file = preprocess::preprocess(source, &DIALECT)?;
    let (functions, mut unknown_heads) = (functions(&file.tokens), Vec::new());
    let bodies = functions.iter().map(|&Function { body, .. }| {
        let shown =
            disguise::disguise(source, body, macros, |it, _| it.is("="), &mut unknown_heads);
        (body[0].start, shown)
    });
    let tree = Tree::parse(&grammar::GRAMMAR, source, bodies)?;
    let state = names::State::new(&DIALECT, &file, macros, unknown_heads);
    let mut outline = statements::outline(&tree, &functions, state)?;
    let values = definitions::values(&file.tokens, &functions);
    definitions::add(&mut outline, &grammar::GRAMMAR, source, &file, values);
    Ok((outline, grammar::read_terms(source, &file, &functions, tree.roots())))
}

fn needs_parentheses(inner: &str, outer: &str, side: Side) -> bool {
    // Without these `-Wall` warns, and a project built with `-Werror` would refuse the patch.
    let looks_ambiguous = match outer {
        "||" => inner == "&&",
        "|" | "^" | "&" => inner != outer && !matches!(inner, "*" | "/" | "%" | "<<" | ">>"),
        _ => COMPARISONS.contains(&outer) && COMPARISONS.contains(&inner),
    };
    looks_ambiguous || C_PRECEDENCE.regroups(inner, outer, side)
}
