//! The variables that some tokens declare, and how their types are spelt.

use crate::language::c::declarations::Declarator;
use crate::language::c::tokens::{Token, TokenKind, has, outside_brackets, split};
use crate::syntax::{Variable, readable};

const QUALIFIERS: &str = "const volatile static extern register inline typedef struct enum union \
    class typename constexpr consteval constinit mutable virtual explicit friend thread_local";

/// The variables of a declaration, or of one parameter.
pub fn declarators<'s>(declaration: &[Token<'s>]) -> Vec<Declarator<'s>> {
    let (mut found, mut base) = (Vec::new(), None);
    for mut own in split(declaration, ", ;").map(before_value) {
        let outer = Vec::from_iter(outside_brackets(own).map(|(index, _)| index));
        if let [.., before, open] = outer[..]
            && own[open].is("[")
            && own[before].is_one_of("auto &")
        {
            let bound = own[open..].iter().filter(|it| it.is_name());
            return bound.map(|name| (*name, own[..open].to_vec())).collect();
        }
        let Some(mut name) = outer.into_iter().rfind(|it| !own[*it].is("[")) else { continue };
        if base.is_none() {
            // The first also holds the type that all share.
            let start = qualified_start(own, name);
            let Some(last) = own[..start].iter().rposition(|it| !it.is_one_of("* & . const"))
            else {
                break;
            };
            base = Some(&own[..=last]).filter(|it| !spelling(it).is_empty() || has(it, "auto"));
            (own, name) = (&own[last + 1..], name - last - 1);
        }
        let Some(base) = base.filter(|_| own[name].is_name()) else { break };
        let signs = &own[..qualified_start(own, name)];
        found.push((own[name], [base, signs, &own[name + 1..]].concat()));
    }
    found
}

pub fn parameters<'s>(listed: &[Token<'s>]) -> Vec<Declarator<'s>> {
    split(listed, ",").flat_map(declarators).collect()
}

/// A declarator up to its `=`, its arguments, or the `:` of a loop or a bit field.
pub fn before_value<'a, 's>(tokens: &'a [Token<'s>]) -> &'a [Token<'s>] {
    let starts_value = |&(index, token): &(usize, &Token<'_>)| {
        token.is_one_of("= { :") || token.is("(") && index > 1 && tokens[index - 1].is_name()
    };
    &tokens[..outside_brackets(tokens).find(starts_value).map_or(tokens.len(), |it| it.0)]
}

/// Where the scopes before the name at `index` start, as in `Outer<T>::Inner::name`.
pub fn qualified_start(tokens: &[Token<'_>], mut index: usize) -> usize {
    while index >= 2 && tokens[index - 1].is("::") {
        match name_before(tokens, index - 1) {
            Some(scope) => index = scope,
            None => return index - 1,
        }
    }
    index
}

/// The position of the name that ends just before `index`, with or without a template's arguments.
pub fn name_before(tokens: &[Token<'_>], index: usize) -> Option<usize> {
    let mut name = index.checked_sub(1)?;
    if tokens[name].kind == TokenKind::Angle {
        name = outside_brackets(&tokens[..index]).last()?.0.checked_sub(1)?;
    }
    tokens[name].is_name().then_some(name)
}

pub fn variable((name, its_type): &Declarator<'_>) -> Variable {
    let outer = Vec::from_iter(outside_brackets(its_type).map(|(_, token)| *token));
    let is_constant = has(&outer, "const constexpr");
    let own = outer.rsplit(|token| token.is("*")).next().unwrap_or_default();
    Variable {
        name: readable(name.text),
        declared: spelling(its_type),
        is_constant: has(own, "const constexpr ["),
        points_to_constant: is_constant,
        ..Variable::default()
    }
}

/// A type without qualifiers, references, attributes and `std::`. Nothing if it is deduced.
pub fn spelling(tokens: &[Token<'_>]) -> String {
    let (mut spelt, mut in_square) = (String::new(), 0_usize);
    for (index, token) in tokens.iter().enumerate() {
        let is_array = token.is("[") && in_square == 0 && !spelt.is_empty();
        in_square = (in_square + usize::from(token.is("["))).saturating_sub(token.is("]").into());
        let is_std = token.is("std") || token.is("::") && index > 0 && tokens[index - 1].is("std");
        let ends_word = spelt.ends_with(|c: char| c.is_alphanumeric() || "_>".contains(c));
        match token.text {
            _ if is_array => spelt += " *",
            _ if in_square > 0 || is_std || token.is_one_of(QUALIFIERS) => {}
            b"&" | b"." | b"]" => {}
            b"auto" | b"decltype" => return String::new(),
            b"*" => spelt += " *",
            word if token.is_word() && ends_word => spelt += &format!(" {}", readable(word)),
            other => spelt += &readable(other),
        }
    }
    spelt
}
