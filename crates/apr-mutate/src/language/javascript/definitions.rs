//! Default arguments, the initialisers of fields, and the values of an enum's members.

use super::grammar::{FIELDS, FUNCTIONS};
use crate::language::parse::{Found, Node, Tree};
use crate::syntax::Users;

const DEFAULTS: &str =
    "assignment_pattern object_assignment_pattern required_parameter optional_parameter";

pub(super) fn values<'t>(tree: &'t Tree<'t>) -> Vec<Found<'t>> {
    let mut found = Vec::new();
    let mut add = |holder: Node<'t>, users| {
        let name = holder.fields("left pattern name property").next().map_or(&b""[..], Node::text);
        let value = holder.fields("right value").next().filter(|it| !it.has_error());
        // A compiler must know the value of an enum's member, and a function takes its name from its place.
        let is_switchable =
            |it: Node<'_>| !holder.is("enum_assignment") && !it.is(FUNCTIONS) && !it.is("class");
        found.extend(
            value.map(|it| Found {
                is_switchable: is_switchable(it),
                ..Found::new(name, users, it)
            }),
        );
    };
    tree.root().visit(|node| {
        if node.is(FIELDS) || node.is("enum_assignment") {
            add(node, Users::Anywhere);
        } else if node.is(FUNCTIONS) {
            let parts = node.field("parameters").into_iter().flat_map(Node::descendants);
            parts.filter(|it| it.is(DEFAULTS)).for_each(|it| add(it, Users::Within(node.span())));
        }
        !node.is("ambient_declaration ERROR")
    });
    found
}
