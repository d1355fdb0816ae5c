//! Finding the edits that a project's checker of types refuses, where an image would not show them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use apr_exec::Worker;
use apr_mutate::{Drafts, Edit, EditId, language_of};

use super::image::as_files;
use crate::error::Error;
use crate::project::PreparedProject;

/// What one worker has learnt from the [`Drafts`] that it has built.
#[derive(Default)]
pub(super) struct TypeCheck {
    asked: HashSet<EditId>,
    /// Whether the project's commands check the types of any file, once that is known.
    has_checker: Option<bool>,
    unchecked_files: HashSet<PathBuf>,
}

impl TypeCheck {
    /// Those of `edits` that are refused, each with the message. No edit is asked about twice.
    pub fn run(
        &mut self,
        project: &PreparedProject,
        worker: &mut Worker,
        edits: &[Edit],
    ) -> Result<BTreeMap<EditId, String>, Error> {
        let PreparedProject { program, baseline, .. } = project;
        let is_in = |edit: &Edit, has: &dyn Fn(&Path) -> bool| {
            edit.statements().any(|at| has(program.location(at).path))
        };
        let mut pending =
            Vec::from_iter(edits.iter().filter(|it| self.asked.insert(it.id())).cloned());
        pending.retain(|edit| !is_in(edit, &|path| self.unchecked_files.contains(path)));
        let mut invalid = BTreeMap::new();
        // A checker may stop at the first file that has an error.
        while self.has_checker != Some(false) {
            let drafts = Drafts::new(program, &pending);
            let paths = drafts.files().iter().map(|file| &file.path);
            if drafts.files().is_empty() {
                break;
            }
            let tests_too = paths
                .clone()
                .filter_map(|it| language_of(it))
                .any(|it| it.conventions().tests_check_types);
            let found =
                drafts.read(&worker.diagnose(baseline, &as_files(drafts.files()), tests_too)?);
            if found.checked.is_empty() && found.invalid.is_empty() {
                self.has_checker.get_or_insert(false);
                self.unchecked_files.extend(paths.cloned());
                break;
            }
            self.has_checker = Some(true);
            pending.retain(|it| {
                !found.invalid.contains_key(&it.id())
                    && !is_in(it, &|path| found.checked.contains(path))
            });
            invalid.extend(found.invalid);
        }
        Ok(invalid)
    }
}
