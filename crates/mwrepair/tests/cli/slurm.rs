//! `--slurm`, on the real cluster that `.ci/slurm` starts.

use std::collections::BTreeSet;

use crate::pool::essence;
use crate::resume::{assert_distinct, candidates, trials};
use crate::*;

fn slurm(command: &str) -> String {
    let output = Command::new("sh").args(["-c", command]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Waits until both tasks of the job with this name are at work, one on each node. Returns the first.
fn await_tasks(project: &Project, name: &str) -> String {
    await_that(|| project.journals().values().filter(|records| records.len() > 5).count() == 2);
    let tasks = slurm(&format!("squeue --noheader --name={name} --sort=i --format='%i %N'"));
    let (ids, nodes): (Vec<_>, BTreeSet<_>) =
        tasks.lines().filter_map(|it| it.split_once(' ')).unzip();
    assert_eq!(nodes, ["n1", "n2"].into());
    ids[0].into()
}

/// Its tests are slow enough for a task to be caught at work. The comment must reach the nodes as it is.
const AWKWARD: &str = "--test=sleep 0.01; ./run # it's \"$HOME\" `false` %j \\ \r\n";

#[test]
#[ignore = "needs .ci/slurm"]
fn a_pool_is_built_though_one_task_is_killed_and_a_bug_is_then_repaired() {
    let (project, local) = (Project::text(), Project::text());
    let flags = ["--size=150", AWKWARD, "--slurm=2", "--sbatch=--job-name=pool"];
    let child = project.command("pool build --json", &flags).spawn().unwrap();
    slurm(&format!("scancel --signal=KILL --full {}", await_tasks(&project, "pool")));
    let outcome = finish(child);
    assert!(outcome.messages.contains("task 1 did not come to its end"), "{}", outcome.messages);
    assert_eq!(essence(&outcome.json()), essence(&local.pool("build", &["--size=150"])));

    let Outcome { status, messages, .. } =
        project.run("repair", &[AWKWARD, "--slurm=2", "--apply"]);
    assert!(status == Some(0) && !messages.contains("left out"), "{messages}");
    assert_ne!(project.report()["stored"], 0);
    project.repair(&[]).assert_refused("no test fails");
}

#[test]
#[ignore = "needs .ci/slurm"]
fn a_task_that_is_requeued_goes_on_and_counts_nothing_twice() {
    let project = Project::text();
    let limits = ["--keep-going", "--max-candidates=250"];
    let child = project
        .start(&[&limits[..], &[AWKWARD, "--slurm=2", "--sbatch=--job-name=requeue"]].concat());
    let task = await_tasks(&project, "requeue");
    slurm(&format!("scontrol requeue {task}"));
    let Outcome { status, messages, .. } = finish(child);
    assert!(status == Some(0) && messages.contains("2 of 2 tasks done"), "{messages}");
    assert_distinct(&trials(&project));
    assert_eq!((candidates(&project), &project.report()["candidates"]), (500, &500.into()));
}

#[test]
#[ignore = "needs .ci/slurm"]
fn the_first_patch_or_an_interrupt_cancels_the_other_tasks() {
    let is_gone = |name| slurm(&format!("squeue --noheader --name={name}")).is_empty();
    let project = Project::text();
    let child = project.start(&[AWKWARD, "--keep-going", "--slurm=9", "--sbatch=--job-name=stop"]);
    await_that(|| !project.records().is_empty());
    signal(&child, "INT");
    assert_eq!(finish(child).status, Some(130));
    await_that(|| is_gone("stop"));

    let project = Project::max(4);
    project.patch(&[BUILD, "--test=./run", "--slurm=12", "--sbatch=--job-name=first"]);
    await_that(|| is_gone("first"));
    assert!(project.journals().len() < 12);
}

#[test]
#[ignore = "needs .ci/slurm"]
fn a_refusal_or_a_job_that_cannot_run_is_explained() {
    let (project, flags) = (Project::max(4), [BUILD, "--test=./run", "--slurm=1"]);
    let with = |flag| project.repair(&[&flags[..], &[flag]].concat());
    with("--sbatch=--partition=nowhere").assert_refused("invalid partition specified: nowhere");
    with("--sbatch=--export=ALL,PATH=/nowhere").assert_refused("`cc` is not installed");
}
