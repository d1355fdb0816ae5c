//! `mwrepair pool`.

use std::collections::BTreeSet;

use mwrepair::apr_exec::stored::{Record, Store};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::*;

/// What a pool is, whoever built it.
pub fn essence(stats: &Value) -> [Value; 4] {
    ["safe", "digest", "tested", "unbuilt"].map(|key| stats[key].clone())
}

/// The ids in the store and in the journals. It works on a copy, so as to mend nothing.
fn stored_ids(project: &Project) -> BTreeSet<u64> {
    let copy = tempfile::tempdir().unwrap();
    for name in ["pool.sqlite", "pool.sqlite-journal"] {
        let _ = fs::copy(project.out().join(name), copy.path().join(name));
    }
    let mut ids =
        BTreeSet::from_iter(project.records().iter().map(|it| it["id"].as_u64().unwrap()));
    let store = Store::open(copy.path(), "pool").unwrap();
    store.each(None, |outcome: Record<Value>| ids.extend([outcome.id])).unwrap();
    ids
}

#[test]
fn workers_shards_and_steps_all_give_the_same_pool() {
    let (size, whole) = ("--size=150", Project::text());
    let expected = essence(&whole.pool("build", &[size, "--seed=3", "--jobs=1"]));
    assert_eq!(expected[0], 150);
    assert_eq!(essence(&whole.pool("stats", &[])), expected);
    assert_eq!(whole.pool("build", &[])["new"], 0);

    let stepwise = Project::text();
    stepwise.pool("build", &["--size=40", "--seed=3", "--jobs=3"]);
    assert_eq!(essence(&stepwise.pool("build", &[size, "--jobs=3"])), expected);

    // As in a CI matrix, each shard has a checkout of its own.
    let shards = ["1/3", "2/3", "3/3"].map(|shard| {
        let project = Project::text();
        project.pool("build", &[size, "--seed=3", "--jobs=1", "--shard", shard]);
        assert!(!project.out().join("pool.sqlite").exists() && project.journals().len() == 1);
        project
    });
    let ids = shards.each_ref().map(stored_ids);
    assert_eq!(
        BTreeSet::from_iter(ids.iter().flatten()).len(),
        ids.iter().map(BTreeSet::len).sum::<usize>()
    );
    let merged = Project::text();
    fs::create_dir_all(merged.out().join("shards")).unwrap();
    for (shard, missing) in [(2, 2), (0, 1), (2, 1), (1, 0)] {
        let (file, _) = shards[shard].journals().pop_first().unwrap();
        fs::copy(&file, merged.out().join("shards").join(file.file_name().unwrap())).unwrap();
        assert_eq!(merged.pool("stats", &[])["missing_shards"].as_array().unwrap().len(), missing);
    }
    assert_eq!(essence(&merged.pool("stats", &[])), expected);
}

#[test]
fn fifty_kills_lose_nothing_and_end_in_the_same_pool() {
    let (project, unbroken, flags) = (Project::text(), Project::text(), ["--size=400", "--jobs=2"]);
    let expected = essence(&unbroken.pool("build", &flags));
    let (mut rng, mut known, mut gains) =
        (Xoshiro256PlusPlus::seed_from_u64(0), BTreeSet::new(), 0);
    for _ in 0..50 {
        let mut child = project.command("pool build", &flags).spawn().unwrap();
        // Set-up is most of a short run, so some of the kills wait for the work to begin.
        let before = project.records().len();
        if rng.random_ratio(1, 4) {
            while project.records().len() == before && child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_millis(5));
            }
        }
        std::thread::sleep(Duration::from_micros(rng.random_range(0..80_000)));
        child.kill().unwrap();
        child.wait().unwrap();
        let ids = stored_ids(&project);
        assert!(ids.is_superset(&known));
        gains += usize::from(ids.len() > known.len());
        known = ids;
    }
    assert!(gains > 1);
    let last = project.pool("build", &flags);
    assert_eq!(essence(&last), expected);
    assert_eq!(
        known.len() as u64 + last["new"].as_u64().unwrap(),
        stored_ids(&project).len() as u64
    );
}

