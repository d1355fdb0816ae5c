//! The paper's operators, on whole statements.

use super::proposals::{Proposals, operator};
use crate::edit::Change;
use crate::model::Features;
use crate::program::{Donor, Position};
use crate::site::Site;
use crate::syntax::{Kind, Statement};

/// How many later statements a statement may be swapped with.
const SWAP_DISTANCE: usize = 8;

operator! {
    /// Removes a statement.
    Delete("delete", delete)
}

fn delete(site: &Site<'_>, out: &mut Proposals<'_>) {
    let Statement { next, text_hash, descendants, .. } = *site.statement;
    // Deleting either of two equal neighbours gives the same text.
    let is_doubled = next.is_some_and(|next| site.statement_at(next).text_hash == text_hash);
    if !is_doubled && site.program.is_removable(site.id) {
        out.add(Features::of("inner statements", descendants), [Change::Delete(site.id)]);
    }
}

operator! {
    /// Copies a [donor](crate::Program::donors) next to a statement.
    Insert("insert", insert)
}

fn insert(site: &Site<'_>, out: &mut Proposals<'_>) {
    let statement = site.statement;
    let has_no_gaps = |it: &Statement| it.pinned || it.kind == Kind::Placeholder;
    if has_no_gaps(statement) || site.file.is_later_branch(statement) {
        return;
    }
    let [previous, next] =
        [statement.previous, statement.next].map(|it| Some(site.statement_at(it?)));
    let before = previous.is_none_or(|it| it.kind != Kind::Jump).then_some(Position::Before);
    // Any other gap after a statement is the gap before the next.
    let after =
        (next.is_none_or(has_no_gaps) && statement.kind != Kind::Jump).then_some(Position::After);
    for position in before.into_iter().chain(after) {
        let (above, below) = if position == Position::Before {
            (previous, Some(statement))
        } else {
            (Some(statement), None)
        };
        for donor in donors(site, position) {
            let copy = site.program.statement(donor.statement);
            let is_copy_of = |it: &Statement| it.text_hash == copy.text_hash;
            let leaves_dead_code = copy.kind == Kind::Jump && below.is_some();
            // The gap after the statement gives the same text, and replacing it does the same.
            if below.is_some_and(is_copy_of) || leaves_dead_code && statement.kind == Kind::Jump {
                continue;
            }
            let home = &site.program.file(donor.statement).outline.statements;
            let is_same = |own: Option<&Statement>, theirs: Option<usize>| {
                own.zip(theirs).is_some_and(|(own, theirs)| own.text_hash == home[theirs].text_hash)
            };
            let features = donor_features(site, &donor)
                .with("doubles its neighbour", above.is_some_and(is_copy_of))
                .with("leaves dead code", leaves_dead_code)
                .with(
                    "has the same neighbour",
                    is_same(above, copy.previous) || is_same(below, copy.next),
                );
            out.add(features, [Change::put(donor.code, position, site.id)]);
        }
    }
}

operator! {
    /// Puts a [donor](crate::Program::donors) in a statement's place.
    Replace("replace", replace)
}

fn replace(site: &Site<'_>, out: &mut Proposals<'_>) {
    let (statement, is_last_result) = (site.statement, site.program.is_last_result(site.id));
    if statement.essential || statement.pinned || statement.kind == Kind::Branch {
        return;
    }
    for donor in donors(site, Position::Instead) {
        let copy = site.program.statement(donor.statement);
        let are_jumps = copy.kind == Kind::Jump && statement.kind == Kind::Jump;
        if copy.text_hash != statement.text_hash
            && (are_jumps || copy.flow.leaves || !is_last_result)
        {
            let features = donor_features(site, &donor)
                .with("same kind", copy.kind == statement.kind)
                .with("leaves dead code", copy.kind == Kind::Jump && statement.next.is_some())
                .with("inner statements", statement.descendants);
            out.add(features, [Change::Replace(site.id, donor.code)]);
        }
    }
}

fn donors(site: &Site<'_>, position: Position) -> Vec<Donor> {
    let mut donors = site.program.donors(site.id, position);
    donors.retain(|donor| !site.may_skip_declaration(donor.code.as_bytes()));
    donors
}

fn donor_features(site: &Site<'_>, donor: &Donor) -> Features {
    let (own, copy) = (site.statement, site.program.statement(donor.statement));
    let shared = (own.words & copy.words).count_ones();
    let features = Features::of("donor kind", copy.kind).with(
        "shared words",
        f64::from(shared) / f64::from((own.words | copy.words).count_ones().max(1)),
    );
    if site.program.file(donor.statement).number != site.file.number {
        // The model is fitted to single files, so another counts as a distant part of this one.
        return features.with("same function", false).with("distance", usize::MAX);
    }
    features
        .with("same function", copy.scope == own.scope)
        .with("distance", site.distance(copy.span.start))
}

operator! {
    /// Makes a statement trade places with one shortly after it in the same function.
    Swap("swap", swap)
}

fn swap(site: &Site<'_>, out: &mut Proposals<'_>) {
    let (program, first) = (site.program, site.statement);
    let after = site.index + first.descendants + 1;
    let replace = |old, new| {
        let code = program.fits(new, old, Position::Instead).then(|| program.code(new))?;
        Some(Change::Replace(old, code?))
    };
    let later = site.file.outline.statements[after..].iter().take(SWAP_DISTANCE).enumerate();
    for (distance, second) in later {
        let other = site.file.id(after + distance);
        if second.scope == first.scope
            && second.text_hash != first.text_hash
            && let Some(changes) = replace(site.id, other).zip(replace(other, site.id))
        {
            let features = Features::of("statements passed", distance)
                .with("is next", first.next == Some(after + distance))
                .with("same block", first.block == second.block)
                .with("moves a jump", (first.kind == Kind::Jump) != (second.kind == Kind::Jump))
                .with("inner statements", first.descendants + second.descendants);
            out.add(features, <[_; 2]>::from(changes));
        }
    }
}
