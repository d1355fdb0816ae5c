//! The edits that turn one run of statements into another.
//!
//! Each function gives `None` if its statements cannot be edited in its way. The caller then
//! replaces more at once.

use std::ops::Range;

use super::frame::is_in_string;
use super::functions::{Run, likeness, words};
use super::regions::{Region, regions};
use super::{Grain, Versions};
use crate::edit::{Change, Edit};
use crate::language::Language;
use crate::syntax::{Code, Digest, Kind, ParsedFile, Shape, Statement, text};

/// Statements that are at least so alike count as two versions of one.
const ALIKE: f64 = 0.5;
/// How far ahead the other version of a statement is sought.
const LOOK_AHEAD: usize = 64;
/// With more changes than this, a statement has been written anew, and they are one edit.
const MOST_PARTS: usize = 3;

/// The most lost statements that are also put back in part, and the share of its prior that an
/// addition has.
const MOST_ADDITIONS: usize = 6;
const ADDITION: f64 = 0.5;

type Edits = Option<Vec<Edit>>;

impl Versions<'_> {
    pub(super) fn block(&self, old: &[usize], new: &[usize]) -> Edits {
        let gaps = regions(&identities(self.old, old), &identities(self.new, new));
        if self.grain == Grain::Fine {
            gaps.iter().for_each(|(from, to)| self.offer_additions(old, from, &new[to.clone()]));
        }
        let edit_gap = |(from, to): &Region| {
            let at_once = || self.replace(&old[from.clone()], &new[to.clone()]);
            self.gap(old, new, (from.clone(), to.clone())).or_else(at_once)
        };
        let edits = gaps.iter().map(edit_gap).collect::<Option<Vec<_>>>().map(|it| it.concat());
        if edits.as_ref().is_some_and(|edits| self.suit_grain(edits)) {
            return edits;
        }
        // A new variable can be behind a switch together with all that may use it.
        let first = gaps.first()?.0.start.min(old.len() - 1).min(new.len() - 1);
        self.replace(&old[first..], &new[first..])
            .filter(|it| edits.is_none() || self.suit_grain(it))
            .or(edits)
    }

    /// Puts each stretch of the `lost` statements on each side of a part of the run `old`.
    fn offer_additions(&self, old: &[usize], part: &Range<usize>, lost: &[usize]) {
        let shortest = if lost.len() <= MOST_ADDITIONS { 1 } else { lost.len() };
        let stretches = (shortest..=lost.len()).flat_map(|length| lost.windows(length));
        let gaps = if part.is_empty() { &[part.start][..] } else { &[part.start, part.end] };
        let additions = stretches.flat_map(|run| {
            let gaps = gaps.iter().filter(move |&&gap| gap == old.len() || !self.leaves(run));
            gaps.filter_map(move |&gap| self.exchange(old, gap..gap, run)).flatten()
        });
        self.alternatives.borrow_mut().extend(additions.map(|edit| edit.discounted(ADDITION)));
    }

    /// Whether the edits can have switches, if that is wanted.
    fn suit_grain(&self, edits: &[Edit]) -> bool {
        let can_switch = |change: &Change| {
            let removes = matches!(change, Change::Replace(..) | Change::Delete(_));
            change.code().is_none_or(|code| code.shape().self_contained)
                && !(removes && self.program.statement(change.statement()).essential)
        };
        !self.wants_switches() || edits.iter().flat_map(Edit::changes).all(can_switch)
    }

    pub(super) fn wants_switches(&self) -> bool {
        self.grain == Grain::Switchable && self.language.has_switches()
    }

    /// Pairs the statements of a region that are alike, and exchanges those between the pairs.
    fn gap(&self, old: &[usize], new: &[usize], (mut from, mut to): Region) -> Edits {
        let kind = |file: ParsedFile, index: usize| file.outline.statements[index].kind;
        let is_one_each = from.len() == 1 && to.len() == 1;
        let mut edits = Vec::new();
        for at in from.clone() {
            let own = words(self.old, &old[at..=at]);
            let scores = to
                .clone()
                .take(LOOK_AHEAD)
                .filter(|it| kind(self.new, new[*it]) == kind(self.old, old[at]))
                .map(|it| (it, likeness(own, words(self.new, &new[it..=it]))));
            let best = scores.min_by(|a, b| b.1.total_cmp(&a.1));
            if let Some((other, _)) = best.filter(|(_, score)| *score >= ALIKE || is_one_each) {
                edits.extend(self.exchange(old, from.start..at, &new[to.start..other])?);
                edits.extend(self.statement(old[at], new[other])?);
                (from.start, to.start) = (at + 1, other + 1);
            }
        }
        edits.extend(self.exchange(old, from, &new[to])?);
        Some(edits)
    }

    /// Puts `added` in place of a part of the run `old`. Either may be empty.
    fn exchange(&self, old: &[usize], part: Range<usize>, added: &[usize]) -> Edits {
        let id = |at: usize| old.get(at).map(|&index| self.old.id(index));
        let flow = old[part.clone()].last().map(|&last| self.old.outline.statements[last].flow);
        let is_needed =
            flow.is_some_and(|it| it.is_value || it.leaves || self.grain == Grain::Switchable);
        // Old statements that stayed behind new code which leaves would be dead.
        let leaves = !part.is_empty() && self.leaves(added);
        if (is_needed || leaves) && !added.is_empty() {
            return self.replace(&old[part], added);
        }
        let mut changes = Vec::from_iter(part.clone().filter_map(id).map(Change::Delete));
        if let Some(&first) = added.first() {
            let (code, next) = (self.code(added), id(part.start));
            // A label or a definition may lie between the old statements, so the side matters.
            let follows = part.is_empty() && self.new.outline.statements[first].previous.is_some();
            changes.push(match part.start.checked_sub(1).and_then(id) {
                Some(previous) if follows || next.is_none() => Change::InsertAfter(previous, code),
                _ => Change::InsertBefore(next?, code),
            });
        }
        changes.into_iter().map(|change| self.edit([change])).collect()
    }

    /// Whether control never passes the end of a run of new statements.
    fn leaves(&self, run: &[usize]) -> bool {
        let last = run.last().map(|&index| &self.new.outline.statements[index]);
        last.is_some_and(|it| it.flow.leaves || it.kind == Kind::Jump)
    }

    /// One edit. The new code goes where the last old statement was, which may be a block's value.
    fn replace(&self, old: &[usize], new: &[usize]) -> Edits {
        let ((last, others), _) = old.split_last().zip(new.first())?;
        let deletions = others.iter().map(|&index| Change::Delete(self.old.id(index)));
        Some(vec![
            self.edit(deletions.chain([Change::Replace(self.old.id(*last), self.code(new))]))?,
        ])
    }

    fn statement(&self, old: usize, new: usize) -> Edits {
        let own = &self.old.outline.statements[old];
        // A switch around a whole statement cannot change the type of an expression.
        let is_best_replaced =
            self.grain == Grain::Switchable && own.descendants == 0 && !own.essential;
        let replaced = || self.replace(&[old], &[new]);
        if is_best_replaced && let Some(edits) = replaced().filter(|it| self.suit_grain(it)) {
            return Some(edits);
        }
        match self.inside(old, new) {
            Some(edits) if self.suit_grain(&edits) => Some(edits),
            edits => replaced().or(edits),
        }
    }

    /// Edits the statement's own text and its blocks one by one, if the two have the same form.
    fn inside(&self, old: usize, new: usize) -> Edits {
        let (before, after) = (Form::of(self.old, old), Form::of(self.new, new));
        let between = |form: &Form, file: ParsedFile| {
            let texts = form.between.iter().map(|it| self.code_in(&file.source.bytes[it.clone()]));
            Vec::from_iter(texts.map(|it| it.trim_ascii().to_vec()).filter(|it| !it.is_empty()))
        };
        let has_string =
            |form: &Form, file| form.own.iter().any(|it| is_in_string(file, it.clone()));
        let is_same_form = before.statement.kind == after.statement.kind
            && before.blocks.len() == after.blocks.len()
            && between(&before, self.old) == between(&after, self.new)
            // The tokens of a long string do not show its spacing.
            && !(before.blocks.is_empty() && (has_string(&before, self.old) || has_string(&after, self.new)));
        let texts = before.own.iter().cloned().zip(after.own.iter().cloned());
        let rewrites = texts.map(|texts| self.rewrites(old, after.statement, texts));
        let Some(rewrites) = is_same_form.then(|| rewrites.collect::<Option<Vec<_>>>()).flatten()
        else {
            self.offer_inner_edits(&before.blocks, &after.blocks);
            return None;
        };
        let rewrites = rewrites.concat();
        let blocks = before.blocks.iter().zip(&after.blocks).map(|(old, new)| self.block(old, new));
        let mut edits = blocks.collect::<Option<Vec<_>>>()?.concat();
        // The variant of an expression holds the old text of the statements inside it.
        let wraps_blocks = before
            .statement
            .expressions
            .iter()
            .any(|it| !self.old.within(&(it.span.start + 1..it.span.end)).is_empty());
        if self.wants_switches() && wraps_blocks && !rewrites.is_empty() && !edits.is_empty() {
            return None;
        }
        let is_one = self.grain == Grain::Switchable || rewrites.len() > MOST_PARTS;
        for changes in rewrites.chunks(if is_one { usize::MAX } else { 1 }) {
            edits.push(self.edit(changes.to_vec())?);
        }
        Some(edits)
    }

    /// A statement that has to be replaced whole may still hold a small change that matters.
    fn offer_inner_edits(&self, old: &[Run], new: &[Run]) {
        for run in old.iter().filter(|_| self.grain == Grain::Fine) {
            let own = words(self.old, run);
            let scores =
                new.iter().take(LOOK_AHEAD).map(|it| (it, likeness(own, words(self.new, it))));
            let best =
                scores.filter(|(_, score)| *score >= ALIKE).min_by(|a, b| b.1.total_cmp(&a.1));
            let edits = best.and_then(|(other, _)| self.block(run, other));
            self.alternatives.borrow_mut().extend(edits.into_iter().flatten());
        }
    }

    /// A run of new statements, which is not empty.
    fn code(&self, run: &[usize]) -> Code {
        let (source, statements) = (&self.new.source.bytes, &self.new.outline.statements);
        let last = &statements[run[run.len() - 1]];
        let span = statements[run[0]].span.start..last.span.end;
        // What the last statements of a block declare, nothing after them can see.
        let [open, close]: [&[u8]; 2] =
            if last.next.is_none() { [b"if (x) {\n", b"\n}"] } else { [b"", b""] };
        let parsed = || Code::parse(self.language, [open, &source[span.clone()], close].concat());
        let self_contained = !self.language.has_switches()
            || run.iter().all(|&index| statements[index].needs.is_some())
            || parsed().is_ok_and(|code| code.shape().self_contained);
        let simple = run.len() == 1 && last.kind != Kind::Compound;
        let shape = Shape { simple, self_contained, ..Shape::of(last) };
        Code::cut(self.language.name, source, self.new.outline, span, shape)
    }
}