#[test]
fn two_runs_on_one_folder_leave_a_sound_pool() {
    let (project, alone, flags) = (Project::text(), Project::text(), ["--size=60", "--jobs=1"]);
    let runs = ["pool build", "pool build", "repair"].map(|words| {
        project
            .command(words, if words == "repair" { &["--max-candidates=20"] } else { &flags })
            .spawn()
            .unwrap()
    });
    for Outcome { status, messages, .. } in runs.map(finish) {
        assert!(status != Some(2) || messages.contains("another run is using"), "{messages}");
    }
    assert_eq!(essence(&project.pool("stats", &[])), essence(&alone.pool("build", &flags)));
}

#[test]
fn a_repair_uses_the_pool_even_when_it_is_out_of_date() {
    let (project, flags) = (Project::max(4), [BUILD, "--test=./run"]);
    let built = project.pool("build", &flags);
    assert_eq!((&built["end"], &built["tests"]), (&"exhausted".into(), &1.into()));
    let patch = project.patch(&[BUILD, "--test=./run", "--max-candidates=10"]);
    assert!(patch.contains("if (a >") && project.report()["stored"] != 0);
    project.repair(&[BUILD, "--test=./run", "--no-pool", "--max-candidates=1"]);
    assert_eq!(project.report()["stored"], 0);

    // Now every fix that is stored as safe breaks a test.
    project.write("max.c", &format!("\n\n{MAX}"));
    project.write(
        "test_max.c",
        &TEST_MAX.replace("WANTED", "4").replace("(2, 2) == 2", "(1, 2) == 1"),
    );
    let Outcome { status, messages, .. } =
        project.repair(&[BUILD, "--test=./run", "--max-candidates=60"]);
    assert!(status == Some(1) && messages.contains("out of date"), "{messages}");
}

