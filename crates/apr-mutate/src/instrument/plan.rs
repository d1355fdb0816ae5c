//! Giving edits their switches, in languages that have them.

use std::ops::Range;

use crate::edit::Edit;
use crate::language::{Definition, Switching, Unfit};
use crate::runtime::{Board, FileSwitches, MAX_VARIANT_LINES, Place, Switch, Variant};
use crate::syntax::{Code, FileChanges, Map, ParsedFile, Role, Statement, StatementChanges, text};

const MAX_SWITCHES_IN_FILE: usize = 4096;
/// What choosing a variant adds to its size, in bytes of source.
const VARIANT_OVERHEAD: usize = 28;

/// Why an edit gets no switch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refusal {
    /// It would not mean the same behind one.
    Unswitchable,
    /// It has this error, with or without one.
    Invalid(&'static str),
    /// This build has no more room.
    Full,
}

/// A variant that has no number yet, with its statement's index and its place there.
type Planned = ((usize, Place), Variant);

/// The switches of one file, and how much room they have taken.
pub(super) struct Planner {
    pub definition: &'static Definition,
    pub language: &'static dyn Switching,
    pub switches: FileSwitches,
    capacity: usize,
    lines_used: usize,
    /// For each function, and for the code outside any.
    bytes_used: Map<Option<usize>, usize>,
}

/// How many switches the board has room for in a file.
pub(super) fn capacity(file: ParsedFile<'_>) -> usize {
    let places = file.outline.statements.iter().map(|statement| 3 + statement.expressions.len());
    (places.sum::<usize>() + file.outline.switchable_definitions.len()).min(MAX_SWITCHES_IN_FILE)
}

impl Planner {
    pub fn new(
        definition: &'static Definition,
        language: &'static dyn Switching,
        file: ParsedFile<'_>,
        switches: FileSwitches,
    ) -> Self {
        let (capacity, bytes_used) = (capacity(file), Map::default());
        Self { definition, language, switches, capacity, lines_used: 0, bytes_used }
    }

    /// The variants for one edit's changes to this file.
    pub fn plan(
        &self,
        file: ParsedFile<'_>,
        edit: &Edit,
        changes: &FileChanges<'_>,
    ) -> Result<Vec<Planned>, Refusal> {
        let (edit, is_alone) = (edit.id().as_u64(), edit.changes().count() == 1);
        let (mut planned, mut bytes) = (Vec::new(), Map::<_, usize>::default());
        for (&index, changes) in changes {
            let statement = &file.outline.statements[index];
            let variants = self.variants(file, statement, changes);
            let variants = variants.filter(|_| self.switches.may_change(statement.span.start));
            for (place, text, changes_flow) in variants.ok_or(Refusal::Unswitchable)? {
                let expression = match place {
                    Place::Expression(number) => Some(&statement.expressions[number].span),
                    Place::Definition(number) => Some(&file.outline.switchable_definitions[number]),
                    _ => None,
                };
                self.language.vet(file, statement, expression, &text).map_err(
                    |unfit| match unfit {
                        Unfit::Differs => Refusal::Unswitchable,
                        Unfit::Invalid(error) => Refusal::Invalid(error),
                    },
                )?;
                *bytes.entry(function_at(file, statement, place)).or_default() += size(&text);
                let variant = Variant { edit, text, changes_flow, is_alone, lines: 0..0 };
                planned.push(((index, place), variant));
            }
        }
        for (function, added) in bytes {
            let own = function.map_or(0, |index| file.outline.functions[index].span.len());
            // A function that is long already gets some room too. Blame finds out if it is too much.
            let limit = self.language.max_function_bytes();
            let room = limit.saturating_sub(own).max(limit / 16);
            match self.bytes_used.get(&function) {
                None if added > room => return Err(Refusal::Unswitchable),
                Some(used) if used + added > room => return Err(Refusal::Full),
                _ => {}
            }
        }
        let switches = &self.switches.by_place;
        let existing = || planned.iter().filter_map(|(place, _)| switches.get(place));
        let lines: usize =
            planned.iter().map(|(_, variant)| text::count_lines(&variant.text)).sum();
        let fits = switches.len() + planned.len() - existing().count() <= self.capacity
            && existing().all(|switch| switch.variants.len() < usize::from(u16::MAX))
            && self.lines_used + lines < MAX_VARIANT_LINES;
        if fits { Ok(planned) } else { Err(Refusal::Full) }
    }

