//! Giving a batch of edits their switches, for languages that must be compiled.

use std::collections::BTreeMap;

use super::board::Board;
use crate::apply::{Site, Sites};
use crate::program::Unit;
use crate::{EditId, text};

/// Variants are numbered as lines from here up, so that a compiler's errors point at them.
const FIRST_VARIANT_LINE: usize = 20_000_000;
/// Each file has a band of line numbers, to tell files with the same name apart.
const LINES_IN_BAND: usize = 1_000_000;
const BANDS: usize = 2000;
const MAX_SWITCHES_IN_FILE: usize = 4096;

/// A language that compiles edits in and chooses among them at run time.
pub(crate) trait Switching: Sync {
    /// The variants that together do what one edit does at a statement, or `None` if they cannot.
    fn variants(
        &self,
        unit: Unit<'_>,
        statement: usize,
        site: &Site<'_>,
    ) -> Option<Vec<(Place, Vec<u8>)>>;

    fn instrument(&self, unit: Unit<'_>, board: &Board, switches: &FileSwitches) -> Vec<u8>;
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
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
pub(crate) struct Variant {
    pub edit: EditId,
    pub text: Vec<u8>,
    /// The line number that its first line is given.
    pub line: usize,
}

impl Variant {
    pub fn has_line(&self, line: usize) -> bool {
        self.line <= line && line < self.line + lines_taken(&self.text)
    }
}

/// A variant that has no number yet.
pub(crate) struct Planned {
    at: (usize, Place),
    text: Vec<u8>,
}

/// The switches of one file. It has a fixed share of the board, so no other file affects its text.
#[derive(Debug)]
pub(crate) struct FileSwitches {
    pub by_place: BTreeMap<(usize, Place), Switch>,
    first_switch: usize,
    capacity: usize,
    next_line: usize,
    line_limit: usize,
}

impl FileSwitches {
    /// How many switches the board has room for in this file.
    pub fn capacity(unit: Unit<'_>) -> usize {
        let places =
            unit.outline.statements.iter().map(|statement| 3 + statement.expressions.len());
        places.sum::<usize>().min(MAX_SWITCHES_IN_FILE)
    }

    pub fn new(unit: Unit<'_>, first_switch: usize, capacity: usize) -> Self {
        let next_line = FIRST_VARIANT_LINE + unit.number % BANDS * LINES_IN_BAND;
        Self {
            by_place: BTreeMap::new(),
            first_switch,
            capacity,
            next_line,
            line_limit: next_line + LINES_IN_BAND,
        }
    }

    /// The variants for one edit's sites in this file, if each has a switched form and all fit.
    pub fn plan(
        &self,
        language: &dyn Switching,
        unit: Unit<'_>,
        sites: &Sites<'_>,
    ) -> Option<Vec<Planned>> {
        let mut planned = Vec::new();
        for (&statement, site) in sites {
            let variants = language.variants(unit, statement, site)?;
            planned.extend(
                variants.into_iter().map(|(place, text)| Planned { at: (statement, place), text }),
            );
        }
        let existing = || planned.iter().filter_map(|variant| self.by_place.get(&variant.at));
        let lines: usize = planned.iter().map(|variant| lines_taken(&variant.text)).sum();
        let fits = self.by_place.len() + planned.len() - existing().count() <= self.capacity
            && existing().all(|switch| switch.variants.len() < usize::from(u16::MAX))
            && self.next_line + lines <= self.line_limit;
        fits.then_some(planned)
    }

    /// Adds a variant, and returns the board offset and the value that choose it.
    pub fn add(
        &mut self,
        board: &Board,
        edit: EditId,
        Planned { at, text }: Planned,
    ) -> (usize, u16) {
        let offset = board.switch_offset(self.first_switch + self.by_place.len());
        let switch = self.by_place.entry(at).or_insert(Switch { offset, variants: Vec::new() });
        let line = self.next_line;
        self.next_line += lines_taken(&text);
        switch.variants.push(Variant { edit, text, line });
        (switch.offset, switch.variants.len() as u16)
    }

    pub fn variants(&self) -> impl Iterator<Item = &Variant> {
        self.by_place.values().flat_map(|switch| &switch.variants)
    }
}

fn lines_taken(variant: &[u8]) -> usize {
    text::count_newlines(variant) + 1
}
