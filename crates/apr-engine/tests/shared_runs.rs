//! Edits that share a run: each must get the verdict that a run of its own would give.

use std::fs;

use apr_engine::apr_mutate::{
    Change, Code, Edit, EditQueue, Patch, Program, StatementId, operators,
};
use apr_engine::{Engine, Executor, Question, Settings, Trial};

const SOURCE: &str = "
import collections

class Sly:
    def __init__(self): self.calls, self.plain = 0, 3
    def bump(self, *_):
        self.calls += 1
        return False
    shown = property(bump)
    __bool__ = __eq__ = __contains__ = __getitem__ = __getattr__ = bump

def later():
    yield 0

def total(numbers):
    sly, table, items, stream, steps = Sly(), collections.defaultdict(int), [0], iter([0]), later()
    result = 0
    for number in numbers:
        if number > 2 and result < 100:
            result += number
    mark = None
    changed = sly.calls or len(table) or not items or not [*stream] or not [*steps]
    return 6 if changed else result
";
const TESTS: &str = "import m\ndef test_it(): assert m.total([1, 2, 3]) == 6";
/// Each is false, but has an effect that makes the test pass.
const SLY: [&str; 12] = [
    "sly",
    "sly.shown",
    "sly.missing",
    "sly.bump()",
    "sly == 1",
    "[sly] == [1]",
    "1 in sly",
    "sly[0]",
    "table[0]",
    "items.pop()",
    "1 in stream",
    "max(steps)",
];
const HARMLESS: [&str; 6] =
    ["sly is None", "sly.plain > 3", "items[0]", "not items", "isinstance(sly, str)", "len(table)"];

fn open() -> (tempfile::TempDir, Engine) {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("m.py"), SOURCE).unwrap();
    fs::write(dir.path().join("test_m.py"), TESTS).unwrap();
    let mut settings = Settings::new(dir.path(), "python3 -m pytest");
    settings.jobs = 1.try_into().unwrap();
    let engine = Engine::open(&settings, &|_| {}).unwrap();
    (dir, engine)
}

fn find(program: &Program, start: &str) -> StatementId {
    program.statements().find(|at| program.text(*at).starts_with(start.as_bytes())).unwrap()
}

#[test]
#[ignore = "needs pytest"]
fn only_a_variant_with_no_side_effect_shares_a_run() {
    let (_dir, mut engine) = open();
    let program = &engine.project().program;
    let insert = |place: &str, text: String| {
        let at = find(program, place);
        let change = Change::InsertBefore(at, Code::parse(program.language(at), text).unwrap());
        Patch::from(Edit::new(program, "test", 1.0, [change]).unwrap())
    };
    let guard = |test: &str| insert("mark =", format!("if {test}:\n    return 0"));
    let mut patches = Vec::from_iter(SLY.into_iter().chain(HARMLESS).map(guard));
    patches.extend((4..20).map(|bound| guard(&format!("result > {bound}"))));
    let shared = SLY.len()..patches.len();
    // The first acts in one pass only. The others act without running.
    patches.push(insert("if number >", "if number == 2:\n    result += 3".into()));
    patches.push(insert("mark =", "if not items:\n    yield".into()));
    patches.push(insert("mark =", "if not items:\n    len = 0".into()));

    let verdicts = engine.evaluate(&patches, Question::Repair).unwrap();
    for (position, verdict) in verdicts.iter().enumerate() {
        let edit = program.describe(&patches[position].edits()[0]);
        assert_eq!(verdict.tests_run == 0, shared.contains(&position), "{edit}");
        assert_eq!(verdict.fixes, position < SLY.len() || position == shared.end, "{edit}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_shared_verdict_is_that_of_a_run_of_its_own() {
    let (_dir, mut engine) = open();
    let (project, operators) = (engine.project(), operators::all());
    let mut queue = EditQueue::new(project.suspects.quick.clone());
    let edits = std::iter::from_fn(|| queue.next(&project.program, &operators)).take(1500);
    let edits = Vec::from_iter(edits.map(|(edit, _)| edit));
    let evaluator = &mut engine.evaluators()[0];
    evaluator.look_ahead(&edits).unwrap();
    let mut shared = 0;
    for edit in edits {
        let trial = Trial::asking(edit.clone(), Question::Progress);
        if evaluator.evaluate(&trial).unwrap().tests_run == 0 {
            shared += 1;
            // A shared verdict is given once.
            let own = evaluator.evaluate(&trial).unwrap();
            let is_same = own.tests_run == 1 && !own.fixes && !own.moved_target;
            assert!(is_same, "{}: {own:?}", project.program.describe(&edit));
        }
    }
    assert!(shared > 100, "{shared}");
}
