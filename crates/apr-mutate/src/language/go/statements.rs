//! The outline of Go's statements, by its rules for which of them are terminating.

use super::items::{Place, Walk};
use super::scopes::{Scopes, elements};
use crate::language::braces::skip_comments;
use crate::language::operators::suitable_operators;
use crate::language::parse::{
    Construct, End, Hooks, Member, Node, Sequence, Target, counter_at_start,
};
use crate::syntax::{BlockForm, Counter, Expression, Kind, Need, Role, Sort, text};

const SWITCHES: &str = "expression_switch_statement type_switch_statement select_statement";

impl<'t> Hooks<'t, Place> for Scopes<'t> {
    fn block(walk: &mut Walk<'t>, node: Node<'t>) -> End {
        let members = members(node);
        let form = match members[..] {
            [only] if fills_one_line_block(only) => {
                BlockForm::Braceless(node.start()..node.start() + 1)
            }
            _ => BlockForm::MayBeEmpty,
        };
        walk.nested(|walk| walk.members(members, form, node.end()))
    }

    fn member(walk: &mut Walk<'t>, node: Node<'t>, sequence: &mut Sequence<'t>) {
        let Some(label) = node.field("label") else { return walk.statement(node, sequence) };
        // A function has each label only once.
        walk.forbid_copies();
        walk.skip_member(sequence);
        let (inner, reach) = (node.inner(), node.parent().span());
        sequence.end = walk.falls_through();
        if is_left_by_label(node) {
            let mut own = walk.sequence(BlockForm::Braceless(label.span()), node.end());
            walk.statement(node, &mut own);
            sequence.end = own.end;
        } else {
            walk.offer_here(Need::new("goto", label.text()), reach);
            let at = node.find(":").filter(|_| !node.has_error()).map(Node::end);
            walk.outline.counters.extend(at.map(|at| Counter { at, standalone: true }));
            sequence.pending.extend((inner != label).then_some(inner));
        }
    }

    fn open(walk: &mut Walk<'t>, node: Node<'t>, sequence: &mut Sequence<'t>) -> Member {
        let kind = match node.construct() {
            _ if node.field_name() == "alternative" => Some(Kind::Branch),
            _ if node.kind() == "labeled_statement" => Some(Kind::Compound),
            _ if is_panic(node) => Some(Kind::Jump),
            Construct::Term(_) => Some(Kind::Simple),
            _ => node.statement_kind(),
        };
        let member = walk.begin(sequence, node.span(), kind.filter(|_| sequence.is_sound(node)));
        let source = walk.source;
        let has_own_lines = text::starts_line(source, node.start())
            && matches!(source.get(skip_comments(source, node.end())), None | Some(b'\n'));
        walk.update_owner(|statement| {
            // New code beside it would need semicolons, which gofmt does not leave.
            statement.pinned =
                !has_own_lines && kind != Some(Kind::Branch) && !fills_one_line_block(node);
            // A label needs a statement after it, unless it ends a block.
            statement.essential |= node.kind() == "labeled_statement"
                || node.parent().kind() == "labeled_statement"
                    && node.ancestors().nth(2).is_some_and(|it| !it.is("block"));
        });
        member
    }

    fn parts(walk: &mut Walk<'t>, node: Node<'t>, _: &Member) -> End {
        let label = node.field("label").map(Node::text);
        let node = if label.is_some() { node.inner() } else { node };
        if label.is_some() {
            walk.forbid_copies();
        }
        match node.kind() {
            "for_statement" => return walk.repetition_of(node, label),
            _ if node.is(SWITCHES) => return walk.cases(node, label),
            "break_statement" | "continue_statement" => {
                _ = walk.jump(node, node.find("label_name"))
            }
            "goto_statement" => walk.need(Need::new("goto", node.inner().text()), 0),
            _ if let Some(end) = walk.structure(node, None) => return end,
            _ => {}
        }
        walk.simple(node, Role::Statement);
        let leaves = is_panic(node)
            || node.is("fallthrough_statement")
            || node.statement_kind() == Some(Kind::Jump);
        if leaves { walk.leaves() } else { walk.falls_through() }
    }

    fn header_part(walk: &mut Walk<'t>, condition: Node<'t>, _: Node<'t>) {
        condition.parent().fields("initializer").for_each(|it| walk.simple(it, Role::Effect));
        walk.expression(condition, Some(Role::Condition));
    }
}

