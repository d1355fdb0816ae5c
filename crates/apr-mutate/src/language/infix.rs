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
