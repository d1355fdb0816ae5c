//! Checking the fast path against the plain one.

use std::collections::HashSet;

use apr_exec::{Question, in_parallel};
use apr_mutate::{Edit, Patch};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::{Engine, Failures, Ground};
use crate::{Error, Evaluation, Event, Executor, Readiness, Settings, Trial};

/// How many patches are drawn for each that is wanted, before a small project is given up on.
const DRAWS: usize = 20;

/// What both paths said of one patch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// One line about each edit.
    pub edits: Vec<String>,
    /// With every shortcut.
    pub fast: Evaluation,
    /// With a build of its own and the whole test command. `None` if that build fails.
    pub plain: Option<Evaluation>,
}

impl Comparison {
    /// Whether both say alike that the patch fixes the targets or not, and is safe or not.
    pub fn agrees(&self) -> bool {
        self.plain
            .as_ref()
            .is_some_and(|plain| (plain.fixes, plain.safe) == (self.fast.fixes, self.fast.safe))
    }
}

/// Runs up to `count` random patches on both paths, to show whether the shortcuts hold for a project.
///
/// A patch has up to `largest` edits, of statements that the targets run or, if no test fails,
/// that any test runs. Patches that the fast path would build anyway are passed over. The time limit
/// does not apply.
pub fn compare_paths(
    settings: &Settings,
    count: usize,
    largest: usize,
    mut rng: impl Rng,
    tell: &(dyn Fn(Event) + Sync),
) -> Result<Vec<Comparison>, Error> {
    settings.project.stop.set_deadline(None);
    let (ground, mut benches) = Ground::lay(settings, Failures::Welcome, tell)?;
    let (places, operators) = (ground.suspects.concat(), settings.operators.list());
    let mut seen = HashSet::new();
    let random_patch = |_| {
        let size = rng.random_range(1..=largest.max(1));
        let random_edit = |_| {
            let (place, _) = places.choose(&mut rng)?;
            let edits = operators.choose(&mut rng)?.propose(&ground.program, *place);
            edits.choose_weighted(&mut rng, Edit::prior).ok().cloned()
        };
        let patch = Patch::new((0..size).map(random_edit).collect::<Option<Vec<_>>>()?).ok()?;
        seen.insert(patch.id()).then_some(patch)
    };
    let patches: Vec<Patch> = (0..count.saturating_mul(DRAWS)).filter_map(random_patch).collect();

    let lanes = benches.len();
    let compared = in_parallel(&mut benches, |lane, bench| {
        let own: Vec<_> = patches.iter().skip(lane).step_by(lanes).collect();
        Engine { ground: &ground, bench }.compare(&own, (count + lane) / lanes)
    });
    Ok(compared.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
}

impl Engine<'_> {
    fn compare(&mut self, patches: &[&Patch], count: usize) -> Result<Vec<Comparison>, Error> {
        let mut compared = Vec::new();
        for batch in patches.chunks(2 * count.max(1)) {
            if compared.len() == count {
                break;
            }
            let edits: Vec<Edit> = batch.iter().flat_map(|patch| patch.edits()).cloned().collect();
            if edits.iter().any(|edit| self.readiness(edit) == Readiness::Unprepared) {
                self.prepare(&edits)?;
            }
            // All the fast runs come first, since a build displaces the image.
            let mut fast = Vec::new();
            for patch in batch {
                if compared.len() + fast.len() < count && self.activate(patch).is_some() {
                    fast.extend(self.evaluate_fully(patch)?.map(|found| (patch, found)));
                }
            }
            for (patch, fast) in fast {
                let edits =
                    patch.edits().iter().map(|edit| self.ground.program.describe(edit)).collect();
                let plain =
                    self.evaluate_plainly(&Trial::asking((*patch).clone(), Question::Both))?;
                compared.push(Comparison { edits, fast, plain });
            }
        }
        Ok(compared)
    }

    /// A run that is cut short gets a second look, as it does in a search.
    fn evaluate_fully(&mut self, patch: &Patch) -> Result<Option<Evaluation>, Error> {
        let trial = Trial::asking(patch.clone(), Question::Both);
        match self.evaluate(&trial)? {
            Some(found) if found.cut_short => self.evaluate(&Trial { patient: true, ..trial }),
            found => Ok(found),
        }
    }
}
