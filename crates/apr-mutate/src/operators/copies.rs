//! Copying a statement with other variables in it.

use super::proposals::{Proposals, operator};
use crate::edit::Change;
use crate::model::Features;
use crate::program::Position;
use crate::site::{Form, Site, TermRef, Use, Value};
use crate::syntax::{Code, Kind, Set, Statement, UNREADABLE, name_likeness, text};

/// How many statements on each side are considered.
const REACH: usize = 120;
/// How many bytes on each side are searched for calls.
const CALL_REACH: usize = 20_000;
const MAX_DONOR_BYTES: usize = 200;
/// How many variables are tried for one of the donor's.
const MAX_RENAMINGS: usize = 3;

operator! {
    /// Copies a statement from nearby, with one or two of its variables renamed: those that are not
    /// in scope, or else one for which the new place has a similar variable. It also copies a call
    /// that is made for its effect, with a value at hand as its only argument or as its object.
    Adapt("adapt", adapt)
}

/// All uses of one variable in a donor. There is at least one.
type Uses<'a> = Vec<TermRef<'a>>;

/// A variable of the site, in place of one of a donor's.
#[derive(Clone)]
struct Renaming<'a> {
    old: Uses<'a>,
    new: &'a str,
    features: Features,
}

fn adapt<'s>(site: &'s Site<'_>, out: &mut Proposals<'s>) {
    let gaps = site.gaps();
    if !gaps.is_empty() {
        renamed_statements(site, &gaps, out);
        redirected_calls(site, &gaps, out);
    }
}

fn renamed_statements<'s>(site: &'s Site<'_>, gaps: &[Position], out: &mut Proposals<'s>) {
    for (index, donor) in site.statements_within(REACH).filter(|(_, it)| is_adaptable(it)) {
        for renamings in ways_to_rename(site, donor) {
            if !fits_but_for(site, index, renamings.iter().map(|it| it.old[0].text())) {
                continue;
            }
            let features = Features::of("donor", site.kind_of(index))
                .with("distance", site.distance(donor.span.start))
                .with("renamings", renamings.len())
                .and(&renamings[0].features);
            for &position in gaps {
                let above = if position == Position::Before {
                    site.statement.previous
                } else {
                    Some(site.index)
                };
                let (features, renamings) = (
                    features.clone().with("follows its original", above == Some(index)),
                    renamings.clone(),
                );
                out.add_later(features, move || {
                    Some(Change::put(renamed(site, index, &renamings)?, position, site.id))
                });
            }
        }
    }
}

fn renamed(site: &Site<'_>, donor: usize, renamings: &[Renaming<'_>]) -> Option<Code> {
    let start = site.statement_at(donor).span.start;
    let parts = renamings.iter().flat_map(|Renaming { old, new, .. }| {
        old.iter().map(|term| (term.span.start - start..term.span.end - start, new.as_bytes()))
    });
    Some(site.program.code(site.file.id(donor))?.rewritten(parts))
        .filter(|code| !site.repeats(code))
}

fn is_adaptable(donor: &Statement) -> bool {
    let is_small = donor.span.len() <= MAX_DONOR_BYTES && donor.descendants <= 2;
    donor.needs.is_some() && is_small && donor.kind != Kind::Jump && !donor.flow.leaves
}

/// Whether a copy of the statement at `donor` would be legal at the site once these names are gone.
fn fits_but_for<'n>(site: &Site<'_>, donor: usize, names: impl Iterator<Item = &'n str>) -> bool {
    let needs = names
        .flat_map(|name| [site.facts.read, site.facts.write].map(|need| need(name.as_bytes())));
    site.program.meets_needs(site.file.id(donor), site.id, &Vec::from_iter(needs))
}

/// Each way renames the one or two variables that the site lacks or, if it lacks none, any one.
fn ways_to_rename<'a>(site: &'a Site<'_>, donor: &Statement) -> Vec<Vec<Renaming<'a>>> {
    let variables = variables_of(site, donor).unwrap_or_default();
    let is_missing = |uses: &&Uses<'_>| {
        let is_usable = |own| uses.iter().all(|&it| site.may_use_as(own, it));
        !site.can_see(uses[0]) || !site.local(uses[0].text()).is_some_and(is_usable)
    };
    let choices = |uses| {
        let is_new = |it: &Renaming<'_>| variables.iter().all(|uses| uses[0].text() != it.new);
        renamings(site, uses).into_iter().filter(is_new)
    };
    match Vec::from_iter(variables.iter().filter(is_missing))[..] {
        [] => variables.iter().flat_map(choices).map(|it| vec![it]).collect(),
        [only] => choices(only).map(|it| vec![it]).collect(),
        [first, second] => {
            let pairs = choices(first)
                .flat_map(|one| choices(second).map(move |other| vec![one.clone(), other]));
            pairs.filter(|pair| pair[0].new != pair[1].new).collect()
        }
        _ => Vec::new(),
    }
}

