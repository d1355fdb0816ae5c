//! Finding the functions and declarations in a file's namespaces and classes, from its tokens.

use std::ops::Range;

use super::declarators::{before_value, declarators, name_before, qualified_start};
use crate::language::c::definitions::Value;
use crate::language::c::tokens::{Token, has, outside_brackets, partners, split};

type Tokens<'t> = &'t [Token<'t>];

/// The class that something is declared in.
#[derive(Clone, Copy)]
pub struct Home<'t> {
    /// Nothing in a namespace.
    pub class: &'t [u8],
    pub is_public: bool,
}

/// All of a function but its body.
pub struct Signature<'t> {
    pub tokens: Tokens<'t>,
    /// Its class, or the namespace that its name is qualified with.
    pub owner: &'t [u8],
    pub name: Tokens<'t>,
    pub result: Tokens<'t>,
    pub parameters: Tokens<'t>,
    /// What follows the parameters, up to any `initialisers` of members.
    pub qualifiers: Tokens<'t>,
    pub initialisers: Vec<Tokens<'t>>,
}

pub struct Function<'t> {
    pub signature: Signature<'t>,
    pub home: Home<'t>,
    /// With both braces.
    pub body: Tokens<'t>,
}

#[derive(Default)]
pub struct Items<'t> {
    pub functions: Vec<Function<'t>>,
    /// Each without its semicolon.
    pub declarations: Vec<(Home<'t>, Tokens<'t>)>,
    classes: Vec<Token<'t>>,
}

const IN_NAMESPACE: Home<'_> = Home { class: b"", is_public: true };

impl<'t> Items<'t> {
    pub fn find(tokens: Tokens<'t>) -> Self {
        let (partners, mut items) = (partners(tokens), Self::default());
        let (mut homes, mut start, mut index) = (Vec::new(), 0, 0);
        while let Some(token) = tokens.get(index) {
            let (head, home) = (&tokens[start..index], *homes.last().unwrap_or(&IN_NAMESPACE));
            let mut last = index;
            let ends_item = match token.text {
                b";" | b"}" => {
                    items.declarations.extend((!head.is_empty()).then_some((home, head)));
                    homes.pop_if(|_| token.is("}"));
                    true
                }
                b":" if has(head, "public protected private") => {
                    homes.last_mut().into_iter().for_each(|it| it.is_public = has(head, "public"));
                    true
                }
                b"{" => match Opened::by(head, home.class) {
                    Opened::Namespace => {
                        homes.push(IN_NAMESPACE);
                        true
                    }
                    Opened::Class { name, is_public } => {
                        homes
                            .push(Home { class: name.map_or(home.class, |it| it.text), is_public });
                        items.classes.extend(name);
                        true
                    }
                    Opened::Body(signature) if partners[index] > index => {
                        last = partners[index];
                        let body = &tokens[index..=last];
                        items.functions.push(Function { signature, home, body });
                        true
                    }
                    _ => {
                        last = partners[index].max(index);
                        head.first().is_some_and(|first| first.is("catch"))
                    }
                },
                _ => {
                    last = partners[index].max(index);
                    false
                }
            };
            index = last + 1;
            start = if ends_item { index } else { start };
        }
        items
    }

    /// The names that need no object: those in namespaces, and of classes, enums and static members.
    pub fn outer_names(&self) -> Vec<Token<'t>> {
        let heads = self.functions.iter().map(|it| (it.home, it.signature.tokens));
        let mut names = self.classes.clone();
        for (home, tokens) in heads.chain(self.declarations.iter().copied()) {
            let is_member = Signature::read(tokens, b"").is_some_and(|it| !it.owner.is_empty());
            if has(tokens, "enum") {
                names.extend(tokens);
            } else if home.class.is_empty() && !is_member || has(tokens, "static using typedef") {
                names.extend(outside_brackets(tokens).map(|(_, token)| token));
            }
        }
        names.retain(Token::is_name);
        names.sort_by_key(|name| name.start);
        names
    }

    /// The values of variables, members and enumerators, and the default values of parameters.
    pub fn values(&self) -> Vec<Value<'t>> {
        let mut signatures = Vec::new();
        let mut values = Vec::new();
        for &(_, tokens) in &self.declarations {
            if let Some(listed) = enumerators(tokens) {
                values.extend(listed.filter_map(|it| Some((it[0].text, it.get(2..)?))));
            } else if let Some(signature) = Signature::read(tokens, b"") {
                signatures.push(signature);
            } else if let [(name, _)] = declarators(tokens)[..] {
                values.extend(value_of(tokens).map(|value| (name.text, value)));
            }
        }
        for signature in self.functions.iter().map(|it| &it.signature).chain(&signatures) {
            let defaults = split(signature.parameters, ",").filter_map(value_of);
            values.extend(defaults.map(|value| (signature.name[0].text, value)));
        }
        values
    }
}

fn value_of(declarator: Tokens<'_>) -> Option<Tokens<'_>> {
    match &declarator[before_value(declarator).len()..] {
        [sign, value @ ..] if sign.is("=") => Some(value),
        [open, value @ .., close] if open.is("{") && close.is("}") && !has(value, ",") => {
            Some(value)
        }
        _ => None,
    }
}

/// If it defines an enum, each enumerator with any value.
pub fn enumerators<'t>(tokens: Tokens<'t>) -> Option<impl Iterator<Item = Tokens<'t>>> {
    let open = tokens.iter().position(|it| it.is("{")).filter(|at| has(&tokens[..*at], "enum"))?;
    let listed = tokens.get(open + 1..partners(tokens)[open])?;
    Some(split(listed, ",").filter(|it| it.first().is_some_and(Token::is_name)))
}

