//! What else a person may have meant where a term stands.

use super::{Form, Phrase, Site, TermRef, Use, Value};
use crate::model::Features;
use crate::program::usage::way_of_use;
use crate::syntax::{Map, UNREADABLE, name_likeness, text};

/// How many bytes on each side of a statement are searched.
const REACH: usize = 12_000;
const LONGEST_LITERAL: usize = 24;

impl Site<'_> {
    /// What speaks for a value in a term's place. `None` if it would not compile there.
    pub(crate) fn substitution(&self, term: TermRef<'_>, value: &Value) -> Option<Features> {
        let fit = Some(self.likeness(term, value)).filter(|&fit| fit > 0.0)?;
        let features = value.features.clone().with("fit", fit);
        Some(features.with("names alike", name_likeness(term.name(), &value.name)))
    }

    /// The `most` likeliest literals, names and values that could stand beside a term, in a list or
    /// in one more comparison.
    pub(crate) fn alternatives(&self, term: TermRef<'_>, most: usize) -> Vec<(Phrase, Features)> {
        let mut found =
            if term.form.is_literal() { self.literals_like(term) } else { self.names_like(term) };
        for value in self.values().iter().filter(|_| term.role != Use::Caught) {
            let features = self.substitution(term, value).map(|it| it.with("source", "value"));
            found.extend(features.map(|it| (value.phrase.clone(), it)));
        }
        let is_there = |new: &Phrase| match term.parent().filter(|it| it.form == Form::Collection) {
            Some(list) => list.parts().any(|it| it.text() == new.text),
            None => term.subterms().any(|it| it.text() == new.text),
        };
        found.retain(|(new, _)| !is_there(new));
        self.best(found, most, |it| (&it.0.text, &it.1))
    }

    /// The literals of a term's kind in the code around it, and in the failure.
    pub(crate) fn literals_like(&self, term: TermRef<'_>) -> Vec<(Phrase, Features)> {
        let is_alike = |other: &TermRef<'_>| {
            let is_plain =
                other.span.len() <= LONGEST_LITERAL && !other.text().contains(['{', '\n']);
            let has_same_type = match term.form {
                Form::Truth | Form::Null => false,
                Form::Number => self.type_likeness(&term.ty, &other.ty) > 0.1,
                _ => other.ty == term.ty,
            };
            other.form == term.form
                && !other.is_message
                && other.role != Use::Dropped
                && is_plain
                && has_same_type
        };
        let mut found = self.copies(term, self.terms_within(REACH).filter(is_alike));
        let quoted = Quoted::parse(term.text());
        let spell = |inside: &str| Some(quoted.as_ref()?.holding(inside));
        let shown: Vec<String> = match term.form {
            Form::Number if !term.text().contains('.') => self.failure.numbers.clone(),
            Form::Null if !self.facts.has_static_types => {
                self.failure.strings.iter().map(|it| self.usual_string(it).text).collect()
            }
            Form::Text => self.failure.strings.iter().filter_map(|it| spell(it)).collect(),
            Form::Character => self.failure.characters().into_iter().filter_map(spell).collect(),
            _ => Vec::new(),
        };
        let features = |text: &str| {
            Features::of("source", "failure").with("names alike", name_likeness(term.text(), text))
        };
        found.extend(shown.into_iter().map(|text| (Phrase::atom(&text), features(&text))));
        found
    }

    /// The types, exceptions and constants that are of a kind with the one that a term names.
    pub(crate) fn names_like(&self, term: TermRef<'_>) -> Vec<(Phrase, Features)> {
        if term.is_local() || !matches!(term.form, Form::Name | Form::Member) {
            return Vec::new();
        }
        let is_alike = |other: &TermRef<'_>| {
            let is_used_alike = way_of_use(term) != 0 && way_of_use(*other) == way_of_use(term);
            let is_beside = !term.qualifier().is_empty() && other.qualifier() == term.qualifier();
            let is_akin = name_likeness(term.name(), other.name()) > 0.6;
            matches!(other.form, Form::Name | Form::Member)
                && !other.is_local()
                && (other.role == Use::Caught) == (term.role == Use::Caught)
                && other.is_capitalised() == term.is_capitalised()
                && (is_used_alike || term.is_capitalised() && (is_beside || is_akin))
                && (other.ty == term.ty || !self.facts.checks_types)
        };
        let mut found = self.copies(term, self.terms_within(REACH).filter(is_alike));
        let lists = self.facts.confusable.iter().filter(|it| term.is_named(it));
        for name in lists.flat_map(|names| names.split(' ')) {
            let features = Features::of("source", "library").with("library name", name);
            found.push((Phrase::atom(format!("{}{name}", term.qualifier())), features));
        }
        let is_type = term.is_named(self.facts.library_types)
            || term.is_capitalised() && term.name().contains(char::is_lowercase);
        if term.role == Use::Caught {
            let errors = self.failure.errors().map(|it| self.spelling_of(it).unwrap_or(it.into()));
            found.extend(errors.map(|it| (Phrase::atom(it), Features::of("source", "failure"))));
        } else if is_type && term.role != Use::Receiver && self.facts.type_tests.is_some() {
            let tested = term.ancestors().find_map(|it| it.arguments().first().copied());
            found.extend(tested.and_then(|it| self.type_at_failure(it.text())));
            found.extend_from_slice(self.mentioned_types());
        }
        found
    }

    /// Each text among some terms that can be written here, with how near and how common it is.
    fn copies<'t>(
        &self,
        old: TermRef<'_>,
        terms: impl Iterator<Item = TermRef<'t>>,
    ) -> Vec<(Phrase, Features)> {
        let copy = |(term, count): (TermRef<'_>, usize)| {
            let features = Features::of("source", "file")
                .with("distance", self.distance(term.span.start))
                .with("copies", count)
                .with(
                    "used alike",
                    way_of_use(term) == way_of_use(old)
                        && term.parent_operator() == old.parent_operator(),
                )
                .with("names alike", name_likeness(old.text(), term.text()));
            (term.into(), features)
        };
        let nearest = self.nearest_of_each(terms).into_iter();
        nearest
            .filter(|(it, _)| !it.text().contains(UNREADABLE) && self.can_see(*it))
            .map(copy)
            .collect()
    }

    /// The nearest term with each text, and how many have that text. The nearest comes first.
    pub(crate) fn nearest_of_each<'t>(
        &self,
        terms: impl Iterator<Item = TermRef<'t>>,
    ) -> Vec<(TermRef<'t>, usize)> {
        let order = |term: &TermRef<'_>| {
            (term.span.start.abs_diff(self.start()), term.span.start, term.span.end)
        };
        let mut by_text: Map<&str, (TermRef<'_>, usize)> = Map::default();
        for term in terms {
            let (nearest, count) = by_text.entry(term.text()).or_insert((term, 0));
            (*nearest, *count) = (std::cmp::min_by_key(*nearest, term, order), *count + 1);
        }
        let mut all = Vec::from_iter(by_text.into_values());
        all.sort_by_key(|(term, _)| order(term));
        all
    }
}

