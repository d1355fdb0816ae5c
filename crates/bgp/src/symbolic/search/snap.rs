//! Giving constants simple values where that costs nothing.

use super::fit::Fitter;
use super::length::{SIMPLE_DIGITS, round, simple_digits};
use super::member::{Member, constants};
use super::rows::Rows;
use crate::symbolic::interval::Interval;
use crate::symbolic::simplify::{self, Term};

/// A formula that leaves less than this share of the variance unexplained is taken to be exact.
pub(super) const EXACT: f64 = 1e-18;

/// All of a formula's simple constants together may lengthen the description of its errors by this
/// much, which is less than chance explains.
const ALLOWANCE_NATS: f64 = 1.0;

/// Fits the constants that are not simple, and gives the result if its error is at most `limit`.
fn refit(
    mut terms: Vec<Term>,
    limit: f64,
    fitter: &mut Fitter,
    rows: &Rows,
) -> Option<(Vec<Term>, f64)> {
    fitter.is_held = |value| simple_digits(value).is_some();
    let error = fitter.fit(&mut terms, 2, rows);
    fitter.is_held = |_| false;
    (error <= limit).then(|| (simplify::terms(&simplify::assemble(&terms)), error))
}

fn limit(member: &Member, nats: f64, rows: &Rows) -> f64 {
    (member.error * rows.spread * (2.0 * nats / rows.count() as f64).exp()).max(rows.floor)
}

/// Snaps, all at once, the constants of an exact formula that are very nearly simple.
pub(super) fn if_exact(
    member: Member,
    fitter: &mut Fitter,
    rows: &Rows,
    ranges: &[Interval],
) -> Member {
    if member.error > EXACT {
        return member;
    }
    let mut terms = member.terms.clone();
    for value in terms.iter_mut().flat_map(constants) {
        let simple = round(*value, SIMPLE_DIGITS);
        *value = if (simple - *value).abs() < 1e-7 * value.abs() { simple } else { *value };
    }
    match refit(terms, limit(&member, ALLOWANCE_NATS, rows), fitter, rows) {
        Some((terms, error)) => Member::new(terms, error, rows, ranges),
        None => member,
    }
}

/// Tries each constant at one digit, then two, then three, with the others fitted again, for as long
/// as there is time. The rest then lose the digits that make no difference.
pub(super) fn thoroughly(
    mut member: Member,
    fitter: &mut Fitter,
    rows: &Rows,
    ranges: &[Interval],
    has_time: impl Fn() -> bool,
) -> Member {
    let allowed = limit(&member, ALLOWANCE_NATS, rows);
    let mut adopt = |member: &mut Member, terms, limit| {
        let snapped = refit(terms, limit, fitter, rows)
            .map(|(terms, error)| Member::new(terms, error, rows, ranges));
        if let Some(snapped) = snapped
            .filter(|new| new.size <= member.size && new.length < member.length + ALLOWANCE_NATS)
        {
            *member = snapped;
        }
    };
    for digits in 1..=SIMPLE_DIGITS {
        for index in (0..).take_while(|_| has_time()) {
            let mut terms = member.terms.clone();
            let Some(value) = terms.iter_mut().flat_map(constants).nth(index) else { break };
            if simple_digits(*value).is_none() {
                *value = round(*value, digits);
                adopt(&mut member, terms, allowed);
            }
        }
    }
    shortened(member, fitter, rows, ranges)
}

/// Without the digits that make no difference.
pub(super) fn shortened(
    member: Member,
    fitter: &mut Fitter,
    rows: &Rows,
    ranges: &[Interval],
) -> Member {
    let allowed = limit(&member, 0.01 * ALLOWANCE_NATS, rows);
    fitter.is_held = |_| true;
    let shortened = (SIMPLE_DIGITS + 1..f64::DIGITS as i32).find_map(|digits| {
        let mut terms = member.terms.clone();
        terms.iter_mut().flat_map(constants).for_each(|value| *value = round(*value, digits));
        let error = fitter.solve(&mut terms, rows);
        (error <= allowed).then(|| Member::new(terms, error, rows, ranges))
    });
    fitter.is_held = |_| false;
    shortened.filter(|new| new.length < member.length + ALLOWANCE_NATS).unwrap_or(member)
}
