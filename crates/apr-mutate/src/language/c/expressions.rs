//! The outline of C's expressions: where their operators are, and how their values are used.

use super::declarations::declarators;
use super::names::Walk;
use super::tokens::has;
use crate::language::parse::{LOCAL, Node};
use crate::syntax::{Expression, Role, Sort, text};

impl<'t> Walk<'t> {
    pub fn declaration(&mut self, node: Node<'t>) {
        let tokens = self.state.file.tokens_in(node.span());
        let locals = declarators(tokens);
        self.declare_locals(locals.clone(), node.start() + 1..self.scope_end);
        let is_constant = has(tokens, "static constexpr __auto_type");
        for declarator in node.named().filter(|part| part.kind() == "init_declarator") {
            let Some(value) = declarator.field("value") else { continue };
            let is_scalar = !value.is("initializer_list string_literal concatenated_string");
            let own =
                locals.get(locals.partition_point(|(name, _)| name.start < declarator.start()));
            let role = own.map(|(name, _)| Role::Initialiser(name.start..name.end()));
            self.expression(value, role.filter(|_| is_scalar && !is_constant));
        }
    }

    /// With no `role`, the expression's operators can be exchanged but not behind a switch.
    pub fn expression(&mut self, node: Node<'t>, role: Option<Role>) {
        let is_whole = |span| self.state.file.directives_in(span).is_empty();
        let mut binaries = self.binaries(node, |binary, operands| {
            binary.only = self.suitable_operators(binary.operator, operands);
        });
        binaries.retain(|binary| is_whole(binary.left.span.start..binary.right.span.end));
        // A condition takes all the text between its parentheses, since a directive may lie there.
        let span = match node.parent() {
            parent if parent.is("parenthesized_expression") => parent.start() + 1..parent.end() - 1,
            _ => node.span(),
        };
        let role = role.filter(|_| is_whole(span.clone()));
        self.add_expression(role.map(|role| Expression { span, role }), binaries);
    }

    /// The only operators that could replace this one, if its operands' types rule some out.
    pub fn suitable_operators(
        &self,
        operator: &str,
        operands: [Node<'t>; 2],
    ) -> Option<&'static str> {
        match operands.map(|operand| self.sort_of(operand, 8)) {
            _ if operands.iter().any(|operand| operand.kind() == "null") => Some("== !="),
            _ if !text::is_one_of(operator.as_bytes(), "+ - * / += -= *= /=") => None,
            [_, Sort::Reference] => Some(""),
            [Sort::Reference, _] => Some("+ - += -="),
            [Sort::Real, _] | [_, Sort::Real] => Some("+ - * / += -= *= /="),
            _ => None,
        }
    }

    /// The leftmost operand decides, within a `depth` that keeps long sums linear.
    fn sort_of(&self, node: Node<'t>, depth: usize) -> Sort {
        let (name, operator) = (node.text(), node.field_text("operator"));
        match (node.kind(), node.named().next()) {
            ("parenthesized_expression", Some(inner)) if depth > 0 => {
                self.sort_of(inner, depth - 1)
            }
            ("binary_expression", Some(left)) if depth > 0 && operator == b"+" => {
                self.sort_of(left, depth - 1)
            }
            ("pointer_expression", _) if operator == b"&" => Sort::Reference,
            ("cast_expression", Some(to)) if to.field("declarator").is_some() => Sort::Reference,
            ("cast_expression", Some(to)) if matches!(to.text(), b"float" | b"double") => {
                Sort::Real
            }
            ("number_literal", _) if matches!(name, [b'0'..=b'9', ..]) && name.contains(&b'.') => {
                Sort::Real
            }
            ("identifier", _) => {
                self.binding(LOCAL, name).map_or(Sort::Unknown, |local| local.sort)
            }
            _ => Sort::Unknown,
        }
    }
}
