//! Matching a rule's pattern at a site, and filling its template.

use std::ops::Range;

use super::{Action, Rule};
use crate::edit::Change;
use crate::model::{Features, Level};
use crate::operators::proposals::Proposals;
use crate::program::Position;
use crate::site::{Difference, Form, Phrase, Site, TermRef, Type, Use, holes};
use crate::syntax::{Declaration, Set, text};

/// How many of a statement's terms are matched, and how many ways to fill an open hole are tried.
const MAX_TERMS: usize = 30;
const MAX_FILLINGS: usize = 16;
const MAX_FROM_FAILURE: usize = 3;
/// Longer code matches no rule.
const MAX_BYTES: usize = 1000;

/// What a hole stands for.
#[derive(Clone)]
struct Filling<'a> {
    hole: &'a str,
    phrase: Phrase,
    form: Form,
    ty: Type,
    /// `None` if it does not come from the statement.
    term: Option<TermRef<'a>>,
    is_assignable: bool,
}

impl<'a> Filling<'a> {
    fn of(site: &Site<'_>, hole: &'a str, term: TermRef<'a>) -> Self {
        let is_assignable = site.is_assignable(term);
        Self {
            hole,
            phrase: term.into(),
            form: term.form,
            ty: term.ty.clone(),
            term: Some(term),
            is_assignable,
        }
    }
}

type Property = fn(&Site<'_>, &Filling<'_>) -> bool;

/// Beside these, a filling has its sort, `form:` and its form, and `use:` and its use.
const PROPERTIES: &[(&str, Property)] = &[
    ("assignable", |_, it| it.is_assignable),
    ("awaitable", |site, it| may_use(site, it, "await")),
    ("copied", |site, it| !site.facts.moves(&it.ty)),
    ("dotted", |site, it| {
        it.term.is_some_and(|it| site.slice(it.span.end..it.span.end + 1) == ".")
    }),
    ("last", |_, it| it.term.is_some_and(|it| it.is_last_element())),
    ("literal", |_, it| it.form.is_literal()),
    ("named", |_, it| it.ty.is_named()),
    ("plain", |site, it| {
        (site.facts.may_wrap)(&it.ty)
            && !(site.facts.checks_types && site.facts.is_promoted(&it.ty))
    }),
    ("returnable", |site, it| may_use(site, it, "return")),
    ("signed", |site, it| (site.facts.may_be_negative)(&it.ty)),
    ("sum", |_, it| it.term.is_some_and(is_in_sum)),
    ("wrappable", |site, it| it.term.is_some_and(|it| site.is_wrappable(it))),
];

/// Whether a keyword that only some functions allow may stand where a term of the statement does.
fn may_use(site: &Site<'_>, filling: &Filling<'_>, keyword: &str) -> bool {
    let start = |routine: Option<&Declaration>| routine.map(|it| it.span.start);
    site.offers((site.facts.jump)(keyword))
        && filling.term.is_some_and(|it| start(it.routine()) == start(site.routine()))
}

/// Whether it is a part of a sum, or a sum with a number, which other edits change.
fn is_in_sum(term: TermRef<'_>) -> bool {
    let is_sum = |it: TermRef<'_>| it.form == Form::Binary && matches!(it.operator, "+" | "-");
    term.parent().is_some_and(is_sum)
        || is_sum(term) && term.parts().any(|it| it.form == Form::Number)
}

#[cfg(test)]
pub(super) fn is_property(name: &str) -> bool {
    let is_variant =
        name.trim_start_matches("form:").trim_start_matches("use:").starts_with(char::is_uppercase);
    is_variant || PROPERTIES.iter().any(|it| it.0 == name)
}

fn has(site: &Site<'_>, filling: &Filling<'_>, property: &str) -> bool {
    match property.split_once(':') {
        _ if let Some(opposite) = property.strip_prefix('!') => !has(site, filling, opposite),
        Some(("form", form)) => filling.form.name() == form,
        Some((_, role)) => filling.term.is_some_and(|it| it.role.name() == role),
        None if let Some((_, test)) = PROPERTIES.iter().find(|it| it.0 == property) => {
            test(site, filling)
        }
        None => filling.ty.sort.name() == property,
    }
}

