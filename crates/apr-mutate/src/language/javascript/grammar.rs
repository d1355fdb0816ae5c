//! The nodes of JavaScript and TypeScript, and what they declare.

use std::ops::Range;

use crate::language::parse::grammar::*;
use crate::language::parse::{Node, TermReader, Tree};
use crate::syntax::{ALIAS, Declaration, Need, Parameter, Receiver, Side, Variable, readable};

pub(in crate::language) const fn grammar(language: fn() -> tree_sitter::Language) -> Grammar {
    Grammar {
        language,
        rules: RULES,
        scopes: "statement_block switch_body for_statement for_in_statement catch_clause",
        no_exchanges: "statement_block class_body ERROR",
        precedence: &PRECEDENCE,
        negates_bits: false,
        checks_flow: false,
        jump_need: Need::new,
        declare,
        index: OnceLock::new(),
    }
}

static PRECEDENCE: Precedence = Precedence(&[
    "+=,-=,*=,/=,%=,**=,&=,|=,^=,<<=,>>=,>>>=,&&=,||=,??=",
    "||,??",
    "&&",
    "|",
    "^",
    "&",
    "==,!=,===,!==",
    "<,<=,>,>=,in,instanceof",
    "<<,>>,>>>",
    "+,-",
    "*,/,%",
    "**",
]);

pub(super) fn needs_parentheses(inner: &str, outer: &str, side: Side) -> bool {
    may_not_mix(inner, outer)
        || [inner, outer] == ["**"; 2]
        || PRECEDENCE.regroups(inner, outer, side)
}

/// Whether it is an error to write one of these operations bare inside the other.
pub(super) fn may_not_mix(first: &str, second: &str) -> bool {
    matches!((first, second), ("??", "||" | "&&") | ("||" | "&&", "??"))
}

pub(super) const FUNCTIONS: &str = "function_declaration generator_function_declaration \
    function_expression generator_function arrow_function method_definition";
pub(super) const CLASSES: &str = "class class_declaration abstract_class_declaration";
pub(super) const FIELDS: &str = "field_definition public_field_definition";
pub(super) const VARIABLES: &str = "lexical_declaration variable_declaration using_declaration";
/// Nothing in these runs, or nothing that an edit should change.
pub(super) const NOT_CODE: &str = "import_statement import_alias export_clause decorator \
    ambient_declaration interface_declaration type_alias_declaration enum_declaration \
    function_signature method_signature abstract_method_signature index_signature \
    implements_clause type_annotation type_arguments type_parameters type_predicate_annotation \
    asserts_annotation jsx_closing_element jsx_namespace_name";

const SIGNATURE: Parts = &[("parameters", VALUE), ("body", VALUE), ("*", Skip)];
const CALL: Parts =
    &[("function", Callee), ("constructor", Callee), ("arguments", Arguments), ("*", Skip)];

const RULES: &[Rule] = &[
    term("this", Form::Name, NO_PARTS),
    term("number", Form::Number, NO_PARTS),
    term("string regex", Form::Text, NO_PARTS),
    term("template_string", Form::Text, &[("*", Fields)]),
    term("null undefined", Form::Null, NO_PARTS),
    term(
        "member_expression",
        Form::Member,
        &[("object", RECEIVER), ("property", Name), ("*", Skip)],
    ),
    term(
        "subscript_expression",
        Form::Index,
        &[("object", RECEIVER), ("index", INDEX), ("*", Skip)],
    ),
    term("call_expression new_expression", Form::Call, CALL),
    term("ternary_expression", Form::Choice, &[("condition", CONDITION)]),
    term("augmented_assignment_expression", Form::Assign, &[("left", TARGET)]),
    term("array object", Form::Collection, &[]),
    term("pair", Form::Keyword, &[("key", Name)]),
    term(
        "arrow_function",
        Form::Closure,
        &[("parameters", VALUE), ("body", RETURNED), ("*", Skip)],
    ),
    term("function_expression generator_function", Form::Closure, SIGNATURE),
    term("await_expression yield_expression", Form::Other, &[]),
    term("as_expression satisfies_expression", Form::Cast, &[("1", Name)]),
    term("type_assertion", Form::Cast, &[("0", Skip)]),
    term("non_null_expression", Form::Group, &[("*", RECEIVER)]),
    statement(VARIABLES, Kind::Declaration, &[]),
    statement("export_statement", Kind::Declaration, &[("source", Skip)]),
    statement("throw_statement", Kind::Jump, &[("*", Message)]),
    statement("debugger_statement", Kind::Simple, NO_PARTS),
    statement("empty_statement", Kind::Placeholder, NO_PARTS),
    statement("labeled_statement switch_statement try_statement", Kind::Compound, &[]),
    rule("statement_block", Construct::Block, &[]),
    rule("for_in_statement", Construct::Loop, &[("left", Skip), ("right", ITERATED)]),
    rule(
        "for_statement",
        Construct::Loop,
        &[("condition", CONDITION), ("initializer", DROPPED), ("increment", DROPPED)],
    ),
    other("function_declaration generator_function_declaration method_definition", SIGNATURE),
    other("class class_declaration abstract_class_declaration catch_clause", ONLY_BODY),
    other("internal_module module", ONLY_BODY),
    other("pair_pattern field_definition public_field_definition", ONLY_VALUE),
    other("jsx_opening_element jsx_self_closing_element", &[("name", Skip)]),
    other(NOT_CODE, NO_PARTS),
];

