//! Rust's nodes, and what they declare.

use super::attributes;
use crate::language::parse::grammar::*;
use crate::language::parse::{Node, TermReader, Tree, as_utf8};
use crate::syntax::{
    ALIAS, Declaration, Need, Parameter, Receiver, SkipReason, Variable, readable, text,
};

pub(super) static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_rust::LANGUAGE.into(),
    rules: RULES,
    scopes: "block if_expression while_expression for_expression match_arm",
    no_exchanges: "block closure_expression if_expression match_expression while_expression \
        for_expression type_arguments array_type token_tree ERROR",
    precedence: &PRECEDENCE,
    negates_bits: true,
    checks_flow: true,
    jump_need: Need::new,
    declare,
    index: OnceLock::new(),
};

pub(super) static PRECEDENCE: Precedence = Precedence(&[
    "+=,-=,*=,/=,%=,&=,|=,^=,<<=,>>=",
    "||",
    "&&",
    "==,!=,<,<=,>,>=",
    "|",
    "^",
    "&",
    "<<,>>",
    "+,-",
    "*,/,%",
]);

const NOT_CODE: &str = "use_declaration attribute_item inner_attribute_item macro_definition label \
    const_item static_item enum_item union_item type_item field_declaration foreign_mod_item \
    ordered_field_declaration_list shorthand_field_initializer function_signature_item \
    associated_type extern_crate_declaration";

const RULES: &[Rule] = &[
    term("self scoped_identifier", Form::Name, NO_PARTS),
    term("integer_literal float_literal", Form::Number, NO_PARTS),
    term("raw_string_literal", Form::Text, NO_PARTS),
    term("char_literal", Form::Character, NO_PARTS),
    term("boolean_literal", Form::Truth, NO_PARTS),
    term("macro_invocation generic_function const_block", Form::Other, NO_PARTS),
    term("field_expression", Form::Member, &[("value", RECEIVER), ("field", Name)]),
    term("index_expression", Form::Index, &[("0", RECEIVER), ("*", INDEX)]),
    term("range_expression", Form::Slice, &[("*", BOUND)]),
    term("reference_expression", Form::Prefix, &[("value", TARGET), ("*", Skip)]),
    term("type_cast_expression", Form::Cast, &[("type", Name)]),
    term("compound_assignment_expr", Form::Assign, &[("left", TARGET)]),
    term("field_initializer", Form::Keyword, &[("field", Name)]),
    term("tuple_expression", Form::Collection, &[]),
    term("closure_expression", Form::Closure, ONLY_BODY),
    term("try_expression await_expression", Form::Other, &[("*", RECEIVER)]),
    statement("let_declaration", Kind::Declaration, &[("pattern", Skip), ("type", Skip)]),
    statement("unit_expression", Kind::Placeholder, &[]),
    statement("return_expression", Kind::Jump, &[("*", RETURNED)]),
    statement("break_expression continue_expression", Kind::Jump, &[]),
    statement("match_expression unsafe_block", Kind::Compound, &[]),
    rule("if_expression", Construct::If, &[("condition", CONDITION)]),
    rule("while_expression loop_expression", Construct::Loop, &[("condition", CONDITION)]),
    rule("for_expression", Construct::Loop, &[("pattern", Skip), ("value", ITERATED)]),
    other("array_expression", &[("length", Skip)]),
    other("struct_expression", &[("name", Skip)]),
    other("match_pattern", &[("condition", CONDITION), ("*", Skip)]),
    other("let_chain", &[("*", CONDITION)]),
    other("let_condition", &[("pattern", Skip)]),
    other("function_item impl_item trait_item mod_item struct_item", ONLY_BODY),
    other(NOT_CODE, NO_PARTS),
];

/// The standard macros whose arguments make a message, and the others that take expressions.
const MESSAGE_MACROS: &str = "panic unreachable todo unimplemented print println eprint eprintln";
const EXPRESSION_MACROS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq \
    debug_assert_ne format format_args write writeln";

pub(super) fn tree_of(source: &[u8]) -> Result<Tree<'_>, SkipReason> {
    Tree::parse(&GRAMMAR, source, [(0, as_shown(source))])
}

/// The parser is shown the standard macros as calls, so that it reads their arguments as expressions.
pub(super) fn as_shown(source: &[u8]) -> Vec<u8> {
    let mut shown = as_utf8(source);
    for bang in (0..source.len()).filter(|&at| source[at] == b'!') {
        let before = source[..bang].iter().rposition(|&byte| !text::is_word_byte(byte));
        let start = before.map_or(0, |before| before + 1);
        let is_in = |names| text::is_one_of(&source[start..bang], names);
        match source.get(bang + 1) {
            // `vec![..]` becomes a negated array.
            Some(b'[') if is_in("vec") && !source[..start].ends_with(b":") => {
                shown[start..=bang].copy_from_slice(b"!   ");
            }
            Some(b'(') if is_in(MESSAGE_MACROS) || is_in(EXPRESSION_MACROS) => shown[bang] = b' ',
            _ => {}
        }
    }
    shown
}

/// Whether an array is really the arguments of `vec!`.
pub(super) fn is_vec(source: &[u8], array: Node<'_>) -> bool {
    source[..array.start()].ends_with(b"vec!")
}

