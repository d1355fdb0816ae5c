//! A file's terms, and what it declares.

use super::declarators::{before_value, declarators, parameters, spelling, variable};
use super::expressions::is_stream;
use super::facts::sort_of;
use super::grammar::GRAMMAR;
use super::items::{Home, Items, Signature, enumerators};
use super::tokens::lex;
use crate::language::c::grammar::finish_terms;
use crate::language::c::preprocess::Preprocessed;
use crate::language::c::tokens::{Token, has, outside_brackets, split};
use crate::language::parse::{Node, TermReader, Tree};
use crate::syntax::{
    ALIAS, Declaration, Form, PackedTerms, Parameter, Receiver, Set, Sort, Variable, readable,
};

/// With no `tree`, only the declarations.
pub fn read<'t>(
    source: &'t [u8],
    file: &'t Preprocessed<'t>,
    items: &Items<'t>,
    tree: Option<&'t Tree<'t>>,
) -> PackedTerms {
    let (mut reader, mut misread) = (TermReader::new(source, &GRAMMAR), Set::default());
    for &(home, tokens) in &items.declarations {
        declare_item(&mut reader, home, tokens);
    }
    let mut roots = tree.into_iter().flat_map(Tree::roots);
    for function in &items.functions {
        reader.frame.owner = function.signature.owner;
        let declaration = declaration_of(&function.signature, function.home);
        enter(&mut reader, function.span(), declaration, function.signature.parameters);
        let frame = reader.frame.clone();
        misread.extend(function.initialisers().map(|(it, _)| it[0].start..it[it.len() - 1].end()));
        for root in roots.by_ref().take(function.initialisers().count() + 1) {
            misread.extend(root.descendants().filter(|it| is_stream(*it)).map(Node::span));
            reader.frame = frame.clone();
            reader.read(root);
        }
    }
    reader.terms.disregard(|term| {
        let has_prefix = || !matches!(source.get(term.span.start), Some(b'"' | b'\''));
        misread.contains(&term.span)
            || matches!(term.form, Form::Text | Form::Character) && has_prefix()
    });
    finish_terms(reader, source, file)
}

/// Declares a function, and its parameters as variables.
fn enter(
    reader: &mut TermReader<'_>,
    span: std::ops::Range<usize>,
    function: Declaration,
    listed: &[Token<'_>],
) {
    reader.enter(span.clone(), Declaration { parameters: None, ..function });
    let all = split(listed, ",").filter(|it| !it.is_empty() && spelling(it) != "void");
    let parameter = |tokens: &[Token<'_>]| {
        let named = declarators(tokens).first().map(variable);
        let (name, type_name) = match named {
            Some(Variable { name, declared, .. }) => (name, declared),
            None => (String::new(), spelling(before_value(tokens))),
        };
        Parameter { name, type_name, is_optional: has(tokens, "= .") }
    };
    if let Some(declared) = reader.terms.declarations.last_mut() {
        declared.parameters = Some(all.map(parameter).collect());
    }
    for named in parameters(listed) {
        reader.variable(span.start, Variable { is_parameter: true, ..variable(&named) });
    }
}

fn declaration_of(signature: &Signature<'_>, home: Home<'_>) -> Declaration {
    // A macro may stand beside the type.
    let macros =
        signature.result.iter().take_while(|it| it.is_capitals() || it.is_one_of("inline static"));
    let result = signature.result.get(macros.count()..).filter(|it| it.iter().any(Token::is_word));
    let (name, owner) = (signature.spelt_name(), signature.owner);
    let is_special = name.strip_prefix(b"~").unwrap_or(&name) == owner;
    let type_name = if is_special { "void".into() } else { spelling(result.unwrap_or_default()) };
    // One that gives back its own object is meant for a chain of calls.
    let is_command =
        type_name == "void" || type_name.as_bytes() == owner && has(signature.result, "&");
    let receiver = match () {
        () if !signature.has_object() => Receiver::None,
        () if is_command && !has(signature.qualifiers, "const") => Receiver::Exclusive,
        () => Receiver::Shared,
    };
    Declaration {
        name: if is_special { String::new() } else { readable(&name) },
        type_name,
        receiver,
        // Outside its class, a method does not show whether it is public.
        is_public: home.is_public && home.class == owner,
        is_restricted: name.starts_with(b"operator") || has(signature.qualifiers, "delete"),
        ..Declaration::default()
    }
}

fn declare_item<'t>(reader: &mut TermReader<'t>, home: Home<'t>, tokens: &'t [Token<'t>]) {
    reader.frame.owner = home.class;
    let outer = Vec::from_iter(outside_brackets(tokens).map(|(_, token)| *token));
    let mut declare = |owner: &[u8], name: &Token<'_>, type_name| {
        reader.terms.declarations.push(Declaration {
            name: readable(name.text),
            owner: readable(owner),
            span: name.start..name.end(),
            type_name,
            is_public: home.is_public,
            ..Declaration::default()
        });
    };
    if let Some(listed) = enumerators(tokens) {
        let name = outer.iter().skip_while(|it| !it.is("enum")).find(|it| it.is_name());
        let name = name.map_or(&b""[..], |it| it.text);
        let owner = if has(&outer, "class struct") { name } else { home.class };
        listed.for_each(|it| declare(owner, &it[0], readable(name)));
    } else if let [using, name, sign, aliased @ ..] = tokens
        && using.is("using")
        && sign.is("=")
    {
        declare(ALIAS.as_bytes(), name, spelling(aliased));
    } else if has(&outer, "using friend static_assert") {
    } else if let Some(signature) = Signature::read(tokens, home.class) {
        let span = signature.name[0].start..signature.name[0].end();
        enter(reader, span, declaration_of(&signature, home), signature.parameters);
    } else {
        let owner = if has(&outer, "typedef") { ALIAS.as_bytes() } else { home.class };
        for (name, its_type) in declarators(tokens) {
            declare(owner, &name, spelling(&its_type));
        }
    }
}

