//! The outline of functions, classes and the variables of each scope.

use std::ops::Range;

use super::grammar::{FUNCTIONS, VARIABLES, bound_names, declared_patterns, name_of, parameters};
use super::statements::span_of;
use crate::language::parse::{Binding, Node, Tree, Walker};
use crate::syntax::{BlockForm, Kind, Map, Need, Outline, SkipReason, UNUSABLE};

/// Keeps checkers of types and of style from refusing the instrumented file.
const UNCHECKED: &[u8] = b"/* eslint-disable */ // @ts-nocheck\n";
/// What a function has its own of, unless it is an arrow.
pub(super) const RECEIVED: [&str; 3] = ["this", "super", "arguments"];
const NAMED: &str = "function_declaration generator_function_declaration class_declaration \
    abstract_class_declaration enum_declaration internal_module";

pub(super) type Walk<'t> = Walker<'t, State, Place<'t>>;

pub(super) struct State {
    pub has_types: bool,
    /// For each `var` of the functions around the walk: where it is declared, and where it is named.
    pub hoisted: Vec<[Range<usize>; 2]>,
}

#[derive(Clone, Copy)]
pub(super) struct Place<'t> {
    /// The innermost function, or else the file.
    pub function: Node<'t>,
    /// The innermost function or class that has a `this` of its own, or else the file.
    pub receiver: Node<'t>,
    /// The first of `State::hoisted` that belongs to the function.
    pub first_hoisted: usize,
}

pub(super) fn keyword_need(keyword: &str) -> Need {
    Need::new(keyword, b"")
}

pub(super) fn private_need(name: &[u8]) -> Need {
    Need::new("private", name)
}

pub(super) fn outline(tree: &Tree<'_>, has_types: bool) -> Result<Outline, SkipReason> {
    let (root, whole) = (tree.root(), 0..tree.source.len());
    let place = Place { function: root, receiver: root, first_hoisted: 0 };
    let mut walk = Walk::new(tree, State { has_types, hoisted: Vec::new() }, place);
    let members = Vec::from_iter(root.named().filter(|it| !it.is("hash_bang_line")));
    // Of several comments that turn checks on or off, the last before the code counts.
    let first = members.first().map(|it| span_of(*it).start);
    walk.outline.amendments.extend(first.map(|at| (at..at, UNCHECKED.into())));
    walk.in_scope(b"", 0, |walk| {
        walk.hoist_vars(root, whole.clone());
        walk.hoist(members.iter().copied(), whole.clone());
        walk.members(members, BlockForm::MayBeEmpty, whole.end);
    });
    walk.finish()
}

