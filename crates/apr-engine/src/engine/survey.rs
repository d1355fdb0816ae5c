//! Taking coverage on a first image, proving that edits take effect, and choosing the path.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use apr_exec::{Candidate, File, Question, Start, Verdict, Worker, Workspace, in_parallel};
use apr_mutate::{Bare, Clues, Coverage, StatementId};

use super::Engine;
use crate::error::Error;
use crate::evaluate::{Evaluator, ImageWorker};
use crate::event::{Event, Listener};
use crate::executor::Executor;
use crate::files::other_language;
use crate::project::{PreparedProject, Profiler};
use crate::settings::Settings;
use crate::trial::Trial;

/// How many files are tried with a tripwire.
const TRIPWIRES: usize = 3;

pub(super) struct Survey<'a> {
    pub project: PreparedProject,
    workers: Vec<ImageWorker>,
    settings: &'a Settings,
    tell: Listener<'a>,
}

impl<'a> Survey<'a> {
    pub fn new(
        project: PreparedProject,
        workers: Vec<Worker>,
        settings: &'a Settings,
        tell: Listener<'a>,
    ) -> Self {
        Self {
            project,
            workers: workers.into_iter().map(ImageWorker::new).collect(),
            settings,
            tell,
        }
    }

    /// `start` is what [`take_coverage`](Self::take_coverage) has returned.
    pub fn finish(mut self, start: Start, workspace: Workspace) -> Result<Engine, Error> {
        let unmeasured = match &self.workers[0].image {
            Some(image) => image.unprobed().to_vec(),
            None => self.project.program.statements().collect(),
        };
        if self.settings.targets.is_empty() {
            self.project.set_aside_unreachable_targets(&unmeasured);
        }
        self.locate(&unmeasured).map_err(|error| match error {
            Error::NothingToEdit(_) | Error::NoEffect { .. } => {
                other_language(&self.settings.project.dir).map_or(error, Error::OtherLanguage)
            }
            error => error,
        })?;
        let project = Arc::new(self.project);
        let evaluators = self.workers.into_iter().map(|it| Evaluator::new(project.clone(), it));
        let start = if self.settings.plain { Start::Build } else { start };
        let mut engine = Engine { evaluators: evaluators.collect(), project, workspace, start };
        engine.choose_path(self.tell)?;
        Ok(engine)
    }

    /// Loads an image with no switches on every worker, and takes the profile, on top of any `kept`
    /// coverage. Returns the quickest start with which the tests behave as they do without the image.
    pub fn take_coverage(&mut self, kept: Option<Coverage>) -> Result<Start, Error> {
        let count = if self.settings.plain { 1 } else { self.workers.len() };
        self.load_first_image(count)?;
        let Self { project, workers, tell, .. } = self;
        let (start, reason) = match &mut workers[..count] {
            [ImageWorker { worker, image: Some(image), .. }, others @ ..] => {
                let profiler = Profiler::new(&project.program, &project.baseline, image, kept);
                let mut shared = &profiler;
                let helper = others.first_mut().filter(|it| it.image.is_some());
                let helper = helper.map(|it| (&mut it.worker, &mut shared as _));
                let reason = project.baseline.survey_with(worker, &mut &profiler, helper)?;
                project.profile = profiler.finish(&project.program);
                (project.baseline.start(), reason)
            }
            _ => (Start::Build, Some("the project does not work when instrumented".into())),
        };
        if let Some(reason) = reason {
            let path = match start {
                Start::Build => "taking the plain path, with a build for each candidate",
                Start::Command => "running the whole test command for each candidate",
                Start::Warm | Start::Fresh => "importing the project anew for each candidate",
            };
            tell(Event::Note(format!("{path}: {reason}")));
        }
        Ok(start)
    }

    /// Loads it on `count` workers. In a project of several languages, one that cannot be instrumented
    /// is left as it is, as when the build checks the style of a site's scripts.
    fn load_first_image(&mut self, count: usize) -> Result<(), Error> {
        let Self { project, workers, tell, .. } = self;
        let mut by_language = BTreeMap::<_, Vec<_>>::new();
        for at in project.program.statements() {
            let files = by_language.entry(project.program.language(at).name()).or_default();
            let file = Bare::from(project.program.location(at).path);
            files.extend(Some(file).filter(|file| files.last() != Some(file)));
        }
        let is_mixed = by_language.len() > 1;
        let left_out = by_language.into_iter().filter(|_| is_mixed);
        for (language, files) in [("", Vec::new())].into_iter().chain(left_out) {
            project.bare.clone_from(&files);
            let loaded = in_parallel(&mut workers[..count], |_, it| it.load(project, Vec::new()));
            project.bare = loaded.into_iter().collect::<Result<Vec<_>, _>>()?.swap_remove(0);
            if workers[0].image.is_some() {
                let whole = (!files.is_empty()).then(|| format!("the {language} code"));
                let parts = project.bare.iter().skip(files.len()).map(Bare::to_string);
                for code in whole.into_iter().chain(parts) {
                    let note = "does not build when instrumented, so it has no coverage";
                    tell(Event::Note(format!("{code} {note}")));
                }
                break;
            }
        }
        Ok(())
    }

