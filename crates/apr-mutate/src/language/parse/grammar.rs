//! The table in which a language says what the nodes of its tree-sitter grammar are.
//! A language imports all of this module, which has every name that such a table needs.

pub(crate) use std::sync::OnceLock;

use super::{Node, TermReader};
pub(crate) use crate::language::operators::Precedence;
pub(crate) use crate::syntax::outline::Kind;
pub(crate) use crate::syntax::terms::Form;
use crate::syntax::{Need, Use, text};

/// Lists of node kinds are separated by spaces.
pub struct Grammar {
    pub language: fn() -> tree_sitter::Language,
    /// They add to [`COMMON_RULES`], and override them.
    pub rules: &'static [Rule],
    /// The kinds of node at whose end the variables declared inside go out of scope.
    pub scopes: &'static str,
    /// The kinds of node in which a statement has no operators of its own to exchange.
    pub no_exchanges: &'static str,
    pub precedence: &'static Precedence,
    /// Outside a condition, `!` may be applied to an integer.
    pub negates_bits: bool,
    /// The compiler checks that functions return and that variables have values.
    pub checks_flow: bool,
    /// What code needs to jump with a keyword and a label, which may be empty.
    pub jump_need: fn(&str, &[u8]) -> Need,
    /// Reports what a node declares, before the terms inside it are read.
    pub declare: for<'t> fn(&mut TermReader<'t>, Node<'t>),
    /// Filled on first use.
    pub index: OnceLock<Index>,
}

/// A grammar's kinds and fields, by tree-sitter's ids.
pub struct Index {
    pub(super) kinds: Vec<NodeKind>,
    pub(super) fields: Vec<String>,
}

pub(super) struct NodeKind {
    pub name: String,
    pub is_named: bool,
    pub is_scope: bool,
    pub rule: &'static Rule,
}

impl Grammar {
    /// The last of the kinds is `ERROR`.
    pub(super) fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let language = (self.language)();
            let kind = |id: u16| {
                let name = language.node_kind_for_id(id).unwrap_or_default().to_owned();
                let is_named = language.node_kind_is_named(id);
                let is_in = |list| is_named && text::is_one_of(name.as_bytes(), list);
                let rule = self.rules.iter().chain(COMMON_RULES).find(|rule| is_in(rule.kinds));
                let (rule, is_scope) = (rule.unwrap_or(&NO_RULE), is_in(self.scopes));
                NodeKind { name, is_named, is_scope, rule }
            };
            let field = |id| language.field_name_for_id(id).unwrap_or_default().to_owned();
            Index {
                kinds: (0..language.node_kind_count() as u16).chain([u16::MAX]).map(kind).collect(),
                fields: (0..=language.field_count() as u16).map(field).collect(),
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Construct {
    /// An expression that can be edited as a whole.
    Term(Form),
    /// A statement that only its language can walk.
    Statement(Kind),
    Block,
    /// It has the fields `condition`, `consequence` and perhaps `alternative`.
    If,
    /// It has the field `body`.
    Loop,
    /// `break` or `continue`, perhaps with an identifier as its label.
    LoopJump,
    /// It only wraps its children, and each is to its parent what it is itself.
    List,
    Other,
}

/// What a child is to its parent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Used(Use),
    /// It holds no code that runs.
    Skip,
    Name,
    Callee,
    Arguments,
    /// A condition, with the parentheses that its statement requires.
    Header,
    /// It makes the message of an error.
    Message,
    /// A part of a string, in which only the expression of a field is code.
    Fields,
}

pub use Part::{Arguments, Callee, Fields, Header, Message, Name, Skip};
pub const VALUE: Part = Part::Used(Use::Value);
pub const CONDITION: Part = Part::Used(Use::Condition);
pub const TARGET: Part = Part::Used(Use::Target);
pub const RECEIVER: Part = Part::Used(Use::Receiver);
pub const INDEX: Part = Part::Used(Use::Index);
pub const BOUND: Part = Part::Used(Use::Bound);
pub const OPERAND: Part = Part::Used(Use::Operand);
pub const ITERATED: Part = Part::Used(Use::Iterated);
pub const RETURNED: Part = Part::Used(Use::Returned);
pub const CAUGHT: Part = Part::Used(Use::Caught);
pub const DROPPED: Part = Part::Used(Use::Dropped);

/// Each key is a field, a position among the named children, or `*`. Other children are values.
pub type Parts = &'static [(&'static str, Part)];

pub const NO_PARTS: Parts = &[("*", Skip)];
pub const ONLY_BODY: Parts = &[("body", VALUE), ("*", Skip)];
pub const ONLY_VALUE: Parts = &[("value", VALUE), ("*", Skip)];

pub struct Rule {
    kinds: &'static str,
    pub(super) construct: Construct,
    pub(super) parts: Parts,
}

pub const fn rule(kinds: &'static str, construct: Construct, parts: Parts) -> Rule {
    Rule { kinds, construct, parts }
}

pub const fn term(kinds: &'static str, form: Form, parts: Parts) -> Rule {
    rule(kinds, Construct::Term(form), parts)
}

pub const fn statement(kinds: &'static str, kind: Kind, parts: Parts) -> Rule {
    rule(kinds, Construct::Statement(kind), parts)
}

/// Nodes that are neither terms nor statements, but may hold some.
pub const fn other(kinds: &'static str, parts: Parts) -> Rule {
    rule(kinds, Construct::Other, parts)
}

static NO_RULE: Rule = other("", &[]);
const FOR_HEADER: Parts =
    &[("condition", CONDITION), ("init", DROPPED), ("initializer", DROPPED), ("update", DROPPED)];

/// The nodes that most tree-sitter grammars name alike.
pub static COMMON_RULES: &[Rule] = &[
    term("identifier", Form::Name, NO_PARTS),
    term("string_literal", Form::Text, NO_PARTS),
    term("true false", Form::Truth, NO_PARTS),
    term("call_expression", Form::Call, &[("function", Callee), ("arguments", Arguments)]),
    term("binary_expression", Form::Binary, &[("*", OPERAND)]),
    term("unary_expression", Form::Prefix, &[("*", OPERAND)]),
    term("cast_expression", Form::Cast, &[("type", Name)]),
    term("parenthesized_expression", Form::Group, &[]),
    term("assignment_expression", Form::Assign, &[("left", TARGET)]),
    term("update_expression", Form::Assign, &[("*", TARGET)]),
    statement("expression_statement", Kind::Simple, &[("*", DROPPED)]),
    statement("assert_statement", Kind::Simple, &[("0", CONDITION), ("*", Message)]),
    statement("return_statement", Kind::Jump, &[("*", RETURNED)]),
    rule("block", Construct::Block, &[]),
    rule("if_statement", Construct::If, &[("condition", Header)]),
    rule("while_statement do_statement", Construct::Loop, &[("condition", Header)]),
    rule("for_statement", Construct::Loop, FOR_HEADER),
    rule("break_statement continue_statement", Construct::LoopJump, NO_PARTS),
];