/// The names that an import or a declaration of any kind brings in.
pub(super) fn declared_names(node: Node<'_>) -> Vec<Node<'_>> {
    if node.is("import_statement") {
        let is_bound = |it: &Node<'_>| it.parent().field("alias").is_none_or(|own| own == *it);
        return node.outermost("identifier").into_iter().filter(is_bound).collect();
    }
    let own = node.field("name").filter(|_| node.is(NAMED));
    own.into_iter().chain(declared_patterns(node).into_iter().flat_map(bound_names)).collect()
}

/// Whether it is the value that a named arrow gives with no block. That counts as a statement,
/// since it runs at other times than the code around it. A callback is a part of its statement.
pub(super) fn is_lone_result(node: Node<'_>) -> bool {
    let is_result = |it: Node<'_>| it.field_name() == "body" && it.parent().is("arrow_function");
    let outermost = node.ancestors().find(|it| !is_result(*it));
    is_result(node)
        && !node.is("statement_block")
        && outermost.is_some_and(|it| {
            name_of(it).is_some()
                && !it.parent().kind().ends_with("_pattern")
                && !it.parent().kind().ends_with("_parameter")
                || it.parent().is("export_statement")
        })
}

impl<'t> Walk<'t> {
    /// Declares a name that every scope inside `scope` sees, and that has its value from `from` on.
    fn bind(&mut self, name: Node<'t>, from: usize, scope: Range<usize>, is_writable: bool) {
        let spelt = name.parent().field_text("type");
        let binding = Binding::new(name.text(), spelt, scope.start, from..scope.end);
        if from > scope.start {
            self.grants.grant(binding.read().meaning(UNUSABLE), scope);
        }
        self.declare(Binding { is_member: true, is_writable, ..binding });
    }

    /// Declares what the members of a block declare, but for `var`s.
    pub(super) fn hoist(&mut self, members: impl Iterator<Item = Node<'t>>, scope: Range<usize>) {
        for member in members.map(|it| it.field("declaration").unwrap_or(it)) {
            let names =
                if member.find("var").is_some() { Vec::new() } else { declared_names(member) };
            let is_hoisted = member.is(NAMED) || member.is("import_statement");
            // The head of a loop or a `catch` declares for that alone.
            if !is_hoisted && !member.is(VARIABLES) && member.span() != scope {
                continue;
            }
            let from = if is_hoisted { scope.start } else { member.start() + 1 };
            let is_writable = member.find("let").is_some() || member.is("catch_clause");
            names.into_iter().for_each(|name| self.bind(name, from, scope.clone(), is_writable));
        }
    }

    /// Declares the `var`s of a function, wherever in it they stand.
    fn hoist_vars(&mut self, body: Node<'t>, scope: Range<usize>) {
        let mut found: Map<&[u8], [Range<usize>; 2]> = Map::default();
        body.visit(|node| {
            let patterns = node.find("var").into_iter().flat_map(|_| declared_patterns(node));
            for name in patterns.flat_map(bound_names) {
                let [declared, _] = found.entry(name.text()).or_insert_with(|| {
                    self.bind(name, node.start() + 1, scope.clone(), true);
                    [name.span(), name.span()]
                });
                declared.end = name.end();
            }
            !node.is(FUNCTIONS)
        });
        let names = body.descendants().take_while(|_| !found.is_empty());
        for name in
            Vec::from_iter(names.filter(|it| it.is("identifier shorthand_property_identifier")))
        {
            if let Some([_, named]) = found.get_mut(name.text()) {
                *named = named.start.min(name.start())..named.end.max(name.end());
            }
        }
        self.place.first_hoisted = self.state.hoisted.len();
        self.state.hoisted.extend(found.into_values());
    }

    /// Whether a span holds every declaration of a `var` that code outside it names.
    pub(super) fn declares_for_others(&self, span: &Range<usize>) -> bool {
        let holds = |part: &Range<usize>| span.start <= part.start && part.end <= span.end;
        let own = &self.state.hoisted[self.place.first_hoisted..];
        own.iter().any(|[declared, named]| holds(declared) && !holds(named))
    }

    /// Walks a function, or a class's static block.
    pub(super) fn function(&mut self, node: Node<'t>) {
        let Some(body) = node.field("body") else { return };
        let first_hoisted = self.state.hoisted.len();
        let contents = |walk: &mut Self| {
            walk.place.function = node;
            if !node.is("arrow_function") {
                walk.receive(node);
            }
            // A `var` may be copied only within its own function.
            walk.offer_here(walk.var_need(), body.span());
            let keywords =
                [("return", node.is(FUNCTIONS)), ("await", node.find("async").is_some())];
            for (keyword, is_legal) in
                keywords.into_iter().chain([("yield", node.find("*").is_some())])
            {
                if is_legal {
                    walk.offer_here(keyword_need(keyword), body.span());
                }
            }
            let own_name =
                node.field("name").filter(|_| node.is("function_expression generator_function"));
            for name in own_name.into_iter().chain(parameters(node).flat_map(bound_names)) {
                walk.bind(name, node.start(), node.span(), Some(name) != own_name);
            }
            walk.hoist_vars(body, body.span());
            parameters(node).for_each(|parameter| walk.scan(parameter));
            match body.kind() {
                "statement_block" => drop(walk.block(body)),
                _ if is_lone_result(body) && !body.is("arrow_function") => walk.lone_result(body),
                _ => walk.scan(body),
            }
        };
        let name = name_of(node).map_or(&b"anonymous"[..], Node::text);
        let is_inside = self.scope_mut().function.is_some();
        let has_statements = body.is("statement_block") || is_lone_result(body);
        self.nested(|walk| match name_of(node).is_some() || !is_inside {
            true if has_statements => walk.in_function(name, node.span(), contents),
            _ => walk.in_scope(name, node.start(), contents),
        });
        self.state.hoisted.truncate(first_hoisted);
    }

    fn lone_result(&mut self, value: Node<'t>) {
        self.forbid_switches(value.start() - 1);
        let mut sequence = self.sequence(BlockForm::NeedsMember, value.end());
        let kind = (!value.parent().has_error()).then_some(Kind::Declaration);
        let member = self.begin(&mut sequence, value.span(), kind);
        self.update_owner(|statement| statement.pinned = true);
        self.expression(value);
        self.end(&member, self.falls_through());
    }

    pub(super) fn class(&mut self, node: Node<'t>) {
        node.find("class_heritage").into_iter().for_each(|base| self.scan(base));
        let Some(body) = node.field("body") else { return };
        self.forbid_switches(body.start());
        for name in body.named().flat_map(|member| member.fields("name property")) {
            if name.is("private_property_identifier") {
                self.grants.grant(private_need(name.text()), body.span());
            }
        }
        let name = name_of(node).map_or(&b"anonymous"[..], Node::text);
        self.nested(|walk| {
            walk.in_class(name, body.start(), |walk| {
                walk.receive(body);
                body.named().for_each(|member| walk.scan(member));
            });
        });
    }

    /// Starts code that has a `this` of its own.
    fn receive(&mut self, node: Node<'t>) {
        self.place.receiver = node;
        for keyword in RECEIVED {
            self.grants.grant(keyword_need(keyword).hidden(), node.span());
        }
    }

    pub(super) fn var_need(&self) -> Need {
        let function = self.place.function;
        Need::new("var", &function.text()[..function.span().len().min(200)])
            .meaning(function.start() as u64 + UNUSABLE + 1)
    }
}
