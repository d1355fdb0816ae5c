//! The commands of a Python project.

use std::path::Path;

use super::{Commands, first_present, names_in};

pub(super) fn package(dir: &Path) -> Option<Commands> {
    first_present(dir, &["pyproject.toml", "setup.py", "pytest.ini"]).and_then(|_| pytest(dir))
}

pub(super) fn pytest(dir: &Path) -> Option<Commands> {
    let is_sign = |name: &String| {
        name.starts_with("test_") && name.ends_with(".py")
            || name.ends_with("_test.py")
            || ["pytest.ini", "conftest.py"].contains(&&**name)
    };
    [".", "tests", "test"]
        .into_iter()
        .flat_map(|folder| names_in(&dir.join(folder)))
        .find(is_sign)?;
    let python = first_present(dir, &[".venv/bin/python", "venv/bin/python"]);
    Some((None, format!("{} -m pytest", python.unwrap_or("python3"))))
}
