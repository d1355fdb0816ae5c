//! Instrumented C, built with the real compiler and run.

use std::collections::BTreeSet;
use std::fs;

use apr_mutate::{Bare, Edit, Instrumented, Patch, Program, SourceFile, Trace};

use crate::builds::*;
use crate::support::*;

const STRICT: &str =
    "-pedantic-errors -Wall -Wextra -Wdeclaration-after-statement -Wshadow -Wconversion -Werror";

const DRIVER: &str = r#"
#include <stdio.h>
#include <unistd.h>
unsigned tangle(unsigned a, unsigned b);
int main(void)
{
    unsigned a, b;
    alarm(10);
    for (a = 0; a < 5; a++)
        for (b = 0; b < 7; b++)
            printf("%u ", tangle(a, b));
    return 0;
}
"#;

fn build<'a>(program: &'a Program, switches: &[Edit]) -> Build<'a> {
    Build::new(program, switches, &[("driver.c", DRIVER)])
}

#[test]
fn switches_do_what_the_applied_text_does() {
    let program = parse("tangle.c", C_SAMPLE);
    // A missing `return` or a division by zero would make a run's result arbitrary.
    let is_defined = |edit: &Edit| {
        let description = program.describe(edit);
        ["`return", "`/", "`%", " / ", " % ", "tangle(", "old_style("]
            .iter()
            .all(|part| !description.contains(part))
    };
    let mut patches = [random_patches(&program, 1, 500, 3), some_of_each(&program, 6)].concat();
    patches.retain(|patch| patch.edits().iter().all(is_defined));
    let edits: Vec<_> = patches.iter().flat_map(Patch::edits).cloned().collect();
    let build = build(&program, &edits);
    shell(build.path(), "cc -o run tangle.c driver.c");

    let mut switched = Vec::new();
    for patch in build.runnable(patches) {
        let (status, output, trace) = build.run("./run", &patch);
        assert_eq!(status, Some(if trace.stopped { 99 } else { 0 }), "{patch:?}");
        switched.extend((!trace.stopped).then_some((patch, output)));
    }
    build.assert_agrees(&switched, 200, |numbers| {
        let (mut plain, mut calls) = (String::new(), String::new());
        for n in numbers {
            for name in ["state", "mix", "old_style", "tangle"] {
                plain += &format!("#undef {name}\n#define {name} {name}{n}\n");
            }
            plain += &format!("#include \"p{n}/tangle.c\"\n");
            calls += &format!("show(tangle{n});");
        }
        let show =
            DRIVER.replace("int main(void)", "int show(unsigned (*tangle)(unsigned, unsigned))");
        let show = show.replace("return 0", "return puts(\"\")");
        plain += &format!("#undef tangle\n{show}int main(void) {{ {calls} return 0; }}\n");
        fs::write(build.path().join("plain.c"), plain).unwrap();
        "cc -w -o plain plain.c && ./plain".into()
    });
}

#[test]
fn every_proposed_edit_compiles_under_strict_flags() {
    let program = parse("tangle.c", C_SAMPLE);
    let (mut edits, mut unswitched) = (all_edits(&program), Vec::new());
    while !edits.is_empty() {
        let build = build(&program, &edits);
        for standard in ["c89", "c99", "c11"] {
            shell(build.path(), &format!("cc -std={standard} {STRICT} -fsyntax-only tangle.c"));
        }
        let left_over = BTreeSet::from_iter(build.instrumented.left_over());
        let placed = edits.extract_if(.., |edit| !left_over.contains(&edit.id()));
        unswitched.extend(placed.filter(|edit| !build.instrumented.has_switch(edit.id())));
    }
    for description in unswitched.iter().map(|edit| program.describe(edit)) {
        assert!(
            description.contains("`static unsigned calls") || description.contains("`switch ("),
            "{description}"
        );
    }
}

