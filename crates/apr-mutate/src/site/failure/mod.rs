//! What a failure, and the code of the tests that fail, offer to build with.

mod differences;

use crate::language::Crash;
use crate::syntax::{Digest, Set, StatementId, text};
pub(crate) use differences::Difference;
use differences::differences;

/// How much of a failure is read, and how many of each kind of ingredient are kept.
const MAX_BYTES: usize = 50_000;
const MAX_KEPT: usize = 24;
const LONGEST_LITERAL: usize = 24;
/// The words after which a test names the exception that it expects.
const EXPECTING: &str = "raises assertRaises assertRaisesRegex assertRaisesRegexp assert_raises \
    assertThrows expected except catch";

/// The calls that take it as their last argument, or only its message.
const EXPECTING_CALLS: [&str; 5] =
    [".throws(", ".to.throw(", ".rejects(", ".toThrow(", ".toThrowError("];

/// The names, literals and differences in the output of failing tests, and in their code. The default has none.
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
    /// The exceptions that ended a test.
    pub(crate) raised: Vec<String>,
    /// The exceptions that a test expects, each with a part of its message or nothing.
    pub(crate) expected: Vec<(String, String)>,
    pub(crate) differences: Vec<Difference>,
    /// The statements that its stack traces pass through.
    pub(crate) traced: Set<StatementId>,
    /// The crashes that it tells of.
    pub(crate) crashes: Vec<Crash>,
    types: Vec<(String, Vec<String>)>,
    output_words: Set<Vec<u8>>,
    test_words: Set<Vec<u8>>,
    /// Of the texts that were read.
    pub(super) digest: u64,
}

impl Failure {
    pub(crate) const NONE: &Self = &Self {
        numbers: Vec::new(),
        strings: Vec::new(),
        raised: Vec::new(),
        expected: Vec::new(),
        differences: Vec::new(),
        traced: Set::with_hasher(std::hash::BuildHasherDefault::new()),
        crashes: Vec::new(),
        types: Vec::new(),
        output_words: Set::with_hasher(std::hash::BuildHasherDefault::new()),
        test_words: Set::with_hasher(std::hash::BuildHasherDefault::new()),
        digest: 0,
    };

    /// Reads the messages of any test framework. Leave the lines of stack traces out.
    pub fn read(output: &str) -> Self {
        let (mut failure, output) =
            (Self::default(), &output[..output.floor_char_boundary(MAX_BYTES)]);
        output
            .lines()
            .filter_map(raised_in)
            .for_each(|name| keep(&mut failure.raised, name.into()));
        failure.output_words = failure.read_literals(output);
        failure
    }

    /// The same, knowing the types of some variables where it arose. Each name comes with its type and then
    /// that one's bases, and an exception counts as a variable. Of two with one name, the later holds.
    pub fn with_types(self, types: Vec<(String, Vec<String>)>) -> Self {
        let digest = Digest::of(format!("{types:?}").as_bytes()).number(self.digest).value();
        Self { types, digest, ..self }
    }

    /// The same, with what the code of the failing tests holds. Its most telling lines should come first.
    pub fn with_test_code(mut self, code: &str) -> Self {
        let code = &code[..code.floor_char_boundary(MAX_BYTES)];
        code.lines().filter_map(expected_in).for_each(|it| keep(&mut self.expected, it));
        self.test_words = self.read_literals(code);
        self
    }

    pub(crate) fn traced_through(
        self,
        statements: impl Iterator<Item = StatementId>,
        crashes: Vec<Crash>,
    ) -> Self {
        let traced = Set::from_iter(statements);
        let digest = Digest::default()
            .number(self.digest)
            .numbers(crashes.iter().map(|it| *it as u64))
            .numbers(traced.iter().map(|it| it.index() as u64));
        Self { traced, crashes, digest: digest.value(), ..self }
    }

