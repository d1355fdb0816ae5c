//! The expressions of a file as *terms*, with their variables and types. Every language fills the
//! same model. A file's terms are unpacked only once an operator asks about one of its statements.

use std::ops::Range;
use std::sync::OnceLock;

use super::{Declaration, Map, Set, TokenCounts, Type};

/// Stands in [`FileTerms::text`] for each byte that is not UTF-8. No new code may hold it.
pub(crate) const UNREADABLE: char = '\x1a';

/// Longer terms are neither compared with others nor copied.
pub(crate) const MAX_TERM_BYTES: usize = 80;

/// The kind of expression that a term is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// A number literal.
    Number,
    /// A string literal.
    Text,
    /// A character literal.
    Character,
    /// The literal for true or false.
    Truth,
    /// The literal for null.
    Null,
    /// A variable, a constant or a path.
    Name,
    /// A field of an object.
    Member,
    /// A call of a function, a method, a constructor or a macro.
    Call,
    /// An element or a slice of a collection.
    Index,
    /// The bounds of a slice or a range.
    Slice,
    /// An operator between two operands.
    Binary,
    /// A logical negation.
    Not,
    /// Any other operator before its operand.
    Prefix,
    /// A conversion to a named type.
    Cast,
    /// Parentheses.
    Group,
    /// A conditional expression.
    Choice,
    /// It changes a variable: `=`, `+=` or `++`.
    Assign,
    /// A value with a name, as an argument or in a struct.
    Keyword,
    /// A list, a tuple or a map, written out.
    Collection,
    /// A lambda or a closure.
    Closure,
    /// Anything else. It has no parts.
    Other,
}

impl Form {
    /// Whether it is a number, a string, a character, a truth value or null.
    pub fn is_literal(self) -> bool {
        matches!(self, Self::Number | Self::Text | Self::Character | Self::Truth | Self::Null)
    }
}

/// What is done with a term's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Use {
    /// It is stored, or used in a way not listed here.
    Value,
    /// It is tested for truth.
    Condition,
    /// It is assigned, or lent to be changed.
    Target,
    /// A member or an element of it is taken, or a method of it called.
    Receiver,
    /// It is passed to a call.
    Argument,
    /// It chooses an element.
    Index,
    /// It is one end of a slice or a range.
    Bound,
    /// An operator works on it.
    Operand,
    /// A loop goes over it.
    Iterated,
    /// It is the function's result.
    Returned,
    /// Nothing: it is evaluated for its effect.
    Dropped,
    /// It names the exceptions that a handler takes.
    Caught,
}

/// An expression, in the one form that all languages share.
#[derive(Debug)]
pub struct Term {
    /// The bytes that it takes up in its file.
    pub span: Range<usize>,
    /// The kind of expression that it is.
    pub form: Form,
    /// What is done with its value.
    pub role: Use,
    /// What the syntax shows of its type. The program infers this.
    pub ty: Type,
    /// Its operator, such as `<=` or `+=`, or nothing.
    pub operator: &'static str,
    /// It only makes the message of an error.
    pub is_message: bool,
    /// Where its [name](crate::site::TermRef::name) is.
    pub(crate) name: Range<usize>,
    pub(crate) parent: Option<usize>,
    pub(crate) parts: Vec<usize>,
    /// The function or closure that it is in, among the declarations.
    pub(crate) routine: Option<usize>,
    /// The local variable that it names. The program looks this up.
    pub(crate) variable: Option<usize>,
}

/// A parameter or a local variable.
#[derive(Clone, Default)]
pub(crate) struct Variable {
    pub name: String,
    /// Its type as it is spelt, or nothing.
    pub declared: String,
    /// The expression that it starts as or, if it `iterates`, takes its values from.
    pub value: Option<Range<usize>>,
    pub iterates: bool,
    /// Which of the several results of `value`, or of each turn of the loop, it gets.
    pub position: Option<usize>,
    pub visible: Range<usize>,
    pub is_parameter: bool,
    pub is_constant: bool,
    pub points_to_constant: bool,
    /// The program derives this.
    pub ty: Type,
}

#[derive(Default)]
pub(crate) struct FileTerms {
    /// The file, at its own offsets.
    pub text: String,
    /// In source order, each before those inside it.
    pub all: Vec<Term>,
    pub variables: Vec<Variable>,
    pub by_name: Map<String, Vec<usize>>,
    pub declarations: Vec<Declaration>,

    // The program derives the rest.
    /// For each statement its own terms, and the statement around it.
    pub own: Vec<Vec<usize>>,
    pub parents: Vec<Option<usize>>,
    /// By `identity`, one bit for each way in which a function uses an expression.
    pub usage: Map<u64, u64>,
    /// By `owner_key`, the first use of each member, callee or path.
    pub members_by_owner: Map<u64, Vec<usize>>,
    /// One level of indentation.
    pub indent: String,
    pub braces_have_own_lines: bool,
    /// For each statement, a hash that like statements share. An operator fills it when it needs it.
    pub skeletons: OnceLock<Vec<u64>>,
    pub token_counts: OnceLock<TokenCounts>,
    pub type_spellings: OnceLock<Vec<(String, String)>>,
    /// The names of the members that the file assigns.
    pub assigned: Set<String>,
}

/// The text at the same offsets, with [`UNREADABLE`] for each byte that is not UTF-8.
pub(crate) fn readable(source: &[u8]) -> String {
    let mut text = String::with_capacity(source.len());
    for chunk in source.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|_| UNREADABLE));
    }
    text
}

impl FileTerms {
    pub fn slice(&self, span: &Range<usize>) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }

    /// The variable that a name stands for at an offset.
    pub fn variable(&self, name: &str, at: usize) -> Option<usize> {
        let named = self.by_name.get(name)?;
        let declared = named.partition_point(|&one| self.variables[one].visible.start <= at);
        // Only the latest declarations are searched, which keeps a much reused name cheap.
        let mut latest = named[..declared].iter().rev().take(64).copied();
        latest.find(|&one| self.variables[one].visible.contains(&at))
    }
}

/// The binary operators of all the languages, loosest first.
pub(crate) const OPERATORS: &[&str] = &[
    "??",
    "or",
    "||",
    "and",
    "&&",
    "is not",
    "not in",
    "is",
    "in",
    "instanceof",
    "===",
    "!==",
    "==",
    "!=",
    "<=",
    ">=",
    "<",
    ">",
    "|",
    "^",
    "&",
    "<<",
    ">>",
    ">>>",
    "+",
    "-",
    "*",
    "/",
    "//",
    "%",
    "@",
    "**",
];

const OPPOSITES: &[[&str; 2]] =
    &[["==", "!="], ["===", "!=="], ["<", ">="], [">", "<="], ["is", "is not"], ["in", "not in"]];

/// The comparison that holds where this one does not.
pub(crate) fn opposite(operator: &str) -> Option<&'static str> {
    let pair = OPPOSITES.iter().find(|pair| pair.contains(&operator))?;
    Some(pair[usize::from(pair[0] == operator)])
}

pub(crate) fn is_comparison(operator: &str) -> bool {
    opposite(operator).is_some()
}

pub(crate) fn is_logical(operator: &str) -> bool {
    matches!(operator, "and" | "or" | "&&" | "||")
}
