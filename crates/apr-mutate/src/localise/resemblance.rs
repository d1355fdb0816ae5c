//! How much the words of a statement, and the names around it, have in common with a failure's.

use super::traces::all_facts;
use crate::program::Program;
use crate::syntax::{Map, Set, StatementId, name_words, text};

/// Words of a test's name that say nothing of what it tests. Each language adds its own.
const FILLERS: &str = "test tests src the a of to is with for and in get set self";
/// They are taken off in this order, as long as enough is left.
const ENDINGS: [&str; 4] = ["s", "ing", "ed", "e"];
const SHORTEST_STEM: usize = 3;
/// No sum of the words' rarities counts for more than this.
const MOST_SHARED: f64 = 10.0;

/// The words of a failure.
#[derive(Clone, Debug, Default)]
pub(super) struct Vocabulary {
    /// Those of the tests' names.
    named: Set<String>,
    /// Those too, and those of the tests' code and of the messages.
    all: Set<String>,
}

impl Vocabulary {
    pub fn of_tests<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let named = Set::from_iter(names.flat_map(telling_words));
        Self { all: named.clone(), named }
    }

    pub fn add(&mut self, text: &str) {
        self.all.extend(telling_words(text));
    }

    /// The share of a name's words that are in the tests' names.
    pub fn share_of(&self, name: &str) -> f64 {
        let words = telling_words(name);
        words.iter().filter(|word| self.named.contains(*word)).count() as f64
            / words.len().max(1) as f64
    }

    /// For each suspect, from 0 to 1, how many of its words are the failure's, and how many of those
    /// of its function's suspects. A word counts for more, the fewer of the suspects have it.
    pub fn shared_with(&self, program: &Program, suspects: &[StatementId]) -> Vec<[f64; 2]> {
        let shared_words = |&id: &StatementId| {
            let file = program.file(id);
            let words = telling_words(&String::from_utf8_lossy(file.head(file.index(id))));
            Set::from_iter(words.iter().filter_map(|it| self.all.get(it)))
        };
        let shared = Vec::from_iter(suspects.iter().map(shared_words));
        let (mut counts, mut of_functions) =
            (Map::<_, f64>::default(), Map::<_, Set<_>>::default());
        for (&id, words) in suspects.iter().zip(&shared) {
            words.iter().for_each(|&word| *counts.entry(word).or_default() += 1.0);
            of_functions.entry(function_key(program, id)).or_default().extend(words);
        }
        let total = suspects.len() as f64 + 1.0;
        let weight = |words: &Set<&String>| {
            let sum: f64 = words.iter().map(|it| (total / (counts[it] + 1.0)).log(total)).sum();
            sum.min(MOST_SHARED).ln_1p() / MOST_SHARED.ln_1p()
        };
        let both = |(&id, words)| [words, &of_functions[&function_key(program, id)]].map(weight);
        suspects.iter().zip(&shared).map(both).collect()
    }
}

/// What the statements of one function share. Outside functions, each statement stands alone.
pub(super) fn function_key(
    program: &Program,
    id: StatementId,
) -> (usize, Result<usize, StatementId>) {
    let (file, function) = program.home(id);
    (file, function.ok_or(id))
}

/// In small letters, and without their endings.
fn telling_words(text: &str) -> Vec<String> {
    let fillers = || all_facts().map(|facts| facts.test_name_fillers).chain([FILLERS]);
    let mut words = name_words(text);
    words.retain(|word| !fillers().any(|list| text::is_one_of(word.as_bytes(), list)));
    for word in &mut words {
        word.truncate(word.trim_end_matches(|it: char| it.is_ascii_digit()).len());
        for ending in ENDINGS {
            let stem = word.strip_suffix(ending).filter(|it| it.len() >= SHORTEST_STEM);
            word.truncate(stem.map_or(word.len(), str::len));
        }
    }
    words.retain(|word| word.len() > 1);
    words
}
