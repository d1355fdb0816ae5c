//! Exchanging one binary operator for another.

use super::proposals::{Proposals, operator};
use crate::edit::Change;
use crate::model::Features;
use crate::program::Program;
use crate::site::Site;
use crate::syntax::{Binary, Order, Side, Splices, StatementId, splice::splice, text};

/// A statement with more operators than this is taken for generated data, and the rest are not edited.
const MAX_OPERATORS: usize = 64;

operator! {
    /// Exchanges an arithmetic, bitwise, boolean, comparison or compound assignment operator for another
    /// of its family. The operands stay the same: parentheses are added where they would regroup.
    Exchange("exchange", exchange)
}

fn exchange(site: &Site<'_>, out: &mut Proposals<'_>) {
    for binary in site.statement.binaries.iter().take(MAX_OPERATORS) {
        let mut tried = vec![binary.operator];
        for family in site.language.families.iter().copied().flatten() {
            let members = || family.split(',');
            for new in members().filter(|_| members().any(|it| it == binary.operator)) {
                let suits = binary.only.is_none_or(|only| text::is_one_of(new.as_bytes(), only));
                let is_idle = site.slice(binary.right.span.clone()) == "1"
                    && text::is_one_of(new.trim_end_matches('=').as_bytes(), "* / // % **");
                if suits && !is_idle && !tried.contains(&new) {
                    tried.push(new);
                    let features = Features::of("family", *family)
                        .with("old operator", binary.operator)
                        .with("new operator", new);
                    out.add(features, [change(site.program, site.id, binary, new)]);
                }
            }
        }
    }
}

fn change(program: &Program, id: StatementId, binary: &Binary, new: &'static str) -> Change {
    let needs_parentheses = program.definition(id).needs_parentheses;
    let source = &program.file(id).source.bytes;
    let (mut splices, mut changed) = (Splices::default(), binary.token.clone());
    let mut parenthesise = |start: usize, end: usize| {
        splices.insert(start, Order::Opening, "(");
        splices.insert(end, Order::closing(0), ")");
        changed = changed.start.min(start)..changed.end.max(end);
    };
    for (operand, side) in [(&binary.left, Side::Left), (&binary.right, Side::Right)] {
        if operand.operator.is_some_and(|inner| needs_parentheses(inner, new, side)) {
            parenthesise(operand.span.start, operand.span.end);
        }
    }
    if binary.outer.is_some_and(|(outer, side)| needs_parentheses(new, outer, side)) {
        parenthesise(binary.left.span.start, binary.right.span.end);
    }

    // `a==b` must not become `aisb`, nor `a-*p` open a comment as `a/*p`.
    let is_word = new.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ');
    let padding = |neighbour: Option<&u8>| match neighbour {
        Some(byte) if is_word && !byte.is_ascii_whitespace() || b"+-*&".contains(byte) => " ",
        _ => "",
    };
    let [before, after] =
        [source[..binary.token.start].last(), source.get(binary.token.end)].map(padding);
    splices.replace(binary.token.clone(), format!("{before}{new}{after}"));

    let start = program.span(id).start;
    let part = changed.start - start..changed.end - start;
    Change::Rewrite(id, part, splice(source, changed, splices.sorted()).into())
}
