//! The outline of expressions: the names that they use, their operators, and where switches may sit.

use std::ops::Range;

use super::grammar::{CLASSES, FUNCTIONS, NOT_CODE, bound_names, is_import};
use super::items::{RECEIVED, Walk, is_lone_result, keyword_need, private_need};
use crate::language::parse::{LOCAL, Node, read_need};
use crate::syntax::{Binary, Expression, Role, text};

/// Each variant is a copy of what its switch encloses, so a larger expression has them on its parts.
const MAX_SWITCHED_BYTES: usize = 1500;
/// Each child of these is evaluated for its value alone.
const TAKE_VALUES: &str = "arguments array spread_element template_substitution jsx_expression \
    await_expression yield_expression return_statement throw_statement binary_expression \
    ternary_expression";

impl<'t> Walk<'t> {
    /// Walks a statement that has no body.
    pub(super) fn simple(&mut self, node: Node<'t>, span: Range<usize>) {
        self.scan(node);
        let is_whole = self.owner_mut().is_some_and(|it| !it.essential) && self.can_enclose(&span);
        if is_whole {
            self.add_expression(Some(Expression { span, role: Role::Statement }), Vec::new());
        }
        self.add_operators(node, |part| !is_whole && is_value(part));
    }

    /// Walks an expression that is evaluated for its value or its effect.
    pub(super) fn expression(&mut self, node: Node<'t>) {
        self.scan(node);
        self.add_operators(node, |part| part == node || is_value(part));
    }

    /// Walks a part of a statement that is no expression, but holds some.
    pub(super) fn inside(&mut self, node: Node<'t>) {
        self.scan(node);
        self.add_operators(node, is_value);
    }

    pub(super) fn target_of_loop(&mut self, target: Node<'t>) {
        if target.parent().find("var").is_some() {
            self.need(self.var_need(), self.place.function.start());
        }
        if target.parent().field("kind").is_none() {
            self.assign(target);
        }
        if target.parent().find("await").is_some() {
            self.need(keyword_need("await"), self.place.function.start());
        }
        self.scan(target);
    }

    fn can_enclose(&self, span: &Range<usize>) -> bool {
        span.len() <= MAX_SWITCHED_BYTES && self.allows_switch(span)
    }

    /// Gives the owner the operators in `root`, and switches on the largest parts that `may_switch`.
    fn add_operators(&mut self, root: Node<'t>, may_switch: impl Fn(Node<'t>) -> bool) {
        let binaries = self.binaries(root, narrow);
        self.add_expression(None, binaries);
        root.visit(|node| {
            let is_target = node.field_name() == "left"
                && node.parent().kind().ends_with("assignment_expression");
            let is_apart =
                node.is("statement_block class_body") || node != root && is_lone_result(node);
            if is_target || is_apart || !node.is_named() || node.is(NOT_CODE) || is_import(node) {
                return false;
            }
            let is_switchable = may_switch(node)
                && self.can_enclose(&node.span())
                && !(self.state.has_types && takes_type_from_form(node));
            if is_switchable {
                let is_test =
                    node.parent().field_name() == "condition" || node.field_name() == "condition";
                let role = if is_test { Role::Condition } else { Role::Value };
                self.add_expression(Some(Expression { span: node.span(), role }), Vec::new());
            }
            !is_switchable
        });
    }

    /// Notes what some code needs, and walks the statements inside it.
    pub(super) fn scan(&mut self, root: Node<'t>) {
        let function = self.place.function.start();
        root.walk((), |node, (), parts| match node.kind() {
            "statement_block" => {
                parts.clear();
                self.block(node);
            }
            _ if node.is(FUNCTIONS) || node.is("class_static_block") => {
                parts.clear();
                self.function(node);
            }
            _ if node.is(CLASSES) => {
                parts.clear();
                self.class(node);
            }
            "ERROR" | "with_statement" => {
                parts.clear();
                self.forbid_copies();
                self.forbid_switches(node.start());
            }
            _ if node.is(NOT_CODE) => parts.clear(),
            "identifier" | "this" | "super"
                if RECEIVED.iter().any(|it| it.as_bytes() == node.text()) =>
            {
                let need = keyword_need(str::from_utf8(node.text()).unwrap_or_default());
                let receiver = self.place.receiver.span();
                self.need(need, receiver.start);
                self.offer(need, receiver.start + 1..receiver.end);
            }
            "identifier" | "shorthand_property_identifier" => self.name(node.text()),
            "private_property_identifier" => self.need(private_need(node.text()), 0),
            "assignment_expression" | "augmented_assignment_expression" | "update_expression" => {
                parts.first().into_iter().for_each(|&target| self.assign(target));
            }
            "variable_declaration" => self.need(self.var_need(), function),
            "return_statement" => self.need(keyword_need("return"), function),
            "await_expression" => self.need(keyword_need("await"), function),
            "yield_expression" => self.need(keyword_need("yield"), function),
            "jsx_element" | "jsx_self_closing_element" => {
                self.need_external(keyword_need("jsx"), 0..usize::MAX);
            }
            "template_string" | "string" if node.text().contains(&b'\n') => {
                self.outline.verbatim.push(node.span());
            }
            _ => {}
        });
    }

    fn name(&mut self, name: &'t [u8]) {
        let Some(binding) = self.binding(LOCAL, name) else {
            // It is a global wherever no variable hides it.
            return self.need(read_need(name).hidden(), 0);
        };
        // A function may use what is declared after it, since it runs later.
        let (read, function) = (binding.read(), self.place.function.span());
        if binding.visible.start > function.end {
            self.offer(read, function);
        }
        self.read(LOCAL, name);
    }

    fn assign(&mut self, target: Node<'t>) {
        if target.is("identifier array_pattern object_pattern") {
            let is_own =
                |name: &Node<'_>| !name.parent().is("member_expression subscript_expression");
            for name in bound_names(target).into_iter().filter(is_own) {
                self.write(LOCAL, name.text());
            }
        }
    }
}

/// Whether parentheses and a choice around a node leave its meaning as it is. They do not around a
/// callee, which would lose its `this`, nor around the start of an optional chain.
fn is_value(node: Node<'_>) -> bool {
    let parent = node.parent();
    !node.is("spread_element private_property_identifier super import")
        && match node.field_name() {
            "object" => !text::contains(node.text(), b"?."),
            "value" => !parent.is("pair_pattern"),
            "right" | "index" => true,
            "body" => parent.is("arrow_function"),
            _ => parent.is(TAKE_VALUES),
        }
}

/// Whether a variable's type would change if its first value were written in any other way.
fn takes_type_from_form(value: Node<'_>) -> bool {
    value.parent().is("variable_declarator")
        && value.parent().field("type").is_none()
        && (value.text() == b"[]"
            || value.is("call_expression") && value.text().starts_with(b"Symbol"))
}

/// Rules out the operators that nobody would write between these operands.
fn narrow(binary: &mut Binary, operands: [Node<'_>; 2]) {
    let has = |kinds| operands.iter().any(|it| it.is(kinds));
    binary.only = match binary.operator {
        "+" | "+=" if has("string template_string") => Some(""),
        "==" | "!=" | "===" | "!==" if has("string null undefined true false") => {
            Some("== != === !==")
        }
        "<" | "<=" | ">" | ">=" => Some("< <= > >= === !=="),
        _ => None,
    };
}