/// Proposes what an operator's rules give at a site.
pub fn apply(site: &Site<'_>, operator: &'static str, out: &mut Proposals<'_>) {
    let rules = super::of(site, operator);
    if rules.is_empty() {
        return;
    }
    let is_code = |it: &TermRef<'_>| {
        !matches!(it.form, Form::Group | Form::Keyword)
            && it.span.len() <= MAX_BYTES
            && !site.is_namespace(*it)
    };
    let terms = Vec::from_iter(
        site.terms().filter(is_code).take(MAX_TERMS).map(|it| Filling::of(site, "0", it)),
    );
    for rule in rules {
        let run = Run { site, rule };
        match &rule.action {
            Action::InString { .. } => {}
            Action::Term(template) => {
                terms.iter().for_each(|whole| run.replace_term(whole, template, out))
            }
            Action::Statement(template) => run.replace_statement(template, out),
            Action::When { test, then } => run.insert(&terms, Some(test), then, out),
            Action::Do(then) => run.insert(&terms, None, then, out),
        }
    }
}

struct Run<'a> {
    site: &'a Site<'a>,
    rule: &'static Rule,
}

impl<'a> Run<'a> {
    fn replace_term(&self, whole: &Filling<'a>, template: &str, out: &mut Proposals<'_>) {
        let Some(term) = whole.term.filter(|it| it.role != Use::Target) else { return };
        let is_value = !matches!(term.form, Form::Assign | Form::Slice | Form::Other)
            && term.role != Use::Dropped
            && !term.is_in_call_of(template);
        let Some(found) = self.match_term(whole).filter(|_| is_value || self.rule.pattern != "$a")
        else {
            return;
        };
        for (features, fillings) in self.complete(found, template) {
            let phrase = self.fill(template, &fillings);
            match term.form {
                // Neither takes parentheses.
                Form::Assign | Form::Slice => {
                    out.rewrite(features, term, term.span.clone(), phrase.text)
                }
                _ => out.replace(features, term, &phrase),
            }
        }
    }

    fn replace_statement(&self, template: &str, out: &mut Proposals<'_>) {
        let (site, mut found) = (self.site, Vec::new());
        let code = site.slice(site.statement.span.clone()).trim_end_matches(';');
        let span = site.start()..site.start() + code.len();
        let is_simple = site.statement.descendants == 0 && !site.program.is_definition(site.id);
        let is_legal =
            !matches!(template, "break" | "continue") || site.offers((site.facts.jump)(template));
        if is_simple
            && is_legal
            && span.len() <= MAX_BYTES
            && self.matches(&self.rule.pattern, span.clone(), &mut found)
        {
            for (features, fillings) in self.complete(found, template) {
                out.add(features, site.rewrite(&span, &self.fill(template, &fillings).text));
            }
        }
    }

