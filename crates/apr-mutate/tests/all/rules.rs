//! The edits that are written as rules, those inside strings, and those that a failure suggests.

use apr_mutate::site::Failure;
use apr_mutate::{Model, operators};

use crate::support::*;

/// Whether some operator turns `old` into `new` where it stands for `$` in a frame.
pub fn proposes(path: &str, frame: &str, failure: &str, [old, new]: [&str; 2]) -> bool {
    let (program, failure) = (parse(path, frame.replace('$', old)), Failure::read(failure));
    let (wanted, operators) = (frame.replace('$', new).into_bytes(), operators::all());
    let at =
        |id| Vec::from_iter(operators.iter().flat_map(|it| it.propose_for(&program, id, &failure)));
    program.statements().flat_map(at).any(|edit| applied(&program, &edit.into()) == wanted)
}

const PYTHON: &str = "def f(a, b, d):\n    $\n    return 0\n";

#[test]
fn a_rule_matches_whole_terms_and_keeps_their_grouping() {
    for case in [
        ["x = d[a + b]", "x = d.get(a + b)"],
        ["x = (a or d)[b]", "x = (a or d).get(b)"],
        ["x = 2 * d.get(a, b)", "x = 2 * (d.get(a) or b)"],
        ["x = d.get(a, b if b else 1)", "x = d.get(a) or (b if b else 1)"],
        ["del d[a]", "d.pop(a, None)"],
        ["b.close()", "return b.close()"],
        ["x = a in (1, b)", "x = a in (1, b, d)"],
        ["x = isinstance(a, str)", "x = isinstance(a, (str, bytes))"],
        ["x = a[0]", "if a is None:\n        a = []\n    x = a[0]"],
    ] {
        assert!(proposes("f.py", PYTHON, "", case), "{case:?}");
    }
    // The call would be made twice, and the two sides are not the same.
    for case in
        [["x = a.pop() or b", "x = a.pop() if a.pop() is not None else b"], ["a = b + d", "a += d"]]
    {
        assert!(!proposes("f.py", PYTHON, "", case), "{case:?}");
    }
}

#[test]
fn one_rule_serves_every_language() {
    let case = ["c == 'a'", "c == 'a' || c == 'b'"];
    assert!(proposes("f.c", "int f(char c) { put('b'); return $; }\n", "", case));
    assert!(proposes(
        "F.java",
        "class F { boolean f(char c) { put('b'); return $; } }\n",
        "",
        case
    ));
    assert!(proposes("f.rs", "fn f(c: char) -> bool { put('b'); $ }\n", "", case));
    assert!(proposes(
        "f.py",
        "def f(c):\n    put('b')\n    return $\n",
        "",
        [case[0], "c == 'a' or c == 'b'"]
    ));
}

#[test]
fn two_branches_of_a_chain_trade_places() {
    let python = |a, b| {
        format!("if d:\n        go()\n    elif {a}:\n        {a}()\n    elif {b}:\n        {b}()")
    };
    assert!(proposes("f.py", PYTHON, "", [&python("a", "b"), &python("b", "a")]));
    let c = |a, b| {
        format!(
            "if ({a}) {{\n        f({a}, 0);\n    }} else if ({b}) {{\n        f({b}, 0);\n    }}"
        )
    };
    assert!(proposes(
        "f.c",
        "void f(int a, int b) {\n    $\n}\n",
        "",
        [&c("a", "b"), &c("b", "a")]
    ));
}

#[test]
fn a_regular_expression_is_edited_in_the_spelling_of_its_literal() {
    assert!(proposes(
        "f.py",
        PYTHON,
        "",
        [r"re.match(r'\[(.+)\]', a)", r"re.match(r'\[(.+?)\]', a)"]
    ));
    assert!(!proposes("f.py", PYTHON, "", [r"re.match(r'a\+', a)", r"re.match(r'a\*', a)"]));
    let java = "class F { void f() { Pattern.compile($); } }\n";
    assert!(proposes("F.java", java, "", [r#""a+ b""#, r#""a+\\sb""#]));
}

#[test]
fn the_fields_of_a_string_are_code_that_can_hold_no_quote() {
    assert!(proposes("f.py", PYTHON, "", ["x = f'{a - 1:>3} {{'", "x = f'{a + 1:>3} {{'"]));
    assert!(!proposes("f.py", PYTHON, "", ["x = f'{a}'", "x = f'{a or ''}'"]));
}

#[test]
fn a_failure_gives_exceptions_characters_and_differences() {
    let handler = |caught| format!("try:\n        a()\n    except {caught}:\n        pass");
    for (failure, case) in [
        (
            "E   decimal.InvalidError: no",
            [&*handler("KeyError"), &*handler("(KeyError, InvalidError)")],
        ),
        ("assert '<br>x' == '<br />x'", ["x = '<br>' + a", "x = '<br />' + a"]),
        ("assert None == 'a@b'", ["re.match('[a-z-]+', a)", "re.match('[a-z@-]+', a)"]),
    ] {
        assert!(proposes("f.py", PYTHON, failure, case), "{case:?}");
        assert!(!proposes("f.py", PYTHON, "", case), "{case:?}");
    }
}

#[test]
fn no_weight_is_left_in_an_operator() {
    for (path, source) in [("f.c", C_SAMPLE), ("f.py", PYTHON_SAMPLE)] {
        let mut program = parse(path, source);
        program.set_model(Model::default().keeping_features());
        let edits =
            Vec::from_iter(program.statements().step_by(7).flat_map(|id| edits_at(&program, id)));
        assert!(edits.iter().all(|it| it.prior() == edits[0].prior() && !it.features().is_empty()));
    }
}
