//! Edits in a form to store, and to restore to a later version of the program.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::edit::{Change, Edit, Tags};
use crate::error::Error;
use crate::program::Program;
use crate::syntax::{Code, Counter, Digest, Map, Shape, StatementId};

/// An edit that can be stored, and [restored](Restorer::restore) to any version of the program in
/// which its statements survive, on whatever lines.
///
/// ```
/// use apr_mutate::operators::Exchange;
/// use apr_mutate::{Operator, Program, Restorer, SourceFile};
///
/// let old = Program::parse(vec![SourceFile::new("f.py", "ok = a < b\n")])?;
/// let edit = Exchange.propose(&old, old.statements().next().expect("one statement")).remove(0);
/// let saved = old.save(&edit)?;
///
/// let moved = Program::parse(vec![SourceFile::new("f.py", "a = 1\nok = a < b\n")])?;
/// assert_eq!(Restorer::new(&moved).restore(&saved), Some(edit));
/// let changed = Program::parse(vec![SourceFile::new("f.py", "ok = a < c\n")])?;
/// assert_eq!(Restorer::new(&changed).restore(&saved), None);
/// # Ok::<(), apr_mutate::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedEdit {
    operator: String,
    prior: f64,
    #[serde(flatten)]
    tags: Tags,
    changes: Vec<SavedChange>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedChange {
    /// The statement's key, which does not cover the statements inside it, nor indentation.
    at: u64,
    /// A hash of the rest of the text that the change depends on.
    check: u64,
    action: Action,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    InsertBefore(SavedCode),
    InsertAfter(SavedCode),
    Replace(SavedCode),
    Delete,
    Rewrite(Range<usize>, Latin1),
    DeleteMethod(SavedCode),
    Outside(Range<usize>, Latin1),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedCode {
    text: Latin1,
    indent: Latin1,
    verbatim: Vec<Range<usize>>,
    counters: Vec<Counter>,
    #[serde(flatten)]
    shape: Shape,
}

/// One character for each byte, whatever the file's encoding.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Latin1(String);

impl Latin1 {
    fn new(bytes: &[u8]) -> Self {
        Self(bytes.iter().copied().map(char::from).collect())
    }

    fn bytes(&self) -> Option<Vec<u8>> {
        self.0.chars().map(|character| character.try_into().ok()).collect()
    }
}

impl SavedEdit {
    /// See [`Edit::operator`].
    pub fn operator(&self) -> &str {
        &self.operator
    }

    /// The [keys](Program::key) of the statements that it touches, the main one first.
    pub fn statements(&self) -> impl Iterator<Item = u64> {
        self.changes.iter().map(|change| change.at)
    }
}

impl SavedCode {
    fn new(code: &Code) -> Self {
        let (indent, verbatim, counters) = code.layout();
        Self {
            text: Latin1::new(code.as_bytes()),
            indent: Latin1::new(indent),
            verbatim: verbatim.to_vec(),
            counters: counters.to_vec(),
            shape: code.shape(),
        }
    }

    fn restore(&self, program: &Program, at: StatementId) -> Option<Code> {
        let (text, indent) = (self.text.bytes()?, self.indent.bytes()?);
        let (verbatim, counters) = (self.verbatim.clone(), self.counters.clone());
        let is_sound = !indent.contains(&b'\n')
            && !indent.contains(&b'\r')
            && counters.iter().all(|counter| counter.at <= text.len());
        let language = program.language(at).name();
        is_sound.then(|| Code::new(language, &text, &indent, verbatim, counters, self.shape))
    }
}

impl Program {
    /// An edit of this program, in a form to store.
    ///
    /// # Errors
    /// If it was made for another program.
    pub fn save(&self, edit: &Edit) -> Result<SavedEdit, Error> {
        if !edit.belongs_to(self) {
            return Err(Error::WrongProgram);
        }
        let save = |change: &Change| SavedChange {
            at: self.key(change.statement()),
            check: self.check_of(change),
            action: match change {
                Change::InsertBefore(_, code) => Action::InsertBefore(SavedCode::new(code)),
                Change::InsertAfter(_, code) => Action::InsertAfter(SavedCode::new(code)),
                Change::Replace(_, code) => Action::Replace(SavedCode::new(code)),
                Change::Delete(_) => Action::Delete,
                Change::Rewrite(_, range, text) => {
                    Action::Rewrite(range.clone(), Latin1::new(text))
                }
                Change::DeleteMethod(_, code) => Action::DeleteMethod(SavedCode::new(code)),
                Change::Outside(_, range, text) => {
                    Action::Outside(range.clone(), Latin1::new(text))
                }
            },
        };
        Ok(SavedEdit {
            operator: edit.operator().into(),
            prior: edit.prior(),
            tags: edit.tags(),
            changes: edit.changes().map(save).collect(),
        })
    }

    fn check_of(&self, change: &Change) -> u64 {
        match change {
            Change::InsertBefore(..) | Change::InsertAfter(..) => 0,
            Change::Rewrite(at, range, _) => {
                Digest::of(self.text(*at).get(..range.end).unwrap_or_default()).value()
            }
            Change::Outside(at, ..) => Digest::of(&self.file(*at).source.bytes).value(),
            _ => self.statement(change.statement()).text_hash,
        }
    }
}

/// Finds a program's statements by their keys, and so restores [saved edits](SavedEdit) to it.
#[derive(Debug)]
pub struct Restorer<'a> {
    program: &'a Program,
    statements: Map<u64, StatementId>,
}

impl<'a> Restorer<'a> {
    /// Takes time in proportion to the program.
    pub fn new(program: &'a Program) -> Self {
        let all = program.statements().chain(program.definitions());
        Self { program, statements: all.map(|at| (program.key(at), at)).collect() }
    }

    /// The statement with this [key](Program::key).
    pub fn statement(&self, key: u64) -> Option<StatementId> {
        self.statements.get(&key).copied()
    }

    /// The edit, with the id that it had. `None` if the code that it changes is not there any more.
    pub fn restore(&self, saved: &SavedEdit) -> Option<Edit> {
        let program = self.program;
        let restore = |saved: &SavedChange| {
            let at = self.statement(saved.at)?;
            let change = match &saved.action {
                Action::InsertBefore(code) => Change::InsertBefore(at, code.restore(program, at)?),
                Action::InsertAfter(code) => Change::InsertAfter(at, code.restore(program, at)?),
                Action::Replace(code) => Change::Replace(at, code.restore(program, at)?),
                Action::Delete => Change::Delete(at),
                Action::Rewrite(range, text) => {
                    Change::Rewrite(at, range.clone(), text.bytes()?.into())
                }
                Action::Outside(range, text) => {
                    Change::Outside(at, range.clone(), text.bytes()?.into())
                }
                Action::DeleteMethod(code) => Change::DeleteMethod(at, code.restore(program, at)?),
            };
            (program.check_of(&change) == saved.check).then_some(change)
        };
        let changes: Vec<_> = saved.changes.iter().map(restore).collect::<Option<_>>()?;
        let edit = Edit::new(program, saved.operator.clone(), saved.prior, changes).ok()?;
        Some(edit.with_tags(saved.tags))
    }
}
