//! Building an instrumented program with its real compiler, and running it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use apr_mutate::{
    Activation, Bare, Blame, Change, Code, Edit, Instrumented, Patch, Program, SourceFile, Trace,
    operators,
};
use tempfile::TempDir;

use crate::support::*;

pub struct Build<'a> {
    program: &'a Program,
    folder: TempDir,
    pub board: PathBuf,
    pub instrumented: Instrumented,
}

impl<'a> Build<'a> {
    /// Writes the instrumented files, and the others of the project.
    pub fn new(program: &'a Program, switches: &[Edit], others: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let board = folder.path().join("a \"board\" é??-\\");
        let instrumented = Instrumented::new(program, &board, switches, &[]).unwrap();
        write(folder.path(), &files(others));
        write(folder.path(), program.files());
        write(folder.path(), instrumented.files());
        Self { program, folder, board, instrumented }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    fn shell(&self, command: &str) -> Output {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(self.path()).env_remove("CARGO_TARGET_DIR");
        shell.output().unwrap()
    }

    /// What broke the build, or `None` if it works.
    pub fn blame(&self, command: &str) -> Option<Blame> {
        let Output { status, stdout, stderr } = self.shell(command);
        let output = [stdout, stderr].concat();
        eprintln!("{}", String::from_utf8_lossy(&output));
        (!status.success()).then(|| self.instrumented.blame(&output))
    }

    /// Builds until nothing more is blamed, and returns the blame of each failed build.
    pub fn settle(&mut self, command: &str, switches: &[Edit]) -> Vec<Blame> {
        let (mut switches, mut bare, mut rounds) =
            (switches.to_vec(), Vec::<Bare>::new(), Vec::new());
        while let Some(blame) = self.blame(command) {
            assert!(blame != Blame::default() && rounds.len() < 10, "the build stays broken");
            switches.retain(|edit| !blame.switches.contains(&edit.id()));
            bare.extend(blame.bare.iter().cloned());
            self.instrumented =
                Instrumented::new(self.program, &self.board, &switches, &bare).unwrap();
            rounds.push(blame);
            let types = rounds.iter().flat_map(|blame| blame.types.clone()).collect();
            self.instrumented.use_types(self.program, &types);
            write(self.path(), self.program.files());
            write(self.path(), self.instrumented.files());
        }
        rounds
    }

    pub fn armed(&self, activation: &Activation) -> Vec<u8> {
        let mut board = vec![0xff; self.instrumented.board_len()];
        activation.write(&mut board, Some(20_000));
        board
    }

    /// The exit status, the output and the trace of one run.
    pub fn run(&self, command: &str, patch: &Patch) -> (Option<i32>, String, Trace) {
        let activation = self.instrumented.activate(self.program, patch).unwrap();
        fs::write(&self.board, self.armed(&activation)).unwrap();
        let Output { status, stdout, .. } = self.shell(&format!("ulimit -c 0; exec {command}"));
        let trace = self.instrumented.trace(&fs::read(&self.board).unwrap());
        (status.code(), String::from_utf8(stdout).unwrap(), trace)
    }

    /// Checks what each patch printed behind its switches against what its text prints.
    ///
    /// To keep that quick, the `n`th text goes into the folder `p{n}`, and `command` builds and runs
    /// those with the given numbers together. A few do not compile without the original beside them.
    pub fn assert_agrees(
        &self,
        switched: &[(Patch, String)],
        at_least: usize,
        command: impl Fn(&[usize]) -> String,
    ) {
        for (n, (patch, _)) in switched.iter().enumerate() {
            let path = Path::new(&format!("p{n}")).join(&self.program.files()[0].path);
            write(self.path(), &[SourceFile::new(path, applied(self.program, patch))]);
        }
        let mut numbers: Vec<_> = (0..switched.len()).collect();
        let plain = loop {
            let Output { status, stdout, stderr } = self.shell(&command(&numbers));
            if status.success() {
                break String::from_utf8(stdout).unwrap();
            }
            let (errors, count) = (String::from_utf8_lossy(&stderr), numbers.len());
            numbers.retain(|n| !errors.contains(&format!("p{n}/")));
            let is_few = numbers.len() < count && numbers.len() * 100 >= switched.len() * 95;
            assert!(is_few, "{errors}");
        };
        assert!(numbers.len() >= at_least, "only {} patches were compared", numbers.len());
        assert_eq!(plain.lines().count(), numbers.len());
        let compared = edits_of(&Vec::from_iter(numbers.iter().map(|&n| switched[n].0.clone())));
        // A new loop may well be endless wherever it can go.
        for operator in operators::all().into_iter().filter(|it| it.name() != "repeat") {
            let is_compared = compared.iter().any(|edit| edit.operator() == operator.name());
            let is_idle = |site| operator.propose(self.program, site).is_empty();
            assert!(is_compared || self.program.statements().all(is_idle), "{}", operator.name());
        }
        for (n, plain) in numbers.into_iter().zip(plain.lines()) {
            let (patch, switched) = &switched[n];
            let diff = self.program.diff(patch).unwrap();
            assert_eq!(switched.trim_end(), plain.trim_end(), "{}", String::from_utf8_lossy(&diff));
        }
    }

    /// Those of the patches that run without another build.
    pub fn runnable(&self, mut patches: Vec<Patch>) -> Vec<Patch> {
        patches.retain(|patch| self.instrumented.activate(self.program, patch).is_some());
        patches
    }
}

/// An edit that puts `code` before the statement that starts with `site`.
pub fn insertion(program: &Program, site: &str, code: &str) -> Edit {
    let site = find(program, site);
    let code = Code::parse(program.language(site), code).unwrap();
    Edit::new(program, "test", 1.0, [Change::InsertBefore(site, code)]).unwrap()
}

pub fn deletion(program: &Program, site: &str) -> Edit {
    Edit::new(program, "test", 1.0, [Change::Delete(find(program, site))]).unwrap()
}

pub fn edits_of(patches: &[Patch]) -> Vec<Edit> {
    patches.iter().flat_map(Patch::edits).cloned().collect()
}
