//! One build that records coverage, stops endless loops and can run many patches.

mod activation;
mod blame;
mod drafts;
mod macros;
mod plan;
mod side_by_side;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use activation::Activation;
pub use blame::{Bare, Blame};
pub use drafts::{Drafts, TypeErrors};
pub use side_by_side::SideBySide;

use self::plan::{Planner, Refusal};
use crate::edit::{Edit, EditId};
use crate::error::Error;
use crate::language::{Language, Mechanism, Reloading};
use crate::program::Program;
use crate::runtime::{Board, FileSwitches, Trace};
use crate::syntax::{FileChanges, Map, ParsedFile, Set, SourceFile, StatementId};

/// A program with a tracepoint on every statement, a counter in every loop, and edits behind switches.
///
/// It talks to the host through the *board*, a file of [`board_len`](Self::board_len) bytes that the
/// host creates and the program maps. With a board of zeroes, or none, it behaves as the original.
///
/// ```
/// use apr_mutate::{Instrumented, Operator, Patch, Program, SourceFile, operators::Exchange};
///
/// let source = "int less(int a, int b) { return a > b; }\n";
/// let program = Program::parse(vec![SourceFile::new("less.c", source)])?;
/// let edits: Vec<_> = program.statements().flat_map(|id| Exchange.propose(&program, id)).collect();
///
/// let instrumented = Instrumented::new(&program, "/tmp/board".as_ref(), &edits, &[])?;
/// // Write `instrumented.files()` over a copy of the project, and build it once.
/// let mut board = vec![0; instrumented.board_len()];
/// for edit in edits {
///     let activation = instrumented.activate(&program, &Patch::from(edit)).expect("it has a switch");
///     activation.write(&mut board, Some(1_000_000));
///     // Write the board to its file, run a test, and read the board back.
///     assert!(!instrumented.trace(&board).stopped);
/// }
/// # Ok::<(), apr_mutate::Error>(())
/// ```
pub struct Instrumented {
    files: Vec<SourceFile>,
    board: Board,
    /// One for each file of the program that has statements.
    states: Vec<(PathBuf, State)>,
    /// For each edit, the board offset and the value of each of its switches.
    choices: Map<EditId, Vec<(usize, u16)>>,
    left_over: Vec<EditId>,
    invalid: Vec<(EditId, &'static str)>,
    unprobed: Vec<StatementId>,
    /// In the order of their slots on the board.
    traced_macros: Vec<StatementId>,
}

enum State {
    Excluded,
    Switched(Planner),
    /// With the line of each outermost function.
    Reloaded(&'static dyn Reloading, Vec<usize>),
}

impl Instrumented {
    /// Instruments every file that has statements, but for what is `bare`.
    ///
    /// Each of `switches` gets a switch if it [needs one](Program::needs_switch) and would mean the
    /// same behind it. `board_path` is opened as it stands by the running program.
    ///
    /// # Errors
    /// If an edit belongs to another program, or the path is empty or holds a NUL byte.
    pub fn new(
        program: &Program,
        board_path: &Path,
        switches: &[Edit],
        bare: &[Bare],
    ) -> Result<Self, Error> {
        let bare = Set::from_iter(bare.iter().map(|it| (&it.path, it.function.map(|it| it.0))));
        let (mut states, mut unprobed, mut capacity) = (Vec::new(), Vec::new(), 0);
        for file in program.parsed_files() {
            let (path, language) = (&file.source.path, program.language_of(file));
            let state = match language.mechanism {
                _ if bare.contains(&(path, None)) => {
                    unprobed.extend(file.ids());
                    State::Excluded
                }
                Mechanism::Reloads(reloading) => State::Reloaded(reloading, Vec::new()),
                Mechanism::Switches(switching) => {
                    let is_bare = |function| bare.contains(&(path, Some(function)));
                    let switches = FileSwitches::new(file, capacity, is_bare);
                    let is_unprobed = |&id: &_| !switches.may_change(program.span(id).start);
                    unprobed.extend(file.ids().filter(is_unprobed));
                    State::Switched(Planner::new(language, switching, file, switches))
                }
            };
            capacity += if language.has_switches() { plan::capacity(file) } else { 0 };
            states.push((path.clone(), state));
        }
        let board = Board::new(board_path, program.statements().len(), capacity)?;
        let (files, choices, left_over, invalid, traced_macros) = Default::default();
        let mut new =
            Self { files, board, states, choices, left_over, invalid, unprobed, traced_macros };
        for edit in switches {
            let changes = program.changes_by_file(std::slice::from_ref(edit))?;
            match (!new.has_switch(edit.id())).then(|| new.add_switch(edit, &changes)) {
                Some(Err(Refusal::Full)) => new.left_over.push(edit.id()),
                Some(Err(Refusal::Invalid(error))) => new.invalid.push((edit.id(), error)),
                _ => {}
            }
        }
        new.write_files(program);
        Ok(new)
    }

