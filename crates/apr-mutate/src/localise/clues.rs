//! What a failure says about where the fault is: its stack trace, and the names of its tests.

use std::path::Path;
use std::sync::Arc;

use super::traces::{self, Frame, all_facts};
use crate::edit::Edit;
use crate::language::Crash;
use crate::operators::Operator;
use crate::program::Program;
use crate::site::Failure;
use crate::syntax::{Map, Set, StatementId, name_words, text};

/// Words of a test's name that say nothing of what it tests. Each language adds its own.
const FILLERS: &str = "test tests src the a of to is with for and in get set";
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
    frames: Map<StatementId, f64>,
    /// The words of the tests' names.
    words: Set<String>,
    /// The crashes that the failure shows no sign of.
    absent: Vec<Crash>,
    shown: Vec<Crash>,
    test_count: usize,
    /// The unusual numbers and strings in the failure and in the tests' names, without quotes.
    literals: Set<Vec<u8>>,
    failure: Failure,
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
        let (tests, lower) = (tests.iter().map(AsRef::as_ref), failure.to_lowercase());
        // A test's name may end in its parameters, in square brackets.
        let tests = tests.map(|test| test.split_once('[').unwrap_or((test, "")));
        let messages = failure.lines().filter(|line| Frame::read(line).is_none());
        let texts = messages.chain(tests.clone().map(|(_, parameters)| parameters));
        let failure_read = Failure::read(&Vec::from_iter(texts.clone()).join("\n"));
        let literals = texts.flat_map(|line| text::tokens(line.as_bytes())).filter_map(literal);

        let symptoms = SYMPTOMS.iter().chain(all_facts().flat_map(|facts| facts.symptoms));
        let shown = symptoms.filter(|(_, signs)| signs.iter().any(|sign| lower.contains(sign)));
        let shown = Vec::from_iter(shown.map(|(crash, _)| *crash));
        let mut absent = vec![Crash::Null, Crash::Bounds, Crash::Zero];
        absent.retain(|it| !shown.contains(it) && REASONS.iter().any(|word| lower.contains(word)));
        Self {
            frames: traces::traced(program, dir, failure),
            test_count: tests.len(),
            words: tests.flat_map(|(name, _)| telling_words(name)).collect(),
            failure: failure_read,
            absent,
            shown,
            literals: literals.map(<[u8]>::to_vec).collect(),
        }
    }

    /// Raises the suspicion of the statements that the clues point to, and sorts all anew.
    ///
    /// A statement of a trace gains most, then those that ran before it in its function. Apart from
    /// that, a function or a file gains by sharing its name with a test. No suspicion passes 1.
    pub fn weigh(&self, program: &Program, ranked: &mut [(StatementId, f64)]) {
        let mut frames: Map<_, Vec<_>> = Map::default();
        for (&id, &weight) in self.frames.iter().filter(|(id, _)| program.contains(**id)) {
            frames.entry(program.home(id)).or_default().push((id, weight));
        }
        for (id, suspicion) in ranked.iter_mut().filter(|(id, _)| program.contains(*id)) {
            let (path, function) = (program.location(*id).path, program.function(*id));
            let closeness = |frame: StatementId| match frame.index().checked_sub(id.index()) {
                Some(0) => 1.0,
                _ if function.is_none() => 0.0,
                Some(distance) => 0.7 / (1.0 + distance as f64 / 5.0),
                None => 0.1,
            };
            let near = frames.get(&program.home(*id)).into_iter().flatten();
            let traced = near.map(|&(frame, weight)| weight * closeness(frame)).fold(0.0, f64::max);
            let named = function.map_or(0.0, |it| self.share_of(it.name))
                + self.share_of(&path.file_stem().unwrap_or_default().to_string_lossy()) / 2.0;
            // The divisors are the largest values of the two factors.
            *suspicion = (*suspicion * (1.0 + named) + traced) * (1.0 + 2.0 * traced) / (3.5 * 3.0);
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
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
            Some(crash) if self.shown.contains(&crash) => edit.discounted(SEEN_CRASH),
            _ => edit,
        }
    }

    /// How many tests fail.
    pub(crate) fn test_count(&self) -> usize {
        self.test_count
    }

    /// Whether the failure tells of a null value, a bound that was passed, or a division by zero.
    pub fn shows_a_crash(&self) -> bool {
        !self.shown.is_empty()
    }

    /// How near a statement is to where the failure arose, if a stack trace names it: 1 for the
    /// innermost of the program's frames, and less outwards.
    pub fn traced(&self, id: StatementId) -> Option<f64> {
        self.frames.get(&id).copied()
    }

    /// Whether a statement's function shares a word of its name with a failing test.
    pub fn is_named(&self, program: &Program, id: StatementId) -> bool {
        program.function(id).is_some_and(|function| self.share_of(function.name) > 0.0)
    }

    /// Whether a token is a number or a string that the failure shows.
    pub(crate) fn shows(&self, token: &[u8]) -> bool {
        literal(token).is_some_and(|value| self.literals.contains(value))
    }

    /// Whether a trace passes through a statement's function.
    pub(crate) fn passes_near(&self, program: &Program, id: StatementId) -> bool {
        self.frames.keys().any(|&it| program.contains(it) && program.home(it) == program.home(id))
    }

    /// The share of a name's words that are in the tests' names.
    fn share_of(&self, name: &str) -> f64 {
        let words = telling_words(name);
        let shared = words.iter().filter(|word| self.words.contains(*word));
        shared.count() as f64 / words.len().max(1) as f64
    }
}

fn telling_words(name: &str) -> Vec<String> {
    let fillers = || all_facts().map(|facts| facts.test_name_fillers).chain([FILLERS]);
    let mut words = name_words(name);
    words.retain(|word| !fillers().any(|list| text::is_one_of(word.as_bytes(), list)));
    words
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