#[test]
fn each_fault_of_a_pool_names_its_cause_and_changes_nothing() {
    let (project, flags) = (Project::max(4), [BUILD, "--test=./run", "--size=3"]);
    let with = |flag| [&flags[..], &[flag]].concat();
    project.run("pool stats", &[]).assert_refused("no pool");
    project.run("pool update", &flags).assert_refused("no pool");
    project.run("pool build", &["--test=false", "--out=../other"]).assert_refused("no test passes");
    let built = project.pool("build", &flags);
    project.run("pool build", &with("--seed=1")).assert_refused("seed 0");
    project.run("pool build", &with("--operators=paper")).assert_refused("`all`");
    assert!(project.run("pool build", &with("--shard=0/2")).messages.contains("K from 1 to N"));

    let path = project.out().join("pool.sqlite");
    let sound = fs::read(&path).unwrap();
    for (at, cause) in [(0, "is damaged"), (63, "newer version")] {
        let mut harmed = sound.clone();
        harmed[at] += 1;
        fs::write(&path, &harmed).unwrap();
        project.run("pool build", &flags).assert_refused(cause);
        project.run("pool stats", &[]).assert_refused(cause);
        project.repair(&flags[..2]).assert_refused(cause);
        assert!(fs::read(&path).unwrap() == harmed);
    }
    fs::write(&path, sound).unwrap();
    project.write("max.c", &MAX.replace("a < b", "b > a"));
    project.run("pool build", &with("--shard=1/2")).assert_refused("have changed");
    assert_eq!(essence(&project.pool("stats", &[])), essence(&built));
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_is_an_error_and_the_pool_goes_on_afterwards() {
    let (project, unbroken) = (Project::text(), Project::text());
    let script = r#"mkdir "$1/disk" && mount -t tmpfs -o size=100k tmpfs "$1/disk" || exit 9
        "$0" pool build "$1" --size=250 --out=disk; status=$?
        cp -r "$1/disk" "$1/mwrepair.out"; exit $status"#;
    let mut command = Command::new("unshare");
    command.args(["--mount", "sh", "-c", script, env!("CARGO_BIN_EXE_mwrepair")]).arg(&project.dir);
    finish(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
        .assert_refused("is full");
    assert!(!stored_ids(&project).is_empty());
    let [resumed, expected] =
        [project, unbroken].map(|it| essence(&it.pool("build", &["--size=250"])));
    assert_eq!(resumed, expected);
}

const MODULE: &str = "def double(n):\n    m = n + n\n    return m\n\n\
    def clip(n):\n    if n > 9:\n        n = 9\n    return n\n\n\
    def both(n):\n    k = clip(n)\n    return double(k)\n";
/// With `STRICT` set, any edit of `double` that an old test is run on is found out.
const TESTS: &str = "import os\nfrom m import *\n\
    def test_double(): assert double(2) == 4 and ('STRICT' not in os.environ or double(7) == 14)\n\
    def test_clip(): assert (clip(1), clip(20)) == (1, 9)\n\
    def test_both(): assert both(2) == 4\n";

fn python(module: &str, tests: &str) -> (Project, Value) {
    let project = Project::new(&[("m.py", module), ("test_m.py", tests)]);
    let built = project.pool("build", &["--size=120", "--jobs=1"]);
    (project, built)
}

#[test]
#[ignore = "needs pytest"]
fn an_update_runs_only_a_new_test_that_passes_and_only_where_it_reaches() {
    let (project, built) = python(MODULE, TESTS);
    let update = |tests: &str| {
        project.write("test_m.py", tests);
        finish(
            project
                .command("pool update --json", &["--jobs=1"])
                .env("STRICT", "1")
                .spawn()
                .unwrap(),
        )
        .json()
    };
    let counts = |it: &Value| ["rechecked", "evicted"].map(|key| it[key].as_u64().unwrap());
    let with_bug = format!("{TESTS}def test_bug(): assert clip(-1) == 0\n");
    let updated = update(&with_bug);
    assert_eq!((counts(&updated), essence(&updated)), ([0, 0], essence(&built)));

    let with_weak = format!("{with_bug}def test_weak(): assert double(2) == 4\n");
    let [rechecked, evicted] = counts(&update(&with_weak));
    assert!((1..120).contains(&rechecked) && evicted == 0, "{rechecked}, {evicted}");

    let with_strong = format!("{with_weak}def test_strong(): assert double(7) == 14\n");
    let updated = update(&with_strong);
    assert_ne!(updated["evicted"], 0);
    assert_eq!(essence(&updated), essence(&python(MODULE, &with_strong).1));
}

#[test]
#[ignore = "needs pytest"]
fn an_update_keeps_edits_on_other_lines_and_rechecks_those_that_a_change_can_affect() {
    let (project, built) = python(MODULE, TESTS);
    project.write("m.py", &format!("\n\n{MODULE}"));
    let moved = project.pool("update", &["--jobs=1"]);
    assert_eq!((&moved["dropped"], essence(&moved)), (&0.into(), essence(&built)));

    // `both` comes to rely on what `double` does with 7.
    project.write("m.py", &MODULE.replace("double(k)", "double(7) - 14 + double(k)"));
    let changed = project.pool("update", &["--jobs=1"]);
    assert!(changed["evicted"] != 0 && changed["safe"] == 120, "{changed}");
    assert_eq!(project.pool("update", &["--jobs=1"])["rechecked"], 0);
}

/// The files were written by format 1, for [`Project::max`].
#[test]
fn stored_files_of_format_1_open_whole() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    let with = |prefix: &str| {
        let project = Project::max(4);
        for (path, bytes) in
            contents(&fixtures).into_iter().filter(|(path, _)| path.starts_with(prefix))
        {
            fs::create_dir_all(project.out().join("shards")).unwrap();
            fs::write(project.out().join(path), bytes).unwrap();
        }
        project
    };
    let expected: Value =
        serde_json::from_slice(&fs::read(fixtures.join("stats.json")).unwrap()).unwrap();
    for project in ["pool.sqlite", "shards/pool"].map(with) {
        assert_eq!(project.pool("stats", &[]), expected);
        project.patch(&[BUILD, "--test=./run"]);
        assert_eq!(project.report()["stored"], expected["safe"]);
    }
    // With no candidate of its own, the patch can only come from the journal.
    let resumed = with("shards/repair").patch(&[BUILD, "--test=./run", "--max-candidates=0"]);
    assert!(resumed.contains("if (a >"));
    with("report.json").patch(&[BUILD, "--test=./run"]);
}
