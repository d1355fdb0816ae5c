//! Patched text, byte for byte.

use apr_mutate::{Change, Code, Edit, Error, Patch};

use crate::support::*;

/// Each step is a verb, the start of a statement, and new code.
#[track_caller]
pub fn check(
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

#[track_caller]
fn check_rust(body: &str, steps: &[(&str, &str, &str)], expected: &str) {
    let function = |body| format!("fn f() -> u8 {{\n{body}}}\n");
    check("f.rs", function(body), steps, function(expected));
}

#[test]
fn rust_gains_a_semicolon_only_where_a_value_is_not_due() {
    check_rust(
        "    a();\n    b()\n",
        &[("replace", "a", "c()"), ("replace", "b", "d()")],
        "    c();\n    d()\n",
    );
    check_rust(
        "    loop {\n        a() // last\n    }\n",
        &[("after", "a", "b();")],
        "    loop {\n        a(); // last\n        b();\n    }\n",
    );
    check_rust("    #[allow(x)]\n    a!(1);\n    0\n", &[("delete", "#[allow", "")], "    0\n");
    let program = parse("f.rs", "fn f() -> u8 { 1 }");
    let (site, code) = (find(&program, "1"), program.code(find(&program, "1")).unwrap());
    assert!(Edit::new(&program, "test", 1.0, [Change::InsertAfter(site, code)]).is_err());
}

#[test]
fn a_rust_arm_gains_braces_when_it_needs_them() {
    let arms =
        |first: &str| format!("    match x {{\n        A => {first}\n        _ => 0,\n    }}\n");
    let check_arm = |step, expected| check_rust(&arms("one(),"), &[step], &arms(expected));
    check_arm(("replace", "one", "2"), "2,");
    check_arm(("replace", "one", "return 3;"), "return 3,");
    check_arm(("before", "one", "a();"), "{\n            a();\n            one()\n        }");
    check_arm(("delete", "one", ""), "{}");
    check_rust(
        "    if a {\n        b();\n    } else if c {\n        d();\n    }\n    0\n",
        &[("delete", "if c", "")],
        "    if a {\n        b();\n    }\n    0\n",
    );
}

#[test]
fn a_java_body_gains_braces_when_it_needs_them() {
    let method = |body: &str| format!("class F {{\n    void f() {{\n{body}    }}\n}}\n");
    check(
        "F.java",
        method("        if (x)\n            a();\n        else\n            b();\n"),
        &[("after", "a", "c();")],
        method(
            "        if (x) {\n            a();\n            c();\n        } else\n            b();\n",
        ),
    );
    check(
        "F.java",
        method("        switch (x) {\n            case 1 -> a();\n        }\n"),
        &[("replace", "a", "return;")],
        method(
            "        switch (x) {\n            case 1 -> {\n                return;\n            }\n        }\n",
        ),
    );
}

#[test]
fn code_that_escapes_its_function_is_refused() {
    for (path, source) in [("F.java", JAVA_SAMPLE), ("f.rs", RUST_SAMPLE)] {
        let language = parse(path, source).language(find(&parse(path, source), "total += 5"));
        for bad in ["", "a(;", "a(); } fn g() { b();", "a(); } void g() { b();", "a(); /*"] {
            assert!(Code::parse(language, bad).is_err(), "{path}: {bad}");
        }
    }
}
