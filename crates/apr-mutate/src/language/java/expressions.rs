//! The outline of Java's expressions: the names that they use, what they may throw, and their operators.

use super::items::{FIELD, HANDLER, METHOD, TYPE, Walk};
use crate::language::operators::suitable_operators;
use crate::language::parse::{LOCAL, Node, is_camel_case};
use crate::syntax::{Binary, Digest, Expression, Need, Role, Sort, text};

/// The commonest classes of `java.lang`, which need no import.
const PRELUDE: &str = "var Boolean Byte Character CharSequence Class Double Exception Float \
    IllegalArgumentException IllegalStateException IndexOutOfBoundsException Integer Long Math \
    NullPointerException Object RuntimeException Short String StringBuffer StringBuilder System \
    Thread UnsupportedOperationException";
pub(super) const NEVER_CONSTANT: &str = "method_invocation object_creation_expression array_creation_expression \
    array_initializer array_access lambda_expression switch_expression null_literal";

impl<'t> Walk<'t> {
    /// With a `role`, a switch may enclose it.
    pub(super) fn expression(&mut self, node: Node<'t>, role: Option<Role>) {
        self.scan(node);
        let whole = role.map(|role| Expression { span: node.span(), role });
        self.add_switchable(whole, self.operators(node));
    }

    /// Walks an expression that must have no switch in it.
    pub(super) fn constant(&mut self, node: Node<'t>) {
        self.scan(node);
        self.add_expression(None, self.operators(node));
    }

    /// Whether it is made only of literals and of names that may be those of constants.
    pub(super) fn may_be_constant(&self, root: Node<'t>) -> bool {
        root.descendants().all(|node| match node.kind() {
            "identifier" => match self.binding(LOCAL, node.text()) {
                Some(local) => local.may_be_constant,
                None => node.text().first().is_some_and(u8::is_ascii_uppercase),
            },
            _ => !node.is(NEVER_CONSTANT),
        })
    }

    fn operators(&self, node: Node<'t>) -> Vec<Binary> {
        self.binaries(node, |binary, operands| {
            binary.only = suitable_operators(binary.operator, operands.map(|it| self.sort_of(it)));
        })
    }

    fn sort_of(&self, mut node: Node<'t>) -> Sort {
        // Text anywhere in a sum makes it text. The bound keeps long sums linear.
        for _ in 0..16 {
            let sum = node.child(0).zip(node.child(2)).filter(|_| node.find("+").is_some());
            let Some((left, right)) = sum else { break };
            if self.sort_of_leaf(right) == Sort::Text {
                return Sort::Text;
            }
            node = left;
        }
        self.sort_of_leaf(node)
    }

    fn sort_of_leaf(&self, node: Node<'t>) -> Sort {
        let field = |name| self.binding(FIELD, name);
        let binding = match node.kind() {
            "string_literal" => return Sort::Text,
            "null_literal" | "true" | "false" | "this" | "class_literal" => return Sort::Object,
            "identifier" => self.binding(LOCAL, node.text()).or_else(|| field(node.text())),
            "field_access" => node.text().strip_prefix(b"this.").and_then(field),
            _ => None,
        };
        binding.map_or(Sort::Unknown, |binding| binding.sort)
    }

