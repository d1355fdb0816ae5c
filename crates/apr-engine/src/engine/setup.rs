//! Opening a project: the copies, the baseline and the source, and then the survey.

use std::collections::HashSet;
use std::path::PathBuf;

use apr_exec::{Baseline, Confinement, Start, Worker, Workspace};
use apr_mutate::{Program, SourceFile, language_of, may_hold_tests};

use super::cache::{Cache, KeptSetUp};
use super::survey::Survey;
use super::{Engine, FailingTests};
use crate::error::Error;
use crate::event::{Event, Listener};
use crate::files::{Sources, data_folders, own_paths, summary, words_of};
use crate::listing::first_few;
use crate::project::PreparedProject;
use crate::settings::Settings;

/// How many files are searched for the code of the targets.
const MOST_TEST_FILES: usize = 16;

impl Engine {
    /// Opens the project within whatever deadline is set.
    pub(crate) fn set_up(
        settings: &Settings,
        failing: FailingTests,
        tell: Listener,
    ) -> Result<Self, Error> {
        let sources = Sources::find(settings)?;
        if !sources.vendored.is_empty() {
            let paths = first_few(sources.vendored.iter().map(|path| path.display()));
            tell(Event::Note(format!(
                "left alone as vendored or generated, unless --source names it: {paths}"
            )));
        }
        // A build would take most of the time again, so only the set-up of scripts is kept.
        let is_script = |path: &PathBuf| language_of(path).is_some_and(|it| !it.has_switches());
        let may_keep = failing != FailingTests::Ignored && sources.edited.iter().any(is_script);
        let cache = if may_keep { Cache::open(settings)? } else { None };
        let workspace = open_workspace(settings, failing, tell)?;
        let set_up = SetUp { workspace, sources, settings, failing, cache, tell };
        match set_up.recall() {
            Ok(Some(engine)) => return Ok(engine),
            Err(error) if error.is_stop() => return Err(error),
            // If the fault is real, it shows again.
            _ => {}
        }
        // Whoever asks for a repair says that something fails, and an endless loop may be just that.
        let may_guess = failing == FailingTests::Required && settings.guesses_endless_loops;
        let mut has_guessed = false;
        match set_up.run(may_guess.then_some(&mut has_guessed)) {
            engine if !has_guessed => engine,
            Err(error) if error.is_stop() => Err(error),
            Ok(engine) if engine.project.do_all_targets_loop() => {
                let note = "the failing tests seem to loop for ever; if they are only slow, give --test-timeout";
                tell(Event::Note(note.into()));
                Ok(engine)
            }
            in_doubt => {
                drop(in_doubt);
                set_up.run(None)
            }
        }
    }
}

struct SetUp<'a> {
    workspace: Workspace,
    sources: Sources,
    settings: &'a Settings,
    failing: FailingTests,
    cache: Option<Cache>,
    tell: Listener<'a>,
}

impl SetUp<'_> {
    /// With `has_guessed`, a test may be taken for an endless loop early, and that is noted there.
    fn run(&self, has_guessed: Option<&mut bool>) -> Result<Engine, Error> {
        let Self { ref workspace, settings, failing, tell, .. } = *self;
        tell(Event::Stage("running the tests"));
        let (workers, baseline) =
            measure_baseline(workspace, settings, failing, has_guessed, tell)?;
        let mut survey = Survey::new(self.read_source(baseline)?, workers, settings, tell);
        tell(Event::Stage("measuring coverage"));
        let start = survey.take_coverage(None)?;
        let PreparedProject { baseline, profile, .. } = &mut survey.project;
        if let Some((cache, baseline)) = self.cache.as_ref().zip(baseline.to_keep()) {
            let _ = cache.write(&KeptSetUp { baseline, coverage: profile.coverage.clone() });
        }
        survey.finish(start, workspace.clone())
    }

    /// The engine from a kept set-up, if there is one and the targets still do as it says.
    fn recall(&self) -> Result<Option<Engine>, Error> {
        let Self { ref workspace, settings, tell, .. } = *self;
        let Some((cache, kept)) = self.cache.as_ref().and_then(|it| Some((it, it.read()?))) else {
            return Ok(None);
        };
        let mut workers = new_workers(workspace, settings)?;
        let Some(baseline) = Baseline::recall(&mut workers, &settings.targets, &kept.baseline)?
        else {
            return Ok(None);
        };
        let targets = baseline.targets();
        let mut survey = Survey::new(self.read_source(baseline)?, workers, settings, tell);
        let start = survey.take_coverage(Some(kept.coverage))?;
        let baseline = &survey.project.baseline;
        let is_alone = |target: &_| !baseline.needs_others(*target);
        if start != Start::Warm || baseline.targets() != targets || !targets.iter().all(is_alone) {
            return Ok(None);
        }
        tell(Event::Note("nothing has changed since the last run, so its set-up is used".into()));
        survey.project.recalled_from = Some(cache.path.clone());
        survey.finish(start, workspace.clone()).map(Some)
    }

    fn read_source(&self, baseline: Baseline) -> Result<PreparedProject, Error> {
        let Self { ref workspace, ref sources, settings, tell, .. } = *self;
        let mut test_files = sources.edited.clone();
        let program = parse_without_tests(workspace, sources.clone(), settings, &baseline, tell)?;
        let kept = HashSet::<_>::from_iter(program.files().iter().map(|file| &file.path));
        test_files.retain(|path| !kept.contains(path));
        let named = words_of(&settings.project.test).filter(|path| language_of(path).is_none());
        test_files.extend(named.map(PathBuf::from));
        let (targets, failure) = (baseline.names(&baseline.targets()), baseline.failure_text());
        let holders = sources.tests.iter().chain(&test_files);
        let holders = holders.filter(|path| may_hold_tests(path, &targets, &failure));
        let read = |path: &PathBuf| Some(SourceFile::new(path, workspace.read(path).ok()?));
        let test_sources = holders.filter_map(read).take(MOST_TEST_FILES).collect();
        Ok(PreparedProject::unmeasured(program, baseline, test_files, test_sources))
    }
}

