//! Code that is in no statement: what is found, how it is edited, and who uses it.

use apr_mutate::operators::Constant;
use apr_mutate::{Coverage, Instrumented, Operator, Patch, Program, Reach, Restorer, StatementId};

use crate::support::*;

fn shown(program: &Program, ids: impl IntoIterator<Item = StatementId>) -> Vec<String> {
    ids.into_iter().map(|id| String::from_utf8_lossy(program.text(id)).into_owned()).collect()
}

/// Some edit of a definition must turn each `old` into its `new`.
#[track_caller]
fn check(path: &str, source: &str, definitions: &[&str], fixes: &[[&str; 2]]) {
    let program = parse(path, source);
    assert_eq!(shown(&program, program.definitions()), definitions);
    let edits = program.definitions().flat_map(|id| edits_at(&program, id));
    let results = Vec::from_iter(edits.map(|edit| applied(&program, &edit.into())));
    for [old, new] in fixes {
        assert!(
            source.contains(old) && results.contains(&source.replace(old, new).into_bytes()),
            "{new}"
        );
    }
}

#[test]
fn python_has_defaults_and_the_arguments_of_decorators() {
    let source = "@cache(size=8)\ndef f(a, b=2 * 3, *, c: bool = True):\n    return a\n\ndef test_f(n=1):\n    pass\n";
    check(
        "f.py",
        source,
        &["size=8", "2 * 3", "True"],
        &[["=8", "=9"], ["2 * 3", "2 + 3"], ["True", "False"]],
    );
}

#[test]
fn c_has_macros_and_tables_even_with_no_function() {
    let source = "#define EMPTY\n#define WIDTH HEIGHT * 2\nstatic const int days[] = {31, 27};\n\
        #define CLEAR(p) do { \\\n    if ((p) > 0) (p) = 0; \\\n} while (0)\n#define IN(x) ((x) < 10)";
    let bodies = [
        "HEIGHT * 2",
        "{31, 27}",
        "do { \\\n    if ((p) > 0) (p) = 0; \\\n} while (0)",
        "((x) < 10)",
    ];
    check(
        "f.h",
        source,
        &bodies,
        &[["27", "28"], ["(p) > 0", "(p) >= 0"], ["< 10", "<= 10"], ["* 2", "* 3"]],
    );
}

#[test]
fn a_macros_parameter_in_brackets_is_no_cast() {
    let body = "((x) >= (low) && (x) < (high) - (gap))";
    let source = format!("#define IN(x, low, high, gap) {body}\n");
    check("f.h", &source, &[body], &[["(x) <", "(x) <="], ["&&", "||"], [") - (", ") + ("]]);
}

#[test]
fn java_has_fields_and_the_arguments_of_enum_constants() {
    let source = "class A {\n    static final int MAX = 1 << 3, MIN = 2;\n    Runnable r = () -> { go(1); };\n    enum E { X(5) }\n}\n";
    check("A.java", source, &["1 << 3", "2", "5"], &[["<< 3", "<< 4"], ["X(5)", "X(4)"]]);
}

#[test]
fn rust_has_constants_and_the_rules_of_macros_but_not_those_of_tests() {
    let body = "{$( impl Low for $t { fn low(self) -> bool { self < $t::from(3) } } )*}";
    let source = format!(
        "const N: usize = 4;\nmacro_rules! low {{ ($($t:ty),*) => {body}; }}\nlow!(u8);\n#[cfg(test)]\nmod tests {{ const M: u8 = 1; }}\n"
    );
    check(
        "lib.rs",
        &source,
        &["4", body],
        &[["= 4", "= 5"], ["self < ", "self <= "], ["(3)", "(2)"]],
    );
    let program = parse("lib.rs", source);
    assert_eq!(shown(&program, program.macros_called_outside_statements()), [body]);
}

#[test]
fn suspicion_flows_from_a_use_through_definitions_but_not_into_checks() {
    let header = "#define BASE 8\n#define LIMIT (BASE + 1)\n#define OTHER 3\n#define CHECK(x) if (!(x)) abort()\n";
    let program = Program::parse(files(&[
        ("a.h", header),
        ("a.c", "int f(int n) { CHECK(n); return n < LIMIT; }\n"),
    ]))
    .unwrap();
    let found =
        program.suspect_definitions(&Vec::from_iter(program.statements().map(|id| (id, 1.0))));
    assert_eq!(shown(&program, found.iter().map(|it| it.0)), ["8", "(BASE + 1)"]);
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.1)), [0.25, 0.5]);

    let python =
        parse("f.py", "SIZE = 3\ndef f(n=1):\n    return n + SIZE\ndef g(n=2):\n    return n\n");
    assert_eq!(
        shown(&python, python.definitions_used_by(find(&python, "return n +"))),
        ["SIZE = 3", "1"]
    );
}

#[test]
fn an_edit_of_a_definition_joins_others_reaches_every_test_and_can_be_stored() {
    let program = parse("f.py", "def f(n=1):\n    return n + 5\n");
    let edit = |id| {
        Constant
            .propose(&program, id)
            .into_iter()
            .find(|it| program.describe(it).contains("to `0`"))
            .unwrap()
    };
    let default = edit(program.definitions().next().unwrap());
    let other =
        exchanges(&program).into_iter().find(|it| program.describe(it).contains("to `-`")).unwrap();
    let patch = Patch::new([default.clone(), other]).unwrap();
    assert_eq!(applied(&program, &patch), b"def f(n=0):\n    return n - 5\n");
    assert_eq!(Coverage::new(&program).reach(&default.clone().into()), Reach::Everyone);
    assert_eq!(Restorer::new(&program).restore(&program.save(&default).unwrap()), Some(default));

    let image = Instrumented::new(&program, "/board".as_ref(), &[], &[]).unwrap();
    let activation = image.activate(&program, &patch).unwrap();
    let text = String::from_utf8_lossy(&activation.files[0].bytes);
    assert!(activation.reloads.is_none() && text.contains("def f(n=0):") && text.contains("n - 5"));
}