#[test]
fn it_runs_as_the_original_with_a_blank_short_or_missing_board() {
    let program = parse(
        "tangle.c",
        [b"\xef\xbb\xbf", C_SAMPLE.trim_end().replace('\n', "\r\n").as_bytes()].concat(),
    );
    let build = build(&program, &all_edits(&program)[..100]);
    fs::write(build.path().join("original.c"), C_SAMPLE).unwrap();
    let original = shell(build.path(), "cc -o plain original.c driver.c && ./plain");
    assert_eq!(shell(build.path(), "cc -O2 -o run tangle.c driver.c && ./run"), original);
    fs::write(&build.board, b"").unwrap();
    assert_eq!(shell(build.path(), "./run"), original);

    let (status, output, trace) = build.run("./run", &Patch::default());
    assert_eq!((status, &output[..], trace.stopped), (Some(0), &*original, false));
    assert!(trace.iterations > 100 && trace.hits.contains(&find(&program, "goto again")));
}

#[test]
fn it_builds_in_headers_libraries_and_single_units() {
    let program = Program::parse(vec![
        SourceFile::new("inc/half.h", "#ifndef HALF_H\n#define HALF_H\ninline unsigned half(unsigned n) { return n / 2; }\nstatic inline int line(void)\n{\n    return __LINE__;\n}\n#endif"),
        SourceFile::new("half.c", "#include \"inc/half.h\"\nextern inline unsigned half(unsigned n);\nint open;\nint lines(void) { open = 1; return line() * 10 + __LINE__; }\n"),
        SourceFile::new("tangle.c", "#include \"inc/half.h\"\nint lines(void);\nunsigned tangle(unsigned a, unsigned b) { return half(a + b) * 0u + (unsigned)lines(); }\n"),
    ])
    .unwrap();
    let edits: Vec<_> = program.statements().filter_map(|id| program.tripwire(id)).collect();
    let build = build(&program, &edits);
    fs::write(build.path().join("all.c"), "#include \"half.c\"\n#include \"tangle.c\"\n").unwrap();
    for command in [
        format!(
            "cc -std=c99 {STRICT} -fPIC -shared -o libhalf.so half.c && cc -o run tangle.c driver.c -L. -lhalf -Wl,-rpath,\"$PWD\""
        ),
        format!("cc -std=c99 {STRICT} -o run all.c driver.c"),
    ] {
        shell(build.path(), &command);
        let (status, output, trace) = build.run("./run", &Patch::default());
        assert!(status == Some(0) && output.starts_with("64 64 "), "{output}");
        assert_eq!(trace.hits, program.statements().collect::<Vec<_>>());
    }
}

#[test]
fn coverage_survives_a_tripwire() {
    let program = parse("tangle.c", C_SAMPLE);
    let site = find(&program, "step += 2u");
    let tripwire = program.tripwire(site).unwrap();
    assert!(tripwire.exits() && program.needs_switch(&tripwire));
    let build = build(&program, std::slice::from_ref(&tripwire));
    shell(build.path(), "cc -o run tangle.c driver.c");
    let (status, _, trace) = build.run("./run", &tripwire.into());
    assert_eq!((status, trace.hits.last()), (None, Some(&site)));
}

#[test]
fn blame_names_the_switch_or_the_file() {
    let source = "#define FIELD(x) (x).field\nint f(int a)\n{\n    a++;\n    return a;\n}\nstatic void later(void) {}\nint main(void) { return f(-1); }\n";
    let program = parse("src/f.c", source);
    let insert = |code: &str| insertion(&program, "a++", code);
    let compile = "cd src && cc -fdiagnostics-color=always f.c";
    let undefined = "{ int nowhere(void); nowhere(); }";
    for bad in ["if (a)\n    a = unknown;", "a = FIELD(a);", undefined, "later();"] {
        let edits = [insert("a = 1;"), insert(bad), insert("a = 2;")];
        let found = build(&program, &edits).blame(compile).unwrap();
        let culprit = ids(&edits[1..2]);
        assert_eq!(
            (&found.switches, &found.invalid, found.bare),
            (&culprit, &culprit, vec![]),
            "{bad}"
        );
    }
    let broken = parse("src/f.c", source.replace("return a", "return b") + "int = ;\n");
    let found = build(&broken, &[]).blame(compile).unwrap();
    let bare: Vec<_> = found.bare.iter().map(Bare::to_string).collect();
    assert_eq!(bare, ["src/f.c", "the function at src/f.c:2"]);
    for changes_meaning in ["int a = 1;", "{ static int n; n++; }", "top: a++;"] {
        let edit = insert(changes_meaning);
        assert!(!build(&program, std::slice::from_ref(&edit)).instrumented.has_switch(edit.id()));
    }
}

