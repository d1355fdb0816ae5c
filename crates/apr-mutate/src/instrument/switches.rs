//! Giving a batch of edits their switches, for languages that must be compiled.

use std::collections::BTreeMap;
use std::ops::Range;

use super::board::Board;
use super::complaint::Complaint;
use crate::apply::{Site, Sites};
use crate::hash::{Digest, Map};
use crate::outline::{Counter, Role, Statement};
use crate::program::Unit;
use crate::{Code, Edit, EditId, text};

const MAX_SWITCHES_IN_FILE: usize = 4096;
/// The variants of one file take fewer lines than this.
pub(crate) const MAX_VARIANT_LINES: usize = 1_000_000;
/// What choosing a variant adds to its size, in bytes of source.
const VARIANT_OVERHEAD: usize = 28;

/// A language that compiles edits in and chooses among them at run time.
pub(crate) trait Switching: Sync {
    /// The code that counts one iteration in this file.
    fn count(&self, unit: Unit<'_>, counter: Counter) -> String;

    /// How many bytes of source a function may grow to with its variants.
    fn max_function_bytes(&self) -> usize {
        1 << 20
    }

    /// The instrumented text. It also notes in `switches` the lines that the compiler will report.
    fn instrument(&self, unit: Unit<'_>, board: &Board, switches: &mut FileSwitches) -> Vec<u8>;

    /// The errors in a build's output, which has no colours.
    fn complaints(&self, output: &str) -> Vec<Complaint>;
}

/// Where at a statement a switch sits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Before,
    Instead,
    /// In place of the statement's expression with this index.
    Expression(usize),
    After,
}

#[derive(Debug)]
pub(crate) struct Switch {
    /// Where on the board its choice is. Zero chooses the original, and `n` the `n`th variant.
    pub offset: usize,
    pub function: Option<usize>,
    /// The statement that its variants run instead of, if they do.
    pub replaced: Vec<u8>,
    /// The statements after this one, to the end of its block.
    pub followers: Range<usize>,
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
pub(crate) struct Variant {
    pub edit: EditId,
    pub text: Vec<u8>,
    /// It lets control reach code, or pass it by, in a way that the original does not.
    pub diverts: bool,
    /// Its edit has no other.
    pub is_alone: bool,
    pub lines: Range<usize>,
}

/// What blame needs to know of a function.
#[derive(Debug)]
pub(crate) struct FunctionLines {
    pub name: String,
    /// Its first line in the original.
    pub line: usize,
    /// Its lines in the instrumented text.
    pub lines: Range<usize>,
    pub is_bare: bool,
    pub is_const: bool,
}

/// Why an edit gets no switch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// It would not mean the same behind one.
    Unswitchable,
    /// This build has no more room.
    Full,
}

/// A variant that has no number yet.
pub(crate) struct Planned {
    at: (usize, Place),
    variant: Variant,
}

/// The switches of one file. It has a fixed share of the board, so no other file affects its text.
#[derive(Debug)]
pub(crate) struct FileSwitches {
    pub by_place: BTreeMap<(usize, Place), Switch>,
    pub functions: Vec<FunctionLines>,
    pub first_switch: usize,
    /// A digest of the switches in the files that this one includes.
    pub included: u64,
    capacity: usize,
    /// The text that stays as it is written: sorted, and with no overlaps.
    bare: Vec<Range<usize>>,
    lines_used: usize,
    bytes_used: Map<Option<usize>, usize>,
}

impl FileSwitches {
    /// How many switches the board has room for in this file.
    pub fn capacity(unit: Unit<'_>) -> usize {
        let places =
            unit.outline.statements.iter().map(|statement| 3 + statement.expressions.len());
        places.sum::<usize>().min(MAX_SWITCHES_IN_FILE)
    }

    /// `is_bare` says of a function's index whether it must stay as it is written.
    pub fn new(unit: Unit<'_>, first_switch: usize, is_bare: impl Fn(usize) -> bool) -> Self {
        let mut bare: Vec<Range<usize>> = Vec::new();
        let mut functions = Vec::new();
        for (index, function) in unit.outline.functions.iter().enumerate() {
            let is_inside = bare.last().is_some_and(|outer| function.span.start < outer.end);
            let is_bare = is_inside || function.runs_in_compiler || is_bare(index);
            if is_bare && !is_inside {
                bare.push(function.span.clone());
            }
            functions.push(FunctionLines {
                name: function.name.clone(),
                line: function.lines.start,
                lines: function.lines.clone(),
                is_bare,
                is_const: function.is_const,
            });
        }
        Self {
            by_place: BTreeMap::new(),
            functions,
            first_switch,
            included: 0,
            capacity: Self::capacity(unit),
            bare,
            lines_used: 0,
            bytes_used: Map::default(),
        }
    }

    /// Changes with the switches, and with what is bare. Zero if there is neither.
    pub fn digest(&self) -> u64 {
        let variants = self.by_place.values().flat_map(|switch| &switch.variants);
        let parts = variants.map(|variant| variant.edit.as_u64());
        let parts = parts.chain(self.bare.iter().map(|span| span.start as u64));
        let parts = parts.chain(self.by_place.values().map(|switch| switch.offset as u64));
        parts.fold(0, |sum, part| Digest::default().number(sum).number(part).value())
    }

