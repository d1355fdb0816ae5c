//! The spaces that gofmt puts around binary operators, which depend on how deep an expression is nested.

use super::grammar::PRECEDENCE;
use crate::language::parse::Node;
use crate::syntax::{Set, Splices, text};

/// The levels of precedence of `+` and `*`.
const SUM: usize = 4;
const PRODUCT: usize = 5;

/// `new`, with the operators spaced on each line that `old` does not have.
pub(super) fn respaced(old: &[u8], new: &[u8], root: Node<'_>) -> Vec<u8> {
    let old_lines = Set::from_iter(old.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii));
    let mut splices = Splices::default();
    let mut space = |token: Node<'_>, [before, after]: [bool; 2]| {
        let line = &new[text::line_start(new, token.start())..text::next_line(new, token.start())];
        let (start, end) =
            (new[..token.start()].trim_ascii_end().len(), text::skip_spaces(new, token.end()));
        let ends_line =
            new[end..].starts_with(b"//") || matches!(new.get(end), Some(b'\r' | b'\n'));
        if !old_lines.contains(line.trim_ascii())
            && !ends_line
            && !text::starts_line(new, token.start())
        {
            let gap = |is_spaced| if is_spaced { &b" "[..] } else { b"" };
            splices.replace(start..end, [gap(before), token.text(), gap(after)].concat());
        }
    };
    root.walk(0, |node, outer, _| {
        let depth = depth_of(node, outer);
        if let (Some(level), Some(token)) = (level_of(node), node.field("operator")) {
            space(token, [level < tightest_spaced(node, depth); 2]);
        } else if node.kind() == "slice_expression" {
            let bounds = || node.fields("start end capacity");
            let is_spaced =
                depth == 1 && bounds().count() > 1 && bounds().any(|it| level_of(it).is_some());
            for colon in node.children().filter(|it| it.kind() == ":") {
                space(
                    colon,
                    [is_spaced && colon.previous().is_some_and(Node::is_named), is_spaced],
                );
            }
        }
        depth
    });
    // Deleting a paragraph leaves two blank lines in a row.
    let (mut spaced, end) = (splices.apply(new), text::line_end_at(old, 0));
    let blanks = end.repeat(3);
    while let Some(at) = spaced
        .windows(blanks.len())
        .position(|it| it == blanks)
        .filter(|_| !text::contains(old, &blanks))
    {
        spaced.drain(at..at + end.len());
    }
    spaced
}

fn level_of(node: Node<'_>) -> Option<usize> {
    PRECEDENCE.level(node.field("operator").filter(|_| node.kind() == "binary_expression")?.kind())
}

/// How deep gofmt takes a node to be, if its parent is `outer` deep. A whole expression is 1 deep.
fn depth_of(node: Node<'_>, outer: usize) -> usize {
    let parent = node.parent();
    let are_several = |field| parent.list(field).count() > 1;
    match (parent.kind(), node.field_name()) {
        ("binary_expression", "left") if level_of(node) == level_of(parent) => outer,
        ("index_expression" | "slice_expression", "operand") => 1,
        ("binary_expression" | "index_expression" | "slice_expression", _) => outer + 1,
        ("parenthesized_expression", _) => outer.max(2) - 1,
        ("call_expression", _) => outer + usize::from(are_several("arguments")),
        ("assignment_statement" | "short_var_declaration", _) => 1 + usize::from(are_several("left") && are_several("right")),
        ("inc_statement" | "dec_statement", _) => 2,
        ("unary_expression", _) if parent.field_text("operator") == b"*" => 1,
        _ if parent.is("unary_expression selector_expression type_assertion_expression type_conversion_expression argument_list variadic_argument expression_list") => outer,
        _ => 1,
    }
}

/// The operators below this level get spaces.
fn tightest_spaced(node: Node<'_>, depth: usize) -> usize {
    let (mut levels, mut fusing) = (Set::default(), None);
    node.visit(|inner| {
        let Some(level) = level_of(inner) else { return false };
        levels.insert(level);
        let right = inner.field("right").filter(|it| it.kind() == "unary_expression");
        let pair =
            [inner.field_text("operator"), right.map_or(b"", |it| it.field_text("operator"))]
                .concat();
        fusing = fusing.max(
            text::is_one_of(&pair, "/* &^ ++ --").then_some(level).filter(|_| right.is_some()),
        );
        true
    });
    match fusing {
        Some(level) => level + 1,
        None if depth > 1 => SUM,
        None if levels.contains(&SUM) && levels.contains(&PRODUCT) => PRODUCT,
        None => PRODUCT + 1,
    }
}
