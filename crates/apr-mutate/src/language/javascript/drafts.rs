//! The pieces of a file that can be copied for a checker of types, and how a copy is written.

use std::ops::Range;

use super::grammar::{CLASSES, FIELDS, FUNCTIONS, NOT_CODE, VARIABLES};
use super::items::declared_names;
use super::statements::span_of;
use crate::language::parse::{Node, Tree};
use crate::syntax::{Draftable, readable};

/// Each comes before those inside it.
pub(super) fn pieces(tree: &Tree<'_>) -> Vec<Draftable> {
    let sound = tree.root().descendants().filter(|it| it.is_named() && !it.has_error());
    let piece = |node: Node<'_>| match node.parent().kind() {
        "class_body" => member(tree.source, node),
        "program" if node != node.parent() => statement(tree.source, node),
        "statement_block" if stands_apart(node) => statement(tree.source, node),
        _ => None,
    };
    sound.filter_map(piece).collect()
}

/// Whether a statement only makes functions or passes them on, and so decides no type of the code around it.
fn stands_apart(node: Node<'_>) -> bool {
    let is_function = |it: Node<'_>| it.is(FUNCTIONS);
    is_function(node)
        || node.is("expression_statement") && node.descendants().any(is_function)
        || node.is(VARIABLES) && node.named().all(|it| it.field("value").is_some_and(is_function))
}

/// A checker may insist that each of these is used.
pub(super) fn private_names(tree: &Tree<'_>) -> Vec<Range<usize>> {
    let is_module = tree.root().find("import_statement export_statement").is_some();
    let of_module = tree.root().named().filter(|_| is_module).flat_map(declared_names);
    let is_private =
        |it: &Node<'_>| it.find("accessibility_modifier").is_some_and(|it| it.text() == b"private");
    let members =
        tree.root().descendants().filter(is_private).flat_map(|it| it.fields("name pattern"));
    // An element uses `React` without naming it.
    let is_exempt = |name: &Node<'_>| name.text().starts_with(b"_") || name.text() == b"React";
    of_module.chain(members).filter(|it| !is_exempt(it)).map(Node::span).collect()
}

/// A copy is in a function of its own, where it may declare its names again.
fn statement(source: &[u8], node: Node<'_>) -> Option<Draftable> {
    let inner = node.fields("declaration value").next().filter(|_| node.is("export_statement"));
    let (code, span) = (inner.unwrap_or(node), span_of(node));
    let holder = if code.field_name() == "value" { "const apr$ = " } else { "" };
    let head = format!(";void (async () => {{ {}{holder}", documentation(source, node));
    let names = declared_names(code).into_iter().map(|it| readable(it.text()));
    let used = Vec::from_iter(names.chain((!holder.is_empty()).then(|| "apr$".into()))).join(", ");
    let is_code =
        !code.is(NOT_CODE) && !code.is(CLASSES) && !code.is("export_statement hash_bang_line");
    is_code.then(|| Draftable {
        code: inner.map_or(span.start, Node::start)..span.end,
        at: span.end,
        head,
        tail: format!("\n;void [{used}]; }});"),
        unused: ";{ const apr$unused = 0; }",
    })
}

/// A copy is another member of the class, under a new name.
fn member(source: &[u8], node: Node<'_>) -> Option<Draftable> {
    let name = node
        .fields("name property")
        .next()
        .filter(|_| node.is(FIELDS) || node.is("method_definition"))?;
    let modifiers = readable(&source[node.start()..name.start()]).replace("private ", "");
    let head = format!(";{}{modifiers}apr$@N@", documentation(source, node));
    Some(Draftable {
        code: name.end()..node.end(),
        at: node.end(),
        head,
        tail: ";".into(),
        unused: ";#apr$unused@N@",
    })
}

/// The comment that gives a node its types, on a line of its own, or nothing.
fn documentation(source: &[u8], node: Node<'_>) -> String {
    let gap = readable(&source[node.previous().map_or(0, Node::end)..node.start()]);
    let comment = gap.rfind("/**").filter(|_| gap.trim_end().ends_with("*/"));
    comment.map_or(String::new(), |start| format!("\n{}", &gap[start..]))
}
