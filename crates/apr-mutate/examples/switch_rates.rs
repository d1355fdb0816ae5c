//! Measures how much of a real project runs behind switches.
//!
//! ```text
//! switch_rates DIR BUILD TEST EDITS ALONE SOURCE...
//! ```
//!
//! It instruments the `SOURCE` paths in `DIR`, and draws `EDITS` edits at statements that the tests
//! reach. It builds them all behind switches, and runs the tests with every switch off. Then it
//! builds up to `ALONE` of the switched edits, and as many of the others, one at a time. No edit is
//! ever run, but the files in `DIR` are overwritten until it ends: give it a copy.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use apr_mutate::{
    Activation, Bare, Edit, Instrumented, Program, SourceFile, StatementId, language_of, operators,
};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

struct Subject {
    program: Program,
    build: String,
    test: String,
    board: PathBuf,
    bare: Vec<Bare>,
    invalid: usize,
}

fn main() -> Outcome {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [folder, build, test, edits, alone, sources @ ..] = &arguments[..] else {
        return Err("usage: switch_rates DIR BUILD TEST EDITS ALONE SOURCE...".into());
    };
    env::set_current_dir(folder)?;
    let (files, context): (_, Vec<_>) = read(Path::new("."))?.into_iter().partition(|file| {
        sources.iter().any(|source| file.path.starts_with(source))
            && language_of(&file.path).is_some_and(|language| !language.is_test_file(&file.path))
    });
    let program = Program::with_context(files, &context)?;
    let scratch = tempfile::tempdir()?;
    let (build, test, board) = (build.clone(), test.clone(), scratch.path().join("board"));
    let mut subject = Subject { program, build, test, board, bare: Vec::new(), invalid: 0 };
    let outcome = subject.measure(edits.parse()?, alone.parse()?);
    write(subject.program.files())?;
    outcome
}

impl Subject {
    fn measure(&mut self, count: usize, alone: usize) -> Outcome {
        self.list_functions();
        let (probed, _) = self.build_switched(Vec::new())?;
        let reached = self.run_tests(&probed)?;
        let (all, unprobed) = (self.program.statements().len(), probed.unprobed().len());
        println!(
            "statements: {all}, of which {} are reached and {unprobed} have no probe",
            reached.len()
        );

        let edits = self.draw(&reached, count);
        let (switched, builds) = self.build_switched(edits.clone())?;
        self.run_tests(&switched)?;
        println!("with every switch off, the tests pass");
        let (with, without): (Vec<_>, Vec<_>) =
            edits.iter().partition(|edit| switched.has_switch(edit.id()));
        println!(
            "edits: {} switched in {builds} builds, {} not ({} blamed as invalid)",
            with.len(),
            without.len(),
            self.invalid
        );

        for edit in &without {
            eprintln!("no switch: {} {}", edit.operator(), self.program.describe(edit));
        }

        let with = self.estimate_compiling("switched", &with, alone)?;
        let without = self.estimate_compiling("other", &without, alone)?;
        println!(
            "of the edits that compile alone, {:.1}% run behind a switch",
            100.0 * with / (with + without)
        );
        Ok(())
    }

    /// Prints the lines of each function that has an edit.
    fn list_functions(&self) {
        let (program, operators) = (&self.program, operators::all());
        let mut listed = BTreeSet::new();
        for id in program.statements() {
            let Some(function) = program.function(id) else { continue };
            let (path, lines) = (program.location(id).path, function.lines);
            if !listed.contains(&(path, lines.start))
                && operators.iter().any(|operator| !operator.propose(program, id).is_empty())
            {
                listed.insert((path, lines.start));
                println!("function {} {} {}", lines.start, lines.end - 1, path.display());
            }
        }
    }

    /// Draws a statement, then an operator, then one of its edits, each uniformly.
    fn draw(&self, sites: &[StatementId], count: usize) -> Vec<Edit> {
        let (mut rng, operators) = (Xoshiro256PlusPlus::seed_from_u64(1), operators::all());
        let mut draw = || {
            let (site, operator) = (*sites.choose(&mut rng)?, operators.choose(&mut rng)?);
            operator.propose(&self.program, site).choose(&mut rng).cloned()
        };
        let mut seen = BTreeSet::new();
        (0..20 * count)
            .filter_map(|_| draw())
            .filter(|edit| seen.insert(edit.id()))
            .take(count)
            .collect()
    }

