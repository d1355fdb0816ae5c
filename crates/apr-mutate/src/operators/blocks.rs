//! Operators that change which block a statement is in, or what a block is.

use std::ops::Range;

use super::proposals::{Proposals, operator};
use crate::edit::{Change, Nature};
use crate::model::Features;
use crate::program::Position::{self, After, Before};
use crate::site::{Form, Site, TermRef, Use};
use crate::syntax::{BlockForm, Code, Kind, Receiver, Shape, Statement, text};

/// How many of its neighbours a statement may be moved past.
const MOVE_DISTANCE: usize = 4;
const MAX_CHAIN_BYTES: usize = 2000;

operator! {
    /// Moves a statement out of its block, into a neighbour's, or past a few of its neighbours. It also
    /// moves a branch of an `if` chain past the next.
    Move("move", moves, branches)
}

fn branches(site: &Site<'_>, out: &mut Proposals<'_>) {
    if site.keyword() != "if" || !site.is_optional() || site.statement.span.len() > MAX_CHAIN_BYTES
    {
        return;
    }
    let mut chain = vec![site.index];
    for index in site.index + 1..=site.index + site.statement.descendants {
        let continues = |parent| parent == site.index || chain.last() == Some(&parent);
        if site.file.is_later_branch(site.statement_at(index))
            && site.parent_of(index).is_some_and(continues)
        {
            chain.push(index);
        }
    }
    // From a branch's condition to the end of its body.
    let part = |&index: &usize| {
        let condition = site.terms_of(index).next().filter(|it| it.role == Use::Condition)?;
        Some(condition.span.start..ends(site, site.blocks_of(index).first()?).1.span.end)
    };
    let whole = site.cut(site.statement.span.clone(), Shape::BLOCK);
    for pair in chain.windows(2).filter(|_| whole.is_plain()) {
        let Some((first, second)) = part(&pair[0]).zip(part(&pair[1])) else { continue };
        let within = |span: &Range<usize>| span.start - site.start()..span.end - site.start();
        let source = |span: &Range<usize>| &site.file.source.bytes[span.clone()];
        let parts = [(within(&first), source(&second)), (within(&second), source(&first))];
        let code = Code::parse(site.language, whole.rewritten(parts).render(b"", b"\n", None));
        out.add(Features::of("way", "branch"), code.map(|it| Change::Replace(site.id, it)));
    }
}

fn moves(site: &Site<'_>, out: &mut Proposals<'_>) {
    let Some(code) = site.movable_code() else { return };
    let (statement, is_jump) = (site.statement, site.statement.kind == Kind::Jump);
    for (index, position, features) in destinations(site) {
        let (other, id) = (site.statement_at(index), site.file.id(index));
        let fits = match position {
            // After a compound statement, only the names still in scope at its end count.
            After if other.descendants > 0 => {
                site.program.fits_at(site.id, id, After, other.span.end)
            }
            _ => site.program.fits(site.id, id, position),
        };
        let leaves_dead_code = position == After && other.kind == Kind::Jump
            || is_jump && (position == Before || other.next.is_some());
        let is_place = other.scope == statement.scope && !site.file.is_later_branch(other);
        if is_place && fits && !leaves_dead_code {
            let insertion = Change::put(code.clone(), position, id);
            out.add(
                features.with("inner statements", statement.descendants),
                [Change::Delete(site.id), insertion],
            );
        }
    }
}

/// The statements beside which the site could go, with the side.
fn destinations(site: &Site<'_>) -> Vec<(usize, Position, Features)> {
    let (Statement { previous, next, .. }, mut places) = (site.statement, Vec::new());
    let way = |name: &'static str, passed: usize| {
        Features::of("way", name).with("statements passed", passed)
    };
    let around = std::iter::successors(site.parent(), |&outer| site.parent_of(outer));
    let around = around.filter(|&outer| !site.file.is_later_branch(site.statement_at(outer)));
    for (level, outer) in around.take(2).enumerate() {
        places.push((outer, After, way("out, down", level + usize::from(next.is_some()))));
        places.push((outer, Before, way("out, up", level + usize::from(previous.is_some()))));
    }
    for (side, neighbour) in [(Before, previous), (After, next)] {
        for block in neighbour.iter().flat_map(|&neighbour| site.blocks_of(neighbour)).take(4) {
            places.push((block[block.len() - 1], After, way("in", usize::from(side == After))));
            places.push((block[0], Before, way("in", usize::from(side == Before))));
        }
        let onward = |&at: &usize| {
            let passed = site.statement_at(at);
            if side == Before { passed.previous } else { passed.next }
        };
        // `Swap` moves it past a single neighbour.
        let passed =
            (1..).zip(std::iter::successors(*neighbour, onward)).take(MOVE_DISTANCE).skip(1);
        places.extend(passed.map(|(distance, at)| (at, side, way("along", distance))));
    }
    places
}

operator! {
    /// Turns an `if` into a `while`, or a `while` or an `elif` into an `if`.
    Repeat("repeat", repeat, unchain)
}

fn unchain(site: &Site<'_>, out: &mut Proposals<'_>) {
    if site.statement.kind == Kind::Branch {
        let keyword = site.start()..site.start() + site.keyword().len();
        out.add(Features::of("change", "unchain"), site.rewrite(&keyword, "if"));
    }
}