/// The statements of a block or a case.
fn members(node: Node<'_>) -> Vec<Node<'_>> {
    let lists = node.named().filter(|it| it.is("statement_list ERROR"));
    lists.flat_map(|it| if it.is("ERROR") { vec![it] } else { it.named().collect() }).collect()
}

/// As in `func (s Set) Len() int { return len(s) }`.
fn fills_one_line_block(node: Node<'_>) -> bool {
    let block = node.parent().parent();
    let inside = block.text().strip_prefix(b"{").and_then(|it| it.strip_suffix(b"}"));
    block.is("block")
        && inside.is_some_and(|it| !it.contains(&b'\n') && it.trim_ascii() == node.text())
}

fn is_panic(node: Node<'_>) -> bool {
    node.kind() == "expression_statement" && node.inner().field_text("function") == b"panic"
}

/// Whether a `break` or a `continue` names this label, so that nothing may part it from its statement.
fn is_left_by_label(labelled: Node<'_>) -> bool {
    let mut jumps = labelled.descendants().filter(|it| it.construct() == Construct::LoopJump);
    jumps.any(|jump| jump.inner().text() == labelled.field_text("label"))
}

fn sort_of_literal(node: Node<'_>) -> Sort {
    match node.kind() {
        "interpreted_string_literal" | "raw_string_literal" => Sort::Text,
        "nil" | "true" | "false" => Sort::Object,
        _ => Sort::Unknown,
    }
}

impl<'t> Walk<'t> {
    /// With a `role`, a switch may enclose it.
    fn expression(&mut self, node: Node<'t>, role: Option<Role>) {
        self.scan(node);
        let binaries = self.binaries(node, |binary, operands| {
            binary.only = suitable_operators(binary.operator, operands.map(sort_of_literal));
        });
        // A switch on a part of a statement is a closure, in which these would see another frame.
        let sees_frame = |it: Node<'_>| {
            it.is("identifier field_identifier")
                && text::is_one_of(it.text(), "recover Caller Callers")
        };
        let is_whole = matches!(role, Some(Role::Statement));
        let is_barred =
            node.descendants().any(|it| it.kind() == "func_literal" || !is_whole && sees_frame(it));
        self.add_expression(
            role.filter(|_| !is_barred).map(|role| Expression { span: node.span(), role }),
            binaries,
        );
    }

    /// Walks a simple statement. Unless it is a declaration, a switch with this `role` may enclose it.
    fn simple(&mut self, node: Node<'t>, role: Role) {
        if node.statement_kind() != Some(Kind::Declaration) {
            return self.expression(node, Some(role));
        }
        for spec in node.outermost("short_var_declaration var_spec const_spec") {
            let names = Vec::from_iter(spec.fields("left name").flat_map(elements));
            spec.fields("left type").for_each(|it| self.scan(it));
            let values = Vec::from_iter(spec.fields("right value").flat_map(elements));
            // A later spec of a group may use the names of an earlier one.
            let is_inferred = spec.kind() != "const_spec"
                && spec.field("type").is_none()
                && spec.parent().kind() != "var_spec_list";
            for &value in &values {
                let role = match (&names[..], values.len()) {
                    ([first, .., last], 1) => Role::Initialiser(first.start()..last.end()),
                    _ => Role::Value,
                };
                self.expression(value, Some(role).filter(|_| is_inferred && !value.is("nil")));
            }
        }
    }

    fn repetition_of(&mut self, node: Node<'t>, label: Option<&'t [u8]>) -> End {
        let (Some(body), Some(header)) = (node.field("body"), node.named().next()) else {
            return self.falls_through();
        };
        let is_endless =
            header == body || header.is("for_clause") && header.field("condition").is_none();
        for part in if header.is("for_clause range_clause") {
            header.named().collect()
        } else {
            vec![header]
        } {
            match part.field_name() {
                "body" => {}
                "initializer" | "update" => self.simple(part, Role::Effect),
                "left" => self.scan(part),
                "right" => self.expression(part, Some(Role::Value)),
                _ => self.expression(part, Some(Role::Condition)),
            }
        }
        let entry = self.falls_through();
        self.targets.push(Target::new(label, node, body));
        self.outline.counters.extend((!node.has_error()).then(|| counter_at_start(body)));
        self.block(body);
        let ends = if is_endless { Vec::new() } else { vec![self.falls_through()] };
        self.leave_target(&entry, ends)
    }

    /// Walks a `switch` or a `select`.
    fn cases(&mut self, node: Node<'t>, label: Option<&'t [u8]>) -> End {
        let (initialiser, subject) = (node.field("initializer"), node.field("value"));
        initialiser.into_iter().for_each(|it| self.simple(it, Role::Effect));
        // The compiler is asked for a subject's type before the statement, and so before the initialiser.
        let is_switchable = initialiser.is_none() && node.is("expression_switch_statement");
        subject
            .into_iter()
            .for_each(|it| self.expression(it, is_switchable.then_some(Role::Value)));
        let (entry, mut ends) = (self.falls_through(), Vec::new());
        self.targets.push(Target::new(label, node, node));
        for case in node.named().filter(|it| it.kind().ends_with("_case")) {
            for part in case.fields("value type communication").flat_map(elements) {
                // Behind a switch, the compiler would not refuse a constant that another case has.
                let is_test = subject.is_none() && case.is("expression_case");
                self.expression(part, is_test.then_some(Role::Condition));
            }
            ends.push(
                self.nested(|walk| walk.members(members(case), BlockForm::MayBeEmpty, case.end())),
            );
        }
        if node.find("default_case").is_none() && !node.is("select_statement") {
            ends.push(self.falls_through());
        }
        self.leave_target(&entry, ends)
    }
}
