//! The half of `subjects.py` that needs the libraries. It prints one line of JSON for each result.
//!
//! ```text
//! subjects verdicts|faults|omissions COUNT SEED JOBS DIR BUILD TEST SOURCE...
//! ```

use std::collections::HashSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use apr_exec::{Baseline, Candidate, File, Question, Workspace};
use apr_mutate::{Edit, Patch, Program, SourceFile, language_of, operators};
use mwrepair::{Event, Settings, compare_paths};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [task, count, seed, jobs, dir, build, test, sources @ ..] = &arguments[..] else {
        return Err("run subjects.py instead".into());
    };
    let mut settings = Settings::new(dir, test);
    settings.project.build = Some(build.clone());
    settings.sources = sources.iter().map(PathBuf::from).collect();
    settings.jobs = jobs.parse()?;
    let (count, rng) = (count.parse()?, Xoshiro256PlusPlus::seed_from_u64(seed.parse()?));
    match task.as_str() {
        "verdicts" => verdicts(&settings, count, rng),
        _ => faults(&settings, count, task == "omissions", rng),
    }
}

fn verdicts(settings: &Settings, count: usize, rng: impl Rng) -> Result<()> {
    let tell = |event| {
        if let Event::Note(note) = event {
            eprintln!("{note}");
        }
    };
    for both in compare_paths(settings, count, 1, rng, &tell)? {
        let plain = both.plain.as_ref().map(|plain| plain.safe);
        let agrees = both.agrees();
        println!(
            "{}",
            json!({"edit": both.edits[0], "fast": both.fast.safe, "plain": plain, "agrees": agrees})
        );
    }
    Ok(())
}

/// Draws a statement, an operator and one of its edits, each evenly, until `count` will do.
/// An omission loses an `if`, in a way that no one edit undoes. Any other fault can be undone.
fn faults(settings: &Settings, count: usize, omits: bool, mut rng: impl Rng) -> Result<()> {
    let mut files = Vec::new();
    for source in &settings.sources {
        read_sources(&settings.project.dir, source, &mut files)?;
    }
    let program = Program::parse(files)?;
    let (mut places, mut operators) = (Vec::from_iter(program.statements()), operators::all());
    if omits {
        places.retain(|at| program.text(*at).starts_with(b"if "));
        operators.retain(|operator| ["delete", "prune", "clause"].contains(&operator.name()));
    }
    let mut seen = HashSet::new();
    let mut workers = [Workspace::open(settings.project.clone())?.worker()?];
    let baseline = Baseline::without_targets(&mut workers)?;
    let mut found = 0;
    while found < count {
        let place = *places.choose(&mut rng).ok_or("there is no statement")?;
        let edits =
            operators.choose(&mut rng).ok_or("there is no operator")?.propose(&program, place);
        let Some(edit) = edits.choose(&mut rng) else { continue };
        let patch = Patch::from(edit.clone());
        let [faulty] = &program.apply(&patch)?[..] else { continue };
        if !seen.insert(edit.id()) || can_be_undone(&program, edit, faulty)? == omits {
            continue;
        }
        let files = [File { path: &faulty.path, bytes: &faulty.bytes }];
        let verdict =
            workers[0].judge(&baseline, &Candidate::new(&files), Question::Safety, &mut ())?;
        if verdict.is_some_and(|verdict| verdict.safe == Some(false)) {
            let diff = String::from_utf8(program.diff(&patch)?)?;
            let function = program.function(place).map(|it| it.name);
            println!(
                "{}",
                json!({"edit": program.describe(edit), "diff": diff, "file": faulty.path, "function": function})
            );
            found += 1;
        }
    }
    Ok(())
}

/// Whether one edit of the faulty program, near the fault, gives the original but for its spacing.
fn can_be_undone(program: &Program, fault: &Edit, faulty: &SourceFile) -> Result<bool> {
    const NEAR_LINES: usize = 6;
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

fn read_sources(dir: &Path, path: &Path, files: &mut Vec<SourceFile>) -> Result<()> {
    if dir.join(path).is_dir() {
        for entry in fs::read_dir(dir.join(path))? {
            read_sources(dir, &path.join(entry?.file_name()), files)?;
        }
    } else if language_of(path).is_some() {
        files.push(SourceFile::new(path, fs::read(dir.join(path))?));
    }
    Ok(())
}
