//! Source as tokens, without what two people who write the same code may write differently.

/// The tokens of some code, less comments and docstrings. Each has its line's indentation if it opens the line.
fn scan(mut text: &str, is_python: bool) -> Vec<(&str, Option<usize>)> {
    let (mut tokens, mut opens_line, mut indent) = (Vec::new(), true, 0);
    while let Some(first) = text.chars().next() {
        let through = |skip: usize, close: &str| {
            text[skip..].find(close).map_or(text.len(), |at| skip + at + close.len())
        };
        let is_long_string = text.starts_with("\"\"\"") || is_python && text.starts_with("'''");
        let (length, is_code) = match first {
            '\\' => (1, false),
            _ if first.is_whitespace() => (first.len_utf8(), false),
            _ if text.starts_with(if is_python { "#" } else { "//" }) => {
                (text.find('\n').unwrap_or(text.len()), false)
            }
            '/' if !is_python && text.starts_with("/*") => (through(2, "*/"), false),
            _ if is_long_string => (through(3, &text[..3]), !opens_line),
            '"' | '\'' => (string_length(text, first), true),
            _ if is_word(first) => (text.find(|it| !is_word(it)).unwrap_or(text.len()), true),
            _ => (first.len_utf8(), true),
        };
        if is_code {
            tokens.push((&text[..length], opens_line.then_some(indent)));
        }
        (opens_line, indent) =
            if first == '\n' { (true, 0) } else { (opens_line && !is_code, indent + 1) };
        text = &text[length..];
    }
    tokens
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// One, if the quote is not closed on its line.
fn string_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let mut line = text.char_indices().skip(1).take_while(|(_, it)| *it != '\n');
    let close = line.find(|&(_, it)| {
        let closes = it == quote && !is_escaped;
        is_escaped = it == '\\' && !is_escaped;
        closes
    });
    close.map_or(1, |(at, _)| at + 1)
}

/// The tokens of a file, less its imports, parentheses, last commas, kinds of quote, and the braces
/// around one statement. In C, `p == NULL` is `!p`. In Python, indentation is a token.
pub fn canonical(text: &str, is_python: bool) -> Vec<String> {
    let (mut tokens, mut depth, mut is_import) = (Vec::<String>::new(), 0usize, false);
    for (token, indent) in scan(text, is_python) {
        if let Some(indent) = indent.filter(|_| depth == 0 || !is_python) {
            is_import = matches!(token, "import" | "from" | "use");
            tokens.extend((is_python && !is_import).then(|| " ".repeat(indent + 1)));
        }
        let is_closing = matches!(token, ")" | "]" | "}");
        depth += usize::from(matches!(token, "(" | "[" | "{"));
        depth = depth.saturating_sub(is_closing.into());
        if is_import {
            continue;
        }
        tokens.pop_if(|last| is_closing && last == ",");
        match token {
            "(" | ")" => {}
            "}" if drop_needless_brace(&mut tokens) => {}
            "NULL" if shorten_null_test(&mut tokens) => {}
            _ => tokens.push(token.replace('\'', "\"")),
        }
    }
    tokens
}

fn drop_needless_brace(tokens: &mut Vec<String>) -> bool {
    let before = tokens.split_last().filter(|(last, _)| *last == ";").map_or(&[][..], |it| it.1);
    let open = before.iter().rposition(|it| matches!(&**it, "{" | "}" | ";"));
    open.filter(|&at| tokens[at] == "{").map(|at| tokens.remove(at)).is_some()
}

fn shorten_null_test(tokens: &mut Vec<String>) -> bool {
    let is_equal = match &tokens[..] {
        [.., first, second] if second == "=" && (first == "=" || first == "!") => first == "=",
        _ => return false,
    };
    tokens.truncate(tokens.len() - 2);
    let ends_operand = |it: &String| matches!(&**it, "if" | "while" | "return" | "&" | "|" | "=");
    if is_equal {
        tokens.insert(tokens.iter().rposition(ends_operand).map_or(0, |at| at + 1), "!".into());
    }
    true
}

/// A sum over names and numbers. Two changes with different sums cannot give the same tokens.
pub fn word_sum<'a>(tokens: impl IntoIterator<Item = &'a str>) -> u64 {
    let words = tokens.into_iter().filter(|it| it.starts_with(is_word));
    let hash = |word: &str| {
        word.bytes().fold(1u64, |sum, byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
    };
    words.filter(|it| !matches!(*it, "NULL" | "pass")).map(hash).fold(0, u64::wrapping_add)
}

/// The [`word_sum`] of a piece of code.
pub fn word_sum_of(code: &[u8], is_python: bool) -> u64 {
    word_sum(scan(&String::from_utf8_lossy(code), is_python).into_iter().map(|it| it.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_does_not_count_but_meaning_does() {
        let same = |a, b, is_python| canonical(a, is_python) == canonical(b, is_python);
        assert!(same("if (!p->q) return; // no", "if (p->q == NULL) {\n return;\n}", false));
        assert!(!same("if (a) { b; } c;", "if (a) { b; c; }", false));
        assert!(same("import a\nf('x',\n  y,)", "\"\"\"Doc.\"\"\"\nf(\"x\", y)", true));
        assert!(!same("if a:\n  b\n  c", "if a:\n  b\nc", true));
    }
}