    pub fn may_change(&self, offset: usize) -> bool {
        let before = &self.bare[..self.bare.partition_point(|span| span.start <= offset)];
        before.last().is_none_or(|span| span.end <= offset)
    }

    /// The statements that get a probe, with their indices.
    pub fn probed<'a>(&self, unit: Unit<'a>) -> impl Iterator<Item = (usize, &'a Statement)> {
        let statements = unit.outline.statements.iter().enumerate();
        statements.filter(|(_, statement)| self.may_change(statement.span.start))
    }

    /// The variants for one edit's sites in this file.
    pub fn plan(
        &self,
        language: &dyn Switching,
        unit: Unit<'_>,
        edit: &Edit,
        sites: &Sites<'_>,
    ) -> Result<Vec<Planned>, Refusal> {
        let (mut planned, is_alone) = (Vec::new(), edit.changes().count() == 1);
        let mut bytes: Map<Option<usize>, usize> = Map::default();
        for (&index, site) in sites {
            let statement = &unit.outline.statements[index];
            let found = variants(language, unit, statement, site)
                .filter(|_| self.may_change(statement.span.start));
            for (place, text, diverts) in found.ok_or(Refusal::Unswitchable)? {
                *bytes.entry(unit.outline.function_of(statement)).or_default() += size(&text);
                let variant = Variant { edit: edit.id(), text, diverts, is_alone, lines: 0..0 };
                planned.push(Planned { at: (index, place), variant });
            }
        }
        for (function, added) in bytes {
            let own = function.map_or(0, |index| unit.outline.functions[index].span.len());
            // A long function may still be within the compiler's limit, which blame finds out.
            let room = language.max_function_bytes();
            let room = room.saturating_sub(own).max(room / 16);
            match self.bytes_used.get(&function) {
                None if added > room => return Err(Refusal::Unswitchable),
                Some(used) if used + added > room => return Err(Refusal::Full),
                _ => {}
            }
        }
        let existing = || planned.iter().filter_map(|new| self.by_place.get(&new.at));
        let lines: usize = planned.iter().map(|new| text::count_lines(&new.variant.text)).sum();
        let fits = self.by_place.len() + planned.len() - existing().count() <= self.capacity
            && existing().all(|switch| switch.variants.len() < usize::from(u16::MAX))
            && self.lines_used + lines < MAX_VARIANT_LINES;
        if fits { Ok(planned) } else { Err(Refusal::Full) }
    }

    /// Adds a variant, and returns the board offset and the value that choose it.
    pub fn add(&mut self, unit: Unit<'_>, board: &Board, planned: Planned) -> (usize, u16) {
        let Planned { at: (index, place), variant } = planned;
        let statement = &unit.outline.statements[index];
        let function = unit.outline.function_of(statement);
        self.lines_used += text::count_lines(&variant.text);
        *self.bytes_used.entry(function).or_default() += size(&variant.text);

        let offset = board.switch_offset(self.first_switch + self.by_place.len());
        let switch = self.by_place.entry((index, place)).or_insert_with(|| {
            let replaced = if place == Place::Instead { statement.span.clone() } else { 0..0 };
            Switch {
                offset,
                function,
                replaced: unit.file.bytes[replaced].to_vec(),
                followers: unit.outline.followers(index),
                variants: Vec::new(),
            }
        });
        switch.variants.push(variant);
        (switch.offset, switch.variants.len() as u16)
    }
}

fn size(variant: &[u8]) -> usize {
    variant.len() + VARIANT_OVERHEAD
}

/// The texts that together do what one edit does at a statement, and whether each diverts control.
fn variants(
    language: &dyn Switching,
    unit: Unit<'_>,
    statement: &Statement,
    site: &Site<'_>,
) -> Option<Vec<(Place, Vec<u8>, bool)>> {
    let count = |out: &mut Vec<u8>, counter| out.extend(language.count(unit, counter).bytes());
    let render = |code: &Code, is_value: bool| {
        let text = code.render(b"", b"\n", Some(&count));
        code.shape().self_contained.then(|| [&text[..], code.terminator(is_value)].concat())
    };
    let skips = |text: &[u8]| text::words(text).any(|word| text::is_one_of(word, "break continue"));

    let mut variants = Vec::new();
    for (place, code) in [(Place::Before, site.before), (Place::After, site.after)] {
        if let Some(code) = code {
            variants.push((place, render(code, false)?, skips(code.as_bytes())));
        }
    }
    if site.removed {
        if statement.essential {
            return None;
        }
        let is_value = statement.flow.is_value;
        let text = site.replacement.map_or(Some(Vec::new()), |code| render(code, is_value))?;
        let leaves = site.replacement.is_some_and(|code| code.shape().leaves);
        let diverts = statement.flow.leaves && !leaves || skips(&text);
        variants.push((Place::Instead, text, diverts));
    }

    let mut placed = 0;
    for (number, expression) in statement.expressions.iter().enumerate() {
        let span = &expression.span;
        let is_inside = |part: &&Range<usize>| span.start <= part.start && part.end <= span.end;
        let count = site.rewrites.iter().map(|(range, _)| range).filter(is_inside).count();
        if count > 0 {
            let place = match expression.role {
                Role::Statement => Place::Instead,
                _ => Place::Expression(number),
            };
            variants.push((place, site.rewritten(&unit.file.bytes, span), false));
            placed += count;
        }
    }
    (placed == site.rewrites.len()).then_some(variants)
}
