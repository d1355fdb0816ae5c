//! A repair that is killed, or split into shards.

use std::collections::HashSet;

use crate::*;

/// Each trial in the journals, as its candidate and what was asked.
pub fn trials(project: &Project) -> Vec<String> {
    let records = project.records();
    let tried = records.iter().filter_map(|record| record["detail"].get("tried"));
    tried.map(|it| format!("{} {} {}", it["patch"], it["question"], it["patient"])).collect()
}

pub fn assert_distinct(trials: &[String]) {
    assert_eq!(HashSet::<_>::from_iter(trials).len(), trials.len());
}

pub fn candidates(project: &Project) -> usize {
    let records = project.records();
    let ran = records.iter().filter(|record| !record["detail"]["tried"]["found"].is_null());
    HashSet::<_>::from_iter(ran.map(|record| record["id"].as_u64())).len()
}

#[test]
fn a_killed_repair_goes_on_and_tries_nothing_twice() {
    let (project, flags) = (Project::text(), ["--keep-going", "--jobs=2"]);
    for kill_at in [100, 300, 500] {
        let mut child = project.start(&flags);
        await_that(|| trials(&project).len() >= kill_at);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_distinct(&trials(&project));
    assert!(trials(&project).iter().any(|trial| trial.contains("both")));
    let stored = candidates(&project);
    project.patch(&["--max-candidates=1"]);
    let report = project.report();
    assert!(report["candidates"] == stored && report["pool"] != 0, "{report}");
    assert!(project.journals().is_empty(), "a run that has ended leaves nothing to resume");
}

#[test]
fn outcomes_are_not_used_for_other_source_tests_or_commands() {
    let changes: [(&str, &str, &str); 4] = [
        ("notes.md", "Prose.", "--test=./run"),
        ("max.c", &MAX.replace("a < b", "b > a"), "--test=./run"),
        ("test_max.c", &TEST_MAX.replace("WANTED", "2 + 2"), "--test=./run"),
        ("notes.md", "Prose.", "--test=./run again"),
    ];
    for (position, (path, text, test)) in changes.into_iter().enumerate() {
        let project = Project::max(4);
        project.patch(&[BUILD, "--test=./run", "--shard=1/1", "--max-candidates=30"]);
        project.write(path, text);
        let Outcome { status, messages, .. } = project.repair(&[BUILD, test, "--max-candidates=0"]);
        let is_same = position == 0;
        assert_eq!(
            (status == Some(0), messages.contains("left out")),
            (is_same, !is_same),
            "{messages}"
        );
    }
}

#[test]
fn shards_share_no_candidate_learn_from_each_other_and_merge() {
    let (project, flags) = (Project::text(), ["--keep-going", "--max-candidates=150", "--jobs=1"]);
    let reports = ["1", "2", "3"].map(|number| {
        project.repair(&[&flags[..], &[&format!("--shard={number}/3")]].concat());
        let report = fs::read(project.out().join(format!("shards/{number}-of-3/report.json")));
        serde_json::from_slice::<Value>(&report.unwrap()).unwrap()
    });
    assert_distinct(&trials(&project));
    assert!(reports.iter().all(|report| report["candidates"] == 150));
    let pools = reports.map(|report| report["pool"].as_u64().unwrap());
    assert!(pools[2] > 2 * pools[0], "{pools:?}");
    for _ in 0..2 {
        project.patch(&["--max-candidates=0"]);
        assert_eq!(project.report()["candidates"], 450);
    }
}
