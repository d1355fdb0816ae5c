//! The commands that are guessed for Python projects.

#[allow(dead_code, unused_imports)]
mod common;

use apr_exec::Project;

const FUNCTION: &str = "def test_a(): pass\n";
const CASE: &str = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n";

/// In a virtual environment, so that the machine's own Python has no say.
fn guess(has_pytest: bool, files: &[(&str, &str)]) -> Option<String> {
    let package = if has_pytest { "pytest" } else { "other" };
    let installed = format!(".venv/lib/python3.11/site-packages/{package}/test_own.py");
    let venv = [(".venv/bin/python", ""), (&installed, FUNCTION)];
    let (_outer, dir) = common::lay(&[files, &venv].concat());
    let test = Project::guess(&dir)?.test;
    Some(test.replace(".venv/bin/python ", "").replace(":$PYTHONPATH", ""))
}

#[test]
fn pytest_is_guessed_wherever_its_tests_lie() {
    for file in [
        ("tests/unit/deep/test_a.py", FUNCTION),
        ("package/tests/a_test.py", CASE),
        ("pytest.toml", "[pytest]\ntestpaths = ['checks']"),
        (".pytest.ini", "[pytest]\npython_files = check_*.py"),
        ("pyproject.toml", "[tool.pytest]\ntestpaths = ['checks']"),
        ("tox.ini", "[tox]\n[pytest]\ntestpaths = checks"),
        ("setup.cfg", "[tool:pytest]\ntestpaths = checks"),
    ] {
        assert_eq!(guess(true, &[file]).as_deref(), Some("-m pytest"), "{file:?}");
    }
    assert_eq!(guess(true, &[("pyproject.toml", ""), ("testing.py", "")]), None);
}

#[test]
fn the_test_of_a_script_does_not_make_a_project_pythons() {
    let files = [
        ("Cargo.toml", ""),
        ("pyproject.toml", "[tool.ruff]"),
        ("src/lib.rs", ""),
        ("src/main.rs", ""),
        ("scripts/release/test_a.py", FUNCTION),
    ];
    assert_eq!(guess(true, &files).as_deref(), Some("cargo test"));
}

#[test]
fn unittest_stands_in_only_if_it_finds_every_test() {
    let cases: [(&[(&str, &str)], &str); 6] = [
        (&[("tests/__init__.py", ""), ("tests/test_a.py", CASE)], "-m unittest discover"),
        (&[("my tests/test_a.py", CASE)], "-m unittest discover -s 'my tests'"),
        (&[("a_test.py", CASE)], "-m unittest discover -p '*_test.py'"),
        (&[("a/test_a.py", CASE), ("test_b.py", CASE)], "-m unittest 'a/test_a.py' 'test_b.py'"),
        (&[("test_a.py", CASE), ("test_b.py", FUNCTION)], "-m pytest"),
        (&[("manage.py", "DJANGO_SETTINGS_MODULE"), ("app/tests.py", CASE)], "manage.py test"),
    ];
    for (files, wanted) in cases {
        assert_eq!(guess(false, files).as_deref(), Some(wanted));
    }
    // pytest does not look in a file of this name.
    assert_eq!(guess(true, &[("tests.py", CASE)]).as_deref(), Some("-m unittest discover"));
}

#[test]
fn packages_in_src_are_imported_from_there() {
    let guess = |test| guess(true, &[("src/a/__init__.py", ""), ("tests/test_a.py", test)]);
    assert_eq!(guess("import a").as_deref(), Some("PYTHONPATH=src -m pytest"));
    assert_eq!(guess("from src.a import b").as_deref(), Some("-m pytest"));
}