/// The variables that a statement takes from outside. `None` if it may use one where no term shows it,
/// or calls the function of the site.
fn variables_of<'a>(site: &'a Site<'_>, donor: &Statement) -> Option<Vec<Uses<'a>>> {
    let terms = site.file_terms.within(donor.span.clone());
    let mut variables: Vec<Uses<'_>> = Vec::new();
    for term in terms.clone() {
        let would_recurse = term.form == Form::Call && site.is_inside(term.name());
        if would_recurse
            || term.form == Form::Other
            || term.form == Form::Text && term.parts.is_empty() && term.text().contains('{')
        {
            return None;
        }
        let is_outer =
            |it: usize| !donor.span.contains(&site.file_terms.variables[it].visible.start);
        match variables.iter_mut().find(|uses| uses[0].text() == term.text()) {
            _ if !term.variable.is_some_and(is_outer) || matches!(term.text(), "self" | "cls") => {}
            Some(uses) => uses.push(term),
            None => variables.push(vec![term]),
        }
    }
    let source = site.slice(donor.span.clone()).as_bytes();
    let is_shown = |name: &str| {
        let written = text::words(source).filter(|word| *word == name.as_bytes());
        written.count() == terms.clone().filter(|term| term.name() == name).count()
    };
    variables.iter().all(|uses| is_shown(uses[0].text())).then_some(variables)
}

/// The variables in scope that could best stand for one of a donor's.
fn renamings<'a>(site: &'a Site<'_>, uses: &Uses<'a>) -> Vec<Renaming<'a>> {
    let (old, is_only_receiver) = (uses[0], uses.iter().all(|term| term.role == Use::Receiver));
    let renaming = |(value, variable): (&'a Value, usize)| {
        let is_lent = is_only_receiver && value.ty.referent() != value.ty.name;
        let fit = site.type_likeness(&old.ty, &value.ty);
        let suits = fit > 0.1
            && value.name != old.text()
            && (is_lent || !site.facts.moves(&value.ty))
            && uses.iter().all(|&term| site.may_use_as(variable, term));
        suits.then(|| {
            let features = value.features.clone().with("fit", fit);
            let features = features.with("names alike", name_likeness(old.text(), &value.name));
            Renaming { old: uses.clone(), new: &value.name, features }
        })
    };
    let variables = site.values().iter().filter_map(|value| Some((value, value.variable?)));
    site.best(variables.take(8).filter_map(renaming).collect(), MAX_RENAMINGS, |it| {
        (it.new, &it.features)
    })
}

/// Calls that the file makes for their effect, made on what the site and the one before it work with.
fn redirected_calls(site: &Site<'_>, gaps: &[Position], out: &mut Proposals<'_>) {
    let own =
        site.terms().chain(site.statement.previous.into_iter().flat_map(|it| site.terms_of(it)));
    let is_at_hand = |value: &&Value| {
        matches!(value.form, Form::Name | Form::Member)
            && own.clone().any(|it| it.text() == value.phrase.text)
    };
    let at_hand = site.values().iter().filter(is_at_hand).take(6);
    let values = Vec::from_iter(at_hand.filter(|value| !site.facts.moves(&value.ty)));
    let mut seen = Set::default();
    let dropped = site.terms_within(CALL_REACH).filter(|it| it.role == Use::Dropped);
    for call in dropped.filter(|it| it.form == Form::Call) {
        let mut parts = call.parts().filter(|&part| !site.is_namespace(part));
        let (Some(old), None) = (parts.next(), parts.next()) else { continue };
        let before = site.slice(call.span.start..old.span.start).trim_end();
        let after = site.slice(old.span.end..call.span.end).trim_start();
        if !can_redirect(site, call, old) || !seen.insert((before, after, old.ty.name.clone())) {
            continue;
        }
        for value in values.iter().filter(|_| !site.facts.moves(&old.ty)) {
            let fit = site.type_likeness(&old.ty, &value.ty);
            let features = Features::of("donor", "call on a value at hand")
                .with("fit", fit)
                .with("names alike", name_likeness(old.name(), &value.name))
                .with("distance", site.distance(call.span.start));
            let code = site.simple(&format!("{before}{}{after}", value.phrase.text));
            let is_worth_trying = fit > 0.1 && code.as_bytes() != site.program.text(site.id);
            for &position in gaps.iter().filter(|_| is_worth_trying) {
                out.add(features.clone(), [Change::put(code.clone(), position, site.id)]);
            }
        }
    }
}

/// Whether a call is a statement that could be copied to the site, with another value for one part.
fn can_redirect(site: &Site<'_>, call: TermRef<'_>, part: TermRef<'_>) -> bool {
    let statement =
        site.file.outline.statements.binary_search_by_key(&call.span.start, |it| it.span.start);
    !part.form.is_literal()
        && !(site.facts.is_macro)(call)
        && !call.text().contains(['\n', UNREADABLE])
        && !site.is_inside(call.name())
        && site.catalogue.declaration_of(call).is_none_or(|it| !it.is_restricted)
        && statement
            .is_ok_and(|index| fits_but_for(site, index, part.subterms().map(TermRef::name)))
        && site.can_call(call)
}
