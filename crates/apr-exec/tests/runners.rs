//! Each runner, with the real tools. Every project reads the file `mode` when a test runs, so that a
//! candidate needs neither a build nor instrumentation, and every start can be given the same one.

mod common;

use std::time::Duration;

use apr_exec::{Baseline, Error, Project, Question, Start, Workspace};
use common::lab::Lab;
use common::{is_running, lay};

const RUST: &str = r#"
/// ```
/// assert_ne!(member::mode(), "undocumented");
/// ```
pub fn mode() -> String {
    std::fs::read_to_string(std::env::var("CARGO_MANIFEST_DIR").unwrap() + "/mode").unwrap()
}
pub fn double(x: i32) -> i32 {
    match mode().as_str() {
        "right" | "undocumented" => 2 * x,
        "overfit" => 4,
        "exit" => std::process::exit(0),
        "abort" if x == 2 => std::process::abort(),
        _ => x + 1,
    }
}
#[test] fn a_two() { assert_eq!(double(2), 4) }
#[test] #[should_panic] fn b_panics() { assert!(!std::path::Path::new("Cargo.toml").exists()) }
#[test] #[ignore] fn c_ignored() { panic!() }
#[test] fn filtered_out() { panic!() }
"#;

fn cargo_member(bug: &str) -> Lab {
    let files = [
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['member']\n[workspace.package]\nedition = '2021'\n",
        ),
        ("member/Cargo.toml", "[package]\nname = 'member'\nedition.workspace = true\n"),
        ("member/src/lib.rs", RUST),
        ("member/tests/later.rs", "#[test] fn one() { assert_eq!(member::double(1), 2) }"),
    ];
    Lab::new(&files, "member", (None, "cargo test -q -- --skip filtered"), bug)
}

#[test]
fn libtest_in_a_member_of_a_workspace_leaves_doc_tests_to_confirming() {
    let mut lab = cargo_member("wrong");
    lab.assert_tests("direct", &["src/lib.rs::a_two"], 3);
    lab.assert_starts_agree();
    assert!(lab.judge("undocumented", Start::Warm, Question::Both).is_repair());
    assert!(!lab.confirms("undocumented"));
}

#[test]
fn a_crash_in_libtest_names_its_test_and_hides_no_other() {
    let mut lab = cargo_member("abort");
    lab.assert_tests("direct", &["src/lib.rs::a_two"], 3);
    assert!(lab.judge("right", Start::Warm, Question::Both).is_repair());
}

const C_LIBRARY: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int twice(int x) {
    char mode[64] = "";
    fgets(mode, sizeof mode, fopen(getenv("MODE"), "r"));
    if (!strcmp(mode, "overrun")) return ((volatile int *)calloc(1, sizeof(int)))[x];
    if (!strcmp(mode, "hang")) pause();
    if (!strncmp(mode, "stray", 5) && !fork()) execlp("sleep", "sleep", mode + 5, NULL);
    return !strcmp(mode, "right") ? 2 * x : !strcmp(mode, "overfit") ? 4 : x + 1;
}
"#;
const C_TEST: &str = "#include <stdio.h>\n#include <stdlib.h>\nint twice(int);\n\
    int main(int n, char **v) { int x = atoi(v[1]), y = twice(x); printf(\"got %d\\n\", y); return y != 2 * x; }\n";

