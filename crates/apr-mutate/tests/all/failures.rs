//! What a failure, the code of its test and the types there add to the edits and to the suspicion.

use apr_mutate::site::Failure;
use apr_mutate::{Clues, Program, operators};
use proptest::prelude::*;

use crate::support::*;

/// The text that each edit of a program gives.
fn results(program: &Program, clues: &Clues) -> Vec<String> {
    let operators = clues.inform(operators::all());
    let at = |id| Vec::from_iter(operators.iter().flat_map(|it| it.propose(program, id)));
    let edits = program.statements().chain(program.definitions()).flat_map(at);
    edits.map(|edit| String::from_utf8(applied(program, &edit.into())).unwrap()).collect()
}

fn has(results: &[String], part: &str) -> bool {
    results.iter().any(|it| it.contains(part))
}

const PORT: &str = "class BadPort(Exception):\n    pass\n\n\ndef port(text):\n    text = text.strip()\n    number = int(text)\n    return number\n";

#[test]
fn an_exception_is_caught_only_where_its_trace_passes() {
    let program = parse("net.py", PORT);
    let clues = |error: &str| {
        let failure = format!("  File \"net.py\", line 7, in port\n{error}: no");
        Clues::new(&program, &["test_port"], &failure)
            .with_test_code("with pytest.raises(BadPort):")
    };
    let all = results(&program, &clues("ValueError"));
    let attempt = "    try:\n        number = int(text)\n    except ValueError";
    assert!(has(
        &all,
        &format!("{attempt} as error:\n        raise BadPort(str(error)) from error\n")
    ));
    assert!(has(&all, &format!("{attempt}:\n        number = 0\n")));
    assert!(!has(&all, "try:\n        text = "));
    // One is a mistake in the code, one is the test's own, and one would need an import.
    for error in ["NameError", "AssertionError", "decimal.InvalidOperation"] {
        assert!(!has(&results(&program, &clues(error)), "try:"), "{error}");
    }
    let bases =
        vec![("InvalidOperation".into(), vec!["InvalidOperation".into(), "ValueError".into()])];
    assert!(has(&results(&program, &clues("decimal.InvalidOperation").with_types(bases)), attempt));
}

#[test]
#[ignore = "needs a JDK"]
fn every_handler_in_java_compiles() {
    let source = "class A {\n    static int port(String text) {\n        int n = 0;\n        n = Integer.parseInt(text);\n        return n;\n    }\n}\n";
    let program = parse("A.java", source);
    let failure = "java.lang.NumberFormatException: x\n\tat A.port(A.java:4)";
    let clues = Clues::new(&program, &["T#port"], failure)
        .with_test_code("assertThrows(IllegalStateException.class, () -> A.port(\"x\"));");
    let mut all = results(&program, &clues);
    all.retain(|it| it.contains("catch (NumberFormatException "));
    assert!(all.len() >= 4 && has(&all, "throw new IllegalStateException(cause.getMessage());"));
    let classes =
        all.iter().zip(0..).map(|(text, n)| text.replace("class A", &format!("class A{n}")));
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &files(&[("All.java", &String::from_iter(classes))]));
    assert!(shell(folder.path(), "javac All.java && echo compiled").contains("compiled"));
}

#[test]
fn the_type_that_a_variable_had_is_tested_for_and_its_members_are_taken() {
    let source = "class Url:\n    def __init__(self, raw):\n        self.raw = raw\n\n\n\
                  def join(base, part):\n    if isinstance(part, (list, set)):\n        return base\n    return base + part.strip()\n";
    let program = parse("url.py", source);
    let with_type = |name: &str| {
        results(&program, &Clues::default().with_types(vec![("part".into(), vec![name.into()])]))
    };
    for (ty, wanted) in [
        ("frozenset", "isinstance(part, (list, set, frozenset))"),
        ("Url", "    if isinstance(part, Url):\n        part = part.raw\n"),
        ("Url", "base + part.raw.strip()"),
    ] {
        assert!(has(&with_type(ty), wanted) && !has(&with_type("int"), wanted), "{wanted}");
    }
    assert!(has(&with_type("int"), "if not hasattr(part, \"strip\"):"));
}

