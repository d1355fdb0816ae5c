//! What a failure says about where the fault is: its stack trace, and the names of its tests.

use std::path::Path;
use std::sync::Arc;

use super::resemblance::Vocabulary;
use super::test_code::code_of_tests;
use super::traces::{self, Frame, all_facts};
use crate::edit::Edit;
use crate::language::Crash;
use crate::operators::Operator;
use crate::program::Program;
use crate::site::{Difference, Failure, strings_in};
use crate::syntax::{Map, Set, SourceFile, StatementId, text};

/// What tools of several languages call each crash, in small letters. Each language adds its own.
const SYMPTOMS: &[(Crash, &[&str])] =
    &[(Crash::Bounds, &["out of bounds", "out of range"]), (Crash::Zero, &["by zero", "of zero"])];
/// Words that show that a failure's text gives its reason. A test that is killed may leave none.
const REASONS: [&str; 5] = ["assert", "error", "exception", "panicked", "expected"];
/// The share of its prior that is left to a guard against a crash which the failure does not show.
/// It is not zero because code may have caught the crash.
const UNSEEN_CRASH: f64 = 0.1;
/// What the prior of a guard against the crash that it does show is multiplied by. The fixes that the
/// model is fitted to come with no failure, so neither figure is fitted.
const SEEN_CRASH: f64 = 3.0;
/// The least bytes of a string that a text must have, for the string to count as quoted.
const LEAST_QUOTED: usize = 4;

/// The text that failing tests left, read for the places that it points to.
///
/// ```
/// use apr_mutate::{Clues, Program, SourceFile};
///
/// let source = "def load(path):\n    return read(path)\n\ndef first(rows):\n    return rows[0]\n";
/// let program = Program::parse(vec![SourceFile::new("table.py", source)])?;
/// let mut ranked: Vec<_> = program.statements().map(|id| (id, 0.5)).collect();
///
/// let failure = "  File \"/app/table.py\", line 5, in first\nIndexError: list index out of range";
/// Clues::new(&program, &["test_empty_table"], failure).weigh(&program, &mut ranked);
/// assert_eq!(program.text(ranked[0].0), b"return rows[0]");
/// # Ok::<(), apr_mutate::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Clues {
    /// The statements that traces name, each with a weight: 1 for the innermost, and less outwards.
    pub(super) frames: Map<StatementId, f64>,
    pub(super) words: Vocabulary,
    /// The crashes that the failure shows no sign of.
    absent: Vec<Crash>,
    tests: Vec<String>,
    /// The unusual numbers and strings in the failure and in the tests' names, without quotes.
    literals: Set<Vec<u8>>,
    failure: Failure,
    /// The lines of the stack traces.
    trace: String,
}

/// An operator that takes a failure into account.
struct Informed(Box<dyn Operator>, Arc<Clues>);

impl Operator for Informed {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn propose(&self, program: &Program, site: StatementId) -> Vec<Edit> {
        let edits = self.0.propose_for(program, site, &self.1.failure).into_iter();
        edits.map(|edit| self.1.temper(edit)).collect()
    }
}

impl Clues {
    /// Reads the traces of Python, Java, Rust and the sanitizers, and any other `path:line`. Their
    /// lines must be those of the program as it was parsed.
    ///
    /// [`in_folder`](Self::in_folder) is better at telling the program's files from others of their names.
    pub fn new(program: &Program, tests: &[impl AsRef<str>], failure: &str) -> Self {
        Self::in_folder(program, Path::new(""), tests, failure)
    }

    /// Likewise, for tests that saw the program's files in `dir`.
    pub fn in_folder(
        program: &Program,
        dir: &Path,
        tests: &[impl AsRef<str>],
        failure: &str,
    ) -> Self {
        let (names, lower) = (tests.iter().map(AsRef::as_ref), failure.to_lowercase());
        // A test's name may end in its parameters, in square brackets.
        let tests = names.clone().map(|test| test.split_once('[').unwrap_or((test, "")));
        let messages = failure.lines().filter(|line| Frame::read(line).is_none());
        let texts = messages.chain(tests.clone().map(|(_, parameters)| parameters));
        let failure_read = Failure::read(&Vec::from_iter(texts.clone()).join("\n"));
        let frames = traces::traced(program, dir, failure);
        let mut words = Vocabulary::of_tests(tests.map(|(name, _)| name));
        // An indented line most often quotes the source.
        texts
            .clone()
            .filter(|line| !line.starts_with([' ', '\t']))
            .for_each(|line| words.add(line));
        let literals = texts.flat_map(|line| text::tokens(line.as_bytes())).filter_map(literal);

        let symptoms = SYMPTOMS.iter().chain(all_facts().flat_map(|facts| facts.symptoms));
        let shown = symptoms.filter(|(_, signs)| signs.iter().any(|sign| lower.contains(sign)));
        let shown = Vec::from_iter(shown.map(|(crash, _)| *crash));
        let mut absent = vec![Crash::Null, Crash::Bounds, Crash::Zero];
        absent.retain(|it| !shown.contains(it) && REASONS.iter().any(|word| lower.contains(word)));
        Self {
            failure: failure_read.traced_through(frames.keys().copied(), shown),
            frames,
            trace: Vec::from_iter(failure.lines().filter(|it| Frame::read(it).is_some()))
                .join("\n"),
            tests: names.map(String::from).collect(),
            words,
            absent,
            literals: literals.map(<[u8]>::to_vec).collect(),
        }
    }

