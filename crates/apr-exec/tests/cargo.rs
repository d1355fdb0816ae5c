//! The ways in which people run Rust's tests, with the real tools.

#[allow(dead_code, unused_imports)]
mod common;

use apr_exec::{Baseline, Candidate, File, Project, Question, Start, Worker, Workspace};

/// It reads the file `mode` when a test runs, so that a candidate needs no build.
const LIBRARY: &str = r#"
pub fn double(x: i32) -> i32 {
    match std::fs::read_to_string("mode").unwrap().as_str() {
        "right" => 2 * x,
        "overfit" => 4,
        "exit" => std::process::exit(0),
        "abort" => std::process::abort(),
        "forked" if std::env::var_os("LD_PRELOAD").is_none() => {
            let parent = format!("/proc/{}/exe", std::os::unix::process::parent_id());
            if std::fs::read_link(parent).ok() == std::env::current_exe().ok() { 4 } else { 0 }
        }
        _ => x + 1,
    }
}
#[test] fn a_two() { assert_eq!(double(2), 4) }
#[test] fn b_one() { assert_eq!(double(1), 2) }
#[test] #[ignore] fn c_ignored() { panic!() }
"#;
const MANIFEST: &str = "[package]\nname = 'p'\nedition = '2021'\n[lib]\ndoctest = false\n";

fn lay(more: &[(&str, &str)]) -> (tempfile::TempDir, std::path::PathBuf) {
    let files = [("Cargo.toml", MANIFEST), ("src/lib.rs", LIBRARY), ("mode", "wrong")];
    common::lay(&[&files, more].concat())
}

/// Checks that the tests run one at a time, and that this agrees with the test command.
#[track_caller]
fn assert_served(project: Project, target: &str) -> (Worker, Baseline) {
    let mut workers = [Workspace::open(project).unwrap().worker().unwrap()];
    let mut baseline = Baseline::measure(&mut workers, &[]).unwrap();
    let [mut worker] = workers;
    assert!(worker.load(&baseline, &[], 0, &mut ()).unwrap().works);
    assert_eq!(baseline.survey(&mut worker, &mut ()).unwrap(), None);
    assert_eq!(baseline.names(&baseline.targets()), [target], "{}", baseline.output_tail());
    assert_eq!((baseline.passing().len(), baseline.skipped().len()), (1, 1));
    for start in [Start::Warm, Start::Command] {
        for (mode, fixes, safe) in
            [("right", true, true), ("overfit", true, false), ("exit", false, false)]
        {
            let files = [File { path: "mode".as_ref(), bytes: mode.as_bytes() }];
            let mut candidate = Candidate::new(&files);
            candidate.start = start;
            let verdict = worker.judge(&baseline, &candidate, Question::Both, &mut ());
            let verdict = verdict.unwrap().unwrap();
            let found = (verdict.fixes, verdict.safe, verdict.start);
            assert_eq!(found, (fixes, Some(safe), start), "{mode}");
        }
    }
    (worker, baseline)
}

#[test]
fn verbose_and_coloured_output_is_read_and_an_ignored_target_is_not_fixed() {
    let (_outer, dir) = lay(&[]);
    let test = "TERM=xterm cargo --color always test --verbose -- --color always";
    let (mut worker, baseline) = assert_served(Project::new(dir, test), "src/lib.rs::a_two");
    let ignoring = LIBRARY.replace("fn a_two", "#[ignore] fn a_two");
    let files = [File { path: "src/lib.rs".as_ref(), bytes: ignoring.as_bytes() }];
    assert!(worker.confirm(&baseline, &files).unwrap().is_some());
}

#[test]
fn a_target_is_forked_from_its_loaded_program_even_after_a_crash() {
    let (_outer, dir) = lay(&[]);
    let (mut worker, baseline) =
        assert_served(Project::new(dir, "cargo test"), "src/lib.rs::a_two");
    for (mode, start, fixes) in [
        ("abort", Start::Warm, false),
        ("forked", Start::Warm, true),
        ("forked", Start::Command, false),
    ] {
        let files = [File { path: "mode".as_ref(), bytes: mode.as_bytes() }];
        let mut candidate = Candidate::new(&files);
        candidate.start = start;
        let verdict = worker.evaluate(&baseline, &candidate, Question::Repair, &mut ()).unwrap();
        assert_eq!(verdict.fixes, fixes, "{mode} at {start:?}");
    }
}

#[test]
fn a_script_may_ask_for_verbose_output_and_the_project_for_a_build_folder_elsewhere() {
    let elsewhere = tempfile::tempdir().unwrap();
    let settings =
        format!("build.build-dir = '{}/{{workspace-path-hash}}'", elsewhere.path().display());
    let (_outer, dir) = lay(&[("check", "cargo test -vv"), (".cargo/config.toml", &settings)]);
    assert_served(Project::new(dir, "sh check"), "p::a_two");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_is_guessed_and_runs_test_by_test() {
    let settings = "[profile.default]\nstatus-level = 'none'\nfail-fast = true\n";
    let (_outer, dir) = lay(&[(".config/nextest.toml", settings)]);
    let (mut worker, baseline) = assert_served(Project::guess(&dir).unwrap(), "p a_two");
    let files = [File { path: "mode".as_ref(), bytes: b"right" }];
    assert_eq!(worker.confirm(&baseline, &files).unwrap(), None);
}
