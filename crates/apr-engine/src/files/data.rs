//! Finding the folders of data, which are too large to copy for each worker.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use apr_mutate::language_of;

use super::walk::is_foreign_folder;

/// A file takes about as long to copy as this many of its bytes.
const BYTES_FOR_A_FILE: u64 = 50_000;
/// About 5,000 files, or 250 MB.
const LEAST_WEIGHT: u64 = 250_000_000;
/// A test command may build in a folder that holds one of these.
const BUILT: [&str; 5] = ["a", "class", "jar", "o", "so"];

/// The large folders in `dir` that hold no code at any depth, the largest first.
pub(crate) fn data_folders(dir: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    weigh(dir, &mut found);
    found.sort_by_key(|(weight, _)| Reverse(*weight));
    found.into_iter().filter_map(|(_, it)| Some(it.strip_prefix(dir).ok()?.into())).collect()
}

/// The work of copying `dir`, or `None` if it holds code. Adds its large folders of data to `found`.
fn weigh(dir: &Path, found: &mut Vec<(u64, PathBuf)>) -> Option<u64> {
    let mut total = Some(0);
    for entry in fs::read_dir(dir).ok()?.flatten() {
        let (path, known) = (entry.path(), found.len());
        let weight = if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let is_built = path.extension().is_some_and(|own| BUILT.iter().any(|it| own == *it));
            let is_data = !is_built && language_of(&path).is_none();
            is_data.then(|| BYTES_FOR_A_FILE + entry.metadata().map_or(0, |it| it.len()))
        } else if path.ends_with(".git") || is_foreign_folder(&path) {
            None
        } else {
            let weight = weigh(&path, found);
            if let Some(weight @ LEAST_WEIGHT..) = weight {
                found.splice(known.., [(weight, path)]);
            }
            weight
        };
        total = total.zip(weight).map(|(total, weight)| total + weight);
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_large_folders_without_code_are_data() {
        let dir = tempfile::tempdir().unwrap();
        for (path, megabytes) in [
            ("tests/test_a.py", 0),
            ("tests/samples/deep/a.bin", 300),
            ("tests/samples/b.txt", 0),
            ("small/a.bin", 1),
            ("mixed/a.bin", 300),
            ("mixed/deep/a.c", 0),
            ("target/CACHEDIR.TAG", 0),
            ("target/debug/a", 300),
            ("weights/a.bin", 400),
        ] {
            let path = dir.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::File::create(path).unwrap().set_len(megabytes * 1_000_000).unwrap();
        }
        assert_eq!(data_folders(dir.path()), ["weights", "tests/samples"].map(PathBuf::from));
    }
}
