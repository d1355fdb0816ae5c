//! C.
//!
//! tree-sitter cannot read macros and conditional compilation. So a file is first split into tokens,
//! its `#if` branches are chosen and its functions found, and only their bodies are parsed.

mod declarations;
mod definitions;
mod disguise;
mod errors;
mod expressions;
mod facts;
mod grammar;
mod instrument;
mod macros;
mod names;
mod preprocess;
mod project;
mod statements;
mod tokens;

use super::definition::{Conventions, Definition, Parsed, file_stem, is_named_as_test};
use super::mechanism::Mechanism;
use super::operators::{C_FAMILIES, C_PRECEDENCE, COMMON_FAMILIES, COMPARISONS};
use super::parse::Tree;
use super::{Language, braces};
use crate::syntax::{Code, Kind, Outline, Shape, Side, SourceFile, text};
use declarations::Function;
use macros::Macros;
use project::Project;
use tokens::{Token, TokenKind, has, is_balanced, lex};

pub(super) static C: Definition = Definition {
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
    parse: parse_project,
    parse_code,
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

fn parse_project(files: &[&SourceFile], context: &[&SourceFile]) -> Vec<Parsed> {
    let headers = context.iter().filter(|file| C.is_header(&file.path));
    let project = Project::new(&Vec::from_iter(files.iter().chain(headers).copied()));
    let edited = files.iter().enumerate().map(|(index, file)| {
        let (mut outline, terms) = parse(&file.bytes, &project.macros)?;
        let headers = project.included_by(index, true).into_iter();
        outline.names.imported = headers.map(|header| project.exports[header].clone()).collect();
        let included = project.included_by(index, false).into_iter().filter_map(|it| files.get(it));
        outline.includes = included.map(|other| other.path_hash()).collect();
        Ok((outline, terms))
    });
    let declarations = context.iter().map(|file| {
        let source = if C.is_header(&file.path) { &file.bytes[..] } else { b"" };
        let header = preprocess::preprocess(source)?;
        let functions = declarations::functions(&header.tokens);
        Ok((Outline::default(), grammar::read_terms(source, &header, &functions, [].into_iter())))
    });
    edited.chain(declarations).collect()
}

fn parse(source: &[u8], macros: &Macros<'_>) -> Parsed {
    let file = preprocess::preprocess(source)?;
    let (functions, mut unknown_heads) = (declarations::functions(&file.tokens), Vec::new());
    let bodies = functions.iter().map(|&Function { body, .. }| {
        (body[0].start, disguise::disguise(source, body, macros, &mut unknown_heads))
    });
    let tree = Tree::parse(&grammar::GRAMMAR, source, bodies)?;
    let mut outline =
        statements::outline(&tree, &functions, names::State::new(&file, macros, unknown_heads))?;
    definitions::add(&mut outline, source, &file, &functions);
    Ok((outline, grammar::read_terms(source, &file, &functions, tree.roots())))
}

fn parse_code(code: &[u8]) -> Option<Code> {
    let source = [b"void f() {\n", code, b"\n}\n"].concat();
    let [_, _, _, _, _, inner @ .., _] = &lex(&source)[..] else { return None };
    let span = inner.first()?.start..inner.last().filter(|last| last.is_one_of("; }"))?.end();
    let (mut outline, _) = parse(&source, &Macros::default()).ok()?;
    if outline.flawed
        || !is_balanced(inner)
        || inner.iter().any(|it| it.kind == TokenKind::Directive)
    {
        return None;
    }
    outline.finish(b"", &source);
    let simple = matches!(&outline.statements[..], [only] if only.span == span && only.kind != Kind::Compound);
    // A declaration inside braces of the code's own is not seen from outside it.
    let declares = outline.statements.iter().any(|statement| {
        let before = inner.partition_point(|token| token.start < statement.span.start);
        statement.kind == Kind::Declaration && is_balanced(&inner[..before])
    });
    let is_label =
        |it: &[Token<'_>]| it[0].is_one_of("; { }") && !it[1].is("default") && it[2].is(":");
    let has_label = inner.get(1).is_some_and(|second| second.is(":"))
        || inner.windows(3).any(is_label)
        || has(inner, "case default") && !has(inner, "switch");
    let self_contained = !declares && !has_label && !has(inner, "static typedef");
    let shape = Shape { simple, self_contained, ..Shape::default() };
    Some(Code::cut(C.name, &source, &outline, span, shape))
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
