//! Instrumented C, built with the real compiler and run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use apr_mutate::{
    Activation, Bare, Change, Code, Edit, Instrumented, Patch, Program, SourceFile, Trace,
};
use tempfile::TempDir;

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

struct Build {
    folder: TempDir,
    board: PathBuf,
    instrumented: Instrumented,
}

impl Build {
    fn new(program: &Program, switches: &[Edit]) -> Self {
        let folder = TempDir::new().unwrap();
        let board = folder.path().join("a \"board\" é??-\\");
        let instrumented = Instrumented::new(program, &board, switches, &[]).unwrap();
        write(folder.path(), program.files());
        write(folder.path(), instrumented.files());
        fs::write(folder.path().join("driver.c"), DRIVER).unwrap();
        Self { folder, board, instrumented }
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn run(&self, activation: &Activation) -> (Option<i32>, Vec<u8>, Trace) {
        let mut board = vec![0xff; self.instrumented.board_len()];
        activation.arm(&mut board, Some(20_000));
        fs::write(&self.board, board).unwrap();
        let output = Command::new(self.path().join("run")).output().unwrap();
        (
            output.status.code(),
            output.stdout,
            self.instrumented.trace(&fs::read(&self.board).unwrap()),
        )
    }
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
    let mut patches = random_patches(&program, 1, 600, 3);
    patches.retain(|patch| patch.edits().iter().all(is_defined));
    let edits: Vec<_> = patches.iter().flat_map(Patch::edits).cloned().collect();
    let build = Build::new(&program, &edits);
    shell(build.path(), "cc -o run tangle.c driver.c");

    // All the applied texts go into one program, under new names, to keep the test quick.
    let (mut plain, mut calls, mut expected) = (Vec::new(), String::new(), Vec::new());
    for (n, patch) in patches.iter().enumerate() {
        let Some(activation) = build.instrumented.activate(&program, patch) else { continue };
        let (status, output, trace) = build.run(&activation);
        assert_eq!(status, Some(if trace.stopped { 99 } else { 0 }), "{patch:?}");
        if !trace.stopped {
            for name in ["state", "mix", "old_style", "tangle"] {
                plain.extend(format!("#undef {name}\n#define {name} {name}{n}\n").bytes());
            }
            plain.extend(applied(&program, patch));
            calls += &format!("show(tangle{n});");
            expected.push((patch, String::from_utf8(output).unwrap()));
        }
    }
    plain.extend(b"#undef tangle\n");
    let show = DRIVER.replace("int main(void)", "int show(unsigned (*tangle)(unsigned, unsigned))");
    plain.extend(
        format!(
            "{}int main(void) {{ {calls} return 0; }}\n",
            show.replace("return 0", "return puts(\"\")")
        )
        .bytes(),
    );
    fs::write(build.path().join("plain.c"), plain).unwrap();
    let output = shell(build.path(), "cc -w -o plain plain.c && ./plain");

    assert!(expected.len() > 200, "only {} patches were compared", expected.len());
    assert_eq!(output.lines().count(), expected.len());
    for ((patch, switched), plain) in expected.iter().zip(output.lines()) {
        assert_eq!(switched, plain, "{}", String::from_utf8_lossy(&program.diff(patch).unwrap()));
    }
}

#[test]
fn every_proposed_edit_compiles_under_strict_flags() {
    let program = parse("tangle.c", C_SAMPLE);
    let edits = all_edits(&program);
    let build = Build::new(&program, &edits);
    for standard in ["c89", "c99", "c11"] {
        shell(build.path(), &format!("cc -std={standard} {STRICT} -fsyntax-only tangle.c"));
    }
    let unswitched = edits.iter().filter(|edit| !build.instrumented.has_switch(edit.id()));
    for description in unswitched.map(|edit| program.describe(edit)) {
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
    let build = Build::new(&program, &all_edits(&program)[..100]);
    fs::write(build.path().join("original.c"), C_SAMPLE).unwrap();
    let original = shell(build.path(), "cc -o plain original.c driver.c && ./plain");
    assert_eq!(shell(build.path(), "cc -O2 -o run tangle.c driver.c && ./run"), original);
    fs::write(&build.board, b"").unwrap();
    assert_eq!(shell(build.path(), "./run"), original);

    let (status, output, trace) = build.run(&Activation::default());
    assert_eq!((status, &output[..], trace.stopped), (Some(0), original.as_bytes(), false));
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
    let build = Build::new(&program, &edits);
    fs::write(build.path().join("all.c"), "#include \"half.c\"\n#include \"tangle.c\"\n").unwrap();
    for command in [
        format!(
            "cc -std=c99 {STRICT} -fPIC -shared -o libhalf.so half.c && cc -o run tangle.c driver.c -L. -lhalf -Wl,-rpath,\"$PWD\""
        ),
        format!("cc -std=c99 {STRICT} -o run all.c driver.c"),
    ] {
        shell(build.path(), &command);
        let (status, output, trace) = build.run(&Activation::default());
        assert!(status == Some(0) && output.starts_with(b"64 64 "), "{}", output.escape_ascii());
        assert_eq!(trace.hits, program.statements().collect::<Vec<_>>());
    }
}

#[test]
fn coverage_survives_a_tripwire() {
    let program = parse("tangle.c", C_SAMPLE);
    let site = find(&program, "step += 2u");
    let tripwire = program.tripwire(site).unwrap();
    assert!(tripwire.exits() && program.needs_switch(&tripwire));
    let build = Build::new(&program, std::slice::from_ref(&tripwire));
    shell(
        build.path(),
        "cc -o trap tangle.c driver.c && printf '#!/bin/sh\\nulimit -c 0; exec \"${0%%/*}/trap\"' >run && chmod +x run",
    );
    let (status, _, trace) =
        build.run(&build.instrumented.activate(&program, &tripwire.into()).unwrap());
    assert_eq!((status, trace.hits.last()), (None, Some(&site)));
}

#[test]
fn blame_names_the_switch_or_the_file() {
    let source = "#define FIELD(x) (x).field\nint f(int a)\n{\n    a++;\n    return a;\n}\nint main(void) { return f(-1); }\n";
    let program = parse("src/f.c", source);
    let site = find(&program, "a++");
    let insert = |text: &str| {
        let code = Code::parse(program.language(site), text).unwrap();
        Edit::new(&program, "test", 1.0, [Change::InsertBefore(site, code)]).unwrap()
    };
    let blame = |build: &Build| {
        let arguments = ["-fdiagnostics-color=always", "f.c"];
        let output = Command::new("cc")
            .args(arguments)
            .current_dir(build.path().join("src"))
            .output()
            .unwrap();
        build.instrumented.blame(&output.stderr)
    };
    for bad in ["if (a)\n    a = unknown;", "a = FIELD(a);", "{ int nowhere(void); nowhere(); }"] {
        let found =
            blame(&Build::new(&program, &[insert("a = 1;"), insert(bad), insert("a = 2;")]));
        assert_eq!((found.switches, found.bare), (vec![insert(bad).id()], vec![]), "{bad}");
    }
    let found = blame(&Build::new(&parse("src/f.c", source.replace("return a", "return b")), &[]));
    assert!(found.switches.is_empty() && found.bare.len() == 1);
    assert_eq!(found.bare[0].to_string(), "the function at src/f.c:2");
    for changes_meaning in ["int a = 1;", "{ static int n; n++; }", "top: a++;"] {
        let edit = insert(changes_meaning);
        assert!(
            !Build::new(&program, std::slice::from_ref(&edit)).instrumented.has_switch(edit.id())
        );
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
