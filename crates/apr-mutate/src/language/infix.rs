//! The binary operators that C, Java and Rust have in common.

use super::{Family, Precedence, family};

/// As in C and Java.
pub(super) static PRECEDENCE: Precedence = Precedence(&[
    &["+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", ">>>="],
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>", ">>>"],
    &["+", "-"],
    &["*", "/", "%"],
]);

pub(super) static FAMILIES: &[Family] = &[
    family(0.95, &["<", "<="]),
    family(0.95, &[">", ">="]),
    family(0.8, &["==", "!="]),
    family(0.8, &["&&", "||"]),
    family(0.8, &["+", "-"]),
    family(0.8, &["+=", "-="]),
    family(0.7, &["<", ">"]),
    family(0.7, &["<=", ">="]),
    family(0.7, &["<<", ">>"]),
    family(0.7, &["<<=", ">>="]),
    family(0.7, &["&", "|", "^"]),
    family(0.7, &["&=", "|=", "^="]),
    family(0.6, &["<", "<=", ">", ">=", "==", "!="]),
    family(0.5, &["+", "-", "*", "/", "%"]),
    family(0.5, &["+=", "-=", "*=", "/=", "%="]),
];

/// What is known of an operand's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Unknown,
    Text,
    /// It has no order: a truth value, a variant or an object.
    Unordered,
}

/// The operators that could take this one's place between such operands, if not all of its family.
pub(super) fn sensible_operators(
    operator: &str,
    left: Class,
    right: Class,
) -> Option<&'static str> {
    match operator {
        "+" | "+=" if left == Class::Text || right == Class::Text => Some(""),
        "==" | "!=" if left != Class::Unknown || right != Class::Unknown => Some("== !="),
        _ => None,
    }
}
