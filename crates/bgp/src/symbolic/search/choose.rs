//! Choosing one formula from the elite, and finishing it.

use super::fit::Fitter;
use super::length::Shape;
use super::member::{Member, shape};
use super::report::Scored;
use super::rows::Source;
use super::snap;
use crate::symbolic::simplify::assemble;

/// The chosen formula, and the front that holds it.
pub(super) fn choose(
    elite: &[Member],
    source: &Source,
    max_size: usize,
    has_time: impl Fn() -> bool,
) -> (Scored, Vec<Scored>) {
    let (training, ranges) = (source.rows(&source.training), &source.ranges);
    let validation = (!source.validation.is_empty()).then(|| source.rows(&source.validation));
    let judging = validation.as_ref().unwrap_or(&training);
    let judge = |member: &Member| {
        let mut judged = Member::judged(member.terms.clone(), judging, ranges)?;
        if validation.is_some() {
            // These rows fitted no constant.
            let shape = Shape { fitted: 0, digits: 0, ..shape(&judged.terms, ranges) };
            judged.length = shape.length(judged.error * judging.spread, judging);
        }
        Some(judged)
    };
    // The search may not have seen every row, and a risky formula may fail on one of the others.
    let holds_on_all_rows = |member: &Member| {
        let is_finite = |scored: Scored| {
            scored
                .expression
                .predict(source.inputs)
                .is_ok_and(|outputs| outputs.iter().all(|output| output.is_finite()))
        };
        !shape(&member.terms, ranges).is_risky || scored(member).is_some_and(is_finite)
    };

    let mut members: Vec<Member> = elite.iter().filter_map(judge).collect();
    members.sort_by(|a, b| a.length.total_cmp(&b.length));
    let chosen = members.iter().find(|member| holds_on_all_rows(member)).unwrap_or(&elite[0]);

    let mut fitter = Fitter::new(&training);
    let steps = if has_time() { 10 } else { 1 };
    let fitted = chosen.clone().refitted(steps, &mut fitter, &training, ranges);
    let finished = fitted.and_then(|fitted| {
        judge(&snap::thoroughly(fitted, &mut fitter, &training, ranges, &has_time))
    });
    let finished = finished.filter(|member| member.size <= max_size && holds_on_all_rows(member));
    let best = finished
        .as_ref()
        .and_then(scored)
        .or_else(|| scored(chosen))
        .expect("members are valid expressions");

    let tidied = |member: &Member| {
        let trained = has_time().then(|| Member::judged(member.terms.clone(), &training, ranges));
        let shorter =
            trained.flatten().map(|it| snap::shortened(it, &mut fitter, &training, ranges));
        scored(shorter.as_ref().and_then(judge).as_ref().unwrap_or(member))
    };
    let others = members.iter().filter_map(tidied).filter(|other| {
        let (size, best_size) = (other.expression.size(), best.expression.size());
        size < best_size && other.error > best.error
            || size > best_size && other.error < best.error - snap::EXACT
    });
    let front = front(others.chain([best.clone()]).collect());
    (best, front)
}

/// Those that are more accurate than every smaller one, by rising size.
pub(super) fn front(mut formulas: Vec<Scored>) -> Vec<Scored> {
    formulas.sort_by_key(|formula| formula.expression.size());
    formulas.dedup_by(|larger, kept| larger.error >= kept.error);
    formulas
}

pub(super) fn scored(member: &Member) -> Option<Scored> {
    Some(Scored { expression: assemble(&member.terms).try_into().ok()?, error: member.error })
}
