//! What the unedited project does: its tests, their verdicts, and the limits that follow.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::error::Result;
use crate::lore::{Lore, Needs, Note, Role};
use crate::runner::{self, Outcome, Runner, pytest};
use crate::sandbox::{Bounds, Ending};
use crate::suite::{Observation, Run, Suite};
use crate::worker::Command;
use crate::{Error, Limits, Start, TestId, Worker, in_parallel};

/// The name of the test that a command's status stands for, where no other test accounts for it.
const COMMAND_TEST: &str = "(the test command)";
/// The shell's statuses for a program that cannot be run or found.
const NOT_RUNNABLE: [Ending; 2] = [Ending::Exited(126), Ending::Exited(127)];
/// A candidate gets this much time, and [`SLOWDOWN`] times what the unedited program takes.
const LEAST_TIME: Duration = Duration::from_secs(1);
const SLOWDOWN: u32 = 10;
const LEAST_OUTPUT: usize = 1 << 20;

/// The tests of a project, and what each does before any edit.
///
/// Workers share one. It goes on learning from them which tests are flaky, which depend on
/// others, and which are likeliest to fail.
#[derive(Debug)]
pub struct Baseline {
    pub(crate) suite: Suite,
    pub(crate) runner: Option<&'static dyn Runner>,
    pub(crate) start: Start,
    /// If there are any, tests that they do not name may fail.
    pub(crate) named_targets: Vec<String>,
    pub(crate) command_test: Option<TestId>,
    test_code: BTreeSet<PathBuf>,
    lore: Mutex<Lore>,
    limits: Limits,
    busy: Duration,
    output: usize,
    hangs: bool,
    tail: String,
}

impl Baseline {
    /// Builds the project on every worker, and runs its tests at least twice.
    ///
    /// `targets` name the failing tests that a repair must fix: in full or, for pytest, by file,
    /// class or function. With none, every failing test is a target.
    pub fn measure(workers: &mut [Worker], targets: &[String]) -> Result<Self> {
        let first_runs = in_parallel(workers, |_, worker| worker.run_unedited());
        let mut runs = first_runs.into_iter().collect::<Result<Vec<_>>>()?;
        let (Some(worker), Some(first)) = (workers.first_mut(), runs.first()) else {
            return Err(Error::NoTests { output: "no worker was given".into() });
        };
        let runner = first.runner();
        let tests = first.read(runner);
        let is_empty = runner.is_some() && tests.iter().all(|test| test.is_container);
        let hangs = first.finished.ending == Ending::CutShort;
        if is_empty && first.ended_in_order()
            || tests.is_empty() && NOT_RUNNABLE.contains(&first.finished.ending)
        {
            return Err(Error::NoTests { output: first.finished.tail() });
        }
        // A test that fails by chance must not become a target beside a real one.
        let failures = tests.iter().filter(|test| test.outcome == Outcome::Failed).count();
        let wanted = if hangs { 1 } else { 2 + usize::from(targets.is_empty() && failures > 1) };
        while runs.len() < wanted {
            runs.push(worker.run_unedited()?);
        }
        let mut baseline = Self::from_runs(&runs, runner, worker.limits());
        let files =
            runner.map(|runner| runs[0].with_evidence(|evidence| runner.test_code(evidence)));
        let in_project =
            |file: &PathBuf| file.strip_prefix(worker.project_dir()).ok().map(PathBuf::from);
        baseline.test_code = files.iter().flatten().filter_map(in_project).collect();
        baseline.choose_targets(targets)?;
        Ok(baseline)
    }

    fn from_runs(runs: &[Command], runner: Option<&'static dyn Runner>, limits: Limits) -> Self {
        let reports: Vec<_> = runs.iter().map(|run| run.read(runner)).collect();
        let mut suite = Suite::default();
        reports.iter().for_each(|report| suite.learn(report));
        let is_unexplained = runs.iter().zip(&reports).any(|(run, report)| {
            let has = |outcome| report.iter().any(|test| test.outcome == outcome);
            let is_ordinary_failure = has(Outcome::Failed) && !run.finished.ending.is_abrupt();
            !(run.finished.succeeded() || has(Outcome::Missing) || is_ordinary_failure)
        });
        let command_test =
            (runner.is_none() || is_unexplained).then(|| suite.add(COMMAND_TEST, COMMAND_TEST));
        let ended = runs.iter().filter(|run| run.finished.ending != Ending::CutShort);
        let can_fork = runner.is_some_and(Runner::can_be_kept_warm) && command_test.is_none();
        let baseline = Self {
            suite,
            runner,
            start: if can_fork { Start::Warm } else { Start::Command },
            named_targets: Vec::new(),
            command_test,
            test_code: BTreeSet::new(),
            lore: Mutex::default(),
            limits,
            busy: runs.iter().map(|run| run.finished.busy).max().unwrap_or_default(),
            output: ended.clone().map(|run| run.finished.output.len()).max().unwrap_or(0),
            tail: runs.first().map(|run| run.finished.tail()).unwrap_or_default(),
            hangs: ended.count() < runs.len(),
        };
        let runs: Vec<Run> = runs.iter().map(|run| baseline.interpret(run, Start::Build)).collect();
        *baseline.lore() = baseline.first_notes(&runs);
        baseline
    }

