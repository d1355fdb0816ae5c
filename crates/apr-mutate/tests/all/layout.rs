//! Patched text, byte for byte.

use std::fs;

use apr_mutate::{Change, Code, Edit, Error, Patch, Program, SourceFile};

use crate::support::*;

/// Each step is a verb, the start of a statement, and new code.
#[track_caller]
fn check(
    path: &str,
    source: impl AsRef<[u8]>,
    steps: &[(&str, &str, &str)],
    expected: impl AsRef<[u8]>,
) {
    let program = parse(path, source.as_ref());
    let edits = steps.iter().map(|&(verb, site, code)| {
        let site = find(&program, site);
        let parsed = || Code::parse(program.language(site), code).unwrap();
        let change = match verb {
            "before" => Change::InsertBefore(site, parsed()),
            "after" => Change::InsertAfter(site, parsed()),
            "replace" => Change::Replace(site, parsed()),
            "copy" => Change::InsertBefore(site, program.code(find(&program, code)).unwrap()),
            _ => Change::Delete(site),
        };
        Edit::new(&program, "test", 1.0, [change]).unwrap()
    });
    let patched = applied(&program, &Patch::new(edits).unwrap());
    assert_eq!(patched.escape_ascii().to_string(), expected.as_ref().escape_ascii().to_string());
}

#[track_caller]
fn check_c(body: &str, steps: &[(&str, &str, &str)], expected: &str) {
    let function = |body| format!("void f(void)\n{{\n{body}}}\n");
    check("f.c", function(body), steps, function(expected));
}

#[test]
fn encodings_and_line_ends_survive() {
    check(
        "f.c",
        b"void f() {\r\n\ta(); /* \xe9 */\r\n}",
        &[("after", "a", "b();")],
        b"void f() {\r\n\ta(); /* \xe9 */\r\n\tb();\r\n}",
    );
    check(
        "f.py",
        "\u{feff}a()\r\nb()",
        &[("before", "a", "if x:\n  y()"), ("after", "b", "c()")],
        "\u{feff}if x:\r\n  y()\r\na()\r\nb()\r\nc()",
    );
    check("f.py", "a()\nb()", &[("delete", "b", "")], "a()");
}

#[test]
fn python_blocks_never_end_up_empty() {
    check(
        "f.py",
        "if x:\n    a()\n    b()\n",
        &[("delete", "a", ""), ("delete", "b", "")],
        "if x:\n    pass\n",
    );
    check(
        "f.py",
        "if x:\n    a()\n",
        &[("delete", "a", ""), ("after", "a", "b()")],
        "if x:\n    b()\n",
    );
    check("f.py", "if x: a(); b()\n", &[("delete", "a", ""), ("delete", "b", "")], "if x: pass\n");
    check(
        "f.py",
        "def f():\n    'Doc.'\n    a()\n",
        &[("delete", "a", "")],
        "def f():\n    'Doc.'\n",
    );
    check(
        "f.py",
        "if x:\n  a()\nelif y:\n  b()\nelse:\n  c()\n",
        &[("delete", "elif", "")],
        "if x:\n  a()\nelse:\n  c()\n",
    );
}

#[test]
fn python_lines_are_split_only_when_they_must_be() {
    check("f.py", "a(); b()\n", &[("delete", "a", "")], "b()\n");
    check("f.py", "if x: a()  # why\n", &[("replace", "a", "b()")], "if x: b()  # why\n");
    check("f.py", "if x: a()\n", &[("before", "a", "b()")], "if x:\n    b()\n    a()\n");
    check("f.py", "a(); b()\n", &[("replace", "b", "if y:\n    c()")], "a()\nif y:\n    c()\n");
}

#[test]
fn copies_are_indented_but_strings_and_comments_stay() {
    let copied = "f('''a\n b''',\n  2)\n";
    check(
        "f.py",
        format!("{copied}if x:\n    # About g.\n    g()\n"),
        &[("copy", "g", "f(")],
        format!("{copied}if x:\n    f('''a\n b''',\n      2)\n    # About g.\n    g()\n"),
    );
    check("f.py", "a()  # note\nb()\n", &[("delete", "a", "")], "# note\nb()\n");
}

#[test]
fn c_bodies_gain_braces() {
    check_c(
        "    if (x)\n        a();\n    else\n        b();\n",
        &[("after", "a", "c();")],
        "    if (x) {\n        a();\n        c();\n    } else\n        b();\n",
    );
    check_c(
        "    if (x) a();\n",
        &[("before", "a", "c();")],
        "    if (x) {\n        c();\n        a();\n    }\n",
    );
    check_c("    while (x)\n        a();\n", &[("delete", "a", "")], "    while (x) {\n    }\n");
    check_c(
        "    if (x) a(); else b();\n",
        &[("replace", "a", "if (y) c();")],
        "    if (x) { if (y) c(); } else b();\n",
    );
    check_c(
        "    if (x)\n        a();\n",
        &[("replace", "a", "c();")],
        "    if (x)\n        c();\n",
    );
    check_c(
        "  if (y)\n  {\n    if (x)\n      a();\n  }\n",
        &[("before", "a", "c();")],
        "  if (y)\n  {\n    if (x)\n    {\n      c();\n      a();\n    }\n  }\n",
    );
}

#[test]
fn c_labels_keep_a_statement() {
    check_c("end:\n    a();\n", &[("delete", "a", "")], "end:\n    ;\n");
    check_c("end:\n    a();\n    b();\n", &[("delete", "a", "")], "end:\n    b();\n");
    check_c("end:\n    a();\n    int n;\n", &[("delete", "a", "")], "end:\n    ;\n    int n;\n");
}

#[test]
fn bad_edits_are_errors() {
    let program = parse("f.py", "if x:\n    a()\n");
    let site = find(&program, "if");
    let rewrite =
        |range| Edit::new(&program, "test", 1.0, [Change::Rewrite(site, range, b"y"[..].into())]);
    assert!(
        rewrite(3..4).is_ok()
            && rewrite(3..12).is_err()
            && rewrite(3..99).is_err()
            && rewrite(3..3).is_err()
    );
    assert!(Edit::new(&program, "test", f64::NAN, [Change::Delete(site)]).is_err());
    assert!(Edit::new(&program, "test", 1.0, []).is_err());
    assert!(Code::parse(program.language(site), "if (").is_err());
    assert_eq!(
        parse("f.py", "b()\n").apply(&rewrite(3..4).unwrap().into()),
        Err(Error::WrongProgram)
    );
}

#[test]
#[ignore = "needs git"]
fn git_applies_the_diffs() {
    let crlf = C_SAMPLE.trim_end().replace('\n', "\r\n");
    let program = Program::parse(vec![
        SourceFile::new("a dir/with space.c", [b"/* \xe9 \r */", crlf.as_bytes()].concat()),
        SourceFile::new("\"quoted\"\t\\é.py", PYTHON_SAMPLE.trim_end()),
        SourceFile::new("./plain.py", "a()\nb()"),
    ])
    .unwrap();
    let folder = tempfile::tempdir().unwrap();
    shell(folder.path(), "git init -q");
    for patch in random_patches(&program, 3, 60, 8) {
        write(folder.path(), program.files());
        fs::write(folder.path().join("patch"), program.diff(&patch).unwrap()).unwrap();
        shell(folder.path(), "git -c core.autocrlf=false apply --whitespace=nowarn patch");
        for file in program.apply(&patch).unwrap() {
            assert_eq!(fs::read(folder.path().join(&file.path)).unwrap(), file.bytes);
        }
    }
}
