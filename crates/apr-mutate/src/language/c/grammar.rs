//! C's nodes, and what a file declares, which is read from its tokens.

use std::collections::BTreeSet;

use super::declarations::{Declarator, Function, declarators, parameters, rest};
use super::preprocess::Preprocessed;
use super::tokens::{Token, has, lex, outside_brackets, partners, split};
use crate::language::operators::C_PRECEDENCE;
use crate::language::parse::grammar::*;
use crate::language::parse::{Node, TermReader};
use crate::syntax::{ALIAS, Declaration, PackedTerms, Parameter, Use, Variable, readable};

pub static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_c::LANGUAGE.into(),
    rules: RULES,
    scopes: "compound_statement for_statement",
    no_exchanges: "compound_statement gnu_asm_expression ERROR",
    precedence: &C_PRECEDENCE,
    negates_bits: false,
    checks_flow: false,
    jump_need: |keyword, _| super::names::jump_need(keyword),
    declare,
    index: OnceLock::new(),
};

const NOT_CODE: &str = "pointer_declarator array_declarator function_declarator type_descriptor \
    type_definition gnu_asm_expression generic_expression attribute_specifier enum_specifier \
    struct_specifier";

const RULES: &[Rule] = &[
    term("number_literal", Form::Number, NO_PARTS),
    // The parser is shown characters as strings.
    term("string_literal", Form::Character, NO_PARTS),
    term("null", Form::Null, NO_PARTS),
    term("concatenated_string sizeof_expression offsetof_expression", Form::Other, NO_PARTS),
    term("field_expression", Form::Member, &[("argument", RECEIVER), ("field", Name)]),
    term("subscript_expression", Form::Index, &[("argument", RECEIVER), ("*", INDEX)]),
    term("pointer_expression", Form::Prefix, &[("*", OPERAND)]),
    term("conditional_expression", Form::Choice, &[("condition", CONDITION)]),
    statement("declaration", Kind::Declaration, &[("type", Skip)]),
    statement("goto_statement", Kind::Jump, &[]),
    statement("switch_statement", Kind::Compound, &[]),
    rule("compound_statement", Construct::Block, &[]),
    other("case_statement", &[("value", Skip)]),
    other("init_declarator initializer_pair", ONLY_VALUE),
    other(NOT_CODE, NO_PARTS),
];

/// The terms of a file. `bodies` has the tree of each function, or is empty for only declarations.
pub fn read_terms<'t>(
    source: &'t [u8],
    file: &'t Preprocessed<'t>,
    functions: &[Function<'t>],
    mut bodies: impl Iterator<Item = Node<'t>>,
) -> PackedTerms {
    let mut reader = TermReader::new(source, &GRAMMAR);
    for function in functions {
        file_level(&mut reader, function.before);
        let first = reader.terms.variables.len();
        let declaration = signature(function.result, function.name, function.parameters);
        reader.enter(function.body_span(), declaration);
        let declared = parameters(function.parameters).into_iter().map(|it| variable(&it));
        for (own, declared) in reader.terms.variables[first..].iter_mut().zip(declared) {
            *own = Variable { visible: function.body_span(), is_parameter: true, ..declared };
        }
        if let Some(body) = bodies.next() {
            reader.read(body);
        }
    }
    file_level(&mut reader, rest(&file.tokens, functions));
    finish_terms(reader, source, file)
}

pub fn finish_terms(
    mut reader: TermReader<'_>,
    source: &[u8],
    file: &Preprocessed<'_>,
) -> PackedTerms {
    reader.terms.disregard(|term| {
        // A declarator with no value looks like a use of its name.
        let is_declarator = (term.form, term.parent, term.role) == (Form::Name, None, Use::Value)
            && file.token_before(term.span.start).is_none_or(|before| !before.is_one_of("= { ("));
        let directives = file.directives_in(term.span.clone());
        is_declarator || directives.iter().any(|it| source[..it.start].ends_with(b"\n"))
    });
    reader.terms.finish()
}

fn declare(reader: &mut TermReader<'_>, node: Node<'_>) {
    if node.kind() == "declaration" {
        let value = node.text().contains(&b'=').then_some(node.end()..node.end());
        for declarator in declarators(&lex(node.text())) {
            reader.variable(node.end(), Variable { value: value.clone(), ..variable(&declarator) });
        }
    }
}

fn variable((name, its_type): &Declarator<'_>) -> Variable {
    let star = its_type.iter().rposition(|token| token.is_one_of("* ["));
    let (pointee, own) = its_type.split_at(star.unwrap_or(0));
    Variable {
        name: readable(name.text),
        declared: spelling(its_type),
        is_constant: has(own, "const ["),
        points_to_constant: has(pointee, "const"),
        ..Variable::default()
    }
}

/// A type without its qualifiers, and with an array as a pointer.
fn spelling(tokens: &[Token<'_>]) -> String {
    let noise =
        "const volatile restrict static extern register inline typedef struct enum union ( )";
    let words = outside_brackets(tokens).filter(|(_, token)| !token.is_one_of(noise));
    Vec::from_iter(words.map(|(_, it)| readable(if it.is("[") { b"*" } else { it.text }))).join(" ")
}

fn signature(result: &[Token<'_>], name: &[Token<'_>], listed: &[Token<'_>]) -> Declaration {
    // A macro may stand beside the type, or around it.
    let plain = result.iter().copied().filter(|it| !it.is_capitals() && !it.is_one_of("( )"));
    let type_name =
        Some(spelling(&Vec::from_iter(plain))).filter(|it| it.starts_with(char::is_alphabetic));
    let parameters = parameters(listed).into_iter().map(|(name, its_type)| {
        let (name, type_name) = (readable(name.text), spelling(&its_type));
        Parameter { name, type_name, is_optional: false }
    });
    Declaration {
        name: spelling(name),
        parameters: Some(parameters.collect()),
        type_name: type_name.unwrap_or_default(),
        is_public: !has(result, "static"),
        ..Declaration::default()
    }
}

/// Declares the structs, type names, prototypes and variables among these tokens.
fn file_level(reader: &mut TermReader<'_>, tokens: &[Token<'_>]) {
    for item in split(tokens, ";").filter(|item| !item.is_empty()) {
        let (partners, last) = (partners(item), item.len() - 1);
        let mut declare = |owner: &str, declaration: &[Token<'_>]| {
            for (name, its_type) in declarators(declaration) {
                reader.terms.declarations.push(Declaration {
                    name: readable(name.text),
                    owner: owner.to_owned(),
                    span: name.start..name.end(),
                    type_name: spelling(&its_type),
                    is_public: !item[0].is("static"),
                    ..Declaration::default()
                });
            }
        };
        match (item.iter().position(|token| token.is_one_of("{ =")), partners[last]) {
            (Some(open), _) if item[open].is("{") && partners[open] > open => {
                let (head, close) = (&item[..open], partners[open]);
                let names = head.iter().chain(&item[close..]).filter(|it| it.is_name());
                let owners = names.take(3).filter(|_| has(head, "struct union"));
                for owner in BTreeSet::from_iter(owners.map(|name| readable(name.text))) {
                    split(&item[open + 1..close], ";").for_each(|field| declare(&owner, field));
                }
            }
            _ if item[0].is("typedef") => declare(ALIAS, item),
            (None, open @ 2..) if item[open].is("(") && item[open - 1].is_name() => {
                let (result, name) = item[..open].split_at(open - 1);
                let prototype =
                    signature(result, name, item.get(open + 1..last).unwrap_or_default());
                reader.declare(name[0].start..name[0].end(), prototype);
            }
            _ => declare("", item),
        }
    }
}
