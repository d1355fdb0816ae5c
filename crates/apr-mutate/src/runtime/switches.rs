//! The switches of one file: the places at which a run chooses between the original and variants.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::syntax::{Digest, ParsedFile};

/// A language that numbers its variants' lines itself starts here, past any real line.
pub(crate) const FIRST_VIRTUAL_LINE: usize = 20_000_000;
/// The variants of one file take fewer lines than this.
pub(crate) const MAX_VARIANT_LINES: usize = 1_000_000;

/// Where at a statement a switch sits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Before,
    Instead,
    /// In place of the statement's expression with this index.
    Expression(usize),
    After,
    /// In place of the file's switchable definition with this index. It counts as at the first statement.
    Definition(usize),
}

#[derive(Debug)]
pub(crate) struct Switch {
    /// Where on the board its choice is. Zero chooses the original, and `n` the `n`th variant.
    pub offset: usize,
    pub function: Option<usize>,
    /// The text of the statement that its variants replace, or nothing.
    pub replaced: Vec<u8>,
    /// The statements after this one, to the end of its block.
    pub followers: Range<usize>,
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
pub(crate) struct Variant {
    /// The id of its edit.
    pub edit: u64,
    pub text: Vec<u8>,
    /// It lets control reach code, or pass it by, in a way that the original does not.
    pub changes_flow: bool,
    /// It is the only change of its edit.
    pub is_alone: bool,
    /// The lines at which a compiler reports it.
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

/// The switches of one file. It has a fixed share of the board, so no other file affects its text.
#[derive(Debug)]
pub(crate) struct FileSwitches {
    pub by_place: BTreeMap<(usize, Place), Switch>,
    pub functions: Vec<FunctionLines>,
    /// The number of its first switch on the board.
    pub first_switch: usize,
    /// A digest of the switches in the files that this one includes.
    pub included: u64,
    /// The tracepoints in its macros, each with its offset.
    pub in_macros: Vec<(usize, String)>,
    /// The types that the compiler has told, by question.
    pub types: Arc<BTreeMap<String, String>>,
    /// The text that stays as it is written: sorted, and with no overlaps.
    bare: Vec<Range<usize>>,
}

impl FileSwitches {
    /// `is_bare` says of a function's index whether it must stay as it is written.
    pub fn new(file: ParsedFile<'_>, first_switch: usize, is_bare: impl Fn(usize) -> bool) -> Self {
        let mut bare: Vec<Range<usize>> = Vec::new();
        let mut functions = Vec::new();
        for (index, function) in file.outline.functions.iter().enumerate() {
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
        let (by_place, in_macros, types) = Default::default();
        Self { by_place, functions, first_switch, included: 0, in_macros, types, bare }
    }

    /// A hash of the switches and of what is bare. Zero if there is neither.
    pub fn digest(&self) -> u64 {
        let variants = self.by_place.values().flat_map(|switch| &switch.variants);
        let parts = variants.map(|variant| variant.edit);
        let parts = parts.chain(self.bare.iter().map(|span| span.start as u64));
        let parts = parts.chain(self.by_place.values().map(|switch| switch.offset as u64));
        parts.fold(0, |sum, part| Digest::default().number(sum).number(part).value())
    }

    /// Whether an offset lies outside the bare functions.
    pub fn may_change(&self, offset: usize) -> bool {
        let before = &self.bare[..self.bare.partition_point(|span| span.start <= offset)];
        before.last().is_none_or(|span| span.end <= offset)
    }
}
