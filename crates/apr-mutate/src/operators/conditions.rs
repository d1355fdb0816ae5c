//! Operators on conditions.

use super::proposals::{Proposals, operator};
use crate::language::Hazard;
use crate::model::Features;
use crate::site::{Form, Phrase, Predicate, Site, TermRef, Use};
use crate::syntax::{Sort, is_comparison, is_logical};

/// A constant condition decides what the compiler takes to be reachable, and later code may use a
/// variable that a pattern declares.
fn is_editable(site: &Site<'_>, term: TermRef<'_>) -> bool {
    !term.form.is_literal() && !term.subterms().any(site.facts.declares_variable)
}

operator! {
    /// Negates or drops a clause of a condition, or tests its value in another way: for null instead
    /// of for truth, say, or for being empty.
    Clause("clause", clause)
}

fn clause(site: &Site<'_>, out: &mut Proposals<'_>) {
    for term in site.clauses().filter(|&term| is_editable(site, term)) {
        for part in term.parts().filter(|_| is_logical(term.operator)) {
            let kept = if part.text().contains('\n') { part } else { part.bare() };
            out.replace(
                Features::of("change", "drop").with("old operator", term.operator),
                term,
                &kept.into(),
            );
        }
        if term.is_part_of(Form::Not) {
            continue;
        }
        // `Exchange` makes the opposite of a comparison.
        if !is_comparison(term.operator) {
            out.replace(Features::of("change", "negate"), term, &site.negation(term));
        }
        let Some((subject, is_special)) = subject_of(site, term) else { continue };
        if term.role == Use::Condition && subject.ty.sort != Sort::Truth {
            let may_be_null = site.may_be_null(subject.form, &subject.ty);
            let checks = site.facts.presence_checks.iter();
            for check in checks.filter(|it| may_be_null || it.hazard != Hazard::Null) {
                let template = if is_special { check.holds } else { check.fails };
                let features = Features::of("change", "presence").with("check", check.holds);
                out.replace(features, term, &site.fill(template, &subject.into()));
            }
        }
        for predicate in site.predicates() {
            if predicate.subject.as_ref().is_some_and(|it| it.text == subject.text()) {
                let new = if is_special { &predicate.holds } else { &predicate.fails };
                out.replace(predicate.features.clone().with("change", "other check"), term, new);
            }
        }
    }
}

/// The one value that a clause tests, and whether it holds in the special case: null, empty or zero.
fn subject_of<'t>(site: &Site<'_>, term: TermRef<'t>) -> Option<(TermRef<'t>, bool)> {
    let only_part = |term: TermRef<'t>| term.parts().next().filter(|_| term.parts.len() == 1);
    match (term.form, only_part(term)) {
        (Form::Not, _) => {
            let inner = term.parts().next().map(TermRef::bare).filter(|it| it.form != Form::Not)?;
            subject_of(site, inner).map(|(subject, is_special)| (subject, !is_special))
        }
        (Form::Binary, _) if is_comparison(term.operator) => {
            let (left, _) =
                term.operands().filter(|(_, it)| it.form == Form::Null || it.text() == "0")?;
            // `len(x) == 0` tests `x`.
            let measured = only_part(left)
                .filter(|_| left.form == Form::Call && left.ty.sort == Sort::Integer);
            Some((
                measured.unwrap_or(left),
                matches!(term.operator, "==" | "===" | "is" | "<=" | "<"),
            ))
        }
        (Form::Call, Some(only)) if only.role == Use::Receiver && site.facts.has_static_types => {
            Some((only, !term.is_named(site.facts.presence_queries)))
        }
        (Form::Name | Form::Member | Form::Index | Form::Call, _) => Some((term, false)),
        _ => None,
    }
}

operator! {
    /// Narrows a condition with `and` or widens it with `or`, and a
    /// [predicate](crate::Program::predicates).
    Extend("extend", extend)
}

fn extend(site: &Site<'_>, out: &mut Proposals<'_>) {
    let facts = site.facts;
    // A test may also go beside one clause of a longer condition.
    let inner =
        site.clauses().filter(|it| it.outer().is_some_and(|outer| is_logical(outer.operator)));
    let inner = inner.filter(|it| !is_logical(it.operator)).map(|it| (it, false));
    let all = site.conditions().map(|it| (it, true)).chain(inner);
    for (term, is_whole) in
        all.filter(|&(it, _)| is_editable(site, it) && !site.is_in_closure(it)).take(6)
    {
        let old = Phrase::from(term);
        let is_tested = |new: &Phrase| {
            term.subterms().any(|it| it.role == Use::Condition && it.text() == new.text)
        };
        for Predicate { holds, fails, features, averts, subject } in site.predicates() {
            if is_tested(holds) || is_tested(fails) {
                continue;
            }
            out.tags.averts = *averts;
            let is_used = |text: &str| term.subterms().any(|it| it.text() == text);
            let subject = subject.as_ref().filter(|it| is_used(&it.text));
            let must_come_first = averts.is_some() || subject.is_some_and(|it| it.is_for_null);
            let features = features
                .clone()
                .with("whole condition", is_whole)
                .with("tests its value", subject.is_some());
            for (join, operator, new) in [("and", facts.and, fails), ("or", facts.or, holds)] {
                let (left, right) = if must_come_first { (new, &old) } else { (&old, new) };
                out.replace(
                    features.clone().with("join", join),
                    term,
                    &site.binary(left, operator, right),
                );
            }
        }
    }
}