fn open_workspace(
    settings: &Settings,
    failing: FailingTests,
    tell: Listener,
) -> Result<Workspace, Error> {
    let mut project = settings.project.clone();
    project.left_out.extend(own_paths(settings));
    // A build may write into such a folder, and so may a diff that a general engine is to check.
    if project.build.is_none() && failing != FailingTests::Allowed {
        project.data.extend(data_folders(&project.dir));
    }
    let workspace = Workspace::open(project)?;
    tell(Event::Confined { confinement: workspace.confinement() });
    if workspace.confinement() != Confinement::Off && !workspace.notices_refusals() {
        let note = "on this machine, a test that fails only because of the sandbox cannot be told from others: check that the targets fail for you too";
        tell(Event::Note(note.into()));
    }
    Ok(workspace)
}

fn new_workers(workspace: &Workspace, settings: &Settings) -> Result<Vec<Worker>, Error> {
    Ok((0..settings.jobs.get()).map(|_| workspace.worker()).collect::<Result<_, _>>()?)
}

fn measure_baseline(
    workspace: &Workspace,
    settings: &Settings,
    failing: FailingTests,
    mut has_guessed: Option<&mut bool>,
    tell: Listener,
) -> Result<(Vec<Worker>, Baseline), Error> {
    let mut workers = new_workers(workspace, settings)?;
    let mut measure = |workers: &mut [Worker]| match failing {
        FailingTests::Ignored => Baseline::without_targets(workers),
        _ if let Some(has_guessed) = &mut has_guessed => {
            let measured;
            (measured, **has_guessed) = Baseline::measure_hastily(workers, &settings.targets);
            measured
        }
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
            if failing == FailingTests::Allowed =>
        {
            Baseline::without_targets(&mut workers)?
        }
        measured => measured?,
    };
    if baseline.targets().is_empty() && baseline.passing().is_empty() {
        return Err(Error::NothingPasses { output: baseline.output_tail().into() });
    }
    Ok((workers, baseline))
}

fn parse_without_tests(
    workspace: &Workspace,
    mut sources: Sources,
    settings: &Settings,
    baseline: &Baseline,
    tell: Listener,
) -> Result<Program, Error> {
    sources.drop_test_code(settings, baseline);
    let mut program = parse(workspace, &sources, tell)?;
    let tests = sources.drop_test_programs(settings, baseline, &program);
    for path in tests.iter().map(|path| path.display()) {
        tell(Event::Note(format!("{path} is left alone as a test; `--source {path}` edits it")));
    }
    if !tests.is_empty() {
        program = parse(workspace, &sources, &|_| {})?;
    }
    if settings.sources.is_empty() {
        tell(Event::Note(format!("editing {}", summary(&program))));
    }
    Ok(program)
}

/// Reads the sources from the snapshot, so that they are what the tests ran.
fn parse(workspace: &Workspace, sources: &Sources, tell: Listener) -> Result<Program, Error> {
    let read = |path: &PathBuf| Ok(SourceFile::new(path, workspace.read(path)?));
    let files = sources.edited.iter().map(read).collect::<Result<_, Error>>()?;
    let context = Vec::from_iter(sources.context.iter().flat_map(read));
    let program = Program::with_context(files, &context)?;
    for skipped in program.skipped() {
        tell(Event::Note(format!("{} is left alone: {}", skipped.path.display(), skipped.reason)));
    }
    if program.statements().len() + program.definitions().len() == 0 {
        let cause = "the source files hold no statement, or are all test code";
        return Err(Error::NothingToEdit(cause.into()));
    }
    Ok(program)
}
