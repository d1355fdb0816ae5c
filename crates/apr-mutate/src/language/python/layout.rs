//! Placing edits, and tracepoints if wanted, in Python text.

use std::collections::BTreeSet;

use crate::runtime::Board;
use crate::syntax::{
    Code, Counter, FileChanges, Kind, Order, Outline, ParsedFile, Row, Splices, StatementChanges,
    last_of_emptied_blocks, text,
};

/// Simple statements only, so that it can lead the body of a one-line loop. The name ends in two
/// underscores to escape mangling in classes.
const COUNT: &[u8] =
    b"__apr__.loops[0] += 1; __apr__.loops[0] >= __apr__.loops[1] > 0 and __apr__.stop()";

struct Layout<'a> {
    source: &'a [u8],
    outline: &'a Outline,
    changes: &'a FileChanges<'a>,
    /// The file, if it gets tracepoints and counters.
    traced: Option<ParsedFile<'a>>,
    /// The deleted statements that leave a `pass` behind.
    emptied: Vec<usize>,
    splices: Splices,
}

pub(super) fn lay_out(
    source: &[u8],
    outline: &Outline,
    changes: &FileChanges<'_>,
    traced: Option<ParsedFile<'_>>,
) -> Splices {
    let emptied = last_of_emptied_blocks(outline, changes);
    let mut layout =
        Layout { source, outline, changes, traced, emptied, splices: Splices::default() };
    let removed = changes.iter().filter(|(_, change)| change.removed);
    let removed = Vec::from_iter(removed.map(|(&index, _)| &outline.statements[index].span));
    let survives = |at: usize| {
        let before = &removed[..removed.partition_point(|span| span.start < at)];
        before.last().is_none_or(|span| span.end <= at)
    };
    let counters = traced.iter().flat_map(|_| &outline.counters);
    for counter in counters.filter(|counter| counter.standalone && survives(counter.at)) {
        layout.line_above(counter.at, Order::Between, COUNT);
    }
    let indices = match traced {
        Some(_) => Vec::from_iter(0..outline.statements.len()),
        None => Vec::from_iter(changes.keys().copied()),
    };
    let mut rows = BTreeSet::from_iter(traced.iter().flat_map(|_| 0..outline.rows.len()));
    for index in indices {
        let start = outline.statements[index].span.start;
        match outline.rows.partition_point(|row| row.span.start <= start).checked_sub(1) {
            Some(row) if start < outline.rows[row].span.end => _ = rows.insert(row),
            _ if survives(start) => layout.statement(index),
            _ => {}
        }
    }
    let rows = rows.into_iter().map(|row| &outline.rows[row]);
    rows.filter(|row| survives(row.span.start)).for_each(|row| layout.row(row));
    layout.splices
}