    /// Returns the text's words.
    fn read_literals(&mut self, text: &str) -> Set<Vec<u8>> {
        let is_plain = |it: &&str| it.len() <= LONGEST_LITERAL && !it.contains(['"', '\'']);
        for string in text.lines().flat_map(strings_in).filter(is_plain) {
            keep(&mut self.strings, string.into());
        }
        let tokens = text::tokens(text.as_bytes()).flat_map(str::from_utf8);
        tokens
            .filter(|it| it.parse::<u32>().is_ok())
            .for_each(|it| keep(&mut self.numbers, it.into()));
        for difference in differences(text) {
            keep(&mut self.differences, difference);
            if self.differences.len() == MAX_KEPT {
                break;
            }
        }
        self.digest = Digest::of(text.as_bytes()).number(self.digest).value();
        text::words(text.as_bytes()).map(Vec::from).collect()
    }

    /// Where a word stands, if anywhere: in the `failure`, or only in a `test`.
    pub(crate) fn source_of(&self, word: &[u8]) -> Option<&'static str> {
        let sources = [("failure", &self.output_words), ("test", &self.test_words)];
        sources.into_iter().find(|it| it.1.contains(word)).map(|it| it.0)
    }

    /// The type that a variable or an exception had, and then its bases.
    pub(crate) fn types_of(&self, name: &str) -> impl Iterator<Item = &str> {
        self.types.iter().rfind(|it| it.0 == name).into_iter().flat_map(|it| &it.1).map(|it| &**it)
    }

    /// The exceptions that were raised or expected.
    pub(crate) fn errors(&self) -> impl Iterator<Item = &str> {
        self.raised.iter().chain(self.expected.iter().map(|it| &it.0)).map(|it| &**it)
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

/// The insides of the strings on a line.
pub(crate) fn strings_in(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (quote, rest) = line[line.find(['"', '\''])?..].split_at(1);
        let length = text::characters(rest).take_while(|it| *it != quote).map(str::len).sum();
        line = rest.get(length + 1..)?;
        Some(&rest[..length])
    })
}

/// The exception that a line such as `java.io.IOException: no room` reports, unless it is a failed assertion.
fn raised_in(line: &str) -> Option<&str> {
    let path = line.trim_start().trim_start_matches("E ").trim_start().split(':').next()?;
    let name = path.trim_end().rsplit('.').next()?;
    let is_path = path.trim_end().bytes().all(|it| it == b'.' || text::is_word_byte(it));
    let has_two_words = name.starts_with(char::is_uppercase)
        && name.contains(char::is_lowercase)
        && name.matches(char::is_uppercase).count() > 1;
    let is_assertion = name.contains("Assertion") || name.ends_with("Failure");
    (is_path && has_two_words && !is_assertion).then_some(name)
}

/// The exception that a line of a test expects, with the plain text that its message must hold.
fn expected_in(line: &str) -> Option<(String, String)> {
    if let Some((_, arguments)) = EXPECTING_CALLS.iter().find_map(|it| line.split_once(it)) {
        let name = text::words(arguments.as_bytes()).filter(|it| it.ends_with(b"Error")).last();
        let message = strings_in(arguments).next().filter(|_| arguments.starts_with(['"', '\'']));
        let name = String::from_utf8_lossy(name.filter(|_| message.is_none()).unwrap_or(b"Error"));
        return (!line.contains(".not."))
            .then(|| (name.into(), message.unwrap_or_default().into()));
    }
    let mut words = text::words(line.as_bytes()).skip_while(|it| !text::is_one_of(it, EXPECTING));
    let name =
        str::from_utf8(words.by_ref().take(4).find(|it| it[0].is_ascii_uppercase())?).ok()?;
    let is_name =
        name.contains(char::is_lowercase) && !line[..line.find(name)?].contains(['"', '\'']);
    let has_message = line.contains("match") || line.contains("Regex");
    let message =
        strings_in(line).next().filter(|it| has_message && !it.contains(['\\', '"', '*']));
    is_name.then(|| (name.into(), message.unwrap_or_default().trim_matches(['^', '$']).into()))
}
