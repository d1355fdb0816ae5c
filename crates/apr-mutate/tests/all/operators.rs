//! What the operators propose, and what they hold back.

use std::collections::BTreeSet;

use apr_mutate::operators::{Delete, Exchange, Replace};
use apr_mutate::{Operator, Position, Program, SourceFile};

use crate::support::*;

fn donors(program: &Program, site: &str) -> BTreeSet<String> {
    let donors = program.donors(find(program, site), Position::Before);
    donors.iter().map(|donor| String::from_utf8_lossy(donor.code.as_bytes()).into_owned()).collect()
}

#[track_caller]
fn check_donors(program: &Program, site: &str, offered: &[&str], withheld: &[&str]) {
    let donors = donors(program, site);
    for text in offered {
        assert!(donors.contains(*text), "{text} is not in {donors:?}");
    }
    for text in withheld {
        assert!(
            !donors.contains(*text) && program.text(find(program, text)) == text.as_bytes(),
            "{text}"
        );
    }
}

#[track_caller]
fn check_exchange(path: &str, template: &str, old: &str, new: &str) {
    let program = parse(path, template.replace('$', old));
    let edits = program.statements().flat_map(|site| Exchange.propose(&program, site));
    let results: Vec<_> =
        edits.map(|edit| String::from_utf8(applied(&program, &edit.into())).unwrap()).collect();
    assert!(results.contains(&template.replace('$', new)), "{results:#?}");
}

#[test]
fn exchanges_keep_the_grouping() {
    for (old, new) in [
        ("a + b * c", "a + (b - c)"),
        ("a + b + c", "(a + b) * c"),
        ("a + b * c", "a - b * c"),
        ("a and b and c", "(a or b) and c"),
        ("a or b and c", "a or b or c"),
        ("a < b <= c", "a < b < c"),
        ("a==b", "a is b"),
        ("a not  in b", "a in b"),
        ("a ^ b", "a - b"),
        ("a += 1", "a -= 1"),
    ] {
        check_exchange("f.py", "$\n", old, new);
    }
    for (old, new) in [
        ("a-*p", "a/ *p"),
        ("a && b && c", "(a && b) || c"),
        ("a < b == c", "(a != b) == c"),
        ("a |= 1", "a &= 1"),
    ] {
        check_exchange("f.c", "int f(void) { int x = ($); }\n", old, new);
    }
}

#[test]
fn c_donors_respect_names_types_and_jumps() {
    let program = Program::parse(vec![
        SourceFile::new("lib.h", "#define TALLY() (n++)\nvoid shared(int n);\n"),
        SourceFile::new(
            "other.c",
            "#include \"lib.h\"\nstatic int own;\nvoid h(int n) { shared(n); own = n; }\n",
        ),
        SourceFile::new(
            "main.c",
            "#include \"lib.h\"
            int f(int n, char *p) { int late; site(); n = 1; return n; }
            void after(void);
            void g(int n, int p) {
                int late;
                n = 2; p = 3; late = 4; after(); TALLY();
                while (n) { break; }
                goto out;
            #ifdef _WIN32
                Sleep(1);
            #endif
            out: return;
            }
            void none(void) { empty(); }",
        ),
    ])
    .unwrap();
    let offered =
        ["n = 2;", "late = 4;", "TALLY();", "shared(n);", "while (n) { break; }", "return n;"];
    check_donors(
        &program,
        "site",
        &offered,
        &["p = 3;", "after();", "own = n;", "break;", "goto out;", "return;", "Sleep(1);"],
    );
    check_donors(&program, "empty", &["after();", "return;"], &["TALLY();"]);
}

#[test]
fn no_c_donor_reads_a_local_that_has_no_value_yet() {
    let source = "void f(int given) {\n int n, *p;\n static int kept;\n early();\n n = 1;\n middle();\n \
        get(&p);\n total += n;\n *p = 2;\n use(given, kept);\n}\n";
    let program = parse("f.c", source);
    let writes = ["n = 1;", "get(&p);", "use(given, kept);"];
    check_donors(&program, "early", &writes, &["total += n;", "*p = 2;"]);
    check_donors(&program, "middle", &["total += n;"], &["*p = 2;"]);
    for (position, is_offered) in [(Position::Instead, false), (Position::After, true)] {
        let donors = program.donors(find(&program, "n = 1"), position);
        assert_eq!(donors.iter().any(|it| it.code.as_bytes() == b"total += n;"), is_offered);
    }
}

