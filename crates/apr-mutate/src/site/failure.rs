//! What the text of a failure offers to build with.

use crate::syntax::{Digest, Set, text};

/// How much of a failure is read, and how many of each kind of ingredient are kept.
const MAX_BYTES: usize = 50_000;
const MAX_KEPT: usize = 24;
const LONGEST_LITERAL: usize = 24;
const LONGEST_DIFFERENCE: usize = 12;

/// The names, literals and differences in the output of failing tests. The default has none.
///
/// ```
/// use apr_mutate::operators::Constant;
/// use apr_mutate::site::Failure;
/// use apr_mutate::{Operator, Program, SourceFile};
///
/// let program = Program::parse(vec![SourceFile::new("f.py", "port = 80\n")])?;
/// let site = program.statements().next().expect("one statement");
/// let edits = Constant.propose_for(&program, site, &Failure::read("assert 80 == 443"));
/// assert!(edits.iter().any(|edit| program.describe(edit).contains("to `443`")));
/// # Ok::<(), apr_mutate::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Failure {
    pub(crate) numbers: Vec<String>,
    /// Without their quotes, and with their escapes.
    pub(crate) strings: Vec<String>,
    /// The names of exceptions.
    pub(crate) errors: Vec<String>,
    /// The parts in which two like strings differ, each with the character before it.
    pub(crate) differences: Vec<Difference>,
    words: Set<Vec<u8>>,
    /// Of the text that was read.
    pub(super) digest: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Difference {
    pub before: String,
    pub old: String,
    pub new: String,
}

impl Failure {
    pub(crate) const NONE: &Self = &Self {
        numbers: Vec::new(),
        strings: Vec::new(),
        errors: Vec::new(),
        differences: Vec::new(),
        words: Set::with_hasher(std::hash::BuildHasherDefault::new()),
        digest: 0,
    };

    /// Reads the messages of any test framework. Leave the lines of stack traces out.
    pub fn read(output: &str) -> Self {
        let output = &output[..output.floor_char_boundary(MAX_BYTES)];
        let (mut failure, mut last) = (Self::default(), "");
        for line in output.lines() {
            let tokens = text::tokens(line.as_bytes()).flat_map(str::from_utf8);
            for token in tokens.clone().filter(|it| it.len() <= LONGEST_LITERAL) {
                let is_error = token.ends_with("Error") || token.ends_with("Exception");
                match unquoted(token) {
                    Some(inside) if inside.contains(['"', '\'']) || inside.ends_with('\\') => {}
                    Some(inside) => keep(&mut failure.strings, inside.into()),
                    None if token.parse::<u32>().is_ok() => {
                        keep(&mut failure.numbers, token.into())
                    }
                    None if is_error && !token.starts_with("Assertion") => {
                        keep(&mut failure.errors, token.into())
                    }
                    None => {}
                }
            }
            for value in tokens.filter_map(unquoted).chain(unquoted_values(line)) {
                for difference in [difference(last, value), difference(value, last)] {
                    difference.into_iter().for_each(|it| keep(&mut failure.differences, it));
                }
                last = value;
            }
        }
        failure.digest = Digest::of(output.as_bytes()).value();
        failure.words = text::words(output.as_bytes()).map(Vec::from).collect();
        failure
    }

    pub(crate) fn mentions(&self, word: &[u8]) -> bool {
        self.words.contains(word)
    }

    /// The signs in its differences and its strings, each as a literal spells it.
    pub(crate) fn characters(&self) -> Vec<&str> {
        let texts = self.differences.iter().map(|it| &it.new).chain(&self.strings);
        let mut found = Vec::new();
        for character in texts.flat_map(|it| text::characters(it)) {
            if !character.chars().all(char::is_alphanumeric) {
                keep(&mut found, character);
            }
        }
        found
    }
}

fn keep<T: PartialEq>(kept: &mut Vec<T>, new: T) {
    if kept.len() < MAX_KEPT && !kept.contains(&new) {
        kept.push(new);
    }
}

fn unquoted(token: &str) -> Option<&str> {
    token.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])
}

/// A line of a diff, or the values in `expected:<a> but was:<b>`.
fn unquoted_values(line: &str) -> impl Iterator<Item = &str> {
    let diff = line.trim_start_matches(['E', ' ']).strip_prefix(['-', '+']);
    let compared = line.split_once('<').and_then(|(_, rest)| rest.split_once("> but was:"));
    let compared =
        compared.map(|(a, b)| [a, b.trim().trim_start_matches('<').trim_end_matches('>')]);
    diff.and_then(|it| it.strip_prefix(' ')).into_iter().chain(compared.into_iter().flatten())
}

/// `None` unless the two are alike.
fn difference(old: &str, new: &str) -> Option<Difference> {
    let [old, new] = [old, new].map(|it| Vec::from_iter(text::characters(it)));
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = tails.take_while(|(a, b)| a == b).count();
    let before = old[head.saturating_sub(1)..head].concat();
    let [old, new] = [old, new].map(|it| it[head..it.len() - tail].concat());
    let is_small = old.len().max(new.len()) <= LONGEST_DIFFERENCE;
    (head + tail > 0 && old != new && is_small).then_some(Difference { before, old, new })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_framework_shows_its_difference() {
        for output in [
            "E   assert 'a,b' == 'a, b'",
            "E     - a, b\nE     + a,b",
            "expected: <a, b> but was: <a,b>",
            "  left: \"a,b\"\n right: \"a, b\"",
        ] {
            let wanted = Difference { before: ",".into(), old: String::new(), new: " ".into() };
            assert!(Failure::read(output).differences.contains(&wanted), "{output}");
        }
    }
}
