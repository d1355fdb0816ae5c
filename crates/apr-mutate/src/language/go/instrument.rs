//! Instrumented Go: tracepoints, iteration counters and switches, in the language of Go 1.0.
//!
//! Go has no conditional expression, so a switch on an expression is a closure that is called at
//! once. That must spell its result types. Until they are known the switch is a question instead:
//! code whose error gives them.

use std::ops::Range;

use super::imports::Standard;
use crate::language::mechanism::{Switching, Writer, support_suffix};
use crate::runtime::{Board, FileSwitches, Switch};
use crate::syntax::{BlockForm, Counter, Kind, Order, ParsedFile, Role, Statement};

/// How the name of a variable begins whose type is asked for.
pub(super) const QUESTION: &str = "_aprTypeOf";

/// The amendments that import what the support code needs, and the `spare` packages for variants.
pub(super) fn imports(
    after_clause: usize,
    end: usize,
    spare: &[&Standard],
) -> [(Range<usize>, Box<[u8]>); 2] {
    let mut imports =
        r#"; import (_aprRuntime "runtime"; _aprSystem "syscall"; _aprUnsafe "unsafe")"#.to_owned();
    imports.extend(spare.iter().map(|it| format!("; import \"{}\"", it.path)));
    let uses = String::from_iter(spare.iter().map(|it| format!("\nvar _ = {}", it.member)));
    [(after_clause, imports), (end, uses)].map(|(at, text)| (at..at, text.into_bytes().into()))
}

pub(super) struct Switches;

impl Switching for Switches {
    fn tracepoint(&self, file: ParsedFile<'_>, index: usize, _: bool) -> Vec<u8> {
        format!("_aprHit{}({}); ", support_suffix(file.source), Board::hit_offset(file.id(index)))
            .into()
    }

    fn count(&self, file: ParsedFile<'_>, _: Counter) -> String {
        format!(" _aprCount{}(); ", support_suffix(file.source))
    }

    fn switch(&self, out: &mut Writer<'_>, switch: &Switch, role: Option<&Role>) {
        let choice = format!("_aprChoice{}({})", support_suffix(out.file.source), switch.offset);
        match role {
            None => statement_switch(out, switch, &choice),
            Some(Role::Effect) => closure(out, switch, &choice, "", ["", ""]),
            Some(Role::Condition) => closure(out, switch, &choice, "bool", ["return bool(", ")"]),
            Some(Role::Initialiser(names)) => {
                let commas = out.file.source.bytes[names.clone()].iter().filter(|it| **it == b',');
                value_switch(out, switch, &choice, commas.count() + 1);
            }
            Some(_) => value_switch(out, switch, &choice, 1),
        }
    }

    fn support(&self, file: ParsedFile<'_>, board: &Board, _: &FileSwitches) -> String {
        let support = include_str!("runtime.go.in").replace("@NAME@", &support_suffix(file.source));
        board.fill(&support, &board.path_in_octal())
    }

    fn needs_braces(&self, statement: &Statement, _: &BlockForm, _: bool) -> bool {
        statement.kind == Kind::Branch
    }

    /// The compiler's time grows faster than a function's size.
    fn max_function_bytes(&self) -> usize {
        200_000
    }
}

/// A chain of `if`s, because a `switch` would catch a variant's `break`. It is a terminating
/// statement if all its branches are.
fn statement_switch(out: &mut Writer<'_>, switch: &Switch, choice: &str) {
    let [open, close] = if out.has_original() { ["", "\n}"] } else { [";", "\n};"] };
    out.text(format!("{open} if _aprChosen := {choice}; _aprChosen == 0 {{ "));
    out.original();
    for (number, variant) in (1..).zip(&switch.variants) {
        let is_last = number == switch.variants.len();
        let test = if is_last { String::new() } else { format!("if _aprChosen == {number} ") };
        out.variant(format!("}} else {test}{{ "), &variant.text, "");
    }
    out.text(close);
}

/// The variants come first, so that the line above them has nothing of the original but its types.
fn closure(
    out: &mut Writer<'_>,
    switch: &Switch,
    choice: &str,
    results: &str,
    [open, close]: [&str; 2],
) {
    out.text(format!("func() ({results}) {{ switch {choice} {{"));
    for (number, variant) in (1..).zip(&switch.variants) {
        out.variant(format!("case {number}: {open}"), &variant.text, close);
    }
    out.text(format!("\ndefault: {open}"));
    out.original();
    out.text(format!("{close} }} }}()"));
}

/// A switch on an expression with `count` values, which give variables their types.
fn value_switch(out: &mut Writer<'_>, switch: &Switch, choice: &str, count: usize) {
    let (file, span) = (out.file.source, out.original_span());
    let each = |text: &dyn Fn(usize) -> String| Vec::from_iter((0..count).map(text)).join(", ");
    let question = |n: usize| format!("{QUESTION}{}_{}_{n}", support_suffix(file), span.start);
    let types: Option<Vec<_>> = (0..count).map(|n| out.type_of(&question(n))).collect();
    if let Some(types) = types {
        let (results, values) =
            (each(&|n| format!("_aprResult{n} {}", types[n])), each(&|n| format!("_apr{n}")));
        // Pointers can be compared only if the types are the very same.
        let checks =
            String::from_iter((0..count).map(|n| format!(" && &_apr{n} == &_aprResult{n}")));
        let (open, close) =
            (format!("{values} := "), format!("; _ = false{checks}; return {values}"));
        return closure(out, switch, choice, &results, [&open, &close]);
    }
    let (at, open, close) = match out.owner() {
        Some(statement) => (statement.span.start, "if false {", "}; "),
        None => (file.bytes.len(), "\nfunc _() {", "}"),
    };
    let open = format!("{open} {} := ", each(&question));
    let close = format!("; var _ = []bool{{{}}} {close}", each(&|n| format!("&{}", question(n))));
    out.splices.insert(
        at,
        Order::Opening,
        [open.as_bytes(), &file.bytes[span], close.as_bytes()].concat(),
    );
}
