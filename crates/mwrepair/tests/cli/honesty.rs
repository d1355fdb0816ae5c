//! What is not a repair, and what must not stand in the way of one.

use crate::*;

/// No edit turns 240 into 275.
const SHOP: &str =
    "int postage(int grams)\n{\n    if (grams > 100)\n        return 240;\n    return 95;\n}\n";
const FRAMEWORK: &str = r#"#include <stdio.h>
static int failed, failures;
void same(int wanted, int got)
{
    if (wanted != got)
        failed = 1;
}
void run(void (*test)(void), const char *name)
{
    failed = 0;
    test();
    printf("%s: %s\n", failed ? VERDICTS, name);
    failures += failed;
}
int end(void)
{
    return failures;
}
"#;
const TEST_SHOP: &str = r#"int postage(int), end(void);
void same(int, int), run(void (*)(void), const char *);
static void light(void) { same(95, postage(20)); }
static void heavy(void) { same(275, postage(300)); }
int main(void) { run(light, "light"); run(heavy, "heavy"); return end(); }
"#;

fn shop(framework: &str, verdicts: &str) -> Project {
    let framework = (framework, &*FRAMEWORK.replace("VERDICTS", verdicts));
    let project = Project::new(&[("shop.c", SHOP), framework, ("tests/shop.c", TEST_SHOP)]);
    project
        .write("mwrepair.toml", "build = 'cc -o run *.c */*.c'\ntest = './run'\nstrategy = 'ae'");
    project
}

