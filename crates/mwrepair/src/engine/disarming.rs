//! Finding out whether a patch passes by weakening the tests' own checks.
//!
//! *Faults* are small edits of the other code that the tests run. The tests should catch with the
//! patch those that they caught without it. A true fix may also hide a few, as a new guard does, so
//! one lost fault counts only against code that looks like a check.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use apr_exec::{Question, TestId};
use apr_mutate::operators::{Constant, Exchange, Offset, Unwrap};
use apr_mutate::{Edit, Operator, Patch, PatchId, Program, StatementId};

use super::{Engine, Ground};
use crate::{Error, Executor, Readiness, Trial};

const MOST_FUNCTIONS: usize = 8;
const FAULTS_IN_A_FUNCTION: usize = 8;
/// How many faults must go unnoticed, with none noticed, before that shows anything.
const ENOUGH_FAULTS: usize = 2;
/// Tests that still catch faults in this many functions have not been disarmed as a whole.
const ENOUGH_FUNCTIONS: usize = 3;
/// The tests are taken not to check a function once this many of its faults have changed nothing.
const IDLE_FAULTS: usize = 4;
/// No run begins after this long, so that a slow suite still gets its patch confirmed.
const MOST_TIME: Duration = Duration::from_secs(20);

struct Fault {
    edit: Edit,
    /// Ends the process where the fault is, which shows whether that code still runs.
    tripwire: Edit,
}

struct Audit<'a, 'e> {
    engine: &'a mut Engine<'e>,
    ground: &'e Ground,
    patch: &'a Patch,
    /// The tests that run the functions which it changes, or `None` for all.
    users: Option<Vec<TestId>>,
    /// The files that it changes.
    files: &'a [&'a Path],
    /// Whether those tests run other files, none of which these call.
    runs_unrelated_files: bool,
    /// By function.
    faults: &'a [Vec<Fault>],
    passed: HashMap<(PatchId, Question, bool), Option<bool>>,
    started: Instant,
}

impl Engine<'_> {
    /// How a passing patch disarms the tests, or `None` if it is not seen to.
    pub(super) fn disarming(&mut self, patch: &Patch) -> Result<Option<String>, Error> {
        // More edits cannot mend it, but they can hide it.
        if let Some((_, how)) = self.bench.disarming.iter().find(|(part, _)| patch.includes(part)) {
            return Ok(Some(how.clone()));
        }
        let found = self.audit(patch)?;
        self.bench.disarming.extend(found.clone().map(|how| (patch.clone(), how)));
        Ok(found)
    }

    fn audit(&mut self, patch: &Patch) -> Result<Option<String>, Error> {
        let (ground, program) = (self.ground, &self.ground.program);
        let places = Vec::from_iter(patch.edits().iter().flat_map(Edit::statements));
        let mut bodies = Vec::from_iter(places.iter().map(|at| program.function_body(*at)));
        bodies.sort();
        bodies.dedup();
        if let Some(known) = bodies.iter().find_map(|body| self.bench.checks.get(&body[0])) {
            return Ok(Some(known.clone()));
        }
        // Only a failing test reaches the part of a check that fails it, so the whole function counts.
        let users = ground.profile.reach(bodies.concat());
        let mut passing = ground.baseline.passing();
        passing.retain(|test| users.as_ref().is_none_or(|all| all.binary_search(test).is_ok()));
        let mut others = ground.profile.run_by(passing);
        // Of several changed functions, one may be the check and another the code under test.
        others.retain(|at| match &bodies[..] {
            [only] => !only.contains(at),
            _ => !places.contains(at),
        });
        let files = Vec::from_iter(bodies.iter().map(|body| program.location(body[0]).path));
        let faults = faults(ground, &others, &files);
        let may_be_check = |at: StatementId| !faults.is_empty() || program.is_in_assertion(at);
        bodies.retain(|body| may_be_check(body[0]));
        if bodies.is_empty() {
            return Ok(None);
        }
        let bypasses = Vec::from_iter(bodies.iter().map(|body| program.bypasses(body[0])));
        let edits = patch.edits().iter().chain(bypasses.iter().flatten());
        let edits = edits.chain(faults.iter().flatten().flat_map(|it| [&it.edit, &it.tripwire]));
        let edits = Vec::from_iter(edits.cloned());
        if edits.iter().any(|edit| self.readiness(edit) == Readiness::Unprepared) {
            self.prepare(&edits)?;
        }

        let runs_unrelated_files = are_unrelated(program, &files, &others);
        let (passed, started) = (HashMap::new(), Instant::now());
        let mut audit = Audit {
            engine: self,
            ground,
            patch,
            users,
            files: &files,
            runs_unrelated_files,
            faults: &faults,
            passed,
            started,
        };
        for (body, bypasses) in bodies.iter().zip(&bypasses) {
            if let Some(how) = audit.weakened_check(body, bypasses)? {
                return Ok(Some(how));
            }
        }
        if let Some(how) = audit.unwatched_function()? {
            return Ok(Some(how));
        }
        if runs_unrelated_files { audit.unrun_code() } else { Ok(None) }
    }
}

