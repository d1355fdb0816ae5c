//! Which failing tests a repair has to fix.

#[allow(dead_code, unused_imports)]
mod common;

use apr_exec::{Baseline, File, Project, Workspace};
use common::lay;

#[test]
fn a_target_that_is_set_aside_may_go_on_failing() {
    let script = |b: &str, c: &str| {
        format!("echo 1..4; echo ok 1 a; echo {b} 2 b; echo {c} 3 c; echo 'ok 4 d # SKIP'; exit 1")
    };
    let (_outer, dir) = lay(&[("run", &script("not ok", "not ok"))]);
    let mut workers = [Workspace::open(Project::new(dir, "sh run")).unwrap().worker().unwrap()];
    let mut baseline = Baseline::measure(&mut workers, &[]).unwrap();
    assert_eq!(baseline.names(&baseline.skipped()), ["d"]);
    let mut confirms = |baseline: &Baseline, text: String| {
        let files = [File { path: "run".as_ref(), bytes: text.as_bytes() }];
        workers[0].confirm(baseline, &files).unwrap().is_none()
    };
    assert!(!confirms(&baseline, script("ok", "not ok")));

    let (passing, last) = (baseline.passing()[0], baseline.targets()[1]);
    baseline.set_aside(&[passing, last]);
    assert_eq!(baseline.names(&baseline.targets()), ["b"]);
    assert_eq!(baseline.passing(), [passing]);
    assert!(confirms(&baseline, script("ok", "not ok")));
    assert!(!confirms(&baseline, script("not ok", "ok")));
}

#[test]
fn a_program_that_prints_its_failures_and_exits_with_zero_has_not_passed() {
    let (_outer, dir) = lay(&[("run", "kill -ABRT $$")]);
    let mut workers = [Workspace::open(Project::new(dir, "sh run")).unwrap().worker().unwrap()];
    let baseline = Baseline::measure(&mut workers, &[]).unwrap();
    for (script, passes) in [("echo 'Tests failed: 4'", false), ("echo 'Tests failed: 0'", true)] {
        let files = [File { path: "run".as_ref(), bytes: script.as_bytes() }];
        assert_eq!(workers[0].confirm(&baseline, &files).unwrap().is_none(), passes);
    }
}
