//! Ruling out exchanges of operators that the operands' types would not allow.

use tree_sitter::Node;

use super::declarations::Class;

/// `class_of` gives the class of a local variable, or of a number, from its text.
pub(super) fn sensible_operators(
    operator: &str,
    left: Node<'_>,
    right: Node<'_>,
    class_of: impl Fn(Node<'_>) -> Class,
) -> Option<&'static str> {
    if left.kind() == "null" || right.kind() == "null" {
        return Some("== !=");
    }
    let is_arithmetic = matches!(operator, "+" | "-" | "*" | "/" | "+=" | "-=" | "*=" | "/=");
    match (class(left, &class_of), class(right, &class_of)) {
        _ if !is_arithmetic => None,
        (_, Class::Pointer) => Some(""),
        (Class::Pointer, _) => Some("+ - += -="),
        (Class::Real, _) | (_, Class::Real) => Some("+ - * / += -= *= /="),
        _ => None,
    }
}

fn class(mut node: Node<'_>, class_of: impl Fn(Node<'_>) -> Class) -> Class {
    // The leftmost operand decides, within a bound that keeps long sums linear.
    for _ in 0..8 {
        let inner = match node.kind() {
            "parenthesized_expression" => node.named_child(0),
            "binary_expression" if node.child(1).is_some_and(|operator| operator.kind() == "+") => {
                node.child(0)
            }
            "pointer_expression"
                if node.child(0).is_some_and(|operator| operator.kind() == "&") =>
            {
                return Class::Pointer;
            }
            "cast_expression" => {
                let target = node.child_by_field_name("type");
                return match target.and_then(|target| target.child_by_field_name("declarator")) {
                    Some(_) => Class::Pointer,
                    None => target.map_or(Class::Other, class_of),
                };
            }
            _ => None,
        };
        let Some(inner) = inner else { break };
        node = inner;
    }
    class_of(node)
}
