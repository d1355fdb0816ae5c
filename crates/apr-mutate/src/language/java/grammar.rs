//! Java's nodes, and what they declare.

use crate::language::operators::C_PRECEDENCE;
use crate::language::parse::grammar::*;
use crate::language::parse::{Node, TermReader};
use crate::syntax::{Declaration, Need, Parameter, Receiver, Variable, readable, text};

pub(super) static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_java::LANGUAGE.into(),
    rules: RULES,
    scopes: "block switch_block for_statement enhanced_for_statement catch_clause \
        try_with_resources_statement",
    no_exchanges: "block class_body switch_expression annotation ERROR",
    precedence: &C_PRECEDENCE,
    negates_bits: false,
    checks_flow: true,
    jump_need: Need::new,
    declare,
    index: OnceLock::new(),
};

const NUMBERS: &str = "decimal_integer_literal hex_integer_literal octal_integer_literal \
    binary_integer_literal decimal_floating_point_literal";
const METHOD_CALL: Parts =
    &[("object", RECEIVER), ("name", Name), ("arguments", Arguments), ("*", Skip)];
const CREATION: Parts = &[("type", Name), ("arguments", Arguments), ("type_arguments", Skip)];
const HAVE_BODIES: &str = "class_declaration interface_declaration enum_declaration enum_constant \
    record_declaration method_declaration constructor_declaration compact_constructor_declaration";
const NOT_CODE: &str = "import_declaration package_declaration module_declaration modifiers \
    annotation marker_annotation annotation_type_declaration switch_label method_reference \
    class_literal catch_formal_parameter";

const RULES: &[Rule] = &[
    term("this", Form::Name, NO_PARTS),
    term(NUMBERS, Form::Number, NO_PARTS),
    term("character_literal", Form::Character, NO_PARTS),
    term("null_literal", Form::Null, NO_PARTS),
    term("field_access", Form::Member, &[("object", RECEIVER), ("field", Name)]),
    term("method_invocation", Form::Call, METHOD_CALL),
    term("object_creation_expression", Form::Call, CREATION),
    term("array_access", Form::Index, &[("array", RECEIVER), ("*", INDEX)]),
    term("ternary_expression", Form::Choice, &[("condition", CONDITION)]),
    term("lambda_expression", Form::Closure, &[("parameters", Skip)]),
    term("instanceof_expression", Form::Other, &[("left", RECEIVER), ("*", Skip)]),
    statement("local_variable_declaration", Kind::Declaration, &[]),
    statement("explicit_constructor_invocation", Kind::Declaration, &[("constructor", Skip)]),
    statement("throw_statement", Kind::Jump, &[("*", Message)]),
    statement("yield_statement", Kind::Jump, &[]),
    statement("labeled_statement", Kind::Compound, &[("0", Skip)]),
    statement("switch_expression synchronized_statement", Kind::Compound, &[]),
    statement("try_statement try_with_resources_statement", Kind::Compound, &[]),
    rule("enhanced_for_statement", Construct::Loop, &[("value", ITERATED), ("name", Skip)]),
    other("dimensions_expr", &[("*", INDEX)]),
    other("variable_declarator resource", ONLY_VALUE),
    other(HAVE_BODIES, ONLY_BODY),
    other(NOT_CODE, NO_PARTS),
];

pub(super) fn is_class(node: Node<'_>) -> bool {
    let kind = node.kind().strip_suffix("_declaration");
    matches!(kind, Some("class" | "interface" | "enum" | "record" | "annotation_type"))
}

pub(super) fn modifiers(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    node.find("modifiers").into_iter().flat_map(Node::children)
}

/// A constant of an interface or an enum is `static` and `final` without saying so.
pub(super) fn has_modifier(node: Node<'_>, keyword: &str) -> bool {
    keyword != "public" && node.is("constant_declaration enum_constant")
        || modifiers(node).any(|modifier| modifier.kind() == keyword)
}

/// One node for each variable that a declaration of any kind names.
pub(super) fn declarators(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let listed = node.named().filter(|part| part.kind() == "variable_declarator");
    listed.chain(node.find("variable_declarator").is_none().then_some(node))
}

/// The parameters of a method or a lambda.
pub(super) fn parameters(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let only = function.field("parameters").filter(|only| only.kind() == "identifier");
    function.list("parameters").chain(only)
}

fn declare<'t>(reader: &mut TermReader<'t>, node: Node<'t>) {
    let member = || Declaration {
        name: node.field_string("name"),
        receiver: if has_modifier(node, "static") { Receiver::None } else { Receiver::Shared },
        is_public: has_modifier(node, "public"),
        ..Declaration::default()
    };
    let function = |declaration| {
        let all = parameters(node).flat_map(declared);
        let all = all.map(|(name, type_name, _)| Parameter { name, type_name, is_optional: false });
        Declaration { parameters: Some(all.collect()), ..declaration }
    };
    match node.kind() {
        _ if is_class(node) => {
            reader.frame.owner = node.field_text("name");
            reader.frame.inherits = node.field("superclass").is_some();
        }
        // Nothing is known of the base of an anonymous class.
        "class_body" if node.parent().is("object_creation_expression") => {
            (reader.frame.owner, reader.frame.inherits) = (b"new", false)
        }
        "method_declaration" => {
            let overrides = modifiers(node).any(|it| text::contains(it.text(), b"@Override"));
            let method = Declaration {
                type_name: node.field_string("type"),
                is_restricted: node.find("throws").is_some(),
                may_override: reader.frame.inherits && overrides,
                ..member()
            };
            reader.enter(node.span(), function(method));
        }
        "constructor_declaration" => {
            let (receiver, type_name) = (Receiver::Shared, "void".into());
            let constructor = Declaration { receiver, type_name, ..Declaration::default() };
            reader.enter(node.span(), function(constructor));
        }
        "lambda_expression" | "static_initializer" => {
            let outer = reader.frame.routine.map(|outer| &reader.terms.declarations[outer]);
            let receiver = outer.map_or(Receiver::None, |outer| outer.receiver);
            reader.enter(node.span(), function(Declaration { receiver, ..Declaration::default() }));
        }
        "enum_constant" => {
            let type_name = readable(reader.frame.owner);
            reader.declare(node.span(), Declaration { type_name, is_public: true, ..member() });
        }
        "field_declaration" | "constant_declaration" => {
            for (name, type_name, _) in declared(node) {
                reader.declare(node.span(), Declaration { name, type_name, ..member() });
            }
        }
        "local_variable_declaration"
        | "enhanced_for_statement"
        | "resource"
        | "catch_formal_parameter" => {
            let iterates = node.kind() == "enhanced_for_statement";
            for (name, declared, declarator) in declared(node) {
                let value = declarator.field("value").map(Node::span);
                let from = value.as_ref().map_or(declarator.end(), |value| value.end);
                let variable = Variable { name, declared, value, iterates, ..Variable::default() };
                reader.variable(from, variable);
            }
        }
        _ => {}
    }
}

/// The name, the type and the declarator of each variable that a node declares.
fn declared(node: Node<'_>) -> impl Iterator<Item = (String, String, Node<'_>)> {
    declarators(node).filter_map(move |one| {
        let name = if one.kind() == "identifier" { one.text() } else { one.field_text("name") };
        let type_name = node.field_string("type") + &one.field_string("dimensions");
        (!name.is_empty()).then(|| (readable(name), type_name, one))
    })
}
