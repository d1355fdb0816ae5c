//! Opening a project: the copies, the baseline and the source, and then the survey.

use std::collections::HashSet;
use std::path::PathBuf;

use apr_exec::{Baseline, Confinement, Limits, Worker, Workspace};
use apr_mutate::{Program, SourceFile, language_of};

use super::survey::Survey;
use super::{Engine, FailingTests};
use crate::error::Error;
use crate::event::{Event, Listener};
use crate::files::{Sources, data_folders, own_paths, summary, words_of};
use crate::listing::first_few;
use crate::project::PreparedProject;
use crate::settings::Settings;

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
        let workspace = open_workspace(settings, failing, tell)?;
        let set_up = SetUp { workspace, sources, settings, failing, tell };
        // Whoever asks for a repair says that something fails, and an endless loop may be just that.
        let may_guess = failing == FailingTests::Required
            && settings.project.limits.silence == Limits::default().silence;
        let mut guess = if may_guess { Guess::Allowed } else { Guess::No };
        match set_up.run(&mut guess) {
            engine if guess != Guess::Made => engine,
            Err(error) if error.is_stop() => Err(error),
            Ok(engine) if engine.project.do_all_targets_loop() => {
                let note = "the failing tests seem to loop for ever; if they are only slow, raise --test-timeout";
                tell(Event::Note(note.into()));
                Ok(engine)
            }
            in_doubt => {
                drop(in_doubt);
                set_up.run(&mut Guess::No)
            }
        }
    }
}

/// Whether a test may be taken for an endless loop before its time limit, or has been.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Guess {
    No,
    Allowed,
    Made,
}

struct SetUp<'a> {
    workspace: Workspace,
    sources: Sources,
    settings: &'a Settings,
    failing: FailingTests,
    tell: Listener<'a>,
}

impl SetUp<'_> {
    fn run(&self, guess: &mut Guess) -> Result<Engine, Error> {
        let Self { ref workspace, ref sources, settings, failing, tell } = *self;
        tell(Event::Stage("running the tests"));
        let (workers, baseline) = measure_baseline(workspace, settings, failing, guess, tell)?;
        let mut test_files = sources.edited.clone();
        let program = parse_without_tests(workspace, sources.clone(), settings, &baseline, tell)?;
        tell(Event::Stage("measuring coverage"));
        let kept = HashSet::<_>::from_iter(program.files().iter().map(|file| &file.path));
        test_files.retain(|path| !kept.contains(path));
        let named = words_of(&settings.project.test).filter(|path| language_of(path).is_none());
        test_files.extend(named.map(PathBuf::from));
        let project = PreparedProject::unmeasured(program, baseline, test_files);
        Survey::new(project, workers, settings, tell).run(workspace.clone())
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

fn measure_baseline(
    workspace: &Workspace,
    settings: &Settings,
    failing: FailingTests,
    guess: &mut Guess,
    tell: Listener,
) -> Result<(Vec<Worker>, Baseline), Error> {
    let workers = (0..settings.jobs.get()).map(|_| workspace.worker());
    let mut workers = workers.collect::<Result<Vec<_>, _>>()?;
    let mut measure = |workers: &mut [Worker]| match failing {
        FailingTests::Ignored => Baseline::without_targets(workers),
        _ if *guess != Guess::No => {
            let (measured, has_guessed) = Baseline::measure_hastily(workers, &settings.targets);
            *guess = if has_guessed { Guess::Made } else { Guess::Allowed };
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
