//! Telling which statements are alike, and which of their edits are the same.

use crate::edit::{Change, Edit};
use crate::site::Site;
use crate::syntax::{Digest, text};

/// A statement as tokens, with its variables numbered in the order in which its head has them.
pub(super) struct Pattern<'a> {
    text: &'a [u8],
    head: &'a [u8],
    variables: Vec<&'a [u8]>,
}

impl<'a> Pattern<'a> {
    pub fn new(site: &Site<'a>, index: usize) -> Self {
        let (source, span) = (&site.file.source.bytes, &site.statement_at(index).span);
        let head = site.file.head(index);
        let is_variable = |name| site.file_terms.variable(name, span.end).is_some();
        let declared =
            text::words(head).take(3).filter(|word| str::from_utf8(word).is_ok_and(is_variable));
        let used = site.terms_of(index).filter(|term| term.is_local());
        let mut variables = Vec::new();
        for name in declared.chain(used.map(|term| &source[term.span.clone()])) {
            if name != b"self" && !variables.contains(&name) {
                variables.push(name);
            }
        }
        Self { text: &source[span.clone()], head, variables }
    }

    /// The hash of each token, and whether it is a number.
    fn tokens(&self, text: &[u8]) -> Vec<(u64, bool)> {
        let is_joined = |&a: &u8, &b: &u8| {
            text::is_word_byte(a) && text::is_word_byte(b) || a == b'-' && b.is_ascii_digit()
        };
        let (mut tokens, mut is_member) = (Vec::new(), false);
        for token in text.chunk_by(is_joined).filter(|token| !text::is_blank(token)) {
            let variable =
                self.variables.iter().position(|name| *name == token).filter(|_| !is_member);
            let hash = variable.map_or(Digest::of(token), |it| Digest::default().number(it as u64));
            let is_number = matches!(token, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]);
            tokens.push((hash.value(), is_number));
            is_member = token == b".";
        }
        tokens
    }

    /// A key that like statements share.
    pub fn skeleton(&self) -> u64 {
        let tokens = self.tokens(self.head).into_iter();
        let hashes = tokens.map(|(hash, is_number)| if is_number { 0 } else { hash });
        Digest::default().numbers(hashes).value()
    }

    /// A key that the same edit of like statements shares: where the tokens differ, and how.
    pub fn key_of(&self, edit: &Edit) -> u64 {
        let mut key = Digest::of(edit.operator().as_bytes());
        for change in edit.changes() {
            let (kind, statement) = match change {
                Change::Rewrite(_, part, _) if part.end <= self.head.len() => (0, self.head),
                Change::Rewrite(..) => (0, self.text),
                Change::Replace(..) => (1, self.text),
                Change::InsertBefore(..) => (2, self.text),
                Change::InsertAfter(..) => (3, self.text),
                Change::Delete(_) | Change::DeleteMethod(..) | Change::Outside(..) => (4, &[][..]),
            };
            let (old, new) = change.texts(statement);
            let (old, new) = (self.tokens(old), self.tokens(&new));
            let (head, tail) = text::shared_ends(&old, &new);
            key = key.number(kind).number(head as u64);
            for side in [old, new] {
                let changed = &side[head..side.len() - tail];
                key = key.number(0).numbers(changed.iter().map(|(hash, _)| *hash));
            }
        }
        key.value()
    }
}
