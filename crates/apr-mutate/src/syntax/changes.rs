//! What a patch does to one file, statement by statement.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{BlockForm, Code, Order, Outline, Splices, splice::splice};

/// All that a patch does at one statement.
#[derive(Clone, Default)]
pub(crate) struct StatementChanges<'a> {
    pub before: Option<&'a Code>,
    pub after: Option<&'a Code>,
    pub removed: bool,
    /// The method that the statement opens is deleted. An instrumented file runs `before` instead.
    pub deletes_method: bool,
    /// What takes the removed statement's place.
    pub replacement: Option<&'a Code>,
    /// By offset in the file.
    pub rewrites: Vec<(Range<usize>, &'a [u8])>,
    /// Likewise, for text that is in no statement. That of definitions goes with the first.
    pub outside: Vec<(Range<usize>, &'a [u8])>,
}

impl StatementChanges<'_> {
    pub fn is_deleted(&self) -> bool {
        self.removed && self.replacement.is_none()
    }

    pub fn inserts(&self) -> bool {
        self.before.is_some() || self.after.is_some()
    }

    pub fn add_outside(&self, splices: &mut Splices) {
        for (range, text) in &self.outside {
            splices.replace_as(range.clone(), Order::Between, *text);
        }
    }

    pub fn add_rewrites(&self, splices: &mut Splices) {
        for (range, text) in &self.rewrites {
            splices.replace(range.clone(), *text);
        }
    }

    /// A part of the source, with the rewrites that lie in it.
    pub fn rewritten(&self, source: &[u8], part: &Range<usize>) -> Vec<u8> {
        let mut splices = Splices::default();
        for (range, text) in self.rewrites.iter().filter(|(range, _)| part.contains(&range.start)) {
            splices.replace(range.clone(), *text);
        }
        splice(source, part.clone(), splices.sorted())
    }
}

/// The changes of one file, by statement index.
pub(crate) type FileChanges<'a> = BTreeMap<usize, StatementChanges<'a>>;

/// The last statement of each block that needs a member and that the changes leave with none.
pub(crate) fn last_of_emptied_blocks(outline: &Outline, changes: &FileChanges<'_>) -> Vec<usize> {
    let mut blocks: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
    for (&index, _) in changes.iter().filter(|(_, change)| change.is_deleted() && !change.inserts())
    {
        let (deleted, last) = blocks.entry(outline.statements[index].block).or_default();
        (*deleted, *last) = (*deleted + 1, index);
    }
    blocks.retain(|&block, (deleted, _)| {
        outline.blocks[block].form == BlockForm::NeedsMember
            && *deleted == outline.blocks[block].members
    });
    blocks.into_values().map(|(_, last)| last).collect()
}
