//! What operators tell the model about an edit.

use std::ops::Deref;

use crate::syntax::{Digest, Form, Kind, Sort, Use};

/// One fact about an edit, such as that the `distance` of the code that it copies is `3-4` lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature {
    /// What it is about.
    pub kind: &'static str,
    /// One of a few words, or a range of numbers.
    pub value: &'static str,
    pub(super) key: u64,
}

pub(super) fn key(kind: &str, value: &str) -> u64 {
    Digest::of(kind.as_bytes()).bytes(value.as_bytes()).value()
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Features(Vec<Feature>);

impl Features {
    pub fn of(kind: &'static str, value: impl Level) -> Self {
        Self(Vec::with_capacity(8)).with(kind, value)
    }

    pub fn with(mut self, kind: &'static str, value: impl Level) -> Self {
        let value = value.name();
        self.0.push(Feature { kind, value, key: key(kind, value) });
        self
    }

    pub fn and(&self, other: &Self) -> Self {
        Self([&self[..], other].concat())
    }
}

impl Deref for Features {
    type Target = [Feature];

    fn deref(&self) -> &[Feature] {
        &self.0
    }
}

/// Something that can be the value of a feature.
pub(crate) trait Level {
    fn name(self) -> &'static str;
}

impl Level for &'static str {
    fn name(self) -> &'static str {
        self
    }
}

impl Level for bool {
    fn name(self) -> &'static str {
        if self { "yes" } else { "no" }
    }
}

/// A count, by its power of two.
impl Level for usize {
    fn name(self) -> &'static str {
        const NAMES: [&str; 10] =
            ["0", "1", "2", "3-4", "5-8", "9-16", "17-32", "33-64", "65-128", "129 or more"];
        NAMES[if self == 0 { 0 } else { self.min(256).next_power_of_two().ilog2() as usize + 1 }]
    }
}

/// A share, to the nearest fifth.
impl Level for f64 {
    fn name(self) -> &'static str {
        ["0%", "20%", "40%", "60%", "80%", "100%"][(self.clamp(0.0, 1.0) * 5.0).round() as usize]
    }
}

/// Names each variant as the source does.
macro_rules! named_variants {
    ($($name:ident: $($variant:ident)*;)*) => {$(
        impl Level for $name {
            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($variant),)*
                }
            }
        }
    )*};
}

named_variants! {
    Form: Number Text Character Truth Null Name Member Call Index Slice Binary Not Prefix Cast Group
        Choice Assign Keyword Collection Closure Other;
    Use: Value Condition Target Receiver Argument Index Bound Operand Iterated Returned Dropped Caught;
    Sort: Unknown Truth Integer Real Character Text Array Collection Optional Reference Object;
    Kind: Simple Jump Compound Branch Declaration Placeholder;
}
