//! The commands of a project whose user gave none.

use std::fs;
use std::path::Path;

use crate::advice::Failure;
use crate::terminal::Terminal;

/// Returns the test command, and fills in `build` if it is needed and not given.
pub fn commands(
    dir: &Path,
    build: &mut Option<String>,
    terminal: &Terminal,
) -> Result<String, Failure> {
    let test = if is_pytest_project(dir) {
        let python = [".venv/bin/python", "venv/bin/python"]
            .into_iter()
            .find(|python| dir.join(python).exists());
        format!("{} -m pytest", python.unwrap_or("python3"))
    } else if let Some((target, is_default)) = make_target(dir) {
        if !is_default {
            build.get_or_insert_with(|| "make".into());
        }
        format!("make {target}")
    } else {
        let cause = format!(
            "no test found: {} is neither a pytest project nor has a Makefile with `test` or `check`",
            dir.display()
        );
        return Err(Failure::new(cause, "give the command that runs the tests with --test"));
    };
    let built = build.as_ref().map(|build| format!("--build '{build}' ")).unwrap_or_default();
    terminal.say(&format!("using {built}--test '{test}'"));
    Ok(test)
}

fn is_pytest_project(dir: &Path) -> bool {
    let entries =
        [".", "tests", "test"].into_iter().filter_map(|folder| fs::read_dir(dir.join(folder)).ok());
    entries.flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok()).any(
        |name| {
            let is_test =
                name.starts_with("test_") && name.ends_with(".py") || name.ends_with("_test.py");
            is_test || name == "pytest.ini" || name == "conftest.py"
        },
    )
}

/// The rule that runs the tests, and whether a bare `make` runs it too.
fn make_target(dir: &Path) -> Option<(&'static str, bool)> {
    let bytes = ["GNUmakefile", "makefile", "Makefile"]
        .into_iter()
        .find_map(|name| fs::read(dir.join(name)).ok())?;
    let text = String::from_utf8_lossy(&bytes);
    let lines =
        text.lines().filter(|line| !line.starts_with(['\t', '#', '.']) && !line.contains('='));
    let rules: Vec<(&str, &str)> = lines.filter_map(|line| line.split_once(':')).collect();
    let lists = |names: &str, name: &str| names.split_whitespace().any(|listed| listed == name);
    let target = ["test", "check"]
        .into_iter()
        .find(|name| rules.iter().any(|(targets, _)| lists(targets, name)))?;
    let (first, needs) = rules.first()?;
    Some((target, lists(first, target) || lists(needs, target)))
}
