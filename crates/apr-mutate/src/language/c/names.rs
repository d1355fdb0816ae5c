//! C's rules for names: what is declared where, and what a statement needs. They work on tokens,
//! since macros hide names from the parser.

use std::ops::Range;

use super::declarations::{Declarator, type_hash};
use super::dialect::Dialect;
use super::macros::Macros;
use super::preprocess::Preprocessed;
use super::tokens::{Token, TokenKind, has};
use crate::language::parse::{Binding, LOCAL, Walker, read_need};
use crate::syntax::{Map, Need, Set, Sort};

/// A `typedef` may hide an array, which a call can fill in. These types cannot.
const SCALARS: &str = "* char short int long float double signed unsigned size_t ssize_t";
/// How many tokens are searched for a variable's first assignment.
const MAX_SEARCH: usize = 500;

/// Its place is the start of the innermost `switch`.
pub type Walk<'t> = Walker<'t, State<'t>, usize>;

pub struct State<'t> {
    pub dialect: &'static Dialect,
    pub file: &'t Preprocessed<'t>,
    pub macros: &'t Macros<'t>,
    /// The macros that are shown as loops but may be something else, in ascending order.
    pub unknown_heads: Vec<usize>,
    /// The offset of each label so far, and the earliest from which control can jump to it.
    pub labels: Vec<(usize, usize)>,
    /// Where each name outside functions is first mentioned.
    declared_at: Map<&'t [u8], usize>,
    /// What is offered to each region of the file.
    offered: Set<(Need, usize)>,
    /// The current function's result type, and all its variables so far.
    pub result_hash: u64,
    locals: Vec<Token<'t>>,
}

impl<'t> State<'t> {
    pub fn new(
        dialect: &'static Dialect,
        file: &'t Preprocessed<'t>,
        macros: &'t Macros<'t>,
        unknown_heads: Vec<usize>,
    ) -> Self {
        let (labels, declared_at, offered, result_hash, locals) = Default::default();
        Self {
            dialect,
            file,
            macros,
            unknown_heads,
            labels,
            declared_at,
            offered,
            result_hash,
            locals,
        }
    }
}

pub fn member_need(name: &[u8]) -> Need {
    Need::new("member", name)
}

/// For `break`, `continue` or `return`.
pub fn jump_need(keyword: &str) -> Need {
    Need::new("jump", keyword.as_bytes())
}

pub fn label_need(name: &[u8]) -> Need {
    Need::new("label", name)
}

/// Offered where a variable surely has no value. Code that reads it needs this to be hidden: such
/// an edit would compile, and then pass or fail by what happens to be on the stack.
fn unset_need(name: &[u8]) -> Need {
    Need::new("unset", name)
}

impl<'t> Walk<'t> {
    /// Offers the macros and the names that are declared outside functions.
    pub fn offer_file_level(&mut self) {
        let file = self.state.file;
        for directive in &file.directives {
            let rest = directive.start..file.regions[directive.region].end;
            if let Some(name) = directive.operand_of("define") {
                self.state.declared_at.entry(name).or_insert(directive.start);
                self.grants.grant(read_need(name), rest);
            } else if let Some(name) =
                directive.operand_of("undef").filter(|_| directive.region == 0)
            {
                self.grants.grant(read_need(name).hidden(), rest);
            }
        }
        for token in &(self.state.dialect.outer_names)(&file.tokens) {
            self.state.declared_at.entry(token.text).or_insert(token.start);
            self.offer_in_region(read_need(token.text), token.start, token);
            self.offer_in_region(member_need(token.text), token.start, token);
        }
    }

    fn offer_in_region(&mut self, need: Need, from: usize, token: &Token<'_>) {
        if self.state.offered.insert((need, token.region)) {
            self.grants.grant(need, self.in_region(from..usize::MAX, token));
        }
    }

    /// The part of a range that is in the same conditional branch as a token.
    pub fn in_region(&self, range: Range<usize>, token: &Token<'_>) -> Range<usize> {
        let region = &self.state.file.regions[token.region];
        range.start.max(region.start)..range.end.min(region.end)
    }

    pub fn enter_function(
        &mut self,
        result: &[Token<'t>],
        parameters: Vec<Declarator<'t>>,
        body: Range<usize>,
    ) {
        let macros = self.state.macros;
        let is_type = |token: &&Token<'_>| {
            macros.get(token.text).is_none_or(|it| {
                it.has_body && it.names.iter().all(|name| !name.starts_with(b"__"))
            })
        };
        self.state.result_hash = type_hash(result.iter().filter(is_type));
        self.offer_here(self.return_need(), body.clone());
        self.declare_locals(parameters, body);
    }

