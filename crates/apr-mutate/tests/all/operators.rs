//! What the operators propose, and what they hold back.

use std::collections::BTreeSet;

use apr_mutate::operators::{Delete, Exchange};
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
fn no_two_edits_give_the_same_text() {
    let twins = "def f():\n    a()\n    a()\n    b()\n    return 1\n";
    for program in [parse("f.c", C_SAMPLE), parse("f.py", PYTHON_SAMPLE), parse("f.py", twins)] {
        let mut seen = BTreeSet::from([program.files()[0].bytes.clone()]);
        for edit in all_edits(&program) {
            assert!(
                seen.insert(applied(&program, &edit.clone().into())),
                "{}",
                program.describe(&edit)
            );
        }
    }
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
    assert_eq!(original.first().unwrap(), "02a0c1723e1c0ba7");
    assert!(original.is_subset(&ids(
        "f.py",
        &format!("def g(b):\n  return b\n\n{source}").replace('\n', "\r\n")
    )));
    assert!(original.is_disjoint(&ids("g.py", source)));
    assert!(original.is_disjoint(&ids("f.py", &source.replace("f(", "g("))));
}
