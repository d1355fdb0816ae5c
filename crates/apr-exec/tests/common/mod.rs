#[allow(dead_code)]
pub mod lab;
mod processes;
#[allow(dead_code)]
pub mod programs;

use std::fs;
use std::path::PathBuf;

pub use processes::is_running;
use tempfile::TempDir;

/// A new folder with a project, named awkwardly, inside it.
pub fn lay(files: &[(&str, &str)]) -> (TempDir, PathBuf) {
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
