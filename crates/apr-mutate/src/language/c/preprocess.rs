//! Choosing among the branches of `#if` groups without knowing the build's configuration.
//!
//! A group whose branches are all whole statements keeps them all. Of any other, such as one that
//! holds two heads for the same `if`, only the likeliest branch is kept.

use std::ops::Range;

use super::dialect::Dialect;
use super::tokens::{Token, TokenKind, is_balanced, lex};
use crate::syntax::{MAX_NESTING, Set, SkipReason};

#[derive(Default)]
pub struct Preprocessed<'s> {
    /// The code that is kept.
    pub tokens: Vec<Token<'s>>,
    pub directives: Vec<Directive<'s>>,
    /// The extent of each conditional branch. The first is the whole file.
    pub regions: Vec<Range<usize>>,
}

pub struct Directive<'s> {
    pub start: usize,
    pub region: usize,
    /// What follows the `#`. Their offsets count from there.
    pub words: Vec<Token<'s>>,
}

impl<'s> Preprocessed<'s> {
    /// The tokens that start in a span.
    pub fn tokens_in(&self, span: Range<usize>) -> &[Token<'s>] {
        let index = |at: usize| self.tokens.partition_point(|token| token.start < at);
        &self.tokens[index(span.start)..index(span.end)]
    }

    pub fn token_before(&self, at: usize) -> Option<&Token<'s>> {
        self.tokens_in(0..at).last()
    }

    pub fn directives_in(&self, span: Range<usize>) -> &[Directive<'s>] {
        let index = |at: usize| self.directives.partition_point(|directive| directive.start < at);
        &self.directives[index(span.start)..index(span.end.max(span.start))]
    }
}

impl<'s> Directive<'s> {
    pub fn is(&self, keyword: &str) -> bool {
        self.words.first().is_some_and(|first| first.is(keyword))
    }

    /// The word after `keyword`, if that is this directive.
    pub fn operand_of(&self, keyword: &str) -> Option<&'s [u8]> {
        Some(self.words.get(1).filter(|_| self.is(keyword))?.text)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Guess {
    Never,
    Unlikely,
    Likely,
}

struct Group {
    outer_region: usize,
    /// Each branch's first token, and whether it is compiled.
    branches: Vec<(usize, Guess)>,
}

pub fn preprocess<'s>(source: &'s [u8], dialect: &Dialect) -> Result<Preprocessed<'s>, SkipReason> {
    let mut file = Preprocessed::default();
    file.regions.push(0..source.len());
    let (mut groups, mut region) = (Vec::<Group>::new(), 0);
    let mut defined = Set::from_iter(dialect.always_true.split(' ').map(str::as_bytes));
    let (lex, never) = (dialect.lex, dialect.never_true);
    let all = lex(source);
    for (index, token) in all.iter().enumerate() {
        if token.kind != TokenKind::Directive {
            file.tokens.push(Token { region, ..*token });
            continue;
        }
        let directive = Directive { start: token.start, region, words: lex(&token.text[1..]) };
        defined.extend(directive.operand_of("define"));
        let keyword = directive.words.first().map_or(&[][..], |first| first.text);
        if keyword.starts_with(b"if") {
            if groups.len() == MAX_NESTING {
                return Err(SkipReason::TooDeep);
            }
            groups.push(Group { outer_region: region, branches: Vec::new() });
        }
        let is_branch = keyword.starts_with(b"if") || keyword.starts_with(b"el");
        if let Some(group) = groups.last_mut().filter(|_| is_branch || keyword == b"endif") {
            if region != group.outer_region {
                file.regions[region].end = token.start;
            }
            region = group.outer_region;
            if is_branch {
                group.branches.push((file.tokens.len(), guess(&directive.words, &defined, never)));
                if !(file.tokens.is_empty() && is_include_guard(&directive, all.get(index + 1))) {
                    region = file.regions.len();
                    file.regions.push(token.start..source.len());
                }
            } else {
                choose_branches(&mut file.tokens, &group.branches);
                groups.pop();
            }
        }
        file.directives.push(directive);
    }
    Ok(file)
}

fn is_include_guard(directive: &Directive<'_>, next: Option<&Token<'_>>) -> bool {
    let next =
        next.filter(|next| next.kind == TokenKind::Directive).map(|next| lex(&next.text[1..]));
    matches!(next.as_deref(), Some([define, name, ..]) if define.is("define") && directive.operand_of("ifndef") == Some(name.text))
}

fn guess(words: &[Token<'_>], defined: &Set<&[u8]>, never: &str) -> Guess {
    let Some((keyword, condition)) = words.split_first() else { return Guess::Unlikely };
    let negated =
        keyword.text.ends_with(b"ndef") || condition.first().is_some_and(|first| first.is("!"));
    let subject: Vec<_> =
        condition.iter().filter(|word| !word.is_one_of("! defined ( )")).collect();
    match subject[..] {
        [] => Guess::Likely,
        [only] if only.is_one_of(never) && !negated => Guess::Never,
        [first, ..] if negated != defined.contains(first.text) => Guess::Likely,
        _ => Guess::Unlikely,
    }
}

/// Drops the branches of the group that ends `tokens` that cannot be read together.
fn choose_branches(tokens: &mut Vec<Token<'_>>, branches: &[(usize, Guess)]) {
    let Some(&(first, _)) = branches.first() else { return };
    let ends = branches.iter().skip(1).map(|&(start, _)| start).chain([tokens.len()]);
    let all = branches.iter().zip(ends).map(|(&(start, guess), end)| (&tokens[start..end], guess));
    let mut kept = Vec::from_iter(all.filter(|(_, guess)| *guess != Guess::Never));
    let ends_statement =
        |tokens: &[Token<'_>]| tokens.last().is_none_or(|last| last.is_one_of("; { } :"));
    let balanced = kept.iter().all(|(branch, _)| is_balanced(branch));
    let whole = ends_statement(&tokens[..first]) && kept.iter().all(|it| ends_statement(it.0));
    if !(balanced && (whole || kept.len() == 1)) {
        kept = Vec::from_iter(kept.into_iter().find(|(_, guess)| *guess == Guess::Likely));
    }
    let kept = Vec::from_iter(kept.into_iter().flat_map(|(branch, _)| branch).copied());
    tokens.splice(first.., kept);
}
