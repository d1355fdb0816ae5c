//! Instrumented Java, built with the real compiler and run.

use std::fs;

use apr_mutate::{Change, Edit, Patch, Program};

use crate::builds::*;
use crate::support::*;

/// Runs `tangle` of each class, and prints a line for it. After a class comes the board to run it
/// with, or `-`. Like a warm host, it offers one buffer as the board to a fresh loader each time.
const DRIVER: &str = r#"
package apr;
import java.lang.reflect.*;
import java.net.*;
import java.nio.*;
import java.nio.file.*;
public class SharedBoard {
    public static ByteBuffer BYTES;
    public static void main(String[] runs) throws Exception {
        for (int run = 0; run < runs.length; run += 2) {
            Path board = Paths.get(runs[run + 1]);
            BYTES = Files.exists(board) ? ByteBuffer.wrap(Files.readAllBytes(board)) : null;
            URL[] classes = {Paths.get("out").toUri().toURL()};
            Method tangle = new URLClassLoader(classes).loadClass(runs[run]).getDeclaredMethod("tangle", int.class, int.class);
            tangle.setAccessible(true);
            for (int n = 0; n < 35; n++) {
                try {
                    System.out.print(tangle.invoke(null, n / 7, n % 7) + " ");
                } catch (InvocationTargetException | LinkageError failure) {
                    System.out.print("threw ");
                }
            }
            System.out.println();
            if (BYTES != null) Files.write(board, BYTES.array());
        }
    }
}
"#;

const JAVAC: &str = "javac -J-XX:TieredStopAtLevel=1 -d out";

fn compare(class: &str, source: &str, release: u32, count: usize) {
    let file = format!("{class}.java");
    let program = parse(&file, source);
    let patches = [random_patches(&program, 1, count, 2), some_of_each(&program, 3)].concat();
    let edits = edits_of(&patches);
    let mut build = Build::new(&program, &edits, &[("SharedBoard.java", DRIVER)]);
    let rounds = build
        .settle(&format!("{JAVAC} --release {release} -Xlint:all,-options -Werror {file}"), &edits);
    let blamed = |blame: &apr_mutate::Blame| {
        let own = edits.iter().filter(|edit| blame.switches.contains(&edit.id()));
        Vec::from_iter(own.map(|edit| program.describe(edit)))
    };
    assert!(
        rounds.len() <= 2 && rounds.iter().all(|blame| blame.bare.is_empty()),
        "{:#?}",
        Vec::from_iter(rounds.iter().map(blamed))
    );

    let (patches, mut runs) = (build.runnable(patches), String::new());
    for (n, patch) in patches.iter().enumerate() {
        let activation = build.instrumented.activate(&program, patch).unwrap();
        fs::write(build.path().join(format!("board{n}")), build.armed(&activation)).unwrap();
        runs += &format!(" {class} board{n}");
    }
    let host = "java -Xss200k -cp host apr.SharedBoard";
    let output = shell(build.path(), &format!("javac -d host SharedBoard.java && {host} {runs}"));

    let mut switched = Vec::new();
    for (n, (patch, line)) in patches.into_iter().zip(output.lines()).enumerate() {
        let board = fs::read(build.path().join(format!("board{n}"))).unwrap();
        switched
            .extend((!build.instrumented.trace(&board).stopped).then_some((patch, line.into())));
    }
    build.assert_agrees(&switched, count * 3 / 4, |numbers| {
        let each =
            |text: &dyn Fn(usize) -> String| numbers.iter().map(|&n| text(n)).collect::<String>();
        for n in numbers {
            let path = build.path().join(format!("p{n}/{file}"));
            let text = fs::read_to_string(&path).unwrap();
            fs::write(
                path,
                format!("package p{n};{}", text.trim_start_matches(&format!("package p{n};"))),
            )
            .unwrap();
        }
        let (sources, runs) =
            (each(&|n| format!(" p{n}/{file}")), each(&|n| format!(" p{n}.{class} -")));
        format!("{JAVAC} -XDshould-stop.ifError=FLOW {sources} && {host} {runs}")
    });
}

#[test]
#[ignore = "needs a JDK"]
fn switches_do_what_the_applied_text_does() {
    compare("Tangle", JAVA_SAMPLE, 8, 250);
}

