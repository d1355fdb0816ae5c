//! A mutation-testing score from `apr-mutate` and `apr-exec` alone: the share of changed operators
//! and deleted statements that a project's tests notice. All of them share one build.
//!
//! ```sh
//! cargo run --example mutation_score -- DIR 'BUILD COMMAND' 'TEST COMMAND' FILE...
//! ```

use apr_exec::{Baseline, Candidate, File, Monitor, Part, Project, Question, Start, Workspace};
use apr_mutate::operators::{Delete, Exchange};
use apr_mutate::{Activation, Edit, Instrumented, Operator, Program, SourceFile};

/// A loop that has begun this many iterations is taken to be endless.
const ITERATIONS: u64 = 10_000_000;

/// Turns on one mutant's switch before each test.
struct Switches<'a>(&'a Activation);

impl Monitor for Switches<'_> {
    fn write(&mut self, _: Part, board: &mut [u8]) {
        self.0.write(board, Some(ITERATIONS));
    }

    fn read(&mut self, _: Part, _: &[u8], _: bool) {}
}

fn as_files(sources: &[SourceFile]) -> Vec<File<'_>> {
    sources.iter().map(|source| File { path: &source.path, bytes: &source.bytes }).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [dir, build, test, paths @ ..] = &arguments[..] else {
        return Err("give a folder, its build and test commands, and the files to mutate".into());
    };
    let mut project = Project::new(dir, test);
    project.build = Some(build.clone());
    let workspace = Workspace::open(project)?;
    let mut worker = workspace.worker()?;
    let mut baseline = Baseline::without_targets(std::slice::from_mut(&mut worker))?;

    let read = |path: &String| workspace.read(path.as_ref()).map(|it| SourceFile::new(path, it));
    let program = Program::parse(paths.iter().map(read).collect::<Result<_, _>>()?)?;
    let propose = |at| [Exchange.propose(&program, at), Delete.propose(&program, at)].concat();
    let mut mutants: Vec<Edit> = program.statements().flat_map(propose).collect();

    // Build them all in, dropping those that the compiler refuses.
    let image = loop {
        let image = Instrumented::new(&program, worker.board_path(), &mutants, &[])?;
        let loaded =
            worker.load(&baseline, &as_files(image.files()), image.board_len(), &mut ())?;
        let refused = image.blame(&loaded.output).switches;
        match (refused.is_empty(), loaded.works) {
            (true, true) => break image,
            (true, false) => return Err(String::from_utf8_lossy(&loaded.output).into()),
            (false, _) => mutants.retain(|mutant| !refused.contains(&mutant.id())),
        }
    };
    baseline.survey(&mut worker, &mut ())?;
    if baseline.start() == Start::Build {
        return Err("the tests behave differently once the source is instrumented".into());
    }

    let (mut killed, mut tried) = (0, 0);
    for mutant in mutants {
        let Some(activation) = image.activate(&program, &mutant.clone().into()) else { continue };
        let files = as_files(&activation.files);
        let mut candidate = Candidate::new(&files);
        candidate.start = Start::Fresh;
        let monitor = &mut Switches(&activation);
        let verdict = worker.judge(&baseline, &candidate, Question::Safety, monitor)?;
        tried += 1;
        if verdict.is_some_and(|verdict| verdict.safe == Some(true)) {
            println!("survived: {}", program.describe(&mutant));
        } else {
            killed += 1;
        }
    }
    println!("the tests notice {killed} of {tried} mutants");
    Ok(())
}
