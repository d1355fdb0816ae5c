//! A set of edits that do not conflict.

use std::fmt;

use crate::edit::{Edit, EditId};
use crate::syntax::Digest;

/// Two edits that cannot be in one patch. An edit also conflicts with itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("edit {refused} conflicts with edit {present}")]
pub struct Conflict {
    /// The edit that the patch already held.
    pub present: EditId,
    /// The edit that was not added.
    pub refused: EditId,
}

/// Names a set of edits, whatever order they were added in. Displays as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PatchId(u64);

impl PatchId {
    /// The id as a number.
    pub fn as_u64(self) -> u64 {
        self.0
    }
}

impl fmt::Display for PatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Edits of one program, no two of which conflict. The default is the empty patch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Patch {
    edits: Vec<Edit>,
}

impl Patch {
    /// Whether each is a single edit, and its own is [wider](Edit::is_wider_than).
    pub fn is_wider_than(&self, other: &Self) -> bool {
        matches!((self.edits(), other.edits()), ([own], [theirs]) if own.is_wider_than(theirs))
    }

    /// A patch of all these edits.
    ///
    /// # Errors
    /// The first conflict among them.
    pub fn new(edits: impl IntoIterator<Item = Edit>) -> Result<Self, Conflict> {
        let mut patch = Self::default();
        edits.into_iter().try_for_each(|edit| patch.push(edit))?;
        Ok(patch)
    }

    /// Adds an edit.
    ///
    /// # Errors
    /// If it conflicts with one in the patch, which is then unchanged.
    pub fn push(&mut self, edit: Edit) -> Result<(), Conflict> {
        if let Some(present) = self.edits.iter().find(|present| present.conflicts_with(&edit)) {
            return Err(Conflict { present: present.id(), refused: edit.id() });
        }
        self.insert(edit);
        Ok(())
    }

    /// Adds an edit in place of those that it is not [apart from](Edit::is_apart_from).
    pub fn put(&mut self, edit: Edit) {
        self.edits.retain(|own| own.is_apart_from(&edit));
        self.insert(edit);
    }

    /// Whether `edit` is [apart from](Edit::is_apart_from) every edit of the patch. If so,
    /// [`push`](Self::push) takes it, and it shares no switch with them.
    pub fn is_apart_from(&self, edit: &Edit) -> bool {
        self.edits.iter().all(|own| own.is_apart_from(edit))
    }

    fn insert(&mut self, edit: Edit) {
        let rank = |edit: &Edit| (edit.statements().min(), edit.id());
        let at = self.edits.partition_point(|present| rank(present) < rank(&edit));
        self.edits.insert(at, edit);
    }

    /// The edits, in order of position and then of id.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// How many edits it has.
    pub fn len(&self) -> usize {
        self.edits.len()
    }

    /// Whether it has no edit.
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// Whether any of its edits [changes text outside the statements](Edit::is_outside).
    pub fn has_outside_edit(&self) -> bool {
        self.edits.iter().any(Edit::is_outside)
    }

    /// Its stable name.
    pub fn id(&self) -> PatchId {
        let mixed =
            self.edits.iter().map(|edit| Digest::default().number(edit.id().as_u64()).value());
        PatchId(mixed.fold(0, u64::wrapping_add))
    }

    /// Whether it holds every edit of `other`.
    pub fn includes(&self, other: &Self) -> bool {
        other.edits.iter().all(|edit| self.edits.contains(edit))
    }

    /// The patch of the edits at these ascending positions.
    pub(super) fn subset(&self, positions: &[usize]) -> Self {
        Self { edits: positions.iter().map(|&position| self.edits[position].clone()).collect() }
    }
}

impl From<Edit> for Patch {
    fn from(edit: Edit) -> Self {
        Self { edits: vec![edit] }
    }
}
