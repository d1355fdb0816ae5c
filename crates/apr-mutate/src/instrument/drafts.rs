//! Asking a project's own checker of types about many edits in one run.
//!
//! An image cannot do that where types follow the flow of control, since a switch changes that flow.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::blame::best_namesake;
use crate::edit::{Edit, EditId};
use crate::language::Definition;
use crate::language::compile_error::{CompileError, ErrorKind, without_colours};
use crate::program::Program;
use crate::syntax::{Draftable, FileChanges, Order, ParsedFile, Set, SourceFile, Splices, text};

/// The largest piece of this size around an edit is copied, or else the smallest up to the next size.
const USUAL_BYTES: usize = 1500;
const MOST_BYTES: usize = 10_000;

/// Files that hold, beside their own code, a *draft* of each edit: an edited copy of its function
/// that never runs. Each file also has one error, which shows whether anything checks its types.
///
/// What an edit does to the types of other functions is not found.
#[derive(Debug, Default)]
pub struct Drafts {
    files: Vec<SourceFile>,
    layouts: Vec<Layout>,
}

#[derive(Debug)]
struct Layout {
    read_errors: fn(&str) -> Vec<CompileError>,
    /// By their first lines.
    copies: Vec<Copy>,
    line_of_error: usize,
}

#[derive(Debug)]
struct Copy {
    lines: Range<usize>,
    /// Which of the file's pieces it is of.
    piece: usize,
    /// With none it is unedited, and shows which errors come from being a copy.
    edit: Option<EditId>,
}

/// The text of a copy.
struct Draft {
    edit: Option<EditId>,
    text: Vec<u8>,
    /// The edit takes away the last use of a name from outside the copy.
    leaves_unused: bool,
}

/// What a checker of types said of some [`Drafts`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeErrors {
    /// The edits that it refuses, each with its message.
    pub invalid: BTreeMap<EditId, String>,
    /// The files that it got to the end of.
    pub checked: BTreeSet<PathBuf>,
}

impl Drafts {
    /// Drafts those of `edits` that are in a language whose images have no types checked.
    pub fn new(program: &Program, edits: &[Edit]) -> Self {
        let mut by_file = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for edit in edits {
            let files = program.changes_by_file(std::slice::from_ref(edit)).unwrap_or_default();
            for (file, changes) in files.iter().filter(|it| !it.0.outline.draftable.is_empty()) {
                for (piece, draft) in drafts_in(program, *file, edit, changes) {
                    by_file.entry(file.number).or_default().entry(piece).or_default().push(draft);
                }
            }
        }
        let mut drafts = Self::default();
        for (number, pieces) in by_file {
            let file = program.file_at(number);
            drafts.add_file(file, program.language_of(file), pieces);
        }
        drafts
    }

    fn add_file(
        &mut self,
        file: ParsedFile<'_>,
        language: &Definition,
        pieces: BTreeMap<usize, Vec<Draft>>,
    ) {
        let (source, mut splices, mut marked) =
            (&file.source.bytes, Splices::default(), Vec::new());
        for (piece, drafts) in pieces {
            let Draftable { code, at, head, tail, unused } = &file.outline.draftable[piece];
            let unedited =
                Draft { edit: None, text: source[code.clone()].into(), leaves_unused: false };
            for Draft { edit, text, leaves_unused } in [unedited].into_iter().chain(drafts) {
                // The original still uses that name, so something else is left unused instead.
                let head = [if leaves_unused { *unused } else { "" }, head].concat();
                let head = head.replace("@N@", &marked.len().to_string());
                let copy = [b"\n", head.as_bytes(), &text, tail.as_bytes(), b"\n"].concat();
                marked.push((
                    splices.mark(*at, Order::Between),
                    text::count_newlines(&copy),
                    piece,
                    edit,
                ));
                splices.insert(*at, Order::Between, copy);
            }
        }
        let lines = splices.lines(source);
        let copy = |(mark, count, piece, edit): (usize, usize, _, _)| Copy {
            lines: lines[mark] + 1..lines[mark] + count,
            piece,
            edit,
        };
        let mut copies = Vec::from_iter(marked.into_iter().map(copy));
        copies.sort_by_key(|copy| copy.lines.start);
        let text =
            [&splices.apply(source)[..], b"\n", language.facts.ill_typed.as_bytes()].concat();
        self.layouts.push(Layout {
            read_errors: language.read_errors,
            copies,
            line_of_error: text::count_lines(&text),
        });
        self.files.push(SourceFile::new(&file.source.path, text));
    }

