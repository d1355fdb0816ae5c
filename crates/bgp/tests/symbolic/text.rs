//! Printing, parsing, saving and exporting.

use std::collections::HashSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use bgp::symbolic::{Binary, Equation, Expression, Language, Names, Node, ParseErrorKind, Unary};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

const AWKWARD: [&str; 24] = [
    "e",
    "sin",
    "a b",
    "a_b",
    "rate%",
    "<b>",
    "lambda",
    "µ",
    "μ",
    "x1",
    "x11",
    "x",
    "",
    "2θ",
    "温度",
    "numpy",
    "table",
    "pi",
    "double",
    "x²",
    "*/ \"q\" \\",
    "a\nb\u{202e}??/",
    "{$#&^~}'",
    "x",
];

fn config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn expressions(
    constants: impl Strategy<Value = f64> + 'static,
) -> impl Strategy<Value = Expression> {
    use {Binary::*, Unary::*};
    let leaf = prop_oneof![
        constants.prop_map(Node::Constant),
        (0..AWKWARD.len()).prop_map(Node::Variable)
    ];
    let nodes = leaf.prop_map(|leaf| vec![leaf]).prop_recursive(6, 40, 2, |inner| {
        let unary = prop::sample::select(vec![Neg, Neg, Neg, Sin, Cos, Exp, Log, Sqrt, Abs, Tanh, ProtectedLog, Tan, Arcsin, Arccos, Arctan]);
        let unary = prop_oneof![3 => unary.prop_map(Node::Unary), 1 => (-4..5i8).prop_map(Node::Power)];
        let binary = prop::sample::select(vec![Add, Sub, Mul, Div, Pow, ProtectedDiv, Minimum, Maximum]).prop_map(Node::Binary);
        prop_oneof![
            2 => (inner.clone(), unary).prop_map(|(a, node)| [a, vec![node]].concat()),
            3 => (inner.clone(), inner, binary).prop_map(|(a, b, node)| [a, b, vec![node]].concat()),
        ]
    });
    nodes.prop_map(|nodes| Expression::new(nodes).unwrap())
}

fn tame_constants() -> impl Strategy<Value = f64> {
    prop_oneof![-3.0..3.0, (-20..20).prop_map(f64::from), Just(1.5e-7)]
}

fn any_constants() -> impl Strategy<Value = f64> {
    prop_oneof![any::<f64>().prop_filter("finite", |value| value.is_finite()), tame_constants()]
}

/// Unlike `==`, it tells −0 from 0.
fn exactly(expression: &Expression) -> String {
    format!("{:?}", expression.nodes())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_printed_expression_reads_back_as_the_same_nodes(expression in expressions(any_constants())) {
        let names = Names::new(AWKWARD);
        let read = names.parse(&names.print(&expression).unwrap()).unwrap();
        prop_assert_eq!(exactly(&read), exactly(&expression));
    }

    #[test]
    fn any_columns_get_symbols_that_read_back(columns in prop::collection::vec("[ab_2 µμ]{0,3}|\\PC{0,4}", 1..12)) {
        let names = Names::new(&columns);
        prop_assert_eq!(names.symbols().iter().collect::<HashSet<_>>().len(), columns.len());
        prop_assert_eq!(Names::new(names.symbols()).stand_ins().count(), 0);
        for (index, symbol) in names.symbols().iter().enumerate() {
            prop_assert_eq!(Vec::from(names.parse(symbol).unwrap()), [Node::Variable(index)]);
        }
    }

    #[test]
    fn any_text_is_read_or_refused_at_a_place_in_it(text in "(x|2|1e|\\.|sin\\(|pdiv\\(|\\*\\*|[-+*/(), é]){0,12}") {
        let names = Names::new(["x"]);
        match names.parse(&text) {
            Ok(read) => prop_assert_eq!(names.parse(&names.print(&read).unwrap()).unwrap(), read),
            Err(error) => prop_assert!(error.position <= text.chars().count()),
        }
    }
}

