//! The engine as another tool uses it.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Instant;

use apr_engine::apr_mutate::{Change, Code, Edit, EditQueue, Patch, SourceFile, operators};
use apr_engine::{Confirmation, Engine, FailingTests, Question, Settings};

fn open(jobs: usize, plain: bool) -> Engine {
    let mut settings =
        Settings::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/c"), "./run");
    settings.project.build = Some("cc -o run test_text.c text.c".into());
    (settings.jobs, settings.plain) = (NonZeroUsize::new(jobs).unwrap(), plain);
    Engine::open(&settings, &|_| {}).unwrap()
}

#[test]
fn verdicts_come_in_order_and_agree_with_plain_builds_though_all_share_a_few() {
    let mut engine = open(3, false);
    let (project, operators) = (engine.project(), operators::all());
    let mut queue = EditQueue::new(project.suspects.ranked());
    let edits = std::iter::from_fn(|| queue.next(&project.program, &operators));
    let patches = Vec::from_iter(edits.take(61).map(|(edit, _)| Patch::from(edit)));
    let answers = |engine: &mut Engine| {
        let verdicts = engine.evaluate(&patches, Question::Repair).unwrap();
        Vec::from_iter(verdicts.iter().map(|it| (it.builds(), it.is_repair())))
    };
    let fast = answers(&mut engine);
    assert!(engine.build_times().len() <= 6);
    assert_eq!(fast, answers(&mut open(2, true)));
    for is_repair in [true, false] {
        let position = fast.iter().position(|answer| *answer == (true, is_repair)).unwrap();
        let confirmation = engine.confirm(&patches[position]).unwrap();
        assert_eq!(matches!(confirmation, Confirmation::Repair { .. }), is_repair);
    }
    assert_eq!(engine.evaluate(&[], Question::Repair).unwrap(), []);
}

#[test]
fn each_patch_that_does_not_build_gets_the_compilers_own_reason() {
    for plain in [false, true] {
        let mut engine = open(1, plain);
        let project = engine.project();
        let (site, _) = project.suspects.ranked()[0];
        let patches = ["first_unknown++;", "second_unknown++;"].map(|text| {
            let code = Code::parse(project.program.language(site), text).unwrap();
            Patch::from(
                Edit::new(&project.program, "own", 1.0, [Change::InsertBefore(site, code)])
                    .unwrap(),
            )
        });
        let verdicts = engine.evaluate(&patches, Question::Repair).unwrap();
        let errors = Vec::from_iter(verdicts.iter().map(|it| it.build_error.as_deref().unwrap()));
        assert!(errors[0].contains("first_unknown") && !errors[0].contains("second"), "{errors:?}");
        assert!(errors[1].contains("second_unknown") && !errors[1].contains("first_unknown"));
        let Confirmation::DoesNotBuild { output } = engine.confirm(&patches[0]).unwrap() else {
            panic!("it builds")
        };
        assert!(output.contains("first_unknown"));
    }
}

/// A project with a failing test, and these further files.
fn lay_out(dir: &Path, test: &str, files: &[(&str, &str)]) -> Settings {
    let source = "int two(void) {\n    return 1;\n}\n";
    let check = "int two(void); int main(void) { return two() != 2; }";
    for (path, text) in [("two.c", source), ("test.c", check)].iter().chain(files) {
        fs::create_dir_all(dir.join(path).parent().unwrap()).unwrap();
        fs::write(dir.join(path), text).unwrap();
    }
    Settings::new(dir, format!("{test} && cc -o run test.c two.c && ./run"))
}

#[test]
fn a_large_folder_of_data_is_seen_and_never_changed() {
    let dir = tempfile::tempdir().unwrap();
    let reads_and_spoils = "grep -q kept set/data/a.txt || exit 0; echo spoilt > set/data/a.txt";
    let files = [("set/data/a.txt", "kept"), ("set/load.py", "")];
    let settings = lay_out(dir.path(), reads_and_spoils, &files);
    fs::File::create(dir.path().join("set/data/large")).unwrap().set_len(260_000_000).unwrap();
    let opened = Engine::open_with(&settings, FailingTests::Required, Instant::now(), &|_| {});
    let mut engine = opened.unwrap();
    assert_eq!(engine.project().baseline.targets().len(), 1);
    assert!(!engine.evaluate(&[Patch::default()], Question::Repair).unwrap()[0].fixes);
    assert_eq!(fs::read(dir.path().join("set/data/a.txt")).unwrap(), b"kept");
}

#[test]
fn a_table_is_not_parsed_unless_it_is_named() {
    let dir = tempfile::tempdir().unwrap();
    let table = format!(
        "const char *rows[] = {{\n{}}};\n",
        format!("{:?},\n", "x".repeat(999)).repeat(1100)
    );
    let mut settings = lay_out(dir.path(), "true", &[("table.c", &table)]);
    let files = |it: &Settings| Engine::open(it, &|_| {}).unwrap().project().program.files().len();
    assert_eq!(files(&settings), 1);
    settings.sources = vec!["table.c".into(), "two.c".into()];
    assert_eq!(files(&settings), 2);
}

#[test]
fn two_workers_confirm_a_repair_and_nothing_else() {
    let dir = tempfile::tempdir().unwrap();
    let mut settings = lay_out(dir.path(), "true", &[]);
    settings.jobs = NonZeroUsize::new(2).unwrap();
    let mut engine = Engine::open(&settings, &|_| {}).unwrap();
    let program = &engine.project().program;
    for (value, is_repair) in [(2, true), (3, false)] {
        let text = format!("int two(void) {{\n    return {value};\n}}\n");
        let patch = program.patch_to(&[SourceFile::new("two.c", text)], "own").unwrap();
        assert_eq!(engine.confirm(&patch).unwrap().objection().is_none(), is_repair);
    }
}