    /// The files to write over the originals.
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// Reads all that was printed when the files were built or tested.
    pub fn read(&self, output: &[u8]) -> TypeErrors {
        let (output, mut found) =
            (without_colours(&String::from_utf8_lossy(output)), TypeErrors::default());
        let errors =
            self.layouts.first().map_or(Vec::new(), |layout| (layout.read_errors)(&output));
        let paths = Vec::from_iter(self.files.iter().map(|file| -> &Path { &file.path }));
        let (mut of_copying, mut of_edits) = (BTreeSet::new(), Vec::new());
        for error in errors.iter().filter(|error| error.kind == ErrorKind::Invalid) {
            let Some(at) = &error.at else { continue };
            // The names that a message quotes differ from copy to copy.
            let kind = error.message.split('\'').next();
            let Some(file) = best_namesake(paths.iter().copied(), &at.path) else { continue };
            let Layout { copies, line_of_error, .. } = &self.layouts[file];
            found.checked.extend((at.line == *line_of_error).then(|| paths[file].into()));
            let started = &copies[..copies.partition_point(|copy| copy.lines.start <= at.line)];
            match started.last().filter(|copy| copy.lines.contains(&at.line)) {
                Some(Copy { piece, edit: Some(edit), .. }) => {
                    of_edits.push(((file, piece, kind), *edit, error))
                }
                Some(Copy { piece, .. }) => drop(of_copying.insert((file, piece, kind))),
                None => {}
            }
        }
        for (_, edit, error) in of_edits.into_iter().filter(|(key, ..)| !of_copying.contains(key)) {
            found.invalid.entry(edit).or_insert_with(|| error.message.clone());
        }
        found
    }
}

/// One draft if a piece holds all of an edit's changes to a file, and else one for each piece that it changes.
fn drafts_in(
    program: &Program,
    file: ParsedFile<'_>,
    edit: &Edit,
    changes: &FileChanges<'_>,
) -> Vec<(usize, Draft)> {
    let draft = |changes: &FileChanges<'_>| draft(program, file, edit, changes);
    if let Some(whole) = draft(changes) {
        return vec![whole];
    }
    let mut by_piece = BTreeMap::<_, FileChanges<'_>>::new();
    for (&index, change) in changes {
        let mut alone = FileChanges::from([(index, change.clone())]);
        let Some((piece, _)) = draft(&alone) else { return Vec::new() };
        by_piece.entry(piece).or_default().append(&mut alone);
    }
    by_piece.values().filter_map(draft).collect()
}

/// The piece of a file that holds all of some changes, and its text with them made.
fn draft(
    program: &Program,
    file: ParsedFile<'_>,
    edit: &Edit,
    changes: &FileChanges<'_>,
) -> Option<(usize, Draft)> {
    let (source, pieces) = (&file.source.bytes, &file.outline.draftable);
    let edited = program.edited(file, changes);
    let (head, tail) =
        (text::shared(source, &edited), text::shared(source.iter().rev(), edited.iter().rev()));
    let new_text = |code: &Range<usize>| {
        let rest = source.len() - code.end;
        let holds_all = code.start <= head && rest <= tail && code.len() <= MOST_BYTES;
        edited.get(code.start..edited.len().checked_sub(rest)?).filter(|_| holds_all)
    };
    let mut around =
        pieces.iter().enumerate().filter_map(|(index, it)| Some((index, new_text(&it.code)?)));
    let usual = around.clone().find(|(index, _)| pieces[*index].code.len() <= USUAL_BYTES);
    let (index, text) = usual.or_else(|| around.next_back())?;
    let old = Set::from_iter(text::words(&source[pieces[index].code.clone()]));
    let is_left = |name: &[u8]| {
        old.contains(name)
            && text::words(text).all(|it| it != name)
            && text::words(&edited).filter(|it| *it == name).count() == 1
    };
    let leaves_unused =
        file.outline.private_names.iter().any(|name| is_left(&source[name.clone()]));
    Some((index, Draft { edit: Some(edit.id()), text: text.into(), leaves_unused }))
}