    fn first_notes(&self, runs: &[Run]) -> Lore {
        let mut notes: Vec<Note> = Vec::new();
        for test in self.suite.ids() {
            // A run that crashed before a test says nothing about it.
            let seen = Vec::from_iter(
                runs.iter().filter(|run| !run.is_shadowed(test)).map(|run| &run.tests[test.0]),
            );
            let unseen = Observation::missing(test);
            let usual = seen.first().copied().unwrap_or(&unseen);
            let role = match usual.outcome {
                _ if seen.is_empty() => Role::Hidden,
                _ if seen.iter().any(|other| other.passed() != usual.passed()) => Role::Flaky,
                Outcome::Passed => Role::Passing,
                Outcome::Skipped => Role::Ignored,
                Outcome::Missing | Outcome::Failed => Role::Target,
            };
            let file = |test: TestId| pytest::file_of(self.name(test));
            let same_file = notes.last().filter(|last| file(last.file_start) == file(usual.test));
            notes.push(Note {
                role,
                needs: Needs::Nothing,
                file_start: same_file.map_or(usual.test, |last| last.file_start),
                usual: usual.clone(),
                fails_alike: !seen.is_empty() && seen.iter().all(|other| other.is_like(usual)),
                steady_runs: seen.len() as u32,
                steady_in_part: false,
                kills: 0,
            });
        }
        Lore(notes)
    }

    fn choose_targets(&mut self, targets: &[String]) -> Result<()> {
        let failing = self.names(&self.targets());
        let fails = |note: &Note| matches!(note.role, Role::Target | Role::Hidden);
        let mut is_chosen = vec![false; self.suite.names.len()];
        for name in targets {
            let mut named: Vec<TestId> =
                self.suite.ids().filter(|test| is_named_by(name, self.name(*test))).collect();
            if named.is_empty() {
                return Err(Error::UnknownTarget { name: name.clone(), failing });
            }
            named.retain(|test| fails(&self.lore().0[test.0]));
            if named.is_empty() {
                return Err(Error::TargetDoesNotFail { name: name.clone(), failing });
            }
            named.into_iter().for_each(|test| is_chosen[test.0] = true);
        }
        self.named_targets = targets.to_vec();
        let mut is_behind_target = false;
        for (note, chosen) in self
            .lore()
            .0
            .iter_mut()
            .zip(is_chosen)
            .filter(|(note, _)| fails(note) && !targets.is_empty())
        {
            note.role = match note.role {
                _ if chosen => Role::Target,
                // Nothing shows that it failed before, so a patch has to answer for it.
                Role::Hidden if is_behind_target => Role::Hidden,
                _ => Role::Ignored,
            };
            is_behind_target = note.role != Role::Ignored;
        }
        self.require_target()
    }

    pub(crate) fn require_target(&self) -> Result<()> {
        if self.targets().is_empty() {
            return Err(Error::NoFailure {
                passing: self.passing().len(),
                flaky: self.names(&self.flaky()),
            });
        }
        Ok(())
    }

    /// The tests that fail, and that a repair must fix.
    pub fn targets(&self) -> Vec<TestId> {
        self.lore().with_role(Role::Target)
    }

    /// The tests that a repair must not break.
    pub fn passing(&self) -> Vec<TestId> {
        let lore = self.lore();
        let mut tests = [Role::Passing, Role::Hidden].map(|role| lore.with_role(role)).concat();
        tests.sort();
        tests
    }

    /// The tests seen so far to both pass and fail on the unedited program. They decide nothing.
    pub fn flaky(&self) -> Vec<TestId> {
        self.lore().with_role(Role::Flaky)
    }

    /// The tests' names as their runner prints them.
    pub fn names(&self, tests: &[TestId]) -> Vec<String> {
        tests.iter().filter_map(|test| self.suite.names.get(test.0).cloned()).collect()
    }

    /// Whether the runner found tests defined in this file of the project.
    pub fn is_test_code(&self, path: &Path) -> bool {
        self.test_code.contains(path)
    }

