//! The outline of Java's statements, by its rules for when each can complete.

use super::definitions::NARROW;
use super::grammar::{has_modifier, is_class};
use super::items::{Place, State, Walk};
use crate::language::parse::{Construct, End, Hooks, Member, Node, Target};
use crate::syntax::{BlockForm, Kind, Role, text};

impl<'t> Hooks<'t, Place<'t>> for State<'t> {
    fn parts(walk: &mut Walk<'t>, node: Node<'t>, member: &Member) -> End {
        let label = node.parent().child(0).filter(|_| node.parent().kind() == "labeled_statement");
        if let Some(end) = walk.structure(node, label.map(Node::text)) {
            return end;
        }
        match node.kind() {
            "switch_expression" => return walk.switch(node, false),
            "try_statement" | "try_with_resources_statement" => return walk.try_statement(node),
            "labeled_statement" => return walk.nested(|walk| walk.labelled(node, member)),
            "synchronized_statement" => {
                if let [lock, body] = Vec::from_iter(node.named())[..] {
                    walk.expression(lock.inner(), Some(Role::Value));
                    return walk.block(body);
                }
            }
            "local_variable_declaration" => walk.declaration(node, walk.scope_end),
            "explicit_constructor_invocation" => {
                walk.update_owner(|call| call.comes_first = true);
                walk.expression(node, None);
            }
            _ if is_class(node) => walk.class(node),
            _ if node.statement_kind().is_some() => walk.expression(node, Some(Role::Statement)),
            _ => {}
        }
        if node.statement_kind() == Some(Kind::Jump) { walk.leaves() } else { walk.falls_through() }
    }

    fn consequence(walk: &mut Walk<'t>, condition: Node<'t>, body: Node<'t>) -> (End, End) {
        // The variable of a negated pattern is in scope only after the branch, which must leave.
        let is_negated = text::contains(condition.text(), b"!(");
        let first = walk.bindings.len();
        walk.restoring(|walk| {
            walk.scope_end = if is_negated { condition.parent().end() } else { body.end() };
            walk.expression(condition, Some(Role::Condition));
        });
        let escapes = is_negated && walk.bindings.len() > first;
        let (entry, end) = (walk.falls_through(), walk.body(body));
        if escapes {
            walk.require_leaving(&end);
            for read in Vec::from_iter(walk.bindings[first..].iter().map(|it| it.read())) {
                walk.offer_here(read, body.end()..walk.scope_end);
            }
            walk.update_owner(|statement| statement.essential = true);
        } else {
            walk.drop_bindings(first);
        }
        (entry, end)
    }

    fn header_part(walk: &mut Walk<'t>, part: Node<'t>, body: Node<'t>) {
        match part.field_name() {
            _ if part.is("local_variable_declaration") => walk.declaration(part, walk.scope_end),
            // Only an assignment has both operators and a value that a switch could yield.
            "init" | "update" if !part.is("assignment_expression") => walk.expression(part, None),
            "init" | "update" => walk.expression(part, Some(Role::Effect)),
            "value" => {
                part.parent().fields("type").for_each(|declared| walk.scan(declared));
                walk.expression(part, Some(Role::Value));
                walk.declare_locals(part.parent(), body.span());
            }
            // The compiler decides by a constant condition what can be reached.
            _ if walk.may_be_constant(part) => walk.constant(part),
            _ => walk.expression(part, Some(Role::Condition)),
        }
    }
}

impl<'t> Walk<'t> {
    /// Walks the values in a declaration, and declares its variables.
    fn declaration(&mut self, node: Node<'t>, scope_end: usize) {
        node.fields("type").for_each(|declared| self.scan(declared));
        // A constant may be a `case` label, and only a constant narrows without a cast.
        let must_stay_constant =
            has_modifier(node, "final") || text::is_one_of(node.field_text("type"), NARROW);
        for value in node.named().chain([node]).filter_map(|declarator| declarator.field("value")) {
            if must_stay_constant && self.may_be_constant(value) {
                self.constant(value);
            } else {
                self.expression(value, (!value.is("array_initializer")).then_some(Role::Value));
            }
        }
        let is_whole =
            self.owner_is_simple() && self.owner_mut().is_some_and(|it| it.span == node.span());
        self.declare_locals(node, if is_whole { node.start() + 1 } else { node.end() }..scope_end);
    }

