//! How the unedited program runs, and watching a candidate against that.

use std::collections::{BTreeSet, HashMap, HashSet};

use apr_exec::{Baseline, Monitor, Part, TestId};
use apr_mutate::{Activation, Coverage, Instrumented, Patch, Program, Reach, StatementId, Trace};

use super::patience;
use crate::Evaluation;

/// A loop counts as endless after this many times the unedited iterations, and a floor that is a
/// few milliseconds' worth.
const ITERATION_FACTOR: u64 = 20;
const C_FLOOR: u64 = 1_000_000;
/// Counting costs a call in a JVM, and in Rust, whose tests are seldom optimised.
const COMPILED_FLOOR: u64 = 100_000;
const INTERPRETED_FLOOR: u64 = 10_000;
/// Where the unedited tests hang, what no test that ends is expected to reach.
const ENDLESS: u64 = 200_000_000;
/// How many more iterations a second look is given.
const PATIENCE: u64 = 100;
/// Loops are charged too, or one long test would take far more than its share of the work.
const COST_OF_FLOOR: u64 = 10;
const COST_OF_KILL: u64 = 500;

pub(super) struct Profile {
    coverage: Coverage,
    /// Whether the tests could be told apart. If not, the whole run is test 0.
    is_per_test: bool,
    /// The last trace of each target, or of the whole run.
    usual: HashMap<TestId, Trace>,
    is_run_by_target: Vec<bool>,
    startup_iterations: u64,
    total_iterations: u64,
    floor: Option<u64>,
}

impl Profile {
    /// Knows nothing yet, and so limits no loop unless the tests hang.
    pub fn blank(program: &Program, baseline: &Baseline) -> Self {
        Self {
            coverage: Coverage::new(program),
            is_per_test: false,
            usual: HashMap::new(),
            is_run_by_target: vec![false; program.statements().len()],
            startup_iterations: 0,
            total_iterations: 0,
            floor: baseline.hangs().then_some(C_FLOOR),
        }
    }

    /// The statements that the targets run, best first: at test time, and at start-up.
    pub fn suspects(&self, program: &Program, baseline: &Baseline) -> [Vec<(StatementId, f64)>; 2] {
        let ranked = if self.is_per_test && baseline.targets().is_empty() {
            self.coverage.ochiai(&numbers(baseline.passing()), &[])
        } else if self.is_per_test {
            let passing = numbers(baseline.passing());
            let mut ranked = self.coverage.ochiai(&numbers(baseline.targets()), &passing);
            // A target that needs earlier tests may fail on a state that their code left.
            let own: HashSet<_> = ranked.iter().map(|(at, _)| *at).collect();
            let earlier = self.coverage.ochiai(&numbers(baseline.before_targets()), &passing);
            ranked.extend(
                earlier
                    .into_iter()
                    .filter(|(at, _)| !own.contains(at))
                    .map(|(at, suspicion)| (at, suspicion / 10.0)),
            );
            ranked
        } else {
            self.coverage.ochiai(&[0], &[])
        };
        let (mut at_startup, later): (Vec<_>, Vec<_>) =
            ranked.into_iter().partition(|(at, _)| self.coverage.at_startup(*at));
        // Collection imports the whole project, most of which the targets have nothing to do with.
        let used = program.statements().filter(|at| self.is_run_by_target[at.index()]);
        let used: HashSet<_> = used.map(|at| program.location(at).path).collect();
        for (at, suspicion) in &mut at_startup {
            match (self.is_run_by_target[at.index()], used.contains(program.location(*at).path)) {
                (true, _) => {}
                (false, true) => *suspicion /= 2.0,
                (false, false) => *suspicion /= 20.0,
            }
        }
        [later, at_startup]
    }

    /// The statements that the targets which are not `fixed` run, at test time.
    pub fn suspects_past(
        &self,
        baseline: &Baseline,
        fixed: &BTreeSet<TestId>,
    ) -> Option<Vec<(StatementId, f64)>> {
        let (fixed, failing) = baseline.targets().into_iter().partition(|it| fixed.contains(it));
        let passing = numbers([baseline.passing(), fixed].concat());
        let mut ranked = self.coverage.ochiai(&numbers(failing), &passing);
        ranked.retain(|(at, _)| !self.coverage.at_startup(*at));
        self.is_per_test.then_some(ranked)
    }

