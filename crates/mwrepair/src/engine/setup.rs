//! Steps 1 to 3 of a run: the baseline, the proof that edits take effect, and coverage.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use apr_exec::{
    Baseline, Candidate, Confinement, File, Question, Start, Worker, Workspace, in_parallel,
};
use apr_mutate::{Bare, Clues, Program, SourceFile, StatementId};

use super::profile::{Profile, Profiler};
use super::{Bench, Engine};
use crate::sources::{Sources, other_language};
use crate::{Error, Event, Executor, SetAside, Settings, Trial, first_few};

/// How many files are tried with a tripwire.
const TRIPWIRES: usize = 3;

/// What every worker knows before the search.
pub(crate) struct Ground {
    pub program: Program,
    pub baseline: Baseline,
    pub confinement: Confinement,
    /// The statements to edit: those that run in a test, and those that run at start-up.
    pub suspects: [Vec<(StatementId, f64)>; 2],
    /// What the failure of the targets points to.
    pub clues: Clues,
    /// The failing tests that are not targets, though the user left none out.
    pub set_aside: Vec<SetAside>,
    /// The quickest start that candidates get.
    pub start: Start,
    pub(super) profile: Profile,
    /// Code that does not build when instrumented.
    pub(super) bare: Vec<Bare>,
    /// Whether an edit that needs no switch takes effect without a build.
    pub(super) reloads_work: bool,
}

/// What becomes of the tests that fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failures {
    /// They are the targets, and there must be one.
    Needed,
    /// They are the targets, if there are any.
    Welcome,
    Ignored,
}

