//! `mwrepair repair`.

use std::os::unix::fs::PermissionsExt;

use crate::processes::is_running;
use crate::*;

#[test]
fn repairs_the_c_sample_on_either_path() {
    let project = Project::copy_of("examples/ranges-c");
    let patch = project.patch(&[]);
    assert!(
        patch.contains("--- a/src/ranges.c\n")
            && patch.contains("+        if (values[middle] < key) {\n"),
        "{patch}"
    );
    let report = project.report();
    assert_eq!((&report["format_version"], &report["path"]), (&1.into(), &"prebuilt".into()));
    assert_eq!(report["targets"], serde_json::json!(["key present", "range"]));
    let out = contents(&project.dir.join("mwrepair.out"));
    assert_eq!((&out["patch.diff"][..], &out[".gitignore"][..]), (patch.as_bytes(), &b"*\n"[..]));

    assert_eq!(project.patch(&["--plain"]), patch);
    assert_eq!(project.report()["path"], "plain");
}

#[test]
#[ignore = "needs pytest"]
fn repairs_the_python_sample_with_no_flags() {
    let project = Project::copy_of("examples/wrap-py");
    assert!(project.patch(&[]).contains("+        lines.append(\" \".join(words))\n"));
    assert_eq!(project.report()["path"], "forked");
}