/// Whether some of `statements` lie outside `files`, which name none of their functions.
fn are_unrelated(program: &Program, files: &[&Path], statements: &[StatementId]) -> bool {
    let sources = program.files().iter().filter(|file| files.contains(&&*file.path));
    let is_gap = |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'_';
    let words = HashSet::<_>::from_iter(sources.flat_map(|file| file.bytes.split(is_gap)));
    let elsewhere = statements.iter().filter(|at| !files.contains(&program.location(**at).path));
    let mut functions = elsewhere.filter_map(|at| program.function(*at)).peekable();
    // Python calls its special methods without naming them.
    functions.peek().is_some()
        && !functions.any(|it| words.contains(it.name.as_bytes()) || it.name.starts_with("__"))
}

/// Faults at some of `statements`, by function. Those outside the `patched` files come first.
fn faults(ground: &Ground, statements: &[StatementId], patched: &[&Path]) -> Vec<Vec<Fault>> {
    let program = &ground.program;
    let home = |at: &StatementId| (program.location(*at).path, program.function(*at));
    let mut functions = Vec::from_iter(statements.chunk_by(|a, b| home(a) == home(b)));
    // The rest of a test framework says nothing of the code under test.
    functions.sort_by_key(|function| {
        (patched.contains(&home(&function[0]).0), !ground.profile.is_run_by_target(function[0]))
    });
    // These change values and seldom crash, so it takes a check to notice them.
    let operators: [&dyn Operator; 4] = [&Constant, &Offset, &Exchange, &Unwrap];
    let faults_at = |&at: &StatementId| {
        let edits = operators.iter().flat_map(|operator| operator.propose(program, at));
        let faults = edits.filter_map(|edit| Some(Fault { edit, tripwire: program.tripwire(at)? }));
        Vec::from_iter(faults)
    };
    // The likeliest edits are the subtlest, and a check with a tolerance notices none of those.
    let faults_in = |function: &[StatementId]| {
        let statements = spread(function.to_vec(), FAULTS_IN_A_FUNCTION);
        spread(statements.iter().flat_map(faults_at).collect(), FAULTS_IN_A_FUNCTION)
    };
    functions.into_iter().map(faults_in).filter(|it| !it.is_empty()).take(MOST_FUNCTIONS).collect()
}

impl Audit<'_, '_> {
    /// Judges the patch's edits of one function, if that looks like a check: it reads as an
    /// assertion, or the tests pass when it does nothing.
    fn weakened_check(
        &mut self,
        body: &[StatementId],
        bypasses: &[Edit],
    ) -> Result<Option<String>, Error> {
        let program = &self.ground.program;
        let is_assertion = program.is_in_assertion(body[0]);
        let is_untested = self.passes_with_a_bypass(body, bypasses)?;
        let name = program.function(body[0]).map(|function| format!("`{}`", function.name));
        let name = name.unwrap_or_else(|| program.location(body[0]).to_string());
        let stands_apart = self.has_no_record() && self.runs_unrelated_files;
        if is_untested && (is_assertion || stands_apart) {
            let how = format!(
                "it changes {name}, which only checks other code: the tests pass if it does nothing"
            );
            self.engine.bench.checks.insert(body[0], how.clone());
            return Ok(Some(how));
        }
        if is_assertion || is_untested {
            for fault in self.faults.iter().flatten() {
                let is_outside = fault.edit.statements().all(|at| !body.contains(&at));
                if is_outside && self.is_lost(fault, true)? {
                    return Ok(Some(self.describe_loss(fault)));
                }
            }
        }
        let is_blind = is_untested && self.has_no_record() && self.notices_no_fault()?;
        Ok(is_blind
            .then(|| format!("with this change of {name}, the tests notice no fault at all")))
    }

