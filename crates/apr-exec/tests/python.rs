//! pytest and unittest, with the real ones: skips, expected failures, fixtures and coverage.

#[allow(dead_code, unused_imports)]
mod common;

use apr_exec::{
    Baseline, Candidate, Confirmation, File, Monitor, Part, Project, Question, Start, Worker,
    Workspace,
};

const PYTEST: &str = "python3 -m pytest";
const UNITTEST: &str = "python3 -m unittest";
const STARTS: [Start; 3] = [Start::Warm, Start::Fresh, Start::Command];

/// A project whose `m.py` reads the file `mode` when it is called, so a warm fork needs no reload.
struct Lab {
    worker: Worker,
    baseline: Baseline,
    _outer: tempfile::TempDir,
}

fn mode(text: &str) -> [File<'_>; 1] {
    [File { path: "mode".as_ref(), bytes: text.as_bytes() }]
}

impl Lab {
    fn measure(test: &str, tests: &str, bug: &str, targets: &[String]) -> Self {
        let module = "def mode():\n    with open('mode') as file:\n        return file.read()\n";
        let (outer, dir) = common::lay(&[("m.py", module), ("test_m.py", tests), ("mode", bug)]);
        let mut workers = [Workspace::open(Project::new(dir, test)).unwrap().worker().unwrap()];
        let baseline = Baseline::measure(&mut workers, targets).unwrap();
        let [worker] = workers;
        Self { worker, baseline, _outer: outer }
    }

    fn new(test: &str, tests: &str) -> Self {
        let mut lab = Self::measure(test, tests, "wrong", &[]);
        lab.survey(&[], 0, &mut ());
        lab
    }

    fn survey(&mut self, image: &[File], board_len: usize, monitor: &mut dyn Monitor) {
        assert!(self.worker.load(&self.baseline, image, board_len, &mut ()).unwrap().works);
        assert_eq!(self.baseline.survey(&mut self.worker, monitor).unwrap(), None);
    }

    fn targets(&self) -> Vec<String> {
        self.baseline.names(&self.baseline.targets())
    }

    /// Each case is a mode, whether it fixes the targets, and whether it is safe.
    #[track_caller]
    fn assert_verdicts(&mut self, starts: &[Start], cases: &[(&str, bool, bool)]) {
        for (&start, &(text, fixes, safe)) in
            starts.iter().flat_map(|start| cases.iter().map(move |case| (start, case)))
        {
            let files = mode(text);
            let mut candidate = Candidate::new(&files);
            candidate.start = start;
            let verdict = self.worker.judge(&self.baseline, &candidate, Question::Both, &mut ());
            let verdict = verdict.unwrap().unwrap();
            let found = (verdict.fixes, verdict.safe, verdict.start);
            assert_eq!(found, (fixes, Some(safe), start), "{text}");
        }
    }

    fn confirm(&mut self, text: &str) -> Result<Vec<String>, String> {
        match self.worker.confirmation(&self.baseline, &mode(text)).unwrap() {
            Confirmation::Repair { notices } => Ok(notices),
            other => Err(other.objection().unwrap()),
        }
    }
}

/// Both tests always skip their last subtest. The suite is slow enough that set-up would run it only once.
const SUBTESTS: &str = "
import time, unittest
from m import mode

time.sleep(0.5)

class Units(unittest.TestCase):
    def test_target(self):
        for unit in 'm', 'km', 'mile':
            with self.subTest(unit=unit):
                if unit in mode().split() or unit == 'mile' and 'swap' not in mode():
                    self.skipTest('unknown')
                self.assertTrue(unit != 'km' or 'right' in mode())

    def test_guard(self):
        for unit in 'g', 'kg', 'stone':
            with self.subTest(unit=unit, when=time.time()):
                if unit in mode().split() or unit == 'stone':
                    self.skipTest('unknown')
                self.assertNotIn('broken', mode())
";
const SUBTEST_CASES: [(&str, bool, bool); 5] = [
    ("right", true, true),
    ("km", false, true),
    ("km swap", false, true),
    ("right kg", true, false),
    ("right broken", true, false),
];