    pub fn is_per_test(&self) -> bool {
        self.is_per_test
    }

    pub fn is_run_by_target(&self, at: StatementId) -> bool {
        self.is_run_by_target[at.index()]
    }

    pub fn is_run_at_startup(&self, at: StatementId) -> bool {
        self.coverage.at_startup(at)
    }

    /// Whether a target was watched by itself, and ran no statement.
    pub fn runs_nothing(&self, target: TestId) -> bool {
        self.is_per_test && self.usual.get(&target).is_some_and(|trace| trace.hits.is_empty())
    }

    /// What these tests run after start-up, in source order.
    pub fn run_by(&self, tests: Vec<TestId>) -> Vec<StatementId> {
        let tests = if self.is_per_test { numbers(tests) } else { vec![0] };
        let run = self.coverage.ochiai(&tests, &[]).into_iter().map(|(at, _)| at);
        let mut run = Vec::from_iter(run.filter(|at| !self.is_run_at_startup(*at)));
        run.sort();
        run
    }

    pub fn has_hits(&self, program: &Program) -> bool {
        program.statements().any(|statement| self.coverage.is_reached(statement))
    }

    pub fn reach(&self, statements: impl IntoIterator<Item = StatementId>) -> Option<Vec<TestId>> {
        match self.coverage.reach_of(statements) {
            Reach::Tests(tests) if self.is_per_test || tests.is_empty() => {
                Some(tests.into_iter().map(TestId).collect())
            }
            _ => None,
        }
    }

    pub fn runs_at_startup(&self, patch: &Patch) -> bool {
        patch
            .edits()
            .iter()
            .flat_map(|edit| edit.statements())
            .any(|at| self.coverage.at_startup(at))
    }

    pub fn watch<'a>(
        &'a self,
        image: &'a Instrumented,
        activation: &'a Activation,
        patient: bool,
    ) -> Watch<'a> {
        Watch {
            profile: self,
            image,
            activation,
            patient,
            compared: None,
            paths: [0; 2],
            seen: Evaluation { fixes: true, ..Evaluation::default() },
        }
    }

    fn iteration_limit(&self, part: Part) -> Option<u64> {
        let usual = match part {
            Part::Startup => self.startup_iterations,
            Part::Test(test) | Part::Target(test) => self.coverage.iterations(test.0),
            Part::Whole => self.total_iterations,
        };
        Some(self.floor?.saturating_add(usual.saturating_mul(ITERATION_FACTOR)))
    }
}

fn numbers(tests: Vec<TestId>) -> Vec<usize> {
    tests.into_iter().map(|test| test.0).collect()
}

/// Makes a [`Profile`] from a survey.
pub(super) struct Profiler<'a> {
    image: &'a Instrumented,
    /// Those of a whole run are kept apart: they count only if forks turn out to be of no use.
    per_test: Profile,
    whole: Profile,
}

impl<'a> Profiler<'a> {
    pub fn new(program: &Program, baseline: &Baseline, image: &'a Instrumented) -> Self {
        let per_test = Profile { is_per_test: true, ..Profile::blank(program, baseline) };
        Self { image, per_test, whole: Profile::blank(program, baseline) }
    }

    pub fn finish(self, program: &Program) -> Profile {
        let mut profile = if self.whole.usual.is_empty() { self.per_test } else { self.whole };
        let floor = |at| match program.language(at) {
            language if language.name() == "C" => C_FLOOR,
            language if language.is_compiled() => COMPILED_FLOOR,
            _ => INTERPRETED_FLOOR,
        };
        let reached = program.statements().filter(|at| profile.coverage.is_reached(*at));
        profile.floor = reached.map(floor).min().or(Some(C_FLOOR));
        profile
    }
}