impl Layout<'_> {
    /// The offset on the board at which a statement's tracepoint writes, if it gets one.
    fn hit_offset(&self, index: usize) -> Option<usize> {
        Some(Board::hit_offset(self.traced?.id(index)))
    }

    /// A statement that has its lines to itself.
    fn statement(&mut self, index: usize) {
        let (source, statement) = (self.source, &self.outline.statements[index]);
        let (span, change) = (statement.span.clone(), self.changes.get(&index));
        match (self.hit_offset(index), statement.kind) {
            (None, _) => {}
            (_, Kind::Branch) if change.is_some_and(|change| change.removed) => {}
            // No statement can go before an `elif`.
            (Some(offset), Kind::Branch) => {
                for condition in &statement.expressions {
                    let tracepoint = format!(" __apr__.hits.__setitem__({offset}, 1) or (");
                    self.splices.insert(condition.span.start, Order::Opening, tracepoint);
                    self.splices.insert(condition.span.end, Order::closing(index), ")");
                }
            }
            (Some(offset), _) => self.line_above(span.start, Order::Opening, &tracepoint(offset)),
        }
        let Some(change) = change else { return };

        let indent = text::indent_at(source, span.start);
        let line_end = text::line_end_at(source, span.start);
        if let Some(code) = change.before {
            let at = match self.traced {
                Some(_) => text::line_start(source, span.start),
                None => text::above_comments(source, span.start, is_comment),
            };
            let line = [indent, &self.render(code, indent, line_end), line_end].concat();
            self.splices.insert(at, Order::Opening, line);
        }
        if let Some(code) = change.after {
            let line = [indent, &self.render(code, indent, line_end), line_end].concat();
            self.splices.insert(text::next_line(source, span.end), Order::closing(index), line);
        }
        change.add_rewrites(&mut self.splices);
        if let Some(code) = change.replacement {
            let old = span.start..past_semicolon(source, span.end);
            self.splices.replace(old, self.render(code, indent, line_end));
        } else if self.emptied.contains(&index) {
            self.splices.replace(span, "pass");
        } else if change.removed {
            self.delete_line(span.start, span.end);
        }
    }

    /// Statements that share a line with each other or with their header are laid out together.
    fn row(&mut self, row: &Row) {
        let (source, start) = (self.source, row.span.start);
        let line_end = text::line_end_at(source, start);
        let indent = match &row.header {
            Some(header) => {
                [text::indent_at(source, header.start), text::indent_unit(source)].concat()
            }
            None => text::indent_at(source, start).to_vec(),
        };
        let mut pieces: Vec<Vec<u8>> = Vec::new();
        let mut stays_on_one_line = true;
        if row.counted && self.traced.is_some() {
            pieces.push(COUNT.to_vec());
        }
        let unedited = StatementChanges::default();
        for (span, index) in &row.members {
            let change = index.and_then(|index| self.changes.get(&index)).unwrap_or(&unedited);
            stays_on_one_line &=
                !change.inserts() && change.replacement.is_none_or(|code| code.shape().simple);
            let render =
                |code: Option<&Code>| code.map(|code| self.render(code, &indent, line_end));
            pieces.extend(index.and_then(|index| self.hit_offset(index)).map(tracepoint));
            pieces.extend(render(change.before));
            if !change.removed {
                pieces.push(change.rewritten(source, span));
            } else if index.is_some_and(|index| self.emptied.contains(&index)) {
                pieces.push(b"pass".to_vec());
            }
            pieces.extend(render(change.replacement));
            pieces.extend(render(change.after));
        }

        let end = past_semicolon(source, row.span.end);
        let new_line = [line_end, &indent].concat();
        let lines = pieces.join(&new_line[..]);
        let (from, new) = match &row.header {
            None if pieces.is_empty() => return self.delete_line(start, end),
            _ if stays_on_one_line => (start, pieces.join(&b"; "[..])),
            Some(header) => (header.end, [new_line, lines].concat()),
            None if text::starts_line(source, start) => (start, lines),
            // It follows the module's docstring on its line.
            None => (start, [new_line, lines].concat()),
        };
        self.splices.replace(from..end, new);
    }

    /// Removes code that ends its line, and the line with it unless a comment trails.
    fn delete_line(&mut self, start: usize, end: usize) {
        let after = text::next_line(self.source, end);
        let range = match self.source[end..after].iter().position(|&byte| byte == b'#') {
            Some(comment) => start..end + comment,
            None if text::starts_line(self.source, start) => {
                text::line_start(self.source, start)..after
            }
            None => start..end,
        };
        self.splices.replace(range, "");
    }

    fn line_above(&mut self, at: usize, order: Order, code: &[u8]) {
        let line = [text::indent_at(self.source, at), code, b"\n"].concat();
        self.splices.insert(text::line_start(self.source, at), order, line);
    }

    fn render(&self, code: &Code, indent: &[u8], line_end: &[u8]) -> Vec<u8> {
        code.render(indent, line_end, self.traced.map(|_| &write_counter as _))
    }
}

fn past_semicolon(source: &[u8], end: usize) -> usize {
    let next = text::skip_spaces(source, end);
    if source.get(next) == Some(&b';') { next + 1 } else { end }
}

fn tracepoint(offset: usize) -> Vec<u8> {
    format!("__apr__.hits[{offset}] = 1").into_bytes()
}

fn write_counter(out: &mut Vec<u8>, counter: Counter) {
    let separator = if counter.standalone {
        [b"\n", text::indent_at(out, out.len())].concat()
    } else {
        b"; ".to_vec()
    };
    out.extend([COUNT, &separator].concat());
}

/// The last line of a long string can look like a comment, but must hold its closing quotes.
fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"#") && !text::contains(line, b"\"\"\"") && !text::contains(line, b"'''")
}
