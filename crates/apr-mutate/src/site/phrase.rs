//! New expressions, put together with just the parentheses that they need.

use std::borrow::Cow;

use super::{Form, Site, TermRef, Use};
use crate::syntax::{OPERATORS, Side, is_logical, opposite};

/// The text of an expression.
#[derive(Clone, Debug)]
pub(crate) struct Phrase {
    pub text: String,
    top: Top,
}

/// The outermost operator of an expression, which decides where it needs parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Top {
    /// There is none.
    Atom,
    Prefix,
    /// The word `not`, which binds less tightly than a comparison.
    Not,
    Binary(&'static str),
    /// It binds less tightly than any binary operator, or is unknown.
    Loose,
}

impl Phrase {
    /// A name, a call or the like, which never needs parentheses.
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), top: Top::Atom }
    }

    /// An expression that has a space on each side of its binary operators.
    pub fn parse(text: impl Into<String>) -> Self {
        let text = text.into();
        let mut depth = 0usize;
        let is_outside_brackets = |c: &char| {
            let was_outside = depth == 0;
            depth =
                (depth + usize::from("([{".contains(*c))).saturating_sub(")]}".contains(*c).into());
            was_outside || depth == 0
        };
        let outside: String = text.chars().filter(is_outside_brackets).collect();
        let has = |operator: &str| {
            let is_spaced = |at: usize| {
                outside[..at].ends_with(' ') && outside[at + operator.len()..].starts_with(' ')
            };
            outside.match_indices(operator).any(|(at, _)| is_spaced(at))
        };
        let loosest = || OPERATORS.iter().find(|operator| has(operator));
        let top = match outside.contains(' ').then(loosest).flatten() {
            _ if has("if") || has("?") => Top::Loose,
            Some(operator) if is_logical(operator) => Top::Binary(operator),
            _ if text.starts_with("not ") => Top::Not,
            Some(operator) => Top::Binary(operator),
            None if has("as") => Top::Binary("as"),
            None if text.starts_with(['!', '-', '*', '&', '~', '(']) => Top::Prefix,
            None => Top::Atom,
        };
        Self { text, top }
    }

    /// The same with another name for a variable.
    pub fn renamed(&self, old: &str, new: &str) -> Self {
        let (mut text, is_word) = (String::new(), |c: char| c.is_alphanumeric() || c == '_');
        for piece in self.text.split_inclusive(|c| !is_word(c)) {
            let is_member = text.ends_with(['.', '>', '"', '\'']);
            match piece.strip_prefix(old).filter(|rest| !is_member && !rest.starts_with(is_word)) {
                Some(rest) => text.extend([new, rest]),
                None => text += piece,
            }
        }
        Self { text, top: self.top }
    }

    /// The text, fit to have a member or an element taken.
    pub fn as_receiver(&self) -> String {
        self.enclosed_if(self.top != Top::Atom)
    }

    fn enclosed_if(&self, is_enclosed: bool) -> String {
        if is_enclosed { format!("({})", self.text) } else { self.text.clone() }
    }
}

impl From<TermRef<'_>> for Phrase {
    fn from(term: TermRef<'_>) -> Self {
        let text = term.text();
        let top = match term.form {
            Form::Binary => Top::Binary(term.operator),
            Form::Not if text.starts_with("not") => Top::Not,
            Form::Cast if !text.starts_with('(') => Top::Binary("as"),
            Form::Not | Form::Prefix | Form::Cast => Top::Prefix,
            Form::Number if text.starts_with('-') => Top::Prefix,
            Form::Collection if !text.starts_with(['(', '[', '{']) => Top::Loose,
            Form::Slice | Form::Choice | Form::Assign | Form::Keyword => Top::Loose,
            Form::Closure | Form::Other => Top::Loose,
            _ => Top::Atom,
        };
        Self { text: text.to_owned(), top }
    }
}

