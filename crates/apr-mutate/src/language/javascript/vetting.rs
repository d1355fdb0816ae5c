//! Keeping variants with syntax errors out of an image. One would stop its whole file from loading.

use std::ops::Range;

use super::Dialect;
use super::grammar::may_not_mix;
use super::items::private_need;
use crate::language::mechanism::Unfit;
use crate::language::parse::Node;
use crate::syntax::{ParsedFile, Statement, readable, text};

/// The grammar takes any of these for a name where its keyword cannot stand.
const RESERVED: &str = "await break case catch class const continue debugger default delete do else \
    enum export extends finally for function if implements import in instanceof interface let new \
    package private protected public return static switch throw try typeof var void while with yield";
const PLACES: &str = "identifier member_expression subscript_expression array_pattern object_pattern \
    parenthesized_expression non_null_expression";

impl Dialect {
    pub(super) fn vet_variant(
        &self,
        file: ParsedFile<'_>,
        statement: &Statement,
        expression: Option<&Range<usize>>,
        code: &[u8],
    ) -> Result<(), Unfit> {
        let (source, path) = (&file.source.bytes, &file.source.path);
        let span = expression.unwrap_or(&statement.span);
        let [open, close]: [&[u8]; 2] =
            if expression.is_some() { [b"(", b")"] } else { [b"{ ", b" }"] };
        let enclosed = [open, code, close].concat();
        let tree = self.tree_of(path, &enclosed).ok_or(Unfit::Differs)?;
        let whole = Some(tree.root().inner()).filter(|it| it.span() == (0..enclosed.len()));
        let Some(whole) = whole.filter(|_| !tree.root().has_error()) else {
            // A part such as `a?` may be right where it stands.
            let Range { start, end } = statement.span;
            let is_part = expression.is_some() && start <= span.start && span.end <= end;
            let parses = || {
                let text = [&source[start..span.start], code, &source[span.end..end]].concat();
                self.tree_of(path, &text).is_some_and(|it| !it.root().has_error())
            };
            let is_wrong = expression.is_none() || is_part && !parses();
            return Err(if is_wrong { Unfit::Invalid("a syntax error") } else { Unfit::Differs });
        };
        let is_declared = |name: &[u8]| {
            file.outline.names.offers(private_need(name), statement.scope, span.start)
                || text::contains(&source[span.clone()], name)
        };
        let error =
            whole.descendants().find_map(|it| early_error(it, &source[span.clone()], is_declared));
        if let Some(error) = error {
            return Err(Unfit::Invalid(error));
        }
        let value = whole.inner().inner();
        let differs = expression.is_some()
            && (value.is("sequence_expression")
                && !statement.pinned
                && !is_in_head(source, statement, span)
                || is_optional_chain(value)
                    && source[span.end..]
                        .trim_ascii_start()
                        .first()
                        .is_some_and(|it| b".[(!".contains(it))
                || code.starts_with(b"{")
                    && source[..span.start].trim_ascii_end().ends_with(b"=>"));
        if differs { Err(Unfit::Differs) } else { Ok(()) }
    }
}

/// Whether an expression is in the head of a `for`, where a comma was an operator already.
fn is_in_head(source: &[u8], statement: &Statement, span: &Range<usize>) -> bool {
    source[statement.span.clone()].starts_with(b"for")
        && source[..span.start].trim_ascii_end().ends_with(b";")
}

/// What the language forbids in a node though the grammar allows it. A word that the `old` code has is right.
fn early_error(
    node: Node<'_>,
    old: &[u8],
    is_declared: impl Fn(&[u8]) -> bool,
) -> Option<&'static str> {
    fn operator(node: Node<'_>) -> &'static str {
        node.field("operator").map_or("", Node::kind)
    }
    let is_new = || !text::contains(old, node.text());
    let (is_wrong, error) = match node.kind() {
        "regex" => (is_new() && !is_regex(node), "an invalid regular expression"),
        "escape_sequence" => {
            let is_octal = matches!(node.text(), [_, b'1'..=b'9', ..] | [_, b'0', _, ..]);
            (is_octal && is_new(), "an octal escape")
        }
        "number" => (matches!(node.text(), [b'0', b'0'..=b'9', ..]) && is_new(), "a leading zero"),
        "identifier" => (text::is_one_of(node.text(), RESERVED) && is_new(), "a reserved word"),
        "private_property_identifier" => {
            (!is_declared(node.text()), "a private name of another class")
        }
        "binary_expression" => {
            let is_signed =
                node.field("left").is_some_and(|it| it.is("unary_expression await_expression"));
            let mixes = node.named().any(|part| may_not_mix(operator(node), operator(part)));
            (mixes || operator(node) == "**" && is_signed, "operators that need parentheses")
        }
        "assignment_expression" | "augmented_assignment_expression" | "update_expression" => {
            let target = node.named().next()?;
            (!target.is(PLACES) || is_optional_chain(target), "an invalid target of an assignment")
        }
        "new_expression" => {
            (node.field("constructor").is_some_and(is_optional_chain), "`new` on an optional chain")
        }
        "call_expression" => (
            node.find("template_string").is_some() && is_optional_chain(node),
            "a template on an optional chain",
        ),
        "unary_expression" if operator(node) == "delete" => {
            let is_private = node.inner().field_text("property").starts_with(b"#");
            (
                (node.inner().is("identifier") || is_private) && is_new(),
                "an invalid operand of `delete`",
            )
        }
        _ => return None,
    };
    is_wrong.then_some(error)
}

fn is_regex(literal: Node<'_>) -> bool {
    let [pattern, flags] = ["pattern", "flags"].map(|it| readable(literal.field_text(it)));
    !pattern.starts_with('*') && regress::Regex::with_flags(&pattern, &*flags).is_ok()
}

fn is_optional_chain(node: Node<'_>) -> bool {
    let mut links = std::iter::successors(Some(node), |it| match it.kind() {
        "non_null_expression" => Some(it.inner()),
        _ => it.fields("object function").next(),
    });
    links.any(|link| link.find("optional_chain ?.").is_some())
}
