//! Turning a patch into new bytes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Change, Edit, Patch};
use crate::error::Error;
use crate::program::Program;
use crate::syntax::{FileChanges, ParsedFile, SourceFile, text};

impl Program {
    /// The files that a patch changes, with their new contents. Every byte outside the edits stays.
    ///
    /// # Errors
    /// [`Error::WrongProgram`] if an edit was made for another program.
    pub fn apply(&self, patch: &Patch) -> Result<Vec<SourceFile>, Error> {
        let changed = self.changed_files(patch)?.into_iter();
        Ok(changed.map(|(old, bytes)| SourceFile { path: old.path.clone(), bytes }).collect())
    }

    /// Each file that a patch changes, with its new contents.
    pub(super) fn changed_files(
        &self,
        patch: &Patch,
    ) -> Result<Vec<(&SourceFile, Vec<u8>)>, Error> {
        let files = self.changes_by_file(patch.edits())?.into_iter();
        let edited = files.map(|(file, changes)| (file.source, self.edited(file, &changes)));
        Ok(edited.filter(|(old, new)| old.bytes != *new).collect())
    }

    /// Sorts the changes of edits that do not conflict by file and statement.
    pub(crate) fn changes_by_file<'e>(
        &self,
        edits: &'e [Edit],
    ) -> Result<Vec<(ParsedFile<'_>, FileChanges<'e>)>, Error> {
        if !edits.iter().all(|edit| edit.belongs_to(self)) {
            return Err(Error::WrongProgram);
        }
        let mut files: BTreeMap<usize, FileChanges<'e>> = BTreeMap::new();
        for change in edits.iter().flat_map(Edit::changes) {
            let (id, code) = (change.statement(), change.code());
            // To the statements of its file, a definition is text outside them.
            let (file, index) = match self.file(id) {
                own if self.is_definition(id) => (self.statements_of(own).unwrap_or(own), 0),
                own => (own, own.index(id)),
            };
            let at = files.entry(file.number).or_default().entry(index).or_default();
            match change {
                Change::InsertBefore(..) => at.before = code,
                Change::InsertAfter(..) => at.after = code,
                Change::Replace(..) | Change::Delete(_) => {
                    (at.removed, at.replacement) = (true, code)
                }
                Change::DeleteMethod(..) => (at.deletes_method, at.before) = (true, code),
                Change::Outside(_, part, text) => at.outside.push((part.clone(), text)),
                Change::Rewrite(_, part, text) => {
                    let start = self.span(id).start;
                    let list =
                        if self.is_definition(id) { &mut at.outside } else { &mut at.rewrites };
                    list.push((start + part.start..start + part.end, text));
                }
            }
        }
        Ok(files.into_iter().map(|(number, changes)| (self.file_at(number), changes)).collect())
    }

    pub(crate) fn edited(&self, file: ParsedFile<'_>, changes: &FileChanges<'_>) -> Vec<u8> {
        let (methods, mut others): (FileChanges<'_>, FileChanges<'_>) =
            changes.clone().into_iter().partition(|(_, it)| it.deletes_method);
        others.retain(|_, it| it.inserts() || it.removed || !it.rewrites.is_empty());
        let source = text::ended(&file.source.bytes);
        let mut splices = (self.language_of(file).lay_out)(&source, file.outline, &others);
        for method in methods.keys().filter_map(|&index| file.outline.method_opened_by(index)) {
            splices.replace(lines_of_method(&source, &method.span), "");
        }
        changes.values().for_each(|change| change.add_outside(&mut splices));
        let finish = self.language_of(file).facts.finish;
        let mut edited = finish(&source, file.outline, splices.apply(&source));
        // A file that had no final line end gets none.
        if !file.source.bytes.ends_with(b"\n") && edited.pop_if(|byte| *byte == b'\n').is_some() {
            edited.pop_if(|byte| *byte == b'\r');
        }
        edited
    }
}

/// A method with the comments and the blank line above it, if it has its lines to itself.
fn lines_of_method(source: &[u8], method: &Range<usize>) -> Range<usize> {
    let end = text::next_line(source, method.end);
    if !text::starts_line(source, method.start) || !text::is_blank(&source[method.end..end]) {
        return method.clone();
    }
    let mut start = text::line_start(source, method.start);
    let above = source[..start].trim_ascii_end();
    if above.ends_with(b"*/")
        && let Some(open) = above.windows(2).rposition(|pair| pair == b"/*")
        && text::starts_line(source, open)
    {
        start = text::line_start(source, open);
    }
    let previous = text::line_start(source, start.saturating_sub(1));
    if text::is_blank(&source[previous..start]) { previous..end } else { start..end }
}
