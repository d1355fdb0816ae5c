//! The tokens that C lacks: `::`, raw strings, more keywords, and the brackets of templates.

use super::DIALECT;
use crate::language::c::dialect::Dialect;
use crate::language::c::preprocess::preprocess;
use crate::language::c::tokens::{self, Token, TokenKind, lex_with};
use crate::syntax::text;

/// `this` and `bool` are not among them, since code uses those as it does names.
const RESERVED: &str = "alignas alignof and catch class co_await co_return co_yield concept \
    const_cast consteval constexpr constinit decltype delete dynamic_cast explicit false friend \
    mutable namespace new noexcept not nullptr operator or private protected public \
    reinterpret_cast requires static_assert static_cast template thread_local throw true try \
    typeid typename using virtual";

pub fn lex(source: &[u8]) -> Vec<Token<'_>> {
    let mut tokens = lex_with(source, token_at);
    mark_angles(&mut tokens);
    tokens
}

fn token_at(source: &[u8], start: usize) -> (TokenKind, usize) {
    let (kind, mut end) = tokens::token_at(source, start);
    match (kind, &source[start..end], &source[end..]) {
        (_, b":", [b':', ..]) => (kind, end + 1),
        (_, b"R" | b"LR" | b"uR" | b"UR" | b"u8R", [b'"', rest @ ..]) => {
            (TokenKind::Literal, end + 1 + raw_string_len(rest))
        }
        (_, b"L" | b"u" | b"U" | b"u8", [b'"' | b'\'', ..]) => tokens::token_at(source, end),
        (TokenKind::Word, word, _) if text::is_one_of(word, RESERVED) => (TokenKind::Reserved, end),
        (TokenKind::Number, ..) => {
            while matches!(source[end..], [b'\'', digit, ..] if digit.is_ascii_hexdigit()) {
                end = tokens::token_at(source, end + 1).1;
            }
            (kind, end)
        }
        _ => (kind, end),
    }
}

/// `rest` follows the opening quote.
fn raw_string_len(rest: &[u8]) -> usize {
    let Some(open) = rest.iter().take(17).position(|byte| *byte == b'(') else { return 0 };
    let close = [b")", &rest[..open], b"\""].concat();
    rest.windows(close.len()).position(|it| it == close).map_or(rest.len(), |at| at + close.len())
}

/// Takes a `<` after a name for a bracket if a `>` closes it within the same statement and brackets.
fn mark_angles(tokens: &mut [Token<'_>]) {
    let mut open: Vec<usize> = Vec::new();
    for index in 1..tokens.len() {
        let (before, token) = (tokens[index - 1], tokens[index]);
        let next = tokens.get(index + 1).filter(|next| next.start == token.end());
        let is_before = |signs| next.is_some_and(|next| next.is_one_of(signs));
        let takes_arguments =
            || before.is_name() || before.is("template") || before.text.ends_with(b"_cast");
        match token.text {
            b"(" | b"[" | b"{" => open.push(index),
            b"<" if takes_arguments() && !is_before("< =") => open.push(index),
            b">" if !is_before("=") => {
                if let Some(opener) = open.pop_if(|it| tokens[*it].is("<")) {
                    (tokens[opener].kind, tokens[index].kind) =
                        (TokenKind::Angle, TokenKind::Angle);
                }
            }
            b")" | b"]" | b"}" | b";" => {
                while open.pop_if(|it| tokens[*it].is("<")).is_some() {}
                open.pop_if(|_| !token.is(";"));
            }
            _ => {}
        }
    }
}

/// Whether a header has what C lacks, other than in a part that is only for C++.
pub fn shows_cpp(source: &[u8]) -> bool {
    let as_c = Dialect { always_true: "1", never_true: "0 __cplusplus", ..DIALECT };
    let Ok(file) = preprocess(source, &as_c) else { return false };
    let is_guarded = |at: usize| {
        let mut guards = file.directives.iter().filter(|it| tokens::has(&it.words, "__cplusplus"));
        let branch_of = |start| file.regions.iter().skip(1).find(|it| it.start == start);
        guards.any(|guard| branch_of(guard.start).is_some_and(|branch| branch.contains(&at)))
    };
    let is_cpp = |tokens: &[Token<'_>]| match tokens[0].text {
        b"template" => tokens[1].is("<"),
        b"class" | b"namespace" => tokens[1].is_name() && tokens[2].is_one_of("{ : ::"),
        b"public" | b"private" | b"virtual" => tokens[1].is_one_of(": ~ void"),
        b")" => tokens[1].is_one_of("const noexcept") && tokens[2].is_one_of("{ ;"),
        b"const" => tokens[1].is_word() && tokens[2].is("&"),
        b"bool" | b"int" | b"double" | b"auto" => tokens[1].is("&"),
        b"constexpr" => tokens[2].is_name() && tokens[3].is("("),
        // These are the scopes of attributes, which C has too.
        b"gnu" | b"clang" => false,
        _ => tokens[0].is_name() && tokens[1].is("::"),
    };
    file.tokens.windows(4).any(|tokens| is_cpp(tokens) && !is_guarded(tokens[0].start))
}
