//! JavaScript. Its grammar's nodes are nearly those of TypeScript's, so this reads both.

mod definitions;
mod drafts;
mod errors;
mod expressions;
mod facts;
mod files;
mod grammar;
mod instrument;
mod items;
mod layout;
mod statements;
mod vetting;

use std::path::Path;

use super::braces;
use super::definition::{Conventions, Definition, Parsed};
use super::mechanism::Mechanism;
use super::operators::{C_FAMILIES, COMMON_FAMILIES, Family};
use super::parse::grammar::Grammar;
use super::parse::{Tree, add_definitions, as_utf8, body_as_code, read_terms};
use crate::syntax::{Code, Form, Set, SourceFile, text};
pub(super) use grammar::grammar;

pub(super) static JAVASCRIPT: Definition = BASE;

static GRAMMAR: Grammar = grammar(|| tree_sitter_javascript::LANGUAGE.into());
static DIALECT: Dialect = Dialect { grammar_of: |_| &GRAMMAR, has_types: false };

/// Another dialect differs in its names, and in how it is parsed and instrumented.
pub(super) const BASE: Definition = Definition {
    name: "JavaScript",
    extensions: &["js", "mjs", "cjs", "jsx"],
    context_extensions: &[],
    is_test_file: files::is_test_or_setting,
    conventions: Conventions {
        is_compiled: false,
        is_generated: files::is_generated,
        vendor_folders: &["vendor", "bowercomponents", "jspmpackages", "flowtyped"],
        ..Conventions::USUAL
    },
    parse: |files, _| DIALECT.parse_files(files),
    parse_code: |code| DIALECT.parse_code(JAVASCRIPT.name, code),
    comments: braces::COMMENTS,
    facts: &facts::FACTS,
    exits: |code| {
        let calls = ["process.exit(", "process.abort(", "process.reallyExit(", "process.kill("];
        calls.iter().any(|it| text::contains(code, it.as_bytes()))
    },
    // A checker of types may know nothing of `process`.
    tripwire: "globalThis.eval(\"process.exit(98)\");",
    allows_dead_code: true,
    families: &[FAMILIES, COMMON_FAMILIES, C_FAMILIES],
    needs_parentheses: grammar::needs_parentheses,
    lay_out: layout::lay_out,
    read_errors: errors::read,
    mechanism: Mechanism::Switches(&DIALECT),
};

static FAMILIES: &[Family] =
    &["===,!==", "==,===", "!=,!==", "||,??", "||=,??=", ">>,>>>", "<,<=,>,>=,===,!=="];

/// JavaScript, or a language that adds to it.
pub(super) struct Dialect {
    pub grammar_of: fn(&Path) -> &'static Grammar,
    /// Whether a compiler infers types from its code, which switches must then leave as they are.
    pub has_types: bool,
}

impl Dialect {
    pub fn parse_files(&self, files: &[&SourceFile]) -> Vec<Parsed> {
        files.iter().map(|file| self.parse(&file.path, &file.bytes)).collect()
    }

    pub fn parse_code(&self, language: &'static str, code: &[u8]) -> Option<Code> {
        let source = [b"async function* f() {\n", code, b"\n}\n"].concat();
        let as_in = |path: &str| {
            body_as_code(language, &source, self.parse(path.as_ref(), &source).ok()?.0)
        };
        as_in("code").or_else(|| as_in("code.tsx"))
    }

    fn tree_of<'s>(&self, path: &Path, source: &'s [u8]) -> Option<Tree<'s>> {
        Tree::parse((self.grammar_of)(path), source, [(0, as_utf8(source))]).ok()
    }

    fn parse(&self, path: &Path, source: &[u8]) -> Parsed {
        let tree = Tree::parse((self.grammar_of)(path), source, [(0, as_utf8(source))])?;
        let mut outline = items::outline(&tree, self.has_types)?;
        (outline.habits, outline.draftable) = (layout::habits(&tree), drafts::pieces(&tree));
        outline.private_names = drafts::private_names(&tree);
        add_definitions(&mut outline, tree.grammar, source, definitions::values(&tree));
        let (mut terms, fixed) = (read_terms(&tree), Set::from_iter(grammar::fixed_words(&tree)));
        terms
            .disregard(|it| matches!(it.form, Form::Name | Form::Text) && fixed.contains(&it.span));
        Ok((outline, terms))
    }
}