    /// A name that a body uses and does not declare comes from a header, which its neighbours see too.
    /// Returns those of which `may_be_own` says otherwise, given their positions in the body.
    pub fn leave_function(
        &mut self,
        body: &[Token<'t>],
        may_be_own: impl Fn(usize) -> bool,
    ) -> Vec<&'t [u8]> {
        let mut own = Vec::new();
        let locals = Set::from_iter(self.state.locals.drain(..).map(|local| local.text));
        for (index, token) in body.iter().enumerate().skip(1).filter(|(_, token)| token.is_name()) {
            let from = self.state.declared_at.get(token.text).copied().unwrap_or(0);
            if body[index - 1].is_one_of(". ->") {
                self.offer_in_region(member_need(token.text), from, token);
            } else if may_be_own(index) {
                own.extend((!locals.contains(token.text)).then_some(token.text));
            } else if !locals.contains(token.text) {
                self.offer_in_region(read_need(token.text), from.min(token.start), token);
            }
        }
        own
    }

    fn return_need(&self) -> Need {
        jump_need("return").meaning(self.state.result_hash)
    }

    pub fn declare_locals(&mut self, locals: Vec<Declarator<'t>>, visible: Range<usize>) {
        for (name, its_type) in locals {
            let sorts = [("* [", Sort::Reference), ("float double", Sort::Real)];
            let sort =
                sorts.into_iter().find(|it| has(&its_type, it.0)).map_or(Sort::Unknown, |it| it.1);
            let local =
                Binding::new(name.text, b"", name.start, self.in_region(visible.clone(), &name));
            self.declare(Binding { type_hash: type_hash(&its_type), sort, ..local });
            self.state.locals.push(name);
            // A parameter lies before its function's body, and has a value.
            if let Some(until) = self.unset_until(&name).filter(|_| visible.contains(&name.start)) {
                self.offer_here(unset_need(name.text), name.start..until.min(visible.end));
            }
        }
    }

    /// The offset before which the variable that is declared at `name` cannot have been assigned.
    fn unset_until(&self, name: &Token<'t>) -> Option<usize> {
        let file = self.state.file;
        let ends_statement = |token: &Token<'_>| token.is_one_of("; { }");
        let before = file.tokens_in(0..name.start);
        let rest = file.tokens_in(name.end()..usize::MAX);
        let head =
            before[before.len().saturating_sub(MAX_SEARCH)..].rsplit(ends_statement).next()?;
        let is_scalar = has(head, SCALARS) && head.iter().all(|it| it.kind != TokenKind::Angle);
        if !rest.first()?.is_one_of(", ;") || !is_scalar || has(head, "static extern") {
            return None;
        }
        // A loop or a jump may come back with a value from further on.
        let may_assign = |token: &Token<'_>| {
            token.text == name.text
                || token.is_one_of("for while do goto :")
                || self.state.macros.get(token.text).is_some_and(|known| !known.names.is_empty())
        };
        let unassigned = rest[..rest.len().min(MAX_SEARCH)].split(may_assign).next()?;
        Some(rest.get(unassigned.iter().rposition(ends_statement)? + 1)?.start + 1)
    }

    /// Whether a statement surely reads the variable at `index` of its tokens before it assigns it.
    fn is_read(&self, tokens: &[Token<'t>], index: usize) -> bool {
        let may_assign = |token: &Token<'_>| {
            token.text == tokens[index].text
                || token.is("sizeof")
                || token.is_capitals()
                || self.state.macros.contains_key(token.text)
        };
        let follows = |sign| tokens[..index].last().is_some_and(|before| before.is(sign));
        let is_assigned =
            !follows("*") && tokens.get(index + 1).is_some_and(|it| it.is_one_of("= ."));
        !is_assigned && !follows("&") && !tokens[..index].iter().any(may_assign)
    }

    /// The `needs` of a statement just walked, with those of its names. `None` if it cannot be copied.
    pub fn with_names(&self, mut needs: Vec<Need>, span: Range<usize>) -> Option<Box<[Need]>> {
        let State { file, macros, locals, .. } = &self.state;
        let own = &locals[locals.partition_point(|local| local.start < span.start)..];
        let local = |name| self.binding(LOCAL, name).map(Binding::read);
        let (tokens, mut expanded) = (file.tokens_in(span), Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            match tokens[..index].last().map(|before| before.text) {
                _ if token.is("static") => return None,
                _ if token.is("return") => needs.push(self.return_need()),
                _ if !token.is_name() => {}
                Some(b"." | b"->") => needs.push(member_need(token.text)),
                Some(b"goto") => needs.push(label_need(token.text)),
                _ if own.iter().any(|own| own.text == token.text) => {
                    needs.extend(local(token.text))
                }
                _ => {
                    needs.push(local(token.text).unwrap_or(read_need(token.text)));
                    if local(token.text).is_some() && self.is_read(tokens, index) {
                        needs.push(unset_need(token.text).hidden());
                    }
                    expanded.push(token.text);
                }
            }
        }
        let mut seen = Set::default();
        while let Some(name) = expanded.pop() {
            let Some(known) = macros.get(name).filter(|_| seen.insert(name)) else { continue };
            if known.escapes {
                return None;
            }
            needs.extend(known.names.iter().filter_map(|name| local(name)));
            needs.extend(known.labels.iter().map(|name| label_need(name)));
            needs.extend(known.returns.then(|| self.return_need()));
            expanded.extend(&known.names);
        }
        needs.sort_unstable();
        needs.dedup();
        Some(needs.into())
    }
}
