//! Telling a quiet Maven or Gradle from a test that hangs.
//!
//! Both build in the test command, and may print nothing until all is over. So their silence counts
//! only while a JVM runs tests, and does not report to them either.

use std::fs;

use super::usage;

/// Parts of their command lines.
const BUILD_TOOLS: [&str; 2] = ["-Dmaven.multiModuleProjectDirectory=", "-Dorg.gradle.appname="];
const TEST_JVMS: [&str; 3] = ["surefirebooter", "surefire.booter.", "Gradle Test Executor"];
/// The name of the threads that write whatever the tests do, as when they check that Maven lives.
const SUREFIRES_THREAD: &str = "surefire-forked";

#[derive(Debug, Default)]
pub(super) struct JavaBuild {
    /// How many bytes its test JVMs had written at the last look.
    written: Option<u64>,
}

impl JavaBuild {
    /// Whether one runs under `supervisor`, and has moved on since the last look.
    pub fn makes_progress(&mut self, supervisor: i32) -> bool {
        let (mut has_tool, mut written) = (false, None);
        for (pid, _) in usage::descendants(supervisor) {
            let words = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            let words = String::from_utf8_lossy(&words);
            if TEST_JVMS.iter().any(|part| words.contains(part)) {
                *written.get_or_insert(0) += bytes_written(pid);
            }
            has_tool |= BUILD_TOOLS.iter().any(|part| words.contains(part));
        }
        let has_reported = std::mem::replace(&mut self.written, written) != written;
        has_tool && (written.is_none() || has_reported)
    }
}

fn bytes_written(pid: i32) -> u64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let counts = threads.filter_map(|thread| {
        let read = |name| fs::read_to_string(thread.path().join(name)).ok();
        read("comm").filter(|name| !name.starts_with(SUREFIRES_THREAD))?;
        read("io")?.lines().find_map(|line| line.strip_prefix("wchar: ")?.parse::<u64>().ok())
    });
    counts.sum()
}
