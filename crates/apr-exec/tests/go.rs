//! `go test`, with the real tools. The projects read the file `mode` when a test runs.

#[allow(dead_code, unused_imports)]
mod common;

use apr_exec::{Baseline, Error, Project, Question, Start, Workspace};
use common::lab::Lab;
use common::lay;

const MODULE: (&str, &str) = ("go.mod", "module m\n\ngo 1.16\n");

const LIBRARY: &str = r#"package m

import ("os"; "syscall")

func Mode() string {
	mode, _ := os.ReadFile("mode")
	return string(mode)
}

func Twice(x int) int {
	switch mode := Mode(); {
	case mode == "wrong" && x == 2, mode == "overfit" && x == 3:
		return 0
	case mode == "exit":
		syscall.Exit(0)
	case mode == "panic" && x == 2:
		panic("two")
	}
	return 2 * x
}
"#;

const TESTS: &str = r#"package m

import ("fmt"; "os"; "testing")

func TestMain(m *testing.M) { os.Exit(m.Run()) }

func TestTable(t *testing.T) {
	isWarm := false
	for _, x := range []int{1, 2} {
		t.Run(fmt.Sprint("2*(", x, ")"), func(t *testing.T) {
			isWarm = true
			if Mode() == "skip" && x == 2 { t.Skip() }
			if Twice(x) != 2*x { t.Error("wrong") }
		})
	}
	t.Run("needs the others", func(t *testing.T) { if !isWarm { t.Fail() } })
}

func TestLeftOut(t *testing.T) { t.Fail() }

func ExampleTwice() {
	fmt.Println(Twice(3))
	// Output: 6
}
"#;

const FILES: [(&str, &str); 3] = [MODULE, ("m.go", LIBRARY), ("m_test.go", TESTS)];

#[test]
#[ignore = "needs Go"]
fn tests_and_subtests_run_from_their_binary() {
    let mut lab = Lab::new(&FILES, "", (None, "go test -json -run 'Table|Example' ./..."), "wrong");
    lab.assert_tests("direct", &["TestTable/2*(2)", "TestTable"], 3);
    lab.assert_starts_agree();
    assert!(!lab.judge("skip", Start::Warm, Question::Repair).fixes);
}

#[test]
#[ignore = "needs Go"]
fn a_panic_names_its_test_and_hides_no_other() {
    let files = FILES.map(|(path, text)| (path, text.replace("TestLeftOut", "leftOut")));
    let files = files.each_ref().map(|(path, text)| (*path, &**text));
    let mut lab = Lab::open(&files, "", "panic", |dir| Project::guess(dir).unwrap());
    lab.assert_tests("direct", &["TestTable/2*(2)", "TestTable"], 2);
    assert!(lab.judge("right", Start::Warm, Question::Both).is_repair());
}

#[test]
#[ignore = "needs Go"]
fn a_panic_among_parallel_tests_is_put_down_to_its_test() {
    let test = |x| format!("func Test{x}(t *testing.T) {{ t.Parallel(); Twice({x}) }}\n");
    let tests = format!("package m\nimport \"testing\"\n{}", [1, 3, 2, 4].map(test).concat());
    let files = [MODULE, ("m.go", LIBRARY), ("m_test.go", &tests)];
    let lab = Lab::open(&files, "", "panic", |dir| Project::guess(dir).unwrap());
    lab.assert_tests("direct", &["Test2"], 3);
}

/// Why the project has no baseline.
fn refusal(files: &[(&str, &str)]) -> Error {
    let (_outer, dir) = lay(files);
    let workspace = Workspace::open(Project::guess(&dir).unwrap()).unwrap();
    Baseline::measure(&mut [workspace.worker().unwrap()], &[]).unwrap_err()
}

#[test]
#[ignore = "needs Go"]
fn a_package_that_vet_refuses_is_an_error_beside_one_whose_tests_fail() {
    let refused = ("a/a_test.go", "package a\n\nfunc f(b bool) bool { return b || b }\n");
    match refusal(&[&FILES[..], &[refused]].concat()) {
        Error::TestsDoNotBuild { output } => assert!(output.contains("a_test.go:3:"), "{output}"),
        other => panic!("{other}"),
    }
}

#[test]
#[ignore = "needs Go"]
fn a_module_that_is_not_downloaded_is_named() {
    let hash = format!("h1:{}=", "A".repeat(43));
    let error = refusal(&[
        ("go.mod", "module m\n\ngo 1.16\n\nrequire example.invalid/dep v1.2.3\n"),
        ("go.sum", &format!("example.invalid/dep v1.2.3/go.mod {hash}\n")),
        ("m_test.go", "package m\n\nimport _ \"example.invalid/dep\"\n"),
    ]);
    match error {
        Error::NotDownloaded { name, .. } => assert!(name.starts_with("example.invalid/dep")),
        other => panic!("{other}"),
    }
}
