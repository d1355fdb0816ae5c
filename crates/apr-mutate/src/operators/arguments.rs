//! Changing the arguments of a call, the elements of a list, and the order of operands.

use super::proposals::{Proposals, operator};
use crate::model::Features;
use crate::site::{Form, Site, TermRef, Use, Value};
use crate::syntax::{Declaration, Parameter, is_logical, name_likeness};

/// How many bytes on each side are searched for other calls of a function.
const REACH: usize = 20_000;
/// How many variables are tried as one more argument of a function that the project does not declare.
const MAX_GUESSED: usize = 8;

operator! {
    /// Swaps two arguments, elements or operands, or the values of a conditional expression. It also
    /// adds or drops an argument or an element.
    Arguments("arguments", swap, drop_one, add_one)
}

fn swap(site: &Site<'_>, out: &mut Proposals<'_>) {
    for term in site.terms() {
        let has_order = match (term.form, term.operator) {
            (Form::Call, _) => !(site.facts.is_macro)(term),
            (Form::Binary, "-" | "/" | "//" | "%" | "**" | "<<") | (Form::Choice, _) => true,
            (Form::Binary, "+") => site.facts.ownership.is_none() && !term.ty.sort.is_number(),
            (Form::Binary, operator) => is_logical(operator),
            (Form::Collection, _) => term.parts.len() <= 4 && term.role != Use::Target,
            _ => false,
        };
        let is_swappable = |part: &TermRef<'_>| match (term.form, part.form) {
            (_, Form::Keyword | Form::Other | Form::Closure) => false,
            (Form::Call, _) => part.role == Use::Argument,
            (form, _) => form != Form::Choice || part.role != Use::Condition,
        };
        let parts = Vec::from_iter(term.parts().filter(|it| has_order && is_swappable(it)).take(8));
        for (number, &first) in parts.iter().enumerate() {
            for (passed, &second) in parts[number + 1..].iter().enumerate() {
                let fit = match site.lenient_type_likeness(&first.ty, &second.ty) {
                    _ if term.form == Form::Choice || is_logical(term.operator) => 1.0,
                    fit => fit.min(site.lenient_type_likeness(&second.ty, &first.ty)),
                };
                if fit == 0.0 {
                    continue;
                }
                let between = site.slice(first.span.end..second.span.start);
                let swapped = site.text_for(&second.into(), first)
                    + between
                    + &site.text_for(&first.into(), second);
                let features = Features::of("change", "swap")
                    .with("fit", fit)
                    .with("parts passed", passed)
                    .with("names alike", name_likeness(first.name(), second.name()));
                out.rewrite(features, term, first.span.start..second.span.end, swapped);
            }
        }
    }
}

fn drop_one(site: &Site<'_>, out: &mut Proposals<'_>) {
    for term in site.terms().filter(|it| it.role != Use::Target) {
        let (parts, is_list) = match term.form {
            Form::Call if may_take(site, term, term.arguments().len().wrapping_sub(1)) => {
                (term.arguments(), false)
            }
            Form::Collection if !site.facts.has_static_types => {
                (term.parts().take(30).collect(), true)
            }
            _ => continue,
        };
        for (position, &dropped) in parts.iter().enumerate() {
            let is_last = position + 1 == parts.len();
            let features = Features::of("change", "drop")
                .with("dropped form", dropped.form)
                .with("is last", is_last);
            // A lone generator has the call's parentheses for its own.
            let (span, kept) = match (position.checked_sub(1), parts.get(position + 1)) {
                (Some(before), _) => {
                    (parts[before].span.start..dropped.span.end, parts[before].text())
                }
                (None, Some(next)) => (dropped.span.start..next.span.end, next.text()),
                (None, None) if !is_list && dropped.span.end + 1 == term.span.end => {
                    (dropped.span.start..term.span.end, ")")
                }
                (None, None) => continue,
            };
            if is_list || is_last || dropped.form == Form::Keyword {
                out.rewrite(features, term, span, kept.into());
            }
        }
    }
}

/// The declarations that a call may be of.
fn overloads<'a>(site: &Site<'a>, call: TermRef<'_>) -> Vec<&'a Declaration> {
    let owner = site.catalogue.declaration_of(call).map(|it| &it.owner);
    let named = site.catalogue.named(call.name()).filter(|it| it.parameters.is_some());
    named.filter(|it| owner.is_none_or(|owner| *owner == it.owner)).collect()
}

