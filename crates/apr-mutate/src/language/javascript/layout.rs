//! Placing edits with the file's own habit of semicolons, so that no two statements run together.

use super::statements::is_guard;
use crate::language::braces::{self, skip_comments};
use crate::language::parse::Tree;
use crate::syntax::{
    BlockForm, Code, FileChanges, Habits, Order, Outline, Splices, Statement, StatementChanges,
    text,
};

const TERMINATED: &str = "expression_statement lexical_declaration variable_declaration \
    return_statement throw_statement import_statement";

pub(super) fn habits(tree: &Tree<'_>) -> Habits {
    let (mut semicolons, mut apostrophes) = (0, 0);
    for node in tree.root().descendants() {
        if node.is(TERMINATED) && !node.parent().is("for_statement") {
            let last = node.children().last().filter(|it| it.kind() == ";" && !is_guard(*it));
            semicolons += if last.is_some() { 1 } else { -1 };
        } else if node.is("string") && node.is_named() && !node.parent().is("jsx_attribute") {
            apostrophes += if node.text().starts_with(b"'") { 1 } else { -1 };
        }
    }
    Habits {
        omits_terminators: semicolons < 0,
        quote: Some(if apostrophes < 0 { '"' } else { '\'' }),
    }
}

pub(super) fn lay_out(source: &[u8], outline: &Outline, changes: &FileChanges<'_>) -> Splices {
    let place =
        |(&index, change)| Place { source, outline, statement: &outline.statements[index], change };
    let places = Vec::from_iter(changes.iter().map(place));
    let codes = Vec::from_iter(places.iter().map(Place::codes));
    let respelt = changes.iter().zip(&codes).map(|((&index, change), codes)| {
        let [before, replacement, after] = codes.each_ref().map(Option::as_ref);
        (index, StatementChanges { before, replacement, after, ..change.clone() })
    });
    let mut splices =
        braces::lay_out(source, outline, &respelt.collect(), skip_comments, braces::add_braces);
    for (place, codes) in places.iter().zip(&codes).filter(|(place, _)| !place.statement.pinned) {
        place.keep_apart(codes, &mut splices);
    }
    splices
}

/// Whether code that starts so would continue the line above it, unless that has a semicolon.
fn continues(code: &[u8]) -> bool {
    !code.starts_with(b"++")
        && !code.starts_with(b"--")
        && code.first().is_some_and(|it| b"([`+-/<".contains(it))
}

/// A statement, and what a patch does there.
struct Place<'a> {
    source: &'a [u8],
    outline: &'a Outline,
    statement: &'a Statement,
    change: &'a StatementChanges<'a>,
}

impl Place<'_> {
    /// The new code before the statement, instead of it and after it, each with its semicolons.
    fn codes(&self) -> [Option<Code>; 3] {
        let StatementChanges { before, replacement, after, .. } = *self.change;
        let is_last_in_braces = self.source.get(self.next_token()) == Some(&b'}');
        let starts_line = text::starts_line(self.source, self.statement.span.start);
        let shares_line = !self.ends_line() && (self.change.inserts() || !is_last_in_braces)
            || before.is_some()
                && !starts_line
                && !(self.is_braceless() && self.is_next_to_header());
        let is_terminated = shares_line || !self.outline.habits.omits_terminators;
        let may_follow_open = [self.may_follow_open(), self.may_follow_open(), !self.is_closed()];
        let mut codes = [before, replacement, after].into_iter().zip(may_follow_open);
        std::array::from_fn(|_| {
            let (code, is_exposed) = codes.next()?;
            Some(respell(code?, is_exposed || before.is_some() && !is_terminated, is_terminated))
        })
    }

    /// Adds the semicolons that the old code needs beside the new.
    fn keep_apart(&self, [before, replacement, after]: &[Option<Code>; 3], splices: &mut Splices) {
        let (span, change) = (&self.statement.span, self.change);
        let is_open = |code: &Code| !code.as_bytes().ends_with(b";");
        if !change.removed {
            let has_new_start = change.rewrites.iter().any(|(part, _)| part.start == span.start);
            let is_exposed =
                before.as_ref().map_or(has_new_start && self.may_follow_open(), is_open);
            if is_exposed && continues(&change.rewritten(self.source, span)) {
                splices.insert(span.start, Order::Opening, ";");
            }
            if after.is_some() && !self.ends_line() && !self.source[..span.end].ends_with(b";") {
                splices.insert(span.end, Order::closing(usize::MAX), ";");
            }
        }
        let last =
            after.as_ref().or(replacement.as_ref()).or(before.as_ref().filter(|_| change.removed));
        let ends_open = last.map_or(change.removed && self.may_follow_open(), is_open);
        if ends_open && continues(&self.source[self.next_token()..]) {
            splices.insert(self.next_token(), Order::Between, ";");
        }
    }

    fn is_braceless(&self) -> bool {
        matches!(self.outline.blocks[self.statement.block].form, BlockForm::Braceless(_))
    }

    fn is_next_to_header(&self) -> bool {
        let BlockForm::Braceless(header) = &self.outline.blocks[self.statement.block].form else {
            return false;
        };
        text::is_blank(&self.source[header.end..self.statement.span.start])
    }

    /// Whether the statement above may lack a semicolon.
    fn may_follow_open(&self) -> bool {
        let above = self.source[..self.statement.span.start].trim_ascii_end();
        let has_comment = || text::contains(&above[text::line_start(above, above.len())..], b"//");
        let is_closed = matches!(above.last(), None | Some(b';' | b'{')) && !has_comment();
        !self.is_braceless() && (self.outline.habits.omits_terminators || !is_closed)
    }

    /// Whether the statement, or what replaces it, is sure to end in a semicolon.
    fn is_closed(&self) -> bool {
        !self.outline.habits.omits_terminators
            && !self.change.removed
            && self.source[..self.statement.span.end].ends_with(b";")
    }

    fn ends_line(&self) -> bool {
        self.source.get(skip_comments(self.source, self.statement.span.end)) == Some(&b'\n')
    }

    fn next_token(&self) -> usize {
        let mut at = skip_comments(self.source, self.statement.span.end);
        while self.source.get(at) == Some(&b'\n') {
            at = skip_comments(self.source, at + 1);
        }
        at
    }
}

/// The code with a semicolon in front if it could continue an open statement, and with or without one at its end.
fn respell(code: &Code, is_exposed: bool, is_terminated: bool) -> Code {
    let text = code.as_bytes();
    let bare = text.strip_prefix(b";").filter(|it| !it.is_empty()).unwrap_or(text);
    let guard: &[u8] = if is_exposed && continues(bare) { b";" } else { b"" };
    let keyword = text::words(bare).next().filter(|it| bare.starts_with(it)).unwrap_or_default();
    let is_block = bare.ends_with(b"}") && text::is_one_of(keyword, "if for while switch try");
    let (cut, end): (_, &[u8]) = match bare {
        [_, .., b';'] if !is_terminated && code.shape().simple => (1, b""),
        [.., b';'] => (0, b""),
        _ => (0, if is_terminated && !is_block { b";" } else { b"" }),
    };
    code.rewritten([(0..text.len() - bare.len(), guard), (text.len() - cut..text.len(), end)])
}
