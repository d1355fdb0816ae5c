//! Go's nodes, and what they declare.

use super::scopes::{SCOPES, locals_of};
use crate::language::parse::grammar::*;
use crate::language::parse::{Node, TermReader};
use crate::syntax::{ALIAS, Declaration, Need, Parameter, Receiver, Variable, readable};

pub(super) static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_go::LANGUAGE.into(),
    rules: RULES,
    scopes: SCOPES,
    no_exchanges: "block array_type ERROR",
    precedence: &PRECEDENCE,
    negates_bits: false,
    checks_flow: true,
    jump_need: Need::new,
    declare,
    index: OnceLock::new(),
};

pub(super) static PRECEDENCE: Precedence = Precedence(&[
    "+=,-=,*=,/=,%=,&=,|=,^=,<<=,>>=,&^=",
    "||",
    "&&",
    "==,!=,<,<=,>,>=",
    "+,-,|,^",
    "*,/,%,<<,>>,&,&^",
]);

pub(super) const FUNCTIONS: &str = "function_declaration method_declaration func_literal";
const BINDS: Parts = &[("left", TARGET)];
const HEADER: Parts = &[("condition", CONDITION), ("initializer", DROPPED), ("update", DROPPED)];
const SLICE: Parts = &[("operand", RECEIVER), ("*", BOUND)];

const RULES: &[Rule] = &[
    term("int_literal float_literal", Form::Number, NO_PARTS),
    term("interpreted_string_literal raw_string_literal", Form::Text, NO_PARTS),
    term("rune_literal", Form::Character, NO_PARTS),
    term("nil", Form::Null, NO_PARTS),
    term("iota", Form::Name, NO_PARTS),
    term("selector_expression", Form::Member, &[("operand", RECEIVER), ("field", Name)]),
    term("index_expression", Form::Index, &[("operand", RECEIVER), ("*", INDEX)]),
    term("slice_expression", Form::Index, SLICE),
    term("type_conversion_expression", Form::Call, &[("type", Name), ("operand", Arguments)]),
    term("type_assertion_expression", Form::Other, &[("operand", RECEIVER), ("*", Skip)]),
    term("composite_literal", Form::Other, &[("body", OPERAND), ("*", Skip)]),
    term("literal_value", Form::Collection, &[]),
    term("keyed_element", Form::Keyword, &[("key", Name)]),
    term("func_literal", Form::Closure, ONLY_BODY),
    term("assignment_statement", Form::Assign, BINDS),
    term("inc_statement dec_statement", Form::Assign, &[("*", TARGET)]),
    statement("short_var_declaration", Kind::Declaration, BINDS),
    statement("var_declaration const_declaration", Kind::Declaration, &[]),
    statement("send_statement", Kind::Simple, &[("channel", RECEIVER)]),
    statement("go_statement defer_statement", Kind::Simple, &[("*", DROPPED)]),
    statement("goto_statement", Kind::Jump, NO_PARTS),
    statement("expression_switch_statement select_statement", Kind::Compound, HEADER),
    statement("type_switch_statement", Kind::Compound, &[("alias", Skip), ("value", RECEIVER)]),
    rule("if_statement", Construct::If, HEADER),
    rule("for_statement", Construct::Loop, &[("*", CONDITION)]),
    rule("expression_list literal_element", Construct::List, &[]),
    other("statement_list labeled_statement", &[("*", DROPPED)]),
    other("for_clause", HEADER),
    other("range_clause", &[("left", TARGET), ("right", ITERATED)]),
    other("receive_statement", BINDS),
    other("variadic_argument", &[("*", OPERAND)]),
    other("var_spec const_spec", ONLY_VALUE),
    other("function_declaration method_declaration", ONLY_BODY),
    other("import_declaration type_spec type_alias array_type", NO_PARTS),
];

/// The name, which may be empty, and the type of each parameter or result in a field of a function.
pub(super) fn signature(function: Node<'_>, field: &str) -> Vec<Parameter> {
    let Some(list) = function.field(field) else { return Vec::new() };
    if list.kind() != "parameter_list" {
        return vec![Parameter { type_name: function.field_string(field), ..Parameter::default() }];
    }
    let parameters = |group: Node<'_>| {
        let is_optional = group.kind() == "variadic_parameter_declaration";
        let type_name =
            if is_optional { "[]" } else { "" }.to_owned() + &group.field_string("type");
        let mut names = Vec::from_iter(group.fields("name").map(|it| readable(it.text())));
        names.resize(names.len().max(1), String::new());
        names.into_iter().map(move |name| Parameter {
            name,
            type_name: type_name.clone(),
            is_optional,
        })
    };
    list.named().flat_map(parameters).collect()
}