impl Site<'_> {
    pub(crate) fn binary(&self, left: &Phrase, operator: &'static str, right: &Phrase) -> Phrase {
        let left = self.operand(left, operator, Side::Left);
        let right = self.operand(right, operator, Side::Right);
        Phrase { text: format!("{left} {operator} {right}"), top: Top::Binary(operator) }
    }

    pub(crate) fn and(&self, left: &Phrase, right: &Phrase) -> Phrase {
        self.binary(left, self.facts.and, right)
    }

    pub(crate) fn or(&self, left: &Phrase, right: &Phrase) -> Phrase {
        self.binary(left, self.facts.or, right)
    }

    pub(crate) fn not(&self, phrase: &Phrase) -> Phrase {
        let operand = phrase.enclosed_if(!matches!(phrase.top, Top::Atom | Top::Prefix));
        let top = if self.facts.not == "!" { Top::Prefix } else { Top::Not };
        Phrase { text: format!("{}{operand}", self.facts.not), top }
    }

    /// The opposite of a condition, as a person would write it.
    pub(crate) fn negation(&self, term: TermRef<'_>) -> Phrase {
        let term = term.bare();
        match (term.form, term.parts().next(), opposite(term.operator)) {
            (Form::Not, Some(inner), _) if !inner.text().contains('\n') => inner.bare().into(),
            (Form::Binary, _, Some(opposite)) => {
                let (before, after) = (term.qualifier(), self.slice(term.name.end..term.span.end));
                Phrase { text: format!("{before}{opposite}{after}"), top: Top::Binary(opposite) }
            }
            _ => self.not(&term.into()),
        }
    }

    /// A template, with a phrase in place of each `$`.
    pub(crate) fn fill(&self, template: &str, phrase: &Phrase) -> Phrase {
        self.fill_holes(template, |_| Some(phrase))
    }

    /// A template, with the phrase for each of its [`holes`].
    pub(crate) fn fill_holes<'p>(
        &self,
        template: &str,
        phrase: impl Fn(&str) -> Option<&'p Phrase>,
    ) -> Phrase {
        let has_double_quotes = self.file.outline.habits.quote == Some('"');
        let template = &*if has_double_quotes {
            template.replace('\'', "\"").into()
        } else {
            Cow::from(template)
        };
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (hole, piece) in holes(template).zip(pieces) {
            let (Some(phrase), after) = (phrase(hole), &piece[hole.len()..]) else { continue };
            if template.len() == 1 + hole.len() {
                return phrase.clone();
            }
            text += &self.between(&text, phrase, after);
            text += after;
        }
        Phrase { text, top: Phrase::parse(template).top }
    }

    /// A phrase with the parentheses that it needs between two parts of a template.
    fn between(&self, before: &str, phrase: &Phrase, after: &str) -> String {
        let has_prefix = before.ends_with(['-', '*', '!', '+']) || before.trim_end().ends_with(')');
        let is_negated = before == "not " || before.ends_with(" not ");
        let operator = |is_there: &dyn Fn(&str) -> bool| OPERATORS.iter().find(|it| is_there(it));
        let left = operator(&|it| {
            before
                .strip_suffix(' ')
                .and_then(|text| text.strip_suffix(it))
                .is_some_and(|text| text.ends_with(' '))
        });
        let right = operator(&|it| {
            after
                .strip_prefix(' ')
                .and_then(|text| text.strip_prefix(it))
                .is_some_and(|text| text.starts_with(' '))
        });
        let is_enclosed = |outer: &&str, side| self.operand(phrase, outer, side) != phrase.text;
        phrase.enclosed_if(match phrase.top {
            Top::Atom => false,
            _ if after.starts_with(['.', '[', '(', '+', '-']) && !after.starts_with("..") => true,
            // Two minus signs in a row would decrement.
            top if has_prefix => top != Top::Prefix || before.ends_with('-'),
            Top::Loose => {
                is_negated
                    || left.or(right).is_some()
                    || after.starts_with(" if")
                    || before.ends_with(" if ")
            }
            Top::Binary(inner) if is_negated && is_logical(inner) => true,
            _ => {
                left.is_some_and(|it| is_enclosed(it, Side::Right))
                    || right.is_some_and(|it| is_enclosed(it, Side::Left))
            }
        })
    }

    /// The text that puts a phrase in a term's place.
    pub(crate) fn text_for(&self, phrase: &Phrase, term: TermRef<'_>) -> String {
        let before = self.slice(0..term.span.start);
        let after = self.slice(term.span.end..self.file_terms.text.len());
        let text = match term.parent() {
            _ if term.role == Use::Receiver => phrase.as_receiver(),
            Some(parent) if parent.form == Form::Binary => {
                let side =
                    if parent.span.start == term.span.start { Side::Left } else { Side::Right };
                self.operand(phrase, parent.operator, side)
            }
            Some(parent) if matches!(parent.form, Form::Not | Form::Prefix | Form::Cast) => phrase
                .enclosed_if(match phrase.top {
                    Top::Binary(operator) => {
                        !parent.text().starts_with("not") || is_logical(operator)
                    }
                    top => !matches!(top, Top::Atom | Top::Prefix),
                }),
            _ if phrase.top == Top::Loose => phrase.enclosed_if(!before.ends_with('(')),
            // A macro's text goes wherever it is used.
            None if term.span == self.statement.span && self.program.is_macro_body(self.id) => {
                phrase.as_receiver()
            }
            // These operators make no term, so only the text around shows them.
            _ => {
                let is_tight = ["await", "typeof", "*", "&", "&mut"]
                    .iter()
                    .any(|it| before.trim_end().ends_with(it))
                    || ["?", ".", " instanceof"].iter().any(|it| after.starts_with(it))
                        && !after.starts_with("..");
                let is_chained =
                    after.trim_start().starts_with("&&") && phrase.top == Top::Binary("||");
                phrase.enclosed_if(is_chained || is_tight && phrase.top != Top::Atom)
            }
        };
        format!("{}{text}{}", gap_between(before, &text), gap_between(&text, after))
    }

    fn operand(&self, phrase: &Phrase, outer: &str, side: Side) -> String {
        phrase.enclosed_if(match phrase.top {
            Top::Atom => false,
            Top::Prefix => outer == "**",
            Top::Not => !is_logical(outer),
            Top::Binary("+" | "-") if matches!(outer, "<<" | ">>" | ">>>") => true,
            Top::Binary(inner) => (self.language.needs_parentheses)(inner, outer, side),
            Top::Loose => true,
        })
    }
}

/// A space if two texts would run together into one token, as `return` and `x`, or `a-` and `-b`.
fn gap_between(left: &str, right: &str) -> &'static str {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let fuses = |(a, b)| is_word(a) && is_word(b) || "+-*/&".contains(a) && "+-*&".contains(b);
    if left.chars().next_back().zip(right.chars().next()).is_some_and(fuses) { " " } else { "" }
}

/// The names of a template's holes: for each `$` the letter after it, or nothing.
pub(crate) fn holes(template: &str) -> impl Iterator<Item = &str> {
    template
        .split('$')
        .skip(1)
        .map(|it| &it[..usize::from(it.starts_with(|c: char| c.is_ascii_alphabetic()))])
}
