//! The commands of a project with a `package.json`.

mod package;
mod script;

use std::path::Path;

use regex::regex;

use super::Commands;
use package::Package;
use script::{Kind, Step};

/// The runners that can be started with no script, and how.
const RUNNERS: [(&str, &str); 3] =
    [("vitest", "vitest run --passWithNoTests"), ("jest", "jest"), ("mocha", "mocha")];
/// In order of how likely each is to be the check of the whole project.
const TYPE_CHECKS: [&str; 9] = [
    "typecheck",
    "type-check",
    "check-types",
    "check:types",
    "test:types",
    "lint:types",
    "types",
    "tsc",
    "build",
];

/// For a package whose tests a known runner runs.
pub(super) fn with_runner(dir: &Path) -> Option<Commands> {
    guess(dir).filter(|(_, has_runner)| *has_runner).map(|(commands, _)| commands)
}

/// For any package that has tests.
pub(super) fn commands(dir: &Path) -> Option<Commands> {
    guess(dir).map(|(commands, _)| commands)
}

fn guess(dir: &Path) -> Option<(Commands, bool)> {
    let package = Package::read(dir)?;
    let all = script::steps(&package, "test");
    let built = all.iter().rposition(|step| step.kind == Kind::Build);
    let built = built.filter(|last| all[..*last].iter().all(|step| step.kind != Kind::Test));
    let (before, rest) = all.split_at(built.map_or(0, |last| last + 1));
    let (mut build, mut tests) = (without_checks(before), without_checks(rest));
    // What is compiled after the last test is only checked.
    if tests.iter().any(|step| step.kind == Kind::Test) {
        while tests.pop_if(|step| step.kind == Kind::Build).is_some() {}
    }
    let mut hidden_check = None;
    if !tests.iter().any(|step| step.kind == Kind::Test)
        && let Some(usual) = usual_runner(&package, &tests)
    {
        // A tool that hides the runner may hide a check of types too.
        if !tests.is_empty() && dir.join("tsconfig.json").exists() {
            hidden_check = Some(Step::new("tsc".into(), Kind::TypeCheck));
        }
        tests = vec![Step::new(usual, Kind::Test)];
    }
    if tests.is_empty() {
        return None;
    }
    let has_runner = tests.iter().any(|step| step.kind == Kind::Test);
    let test = script::join(&package, &tests);
    if build.is_empty() && tests_import_products(&package, &test) {
        build = without_checks(&script::steps(&package, "build"));
    }
    if !build.iter().any(|step| step.text.contains("tsc")) {
        build.extend(type_check(&package, &all, hidden_check));
    }
    let build = (!build.is_empty()).then(|| script::join(&package, &build));
    Some(((build, test), has_runner))
}

fn without_checks(steps: &[Step]) -> Vec<Step> {
    let is_needed = |step: &&Step| !matches!(step.kind, Kind::Check | Kind::TypeCheck);
    steps.iter().filter(is_needed).cloned().collect()
}

/// For a package with no script for its tests, or one that hides the runner in a tool of its own.
fn usual_runner(package: &Package, steps: &[Step]) -> Option<String> {
    if steps.iter().any(|step| regex!(r"^(?:node|sh|bash|make|\./)").is_match(&step.text)) {
        return None;
    }
    let configures = |name: &str| package.has_file_like(&format!("{name}.config."));
    let is_alone = |name: &str| !package.has_members() || configures(name);
    let declared = RUNNERS.iter().find(|(name, _)| package.depends_on(name) && is_alone(name));
    match declared {
        Some((_, command)) => Some((*command).into()),
        None if !steps.is_empty() => None,
        None if package.has_members() => Some(package.in_each_member("test")),
        None => {
            package.test_texts().any(|it| it.contains("node:test")).then(|| "node --test".into())
        }
    }
}

/// Whether the tests run what the `build` script makes, in place of the source.
fn tests_import_products(package: &Package, test: &str) -> bool {
    let folders = package.product_folders();
    let is_named = |text: &str, lead: &str| {
        let leads = folders.iter().map(|folder| format!("{lead}{folder}"));
        let mut rests = leads.flat_map(|it| Vec::from_iter(text.split(&it).skip(1)));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['/', '\'', '"', ' ']))
    };
    let script = package.script("test").unwrap_or_default();
    let imports_entry = |text: &str| {
        let root = regex!(r#"(?:from|require\()\s*['"]\.\./?['"]"#);
        root.is_match(text)
            && package.entry().is_some_and(|entry| is_named(&format!(" {entry}"), " "))
    };
    [test, script].iter().any(|text| [" ", " ./", "'", "\""].iter().any(|it| is_named(text, it)))
        || package.test_texts().any(|text| is_named(&text, "../") || imports_entry(&text))
}

/// The project's own use of `tsc`, changed so that it writes nothing and starts from its last run.
fn type_check(package: &Package, in_tests: &[Step], hidden: Option<Step>) -> Option<Step> {
    let scripts = TYPE_CHECKS.iter().flat_map(|name| script::steps(package, name));
    let mut steps = in_tests
        .iter()
        .cloned()
        .chain(scripts)
        .chain(hidden.filter(|_| package.depends_on("typescript")));
    let tsc = regex!(r"^tsc(?: |$)");
    let found = steps.find(|step| tsc.is_match(&step.text) && !step.text.contains("--watch"))?;
    if !package.has_typescript() {
        return None;
    }
    let mut text = found.text;
    if !regex!(r" (?:-b|--build|--emitDeclarationOnly)(?: |$)").is_match(&text) {
        text += if text.contains("--noEmit") { "" } else { " --noEmit" };
        // Older versions cannot do both.
        if package.major_version("typescript").is_some_and(|major| major >= 4) {
            text += " --incremental --tsBuildInfoFile mwrepair.tsbuildinfo";
        }
    }
    Some(Step::new(text, Kind::TypeCheck))
}
