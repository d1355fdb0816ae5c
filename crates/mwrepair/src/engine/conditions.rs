//! Conditions from traces: find where diverting a run fixes the targets, record what is in scope
//! there, and learn when to divert.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use apr_exec::{Monitor, Part, Question, TestId};
use apr_mutate::{Edit, Fork, Instrumented, Notes, Patch, StatementId};

use super::Engine;
use super::classify::{Row, decisions};
use crate::{Error, Executor, Readiness, Trial};

/// How many forks are recorded in full in one round.
const MOST_FORKS: usize = 6;
/// A failure ends a test, so the pass that went wrong is among its last.
const LAST_PASSES: u64 = 3;
/// How many of the passing tests that reach a fork give rows.
const MOST_TESTS: usize = 64;

/// The passes at which each target is diverted.
type Diversions = BTreeMap<TestId, RangeInclusive<u64>>;
type Recording = BTreeMap<TestId, Notes>;

impl Engine<'_> {
    pub(super) fn learn_at(&mut self, sites: &[StatementId]) -> Result<Vec<Edit>, Error> {
        let program = &self.ground.program;
        if self.bench.image.is_none() || !self.ground.profile.is_per_test() {
            return Ok(Vec::new());
        }
        let forks = sites.iter().flat_map(|&site| program.forks(site));
        let (bare, forks): (Vec<Edit>, Vec<Fork>) =
            forks.filter_map(|fork| Some((fork.recorder(program, None)?, fork))).unzip();
        self.prepare(&bare)?;
        let mut fixing = Vec::new();
        for (recorder, fork) in bare.iter().zip(forks) {
            if fixing.len() < MOST_FORKS
                && let Some(found) = self.find_diversions(recorder)?
            {
                let recorders =
                    (0..fork.features().len()).map(|at| fork.recorder(program, Some(at)));
                fixing.push((Vec::from_iter(recorders), fork, found));
            }
        }
        let recorders = fixing.iter().flat_map(|(recorders, ..)| recorders).flatten();
        self.prepare(&Vec::from_iter(recorders.cloned()))?;

        let mut edits = Vec::new();
        for (recorders, fork, (diversions, reference)) in fixing {
            let mut columns = Vec::new();
            for (feature, recorder) in recorders.iter().enumerate() {
                let Some(recorder) = recorder else { continue };
                // A feature that fails, or has an effect, changes how the tests run.
                let (is_repair, recording) =
                    self.record(recorder, &diversions, Question::Repair)?;
                if is_repair && passes(&recording).eq(passes(&reference)) {
                    columns.push((feature, recording.into_values().flat_map(|notes| notes.values)));
                }
            }
            let features = Vec::from_iter(columns.iter().map(|(feature, _)| *feature));
            let row = |diverts| Row {
                diverts,
                values: columns.iter_mut().filter_map(|(_, values)| values.next()).collect(),
            };
            let rows = labels(&reference, &diversions).map(row).collect();
            edits.extend(
                decisions(rows, &features).iter().filter_map(|it| fork.decide(program, it)),
            );
        }
        Ok(edits)
    }

    /// Diverts the targets at every pass, and then at one of their last, until they all pass.
    fn find_diversions(
        &mut self,
        recorder: &Edit,
    ) -> Result<Option<(Diversions, Recording)>, Error> {
        let (_, usual) = self.record(recorder, &Diversions::new(), Question::Progress)?;
        let most = usual.values().map(|notes| notes.passes).max().unwrap_or(0);
        let targets = self.ground.baseline.targets();
        let always = targets.iter().map(|&target| (target, 1..=u64::MAX)).collect();
        let once = |back: u64| {
            let pass = |notes: &Notes| notes.passes.saturating_sub(back).max(1);
            usual.iter().map(|(&target, notes)| (target, pass(notes)..=pass(notes))).collect()
        };
        for diversions in
            (most > 0).then_some(always).into_iter().chain((0..most.min(LAST_PASSES)).map(once))
        {
            if let (true, recording) = self.record(recorder, &diversions, Question::Repair)? {
                return Ok(Some((diversions, recording)));
            }
        }
        Ok(None)
    }

    /// Whether the tests pass, and what was noted in each.
    fn record(
        &mut self,
        recorder: &Edit,
        diversions: &Diversions,
        question: Question,
    ) -> Result<(bool, Recording), Error> {
        let (patch, profile) = (Patch::from(recorder.clone()), &self.ground.profile);
        let activation =
            self.activate(&patch).filter(|_| self.readiness(recorder) == Readiness::Ready);
        let (Some(activation), Some(image)) = (activation, &self.bench.image) else {
            return Ok((false, Recording::new()));
        };
        let mut tests = self.ground.baseline.passing();
        if let Some(reach) = self.ground.reach(&patch) {
            tests.retain(|test| reach.binary_search(test).is_ok());
        }
        let sample = tests.iter().step_by(tests.len().div_ceil(MOST_TESTS).max(1)).copied();
        let reach = sample.chain(self.ground.baseline.targets()).collect();
        let watch = profile.watch(image, &activation, false);
        let mut diverter = Diverter { watch, image, diversions, recording: Recording::new() };
        let trial = &Trial::asking(patch, question);
        let run = super::Run { trial, activation: &activation, reach: Some(reach) };
        let verdict = run.judge(self.ground, &mut self.bench.worker, &mut diverter)?;
        Ok((verdict.is_some_and(|verdict| verdict.is_repair()), diverter.recording))
    }
}

fn passes(recording: &Recording) -> impl Iterator<Item = (TestId, u64)> {
    recording.iter().map(|(&test, notes)| (test, notes.passes))
}

/// For each value that was noted, whether the run was diverted there.
fn labels(recording: &Recording, diversions: &Diversions) -> impl Iterator<Item = bool> {
    recording.iter().flat_map(|(test, notes)| {
        let kept = notes.passes - notes.values.len() as u64 + 1..=notes.passes;
        kept.map(|pass| diversions.get(test).is_some_and(|passes| passes.contains(&pass)))
    })
}

struct Diverter<'a, W> {
    watch: W,
    image: &'a Instrumented,
    diversions: &'a Diversions,
    recording: Recording,
}

impl<W: Monitor> Monitor for Diverter<'_, W> {
    fn write(&mut self, part: Part, board: &mut [u8]) {
        self.watch.write(part, board);
        if let Part::Target(test) = part
            && let Some(passes) = self.diversions.get(&test)
        {
            self.image.divert(board, passes.clone());
        }
    }

    fn read(&mut self, part: Part, board: &[u8], _: bool) {
        if let Part::Target(test) | Part::Test(test) = part {
            self.recording.insert(test, self.image.notes(board));
        }
    }
}