/// The names that a pattern or a list of parameters binds.
pub(super) fn bound_names(pattern: Node<'_>) -> Vec<Node<'_>> {
    let mut names = Vec::new();
    pattern.visit(|node| {
        let is_default = node.field_name() == "right"
            || node.field_name() == "value" && !node.parent().is("pair_pattern");
        let binds =
            node == pattern || !is_default && !node.is(NOT_CODE) && node.field_name() != "key";
        if binds && node.is("identifier shorthand_property_identifier_pattern") {
            names.push(node);
        }
        binds
    });
    names
}

pub(super) fn parameters(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    function.list("parameters").chain(function.field("parameter"))
}

/// The patterns of the variables that a declaration, the head of a `for`-`in` or a `catch` makes.
pub(super) fn declared_patterns(node: Node<'_>) -> Vec<Node<'_>> {
    match node.kind() {
        "for_in_statement" => Vec::from_iter(node.field("kind").and(node.field("left"))),
        "catch_clause" => Vec::from_iter(node.field("parameter")),
        _ if node.is(VARIABLES) => node.named().filter_map(|it| it.field("name")).collect(),
        _ => Vec::new(),
    }
}

/// Whether it is a call that loads a module.
pub(super) fn is_import(node: Node<'_>) -> bool {
    node.is("call_expression") && matches!(node.field_text("function"), b"require" | b"import")
}

/// The names and strings that are no values to vary: a name where it is bound, and a module's path.
pub(super) fn fixed_words(tree: &Tree<'_>) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    for node in tree.root().descendants() {
        if node.is("formal_parameters") {
            words.extend(bound_names(node));
        } else if is_import(node) {
            words.extend(node.list("arguments"));
        } else {
            words.extend(declared_patterns(node).into_iter().flat_map(bound_names));
        }
    }
    words.into_iter().map(Node::span).collect()
}

/// The name that a function or a class has, or gets from what it is assigned to.
pub(super) fn name_of(node: Node<'_>) -> Option<Node<'_>> {
    let holder = Some(node.parent()).filter(|_| matches!(node.field_name(), "value" | "right"));
    let target = holder.and_then(|it| it.fields("name key property left pattern").next());
    let target = target.map(|it| it.field("property").unwrap_or(it));
    node.field("name").or(target.filter(|it| it.kind().ends_with("identifier")))
}

/// The type that follows a colon, or nothing.
pub(super) fn type_in(node: Node<'_>, field: &str) -> String {
    node.field_string(field).trim_start_matches([':', ' ']).into()
}

fn declare<'t>(reader: &mut TermReader<'t>, node: Node<'t>) {
    let name = || readable(name_of(node).or(node.field("property")).map_or(b"", Node::text));
    match node.kind() {
        _ if node.is(FUNCTIONS) => function(reader, node, name()),
        _ if node.is(CLASSES) && node.is_named() => {
            reader.frame.owner = name_of(node).map_or(b"", Node::text);
        }
        _ if node.is(FIELDS) => reader.declare(node.span(), member(node, name())),
        "interface_declaration" | "type_alias_declaration" => {
            reader.frame.owner = node.field_text("name");
            let body = node.fields("body value").flat_map(Node::named);
            for one in body.filter(|it| it.is("property_signature")) {
                reader.declare(one.span(), member(one, one.field_string("name")));
            }
            if node.field("value").is_some_and(|it| !it.is("object_type")) {
                let type_name = node.field_string("value");
                reader.frame.owner = ALIAS.as_bytes();
                reader.declare(node.span(), Declaration { type_name, ..member(node, name()) });
            }
        }
        _ => variables(reader, node),
    }
}

fn member(node: Node<'_>, name: String) -> Declaration {
    let is_private = name.starts_with('#')
        || node.find("accessibility_modifier").is_some_and(|it| it.text() != b"public");
    Declaration {
        name,
        type_name: type_in(node, "type"),
        receiver: if node.find("static").is_some() { Receiver::None } else { Receiver::Shared },
        is_public: !is_private,
        ..Declaration::default()
    }
}

fn function<'t>(reader: &mut TermReader<'t>, node: Node<'t>, name: String) {
    let target = node.parent().field("left").and_then(|it| it.field("object"));
    let prototype = target.filter(|it| it.field_text("property") == b"prototype");
    if let Some(prototype) = prototype {
        reader.frame.owner = prototype.field_text("object");
    }
    let own = Declaration { type_name: type_in(node, "return_type"), ..member(node, name) };
    if node.find("get set").is_some() {
        reader.declare(node.span(), own.clone());
    }
    let is_method = node.is("method_definition") || node.parent().is(FIELDS) || prototype.is_some();
    let declaration = Declaration {
        parameters: Some(parameters(node).map(parameter).collect()),
        receiver: if is_method { own.receiver } else { Receiver::None },
        is_restricted: node.find("get set").is_some() || own.name == "constructor",
        ..own
    };
    reader.enter(node.span(), declaration);
    for name in parameters(node).filter(|it| only_name(*it).is_none()).flat_map(bound_names) {
        let name = readable(name.text());
        reader.variable(node.start(), Variable { name, is_parameter: true, ..Variable::default() });
    }
}