    fn locate(&mut self, unmeasured: &[StatementId]) -> Result<(), Error> {
        self.require_effect()?;
        let PreparedProject { program, baseline, clues, test_sources, .. } = &mut self.project;
        let (dir, targets) =
            (self.workers[0].worker.project_dir(), baseline.names(&baseline.targets()));
        *clues = Clues::in_folder(program, dir, &targets, &baseline.failure_text())
            .with_tests_in(&std::mem::take(test_sources))
            .with_types(baseline.types_at_failure());
        self.project.suspects = self.project.rank_suspects(unmeasured);
        if self.project.suspects.quick.is_empty() {
            return Err(Error::NothingToEdit(format!(
                "the {} tests run no statement of the source files\n{}",
                if targets.is_empty() { "passing" } else { "failing" },
                self.project.baseline.output_tail()
            )));
        }
        if self.settings.uses_history && !targets.is_empty() {
            self.project.read_history(&self.settings.project.dir);
        }
        Ok(())
    }

    /// Any coverage proves that the tests run the copy's source. Without it, they must notice when
    /// every source file is broken.
    fn require_effect(&mut self) -> Result<(), Error> {
        let PreparedProject { program, baseline, profile, .. } = &self.project;
        if program.statements().any(|at| profile.coverage.is_reached(at)) {
            return Ok(());
        }
        let broken =
            program.files().iter().map(|it| File { path: &it.path, bytes: b")( broken\n" });
        let (broken, worker) = (Vec::from_iter(broken), &mut self.workers[0].worker);
        let verdict =
            worker.evaluate(baseline, &Candidate::new(&broken), Question::Both, &mut ())?;
        if verdict.safe == Some(true) && !verdict.moved_target {
            return Err(Error::NoEffect { output: baseline.output_tail().into() });
        }
        Ok(())
    }
}

impl Engine {
    /// Gives up the shortcuts that would not show an edit to the tests.
    fn choose_path(&mut self, tell: Listener) -> Result<(), Error> {
        if self.start < Start::Build && !self.do_tripwires_trip()? {
            let note =
                "each edit of a script needs a build: the tests do not import it from where it is";
            tell(Event::Note(note.into()));
            self.evaluators.iter_mut().for_each(|it| it.reloads_work = false);
            let PreparedProject { program, suspects, .. } = &*self.project;
            if !suspects.ranked().iter().any(|(at, _)| program.language(*at).has_switches()) {
                self.start = Start::Build;
            }
        }
        for Evaluator { worker, .. } in &mut self.evaluators {
            worker.image.take_if(|_| self.start == Start::Build);
            worker.build_times.clear();
        }
        Ok(())
    }

    /// Whether the tests notice an exit in each of a few scripts. They do not if a command copies the
    /// scripts before the tests import them.
    fn do_tripwires_trip(&mut self) -> Result<bool, Error> {
        let PreparedProject { program, suspects, .. } = &*self.project;
        let mut files = HashSet::new();
        let tripwires = suspects.quick.iter().filter_map(|&(at, _)| {
            let is_wanted =
                |edit: &_| !program.needs_switch(edit) && files.insert(program.location(at).path);
            program.tripwire(at).filter(is_wanted)
        });
        let evaluator = &mut self.evaluators[0];
        let trips = |verdict: Verdict| verdict.moved_target || verdict.safe == Some(false);
        for tripwire in tripwires.take(TRIPWIRES) {
            let [targets, all] =
                [Question::Progress, Question::Both].map(|it| Trial::asking(tripwire.clone(), it));
            // A test may reach a statement only when it runs alone. Then a build shows no more.
            if !trips(evaluator.evaluate(&targets)?)
                && !trips(evaluator.evaluate(&all)?)
                && trips(evaluator.evaluate_plainly(&all)?)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
