//! What a run does to the user's files, and what it leaves in the output folder.

use std::os::unix::fs::{MetadataExt, symlink};

use crate::*;

const FLAGS: [&str; 2] = [BUILD, "--test=./run"];

#[test]
fn a_project_cannot_have_itself_changed_or_send_output_elsewhere() {
    let project = Project::max(4);
    project.write("mwrepair.toml", "apply = true");
    project.repair(&FLAGS).assert_refused("only the command line");

    let outside = project.dir.with_file_name("outside");
    fs::create_dir(&outside).unwrap();
    symlink(&outside, project.dir.join("link")).unwrap();
    for out in ["../outside", outside.to_str().unwrap(), "link/new", "new/../../outside"] {
        project.write("mwrepair.toml", &format!("out = '{out}'"));
        project.repair(&FLAGS).assert_refused("leads outside the project");
        project.run("pool build", &FLAGS).assert_refused("leads outside the project");
    }
    project.write("mwrepair.toml", "");
    fs::create_dir(project.out()).unwrap();
    symlink(&outside, project.out().join("shards")).unwrap();
    project.repair(&FLAGS).assert_refused("leads outside the project");
    assert!(contents(&outside).is_empty());

    project.patch(&[BUILD, "--test=./run", "--out=../outside"]);
    assert!(outside.join("patch.diff").exists());
}

#[test]
fn apply_writes_the_same_file_so_that_links_and_attributes_stay() {
    let project = Project::max(4);
    let (source, link) = (project.dir.join("max.c"), project.dir.with_file_name("link.c"));
    fs::hard_link(&source, &link).unwrap();
    project.patch(&[BUILD, "--test=./run", "--apply"]);
    assert!(fs::read_to_string(&link).unwrap().contains("if (a >"));
    assert_eq!(source.metadata().unwrap().ino(), link.metadata().unwrap().ino());
}

#[test]
#[ignore = "needs root"]
fn apply_changes_both_files_or_neither_when_the_second_is_a_bind_mount() {
    let test = "int a(int), b(int), puts(const char *);\nint main(void) {\n\
        puts(a(2) == 3 && a(5) == 6 ? \"PASS: a\" : \"FAIL: a\");\n\
        puts(b(2) == 3 && b(5) == 6 ? \"PASS: b\" : \"FAIL: b\");\n}\n";
    let [a, b] = ["a", "b"].map(|name| format!("int {name}(int n)\n{{\n    return n - 1;\n}}\n"));
    for (access, status) in [("ro", 2), ("rw", 0)] {
        let project = Project::new(&[("a.c", &a), ("b.c", &b), ("test.c", test)]);
        let script = format!(
            "mount --bind -o {access} b.c b.c && exec \"$0\" repair --build='cc -o run *.c' --test=./run --apply"
        );
        let mut shell = Command::new("unshare");
        shell.args(["--mount", "sh", "-c", &script, env!("CARGO_BIN_EXE_mwrepair")]);
        let output = shell.current_dir(&project.dir).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        let now = contents(&project.dir);
        let are_changed = [now["a.c"] != a.as_bytes(), now["b.c"] != b.as_bytes()];
        assert_eq!(are_changed, [status == 0; 2]);
    }
}

#[test]
fn an_earlier_report_does_not_vouch_for_the_users_own_files() {
    let flags = [BUILD, "--test=./run", "--out=.", "--strategy=ae"];
    for name in ["patch.diff", "partial.diff", "report.html"] {
        let project = Project::max(4);
        assert_eq!(project.run("repair", &flags).status, Some(0));
        project.write(name, "mine");
        project.run("repair", &flags).assert_refused(&format!("{name} is not from an earlier run"));
        assert_eq!(contents(&project.dir)[name], b"mine");
    }
    let project = Project::max(4);
    project.write("earlier.diff", "mine");
    (0..3).for_each(|_| assert_eq!(project.run("repair", &flags).status, Some(0)));
    let files = contents(&project.dir);
    assert!(files["earlier.diff"] == b"mine" && files["earlier-2.diff"] == files["patch.diff"]);
    assert!(!files.contains_key("earlier-3.diff"));
}

#[test]
fn a_run_that_fails_leaves_no_result_that_passes_for_its_own() {
    for failing in [&["--build=false", "--test=./run"][..], &[]] {
        let project = Project::max(4);
        let patch = project.patch(&FLAGS);
        assert_eq!(project.repair(failing).status, Some(2));
        let out = contents(&project.out());
        assert_eq!(Vec::from_iter(out.keys()), [".gitignore", "earlier.diff", "earlier.json"]);
        assert_eq!(out["earlier.diff"], patch.as_bytes());
    }
}

#[test]
#[ignore = "needs pytest"]
fn the_report_shows_no_source_that_does_not_explain_the_answer() {
    let settings = "KEY = 'first secret'\nPIN = 987654\ndef token():\n    return 'second secret'\n";
    let module = "import settings\ndef add(a, b):\n    settings.token()\n    return a - b\n";
    for wanted in [5, 777] {
        let test = format!("import m\ndef test_add(): assert m.add(2, 3) == {wanted}\n");
        let project =
            Project::new(&[("settings.py", settings), ("m.py", module), ("test_m.py", &test)]);
        project.repair(&["--max-candidates=50"]);
        let page = fs::read_to_string(project.out().join("report.html")).unwrap();
        assert!(
            page.contains("return a - b") && !page.contains("secret") && !page.contains("987654")
        );
        assert_eq!(page.contains("settings.py"), wanted != 5);
    }
}