/// A literal between quotes, taken apart.
pub(crate) struct Quoted<'a> {
    /// With its prefix, such as `b` or `r`.
    pub open: &'a str,
    pub inside: &'a str,
    pub close: &'a str,
}

impl<'a> Quoted<'a> {
    pub fn parse(literal: &'a str) -> Option<Self> {
        if literal.starts_with(['`', '/']) {
            let (open, rest) = literal.split_at(1);
            let (inside, close) = rest.split_at(rest.rfind(open)?);
            return Some(Self { open, inside, close });
        }
        let start = literal.find(['"', '\''])?;
        let is_long = ["\"\"\"", "'''"].iter().any(|it| literal[start..].starts_with(it));
        let quotes = if is_long { 3 } else { 1 };
        let length = quotes + literal[..start].matches('#').count();
        let (open, rest) = literal.split_at(start + quotes);
        let (inside, close) = rest.split_at_checked(rest.len().checked_sub(length)?)?;
        text::words(&open.as_bytes()[..start]).all(|it| it.len() <= 2).then_some(Self {
            open,
            inside,
            close,
        })
    }

    pub fn holding(&self, inside: &str) -> String {
        [self.open, inside, self.close].concat()
    }

    /// Whether a backslash in it stands for itself.
    pub fn is_raw(&self) -> bool {
        self.open.contains(['r', 'R']) || self.is_regex()
    }

    /// Whether it is a regular expression between slashes. Its flags are a part of `close`.
    pub fn is_regex(&self) -> bool {
        self.open == "/"
    }

    /// Such a regular expression with a flag that it lacks, or without one that it has.
    pub fn toggling(&self, flag: &str) -> Option<String> {
        let close = if self.close.contains(flag) {
            self.close.replace(flag, "")
        } else {
            [self.close, flag].concat()
        };
        self.is_regex().then(|| [self.open, self.inside, &close].concat())
    }
}
