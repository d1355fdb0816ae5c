//! Instrumented JavaScript: tracepoints, iteration counters and switches, in the syntax of ES5.
//!
//! Other files are checked against the types that TypeScript infers from this one. So to that
//! compiler every variant gives `never`, and control never comes out of one.

use std::ops::Range;

use super::Dialect;
use crate::language::mechanism::{Switching, Unfit, Writer, support_suffix, tests_before};
use crate::runtime::{Board, FileSwitches, Switch};
use crate::syntax::{Counter, Order, ParsedFile, Role, Splices, Statement, text};

/// The function that gives the board.
fn board_in(file: ParsedFile<'_>) -> String {
    format!("apr${}", support_suffix(file.source))
}

impl Switching for Dialect {
    fn tracepoint(&self, file: ParsedFile<'_>, index: usize, _: bool) -> Vec<u8> {
        let end = if file.outline.statements[index].pinned { ',' } else { ';' };
        format!("{}().hit({}){end} ", board_in(file), Board::hit_offset(file.id(index))).into()
    }

    /// A pinned statement is the value of an arrow.
    fn enclosure(&self, statement: &Statement) -> Option<[&'static str; 2]> {
        statement.pinned.then_some(["(", ")"])
    }

    fn count(&self, file: ParsedFile<'_>, counter: Counter) -> String {
        let call = format!("{}().count()", board_in(file));
        if counter.standalone { format!(" {call}; ") } else { format!(" if ({call}) {{}} else ") }
    }

    fn vet(
        &self,
        file: ParsedFile<'_>,
        statement: &Statement,
        expression: Option<&Range<usize>>,
        text: &[u8],
    ) -> Result<(), Unfit> {
        self.vet_variant(file, statement, expression, text)
    }

    /// A switch is a balanced tree of `if` or `?`, because a `switch` would catch a variant's `break`.
    fn switch(&self, out: &mut Writer<'_>, switch: &Switch, role: Option<&Role>) {
        let board = board_in(out.file);
        let choice = format!("{board}().choices[{}]", switch.offset / 2);
        let never = format!("{board}$never()");
        let [open, middle, close] = match role {
            None if self.has_types => {
                [format!("; if (!{choice}) {{ "), " } else {".into(), format!("\n{never}; }} ")]
            }
            None => [format!("; if (!{choice}) {{ "), " } else {".into(), "\n} ".into()],
            // Only through `&&` and `||` does the original go on narrowing types.
            Some(Role::Condition) if self.has_types => [
                format!("((!{choice} || ({never}, false)) && ("),
                format!(") || !!{choice} && ({never}, true) && ("),
                "\n))".into(),
            ],
            Some(_) if self.has_types => {
                [format!("(!{choice} ? ("), ") : (".into(), "\n) as never)".into()]
            }
            Some(_) => [format!("(!{choice} ? ("), ") : (".into(), "\n))".into()],
        };
        out.text(open);
        out.original();
        out.text(middle);
        for (number, variant) in (1..).zip(&switch.variants) {
            let is_last = number == switch.variants.len();
            let test = |middle| match role {
                None => format!("if ({choice} <= {middle}) "),
                Some(_) => format!("{choice} <= {middle} ? "),
            };
            let tests = String::from_iter(tests_before(number, switch.variants.len()).map(test));
            let (before, after) = match role {
                None => ("{ ", if is_last { " }" } else { " } else" }),
                Some(_) => ("(", if is_last { ")" } else { ") :" }),
            };
            let untyped = role.is_none().then(|| self.returning_never(out.file, &variant.text));
            out.variant(tests + before, untyped.flatten().as_ref().unwrap_or(&variant.text), after);
        }
        out.text(close);
    }

    fn support(&self, file: ParsedFile<'_>, board: &Board, _: &FileSwitches) -> String {
        let path = board.escaped_path(|byte| format!("\\x{byte:02x}"));
        let never = if self.has_types { "function @NAME@$never(): never {}\n" } else { "" };
        let support =
            [include_str!("runtime.js.in"), never].concat().replace("@NAME@", &board_in(file));
        board.fill(&support, &path)
    }

    /// V8 does not optimise a function that is much larger.
    fn max_function_bytes(&self) -> usize {
        100_000
    }
}

impl Dialect {
    /// The statements, with each `return` made to add nothing to its function's inferred type.
    fn returning_never(&self, file: ParsedFile<'_>, code: &[u8]) -> Option<Vec<u8>> {
        let returns = self.has_types && text::mentions(code, "return");
        let tree = returns.then(|| self.tree_of(&file.source.path, code))??;
        let mut splices = Splices::default();
        for jump in tree.root().outermost("return_statement") {
            match jump.named().next() {
                Some(value) => {
                    splices.insert(value.start(), Order::Opening, "(");
                    splices.insert(value.end(), Order::closing(0), ") as never");
                }
                None => {
                    splices.insert(jump.start() + "return".len(), Order::Body, " void 0 as never")
                }
            }
        }
        Some(splices.apply(code))
    }
}
