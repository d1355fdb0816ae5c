//! Candidates that share a Python fork: what one leaves there must not fail the next.

#[allow(dead_code, unused_imports)]
mod common;

use std::collections::HashSet;

use apr_exec::{
    Baseline, Candidate, File, Monitor, NewFunction, Part, Project, Question, Start, Verdict,
    Worker, Workspace,
};

const RUNNERS: [&str; 2] = ["python3 -m pytest", "python3 -m unittest"];
const TESTS: &str = "
import unittest, m
class T(unittest.TestCase):
    def test_it(self):
        self.assertEqual(m.f(), 1)
";
const STATE: &str = "
import array, collections, contextvars, decimal, functools, itertools, json, logging, os, random
import signal, sys, textwrap, threading, time
number, items, table, queue = 1, [1], {'a': {'b': 1}}, collections.deque([1])
buffer, numbers, counter, lock = bytearray([1]), array.array('i', [1]), itertools.count(1), threading.Lock()
variable, generator = contextvars.ContextVar('v', default=1), random.Random(5)
class Box:
    shared = 1
    def __init__(self): self.own = 1
class Slots:
    __slots__ = ['own']
box, slots = Box(), Slots()
slots.own = 1
def default(seen=[]): return seen
def make():
    value = 1
    def change(new=None):
        nonlocal value
        value = value if new is None else new
        return value
    return change
closure, source = make(), [1]
@functools.lru_cache(None)
def cached(): return source[0]
";
/// What a candidate does, and an expression that is 1 until then and 0 afterwards.
const LEAKS: [(&str, &str); 27] = [
    ("globals()['number'] = 0", "number"),
    ("globals()['new'] = 0", "globals().get('new', 1)"),
    ("items[0] = 0", "items[0]"),
    ("table['a']['b'] = 0", "table['a']['b']"),
    ("queue.appendleft(0)", "queue[0]"),
    ("buffer[0] = 0", "buffer[0]"),
    ("numbers[0] = 0", "numbers[0]"),
    ("next(counter)", "int(repr(counter) == 'count(1)')"),
    ("lock.acquire()", "1 - lock.locked()"),
    ("variable.set(0)", "variable.get()"),
    ("generator.random()", "int(generator.getstate() == random.Random(5).getstate())"),
    ("Box.shared = 0", "box.shared"),
    ("box.own = 0", "box.own"),
    ("slots.own = 0", "slots.own"),
    ("default().append(0)", "1 - len(default())"),
    ("closure(0)", "closure()"),
    ("source[0] = 0; cached(); source[0] = 1", "cached()"),
    ("import late; late.value = 0", "__import__('late').value"),
    ("os.environ['LEAK'] = '0'", "int(os.environ.get('LEAK', 1))"),
    ("os.chdir('/')", "int(os.path.exists('m.py'))"),
    ("open('left', 'w').close()", "1 - os.path.exists('left')"),
    ("decimal.getcontext().prec = 2", "int(decimal.getcontext().prec > 2)"),
    ("textwrap.dedent = len", "int(textwrap.dedent is not len)"),
    ("sys.path.append('x')", "int('x' not in sys.path)"),
    ("sys.setrecursionlimit(900)", "int(sys.getrecursionlimit() != 900)"),
    ("logging.getLogger().disabled = True", "1 - logging.getLogger().disabled"),
    ("threading.Thread(target=time.sleep, args=[99]).start()", "2 - threading.active_count()"),
];

struct Lab {
    worker: Worker,
    baseline: Baseline,
    state: String,
    _outer: tempfile::TempDir,
}

fn function(body: &str) -> String {
    format!("def f():\n    {body}\n")
}

impl Lab {
    /// `m.py` holds a function `f` with this body, and then `state`.
    fn new(runner: &str, state: &str, body: &str, tests: &str) -> Self {
        let module = function(body) + state;
        let files = [("m.py", &*module), ("test_m.py", tests), ("late.py", "value = 1\n")];
        let (outer, dir) = common::lay(&files);
        let mut workers = [Workspace::open(Project::new(dir, runner)).unwrap().worker().unwrap()];
        let mut baseline = Baseline::measure(&mut workers, &[]).unwrap();
        let [mut worker] = workers;
        assert!(worker.load(&baseline, &[], 16, &mut ()).unwrap().works);
        assert_eq!(baseline.survey(&mut worker, &mut ()).unwrap(), None);
        Self { worker, baseline, state: state.into(), _outer: outer }
    }