fn may_take(site: &Site<'_>, call: TermRef<'_>, count: usize) -> bool {
    let declared = overloads(site, call);
    declared.iter().any(|it| it.takes(count)) || declared.is_empty() && !site.facts.has_static_types
}

fn add_one(site: &Site<'_>, out: &mut Proposals<'_>) {
    for call in site.terms().filter(|it| it.form == Form::Call && it.text().ends_with(')')) {
        let arguments = call.arguments();
        let (span, [before, after]) = match arguments.last() {
            Some(last) if last.span.end < call.span.end => {
                (last.span.clone(), [format!("{}, ", last.text()), String::new()])
            }
            Some(_) => continue,
            None => (call.span.end - 1..call.span.end, [String::new(), ")".into()]),
        };
        let is_given = |text: &str| {
            arguments
                .iter()
                .any(|it| it.text() == text || it.form == Form::Keyword && it.name() == text)
        };
        let has_keyword =
            arguments.iter().any(|it| it.form == Form::Keyword || it.text().starts_with('*'));
        let mut pass = |features: Features, keyword: &str, value: &str| {
            let (name, sign) = if keyword.is_empty() { (value, "") } else { (keyword, "=") };
            if !is_given(name) && (!has_keyword || !keyword.is_empty()) {
                let features =
                    features.with("change", "add").with("by keyword", !keyword.is_empty());
                out.rewrite(
                    features,
                    call,
                    span.clone(),
                    format!("{before}{keyword}{sign}{value}{after}"),
                );
            }
        };
        let by_position = arguments.iter().filter(|it| it.form != Form::Keyword).count();
        let declared = overloads(site, call);
        for callee in declared.iter().filter(|it| it.takes(arguments.len() + 1)).take(4) {
            let later = callee.parameters().iter().skip(by_position).enumerate();
            for (passed, parameter) in
                later.take(if site.facts.has_keyword_arguments { 12 } else { 1 })
            {
                for (features, value) in values_for(site, parameter) {
                    if site.facts.has_keyword_arguments {
                        pass(features.clone(), &parameter.name, &value);
                    }
                    if passed == 0 {
                        pass(features, "", &value);
                    }
                }
            }
        }
        if site.facts.has_keyword_arguments {
            let variables =
                site.values().iter().filter(|it| it.variable.is_some() && declared.is_empty());
            for Value { name, features, .. } in variables.take(MAX_GUESSED) {
                pass(features.clone().with("source", "value"), "", name);
                pass(features.clone().with("source", "value"), name, name);
            }
        }
        for (other, count) in arguments_elsewhere(site, call, arguments.len()) {
            let features = Features::of("source", "another call").with("copies", count);
            match other.parts().next().filter(|_| other.form == Form::Keyword) {
                Some(value) => pass(features, other.name(), value.text()),
                None => pass(features, "", other.text()),
            }
        }
    }
}

/// The values that are named for a parameter, or have its type.
fn values_for(site: &Site<'_>, parameter: &Parameter) -> Vec<(Features, String)> {
    let ty = site.catalogue.type_named(&parameter.type_name, site.facts);
    let suited = site.values().iter().filter_map(|value| {
        let (fit, likeness) =
            (site.type_likeness(&ty, &value.ty), name_likeness(&parameter.name, &value.name));
        let features =
            || value.features.clone().with("source", "parameter").with("names alike", likeness);
        let suits = if site.facts.has_static_types { fit >= 0.6 } else { likeness > 0.6 };
        suits.then(|| (features(), value.phrase.text.clone()))
    });
    let flags =
        site.facts.truth_values.iter().filter(|_| parameter.type_name == site.facts.truth_type);
    suited.chain(flags.map(|&flag| (Features::of("source", "flag"), flag.into()))).collect()
}

/// What other calls of the same name pass by keyword, or as their last of one more argument.
fn arguments_elsewhere<'a>(
    site: &'a Site<'_>,
    call: TermRef<'_>,
    count: usize,
) -> Vec<(TermRef<'a>, usize)> {
    let others =
        site.terms_within(REACH).filter(|it| it.form == Form::Call && it.name() == call.name());
    let passed = others.map(TermRef::arguments).flat_map(|all| {
        let length = all.len();
        let is_extra = move |(at, it): &(usize, TermRef<'_>)| {
            it.form == Form::Keyword || *at == count && length == count + 1
        };
        all.into_iter().enumerate().filter(is_extra).map(|(_, it)| it)
    });
    let mut found = site.nearest_of_each(passed);
    found.retain(|(it, _)| !call.name().is_empty() && site.can_evaluate(*it));
    found
}