#[test]
fn brackets_are_just_those_that_keep_the_order() {
    let names = Names::new(["x", "y"]);
    for (given, printed) in [
        ("(x + y) + 1", "x + y + 1.0"),
        ("x + (y + 1)", "x + (y + 1.0)"),
        ("x*(y/2)", "x*(y/2.0)"),
        ("-(x**2)", "-x**2"),
        ("(-x)**2", "(-x)**2"),
        ("(-2)**x", "(-2.0)**x"),
        ("-2**x", "-2.0**x"),
        ("x**y**.5", "x**(y**0.5)"),
        ("x**-y*2", "x**(-y)*2.0"),
        ("x**-1", "x**-1.0"),
        ("x - -y", "x - (-y)"),
        ("+1E-7 * sin (pi)", "1e-7*sin(3.141592653589793)"),
    ] {
        assert_eq!(names.print(&names.parse(given).unwrap()).unwrap(), printed);
    }
    assert!(Names::new(["x"]).print(&names.parse("y").unwrap()).is_err());
}

#[test]
fn a_usable_name_is_never_displaced() {
    let names = Names::new(["a b", "a_b", "a-b", "a_b_2", "e", "sin", "2x", "%", "größe", "µ"]);
    let symbols = ["a_b_3", "a_b", "a_b_4", "a_b_2", "e", "sin_", "x_2x", "x", "größe", "μ"];
    assert_eq!(names.symbols(), symbols);
    assert_eq!(names.parse("µ"), names.parse("μ"));
}

#[test]
fn faults_are_named_and_placed() {
    use ParseErrorKind::*;
    for (text, position, kind) in [
        ("", 0, Expected("a number, a name or an opening bracket")),
        ("é + z", 4, UnknownVariable("z".into())),
        ("erf(é)", 0, UnknownFunction("erf".into())),
        ("é^2", 1, Expected("** for a power, not ^")),
        ("2 é", 2, Expected("an operator")),
        ("sin(é", 5, Expected("a closing bracket")),
        ("sin(é, é)", 5, Expected("a closing bracket")),
        ("pdiv(é)", 6, Expected("a second argument")),
        ("é)", 1, Expected("an operator")),
        ("1e999", 0, Number),
        ("é % 2", 2, Character('%')),
    ] {
        let error = Names::new(["é"]).parse(text).unwrap_err();
        assert_eq!((error.position, error.kind), (position, kind), "{text}");
    }
}

fn nested(open: &str, depth: usize) -> String {
    format!("{}-2.0{}", open.repeat(depth), ")".repeat(depth))
}

#[test]
fn the_limits_are_met_exactly_and_early() {
    let names = Names::new(["x"]);
    let deepest = names.parse(&nested("x - (", Expression::MAX_DEPTH)).unwrap();
    assert_eq!(names.parse(&names.print(&deepest).unwrap()).unwrap(), deepest);
    let too_deep = [nested("sin(", Expression::MAX_DEPTH + 1), nested("(", 1 << 20)];
    for text in
        too_deep.into_iter().chain(["-", "x**", "x+"].map(|part| part.repeat(1 << 20) + "x"))
    {
        let error = names.parse(&text).unwrap_err();
        assert_eq!(error.kind, ParseErrorKind::TooDeep);
        assert!(error.position < 3000);
    }
    let bushy = (0..16).fold("x".to_owned(), |half, _| format!("({half}+{half})"));
    assert_eq!(names.parse(&bushy).unwrap_err().kind, ParseErrorKind::TooLarge);
}

#[cfg(feature = "serde")]
mod model_file {
    use bgp::symbolic::{LoadError, ModelFile, Scored};
    use ndarray::Array;

    use super::*;

