//! Finding out whether a patch passes by weakening the tests' own checks.
//!
//! *Faults* are small edits of the other code that the tests run. The tests should catch with the
//! patch those that they caught without it. A true fix may also hide a few, as a new guard does, so
//! one lost fault counts only against code that looks like a check.

mod experiment;
mod faults;
mod rules;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use apr_mutate::{Edit, Patch, Program, StatementId};

use crate::error::Error;
use crate::executor::Executor;
use crate::project::PreparedProject;
use experiment::Experiment;
use faults::choose_faults;
use rules::Audit;

/// It remembers what it has found, each with its reason.
#[derive(Default)]
pub(crate) struct DisarmingCheck {
    /// The functions that only check other code, by their first statements.
    checks: HashMap<StatementId, String>,
    patches: Vec<(Patch, String)>,
}

impl DisarmingCheck {
    /// Whether it has found a patch that disarms the tests, and so may soon find another.
    pub fn has_found_any(&self) -> bool {
        !self.patches.is_empty()
    }

    /// How a passing patch disarms the tests, or `None` if it is not seen to.
    pub fn run(
        &mut self,
        project: &PreparedProject,
        executor: &mut dyn Executor,
        patch: &Patch,
    ) -> Result<Option<String>, Error> {
        // More edits cannot mend a patch that disarms the tests, but could hide that it does.
        if let Some((_, how)) = self.patches.iter().find(|(part, _)| patch.includes(part)) {
            return Ok(Some(how.clone()));
        }
        let found = self.audit(project, executor, patch)?;
        self.patches.extend(found.clone().map(|how| (patch.clone(), how)));
        Ok(found)
    }

    fn audit(
        &mut self,
        project: &PreparedProject,
        executor: &mut dyn Executor,
        patch: &Patch,
    ) -> Result<Option<String>, Error> {
        let program = &project.program;
        let places = Vec::from_iter(patch.edits().iter().flat_map(Edit::statements));
        let mut bodies = Vec::from_iter(places.iter().map(|at| program.function_body(*at)));
        bodies.sort();
        bodies.dedup();
        if let Some(how) = bodies.iter().find_map(|body| self.checks.get(&body[0])) {
            return Ok(Some(how.clone()));
        }
        // Only a failing test reaches the part of a check that fails it, so the whole function counts.
        let users = project.profile.tests_reaching(bodies.concat());
        let mut others = project.profile.run_by(&project.passing_tests_reaching(bodies.concat()));
        // Of several changed functions, one may be the check and another the code under test.
        others.retain(|at| match &bodies[..] {
            [only] => !only.contains(at),
            _ => !places.contains(at),
        });
        let files = Vec::from_iter(bodies.iter().map(|body| program.location(body[0]).path));
        let faults = choose_faults(project, &others, &files);
        bodies.retain(|body| !faults.is_empty() || program.is_in_assertion(body[0]));
        if bodies.is_empty() {
            return Ok(None);
        }
        let bypasses = Vec::from_iter(bodies.iter().map(|body| program.bypasses(body[0])));
        let edits = patch.edits().iter().chain(bypasses.iter().flatten());
        let edits = edits.chain(faults.iter().flatten().flat_map(|it| [&it.edit, &it.tripwire]));
        executor.ensure_prepared(&Vec::from_iter(edits.cloned()))?;

        let mut audit = Audit {
            project,
            patch,
            files: &files,
            runs_unrelated_files: are_unrelated(program, &files, &others),
            faults: &faults,
            experiment: Experiment::new(executor, &project.profile, users),
        };
        for (body, bypasses) in bodies.iter().zip(&bypasses) {
            let is_untested = audit.passes_with_a_bypass(body, bypasses)?;
            if let Some(how) = audit.mere_check(body, is_untested) {
                self.checks.insert(body[0], how.clone());
                return Ok(Some(how));
            } else if let Some(how) = audit.weakened_check(body, is_untested)? {
                return Ok(Some(how));
            }
        }
        audit.unchecked_function()?.map_or_else(|| audit.unrun_code(), |how| Ok(Some(how)))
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
