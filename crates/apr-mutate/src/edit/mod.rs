//! Changes, edits and patches. An edit is one or more changes that are made together or not at all.

mod apply;
mod change;
mod describe;
mod minimise;
mod nature;
mod patch;
#[cfg(feature = "serde")]
mod saved;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

pub use change::Change;
pub use minimise::minimise;
pub use nature::Nature;
pub use patch::{Conflict, Patch, PatchId};
#[cfg(feature = "serde")]
pub use saved::{Restorer, SavedEdit};

use self::change::PlacedChange;
use crate::error::Error;
use crate::language::Crash;
use crate::model::Feature;
use crate::program::Program;
use crate::syntax::{Code, StatementId};

/// The operators of edits that restore what a person once wrote, and that come from a suggested patch.
pub(crate) const UNDO: &str = "undo";
pub(crate) const HINT: &str = "hint";

/// Names an edit by what it does: the path, the function, the statement's text and the change.
///
/// It stays the same between runs, and when lines elsewhere in the file come or go. Displays as 16
/// hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EditId(pub(crate) u64);

impl EditId {
    /// The id as a number, for storing.
    pub fn as_u64(self) -> u64 {
        self.0
    }
}

impl fmt::Display for EditId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Changes that are made together. It is one pointer wide, and equal to any edit with its id.
///
/// ```
/// use apr_mutate::{Change, Code, Edit, Program, SourceFile};
///
/// let source = "def first(xs):\n    return xs[0]\n";
/// let program = Program::parse(vec![SourceFile::new("first.py", source)])?;
/// let site = program.statements().next().expect("one statement");
///
/// let guard = Code::parse(program.language(site), "if not xs:\n    return None")?;
/// let edit = Edit::new(&program, "guard", 0.5, [Change::InsertBefore(site, guard)])?;
/// assert_eq!(
///     program.apply(&edit.into())?[0].bytes,
///     b"def first(xs):\n    if not xs:\n        return None\n    return xs[0]\n",
/// );
/// # Ok::<(), apr_mutate::Error>(())
/// ```
#[derive(Clone)]
pub struct Edit(Arc<Inner>);

/// What an operator knows of an edit that its changes do not show.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Tags {
    pub nature: Option<Nature>,
    /// It acts only where its statement would have failed in this way.
    pub averts: Option<Crash>,
}

#[derive(Clone)]
struct Inner {
    id: EditId,
    operator: Cow<'static, str>,
    prior: f64,
    exits: bool,
    tags: Tags,
    features: Box<[Feature]>,
    changes: Box<[PlacedChange]>,
}

impl Edit {
    /// An edit made by `operator`. The first change is at its main statement.
    ///
    /// # Errors
    /// If there is no change, the changes conflict, one cannot be made at its statement, or `prior`
    /// is not in (0, 1].
    pub fn new(
        program: &Program,
        operator: impl Into<Cow<'static, str>>,
        prior: f64,
        changes: impl IntoIterator<Item = Change>,
    ) -> Result<Self, Error> {
        if !(prior > 0.0 && prior <= 1.0) {
            return Err(Error::InvalidEdit("the prior is not in (0, 1]"));
        }
        let changes = changes.into_iter();
        let mut placed: Vec<PlacedChange> = Vec::with_capacity(changes.size_hint().0);
        for change in changes {
            let new = PlacedChange::new(change, program)?;
            if placed.iter().any(|old| old.conflicts_with(&new)) {
                return Err(Error::InvalidEdit("two of its changes conflict"));
            }
            placed.push(new);
        }
        if placed.is_empty() {
            return Err(Error::InvalidEdit("it has no change"));
        }
        // A sum, so that the order of the changes does not matter.
        let id = EditId(placed.iter().map(PlacedChange::hash).fold(0, u64::wrapping_add));
        let exits = placed.iter().any(|placed| match &placed.change {
            Change::Rewrite(id, _, text) | Change::Outside(id, _, text) => {
                (program.definition(*id).exits)(text)
            }
            other => other.code().is_some_and(|code| program.ends_process(other.statement(), code)),
        });
        let (operator, tags, changes) = (operator.into(), Tags::default(), placed.into());
        Ok(Self(Arc::new(Inner {
            id,
            operator,
            prior,
            exits,
            tags,
            features: Box::default(),
            changes,
        })))
    }

    pub(crate) fn with_tags(mut self, tags: Tags) -> Self {
        Arc::make_mut(&mut self.0).tags = tags;
        self
    }