#[test]
#[ignore = "needs a JDK, 17 or later"]
fn switches_do_so_in_modern_syntax() {
    compare("Modern", include_str!("samples/Modern.java"), 17, 80);
}

#[test]
#[ignore = "needs a JDK"]
fn a_deleted_method_gives_way_to_the_inherited_one() {
    let source = "class Heir extends Base {\n    @Override\n    int twice(int n) {\n        int m = n + 1;\n        return super.twice(m);\n    }\n\n    static int tangle(int a, int b) {\n        return new Heir().twice(a) + b;\n    }\n}\nclass Base {\n    int twice(int n) { return n * 2; }\n}\n";
    assert!(all_edits(&parse("Heir.java", source)).iter().any(|edit| edit.operator() == "prune"));
    compare("Heir", source, 8, 4);
}

#[test]
#[ignore = "needs a JDK"]
fn with_no_host_it_maps_the_board_or_does_without() {
    let source = "class Main {\n    public static void main(String[] none) {\n        int n = 0;\n        while (n < 5) n++;\n        System.out.print(\"é\".length() + n);\n    }\n}";
    let program = parse("Main.java", source.chars().map(|char| char as u8).collect::<Vec<_>>());
    let (endless, tripwire) =
        (deletion(&program, "n++"), program.tripwire(find(&program, "while")).unwrap());
    let build = Build::new(&program, &[endless.clone(), tripwire.clone()], &[]);
    let java = "env LC_ALL=C.UTF-8 java -cp out Main";
    assert_eq!(
        shell(build.path(), &format!("{JAVAC} -encoding ISO-8859-1 Main.java && {java}")),
        "6"
    );
    assert!(!build.board.exists());

    let (status, output, trace) = build.run(java, &Patch::default());
    assert_eq!((status, &*output, trace.hits.len(), trace.iterations), (Some(0), "6", 4, 5));
    let (status, _, trace) = build.run(java, &endless.into());
    assert_eq!((status, trace.stopped), (Some(1), true));
    let (status, _, trace) = build.run(java, &tripwire.into());
    assert_eq!((status, trace.hits.len()), (Some(98), 2));
}

fn flawed_edits() -> (Program, [Edit; 4]) {
    let source = "class A {\n    int f(int n) {\n        int m;\n        m = n;\n        n++;\n        return m;\n    }\n}\n";
    let program = parse("src/main/java/A.java", source);
    let edits = [
        deletion(&program, "n++"),
        insertion(&program, "n++", "n = unknown;"),
        insertion(&program, "n++", "Thread.sleep(1);"),
        deletion(&program, "m = n"),
    ];
    (program, edits)
}

#[test]
#[ignore = "needs a JDK"]
fn blame_names_the_edits_that_the_compiler_refuses() {
    let (program, edits) = flawed_edits();
    let rounds =
        Build::new(&program, &edits, &[]).settle(&format!("{JAVAC} src/main/java/A.java"), &edits);
    assert_eq!((&rounds[0].switches, &rounds[0].invalid), (&ids(&edits[1..2]), &ids(&edits[1..2])));
    let later: Vec<_> = rounds[1..].iter().flat_map(|blame| blame.switches.clone()).collect();
    assert!(later.len() == 2 && ids(&edits[2..]).iter().all(|id| later.contains(id)));
}