    /// The same, with the names and literals of the failing tests' own code to build with. It looks
    /// for that in `files`, which [`may_hold_tests`](crate::may_hold_tests) helps to choose.
    pub fn with_tests_in(self, files: &[SourceFile]) -> Self {
        let code = code_of_tests(files, &self.tests, &self.trace);
        self.with_test_code(&code)
    }

    /// Likewise, given that code.
    pub fn with_test_code(mut self, code: &str) -> Self {
        self.literals.extend(text::tokens(code.as_bytes()).filter_map(literal).map(Vec::from));
        self.words.add(code);
        Self { failure: self.failure.with_test_code(code), ..self }
    }

    /// The same, with the [types that variables had](Failure::with_types) where the failure arose.
    pub fn with_types(self, types: Vec<(String, Vec<String>)>) -> Self {
        Self { failure: self.failure.with_types(types), ..self }
    }

    /// The operators, with the [names and literals of the failure](Failure) to build with. A guard
    /// against a crash that it does not show gets a lower prior: a null test of what a statement
    /// dereferences, say, when the tests failed on an assertion. One against a crash that it shows gets a higher one.
    pub fn inform(&self, operators: Vec<Box<dyn Operator>>) -> Vec<Box<dyn Operator>> {
        let clues = Arc::new(self.clone());
        operators.into_iter().map(|one| Box::new(Informed(one, clues.clone())) as _).collect()
    }

    /// Likewise for an edit that was proposed before the failure was known.
    pub fn temper(&self, edit: Edit) -> Edit {
        match edit.tags().averts {
            Some(crash) if self.absent.contains(&crash) => edit.discounted(UNSEEN_CRASH),
            // An edit averts an exception only if the failure shows it.
            Some(crash) if crash == Crash::Raised || self.failure.crashes.contains(&crash) => {
                edit.discounted(SEEN_CRASH)
            }
            _ => edit,
        }
    }

    /// How many tests fail.
    pub(crate) fn test_count(&self) -> usize {
        self.tests.len()
    }

    /// Whether the failure tells of a null value, a bound that was passed, or a division by zero.
    pub fn shows_a_crash(&self) -> bool {
        !self.failure.crashes.is_empty()
    }

    /// How near a statement is to where the failure arose, if a stack trace names it: 1 for the
    /// innermost of the program's frames, and less outwards.
    pub fn traced(&self, id: StatementId) -> Option<f64> {
        self.frames.get(&id).copied()
    }

    /// Whether a statement's function shares a word of its name with a failing test.
    pub fn is_named(&self, program: &Program, id: StatementId) -> bool {
        program.function(id).is_some_and(|function| self.words.share_of(function.name) > 0.0)
    }

    /// Whether one of a statement's strings stands where two texts of the failure differ.
    pub fn is_quoted(&self, program: &Program, id: StatementId) -> bool {
        let (file, differences) = (program.file(id), &self.failure.differences);
        let head = str::from_utf8(file.head(file.index(id))).unwrap_or_default();
        let mut strings = head.lines().flat_map(strings_in).filter(|it| it.len() >= LEAST_QUOTED);
        // A string that differs whole was more likely chosen wrongly than written wrongly.
        let is_given_by = |string: &str, it: &Difference| {
            let least = LEAST_QUOTED.max(it.old.len() + 1);
            it.matches(string).any(|found| found.is_whole && found.length >= least)
        };
        strings.any(|string| differences.iter().any(|it| is_given_by(string, it)))
    }

    /// Whether a token is a number or a string that the failure shows.
    pub(crate) fn shows(&self, token: &[u8]) -> bool {
        literal(token).is_some_and(|value| self.literals.contains(value))
    }

    /// Whether a trace passes through a statement's function.
    pub(crate) fn passes_near(&self, program: &Program, id: StatementId) -> bool {
        self.frames.keys().any(|&it| program.contains(it) && program.home(it) == program.home(id))
    }
}

/// The value of a number or a string, unless it is one that any code may test for.
fn literal(token: &[u8]) -> Option<&[u8]> {
    match token {
        b"0" | b"1" => None,
        [b'0'..=b'9', ..] => Some(token),
        [b'"' | b'\'', inside @ .., _] if !inside.is_empty() => Some(inside),
        _ => None,
    }
}
