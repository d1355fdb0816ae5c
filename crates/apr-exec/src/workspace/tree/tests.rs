use std::os::unix::fs::{MetadataExt, symlink};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

struct Fixture {
    dir: tempfile::TempDir,
    tree: Tree,
    snapshot: Checkpoint,
}

impl Fixture {
    fn new(watched: bool) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let at = |path: &str| dir.path().join(path);
        for folder in ["source/a/b", "source/__pycache__", "store", "tree", "outside/b"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        let cached = "source/__pycache__/m.cpython-311.pyc";
        for file in ["source/f", "source/a/f", "source/a/b/f", "source/m.py", cached, "outside/f"] {
            fs::write(at(file), "12345").unwrap();
        }
        let stop = crate::sandbox::Stop::default();
        let snapshot =
            Checkpoint::of_project(&at("source"), &|_| false, &at("store"), &stop).unwrap();
        let mut tree = Tree::new(at("tree"), at("store"), watched, stop);
        tree.restore(&snapshot, &[]).unwrap();
        Self { dir, tree, snapshot }
    }

    fn copy(&self, path: &str) -> PathBuf {
        self.dir.path().join("tree").join(COPY).join(path)
    }

    fn disturb(&self, (action, first, second): (u8, &str, &str)) {
        let (first, second) = (self.copy(first), self.copy(second));
        let through_link = |path: &Path| path.ancestors().any(Path::is_symlink);
        if through_link(&first) || through_link(&second) {
            return;
        }
        let _ = match action {
            0 => fs::write(first, "54321"),
            1 => remove(&first),
            2 => fs::create_dir_all(first),
            3 => fs::rename(first, second),
            4 => set_mode(&first, 0o750),
            _ => remove(&first).and_then(|()| symlink(self.dir.path().join("outside"), first)),
        };
    }
}

fn listing(root: &Path) -> Vec<(PathBuf, u32, Vec<u8>)> {
    let mut found = Vec::new();
    for child in fs::read_dir(root).unwrap().map(|child| child.unwrap().path()) {
        let meta = child.symlink_metadata().unwrap();
        if meta.is_dir() {
            found.extend(listing(&child));
        }
        found.push((child.clone(), meta.mode(), fs::read(&child).unwrap_or_default()));
    }
    found.sort();
    found
}

fn disturbances() -> impl Strategy<Value = Vec<(u8, &'static str, &'static str)>> {
    let path =
        || proptest::sample::select(&["f", "g", "a", "c", "a/f", "a/b", "a/b/f", "c/d", "c/f"][..]);
    proptest::collection::vec((0..6u8, path(), path()), 0..8)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 150, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_change_is_undone_with_or_without_a_watch(
        watched: bool, built in disturbances(), first in disturbances(), second in disturbances(),
    ) {
        let mut fixture = Fixture::new(watched);
        let (root, outside) = (fixture.copy(""), fixture.dir.path().join("outside"));
        let (at_start, outside_at_start) = (listing(&root), listing(&outside));
        built.into_iter().for_each(|step| fixture.disturb(step));
        let after_build = listing(&root);
        let checkpoint = fixture.tree.checkpoint(Keep::All).unwrap();

        first.into_iter().for_each(|step| fixture.disturb(step));
        fixture.tree.restore(&fixture.snapshot, &[]).unwrap();
        prop_assert_eq!(listing(&root), at_start);

        second.into_iter().for_each(|step| fixture.disturb(step));
        fixture.tree.restore(&checkpoint, &[]).unwrap();
        prop_assert_eq!(listing(&root), after_build);
        prop_assert_eq!(listing(&outside), outside_at_start);
    }
}

#[test]
fn an_edit_is_a_whole_second_newer_than_what_was_built_and_has_no_byte_code() {
    let mut fixture = Fixture::new(true);
    fs::write(fixture.copy("object"), "built just now").unwrap();
    let built = fixture.tree.checkpoint(Keep::All).unwrap();
    fixture.tree.restore(&built, &[File { path: "m.py".as_ref(), bytes: b"54321" }]).unwrap();
    let second = |path| fixture.copy(path).metadata().unwrap().mtime();
    assert!(second("m.py") > second("object"));
    assert!(!fixture.copy("__pycache__/m.cpython-311.pyc").exists());
}

#[test]
fn only_compiled_files_outlive_a_test_run() {
    let mut fixture = Fixture::new(true);
    fs::create_dir(fixture.copy("new")).unwrap();
    fs::write(fixture.copy("new/program"), b"\x7fELF...").unwrap();
    fs::write(fixture.copy("new/result.txt"), "left by a test").unwrap();
    let compiled = fixture.tree.checkpoint(Keep::Compiled).unwrap();
    fixture.tree.restore(&compiled, &[]).unwrap();
    assert!(fixture.copy("new/program").exists());
    assert!(!fixture.copy("new/result.txt").exists());
}

#[test]
fn a_path_that_leaves_the_project_is_refused() {
    let mut fixture = Fixture::new(true);
    for path in [PathBuf::from("../../outside/f"), fixture.dir.path().join("outside/f")] {
        let refused = fixture.tree.restore(&fixture.snapshot, &[File { path: &path, bytes: b"x" }]);
        assert!(matches!(refused, Err(Error::NotInProject(_))));
    }
}
