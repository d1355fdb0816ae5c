//! Checking the fast path against the plain one.

use std::collections::HashSet;

use apr_exec::{Question, Verdict, in_parallel};
use apr_mutate::{Edit, EditQueue, Patch};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::{Engine, FailingTests, single_edits};
use crate::error::Error;
use crate::evaluate::Evaluator;
use crate::event::Listener;
use crate::executor::Executor;
use crate::settings::Settings;
use crate::trial::Trial;

/// How many patches are drawn for each that is wanted, before a small project is given up on.
const DRAWS: usize = 20;

/// What both paths said of one patch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// One line about each edit.
    pub edits: Vec<String>,
    /// With every shortcut.
    pub fast: Verdict,
    /// With a build of its own and the whole test command.
    pub plain: Verdict,
}

impl Comparison {
    /// Whether both say alike that the patch fixes the targets or not, and is safe or not.
    ///
    /// If a target never ends, the plain command dies with it and calls the patch unsafe. Only the
    /// fast path can then tell that the other tests pass.
    pub fn agrees(&self) -> bool {
        let Self { fast, plain, .. } = self;
        let only_a_target_hangs = fast.cut_short && plain.cut_short && fast.safe == Some(true);
        plain.builds()
            && plain.fixes == fast.fixes
            && (plain.safe == fast.safe || only_a_target_hangs)
    }
}

/// Runs up to `count` patches on both paths, to show whether the shortcuts hold for a project.
///
/// Where a test fails, every third is the next edit that a search would try, since those are the
/// likeliest to pass. The others are random.
/// A patch has up to `largest` edits, of statements that the targets run or, if no test fails,
/// that any test runs. Patches that the fast path would build anyway are passed over. The time limit
/// does not apply.
pub fn compare_paths(
    settings: &Settings,
    count: usize,
    largest: usize,
    mut rng: impl Rng,
    tell: Listener,
) -> Result<Vec<Comparison>, Error> {
    settings.project.stop.set_deadline(None);
    let Engine { project, mut evaluators, .. } =
        Engine::set_up(settings, FailingTests::Allowed, tell)?;
    let places = [&project.suspects.quick[..], &project.suspects.slow].concat();
    let operators = settings.operators.list();
    let mut seen = HashSet::new();
    let (mut queue, has_targets) =
        (EditQueue::new(places.clone()), !project.baseline.targets().is_empty());
    let mut random_patch = || {
        let size = rng.random_range(1..=largest.max(1));
        let random_edit = |_| {
            let (place, _) = places.choose(&mut rng)?;
            let edits = operators.choose(&mut rng)?.propose(&project.program, *place);
            edits.choose_weighted(&mut rng, Edit::prior).ok().cloned()
        };
        Patch::new((0..size).map(random_edit).collect::<Option<Vec<_>>>()?).ok()
    };
    let draw = |number: usize| match number % 3 {
        0 if has_targets => Some(queue.next(&project.program, &operators)?.0.into()),
        _ => random_patch(),
    };
    let drawn = (0..count.saturating_mul(DRAWS)).filter_map(draw);
    let patches = Vec::from_iter(drawn.filter(|patch| seen.insert(patch.id())));

    let lanes = evaluators.len();
    let compared = in_parallel(&mut evaluators, |lane, evaluator| {
        let own: Vec<_> = patches.iter().skip(lane).step_by(lanes).collect();
        evaluator.compare(&own, (count + lane) / lanes)
    });
    Ok(Error::first_fault(compared)?.concat())
}

impl Evaluator {
    fn compare(&mut self, patches: &[&Patch], count: usize) -> Result<Vec<Comparison>, Error> {
        let mut compared = Vec::new();
        for batch in patches.chunks(2 * count.max(1)) {
            if compared.len() == count {
                break;
            }
            let edits: Vec<Edit> = batch.iter().flat_map(|patch| patch.edits()).cloned().collect();
            self.ensure_prepared(&edits)?;
            self.look_ahead(&single_edits(batch))?;
            // All the fast runs come first, since a build displaces the image.
            let mut fast = Vec::new();
            for &patch in batch {
                if compared.len() + fast.len() < count && self.activate(patch).is_some() {
                    let trial = Trial::asking(patch.clone(), Question::Both);
                    let mut verdict = self.evaluate_fully(trial.clone())?;
                    // A search asks only this, which has shortcuts of its own.
                    verdict.fixes =
                        verdict.fixes && self.evaluate_fully(Trial::new(patch.clone()))?.fixes;
                    fast.extend(verdict.builds().then_some((trial, verdict)));
                }
            }
            for (trial, fast) in fast {
                let edits = trial.patch.edits().iter().map(|it| self.project.program.describe(it));
                let (edits, plain) = (edits.collect(), self.evaluate_plainly(&trial)?);
                compared.push(Comparison { edits, fast, plain });
            }
        }
        Ok(compared)
    }
}
