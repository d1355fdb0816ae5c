//! Java.

mod definitions;
mod errors;
mod expressions;
mod facts;
mod grammar;
mod instrument;
mod items;
mod project;
mod statements;

use std::path::Path;

use super::braces;
use super::definition::{Conventions, Definition, Parsed, file_stem};
use super::mechanism::Mechanism;
use super::operators::{C_FAMILIES, C_PRECEDENCE, COMMON_FAMILIES, Family};
use super::parse::{Tree, add_definitions, as_utf8, body_as_code, read_terms};
use crate::syntax::text;
use project::Exceptions;

pub(super) static JAVA: Definition = Definition {
    name: "Java",
    extensions: &["java"],
    context_extensions: &["java"],
    is_test_file,
    conventions: Conventions { vendor_folders: &[], ..Conventions::USUAL },
    parse: |files, context| {
        let exceptions = Exceptions::new(files.iter().chain(context).map(|file| &file.bytes[..]));
        files.iter().map(|file| parse(&file.bytes, &exceptions)).collect()
    },
    parse_code: |code| {
        let source = [b"class C { void f() {\n", code, b"\n} }\n"].concat();
        body_as_code(JAVA.name, &source, parse(&source, &Exceptions::default()).ok()?.0)
    },
    comments: braces::COMMENTS,
    facts: &facts::FACTS,
    exits: |code| {
        let calls = ["System.exit(", "().exit(", "().halt("];
        calls.iter().any(|it| text::contains(code, it.as_bytes()))
    },
    tripwire: "java.lang.Runtime.getRuntime().halt(98);",
    allows_dead_code: false,
    families: &[COMMON_FAMILIES, C_FAMILIES, SHIFTS],
    needs_parentheses: |inner, outer, side| C_PRECEDENCE.regroups(inner, outer, side),
    lay_out: |source, outline, changes| {
        braces::lay_out(source, outline, changes, braces::skip_comments, braces::add_braces)
    },
    read_errors: errors::read,
    mechanism: Mechanism::Switches(&instrument::Switches),
};

static SHIFTS: &[Family] = &["<<,>>,>>>", "<<=,>>=,>>>="];

fn parse(source: &[u8], exceptions: &Exceptions<'_>) -> Parsed {
    let tree = Tree::parse(&grammar::GRAMMAR, source, [(0, as_utf8(source))])?;
    let mut outline = items::outline(&tree, exceptions)?;
    add_definitions(&mut outline, &grammar::GRAMMAR, source, definitions::field_values(&tree));
    Ok((outline, read_terms(&tree)))
}

fn is_test_file(path: &Path) -> bool {
    let folders: Vec<_> = path.iter().map(|folder| folder.to_string_lossy()).collect();
    let name = file_stem(path);
    match folders.windows(2).find(|pair| pair[0] == "src").map(|pair| &*pair[1]) {
        Some("main") => false,
        Some(set) if set.starts_with("test") || set.ends_with("Test") || set == "it" => true,
        _ => {
            folders.first().is_some_and(|top| top == "test" || top == "tests")
                || name.strip_prefix("Test").is_some_and(|it| !it.starts_with(char::is_lowercase))
                || ["Test", "Tests", "TestCase"].iter().any(|ending| name.ends_with(ending))
        }
    }
}