    const FIRST_FORMAT: &str = r#"{"format": "bgp-model", "version": 1, "target": "y", "formula": "2.0*a_b + c",
        "variables": [{"column": "a b", "symbol": "a_b"}, {"column": "c", "symbol": "c"}],
        "front": [{"formula": "c", "error": null}, {"formula": "2.0*a_b + c", "error": 0.25}]}"#;

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn saving_and_loading_keep_every_prediction(chosen in expressions(any_constants()), other in expressions(any_constants())) {
            let inputs = Array::from_shape_vec((ROWS, AWKWARD.len()), rows().concat()).unwrap();
            let front = vec![Scored::measure(other, inputs.view(), inputs.column(0)).unwrap()];
            let saved = ModelFile::new(equation(chosen), front).unwrap();
            let loaded = ModelFile::from_json(saved.to_json().as_bytes()).unwrap();
            let bits = |model: &ModelFile| model.equation().expression().predict(inputs.view()).unwrap().mapv(f64::to_bits);
            prop_assert_eq!(bits(&loaded), bits(&saved));
            prop_assert_eq!(loaded, saved);
        }
    }

    #[test]
    fn the_first_format_loads_with_its_front() {
        let model = ModelFile::from_json(FIRST_FORMAT.as_bytes()).unwrap();
        assert_eq!(model.equation().names().columns(), ["a b", "c"]);
        assert_eq!(model.equation().expression().value(&[3.0, 1.0]), Ok(7.0));
        let within = |size| model.within(size).map(|equation| equation.to_string());
        assert_eq!([0, 4, 5].map(within), [None, Some("c".into()), Some("2.0*a_b + c".into())]);
    }

    #[test]
    fn damaged_and_newer_files_are_refused() {
        for cut in 0..FIRST_FORMAT.len() {
            assert!(matches!(
                ModelFile::from_json(&FIRST_FORMAT.as_bytes()[..cut]),
                Err(LoadError::Damaged(_))
            ));
        }
        let refusal = |old, new: &str| {
            ModelFile::from_json(FIRST_FORMAT.replace(old, new).as_bytes()).unwrap_err()
        };
        assert_eq!(
            refusal("\"version\": 1, \"target\"", "\"version\": 3, \"aim\""),
            LoadError::Newer(3)
        );
        assert_eq!(refusal("bgp-model", "other"), LoadError::NotAModel);
        assert!(matches!(
            refusal("\"symbol\": \"c\"", "\"symbol\": \"a_b\""),
            LoadError::Damaged(_)
        ));
        assert!(matches!(
            refusal("\"symbol\": \"c\"", "\"symbol\": \"exit()\""),
            LoadError::Damaged(_)
        ));
        assert!(matches!(refusal("2.0*a_b", "2.0*z"), LoadError::Formula(_)));
        assert!(matches!(refusal("2.0*a_b", &nested("(", 100_000)), LoadError::Formula(_)));
        assert!(matches!(refusal("0.25", &"[".repeat(100_000)), LoadError::Damaged(_)));
    }
}

const ROWS: usize = 6;

/// The last row is all zeros, which the paper's functions treat specially.
fn rows() -> Vec<Vec<f64>> {
    let cell = |row: usize, column: usize| match row {
        0 => column as f64 + 1.0,
        _ if row == ROWS - 1 => 0.0,
        _ => ((row * 31 + column * 17) as f64).sin() + 0.7,
    };
    (0..ROWS).map(|row| (0..AWKWARD.len()).map(|column| cell(row, column)).collect()).collect()
}

fn equation(expression: Expression) -> Equation {
    Equation::new(expression, Names::new(AWKWARD), "\"\"\" */ y\\\n# coding: no").unwrap()
}

/// The value on `row`, if it and every step towards it are of a moderate size. Elsewhere, languages
/// differ in how they fail, and a sine magnifies the last bit of its argument.
fn tame_value(expression: &Expression, row: &[f64]) -> Option<f64> {
    let mut stack: Vec<f64> = Vec::new();
    for &node in expression.nodes() {
        let arguments = stack.split_off(stack.len() - node.arity());
        let step =
            Expression::new(arguments.into_iter().map(Node::Constant).chain([node])).unwrap();
        stack.push(step.value(row).ok().filter(|value| value.abs() < 1e4)?);
    }
    stack.pop()
}

