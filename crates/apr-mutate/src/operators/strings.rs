//! Changes inside strings, formats and regular expressions.

use std::cmp::Reverse;

use super::proposals::{Proposals, operator};
use super::rules::{self, Action};
use crate::model::Features;
use crate::site::{Difference, Form, Quoted, Site, TermRef};
use crate::syntax::{name_words, text};

const LONGEST_STRING: usize = 400;
/// How many places in one string a rule is tried at.
const MAX_PLACES: usize = 12;
/// Likewise for a difference.
const MAX_MATCHES: usize = 3;
/// The words that mark a function or a variable as one for regular expressions.
const REGEX_WORDS: &str =
    "compile match fullmatch matches search sub findall finditer re regex regexp pattern";

operator! {
    /// Changes a part of a string: a repetition or a class of a regular expression, white space, a
    /// sign, or what the failure shows to differ from the expected text.
    Text("text", strings, differences)
}

fn strings(site: &Site<'_>, out: &mut Proposals<'_>) {
    for term in site.strings().filter(|it| it.span.len() <= LONGEST_STRING).take(12) {
        let Some(quoted) = Quoted::parse(term.text()) else { continue };
        let (inside, is_regex) = (quoted.inside, is_regex(site, term, &quoted));
        let characters = Vec::from_iter(text::characters(inside));
        // The offsets at which a character starts, but for those in the fields of a format.
        let first = term.span.start + quoted.open.len();
        let starts =
            characters.iter().scan(0, |at, it| Some(std::mem::replace(at, *at + it.len())));
        let is_text = |at: &usize| {
            !term.parts().any(|it| (it.span.start - 1..=it.span.end).contains(&(first + at)))
        };
        let starts = Vec::from_iter(starts.filter(is_text));
        let places = |part: &str| {
            let is_whole = |at: &usize| *at == inside.len() || starts.binary_search(at).is_ok();
            let found = starts.iter().copied().filter(|&at| inside[at..].starts_with(part));
            Vec::from_iter(found.filter(|at| is_whole(&(at + part.len()))).take(MAX_PLACES))
        };
        let mut change = |features: Features, at: usize, old: &str, new: &str| {
            let is_closed = |it: &str| it.contains(&quoted.close[..1]) || it.contains('\n');
            if !is_closed(old) && !is_closed(new) {
                let features =
                    features.with("in a regex", is_regex).with("string length", characters.len());
                let whole =
                    quoted.holding(&[&inside[..at], new, &inside[at + old.len()..]].concat());
                out.rewrite(features, term, term.span.clone(), whole);
            }
        };
        let spell = |part: &str| {
            if is_regex && !quoted.is_raw() { part.replace('\\', "\\\\") } else { part.into() }
        };
        let mut flags = Vec::new();
        for rule in rules::of(site, "text") {
            let Action::InString { old, new, needs_regex } = rule.action else { continue };
            if old == "flag" {
                flags.extend(quoted.toggling(new).map(|it| (rule.text, it)));
                continue;
            }
            let at = match old {
                _ if needs_regex != is_regex => continue,
                "start" => vec![0],
                "end" => vec![inside.len()],
                _ => places(&spell(old)),
            };
            let old = if matches!(old, "start" | "end") { String::new() } else { spell(old) };
            at.into_iter()
                .for_each(|at| change(Features::of("rule", rule.text), at, &old, &spell(new)));
        }
        for (at, character) in starts
            .iter()
            .filter_map(|&at| Some((at, text::characters(&inside[at..]).next()?)))
            .take(60)
        {
            let is_at_end = at == 0 || at + character.len() == inside.len();
            // A format or a regular expression would no longer parse.
            let is_paired = matches!(character, "{" | "}")
                || is_regex && matches!(character, "(" | ")" | "[" | "]");
            if !character.chars().all(char::is_alphanumeric) && !is_paired {
                change(
                    Features::of("change", "drop a sign").with("at an end", is_at_end),
                    at,
                    character,
                    "",
                );
            }
        }
        let classes = if is_regex { places("]") } else { Vec::new() };
        for character in site.failure.characters().into_iter().filter(|&it| it != "\\") {
            // A hyphen that ends a class must stay last.
            let end = |&at: &usize| {
                at - usize::from(inside[..at].ends_with('-') && !inside[..at].ends_with("\\-"))
            };
            let features = Features::of("source", "failure").with("change", "add to a class");
            let spelt = if "[]^\\-".contains(character) {
                spell(&format!("\\{character}"))
            } else {
                character.into()
            };
            classes.iter().map(end).for_each(|at| change(features.clone(), at, "", &spelt));
        }
        for (rule, whole) in flags {
            out.rewrite(Features::of("rule", rule), term, term.span.clone(), whole);
        }
    }
}

/// Makes a string give the other side of a difference that the failure shows.
fn differences(site: &Site<'_>, out: &mut Proposals<'_>) {
    for term in site.strings().filter(|it| it.span.len() <= LONGEST_STRING) {
        let Some(quoted) = Quoted::parse(term.text()) else { continue };
        let (inside, first) = (quoted.inside, term.span.start + quoted.open.len());
        for difference @ Difference { old, new, .. } in &site.failure.differences {
            let is_in_field = |at: usize| {
                let around = first + at..first + at + old.len();
                term.parts().any(|it| it.span.start <= around.end && around.start <= it.span.end)
            };
            let splits_escape = |at: usize| {
                inside[..at].bytes().rev().take_while(|&it| it == b'\\').count() % 2 == 1
            };
            let has_quote = |it: &str| text::characters(it).any(|it| it == &quoted.close[..1]);
            let found = difference.matches(inside).filter(|it| {
                (it.length > 0 || it.at == 0 || it.at == inside.len())
                    && !is_in_field(it.at)
                    && !splits_escape(it.at)
                    && !has_quote(new)
            });
            let mut found = Vec::from_iter(found);
            found.sort_by_key(|it| Reverse((it.is_whole, it.length)));
            for it in found.into_iter().take(MAX_MATCHES) {
                let features = Features::of("source", "failure")
                    .with("change", "difference")
                    .with("matched", it.length)
                    .with("matched whole", it.is_whole && it.length > 0);
                let whole =
                    quoted.holding(&[&inside[..it.at], new, &inside[it.at + old.len()..]].concat());
                out.rewrite(features, term, term.span.clone(), whole);
            }
        }
    }
}

fn is_regex(site: &Site<'_>, term: TermRef<'_>, quoted: &Quoted<'_>) -> bool {
    let call = term.ancestors().find(|it| it.form == Form::Call).map_or("", TermRef::name);
    let target = term.ancestors().last().and_then(|it| it.operands()).map_or("", |it| it.0.name());
    let mut words =
        [call, target, site.program.defined_name(site.id)].into_iter().flat_map(name_words);
    quoted.is_regex()
        || (quoted.is_raw() || words.any(|it| text::is_one_of(it.as_bytes(), REGEX_WORDS)))
            && quoted.inside.contains(['\\', '[', '(', '*', '+', '?', '^', '$', '|'])
}