/// The name of a parameter that is not taken apart.
fn only_name(parameter: Node<'_>) -> Option<Node<'_>> {
    let pattern = parameter.fields("pattern left").next().unwrap_or(parameter);
    bound_names(pattern).pop().filter(|_| pattern.is("identifier rest_pattern"))
}

fn parameter(node: Node<'_>) -> Parameter {
    let default = node.fields("value right").next();
    let type_name = match default.map(Node::kind) {
        _ if node.field("type").is_some() => type_in(node, "type"),
        Some(kind @ ("number" | "string")) => kind.into(),
        Some("true" | "false") => "boolean".into(),
        _ => String::new(),
    };
    // Only a checker of types insists on an argument.
    let is_optional =
        !node.is("required_parameter") || default.is_some() || node.text().starts_with(b"...");
    Parameter { name: readable(only_name(node).map_or(b"", Node::text)), type_name, is_optional }
}

fn variables<'t>(reader: &mut TermReader<'t>, node: Node<'t>) {
    let (is_constant, iterates) = (node.find("const using").is_some(), node.is("for_in_statement"));
    let (patterns, scope) = (declared_patterns(node), reader.frame.scope.clone());
    let routine = reader.frame.routine.map(|it| reader.terms.declarations[it].span.clone());
    if let Some(function) = routine.clone().filter(|_| node.find("var").is_some()) {
        reader.frame.scope = function;
    }
    for pattern in patterns {
        let (holder, is_whole) = (pattern.parent(), pattern.is("identifier"));
        let value = holder.fields("value right").next();
        let from = value.map_or(pattern.end(), Node::end);
        let declared = if is_whole { type_in(holder, "type") } else { String::new() };
        for name in bound_names(pattern).into_iter().map(|it| readable(it.text())) {
            let is_of_module = routine.is_none() && reader.frame.scope.start == 0;
            if is_of_module && (is_constant || value.is_some_and(is_import)) {
                let constant =
                    Declaration { name, type_name: declared.clone(), ..Declaration::default() };
                if value.is_none_or(|it| !it.is(FUNCTIONS) && !is_import(it)) {
                    reader.declare(holder.span(), constant);
                }
            } else if !reader.scope_has(&name) {
                let (declared, value) =
                    (declared.clone(), value.filter(|_| is_whole).map(Node::span));
                let variable = Variable {
                    name,
                    declared,
                    value,
                    iterates,
                    is_constant,
                    ..Variable::default()
                };
                reader.variable(from, variable);
            }
        }
    }
    reader.frame.scope = scope;
}
