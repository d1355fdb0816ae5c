//! Reading function headers and declarations from tokens, which no decorating macro can confuse.

use std::ops::Range;

use super::tokens::{Token, has, outside_brackets, partners, split};
use crate::syntax::Digest;

pub struct Function<'t> {
    /// The tokens between the last function and this one.
    pub before: &'t [Token<'t>],
    /// What precedes its name.
    pub result: &'t [Token<'t>],
    pub name: &'t [Token<'t>],
    /// Its parameter list without the parentheses or, in the old style, the declarations after it.
    pub parameters: &'t [Token<'t>],
    /// With both braces.
    pub body: &'t [Token<'t>],
}

impl Function<'_> {
    pub fn body_span(&self) -> Range<usize> {
        self.body[0].start..self.body[self.body.len() - 1].end()
    }
}

pub fn functions<'t>(tokens: &'t [Token<'t>]) -> Vec<Function<'t>> {
    let (partners, mut functions, mut outside) = (partners(tokens), Vec::new(), 0);
    // Where the current declaration starts. For the last `name(...)`: where its declaration starts,
    // its name and its `(`.
    let (mut start, mut call, mut index) = (0, None::<[usize; 3]>, 0);
    while let Some(token) = tokens.get(index) {
        let (close, before) = (partners[index].max(index), tokens[..index].last());
        let follows = |text| before.is_some_and(|before| before.is(text));
        match token.text {
            b"(" if before.is_some_and(is_identifier) => {
                call = Some([start.min(index - 1), index - 1, index])
            }
            // A macro makes the name, as in `PREFIX(scan)(int n)`, or it stands in parentheses.
            b"(" if follows(")") => {
                let made = call.filter(|&[_, _, open]| partners[open] + 1 == index);
                let name = made.map_or(partners[index - 1], |[_, name, _]| name);
                call = Some([start.min(name), name, index]);
            }
            b";" => start = index + 1,
            b"{" => {
                if let Some([head, name, open]) = call.take()
                    && (follows(";") || partners[open] + 1 == index)
                    && (close > index && partners[open] > open)
                {
                    let listed =
                        if follows(";") { partners[open] + 1..index } else { open + 1..index - 1 };
                    // These mark a compound literal, or C++ in a header.
                    if !has(&tokens[head..open], "= : template constexpr") {
                        let parts = [
                            outside.min(head)..head,
                            head..name,
                            name..open,
                            listed,
                            index..close + 1,
                        ];
                        let [before, result, name, parameters, body] = parts.map(|it| &tokens[it]);
                        functions.push(Function { before, result, name, parameters, body });
                        outside = close + 1;
                    }
                    start = close + 1;
                }
            }
            _ => {}
        }
        index = close + 1;
    }
    functions
}

fn is_identifier(token: &Token<'_>) -> bool {
    token.is_name() && !token.text.starts_with(b"__attr")
}

/// The tokens after the last function.
pub fn rest<'t>(tokens: &'t [Token<'t>], functions: &[Function<'t>]) -> &'t [Token<'t>] {
    let end = functions.last().map_or(0, |last| last.body_span().end);
    &tokens[tokens.partition_point(|token| token.start < end)..]
}

/// The names outside the parameters and bodies of function definitions.
pub fn file_level_names<'t>(
    tokens: &'t [Token<'t>],
    functions: &[Function<'t>],
) -> impl Iterator<Item = &'t Token<'t>> {
    let headers = functions.iter().flat_map(|it| [it.before, it.result, it.name]);
    headers.chain([rest(tokens, functions)]).flatten().filter(|token| token.is_name())
}

/// A declared name, and the tokens of its type.
pub type Declarator<'s> = (Token<'s>, Vec<Token<'s>>);

pub fn type_hash<'a, 's: 'a>(tokens: impl IntoIterator<Item = &'a Token<'s>>) -> u64 {
    let storage = "static extern register auto inline __inline __inline__ typedef";
    let words = tokens.into_iter().filter(|token| !token.is_one_of(storage));
    words.fold(Digest::default(), |hash, token| hash.bytes(token.text)).value()
}

pub fn parameters<'s>(tokens: &[Token<'s>]) -> Vec<Declarator<'s>> {
    let is_old_style = tokens.last().is_some_and(|last| last.is(";"));
    split(tokens, if is_old_style { ";" } else { "," }).flat_map(declarators).collect()
}

pub fn declarators<'s>(declaration: &[Token<'s>]) -> Vec<Declarator<'s>> {
    let (mut found, mut base) = (Vec::new(), &declaration[..0]);
    for mut own in split(declaration, ", ;").filter_map(|part| split(part, "=").next()) {
        let Some(mut name) = name_index(own) else { continue };
        // The first also holds the type that all share.
        if found.is_empty() {
            let last = own[..name].iter().rposition(|token| !token.is_one_of("* ( const restrict"));
            (base, own) = own.split_at(last.map_or(0, |last| last + 1));
            name -= base.len();
        }
        found.push((own[name], [base, &own[..name], &own[name + 1..]].concat()));
    }
    found
}

fn name_index(declarator: &[Token<'_>]) -> Option<usize> {
    let mut names = Vec::new();
    for (index, token) in outside_brackets(declarator) {
        if token.is("(") && declarator.get(index + 1).is_some_and(|next| next.is("*")) {
            return declarator[index..].iter().position(Token::is_name).map(|name| index + name);
        }
        let is_tag = has(&declarator[index.saturating_sub(1)..index], "struct union enum");
        names.extend((is_identifier(token) && !is_tag).then_some(index));
    }
    let is_decoration = |token: &Token<'_>| token.is_capitals() && token.text.len() > 3;
    match names[..] {
        // A macro follows the name, as in `int flags UNUSED`.
        [.., name, last] if name > 0 && is_decoration(&declarator[last]) => Some(name),
        _ => names.last().copied(),
    }
}