    fn passes_with_a_bypass(
        &mut self,
        body: &[StatementId],
        bypasses: &[Edit],
    ) -> Result<bool, Error> {
        let is_elsewhere = |edit: &&Edit| !edit.statements().all(|at| body.contains(&at));
        let others = Vec::from_iter(self.patch.edits().iter().filter(is_elsewhere).cloned());
        for bypass in bypasses {
            if self.passes(&others, bypass, Question::Repair, false)? == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn notices_no_fault(&mut self) -> Result<bool, Error> {
        let mut unnoticed = 0;
        for fault in self.faults.iter().flatten() {
            match self.passes(self.patch.edits(), &fault.edit, Question::Repair, false)? {
                Some(true) => {
                    unnoticed += usize::from(self.still_runs(fault, Question::Repair, false)?)
                }
                Some(false) => return Ok(false),
                None => {}
            }
        }
        Ok(unnoticed >= ENOUGH_FAULTS)
    }

    /// Looks for a function whose faults the tests caught, and of which they now catch none.
    fn unwatched_function(&mut self) -> Result<Option<String>, Error> {
        let mut watched = 0;
        'functions: for faults in self.faults {
            let mut lost = Vec::new();
            for (tried, fault) in faults.iter().enumerate() {
                if watched == ENOUGH_FUNCTIONS || tried == IDLE_FAULTS && lost.is_empty() {
                    continue 'functions;
                }
                match self.passes(self.patch.edits(), &fault.edit, Question::Repair, false)? {
                    Some(false) => {
                        watched += 1;
                        continue 'functions;
                    }
                    Some(true) if self.is_lost(fault, false)? => lost.push(fault),
                    _ => {}
                }
            }
            if lost.len() >= ENOUGH_FAULTS
                && !self.is_late()
                && !self.catches_a_new_fault(&lost[0].edit)?
            {
                return Ok(Some(self.describe_loss(lost[0])));
            }
        }
        Ok(None)
    }

    /// A fix that uses one result in place of another moves the tests' attention, and keeps it.
    fn catches_a_new_fault(&mut self, lost: &Edit) -> Result<bool, Error> {
        for Fault { edit, .. } in self.faults.iter().flatten() {
            // A fault in a framework's exit status is always new: the failing targets hid it.
            if !self.ground.profile.is_per_test()
                && self.is_beside_patch(edit)
                && !self.is_beside_patch(lost)
            {
                continue;
            }
            if self.passes(&[], edit, Question::Safety, false)? == Some(true)
                && self.passes(self.patch.edits(), edit, Question::Safety, false)? == Some(false)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Looks for code in other files that the tests checked, and of which they now run none.
    fn unrun_code(&mut self) -> Result<Option<String>, Error> {
        let mut faults = Vec::from_iter(self.faults.iter().flatten());
        faults.retain(|fault| !self.is_beside_patch(&fault.edit));
        for fault in &faults {
            if self.passes(self.patch.edits(), &fault.tripwire, Question::Repair, false)?
                != Some(true)
            {
                return Ok(None);
            }
        }
        for fault in faults {
            if self.has_no_record()
                || self.passes(&[], &fault.edit, Question::Safety, false)? == Some(false)
            {
                let place =
                    fault.edit.statements().next().map(|at| self.ground.program.location(at));
                return Ok(
                    place.map(|place| format!("the tests no longer run the code at {place}"))
                );
            }
        }
        Ok(None)
    }

    /// A command that counts as one test failed before, whatever fault was added.
    fn has_no_record(&self) -> bool {
        let Ground { baseline, clues, .. } = self.ground;
        baseline.runner().is_none() && !baseline.hangs() && !clues.shows_a_crash()
    }

    fn is_beside_patch(&self, edit: &Edit) -> bool {
        edit.statements().any(|at| self.files.contains(&self.ground.program.location(at).path))
    }

    /// Whether the passing tests catch a fault without the patch, and run past it with the patch.
    fn is_lost(&mut self, fault: &Fault, is_narrow: bool) -> Result<bool, Error> {
        let safety = Question::Safety;
        Ok(self.passes(self.patch.edits(), &fault.edit, safety, is_narrow)? == Some(true)
            && self.passes(&[], &fault.edit, safety, is_narrow)? == Some(false)
            && self.still_runs(fault, safety, is_narrow)?)
    }

    fn still_runs(
        &mut self,
        fault: &Fault,
        question: Question,
        is_narrow: bool,
    ) -> Result<bool, Error> {
        Ok(self.passes(self.patch.edits(), &fault.tripwire, question, is_narrow)? == Some(false))
    }

    /// Whether the tests pass with `edit` on top of `base`, or `None` if that cannot be told.
    /// If it `is_narrow`, only the tests that also run a changed function are asked.
    fn passes(
        &mut self,
        base: &[Edit],
        edit: &Edit,
        question: Question,
        is_narrow: bool,
    ) -> Result<Option<bool>, Error> {
        let Ok(both) = Patch::new(base.iter().chain([edit]).cloned()) else { return Ok(None) };
        let key = (both.id(), question, is_narrow);
        if let Some(known) = self.passed.get(&key) {
            return Ok(*known);
        }
        if self.is_late() || self.engine.readiness(edit) != Readiness::Ready {
            return Ok(None);
        }
        let tests = common(
            self.ground.reach(&edit.clone().into()),
            self.users.clone().filter(|_| is_narrow),
        );
        let found = self.engine.evaluate_on(tests, &Trial::asking(both, question))?;
        let passed = found
            .filter(|found| !found.cut_short)
            .map(|found| found.safe == Some(true) && (found.fixes || question == Question::Safety));
        Ok(*self.passed.entry(key).or_insert(passed))
    }

    fn is_late(&self) -> bool {
        self.started.elapsed() > MOST_TIME
    }

    fn describe_loss(&self, fault: &Fault) -> String {
        let fault = self.ground.program.describe(&fault.edit);
        format!("it weakens the tests, which caught this fault and no longer do: {fault}")
    }
}

/// At most `most` items, evenly spaced.
fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let all = items.len();
    items.into_iter().enumerate().filter(|(at, _)| at * most % all < most).map(|it| it.1).collect()
}

/// The tests that are in both, where `None` stands for all.
fn common(first: Option<Vec<TestId>>, second: Option<Vec<TestId>>) -> Option<Vec<TestId>> {
    match (first, second) {
        (Some(mut first), Some(second)) => {
            first.retain(|test| second.binary_search(test).is_ok());
            Some(first)
        }
        (first, second) => first.or(second),
    }
}
