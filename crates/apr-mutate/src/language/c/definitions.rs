//! The bodies of macros, and the values of variables outside functions.

use std::ops::Range;

use super::declarations::{Function, declarators, rest};
use super::disguise::as_shown;
use super::macros::parts_of;
use super::preprocess::Preprocessed;
use super::tokens::{Token, has, is_balanced, split};
use crate::language::parse::grammar::Grammar;
use crate::language::parse::{Found, MAX_DEFINITION_BYTES, Tree, add_definitions};
use crate::syntax::{Outline, Users};

/// What the parser is shown before an expression. At least as much source precedes any.
const BEFORE_VALUE: &[u8] = b"{T v=";

struct Piece<'s> {
    name: &'s [u8],
    users: Users,
    span: Range<usize>,
    /// Where the text that the parser is shown starts, and that text.
    shown: (usize, Vec<u8>),
}

impl<'s> Piece<'s> {
    /// The offsets of `code` count from `base`.
    fn new(name: &'s [u8], users: Users, base: usize, code: &[Token<'_>]) -> Option<Self> {
        let span = base + code.first()?.start..base + code.last()?.end();
        let is_sound = span.len() <= MAX_DEFINITION_BYTES && is_balanced(code);
        let opening = if has(code, "; do if for while return goto") { b"{" } else { BEFORE_VALUE };
        let start = span.start.checked_sub(opening.len()).filter(|_| is_sound)?;
        Some(Self { name, users, span, shown: (start, [opening, &as_shown(code), b";}"].concat()) })
    }

    /// The parser would read `(a) && (b)` or `(a) - 1` as a cast. So there, a parameter and its
    /// brackets are shown as one word.
    fn hide_false_casts(&mut self, base: usize, parameters: &[Token<'_>], body: &[Token<'_>]) {
        for (at, tokens) in body.windows(4).enumerate() {
            let [open, name, close, _] = tokens else { continue };
            let is_call =
                body[..at].last().is_some_and(|it| it.is_word() || it.is(")") || it.is("]"));
            if open.is("(")
                && close.is(")")
                && !is_call
                && has(&tokens[3..], "&& & * + -")
                && parameters.iter().any(|it| it.is_name() && it.text == name.text)
            {
                let (start, shown) = &mut self.shown;
                shown[base + open.start - *start..base + close.end() - *start].fill(b'_');
            }
        }
    }
}

/// A name, and the tokens of its value.
pub type Value<'t> = (&'t [u8], &'t [Token<'t>]);

/// Those of the variables outside functions.
pub fn values<'t>(tokens: &'t [Token<'t>], functions: &[Function<'t>]) -> Vec<Value<'t>> {
    let outside = functions.iter().map(|it| it.before).chain([rest(tokens, functions)]);
    let value = |item| match (&declarators(item)[..], &Vec::from_iter(split(item, "="))[..]) {
        ([(name, _)], [_, value]) => Some((name.text, *value)),
        _ => None,
    };
    outside.flat_map(|tokens| split(tokens, ";")).filter_map(value).collect()
}

pub fn add(
    outline: &mut Outline,
    grammar: &'static Grammar,
    source: &[u8],
    file: &Preprocessed<'_>,
    values: Vec<Value<'_>>,
) {
    let macros = file.directives.iter().filter(|it| it.is("define")).filter_map(|directive| {
        let ((name, parameters, body), base) = (parts_of(directive)?, directive.start + 1);
        let mut piece = Piece::new(name.text, Users::OfMacro, base, body)?;
        piece.hide_false_casts(base, parameters, body);
        Some(piece)
    });
    let variables = values.into_iter().filter_map(|(name, value)| {
        let piece = Piece::new(name, Users::Anywhere, 0, value);
        piece.filter(|it| file.directives_in(it.span.clone()).is_empty())
    });
    let mut pieces = Vec::from_iter(macros.chain(variables));
    let shown = pieces.iter_mut().map(|it| std::mem::take(&mut it.shown));
    if let Ok(tree) = Tree::parse(grammar, source, shown) {
        let found = pieces.into_iter().zip(tree.roots());
        let found = found.map(|(Piece { name, users, span, .. }, node)| Found {
            span,
            ..Found::new(name, users, node)
        });
        add_definitions(outline, grammar, source, found.collect());
    }
}
