//! Instrumented Java: tracepoints, iteration counters and switches, all within source level 8.

use crate::language::mechanism::{Switching, Writer, support_suffix, tests_before};
use crate::runtime::{Board, FileSwitches, Switch};
use crate::syntax::{Counter, ParsedFile, Role, SourceFile};

pub(super) struct Switches;

pub(super) fn support_class(file: &SourceFile) -> String {
    format!("Apr${}", support_suffix(file))
}

impl Switching for Switches {
    fn tracepoint(&self, file: ParsedFile<'_>, index: usize, _: bool) -> Vec<u8> {
        format!(" {}.hit({}); ", support_class(file.source), Board::hit_offset(file.id(index)))
            .into()
    }

    /// Neither form changes whether the body can complete.
    fn count(&self, file: ParsedFile<'_>, counter: Counter) -> String {
        let call = format!("{}.count()", support_class(file.source));
        if counter.standalone {
            format!(" {call}; ")
        } else {
            format!(" if ({call}) throw null; else ")
        }
    }

    /// A switch is a balanced tree of `if` or `?`, because a `switch` would catch a variant's `break`.
    fn switch(&self, out: &mut Writer<'_>, switch: &Switch, role: Option<&Role>) {
        let class = support_class(out.file.source);
        let choice = format!("{class}.choice({})", switch.offset);
        let ([test, then], [open, close], otherwise) = match role {
            None => (["if (", ") "], ["{ ", " }"], " else"),
            Some(_) => (["", " ? "], ["(", ")"], " :"),
        };
        out.text(match role {
            None => " ".to_owned(),
            Some(Role::Effect) => format!("{class}.drop("),
            Some(_) => "(".to_owned(),
        });
        out.text(format!("{test}{choice} == 0{then}{open}"));
        out.original();
        for (number, variant) in (1..).zip(&switch.variants) {
            let middles = tests_before(number, switch.variants.len());
            let tests =
                String::from_iter(middles.map(|it| format!("{test}{choice} <= {it}{then}")));
            out.text([close, otherwise].concat());
            out.variant(tests + open, &variant.text, "");
        }
        out.text([close, if role.is_some() { "\n)" } else { "\n" }].concat());
    }

    fn support(&self, file: ParsedFile<'_>, board: &Board, _: &FileSwitches) -> String {
        let support = board.fill(include_str!("runtime.java.in"), &board.path_in_octal());
        support.replace("@NAME@", &support_class(file.source))
    }

    /// A method's bytecode must stay under 64 KB, and a byte of source seldom makes more than one.
    fn max_function_bytes(&self) -> usize {
        64_000
    }
}