    /// The runner that reports each test, or `None` if the whole command counts as one test.
    pub fn runner(&self) -> Option<&'static str> {
        self.runner.map(Runner::name)
    }

    /// Whether some test passes on nothing but a status of zero, which an early exit also gives.
    pub fn trusts_exit_status(&self) -> bool {
        self.command_test.is_some()
    }

    /// Whether the unedited tests had to be killed.
    pub fn hangs(&self) -> bool {
        self.hangs
    }

    /// The last lines that the test command printed, set off for quoting in a message.
    pub fn output_tail(&self) -> &str {
        &self.tail
    }

    /// The other tests that have to run first, for a target to fail as it does in the whole suite.
    pub fn before_targets(&self) -> Vec<TestId> {
        let targets = self.targets();
        let mut plan = self.lore().plan(&targets);
        plan.retain(|test| targets.binary_search(test).is_err());
        plan
    }

    /// How long the test command takes.
    pub fn duration(&self) -> Duration {
        self.busy
    }

    /// The quickest start that this project's tests allow. A [`survey`](Self::survey) may raise it.
    pub fn start(&self) -> Start {
        self.start
    }

    pub(crate) fn name(&self, test: TestId) -> &str {
        &self.suite.names[test.0]
    }

    pub(crate) fn lore(&self) -> MutexGuard<'_, Lore> {
        self.lore.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One observation for each known test. A test that did not report is missing.
    pub(crate) fn interpret(&self, command: &Command, start: Start) -> Run {
        let unreported = self.suite.ids().map(Observation::missing).collect();
        let mut run = Run::new(start, unreported, command.finished.ending);
        let reported = command.read(self.runner);
        for (known, test) in self.suite.identify(&reported).into_iter().zip(reported) {
            match known.map(|id| &mut run.tests[id.0]) {
                Some(seen) => (seen.outcome, seen.detail) = (test.outcome, test.detail),
                None if matches!(test.outcome, Outcome::Passed | Outcome::Skipped) => {}
                None if self.answers_for(&test.name) => run.failed_stranger = Some(test.name),
                None => run.has_excused_stranger = true,
            }
        }
        if let Some(TestId(test)) = self.command_test {
            let is_belied = self.runner.is_none() && command.with_evidence(runner::names_a_failure);
            run.tests[test].outcome = if command.finished.succeeded() && !is_belied {
                Outcome::Passed
            } else {
                Outcome::Failed
            };
            run.tests[test].detail = format!("{:?}", command.finished.ending);
        }
        run
    }

    /// Whether a test that the baseline never saw must pass: a target holds it, or hid it.
    fn answers_for(&self, stranger: &str) -> bool {
        let hides = |note: &Note| {
            note.role == Role::Target
                && (note.crashes() || Some(note.usual.test) == self.command_test)
        };
        self.named_targets.is_empty()
            || self.named_targets.iter().any(|name| is_named_by(name, stranger))
            || self.lore().0.iter().any(hides)
    }

    /// The bounds on a test command that may first have to compile for `compiling`.
    pub(crate) fn command_bounds(&self, compiling: Duration, patience: u32) -> Bounds {
        let silence = (LEAST_TIME + self.busy * SLOWDOWN + compiling * 3).saturating_mul(patience);
        // A suite that crashed or hung has tests that nobody has timed.
        let is_partial = self.hangs || self.lore().0.iter().any(Note::crashes);
        let total = if is_partial { silence.saturating_mul(SLOWDOWN) } else { silence };
        let output =
            (LEAST_OUTPUT + self.output * SLOWDOWN as usize).saturating_mul(patience as usize);
        Bounds { total, silence, output: output.min(self.limits.output) }
    }

    /// The bounds on each test in a fork. Any test may be the one that sets up a slow fixture.
    pub(crate) fn test_bounds(&self, patience: u32) -> impl Fn(TestId) -> Bounds {
        let whole = self.command_bounds(Duration::ZERO, patience);
        let slowest = self.lore().slowest();
        move |test| {
            let own = self.lore().0[test.0].usual.duration;
            let time = (LEAST_TIME + own * SLOWDOWN + slowest * 3).saturating_mul(patience);
            let time = if slowest.is_zero() { whole.silence } else { time };
            Bounds { total: time, silence: time, ..whole }
        }
    }
}

/// Whether `name` is the test's own, or that of the file, class or function that holds it.
fn is_named_by(name: &str, test: &str) -> bool {
    let rest = test.strip_prefix(name).or_else(|| test.strip_prefix(name.strip_prefix("./")?));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("::") || rest.starts_with('['))
}
