//! Repairs that need more of a failure than its place, and choosing among the patches that pass.

use serde_json::Value;

use crate::{Outcome, Project};

const ANY_CONFIDENCE: &str = "--min-confidence=0";

#[test]
#[ignore = "needs pytest"]
fn an_exception_becomes_the_one_that_the_tests_code_expects() {
    let source =
        "class BadPort(Exception):\n    pass\n\n\ndef port(text):\n    return float(text)\n";
    let tests = "import pytest\nfrom net import BadPort, port\n\ndef test_good():\n    assert port('80') == 80\n\n\
                 def test_bad():\n    with pytest.raises(BadPort):\n        port('http')\n";
    let project = Project::new(&[("net.py", source), ("test_net.py", tests)]);
    let patch = project.patch(&[ANY_CONFIDENCE]);
    assert!(
        patch.contains("+    except ValueError") && patch.contains("raise BadPort("),
        "{patch}"
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_type_that_only_the_run_shows_joins_a_list_of_types() {
    let source = "def size(items):\n    if isinstance(items, (list, tuple)):\n        return len(items)\n    \
                  raise ValueError('not a collection')\n";
    let tests = "import pytest\nfrom m import size\nSOME = frozenset('ab')\n\n\ndef test_a():\n    assert size(SOME) == 2\n\n\n\
                 def test_b():\n    assert size([1]) == size((1,)) == 1\n    for other in 'ab', {}, b'':\n        \
                 with pytest.raises(ValueError):\n            size(other)\n";
    let project = Project::new(&[("m.py", source), ("test_m.py", tests)]);
    assert!(project.patch(&[ANY_CONFIDENCE]).contains("frozenset"));
}

#[test]
#[ignore = "needs pytest"]
fn a_fault_that_was_copied_is_mended_at_both_places() {
    let function = |name| {
        format!(
            "def {name}(rows, limit):\n    if len(rows) > limit:\n        return 'full'\n    return 'open'\n"
        )
    };
    let tests = "from m import *\ndef test_edge(): assert inbox([1], 1) == 'full'\n\
                 def test_rest(): assert [it([1, 2], n) for it in (inbox, outbox) for n in (1, 3)] == ['full', 'open'] * 2\n";
    let source = [function("inbox"), function("outbox")].join("\n\n");
    let project = Project::new(&[("m.py", &source), ("test_m.py", tests)]);
    assert_eq!(project.patch(&[ANY_CONFIDENCE]).matches("+    if len(rows) >= limit:").count(), 2);
}

#[test]
#[ignore = "needs pytest"]
fn runners_up_are_grouped_and_say_where_they_take_another_path() {
    let source = "def mean(xs):\n    total = sum(xs)\n    return total / len(xs)\n";
    let tests = "from m import mean\ndef test_some(): assert mean([1, 3]) == 2\ndef test_none(): assert not mean([])\n";
    let project = Project::new(&[("m.py", source), ("test_m.py", tests)]);
    let Outcome { messages, .. } =
        project.repair(&[ANY_CONFIDENCE, "--keep-going", "--max-candidates=1500"]);
    let report = project.report();
    let others = report["unconfirmed"].as_array().unwrap();
    let group = |it: &Value| it["group"].as_u64().unwrap();
    assert!(others.iter().any(|it| group(it) == 0 && it["difference"].is_null()), "{others:?}");
    let differing =
        others.iter().find(|it| it["difference"].is_string()).expect("one leaves before the sum");
    assert!(group(differing) > 0);
    assert!(
        differing["difference"].as_str().unwrap().starts_with("test_m.py::test_none runs m.py:")
    );
    let is_shown =
        |it: &&Value| messages.contains(&format!("{}\n", it["edits"][0].as_str().unwrap()));
    assert!(
        others.iter().filter(is_shown).all(|it| group(it) > 0)
            && others.iter().any(|it| is_shown(&it))
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_target_may_be_named_as_pytest_prints_it() {
    let project = Project::new(&[
        ("m.py", "def add(a, b):\n    return a - b\n"),
        ("tests/pytest.ini", "[pytest]\n"),
        ("tests/test_m.py", "import m\ndef test_add(): assert m.add(2, 3) == 5\n"),
    ]);
    let flags =
        ["--test=python3 -m pytest tests", "--target=tests/test_m.py::test_add", ANY_CONFIDENCE];
    assert!(project.patch(&flags).contains("a + b"));
}

#[test]
#[ignore = "needs pytest"]
fn a_patch_that_shuts_a_branch_for_good_is_known_by_the_code_that_it_leaves_unrun() {
    let source = "def label(size, limit):\n    if size >= limit:\n        return 'large'\n    return 'small'\n";
    let tests = "from m import label\ndef test_edge(): assert label(2, 2) == 'small'\n";
    let leaves_code_unrun = |more: &str| {
        let project = Project::new(&[("m.py", source), ("test_m.py", &[tests, more].concat())]);
        project.patch(&[ANY_CONFIDENCE]);
        let report = project.report();
        let mut all = report["unconfirmed"].as_array().unwrap().iter().chain([&report["patch"]]);
        let strict = all.find(|it| it["diff"].as_str().unwrap().contains("if size > limit:"));
        strict.unwrap()["signs"]["leaves_code_unrun"].is_number()
    };
    assert!(leaves_code_unrun(""));
    assert!(!leaves_code_unrun("def test_large(): assert label(3, 2) == 'large'\n"));
}

#[test]
#[ignore = "needs pytest"]
fn code_that_a_target_reaches_only_by_itself_does_not_cost_the_fast_path() {
    let tests = "from m import first\nfrom other import second\nbusy = []\n\
                 def test_a():\n    busy.append(1)\n    assert first(1) == 2\n    busy.clear()\n\
                 def test_b():\n    first(0)\n    assert not busy\n    assert second() == 2\n";
    let project = Project::new(&[
        ("m.py", "def first(n):\n    return n - 1\n"),
        ("other.py", "def second():\n    return 2\n"),
        ("test_m.py", tests),
    ]);
    assert!(project.patch(&[]).contains("n + 1"));
    assert_eq!(project.report()["path"], "forked");
}