    /// Notes what an expression or a simple statement needs, and walks the statements inside it.
    pub(super) fn scan(&mut self, root: Node<'t>) {
        root.walk((), |node, (), parts| match node.kind() {
            "lambda_expression" | "class_body" | "switch_expression" => {
                parts.clear();
                match node.kind() {
                    "class_body" => self.class_body(b"anonymous", node),
                    "lambda_expression" => self.nested(|walk| walk.lambda(node)),
                    _ => _ = self.nested(|walk| walk.switch(node, true)),
                }
            }
            "identifier" | "field_access" if variable_name(node).is_some() => {
                parts.clear();
                self.variable(node, false);
            }
            "field_access" | "method_reference" | "scoped_type_identifier" => parts.truncate(1),
            "type_identifier" => self.type_name(node.text()),
            "this" | "super" => {
                self.need_instance();
                let class =
                    Need::new("class", b"").meaning(Digest::of(self.place.class_name).value());
                self.need_external(class, self.place.class_body.span());
            }
            "assignment_expression" | "update_expression" => {
                let given = parts.first().and_then(|&target| self.variable(target, true));
                if given.is_some() && node.field_text("operator") == b"=" {
                    parts.remove(0);
                    if root.kind() == "expression_statement" && node.parent() == root {
                        self.update_owner(|statement| statement.flow.gives = given);
                    }
                }
            }
            "method_invocation" => {
                if node.field("object").is_none() {
                    self.class_member(METHOD, node.field_text("name"));
                }
                self.note_call(node.field_text("name"));
                parts.retain(|part| part.field_name() != "name");
            }
            "object_creation_expression" => self.note_call(created(node)),
            "throw_statement" => self.may_throw(&[created(node.inner())]),
            "return_statement" => self.need(self.place.returns, self.place.origin),
            "yield_statement" => self.need(self.place.yields(), self.place.yields_to),
            "instanceof_expression" | "type_pattern" | "record_pattern_component" => {
                let binds = node.kind() != "instanceof_expression" || node.field("name").is_some();
                if let Some(name) = parts.pop_if(|last| binds && last.kind() == "identifier") {
                    // A conditional expression around it would end its scope.
                    self.forbid_switches(node.start());
                    self.declare_locals(node, name.end()..self.scope_end);
                }
            }
            "string_literal" if node.text().contains(&b'\n') => {
                self.outline.verbatim.push(node.span())
            }
            "annotation" | "marker_annotation" | "ERROR" => {
                parts.clear();
                self.forbid_copies();
            }
            _ => {}
        });
    }

    /// Notes a use of `x` or `this.x`, and returns what assigning it gives. Ignores other nodes.
    fn variable(&mut self, node: Node<'t>, is_written: bool) -> Option<Need> {
        let (name, is_bare) = (variable_name(node)?, node.kind() == "identifier");
        let namespace = if is_bare && self.binding(LOCAL, name).is_some() { LOCAL } else { FIELD };
        let is_known = self.binding(namespace, name).is_some();
        if is_bare && !is_known && is_camel_case(name) {
            self.type_name(name);
            return None;
        }
        if !is_bare {
            self.need_instance();
        } else if namespace == FIELD {
            self.need(Need::new(LOCAL, name).hidden(), 0);
        }
        if is_written && is_known {
            return self.write(namespace, name);
        }
        self.class_member(namespace, name);
        None
    }

    /// A name that the file does not declare is inherited or imported, so all its class can use it.
    fn class_member(&mut self, namespace: &'static str, name: &'t [u8]) {
        if !self.read(namespace, name) {
            self.need_external(Need::new(namespace, name), self.place.class_body.span());
            if !self.place.is_static && name.iter().any(u8::is_ascii_lowercase) {
                self.need_instance();
            }
        }
    }

    fn need_instance(&mut self) {
        self.need(self.place.instance(), self.place.class_body.start());
    }

    fn type_name(&mut self, name: &'t [u8]) {
        if !self.read(TYPE, name) && !text::is_one_of(name, PRELUDE) {
            self.need_external(Need::new(TYPE, name), 0..usize::MAX);
        }
    }

    fn note_call(&mut self, name: &[u8]) {
        self.may_throw(self.state.thrown_by(name));
    }

    /// An exception that nothing handles here must be unchecked, so it needs no handler elsewhere.
    fn may_throw(&mut self, classes: &[&'t [u8]]) {
        for class in classes {
            let catchers = self.state.catchers(class).into_iter();
            let innermost = catchers.filter_map(|catcher| self.position(HANDLER, catcher)).max();
            let handler = innermost.map(|position| &self.bindings[position]);
            if let Some(handler) = handler.filter(|handler| handler.scope == self.scope()) {
                self.need(handler.read(), handler.origin);
            }
        }
    }
}

/// The `x` of `x` or `this.x`.
fn variable_name(node: Node<'_>) -> Option<&[u8]> {
    match node.kind() {
        "identifier" => Some(node.text()),
        _ => node.field("field").filter(|_| node.field_text("object") == b"this").map(Node::text),
    }
}

/// The class that a `new` makes.
fn created(node: Node<'_>) -> &[u8] {
    let class = node.field_text("type").split(|&byte| byte == b'<').next();
    class.and_then(|class| text::words(class).last()).unwrap_or_default()
}
