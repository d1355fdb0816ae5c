//! The rewrites that turn a statement's own text into another, each as small as can stand alone.

use std::ops::Range;

use super::Versions;
use super::regions::{Region, regions};
use crate::edit::Change;
use crate::language::Language;
use crate::syntax::{BlockForm, Digest, Statement, text};

/// A part of a file, as tokens.
pub(super) struct Tokens<'a> {
    source: &'a [u8],
    part: Range<usize>,
    spans: Vec<Range<usize>>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a [u8], part: Range<usize>) -> Self {
        let mut at = part.start;
        let span = |token: &[u8]| {
            at = source.len() - source[at..].trim_ascii_start().len() + token.len();
            at - token.len()..at
        };
        let spans = text::tokens(&source[part.clone()]).map(span).collect();
        Self { source, part, spans }
    }

    pub fn spans(&self) -> &[Range<usize>] {
        &self.spans
    }

    pub fn texts(&self, positions: Range<usize>) -> impl Iterator<Item = &'a [u8]> {
        self.spans[positions].iter().map(|span| &self.source[span.clone()])
    }

    pub fn regions(&self, new: &Self) -> Vec<Region> {
        let hashes = |it: &Self| {
            Vec::from_iter(it.texts(0..it.spans.len()).map(|it| Digest::of(it).value()))
        };
        regions(&hashes(self), &hashes(new))
    }

    /// How many more brackets these tokens open than they close.
    fn depth(&self, positions: Range<usize>) -> isize {
        let depth = |token| {
            isize::from(text::is_one_of(token, "( [ {"))
                - isize::from(text::is_one_of(token, ") ] }"))
        };
        self.texts(positions).map(depth).sum()
    }

    /// The bytes of these tokens, with the space on both sides.
    fn bytes(&self, positions: &Range<usize>) -> Range<usize> {
        let start = positions.start.checked_sub(1).map_or(self.part.start, |it| self.spans[it].end);
        start..self.spans.get(positions.end).map_or(self.part.end, |it| it.start)
    }
}

impl Versions<'_> {
    /// For one piece of the own text of the old statement at `index`, and that of the `new` one.
    pub(super) fn rewrites(
        &self,
        index: usize,
        new: &Statement,
        (from, to): Region,
    ) -> Option<Vec<Change>> {
        let (old_text, new_text) = (&self.old.source.bytes, &self.new.source.bytes);
        let [old_code, new_code] =
            [&old_text[from.clone()], &new_text[to.clone()]].map(|it| self.code_in(it));
        // A statement that is itself a bare body cannot be replaced without gaining braces. Its own
        // bodies gain theirs as they get more statements.
        let block = &self.old.outline.blocks[self.old.outline.statements[index].block];
        let lays_out_braces = self.wants_switches()
            && new.descendants > 0
            && matches!(block.form, BlockForm::Braceless(_));
        let counts = |token: &&[u8]| !lays_out_braces || !text::is_one_of(token, "{ }");
        if text::tokens(&old_code).filter(counts).eq(text::tokens(&new_code).filter(counts)) {
            return Some(Vec::new());
        }
        let (from, to) =
            (self.less_last_comments(old_text, from), self.less_last_comments(new_text, to));
        let (before, after, old) = (
            Tokens::new(old_text, from),
            Tokens::new(new_text, to),
            &self.old.outline.statements[index],
        );
        let rewrite = |(from, to): Region| {
            let (from, to) = trimmed(old_text, new_text, (before.bytes(&from), after.bytes(&to)));
            let fits = !from.is_empty()
                && self.can_rewrite(old, old_text, &from)
                && self.can_rewrite(new, new_text, &to);
            let part = from.start - old.span.start..from.end - old.span.start;
            fits.then(|| Change::Rewrite(self.old.id(index), part, new_text[to].into()))
        };
        // A rewrite must take something away, so an insertion takes a token beside it.
        let with_neighbour = |(from, to): Region| {
            let left = || {
                rewrite((from.start.checked_sub(1)?..from.end, to.start.checked_sub(1)?..to.end))
            };
            let has_right = from.end < before.spans.len() && to.end < after.spans.len();
            let right =
                || has_right.then(|| rewrite((from.start..from.end + 1, to.start..to.end + 1)))?;
            rewrite((from.clone(), to.clone())).or_else(left).or_else(right)
        };
        independent(&before, &after).into_iter().map(with_neighbour).collect()
    }

    /// A part, less the lines of comments at its end, which belong to the statement below.
    fn less_last_comments(&self, source: &[u8], mut part: Range<usize>) -> Range<usize> {
        loop {
            part.end = part.start + source[part.clone()].trim_ascii_end().len();
            let last = text::line_start(source, part.end);
            if last <= part.start || !self.code_in(&source[last..part.end]).is_empty() {
                return part;
            }
            part.end = last;
        }
    }

    /// Whether an instrumented program would show a rewrite of this part of a statement.
    fn can_rewrite(&self, statement: &Statement, source: &[u8], part: &Range<usize>) -> bool {
        if self.language.has_switches() || !statement.expressions.is_empty() {
            return statement
                .expressions
                .iter()
                .any(|it| it.span.start <= part.start && part.end <= it.span.end);
        }
        // Tracepoints and counters are placed by the keyword, and by the lines of the blocks.
        let is_in_line = !source[part.clone()].contains(&b'\n');
        statement.descendants == 0 || part.start > statement.span.start && is_in_line
    }
}

/// The regions that differ, joined where one is next to another or opens a bracket that another closes.
fn independent(old: &Tokens, new: &Tokens) -> Vec<Region> {
    let (mut joined, mut open) = (Vec::<Region>::new(), 0);
    for (from, to) in old.regions(new) {
        let opened = old.depth(from.clone()) - new.depth(to.clone());
        match joined.last_mut() {
            Some(last) if open != 0 || from.start <= last.0.end + 2 => {
                (last.0.end, last.1.end) = (from.end, to.end)
            }
            _ => joined.push((from, to)),
        }
        open += opened;
    }
    joined
}

/// Two parts, less the space that both start or end with.
fn trimmed(old: &[u8], new: &[u8], (mut from, mut to): Region) -> Region {
    let is_shared_space = |a: Option<&u8>, b| a == b && a.is_some_and(u8::is_ascii_whitespace);
    while is_shared_space(old[from.clone()].first(), new[to.clone()].first()) {
        (from.start, to.start) = (from.start + 1, to.start + 1);
    }
    while is_shared_space(old[from.clone()].last(), new[to.clone()].last()) {
        (from.end, to.end) = (from.end - 1, to.end - 1);
    }
    (from, to)
}
