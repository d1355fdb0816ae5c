//! Edits that are written as data. `docs/editing.md` describes the form of a rule.
//!
//! `common.txt` has those for all languages, and each language's `rules.txt` its own.

mod matcher;

use std::sync::LazyLock;

use crate::language::{Definition, LANGUAGES};
use crate::site::Site;
use crate::syntax::Map;
pub(super) use matcher::apply;

pub(super) struct Rule {
    operator: &'static str,
    /// As it is written, less its conditions. The model knows it by this.
    pub text: &'static str,
    /// It is empty if the rule needs no term of the statement.
    pattern: String,
    pub action: Action,
    /// For a hole, properties of which it must have one.
    conditions: Vec<(&'static str, &'static str)>,
}

pub(super) enum Action {
    /// The pattern is of a term, and this takes its place.
    Term(String),
    /// Likewise for the whole statement.
    Statement(String),
    /// A new statement goes before the site, under an `if` with this test.
    When {
        test: String,
        then: String,
    },
    /// A new statement goes beside the site.
    Do(String),
    InString {
        old: &'static str,
        new: &'static str,
        needs_regex: bool,
    },
}

/// By language and operator.
static RULES: LazyLock<Map<(&str, &str), Vec<Rule>>> = LazyLock::new(|| {
    let mut rules: Map<_, Vec<_>> = Map::default();
    for language in LANGUAGES {
        for rule in lines(language).filter_map(|line| Rule::parse(line, language)) {
            rules.entry((language.name, rule.operator)).or_default().push(rule);
        }
    }
    rules
});

fn lines(language: &Definition) -> impl Iterator<Item = &'static str> + use<> {
    let all = include_str!("common.txt").lines().chain(language.facts.rules.lines());
    all.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

pub(super) fn of(site: &Site<'_>, operator: &'static str) -> &'static [Rule] {
    RULES.get(&(site.language.name, operator)).map_or(&[], Vec::as_slice)
}

impl Rule {
    fn parse(line: &'static str, language: &Definition) -> Option<Self> {
        let (operator, rest) = line.split_once(' ')?;
        let (text, conditions) = rest.split_once(" where ").unwrap_or((rest, ""));
        let (text, facts) = (text.trim(), language.facts);
        let (pattern, template) =
            text.split_once("=> ").map(|(left, right)| (left.trim(), right))?;
        let spell =
            |it: &str| it.trim_end_matches(';').replace("&&", facts.and).replace("||", facts.or);
        let unquoted = |it: &'static str| it.trim_matches('"');
        let action = match template.split_once("do ") {
            _ if operator == "text" => Action::InString {
                old: unquoted(pattern),
                new: unquoted(template),
                needs_regex: conditions == "regex",
            },
            Some(("", then)) => Action::Do(spell(then)),
            Some((test, then)) => {
                Action::When { test: spell(test.strip_prefix("when ")?.trim()), then: spell(then) }
            }
            None if pattern.ends_with(';') => Action::Statement(spell(template)),
            None => Action::Term(spell(template)),
        };
        let conditions =
            conditions.split(", ").filter_map(|it| it.strip_prefix('$')?.split_once(' '));
        Some(Self {
            operator,
            text,
            pattern: spell(pattern),
            action,
            conditions: conditions.collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_a_rule_of_an_operator_with_known_properties() {
        let operators = crate::operators::all();
        for (language, line) in
            LANGUAGES.iter().flat_map(|it| lines(it).map(move |line| (it, line)))
        {
            let rule = Rule::parse(line, language).expect(line);
            assert!(operators.iter().any(|it| it.name() == rule.operator), "{line}");
            let mut properties = rule.conditions.iter().flat_map(|it| it.1.split(' '));
            assert!(
                properties.all(|it| matcher::is_property(it.trim_start_matches('!'))),
                "{line}"
            );
        }
    }
}