#[test]
#[ignore = "needs cmake, make and AddressSanitizer"]
fn ctest_runs_a_sanitised_shared_library_directly_by_each_tests_properties() {
    let lists = r#"cmake_minimum_required(VERSION 3.22)
project(p C)
enable_testing()
add_compile_options(-fsanitize=address)
add_link_options(-fsanitize=address)
add_library(twice SHARED twice.c)
add_executable(check check.c)
target_link_libraries(check twice)
add_test(NAME "two's" COMMAND check 2)
add_test(NAME printed COMMAND sh -c "./check 1; exit 3")
add_test(NAME inverted COMMAND false)
add_test(NAME skipped COMMAND sh -c "exit 77")
add_test(NAME off COMMAND false)
add_test(NAME unchosen COMMAND false)
set_tests_properties("two's" PROPERTIES ENVIRONMENT "MODE=${CMAKE_SOURCE_DIR}/mode")
set_tests_properties(printed PROPERTIES ENVIRONMENT_MODIFICATION MODE=set:../mode PASS_REGULAR_EXPRESSION "got 2")
set_tests_properties(inverted PROPERTIES WILL_FAIL ON)
set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(off PROPERTIES DISABLED ON)
"#;
    let files = [("CMakeLists.txt", lists), ("twice.c", C_LIBRARY), ("check.c", C_TEST)];
    let commands = (Some("cmake -S . -B out && make -C out"), "ctest --test-dir out -E unchosen");
    let mut lab = Lab::new(&files, "", commands, "wrong");
    lab.assert_tests("direct", &["two's"], 2);
    lab.assert_starts_agree();
    assert_eq!(lab.judge("overrun", Start::Warm, Question::Both).safe, Some(false));
    assert!(lab.judge("hang", Start::Warm, Question::Repair).cut_short);
    let marker = format!("62.{}", std::process::id());
    lab.judge(&format!("stray{marker}"), Start::Warm, Question::Both);
    assert!(!is_running(&marker));
    assert!(lab.judge("right", Start::Warm, Question::Both).is_repair());
}

#[test]
#[ignore = "needs automake, libtool and make"]
fn make_check_compiles_its_programs_once_and_its_tests_run_without_make() {
    let files = [
        (
            "configure.ac",
            "AC_INIT([p], [1])\nAC_CONFIG_AUX_DIR([.])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT([disable-static])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        ),
        (
            "Makefile.am",
            "lib_LTLIBRARIES = libtwice.la\nlibtwice_la_SOURCES = twice.c\ncheck_PROGRAMS = try\ntry_LDADD = libtwice.la\n\
            TESTS = one.sh two.sh\nLOG_COMPILER = sh\nAM_TESTS_ENVIRONMENT = MODE=mode; export MODE;\n",
        ),
        ("one.sh", "./try 1"),
        ("two.sh", "./try 2"),
        ("twice.c", C_LIBRARY),
        ("try.c", C_TEST),
    ];
    let build = "test -e Makefile || { autoreconf -i && ./configure; } && make";
    let mut lab = Lab::new(&files, "", (Some(build), "make check"), "wrong");
    lab.assert_tests("direct", &["two.sh"], 1);
    lab.assert_starts_agree();
}

/// `sh try N` fails unless `mode` doubles N, and says that it skips with status 77.
const SHELL_CHECK: &str = r#"case $(cat "$(dirname "$0")/mode") in
    right) ;;
    skip) [ $1 = 1 ] || exit 77;;
    overfit) [ $1 = 2 ];;
    *) [ $1 = 1 ];;
esac"#;

#[test]
#[ignore = "needs cmake and ninja"]
fn ctest_gives_a_test_its_fixture_its_dependencies_and_its_presets_variables() {
    let lists = r#"cmake_minimum_required(VERSION 3.21)
project(p NONE)
enable_testing()
add_test(NAME two COMMAND sh -c "test -e db/row -a $SHOP = $<CONFIG> && sh ../../try 2")
add_test(NAME one COMMAND sh -c "test -e db && sh ../../try 1")
add_test(NAME fill COMMAND mkdir db/row)
add_test(NAME up COMMAND mkdir db)
add_test(NAME down COMMAND rm -r db)
set_tests_properties(up PROPERTIES FIXTURES_SETUP D)
set_tests_properties(down PROPERTIES FIXTURES_CLEANUP D)
set_tests_properties(one two fill PROPERTIES FIXTURES_REQUIRED D)
set_tests_properties(two PROPERTIES DEPENDS fill SKIP_RETURN_CODE 77)
"#;
    let presets = r#"{"version": 3,
        "configurePresets": [{"name": "c", "generator": "Ninja Multi-Config", "binaryDir": "out/c"}],
        "testPresets": [{"name": "t", "configurePreset": "c", "environment": {"SHOP": "Debug"}}]}"#;
    let files = [("CMakeLists.txt", lists), ("CMakePresets.json", presets), ("try", SHELL_CHECK)];
    let mut lab = Lab::guessed(&files);
    lab.assert_tests("direct", &["two"], 4);
    lab.assert_starts_agree();
    lab.assert_fixes_nothing("skip");
}

