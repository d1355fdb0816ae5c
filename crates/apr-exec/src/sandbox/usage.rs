//! How much memory and how many tasks a process tree holds.
//!
//! Memory is watched rather than limited by `RLIMIT_DATA` or `RLIMIT_AS`, because both count
//! address space that is only reserved, and so stop AddressSanitizer from starting.

use std::fs;

use super::{Limits, entries};

/// Whether the descendants of `supervisor` are over either limit.
pub(super) fn exceeds(supervisor: i32, limits: &Limits) -> bool {
    let (mut tasks, mut memory) = (0, 0);
    descendants(supervisor).any(|(pid, threads)| {
        tasks += threads;
        memory += private_bytes(pid).unwrap_or(0);
        tasks > limits.tasks || memory > limits.memory
    })
}

/// The id of each process under `supervisor`, and its number of threads, which is at least one.
pub(super) fn descendants(supervisor: i32) -> impl Iterator<Item = (i32, usize)> {
    let mut pending = vec![supervisor];
    let visit = move || {
        let pid = pending.pop()?;
        let (children, threads) = children(pid);
        pending.extend(children);
        Some((pid, threads.max(1)))
    };
    std::iter::from_fn(visit).skip(1)
}

/// The children of each thread of a process, oldest first, and its number of threads.
pub(super) fn children(pid: i32) -> (Vec<i32>, usize) {
    let (mut ids, mut threads) = (Vec::new(), 0);
    for task in entries(format!("/proc/{pid}/task")) {
        threads += 1;
        let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
        ids.extend(children.split_whitespace().filter_map(|id| id.parse::<i32>().ok()));
    }
    (ids, threads)
}

/// Whether a thread of some process under `supervisor` is using a processor, or waits for one.
pub(super) fn is_computing(supervisor: i32) -> bool {
    let mut tasks =
        descendants(supervisor).flat_map(|(pid, _)| entries(format!("/proc/{pid}/task")));
    tasks.any(|task| {
        fs::read_to_string(task.path().join("status")).is_ok_and(|it| it.contains("\nState:\tR"))
    })
}

fn private_bytes(pid: i32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let held =
        |line: &&str| ["RssAnon:", "RssShmem:", "VmSwap:"].iter().any(|key| line.starts_with(key));
    let sizes = status.lines().filter(held).filter_map(|line| line.split_whitespace().nth(1));
    Some(1024 * sizes.filter_map(|kib| kib.parse::<u64>().ok()).sum::<u64>())
}

/// An upper bound on what `RLIMIT_NPROC` counts against the user already.
pub(super) fn tasks_on_machine() -> u64 {
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let total = load.split_once('/').and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    total.unwrap_or(u64::from(u16::MAX))
}
