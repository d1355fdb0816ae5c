//! Comparing many edits with the original in a single run.

use super::Instrumented;
use crate::edit::{Change, Edit, EditId, Patch};
use crate::language::Mechanism;
use crate::program::{Position, Program};
use crate::runtime::board::SLOTS;
use crate::syntax::{Code, StatementId};

/// A longer text takes more time to compare than to run.
const LONGEST_TEXT: usize = 600;

/// One run that shows, of each of some edits, whether it would act just as the original does. Such an
/// edit needs no run of its own.
///
/// No edit is run: its values are worked out beside the original's, and only where that can have no
/// side effect. See [`Program::side_by_side`].
#[derive(Clone, Debug)]
pub struct SideBySide {
    patch: Patch,
    /// In the order of their slots on the board.
    edits: Vec<EditId>,
}

impl SideBySide {
    /// What to run. It behaves as the original, and works only in an [`Instrumented`] program.
    pub fn patch(&self) -> &Patch {
        &self.patch
    }

    /// Each edit whose place was reached in the test that left this board, and whether the edit
    /// would have acted as the original did every time.
    pub fn read<'a>(
        &'a self,
        image: &Instrumented,
        board: &'a [u8],
    ) -> impl Iterator<Item = (EditId, bool)> + use<'a> {
        // Traced macros write to the first slots too.
        let slots = self.edits.iter().zip(image.board.slots(board)).skip(image.traced_macros.len());
        slots.filter_map(|(edit, is_alike)| Some((*edit, is_alike?)))
    }
}

/// An edit of one statement: where its new code would run, and the code without and with it.
struct Variant {
    edit: EditId,
    place: (StatementId, bool),
    texts: [Vec<u8>; 2],
}

impl Program {
    /// The runs that compare as many of `edits` as can be: those that make one short change in a
    /// function, in a language that needs no build. Elsewhere, compiling the comparison would cost
    /// about as much as it saves.
    pub fn side_by_side<'e>(&self, edits: impl IntoIterator<Item = &'e Edit>) -> Vec<SideBySide> {
        let edits = edits.into_iter().filter(|it| it.belongs_to(self) && !self.needs_switch(it));
        let mut variants = Vec::from_iter(edits.filter_map(|edit| self.variant(edit)));
        variants.sort_by_key(|variant| variant.place);
        variants.chunks(SLOTS).map(|variants| self.run_of(variants)).collect()
    }

    fn variant(&self, edit: &Edit) -> Option<Variant> {
        let mut changes = edit.changes();
        let change = changes.next().filter(|_| changes.next().is_none())?;
        let (id, text) = (change.statement(), self.text(change.statement()));
        let (file, statement) = (self.file(id), self.statement(id));
        file.outline.function_of(statement)?;
        let first_child = file.outline.children(file.index(id)).next();
        let head =
            &text[..first_child.map_or(text.len(), |it| it.span.start - statement.span.start)];
        match change {
            Change::InsertBefore(..) | Change::InsertAfter(..) => {}
            Change::Replace(..) if first_child.is_none() => {}
            Change::Rewrite(_, part, _) if part.end <= head.len() => {}
            _ => return None,
        }
        let (old, new) = change.texts(head);
        let texts = [old.to_vec(), new.into_owned()];
        let is_short = |text: &Vec<u8>| text.len() <= LONGEST_TEXT && text.is_ascii();
        let place = (id, matches!(change, Change::InsertAfter(..)));
        texts.iter().all(is_short).then(|| Variant { edit: edit.id(), place, texts })
    }

    fn run_of(&self, variants: &[Variant]) -> SideBySide {
        let mut run = SideBySide { patch: Patch::default(), edits: Vec::new() };
        for variants in variants.chunk_by(|a, b| a.place == b.place) {
            let (id, is_after) = variants[0].place;
            let Mechanism::Reloads(language) = self.definition(id).mechanism else { continue };
            let texts = Vec::from_iter(variants.iter().map(|it| &it.texts));
            let code = Code::parse(self.language(id), language.observer(run.edits.len(), &texts));
            let position = if is_after { Position::After } else { Position::Before };
            let observer = code
                .and_then(|it| Edit::new(self, "observe", 1.0, [Change::put(it, position, id)]));
            if observer.is_ok_and(|observer| run.patch.push(observer).is_ok()) {
                run.edits.extend(variants.iter().map(|it| it.edit));
            }
        }
        run
    }
}