#[test]
fn a_file_depends_only_on_its_own_switches() {
    let program =
        Program::parse(vec![SourceFile::new("a.c", C_SAMPLE), SourceFile::new("b.c", C_SAMPLE)])
            .unwrap();
    let edits = edits_at(&program, find(&program, "step += 2u"));
    let instrument = |switches: &[Edit], bare: &[Bare]| {
        Instrumented::new(&program, "board".as_ref(), switches, bare).unwrap()
    };
    let (without, with) = (instrument(&[], &[]), instrument(&edits, &[]));
    assert!(without.files()[0] != with.files()[0] && without.files()[1] == with.files()[1]);
    assert!(without.activate(&program, &edits[0].clone().into()).is_none());

    let bare = instrument(&edits, &["a.c".into()]);
    assert!(bare.files() == &with.files()[1..] && !bare.has_switch(edits[0].id()));
    assert_eq!(with.trace(&[]), Trace::default());
    assert_eq!(with.trace(&vec![0xff; 1 << 16]).hits.len(), program.statements().len());
}

#[test]
fn tracepoints_and_idle_switches_keep_a_lone_body_in_its_place() {
    let source = "#define NAME(x) x\n#define BOTH(n) n++; n *= 3\nstatic void add(unsigned *n, unsigned m) { *n += m; }\nunsigned NAME(tangle)(unsigned a, unsigned b)\n{\n    if (a) a++; else add((unsigned *)&b, (unsigned)b);\n    if (b > 2) BOTH(a);\n    return a + b;\n}\n";
    let program = parse("tangle.c", source);
    find(&program, "BOTH(a);");
    let build = build(&program, &all_edits(&program));
    fs::write(build.path().join("original.c"), source).unwrap();
    let run = |file| shell(build.path(), &format!("cc -o run {file} driver.c && ./run"));
    assert_eq!(run("tangle.c"), run("original.c"));
}

#[test]
fn a_file_changes_with_the_switches_of_one_that_it_includes() {
    let program = Program::parse(files(&[
        ("a.c", "#ifdef PART\n#include \"middle.h\"\n#endif\nint a(void) { return 1; }\n"),
        ("b.c", "int b(void) { return 2; }\n"),
        ("middle.h", "#include \"part.c\"\n"),
        ("part.c", "int part(int n) { return n + 1; }\n"),
    ]))
    .unwrap();
    let [without, with] = [Vec::new(), exchanges(&program)]
        .map(|edits| Instrumented::new(&program, "board".as_ref(), &edits, &[]).unwrap());
    let pairs = without.files().iter().zip(with.files());
    assert_eq!(pairs.map(|(a, b)| a != b).collect::<Vec<_>>(), [true, false, true]);
}

#[test]
#[ignore = "needs gcc's sanitizers"]
fn sanitizers_find_an_edit_at_fault_and_nothing_else() {
    let program = parse(
        "tangle.c",
        "unsigned tangle(unsigned a, unsigned b)\n{\n    unsigned cells[7] = {0}, *at = cells;\n    at += b;\n    return *at + a;\n}\n",
    );
    let overrun = insertion(&program, "return", "at++;");
    let build = build(&program, &[exchanges(&program), vec![overrun.clone()]].concat());
    shell(
        build.path(),
        "cc -fsanitize=address,undefined -fno-sanitize-recover -o run tangle.c driver.c",
    );
    let run = "env ASAN_OPTIONS=detect_leaks=0 ./run";
    let (status, _, trace) = build.run(run, &Patch::default());
    assert_eq!((status, trace.hits.len()), (Some(0), 3));
    assert_eq!(build.run(run, &overrun.into()).0, Some(1));
}
