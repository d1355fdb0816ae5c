use std::fs;
use std::path::Path;

use tempfile::TempDir;

/// A new folder with a project, named awkwardly, inside it.
pub fn lay(files: &[(&str, &str)]) -> (TempDir, std::path::PathBuf) {
    let outer = tempfile::tempdir().unwrap();
    let dir = outer.path().join("the prój,ect");
    fs::create_dir(&dir).unwrap();
    for (path, text) in files {
        let path = dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    (outer, dir)
}

/// Whether any process on this machine has `marker` in its command line.
pub fn is_running(marker: &str) -> bool {
    let command_line = |dir: &Path| fs::read(dir.join("cmdline")).unwrap_or_default();
    let mut processes = fs::read_dir("/proc").unwrap().flatten();
    processes.any(|entry| String::from_utf8_lossy(&command_line(&entry.path())).contains(marker))
}