#[test]
#[ignore = "needs pytest"]
fn repairs_python_that_runs_at_import_in_a_subprocess_or_from_a_copy() {
    let function = "def area(w, h):\n    return w + h\n";
    let direct =
        "from m import area\ndef test_area(): assert (area(2, 3), area(4, 5)) == (6, 20)\n";
    let spawned = "import subprocess, sys\ndef test_area():\n    subprocess.run([sys.executable, '-c', 'import test_a; test_a.test_area()'], check=True)\n";
    let pytest = "--test=python3 -m pytest test_a.py";
    let cases: [(&str, &str, &[&str]); 5] = [
        (
            "W, H = 4, 7\nAREA = W + H\n",
            "import m\ndef test_area(): assert (m.W, m.H, m.AREA) == (4, 7, 28)\n",
            &[pytest],
        ),
        (
            function,
            "from m import area\nassert area(2, 3) == 6\ndef test_area(): assert area(4, 5) == 20\n",
            &[pytest],
        ),
        (function, direct, &["--test=python3 -m pytest test_b.py"]),
        (function, direct, &["--test=python3 -c 'import test_a; test_a.test_area()'"]),
        (
            function,
            direct,
            &[
                "--build=mkdir -p out && cp m.py test_a.py out",
                "--test=cd out && python3 -m pytest",
            ],
        ),
    ];
    for (module, test, flags) in cases {
        let project =
            Project::new(&[("m.py", module), ("test_a.py", test), ("test_b.py", spawned)]);
        assert!(project.patch(flags).to_lowercase().contains("w * h"), "{flags:?}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn repairs_python_whose_tests_need_a_thread_or_each_other() {
    let threaded = "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(int).result()\n\
        def work(a, b):\n    return a - b\ndef add(a, b):\n    return pool.submit(work, a, b).result(0.5)\n";
    let summing = "items = []\ndef total():\n    sum = 0\n    for item in items:\n        sum = sum - item\n    return sum\n";
    let cases = [
        (threaded, "def test_add(): assert m.add(2, 3) == 5\n", "a + b"),
        (
            summing,
            "def test_a(): m.items += [2, 3]\ndef test_b(): assert m.total() == 5\n",
            "sum + item",
        ),
        (
            "def add(a, b):\n    return a - b\n",
            "kept = []\ndef test_a(): kept.append(m.add(2, 3))\ndef test_b(): assert kept == [5]\n",
            "a + b",
        ),
    ];
    for (module, tests, fix) in cases {
        let project =
            Project::new(&[("m.py", module), ("test_m.py", &format!("import m\n{tests}"))]);
        assert!(project.patch(&["--strategy=ae"]).contains(fix), "{tests}");
        assert_eq!(project.report()["path"], "forked");
    }
}

#[test]
#[ignore = "needs pytest"]
fn combines_edits_that_each_fix_a_target_in_either_order() {
    let tests =
        ["def test_add(): assert m.add(2, 3) == 5\n", "def test_size(): assert m.SIZE == 8\n"];
    for [first, second] in [tests, [tests[1], tests[0]]] {
        let module = "SIZE = 4 - 2\ndef add(a, b):\n    return a - b\n";
        let project =
            Project::new(&[("m.py", module), ("test_m.py", &format!("import m\n{first}{second}"))]);
        let patch = project.patch(&[]);
        assert!(patch.contains("4 * 2") && patch.contains("a + b"), "{patch}");
        assert_eq!(project.report()["path"], "forked");
    }
}

#[test]
#[ignore = "needs python3"]
fn never_edits_the_script_that_is_the_test() {
    let project = Project::new(&[
        ("m.py", "def f():\n    return 1\n"),
        ("verify.py", "import m\nassert m.f() == 77 and m.f() == 78\n"),
    ]);
    assert_eq!(project.repair(&["--test=python3 verify.py", "--strategy=ae"]).status, Some(1));
}

#[test]
fn never_edits_a_test_program_with_an_unusual_name() {
    let project = Project::new(&[("max.c", MAX), ("trial.c", &TEST_MAX.replace("WANTED", "77"))]);
    let flags = ["--build=cc -o run *.c", "--test=./run", "--strategy=ae"];
    let Outcome { status, messages, .. } = project.repair(&flags);
    assert!(status == Some(1) && messages.contains("trial.c is left alone"), "{messages}");
    let named = project.repair(&[&flags[..], &["--source=.", "--source=trial.c"]].concat());
    assert!(
        named.status != Some(2) && !named.messages.contains("left alone"),
        "{}",
        named.messages
    );
}

#[test]
#[ignore = "needs make"]
fn guesses_make_whichever_rule_comes_first() {
    let (build, test) = (
        "run: max.c\n\tcc -o run test_max.c max.c\n",
        "test: run\n\t./run | tee log && ! grep -q FAIL log\n",
    );
    for rules in [[build, test], [test, build]] {
        let project = Project::max(4);
        fs::write(project.dir.join("Makefile"), rules.concat()).unwrap();
        assert!(project.patch(&[]).contains("if (a >"));
    }
}

#[test]
fn repairs_a_path_dependency_in_a_cargo_workspace_with_no_flags() {
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let root = package("app") + "[dependencies]\ngeometry.path = 'geometry'\n[workspace]\n";
    let geometry = "#![deny(warnings)]\n/// ```\n/// assert_eq!(geometry::area(3, 1), 3);\n/// ```\n\
        pub fn area(w: u32, h: u32) -> u32 {\n    w + h\n}\n";
    let project = Project::new(&[
        ("Cargo.toml", &root),
        ("src/lib.rs", "#[test]\nfn tall() {\n    assert_eq!(geometry::area(2, 3), 6);\n}\n"),
        ("geometry/Cargo.toml", &package("geometry")),
        ("geometry/src/lib.rs", geometry),
    ]);
    let Outcome { patch, messages, .. } = project.repair(&["--jobs=1"]);
    assert!(patch.contains("+    w * h\n"), "{messages}");
    let chosen = ["--test 'cargo test --workspace'", "editing 1 Rust file: geometry"];
    assert!(chosen.iter().all(|line| messages.contains(line)), "{messages}");
    let report = project.report();
    assert_eq!(report["path"], "direct");
    assert_eq!(
        report["targets"],
        serde_json::json!(["src/lib.rs::tall", "geometry/src/lib.rs - area"])
    );
}

#[test]
#[ignore = "needs cmake and make"]
fn repairs_a_shared_library_under_cmake_with_no_flags() {
    let lists = "cmake_minimum_required(VERSION 3.14)\nproject(p C)\nenable_testing()\nadd_library(max SHARED max.c)\n\
        add_executable(larger tests/larger.c)\ntarget_link_libraries(larger max)\nadd_test(larger larger)\n";
    let test = "int max(int, int);\nint main(void) { return max(1, 2) != 2 || max(4, 3) != 4; }\n";
    let project =
        Project::new(&[("CMakeLists.txt", lists), ("max.c", MAX), ("tests/larger.c", test)]);
    let Outcome { patch, messages, .. } = project.repair(&["--jobs=1"]);
    assert!(patch.contains("if (a >"), "{messages}");
    assert_eq!(project.report()["path"], "direct");
}

#[test]
fn every_policy_is_taken_by_its_name() {
    let project = Project::max(4);
    for policy in ["density", "exp3-ix", "standard", "slate", "distributed"] {
        let flags = [BUILD, "--test=./run", "--policy", policy];
        assert!(project.patch(&flags).contains("if (a >"), "{policy}");
    }
}

#[test]
fn every_strategy_is_taken_by_its_name() {
    let project = Project::max(4);
    for strategy in ["mwu", "ae", "rsrepair", "genprog"] {
        let flags = [BUILD, "--test=./run", "--strategy", strategy, "--max-candidates=300"];
        project.patch(&flags);
        assert_eq!(project.report()["strategy"], strategy);
    }
}

#[test]
fn completions_know_the_commands_and_their_options() {
    let output =
        Command::new(env!("CARGO_BIN_EXE_mwrepair")).args(["completions", "bash"]).output();
    let script = String::from_utf8(output.unwrap().stdout).unwrap();
    let ask = "COMP_WORDS=(mwrepair pool build --sl); COMP_CWORD=3; _mwrepair mwrepair --sl build; echo $COMPREPLY";
    let shell = Command::new("bash").arg("-c").arg(format!("{script}\n{ask}")).output().unwrap();
    assert_eq!(shell.stdout, b"--slurm\n");
}

#[test]
fn repairs_a_hang_and_a_crash() {
    let test = "#include <stdio.h>\nunsigned f(unsigned);\nint main(void) { return f(0) != 0 || f(3) != 6 || f(4) != 10; }\n";
    let source = "unsigned f(unsigned n)\n{\n    unsigned sum = 0;\n    while (n > 0) {\n        sum += n;\n        n = BUG;\n    }\n    return sum;\n}\n";
    let recursive = "unsigned f(unsigned n)\n{\n    if (n == 0)\n        return 0;\n    return n + f(n * 1);\n}\n";
    for source in [&source.replace("BUG", "n * 1"), recursive] {
        let project = Project::new(&[("max.c", source), ("test_max.c", test)]);
        assert!(project.patch(&[BUILD, "--test=./run", "--test-timeout=1"]).contains("n - 1"));
    }
}

#[test]
fn a_seed_and_a_candidate_limit_give_the_same_run() {
    let project = Project::text();
    let run = || {
        let patch =
            project.patch(&["--jobs=1", "--seed=7", "--max-candidates=400", "--keep-going"]);
        let report = project.report();
        (patch, ["candidates", "probes", "pool", "unconfirmed"].map(|key| report[key].clone()))
    };
    let first = run();
    assert!(first.1[0] == 400 && first.1[1] != 0, "{first:?}");
    assert_eq!(first, run());
}

#[test]
fn apply_writes_the_patch_and_keeps_the_mode() {
    let project = Project::max(4);
    let source = project.dir.join("max.c");
    fs::set_permissions(&source, fs::Permissions::from_mode(0o640)).unwrap();
    project.patch(&[BUILD, "--test=./run", "--apply"]);
    assert!(fs::read_to_string(&source).unwrap().contains("if (a >"));
    assert_eq!(source.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn apply_refuses_a_file_that_has_changed() {
    let project = Project::max(4);
    let marker = format!("0.5{}", std::process::id());
    // The shell joins the halves, so that only `sleep` has the whole in its command line.
    let child = project.start(&[
        &format!("{BUILD} && sleep 0.''{}", &marker[2..]),
        "--test=./run",
        "--apply",
    ]);
    await_that(|| is_running(&marker));
    fs::write(project.dir.join("max.c"), "/* mine */\n").unwrap();
    let outcome = finish(child);
    assert!(
        outcome.status == Some(2) && outcome.messages.contains("max.c has changed"),
        "{}",
        outcome.messages
    );
    assert_eq!(fs::read(project.dir.join("max.c")).unwrap(), b"/* mine */\n");
    assert_eq!(
        fs::read_to_string(project.dir.join("mwrepair.out/patch.diff")).unwrap(),
        outcome.patch
    );
}

#[test]
fn each_fault_names_its_cause_and_the_next_step() {
    let project = Project::max(4);
    fs::write(project.dir.join("unused.c"), "int unused(void) { return 1 + 2; }\n").unwrap();
    let faults: [(&[&str], &str); 11] = [
        (&["--build=no-such-cc max.c", "--test=./run"], "`no-such-cc` is not installed"),
        (&[], "no test found"),
        (&["--test=./missing"], "no test found"),
        (&["--test=echo PASS: all"], "no test fails"),
        (&["--build=cc missing.c", "--test=./run"], "missing.c"),
        (
            &[BUILD, "--test=./run", "--target=smaller"],
            "unknown target `smaller`; the failing tests are: larger",
        ),
        (&[BUILD, "--test=./run", "--source=test_max.c"], "nothing to edit"),
        (&[&format!("{BUILD} unused.c"), "--test=./run", "--source=unused.c"], "run no statement"),
        (
            &["--build=test -e run || cc -o run test_max.c max.c", "--test=./run"],
            "edits have no effect",
        ),
        (&[BUILD, "--test=./run", "--source=nowhere"], "nowhere"),
        (&[BUILD, "--test=./run", "--source=.."], "outside the project"),
    ];
    let assert_refused = |flags: &[&str], cause| project.repair(flags).assert_refused(cause);
    faults.into_iter().for_each(|(flags, cause)| assert_refused(flags, cause));
    fs::write(project.dir.join("patch.diff"), "mine").unwrap();
    assert_refused(&[BUILD, "--test=./run", "--out=."], "patch.diff is not from an earlier run");
    fs::write(project.dir.join("mwrepair.toml"), "test = './run'\ntime-limt = 5\n").unwrap();
    assert_refused(&[], "unknown field `time-limt`");
    fs::write(project.dir.join("mwrepair.toml"), "no-sandbox = true\n").unwrap();
    assert_refused(&[], "unknown field `no-sandbox`");
}

#[test]
fn a_search_that_finds_nothing_says_what_it_tried() {
    let project = Project::max(77);
    let ends: [(&[&str], &str); 3] = [
        (&["--test=./run", "--strategy=ae"], "exhausted"),
        (&["--test=./run", "--max-candidates=3"], "candidate_limit"),
        (&["--test=./run; sleep 0.3", "--time-limit=3"], "time_limit"),
    ];
    for (flags, end) in ends {
        let Outcome { status, patch, messages } = project.repair(&[&[BUILD], flags].concat());
        assert!(status == Some(1) && patch.is_empty() && messages.contains("tried "), "{messages}");
        assert_eq!(project.report()["end"], end);
    }
}

#[test]
fn a_signal_leaves_the_project_as_it_was_and_no_process() {
    let project = Project::max(77);
    let before = contents(&project.dir);
    let marker = format!("marker-{}-end", std::process::id());
    let test =
        format!("--test=rm max.c; (setsid sh -c 'sleep 60; : {marker}' &); sleep 0.05; ./run");
    for (signal, status) in [("KILL", None), ("INT", Some(130))] {
        for milliseconds in [0, 150, 400, 900] {
            let child = project.start(&[BUILD, &test]);
            await_that(|| {
                fs::read_to_string(format!("/proc/{0}/task/{0}/comm", child.id()))
                    .is_ok_and(|name| name == "mwrepair\n")
            });
            std::thread::sleep(Duration::from_millis(50 + milliseconds));
            crate::signal(&child, signal);
            let outcome = finish(child);
            assert!(outcome.status.is_none() || outcome.status == status, "{}", outcome.messages);
            await_that(|| !is_running(&marker));
            assert_eq!(contents(&project.dir), before);
        }
    }
    // This also checks that the next run clears away what the killed ones left.
    assert_eq!(project.repair(&["--test=true"]).status, Some(2));
}

#[test]
fn a_patch_of_too_low_a_confidence_is_only_a_lead() {
    let project = Project::max(4);
    let outcome = project.repair(&[BUILD, "--test=./run", "--min-confidence=1", "--apply"]);
    assert_eq!((outcome.status, &*outcome.patch), (Some(1), ""), "{}", outcome.messages);
    assert!(
        outcome.messages.contains("the lead:\n  max.c:3")
            && outcome.messages.contains("where to look")
    );
    assert_eq!(fs::read_to_string(project.dir.join("max.c")).unwrap(), MAX);
    let (report, out) = (project.report(), contents(&project.out()));
    assert!(report["patch"].is_null() && !out.contains_key("patch.diff"));
    let confidence = report["lead"]["confidence"].as_f64().unwrap();
    for page in ["report.html", "report.md"].map(|name| String::from_utf8_lossy(&out[name])) {
        assert!(
            page.contains("a lead") && page.contains(&format!("{}%", (100.0 * confidence).floor()))
        );
    }

    project.write("mwrepair.toml", "min-confidence = 0");
    assert_eq!(project.patch(&[BUILD, "--test=./run"]), report["lead"]["diff"]);
    let refused = project.repair(&[BUILD, "--test=./run", "--min-confidence=50"]);
    assert!(refused.status == Some(2) && refused.messages.contains("from 0 to 1"));
}

#[test]
fn a_wrong_constant_is_mended_where_it_is_defined() {
    let source = "#define LEAST 5\nint max(int a, int b)\n{\n    return a >= LEAST ? a : b;\n}\n";
    let project = Project::max(4);
    project.write("max.c", source);
    assert!(
        project
            .patch(&[BUILD, "--test=./run", "--min-confidence=0"])
            .contains("+#define LEAST 4\n")
    );
}