#[test]
fn blame_reads_what_build_tools_print() {
    let (program, edits) = flawed_edits();
    let build = Build::new(&program, &edits, &[]);
    let text = String::from_utf8_lossy(&build.instrumented.files()[0].bytes).into_owned();
    let line = 1 + text.lines().position(|line| line.contains("unknown")).unwrap();
    let path = "/home/a b/src/main/java/A.java";
    for (output, is_blamed) in [
        (format!("[\x1b[1;31mERROR\x1b[m] {path}:[{line},9] cannot find symbol\n"), true),
        (format!("> Task :compileJava FAILED\n  {path}:{line}: error: cannot find symbol\n"), true),
        (format!("    [javac] {path}:{line}: Fehler: Symbol nicht gefunden\n"), true),
        (format!("[WARNING] {path}:[{line},9] unchecked call\n"), false),
        (
            format!("{path}:{line}: warning: [x] y\nerror: warnings found and -Werror specified\n"),
            true,
        ),
        (format!("\tat A.f(A.java:{line})\n"), false),
    ] {
        let expected = if is_blamed { ids(&edits[1..2]) } else { Vec::new() };
        assert_eq!(build.instrumented.blame(output.as_bytes()).switches, expected, "{output}");
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_method_stays_under_the_size_limit() {
    let (crowded, huge) = ("g(n);", "n++;\n".repeat(12_000));
    let source =
        format!("class A {{\nvoid f(int n) {{ {crowded} }}\nvoid g(int n) {{\n{huge}}}\n}}\n");
    let program = parse("A.java", source);
    let edits: Vec<_> =
        (0..4000).map(|n| insertion(&program, crowded, &format!("g(n * {n} + n);"))).collect();
    let mut build = Build::new(&program, &edits, &[]);
    let rounds = build.settle(&format!("{JAVAC} A.java"), &edits);
    assert!(rounds.len() == 1 && rounds[0].switches.is_empty());
    assert_eq!(rounds[0].bare[0].to_string(), "the function at A.java:3");
    let switched = edits.iter().filter(|edit| build.instrumented.has_switch(edit.id())).count();
    assert!(switched > 1000 && switched + build.instrumented.left_over().len() == edits.len());
}

const FIELDS: &str = r#"class Main {
    static final int SIZE = 3, LABEL = 7;
    static final String TEXT = "ab";
    static final Main FIRST = new Main();
    static final int LATE = 5;
    static final long[] TABLE = {8};
    byte small = 9;
    int count = 4, early = LATE;

    public static void main(String[] none) {
        switch (none.length) {
            case LABEL: return;
        }
        System.out.print(TEXT + SIZE + FIRST.count + FIRST.early);
    }
}
"#;

fn edit_of_field(program: &Program, old: &str, new: &str) -> Edit {
    let at = program.definitions().find(|&at| program.text(at) == old.as_bytes()).unwrap();
    Edit::new(program, "test", 1.0, [Change::Rewrite(at, 0..old.len(), new.as_bytes().into())])
        .unwrap()
}

#[test]
#[ignore = "needs a JDK"]
fn a_field_gets_a_switch_unless_it_must_stay_a_constant() {
    let program = parse("Main.java", FIELDS);
    let switched = [["3", "6"], ["\"ab\"", "\"c\""], ["4", "0"]];
    let others = [["7", "1"], ["5", "1"], ["{8}", "{1}"], ["9", "1"]];
    let edits = switched.iter().chain(&others).map(|[old, new]| edit_of_field(&program, old, new));
    let edits = Vec::from_iter(edits);
    let build = Build::new(&program, &edits, &[]);
    assert_eq!(build.blame(&format!("{JAVAC} Main.java")), None);
    let run = |patch: Patch| build.run("java -cp out Main", &patch).1;
    assert_eq!(run(Patch::default()), "ab345");
    let outputs = Vec::from_iter(edits[..3].iter().map(|edit| run(edit.clone().into())));
    assert_eq!(outputs, ["ab645", "c345", "ab305"]);
    assert!(edits[3..].iter().all(|edit| !build.instrumented.has_switch(edit.id())));
}

#[test]
#[ignore = "needs a JDK"]
fn a_constant_that_other_code_needs_loses_only_its_own_switch() {
    let program = parse("Main.java", FIELDS);
    let edits = [edit_of_field(&program, "3", "6"), deletion(&program, "System.out")];
    for code in ["void f(int n) { switch (n) { case Main.SIZE: } }", "byte b = Main.SIZE;"] {
        let mut build =
            Build::new(&program, &edits, &[("User.java", &format!("class User {{ {code} }}"))]);
        let rounds = build.settle(&format!("{JAVAC} Main.java User.java"), &edits);
        let [blame] = &rounds[..] else { panic!("{rounds:?}") };
        assert_eq!(
            (&blame.switches, blame.invalid.len(), blame.bare.len()),
            (&ids(&edits[..1]), 0, 0)
        );
    }
}

#[test]
fn a_constant_that_a_superclass_may_read_gets_no_switch() {
    let source = "class Base { static int seen = Main.SIZE; }\nclass Main extends Base {\n    static final int SIZE = 3;\n    int size() { return SIZE; }\n}\n";
    let program = parse("Main.java", source);
    let edits = [edit_of_field(&program, "3", "6")];
    assert!(!Build::new(&program, &edits, &[]).instrumented.has_switch(edits[0].id()));
}
