//! What is known of the unedited project: its source, its tests, their coverage, and the suspects.

mod hint;
mod history;
mod profile;
mod profiler;
mod suspects;
mod unreachable;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use apr_exec::{Baseline, TestId};
use apr_mutate::{
    Bare, Clues, Edit, Patch, Program, SourceFile, StatementId, language_of, with_original_tests,
};
use serde::Serialize;

use crate::files::is_named_as_test;
pub use hint::HintedFiles;
pub use history::History;
pub(crate) use profile::Profile;
pub(crate) use profiler::Profiler;
pub use suspects::Suspects;

/// A project that has been parsed, built, tested and measured. All workers share it.
#[non_exhaustive]
pub struct PreparedProject {
    /// The source that may be edited.
    pub program: Program,
    /// Which tests pass, and which are the targets.
    pub baseline: Baseline,
    /// The statements that the targets run or, if there is no target, that any test runs.
    pub suspects: Suspects,
    /// What the failure of the targets points to.
    pub clues: Clues,
    /// What has changed lately in the code that the targets run.
    pub history: History,
    /// The failing tests that are not targets, though the user left none out.
    pub set_aside: Vec<SetAside>,
    pub(crate) profile: Profile,
    /// The source files that turned out to be test code, and the scripts that the test command names.
    test_files: Vec<PathBuf>,
    /// The files that may hold the targets' code.
    pub(crate) test_sources: Vec<SourceFile>,
    /// Code that does not build when instrumented.
    pub(crate) bare: Vec<Bare>,
    /// The file that its set-up came from, if it was kept by an earlier run.
    pub(crate) recalled_from: Option<PathBuf>,
}

impl Drop for PreparedProject {
    fn drop(&mut self) {
        if let Some(path) = self.recalled_from.as_ref().filter(|_| self.baseline.is_stale()) {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// A failing test that a repair does not have to fix.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SetAside {
    /// Its name.
    pub test: String,
    /// Why no edit is to fix it.
    pub reason: String,
}

impl PreparedProject {
    /// A project with no coverage yet, and so with no suspects.
    pub(crate) fn unmeasured(
        program: Program,
        baseline: Baseline,
        test_files: Vec<PathBuf>,
        test_sources: Vec<SourceFile>,
    ) -> Self {
        let refused = baseline.refused().into_iter().map(|(test, refusal)| SetAside {
            test: baseline.names(&[test]).concat(),
            reason: format!("it may fail only because the sandbox refused it {refusal}"),
        });
        Self {
            set_aside: refused.collect(),
            profile: Profile::blank(&program, &baseline),
            program,
            baseline,
            suspects: Suspects::default(),
            clues: Clues::default(),
            history: History::default(),
            test_files,
            test_sources,
            bare: Vec::new(),
            recalled_from: None,
        }
    }

    /// Whether a file belongs to the tests, which a patch may not change.
    pub(crate) fn is_test_file(&self, path: &Path) -> bool {
        let is_source = self.program.files().iter().any(|file| file.path == path);
        let was_found =
            self.baseline.is_test_code(path) || self.test_files.iter().any(|it| it == path);
        !is_source && (was_found || is_named_as_test(path))
    }

    /// The `new` text of a source file with the tests that it had, if it changes those. A function
    /// that is only named like a test is none.
    pub(crate) fn with_original_tests(&self, old: &SourceFile, new: &[u8]) -> Option<Vec<u8>> {
        let is_usual = language_of(&old.path)?.conventions().has_inline_tests;
        (is_usual || self.baseline.is_test_code(&old.path))
            .then(|| with_original_tests(old, new))?
    }

    /// The only tests that can notice `patch`, or `None` for all.
    pub fn tests_reaching(&self, patch: &Patch) -> Option<Vec<TestId>> {
        let tests = self.profile.tests_reaching(patch.edits().iter().flat_map(Edit::statements));
        tests.filter(|_| !patch.has_outside_edit())
    }

    /// Whether every target is seen to loop without end in the source files.
    pub(crate) fn do_all_targets_loop(&self) -> bool {
        let Profile { is_per_test, looping, .. } = &self.profile;
        *is_per_test && self.baseline.targets().iter().all(|target| looping.contains(target))
    }

    /// The passing tests that can notice an edit of these statements.
    pub(crate) fn passing_tests_reaching(
        &self,
        statements: impl IntoIterator<Item = StatementId>,
    ) -> Vec<TestId> {
        let mut passing = self.baseline.passing();
        if let Some(reaching) = self.profile.tests_reaching(statements) {
            passing.retain(|test| reaching.binary_search(test).is_ok());
        }
        passing
    }

    /// The suspects of the targets that are not `fixed`, without start-up code. It is `None` if
    /// coverage was not taken for each test.
    pub fn suspects_without(&self, fixed: &BTreeSet<TestId>) -> Option<Vec<(StatementId, f64)>> {
        let targets = self.baseline.targets().into_iter();
        let (fixed, failing): (Vec<_>, Vec<_>) = targets.partition(|it| fixed.contains(it));
        self.profile.is_per_test.then(|| {
            let mut ranked =
                self.profile.ochiai(&failing, &[self.baseline.passing(), fixed].concat());
            ranked.retain(|(at, _)| !self.profile.coverage.at_startup(*at));
            self.clues.weigh(&self.program, &mut ranked);
            ranked
        })
    }
}
