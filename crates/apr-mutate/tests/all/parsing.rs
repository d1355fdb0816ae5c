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
    let program = Program::parse(vec![
        SourceFile::new("a.c", format!("void f() {}{}", "{".repeat(50_000), "}".repeat(50_000))),
        SourceFile::new("b.c", format!("void f() {{ {} a(); }}", "if (x) ".repeat(5000))),
        SourceFile::new("c.py", deep_python),
        SourceFile::new("d.py", vec![b'\n'; MAX_FILE_BYTES + 1]),
        SourceFile::new("e.txt", ""),
    ])
    .unwrap();
    let reasons: Vec<_> = program.skipped().iter().map(|skipped| skipped.reason).collect();
    use SkipReason::{TooDeep, TooLarge, UnknownLanguage};
    assert_eq!(reasons, [TooDeep, TooDeep, TooDeep, TooLarge, UnknownLanguage]);
}

#[test]
fn long_chains_and_deep_expressions_are_fine() {
    let parenthesised = format!("{}1{}", "(".repeat(20_000), ")".repeat(20_000));
    for (path, source, count) in [
        ("f.c", format!("void f() {{ {} b(); }}", "if (x == 1) a();\nelse ".repeat(5000)), 10_001),
        ("f.py", format!("if x: a()\n{}", "elif x == 1: a()\n".repeat(5000)), 10_002),
        ("f.c", format!("int f() {{ return {parenthesised}{}; }}", " + 1".repeat(20_000)), 1),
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