impl Ground {
    pub fn lay(
        settings: &Settings,
        failures: Failures,
        tell: &(dyn Fn(Event) + Sync),
    ) -> Result<(Self, Vec<Bench>), Error> {
        let mut sources = Sources::find(settings)?;
        if !sources.borrowed.is_empty() {
            let paths = sources.borrowed.iter().map(|path| path.display());
            tell(Event::Note(format!(
                "left alone as vendored or generated, unless --source names it: {}",
                first_few(paths)
            )));
        }
        let mut project = settings.project.clone();
        project.left_out.extend(crate::out::own_paths(settings));
        let workspace = Workspace::open(project)?;
        tell(Event::Confined { confinement: workspace.confinement() });
        if workspace.confinement() != Confinement::Off && !workspace.notices_refusals() {
            let note = "on this machine, a test that fails only because of the sandbox cannot be told from others: check that the targets fail for you too";
            tell(Event::Note(note.into()));
        }
        let mut workers =
            (0..settings.jobs.get()).map(|_| workspace.worker()).collect::<Result<Vec<_>, _>>()?;
        tell(Event::Stage("running the tests"));
        let measure = |workers: &mut [Worker]| match failures {
            Failures::Ignored => Baseline::without_targets(workers),
            _ => Baseline::measure(workers, &settings.targets),
        };
        let mut measured = measure(&mut workers);
        if workers.len() > 1 && workspace.needs_one_worker() {
            let note = "using one worker: the tests take a fixed port or name in /tmp, which workers would share";
            tell(Event::Note(note.into()));
            workers.truncate(1);
            measured = measure(&mut workers);
        }
        let baseline = match measured {
            Err(apr_exec::Error::NoFailure { .. } | apr_exec::Error::OnlyRefused { .. })
                if failures == Failures::Welcome =>
            {
                Baseline::without_targets(&mut workers)?
            }
            measured => measured?,
        };
        if baseline.targets().is_empty() && baseline.passing().is_empty() {
            return Err(Error::NothingPasses { output: baseline.output_tail().into() });
        }
        sources.drop_test_code(settings, &baseline);
        let mut program = parse(&workspace, &sources, tell)?;
        let tests = sources.drop_test_programs(settings, &baseline, &program);
        for path in tests.iter().map(|path| path.display()) {
            tell(Event::Note(format!(
                "{path} is left alone as a test; `--source {path}` edits it"
            )));
        }
        if !tests.is_empty() {
            program = parse(&workspace, &sources, &|_| {})?;
        }
        if settings.sources.is_empty() {
            tell(Event::Note(format!("editing {}", crate::sources::summary(&program))));
        }

        tell(Event::Stage("measuring coverage"));
        let into_bench = |worker| Bench {
            worker,
            image: None,
            unswitchable: HashMap::new(),
            checks: HashMap::new(),
            disarming: Vec::new(),
            notices: HashMap::new(),
            builds: Vec::new(),
        };
        let mut benches: Vec<Bench> = workers.into_iter().map(into_bench).collect();
        let refused = baseline.refused().into_iter().map(|(test, refusal)| SetAside {
            test: baseline.names(&[test]).concat(),
            reason: format!("it may fail only because the sandbox refused it {refusal}"),
        });
        let set_aside = refused.collect();
        let mut ground = Self {
            profile: Profile::blank(&program, &baseline),
            program,
            baseline,
            confinement: workspace.confinement(),
            suspects: Default::default(),
            clues: Clues::default(),
            set_aside,
            start: Start::Build,
            bare: Vec::new(),
            reloads_work: true,
        };
        let surveyors = if settings.plain { 1 } else { benches.len() };
        ground.survey(&mut benches[..surveyors], tell)?;
        let unmeasured = match &benches[0].image {
            Some(image) => image.unprobed().to_vec(),
            None => ground.program.statements().collect(),
        };
        if settings.targets.is_empty() {
            let tests = ground.unreachable_targets(&unmeasured);
            let reason = "it runs none of the source, so no edit can fix it";
            let aside = |test| SetAside { test, reason: reason.into() };
            ground.set_aside.extend(ground.baseline.names(&tests).into_iter().map(aside));
            ground.baseline.set_aside(&tests);
        }
        ground.locate(&mut benches[0], unmeasured).map_err(|error| match error {
            Error::NothingToEdit(_) | Error::NoEffect { .. } => {
                other_language(&settings.project.dir).map_or(error, Error::OtherLanguage)
            }
            error => error,
        })?;
        if !settings.plain
            && ground.start < Start::Build
            && !ground.do_tripwires_trip(&mut benches[0])?
        {
            let note =
                "each edit of a script needs a build: the tests do not import it from where it is";
            tell(Event::Note(note.into()));
            ground.reloads_work = false;
        }
        let is_compiled = |(at, _): &(StatementId, f64)| ground.program.language(*at).is_compiled();
        let has_use_for_image =
            ground.reloads_work || ground.suspects.iter().flatten().any(is_compiled);
        if settings.plain || ground.start == Start::Build || !has_use_for_image {
            ground.start = Start::Build;
            benches.iter_mut().for_each(|bench| bench.image = None);
        }
        Ok((ground, benches))
    }

    /// Loads an image with no switches on every bench, and takes the profile on the first.
    fn survey(&mut self, benches: &mut [Bench], tell: &dyn Fn(Event)) -> Result<(), Error> {
        let loaded = in_parallel(benches, |_, bench| {
            let mut bare = Vec::new();
            bench
                .load(&self.program, &self.baseline, &self.profile, Vec::new(), &mut bare)
                .map(|()| bare)
        });
        self.bare = loaded.into_iter().collect::<Result<Vec<_>, _>>()?.swap_remove(0);
        for code in &self.bare {
            tell(Event::Note(format!(
                "{code} does not build when instrumented, so it has no coverage"
            )));
        }
        let Bench { worker, image: Some(image), .. } = &mut benches[0] else {
            tell(Event::Note(
                "taking the plain path, with a build for each candidate: the project does not work when instrumented".into(),
            ));
            return Ok(());
        };
        let mut profiler = Profiler::new(&self.program, &self.baseline, image);
        let slowed = self.baseline.survey(worker, &mut profiler)?;
        (self.profile, self.start) = (profiler.finish(&self.program), self.baseline.start());
        if let Some(reason) = slowed {
            let path = match self.start {
                Start::Build => "taking the plain path, with a build for each candidate",
                Start::Command => "running the whole test command for each candidate",
                Start::Warm | Start::Fresh => "importing the project anew for each candidate",
            };
            tell(Event::Note(format!("{path}: {reason}")));
        }
        Ok(())
    }

