//! The fast path against the plain one.

use std::num::NonZeroUsize;
use std::path::Path;

use apr_engine::{Event, Settings, compare_paths};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

fn assert_both_paths_agree(fixture: &str, build: Option<&str>, test: &str, patches: usize) {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture);
    let mut settings = Settings::new(dir, test);
    settings.project.build = build.map(String::from);
    settings.jobs = NonZeroUsize::new(2).unwrap();
    let never_slowed = |event| {
        assert!(
            !matches!(&event, Event::Note(note) if note.contains("each candidate")),
            "{event:?}"
        )
    };
    let rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let compared = compare_paths(&settings, patches, 3, rng, &never_slowed).unwrap();

    assert_eq!(compared.len(), patches);
    for comparison in &compared {
        assert!(comparison.agrees(), "{comparison:#?}");
    }
    let safe = compared.iter().filter(|it| it.fast.safe == Some(true)).count();
    assert!(safe.min(patches - safe) >= patches / 15, "{safe} are safe");
    assert!(patches < 300 || compared.iter().any(|it| it.fast.fixes));
}

#[test]
fn switches_and_plain_builds_agree_in_c() {
    assert_both_paths_agree("c", Some("cc -o run test_text.c text.c"), "./run", 300);
}

#[test]
#[ignore = "needs pytest"]
fn forks_and_plain_runs_agree_in_python() {
    assert_both_paths_agree("python", None, "python3 -m pytest", 300);
}

#[test]
fn direct_runs_and_plain_builds_agree_in_rust() {
    assert_both_paths_agree("rust", Some("cargo test --lib --no-run"), "cargo test --lib", 40);
}

#[test]
#[ignore = "needs a JDK and junit4"]
fn a_warm_jvm_and_plain_builds_agree_in_java() {
    let path = "-cp out:/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar";
    let build = format!("javac -J-XX:TieredStopAtLevel=1 {path} -d out *.java");
    let test = format!("java {path} org.junit.runner.JUnitCore RunsTest");
    assert_both_paths_agree("java", Some(&build), &test, 16);
}

#[test]
#[ignore = "needs Node and tsc"]
fn a_warm_node_and_plain_builds_agree_on_types_too_in_typescript() {
    let tools = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/node-tools/node_modules");
    let tsc = Path::new(tools).canonicalize().expect("run .ci/node-tools first").join(".bin/tsc");
    let build = format!("'{}'", tsc.display());
    assert_both_paths_agree("typescript", Some(&build), "node --test query.test.cjs", 20);
}