#[test]
fn a_string_deep_in_a_table_is_suspected_and_mended() {
    let rows = String::from_iter((0..200).map(|n| format!("    {n}: 'row {n}',\n")));
    let source = format!(
        "OTHER = {{1: 'one penny'}}\nNAMES = {{\n{rows}    200: '{{0}} few seconds',\n}}\n"
    );
    let program = parse("names.py", source);
    let clues = Clues::new(
        &program,
        &["t"],
        "E   AssertionError: assert 'in 30 few seconds' == 'in 30 seconds'",
    );
    assert!(has(&results(&program, &clues), "200: '{0} seconds',"));
    let mut ranked = Vec::from_iter(program.statements().map(|id| (id, 0.1)));
    clues.weigh(&program, &mut ranked);
    assert!(program.text(ranked[0].0).starts_with(b"NAMES") && ranked[0].1 > 2.0 * ranked[1].1);
}

#[test]
fn only_a_difference_of_signs_becomes_a_replacement() {
    let program = parse("cell.py", "def cell(text):\n    return text\n");
    let all = |failure| results(&program, &Clues::new(&program, &["t"], failure));
    assert!(has(&all(r"assert 'a|b' == 'a\\|b'"), r#"text.replace("|", "\\|")"#));
    assert!(!has(&all("assert 'a cat' == 'a dog'"), ".replace("));
}

#[test]
fn a_rare_word_of_the_tests_code_raises_suspicion() {
    let program = parse(
        "f.py",
        "def f(style):\n    a = style.width\n    b = style.padding\n    c = style.height\n",
    );
    let tests = files(&[(
        "test_f.py",
        "def test_it():\n    assert f(Style(paddings=2))\n\ndef test_other():\n    height()\n",
    )]);
    let mut ranked = Vec::from_iter(program.statements().map(|id| (id, 0.3)));
    Clues::new(&program, &["test_f.py::test_it"], "")
        .with_tests_in(&tests)
        .weigh(&program, &mut ranked);
    assert_eq!(program.text(ranked[0].0), b"b = style.padding");
    assert!(ranked[0].1 > ranked[1].1 && ranked[1].1 == ranked[2].1);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    /// An edit that would not parse loses its statement when the result is read again.
    #[test]
    fn no_text_of_a_failure_breaks_a_string(text in r#"(E |- |\+ | == |\n|'|'|"|\\|é|a|b|%s|\{|,| ){0,40}"#) {
        let program = parse("f.py", "def f(a):\n    b = 'a,é\\n' + \"b %s\"\n    return b\n");
        let failure = Failure::read(&text).with_test_code(&text);
        let operators: [&dyn operators::Operator; 2] = [&operators::Text, &operators::Wrap];
        for edit in program.statements().flat_map(|id| operators.map(|it| it.propose_for(&program, id, &failure))).flatten() {
            let new = applied(&program, &edit.into());
            prop_assert_eq!(parse("f.py", new.clone()).statements().len(), 2, "{}", String::from_utf8_lossy(&new));
        }
    }
}

#[test]
fn an_argument_is_guarded_sooner_if_the_call_crashes_on_a_null() {
    let source = "def show(nodes):\n    for node in nodes:\n        print(clean(node.text))\n\n\n\
                  def clean(text):\n    return text.strip()\n";
    let program = parse("view.py", source);
    let prior = |error: &str| {
        let failure = format!("  File \"view.py\", line 3\n  File \"view.py\", line 7\n{error}");
        let operators = Clues::new(&program, &["test_show"], &failure).inform(operators::all());
        let edits = operators.iter().flat_map(|it| it.propose(&program, find(&program, "print")));
        let guards = edits.filter(|it| program.describe(it).contains("node.text is None"));
        guards.map(|it| it.prior()).fold(0.0, f64::max)
    };
    let [null, other] = ["AttributeError: 'NoneType' object", "ValueError: no"].map(prior);
    assert!(other > 0.0 && null > 2.0 * other, "{null} {other}");
}
