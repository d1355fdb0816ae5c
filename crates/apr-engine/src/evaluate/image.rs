//! Building the instrumented program, without whatever the compiler refuses.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use apr_exec::{File, Worker};
use apr_mutate::{Activation, Bare, Edit, EditId, Instrumented, Patch, SourceFile};

use super::type_check::TypeCheck;
use super::watch::Watch;
use crate::error::Error;
use crate::executor::Readiness;
use crate::project::PreparedProject;

/// A worker, and the image that it holds.
pub(crate) struct ImageWorker {
    pub worker: Worker,
    /// With none, every candidate gets a build of its own.
    pub image: Option<Instrumented>,
    /// How long each attempt at an image took.
    pub build_times: Vec<Duration>,
    /// Edits that can have no switch, and what they need instead.
    pub(super) unswitchable: HashMap<EditId, Readiness>,
    /// What the compiler said of those that are invalid.
    pub(super) errors: HashMap<EditId, String>,
    /// What it has told of the types that switches must spell.
    types: BTreeMap<String, String>,
    type_check: TypeCheck,
}

impl ImageWorker {
    pub fn new(worker: Worker) -> Self {
        let (build_times, unswitchable, errors, types, type_check) = Default::default();
        Self { worker, image: None, build_times, unswitchable, errors, types, type_check }
    }

    /// Loads an image with as many of `switches` as will build, or none if nothing helps. Returns
    /// the code that does not build even with no switch.
    pub fn load(
        &mut self,
        project: &PreparedProject,
        mut switches: Vec<Edit>,
    ) -> Result<Vec<Bare>, Error> {
        let PreparedProject { program, baseline, profile, .. } = project;
        let (unedited, no_patch) = (Activation::default(), Patch::default());
        let mut bare = project.bare.clone();
        // Only the image that takes coverage, and so finds the suspects, has a use for that.
        let mut traces_macros = project.suspects.quick.is_empty();
        self.image = None;
        loop {
            let mut image = Instrumented::new(program, self.worker.board_path(), &switches, &bare)?;
            image.use_types(program, &self.types);
            traces_macros = traces_macros && image.trace_macros(program);
            let refused = switches.extract_if(.., |edit| !image.has_switch(edit.id()));
            let left_over: HashSet<_> = image.left_over().iter().collect();
            let refused = refused.filter(|edit| !left_over.contains(&edit.id()));
            self.unswitchable.extend(refused.map(|edit| (edit.id(), Readiness::NeedsBuild)));
            for &(edit, error) in image.invalid() {
                self.unswitchable.insert(edit, Readiness::Invalid);
                self.errors.insert(edit, format!("the edit has {error}"));
            }
            let ill_typed = self.type_check.run(project, &mut self.worker, &switches)?;
            if !ill_typed.is_empty() {
                switches.retain(|edit| !ill_typed.contains_key(&edit.id()));
                self.unswitchable.extend(ill_typed.keys().map(|id| (*id, Readiness::Invalid)));
                self.errors.extend(ill_typed);
                continue;
            }

            let mut watch = Watch::new(profile, &image, &unedited, &no_patch, true);
            let (files, started) = (as_files(image.files()), Instant::now());
            let loaded = self.worker.load(baseline, &files, image.board_len(), &mut watch)?;
            self.build_times.push(started.elapsed());

            let mut blame = image.blame(&loaded.output);
            blame.bare.retain(|code| !bare.contains(code));
            let known = self.types.len();
            self.types.append(&mut blame.types);
            if !blame.switches.is_empty() || self.types.len() > known {
                self.unswitchable
                    .extend(blame.switches.iter().map(|id| (*id, Readiness::Doubtful)));
                self.unswitchable.extend(blame.invalid.iter().map(|id| (*id, Readiness::Invalid)));
                self.errors.extend(blame.messages);
                switches.retain(|edit| !self.unswitchable.contains_key(&edit.id()));
            } else if loaded.works {
                self.image = Some(image);
                return Ok(bare);
            } else if traces_macros {
                traces_macros = false;
            } else if let [only] = &switches[..] {
                self.unswitchable.insert(only.id(), Readiness::Doubtful);
                switches.clear();
            } else if !switches.is_empty() {
                // The linker names no line, so the faulty switch is found by halving.
                switches.truncate(switches.len() / 2);
            } else if !blame.bare.is_empty() {
                bare.append(&mut blame.bare);
            } else {
                return Ok(bare);
            }
        }
    }
}

pub(crate) fn as_files(sources: &[SourceFile]) -> Vec<File<'_>> {
    sources.iter().map(|source| File { path: &source.path, bytes: &source.bytes }).collect()
}