    fn labelled(&mut self, node: Node<'t>, member: &Member) -> End {
        let inner = node.inner();
        if inner.construct() == Construct::Loop {
            return State::parts(self, inner, member);
        }
        self.owner = self.owner.filter(|_| inner.statement_kind() == Some(Kind::Compound));
        let target = Target::new(node.child(0).map(Node::text), node, inner);
        self.breakable(target, |walk| State::parts(walk, inner, member))
    }

    pub(super) fn switch(&mut self, node: Node<'t>, has_value: bool) -> End {
        let (Some(subject), Some(body)) = (node.field("condition"), node.field("body")) else {
            return self.falls_through();
        };
        self.forbid_switches(node.start());
        self.expression(subject.inner(), Some(Role::Value));
        let entry = self.falls_through();
        if has_value {
            self.place.yields_to = node.start();
            self.offer_here(self.place.yields(), body.span());
            self.offer_here(self.place.returns.hidden(), body.span());
        } else {
            self.targets.push(Target::new(None, node, body));
        }
        let (mut ends, last) = (Vec::new(), body.inner());
        self.with_bindings(|walk| {
            for group in body.named() {
                let end = walk.cases(group, has_value);
                // Any other group falls through into the next.
                if group.kind() == "switch_rule" || group == last {
                    ends.push(end);
                } else if walk.assigned_final_since(&entry) {
                    walk.require_leaving(&end);
                }
                walk.rewind(&entry);
            }
        });
        if has_value {
            ends.iter().for_each(|end| self.require_leaving(end));
            return entry;
        }
        let mut labels = body.named().flat_map(Node::named).filter(|it| it.is("switch_label"));
        if !labels.any(|label| text::mentions(label.text(), "default")) {
            ends.push(self.falls_through());
        }
        self.leave_target(&entry, ends)
    }

    /// Walks some labels of a `switch`, and what follows them.
    fn cases(&mut self, group: Node<'t>, has_value: bool) -> End {
        let (labels, code): (Vec<_>, Vec<_>) = group.named().partition(|it| it.is("switch_label"));
        self.scope_end = group.end();
        for pattern in labels.into_iter().flat_map(Node::named).filter(|it| it.is("pattern")) {
            self.scan(pattern);
        }
        match (group.kind(), &code[..]) {
            ("switch_rule", &[value]) if has_value && value.kind() == "expression_statement" => {
                self.expression(value.inner(), Some(Role::Value));
                self.leaves()
            }
            ("switch_rule", &[only]) => self.body(only),
            _ => self.nested(|walk| walk.members(code, BlockForm::MayBeEmpty, group.end())),
        }
    }

    fn try_statement(&mut self, node: Node<'t>) -> End {
        let Some(body) = node.field("body") else { return self.falls_through() };
        let clauses = node.named().filter(|part| part.kind() == "catch_clause");
        let catches = clauses.filter_map(|clause| clause.named().next().zip(clause.field("body")));
        let entry = self.falls_through();
        let mut ends = vec![self.with_bindings(|walk| {
            for classes in catches.clone().filter_map(|(parameter, _)| parameter.find("catch_type"))
            {
                walk.declare_handlers(Some(classes), node.start() + 1..body.end());
                walk.scan(classes);
            }
            for resource in node.list("resources") {
                match resource.field("value") {
                    Some(_) => walk.declaration(resource, body.end()),
                    None => walk.scan(resource),
                }
            }
            walk.block(body)
        })];
        for (parameter, body) in catches {
            self.rewind(&entry);
            ends.push(self.with_bindings(|walk| {
                walk.declare_locals(parameter, body.span());
                walk.block(body)
            }));
        }
        let end = self.join(ends);
        let Some(clause) = node.find("finally_clause") else { return end };
        self.rewind(&entry);
        let finally = self.block(clause.inner());
        self.both(end, finally)
    }
}
