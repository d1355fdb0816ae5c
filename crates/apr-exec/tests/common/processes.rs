use std::fs;
use std::path::Path;

/// Whether any process on this machine has `marker` in its command line.
pub fn is_running(marker: &str) -> bool {
    let command_line = |dir: &Path| fs::read(dir.join("cmdline")).unwrap_or_default();
    let mut processes = fs::read_dir("/proc").unwrap().flatten();
    processes.any(|entry| String::from_utf8_lossy(&command_line(&entry.path())).contains(marker))
}
