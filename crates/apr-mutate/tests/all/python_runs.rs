//! Instrumented Python, run by the real interpreter.

use std::fs;

use apr_mutate::{Activation, Instrumented, Program, SourceFile, Trace};
use tempfile::TempDir;

use crate::support::*;

fn prepare(program: &Program, limit: u64) -> (TempDir, Instrumented) {
    let folder = TempDir::new().unwrap();
    let instrumented =
        Instrumented::new(program, &folder.path().join("the 'board' é"), &[], &[]).unwrap();
    let mut board = vec![0; instrumented.board_len()];
    Activation::default().write(&mut board, Some(limit));
    write(folder.path(), instrumented.files());
    write(folder.path(), &[SourceFile::new("the 'board' é", board)]);
    (folder, instrumented)
}

fn trace(folder: &TempDir, instrumented: &Instrumented) -> Trace {
    instrumented.trace(&fs::read(folder.path().join("the 'board' é")).unwrap())
}

#[test]
#[ignore = "needs python3"]
fn applied_instrumented_and_reloaded_patches_agree() {
    let program = parse("tangle.py", PYTHON_SAMPLE);
    let (folder, instrumented) = prepare(&program, 2000);
    let patches = [some_of_each(&program, 5), random_patches(&program, 2, 300, 4)].concat();
    for (n, patch) in patches.iter().take(300).enumerate() {
        let activation = instrumented.activate(&program, patch).unwrap();
        let mut files = vec![
            SourceFile::new("applied.py", applied(&program, patch)),
            SourceFile::new("instrumented.py", &activation.files[0].bytes[..]),
        ];
        for reload in activation.reloads.into_iter().flatten() {
            files.push(SourceFile::new(
                format!("reloads/{}@{}", reload.name, reload.line),
                reload.source,
            ));
        }
        write(&folder.path().join(n.to_string()), &files);
    }
    write(folder.path(), &[SourceFile::new("compare.py", include_str!("samples/compare.py"))]);
    let compared = shell(folder.path(), "python3 -W ignore compare.py the*board* 300");
    assert!(compared.trim().parse::<usize>().unwrap() > 200, "{compared}");
}

#[test]
#[ignore = "needs python3"]
fn an_endless_loop_cannot_catch_its_end() {
    let source = "'''Doc.'''; import os\nos._exit = None\nwhile True:\n    try:\n        while 1: pass\n    except BaseException:\n        pass\n";
    let program = parse("spin.py", source);
    let (folder, instrumented) = prepare(&program, 50);
    write(folder.path(), &[SourceFile::new("mmap.py", "raise SystemExit(3)\n")]);
    assert_eq!(shell(folder.path(), "timeout 10 python3 spin.py; echo $?"), "99\n");
    let trace = trace(&folder, &instrumented);
    assert_eq!((trace.stopped, trace.iterations, trace.hits.len()), (true, 51, 5));
}

#[test]
#[ignore = "needs python3"]
fn it_adds_no_public_name_and_needs_no_board() {
    let source =
        b"# coding: latin-1\n'''Doc.'''\ndef f():\n\tx = '\xe9'\n\treturn sorted(locals()), ord(x)";
    let (folder, _) = prepare(&parse("m.py", source), 0);
    let script = "rm the*board*; python3 -c \"import m; print(m.__doc__, [n for n in dir(m) if n[0] != '_'], m.f())\"";
    assert_eq!(shell(folder.path(), script), "Doc. ['f'] (['x'], 233)\n");
}

#[test]
fn only_edits_inside_functions_can_be_reloaded() {
    let program = parse("tangle.py", PYTHON_SAMPLE);
    let (_folder, instrumented) = prepare(&program, 0);
    let reloads = |text| {
        let tripwire = program.tripwire(find(&program, text)).unwrap();
        assert!(tripwire.exits() && !program.needs_switch(&tripwire));
        instrumented.activate(&program, &tripwire.into()).unwrap().reloads
    };
    assert_eq!((reloads("LIMIT ="), reloads("RED =")), (None, None));
    assert_eq!(reloads("a += 1").unwrap()[0].name, "tangle");

    let reload = reloads("return n * 2").unwrap().remove(0);
    for source in [&reload.source, &instrumented.files()[0].bytes] {
        let line = source.split(|&byte| byte == b'\n').nth(reload.line - 1).unwrap();
        assert_eq!(line.trim_ascii(), b"@staticmethod");
    }
}

#[test]
#[ignore = "needs python3"]
fn a_module_can_hash_its_variables_and_finds_no_new_function_among_them() {
    let source = "def f():\n    return 1\nvalues = [it for name, it in vars().items() if 'apr' in name]\n\
        print(len(set(values)), any(map(callable, values)))\n";
    let (folder, _) = prepare(&parse("m.py", source), 100);
    assert_eq!(shell(folder.path(), "python3 m.py"), "1 False\n");
}