impl Monitor for Profiler<'_> {
    fn write(&mut self, _: Part, board: &mut [u8]) {
        Activation::default().write(board, self.whole.floor.map(|_| ENDLESS));
    }

    fn read(&mut self, part: Part, board: &[u8], cut_short: bool) {
        let mut trace = self.image.trace(board);
        let (profile, test, is_target) = match part {
            Part::Startup => {
                self.per_test.startup_iterations = trace.iterations;
                self.per_test.total_iterations += trace.iterations;
                return self.per_test.coverage.record_startup(&trace);
            }
            Part::Test(test) => (&mut self.per_test, test, false),
            Part::Target(test) => (&mut self.per_test, test, true),
            Part::Whole => (&mut self.whole, TestId(0), true),
        };
        if cut_short || trace.stopped {
            trace.iterations = 0; // what an endless loop got through is no measure
        }
        profile.total_iterations +=
            trace.iterations.saturating_sub(profile.coverage.iterations(test.0));
        profile.coverage.record(test.0, &trace);
        if is_target {
            trace.hits.iter().for_each(|at| profile.is_run_by_target[at.index()] = true);
            profile.usual.insert(test, trace);
        }
    }
}

/// Sets a candidate's switches and loop limits, and notes how its targets run.
pub(super) struct Watch<'a> {
    profile: &'a Profile,
    image: &'a Instrumented,
    activation: &'a Activation,
    patient: bool,
    compared: Option<&'a Patch>,
    /// How many passing tests took their usual path, and how many another.
    paths: [u32; 2],
    /// It `fixes` until a target is stopped, and is not `safe` once another test is.
    seen: Evaluation,
}

impl<'a> Watch<'a> {
    /// Also compares the passing tests' paths with their usual ones.
    pub fn comparing(self, patch: &'a Patch) -> Self {
        Self { compared: Some(patch), ..self }
    }

    /// Adds what only the traces show.
    pub fn complete(mut self, evaluation: Evaluation) -> Evaluation {
        self.seen.opened.sort();
        self.seen.opened.dedup();
        let [usual, other] = self.paths.map(f64::from);
        Evaluation {
            disturbance: self.profile.is_per_test.then(|| other / (usual + other).max(1.0)),
            fixes: evaluation.fixes && self.seen.fixes,
            safe: self.seen.safe.or(evaluation.safe),
            moved_target: evaluation.moved_target || self.seen.moved_target,
            cut_short: evaluation.cut_short || self.seen.cut_short,
            opened: self.seen.opened,
            cost: evaluation.cost.saturating_add(self.seen.cost),
            ..evaluation
        }
    }
}

impl Monitor for Watch<'_> {
    fn write(&mut self, part: Part, board: &mut [u8]) {
        let limit = self.profile.iteration_limit(part);
        self.activation.write(
            board,
            limit.map(|limit| limit.saturating_mul(if self.patient { PATIENCE } else { 1 })),
        );
    }

    fn read(&mut self, part: Part, board: &[u8], was_killed: bool) {
        let trace = self.image.trace(board);
        self.seen.cut_short |= trace.stopped;
        // A test may expect the error or the status with which an endless loop is ended.
        match part {
            Part::Target(_) if trace.stopped => self.seen.fixes = false,
            Part::Test(_) if trace.stopped => self.seen.safe = Some(false),
            _ => {}
        }
        if let (Part::Test(test), Some(patch)) = (part, self.compared) {
            self.paths[usize::from(self.profile.coverage.is_disturbed(test.0, &trace, patch))] += 1;
        }
        // How far a killed run got depends on the clock. A garbled board may claim anything.
        let iterations = trace.iterations.min(u64::from(u32::MAX));
        let floor = self.profile.floor.unwrap_or(C_FLOOR);
        self.seen.cost += if was_killed {
            COST_OF_KILL * u64::from(patience(self.patient))
        } else {
            iterations * COST_OF_FLOOR / floor
        };
        let usual = match (part, self.profile.is_per_test) {
            (Part::Target(test), true) => self.profile.usual.get(&test),
            (Part::Whole, false) => self.profile.usual.get(&TestId(0)),
            _ => None,
        };
        if let Some(usual) = usual {
            self.seen.moved_target |= trace != *usual;
            let is_new = |at: &&StatementId| {
                !self.profile.is_run_by_target[at.index()]
                    && !self.profile.coverage.at_startup(**at)
            };
            self.seen.opened.extend(trace.hits.iter().filter(is_new));
        }
    }
}