    /// The instrumented program with as many switches as will build, and how many builds that took.
    fn build_switched(&mut self, mut edits: Vec<Edit>) -> Outcome<(Instrumented, usize)> {
        let mut types = BTreeMap::new();
        for builds in 1..=30 {
            let mut instrumented =
                Instrumented::new(&self.program, &self.board, &edits, &self.bare)?;
            instrumented.use_types(&self.program, &types);
            self.install(instrumented.files())?;
            let Err(output) = shell(&self.build)? else { return Ok((instrumented, builds)) };
            let blame = instrumented.blame(&output);
            eprintln!("build {builds}: {} switches blamed", blame.switches.len());
            self.invalid += blame.invalid.len();
            edits.retain(|edit| blame.switches.binary_search(&edit.id()).is_err());
            if !blame.types.is_empty() {
                types.extend(blame.types);
            } else if blame.switches.is_empty() && blame.bare.is_empty() {
                return Err(String::from_utf8_lossy(&output).into());
            } else if blame.switches.is_empty() {
                blame.bare.iter().for_each(|bare| println!("left bare: {bare}"));
                self.bare.extend(blame.bare);
            }
        }
        Err("the build still fails".into())
    }

    /// The statements that the tests reach, if they pass with every switch off.
    fn run_tests(&self, instrumented: &Instrumented) -> Outcome<Vec<StatementId>> {
        let mut board = vec![0; instrumented.board_len()];
        Activation::default().write(&mut board, None);
        fs::write(&self.board, board)?;
        shell(&self.test)?.map_err(|output| String::from_utf8_lossy(&output).into_owned())?;
        Ok(instrumented.trace(&fs::read(&self.board)?).hits)
    }

    /// How many of the edits compile alone, judging by the first `sample`.
    fn estimate_compiling(&self, name: &str, edits: &[&Edit], sample: usize) -> Outcome<f64> {
        let (sample, mut compiling) = (&edits[..sample.min(edits.len())], 0);
        for &edit in sample {
            self.install(&self.program.apply(&edit.clone().into())?)?;
            let compiles = shell(&self.build)?.is_ok();
            compiling += usize::from(compiles);
            eprintln!("{name}, compiles alone: {compiles}: {}", self.program.describe(edit));
        }
        println!("{name} edits that compile alone: {compiling} of {} tried", sample.len());
        Ok((edits.len() * compiling) as f64 / sample.len().max(1) as f64)
    }

    /// Makes the files on disk the originals, but for `changed`.
    fn install(&self, changed: &[SourceFile]) -> Outcome {
        let all = self.program.files().iter().chain(changed);
        let latest: BTreeMap<_, _> = all.map(|file| (&file.path, file)).collect();
        write(latest.into_values())
    }
}

fn read(folder: &Path) -> Outcome<Vec<SourceFile>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() && !path.is_symlink() && !path.ends_with("target") {
            files.extend(read(&path)?);
        } else if language_of(&path).is_some() {
            files.push(SourceFile::new(path.strip_prefix(".")?, fs::read(&path)?));
        }
    }
    Ok(files)
}

/// Leaves alone the files that are already right, so that they are not rebuilt.
fn write<'a>(files: impl IntoIterator<Item = &'a SourceFile>) -> Outcome {
    for file in files {
        if fs::read(&file.path)? != file.bytes {
            fs::write(&file.path, &file.bytes)?;
        }
    }
    Ok(())
}

/// If the command fails, what it printed.
fn shell(command: &str) -> Outcome<Result<(), Vec<u8>>> {
    let output = Command::new("sh").args(["-c", command]).env("MAKEFLAGS", "-k").output()?;
    Ok(if output.status.success() { Ok(()) } else { Err([output.stdout, output.stderr].concat()) })
}
