//! Finding the code of a failing test in its file.

use std::path::Path;

use super::traces::Frame;
use crate::site::strings_in;
use crate::syntax::{SourceFile, readable, text};

/// How many tests are read, and how many lines of each.
const MAX_TESTS: usize = 4;
const MAX_LINES: usize = 60;
/// How many lines after the one that failed may belong to its statement.
const LINES_AFTER: usize = 3;

/// Whether the tests' names, or their failure, point to a file.
pub fn may_hold_tests(path: &Path, tests: &[impl AsRef<str>], failure: &str) -> bool {
    let [stem, name] =
        [path.file_stem(), path.file_name()].map(|it| it.unwrap_or_default().to_string_lossy());
    tests.iter().take(MAX_TESTS).any(|it| text::mentions(it.as_ref().as_bytes(), &stem))
        || failure.contains(&*name)
}

/// The lines of the first few tests, each from where it failed backwards.
pub(super) fn code_of_tests(files: &[SourceFile], tests: &[String], failure: &str) -> String {
    let (frames, mut code) =
        (Vec::from_iter(failure.lines().filter_map(Frame::read)), String::new());
    for file in files {
        let source = readable(&file.bytes);
        let lines = Vec::from_iter(source.lines());
        let failed =
            Vec::from_iter(frames.iter().filter_map(|it| it.line_in(&file.path)?.checked_sub(1)));
        for test in tests.iter().take(MAX_TESTS) {
            let Some(function) = function_of(test, &lines, &failed) else { continue };
            let at = failed.iter().find(|it| function.contains(it));
            let (before, after) = match at {
                Some(&at) => {
                    (&lines[function.start..at], &lines[at..function.end.min(at + 1 + LINES_AFTER)])
                }
                None => (&[][..], &lines[function]),
            };
            code.extend(
                after.iter().chain(before.iter().rev()).take(MAX_LINES).flat_map(|it| [it, "\n"]),
            );
        }
    }
    code
}

/// The lines of the function that a test's name ends in, with its decorators, or of the call that is
/// given the end of that name as a title. Of several, it is one that failed.
fn function_of(test: &str, lines: &[&str], failed: &[usize]) -> Option<std::ops::Range<usize>> {
    let plain = test.split(['[', '(']).next()?.as_bytes();
    let name = str::from_utf8(text::words(plain).last()?).ok()?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    // A definition has a word before its name, and a call has none or a sign.
    let defines = |line: &str| {
        let before = line.split_once(&format!(" {name}(")).map_or("", |it| it.0);
        before.ends_with(char::is_alphanumeric) && !line.ends_with(';')
    };
    let extent = |head: usize| {
        let is_past = |line: &&str| {
            indent(line) <= indent(lines[head])
                && !line.trim_start().starts_with([')', '{'])
                && !line.trim().is_empty()
        };
        let is_beside =
            |line: &&&str| !line.trim().is_empty() && indent(line) >= indent(lines[head]);
        let above = head - lines[..head].iter().rev().take_while(is_beside).count();
        let start =
            (above..head).find(|&at| lines[at].trim_start().starts_with('@')).unwrap_or(head);
        start..head + 1 + lines[head + 1..].iter().take_while(|it| !is_past(it)).count()
    };
    let has_title = |line: &str| {
        let title = line
            .split_once('(')
            .filter(|it| it.1.starts_with(['"', '\'']))
            .and_then(|it| strings_in(it.1).next());
        let rest = title.filter(|it| !it.is_empty()).and_then(|it| test.strip_suffix(it));
        rest.is_some_and(|it| !it.ends_with(char::is_alphanumeric))
            && line.trim_end().ends_with('{')
    };
    let is_head = |line: &str| line.contains(name) && defines(line) || has_title(line);
    let heads = (0..lines.len()).filter(|&at| is_head(lines[at]));
    heads.map(extent).min_by_key(|function| !failed.iter().any(|at| function.contains(at)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_read_from_where_it_failed() {
        let source = "class A:\n    def test_x(self):\n        other()\n\nclass B:\n    @mark(7)\n    \
                      def test_x(self):\n        a = 1\n        assert a == 2\n\n    def test_y(self):\n        b()\n";
        let (files, tests) =
            ([SourceFile::new("t/test_m.py", source)], ["t/test_m.py::B::test_x[7]".into()]);
        let code = code_of_tests(&files, &tests, "  File \"/p/t/test_m.py\", line 9");
        let lines = Vec::from_iter(code.lines().map(str::trim).filter(|it| !it.is_empty()));
        assert_eq!(lines, ["assert a == 2", "a = 1", "def test_x(self):", "@mark(7)"]);

        let source = "class T {\n  @Test\n  void sums()\n  {\n    check(3);\n  }\n  void other() { no(); }\n}\n";
        let code = code_of_tests(&[SourceFile::new("T.java", source)], &["p.T#sums()".into()], "");
        assert!(code.contains("check(3)") && !code.contains("no()"), "{code}");
    }
}
