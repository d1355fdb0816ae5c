//! Go.

mod errors;
mod facts;
mod grammar;
mod imports;
mod instrument;
mod items;
mod layout;
mod scopes;
mod spacing;
mod statements;
mod tidy;
mod types;

use std::path::Path;

use super::braces;
use super::definition::{Conventions, Definition, Parsed, Reader, file_stem};
use super::mechanism::Mechanism;
use super::operators::{C_FAMILIES, COMMON_FAMILIES};
use super::parse::{Tree, add_definitions, as_utf8, body_as_code, read_terms};
use crate::syntax::{Map, SkipReason, SourceFile, text};
use grammar::{GRAMMAR, PRECEDENCE};
use items::Package;

pub(super) static GO: Definition = Definition {
    name: "Go",
    extensions: &["go"],
    context_extensions: &["go"],
    is_test_file,
    conventions: Conventions { is_generated, quick_iterations: 1_000_000, ..Conventions::USUAL },
    parse,
    parse_code: |code| {
        let source = [b"package p\nfunc f() {\n", code, b"\n}\n"].concat();
        let outline = items::outline(&tree(&source).ok()?, &Package::default()).ok()?;
        body_as_code(GO.name, &source, outline)
    },
    comments: braces::COMMENTS,
    facts: &facts::FACTS,
    exits: |code| {
        let calls = ["os.Exit(", "syscall.Exit(", "runtime.Goexit(", "log.Fatal"];
        calls.iter().any(|it| text::contains(code, it.as_bytes()))
    },
    tripwire: "os.Exit(98)",
    allows_dead_code: true,
    families: &[COMMON_FAMILIES, C_FAMILIES],
    needs_parentheses: |inner, outer, side| PRECEDENCE.regroups(inner, outer, side),
    lay_out: |source, outline, changes| {
        braces::lay_out(source, outline, changes, braces::skip_comments, layout::braceless)
    },
    read_errors: errors::read,
    mechanism: Mechanism::Switches(&instrument::Switches),
};

fn tree(source: &[u8]) -> Result<Tree<'_>, SkipReason> {
    // The last declaration may lack the line end that the grammar wants.
    Tree::parse(&GRAMMAR, source, [(0, [as_utf8(source), vec![b'\n']].concat())])
}

/// The files of one folder are a package, and see each other's names.
fn parse(files: &[&SourceFile], context: &[&SourceFile]) -> Vec<Parsed> {
    let trees = Vec::from_iter(files.iter().map(|file| tree(&file.bytes)));
    let mut packages: Map<_, Package> = Map::default();
    for (file, tree) in files.iter().zip(&trees) {
        let package = packages.entry(file.path.parent()).or_default();
        tree.iter().for_each(|tree| package.add(tree, &file.path));
    }
    for file in context {
        if let Some(package) = packages.get_mut(&file.path.parent()) {
            tree(&file.bytes).iter().for_each(|tree| package.add(tree, &file.path));
        }
    }
    let read = |(file, tree): (&&SourceFile, Result<Tree<'_>, _>)| {
        let tree = tree?;
        let mut outline = items::outline(&tree, &packages[&file.path.parent()])?;
        add_definitions(&mut outline, &GRAMMAR, &file.bytes, items::definitions(&tree));
        Ok((outline, read_terms(&tree)))
    };
    files.iter().zip(trees).map(read).collect()
}

/// Go's own mark, which may be anywhere above the package clause.
fn is_generated(path: &Path, read: Reader<'_>) -> bool {
    let source = read(path).unwrap_or_default();
    let lines = source.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines
        .take_while(|line| !line.starts_with(b"package "))
        .any(|line| line.starts_with(b"// Code generated ") && line.ends_with(b" DO NOT EDIT."))
}

fn is_test_file(path: &Path) -> bool {
    // Helpers that several packages share cannot be in a `_test.go` file.
    const FOLDERS: [&str; 5] = ["testdata", "testutil", "testutils", "testhelper", "testhelpers"];
    file_stem(path).ends_with("_test")
        || path.iter().any(|it| FOLDERS.iter().any(|name| it == *name))
}
