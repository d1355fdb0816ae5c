//! Python's nodes, and what they declare.

use crate::language::parse::grammar::*;
use crate::language::parse::{Node, TermReader};
use crate::syntax::{Declaration, Need, Parameter, Receiver, Variable, readable};

pub(super) static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_python::LANGUAGE.into(),
    rules: RULES,
    scopes: "lambda list_comprehension set_comprehension dictionary_comprehension generator_expression",
    no_exchanges: "type case_pattern",
    precedence: &PRECEDENCE,
    negates_bits: false,
    checks_flow: false,
    jump_need: Need::new,
    declare,
    index: OnceLock::new(),
};

pub(super) static PRECEDENCE: Precedence = Precedence(&[
    "+=,-=,*=,/=,//=,%=,**=,@=,&=,|=,^=,<<=,>>=",
    "or",
    "and",
    "<,<=,>,>=,==,!=,is,is not,in,not in",
    "|",
    "^",
    "&",
    "<<,>>",
    "+,-",
    "*,/,//,%,@",
    "**",
]);

const NOT_CODE: &str = "import_statement import_from_statement future_import_statement decorator \
    global_statement nonlocal_statement case_pattern as_pattern_target type type_alias_statement \
    exec_statement";
const ITERATION: Parts = &[("left", Skip), ("right", ITERATED)];

const RULES: &[Rule] = &[
    term("integer float", Form::Number, NO_PARTS),
    term("string concatenated_string", Form::Text, &[("*", Fields)]),
    term("none", Form::Null, NO_PARTS),
    term("attribute", Form::Member, &[("object", RECEIVER), ("attribute", Name)]),
    term("call", Form::Call, &[("function", Callee), ("arguments", Arguments)]),
    term("subscript", Form::Index, &[("value", RECEIVER), ("*", INDEX)]),
    term("slice", Form::Slice, &[("*", BOUND)]),
    term("binary_operator boolean_operator comparison_operator", Form::Binary, &[("*", OPERAND)]),
    term("not_operator", Form::Not, &[("*", CONDITION)]),
    term("unary_operator", Form::Prefix, &[("*", OPERAND)]),
    term("conditional_expression", Form::Choice, &[("1", CONDITION)]),
    term("assignment augmented_assignment", Form::Assign, &[("left", TARGET), ("type", Skip)]),
    term("named_expression", Form::Assign, &[("name", TARGET)]),
    term("keyword_argument", Form::Keyword, &[("name", Name)]),
    term("list tuple set dictionary expression_list", Form::Collection, &[]),
    term("lambda", Form::Closure, &[("parameters", Skip)]),
    term("list_comprehension set_comprehension", Form::Closure, &[]),
    term("dictionary_comprehension generator_expression", Form::Closure, &[]),
    term("await yield", Form::Other, &[]),
    statement("pass_statement", Kind::Placeholder, &[]),
    statement("print_statement", Kind::Simple, NO_PARTS),
    statement("delete_statement", Kind::Simple, &[("*", TARGET)]),
    statement("raise_statement", Kind::Jump, &[("*", Message)]),
    statement("try_statement with_statement match_statement", Kind::Compound, &[]),
    statement("elif_clause", Kind::Branch, &[("condition", CONDITION)]),
    rule("if_statement", Construct::If, &[("condition", CONDITION)]),
    rule("while_statement", Construct::Loop, &[("condition", CONDITION)]),
    rule("for_statement", Construct::Loop, ITERATION),
    other("for_in_clause", ITERATION),
    other("if_clause", &[("*", CONDITION)]),
    other("except_clause", &[("value", CAUGHT), ("alias", Skip)]),
    other("function_definition class_definition", ONLY_BODY),
    other(NOT_CODE, NO_PARTS),
];

/// The names that a parameter list or a pattern binds, last first.
pub(super) fn bound_names(root: Node<'_>) -> Vec<&[u8]> {
    let mut names = Vec::new();
    root.walk((), |node, (), parts| match node.kind() {
        "identifier" => names.push(node.text()),
        "default_parameter" | "typed_default_parameter" | "typed_parameter" => parts.truncate(1),
        "class_pattern" | "keyword_pattern" => parts.retain(|part| part.start() > node.start()),
        "dotted_name" if parts.len() > 1 => parts.clear(),
        _ => {}
    });
    names.reverse();
    names
}

fn declare<'t>(reader: &mut TermReader<'t>, node: Node<'t>) {
    match node.kind() {
        "class_definition" => {
            (reader.frame.owner, reader.frame.routine) = (node.field_text("name"), None);
            reader.frame.inherits = node.field("superclasses").is_some();
        }
        "function_definition" => function(reader, node),
        "assignment" | "for_statement" | "for_in_clause" | "named_expression" => {
            let target = node.field("left").or_else(|| node.field("name"));
            let value = node.field("right").or_else(|| node.field("value"));
            let value =
                value.filter(|_| target.is_some_and(|it| it.is("identifier"))).map(Node::span);
            let (declared, iterates) = (node.field_string("type"), node.kind().starts_with("for"));
            bind(reader, target, &Variable { declared, value, iterates, ..Variable::default() });
        }
        "as_pattern_target" => bind(reader, Some(node), &Variable::default()),
        "lambda" => bind(reader, node.field("parameters"), &Variable::default()),
        _ => {}
    }
}

/// A name is one variable in all its function, however often it is assigned.
fn bind(reader: &mut TermReader<'_>, target: Option<Node<'_>>, variable: &Variable) {
    let is_local = |target: &Node<'_>| {
        reader.frame.routine.is_some() && !target.text().iter().any(|byte| b".[".contains(byte))
    };
    for name in target.filter(is_local).into_iter().flat_map(bound_names).map(readable) {
        if !reader.scope_has(&name) {
            reader.variable(reader.frame.scope.start, Variable { name, ..variable.clone() });
        }
    }
}

fn parameter(node: Node<'_>) -> Option<Parameter> {
    let default = node.field("value").map(Node::kind);
    let type_name = match default {
        _ if node.field("type").is_some() => node.field_string("type"),
        Some("integer") => "int".into(),
        Some("true" | "false") => "bool".into(),
        Some("string") => "str".into(),
        _ => String::new(),
    };
    let is_optional = default.is_some() || node.text().starts_with(b"*");
    Some(Parameter { name: readable(bound_names(node).pop()?), type_name, is_optional })
}

fn function(reader: &mut TermReader<'_>, node: Node<'_>) {
    let mut parameters = Vec::from_iter(node.list("parameters").filter_map(parameter));
    let is_method = reader.frame.routine.is_none() && !reader.frame.owner.is_empty();
    let takes_object = parameters.first().is_some_and(|it| matches!(&*it.name, "self" | "cls"));
    let own = (is_method && takes_object).then(|| parameters.remove(0));
    // A call of the inherited method cannot replace one that has decorators or special parameters.
    let is_plain = node.list("parameters").all(|one| !matches!(one.text(), [b'*' | b'/', ..]))
        && node.find("async").is_none()
        && node.parent().kind() != "decorated_definition";
    let declaration = Declaration {
        name: node.field_string("name"),
        parameters: Some(parameters),
        type_name: node.field_string("return_type"),
        receiver: if own.is_some() { Receiver::Shared } else { Receiver::None },
        is_public: true,
        may_override: own.is_some() && reader.frame.inherits && is_plain,
        ..Declaration::default()
    };
    reader.enter(node.span(), declaration);
    if let Some(Parameter { name, .. }) = own {
        let declared = readable(reader.frame.owner);
        reader.variable(node.start(), Variable { name, declared, ..Variable::default() });
    }
}