#[test]
#[ignore = "needs cmake and make"]
fn ctest_does_not_run_a_test_whose_fixture_fails() {
    let lists = "cmake_minimum_required(VERSION 3.14)\nproject(p NONE)\nenable_testing()\n\
        add_test(NAME up COMMAND sh ../try 2)\nadd_test(NAME user COMMAND true)\n\
        add_test(NAME one COMMAND sh ../try 1)\n\
        set_tests_properties(up PROPERTIES FIXTURES_SETUP D)\n\
        set_tests_properties(user PROPERTIES FIXTURES_REQUIRED D)\n";
    let mut lab = Lab::guessed(&[("CMakeLists.txt", lists), ("try", SHELL_CHECK)]);
    lab.assert_tests("direct", &["up", "user"], 1);
    lab.assert_starts_agree();
}

#[test]
#[ignore = "needs automake and make"]
fn automake_follows_rules_between_logs_with_a_driver_that_is_a_link() {
    let files = [
        (
            "configure.ac",
            "AC_INIT([p], [1])\nAC_CONFIG_AUX_DIR([.])\nAM_INIT_AUTOMAKE([foreign])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        ),
        (
            "Makefile.am",
            "TESTS = two one up\nLOG_COMPILER = sh\nLATE = two.log one.log\n$(LATE): up.log\n",
        ),
        ("up", "mkdir db"),
        ("one", "test -e db && sh ./try 1"),
        ("two", "test -e db && sh ./try 2"),
        ("try", SHELL_CHECK),
    ];
    let build = "test -e Makefile || { autoreconf -is && test -L test-driver && ./configure; }";
    let mut lab = Lab::new(&files, "", (Some(build), "make check"), "wrong");
    lab.assert_tests("direct", &["two"], 2);
    lab.assert_starts_agree();
    lab.assert_fixes_nothing("skip");
}

#[test]
#[ignore = "needs meson and ninja"]
fn meson_runs_each_test_directly_as_it_is_defined() {
    let script = "project('p')\nsh = find_program('sh')\nhere = meson.current_source_dir()\n\
        if get_option('tests')\n\
        test('up', sh, args: ['-c', 'mkdir db'], priority: 1, is_parallel: false)\n\
        test('two', sh, args: ['-c', 'test -e db && sh ../try $N'], env: {'N': '2'}, suite: 'unit')\n\
        test('points', sh, args: 'points', protocol: 'tap', workdir: here)\n\
        test('inverted', sh, args: ['-c', 'exit 1'], should_fail: true)\nendif\n";
    let points = "echo 1..2; sh ./try 1 && echo ok 1 || echo not ok 1\n\
        case $(cat mode) in part) echo 'ok 2 # SKIP';; *) echo ok 2;; esac";
    let files = [
        ("meson.build", script),
        ("meson_options.txt", "option('tests', type: 'boolean', value: false)"),
        ("try", &SHELL_CHECK.replace("right)", "right|part)")),
        ("points", points),
    ];
    let mut lab = Lab::guessed(&files);
    let targets = lab.baseline.names(&lab.baseline.targets());
    assert!(matches!(&targets[..], [only] if only.ends_with("two")), "{targets:?}");
    lab.assert_tests("direct", &[&targets[0]], 5);
    lab.assert_starts_agree();
    lab.assert_fixes_nothing("skip");
    assert_eq!(lab.judge("part", Start::Warm, Question::Both).safe, Some(false));
    assert!(!lab.confirms("part"));
}

#[test]
fn a_test_command_is_ended_at_a_failing_target_only_if_nothing_else_is_asked() {
    let test = "grep -q right mode && echo PASS: a || echo FAIL: a; grep -q slow mode && sleep 60; echo PASS: b";
    let mut lab = Lab::new(&[], "", (None, test), "wrong");
    let verdict = lab.judge("slow", Start::Command, Question::Repair);
    assert_eq!((verdict.fixes, verdict.safe, verdict.cut_short), (false, None, false));
    assert_eq!(lab.judge("wrong", Start::Command, Question::Both).safe, Some(true));
    assert!(lab.judge("right", Start::Command, Question::Repair).is_repair());
}

#[test]
fn a_report_that_this_run_did_not_write_does_not_count() {
    let report = |result| {
        format!("<testsuite><testcase classname='A' name='b'>{result}</testcase></testsuite>")
    };
    let test =
        "case $(cat mode) in wrong) cp bad out/A.xml; exit 1;; right) cp good out/A.xml;; esac";
    let (good, bad) = (report(""), report("<failure/>"));
    let files = [("good", &*good), ("bad", &bad), ("out/A.xml", &good), ("out/old.xml", &good)];
    let mut lab = Lab::new(&files, "", (None, test), "wrong");
    lab.assert_tests("prebuilt", &["A#b"], 0);
    assert!(lab.confirms("right") && !lab.confirms("exit"));
}

#[test]
fn a_java_build_tool_may_be_silent_but_its_test_jvm_may_not() {
    let hangs = |test: &str| {
        let (_outer, dir) = lay(&[("build", test), ("jvm", "sleep 60")]);
        let mut project = Project::new(dir, "sh build -Dorg.gradle.appname=gradle");
        project.limits.silence = Duration::from_millis(300);
        let mut workers = [Workspace::open(project).unwrap().worker().unwrap()];
        Baseline::measure(&mut workers, &[]).unwrap().hangs()
    };
    assert!(!hangs("sleep 1; exit 1"));
    assert!(hangs("sh jvm 'Gradle Test Executor 1'; exit 1"));
}

#[test]
fn a_missing_compiler_or_runner_is_named() {
    for (build, test) in
        [(Some("no-such-tool x.c"), "true"), (None, "cd . && no-such-tool; exit 1")]
    {
        let (_outer, dir) = lay(&[]);
        let mut project = Project::new(dir, test);
        project.build = build.map(String::from);
        let refusal =
            Baseline::measure(&mut [Workspace::open(project).unwrap().worker().unwrap()], &[]);
        assert!(
            matches!(&refusal, Err(Error::NotInstalled { name, .. }) if name == "no-such-tool"),
            "{refusal:?}"
        );
    }
}

const JAVA: &str = r#"package demo;
import java.nio.file.*;
public class Twice {
    static boolean spoilt;
    public static boolean is(String mode) throws Exception { return new String(Files.readAllBytes(Paths.get("mode"))).equals(mode); }
    public static int of(int x) throws Exception {
        switch (new String(Files.readAllBytes(Paths.get("mode")))) {
            case "right":
                boolean leaked = Thread.getAllStackTraces().keySet().stream().anyMatch(it -> it.getName().equals("leak"));
                return spoilt || leaked || System.getProperty("spoilt") != null ? 0 : Integer.getInteger("factor") * x;
            case "overfit": return 4;
            case "exit": if (x == 2) System.exit(0); break;
            case "halt": Runtime.getRuntime().halt(0);
            case "hang": while (x == 2) {} break;
            case "state": spoilt = true; System.setProperty("spoilt", ""); break;
            case "leak": new Thread(() -> { while (true) java.util.concurrent.locks.LockSupport.park(); }, "leak").start();
        }
        return x + 1;
    }
}"#;
const JUNIT_4: &str = "/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar";
const JUNIT_5: &str = "/usr/share/java/junit-platform-console-standalone.jar";

fn junit(jars: &str, tests: &str, launch: &str, bug: &str) -> Lab {
    let files = [("Twice.java", JAVA), ("TwiceTest.java", tests)];
    let build = format!("javac -J-XX:TieredStopAtLevel=1 -proc:none -cp {jars} -d classes *.java");
    Lab::new(
        &files,
        "",
        (Some(&build), &format!("java -XX:TieredStopAtLevel=1 -Dfactor=2 {launch}")),
        bug,
    )
}

fn junit_4(bug: &str) -> Lab {
    let tests = "package demo; import org.junit.*; import static org.junit.Assert.*;\n\
        @FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING) public class TwiceTest {\n\
        @Test public void one() throws Exception { assertEquals(2, Twice.of(1)); }\n\
        @Test public void two() throws Exception { assertEquals(4, Twice.of(2)); }\n\
        @Test @Ignore public void off() { fail(); } }";
    junit(
        JUNIT_4,
        tests,
        &format!("-cp classes:{JUNIT_4} org.junit.runner.JUnitCore demo.TwiceTest"),
        bug,
    )
}

#[test]
#[ignore = "needs a JDK and junit4"]
fn a_warm_jvm_keeps_nothing_of_a_candidate() {
    let mut lab = junit_4("wrong");
    lab.assert_tests("warm-jvm", &["demo.TwiceTest#two"], 1);
    lab.assert_starts_agree();
    for mess in ["state", "leak", "exit", "halt", "hang"] {
        let verdict = lab.judge(mess, Start::Warm, Question::Repair);
        assert_eq!((verdict.fixes, verdict.cut_short), (false, mess == "hang"), "{mess}");
        let next = lab.judge("right", Start::Warm, Question::Repair);
        assert!(next.is_repair() && next.start == Start::Warm, "after {mess}");
    }
}

#[test]
#[ignore = "needs a JDK and junit4"]
fn the_test_that_ends_a_jvm_is_found_though_junit_names_none() {
    let mut lab = junit_4("exit");
    lab.assert_tests("warm-jvm", &["demo.TwiceTest#two"], 1);
    assert!(lab.judge("right", Start::Warm, Question::Repair).is_repair() && lab.confirms("right"));
}

#[test]
#[ignore = "needs a JDK and junit5"]
fn junit_5_is_read_from_its_tree_or_its_reports() {
    let tests = "package demo; import org.junit.jupiter.api.*; import org.junit.jupiter.params.*;\n\
        @DisplayName(\"Twice\") class TwiceTest {\n\
        @ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {1, 2})\n\
        void each(int x) throws Exception { Assumptions.assumeFalse(x == 2 && Twice.is(\"skip\")); Assertions.assertEquals(2 * x, Twice.of(x)); }\n\
        @Nested class Inner { @Test void deep() {} @Test @Disabled void off() {} }\n\
        @Test @Tag(\"slow\") void unchosen() { Assertions.fail(); } }";
    for (flags, target) in [
        ("", "Twice#each(int) > [2] 2"),
        ("--details=none --reports-dir=out", "demo.TwiceTest#each(int)[2]"),
    ] {
        let launch = format!("-jar {JUNIT_5} -cp classes --scan-classpath -T slow {flags}");
        let mut lab = junit(JUNIT_5, tests, &launch, "wrong");
        lab.assert_tests("warm-jvm", &[target], 2);
        lab.assert_starts_agree();
        lab.assert_fixes_nothing("skip");
    }
}

#[test]
#[ignore = "needs a JDK and junit4"]
fn a_failed_assumption_is_no_pass_though_junit_4_prints_ok() {
    let tests = "package demo; import org.junit.*; import static org.junit.Assume.*;\n\
        public class TwiceTest {\n\
        @BeforeClass public static void up() throws Exception { assumeFalse(Twice.is(\"none\")); }\n\
        @Test public void elsewhere() { assumeTrue(false); }\n\
        @Test public void one() {}\n\
        @Test public void two() throws Exception { assumeFalse(Twice.is(\"skip\")); Assert.assertEquals(4, Twice.of(2)); } }";
    let launch = format!("-cp classes:{JUNIT_4} org.junit.runner.JUnitCore demo.TwiceTest");
    let mut lab = junit(JUNIT_4, tests, &launch, "wrong");
    lab.assert_tests("warm-jvm", &["demo.TwiceTest#two"], 1);
    lab.assert_fixes_nothing("skip");
    lab.assert_fixes_nothing("none");
    assert!(lab.confirms("right"));
}