#[test]
fn python_donors_respect_names_and_keywords() {
    let source = "
import os
def f(a):
    site()
    late = 1
    print(late)
async def g(a, b):
    a = os.sep
    b = 2
    print(b)
    print([b for b in a])
    await a
    yield a
    for b in a:
        break
    try: pass
    except: raise
";
    let program = parse("f.py", source);
    let withheld = ["b = 2", "print(b)", "print(late)", "await a", "yield a", "break", "raise"];
    check_donors(&program, "site", &["a = os.sep", "late = 1", "print([b for b in a])"], &withheld);
    assert!(Delete.propose(&program, find(&program, "yield")).is_empty());
}

#[test]
fn near_and_like_donors_come_first() {
    let source = "def f(a):\n    a.push(1)\n    a.pop()\n    exit(0)\ndef g(a):\n    a.clear()\n";
    let program = parse("f.py", source);
    let mut edits = edits_at(&program, find(&program, "a.push"));
    edits.retain(|edit| edit.operator() == "insert");
    edits.sort_by(|a, b| b.prior().total_cmp(&a.prior()));
    let expected = ["a.pop()", "a.clear()", "exit(0)"]
        .map(|code| format!("f.py:2: insert `{code}` before `a.push(1)`"));
    assert_eq!(edits.iter().map(|edit| program.describe(edit)).collect::<Vec<_>>(), expected);
    assert!(edits[2].exits() && !edits[0].exits());
}

#[test]
fn edits_do_not_repeat_each_other() {
    let twins = "def f():\n    a()\n    a()\n    b()\n    return 1\n";
    let (mut count, mut repeats) = (0, 0);
    for program in [parse("f.c", C_SAMPLE), parse("f.py", PYTHON_SAMPLE), parse("f.py", twins)] {
        let mut seen = BTreeSet::from([program.files()[0].bytes.clone()]);
        let (mut edits, mut ids) = (all_edits(&program), BTreeSet::new());
        edits.retain(|edit| ids.insert(edit.id()));
        let (basic, general): (Vec<_>, Vec<_>) = edits.into_iter().partition(|edit| {
            ["delete", "insert", "replace", "swap", "exchange"].contains(&edit.operator())
        });
        for edit in basic {
            let is_new = seen.insert(applied(&program, &edit.clone().into()));
            assert!(is_new, "{}", program.describe(&edit));
        }
        // A rewritten statement may happen to equal a donor.
        count += general.len();
        for edit in general {
            let text = applied(&program, &edit.clone().into());
            assert!(text != program.files()[0].bytes, "{}", program.describe(&edit));
            repeats += usize::from(!seen.insert(text));
        }
    }
    assert!(repeats < count / 50, "{repeats} of {count}");
}

#[test]
fn ids_are_pinned_and_survive_line_shifts() {
    let ids = |path: &str, source: &str| {
        let program = parse(path, source);
        edits_at(&program, find(&program, "return a"))
            .iter()
            .map(|edit| edit.id().to_string())
            .collect::<BTreeSet<_>>()
    };
    let source = "def f(a):\n    return a < 1\n";
    let original = ids("f.py", source);
    assert!(original.contains("02a0c1723e1c0ba7"));
    assert!(original.is_subset(&ids(
        "f.py",
        &format!("def g(b):\n    return b\n\n{source}").replace('\n', "\r\n")
    )));
    assert!(original.is_disjoint(&ids("g.py", source)));
    assert!(original.is_disjoint(&ids("f.py", &source.replace("f(", "g("))));
}

/// Whether an operator proposes an edit whose description holds `wanted` at the statement.
fn proposes(program: &Program, site: &str, wanted: &str) -> bool {
    edits_at(program, find(program, site))
        .iter()
        .any(|edit| program.describe(edit).contains(wanted))
}

