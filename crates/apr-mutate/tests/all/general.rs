//! The general operators: the text that each writes in each language, and what each holds back.

use apr_mutate::site::Site;
use apr_mutate::{Change, Clues, Edit, EditQueue, Join, Nature, Program, Sort, operators};

use crate::support::*;

/// Each edit of an operator, as the whole new text, likeliest first.
fn results(program: &Program, operator: &str) -> Vec<(String, Edit)> {
    let operator = operators::all().into_iter().find(|one| one.name() == operator).unwrap();
    let mut edits: Vec<_> =
        program.statements().flat_map(|id| operator.propose(program, id)).collect();
    edits.sort_by(|a, b| b.prior().total_cmp(&a.prior()));
    let text = |edit: &Edit| String::from_utf8(applied(program, &edit.clone().into())).unwrap();
    edits.into_iter().map(|edit| (text(&edit), edit)).collect()
}

/// Each case is an operator, a part of the source, and what it becomes. With a `!` before the
/// operator, that must not be proposed.
#[track_caller]
fn check(path: &str, source: &str, cases: &[[&str; 3]]) {
    let (program, mut wrong) = (parse(path, source), Vec::new());
    for case @ [operator, old, new] in cases {
        assert!(source.contains(old), "{old}");
        let wanted = source.replace(old, new);
        let found = results(&program, operator.trim_start_matches('!'));
        if found.iter().any(|(text, _)| *text == wanted) == operator.starts_with('!') {
            wrong.push(case);
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const PYTHON: &str = "\
class Shelf(Base):
    def size(self):
        return super().size() + 1

    def take(self, items, start, stop=None):
        if stop:
            start = min(start, stop)
            self.low = start
        else:
            self.high = 10
        part = self.clean(items[start:])
        if part and not self.closed:
            part.pop()
        return scale(part, 'cm')

    def clean(self, rows):
        for row in rows:
            yield next(row)
        if rows[0].blank:
            rows.pop(0)
        if rows[-1].blank:
            rows.pop()


def scale(values, unit, stop=None):
    values.sort(reverse=True)
";

#[test]
fn python_edits_read_as_a_person_writes_them() {
    check(
        "f.py",
        PYTHON,
        &[
            ["constant", "= 10", "= 9"],
            ["constant", "reverse=True", "reverse=False"],
            ["offset", "[start:]", "[start + 1:]"],
            ["offset", "[start:]", "[start:-1]"],
            ["offset", "        part = self", "        start += 1\n        part = self"],
            ["variable", "low = start", "low = stop"],
            ["!variable", "low = start", "low = part"],
            ["member", "self.low", "self.high"],
            ["member", "min(", "max("],
            ["arguments", "min(start, stop)", "min(stop, start)"],
            ["arguments", "'cm')", "'cm', stop=stop)"],
            ["wrap", "in rows:", "in list(rows):"],
            ["wrap", "scale(part,", "scale(self.clean(part),"],
            ["unwrap", "self.clean(items[start:])", "items[start:]"],
            ["unwrap", "size() + 1", "size()"],
            ["reuse", "low = start", "low = min(start, stop)"],
            ["clause", "if stop:", "if stop is not None:"],
            ["clause", "part and not self.closed", "part"],
            ["clause", "not self.closed", "self.closed"],
            ["clause", "part and not self.closed", "not (part and not self.closed)"],
            ["extend", "not self.closed", "not self.closed and stop is not None"],
            [
                "leave",
                "            yield",
                "            if row is None:\n                continue\n            yield",
            ],
            ["leave", "    values.sort", "    if not values:\n        return\n    values.sort"],
            ["guard", "    values.sort", "    if values is not None:\n        values.sort"],
            [
                "guard",
                "yield next(row)",
                "result = next(row)\n            if result:\n                yield result",
            ],
            [
                "move",
                "            self.low = start\n        else:\n            self.high = 10\n",
                "        else:\n            self.high = 10\n        self.low = start\n",
            ],
            ["repeat", "if part and", "while part and"],
            ["prune", "        else:\n            self.high = 10\n", ""],
            ["prune", "if part and not self.closed:\n            part", "part"],
            ["prune", "    def size(self):\n        return super().size() + 1\n", ""],
            [
                "adapt",
                "        return scale",
                "        part.sort(reverse=True)\n        return scale",
            ],
            ["everywhere", "if rows[", "while rows["],
        ],
    );
}

const C: &str = "\
#include <stddef.h>
struct span { int low, high; char *name; };
static int clamp(int n) { return n < 0 ? 0 : n; }
static void drop(char *text) { free(text); }
int width(struct span *span, char *label, int step)
{
    int total = span->low;
    int unset;
    if (step > 1 && label)
        total -= step;
    span->name = label;
    if (total == 0x0F)
        goto fail;
    return (total - 1) / step;
fail:
    return label != NULL;
}
";

#[test]
fn c_edits_read_as_a_person_writes_them() {
    check(
        "f.c",
        C,
        &[
            ["constant", "0x0F", "0x10"],
            ["offset", "/ step", "/ (step + 1)"],
            ["variable", "step > 1", "total > 1"],
            ["!variable", "step > 1", "label > 1"],
            ["!variable", "step > 1", "unset > 1"],
            ["member", "span->low", "span->high"],
            ["!member", "span->low", "span->name"],
            ["arguments", "(total - 1) / step", "step / (total - 1)"],
            ["wrap", "= span->low", "= clamp(span->low)"],
            ["unwrap", "n < 0 ? 0 : n", "n"],
            ["reuse", "/ step", "/ span->low"],
            ["clause", "step > 1 && label", "label"],
            ["clause", "&& label", "&& !label"],
            ["extend", "step > 1 && label", "(step > 1 && label) || span == NULL"],
            [
                "guard",
                "    span->name = label;",
                "    if (span != NULL) {\n        span->name = label;\n    }",
            ],
            [
                "leave",
                "    return (total",
                "    if (step == 0) {\n        goto fail;\n    }\n    return (total",
            ],
            [
                "move",
                "label)\n        total -= step;\n    span->name = label;",
                "label) {\n        total -= step;\n        span->name = label;\n    }",
            ],
            ["repeat", "if (step", "while (step"],
            ["prune", "if (step > 1 && label)\n        total", "total"],
            ["adapt", "    span->name =", "    free(label);\n    span->name ="],
            ["adapt", "    span->name =", "    free(span->name);\n    span->name ="],
        ],
    );
}

const JAVA: &str = "\
class Table {
    private int[] cells;
    private int first, last;

    int at(int row, int column, String key) {
        int index = row * 8 + column;
        if (key.startsWith(\"a\")) {
            first = Math.min(row, column);
            last++;
        }
        return cells[index];
    }
}
";

#[test]
fn java_edits_read_as_a_person_writes_them() {
    check(
        "Table.java",
        JAVA,
        &[
            ["constant", "* 8", "* 7"],
            ["offset", "[index]", "[index - 1]"],
            ["variable", "+ column", "+ row"],
            ["!variable", "+ column", "+ key"],
            ["member", "startsWith", "endsWith"],
            ["arguments", "(row, column)", "(column, row)"],
            ["wrap", "key.starts", "key.trim().starts"],
            ["unwrap", "Math.min(row, column)", "row"],
            ["reuse", "[index]", "[row * 8]"],
            ["clause", "(key.starts", "(!key.starts"],
            ["extend", "(key.starts", "(key != null && key.starts"],
            ["guard", "last++;", "if (last != 0) {\n                last++;\n            }"],
            [
                "!guard",
                "return cells[index];",
                "if (cells != null) {\n            return cells[index];\n        }",
            ],
            [
                "leave",
                "return cells",
                "if (index < 0 || index >= cells.length) {\n            return 0;\n        }\n        return cells",
            ],
            ["move", "            last++;\n        }", "        }\n        last++;"],
            ["repeat", "if (key", "while (key"],
            ["adapt", "return cells", "first = Math.min(index, column);\n        return cells"],
        ],
    );
}

const RUST: &str = "\
pub struct Run { start: usize, end: usize, name: String }
impl Run {
    pub fn empty() -> Run { Run { start: 0, end: 0, name: String::new() } }
    pub fn is_empty(&self) -> bool { self.start == self.end }
    pub fn width(&self) -> usize { 3 }
    pub fn cut(&self, other: &Run, bytes: &[u8], name: String, mut skip: usize) -> Run {
        if other.is_empty() {
            skip += 2;
        }
        let at = bytes.iter().position(|&b| b != 0).unwrap();
        for n in 0..skip {
            show(&bytes[n..at]);
        }
        Run { start: self.start - at, end: skip, name }
    }
}
";

#[test]
fn rust_edits_read_as_a_person_writes_them() {
    check(
        "f.rs",
        RUST,
        &[
            ["constant", "+= 2", "+= 1"],
            ["!constant", "in 0..", "in -1.."],
            ["offset", "0..skip", "0..skip + 1"],
            ["offset", "n..at", "n..=at"],
            ["variable", "end: skip", "end: at"],
            ["variable", "self.start - at", "other.start - at"],
            ["member", "self.start - at", "self.end - at"],
            ["!member", "self.start - at", "self.name - at"],
            ["arguments", "self.start - at", "at - self.start"],
            ["wrap", "self.start - at", "self.start.saturating_sub(at)"],
            ["!wrap", "end: skip", "end: skip.abs()"],
            ["unwrap", "self.start - at", "at"],
            ["reuse", "end: skip", "end: self.start"],
            ["clause", "other.is_empty()", "other.width() == 0"],
            ["extend", "other.is_empty()", "other.is_empty() || bytes.is_empty()"],
            ["guard", "skip += 2;", "if skip != 0 {\n                skip += 2;\n            }"],
            [
                "leave",
                "let at",
                "if bytes.is_empty() {\n            return Run::empty();\n        }\n        let at",
            ],
            [
                "leave",
                "show(",
                "if n == 0 {\n                continue;\n            }\n            show(",
            ],
            ["move", "            skip += 2;\n        }", "        }\n        skip += 2;"],
            ["repeat", "if other", "while other"],
            ["prune", "if other.is_empty() {\n            skip += 2;\n        }", "skip += 2;"],
        ],
    );
}

#[test]
fn like_places_differ_only_in_variables_and_numbers() {
    let source = "int f(int a, int b) {\n    if (a < 3) a = 0;\n    if (b < 4) b = 1;\n    if (g(a) < 3) b = 2;\n    return a + b;\n}\n";
    check(
        "f.c",
        source,
        &[
            ["everywhere", "a < 3) a = 0;\n    if (b < 4", "a <= 3) a = 0;\n    if (b <= 4"],
            ["!everywhere", " < ", " <= "],
        ],
    );
}

#[test]
fn an_edit_tells_whether_it_only_takes_behaviour_away() {
    let program = parse("f.py", PYTHON);
    for (operator, nature) in [
        ("delete", Nature::Removes),
        ("prune", Nature::Removes),
        ("leave", Nature::ExitsEarly),
        ("move", Nature::Changes),
        ("clause", Nature::Changes),
    ] {
        assert!(
            results(&program, operator).iter().all(|(_, it)| program.nature(it) == nature),
            "{operator}"
        );
    }
    assert_eq!(program.nature(&results(&program, "guard")[0].1), Nature::Skips);
}

#[test]
fn a_tool_can_write_conditions_of_its_own() {
    let program = parse("Table.java", JAVA);
    let (head, last) = (find(&program, "if (key"), find(&program, "return"));
    let sorts: Vec<_> = program.in_scope(head).into_iter().map(|it| (it.text, it.sort)).collect();
    assert!(
        sorts.contains(&("key".into(), Sort::Text))
            && sorts.contains(&("cells".into(), Sort::Array))
    );
    assert!(
        program.in_scope(find(&program, "int index")).iter().all(|it| !it.text.contains("index"))
    );
    assert!(program.predicates(last).contains(&["cells == null".into(), "cells != null".into()]));

    let text = |change: Option<Change>| {
        let edit = Edit::new(&program, "test", 1.0, change).unwrap();
        String::from_utf8(applied(&program, &edit.into())).unwrap()
    };
    assert_eq!(
        Site::new(&program, head).condition().map(|it| it.text()),
        Some("key.startsWith(\"a\")")
    );
    let narrowed = text(program.change_condition(head, Join::And, "row > 0 || last == 1"));
    assert!(narrowed.contains("if (key.startsWith(\"a\") && (row > 0 || last == 1)) {"));
    assert!(
        text(program.run_only_if(head, "row > 0")).contains("if (row > 0) {\n            if (key")
    );
    assert!(
        program.run_only_if(last, "row > 0").is_none()
            && Site::new(&program, last).condition().is_none()
    );
}

#[test]
fn traces_and_names_raise_suspicion() {
    let body = "(int n) {\n    n++;\n    return n;\n}\n";
    let source =
        ["other", "outer", "inner", "parse_row"].map(|name| format!("int {name}{body}")).concat();
    let program = parse("src/f.c", source);
    let lines = |tests: &[&str], failure: &str| {
        let mut ranked: Vec<_> = program.statements().map(|id| (id, 0.2)).collect();
        Clues::new(&program, tests, failure).weigh(&program, &mut ranked);
        assert!(ranked.iter().all(|(_, suspicion)| *suspicion > 0.0 && *suspicion <= 1.0));
        Vec::from_iter(ranked.iter().map(|(id, _)| program.location(*id).line))
    };
    for failure in [
        "    #0 0x1 in memcpy lib.c:11\n    #1 0x2 in inner ../src/f.c:11:5\n    #2 0x3 in outer /p/src/f.c:7",
        "Error\n\tat a.B.inner(f.c:11)\n\tat a.B.outer(f.c:7)",
        "  File \"/p/src/f.c\", line 7, in outer\n    call()\n  File \"/p/src/f.c\", line 11",
    ] {
        assert_eq!(lines(&[], failure)[..4], [11, 7, 10, 6], "{failure}");
    }
    assert_eq!(
        lines(&[], "    #0 0x1 in memcpy (libc+0x1)\n    #1 0x2 in inner (a.out+0x2)")[..2],
        [10, 11]
    );
    assert_eq!(
        lines(&["t.c::testParseRow[other]"], "other/f.c:2 \u{0} f.c: f.c:99999999999999999999")
            [..3],
        [14, 15, 2]
    );
}

#[test]
fn the_test_that_a_statement_lacks_comes_early() {
    let program = parse("Table.java", JAVA);
    let mut queue = EditQueue::new(vec![(find(&program, "return"), 1.0)]);
    let clues = Clues::new(&program, &["t"], "java.lang.ArrayIndexOutOfBoundsException");
    let operators = clues.inform(operators::all());
    let mut first = std::iter::from_fn(|| queue.next(&program, &operators)).take(15);
    assert!(first.any(|(edit, _)| program.describe(&edit).contains("index >= cells.length")));

    let best_guard = |failure| {
        let operators = Clues::new(&program, &["t"], failure).inform(operators::all());
        let mut queue = EditQueue::new(vec![(find(&program, "return"), 1.0)]);
        let mut edits = std::iter::from_fn(|| queue.next(&program, &operators));
        program.describe(&edits.find(|(edit, _)| edit.operator() == "leave").unwrap().0)
    };
    assert!(best_guard("java.lang.NullPointerException").contains("cells == null"));
    assert!(!best_guard("java.lang.ArrayIndexOutOfBoundsException").contains("null"));
}

#[test]
fn new_text_keeps_the_meaning_of_what_stands_around_it() {
    let c = "int f(int a, int b, int c)\n{\n    c /= 2;\n    a = a * b;\n    c = c - a * b;\n    return -c;\n}\n";
    let both = ["a * b;\n    c = c - a * b", "a + b;\n    c = c - a + b"];
    check(
        "f.c",
        c,
        &[
            ["!wrap", "-c;", "--c;"],
            ["!constant", "/= 2", "/= 0"],
            ["!everywhere", both[0], both[1]],
        ],
    );

    let rust = "fn f(left: String, right: String, n: Option<u8>, a: bool, b: bool) {\n    show(&left);\n    \
        if a && let Some(m) = n {\n        show(m);\n    }\n}\n";
    check("f.rs", rust, &[["variable", "&left", "&right"], ["!extend", "if a &&", "if a || b &&"]]);
}

#[test]
fn a_divisor_in_parentheses_is_the_first_thing_to_guard() {
    let program = parse("f.c", "int f(int sum, int n, int *p)\n{\n    return sum / (n - 1);\n}\n");
    assert!(program.predicates(find(&program, "return sum / (n - 1);"))[0][0].starts_with('n'));
}