#[test]
#[ignore = "needs pytest"]
fn a_subtest_may_be_skipped_only_if_it_always_is() {
    for test in [UNITTEST, PYTEST] {
        let mut lab = Lab::new(test, SUBTESTS);
        assert_eq!((lab.targets().len(), lab.baseline.passing().len()), (1, 1));
        lab.assert_verdicts(&[Start::Warm], &SUBTEST_CASES);
        assert!(lab.confirm("km").is_err() && lab.confirm("right").is_ok());
    }
}

const OWN_SUBTESTS: &str = "
import pytest
from m import mode

def test_target(subtests):
    for unit in 'm', 'km', 'mile':
        with subtests.test(unit=unit):
            if unit == 'mile' or mode() == 'skip' and unit == 'km':
                pytest.skip()
            if mode() == 'xfail' and unit == 'km':
                pytest.xfail()
            assert unit == 'm' or mode() == 'right'
";

#[test]
#[ignore = "needs pytest 9, or pytest-subtests"]
fn so_may_one_of_pytests_own_with_the_plug_in_or_without() {
    let cases = [("right", true, true), ("skip", false, true), ("xfail", false, true)];
    Lab::new(PYTEST, OWN_SUBTESTS).assert_verdicts(&[Start::Warm], &cases);
    let hidden = "env -u PYTHONPATH python3 -m pytest -v";
    Lab::measure(hidden, OWN_SUBTESTS, "wrong", &[]).assert_verdicts(&[Start::Build], &cases);
}

const FIXTURES: &str = "
import os, unittest
from m import mode

def setUpModule():
    os.environ['READY'] = 'module'
    if mode() == 'module skips':
        raise unittest.SkipTest

