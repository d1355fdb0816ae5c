//! What is read and proposed in JavaScript and TypeScript, and how edits are written there.

use std::path::Path;

use apr_mutate::{Clues, Drafts, Instrumented, Program, language_of, operators};

use crate::builds::insertion;
use crate::layout::check;
use crate::rules::proposes;
use crate::support::*;

#[test]
fn imports_directives_and_definitions_of_functions_are_no_statements() {
    let source = "#!/usr/bin/env node\n'use strict';\nconst fs = require('fs');\nconst LIMIT = 3;\n\
        const twice = (n) => n * 2;\nexports.run = function (xs, step = 1) { return xs.map((x) => x + step); };\n\
        class A { size = 4; }\nif (import.meta.vitest) { check(); }\n";
    let program = parse("f.js", source);
    assert_eq!(texts(&program), ["const LIMIT = 3;", "n * 2", "return xs.map((x) => x + step);"]);
    assert_eq!(Vec::from_iter(program.definitions().map(|id| program.text(id))), [b"1", b"4"]);
    assert_eq!(program.function(find(&program, "return")).unwrap().name, "run");

    let image = Instrumented::new(&program, "board".as_ref(), &[], &[]).unwrap();
    let start = "#!/usr/bin/env node\n/* eslint-disable */ // @ts-nocheck\n'use strict';\nconst fs";
    assert!(image.files()[0].bytes.starts_with(start.as_bytes()));
}

#[test]
fn a_constant_is_suspected_with_the_code_that_names_it() {
    let program = parse(
        "f.ts",
        "export const LIMIT: number = 3;\nexport const fits = (n: number) => n < LIMIT;\n",
    );
    assert_eq!(program.definitions_used_by(find(&program, "n <")), [find(&program, "export")]);
}

#[test]
fn new_code_has_the_semicolons_of_its_file() {
    check("f.js", "a();\nb();\n", &[("before", "b", "c()")], "a();\nc();\nb();\n");
    check("f.js", "a()\nb()\n", &[("after", "b", "c();")], "a()\nb()\nc()\n");
    check(
        "f.js",
        "if (a) b()\nd()\n",
        &[("before", "b", "c();")],
        "if (a) {\n    c()\n    b()\n}\nd()\n",
    );
    check("f.js", "if (a) { b() }\n", &[("replace", "b", "c();")], "if (a) { c() }\n");
}

#[test]
fn no_two_statements_run_together() {
    check("f.js", "a()\nb()\n", &[("before", "b", "[x] = y")], "a()\n;[x] = y\nb()\n");
    check(
        "f.js",
        "if (a) {\n  [x] = y\n}\n",
        &[("before", "[x]", "c()")],
        "if (a) {\n  c()\n  ;[x] = y\n}\n",
    );
    check("f.js", "a()\nif (b) {}\n(c)()\n", &[("delete", "if", "")], "a()\n;(c)()\n");
    check("f.js", "a()\n;[x] = y\nb()\n", &[("delete", ";[x]", "")], "a()\nb()\n");
    check(
        "f.js",
        "a()\n;[x] = y\nif (b) c()\n",
        &[("replace", "c()", "[x] = y")],
        "a()\n;[x] = y\nif (b) [x] = y\n",
    );
    check("f.js", "if (a) { b() }\n", &[("after", "b", "c()")], "if (a) { b(); c(); }\n");
}

#[test]
fn typical_fixes_are_proposed_in_the_quotes_of_the_file() {
    let frame = "async function f(a, b, xs) {\n  log(\"start\");\n  $\n  return xs;\n}\n";
    for case in [
        ["g(a.b.c);", "g(a.b?.c);"],
        ["g(a || b);", "g(a ?? b);"],
        ["g(a || b || xs);", "g((a || b) ?? xs);"],
        ["g(a == b);", "g(a === b);"],
        ["g(a < 1);", "g(a === 1);"],
        ["b = g(a);", "b = await g(a);"],
        ["g(a.trim());", "g((a || \"\").trim());"],
        ["g(a.replace(/x+/, b));", "g(a.replace(/x+/g, b));"],
        ["g(/^\\d+/i.test(a));", "g(/^\\d+$/i.test(a));"],
        ["g(`${a + 1}px`);", "g(`${a - 1}px`);"],
        ["if (a) g();", "if (a !== undefined) g();"],
        ["g(a);", "if (typeof a === \"string\") {\n    g(a);\n  }"],
        ["const { c = 1 } = a;", "const { c = 0 } = a;"],
        ["g(<p n={a + 1} />);", "g(<p n={a - 1} />);"],
    ] {
        for path in ["f.jsx", "f.tsx"] {
            assert!(proposes(path, frame, "", case), "{path} {case:?}");
        }
    }
    for case in [
        ["xs.map((x) => g(x));", "xs.map((x) => await g(x));"],
        ["g(a < 1);", "g(a == 1);"],
        ["const c = a;", "const b = a;"],
        ["g(require(\"./m\"));", "g(require(\"\"));"],
    ] {
        assert!(!proposes("f.js", frame, "", case), "{case:?}");
    }
}

