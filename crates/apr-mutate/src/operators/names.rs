//! Operators that put one name or expression for another.

use super::proposals::{Proposals, operator};
use crate::model::Features;
use crate::program::usage::owner_key;
use crate::site::{Form, Site, TermRef, Use};
use crate::syntax::{Declaration, Receiver, name_likeness, text};

/// How many declarations beside a member's own are tried.
const MAX_SIBLINGS: usize = 200;
/// How many bytes on each side are searched for members of other objects.
const REACH: usize = 12_000;

operator! {
    /// Puts a like variable in a variable's place, where it is read or where it is assigned, and a
    /// like constant, type or exception in another's.
    Variable("variable", variable)
}

fn variable(site: &Site<'_>, out: &mut Proposals<'_>) {
    for term in site.terms().filter(|term| term.form == Form::Name && term.role != Use::Dropped) {
        let (is_assigned, is_namespace) = (term.role == Use::Target, site.is_namespace(term));
        // Later code relies on a variable's first assignment.
        let is_first =
            is_assigned && (site.statement.flow.owes || site.local(term.text()).is_none());
        if is_first || is_namespace && !term.ty.is_known() {
            continue;
        }
        for (name, features) in site.names_like(term).into_iter().filter(|_| !is_assigned) {
            out.replace(features, term, &name);
        }
        for value in site.values().iter().filter(|value| value.form == Form::Name) {
            let may_use = value.variable.map_or(!is_assigned, |it| site.may_use_as(it, term));
            if may_use
                && term.role != Use::Caught
                && let Some(features) = site.substitution(term, value)
            {
                let features = features
                    .with("both local or neither", value.variable.is_some() == term.is_local())
                    .with("is self", is_namespace);
                out.replace(features, term, &value.phrase);
            }
        }
    }
}

operator! {
    /// Puts an expression from nearby in the place of one of the same type.
    Reuse("reuse", reuse)
}

fn reuse(site: &Site<'_>, out: &mut Proposals<'_>) {
    let is_editable = |&term: &TermRef<'_>| match term.form {
        Form::Closure => false,
        Form::Text => site.facts.ownership.is_none() && term.span.len() <= 20,
        Form::Truth => term.role != Use::Condition,
        _ => !site.is_namespace(term) && term.span.len() <= 100,
    };
    for term in site.replaceable_terms().filter(is_editable).take(30) {
        for value in site.values() {
            let (old, new) = (term.text(), &value.phrase.text);
            let is_related = || term.ancestors().chain(term.subterms()).any(|it| it.text() == new);
            // `Variable` puts one name for another.
            if term.form == Form::Name && value.form == Form::Name || is_related() {
                continue;
            }
            let Some(features) = site.substitution(term, value) else { continue };
            let shares = |word| word != b"self" && text::words(new.as_bytes()).any(|it| it == word);
            let likeness = match text::words(old.as_bytes()).any(shares) {
                true if text::mentions(new.as_bytes(), old) => "holds the old",
                true => "shares a word",
                false => "none",
            };
            let features =
                features.with("likeness", likeness).with("same form", term.form == value.form);
            out.replace(features, term, &value.phrase);
        }
    }
}

operator! {
    /// Puts a like field, constant, method or function in another's place.
    Member("member", member)
}

fn member(site: &Site<'_>, out: &mut Proposals<'_>) {
    for term in site.terms().filter(|&term| !(site.facts.is_macro)(term)) {
        let Some(owner) = owner_key(term, site.facts) else { continue };
        let mut propose = |features: Features, new: &str| {
            if term.form != Form::Call || !site.is_inside(new) {
                let features = features.with("names alike", name_likeness(term.name(), new));
                out.rewrite(features, term, term.name.clone(), new.into());
            }
        };
        if sure_declaration(site, term).is_none() {
            let lists = site.facts.confusable.iter().filter(|names| term.is_named(names));
            for new in lists.flat_map(|names| names.split(' ')) {
                propose(Features::of("source", "library").with("library name", new), new);
            }
        }
        let makes_own_class =
            term.form == Form::Call && term.qualifier().is_empty() && term.name() == term.owner();
        if let Some(class) =
            site.facts.own_class.filter(|_| makes_own_class && site.local("self").is_some())
        {
            propose(Features::of("source", "own class"), class);
        }
        let is_error = term.is_capitalised() && term.is_message && term.form == Form::Call;
        for name in site.failure.errors().filter(|_| is_error) {
            propose(Features::of("source", "failure"), name);
        }
        if term.role == Use::Target && site.statement.flow.owes {
            continue;
        }
        let fellows = site.file_terms.members_by_owner.get(&owner).into_iter().flatten();
        let fellows = fellows.map(|&other| ("same owner", site.file_terms.get(other)));
        for (source, other) in fellows.chain(namesakes(site, term).map(|it| ("other owner", it))) {
            let fit = fit_of_use(site, term, other);
            if fit > 0.0 {
                let features = Features::of("source", source).with("fit", fit);
                propose(features.with("distance", site.distance(other.span.start)), other.name());
            }
        }
        for other in siblings(site, term).into_iter().filter(|it| !it.is_restricted) {
            let fit = fit_of_declaration(site, term, other);
            if fit > 0.0 {
                propose(Features::of("source", "declaration").with("fit", fit), &other.name);
            }
        }
    }
}

