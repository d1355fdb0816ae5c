//! Instrumented C++. It differs from C where a switch could change a type, a reference or a constant.

use super::tokens::lex;
use crate::language::c::instrument as c;
use crate::language::mechanism::{Switching, Writer};
use crate::runtime::{Board, FileSwitches, Switch};
use crate::syntax::{BlockForm, Counter, Order, ParsedFile, Role, Statement, readable};

pub struct Switches;

impl Switching for Switches {
    fn needs_braces(&self, statement: &Statement, block: &BlockForm, has_switch: bool) -> bool {
        c::Switches.needs_braces(statement, block, has_switch)
    }

    fn tracepoint(&self, file: ParsedFile<'_>, index: usize, is_braced: bool) -> Vec<u8> {
        match file.outline.traced_at.get(&index) {
            None if is_const(file, index) => {
                [b"APR_SINCE_14_(", &c::Switches.tracepoint(file, index, is_braced)[..], b") "]
                    .concat()
            }
            None => c::Switches.tracepoint(file, index, is_braced),
            Some(_) if file.outline.statements[index].comes_first => Vec::new(),
            Some(_) => format!("APR_SINCE_14_({};) ", hit(file, index)).into(),
        }
    }

    fn count(&self, file: ParsedFile<'_>, counter: Counter) -> String {
        c::Switches.count(file, counter)
    }

    fn switch(&self, out: &mut Writer<'_>, switch: &Switch, role: Option<&Role>) {
        match role {
            None => statement_switch(out, switch),
            Some(role) => expression_switch(out, switch, role),
        }
    }

    fn support(&self, file: ParsedFile<'_>, board: &Board, switches: &FileSwitches) -> String {
        c::Switches.support(file, board, switches) + include_str!("runtime.h")
    }

    fn instrument(
        &self,
        file: ParsedFile<'_>,
        board: &Board,
        switches: &mut FileSwitches,
    ) -> Vec<u8> {
        let moved = file.outline.traced_at.iter().filter(|(_, at)| switches.may_change(**at));
        let mut moved = Vec::from_iter(moved.map(|(&index, &at)| (index, at)));
        moved.sort_unstable();
        c::instrument(self, file, board, switches, |splices| {
            for (index, at) in moved {
                let (statement, hit) = (&file.outline.statements[index], hit(file, index));
                let text = match is_const(file, index) {
                    false => format!(" {hit}; "),
                    true if statement.comes_first => format!(" APR_SINCE_14_({hit};) "),
                    true => format!(" APR_BEFORE_14_({hit},) "),
                };
                splices.insert(at, Order::Between, text);
            }
        })
    }
}

/// Whether the statement is in a function that may have to be a constant one of C++11.
fn is_const(file: ParsedFile<'_>, index: usize) -> bool {
    let function = file.outline.function_of(&file.outline.statements[index]);
    function.is_some_and(|it| file.outline.functions[it].is_const)
}

fn hit(file: ParsedFile<'_>, index: usize) -> String {
    format!("APR_HIT_({})", Board::hit_offset(file.id(index)))
}

/// A `constexpr` function can have no `goto`. The original comes first, so that it settles a result
/// that is deduced, and a variant gets the error.
fn statement_switch(out: &mut Writer<'_>, switch: &Switch) {
    let (at, outline) = (switch.offset, out.file.outline);
    let is_const = switch.function.is_some_and(|it| outline.functions[it].is_const);
    // Otherwise the error would be at the function, and name no variant.
    let standard = if is_const { "APR_NEEDS_14_ " } else { "" };
    out.text(format!(" if (!APR_ON_({at})) {{ "));
    out.original();
    out.text(" } else {");
    for (n, variant) in (1..).zip(&switch.variants) {
        let line = variant.lines.start;
        out.variant(
            format!("#line {line}\nif (APR_CHOICE_({at}) == {n}) {{ {standard}"),
            &variant.text,
            " }",
        );
    }
    out.text(" }");
}

/// All branches of the `?:` get one type. Each is converted where the code would convert it anyway,
/// and elsewhere the compiler refuses a variant of another type than the original.
fn expression_switch(out: &mut Writer<'_>, switch: &Switch, role: &Role) {
    let (at, source) = (switch.offset, &out.file.source.bytes);
    let original = on_one_line(&source[out.original_span()]);
    let alike = |how| format!("apr_same_<{how}<decltype(({original}))>::type, {how}<decltype((");
    let ((open, close), check): ((String, _), _) = match role {
        Role::Condition => (("((".into(), ") ? true : false)"), None),
        Role::Effect | Role::Statement => (("(void)(".into(), ")"), None),
        // A cast alone would also allow what only a cast does.
        Role::Initialiser(name) => {
            let its_type = format!("decltype({})", readable(&source[name.clone()]));
            let check = (format!("sizeof(apr_takes_<{its_type}>(("), ")))");
            ((format!("static_cast<{its_type}>("), ")"), Some(check))
        }
        Role::Copied => (("(".into(), ")"), Some((alike("apr_copied_"), "))>::type>::value"))),
        Role::Bound => (("(".into(), ")"), Some((alike("apr_bound_"), "))>::type>::value"))),
        _ => (("(".into(), ")"), Some((alike("apr_passed_"), "))>::type>::value"))),
    };
    out.text(format!("(APR_ON_({at}) ? ("));
    for (n, variant) in (1..).zip(&switch.variants) {
        let line = format!("#line {}\n", variant.lines.start);
        let mut head = format!("{line}APR_CHOICE_({at}) == {n}").into_bytes();
        if let Some((before, after)) = &check {
            head.extend([b" && ", before.as_bytes(), &variant.text, after.as_bytes()].concat());
            head.extend(format!("\n{line}").bytes());
        }
        head.extend(format!(" ? {open}").bytes());
        out.variant(head, &variant.text, &format!("{close} :"));
    }
    out.text(format!(" {open}{original}{close}) : {open}"));
    out.original();
    out.text(format!("{close})"));
}

/// Without comments and line ends, but for those in a raw string.
fn on_one_line(code: &[u8]) -> String {
    let (mut line, mut end) = (Vec::new(), 0);
    for token in lex(code) {
        line.extend((token.start > end).then_some(b' '));
        line.extend(token.text);
        end = token.end();
    }
    readable(&line)
}
