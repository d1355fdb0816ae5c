//! The outline of statements.

use std::ops::Range;

use super::grammar::{CLASSES, FUNCTIONS, VARIABLES, is_import};
use super::items::{Place, State, Walk};
use crate::language::parse::{Construct, End, Hooks, Member, Node, Sequence, Target};
use crate::syntax::{BlockForm, Kind, Need, text};

impl<'t> Hooks<'t, Place<'t>> for State {
    fn block(walk: &mut Walk<'t>, node: Node<'t>) -> End {
        walk.with_bindings(|walk| {
            walk.hoist(node.named(), node.span());
            walk.block_of(node, node.named().collect())
        })
    }

    fn member(walk: &mut Walk<'t>, node: Node<'t>, sequence: &mut Sequence<'t>) {
        if is_inline_test(node) {
            walk.outline.tests.push(node.span());
        } else if node.has_error() || !only_defines(node) {
            return walk.statement(node, sequence);
        } else {
            walk.owner = None;
            walk.scan(node);
        }
        walk.skip_member(sequence);
    }

    fn open(walk: &mut Walk<'t>, node: Node<'t>, sequence: &mut Sequence<'t>) -> Member {
        // Compilers put the initialisers of fields after that call, and find it only where it is.
        let calls_base =
            node.is("expression_statement") && node.inner().field_text("function") == b"super";
        let kind = if calls_base { Some(Kind::Declaration) } else { node.statement_kind() };
        walk.begin(sequence, span_of(node), kind.filter(|_| sequence.is_sound(node)))
    }

    fn parts(walk: &mut Walk<'t>, node: Node<'t>, member: &Member) -> End {
        if node.statement_kind() == Some(Kind::Compound) && walk.declares_for_others(&member.span) {
            walk.update_owner(|statement| statement.essential = true);
        }
        let label = node.parent().field("label").map(Node::text);
        match node.construct() {
            Construct::LoopJump => drop(walk.jump(node, node.field("label"))),
            Construct::Loop => {
                let head = node.field("initializer").unwrap_or(node);
                walk.with_bindings(|walk| {
                    walk.hoist([head].into_iter(), node.span());
                    walk.structure(node, label)
                });
            }
            Construct::If | Construct::Block => drop(walk.structure(node, None)),
            _ if node.is("switch_statement") => walk.switch(node),
            _ if node.is("try_statement") => walk.try_statement(node),
            _ if node.is("labeled_statement") => walk.nested(|walk| walk.labelled(node, member)),
            Construct::Statement(_) => walk.simple(node, member.span.clone()),
            _ => walk.scan(node),
        }
        walk.falls_through()
    }

    fn header_part(walk: &mut Walk<'t>, part: Node<'t>, _: Node<'t>) {
        part.parent().field("left").into_iter().for_each(|target| walk.target_of_loop(target));
        match part.kind() {
            "empty_statement" => {}
            _ if part.is(VARIABLES) => walk.inside(part),
            _ => walk.expression(part),
        }
    }
}

impl<'t> Walk<'t> {
    fn labelled(&mut self, node: Node<'t>, member: &Member) {
        let Some(inner) = node.field("body") else { return };
        // A copy may not lie inside a statement with the same label.
        let label = node.field("label").map(Node::text);
        let taken = Need::new("label", label.unwrap_or_default());
        self.need(taken.hidden(), 0);
        self.grants.grant(taken, inner.span());
        if inner.construct() == Construct::Loop {
            State::parts(self, inner, member);
        } else {
            self.owner = self.owner.filter(|_| inner.statement_kind() == Some(Kind::Compound));
            self.breakable(Target::new(label, node, inner), |walk| {
                State::parts(walk, inner, member)
            });
        }
    }

    fn switch(&mut self, node: Node<'t>) {
        let (Some(subject), Some(body)) = (node.field("value"), node.field("body")) else { return };
        self.expression(subject.inner());
        self.with_bindings(|walk| {
            walk.hoist(body.named().flat_map(|case| case.fields("body")), body.span());
            walk.breakable(Target::new(None, node, body), |walk| {
                for case in body.named() {
                    case.fields("value").for_each(|value| walk.expression(value));
                    let code = case.fields("body").collect();
                    walk.nested(|walk| walk.members(code, BlockForm::MayBeEmpty, body.end()));
                }
                walk.falls_through()
            })
        });
    }

    fn try_statement(&mut self, node: Node<'t>) {
        for part in node.named() {
            self.with_bindings(|walk| {
                walk.hoist(part.is("catch_clause").then_some(part).into_iter(), part.span());
                walk.block(part.field("body").unwrap_or(part))
            });
        }
    }
}

/// A statement's text. In code without semicolons, one that opens a line guards the statement
/// after it, and so belongs to that, though the parser gives it to the one before.
pub(super) fn span_of(node: Node<'_>) -> Range<usize> {
    let before =
        node.previous().map(last_token).filter(|it| is_guard(*it) && it.end() == node.start());
    let last = last_token(node);
    let end = last.previous().filter(|_| is_guard(last)).map_or(last, last_token).end();
    before.map_or(node.start(), Node::start)..end
}

fn last_token(node: Node<'_>) -> Node<'_> {
    std::iter::successors(Some(node), |it| it.children().last()).last().unwrap_or(node)
}

/// Whether it is a semicolon on a later line than the statement that it ends.
pub(super) fn is_guard(token: Node<'_>) -> bool {
    let (statement, start) = (token.parent().text(), token.parent().start());
    let gap = |before: Node<'_>| &statement[before.end() - start..token.start() - start];
    token.kind() == ";" && token.previous().is_some_and(|it| gap(it).contains(&b'\n'))
}

/// Whether a member of a block does no more than import, or define functions, classes or types.
/// A directive such as `'use strict'` counts too, and so does a block of its own.
fn only_defines(member: Node<'_>) -> bool {
    let is_code = |value: Node<'_>| value.is(FUNCTIONS) || value.is(CLASSES);
    let is_module = |value: Node<'_>| is_import(value.field("object").unwrap_or(value));
    let node = member.field("declaration").unwrap_or(member);
    let is_outermost = member.parent().is("program");
    match (node.kind(), node.inner()) {
        ("export_statement", _) => node.field("value").is_none_or(is_code),
        ("expression_statement", only) if only.is("assignment_expression") => {
            is_outermost && only.field("right").is_some_and(|it| is_code(it) || is_module(it))
        }
        ("expression_statement", only) => only.is("string internal_module"),
        // It guards the next statement.
        ("empty_statement", _) => member.parent().is("program statement_block"),
        _ if node.is(VARIABLES) => {
            let defines =
                |it: Node<'_>| it.field("value").is_some_and(|it| is_code(it) || is_module(it));
            is_outermost && node.named().all(defines)
        }
        _ => node.statement_kind().is_none(),
    }
}

/// Vitest runs the tests that a source file has under this condition.
fn is_inline_test(node: Node<'_>) -> bool {
    node.is("if_statement") && text::contains(node.field_text("condition"), b"import.meta.vitest")
}
