//! Rejecting, in one run, all the edits under which the targets would do just what they do now.

use std::collections::{HashMap, HashSet};

use apr_exec::{Monitor, Part, Question, Verdict};
use apr_mutate::{Edit, EditId, Instrumented, SideBySide};

use super::evaluator::{Evaluator, ImageRun};
use super::watch::Watch;
use crate::error::Error;
use crate::trial::Trial;

/// With fewer edits, a shared run costs more than it saves.
const FEWEST_EDITS: usize = 24;

/// What the shared runs of one worker have shown.
#[derive(Default)]
pub(super) struct Shared {
    /// The edits that act as the original does, each with the verdict that they therefore get.
    verdicts: HashMap<EditId, Verdict>,
    /// The runs that no verdict has counted yet.
    uncounted_runs: u64,
}

impl Shared {
    /// The answer to `trial`, if a shared run has given it.
    pub fn take(&mut self, trial: &Trial) -> Option<Verdict> {
        let asks_of_targets = matches!(trial.question, Question::Repair | Question::Progress)
            && trial.tests.is_none()
            && trial.settled.is_empty();
        let [edit] = trial.patch.edits() else { return None };
        let mut verdict = asks_of_targets.then(|| self.verdicts.remove(&edit.id()))??;
        verdict.runs = std::mem::take(&mut self.uncounted_runs);
        Some(verdict)
    }
}

impl Evaluator {
    pub(super) fn share_runs(&mut self, edits: &[Edit]) -> Result<(), Error> {
        let project = self.project.clone();
        let targets = project.baseline.targets();
        if edits.len() < FEWEST_EDITS || targets.is_empty() || !project.profile.is_per_test {
            return Ok(());
        }
        // How many targets run each edit's place. Start-up code is left out, as it would need all.
        let count_targets = |edit: &Edit| {
            let tests = project.profile.tests_reaching(edit.statements())?;
            let count = targets.iter().filter(|it| tests.binary_search(it).is_ok()).count();
            (count > 0).then_some((edit.id(), count))
        };
        let reaching = HashMap::<_, _>::from_iter(edits.iter().filter_map(count_targets));
        let reached = edits.iter().filter(|edit| reaching.contains_key(&edit.id()));
        for run in project.program.side_by_side(reached) {
            let trial = Trial::asking(run.patch().clone(), Question::Progress).patiently();
            let (Some(activation), Some(image)) = (self.activate(&trial.patch), &self.worker.image)
            else {
                break;
            };
            let watch = Watch::new(&project.profile, image, &activation, &trial.patch, false);
            let (alike, differing) = Default::default();
            let mut reader = Reader { watch, image, run: &run, targets: 0, alike, differing };
            let tests = project.tests_reaching(&trial.patch);
            let (tests, activation) = (tests.as_deref(), &activation);
            let on_image = ImageRun { project: &project, trial: &trial, activation, tests };
            let verdict = on_image.evaluate(&mut self.worker.worker, &mut reader)?;
            let Reader { watch, targets: targets_run, alike, differing, .. } = reader;
            let mut verdict = watch.complete(verdict);
            self.shared.uncounted_runs += verdict.runs;
            // The comparison itself must have changed nothing.
            if verdict.moved_target || verdict.cut_short || !verdict.fixed.is_empty() {
                continue;
            }
            (verdict.cost, verdict.tests_run) = (1, 0);
            let is_shown = |(edit, count): &(EditId, usize)| {
                !differing.contains(edit) && *count >= reaching[edit].min(targets_run)
            };
            let shown = alike.into_iter().filter(is_shown);
            self.shared.verdicts.extend(shown.map(|(edit, _)| (edit, verdict.clone())));
        }
        Ok(())
    }
}

/// Gathers what each test of a shared run says of the edits.
struct Reader<'a> {
    watch: Watch<'a>,
    image: &'a Instrumented,
    run: &'a SideBySide,
    /// How many targets have run, and in how many of them each edit was alike.
    targets: usize,
    alike: HashMap<EditId, usize>,
    differing: HashSet<EditId>,
}

impl Monitor for Reader<'_> {
    fn write(&mut self, part: Part, board: &mut [u8]) {
        self.watch.write(part, board);
    }

    fn read(&mut self, part: Part, board: &[u8], cut_short: bool) {
        self.watch.read(part, board, cut_short);
        let is_target = matches!(part, Part::Target(_));
        self.targets += usize::from(is_target);
        for (edit, is_alike) in self.run.read(self.image, board) {
            if !is_alike {
                self.differing.insert(edit);
            } else if is_target {
                *self.alike.entry(edit).or_default() += 1;
            }
        }
    }
}
