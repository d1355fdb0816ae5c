//! The half of `subjects.py` that needs the libraries. It prints one line of JSON for each result.
//!
//! ```text
//! subjects verdicts COUNT SEED JOBS DIR BUILD TEST SOURCE...
//! subjects diffs COUNT SEED JOBS DIR BUILD TEST SOURCE...
//! subjects bugs SHAPE,... SEED JOBS DIR BUILD TEST SOURCE...
//! subjects guess DIR
//! ```
//!
//! `BUILD` may be empty, and a `SOURCE` may be `--target=TEST` instead.
//! A bug's shape is its number of faults: `2` for two in different functions, `2f` for two in one.

use std::collections::HashSet;
use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use apr_engine::apr_exec::Project;
use apr_engine::apr_mutate::{Edit, Patch, Program, SourceFile, operators};
use apr_engine::{
    Engine, Event, Executor, PreparedProject, Question, Readiness, Settings, Trial, compare_paths,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [task, dir] = &arguments[..]
        && task == "guess"
    {
        let project = Project::guess(dir.as_ref()).ok_or("its commands cannot be guessed")?;
        println!("{}", json!({"build": project.build.unwrap_or_default(), "test": project.test}));
        return Ok(());
    }
    let [task, wanted, seed, jobs, dir, build, test, sources @ ..] = &arguments[..] else {
        return Err("run subjects.py instead".into());
    };
    let mut settings = Settings::new(dir, test);
    settings.project.build = Some(build.clone()).filter(|build| !build.is_empty());
    for source in sources {
        match source.strip_prefix("--target=") {
            Some(test) => settings.targets.push(test.into()),
            None => settings.sources.push(PathBuf::from(source)),
        }
    }
    (settings.jobs, settings.time_limit) = (jobs.parse()?, Duration::MAX);
    let rng = Xoshiro256PlusPlus::seed_from_u64(seed.parse()?);
    match task.as_str() {
        "verdicts" => verdicts(&settings, wanted.parse()?, rng),
        "diffs" => diffs(&settings, wanted.parse()?, rng),
        _ => bugs(settings, wanted, rng),
    }
}

fn verdicts(settings: &Settings, count: usize, rng: impl Rng) -> Result<()> {
    let tell = |event| {
        if let Event::Note(note) = event {
            eprintln!("{note}");
        }
    };
    for both in compare_paths(settings, count, 1, rng, &tell)? {
        let [fast, plain] = [&both.fast, &both.plain]
            .map(|it| json!({"builds": it.builds(), "fixes": it.fixes, "safe": it.safe}));
        let (edit, agrees) = (&both.edits[0], both.agrees());
        println!("{}", json!({"edit": edit, "fast": fast, "plain": plain, "agrees": agrees}));
    }
    Ok(())
}

/// A statement, an operator and one of its edits are each drawn evenly.
fn random_edits(project: &PreparedProject, rng: &mut impl Rng) -> impl Iterator<Item = Edit> {
    let operators = operators::all();
    (0..).filter_map(move |_| {
        let (place, _) = project.suspects.quick.choose(rng)?;
        operators.choose(rng)?.propose(&project.program, *place).choose(rng).cloned()
    })
}

fn print_patch(program: &Program, patch: &Patch, shape: &str) -> Result<()> {
    let edits = Vec::from_iter(patch.edits().iter().map(|edit| program.describe(edit)));
    let files = Vec::from_iter(program.apply(patch)?.into_iter().map(|file| file.path));
    let diff = String::from_utf8(program.diff(patch)?)?;
    println!("{}", json!({"shape": shape, "edit": edits.join("; "), "files": files, "diff": diff}));
    Ok(())
}

