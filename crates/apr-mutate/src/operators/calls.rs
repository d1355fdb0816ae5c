//! Operators that put a call around an expression, or take one away.

use super::proposals::{Proposals, operator};
use crate::model::Features;
use crate::site::{Form, Site, TermRef, Use};
use crate::syntax::{Declaration, Receiver, Set, Sort, name_likeness};

/// How many bytes on each side are searched for calls to copy.
const REACH: usize = 8000;
const MAX_WRAPPERS: usize = 60;

operator! {
    /// Puts a call of the standard library, or of the project, around an expression.
    Wrap("wrap", wrap)
}

fn wrap(site: &Site<'_>, out: &mut Proposals<'_>) {
    let is_static = site.facts.has_static_types;
    let nearby = if is_static { Vec::new() } else { nearby_wrappers(site) };
    for term in site.replaceable_terms().filter(|&it| site.is_wrappable(it)).take(20) {
        let declared = if is_static { declared_wrappers(site, term) } else { Vec::new() };
        for (template, features, wrapped) in nearby.iter().chain(&declared) {
            let fit = wrapped.map_or(1.0, |it| site.type_likeness(&it.ty, &term.ty));
            if fit > 0.1 && !term.is_in_call_of(template) {
                let likeness = wrapped.map_or(0.0, |it| name_likeness(it.name(), term.name()));
                let features = features.clone().with("fit", fit).with("names alike", likeness);
                out.replace(features, term, &site.fill(template, &term.into()));
            }
        }
    }
}

/// A template, and the term that the file puts into it.
type Wrapper<'a> = (String, Features, Option<TermRef<'a>>);

/// The calls nearby that take one value and otherwise only literals, or no value, as a class may.
fn nearby_wrappers<'a>(site: &'a Site<'_>) -> Vec<Wrapper<'a>> {
    let is_used_call = |it: &TermRef<'_>| it.form == Form::Call && it.role != Use::Dropped;
    let calls = site.terms_within(REACH).filter(|it| is_used_call(it) && !it.is_message);
    let wrapper = |(call, _): (TermRef<'a>, usize)| {
        let name = call.name();
        let is_variable = site.file_terms.variable(name, call.span.start).is_some();
        let is_out_of_scope =
            call.receiver().is_none() && is_variable && site.local(name).is_none();
        if name.is_empty() || site.is_inside(name) || name == "super" || is_out_of_scope {
            return None;
        }
        let mut parts = call.parts().filter(|&it| !site.is_namespace(it));
        let (wrapped, rest) = (parts.next(), Vec::from_iter(parts));
        let template = match wrapped {
            _ if rest.iter().any(|it| it.varies()) => return None,
            _ if call.receiver().is_some_and(|it| site.is_namespace(it) && !site.can_see(it)) => {
                return None;
            }
            Some(it) if it.form == Form::Keyword || it.span.end == call.span.end => return None,
            Some(it) => [call.span.start..it.span.start, it.span.end..call.span.end]
                .map(|it| site.slice(it))
                .join("$"),
            None if site.catalogue.named(name).any(|it| it.takes(1)) || call.is_capitalised() => {
                format!("{}{name}($)", call.qualifier())
            }
            None => return None,
        };
        let features = Features::of("source", "file")
            .with("distance", site.distance(call.span.start))
            .with("is a method", template.starts_with('$'))
            .with("literals", rest.len());
        let is_plain = template.matches('$').count() == 1 && !template.contains('\n');
        is_plain.then_some((template, features, wrapped))
    };
    let mut seen = Set::default();
    let all = site.nearest_of_each(calls).into_iter().filter_map(wrapper);
    all.filter(|it| seen.insert(it.0.clone())).take(MAX_WRAPPERS).collect()
}

/// The project's functions and methods that take a term's type and give it back.
fn declared_wrappers<'a>(site: &Site<'_>, term: TermRef<'_>) -> Vec<Wrapper<'a>> {
    if !term.ty.is_named() || site.facts.moves(&term.ty) {
        return Vec::new();
    }
    let gives_it = |it: &&Declaration| {
        it.type_name == term.ty.name && !it.is_restricted && !site.is_inside(&it.name)
    };
    let takes_it =
        |it: &&Declaration| matches!(it.parameters(), [only] if only.type_name == term.ty.name);
    let wrapper = |function: &Declaration| {
        let Declaration { name, owner, span, .. } = function;
        let fellow = site.routine().filter(|here| here.owner == *owner && !owner.is_empty());
        let qualifier = match (function.receiver, fellow.map(|here| here.receiver)) {
            (Receiver::None, Some(_)) => site.facts.own_static?,
            (Receiver::Shared, Some(here)) if here != Receiver::None => site.facts.own_method?,
            (Receiver::None, None) if owner.is_empty() && site.can_read(name) => "",
            _ => return None,
        };
        let features =
            Features::of("source", "declaration").with("distance", site.distance(span.start));
        Some((format!("{qualifier}{name}($)"), features, None))
    };
    let functions =
        site.file_terms.declarations.iter().filter(gives_it).filter(takes_it).filter_map(wrapper);
    let methods = site.catalogue.members(&term.ty.name).filter(gives_it);
    let methods =
        methods.filter(|it| it.takes(0) && it.receiver == Receiver::Shared && it.is_public);
    let access = (site.facts.member_access)(&term.ty);
    let method = |it: &Declaration| {
        (format!("${access}{}()", it.name), Features::of("source", "method"), None)
    };
    functions.chain(methods.take(20).map(method)).collect()
}

operator! {
    /// Puts one of an expression's parts in its place: an argument, a receiver or an operand.
    Unwrap("unwrap", unwrap)
}

fn unwrap(site: &Site<'_>, out: &mut Proposals<'_>) {
    let facts = site.facts;
    for term in site.replaceable_terms().filter(|&term| !(facts.is_macro)(term)) {
        let is_condition = term.ty.sort == Sort::Truth || term.role == Use::Condition;
        let is_sliced = term.parts().any(|part| part.form == Form::Slice);
        let can_stand_alone = |&part: &TermRef<'_>| match (term.form, part.form) {
            (_, Form::Keyword | Form::Other | Form::Closure | Form::Slice) => false,
            _ if site.is_namespace(part) || part.text().contains('\n') => false,
            // `Clause` drops the clauses of conditions.
            (Form::Binary, _) => !is_condition,
            (Form::Choice, _) => part.role != Use::Condition,
            (Form::Member | Form::Index, _) => part.role == Use::Receiver,
            (Form::Collection, _) => term.parts.len() <= 2 && !facts.has_static_types,
            (form, _) => matches!(form, Form::Call | Form::Prefix | Form::Cast),
        };
        for part in term.parts().filter(can_stand_alone) {
            let sibling = part.sibling();
            let is_beside_number = sibling.is_some_and(|it| it.form == Form::Number);
            let has_same_type = term.form == Form::Choice
                || term.form == Form::Binary && (term.ty == part.ty || is_beside_number);
            let fit = match site.lenient_type_likeness(&term.ty, &part.ty) {
                _ if has_same_type && (facts.ownership.is_none() || part.ty.sort.is_scalar()) => {
                    1.0
                }
                _ if facts.moves(&part.ty) => continue,
                0.0 => continue,
                fit => fit,
            };
            let features = Features::of("fit", fit)
                .with("keeps a literal", part.form.is_literal())
                .with("drops a one", sibling.is_some_and(|it| it.text() == "1"))
                .with("drops a slice", is_sliced)
                .with("parts", term.parts.len());
            out.replace(features, term, &part.bare().into());
        }
    }
}
