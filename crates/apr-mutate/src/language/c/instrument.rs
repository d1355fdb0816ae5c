//! Instrumented C: tracepoints, iteration counters and switches.

use std::collections::BTreeSet;

use crate::language::mechanism::{Switching, Writer, write};
use crate::runtime::{Board, FIRST_VIRTUAL_LINE, FileSwitches, MAX_VARIANT_LINES, Switch};
use crate::syntax::{BlockForm, Counter, ParsedFile, Role, Splices, Statement, text};

/// Each file's variants have a band of line numbers, to tell files with the same name apart.
const BANDS: usize = 2000;

/// The optimiser reports these after inlining, at places that being a system header does not cover.
/// The first two keep a compiler quiet about those that it does not know.
const LATE_WARNINGS: &str = "pragmas unknown-warning-option uninitialized maybe-uninitialized \
    array-bounds stringop-overflow stringop-overread stringop-truncation format-overflow \
    format-truncation nonnull null-dereference restrict use-after-free dangling-pointer \
    free-nonheap-object return-local-addr return-type implicit-fallthrough infinite-recursion \
    clobbered inline";

/// In a file with this many variants, optimising takes far longer than the tests will run.
const MANY_VARIANTS: usize = 100;
/// Before version 12, gcc would also drop flags that change the code's meaning, such as `-fwrapv`.
const OPTIMISE_LITTLE: &str = "#if defined __OPTIMIZE__ && __GNUC__ >= 12 && !defined __clang__\n\
    #pragma GCC optimize(\"Og\")\n#endif\n";

pub struct Switches;

impl Switching for Switches {
    fn needs_braces(&self, statement: &Statement, _: &BlockForm, has_switch: bool) -> bool {
        statement.may_be_body && has_switch
    }

    fn tracepoint(&self, file: ParsedFile<'_>, index: usize, is_braced: bool) -> Vec<u8> {
        let hit = format!("APR_HIT_({})", Board::hit_offset(file.id(index)));
        // The first form needs nothing at the statement's end, wherever `#if` has put that.
        let is_prefix = file.outline.statements[index].may_be_body && !is_braced;
        if is_prefix { format!("if ({hit}, 0) {{}} else ") } else { format!("{hit}; ") }.into()
    }

    fn count(&self, _: ParsedFile<'_>, counter: Counter) -> String {
        if counter.standalone { " apr_count_(); " } else { " if (apr_count_()) {} else " }.into()
    }

    fn switch(&self, out: &mut Writer<'_>, switch: &Switch, role: Option<&Role>) {
        let (at, variants) = (switch.offset, (1..).zip(&switch.variants));
        let Some(role) = role else {
            // Each variant is reached by `goto`, because a `switch` around it would catch its `break`.
            out.text(format!(" if (APR_ON_({at})) {{ switch (APR_CHOICE_({at})) {{"));
            variants
                .clone()
                .for_each(|(n, _)| out.text(format!("\ncase {n}: goto apr_{at}_{n}_;")));
            out.text(" }");
            for (n, variant) in variants {
                let head = format!("#line {}\nif (0) {{ apr_{at}_{n}_: {{ ", variant.lines.start);
                out.variant(head, &variant.text, " } }");
            }
            let [open, close] = if out.has_original() { [" } else { ", " }"] } else { [" }", ""] };
            out.text(open);
            out.original();
            return out.text(close);
        };
        // All arms get one type, so that no variant changes how another is converted.
        let convert = match role {
            Role::Condition => b"!!(".to_vec(),
            Role::Initialiser(name) => {
                [b"(__typeof__(", &out.file.source.bytes[name.clone()], b"))("].concat()
            }
            Role::Effect | Role::Statement => b"(void)(".to_vec(),
            _ => b"(".to_vec(),
        };
        out.text(format!("(APR_ON_({at}) ? ("));
        for (n, variant) in variants {
            let is_last = n == switch.variants.len();
            let test = if is_last { String::new() } else { format!("APR_CHOICE_({at}) == {n} ? ") };
            let head =
                [format!("#line {}\n{test}", variant.lines.start).as_bytes(), &convert].concat();
            out.variant(head, &variant.text, if is_last { ")) : " } else { ") : " });
        }
        out.text(convert);
        out.original();
        out.text("))");
    }

    fn support(&self, _: ParsedFile<'_>, board: &Board, switches: &FileSwitches) -> String {
        let variants: usize = switches.by_place.values().map(|it| it.variants.len()).sum();
        let ignore = |warning| format!("#pragma GCC diagnostic ignored \"-W{warning}\"\n");
        String::from_iter(LATE_WARNINGS.split(' ').map(ignore))
            + if variants >= MANY_VARIANTS { OPTIMISE_LITTLE } else { "" }
            + &board.fill(include_str!("runtime.h"), &board.path_in_octal())
    }

    fn instrument(
        &self,
        file: ParsedFile<'_>,
        board: &Board,
        switches: &mut FileSwitches,
    ) -> Vec<u8> {
        instrument(self, file, board, switches, |_| {})
    }
}

/// `#line` gives each variant line numbers of its own, and the original code keeps its numbers.
/// `add` makes any further splices.
pub fn instrument(
    language: &dyn Switching,
    file: ParsedFile<'_>,
    board: &Board,
    switches: &mut FileSwitches,
    add: impl FnOnce(&mut Splices),
) -> Vec<u8> {
    let mut line = FIRST_VIRTUAL_LINE + file.number % BANDS * MAX_VARIANT_LINES;
    for variant in switches.by_place.values_mut().flat_map(|switch| &mut switch.variants) {
        variant.lines = line..line + text::count_lines(&variant.text);
        line = variant.lines.end;
    }
    let Writer { mut splices, variants, .. } = write(language, file, board, switches);
    add(&mut splices);
    let (source, mut lines) = (&file.source.bytes, text::LineCounter::new(&file.source.bytes));
    for (at, order) in BTreeSet::from_iter(variants.values().flatten().map(|it| it.0)) {
        splices.insert(at, order, format!("\n#line {}\n", lines.line_at(at)));
    }

    // A system header gets no warnings, and only an included file can be one: so the file
    // includes itself.
    let name = file.source.path.file_name().unwrap_or_default().as_encoded_bytes();
    let is_quotable = !name.iter().any(|byte| matches!(byte, b'"' | b'\n' | b'\r'));
    let itself = if is_quotable { [b"\"", name, b"\""].concat() } else { b"__FILE__".to_vec() };
    let support = language.support(file, board, switches);
    let head = format!("\n#else\n#pragma GCC system_header\n{support}#line 1\n");
    let body = &splices.apply(source)[text::content_start(source)..];
    // `-MMD` does not list what a system header includes, so this file changes when those do.
    let end = format!("\n\n#endif /* {:016x} */\n", switches.included);
    [b"#if __INCLUDE_LEVEL__ == 0\n#include ", &itself[..], head.as_bytes(), body, end.as_bytes()]
        .concat()
}