    pub(crate) fn weighed(mut self, prior: f64, features: &[Feature]) -> Self {
        let own = Arc::make_mut(&mut self.0);
        (own.prior, own.features) = (prior, features.into());
        self
    }

    /// What its prior comes from, if the program's model [keeps that](crate::Model::keeping_features).
    pub fn features(&self) -> &[Feature] {
        &self.0.features
    }

    pub(crate) fn tags(&self) -> Tags {
        self.0.tags
    }

    /// The same edit, with a share of its prior.
    pub(crate) fn discounted(mut self, share: f64) -> Self {
        Arc::make_mut(&mut self.0).prior = (self.prior() * share).min(1.0);
        self
    }

    /// The same edit, with the operator, the prior and the tags of another.
    pub(crate) fn credited_to(mut self, other: &Self) -> Self {
        let own = Arc::make_mut(&mut self.0);
        (own.operator, own.prior, own.tags) =
            (other.0.operator.clone(), other.prior(), other.tags());
        self
    }

    /// Its stable name.
    pub fn id(&self) -> EditId {
        self.0.id
    }

    /// The name of the operator that proposed it.
    pub fn operator(&self) -> &str {
        &self.0.operator
    }

    /// How likely a person is to write it, in (0, 1].
    pub fn prior(&self) -> f64 {
        self.0.prior
    }

    /// Whether its new code ends the process, which a test runner may mistake for success.
    pub fn exits(&self) -> bool {
        self.0.exits
    }

    /// Whether it changes [text that is in no statement](Change::Outside). It then needs a build of
    /// its own, and any test may notice it.
    pub fn is_outside(&self) -> bool {
        self.changes().any(|change| matches!(change, Change::Outside(..)))
    }

    /// Its changes, the main one first.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.0.changes.iter().map(|placed| &placed.change)
    }

    /// The statements that it touches, the main one first. A run that executes none of them is not
    /// affected by the edit.
    pub fn statements(&self) -> impl Iterator<Item = StatementId> {
        let all = || self.changes().map(Change::statement);
        let is_new = move |&(n, id): &(usize, StatementId)| !all().take(n).any(|seen| seen == id);
        all().enumerate().filter(is_new).map(|(_, id)| id)
    }

    /// Whether the two cannot be in one patch: they change the same text, one lies in a statement
    /// that the other removes, or both insert on the same side of a statement.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.0.changes, &other.0.changes);
        own.iter().any(|own| theirs.iter().any(|theirs| own.conflicts_with(theirs)))
    }

    /// The code that it inserts, if it does nothing else.
    pub fn inserted(&self) -> Option<&[u8]> {
        let [PlacedChange { change, .. }] = &self.0.changes[..] else { return None };
        change.code().filter(|_| change.inserts()).map(Code::as_bytes)
    }

    /// Whether it makes all of another's changes, and more.
    pub fn is_wider_than(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.0.changes, &other.0.changes);
        own.len() > theirs.len()
            && theirs.iter().all(|it| own.iter().any(|own| own.hash() == it.hash()))
    }

    /// Whether the two neither conflict nor share a statement. Edits that are all apart can be
    /// [switched on](crate::Instrumented::activate) together.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        !self.conflicts_with(other)
            && self.statements().all(|own| other.statements().all(|theirs| own != theirs))
    }

    /// Whether it replaces or removes a statement, or one around it.
    pub(crate) fn displaces(&self, id: StatementId) -> bool {
        self.0.changes.iter().filter_map(PlacedChange::removed).any(|it| it.contains(&id.index()))
    }

    pub(crate) fn belongs_to(&self, program: &Program) -> bool {
        self.0.changes.iter().all(|change| change.belongs_to(program))
    }
}

impl Program {
    /// An edit that ends the process just before a statement, to prove that edits take effect.
    /// `None` where nothing can be inserted, as before an `elif`.
    pub fn tripwire(&self, id: StatementId) -> Option<Edit> {
        let language = self.contains(id).then(|| self.definition(id))?;
        let code = Code::parse(language, language.tripwire).ok()?;
        Edit::new(self, "tripwire", 1.0, [Change::InsertBefore(id, code)]).ok()
    }
}

impl PartialEq for Edit {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Edit {}

impl fmt::Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ", self.operator(), self.id())?;
        f.debug_list().entries(self.changes()).finish()
    }
}
