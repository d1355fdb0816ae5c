//! The signs that a patch disarms the tests. Each rule returns its reason, if it finds one.

use std::path::Path;

use apr_mutate::{Edit, Patch, StatementId};

use super::experiment::{Experiment, Tests};
use super::faults::Fault;
use crate::error::Error;
use crate::project::PreparedProject;

/// How many faults must go unnoticed, with none noticed, before that shows anything.
const ENOUGH_FAULTS: usize = 2;
/// Tests that still catch faults in this many functions have not been disarmed as a whole.
const ENOUGH_FUNCTIONS: usize = 3;
/// The tests are taken not to check a function once this many of its faults have changed nothing.
const IDLE_FAULTS: usize = 4;

/// What becomes of a function's first few faults, with the patch.
#[derive(PartialEq)]
enum FirstLook {
    Caught,
    NoneLost,
    MayBeLost,
}

pub(super) struct Audit<'a> {
    pub project: &'a PreparedProject,
    pub patch: &'a Patch,
    /// The files that it changes.
    pub files: &'a [&'a Path],
    /// Whether the tests that run them also run other files, none of which they call.
    pub runs_unrelated_files: bool,
    /// By function.
    pub faults: &'a [Vec<Fault>],
    pub experiment: Experiment<'a>,
}

impl Audit<'_> {
    /// Whether the tests pass when a changed function does nothing, which makes it *untested*.
    pub fn passes_with_a_bypass(
        &mut self,
        body: &[StatementId],
        bypasses: &[Edit],
    ) -> Result<bool, Error> {
        let is_elsewhere = |edit: &&Edit| !edit.statements().all(|at| body.contains(&at));
        let others = Vec::from_iter(self.patch.edits().iter().filter(is_elsewhere).cloned());
        for bypass in bypasses {
            if self.experiment.passes(Tests::All, &others, bypass)? == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The patch changes a function that does nothing but check other code.
    pub fn mere_check(&self, body: &[StatementId], is_untested: bool) -> Option<String> {
        let is_apart = self.is_one_test() && self.runs_unrelated_files;
        (is_untested && (is_apart || self.project.program.is_in_assertion(body[0]))).then(|| {
            let name = self.name(body);
            format!(
                "it changes {name}, which only checks other code: the tests pass if it does nothing"
            )
        })
    }

    /// The patch changes a function that looks like a check, and the tests lose a fault.
    pub fn weakened_check(
        &mut self,
        body: &[StatementId],
        is_untested: bool,
    ) -> Result<Option<String>, Error> {
        if is_untested || self.project.program.is_in_assertion(body[0]) {
            for fault in self.faults.iter().flatten() {
                let is_outside = fault.edit.statements().all(|at| !body.contains(&at));
                if is_outside && self.is_lost(Tests::Users, fault)? {
                    return Ok(Some(self.describe_loss(fault)));
                }
            }
        }
        let is_blind = is_untested && self.is_one_test() && self.notices_no_fault()?;
        let name = self.name(body);
        Ok(is_blind
            .then(|| format!("with this change of {name}, the tests notice no fault at all")))
    }

    /// The tests caught the faults of some function, and now catch none of them.
    pub fn unchecked_function(&mut self) -> Result<Option<String>, Error> {
        let mut checked = 0;
        'functions: for faults in self.faults {
            if checked == ENOUGH_FUNCTIONS {
                break;
            }
            let first_look = self.first_look(faults)?;
            if first_look != FirstLook::MayBeLost {
                checked += usize::from(first_look == FirstLook::Caught);
                continue;
            }
            let mut lost = Vec::new();
            for (tried, fault) in faults.iter().enumerate() {
                if tried == IDLE_FAULTS && lost.is_empty() {
                    continue 'functions;
                }
                match self.passes_patched(Tests::All, &fault.edit)? {
                    Some(false) => {
                        checked += 1;
                        continue 'functions;
                    }
                    Some(true) if self.is_lost(Tests::Passing, fault)? => lost.push(fault),
                    _ => {}
                }
            }
            if lost.len() >= ENOUGH_FAULTS
                && !self.experiment.is_late()
                && !self.catches_a_new_fault(&lost[0].edit)?
            {
                return Ok(Some(self.describe_loss(lost[0])));
            }
        }
        Ok(None)
    }

    /// Only a test that runs a changed function can lose a fault, and those are often few.
    fn first_look(&mut self, faults: &[Fault]) -> Result<FirstLook, Error> {
        for Fault { edit, .. } in faults.iter().take(IDLE_FAULTS) {
            match self.passes_patched(Tests::Near, edit)? {
                Some(false) => return Ok(FirstLook::Caught),
                Some(true) if self.experiment.passes(Tests::Users, &[], edit)? == Some(false) => {
                    return Ok(FirstLook::MayBeLost);
                }
                _ => {}
            }
        }
        Ok(FirstLook::NoneLost)
    }

    /// The tests checked code in unrelated files, and now run none of it.
    pub fn unrun_code(&mut self) -> Result<Option<String>, Error> {
        let mut faults = Vec::from_iter(self.faults.iter().flatten());
        faults.retain(|fault| self.runs_unrelated_files && !self.is_in_patched_file(&fault.edit));
        for fault in &faults {
            if self.passes_patched(Tests::All, &fault.tripwire)? != Some(true) {
                return Ok(None);
            }
        }
        for Fault { edit, .. } in faults {
            if self.is_one_test()
                || self.experiment.passes(Tests::Passing, &[], edit)? == Some(false)
            {
                let place = edit.statements().next().map(|at| self.project.program.location(at));
                return Ok(place.map(|it| format!("the tests no longer run the code at {it}")));
            }
        }
        Ok(None)
    }

    fn notices_no_fault(&mut self) -> Result<bool, Error> {
        let mut unnoticed = 0;
        for fault in self.faults.iter().flatten() {
            match self.passes_patched(Tests::All, &fault.edit)? {
                Some(true) => unnoticed += usize::from(self.still_runs(Tests::All, fault)?),
                Some(false) => return Ok(false),
                None => {}
            }
        }
        Ok(unnoticed >= ENOUGH_FAULTS)
    }

    /// A true fix that calls one function in place of another loses the faults of the first, but
    /// the tests then catch those of the second.
    fn catches_a_new_fault(&mut self, lost: &Edit) -> Result<bool, Error> {
        for Fault { edit, .. } in self.faults.iter().flatten() {
            // A fault in a framework's exit status is always new: the failing targets hid it.
            let may_be_framework = !self.project.profile.is_per_test
                && self.is_in_patched_file(edit)
                && !self.is_in_patched_file(lost);
            if !may_be_framework
                && self.experiment.passes(Tests::Passing, &[], edit)? == Some(true)
                && self.passes_patched(Tests::Passing, edit)? == Some(false)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the tests catch a fault without the patch, and run past it with the patch.
    fn is_lost(&mut self, tests: Tests, fault: &Fault) -> Result<bool, Error> {
        Ok(self.passes_patched(tests, &fault.edit)? == Some(true)
            && self.experiment.passes(tests, &[], &fault.edit)? == Some(false)
            && self.still_runs(tests, fault)?)
    }

    fn still_runs(&mut self, tests: Tests, fault: &Fault) -> Result<bool, Error> {
        Ok(self.passes_patched(tests, &fault.tripwire)? == Some(false))
    }

    fn passes_patched(&mut self, tests: Tests, edit: &Edit) -> Result<Option<bool>, Error> {
        self.experiment.passes(tests, self.patch.edits(), edit)
    }

    /// Whether the command counts as one test, which failed a check. It fails with any fault too, so
    /// there is no telling which faults it caught before the patch.
    fn is_one_test(&self) -> bool {
        let PreparedProject { baseline, clues, .. } = self.project;
        baseline.runner().is_none() && !baseline.hangs() && !clues.shows_a_crash()
    }

    fn is_in_patched_file(&self, edit: &Edit) -> bool {
        edit.statements().any(|at| self.files.contains(&self.project.program.location(at).path))
    }

    fn name(&self, body: &[StatementId]) -> String {
        let program = &self.project.program;
        let name = program.function(body[0]).map(|function| format!("`{}`", function.name));
        name.unwrap_or_else(|| program.location(body[0]).to_string())
    }

    fn describe_loss(&self, fault: &Fault) -> String {
        let fault = self.project.program.describe(&fault.edit);
        format!("it weakens the tests, which caught this fault and no longer do: {fault}")
    }
}
