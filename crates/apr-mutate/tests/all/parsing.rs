//! What counts as a statement, and which files are left out.

use apr_mutate::{Error, MAX_FILE_BYTES, Program, SkipReason, SourceFile, language_of};

use crate::support::*;

#[test]
fn test_files_and_test_code_are_recognised() {
    for (path, is_test) in [
        ("test_a.py", true),
        ("x/conftest.py", true),
        ("a_test.c", true),
        ("test-a.c", true),
        ("latest.c", false),
        ("RunTests.c", true),
        ("check_sum.c", true),
        ("checksum.c", false),
        ("test2.py", true),
        ("testing.py", false),
        ("build.rs", true),
        ("src/build.rs", false),
        ("core/benches/a.rs", true),
        ("examples/a.rs", true),
        ("examples/demo/src/lib.rs", false),
        ("src/a/tests.rs", true),
        ("src/test/java/Helper.java", true),
        ("src/main/java/ABTest.java", false),
        ("test/demo/Helper.java", true),
        ("src/TestA.java", true),
        ("src/Testament.java", false),
    ] {
        assert_eq!(
            language_of(path.as_ref()).unwrap().is_test_file(path.as_ref()),
            is_test,
            "{path}"
        );
    }
    let source = "'Doc.'\nimport os\nx = 1\ndef test_a(): a()\nclass TestB:\n  def test_b(self): b()\nclass C(unittest.TestCase):\n  c = 1\nclass Tester:\n  def run(self): d()\n";
    assert_eq!(texts(&parse("f.py", source)), ["x = 1", "d()"]);
}

#[test]
fn a_broken_statement_does_not_take_its_neighbours() {
    for (path, source) in [
        ("f.c", "void f(void) {\n a();\n x = = 1;\n b();\n}\n"),
        ("f.py", "def f():\n a()\n x = = 1\n b()\n"),
        ("f.rs", "fn f() {\n a();\n x = = 1;\n b();\n}\n"),
        ("F.java", "class F { void f() {\n a();\n x = = 1;\n b();\n} }\n"),
    ] {
        let texts = texts(&parse(path, source));
        assert!(
            texts.len() == 2 && texts[0].starts_with("a()") && texts[1].starts_with("b()"),
            "{texts:?}"
        );
    }
}

#[test]
fn c_macros_and_conditionals_hide_no_statement() {
    let program = parse("f.c", C_SAMPLE);
    for text in [
        "EACH(i, 3u) {",
        "if (i == 1u) {",
        "BUMP();",
        "mix(i + calls);",
        "total ^= b;",
        "return total;",
    ] {
        find(&program, text);
    }
    let source = "#ifdef __cplusplus\nextern \"C\" {\n#endif\nstatic ATTR OBJ CALL f(int a)\n{\n  BEGIN_THREADS\n  a++;\n  TRACE(a)\n#if 0\n  it's {\n#endif\n  return a;\n}\n";
    assert_eq!(texts(&parse("f.c", source)), ["a++;", "return a;"]);
}

#[test]
fn files_past_a_limit_are_skipped() {
    let deep_python: String =
        (0..2000).map(|depth| format!("{}if x:\n", " ".repeat(depth))).collect();
    let nested = |head: &str, open: &str, close: &str| {
        [head, &open.repeat(3000), &close.repeat(3000)].concat()
    };
    let program = Program::parse(vec![
        SourceFile::new("a.c", format!("void f() {}{}", "{".repeat(50_000), "}".repeat(50_000))),
        SourceFile::new("b.c", format!("void f() {{ {} a(); }}", "if (x) ".repeat(5000))),
        SourceFile::new("c.py", deep_python),
        SourceFile::new("d.py", vec![b'\n'; MAX_FILE_BYTES + 1]),
        SourceFile::new("e.txt", ""),
        SourceFile::new("f.rs", nested("fn f() ", "{", "}")),
        SourceFile::new("g.rs", nested("", "mod a {", "}")),
        SourceFile::new("h.rs", nested("fn f() {", "match a { _ => ", "}") + "}"),
        SourceFile::new("i.rs", nested("fn f() { a(", "|| ", "") + "1); }"),
        SourceFile::new("j.rs", nested("fn f() { ", "if ", " {}").replace("if  {", "if a {") + "}"),
        SourceFile::new("k.java", nested("", "class A {", "}")),
        SourceFile::new("l.java", nested("class A { void f() { ", "if (a) ", "") + "b(); } }"),
        SourceFile::new("m.java", nested("class A { Object f = ", "a -> ", "") + "1; }"),
        SourceFile::new("n.java", nested("class A { void f() { ", "a: ", "") + "b(); } }"),
    ])
    .unwrap();
    let reasons: Vec<_> = program.skipped().iter().map(|skipped| skipped.reason).collect();
    use SkipReason::{TooDeep, TooLarge, UnknownLanguage};
    assert_eq!(reasons[..5], [TooDeep, TooDeep, TooDeep, TooLarge, UnknownLanguage]);
    assert_eq!(reasons[5..], [TooDeep; 9]);
}

