//! Lines, indentation and words in bytes of unknown encoding.

use std::borrow::Cow;

const BOM: &[u8] = b"\xef\xbb\xbf";

/// The offset just past the byte order mark, if there is one.
pub(crate) fn content_start(text: &[u8]) -> usize {
    if text.starts_with(BOM) { BOM.len() } else { 0 }
}

pub(crate) fn line_start(text: &[u8], at: usize) -> usize {
    let newline = text[..at].iter().rposition(|&byte| byte == b'\n');
    newline.map_or(content_start(text).min(at), |newline| newline + 1)
}

/// The start of the line after the one that holds `at`, or the end of the text.
pub(crate) fn next_line(text: &[u8], at: usize) -> usize {
    let newline = text[at..].iter().position(|&byte| byte == b'\n');
    newline.map_or(text.len(), |newline| at + newline + 1)
}

pub(crate) fn skip_spaces(text: &[u8], at: usize) -> usize {
    at + text[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\x0c')).count()
}

/// The white space that opens the line that holds `at`.
pub(crate) fn indent_at(text: &[u8], at: usize) -> &[u8] {
    let start = line_start(text, at);
    &text[start..skip_spaces(text, start)]
}

pub(crate) fn starts_line(text: &[u8], at: usize) -> bool {
    let before = &text[content_start(text).min(at)..at];
    let last = before.iter().rfind(|byte| !matches!(byte, b' ' | b'\t' | b'\x0c'));
    matches!(last, None | Some(b'\n'))
}

pub(crate) fn is_blank(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_whitespace)
}

/// The line end in use at `at`. For a last line that has none, that of the line above.
pub(crate) fn line_end_at(text: &[u8], at: usize) -> &'static [u8] {
    let mut through = &text[..next_line(text, at)];
    if !through.ends_with(b"\n") {
        through = &text[..line_start(text, at)];
    }
    if through.ends_with(b"\r\n") { b"\r\n" } else { b"\n" }
}

pub(crate) fn count_newlines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

pub(crate) fn count_lines(text: &[u8]) -> usize {
    count_newlines(text) + 1
}

/// Whether `name` occurs in `text` other than as a part of a longer word.
pub(crate) fn mentions(text: &[u8], name: &str) -> bool {
    let is_word = |byte: Option<&u8>| byte.is_some_and(|&byte| is_word_byte(byte));
    !name.is_empty()
        && text.windows(name.len()).enumerate().any(|(at, window)| {
            window == name.as_bytes()
                && !is_word(text[..at].last())
                && !is_word(text.get(at + name.len()))
        })
}

pub(crate) fn contains(text: &[u8], part: &[u8]) -> bool {
    text.windows(part.len()).any(|window| window == part)
}

/// How many items two sequences start with alike.
pub(crate) fn shared<T: PartialEq>(
    first: impl IntoIterator<Item = T>,
    second: impl IntoIterator<Item = T>,
) -> usize {
    first.into_iter().zip(second).take_while(|(a, b)| a == b).count()
}

/// How many items two lists start with alike, and how many of the others they end with alike.
pub(crate) fn shared_ends<T: PartialEq>(first: &[T], second: &[T]) -> (usize, usize) {
    let head = shared(first, second);
    (head, shared(first[head..].iter().rev(), second[head..].iter().rev()))
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}

/// Rough tokens of any language: words, strings on one line, comparisons and single signs.
pub(crate) fn tokens(mut text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || {
        text = text.trim_ascii_start();
        let length = match *text {
            [] => return None,
            [quote @ (b'"' | b'\''), ref rest @ ..] => {
                let mut line = rest.iter().take(200).take_while(|&&byte| byte != b'\n');
                line.position(|&byte| byte == quote).map_or(1, |inside| inside + 2)
            }
            [b'=' | b'!' | b'<' | b'>', b'=', ..] => 2,
            _ => text.iter().take_while(|&&byte| is_word_byte(byte)).count().max(1),
        };
        text.split_off(..length)
    })
}