pub fn declare<'t>(reader: &mut TermReader<'t>, node: Node<'t>) {
    match node.kind() {
        "declaration" => {
            let values = Vec::from_iter(values_in(node).map(Node::span));
            for declarator in declarators(&lex(node.text())) {
                let (at, new) = (node.start() + declarator.0.start, variable(&declarator));
                let sort = sort_of(&new.declared);
                let is_constructed =
                    !sort.is_scalar() && !matches!(sort, Sort::Text | Sort::Reference);
                let value = values.iter().find(|value| value.start > at).cloned();
                let value = value.or(is_constructed.then_some(node.end()..node.end()));
                reader.variable(node.end(), Variable { value, ..new });
            }
        }
        "for_range_loop" => {
            let Some(range) = node.field("right") else { return };
            for declarator in declarators(&lex(&node.text()[loop_variable(node, node.start())])) {
                let (value, iterates) = (Some(range.span()), true);
                reader.variable(range.end(), Variable { value, iterates, ..variable(&declarator) });
            }
        }
        "catch_clause" | "lambda_expression" => {
            let listed = lex(parameter_list(node).map_or(b"()", Node::text));
            let listed = listed.get(1..listed.len().saturating_sub(1)).unwrap_or_default();
            if node.kind() == "lambda_expression" {
                let outer = reader.frame.routine.map(|outer| &reader.terms.declarations[outer]);
                let receiver = outer.map_or(Receiver::None, |outer| outer.receiver);
                enter(
                    reader,
                    node.span(),
                    Declaration { receiver, ..Declaration::default() },
                    listed,
                );
            } else {
                for caught in parameters(listed) {
                    reader.variable(
                        node.start(),
                        Variable { is_parameter: true, ..variable(&caught) },
                    );
                }
            }
        }
        _ => {}
    }
}

/// What each variable of a declaration starts as.
pub fn values_in(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declaration.fields("declarator").chain([declaration]).filter_map(|it| it.field("value"))
}

/// Where a loop over a range declares its variable, counting from `base`.
pub fn loop_variable(node: Node<'_>, base: usize) -> std::ops::Range<usize> {
    let before = node.field("initializer").or(node.find("(")).map_or(node.start(), Node::end);
    before - base..node.field("declarator").map_or(before, Node::end).max(before) - base
}

/// That of a lambda or a handler.
pub fn parameter_list(node: Node<'_>) -> Option<Node<'_>> {
    node.field("declarator").unwrap_or(node).field("parameters")
}