/// Where the type of an object is unknown, the members of any object that are named somewhat alike.
fn namesakes<'a>(site: &'a Site<'_>, term: TermRef<'a>) -> impl Iterator<Item = TermRef<'a>> {
    let is_unknown = term.receiver().is_some_and(|it| !it.ty.is_named());
    let others = site.terms_within(if is_unknown { REACH } else { 0 });
    let is_alike = move |other: &TermRef<'_>| {
        let mut words = other.name().split('_').filter(|word| word.len() > 2);
        other.form == term.form
            && other.receiver().is_some()
            && words.any(|it| term.name().contains(it))
    };
    others.filter(is_alike).take(MAX_SIBLINGS)
}

/// The declaration that a term names, where types make that more than a guess.
fn sure_declaration<'a>(site: &Site<'a>, term: TermRef<'_>) -> Option<&'a Declaration> {
    site.facts.has_static_types.then(|| site.catalogue.declaration_of(term))?
}

/// How well the name of another member of the same owner does in a term.
fn fit_of_use(site: &Site<'_>, term: TermRef<'_>, other: TermRef<'_>) -> f64 {
    if let Some(declared) = sure_declaration(site, other) {
        return fit_of_declaration(site, term, declared);
    }
    let (facts, ours, theirs) = (site.facts, term.arguments(), other.arguments());
    let is_variable = || site.file_terms.variable(other.name(), other.span.start).is_some();
    let may_be_out_of_scope = || match facts.needs_declarations {
        true => !site.can_read(other.name()),
        false => facts.checks_types || is_variable(),
    };
    if ours.len() != theirs.len()
        || term.is_capitalised() != other.is_capitalised()
        || (facts.is_macro)(other)
        || term.form == Form::Call && term.qualifier().is_empty() && may_be_out_of_scope()
    {
        return 0.0;
    }
    // The variants of one enum have one type. The constants of one module may not.
    let is_constant = |term: TermRef<'_>| !term.name().contains(char::is_lowercase);
    if term.is_capitalised() && term.form != Form::Call && is_constant(term) == is_constant(other) {
        return if is_constant(term) && facts.checks_types { 0.4 } else { 1.0 };
    }
    let alike = |a: TermRef<'_>, b: TermRef<'_>| match site.lenient_type_likeness(&a.ty, &b.ty) {
        0.0 if !facts.checks_types && !a.ty.is_known() && !b.ty.is_known() => 0.5,
        fit => fit,
    };
    let result = match (term.role, other.role) {
        (Use::Dropped, Use::Dropped) | (Use::Condition, Use::Condition) => 1.0,
        (Use::Dropped, _) | (_, Use::Dropped) if !facts.has_static_types => 0.2,
        _ if is_moved(site, term) => 0.0,
        _ => alike(term, other),
    };
    ours.into_iter().zip(theirs).map(|(a, b)| alike(a, b)).fold(1.0, f64::min) * result
}

/// Whether a field of another name would be moved, or borrowed where it may not be.
fn is_moved(site: &Site<'_>, term: TermRef<'_>) -> bool {
    term.form != Form::Call && term.role != Use::Receiver && site.facts.moves(&term.ty)
}

/// The declarations beside the one that a term names.
fn siblings<'a>(site: &'a Site<'_>, term: TermRef<'_>) -> Vec<&'a Declaration> {
    match (term.receiver(), site.catalogue.declaration_of(term)) {
        (Some(it), _) if it.ty.is_known() => {
            site.catalogue.members(&it.ty.name).take(MAX_SIBLINGS).collect()
        }
        (None, Some(own)) if own.file == site.path_hash => {
            let named = site.file_terms.declarations.iter().filter(|it| !it.name.is_empty());
            named.filter(|it| it.owner == own.owner).take(MAX_SIBLINGS).collect()
        }
        _ => Vec::new(),
    }
}

/// How well the name of a declaration does in a term.
fn fit_of_declaration(site: &Site<'_>, term: TermRef<'_>, other: &Declaration) -> f64 {
    let has_shape = other.has_shape((term.form == Form::Call).then(|| term.arguments().len()));
    if !site.facts.has_static_types {
        return if has_shape { 0.6 } else { 0.0 };
    }
    let Some(own) = site.catalogue.declaration_of(term).filter(|_| has_shape) else { return 0.0 };
    let is_visible = match site.facts.needs_declarations {
        true => !other.owner.is_empty() || site.can_read(&other.name),
        // A declaration that is taken from the site's own file has a `file` of zero.
        false => other.is_public && own.is_public || [0, site.path_hash].contains(&other.file),
    };
    let takes_the_same = other.owner == own.owner
        && other.has_parameter_types_of(own)
        && (other.receiver == own.receiver
            || (other.receiver, own.receiver) == (Receiver::Shared, Receiver::Exclusive));
    let gives_the_same =
        other.type_name == own.type_name && !own.type_name.is_empty() && !is_moved(site, term);
    match term.role {
        _ if !is_visible || !takes_the_same || other.is_restricted && !own.is_restricted => 0.0,
        _ if gives_the_same => 1.0,
        Use::Dropped if site.facts.ownership.is_none() => 0.5,
        _ => 0.0,
    }
}