/// What a brace outside functions opens.
enum Opened<'t> {
    Namespace,
    Class {
        name: Option<Token<'t>>,
        is_public: bool,
    },
    Body(Signature<'t>),
    /// A part of a declaration.
    Other,
}

impl<'t> Opened<'t> {
    fn by(head: Tokens<'t>, class: &'t [u8]) -> Self {
        let outer = Vec::from_iter(outside_brackets(head).map(|(_, token)| *token));
        let key = outer.iter().position(|it| it.is_one_of("class struct union enum"));
        // In `class EXPORT(api) Name`, the parentheses are a macro's.
        let is_function = |it: &Signature<'_>| key.is_none() || !it.name[0].is_capitals();
        match (Signature::read(head, class).filter(is_function), key, &outer[..]) {
            _ if has(&outer, "namespace") => Self::Namespace,
            (_, _, [.., linkage, _]) if linkage.is("extern") => Self::Namespace,
            (_, _, [.., last]) if last.is("requires") => Self::Other,
            (Some(signature), ..) => match signature.initialisers.last() {
                // The brace opens the value of a member.
                Some(last) if !last.last().is_some_and(|it| it.is_one_of(") } .")) => Self::Other,
                _ => Self::Body(signature),
            },
            (None, Some(key), _) if !has(&outer, "enum =") => {
                let named = outer[key..].iter().take_while(|it| !it.is(":"));
                let name = named.filter(|it| it.is_name() && !it.is("final")).last().copied();
                Self::Class { name, is_public: !outer[key].is("class") }
            }
            (None, _, [_, ..]) if outer.iter().all(Token::is_capitals) => Self::Namespace,
            _ => Self::Other,
        }
    }
}

impl<'t> Signature<'t> {
    /// `None` if the tokens, which lie in `class`, declare no function.
    pub fn read(tokens: Tokens<'t>, class: &'t [u8]) -> Option<Self> {
        let (mut name, open) = find_name(tokens)?;
        let close = Some(partners(tokens)[open]).filter(|close| *close > open)?;
        name.start -= usize::from(name.start > 0 && tokens[name.start - 1].is("~"));
        let start = qualified_start(tokens, name.start);
        let scope =
            name_before(tokens, name.start.saturating_sub(1)).filter(|_| start < name.start);

        let mut parts = split(&tokens[close + 1..], ":");
        let qualifiers = parts.next()?;
        let initialisers = Vec::from_iter(parts.take(1).flat_map(|it| split(it, ",")));
        let trailing = split(qualifiers, "->").nth(1);
        let trailing = trailing.and_then(|it| split(it, "override final requires =").next());
        let template = outside_brackets(&tokens[..start]).filter(|it| it.1.is("template")).last();
        let first = template.map_or(0, |(at, _)| partners(tokens)[at + 1].max(at) + 1).min(start);
        Some(Self {
            tokens,
            owner: scope.map_or(class, |scope| tokens[scope].text),
            name: &tokens[name],
            result: trailing.unwrap_or(&tokens[first..start]),
            parameters: &tokens[open + 1..close],
            qualifiers,
            initialisers,
        })
    }

    pub fn spelt_name(&self) -> Vec<u8> {
        self.name.iter().flat_map(|token| token.text).copied().collect()
    }

    /// Outside its class, a static method does not show that it has none.
    pub fn has_object(&self) -> bool {
        !self.owner.is_empty() && !self.is("static") && !self.is("friend")
    }

    /// Whether a keyword is among its specifiers, or a macro that is named for it.
    pub fn is(&self, keyword: &str) -> bool {
        let specifiers =
            outside_brackets(self.tokens).take_while(|it| it.1.start < self.name[0].start);
        let names_it = |it: &Token<'_>| {
            it.is_capitals()
                && crate::syntax::text::contains(&it.text.to_ascii_lowercase(), keyword.as_bytes())
        };
        specifiers.into_iter().any(|(_, token)| token.is(keyword) || names_it(token))
    }
}

/// The tokens of a function's name, and the position of the `(` of its parameters. Macros with
/// arguments may stand on both sides, so a name in capitals counts only if there is no other.
fn find_name(tokens: Tokens<'_>) -> Option<(Range<usize>, usize)> {
    let mut found: Option<(Range<usize>, usize)> = None;
    for (index, token) in outside_brackets(tokens) {
        let has_name = found.as_ref().is_some_and(|(name, _)| !tokens[name.start].is_capitals());
        match token.text {
            b"operator" => {
                let open = (index + 2..tokens.len()).find(|it| tokens[*it].is("("))?;
                return Some((index..open, open));
            }
            b"=" | b"{" | b":" | b"->" => break,
            b"requires" if found.is_some() => break,
            b"(" => {
                let name =
                    name_before(tokens, index).filter(|it| !tokens[*it].text.starts_with(b"__"));
                if let Some(name) = name.filter(|it| !has_name || !tokens[*it].is_capitals()) {
                    found = Some((name..name + 1, index));
                }
            }
            _ => {}
        }
    }
    found
}

impl Function<'_> {
    pub fn body_span(&self) -> Range<usize> {
        self.body[0].start..self.body[self.body.len() - 1].end()
    }

    /// From its name to its end.
    pub fn span(&self) -> Range<usize> {
        self.signature.name[0].start..self.body_span().end
    }

    /// The initialisers that have a name and arguments, each with the position of its bracket.
    pub fn initialisers(&self) -> impl Iterator<Item = (Tokens<'_>, usize)> {
        self.signature.initialisers.iter().filter_map(|&tokens| {
            let (open, bracket) = outside_brackets(tokens).last()?;
            (bracket.is_one_of("( {") && open > 0 && open + 2 < tokens.len())
                .then_some((tokens, open))
        })
    }
}
