//! Operators that add an `if`.

use super::proposals::{Proposals, operator};
use crate::edit::{Change, Nature};
use crate::model::Features;
use crate::program::Position::{Before, Instead};
use crate::site::{Form, Phrase, Predicate, Returns, Site, TermRef, Use};
use crate::syntax::{Code, UNREADABLE, text};

/// How many predicates are tried where the code has to be parsed again for each.
const MAX_PARSED: usize = 24;

operator! {
    /// Runs a statement only if a [predicate](crate::Program::predicates) allows it, or first gives a
    /// variable that is null, negative or of the wrong type a harmless value.
    Guard("guard", guard)
}

fn guard<'s>(site: &'s Site<'_>, out: &mut Proposals<'s>) {
    // `Extend` guards an `if` that has no `else`.
    let is_lone_if = site.keyword() == "if" && site.blocks_of(site.index).len() == 1;
    let Some(body) = site.movable_code().filter(|_| !is_lone_if) else { return };
    let is_first_assignment = |it: TermRef<'_>| {
        it.role == Use::Target && it.is_local() && site.local(it.text()).is_none()
    };
    let shared = Features::of("is a first assignment", site.terms().any(is_first_assignment))
        .with("inner statements", site.statement.descendants);
    out.tags.nature = Some(Nature::Skips);
    for predicate in
        site.predicates().iter().take(if body.is_plain() { usize::MAX } else { MAX_PARSED })
    {
        let body = body.clone();
        out.tags.averts = predicate.averts;
        out.add_later(shared.and(&predicate.features), move || {
            site.put_if(Instead, &predicate.fails, &body)
        });
    }
    out.tags.averts = None;
    if !site.facts.presence_checks.is_empty() && body.shape().simple && body.is_plain() {
        guard_results(site, &body, out);
    }
}

/// Checks the result of a call that must not be made twice, by giving it a name first.
fn guard_results(site: &Site<'_>, body: &Code, out: &mut Proposals<'_>) {
    let Some(function) = site.routine().map(|it| site.slice(it.span.clone())) else { return };
    let is_free = |name: &&str| !text::mentions(function.as_bytes(), name);
    let Some(name) = ["result", "value", "found"].into_iter().find(is_free) else { return };
    let calls = site.replaceable_terms().filter(|it| it.form == Form::Call && !it.is_message);
    let calls = calls.filter(|it| !it.text().contains('\n'));
    let calls = calls.filter(|&it| !site.can_repeat(it) && site.can_see(it)).take(4);
    for call in calls.filter(|it| !it.text().contains(UNREADABLE)) {
        let part = call.span.start - site.start()..call.span.end - site.start();
        let rest = body.rewritten([(part, name.as_bytes())]);
        let naming =
            Change::InsertBefore(site.id, site.simple(&format!("{name} = {}", call.text())));
        for check in site.facts.presence_checks {
            let guarded = site.put_if(Instead, &site.fill(check.fails, &Phrase::atom(name)), &rest);
            let features = Features::of("predicate", "named result").with("check", check.holds);
            out.add(features, guarded.into_iter().flat_map(|it| [it, naming.clone()]));
        }
    }
}

operator! {
    /// Takes an [exit](crate::Program::exits) before a statement if a
    /// [predicate](crate::Program::predicates) holds.
    Leave("leave", leave)
}

fn leave<'s>(site: &'s Site<'_>, out: &mut Proposals<'s>) {
    if !site.has_gap_before() {
        return;
    }
    let (exits, returns) = (site.exits(), site.returns());
    let tested = Vec::from_iter(site.conditions().map(TermRef::text));
    for predicate in site.predicates().iter().filter(|it| !tested.contains(&&*it.holds.text)) {
        out.tags.averts = predicate.averts;
        let own = subject_as_result(site, predicate, returns.as_ref());
        for (exit, features) in exits.iter().chain(&own).filter(|(exit, _)| !site.repeats(exit)) {
            let exit = exit.clone();
            out.add_later(features.and(&predicate.features), move || {
                site.put_if(Before, &predicate.holds, &exit)
            });
        }
    }
}

/// A function often gives an empty or null argument back as it is.
fn subject_as_result(
    site: &Site<'_>,
    predicate: &Predicate,
    returns: Option<&Returns>,
) -> Option<(Code, Features)> {
    let value = &site.values()[predicate.subject.as_ref()?.value?];
    let Returns::Value(result) = returns? else { return None };
    let fit = site.type_likeness(result, &value.ty);
    (value.variable.is_some() && !value.ty.sort.is_scalar() && fit > 0.0).then(|| {
        let exit = site.simple(&format!("return {}", value.phrase.text));
        (exit, Features::of("exit", "what is tested").with("fit", fit))
    })
}
