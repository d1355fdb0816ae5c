//! A function body as the parser is shown it: the same length, with macros replaced by plain C.

use super::macros::Macros;
use super::tokens::{Token, TokenKind, has, partners};
use crate::syntax::text;

/// What a macro at the start of a statement is.
enum Shape {
    /// The next statement is its body. It is shown as `for(;;)`.
    Head { is_loop: bool },
    /// It is a statement with no semicolon. It is shown as `;`.
    Whole,
}

/// `body` is not empty, and runs from brace to brace. Adds to `unknown_heads` the offsets of the
/// macros that are shown as loops but may be something else. `is_value` tells a list in braces from a block.
pub fn disguise(
    source: &[u8],
    body: &[Token<'_>],
    macros: &Macros<'_>,
    is_value: fn(before: &Token<'_>, braced: &[Token<'_>]) -> bool,
    unknown_heads: &mut Vec<usize>,
) -> Vec<u8> {
    let (base, mut text) = (body[0].start, as_shown(body));
    let (partners, mut index) = (partners(body), 1);
    while index + 1 < body.len() {
        let (before, token) = (&body[index - 1], &body[index]);
        let follows_tag = || has(&body[index.saturating_sub(2)..index], "struct union enum");
        let braced = &body[index..=partners[index].max(index)];
        if token.is("{") && (is_value(before, braced) || follows_tag()) || token.is_one_of("( [") {
            index = partners[index].max(index);
        } else if token.is_name() && before.is_one_of("; { } ) : else do") {
            let last = if body[index + 1].is("(") { partners[index + 1].max(index) } else { index };
            let shape = body
                .get(last + 1)
                .filter(|next| {
                    !next.is("{")
                        || !is_value(
                            &body[last],
                            &body[last + 1..=partners[last + 1].max(last + 1)],
                        )
                })
                .and_then(|next| shape(source, &body[index..=last], next, macros));
            let shown = &mut text[token.start - base..body[last].end() - base];
            match shape.inspect(|_| shown.fill(b' ')) {
                Some(Shape::Head { is_loop }) if shown.len() >= 8 => {
                    shown[..6].copy_from_slice(b"for(;;");
                    shown[shown.len() - 1] = b')';
                    unknown_heads.extend((!is_loop).then_some(token.start));
                }
                Some(_) => shown[0] = b';',
                None => {}
            }
            index = last;
        }
        index += 1;
    }
    text
}

/// Some tokens at their own distances, with no comments, and with each literal as a plain string.
pub fn as_shown(tokens: &[Token<'_>]) -> Vec<u8> {
    let (base, mut text) = (tokens.first().map_or(0, |first| first.start), Vec::new());
    for token in tokens {
        text.resize(token.start - base, b' ');
        text.extend(token.text.iter().map(|&byte| if byte.is_ascii() { byte } else { b'_' }));
        let shown = &mut text[token.start - base..];
        if let (TokenKind::Literal, [open, inside @ .., close]) = (token.kind, shown) {
            inside.fill(b'_');
            (*open, *close) = (b'"', b'"');
        }
    }
    text
}

/// `call` is a name with any arguments. `None` if the parser can read it as it is.
fn shape(
    source: &[u8],
    call: &[Token<'_>],
    next: &Token<'_>,
    macros: &Macros<'_>,
) -> Option<Shape> {
    if !next.is_word() && !next.is_one_of("{ }") {
        return None;
    }
    let (name, has_arguments) = (call[0].text, call.len() > 1);
    let (known, lower) = (macros.get(name), name.to_ascii_lowercase());
    let is_loop = known.is_some_and(|known| known.loops)
        || has_arguments && (text::contains(&lower, b"each") || lower.starts_with(b"for"));
    if !next.is("}") && (is_loop || next.is("{") && has_arguments) {
        return Some(Shape::Head { is_loop });
    }
    // On the same line, it is more likely the type in a declaration.
    let is_alone = source[call[call.len() - 1].end()..next.start].contains(&b'\n');
    let capitals = name.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let is_macro = has_arguments || known.is_some() || capitals > 3;
    (!next.is_word() || is_alone && is_macro).then_some(Shape::Whole)
}