/// A statement, taken apart.
struct Form<'a> {
    statement: &'a Statement,
    blocks: Vec<Run>,
    /// Its text before, between and after those.
    own: Vec<Range<usize>>,
    /// The text between the statements of each block.
    between: Vec<Range<usize>>,
}

impl<'a> Form<'a> {
    fn of(file: ParsedFile<'a>, index: usize) -> Self {
        let (statement, span) =
            (&file.outline.statements[index], |it: usize| &file.outline.statements[it].span);
        let blocks = file.blocks_of(index);
        let starts = [statement.span.start]
            .into_iter()
            .chain(blocks.iter().map(|it| span(it[it.len() - 1]).end));
        let ends = blocks.iter().map(|it| span(it[0]).start).chain([statement.span.end]);
        let own = starts.zip(ends).map(|(start, end)| start..end.max(start)).collect();
        let pairs = blocks.iter().flat_map(|it| it.windows(2));
        let between =
            pairs.map(|it| span(it[0]).end..span(it[1]).start.max(span(it[0]).end)).collect();
        Self { statement, blocks, own, between }
    }
}

/// Equal for statements with the same text, however far each is indented.
fn identities(file: ParsedFile<'_>, run: &[usize]) -> Vec<u64> {
    let identity = |&index: &usize| {
        let (source, span) = (&file.source.bytes, file.outline.statements[index].span.clone());
        let indent = text::indent_at(source, span.start);
        let lines = source[span].split(|&byte| byte == b'\n');
        lines
            .map(|it| it.strip_prefix(indent).unwrap_or(it))
            .fold(Digest::default(), Digest::bytes)
            .value()
    };
    run.iter().map(identity).collect()
}
