//! Placing edits in Go text, where a statement does not simply have its own lines in a block.

use std::ops::Range;

use crate::language::braces::Layout;
use crate::syntax::{Code, text};

/// `header` is an `else`, the brace of a block on one line, or the statement's own label.
pub(super) fn braceless(layout: &mut Layout<'_>, header: &Range<usize>) -> bool {
    let (source, change, span) = (layout.source, layout.change, layout.span.clone());
    let stays_simple = !change.removed || change.replacement.is_some_and(|it| it.shape().simple);
    match &source[header.clone()] {
        _ if stays_simple && !change.inserts() => return false,
        b"else" => {
            layout.splices.replace(source[..header.start].trim_ascii_end().len()..span.end, "")
        }
        b"{" => open_block(layout, header.end..text::skip_spaces(source, span.end)),
        // gofmt sets a label one level further left than its statement.
        _ => {
            layout.indent = text::indent_at(source, span.end).to_vec();
            return false;
        }
    }
    true
}

/// Gives each statement `inside` a block a line of its own.
fn open_block(layout: &mut Layout<'_>, inside: Range<usize>) {
    let (change, span) = (layout.change, layout.span.clone());
    if change.is_deleted() && !change.inserts() {
        return layout.splices.replace(inside, "");
    }
    let last_line = [layout.line_end, &layout.indent].concat();
    layout.indent.push(b'\t');
    let new_line = [layout.line_end, &layout.indent].concat();
    let line = |code: Option<&Code>| {
        code.map_or(Vec::new(), |it| [&new_line[..], &layout.render(it, false)].concat())
    };
    let [before, instead, after] = [change.before, change.replacement, change.after].map(line);
    if change.removed {
        return layout.splices.replace(inside, [before, instead, after, last_line].concat());
    }
    layout.splices.replace_as(
        inside.start..span.start,
        crate::syntax::Order::Between,
        [before, new_line].concat(),
    );
    change.add_rewrites(layout.splices);
    layout.splices.replace(span.end..inside.end, [after, last_line].concat());
}
