//! What the project's macros hide from the statements that use them.

use std::collections::BTreeSet;

use super::preprocess::Directive;
use super::tokens::{Token, TokenKind, has, is_balanced, outside_brackets, partners};
use crate::syntax::Map;

/// Past this many names, further definitions of a macro add none: each use goes through them all, and
/// a project may define one name in every file. The compiler refuses a donor that misses a name.
const ENOUGH_NAMES: usize = 64;

/// All the definitions of one name, taken together.
#[derive(Default)]
pub struct Macro<'s> {
    /// The names in it that are not parameters. Some may be locals of the function that uses it.
    pub names: BTreeSet<&'s [u8]>,
    pub labels: BTreeSet<&'s [u8]>,
    pub returns: bool,
    /// It may leave a loop or a `switch` around it.
    pub escapes: bool,
    /// It is the head of a loop.
    pub loops: bool,
    /// It declares something, or leaves a bracket open, so it cannot go in braces.
    pub declares: bool,
    /// It expands to more than one statement, of which only the first is the body of an `if` before it.
    pub is_several: bool,
    /// It expands to something.
    pub has_body: bool,
}

pub type Macros<'s> = Map<&'s [u8], Macro<'s>>;

/// The name, the parameters and the body of a `#define`.
pub fn parts_of<'d, 's>(
    directive: &'d Directive<'s>,
) -> Option<(&'d Token<'s>, &'d [Token<'s>], &'d [Token<'s>])> {
    let [_, name, rest @ ..] = &directive.words[..] else { return None };
    let takes_arguments = rest.first().is_some_and(|open| open.is("(") && open.start == name.end());
    let close = rest.iter().position(|token| token.is(")")).filter(|_| takes_arguments);
    let (parameters, body) = rest.split_at(close.map_or(0, |close| close + 1));
    Some((name, parameters, body))
}

/// Adds what a `#define` defines.
pub fn define<'s>(macros: &mut Macros<'s>, directive: &Directive<'s>) {
    let Some((name, parameters, body)) = parts_of(directive) else { return };
    let is_free = |token: &Token<'_>| {
        token.is_name() && parameters.iter().all(|parameter| parameter.text != token.text)
    };

    let known = macros.entry(name.text).or_default();
    let has_room = known.names.len() + known.labels.len() < ENOUGH_NAMES;
    for (index, token) in body.iter().enumerate().filter(|(_, it)| has_room && is_free(it)) {
        match body[..index].last().map(|before| before.text) {
            Some(b"." | b"->") => {}
            Some(b"goto") => _ = known.labels.insert(token.text),
            _ => _ = known.names.insert(token.text),
        }
    }
    known.has_body |= !body.is_empty();
    let mut outer = outside_brackets(body);
    known.is_several |= outer.any(|(index, token)| token.is(";") && index + 1 < body.len());
    known.returns |= has(body, "return");
    known.escapes |= has(body, "break continue") && !has(body, "for while");
    known.loops |=
        has(body, "for while") && !has(body, "do") && body.last().is_some_and(|last| last.is(")"));
    known.declares |= !is_balanced(body)
        || looks_like_declaration(body)
        || body.first().is_some_and(|first| first.is_one_of("case else"));
}

/// Whether a statement opens with a type and a name.
pub fn looks_like_declaration(tokens: &[Token<'_>]) -> bool {
    let Some((first, rest)) = tokens.split_first() else { return false };
    if !first.is_name() {
        let statements =
            "if else for while do switch case default return break continue goto sizeof";
        return first.kind == TokenKind::Word && !first.is_one_of(statements);
    }
    // Only a dialect has these tokens, with which the name of a type goes on.
    let goes_on = |pair: &[Token<'_>]| {
        pair[0].is("::") || pair[1].is("::") || pair[1].kind == TokenKind::Angle
    };
    if tokens.get(..2).is_some_and(goes_on) {
        let outer = Vec::from_iter(outside_brackets(tokens).map(|(_, token)| *token));
        let past = outer.windows(2).take_while(|pair| goes_on(pair)).count() + 1;
        return outer[past..]
            .iter()
            .find(|it| !it.is_one_of("* & const"))
            .is_some_and(Token::is_name);
    }
    // The type may be made by a macro, as in `LIST(int) *list`.
    let has_arguments = rest.first().is_some_and(|open| open.is("("));
    let rest = if has_arguments { &rest[partners(rest)[0] + 1..] } else { rest };
    let stars = rest.iter().take_while(|token| token.is("*")).count();
    rest.get(stars).is_some_and(|name| name.is_name() || name.is("const"))
}