/// Random patches of one, two and three edits in turn.
fn diffs(settings: &Settings, count: usize, mut rng: impl Rng) -> Result<()> {
    let project = Engine::open(settings, &|_| {})?.project();
    let mut edits = random_edits(&project, &mut rng);
    for size in (1..=3).cycle().take(count) {
        let mut patch = Patch::default();
        edits.by_ref().take(size).for_each(|edit| patch.put(edit));
        print_patch(&project.program, &patch, &size.to_string())?;
    }
    Ok(())
}

/// How many random edits are tested, for the faults to be chosen from.
const DRAWS: usize = 2000;

/// A fault is a random edit that fails a test, and that one edit can undo.
fn bugs(mut settings: Settings, shapes: &str, mut rng: impl Rng) -> Result<()> {
    let mut engine = Engine::open(&settings, &|_| {})?;
    let (project, mut seen) = (engine.project(), HashSet::new());
    let program = &project.program;
    let edits = random_edits(&project, &mut rng).take(DRAWS).filter(|edit| seen.insert(edit.id()));
    let mut edits = Vec::from_iter(edits);
    let evaluator = &mut engine.evaluators()[0];
    evaluator.prepare(&edits)?;
    edits.retain(|edit| evaluator.readiness(edit) == Readiness::Ready);
    settings.plain = true;
    let mut plain = Engine::open(&settings, &|_| {})?;

    let function = |edit: &Edit| edit.statements().next().map(|at| program.function_body(at)[0]);
    for shape in shapes.split(',') {
        let (size, in_one_function) = (shape.trim_end_matches('f').parse()?, shape.ends_with('f'));
        let mut bug = Patch::default();
        while bug.len() < size {
            let fits = |edit: &Edit| {
                let is_placed = |own| (function(own) == function(edit)) == in_one_function;
                bug.is_apart_from(edit) && bug.edits().iter().all(is_placed)
            };
            let Some(edit) = edits.iter().position(fits).map(|position| edits.remove(position))
            else {
                bug =
                    Some(Patch::default()).filter(|_| !edits.is_empty()).ok_or("too few faults")?;
                continue;
            };
            if fails_a_test(&mut engine, edit.clone().into())? && can_be_undone(program, &edit)? {
                bug.push(edit)?;
            }
            if bug.len() == size && !fails_a_test(&mut plain, bug.clone())? {
                bug = Patch::default();
            }
        }
        print_patch(program, &bug, shape)?;
    }
    Ok(())
}

/// A test that never ends does not count.
fn fails_a_test(engine: &mut Engine, patch: Patch) -> Result<bool> {
    let verdict = engine.evaluators()[0].evaluate(&Trial::asking(patch, Question::Safety))?;
    Ok(verdict.builds() && verdict.safe == Some(false) && !verdict.cut_short)
}

/// Whether one edit of the faulty program, near the fault, gives the original but for its spacing.
fn can_be_undone(program: &Program, fault: &Edit) -> Result<bool> {
    const NEAR_LINES: usize = 6;
    let [faulty] = &program.apply(&fault.clone().into())?[..] else { return Ok(false) };
    let squeezed = |file: &SourceFile| {
        Vec::from_iter(file.bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace()))
    };
    let mut files = program.files().to_vec();
    let own =
        files.iter_mut().find(|file| file.path == faulty.path).ok_or("the file is unknown")?;
    let original = squeezed(&std::mem::replace(own, faulty.clone()));
    let lines = Vec::from_iter(fault.statements().map(|at| program.location(at).line));
    let broken = Program::parse(files)?;
    let near = broken.statements().filter(|at| {
        let place = broken.location(*at);
        place.path == faulty.path
            && lines.iter().any(|line| line.abs_diff(place.line) <= NEAR_LINES)
    });
    let operators = operators::all();
    for edit in
        near.flat_map(|at| Vec::from_iter(operators.iter().flat_map(|it| it.propose(&broken, at))))
    {
        if broken.apply(&edit.into())?.iter().any(|file| squeezed(file) == original) {
            return Ok(true);
        }
    }
    Ok(false)
}