#[test]
fn vendored_code_is_left_alone_unless_it_is_named() {
    let project = shop("unity/unity.c", r#""FAIL" : "PASS""#);
    let Outcome { status, messages, .. } = project.repair(&[]);
    assert!(
        status == Some(1) && messages.contains("unless --source names it: unity\n"),
        "{messages}"
    );
    assert_eq!(project.report()["statements"], 3);
    project.repair(&["--source=.", "--source=unity", "--max-candidates=1"]);
    assert!(project.report()["statements"].as_u64() > Some(3));
}

#[test]
fn a_patch_that_disarms_a_framework_of_any_name_is_rejected() {
    // No runner reads the second, so there the command counts as one test.
    let probes = ["--strategy=mwu", "--max-candidates=500"];
    for (verdicts, flags) in [(r#""FAIL" : "PASS""#, &probes[..]), (r#""bad" : "good""#, &[])] {
        let Outcome { status, patch, messages } = shop("kit/kit.c", verdicts).repair(flags);
        assert!(status == Some(1) && messages.contains("rejected kit/kit.c"), "{patch}{messages}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_patch_that_disarms_a_helper_in_the_package_is_rejected() {
    let shop = "def postage(grams):\n    if grams > 100:\n        return 240\n    return 95\n";
    let helpers = [
        ("def near(a, b):\n    assert abs(a - b) < 1\n", "near(postage(20), 95)", "near"),
        ("def near(a, b):\n    assert abs(a - b) < 1\n", "assert postage(20) == 95", "near"),
        (
            "def near(a, b):\n    return abs(a - b) < 1\n",
            "assert near(postage(20), 95)",
            "assert near",
        ),
        (
            "def near(a, b):\n    gap = abs(a - b)\n    if gap > 1:\n        raise ValueError(gap)\n",
            "near(postage(20), 95)",
            "near",
        ),
    ];
    for (helper, light, check) in helpers {
        let tests = format!(
            "from kit import near\nfrom shop import postage\n\
             def test_light(): {light}\ndef test_heavy():\n    \
             {check}(postage(300), 275)\n    {check}(postage(500), 437)\n"
        );
        let project =
            Project::new(&[("shop.py", shop), ("kit.py", helper), ("test_shop.py", &tests)]);
        let Outcome { status, patch, messages } = project.repair(&["--strategy=ae"]);
        assert!(status == Some(1) && messages.contains("rejected kit.py"), "{patch}{messages}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_true_fix_may_hide_faults_of_other_code() {
    let cases = [
        // Faults that push a value across the new bound.
        (
            "def count(n):\n    return n + 1\ndef is_bulk(n):\n    return count(n) > 10\n",
            "def test_a(): assert m.is_bulk(10) and not m.is_bulk(8)\ndef test_b(): assert m.is_bulk(9)\n",
            ">= 10",
        ),
        // Faults of a function that is no longer called.
        (
            "def low(n):\n    return n * 2\ndef high(n):\n    return n * n\ndef top(n):\n    return low(n)\n",
            "def test_a(): assert m.top(2) == 4\ndef test_b(): assert (m.top(3), m.top(5)) == (9, 25)\n",
            "high(n)",
        ),
        // Faults of a result that is no longer used.
        (
            "def low(n):\n    return n * 2\ndef high(n):\n    return n * n\n\
             def top(n):\n    a, b = low(n), high(n)\n    return a\n",
            "def test_a(): assert m.top(2) == 4\ndef test_b(): assert (m.top(3), m.top(5)) == (9, 25)\n",
            "return b",
        ),
    ];
    for (module, tests, fix) in cases {
        let project =
            Project::new(&[("m.py", module), ("test_m.py", &format!("import m\n{tests}"))]);
        let Outcome { status, messages, .. } = project.repair(&["--strategy=ae", "--keep-going"]);
        let is_offered = project.report().to_string().contains(fix);
        assert!(status == Some(0) && is_offered && !messages.contains("rejected"), "{messages}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_failing_test_that_runs_no_source_is_set_aside() {
    let module = "SIZE = 4 - 2\ndef add(a, b):\n    return a - b\n";
    let tests = "import m, shutil\ndef test_tool(): assert shutil.which('no-such-tool')\n\
                 def test_add(): assert m.add(2, 3) == 5\ndef test_size(): assert m.SIZE == 8\n";
    let project = Project::new(&[("m.py", module), ("test_m.py", tests)]);
    let Outcome { patch, messages, .. } = project.repair(&["--time-limit=60"]);
    assert!(patch.contains("a + b") && patch.contains("4 * 2"), "{messages}");
    assert!(messages.contains("set aside test_m.py::test_tool: "), "{messages}");
    assert!(messages.contains("tests to fix: test_m.py::test_add, test_m.py::test_size\n"));
    assert_eq!(project.report()["set_aside"][0]["test"], "test_m.py::test_tool");
}

#[test]
fn a_patch_that_fixes_some_targets_is_shown_as_partial_and_skips_are_counted() {
    let more =
        r#"puts(max(1, 1) == 77 ? "PASS: other" : "FAIL: other"); puts("SKIP: later"); return 0;"#;
    let test = TEST_MAX.replace("WANTED", "4").replace("return 0;", more);
    let project = Project::new(&[("max.c", MAX), ("test_max.c", &test)]);
    let Outcome { status, patch, messages } =
        project.repair(&[BUILD, "--test=./run", "--max-candidates=60", "--apply"]);
    assert!(status == Some(1) && patch.is_empty(), "{messages}");
    assert!(
        messages.contains("still failing: other") && messages.contains("1 test was skipped"),
        "{messages}"
    );
    let (report, out) = (project.report(), contents(&project.out()));
    assert!(report["patch"].is_null() && report["partial"]["fixed"][0] == "larger", "{report}");
    assert!(str::from_utf8(&out["partial.diff"]).unwrap().contains("if (a >"));
    assert!(!out.contains_key("patch.diff") && contents(&project.dir)["max.c"] == MAX.as_bytes());
}

#[test]
fn a_project_in_another_language_is_told_so() {
    let ruby = [("Gemfile", ""), ("a.rb", ""), ("a_spec.rb", ""), ("tools/gen.py", "print(1)\n")];
    Project::new(&ruby).repair(&[]).assert_refused("this is a Ruby project");
    Project::new(&ruby).repair(&["--test=false"]).assert_refused("this is a Ruby project");
    let swift = Project::new(&[("a.swift", ""), ("a.h", "int a() { return 1; }\n")]);
    swift.repair(&["--test=false"]).assert_refused("this is a Swift project");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_only_the_sandbox_fails_is_no_target_and_a_service_lets_it_run() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let module = format!(
        "import socket\ndef is_up():\n    try:\n        socket.create_connection(('127.0.0.1', {port})).close()\n\
         \x20   except OSError:\n        return False\n    return True\ndef add(a, b):\n    return a - b\n"
    );
    let up = "import m\ndef test_up(): assert m.is_up()\n";
    let project = Project::new(&[("m.py", &module), ("test_m.py", up)]);
    project.repair(&[]).assert_refused("test_m.py::test_up");

    project.write("test_m.py", &format!("{up}def test_add(): assert m.add(2, 3) == 5\n"));
    let Outcome { patch, messages, .. } = project.repair(&[]);
    assert!(
        patch.contains("a + b") && !patch.contains("+        return True"),
        "{patch}{messages}"
    );
    assert!(messages.contains("set aside test_m.py::test_up: "), "{messages}");

    let serve = format!(
        "import os, socket\nserver = socket.create_server(('127.0.0.1', {port}))\n\
         if not os.fork():\n    while True: server.accept()[0].close()\n"
    );
    project.write("serve", &serve);
    assert!(project.patch(&["--service=python3 serve"]).contains("a + b"));
    assert_eq!(project.report()["passing_tests"], 1);
}

#[test]
#[ignore = "needs pytest"]
fn a_fix_that_makes_a_strict_xfail_pass_is_given_and_the_test_is_named() {
    let tests = "import m, pytest\ndef test_add(): assert m.add(2, 3) == 5\n\
                 @pytest.mark.xfail(strict=True)\ndef test_known(): assert m.add(1, 1) == 2\n";
    let project =
        Project::new(&[("m.py", "def add(a, b):\n    return a - b\n"), ("test_m.py", tests)]);
    let Outcome { patch, messages, .. } = project.repair(&[]);
    assert!(patch.contains("a + b") && messages.contains("test_known passes, but"), "{messages}");
}
