//! Reading the code that is in no statement: constants, default arguments and the bodies of macros.

use std::ops::Range;

use super::grammar::{Construct, Form, Grammar};
use super::walker::binaries;
use super::{Node, TermReader};
use crate::syntax::{
    Block, BlockForm, Defined, Digest, Kind, Outline, Scope, Statement, Users, readable,
};

/// A longer one is taken for generated data.
pub const MAX_DEFINITION_BYTES: usize = 10_000;

/// A definition that a language has found.
pub struct Found<'t> {
    /// Nothing if it has none, as an argument of a decorator.
    pub name: &'t [u8],
    pub users: Users,
    /// Its code, and a node that holds that.
    pub span: Range<usize>,
    pub node: Node<'t>,
    /// Whether it is an expression that means the same with a switch around it.
    pub is_switchable: bool,
    /// For a macro whose code is all in functions, where the first statement of each starts.
    pub entries: Vec<usize>,
}

impl<'t> Found<'t> {
    pub fn new(name: &'t [u8], users: Users, node: Node<'t>) -> Self {
        Self { name, users, span: node.span(), node, is_switchable: false, entries: Vec::new() }
    }
}

/// Gives an outline its definitions, but for those that are in a test or overlap a statement.
pub fn add_definitions<'t>(
    outline: &mut Outline,
    grammar: &'static Grammar,
    source: &'t [u8],
    mut found: Vec<Found<'t>>,
) {
    let mut taken = Vec::from_iter(outline.statements.iter().map(|it| it.span.clone()));
    taken.extend(outline.tests.iter().cloned());
    taken.sort_by_key(|span| span.start);
    found.sort_by_key(|it| it.span.start);
    let (mut taken, mut taken_until) = (taken.into_iter().peekable(), 0);
    let (mut own, mut reader) = (Outline::default(), TermReader::new(source, grammar));
    for Found { name, users, span, node, is_switchable, entries } in found {
        while let Some(other) = taken.next_if(|other| other.start < span.end) {
            taken_until = taken_until.max(other.end);
        }
        if taken_until > span.start || span.len() > MAX_DEFINITION_BYTES {
            continue;
        }
        (taken_until, own.habits) = (span.end, outline.habits);
        outline.switchable_definitions.extend(is_switchable.then(|| span.clone()));
        let (index, kind) = (own.statements.len(), Kind::Declaration);
        let mut statement =
            Statement { span, kind, scope: index, block: index, ..Statement::default() };
        (statement.pinned, statement.essential) = (true, true);
        node.visit(|inner| {
            let is_binary =
                inner.construct() == Construct::Term(Form::Binary) && !inner.has_error();
            if is_binary {
                statement.binaries.extend(binaries(grammar, inner, |_, _| {}));
            }
            !is_binary
        });
        reader.read(node);
        own.statements.push(statement);
        own.blocks.push(Block { members: 1, form: BlockForm::NeedsMember });
        let hash = Digest::of(b"definition").bytes(name).value();
        own.scopes.push(Scope { name: hash, class: None, function: None });
        own.defined.push(Defined { name: readable(name), users, entries });
    }
    outline.definitions = (!own.defined.is_empty()).then(|| Box::new((own, reader.terms.finish())));
}