    /// Writes the files again, with all the [`types`](Blame::types) that earlier builds have told.
    pub fn use_types(&mut self, program: &Program, types: &BTreeMap<String, String>) {
        if types.is_empty() {
            return;
        }
        let types = Arc::new(types.clone());
        for (_, state) in &mut self.states {
            if let State::Switched(planner) = state {
                planner.switches.types = Arc::clone(&types);
            }
        }
        self.write_files(program);
    }

    /// Gives an edit switches for all its changes, or for none.
    fn add_switch(
        &mut self,
        edit: &Edit,
        files: &[(ParsedFile<'_>, FileChanges<'_>)],
    ) -> Result<(), Refusal> {
        let plans = files.iter().map(|(file, changes)| match self.states.get(file.number) {
            Some((_, State::Switched(planner))) => planner.plan(*file, edit, changes),
            _ => Err(Refusal::Unswitchable),
        });
        let plans = plans.collect::<Result<Vec<_>, _>>()?;
        let choices = self.choices.entry(edit.id()).or_default();
        for ((file, _), plan) in files.iter().zip(plans) {
            if let State::Switched(planner) = &mut self.states[file.number].1 {
                choices.extend(plan.into_iter().map(|new| planner.add(*file, &self.board, new)));
            }
        }
        Ok(())
    }

    fn write_files(&mut self, program: &Program) {
        self.files.clear();
        let digest = |file: ParsedFile<'_>| match &self.states[file.number].1 {
            State::Switched(planner) => planner.switches.digest(),
            _ => 1,
        };
        let digests =
            Map::from_iter(program.parsed_files().map(|it| (it.source.path_hash(), digest(it))));
        for (file, (path, state)) in program.parsed_files().zip(&mut self.states) {
            let bytes;
            match state {
                State::Excluded => continue,
                State::Reloaded(language, lines) => {
                    (bytes, *lines) = language.instrument(file, &self.board)
                }
                State::Switched(Planner { language, switches, .. }) => {
                    let included = file.outline.includes.iter().filter_map(|it| digests.get(it));
                    switches.included = included.fold(0, |all, one| all ^ one);
                    bytes = language.instrument(file, &self.board, switches);
                }
            }
            self.files.push(SourceFile::new(&*path, bytes));
        }
    }

    /// The files to write over the originals. A file's text depends only on its own switches, and on
    /// those of the files that it includes.
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The size of the board in bytes. It depends only on the program.
    pub fn board_len(&self) -> usize {
        self.board.len
    }

    /// Whether an edit is compiled in.
    pub fn has_switch(&self, edit: EditId) -> bool {
        self.choices.contains_key(&edit)
    }

    /// The edits that got no switch only because their function or file was full. Another build
    /// would have room for them.
    pub fn left_over(&self) -> &[EditId] {
        &self.left_over
    }

    /// The edits that got no switch because their text has an error, each with what that is. Only a
    /// language whose errors no build would show has any.
    pub fn invalid(&self) -> &[(EditId, &'static str)] {
        &self.invalid
    }

    /// The statements that no trace reports, in ascending order: those that are [bare](Bare),
    /// and those of a function that runs at compile time. Any run may reach them.
    pub fn unprobed(&self) -> &[StatementId] {
        &self.unprobed
    }

    /// What the run that used this board did. Any bytes of any length give some trace.
    pub fn trace(&self, board: &[u8]) -> Trace {
        self.board.read(board)
    }
}

impl fmt::Debug for Instrumented {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instrumented({} files, {} switched edits)", self.files.len(), self.choices.len())
    }
}