#[test]
fn frames_and_tests_are_read_as_the_runners_print_them() {
    let source = "export function port(text) {\n  text = text.trim();\n  return Number(text);\n}\n";
    let program = parse("src/net.js", source);
    for frame in [
        "    at port (/p/src/net.js:3:10)",
        "    at port (file:///p/src/net.js:3:10)",
        "    at async file:///p/src/net.js:3:10",
        "      at port (src/net.js:3:10)",
        " ❯ port src/net.js:3:10",
    ] {
        let clues =
            Clues::in_folder(&program, "/p".as_ref(), &["t"], &format!("Error: no\n{frame}\n"));
        assert_eq!(clues.traced(find(&program, "return")), Some(1.0), "{frame}");
    }
    for assertion in [
        "assert.throws(() => port(''), RangeError);",
        "expect(() => port('')).toThrow(RangeError);",
    ] {
        let tests = format!(
            "it('takes 80', () => {{\n  throws(TypeError);\n}});\nit('refuses nothing', () => {{\n  {assertion}\n}});\n"
        );
        let clues = Clues::new(&program, &["net.test.js::port > refuses nothing"], "")
            .with_tests_in(&files(&[("net.test.js", &tests)]));
        assert!(
            throws(&program, &clues, "throw new RangeError(")
                && !throws(&program, &clues, "TypeError"),
            "{assertion}"
        );
    }
}

fn throws(program: &Program, clues: &Clues, code: &str) -> bool {
    let operators = clues.inform(operators::all());
    let mut edits = operators.iter().flat_map(|it| it.propose(program, find(program, "return")));
    edits.any(|edit| String::from_utf8_lossy(&applied(program, &edit.into())).contains(code))
}

#[test]
fn tests_settings_and_the_output_of_builds_are_no_source() {
    let minified = "x=1;".repeat(1000);
    let project = [
        ("index.js", "", true),
        ("lib/own.js", "", true),
        ("lib/a/moved.js", "", false),
        ("lib/esm/a/moved.js", "", false),
        ("src/a/moved.ts", "", true),
        ("src/beside.js", "", false),
        ("src/beside.ts", "", true),
        ("src/build/plan.ts", "", true),
        ("src/app.config.ts", "", true),
        ("src/lib/a/moved.js", "", true),
        ("src/latest.js", "", true),
        ("packages/p/dist/index.mjs", "", false),
        ("types/index.d.ts", "", false),
        ("mapped.js", "f();\n//# sourceMappingURL=mapped.js.map\n", false),
        ("packed.js", &minified, false),
        ("jquery.min.js", "", false),
        ("jest.config.js", "", false),
        ("Gruntfile.js", "", false),
        ("test.js", "", false),
        ("src/sum.spec.tsx", "", false),
        ("src/__mocks__/fs.js", "", false),
    ];
    let read = |path: &Path| project.iter().find(|it| path == it.0).map(|it| it.1.into());
    for (path, _, is_source) in project {
        let (language, path) = (language_of(path.as_ref()).unwrap(), Path::new(path));
        let is_left =
            language.is_test_file(path) || (language.conventions().is_generated)(path, &read);
        assert_eq!(!is_left, is_source, "{path:?}");
    }
}

#[test]
fn errors_of_types_are_read_as_tsc_and_vitest_print_them() {
    let program = parse("src/f.ts", "export function f(n: number) {\n  return n;\n}\n");
    let edits = [insertion(&program, "return", "n = '';"), insertion(&program, "return", "n++;")];
    let drafts = Drafts::new(&program, &edits);
    let text = String::from_utf8_lossy(&drafts.files()[0].bytes);
    let wrong = 1 + text.lines().position(|line| line.contains("n = '';")).unwrap();
    for form in [
        "src/f.ts(@,3): error TS2322: Type 'string' is wrong.\n",
        "    \x1b[96msrc/f.ts\x1b[0m:@:3 - error TS2322: Type 'string' is wrong.\n",
        "TypeCheckError: Type 'string' is wrong.\n  It is no number.\n ❯ src/f.ts:@:3\n\n",
    ] {
        let output = [wrong, text.lines().count()].map(|it| form.replace('@', &it.to_string()));
        let found = drafts.read(output.concat().as_bytes());
        assert_eq!(Vec::from_iter(found.invalid.into_keys()), [edits[0].id()], "{form}");
        assert_eq!(Vec::from_iter(&found.checked), ["src/f.ts"], "{form}");
    }
}

#[test]
fn a_draft_is_of_a_whole_function_however_long() {
    let padding = "  n += 1;\n".repeat(200);
    let source = format!(
        "function f(n: number) {{\n{padding}  const m = [n].map((x) => x);\n  return m;\n}}\n"
    );
    let program = parse("f.ts", source);
    let drafts = Drafts::new(&program, &[insertion(&program, "const m", "n--;")]);
    let text = String::from_utf8_lossy(&drafts.files()[0].bytes);
    assert_eq!([text.matches("n--;").count(), text.matches("return m;").count()], [1, 3]);
}
