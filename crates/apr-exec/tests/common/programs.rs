use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Compiles C into `output`.
pub fn compile(source: &str, options: &[&str], output: &Path) {
    let file = output.with_extension("c");
    fs::write(&file, source).unwrap();
    let built = Command::new("cc").arg("-w").arg(file).args(options).arg("-o").arg(output).status();
    assert!(built.unwrap().success());
}

/// A library in `dir` that, once preloaded, makes this machine seem another.
pub fn other_machine(dir: &Path) -> PathBuf {
    let library = dir.join("other_machine.so");
    compile(include_str!("../fixtures/other_machine.c"), &["-shared", "-fPIC", "-ldl"], &library);
    library
}

/// Runs the tests of `program`, which must all pass, and returns what it printed.
pub fn passes(program: &mut Command) -> String {
    let output = program.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && !text.contains(" 0 passed"), "{program:?}\n{text}");
    text
}

/// For a test that needs other variables than the rest. It runs the test again in a process that
/// `prepare` has set up with a new folder, and returns that folder only there.
pub fn in_own_process(parent: &Path, prepare: impl FnOnce(&mut Command, &Path)) -> Option<PathBuf> {
    const FOLDER: &str = "APR_EXEC_TEST_FOLDER";
    if let Some(folder) = std::env::var_os(FOLDER) {
        return Some(folder.into());
    }
    let folder = tempfile::tempdir_in(parent).unwrap();
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", "--include-ignored", std::thread::current().name().unwrap()]);
    prepare(again.env(FOLDER, folder.path()), folder.path());
    passes(&mut again);
    None
}