/// A function's result as one type: `void`, `T` or `(T, U)`.
pub(super) fn result_type(function: Node<'_>) -> String {
    match &Vec::from_iter(signature(function, "result").into_iter().map(|it| it.type_name))[..] {
        [] => "void".into(),
        [only] => only.clone(),
        several => format!("({})", several.join(", ")),
    }
}

/// The name of the type that a method belongs to, or nothing.
pub(super) fn receiver_type(function: Node<'_>) -> &[u8] {
    let mut nodes = function.field("receiver").into_iter().flat_map(Node::descendants);
    nodes.find(|it| it.kind() == "type_identifier").map_or(b"", Node::text)
}

fn function(node: Node<'_>) -> Declaration {
    Declaration {
        name: node.field_string("name"),
        parameters: Some(signature(node, "parameters")),
        type_name: result_type(node),
        receiver: if node.kind().starts_with("method") { Receiver::Shared } else { Receiver::None },
        is_public: true,
        ..Declaration::default()
    }
}

fn declare<'t>(reader: &mut TermReader<'t>, node: Node<'t>) {
    if node.is(FUNCTIONS) {
        if node.kind() == "method_declaration" {
            reader.frame.owner = receiver_type(node);
        }
        reader.enter(node.span(), function(node));
        for Parameter { name, type_name, .. } in
            ["receiver", "result"].map(|it| signature(node, it)).concat()
        {
            let variable =
                Variable { name, declared: type_name, is_parameter: true, ..Variable::default() };
            reader.variable(node.start(), variable);
        }
    } else if node.is("type_spec type_alias") {
        declare_type(reader, node);
    } else if reader.frame.routine.is_none() {
        for name in node.fields("name").filter(|_| node.is("var_spec const_spec")) {
            let (name, type_name) =
                (readable(name.text()), spelt_type(node, node.list("value").next()));
            reader.declare(
                node.span(),
                Declaration { name, type_name, is_public: true, ..Declaration::default() },
            );
        }
    } else {
        for local in locals_of(node) {
            let variable = Variable {
                name: readable(local.name.text()),
                declared: spelt_type(node, local.value.filter(|_| local.position.is_none())),
                value: local.value.map(Node::span),
                position: local.position,
                iterates: node.kind() == "range_clause",
                is_constant: node.kind() == "const_spec",
                ..Variable::default()
            };
            reader.variable(local.visible.start, variable);
        }
    }
}

/// The type that a declaration names, or that its literal `value` gives it.
fn spelt_type(declaration: Node<'_>, value: Option<Node<'_>>) -> String {
    match (declaration.field_string("type"), value.map_or("", Node::kind)) {
        (spelt, _) if !spelt.is_empty() => spelt,
        (_, "int_literal" | "iota") => "int".into(),
        (_, "float_literal") => "float64".into(),
        (_, "interpreted_string_literal" | "raw_string_literal") => "string".into(),
        _ => String::new(),
    }
}

/// Declares what a type stands for, and its fields or the methods of its interface.
fn declare_type<'t>(reader: &mut TermReader<'t>, node: Node<'t>) {
    let Some(body) = node.field("type") else { return };
    let keyword =
        body.kind().strip_suffix("_type").filter(|_| body.is("struct_type interface_type"));
    let type_name = keyword.map_or_else(|| node.field_string("type"), String::from);
    reader.frame.owner = ALIAS.as_bytes();
    reader.declare(
        node.span(),
        Declaration { name: node.field_string("name"), type_name, ..Declaration::default() },
    );
    reader.frame.owner = node.field_text("name");
    for member in body.outermost("field_declaration method_elem") {
        for name in member.fields("name") {
            let mut declaration = Declaration { name: readable(name.text()), ..function(member) };
            if member.kind() == "field_declaration" {
                (declaration.parameters, declaration.type_name) =
                    (None, member.field_string("type"));
                declaration.receiver = Receiver::Shared;
            }
            reader.declare(member.span(), declaration);
        }
    }
}
