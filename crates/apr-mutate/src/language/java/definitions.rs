//! The initialisers of fields, and the arguments of the constants of enums.

use super::expressions::NEVER_CONSTANT;
use super::grammar::{declarators, has_modifier, is_class};
use super::items::{is_test, members};
use crate::language::parse::{Found, Node, Tree};
use crate::syntax::{Map, Set, Users, text};

/// Only a constant narrows to these without a cast.
pub(super) const NARROW: &str = "byte short char Byte Short Character";
/// The compiler decides by a `boolean` constant what can be reached, so that is not among these.
const SWITCHABLE_CONSTANTS: &str = "int long float double String";

pub(super) fn field_values<'t>(tree: &'t Tree<'t>) -> Vec<Found<'t>> {
    let classes = tree.root().named().filter(|&node| is_class(node) && !is_test(node));
    let fields =
        classes.flat_map(|it| it.outermost("field_declaration constant_declaration enum_constant"));
    let lines = tree.source.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start);
    let labels = lines.filter(|line| line.starts_with(b"case ") || line.starts_with(b"@"));
    let (in_labels, mut code_starts) =
        (Set::from_iter(labels.flat_map(text::words)), Map::default());
    let mut found = Vec::new();
    for field in fields {
        let (body, declared) = (field.parent(), field.field_text("type"));
        let code_start =
            *code_starts.entry(body.start()).or_insert_with(|| first_static_code(body));
        for declarator in declarators(field) {
            let name = declarator.field_text("name");
            let is_switchable = |value: Node<'_>| match is_final(field) && may_be_constant(value) {
                // Behind a switch it gets its value in its turn, and earlier code would read a zero.
                true => {
                    is_static(field)
                        && field.start() < code_start
                        && text::is_one_of(declared, SWITCHABLE_CONSTANTS)
                        && !in_labels.contains(name)
                }
                false => !value.is("array_initializer") && !text::is_one_of(declared, NARROW),
            };
            let new = |value| Found::new(name, Users::Anywhere, value);
            let value = declarator.field("value");
            found.extend(value.map(|it| Found { is_switchable: is_switchable(it), ..new(it) }));
            found.extend(declarator.list("arguments").map(new));
        }
    }
    found
}

/// Where the first member starts that runs code when its class is loaded.
fn first_static_code(body: Node<'_>) -> usize {
    let runs_code = |member: &Node<'_>| {
        member.is("static_initializer")
            || member.is("field_declaration constant_declaration")
                && is_static(*member)
                && !may_be_constant(*member)
    };
    // A superclass is loaded first, and its code may read the fields of this one.
    match body.is("enum_body_declarations") || body.parent().field("superclass").is_some() {
        true => 0,
        false => members(body).find(runs_code).map_or(usize::MAX, Node::start),
    }
}

fn may_be_constant(code: Node<'_>) -> bool {
    !code.descendants().any(|node| node.is(NEVER_CONSTANT))
}

fn is_static(field: Node<'_>) -> bool {
    field.is("constant_declaration") || has_modifier(field, "static")
}

fn is_final(field: Node<'_>) -> bool {
    field.is("constant_declaration") || has_modifier(field, "final")
}