/// The characters of the inside of a string. A backslash counts with the one after it.
pub(crate) fn characters(mut inside: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let count = if inside.starts_with('\\') { 2 } else { 1 };
        let (first, rest) = inside.split_at(inside.chars().take(count).map(char::len_utf8).sum());
        inside = rest;
        Some(first).filter(|it| !it.is_empty())
    })
}

/// The text without its comments, its empty lines, and the space at the end of each line.
/// Documentation that opens with `///` or `//!` stays, since it may hold tests.
pub(crate) fn without_comments(mut text: &[u8], comments: &[(&str, &str)]) -> Vec<u8> {
    let mut code = Vec::with_capacity(text.len());
    while let Some(token) = tokens(text).next() {
        let (space, rest) = text.split_at(text.len() - text.trim_ascii_start().len());
        let length = match comments.iter().find(|(open, _)| rest.starts_with(open.as_bytes())) {
            Some((open, close)) => {
                let end =
                    rest[open.len()..].windows(close.len()).position(|it| it == close.as_bytes());
                end.map_or(rest.len(), |end| open.len() + end + close.trim().len())
            }
            None => 0,
        };
        let is_kept = length == 0 || rest.starts_with(b"///") || rest.starts_with(b"//!");
        let (part, rest) = rest.split_at(length.max(token.len()));
        code.extend(space.iter().chain(if is_kept { part } else { b"" }));
        text = rest;
    }
    let lines = code.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    Vec::from_iter(lines.filter(|line| !line.is_empty())).join(&b'\n')
}

/// Whether `word` is one of the space-separated words of `list`.
pub(crate) fn is_one_of(word: &[u8], list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed == word)
}

/// One level of indentation, as the file first uses it.
pub(crate) fn indent_unit(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == b'\n')
        .map(|line| line.split_at(skip_spaces(line, 0)))
        .find(|(indent, rest)| {
            (*indent == b"\t" || indent.len() > 1)
                && rest.first().is_some_and(u8::is_ascii_lowercase)
        })
        .map_or(b"    ", |(indent, _)| indent)
}

/// The start of the comment lines directly above `at`. New code goes above them, not between.
pub(crate) fn above_comments(text: &[u8], at: usize, is_comment: fn(&[u8]) -> bool) -> usize {
    let own_line = line_start(text, at);
    let indent = indent_at(text, at);
    let mut start = own_line;
    while start > content_start(text) {
        let above = line_start(text, start - 1);
        if indent_at(text, above) != indent || !is_comment(text[above..start].trim_ascii()) {
            return start;
        }
        start = above;
    }
    // Comments that open a file are about the file, and `#!` must stay first.
    own_line
}

/// The text, with a line end after its last line.
pub(crate) fn ended(text: &[u8]) -> Cow<'_, [u8]> {
    if text.ends_with(b"\n") {
        Cow::Borrowed(text)
    } else {
        Cow::Owned([text, line_end_at(text, text.len())].concat())
    }
}

/// Finds line numbers for offsets that never decrease, in one pass over the text.
pub(crate) struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    pub fn line_at(&mut self, offset: usize) -> usize {
        let offset = offset.max(self.offset);
        self.line += count_newlines(&self.text[self.offset..offset]);
        self.offset = offset;
        self.line
    }
}

/// A line with `…` in place of the contents of each string that is longer than a separator.
pub(crate) fn without_strings(line: &str) -> String {
    const LONGEST_KEPT: usize = 2;
    let (mut shown, mut rest) = (String::new(), line);
    while let Some(open) = rest.find(['"', '\'']) {
        let is_triple = ["\"\"\"", "'''"].iter().any(|quote| rest[open..].starts_with(quote));
        let (quote, inside) = rest[open..].split_at(if is_triple { 3 } else { 1 });
        let mut is_escaped = false;
        let close = inside.char_indices().find(|&(at, c)| {
            let closes = !is_escaped && inside[at..].starts_with(quote);
            is_escaped = !is_escaped && c == '\\';
            closes
        });
        let end = close.map_or(inside.len(), |(at, _)| at);
        let contents = if end > LONGEST_KEPT { "…" } else { &inside[..end] };
        shown.extend([&rest[..open], quote, contents, close.map_or("", |_| quote)]);
        rest = inside.get(end + quote.len()..).unwrap_or_default();
    }
    shown + rest
}