#[test]
fn long_chains_and_deep_expressions_are_fine() {
    let parenthesised = format!("{}1{}", "(".repeat(20_000), ")".repeat(20_000));
    for (path, source, count) in [
        ("f.c", format!("void f() {{ {} b(); }}", "if (x == 1) a();\nelse ".repeat(5000)), 10_001),
        ("f.py", format!("if x: a()\n{}", "elif x == 1: a()\n".repeat(5000)), 10_002),
        ("f.c", format!("int f() {{ return {parenthesised}{}; }}", " + 1".repeat(20_000)), 1),
        (
            "f.rs",
            format!("fn f() {{ {} {{ b(); }} }}", "if x == 1 { a(); } else ".repeat(5000)),
            10_001,
        ),
        (
            "F.java",
            format!("class F {{ F() {{ {} b(); }} }}", "if (x == 1) a();\nelse ".repeat(5000)),
            10_001,
        ),
        ("f.rs", format!("fn f() -> u8 {{ {parenthesised}{} }}", ".a() + 1".repeat(20_000)), 1),
        (
            "F.java",
            format!("class F {{ F() {{ x = {parenthesised}{}; }} }}", " + 1".repeat(20_000)),
            1,
        ),
        ("f.py", format!("x = {parenthesised}{}\n", " + 1".repeat(20_000)), 1),
    ] {
        let program = parse(path, source);
        assert_eq!(program.statements().len(), count);
        assert!(!edits_at(&program, program.statements().next().unwrap()).is_empty());
    }
}

#[test]
fn bad_paths_are_errors() {
    let parse = |paths: &[&str]| {
        Program::parse(paths.iter().map(|path| SourceFile::new(path, "")).collect())
    };
    assert!(matches!(parse(&["a.c", "./a.c"]), Err(Error::DuplicateFile(_))));
    assert!(matches!(parse(&["../a.c"]), Err(Error::PathOutsideProject(_))));
    assert!(matches!(parse(&["/a.c"]), Err(Error::PathOutsideProject(_))));
}

#[test]
fn rust_test_code_is_never_a_statement() {
    let attributes = [
        "test",
        "tokio::test(flavor = \"multi_thread\")",
        "rstest",
        "test_case(1, 2)",
        "bench",
        "wasm_bindgen_test",
        "cfg(test)",
        "cfg(all(unix, test))",
        "cfg(any(test, feature = \"test-utils\"))",
        "cfg(not(not(test)))",
        "cfg_attr(not(miri), test)",
    ];
    for attribute in attributes {
        let source = "$ /// Doc.\n#[inline] fn a() { no(); }\n$ mod b { fn c() { no(); } }\nimpl D { $ fn e() { no(); } }\nfn f() { $ no(); yes(); }\n";
        let program = parse("src/lib.rs", source.replace('$', &format!("#[{attribute}]")));
        assert_eq!(texts(&program), ["yes();"], "{attribute}");
    }
    for attribute in
        ["cfg(not(test))", "cfg(any(test, feature = \"std\"))", "cfg_attr(test, inline)", "attest"]
    {
        assert_eq!(
            texts(&parse("src/lib.rs", format!("#[{attribute}] fn a() {{ yes(); }}"))),
            ["yes();"]
        );
    }

    let root = "mod a;\n#[cfg(test)] mod b;\n#[cfg(test)] #[path = \"../check.rs\"] mod c;\nmod d { #[cfg(test)] mod e; }\n#[cfg(test)] pub mod both;\n#[cfg(not(test))] mod both;\n#[cfg(test)] include!(\"f.rs\");\n";
    let no = "fn f() { no(); }";
    let sources = [
        ("src/a.rs", "#[cfg(test)] mod helper;\nfn f() { yes(); }"),
        ("src/both.rs", "fn f() { yes(); }"),
        ("src/a/helper.rs", no),
        ("src/b/mod.rs", "mod deep;\n#[path = \"../far.rs\"] mod far;\nfn f() { no(); }"),
        ("src/b/deep.rs", no),
        ("src/far.rs", no),
        ("check.rs", no),
        ("src/d/e.rs", no),
        ("src/f.rs", no),
        ("src/inner.rs", "#![cfg(test)]\nfn f() { no(); }"),
        ("tests/a.rs", no),
        ("benches/a.rs", no),
        ("examples/a.rs", no),
        ("build.rs", no),
    ];
    let program = Program::with_context(files(&sources), &files(&[("src/lib.rs", root)])).unwrap();
    assert_eq!(texts(&program), ["yes();"; 2]);
}

#[test]
fn java_test_classes_are_never_statements() {
    let source = "class A { @org.junit.Test void a() { no(); } void helper() { no(); } }\nclass B extends junit.framework.TestCase { void b() { no(); } }\nclass C { void c() { yes(); } static class D { @BeforeEach void d() { no(); } } }\n";
    assert_eq!(texts(&parse("A.java", source)), ["yes();"]);
}

#[test]
fn c_functions_are_found_whatever_makes_their_names() {
    let source = "static int CALL PREFIX(scan)(int a) { return 1; }\nint (isodd)(int a) { return 2; }\nvoid (*handler(int a))(int) { return 0; }\n";
    let program = parse("f.c", source);
    let names: Vec<_> = program.statements().map(|id| program.function(id).unwrap().name).collect();
    assert_eq!(names, ["PREFIX(scan)", "(isodd)", "(*handler(inta))"]);
}
