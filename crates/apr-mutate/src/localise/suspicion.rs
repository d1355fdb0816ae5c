//! Weighing the suspects by the clues, with weights that are fitted to real faults.

use std::sync::LazyLock;

use super::Clues;
use super::resemblance::function_key;
use crate::model::Weights;
use crate::program::Program;
use crate::syntax::{Map, StatementId, text};

/// A statement with a string that gave a wrong part of a text counts as a frame with this weight.
const QUOTED: f64 = 0.6;
/// A suspicion below this counts as this.
const LEAST: f64 = 1e-6;

static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| Weights::parse(include_str!("suspicion.tsv")));

/// What speaks for or against a statement as the place of the fault, by name. None is more than 1.
pub type PlaceSigns = [(&'static str, f64); 8];

impl Clues {
    /// Revises the suspicion of statements by the clues, and sorts them anew. Returns the signs of each.
    ///
    /// A statement of a trace gains most, then those that ran before it in its function, and one with a
    /// string that the failure shows to be wrong. A statement also gains by sharing rare words with the
    /// failure, and by being in a function, a class or a file that is named like a test.
    ///
    /// No suspicion passes 1. It grows as the square root of the chance that the fault is there.
    pub fn weigh(
        &self,
        program: &Program,
        ranked: &mut [(StatementId, f64)],
    ) -> Vec<(StatementId, PlaceSigns)> {
        let own = Vec::from_iter(ranked.iter_mut().filter(|it| program.contains(it.0)));
        let shared = self.words.shared_with(program, &Vec::from_iter(own.iter().map(|it| it.0)));
        let (mut frames, mut best) = (Map::<_, Vec<_>>::default(), Map::default());
        for (&id, &weight) in self.frames.iter().filter(|(id, _)| program.contains(**id)) {
            frames.entry(program.home(id)).or_default().push((id, weight));
        }
        for &&mut (id, suspicion) in &own {
            let known = best.entry(function_key(program, id)).or_insert(LEAST);
            *known = suspicion.max(*known);
        }
        let revise =
            |(&mut (id, ref mut suspicion), [words, of_function]): (&mut (_, f64), [f64; 2])| {
                let near = frames.get(&program.home(id)).map_or(&[][..], Vec::as_slice);
                let traced = self.nearness_to_failure(program, id, near);
                // The divisor is the largest value of what it divides.
                let first = (*suspicion + traced) * (1.0 + 2.0 * traced) / 6.0;
                let stem =
                    program.location(id).path.file_stem().unwrap_or_default().to_string_lossy();
                let keyword = text::words(program.text(id)).next().unwrap_or_default();
                let signs = [
                    ("coverage_and_trace", first.clamp(LEAST, 1.0).ln()),
                    ("function_coverage", best[&function_key(program, id)].min(1.0).ln()),
                    ("words", words),
                    ("function_words", of_function),
                    (
                        "function_name",
                        program.function(id).map_or(0.0, |it| self.words.share_of(it.name)),
                    ),
                    ("class_name", self.words.share_of(program.class_name(id))),
                    ("file_name", self.words.share_of(&stem)),
                    (
                        "raises_an_error",
                        text::is_one_of(keyword, program.definition(id).facts.error_jumps).into(),
                    ),
                ];
                let most: f64 = signs.iter().map(|it| WEIGHTS.sum(&[(it.0, 1.0)]).max(0.0)).sum();
                *suspicion =
                    if first > 0.0 { ((WEIGHTS.sum(&signs) - most) / 2.0).exp() } else { 0.0 };
                (id, signs)
            };
        let signs = own.into_iter().zip(shared).map(revise).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        signs
    }

    /// From 0 to 1, given the frames in the statement's function.
    fn nearness_to_failure(
        &self,
        program: &Program,
        id: StatementId,
        frames: &[(StatementId, f64)],
    ) -> f64 {
        let closeness = |frame: StatementId| match frame.index().checked_sub(id.index()) {
            Some(0) => 1.0,
            _ if program.home(id).1.is_none() => 0.0,
            Some(distance) => 0.7 / (1.0 + distance as f64 / 5.0),
            None => 0.1,
        };
        let quoted = if self.is_quoted(program, id) { QUOTED } else { 0.0 };
        frames.iter().map(|&(frame, weight)| weight * closeness(frame)).fold(quoted, f64::max)
    }
}