    fn verdict(&mut self, body: &str, start: Start, monitor: &mut dyn Monitor) -> Verdict {
        let (source, path) = (function(body), "m.py".as_ref());
        let module = source.clone() + &self.state;
        let files = [File { path, bytes: module.as_bytes() }];
        let reloads = [NewFunction { path, name: "f", line: 1, source: source.as_bytes() }];
        let mut candidate = Candidate::new(&files);
        (candidate.start, candidate.reloads) = (start, &reloads);
        let verdict = self.worker.evaluate(&self.baseline, &candidate, Question::Repair, monitor);
        let verdict = verdict.unwrap();
        assert_eq!(verdict.start, start, "{body}");
        verdict
    }

    fn fixes_under(&mut self, body: &str, monitor: &mut dyn Monitor) -> bool {
        self.verdict(body, Start::Warm, monitor).fixes
    }

    fn fixes(&mut self, body: &str) -> bool {
        self.fixes_under(body, &mut ())
    }

    /// How many processes it takes to run five candidates that do this, and then fail.
    fn forks_for(&mut self, statement: &str) -> usize {
        let (board, mut boards) = (self.worker.board_path().to_owned(), Boards::default());
        let note = format!("with open({board:?}, 'r+') as it: it.write(str(os.getpid()))");
        for _ in 0..5 {
            assert!(!self.fixes_under(&format!("{statement}\n    {note}"), &mut boards));
        }
        assert_eq!(boards.0.len(), 5);
        HashSet::<_>::from_iter(boards.0).len()
    }
}

#[derive(Default)]
struct Boards(Vec<Vec<u8>>);

impl Monitor for Boards {
    fn write(&mut self, _: Part, _: &mut [u8]) {}

    fn read(&mut self, _: Part, board: &[u8], _: bool) {
        self.0.push(board.into());
    }
}

