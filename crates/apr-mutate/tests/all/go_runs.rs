//! Go: what edits leave as text, and instrumented code that is built with the real compiler and run.

use std::fs;

use apr_mutate::{Patch, Program};

use crate::builds::*;
use crate::support::*;

/// An old version, in which there are no generics.
const MODULE: &str = "module m\n\ngo 1.12\n";

/// A program that prints a line for the `Tangle` of each package.
fn driver(packages: &[String]) -> String {
    let imports = packages.iter().enumerate().map(|(n, it)| format!("import p{n} \"m/{it}\"\n"));
    let imports = String::from_iter(imports);
    let calls = String::from_iter((0..packages.len()).map(|n| format!("line(p{n}.Tangle)\n")));
    format!(
        r#"package main
import "fmt"
{imports}
func main() {{ {calls} }}
func line(tangle func(int, int) string) {{
    for n := 0; n < 35; n++ {{
        func() {{
            defer func() {{ if recover() != nil {{ fmt.Print("panic ") }} }}()
            fmt.Printf("%q ", tangle(n/7, n%7))
        }}()
    }}
    fmt.Println()
}}
"#
    )
}

#[test]
#[ignore = "needs Go"]
fn switches_do_what_the_applied_text_does() {
    const COUNT: usize = 80;
    let program = parse("own/tangle.go", GO_SAMPLE);
    let patches = [random_patches(&program, 1, COUNT, 2), some_of_each(&program, 4)].concat();
    let (edits, main) = (edits_of(&patches), driver(&["own".into()]));
    let mut build = Build::new(&program, &edits, &[("go.mod", MODULE), ("main.go", &main)]);
    let rounds = build.settle("go build -gcflags=m/...=-e -o switched .", &edits);
    assert!(rounds.len() <= 3 && rounds.iter().all(|it| it.bare.is_empty()), "{rounds:#?}");
    assert!(rounds[0].types.values().any(|it| it == "*stack"), "{rounds:#?}");

    let run = |patch: Patch| {
        let (status, line, _) = build.run("./switched", &patch);
        (status == Some(0)).then_some((patch, line))
    };
    let switched = Vec::from_iter(build.runnable(patches).into_iter().filter_map(run));
    build.assert_agrees(&switched, COUNT * 3 / 4, |numbers| {
        let packages = Vec::from_iter(numbers.iter().map(|n| format!("p{n}/own")));
        fs::write(build.path().join("main.go"), driver(&packages)).unwrap();
        "go run -gcflags='m/...=-N -l' .".into()
    });
    // Every text that a switch ran compiles, and is as gofmt would leave it.
    assert_eq!(shell(build.path(), "go build -gcflags='m/...=-N -l' ./p... && gofmt -d p*/"), "");
}

/// The source with the statement that starts with `site` deleted.
fn without(source: &str, site: &str) -> String {
    let program = parse("f.go", source);
    String::from_utf8(applied(&program, &deletion(&program, site).into())).unwrap()
}

fn with(source: &str, site: &str, code: &str) -> String {
    let program = parse("f.go", source);
    String::from_utf8(applied(&program, &insertion(&program, site, code).into())).unwrap()
}

#[test]
fn what_an_edit_leaves_unused_goes_too() {
    let file = |body: &str| {
        format!("package p\n\nfunc f(s []int) {{\n\t{}\n}}\n", body.replace('\n', "\n\t"))
    };
    for (before, after) in [
        ("n := len(s)\nm := n + 1\nuse(m)\ng()", "g()"),
        ("n := s[0]\nuse(n)", "_ = s[0]"),
        ("a, b := g()\nuse(a)\nh(b)", "_, b := g()\nh(b)"),
        ("a := 1\na, b := g()\nuse(b)\nh(a)", "a := 1\na, _ = g()\nh(a)"),
        ("var n int\nn = g()\nuse(n)", "var n int\n_ = n\nn = g()"),
        ("for i, n := range s {\n\tuse(n)\n\tg(i)\n}", "for i := range s {\n\tg(i)\n}"),
        ("for _, n := range s {\n\tuse(n)\n}", "for range s {\n}"),
        ("switch n := g().(type) {\ndefault:\n\tuse(n)\n}", "switch g().(type) {\ndefault:\n}"),
        ("n := 1\nh(T{n: 2})\nuse(n)", "h(T{n: 2})"),
    ] {
        assert_eq!(without(&file(before), "use("), file(after));
    }
    let labelled = "package p\n\nfunc f() {\nouter:\n\tfor g() {\n\t\tcontinue outer\n\t}\n}\n";
    assert_eq!(without(labelled, "continue"), "package p\n\nfunc f() {\n\tfor g() {\n\t}\n}\n");
}

#[test]
fn imports_come_and_go_with_their_uses() {
    let file =
        |imports: &str, body: &str| format!("package p\n\n{imports}func f() {{\n{body}\tg()\n}}\n");
    let call = "\tos.Clearenv()\n";
    for (fewer, more) in [
        ("", "import \"os\"\n\n"),
        (
            "import (\n\t_ \"io\"\n\t_ \"sort\"\n)\n\n",
            "import (\n\t_ \"io\"\n\t\"os\"\n\t_ \"sort\"\n)\n\n",
        ),
        ("import (\n\t_ \"a.org/b\"\n)\n\n", "import (\n\t\"os\"\n\n\t_ \"a.org/b\"\n)\n\n"),
    ] {
        assert_eq!(with(&file(fewer, ""), "g()", call), file(more, call));
        assert_eq!(without(&file(more, call), "os."), file(fewer, ""));
    }
    let single = file("import _ \"io\"\n\n", "");
    assert_eq!(with(&single, "g()", call), file("import (\n\t_ \"io\"\n\t\"os\"\n)\n\n", call));

    // Another file of the package has the name.
    let context = files(&[("g_test.go", "package p\n\nvar os = system{}\n")]);
    let program = Program::with_context(files(&[("f.go", &file("", ""))]), &context).unwrap();
    let edited = applied(&program, &insertion(&program, "g()", call).into());
    assert_eq!(edited, file("", call).as_bytes());
}

#[test]
fn new_code_is_laid_out_as_gofmt_would() {
    let source = "package p\n\nfunc f(a int) int { return a }\n";
    assert_eq!(
        with(source, "return", "g(s[a + 1 :], a * 2 + 1, s[a:a + 1])"),
        "package p\n\nfunc f(a int) int {\n\tg(s[a+1:], a*2+1, s[a:a+1])\n\treturn a\n}\n"
    );
}

#[test]
fn a_file_that_helps_tests_is_not_edited() {
    let source = "package p\n\nimport \"testing\"\n\nfunc Check(t testing.TB, ok bool) {\n\tif !ok {\n\t\tt.Fail()\n\t}\n}\n";
    assert_eq!(parse("check.go", source).statements().len(), 0);
}

#[test]
fn a_package_of_helpers_is_test_code() {
    let is_test = |path: &str| {
        apr_mutate::language_of(path.as_ref()).is_some_and(|it| it.is_test_file(path.as_ref()))
    };
    let paths = ["a_test.go", "internal/testutil/diff.go", "util/latest.go"];
    assert_eq!(paths.map(is_test), [true, true, false]);
}
