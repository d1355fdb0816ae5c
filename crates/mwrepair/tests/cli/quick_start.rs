//! Starting soon: a set-up that is kept, and endless loops that are not waited for.

use std::fs;
use std::path::PathBuf;

use crate::{Outcome, Project, finish};

const KEPT: &str = "its set-up is used";
const GUESSED: &str = "seem to loop for ever";
const PYTEST: &str = "--test=python3 -m pytest -p no:cacheprovider";
const SOURCE: &str =
    "def larger(a, b):\n    return a if a < b else b\n\ndef name():\n    return 'x'\n";
const TESTS: &str = "
import os, time, m, outside
def test_larger(): assert [m.larger(1, 2), m.larger(4, 3)] == [2, 4]
def test_slow(): time.sleep(0.6)
def test_name(): assert m.name() == outside.NAME == open(os.environ['DATA']).read()
";

/// A slow suite, with a library and a file of data that lie outside it.
struct Lab(Project, PathBuf);

impl Lab {
    fn new() -> Self {
        let project = Project::new(&[("m.py", SOURCE), ("test_m.py", TESTS)]);
        let outside = project.dir.with_file_name("outside");
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("outside.py"), "NAME = 'x'").unwrap();
        fs::write(outside.join("data"), "x").unwrap();
        Self(project, outside)
    }

    fn run(&self, words: &str, flags: &[&str]) -> Outcome {
        let mut command = self.0.command(words, &[&[PYTEST, "--jobs=1"], flags].concat());
        command.env("PYTHONPATH", &self.1).env("DATA", self.1.join("data"));
        finish(command.env("PYTHONDONTWRITEBYTECODE", "1").spawn().unwrap())
    }

    fn recalls(&self) -> bool {
        self.run("locate", &[]).messages.contains(KEPT)
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_kept_set_up_gives_the_same_answers_until_something_changes() {
    let lab = Lab::new();
    let (first, second) = (lab.run("locate", &[]), lab.run("locate", &[]));
    assert!(!first.messages.contains(KEPT), "{}", first.messages);
    assert!(second.messages.contains(KEPT), "{}", second.messages);
    assert_eq!(first.patch, second.patch);
    let repair = lab.run("repair", &[]);
    let is_right = ["a if a > b else b", "b if a < b else a"].map(|it| repair.patch.contains(it));
    assert!(repair.messages.contains(KEPT) && is_right.contains(&true), "{}", repair.messages);
    assert!(!lab.run("locate", &["--no-cache"]).messages.contains(KEPT));

    fs::write(lab.1.join("outside.py"), "NAME = 'x' ").unwrap();
    assert!(!lab.recalls());
    lab.0.write("notes.txt", "a test could read this");
    assert!(!lab.recalls());
    let entry = fs::read_dir(lab.0.cache().join("mwrepair")).unwrap().next().unwrap().unwrap();
    let damaged =
        fs::read_to_string(entry.path()).unwrap().replace("\"iterations\":0", "\"iterations\":1");
    fs::write(entry.path(), damaged).unwrap();
    assert!(!lab.recalls() && lab.recalls());
}

#[test]
#[ignore = "needs pytest"]
fn a_stale_set_up_gives_no_verdict() {
    let lab = Lab::new();
    assert!(!lab.recalls());
    // Nothing shows this change until `test_name` runs.
    fs::write(lab.1.join("data"), "y").unwrap();
    let stale = lab.run("repair", &[]);
    assert!(stale.messages.contains(KEPT) && stale.patch.is_empty(), "{}", stale.messages);
    stale.assert_refused("changed how they behave: test_m.py::test_name");
    assert!(!lab.recalls());
}

#[test]
#[ignore = "needs pytest"]
fn an_endless_loop_is_repaired_without_the_wait_for_its_limit() {
    let source = "def bits(n):\n    total = 0\n    while n:\n        total += n & 1\n        n >>= 0\n    return total\n";
    let tests =
        "import m\ndef test_it(): assert [m.bits(n) for n in (1, 8, 77, 255)] == [1, 1, 4, 8]";
    let project = Project::new(&[("m.py", source), ("test_m.py", tests)]);
    let Outcome { patch, messages, .. } = project.run("repair", &[PYTEST, "--min-confidence=0"]);
    assert!(messages.contains(GUESSED) && patch.contains("n >>= 1"), "{messages}");
}

#[test]
#[ignore = "needs pytest"]
fn a_slow_test_beside_a_failing_one_is_not_taken_for_endless() {
    let source = format!(
        "{SOURCE}\ndef spin(clock):\n    end = clock() + 3.5\n    while clock() < end:\n        pass\n"
    );
    let tests = "import m, time\ndef test_slow(): m.spin(time.time)\ndef test_it(): assert m.larger(1, 2) == 2";
    let project = Project::new(&[("m.py", &source), ("test_m.py", tests)]);
    let Outcome { patch, messages, .. } = project.run("locate", &[PYTEST]);
    assert!(!messages.contains(GUESSED) && patch.contains("m.py:2"), "{messages}");
    assert!(!patch.contains("m.py:9"), "{patch}");
}

#[test]
fn a_crate_that_forbids_unsafe_code_still_takes_the_fast_path() {
    let source = "pub fn sum(n: u32) -> u32 {\n    (0..n).sum::<u32>() + 1\n}\n\
                  #[test] fn small() { assert_eq!([sum(3), sum(10)], [3, 45]) }\n";
    for (edition, attribute, lints) in [
        (2015, "#![forbid(unsafe_code, warnings)]", ""),
        (2024, "#![deny(warnings)]", "unsafe_code = 'forbid'"),
    ] {
        let manifest =
            format!("[package]\nname = 'p'\nedition = '{edition}'\n[lints.rust]\n{lints}");
        let library = format!("{attribute}\n{source}");
        let project = Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", &library)]);
        let Outcome { patch, messages, .. } = project.run("locate", &["--test=cargo test --lib"]);
        assert!(!messages.contains("instrumented") && patch.contains("src/lib.rs:3"), "{messages}");
    }
}