class First(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.ready = os.environ['READY']
        assert mode() != 'set-up fails'
        if mode() == 'class skips':
            raise unittest.SkipTest

    def test_target(self):
        if mode() == 'skips':
            self.skipTest('no')
        if mode() == 'exits':
            os._exit(0)
        self.assertNotEqual(mode(), 'wrong', self.ready)

class Second(unittest.TestCase):
    @classmethod
    def tearDownClass(cls):
        assert mode() != 'tear-down fails'

    def test_guard(self):
        self.assertNotEqual(mode(), 'overfit')

    @unittest.skip('never')
    def test_skipped(self):
        self.fail()
";

#[test]
#[ignore = "needs Python"]
fn unittest_runs_test_by_test_and_every_start_agrees() {
    let mut lab = Lab::new("python3 -m unittest discover --failfast", FIXTURES);
    assert_eq!(lab.targets(), ["test_m.First.test_target"]);
    assert_eq!(lab.baseline.names(&lab.baseline.passing()), ["test_m.Second.test_guard"]);
    assert_eq!(lab.baseline.path(lab.baseline.start()), "forked");
    assert!(lab.baseline.is_test_code("test_m.py".as_ref()));
    assert!(lab.baseline.failure_text().contains("test_m.py\", line 23"));
    let cases = [
        ("right", true, true),
        ("overfit", true, false),
        ("tear-down fails", true, false),
        ("set-up fails", false, true),
        ("skips", false, true),
        ("class skips", false, true),
        ("module skips", false, false),
    ];
    lab.assert_verdicts(&STARTS, &cases);
    assert!(lab.confirm("exits").is_err() && lab.confirm("right").is_ok());
}

#[test]
#[ignore = "needs Python"]
fn a_script_that_calls_unittest_is_served_too_and_a_class_names_its_tests() {
    let script = format!("{FIXTURES}\nunittest.main()\n");
    let mut lab = Lab::measure("python3 test_m.py", &script, "wrong", &["test_m.First".into()]);
    lab.survey(&[], 0, &mut ());
    assert_eq!(lab.targets(), ["test_m.First.test_target"]);
    lab.assert_verdicts(&[Start::Warm], &[("right", true, true), ("overfit", true, false)]);
}

#[test]
#[ignore = "needs Python"]
fn a_skip_is_no_fix_where_the_plug_in_cannot_load() {
    let mut lab = Lab::measure("python3 -E -m unittest", FIXTURES, "wrong", &[]);
    assert!(lab.confirm("skips").is_err() && lab.confirm("class skips").is_err());
    assert!(lab.confirm("right").is_ok());
}

#[test]
#[ignore = "needs Python"]
fn the_projects_own_sitecustomize_still_runs() {
    let (_outer, dir) = common::lay(&[("lib/sitecustomize.py", "print('mine')")]);
    let mut worker = Workspace::open(Project::new(dir, "true")).unwrap().worker().unwrap();
    let output = worker.shell("PYTHONPATH=$PYTHONPATH:lib python3 -c pass", &[]).unwrap();
    assert_eq!(String::from_utf8_lossy(&output.text), "mine\n");
}

#[test]
#[ignore = "needs pytest"]
fn a_module_that_did_not_import_is_not_fixed_by_skipping_its_tests() {
    let tests = "import unittest\nfrom m import mode\nassert mode() != 'wrong'\n\
        @unittest.skipIf(mode() == 'skips', 'no')\n\
        class Case(unittest.TestCase):\n    def test(self): pass\n";
    for test in [UNITTEST, PYTEST] {
        let mut lab = Lab::measure(test, tests, "wrong", &[]);
        assert!(lab.confirm("skips").is_err() && lab.confirm("right").is_ok(), "{test}");
    }
}

const EXPECTED_FAILURE: &str = "
import atexit, os, unittest
from m import mode

class Case(unittest.TestCase):
    def test_target(self):
        self.assertNotEqual(mode(), 'wrong')
        if mode() == 'exits':
            atexit.register(os._exit, 1)

    @unittest.expectedFailure
    def test_known(self):
        self.assertNotEqual(mode(), 'wrong')
";

#[test]
#[ignore = "needs pytest"]
fn a_fix_may_make_an_expected_failure_pass_and_is_told_so() {
    let strict = EXPECTED_FAILURE
        .replace("unittest.expectedFailure", "__import__('pytest').mark.xfail(strict=True)");
    for (test, tests) in
        [(UNITTEST, EXPECTED_FAILURE), (PYTEST, EXPECTED_FAILURE), (PYTEST, &strict)]
    {
        let mut lab = Lab::measure(test, tests, "wrong", &[]);
        let notices = lab.confirm("right").unwrap();
        assert!(
            matches!(&notices[..], [only] if only.contains("test_known passes")),
            "{notices:?}"
        );
        assert!(lab.confirm("exits").is_err());
    }
}

#[test]
#[ignore = "needs pytest"]
fn it_is_told_so_where_the_plug_ins_cannot_load_too() {
    for (test, said) in [
        ("python3 -E -m pytest -v", "test_known passes"),
        ("python3 -E -m unittest", "unexpected successes=1"),
    ] {
        let notices = Lab::measure(test, EXPECTED_FAILURE, "wrong", &[]).confirm("right").unwrap();
        assert!(matches!(&notices[..], [only] if only.contains(said)), "{notices:?}");
    }
}

#[test]
#[ignore = "needs pytest-cov"]
fn a_coverage_threshold_is_named_and_hides_nothing_that_follows_it() {
    let with_pytest_cov = "python3 -m pytest --cov --cov-fail-under=100 && grep -qv later mode";
    let with_coverage = "python3 -m coverage run -m unittest && grep -qv later mode \
        && python3 -m coverage report --fail-under=100";
    for test in [with_pytest_cov, with_coverage] {
        let mut lab = Lab::new(test, FIXTURES);
        lab.assert_verdicts(&[Start::Warm, Start::Command], &[("right", true, true)]);
        let notices = lab.confirm("right").unwrap();
        assert!(matches!(&notices[..], [only] if only.contains("100")), "{notices:?}");
        assert!(lab.confirm("fails later").is_err());
    }
}

#[test]
#[ignore = "needs pytest-cov"]
fn our_own_code_does_not_count_against_a_threshold() {
    let test = "python3 -m coverage run -m unittest && python3 -m coverage report --fail-under=100";
    let tests = "import m, unittest\nclass A(unittest.TestCase):\n    \
        def test(self): assert m.mode() == 'right'\n";
    assert_eq!(Lab::measure(test, tests, "wrong", &[]).confirm("right"), Ok(vec![]));
}

/// Notes the targets that mark the board.
#[derive(Default)]
struct Marks(std::collections::BTreeSet<apr_exec::TestId>);

impl Monitor for Marks {
    fn write(&mut self, _: Part, _: &mut [u8]) {}

    fn read(&mut self, part: Part, board: &[u8], _: bool) {
        if let (Part::Target(test), [1]) = (part, board) {
            self.0.insert(test);
        }
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_repr_is_covered_only_by_a_test_that_checks_it() {
    let tests = "
import unittest, unittest.mock
import m

class Thing(Exception):
    def __repr__(self):
        if hasattr(m, 'BOARD'):
            with open(m.BOARD, 'r+b') as board:
                board.write(bytes([1]))
        return 'thing'
    __str__ = __repr__

class Case(unittest.TestCase):
    def test_assert(self): assert [Thing()] == [1], f'{Thing()}' if IS_REWRITTEN else ''
    def test_raise(self): raise Thing()
    def test_equal(self): self.assertEqual(Thing(), 1)
    def test_list(self): self.assertEqual([Thing()], [1])
    def test_set(self): self.assertEqual({Thing()}, {1})
    def test_count(self): self.assertCountEqual([Thing()], [1])
    def test_mock(self): unittest.mock.Mock().assert_called_with(Thing())
    def test_subtest(self):
        with self.subTest(thing=Thing()): self.fail()
    def test_repr(self): self.assertEqual(repr(Thing()), 'Thing()')
";
    for test in [UNITTEST, PYTEST] {
        // Only pytest takes charge of an `assert` and its message.
        let message = if test == PYTEST { "True" } else { "False" };
        let tests = tests.replace("IS_REWRITTEN", message);
        let (mut lab, mut marks) = (Lab::measure(test, &tests, "wrong", &[]), Marks::default());
        let image = format!("BOARD = {:?}", lab.worker.board_path());
        lab.survey(&[File { path: "m.py".as_ref(), bytes: image.as_bytes() }], 1, &mut marks);
        let marking = lab.baseline.names(&Vec::from_iter(marks.0));
        assert!(matches!(&marking[..], [only] if only.ends_with("test_repr")), "{marking:?}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn an_image_on_which_a_target_fails_for_another_reason_is_not_used() {
    let tests = "from m import mode\ndef test_it():\n    assert mode() == 'right'\n";
    let mut lab = Lab::measure(PYTEST, tests, "wrong", &[]);
    let image = [File { path: "m.py".as_ref(), bytes: b"def mode():\n    raise KeyError\n" }];
    assert!(lab.worker.load(&lab.baseline, &image, 0, &mut ()).unwrap().works);
    let reason = lab.baseline.survey(&mut lab.worker, &mut ()).unwrap().unwrap();
    assert!(reason.contains("test_it behaves differently"), "{reason}");
    assert_eq!(lab.baseline.start(), Start::Build);
}

#[test]
#[ignore = "needs pytest"]
fn a_module_that_skips_itself_and_an_address_in_a_message_cost_no_speed() {
    let tests = "from m import mode
kept = []
class Tag:
    def __repr__(self): return f'<a tag with a name that is long @ {id(self)}>'
def test_first(): kept.extend(Tag() for _ in range(99))
def test_target(): assert [Tag()] * 3 * (mode() != 'right') == []
";
    let skipping = "import pytest\npytest.importorskip('not_installed')\n";
    let command = format!("echo \"{skipping}\" > test_optional.py; {PYTEST}");
    let mut lab = Lab::new(&command, tests);
    lab.assert_verdicts(&STARTS, &[("right", true, true)]);
    let files = mode("still wrong");
    let mut candidate = Candidate::new(&files);
    candidate.start = Start::Warm;
    let verdict = lab.worker.evaluate(&lab.baseline, &candidate, Question::Repair, &mut ());
    assert_eq!(verdict.unwrap().tests_run, 1);
}

#[test]
#[ignore = "needs pytest"]
fn a_target_is_named_as_pytest_prints_it_but_not_by_a_path_that_is_no_file() {
    let files = [("t/pytest.ini", ""), ("t/test_m.py", "def test_a(): assert 0\n")];
    let (_outer, dir) = common::lay(&files);
    let project = Project::new(dir, format!("{PYTEST} t"));
    let mut workers = [Workspace::open(project).unwrap().worker().unwrap()];
    for (name, is_known) in [("t/test_m.py::test_a", true), ("wrong/test_m.py::test_a", false)] {
        assert_eq!(Baseline::measure(&mut workers, &[name.into()]).is_ok(), is_known, "{name}");
    }
}
