//! How a statement, and an edit's text there, read beside the rest of the file.

use super::{Form, Site, Use};
use crate::edit::{Change, Edit};
use crate::model::Features;
use crate::syntax::{Kind, Set, TokenCounts, text};

/// The tokens of a longer change are only estimated.
const MAX_BYTES: usize = 2000;

impl Site<'_> {
    /// What all its edits share.
    pub(crate) fn features(&self) -> Features {
        let statement = self.statement;
        let position = match (statement.previous, statement.next) {
            (None, None) => "alone",
            (None, _) => "first",
            (_, None) => "last",
            _ => "middle",
        };
        Features::of("language", self.language.name)
            .with("statement", self.kind_of(self.index))
            .with("position", position)
            .with("is nested", self.parent().is_some())
            .with("terms", self.terms().count())
    }

    /// A word for what the statement at `index` does.
    pub(crate) fn kind_of(&self, index: usize) -> &'static str {
        const KEYWORDS: [&str; 7] = ["if", "elif", "while", "for", "return", "break", "continue"];
        let (statement, first) = (self.statement_at(index), self.terms_of(index).next());
        let keyword = text::words(self.file.head(index)).next().unwrap_or_default();
        match (statement.kind, first.filter(|it| it.role == Use::Dropped).map(|it| it.form)) {
            _ if self.program.is_definition(self.id) => "definition",
            _ if let Some(known) = KEYWORDS.iter().find(|it| it.as_bytes() == keyword) => known,
            (Kind::Jump, _) => "other jump",
            (Kind::Declaration, _) => "declaration",
            (Kind::Simple, Some(Form::Assign)) => "assignment",
            (Kind::Simple, Some(Form::Call)) => "call",
            (Kind::Simple, _) if statement.flow.is_value => "return",
            _ => "other",
        }
    }

    /// What the last of an edit's changes to this file adds and takes away, and how usual those are.
    pub(crate) fn text_features(&self, edit: &Edit) -> Features {
        let Some(change) = edit.changes().last() else { return Features::default() };
        let (whole, code) = (self.program.span(change.statement()), change.code());
        let code = code.map_or(&[][..], |it| it.as_bytes());
        let (span, new) = match change {
            Change::InsertBefore(..) => (whole.start..whole.start, code),
            Change::InsertAfter(..) => (whole.end..whole.end, code),
            Change::Rewrite(_, part, new) => {
                (whole.start + part.start..whole.start + part.end, &new[..])
            }
            Change::Replace(..) => (whole, code),
            _ => (whole, &[][..]),
        };
        if span.len().max(new.len()) > MAX_BYTES {
            return Features::of("tokens removed", span.len() / 4)
                .with("tokens added", new.len() / 4);
        }
        let source = &self.file.source.bytes;
        let counts = self.file_terms.token_counts.get_or_init(|| TokenCounts::new(source));
        let [before, after] = counts.compare(&span, new);
        let known_share = |length| {
            let runs = counts.counts(&after, length);
            runs.clone().filter(|&count| count > 0).count() as f64 / runs.count().max(1) as f64
        };
        let mut features = Features::of("tokens added", after.len().saturating_sub(4))
            .with("tokens removed", before.len().saturating_sub(4))
            .with("known pairs", known_share(2))
            .with("known triples", known_share(3))
            .with("rarest new pair", counts.counts(&after, 2).min().unwrap_or(0).min(5))
            .with("rarest new triple", counts.counts(&after, 3).min().unwrap_or(0).min(5))
            .with("rarest old triple", counts.counts(&before, 3).min().unwrap_or(0).min(5));
        let old = &source[span];
        let is_new = |word: &&[u8]| !text::words(old).any(|it| it == *word);
        let mut words = text::words(new).filter(|it| it.len() > 3);
        let is_shown = words.any(|it| self.failure.source_of(it).is_some() && is_new(&it));
        let flags = [
            ("ends the process", edit.exits()),
            ("a new word is in the failure", is_shown),
            ("leaves a variable unread", self.drops_last_read(old, new)),
        ];
        for (flag, _) in flags.into_iter().filter(|it| it.1) {
            features = features.with(flag, true);
        }
        features
    }

    /// Whether `old` has the only use of a variable's value, and `new` lacks it.
    pub(crate) fn drops_last_read(&self, old: &[u8], new: &[u8]) -> bool {
        let only_here = self.memo().read_only_here.get_or_init(|| {
            let reads = self.nearby_terms().filter(|it| it.is_local() && it.role != Use::Target);
            let (inside, outside): (Vec<_>, Vec<_>) =
                reads.partition(|it| self.statement.span.contains(&it.span.start));
            let elsewhere = Set::from_iter(outside.into_iter().map(|it| it.text()));
            let once = self.nearest_of_each(inside.into_iter()).into_iter().filter(|it| it.1 == 1);
            let names = once
                .map(|(term, _)| term.text())
                .filter(|it| *it != "self" && !elsewhere.contains(it));
            names.map(String::from).collect()
        });
        only_here.iter().any(|name| text::mentions(old, name) && !text::mentions(new, name))
    }
}
