//! A job array, with scripts in the place of Slurm's commands.

#[allow(dead_code, unused_imports)]
mod common;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use apr_exec::JobArray;
use common::programs::in_own_process;

#[test]
fn a_status_that_appears_after_the_job_has_left_the_queue_counts() {
    let with_scripts = |again: &mut Command, folder: &Path| {
        for (name, text) in [("sbatch", "echo 7"), ("squeue", ": >\"$0.asked\""), ("scancel", "")] {
            fs::write(folder.join(name), format!("#!/bin/sh\n{text}\n")).unwrap();
            fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        again.env("PATH", folder);
    };
    let Some(folder) = in_own_process(&std::env::temp_dir(), with_scripts) else { return };
    let tasks = 2.try_into().unwrap();
    let array = JobArray { command: vec!["true".into()], tasks, options: Vec::new() };
    let mut job = array.submit(&folder).unwrap();
    fs::write(job.logs().join("1.status"), "2\n").unwrap();
    while !folder.join("squeue.asked").exists() {
        std::thread::sleep(Duration::from_millis(100));
        assert!(job.poll().unwrap());
    }
    fs::write(job.logs().join("2.status"), "0\n").unwrap();
    assert!(!job.poll().unwrap());
    assert_eq!(Vec::from_iter(job.tasks().map(|(_, status)| status)), [None, Some(0)]);
}