/// Random equations, and some that random ones rarely are.
fn samples(count: usize) -> Vec<Equation> {
    let (mut runner, strategy) = (TestRunner::new(config()), expressions(tame_constants()));
    let random = std::iter::repeat_with(|| strategy.new_tree(&mut runner).unwrap().current());
    let usable =
        random.filter(|it| it.size() > 4 && tame_value(it, &rows()[1]).is_some()).take(count);
    let names = Names::new(AWKWARD);
    let all = names.symbols().join(" + ");
    let special =
        ["-2.5", "1/2*e", "pdiv(e, x1) + plog(x11)", "(-2)**e - x1**-2", "--e - -x1", &all];
    special.into_iter().map(|text| names.parse(text).unwrap()).chain(usable).map(equation).collect()
}

fn run(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A folder with `f0.EXTENSION` and so on.
fn exported(equations: &[Equation], language: Language, extension: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (index, equation) in equations.iter().enumerate() {
        fs::write(folder.path().join(format!("f{index}.{extension}")), equation.export(language))
            .unwrap();
    }
    folder
}

/// `printed` has a line for each row of each equation.
fn assert_same_numbers(equations: &[Equation], printed: &str) {
    assert_eq!(printed.lines().count(), equations.len() * ROWS);
    let mut lines = printed.lines();
    for equation in equations {
        for (row, line) in rows().iter().zip(lines.by_ref().take(ROWS)) {
            let Some(expected) = tame_value(equation.expression(), row) else { continue };
            let found: f64 = line.parse().unwrap();
            assert!(
                (found - expected).abs() <= 1e-11 * expected.abs().max(1.0),
                "{equation}: {found}, not {expected}"
            );
        }
    }
}

#[test]
fn the_c_export_gives_the_same_numbers() {
    let equations = samples(60);
    let folder = exported(&equations, Language::C, "c");
    let table = format!("{:?}", rows()).replace('[', "{").replace(']', "}");
    let (mut source, mut calls) = (
        format!("#include <stdio.h>\ndouble rows[][{}] = {table};\n", AWKWARD.len()),
        String::new(),
    );
    for index in 0..equations.len() {
        for name in ["predict", "pdiv", "plog"] {
            writeln!(source, "#undef {name}\n#define {name} {name}{index}").unwrap();
        }
        writeln!(source, "#include \"f{index}.c\"").unwrap();
        writeln!(
            calls,
            r#"for (int i = 0; i < {ROWS}; i++) printf("%.17g\n", predict{index}(rows[i]));"#
        )
        .unwrap();
    }
    fs::write(folder.path().join("main.c"), format!("{source}int main(void) {{\n{calls}}}\n"))
        .unwrap();
    run(
        folder.path(),
        "cc",
        &["-std=c99", "-Wall", "-Wextra", "-Werror", "main.c", "-lm", "-o", "main"],
    );
    assert_same_numbers(
        &equations,
        &run(folder.path(), folder.path().join("main").to_str().unwrap(), &[]),
    );
}

#[test]
fn the_rust_export_gives_the_same_numbers() {
    let equations = samples(60);
    let folder = exported(&equations, Language::Rust, "rs");
    let (mut modules, mut calls) = (String::new(), String::new());
    for index in 0..equations.len() {
        writeln!(modules, "mod f{index};").unwrap();
        write!(calls, "f{index}::predict, ").unwrap();
    }
    let main = format!(
        r#"for f in [{calls}] {{ for row in {:?} {{ println!("{{}}", f(&row)); }} }}"#,
        rows()
    );
    fs::write(folder.path().join("main.rs"), format!("{modules}fn main() {{ {main} }}")).unwrap();
    run(folder.path(), "rustc", &["--edition=2021", "-Dwarnings", "main.rs"]);
    assert_same_numbers(
        &equations,
        &run(folder.path(), folder.path().join("main").to_str().unwrap(), &[]),
    );
}

/// Runs `body` on each exported `module`, and prints the `values` that it leaves.
fn python(equations: &[Equation], language: Language, body: &str) -> String {
    let folder = exported(equations, language, "py");
    let names = Names::new(AWKWARD);
    fs::write(folder.path().join("columns"), names.columns().join("\0")).unwrap();
    fs::write(folder.path().join("symbols"), names.symbols().join("\0")).unwrap();
    let lines: Vec<String> =
        equations.iter().map(|it| format!("{} {it}", it.expression().size())).collect();
    fs::write(folder.path().join("lines"), lines.join("\0")).unwrap();
    let script = format!(
        "import ast, importlib, numpy
columns, symbols, lines = (open(name, encoding='utf-8').read().split('\\0') for name in ('columns', 'symbols', 'lines'))
inputs = numpy.array({:?}).T
for index, entry in enumerate(lines):
    size, line = entry.split(' ', 1)
    module = importlib.import_module(f'f{{index}}')
    {body}
    print(*(numpy.real(values) + numpy.zeros({ROWS})).tolist(), sep='\\n')",
        rows()
    );
    run(folder.path(), "python3", &["-c", &script])
}

#[test]
#[ignore = "needs Python with NumPy"]
fn numpy_gets_the_same_numbers_and_size_from_the_line() {
    let mut equations = samples(200);
    let deepest = ["sin(", "e - (", "-(e*"]
        .map(|open| nested(open, Expression::MAX_DEPTH / open.matches(['(', '*']).count()));
    equations.extend(deepest.map(|text| equation(Names::new(AWKWARD).parse(&text).unwrap())));
    let body = "nodes = list(ast.walk(ast.parse(line, mode='eval')))
    signs = sum(isinstance(n, ast.UnaryOp) and isinstance(n.operand, ast.Constant) for n in nodes)
    assert sum(isinstance(n, ast.expr) and not isinstance(n, ast.Call) for n in nodes) - signs == int(size), line
    values = eval(line, {'__builtins__': {}}, vars(module) | dict(zip(symbols, inputs)))";
    assert_same_numbers(&equations, &python(&equations, Language::Python, body));
}

#[test]
#[ignore = "needs Python with NumPy"]
fn the_python_export_gives_the_same_numbers() {
    // A table cannot give two columns by one name.
    let repeated = AWKWARD.len() - 1;
    let mut equations = samples(100);
    equations.retain(|it| !it.expression().variables().contains(&repeated));
    let body = "values = module.predict({name: list(column) for name, column in zip(columns[:-1], inputs)})";
    assert_same_numbers(&equations, &python(&equations, Language::Python, body));
}

#[test]
#[ignore = "needs Python with NumPy and SymPy"]
fn the_sympy_export_gives_the_same_numbers() {
    let equations = samples(30);
    let body = "values = module.sympy.lambdify(module.x, module.expression, 'numpy', dummify=True)(*inputs)";
    assert_same_numbers(&equations, &python(&equations, Language::SymPy, body));
}

#[test]
fn latex_is_set_as_mathematics_with_names_as_text() {
    let latex = |columns: &[&str], formula| {
        let names = Names::new(columns.iter().copied());
        Equation::new(names.parse(formula).unwrap(), names, "y").unwrap().export(Language::Latex)
    };
    assert_eq!(
        latex(&["x11", "theta", "5% \\a_b"], "(x11/2)**2 - (theta + 1.5e-7)*log(x_5_a_b)")
            .trim_end(),
        r"y = {\left(\frac{x_{11}}{2}\right)}^{2} - \left(\theta + 1.5 \times 10^{-7}\right) \cdot \ln\left(\textit{5\% \textbackslash{}a\_b}\right)"
    );
    assert_eq!(
        latex(&["theta", "θ"], "theta - θ"),
        "\\textit{y} = \\textit{theta} - \\textit{θ}\n"
    );
}