    /// Ranks the statements. A probe that fired proves that edits take effect; failing that, a
    /// copy with every source file broken has to.
    fn locate(&mut self, bench: &mut Bench, unmeasured: Vec<StatementId>) -> Result<(), Error> {
        self.suspects = self.profile.suspects(&self.program, &self.baseline);
        if !self.profile.has_hits(&self.program) {
            let broken = self
                .program
                .files()
                .iter()
                .map(|file| File { path: &file.path, bytes: b")( broken\n" });
            let broken: Vec<_> = broken.collect();
            let verdict = bench.worker.judge(
                &self.baseline,
                &Candidate::new(&broken),
                Question::Both,
                &mut (),
            )?;
            if verdict.is_some_and(|verdict| verdict.safe == Some(true) && !verdict.moved_target) {
                return Err(Error::NoEffect { output: self.baseline.output_tail().into() });
            }
        }
        // With no coverage, any statement may be the one.
        const UNMEASURED: f64 = 0.01;
        self.suspects[1].extend(unmeasured.into_iter().map(|at| (at, UNMEASURED)));
        let targets = self.baseline.names(&self.baseline.targets());
        let dir = bench.worker.project_dir();
        self.clues = Clues::in_folder(&self.program, dir, &targets, &self.baseline.failure_text());
        self.suspects.iter_mut().for_each(|ranked| self.clues.weigh(&self.program, ranked));
        if self.suspects[0].is_empty() {
            self.suspects.swap(0, 1); // where all are slow, none is
        }
        if self.suspects[0].is_empty() {
            return Err(Error::NothingToEdit(format!(
                "the {} tests run no statement of the source files\n{}",
                if targets.is_empty() { "passing" } else { "failing" },
                self.baseline.output_tail()
            )));
        }
        Ok(())
    }

    /// A build or the test command may copy scripts before the tests import them.
    fn do_tripwires_trip(&self, bench: &mut Bench) -> Result<bool, Error> {
        let mut files = HashSet::new();
        let tripwires =
            self.suspects[0].iter().filter_map(|(at, _)| Some((*at, self.program.tripwire(*at)?)));
        let tripwires = tripwires.filter(|(at, edit)| {
            !self.program.needs_switch(edit) && files.insert(self.program.location(*at).path)
        });
        for (_, tripwire) in tripwires.take(TRIPWIRES) {
            let found = Engine { ground: self, bench }
                .evaluate(&Trial::asking(tripwire, Question::Progress))?;
            if found.is_some_and(|found| !found.moved_target && found.safe != Some(false)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Reads the sources from the snapshot, so that they are what the tests ran.
fn parse(workspace: &Workspace, sources: &Sources, tell: &dyn Fn(Event)) -> Result<Program, Error> {
    let read = |path: &PathBuf| Ok(SourceFile::new(path, workspace.read(path)?));
    let files = sources.edited.iter().map(read).collect::<Result<_, Error>>()?;
    let context = Vec::from_iter(sources.context.iter().flat_map(read));
    let program = Program::with_context(files, &context)?;
    for skipped in program.skipped() {
        tell(Event::Note(format!("{} is left alone: {}", skipped.path.display(), skipped.reason)));
    }
    if program.statements().len() == 0 {
        return Err(Error::NothingToEdit(
            "the source files hold no statement, or are all test code".into(),
        ));
    }
    Ok(program)
}