#[test]
fn rust_donors_respect_scope_mutability_and_context() {
    let source = "fn a(mut n: u32, s: &str) -> Option<u32> {\n    n += 1;\n    let k = s.len();\n    show(k);\n    check(n)?;\n    println!(\"{s}\");\n    unsafe { raw(n); }\n    for _ in 0..n { here(); continue; }\n    Some(n)\n}\nfn b(n: u32) -> u8 {\n    there(n);\n    each(|| { inside(); });\n    7\n}\nconst fn c(mut n: u32) { n = 2; }\n";
    let program = parse("f.rs", source);
    check_donors(
        &program,
        "n += 1",
        &["check(n)?;", "there(n);"],
        &["show(k);", "raw(n);", "continue;", "Some(n)"],
    );
    check_donors(
        &program,
        "there(n)",
        &["here();"],
        &["n += 1;", "check(n)?;", "println!(\"{s}\");"],
    );
    check_donors(&program, "inside()", &["here();"], &["there(n);"]);
    check_donors(&program, "n = 2", &["n += 1;"], &["there(n);"]);
    assert!(!proposes(&program, "7", "delete") && !proposes(&program, "7", "replace"));
    assert!(!proposes(&program, "let k", "delete"));

    let arms = parse(
        "f.rs",
        "fn f(x: E) -> u8 {\n    let y;\n    y = 1;\n    match x { A => y + 1, B => 2 }\n}\n",
    );
    assert!(proposes(&arms, "2", "with `y + 1`") && !proposes(&arms, "y = 1", "delete"));
}

#[test]
fn java_edits_respect_assignment_reachability_and_exceptions() {
    let source = "class A {\n    int count;\n    final int size;\n    A(int n) { this(n, 1); }\n    A(int n, int m) { size = n; count = m; }\n    void risky() throws Bad { count--; }\n    static int f(int n) throws Bad {\n        int m;\n        first();\n        if (n > 0) { m = 1; } else { throw new Bad(); }\n        use(m);\n        int c = n;\n        run(() -> { use(c); });\n        for (int i = 0; i < n; i++) use(i);\n        return m;\n    }\n    int g(int c, int i) { c++; if (i > 1) return 2; last(); return 0; }\n    void h(int n) { try { risky(); } catch (Bad bad) { } other(); }\n}\n";
    let program = parse("A.java", source);
    check_donors(&program, "first()", &[], &["use(m);", "count--;", "return m;"]);
    check_donors(&program, "for (int i", &["use(c);", "use(m);"], &["c++;"]);
    check_donors(&program, "other()", &["count--;"], &["risky();", "size = n;"]);
    for needed in ["m = 1", "throw new", "return m", "size = n"] {
        assert!(!proposes(&program, needed, "delete"), "{needed}");
    }
    assert!(
        proposes(&program, "return 2", "delete")
            && proposes(&program, "return 2", "with `return 0;`")
    );
    assert!(!proposes(&program, "last()", "with `return 2;`"));
    assert!(
        proposes(&program, "this(n", "`count--;` after") && !proposes(&program, "this(n", "before")
    );
}

#[test]
fn exchanges_follow_rust_and_java() {
    for (old, new) in [
        ("a as u8 <= b", "(a as u8) < b"),
        ("a & b == c", "a | b == c"),
        ("a == b && c", "a == b || c"),
        ("assert!(a < b)", "assert!(a <= b)"),
        ("vec![0; n + 1]", "vec![0; n - 1]"),
    ] {
        check_exchange("f.rs", "fn f() { let x = $; }\n", old, new);
    }
    check_exchange("F.java", "class F { F() { x = $; } }\n", "a >> b", "a >>> b");
    let typed = parse("F.java", "class F { F(String s, F o) { x = s + 1 + 2; y = o == p; } }");
    assert_eq!(exchanges(&typed).len(), 1);
}

#[test]
fn a_c_function_keeps_its_last_result() {
    let source = "int f(int a) {\n    if (a)\n        return 1;\n    a++;\n    return a;\n}\n\
        void g(int a) {\n    f(a);\n    return;\n}\n";
    let program = parse("f.c", source);
    let deletions = |text| Delete.propose(&program, find(&program, text)).len();
    assert_eq!(["return 1", "return a", "return;"].map(deletions), [1, 0, 1]);
    for edit in Replace.propose(&program, find(&program, "return a")) {
        assert!(program.describe(&edit).contains("with `return"), "{edit:?}");
    }
}
