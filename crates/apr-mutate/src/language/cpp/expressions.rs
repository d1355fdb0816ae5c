//! The outline of C++'s expressions and declarations: which parts a switch may enclose, and what
//! each variant must have in common with the original there.

use super::declarators::declarators;
use super::statements::lambda;
use super::terms::values_in;
use crate::language::c::names::Walk;
use crate::language::c::tokens::{Token, has, outside_brackets};
use crate::language::parse::{LOCAL, Node};
use crate::syntax::{Expression, Role};

/// Where the value of a constant may be needed by the compiler.
const COMPILE_TIME: &str = "template_argument_list array_declarator static_assert_declaration \
    lambda_expression enumerator bitfield_clause";

pub fn declaration<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let tokens = walk.state.file.tokens_in(node.span());
    let locals = declarators(tokens);
    for value in values_in(node) {
        let own = locals.iter().rfind(|(name, _)| name.start < value.start());
        let own = own.filter(|(name, its_type)| {
            let is_constant =
                has(its_type, "const") && is_needed_as_constant(walk, name, node, value);
            !is_constant && !has(its_type, "static thread_local constexpr constinit [")
        });
        if value.is("argument_list initializer_list") {
            arguments(walk, value, own.is_some());
            continue;
        }
        let role = own.map(|(name, its_type)| {
            let outer = Vec::from_iter(outside_brackets(its_type).map(|(_, token)| *token));
            match () {
                () if has(&outer, "& decltype") => Role::Bound,
                () if has(&outer, "auto") => Role::Copied,
                () => Role::Initialiser(name.start..name.end()),
            }
        });
        expression(walk, value, role);
    }
    walk.declare_locals(locals, node.start() + 1..walk.scope_end);
}

/// Whether a `const` variable may have a constant value, and later code may rely on that.
fn is_needed_as_constant<'t>(
    walk: &Walk<'t>,
    name: &Token<'t>,
    node: Node<'t>,
    value: Node<'t>,
) -> bool {
    let is_use = |it: &Node<'_>| it.start() >= node.end() && it.text() == name.text;
    let needs_constant = |outer: Node<'_>| {
        outer.is(COMPILE_TIME)
            || outer.field_name() == "value" && outer.parent().is("case_statement")
            || outer.is("declaration") && is_const(outer)
            || outer.field_name() == "condition" && outer.parent().find("constexpr").is_some()
    };
    let is_of_object = |it: Node<'t>| {
        it.is("field_expression") && walk.binding(LOCAL, it.field_text("argument")).is_some()
    };
    let mut uses = node.parent().descendants().filter(is_use);
    !value.descendants().any(is_of_object)
        && uses.any(|it| {
            let mut around = it.ancestors().take_while(|outer| outer.start() >= node.end());
            needs_constant(it) || around.any(needs_constant)
        })
}

fn is_const(declaration: Node<'_>) -> bool {
    declaration.named().any(|it| it.is("type_qualifier") && it.text().starts_with(b"const"))
}

/// The arguments of a constructor, or the elements of a list. Their types choose among overloads.
pub fn arguments<'t>(walk: &mut Walk<'t>, listed: Node<'t>, may_switch: bool) {
    for argument in listed.named() {
        expression(walk, argument, may_switch.then_some(Role::Value));
    }
}

pub fn expression<'t>(walk: &mut Walk<'t>, node: Node<'t>, role: Option<Role>) {
    if node.is("condition_clause init_statement") {
        return header(walk, node);
    }
    let is_whole = |span| walk.state.file.directives_in(span).is_empty();
    let mut binaries = walk.binaries(node, |binary, operands| {
        let is_text =
            operands.iter().any(|it| it.is("string_literal") && it.text().ends_with(b"\""));
        binary.only = match binary.operator {
            _ if is_stream(operands[0].parent()) => Some(""),
            "+" | "+=" if is_text => Some(""),
            operator => walk.suitable_operators(operator, operands),
        };
    });
    binaries.retain(|binary| is_whole(binary.left.span.start..binary.right.span.end));
    // A branch of an `#if` that was not read may lie between the parentheses of a condition.
    let is_condition = node.parent().is("parenthesized_expression condition_clause");
    let role = role.filter(|_| is_whole(if is_condition { node.parent() } else { node }.span()));
    walk.add_expression(None, binaries);

    // A copy of a lambda would lack the switches inside it, so the parts beside one get their own.
    let mut pending = vec![(node, role)];
    while let Some((part, role)) = pending.pop() {
        let has_lambda = part.descendants().any(|it| it.kind() == "lambda_expression");
        if part.kind() == "lambda_expression" {
            lambda(walk, part);
        } else if part.is("initializer_list") || has_lambda && !is_call_of_macro(part) {
            let inner = Vec::from_iter(part.named()).into_iter().rev();
            pending.extend(inner.map(|it| (it, role.as_ref().map(|_| role_beside_lambda(it)))));
        } else {
            let role = role.filter(|role| can_stand_alone(part, role));
            walk.add_expression(
                role.map(|role| Expression { span: part.span(), role }),
                Vec::new(),
            );
        }
    }
}

/// What an `if`, a `while` or a `switch` has between its parentheses.
fn header<'t>(walk: &mut Walk<'t>, clause: Node<'t>) {
    let statement = clause.parent();
    walk.scope_end = statement.end();
    for part in clause.named() {
        let part = if part.is("init_statement") { part.inner() } else { part };
        match part.kind() {
            "declaration" => declaration(walk, part),
            "expression_statement" => expression(walk, part.inner(), Some(Role::Effect)),
            _ if part.field_name() != "value" || statement.find("constexpr").is_some() => {
                expression(walk, part, None);
            }
            _ if statement.is("switch_statement") => expression(walk, part, Some(Role::Value)),
            _ => expression(walk, part, Some(Role::Condition)),
        }
    }
}

fn role_beside_lambda(part: Node<'_>) -> Role {
    let is_test = matches!(part.parent().field_text("operator"), b"&&" | b"||" | b"!");
    if is_test || part.field_name() == "condition" { Role::Condition } else { Role::Value }
}

/// Whether it has a type and a value of its own, which it keeps as a branch of `?:`.
fn can_stand_alone(part: Node<'_>, role: &Role) -> bool {
    let may_be_null = matches!(part.text(), b"0" | b"NULL");
    let is_no_value = matches!(part.field_name(), "function" | "field" | "type")
        || part.is("parameter_pack_expansion initializer_pair argument_list expression_statement");
    match role {
        Role::Statement => true,
        Role::Value => !is_no_value && !may_be_null,
        _ => !is_no_value,
    }
}

fn is_call_of_macro(node: Node<'_>) -> bool {
    let name = node.field_text("function");
    name == b"assert" || !name.is_empty() && !name.iter().any(u8::is_ascii_lowercase)
}

/// Whether it is a `<<` or a `>>` that seems to write or read: its value is dropped, or a text is
/// among its operands.
pub fn is_stream(node: Node<'_>) -> bool {
    let is_shift = |it: &Node<'_>| {
        it.kind() == "binary_expression" && matches!(it.field_text("operator"), b"<<" | b">>")
    };
    if !is_shift(&node) {
        return false;
    }
    let whole = node.ancestors().take_while(is_shift).last().unwrap_or(node);
    let mut chain = std::iter::successors(Some(whole), |it| it.field("left").filter(is_shift));
    whole.parent().is("expression_statement")
        || chain.any(|it| it.field("right").is_some_and(|it| it.is("string_literal")))
}