pub(super) fn modifier<'t>(function: Node<'t>, keyword: &str) -> Option<Node<'t>> {
    function.find("function_modifiers")?.find(keyword)
}

fn declare<'t>(reader: &mut TermReader<'t>, node: Node<'t>) {
    let owner = reader.frame.owner;
    let member = || Declaration {
        name: node.field_string("name"),
        type_name: spelling(node, "type", owner),
        is_public: node.text().starts_with(b"pub"),
        is_restricted: !attributes::condition(node).is_empty(),
        ..Declaration::default()
    };
    match node.kind() {
        "impl_item" | "trait_item" | "struct_item" => {
            let name = node.field("type").or_else(|| node.field("name"));
            reader.frame.owner = name.map_or(b"", |name| name.field("type").unwrap_or(name).text());
            reader.frame.inherits = node.field("trait").is_some();
        }
        "function_item" => function(reader, node, member()),
        "closure_expression" => {
            let closure = Declaration { parameters: Some(Vec::new()), ..Declaration::default() };
            reader.enter(node.span(), closure);
            for parameter in node.list("parameters") {
                let declared = spelling(parameter, "type", owner);
                let pattern = parameter.field("pattern").filter(|_| !declared.is_empty());
                let variable = Variable { declared, ..Variable::default() };
                bind(reader, pattern.unwrap_or(parameter), node.start(), variable);
            }
        }
        "field_declaration" => {
            reader.declare(node.span(), Declaration { receiver: Receiver::Shared, ..member() })
        }
        "const_item" | "static_item" => reader.declare(node.span(), member()),
        "type_item" if owner.is_empty() => {
            reader.terms.declarations.push(Declaration { owner: ALIAS.into(), ..member() });
        }
        "match_pattern" => {
            bind(reader, node.child(0).unwrap_or(node), node.start(), Variable::default())
        }
        "let_declaration" | "let_condition" | "for_expression" => {
            let (Some(pattern), value) = (node.field("pattern"), node.field("value")) else {
                return;
            };
            let (declared, iterates) = (spelling(node, "type", owner), node.is("for_expression"));
            let from = value.map_or(pattern.start(), Node::end);
            let value = value.map(Node::span);
            bind(
                reader,
                pattern,
                from,
                Variable { declared, value, iterates, ..Variable::default() },
            );
        }
        "call_expression" => {
            let name = text::words(node.text()).next().unwrap_or_default();
            reader.frame.is_message |= node.text()[name.len()..].starts_with(b"!(")
                && text::is_one_of(name, MESSAGE_MACROS);
        }
        _ => {}
    }
}

/// Declares the variables of a pattern. Only one that is the whole pattern has its type and value.
fn bind(reader: &mut TermReader<'_>, pattern: Node<'_>, from: usize, whole: Variable) {
    pattern.visit(|node| {
        let name = node.is("identifier shorthand_field_identifier").then(|| readable(node.text()));
        if let Some(name) = name.filter(|name| !name.starts_with(char::is_uppercase)) {
            let variable = if node == pattern { whole.clone() } else { Variable::default() };
            reader.variable(from, Variable { name, ..variable });
        }
        !node.kind().starts_with("scoped")
    });
}

/// The type in a node's field, without lifetimes and with `owner` for `Self`.
fn spelling(node: Node<'_>, field: &str, owner: &[u8]) -> String {
    let (mut spelt, is_gap) = (String::new(), |c: char| !c.is_alphanumeric() && c != '_');
    for piece in node.field_string(field).split_inclusive(is_gap) {
        let is_self = piece.trim_end_matches(is_gap) == "Self";
        spelt += &if is_self { piece.replace("Self", &readable(owner)) } else { piece.into() };
    }
    while let Some(at) = spelt.find("&'") {
        let end = spelt[at..].find(' ').map_or(spelt.len(), |space| at + space + 1);
        spelt.replace_range(at + 1..end, "");
    }
    spelt
}

fn function(reader: &mut TermReader<'_>, node: Node<'_>, member: Declaration) {
    let owner = reader.frame.owner;
    let own = node.list("parameters").next().filter(|first| first.kind() == "self_parameter");
    let (receiver, borrow) = match own.map(|own| (own.find("&"), own.find("mutable_specifier"))) {
        None => (Receiver::None, ""),
        Some((Some(_), None)) => (Receiver::Shared, "&"),
        Some((Some(_), Some(_))) => (Receiver::Exclusive, "&mut "),
        Some((None, _)) => (Receiver::Exclusive, ""),
    };
    let parameters = node.list("parameters").filter(|one| one.is("parameter")).map(|one| {
        let (name, type_name) = (one.field_string("pattern"), spelling(one, "type", owner));
        Parameter { name, type_name, is_optional: false }
    });
    let result = spelling(node, "return_type", owner);
    let function = Declaration {
        parameters: Some(parameters.collect()),
        type_name: if matches!(&*result, "" | "()") { "void".into() } else { result },
        receiver,
        is_restricted: member.is_restricted
            || reader.frame.inherits
            || modifier(node, "unsafe async").is_some(),
        ..member
    };
    reader.enter(node.span(), function);
    if own.is_some() {
        let (name, declared) = ("self".into(), borrow.to_owned() + &readable(owner));
        reader.variable(node.start(), Variable { name, declared, ..Variable::default() });
    }
}
