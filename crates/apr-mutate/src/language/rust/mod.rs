//! Rust.

mod attributes;
mod constants;
mod definitions;
mod errors;
mod expressions;
mod facts;
mod grammar;
mod instrument;
mod items;
mod layout;
mod project;
mod statements;

use super::braces;
use super::definition::{Conventions, Definition, Parsed, is_named_as_test};
use super::mechanism::Mechanism;
use super::operators::{C_FAMILIES, COMMON_FAMILIES, COMPARISONS};
use super::parse::{body_as_code, read_terms};
use crate::syntax::{Outline, SourceFile, text};

pub(super) static RUST: Definition = Definition {
    name: "Rust",
    extensions: &["rs"],
    context_extensions: &["rs"],
    is_test_file: |path| {
        project::is_beside_the_library(path)
            || is_named_as_test(path)
            || path.iter().any(|folder| folder == "tests")
    },
    conventions: Conventions { has_inline_tests: true, ..Conventions::USUAL },
    parse,
    parse_code: |code| {
        let file = SourceFile::new("code.rs", [b"fn f() {\n", code, b"\n}\n"].concat());
        let outline = items::outline(&file, &grammar::tree_of(&file.bytes).ok()?, "");
        body_as_code(RUST.name, &file.bytes, outline.ok()?)
    },
    comments: braces::COMMENTS,
    facts: &facts::FACTS,
    exits: |code| {
        constants::calls(code)
            .any(|it| !it.is_method && text::is_one_of(it.name, "exit _exit abort"))
    },
    tripwire: "if true { extern crate std as apr_std; apr_std::process::abort() }",
    allows_dead_code: true,
    families: &[COMMON_FAMILIES, C_FAMILIES],
    needs_parentheses: |inner, outer, side| match inner {
        // After a type, these would open its arguments.
        "as" => matches!(outer, "<" | "<<"),
        _ if COMPARISONS.contains(&inner) && COMPARISONS.contains(&outer) => true,
        _ => grammar::PRECEDENCE.regroups(inner, outer, side),
    },
    lay_out: |source, outline, changes| {
        braces::lay_out(source, outline, changes, braces::skip_comments, layout::braceless)
    },
    read_errors: errors::read,
    mechanism: Mechanism::Switches(&instrument::Switches),
};

fn parse(files: &[&SourceFile], context: &[&SourceFile]) -> Vec<Parsed> {
    let allow = instrument::allow_attribute(files.iter().chain(context).copied());
    let (mut parsed, mut links) = (Vec::new(), Vec::new());
    let mut constants = constants::Constants::default();
    for (number, file) in files.iter().chain(context).enumerate() {
        let result = grammar::tree_of(&file.bytes).and_then(|tree| {
            links.extend(project::links(&file.path, tree.root()));
            constants.add_file(number, &file.bytes, tree.root());
            if number >= files.len() {
                return Ok(Default::default());
            }
            let mut outline = items::outline(file, &tree, allow)?;
            definitions::add(&mut outline, &tree);
            Ok((outline, read_terms(&tree)))
        });
        parsed.push(result);
    }
    parsed.truncate(files.len());
    let tests = project::test_modules(&links);
    for (file, result) in files.iter().zip(&mut parsed) {
        if project::is_in(&tests, &file.path) || project::is_beside_the_library(&file.path) {
            let terms = result.as_mut().map(|(_, terms)| std::mem::take(terms));
            *result = Ok((Outline::default(), terms.unwrap_or_default()));
        }
    }
    constants.mark_called(&mut parsed);
    parsed
}
