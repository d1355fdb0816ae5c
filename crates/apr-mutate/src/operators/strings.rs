//! Changes inside strings, formats and regular expressions.

use super::proposals::{Proposals, operator};
use super::rules::{self, Action};
use crate::model::Features;
use crate::site::{Form, Quoted, Site, TermRef, Use};
use crate::syntax::{name_words, text};

const LONGEST_STRING: usize = 400;
/// How many places in one string a rule is tried at.
const MAX_PLACES: usize = 12;
/// The words that mark a function or a variable as one for regular expressions.
const REGEX_WORDS: &str =
    "compile match fullmatch matches search sub findall finditer re regex regexp pattern";

operator! {
    /// Changes a part of a string: a repetition or a class of a regular expression, white space, a
    /// sign, or what the failure shows to differ from the expected text.
    Text("text", strings)
}

fn strings(site: &Site<'_>, out: &mut Proposals<'_>) {
    let literals = site.terms().filter(|it| it.form == Form::Text && it.role != Use::Dropped);
    for term in literals.filter(|it| it.span.len() <= LONGEST_STRING).take(12) {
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
        for rule in rules::of(site, "text") {
            let Action::InString { old, new, needs_regex } = rule.action else { continue };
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
        let shown = |what| Features::of("source", "failure").with("change", what);
        for it in &site.failure.differences {
            let before = if it.old.is_empty() { &*it.before } else { "" };
            for at in places(&[before, &it.old].concat())
                .into_iter()
                .filter(|_| !before.is_empty() || !it.old.is_empty())
            {
                change(shown("difference"), at + before.len(), &it.old, &it.new);
            }
            for at in [0, inside.len()].into_iter().filter(|_| it.old.is_empty()) {
                change(shown("difference"), at, "", &it.new);
            }
        }
        let classes = if is_regex { places("]") } else { Vec::new() };
        for character in site.failure.characters().into_iter().filter(|it| !"[]^\\-".contains(it)) {
            // A hyphen that ends a class must stay last.
            let end = |&at: &usize| {
                at - usize::from(inside[..at].ends_with('-') && !inside[..at].ends_with("\\-"))
            };
            classes
                .iter()
                .map(end)
                .for_each(|at| change(shown("add to a class"), at, "", character));
        }
    }
}

fn is_regex(site: &Site<'_>, term: TermRef<'_>, quoted: &Quoted<'_>) -> bool {
    let call = term.ancestors().find(|it| it.form == Form::Call).map_or("", TermRef::name);
    let target = term.ancestors().last().and_then(|it| it.operands()).map_or("", |it| it.0.name());
    let mut words =
        [call, target, site.program.defined_name(site.id)].into_iter().flat_map(name_words);
    (quoted.is_raw() || words.any(|it| text::is_one_of(it.as_bytes(), REGEX_WORDS)))
        && quoted.inside.contains(['\\', '[', '(', '*', '+', '?', '^', '$', '|'])
}
