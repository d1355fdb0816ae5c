//! Just enough of C's tokens to find brackets, names and directives.

use crate::syntax::text;

const KEYWORDS: &[&str] = &[
    "auto", "break", "case", "char", "const", "continue", "default", "do", "double", "else",
    "enum", "extern", "float", "for", "goto", "if", "inline", "int", "long", "register",
    "restrict", "return", "short", "signed", "sizeof", "static", "struct", "switch", "typedef",
    "union", "unsigned", "void", "volatile", "while",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    /// A word that a dialect reserves, and C does not.
    Reserved,
    Number,
    /// A string or a character.
    Literal,
    /// One character, or `->`.
    Punctuation,
    /// A `<` or a `>` that is a bracket, in a dialect that has such.
    Angle,
    /// A whole preprocessor line.
    Directive,
}

#[derive(Clone, Copy)]
pub struct Token<'s> {
    pub text: &'s [u8],
    pub start: usize,
    pub kind: TokenKind,
    /// The conditional branch that it lies in; zero for none.
    pub region: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn is_one_of(&self, list: &str) -> bool {
        text::is_one_of(self.text, list)
    }

    pub fn is_word(&self) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Reserved)
    }

    /// A word that is not a keyword.
    pub fn is_name(&self) -> bool {
        self.kind == TokenKind::Word && !KEYWORDS.iter().any(|keyword| self.is(keyword))
    }

    /// Written in capitals, as macros are.
    pub fn is_capitals(&self) -> bool {
        self.is_word() && !self.text.iter().any(u8::is_ascii_lowercase)
    }

    fn opens(&self) -> bool {
        matches!(self.text, b"(" | b"[" | b"{") || self.kind == TokenKind::Angle && self.is("<")
    }

    fn closes(&self) -> bool {
        matches!(self.text, b")" | b"]" | b"}") || self.kind == TokenKind::Angle && self.is(">")
    }
}

pub type Lexer = fn(&[u8]) -> Vec<Token<'_>>;
/// Gives the kind and the end of the token that starts at an offset.
type TokenAt = fn(&[u8], usize) -> (TokenKind, usize);

pub fn lex(source: &[u8]) -> Vec<Token<'_>> {
    lex_with(source, token_at)
}

pub fn lex_with(source: &[u8], token_at: TokenAt) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut at = text::content_start(source);
    let mut line_is_new = true;
    loop {
        at = skip_on_line(source, at);
        let Some(&byte) = source.get(at) else { return tokens };
        if byte == b'\n' {
            (at, line_is_new) = (at + 1, true);
            continue;
        }
        let (kind, end) = if byte == b'#' && line_is_new {
            (TokenKind::Directive, directive_end(source, at, token_at))
        } else {
            token_at(source, at)
        };
        tokens.push(Token { text: &source[at..end], start: at, kind, region: 0 });
        (at, line_is_new) = (end, false);
    }
}

/// Skips white space and comments, up to a token or the newline that ends the logical line.
pub fn skip_on_line(source: &[u8], mut at: usize) -> usize {
    loop {
        match &source[at..] {
            [b' ' | b'\t' | b'\r' | b'\x0b' | b'\x0c', ..] => at += 1,
            [b'\\', b'\n', ..] | [b'\\', b'\r', b'\n', ..] => at = text::next_line(source, at),
            [b'/', b'*', rest @ ..] => {
                let end = rest.windows(2).position(|pair| pair == b"*/");
                at = end.map_or(source.len(), |end| at + end + 4);
            }
            [b'/', b'/', ..] => {
                while at < source.len() && source[at] != b'\n' {
                    at = step(source, at);
                }
            }
            _ => return at,
        }
    }
}

/// One byte on, or past an escaped line end.
fn step(source: &[u8], at: usize) -> usize {
    match source[at..] {
        [b'\\', b'\n', ..] | [b'\\', b'\r', b'\n', ..] => text::next_line(source, at),
        _ => at + 1,
    }
}

pub fn token_at(source: &[u8], start: usize) -> (TokenKind, usize) {
    let run = |keep: fn(u8) -> bool| {
        start + source[start..].iter().take_while(|&&byte| keep(byte)).count()
    };
    match source[start..] {
        [quote @ (b'"' | b'\''), ..] => {
            let mut at = start + 1;
            // A lone apostrophe, as in the prose under `#if 0`, ends with its line.
            while at < source.len() && source[at] != quote && source[at] != b'\n' {
                let past_escape = at + 1 + usize::from(source[at] == b'\\');
                at = step(source, at).max(past_escape).min(source.len());
            }
            (TokenKind::Literal, at + usize::from(source.get(at) == Some(&quote)))
        }
        [b'0'..=b'9', ..] => {
            (TokenKind::Number, run(|byte| text::is_word_byte(byte) || byte == b'.'))
        }
        [byte, ..] if text::is_word_byte(byte) => (TokenKind::Word, run(text::is_word_byte)),
        [b'-', b'>', ..] => (TokenKind::Punctuation, start + 2),
        _ => (TokenKind::Punctuation, start + 1),
    }
}

fn directive_end(source: &[u8], start: usize, token_at: TokenAt) -> usize {
    let mut end = start + 1;
    loop {
        let next = skip_on_line(source, end);
        if source.get(next).is_none_or(|&byte| byte == b'\n') {
            return end;
        }
        end = token_at(source, next).1;
    }
}

pub fn is_balanced(tokens: &[Token<'_>]) -> bool {
    let step = |depth: usize, token: &Token<'_>| {
        (depth + usize::from(token.opens())).checked_sub(usize::from(token.closes()))
    };
    tokens.iter().try_fold(0, step) == Some(0)
}

/// For each bracket the index of its partner, and for any other token its own.
pub fn partners(tokens: &[Token<'_>]) -> Vec<usize> {
    let mut partners: Vec<usize> = (0..tokens.len()).collect();
    let mut open: Vec<usize> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.opens() {
            open.push(index);
        } else if token.closes() {
            // Braces outrank the others, so that a stray parenthesis spoils only its own block.
            while token.is("}") && open.pop_if(|opener| !tokens[*opener].is("{")).is_some() {}
            if let Some(opener) = open.pop_if(|opener| token.is("}") || !tokens[*opener].is("{")) {
                (partners[opener], partners[index]) = (index, opener);
            }
        }
    }
    partners
}

/// The tokens that no bracket encloses, opening brackets among them.
pub fn outside_brackets<'a, 's>(
    tokens: &'a [Token<'s>],
) -> impl Iterator<Item = (usize, &'a Token<'s>)> {
    let mut depth = 0usize;
    tokens.iter().enumerate().filter(move |(_, token)| {
        let outside = depth == 0;
        depth = (depth + usize::from(token.opens())).saturating_sub(usize::from(token.closes()));
        outside
    })
}

/// The runs of tokens between the `separators` that no bracket encloses.
pub fn split<'a, 's>(
    tokens: &'a [Token<'s>],
    separators: &'a str,
) -> impl Iterator<Item = &'a [Token<'s>]> {
    let cuts = outside_brackets(tokens).filter(|(_, token)| token.is_one_of(separators));
    let (ends, mut start) = (cuts.map(|(index, _)| index).chain([tokens.len()]), 0);
    ends.map(move |end| &tokens[std::mem::replace(&mut start, end + 1)..end])
}

/// Whether any token is one of the `words`, which are separated by spaces.
pub fn has(tokens: &[Token<'_>], words: &str) -> bool {
    tokens.iter().any(|token| token.is_one_of(words))
}