    fn insert(
        &self,
        terms: &[Filling<'a>],
        test: Option<&str>,
        then: &str,
        out: &mut Proposals<'_>,
    ) {
        let (site, mut seen) = (self.site, Set::default());
        let gaps = site.gaps();
        let matches = terms.iter().filter(|_| !gaps.is_empty()).filter_map(|whole| {
            let found = self.match_term(whole)?;
            (seen.insert(&whole.phrase.text) && site.can_evaluate(whole.term?)).then_some(found)
        });
        let needs_no_term = self.rule.pattern.is_empty() && !gaps.is_empty();
        let both = format!("{} {then}", test.unwrap_or_default());
        for found in needs_no_term.then(Vec::new).into_iter().chain(matches) {
            for (features, fillings) in self.complete(found, &both) {
                let code = site.simple(&self.fill(then, &fillings).text);
                for &position in gaps.iter().filter(|&&it| test.is_none() || it == Position::Before)
                {
                    let change = match test {
                        Some(test) => site.put_if(position, &self.fill(test, &fillings), &code),
                        None => (!site.repeats(&code))
                            .then(|| Change::put(code.clone(), position, site.id)),
                    };
                    out.add(features.clone(), change);
                }
            }
        }
    }

    fn match_term(&self, whole: &Filling<'a>) -> Option<Vec<Filling<'a>>> {
        let span = whole.term.filter(|_| self.allows(whole))?.span.clone();
        if self.rule.pattern == "$a" {
            let own = self.meets("a", whole).then(|| Filling { hole: "a", ..whole.clone() });
            return Some(vec![own?]);
        }
        let mut found = Vec::new();
        self.matches(&self.rule.pattern, span, &mut found).then_some(found)
    }

    /// Whether a span reads as the pattern, with a whole term for each hole. Spaces do not count.
    fn matches(&self, pattern: &'a str, span: Range<usize>, found: &mut Vec<Filling<'a>>) -> bool {
        let (pattern, code) = (pattern.trim_start(), self.site.slice(span.clone()).trim_start());
        let start = span.end - code.len();
        let Some(rest) = pattern.strip_prefix('$') else {
            let Some(token) = text::tokens(pattern.as_bytes()).next() else {
                return code.is_empty();
            };
            let rest = start + token.len()..span.end;
            return text::tokens(code.as_bytes()).next() == Some(token)
                && self.matches(&pattern[token.len()..], rest, found);
        };
        let (hole, rest) = rest.split_at(1);
        self.site.file_terms.within(start..start + 1).filter(|it| it.span.end <= span.end).any(
            |term| {
                let (filling, count) = (Filling::of(self.site, hole, term), found.len());
                let is_other = |it: &Filling<'_>| it.hole == hole && it.phrase.text != term.text();
                if !self.allows(&filling)
                    || found.iter().any(is_other)
                    || term.form == Form::Keyword
                {
                    return false;
                }
                found.push(filling);
                self.matches(rest, term.span.end..span.end, found) || {
                    found.truncate(count);
                    false
                }
            },
        )
    }

    fn allows(&self, filling: &Filling<'_>) -> bool {
        self.meets(filling.hole, filling)
    }

    fn meets(&self, hole: &str, filling: &Filling<'_>) -> bool {
        let mut conditions = self.rule.conditions.iter().filter(|it| it.0 == hole);
        conditions.all(|(_, any)| any.split(' ').any(|property| has(self.site, filling, property)))
    }

    /// Each way to fill the holes that only the template has. There is none if the template would
    /// repeat an effect, or call what is not declared.
    fn complete(
        &self,
        found: Vec<Filling<'a>>,
        template: &str,
    ) -> Vec<(Features, Vec<Filling<'a>>)> {
        let site = self.site;
        let count = |text: &str, hole: &str| holes(text).filter(|it| *it == hole).count();
        let repeats_effect = |it: &Filling<'_>| {
            count(template, it.hole) > count(&self.rule.pattern, it.hole)
                && it.term.is_some_and(|it| !site.can_repeat(it))
        };
        let mut callees = template.split_inclusive('(').filter_map(|it| it.strip_suffix('('));
        let is_undeclared = |before: &str| {
            let name = before
                .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
                .unwrap_or_default();
            !name.is_empty() && !site.can_read(name)
        };
        if found.iter().any(repeats_effect)
            || site.facts.needs_declarations && callees.any(is_undeclared)
        {
            return Vec::new();
        }
        let features = Features::of("rule", self.rule.text);
        let features = found.iter().take(1).fold(features, |all, it| all.with("sort", it.ty.sort));
        let mut ways = vec![(features, found)];
        for hole in holes(template) {
            let extend = |(features, found): (Features, Vec<Filling<'a>>)| {
                if found.iter().any(|it| it.hole == hole) {
                    return vec![(features, found)];
                }
                let choices =
                    self.choices(hole, &found).into_iter().filter(|it| self.allows(&it.1));
                let with = |(more, new)| (features.and(&more), [&found[..], &[new]].concat());
                choices.take(MAX_FILLINGS).map(with).collect()
            };
            ways = ways.into_iter().flat_map(extend).collect();
        }
        ways
    }

    /// `$v` is any value, `$d` a default of the first hole's type, and `$A` something like `$a`. From the
    /// failure, `$o` is a sign that a text should lack, `$r` a pair of signs to replace and their
    /// replacement, `$t` the type of the first hole, and `$m` a member of that type.
    fn choices(&self, hole: &str, found: &[Filling<'a>]) -> Vec<(Features, Filling<'a>)> {
        const OPEN_HOLES: [&str; 8] = ["v", "d", "A", "B", "o", "r", "t", "m"];
        let (site, hole) =
            (self.site, OPEN_HOLES.into_iter().find(|it| *it == hole).unwrap_or_default());
        let like = |old: &Filling<'a>, phrase| Filling { hole, phrase, term: None, ..old.clone() };
        let model =
            found.iter().find(|it| !"AB".contains(hole) || it.hole.eq_ignore_ascii_case(hole));
        match (hole, model) {
            ("v", _) => {
                let values = site
                    .values()
                    .iter()
                    .filter(|it| found.iter().all(|own| own.phrase.text != it.phrase.text));
                let filling = |it: &crate::site::Value| {
                    let (phrase, ty) = (it.phrase.clone(), it.ty.clone());
                    (
                        it.features.clone(),
                        Filling {
                            hole,
                            phrase,
                            form: it.form,
                            ty,
                            term: None,
                            is_assignable: it.is_assignable,
                        },
                    )
                };
                values.map(filling).collect()
            }
            ("d", Some(old)) => {
                let values = site.defaults(&old.ty).into_iter().enumerate();
                values
                    .map(|(rank, it)| {
                        (Features::of("default rank", rank), like(old, Phrase::parse(it)))
                    })
                    .collect()
            }
            ("o" | "r", Some(old)) => {
                let pairs = site.failure.differences.iter().filter_map(Difference::as_replacement);
                let arguments = pairs
                    .filter(|[old, new]| {
                        hole == "r" || new.is_empty() && text::characters(old).count() == 1
                    })
                    .map(|pair| {
                        let strings = pair.iter().take(if hole == "r" { 2 } else { 1 });
                        Phrase::atom(
                            Vec::from_iter(strings.map(|it| site.string(it).text)).join(", "),
                        )
                    });
                let ranked = arguments.take(MAX_FROM_FAILURE).enumerate();
                ranked
                    .map(|(rank, it)| (Features::of("difference rank", rank), like(old, it)))
                    .collect()
            }
            ("t", Some(old)) => {
                let seen = site.type_at_failure(&old.phrase.text);
                let types = seen.iter().chain(site.mentioned_types()).take(MAX_FROM_FAILURE);
                types.map(|(ty, features)| (features.clone(), like(old, ty.clone()))).collect()
            }
            ("m", Some(old)) => {
                let named = found.iter().filter(|it| it.hole == "t").map(|it| &*it.phrase.text);
                let types = named.chain(site.failure.types_of(&old.phrase.text));
                let members = types.flat_map(|ty| site.members_of(ty));
                members.map(|(member, features)| (features, like(old, member))).collect()
            }
            (_, Some(old @ Filling { term: Some(term), .. })) => {
                let others = site.alternatives(*term, MAX_FILLINGS).into_iter();
                others.map(|(phrase, features)| (features, like(old, phrase))).collect()
            }
            _ => Vec::new(),
        }
    }

    fn fill(&self, template: &str, fillings: &[Filling<'_>]) -> Phrase {
        self.site.fill_holes(template, |hole| {
            fillings.iter().find(|it| it.hole == hole).map(|it| &it.phrase)
        })
    }
}
