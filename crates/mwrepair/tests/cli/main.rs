//! The program, as a user runs it.

mod check;
mod failures;
mod files;
mod honesty;
mod landscape;
mod mixed;
mod model;
mod page;
mod pool;
#[path = "../../../apr-exec/tests/common/processes.rs"]
mod processes;
mod quick_start;
mod repair;
mod resume;
#[path = "../../../apr-engine/tests/model/scripted.rs"]
mod scripted;
mod slurm;
mod suggestions;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

const BUILD: &str = "--build=cc -o run test_max.c max.c";
const MAX: &str = "int max(int a, int b)\n{\n    if (a < b)\n        return a;\n    return b;\n}\n";
const TEST_MAX: &str = r#"#include <stdio.h>
int max(int, int);
int main(void) {
    printf("%s: equal\n", max(2, 2) == 2 ? "PASS" : "FAIL");
    printf("%s: larger\n", max(1, 2) == 2 && max(4, 3) == WANTED ? "PASS" : "FAIL");
    return 0;
}
"#;

struct Project {
    dir: PathBuf,
    temp: PathBuf,
    _outer: tempfile::TempDir,
}

struct Outcome {
    status: Option<i32>,
    patch: String,
    messages: String,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let outer = tempfile::tempdir().unwrap();
        let (dir, temp) = (outer.path().join("my prójèct"), outer.path().join("temp"));
        fs::create_dir(&temp).unwrap();
        for (path, text) in files {
            fs::create_dir_all(dir.join(path).parent().unwrap()).unwrap();
            fs::write(dir.join(path), text).unwrap();
        }
        Self { dir, temp, _outer: outer }
    }

    /// `max` returns the smaller value. It can be repaired only if `wanted` is 4.
    fn max(wanted: i32) -> Self {
        Self::new(&[
            ("max.c", MAX),
            ("test_max.c", &TEST_MAX.replace("WANTED", &wanted.to_string())),
        ])
    }

    fn copy_of(folder: &str) -> Self {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder);
        let files = contents(&source);
        Self::new(&Vec::from_iter(
            files.iter().map(|(path, bytes)| (path.as_str(), str::from_utf8(bytes).unwrap())),
        ))
    }

    /// Some C with a bug, and some 3,000 edits.
    fn text() -> Self {
        let project = Self::copy_of("crates/apr-engine/tests/fixtures/c");
        project.write("mwrepair.toml", "build = 'cc -o run *.c'\ntest = './run'");
        project
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.dir.join(path), text).unwrap();
    }

    fn out(&self) -> PathBuf {
        self.dir.join("mwrepair.out")
    }

    fn cache(&self) -> PathBuf {
        self.dir.with_file_name("cache")
    }

    fn command(&self, words: &str, flags: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mwrepair"));
        command.args(words.split(' ')).arg(&self.dir).args(flags).env("TMPDIR", &self.temp);
        command.env("XDG_CACHE_HOME", self.cache());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn start(&self, flags: &[&str]) -> Child {
        self.command("repair", flags).spawn().unwrap()
    }

    fn run(&self, words: &str, flags: &[&str]) -> Outcome {
        finish(self.command(words, flags).spawn().unwrap())
    }

    fn pool(&self, word: &str, flags: &[&str]) -> Value {
        self.run(&format!("pool {word} --json"), flags).json()
    }

    /// Every whole record of every journal, by file.
    fn journals(&self) -> BTreeMap<PathBuf, Vec<Value>> {
        let paths = fs::read_dir(self.out().join("shards"))
            .into_iter()
            .flatten()
            .map(|it| it.unwrap().path());
        let records = |path: PathBuf| {
            let text = String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned();
            let lines = text.split_inclusive('\n').skip(2).filter(|line| line.ends_with('\n'));
            Some((path, lines.map(|line| serde_json::from_str(line).unwrap()).collect()))
        };
        paths.filter_map(records).collect()
    }

    fn records(&self) -> Vec<Value> {
        self.journals().into_values().flatten().collect()
    }

    fn repair(&self, flags: &[&str]) -> Outcome {
        let before = contents(&self.dir);
        let outcome = finish(self.start(flags));
        assert!(flags.contains(&"--apply") || contents(&self.dir) == before, "the project changed");
        assert_eq!(fs::read_dir(&self.temp).unwrap().count(), 0, "scratch files are left");
        outcome
    }

    fn patch(&self, flags: &[&str]) -> String {
        let outcome = self.repair(flags);
        assert_eq!(outcome.status, Some(0), "{}", outcome.messages);
        outcome.patch
    }

    fn report(&self) -> Value {
        serde_json::from_slice(&fs::read(self.dir.join("mwrepair.out/report.json")).unwrap())
            .unwrap()
    }
}

impl Outcome {
    fn json(self) -> Value {
        assert_eq!(self.status, Some(0), "{}", self.messages);
        serde_json::from_str(&self.patch).unwrap()
    }

    fn assert_refused(self, cause: &str) {
        let Self { status, patch, messages } = self;
        let is_explained = messages.contains(cause) && messages.contains("\nnext: ");
        assert!(status == Some(2) && patch.is_empty() && is_explained, "{cause}: {messages}");
    }
}

fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

fn finish(child: Child) -> Outcome {
    let output = child.wait_with_output().unwrap();
    let [patch, messages] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: output.status.code(), patch, messages }
}

fn contents(dir: &Path) -> BTreeMap<String, Vec<u8>> {
    let is_output = |name: &std::ffi::OsStr| name == "mwrepair.out" || name == "__pycache__";
    let walk = ignore::WalkBuilder::new(dir)
        .standard_filters(false)
        .filter_entry(move |entry| !is_output(entry.file_name()))
        .build();
    let files = walk.flatten().filter(|entry| entry.path().is_file());
    files
        .map(|file| {
            (
                file.path().strip_prefix(dir).unwrap().display().to_string(),
                fs::read(file.path()).unwrap(),
            )
        })
        .collect()
}

fn await_that(condition: impl Fn() -> bool) {
    let pause = || std::thread::sleep(Duration::from_millis(10));
    assert!(std::iter::repeat_with(pause).take(9000).any(|()| condition()));
}
