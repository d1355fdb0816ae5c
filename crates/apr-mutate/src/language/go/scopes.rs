//! A file's local names, and which of them each identifier stands for.

use std::ops::Range;

use super::grammar::FUNCTIONS;
use crate::language::parse::Node;
use crate::syntax::Map;

pub(super) const SCOPES: &str = "block if_statement for_statement expression_switch_statement \
    type_switch_statement expression_case type_case communication_case default_case";

/// A parameter, or a variable, constant or type that a function declares.
pub(super) struct Local<'t> {
    pub name: Node<'t>,
    pub declaration: Node<'t>,
    scope: Node<'t>,
    pub visible: Range<usize>,
    pub value: Option<Node<'t>>,
    /// Which of several results of `value` it gets.
    pub position: Option<usize>,
    pub is_read: bool,
    /// Whether it is given a value after its declaration.
    pub is_assigned: bool,
}

/// The locals that a node declares, if it is in a function. Some may only be declared again.
pub(super) fn locals_of(node: Node<'_>) -> Vec<Local<'_>> {
    let (names, values) = match node.kind() {
        "var_spec" | "const_spec" | "type_spec" | "type_alias" => {
            (Vec::from_iter(node.fields("name")), "value")
        }
        "short_var_declaration" | "range_clause" | "receive_statement"
            if node.find(":=").is_some() =>
        {
            (node.list("left").collect(), "right")
        }
        "type_switch_statement" => (node.list("alias").collect(), ""),
        _ => return Vec::new(),
    };
    let Some(scope) = [node].into_iter().chain(node.ancestors()).find(|it| it.is(SCOPES)) else {
        return Vec::new();
    };
    let values = Vec::from_iter(node.fields(values).flat_map(elements));
    let is_paired = values.len() == names.len() && node.kind() != "range_clause";
    let from = match node.kind() {
        "type_switch_statement" => node.field("value").map_or(node.end(), Node::end),
        "type_spec" => node.start(),
        _ => node.end(),
    };
    let local = |(index, name)| Local {
        value: values.get(if is_paired { index } else { 0 }).copied(),
        position: (!is_paired).then_some(index),
        ..Local::new(name, node, scope, from)
    };
    names.into_iter().enumerate().map(local).filter(|it| it.name.text() != b"_").collect()
}

/// The members of a list of expressions, or else the one expression.
pub(super) fn elements(node: Node<'_>) -> Vec<Node<'_>> {
    if node.kind() == "expression_list" { node.named().collect() } else { vec![node] }
}

impl<'t> Local<'t> {
    fn new(name: Node<'t>, declaration: Node<'t>, scope: Node<'t>, from: usize) -> Self {
        let (value, position, is_read, is_assigned) = Default::default();
        Self {
            name,
            declaration,
            scope,
            visible: from..scope.end(),
            value,
            position,
            is_read,
            is_assigned,
        }
    }
}

/// What an identifier is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Declares,
    /// It stands for the local with this index.
    Local(usize),
    /// It stands for something of the package, an import, or something built in.
    Outer,
}

#[derive(Default)]
pub(super) struct Scopes<'t> {
    pub locals: Vec<Local<'t>>,
    /// By an identifier's offset. The key of a struct's field has none.
    meanings: Map<usize, Meaning>,
    /// The locals of each name that may still be in scope, the innermost last.
    open: Map<&'t [u8], Vec<usize>>,
}

impl<'t> Scopes<'t> {
    pub fn new(root: Node<'t>) -> Self {
        let mut scopes = Self::default();
        for node in root.descendants() {
            if let Some(body) = node.field("body").filter(|_| node.is(FUNCTIONS)) {
                let groups = node.fields("receiver parameters result").flat_map(Node::named);
                for name in groups.flat_map(|it| it.fields("name")) {
                    scopes.declare(Local::new(name, name.parent(), body, body.start()));
                }
            } else if node.is("identifier type_identifier package_identifier") {
                scopes.resolve(node);
            }
            locals_of(node).into_iter().for_each(|local| scopes.declare(local));
        }
        scopes
    }

    pub fn meaning(&self, identifier: Node<'_>) -> Option<Meaning> {
        self.meanings.get(&identifier.start()).copied()
    }

    fn declare(&mut self, local: Local<'t>) {
        let open = self.open.entry(local.name.text()).or_default();
        while open.pop_if(|it| self.locals[*it].visible.end <= local.name.start()).is_some() {}
        if open.last().is_none_or(|&it| self.locals[it].scope != local.scope) {
            open.push(self.locals.len());
            self.meanings.insert(local.name.start(), Meaning::Declares);
            self.locals.push(local);
        }
    }

    fn resolve(&mut self, node: Node<'t>) {
        if node.field_name() == "name"
            || self.meanings.contains_key(&node.start())
            || is_field_key(node)
        {
            return;
        }
        let mut open = self.open.get(node.text()).into_iter().flatten().rev().copied();
        let found = open.find(|&it| self.locals[it].visible.contains(&node.start()));
        if let Some(local) = found.map(|it| &mut self.locals[it]) {
            *if is_assigned(node) { &mut local.is_assigned } else { &mut local.is_read } = true;
        }
        self.meanings.insert(node.start(), found.map_or(Meaning::Outer, Meaning::Local));
    }
}

/// Whether an identifier gets a value, and its old one is not read.
fn is_assigned(node: Node<'_>) -> bool {
    node.parent().field_name() == "left"
        && node.parent().kind() == "expression_list"
        && node.parent().parent().find("= :=").is_some()
}

/// A key is taken for a field's unless the literal is plainly a map.
fn is_field_key(node: Node<'_>) -> bool {
    let literal = || node.ancestors().nth(3).and_then(|it| it.field("type"));
    node.parent().field_name() == "key"
        && node.parent().kind() == "literal_element"
        && literal().is_none_or(|it| it.kind() != "map_type")
}
