//! One parsed file, and the ids of its statements.

use std::ops::Range;

use super::{BlockForm, Kind, Outline, SourceFile, Statement};

/// A statement of one [`Program`](crate::Program). Ids count from zero, in order of path and then of position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct StatementId(u32);

impl StatementId {
    /// Its position in [`Program::statements`](crate::Program::statements).
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn new(index: usize) -> Self {
        Self(index as u32)
    }
}

/// A view of one file that has statements.
#[derive(Clone, Copy)]
pub(crate) struct ParsedFile<'a> {
    /// Its position among the parsed files of its program.
    pub number: usize,
    pub source: &'a SourceFile,
    pub outline: &'a Outline,
    /// The program-wide index of its first statement.
    pub first: usize,
}

impl<'a> ParsedFile<'a> {
    /// Whether a statement is an `elif`, or the `if` of an `else if`. Code beside it would break the chain.
    pub fn is_later_branch(&self, statement: &Statement) -> bool {
        let follows_else = match &self.outline.blocks[statement.block].form {
            BlockForm::Braceless(header) => self.source.bytes[header.clone()] == *b"else",
            _ => false,
        };
        statement.kind == Kind::Branch || statement.kind == Kind::Compound && follows_else
    }

    pub fn id(&self, index: usize) -> StatementId {
        StatementId::new(self.first + index)
    }

    pub fn index(&self, id: StatementId) -> usize {
        id.index() - self.first
    }

    pub fn ids(self) -> impl Iterator<Item = StatementId> {
        (0..self.outline.statements.len()).map(move |index| self.id(index))
    }

    /// The indices of the statements that start in a span.
    pub fn within(&self, span: &Range<usize>) -> Range<usize> {
        let index = |at| self.outline.statements.partition_point(|it| it.span.start < at);
        index(span.start)..index(span.end)
    }

    /// The statements among these indices that lie in no other of them, by block.
    pub fn runs(&self, indices: Range<usize>) -> Vec<Vec<usize>> {
        let statements = &self.outline.statements;
        let within = |index: usize| (index < indices.end).then_some(index);
        let next = |&index: &usize| within(index + statements[index].descendants + 1);
        let outermost = Vec::from_iter(std::iter::successors(within(indices.start), next));
        let runs = outermost.chunk_by(|&a, &b| statements[a].block == statements[b].block);
        runs.map(Vec::from).collect()
    }

    /// The statements directly inside the one at `outer`, by block.
    pub fn blocks_of(&self, outer: usize) -> Vec<Vec<usize>> {
        self.runs(outer + 1..outer + 1 + self.outline.statements[outer].descendants)
    }

    /// The index of the last statement that starts before an offset, or else of the first.
    pub fn last_before(&self, at: usize) -> usize {
        self.within(&(0..at)).end.saturating_sub(1)
    }

    /// The text of a statement, up to the first statement inside it.
    pub fn head(&self, index: usize) -> &'a [u8] {
        let span = &self.outline.statements[index].span;
        let end = self.outline.children(index).next().map_or(span.end, |child| child.span.start);
        &self.source.bytes[span.start..end]
    }
}
