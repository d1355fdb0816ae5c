//! Single edits of the suspects, best first.

use apr_engine::{Question, Readiness, Trial};
use apr_mutate::{Edit, Patch};

use super::{Evidence, Source, Space, Step, Turn};
use crate::strategy::portfolio::best_first::BestFirst;
use crate::strategy::portfolio::supply::Supply;

/// Tries each edit of the quick suspects alone, in order of score. It leaves those that need a build
/// of their own to [`SlowEdits`](super::SlowEdits).
pub struct Singles {
    edits: BestFirst,
    unedited: Trial,
}

impl Singles {
    /// It asks `question` of each edit.
    pub fn new(space: Space, question: Question) -> Self {
        let edits = BestFirst::new(Supply::with_unsafe_last(space.suspects));
        Self { edits, unedited: Trial::asking(Patch::default(), question) }
    }
}

impl Source for Singles {
    fn start(&mut self, evidence: &mut Evidence) {
        evidence.has_singles = true;
    }

    fn next(&mut self, turn: &mut Turn, evidence: &mut Evidence) -> Option<Step> {
        let step = self.edits.next(turn, &self.unedited, |edit, readiness| match readiness {
            Readiness::NeedsBuild => evidence.needing_builds.push_back(edit),
            Readiness::Doubtful => evidence.doubtful.push_back(edit),
            _ => {}
        });
        evidence.has_singles = !self.edits.has_ended();
        if let Some(Step::Try(trial)) = &step {
            let scores = trial.patch.edits().iter().map(|it| evidence.score(it));
            evidence.last_single = scores.chain(evidence.last_single).reduce(f64::min);
        }
        step
    }

    fn wanted_edits(&self, turn: &Turn) -> Vec<&Edit> {
        self.edits.built_edits(turn).collect()
    }
}
