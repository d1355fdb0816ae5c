//! C++'s nodes, and the text that its parser is shown.

use super::declarators::{before_value, declarators};
use super::items::Function;
use crate::language::c::macros::Macros;
use crate::language::c::tokens::{Token, TokenKind, has, partners};
use crate::language::c::{self, disguise};
use crate::language::operators::C_PRECEDENCE;
use crate::language::parse::grammar::*;

pub static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_cpp::LANGUAGE.into(),
    rules: RULES,
    scopes: "compound_statement for_statement for_range_loop if_statement while_statement \
        switch_statement catch_clause",
    no_exchanges: "lambda_expression compound_statement template_argument_list decltype \
        requires_expression gnu_asm_expression ERROR",
    precedence: &C_PRECEDENCE,
    negates_bits: false,
    checks_flow: false,
    jump_need: |keyword, _| c::names::jump_need(keyword),
    declare: super::terms::declare,
    index: OnceLock::new(),
};

const NOT_CODE: &str = "pointer_declarator reference_declarator array_declarator function_declarator \
    type_descriptor type_definition alias_declaration using_declaration static_assert_declaration \
    enum_specifier struct_specifier class_specifier union_specifier function_definition \
    parameter_list gnu_asm_expression attribute_specifier";
const OPAQUE: &str = "concatenated_string user_defined_literal sizeof_expression alignof_expression \
    offsetof_expression fold_expression parameter_pack_expansion requires_expression \
    template_function";

const RULES: &[Rule] = &[
    term("this qualified_identifier", Form::Name, NO_PARTS),
    term("number_literal", Form::Number, NO_PARTS),
    // The parser is shown characters as strings.
    term("string_literal", Form::Character, NO_PARTS),
    term("null", Form::Null, NO_PARTS),
    term(OPAQUE, Form::Other, NO_PARTS),
    term(
        "new_expression delete_expression compound_literal_expression",
        Form::Other,
        &[("type", Skip)],
    ),
    term("field_expression", Form::Member, &[("argument", RECEIVER), ("field", Name)]),
    term("subscript_expression", Form::Index, &[("argument", RECEIVER), ("indices", INDEX)]),
    term("pointer_expression", Form::Prefix, &[("*", OPERAND)]),
    term("conditional_expression", Form::Choice, &[("condition", CONDITION)]),
    term("lambda_expression", Form::Closure, ONLY_BODY),
    statement("declaration", Kind::Declaration, &[("type", Skip)]),
    statement("goto_statement co_return_statement", Kind::Jump, &[]),
    statement("throw_statement", Kind::Jump, &[("*", Message)]),
    statement("co_yield_statement", Kind::Simple, &[]),
    statement("switch_statement try_statement", Kind::Compound, &[]),
    rule("compound_statement", Construct::Block, &[]),
    rule("if_statement", Construct::If, &[("condition", CONDITION)]),
    rule("while_statement", Construct::Loop, &[("condition", CONDITION)]),
    rule(
        "for_range_loop",
        Construct::Loop,
        &[("right", ITERATED), ("type", Skip), ("declarator", Skip)],
    ),
    rule("subscript_argument_list", Construct::List, &[]),
    other("condition_clause", &[("value", CONDITION)]),
    other("case_statement", &[("value", Skip)]),
    other("init_declarator initializer_pair", ONLY_VALUE),
    other(NOT_CODE, NO_PARTS),
];

/// The pieces that a function is parsed in: each of its initialisers as a call, and then its body.
pub fn as_shown(
    source: &[u8],
    function: &Function<'_>,
    macros: &Macros<'_>,
    unknown_heads: &mut Vec<usize>,
) -> Vec<(usize, Vec<u8>)> {
    let call = |(tokens, open): (&[Token<'_>], usize)| {
        let (start, mut shown) = (tokens[0].start, disguise::as_shown(tokens));
        let (open, close) = (tokens[open].start - start, shown.len() - 1);
        shown[..open].fill(b'_');
        (shown[open], shown[close]) = (b'(', b')');
        (start, [&shown[..], b";"].concat())
    };
    let (body, start) = (function.body, function.body[0].start);
    let mut shown = disguise::disguise(source, body, macros, is_value, unknown_heads);
    let partners = partners(body);
    for (index, token) in body.iter().enumerate() {
        let last = &body[partners[index].max(index)];
        let group = &mut shown[token.start - start..last.end() - start];
        if token.is("[") && body.get(index + 1).is_some_and(|next| next.is("[")) {
            group.fill(b' ');
        } else if token.is("(") && group.starts_with(b"(") && follows_variable(&body[..=index]) {
            // The parser would take `Text name(size);` for a function, and `size` for a type.
            (group[0], group[group.len() - 1]) = (b'{', b'}');
        }
    }
    function.initialisers().map(call).chain([(start, shown)]).collect()
}

fn is_value(before: &Token<'_>, braced: &[Token<'_>]) -> bool {
    let may_be_type = before.is_name() && !before.is_capitals() || before.kind == TokenKind::Angle;
    before.is_one_of("= return") || may_be_type && !has(braced, ";")
}

/// Whether the `(` that ends these tokens follows the type and the name that start a statement.
fn follows_variable(tokens: &[Token<'_>]) -> bool {
    const LONGEST_TYPE: usize = 60;
    let near = &tokens[tokens.len().saturating_sub(LONGEST_TYPE)..];
    let statement = near.rsplit(|token| token.is_one_of("; { }")).next().unwrap_or_default();
    c::macros::looks_like_declaration(statement)
        && before_value(statement).len() + 1 == statement.len()
        && !declarators(statement).is_empty()
}
