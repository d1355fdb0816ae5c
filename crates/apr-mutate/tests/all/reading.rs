//! What a program's text says of its statements, and of the frames in a trace.

use apr_mutate::{Clues, Program, SourceFile};

use crate::support::parse;

#[test]
fn a_frame_of_another_file_with_the_same_name_raises_nothing() {
    let python = "def f():\n    return 1\n";
    let files = [
        ("utils.py", python),
        ("pkg/utils.py", python),
        ("src/lib.rs", "fn f() -> u8 {\n    1\n}\n"),
        ("util.c", "int f(void) {\n    return 1;\n}\n"),
        ("src/a/b/Parser.java", "package a.b; class Parser { int f() {\n    return 1;\n} }\n"),
    ];
    let program = Program::parse(files.map(|(path, text)| SourceFile::new(path, text)).into());
    let program = program.unwrap();
    for (frame, raised) in [
        ("  File \"/my app/utils.py\", line 2", "utils.py"),
        ("  File \"/my app/pkg/utils.py\", line 2", "pkg/utils.py"),
        ("utils.py:2: in f", "utils.py"),
        ("  File \"/my app/build/utils.py\", line 2, in f", "utils.py"),
        ("  File \"/my app/tests/utils.py\", line 2", ""),
        ("  File \"/my app/.venv/lib/site-packages/requests/utils.py\", line 2, in f", ""),
        ("  File \"/other/utils.py\", line 2", ""),
        ("panicked at src/lib.rs:2:5:", "src/lib.rs"),
        ("panicked at /home/u/.cargo/registry/src/x/a-1.0/src/lib.rs:2:5:", ""),
        ("    #0 0x1 in f /my app/util.c:2", "util.c"),
        ("    #0 0x1 in inflate ../third_party/zlib/util.c:2", ""),
        ("\tat app//a.b.Parser$1.f(Parser.java:2)", "src/a/b/Parser.java"),
        ("\tat org.other.Parser.f(Parser.java:2)", ""),
    ] {
        let mut ranked: Vec<_> = program.statements().map(|id| (id, 0.0)).collect();
        Clues::in_folder(&program, "/my app".as_ref(), &[""], frame).weigh(&program, &mut ranked);
        let paths = ranked.iter().filter(|it| it.1 > 0.0).map(|it| program.location(it.0).path);
        assert_eq!(String::from_iter(paths.map(|it| it.to_str().unwrap())), raised, "{frame}");
    }
}

#[test]
fn a_headline_hides_what_strings_hold() {
    for (line, shown) in [
        (r#"f("se\"cret", ", ", b'key\\', 3)"#, r#"f("…", ", ", b'…', 3)"#),
        ("x = '''it's a key''' + ''", "x = '''…''' + ''"),
        ("x = \"\"\"clé secrète\nmore\"\"\"", "x = \"\"\"…"),
    ] {
        let program = parse("f.py", format!("{line}\n"));
        assert_eq!(program.headline(program.statements().next().unwrap()), shown);
    }
}

#[test]
fn an_assertion_helper_is_known_and_can_be_bypassed() {
    let rust = "fn same(a: u8, b: u8) {\n    assert!(a == b);\n}\nfn f() -> bool {\n    g()\n}\n";
    let c = "void expect_int(int a) {\n    bad |= a;\n}\nint f(void) {\n    return g();\n}\n";
    let java = "class A { void same(int a) {\n    if (a > 0) throw new AssertionError();\n}\n\
                boolean f() {\n    return g();\n} }\n";
    let python = "LIMIT = 1\ndef assert_small(a):\n    g(a, LIMIT)\ndef f():\n    return g()\n";
    for (path, source) in [("a.rs", rust), ("a.c", c), ("A.java", java), ("a.py", python)] {
        let program = parse(path, source);
        let all = Vec::from_iter(program.statements());
        let (&product, helper) = all.split_last().unwrap();
        assert!(helper.iter().all(|id| program.is_in_assertion(*id)), "{path}");
        assert!(!program.is_in_assertion(product), "{path}");
        let counts = [helper[helper.len() - 1], product].map(|id| program.bypasses(id).len());
        assert!(counts[0] == 1 && counts[1] >= 2, "{path}: {counts:?}");
    }
}
