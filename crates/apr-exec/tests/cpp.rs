//! GoogleTest, Catch2 and doctest. Each program is compiled once, and a project's build only copies it.

#[allow(dead_code, unused_imports)]
mod common;

use std::process::Command;

use apr_exec::{Baseline, Error, Project, Workspace};
use common::lab::Lab;
use common::lay;

const CODE: &str = r#"
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
static bool is(const char *wanted) {
    char mode[20] = "";
    FILE *file = std::fopen("mode", "r");
    return std::fgets(mode, sizeof mode, file) && !std::fclose(file) && !std::strcmp(mode, wanted);
}
static const bool ends_at_start = access("mode", 0) == 0 && is("start") && (_exit(0), true);
static void fail() { _exit(1); }
static int twice(int x) {
    if (is("exit") && x == 2) std::exit(0);
    if (is("crash") && x == 2) std::abort();
    if (is("late") && x == 2) std::atexit(fail);
    return is("right") || is("late") ? 2 * x : is("overfit") ? 4 : x + 1;
}
"#;
const GOOGLE_TEST: &str = r#"
#include <gtest/gtest.h>
TEST(Twice, One) { EXPECT_EQ(twice(1), 2); }
TEST(Twice, Two) { if (is("skip")) GTEST_SKIP(); EXPECT_EQ(twice(2), 4); }
TEST(Twice, Last) {}
TEST(Twice, DISABLED_Off) { FAIL(); }
"#;
const CASES: &str = r#"
TEST_CASE("one, [or] *so*") { CHECK(twice(1) == 2); }
TEST_CASE("two") { CHECK(twice(2) == 4); }
TEST_CASE("last") { CHECK(true); }
"#;

struct Compiled(tempfile::TempDir);

impl Compiled {
    fn new(tests: &str, libraries: &[&str]) -> Self {
        let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        std::fs::write(dir.path().join("t.cpp"), [CODE, tests].concat()).unwrap();
        let mut compiler = Command::new("c++");
        compiler.args(["t.cpp", "-o", "t"]).args(libraries).current_dir(dir.path());
        assert!(compiler.status().unwrap().success());
        Self(dir)
    }

    fn lab(&self, files: &[(&str, &str)], (setup, test): (&str, &str), bug: &str) -> Lab {
        let build = format!("cp '{}/t' t && {setup}", self.0.path().display());
        Lab::new(&[files, &[("mode", "")]].concat(), "", (Some(&build), test), bug)
    }

    fn under_ctest(&self, tests: &str, bug: &str) -> Lab {
        let tests = tests.replace("@", "${CMAKE_CURRENT_LIST_DIR}/t");
        self.lab(&[("CTestTestfile.cmake", &tests)], (":", "ctest"), bug)
    }

    fn alone(&self, bug: &str) -> Lab {
        self.lab(&[], (":", "./t"), bug)
    }

    fn under_meson(&self) -> Lab {
        let script =
            "project('p')\ntest('all', find_program('t'), workdir: meson.current_source_dir())\n";
        let commands = ("test -d b || meson setup b", "meson test -C b");
        self.lab(&[("meson.build", script)], commands, "wrong")
    }

    /// With a test of ctest for the case `two`, and one that selects no case.
    fn assert_selected_case_must_run(&self, two: &str, filter: &str) {
        let each =
            format!("add_test(two \"@\" {filter}{two})\nadd_test(none \"@\" {filter}none)\n");
        let mut lab = self.under_ctest(&each, "wrong");
        lab.assert_tests("direct", &["two"], 0);
        ["exit", "start", "skip"].into_iter().for_each(|it| lab.assert_fixes_nothing(it));
        assert!(lab.confirms("right") && lab.baseline.failure_text().contains("t.cpp:"));
    }
}

const WHOLE: &str = "add_test(all \"@\")";

#[track_caller]
fn assert_runs_each_case(mut lab: Lab, target: &str) {
    lab.assert_tests("direct", &[target], 2);
    lab.assert_starts_agree();
    ["exit", "start", "skip"].into_iter().for_each(|it| lab.assert_fixes_nothing(it));
    assert!(!lab.confirms("late"));
}

#[test]
#[ignore = "needs g++, GoogleTest and ctest"]
fn google_test_has_a_test_for_each_case() {
    let compiled = Compiled::new(GOOGLE_TEST, &["-lgtest_main", "-lgtest"]);
    assert_runs_each_case(compiled.alone("wrong"), "t > Twice.Two");
    assert_runs_each_case(compiled.under_ctest(WHOLE, "crash"), "all > Twice.Two");
    compiled.assert_selected_case_must_run("Twice.Two", "--gtest_filter=");
}

#[test]
#[ignore = "needs g++, Catch2 and ctest"]
fn catch2_has_a_test_for_each_case() {
    let tests = ["#include <catch2/catch.hpp>\n", CASES].concat();
    let compiled = Compiled::new(&tests, &["-lCatch2WithMain"]);
    assert_runs_each_case(compiled.alone("crash"), "t > two");
    assert_runs_each_case(compiled.under_ctest(WHOLE, "wrong"), "all > two");
    compiled.assert_selected_case_must_run("two", "");
}

#[test]
#[ignore = "needs g++, doctest, ctest and meson"]
fn doctest_has_a_test_for_each_case() {
    let header = "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n";
    let compiled = Compiled::new(&[header, CASES].concat(), &[]);
    assert_runs_each_case(compiled.alone("wrong"), "t > two");
    assert_runs_each_case(compiled.under_meson(), "all > two");
    compiled.assert_selected_case_must_run("two", "-tc=");
}

#[test]
#[ignore = "needs g++, cmake, make and meson"]
fn a_missing_dependency_is_named() {
    let cmake = |line| {
        let head = "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\nenable_testing()";
        ("CMakeLists.txt", format!("{head}\nfind_package(BISON 99)\n{line}\n"))
    };
    let meson =
        |line| ("meson.build", format!("project('p')\n{line}\ntest('t', find_program('true'))\n"));
    let fetch = "include(FetchContent)\nFetchContent_Declare(fetched URL file:///no/such.zip)\n\
        FetchContent_MakeAvailable(fetched)";
    let wrap = "[wrap-file]\nsource_url=file:///no/such.zip\nsource_filename=such.zip\n\
        source_hash=0\n[provide]\nwrapped=its_dependency\n";
    for ((path, text), expected) in [
        (cmake("find_package(Absent REQUIRED)"), "install Absent"),
        (cmake(fetch), "download fetched"),
        (cmake("add_subdirectory(module)"), "download module"),
        (meson("dependency('absent', method: 'pkg-config')"), "install absent"),
        (meson("dependency('wrapped', method: 'pkg-config')"), "download wrapped"),
        (("Makefile", "all: t\ncheck: t\n\t./t\n".into()), "install absent/absent.h"),
    ] {
        let others = [
            ("t.cpp", "#include <absent/absent.h>\n"),
            ("module/.git", ""),
            ("subprojects/wrapped.wrap", wrap),
        ];
        let (_outer, dir) = lay(&[&others[..], &[(path, &*text)]].concat());
        let workspace = Workspace::open(Project::guess(&dir).unwrap()).unwrap();
        let found = match Baseline::measure(&mut [workspace.worker().unwrap()], &[]).err() {
            Some(Error::NotInstalled { name, .. }) => format!("install {name}"),
            Some(Error::NotDownloaded { name, .. }) => format!("download {name}"),
            other => format!("{other:?}"),
        };
        assert_eq!(found, expected);
    }
}
