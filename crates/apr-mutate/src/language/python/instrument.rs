//! Instrumented Python files, and single functions cut from them for a live process.

use std::collections::BTreeSet;

use super::layout;
use crate::language::mechanism::Reloading;
use crate::runtime::{Board, Reload};
use crate::syntax::{
    FileChanges, Function, Order, ParsedFile, Splice, Splices, StatementChanges, splice::splice,
    text,
};

pub(super) struct Reloads;

fn instrumented(
    file: ParsedFile<'_>,
    source: &[u8],
    board: &Board,
    changes: &FileChanges<'_>,
) -> Splices {
    let mut splices = layout::lay_out(source, file.outline, changes, Some(file));
    let support = board.fill(include_str!("runtime.py.in"), &board.path_in_octal());
    let at = file.outline.prelude_at;
    if text::starts_line(source, at) {
        splices.insert(text::line_start(source, at), Order::Between, support);
    } else {
        splices.insert(at, Order::Between, format!("\n{support}"));
    }
    splices
}

impl Reloading for Reloads {
    fn instrument(&self, file: ParsedFile<'_>, board: &Board) -> (Vec<u8>, Vec<usize>) {
        let source = text::ended(&file.source.bytes);
        let mut splices = instrumented(file, &source, board, &FileChanges::new());
        for function in &file.outline.functions {
            splices.mark(function.span.start, Order::Body);
        }
        let lines = splices.lines(&source);
        (splices.apply(&source), lines)
    }

    fn patch(
        &self,
        file: ParsedFile<'_>,
        board: &Board,
        changes: &FileChanges<'_>,
        lines: &[usize],
    ) -> (Vec<u8>, Option<Vec<Reload>>) {
        let (outline, source) = (file.outline, text::ended(&file.source.bytes));
        let mut splices = instrumented(file, &source, board, changes);
        changes.values().for_each(|change| change.add_outside(&mut splices));
        let function_of = |(&index, change): (&usize, &StatementChanges<'_>)| {
            outline.function_of(&outline.statements[index]).filter(|_| change.outside.is_empty())
        };
        let edited: Option<BTreeSet<usize>> = changes.iter().map(function_of).collect();
        let sorted = splices.sorted();
        let reload = |index: usize| {
            let (function, line) = (&outline.functions[index], *lines.get(index)?);
            let source = module_of(&source, function, line, sorted);
            let (path, name) = (file.source.path.clone(), function.name.clone());
            Some(Reload { path, name, line, source })
        };
        let reloads = edited.and_then(|functions| functions.into_iter().map(reload).collect());
        (splices.apply(&source), reloads)
    }

    fn observer(&self, first_slot: usize, texts: &[&[Vec<u8>; 2]]) -> String {
        let literal = |text: &[u8]| {
            let body = if text.trim_ascii_end().ends_with(b":") { " pass" } else { "" };
            format!("\"{}{body}\"", text.escape_ascii())
        };
        let pair = |&[old, new]: &&[Vec<u8>; 2]| format!(", ({}, {})", literal(old), literal(new));
        let source = literal(include_bytes!("side_by_side.py"));
        format!(
            "__apr__.observe({source}, {first_slot}{})",
            String::from_iter(texts.iter().map(pair))
        )
    }
}

/// A module that holds only `function`, starting at `line`.
fn module_of(source: &[u8], function: &Function, line: usize, splices: &[Splice]) -> Vec<u8> {
    let mut module = [coding_cookie(source), &function.stub_headers].concat();
    let padding = line.saturating_sub(1 + text::count_newlines(&module));
    module.resize(module.len() + padding, b'\n');

    let part =
        text::line_start(source, function.span.start)..text::next_line(source, function.span.end);
    let first = splices.partition_point(|splice| splice.range.start <= function.span.start);
    // At its end, what closes its last statement is inside it, but the next tracepoint is not.
    let is_inside = |splice: &&Splice| {
        let closes = matches!(splice.order, Order::Closing(_));
        splice.range.start < part.end || splice.range.start == part.end && closes
    };
    let count = splices[first..].iter().take_while(is_inside).count();
    module.extend(splice(source, part.clone(), &splices[first..first + count]));
    module
}

fn coding_cookie(source: &[u8]) -> &[u8] {
    let lines = source[text::content_start(source)..].split_inclusive(|&byte| byte == b'\n');
    let mut comments = lines.take(2).filter(|line| line.trim_ascii().starts_with(b"#"));
    let is_cookie = |it: &&[u8]| text::contains(it, b"coding:") || text::contains(it, b"coding=");
    comments.find(is_cookie).unwrap_or_default()
}