    /// Adds a variant, and returns the board offset and the value that choose it.
    pub fn add(&mut self, file: ParsedFile<'_>, board: &Board, planned: Planned) -> (usize, u16) {
        let ((index, place), variant) = planned;
        let statement = &file.outline.statements[index];
        let function = function_at(file, statement, place);
        self.lines_used += text::count_lines(&variant.text);
        *self.bytes_used.entry(function).or_default() += size(&variant.text);

        let offset = board.switch_offset(self.switches.first_switch + self.switches.by_place.len());
        let replaced = if place == Place::Instead { statement.span.clone() } else { 0..0 };
        let switch = self.switches.by_place.entry((index, place)).or_insert_with(|| Switch {
            offset,
            function,
            replaced: file.source.bytes[replaced].to_vec(),
            followers: file.outline.followers(index),
            variants: Vec::new(),
        });
        switch.variants.push(variant);
        (switch.offset, switch.variants.len() as u16)
    }

    /// The texts that together make one edit's changes to a statement, and whether each changes the
    /// flow of control. `None` if they would not mean the same behind switches.
    fn variants(
        &self,
        file: ParsedFile<'_>,
        statement: &Statement,
        changes: &StatementChanges<'_>,
    ) -> Option<Vec<(Place, Vec<u8>, bool)>> {
        let count = |out: &mut Vec<u8>, it| out.extend(self.language.count(file, it).bytes());
        let render = |code: &Code, is_value: bool| {
            let text =
                code.shape().self_contained.then(|| code.render(b"", b"\n", Some(&count)))?;
            Some([&text[..], code.terminator(is_value)].concat())
        };
        let skips = |text: &[u8]| text::words(text).any(|it| text::is_one_of(it, "break continue"));

        let mut variants = Vec::new();
        for (place, code) in [(Place::Before, changes.before), (Place::After, changes.after)] {
            if let Some(code) = code {
                variants.push((place, render(code, false)?, skips(code.as_bytes())));
            }
        }
        if changes.removed {
            let (flow, new) = (statement.flow, changes.replacement);
            let text = new.map_or(Some(Vec::new()), |code| render(code, flow.is_value));
            let text = text.filter(|_| !statement.essential)?;
            let changes_flow =
                flow.leaves && new.is_none_or(|it| !it.shape().leaves) || skips(&text);
            variants.push((Place::Instead, text, changes_flow));
        }
        let mut placed = 0;
        for (number, expression) in statement.expressions.iter().enumerate() {
            let span = &expression.span;
            let count = count_inside(changes, span);
            let is_whole = matches!(expression.role, Role::Statement);
            if count > 0 {
                let place = if is_whole { Place::Instead } else { Place::Expression(number) };
                variants.push((place, changes.rewritten(&file.source.bytes, span), false));
                placed += count;
            }
        }
        let outside = StatementChanges { rewrites: changes.outside.clone(), ..Default::default() };
        for (number, span) in file.outline.switchable_definitions.iter().enumerate() {
            let count = count_inside(&outside, span);
            if count > 0 {
                let text = outside.rewritten(&file.source.bytes, span);
                variants.push((Place::Definition(number), text, false));
                placed += count;
            }
        }
        (placed == changes.rewrites.len() + changes.outside.len()).then_some(variants)
    }
}

fn count_inside(changes: &StatementChanges<'_>, span: &Range<usize>) -> usize {
    changes.rewrites.iter().filter(|(it, _)| span.start <= it.start && it.end <= span.end).count()
}

fn function_at(file: ParsedFile<'_>, statement: &Statement, place: Place) -> Option<usize> {
    file.outline.function_of(statement).filter(|_| !matches!(place, Place::Definition(_)))
}

fn size(variant: &[u8]) -> usize {
    variant.len() + VARIANT_OVERHEAD
}