fn repeat(site: &Site<'_>, out: &mut Proposals<'_>) {
    let code = site.program.code(site.id).filter(|_| site.is_optional());
    let (Some(code), [body]) = (code, &site.blocks_of(site.index)[..]) else { return };
    let (first, last) = ends(site, body);
    // A `break` or `continue` in the body would then belong to another loop.
    let has_loop_jump = ["break", "continue"].iter().any(|it| text::mentions(code.as_bytes(), it));
    let is_constant =
        site.terms().any(|term| term.role == Use::Condition && term.form.is_literal());
    let has_else =
        text::mentions(site.slice(last.span.end..site.statement.span.end).as_bytes(), "else");
    if has_loop_jump || is_constant || has_else || last.kind == Kind::Jump {
        return;
    }
    // A loop is likely to end only if its body uses a name of its condition.
    let inner = site.file_terms.within(first.span.start..last.span.end);
    let is_shared = |own: TermRef<'_>| {
        own.form == Form::Name && inner.clone().any(|it| it.text() == own.text())
    };
    let new = match site.keyword() {
        "if" => site.facts.loop_keyword,
        keyword if keyword == site.facts.loop_keyword => "if",
        _ => return,
    };
    let text = [new.as_bytes(), &code.render(b"", b"\n", None)[site.keyword().len()..]].concat();
    let features = Features::of("body uses the condition", site.terms().any(is_shared));
    out.add(features, Code::parse(site.language, text).map(|code| Change::Replace(site.id, code)));
}

fn ends<'a>(site: &Site<'a>, block: &[usize]) -> (&'a Statement, &'a Statement) {
    (site.statement_at(block[0]), site.statement_at(block[block.len() - 1]))
}

operator! {
    /// Deletes the `else` of an `if`, keeps just one of its branches, or deletes a method that
    /// overrides another.
    Prune("prune", prune)
}

fn prune(site: &Site<'_>, out: &mut Proposals<'_>) {
    out.add(Features::of("change", "delete the method"), deletion_of_method(site));
    if site.keyword() != "if" || !site.is_optional() || site.statement.needs.is_none() {
        return;
    }
    out.tags.nature = Some(Nature::Removes);
    let (branches, replace) = (site.blocks_of(site.index), |code| Change::Replace(site.id, code));
    let binds_nothing = site.terms().next().is_some_and(|term| term.role == Use::Condition);
    for branch in branches.iter().filter(|_| binds_nothing && branches.len() <= 2) {
        out.add(
            Features::of("change", "keep a branch").with("branches", branches.len()),
            branch_alone(site, branch).map(replace),
        );
    }
    if let [first, second] = &branches[..]
        && !site.file.is_later_branch(site.statement_at(second[0]))
    {
        out.add(
            Features::of("change", "delete the else"),
            without_else(site, ends(site, first).1).map(replace),
        );
    }
}

/// The statements of a whole block, as code that can stand where the block's `if` does.
fn branch_alone(site: &Site<'_>, block: &[usize]) -> Option<Code> {
    let (first, last) = ends(site, block);
    let is_movable =
        |it: &Statement| it.needs.is_some() && !it.flow.is_value && !site.file.is_later_branch(it);
    let is_whole = site.file.outline.blocks[first.block].members == block.len()
        && block.iter().all(|&index| is_movable(site.statement_at(index)));
    let leaves_dead_code = (last.kind == Kind::Jump || last.flow.leaves)
        && (site.statement.next.is_some() || site.statement.flow.must_continue);
    let starts_line =
        block.len() == 1 || text::starts_line(&site.file.source.bytes, first.span.start);
    let shape =
        Shape { simple: block.len() == 1 && first.kind != Kind::Compound, ..Shape::of(last) };
    (is_whole && starts_line && !leaves_dead_code)
        .then(|| site.cut(first.span.start..last.span.end, shape))
}

/// The `if` as far as the end of the branch whose last statement is given.
fn without_else(site: &Site<'_>, last: &Statement) -> Option<Code> {
    let mut rest = site.slice(last.span.end..site.statement.span.end);
    if site.file.outline.blocks[last.block].form == BlockForm::MayBeEmpty {
        rest = rest.trim_start().strip_prefix('}')?;
    }
    let kept = site.start()..site.statement.span.end - rest.len();
    rest.trim_start().starts_with("else").then(|| site.cut(kept, Shape::BLOCK))
}

/// Deletes the method that the site opens, if there is an inherited one to take its place.
fn deletion_of_method(site: &Site<'_>) -> Option<Change> {
    let method = site.routine().filter(|it| it.may_override && it.receiver == Receiver::Shared)?;
    let (name, source) = (&method.name, site.slice(method.span.clone()).as_bytes());
    let calls_super =
        text::contains(source, format!(".{name}(").as_bytes()) && text::mentions(source, "super");
    let mut namesakes = site.catalogue.named(name).filter(|it| it.receiver == Receiver::Shared);
    let is_inherited = calls_super
        || (site.facts.is_always_inherited)(name)
        || !site.facts.has_static_types && namesakes.any(|it| it.owner != method.owner);
    let mut members = site.file_terms.declarations.iter().filter(|it| it.owner == method.owner);
    let is_only_member = members.all(|it| it.span == method.span);
    if !is_inherited || is_only_member || text::mentions(source, "yield") {
        return None;
    }
    let arguments = Vec::from_iter(method.parameters().iter().map(|it| &*it.name)).join(", ");
    let call = site.facts.inherited?.replace('$', &format!("{name}({arguments})"));
    let stand_in = match &*method.type_name {
        "void" => format!("{call}; return"),
        _ => format!("return {call}"),
    };
    Some(Change::DeleteMethod(site.id, site.simple(&stand_in)))
}
