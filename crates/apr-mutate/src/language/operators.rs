//! Binary operators: how they group, and which are exchanged for which.

use crate::syntax::{Side, Sort};

pub(super) const COMPARISONS: &[&str] = &["==", "!=", "<", "<=", ">", ">="];

/// Binary operators by level, loosest first. Those of one level are separated by commas.
pub(crate) struct Precedence(pub &'static [&'static str]);

impl Precedence {
    pub fn level(&self, operator: &str) -> Option<usize> {
        self.0.iter().position(|level| level.split(',').any(|listed| listed == operator))
    }

    pub fn find(&self, token: &'static str) -> Option<&'static str> {
        self.level(token).map(|_| token)
    }

    /// Whether an `inner` expression needs parentheses to be this operand of `outer`.
    /// Assignments, the loosest level, group from the right; the others from the left.
    pub fn regroups(&self, inner: &str, outer: &str, side: Side) -> bool {
        let associative = inner == outer && matches!(inner, "&&" | "||" | "and" | "or");
        let (inner, outer) = (self.level(inner), self.level(outer));
        inner < outer || inner == outer && outer != Some(0) && side == Side::Right && !associative
    }
}

/// As in C and Java.
pub(super) static C_PRECEDENCE: Precedence = Precedence(&[
    "+=,-=,*=,/=,%=,&=,|=,^=,<<=,>>=,>>>=",
    "||",
    "&&",
    "|",
    "^",
    "&",
    "==,!=",
    "<,<=,>,>=",
    "<<,>>,>>>",
    "+,-",
    "*,/,%",
]);

/// Operators that a person may confuse with each other, separated by commas.
pub(crate) type Family = &'static str;

pub(super) static COMMON_FAMILIES: &[Family] = &[
    "<,<=",
    ">,>=",
    "==,!=",
    "&&,||",
    "+,-",
    "+=,-=",
    "<,>",
    "<=,>=",
    "<<,>>",
    "<<=,>>=",
    "&,|,^",
    "&=,|=,^=",
    "<,<=,>,>=,==,!=",
];

/// They come after the common ones in C, Java and Rust.
pub(super) static C_FAMILIES: &[Family] = &["+,-,*,/,%", "+=,-=,*=,/=,%="];

/// The only operators that could replace this one, if its operands rule some out. An operand of a
/// known sort has no order.
pub(super) fn suitable_operators(operator: &str, operands: [Sort; 2]) -> Option<&'static str> {
    match operator {
        "+" | "+=" if operands.contains(&Sort::Text) => Some(""),
        "==" | "!=" if operands != [Sort::Unknown; 2] => Some("== !="),
        _ => None,
    }
}
