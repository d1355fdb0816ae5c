//! How much the words of a statement, and the names around it, have in common with a failure's.

use std::sync::LazyLock;

use super::traces::all_facts;
use crate::model::Weights;
use crate::program::Program;
use crate::syntax::{Map, Set, StatementId, name_words, text};

/// Words of a test's name that say nothing of what it tests. Each language adds its own.
const FILLERS: &str = "test tests src the a of to is with for and in get set self";
const ENDINGS: [&str; 5] = ["ing", "ed", "es", "s", "e"];
/// No sum of the words' rarities counts for more than this.
const MOST_SHARED: f64 = 10.0;

static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| Weights::parse(include_str!("suspicion.tsv")));

/// What speaks for or against a statement as the place of the fault, by name. Each is from 0 to 1.
pub type PlaceSigns = [(&'static str, f64); 6];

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

    /// The signs of each suspect. A word counts for more, the fewer of the suspects have it.
    pub fn signs(&self, program: &Program, suspects: &[StatementId]) -> Vec<PlaceSigns> {
        let shared_words = |&id: &StatementId| {
            let file = program.file(id);
            let words = telling_words(&String::from_utf8_lossy(file.head(file.index(id))));
            Set::from_iter(words.iter().filter_map(|it| self.all.get(it)))
        };
        let shared = Vec::from_iter(suspects.iter().map(shared_words));
        // Outside functions, each statement stands alone.
        let function = |id| (program.home(id), program.home(id).1.is_none().then_some(id));
        let (mut counts, mut of_functions) =
            (Map::<_, f64>::default(), Map::<_, Set<_>>::default());
        for (&id, words) in suspects.iter().zip(&shared) {
            words.iter().for_each(|&word| *counts.entry(word).or_default() += 1.0);
            of_functions.entry(function(id)).or_default().extend(words);
        }
        let total = suspects.len() as f64 + 1.0;
        let weight = |words: &Set<&String>| {
            let sum: f64 = words.iter().map(|it| (total / (counts[it] + 1.0)).log(total)).sum();
            sum.min(MOST_SHARED).ln_1p() / MOST_SHARED.ln_1p()
        };
        let signs = |(&id, words): (&StatementId, _)| {
            let stem = program.location(id).path.file_stem().unwrap_or_default().to_string_lossy();
            let keyword = text::words(program.text(id)).next().unwrap_or_default();
            [
                ("its_words", weight(words)),
                ("its_function's_words", weight(&of_functions[&function(id)])),
                (
                    "its_function's_name",
                    program.function(id).map_or(0.0, |it| self.share_of(it.name)),
                ),
                ("its_class's_name", self.share_of(program.class_name(id))),
                ("its_file's_name", self.share_of(&stem)),
                (
                    "raises_an_error",
                    text::is_one_of(keyword, program.definition(id).facts.error_jumps).into(),
                ),
            ]
        };
        suspects.iter().zip(&shared).map(signs).collect()
    }
}

/// What a suspicion is multiplied by, up to 1. It grows as the square root of a chance does.
pub(super) fn factor(signs: &PlaceSigns) -> f64 {
    let most: f64 = signs.iter().map(|it| WEIGHTS.sum(&[(it.0, 1.0)]).max(0.0)).sum();
    ((WEIGHTS.sum(signs) - most) / 2.0).exp()
}

/// In small letters, and without their endings.
fn telling_words(text: &str) -> Vec<String> {
    let fillers = || all_facts().map(|facts| facts.test_name_fillers).chain([FILLERS]);
    let mut words = name_words(text);
    words.retain(|word| !fillers().any(|list| text::is_one_of(word.as_bytes(), list)));
    for word in &mut words {
        word.truncate(word.trim_end_matches(|it: char| it.is_ascii_digit()).len());
        let stem = ENDINGS.iter().find_map(|it| word.strip_suffix(it)).filter(|_| word.len() > 4);
        word.truncate(stem.map_or(word.len(), str::len));
    }
    words.retain(|word| word.len() > 1);
    words
}
