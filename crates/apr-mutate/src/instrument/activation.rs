//! Running a patch on an instrumented program, with no build.

use super::{Instrumented, State};
use crate::edit::{Edit, Patch};
use crate::language::Language;
use crate::program::Program;
use crate::runtime::{Reload, board};
use crate::syntax::SourceFile;

/// What makes an instrumented program behave as if a patch were applied. The default is no patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activation {
    /// Files to write over those of [`Instrumented::files`]. They need no build.
    pub files: Vec<SourceFile>,
    /// The same changes, for a process that is already running. `None` if it must start afresh,
    /// because an edit lies outside any function.
    pub reloads: Option<Vec<Reload>>,
    choices: Vec<(usize, u16)>,
}

impl Default for Activation {
    fn default() -> Self {
        Self { files: Vec::new(), reloads: Some(Vec::new()), choices: Vec::new() }
    }
}

impl Activation {
    /// Prepares a whole board for one run: clears the last trace, and sets the switches and the limit.
    /// A process that begins more than `iteration_limit` iterations ends with status 99; in Java,
    /// each further iteration throws an `Error` instead.
    pub fn write(&self, board: &mut [u8], iteration_limit: Option<u64>) {
        board::write(board, iteration_limit, &self.choices);
    }
}

impl Instrumented {
    /// How to run a patch on this build of `program`. `None` if that takes a rebuild: an edit needs a
    /// switch and has none, or two edits are variants of one switch.
    pub fn activate(&self, program: &Program, patch: &Patch) -> Option<Activation> {
        let mut activation = Activation::default();
        for edit in patch.edits().iter().filter(|edit| program.needs_switch(edit)) {
            activation.choices.extend(self.choices.get(&edit.id())?);
        }
        activation.choices.sort_unstable();
        if activation.choices.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return None;
        }
        let files = program.changes_by_file(patch.edits()).ok()?.into_iter();
        for (file, changes) in files.filter(|(file, _)| !program.language_of(*file).has_switches())
        {
            let (bytes, reloads) = match &self.states.get(file.number)?.1 {
                State::Reloaded(language, lines) => {
                    language.patch(file, &self.board, &changes, lines)
                }
                _ => (program.edited(file, &changes), None),
            };
            activation.files.push(SourceFile::new(&file.source.path, bytes));
            let both = activation.reloads.zip(reloads);
            activation.reloads = both.map(|(all, more)| all.into_iter().chain(more).collect());
        }
        Some(activation)
    }
}

impl Program {
    /// Whether an edit must be among the switches of an [`Instrumented`] to run without a rebuild:
    /// false if it changes only statements, of files whose language [has none](crate::Language::has_switches).
    pub fn needs_switch(&self, edit: &Edit) -> bool {
        edit.is_outside()
            || edit.statements().any(|id| self.contains(id) && self.language(id).has_switches())
    }
}