#[test]
#[ignore = "needs pytest"]
fn failing_candidates_share_a_fork_unless_they_spoil_it() {
    for runner in RUNNERS {
        let mut lab = Lab::new(runner, STATE, "return 0", TESTS);
        assert_eq!(lab.forks_for("items.append(2)"), 1, "{runner}");
        assert!(lab.forks_for("next(counter)") >= 4, "{runner}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn no_leak_fails_the_next_candidate_in_the_usual_way() {
    for runner in RUNNERS {
        let mut lab = Lab::new(runner, STATE, "return 0", TESTS);
        for (leak, probe) in LEAKS {
            // These end any pause in screening, and leave a fork that has been used.
            assert!((0..4).all(|_| !lab.fixes("return 0")));
            assert!(!lab.fixes(&format!("{leak}; return 0")), "{runner}: {leak}");
            assert!(lab.fixes(&format!("return {probe}")), "{runner}: {leak}");
        }
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_leak_that_cannot_be_seen_is_found_by_the_unedited_program() {
    // The second breaks the server's own code too.
    for (leak, probe) in [
        ("textwrap.TextWrapper.fill = lambda *_: '7'", "int(textwrap.fill('1'))"),
        ("json.JSONDecoder.decode = lambda *_: 7", "json.loads('1')"),
    ] {
        let mut lab = Lab::new(RUNNERS[0], STATE, &format!("return {probe} - 1"), TESTS);
        assert!(!lab.fixes("return 0") && !lab.fixes(&format!("{leak}; return 0")));
        assert!(lab.fixes(&format!("return {probe}")), "{leak}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_project_with_a_connection_gets_a_fork_for_each_candidate() {
    let state =
        "import os, sqlite3\ndb = sqlite3.connect(':memory:')\ndb.execute('create table t(a)')\n";
    let mut lab = Lab::new(RUNNERS[0], state, "return 0", TESTS);
    assert_eq!(lab.forks_for("db.execute('insert into t values (1)')"), 5);
    assert!(lab.fixes("return 1 - len(db.execute('select * from t').fetchall())"));
}

#[test]
#[ignore = "needs pytest"]
fn parameters_and_fixtures_are_new_for_each_candidate() {
    let tests = "
import pytest, m
@pytest.fixture(scope='session')
def shared(): return [1]
@pytest.mark.parametrize('given', [[1]])
def test_it(given, shared):
    m.given, m.shared = given, shared
    assert m.f() == 1
";
    let mut lab = Lab::new(RUNNERS[0], "import os\n", "return 0", tests);
    assert_eq!(lab.forks_for("given[0] = shared[0] = 0"), 1);
    assert!(!lab.fixes("given[0] = shared[0] = 0; return 0"));
    assert!(lab.fixes("return given[0] * shared[0]"));
}

#[test]
#[ignore = "needs pytest"]
fn a_candidate_that_ends_or_hangs_its_fork_fails_alone() {
    let mut lab = Lab::new(RUNNERS[0], STATE, "return 0", TESTS);
    for ending in ["os._exit(0)", "os.kill(os.getpid(), 11)", "time.sleep(99)", "os.fork()"] {
        assert!(!lab.fixes("return 0") && !lab.fixes(ending), "{ending}");
        assert!(lab.fixes("return 1"), "{ending}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn candidates_that_fix_the_target_and_break_a_test_share_a_fork_too() {
    let tests =
        "import m\ndef test_it(): assert m.f() == 1\ndef test_other(): assert m.f() is not True";
    let mut lab = Lab::new(RUNNERS[0], STATE, "return 0", tests);
    let board = lab.worker.board_path().to_owned();
    let body =
        format!("with open({board:?}, 'r+') as it: it.write(str(os.getpid()))\n    return True");
    let mut forks_for = |count: usize| {
        let mut boards = Boards::default();
        for _ in 0..count {
            let verdict = lab.verdict(&body, Start::Warm, &mut boards);
            assert_eq!((verdict.fixes, verdict.safe), (true, Some(false)));
        }
        HashSet::<_>::from_iter(boards.0).len()
    };
    assert!(forks_for(4) > 3);
    assert_eq!(forks_for(5), 1);
    assert!(lab.verdict("return 1", Start::Warm, &mut ()).is_repair());
}

#[test]
#[ignore = "needs pytest"]
fn a_pass_that_rests_on_an_unseen_leak_is_no_repair() {
    let mut lab = Lab::new(RUNNERS[0], STATE, "return 0", TESTS);
    assert!(!lab.fixes("return 0") && !lab.fixes("textwrap.TextWrapper.left = 1; return 0"));
    assert!(!lab.fixes("return getattr(textwrap.TextWrapper, 'left', 0)"));
}

#[test]
#[ignore = "needs pytest"]
fn an_import_that_hangs_is_cut_short_long_before_a_slow_suite_would_be() {
    let tests =
        "import time, m\ndef test_it(): assert m.f() == 1\ndef test_slow(): time.sleep(0.6)";
    let mut lab = Lab::new(RUNNERS[0], "", "return 0", tests);
    assert!(lab.verdict("return 1", Start::Fresh, &mut ()).fixes);
    // The whole suite would be given over seven seconds.
    let verdict = lab.verdict("return 1\n__import__('time').sleep(6)", Start::Fresh, &mut ());
    assert!(verdict.cut_short && !verdict.fixes);
}

#[test]
#[ignore = "needs pytest"]
fn a_module_that_is_imported_late_is_compiled_once_and_never_stale() {
    let state = "import sys\ncompiled = []\nsys.addaudithook(lambda event, of: event == 'compile' and compiled.append(str(of[1])))\n";
    let compiles = "import late; return int(any(it.endswith('late.py') for it in compiled))";
    let mut lab = Lab::new(RUNNERS[0], state, "return 0", TESTS);
    assert!(!lab.fixes("import late") && !lab.verdict(compiles, Start::Warm, &mut ()).fixes);
    assert!(lab.fixes("import late; return late.value"));
    assert!(
        lab.fixes("open('late.py', 'w').write('value = 2\\n'); import late; return late.value - 1")
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_skip_that_rests_on_an_unseen_leak_loses_no_repair() {
    let tests =
        "import m, pytest\ndef test_it():\n    if m.f() == 2: pytest.skip()\n    assert m.f() == 1";
    let mut lab = Lab::new(RUNNERS[0], STATE, "return 0", tests);
    assert!(!lab.fixes("return 0") && !lab.fixes("textwrap.TextWrapper.left = 2; return 0"));
    assert!(lab.fixes("return getattr(textwrap.TextWrapper, 'left', 1)"));
}
