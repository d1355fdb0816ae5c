//! One build that records coverage, stops endless loops and can run many patches.

pub(crate) mod blame;
pub(crate) mod board;
pub(crate) mod complaint;
pub(crate) mod switches;
pub(crate) mod weave;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

pub use blame::{Bare, Blame};
pub use board::{Notes, Trace};

use crate::apply::Sites;
use crate::hash::{Map, Set};
use crate::language::LANGUAGES;
use crate::program::Unit;
use crate::{Edit, EditId, Error, Patch, Program, SourceFile, StatementId};
use blame::Inquiry;
use board::Board;
use switches::{FileSwitches, Refusal, Switching};

/// How a language runs a patch without a rebuild.
#[derive(Clone, Copy)]
pub(crate) enum Mechanism {
    Switches(&'static dyn Switching),
    Reloads(&'static dyn Reloading),
}

/// A language whose files need no build, and whose functions a live process can exchange.
pub(crate) trait Reloading: Sync {
    /// The instrumented text, and the line at which each outermost function starts in it.
    fn instrument(&self, unit: Unit<'_>, board: &Board) -> (Vec<u8>, Vec<usize>);

    /// The instrumented text with the sites carried out, and its reloads if those are enough.
    fn patch(
        &self,
        unit: Unit<'_>,
        board: &Board,
        sites: &Sites<'_>,
        lines: &[usize],
    ) -> (Vec<u8>, Option<Vec<Reload>>);
}

/// A patched function, for a Python process that has already imported the unpatched one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reload {
    /// Its file, relative to the project.
    pub path: PathBuf,
    /// Its `co_name`.
    pub name: String,
    /// Its `co_firstlineno`, both in [`Instrumented::files`] and in `source`.
    pub line: usize,
    /// A module to compile, not to run: only this function, under stubs of what surrounds it.
    pub source: Vec<u8>,
}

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

/// A program with a probe on every statement, a counter in every loop, and edits behind switches.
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
#[derive(Debug)]
pub struct Instrumented {
    files: Vec<SourceFile>,
    board: Board,
    /// One for each file of the program that has statements.
    units: Vec<(PathBuf, State)>,
    choices: Map<EditId, Vec<(usize, u16)>>,
    left_over: Vec<EditId>,
    unprobed: Vec<StatementId>,
}

#[derive(Debug)]
enum State {
    Bare,
    /// With the name of its language.
    Switched(&'static str, FileSwitches),
    /// The line of each outermost function.
    Reloadable(Vec<usize>),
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
        let bare: Set<_> =
            bare.iter().map(|bare| (&bare.path, bare.function.map(|f| f.0))).collect();
        let (mut units, mut unprobed) = (Vec::new(), Vec::new());
        let mut capacity = 0;
        for unit in program.units() {
            let path = &unit.file.path;
            let state = match unit.language.mechanism() {
                _ if bare.contains(&(path, None)) => State::Bare,
                Mechanism::Reloads(_) => State::Reloadable(Vec::new()),
                Mechanism::Switches(_) => {
                    let is_bare = |function| bare.contains(&(path, Some(function)));
                    State::Switched(
                        unit.language.name(),
                        FileSwitches::new(unit, capacity, is_bare),
                    )
                }
            };
            if unit.language.is_compiled() {
                capacity += FileSwitches::capacity(unit);
            }
            let statements = unit.outline.statements.iter().enumerate();
            let without_probe = statements.filter(|(_, statement)| match &state {
                State::Bare => true,
                State::Switched(_, switches) => !switches.may_change(statement.span.start),
                State::Reloadable(_) => false,
            });
            unprobed.extend(without_probe.map(|(index, _)| unit.id(index)));
            units.push((path.clone(), state));
        }
        let mut instrumented = Self {
            files: Vec::new(),
            board: Board::new(board_path, program.statements().len(), capacity)?,
            units,
            choices: Map::default(),
            left_over: Vec::new(),
            unprobed,
        };
        for edit in switches {
            let sites = program.sites(std::slice::from_ref(edit))?;
            if !instrumented.has_switch(edit.id())
                && instrumented.add_switch(edit, &sites) == Err(Refusal::Full)
            {
                instrumented.left_over.push(edit.id());
            }
        }
        let digest = |(unit, (_, state)): (Unit<'_>, &(PathBuf, State))| match state {
            State::Switched(_, switches) => (unit.file.path_hash(), switches.digest()),
            _ => (unit.file.path_hash(), 1),
        };
        let digests: Map<_, _> = program.units().zip(&instrumented.units).map(digest).collect();
        for (unit, (path, state)) in program.units().zip(&mut instrumented.units) {
            let bytes = match (unit.language.mechanism(), state) {
                (Mechanism::Switches(language), State::Switched(_, switches)) => {
                    let included =
                        unit.outline.includes.iter().filter_map(|file| digests.get(file));
                    switches.included = included.fold(0, |sum, &one| sum ^ one);
                    language.instrument(unit, &instrumented.board, switches)
                }
                (Mechanism::Reloads(language), State::Reloadable(lines)) => {
                    let bytes;
                    (bytes, *lines) = language.instrument(unit, &instrumented.board);
                    bytes
                }
                _ => continue,
            };
            instrumented.files.push(SourceFile { path: path.clone(), bytes });
        }
        Ok(instrumented)
    }

    /// Gives an edit switches for all its changes, or for none.
    fn add_switch(&mut self, edit: &Edit, files: &[(Unit<'_>, Sites<'_>)]) -> Result<(), Refusal> {
        let plan = |(unit, sites): &(Unit<'_>, Sites<'_>)| match (
            unit.language.mechanism(),
            &self.units[unit.number].1,
        ) {
            (Mechanism::Switches(language), State::Switched(_, switches)) => {
                switches.plan(language, *unit, edit, sites)
            }
            _ => Err(Refusal::Unswitchable),
        };
        let plans = files.iter().map(plan).collect::<Result<Vec<_>, _>>()?;
        let choices = self.choices.entry(edit.id()).or_default();
        for ((unit, _), plan) in files.iter().zip(plans) {
            if let State::Switched(_, switches) = &mut self.units[unit.number].1 {
                choices.extend(plan.into_iter().map(|new| switches.add(*unit, &self.board, new)));
            }
        }
        Ok(())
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

    /// The statements that no trace reports, in ascending order: those that are [`Bare`], and those
    /// of a Rust `const fn` that a constant calls. Any run may reach them.
    pub fn unprobed(&self) -> &[StatementId] {
        &self.unprobed
    }

    /// Finds what broke a build, from all that it printed. It reads the errors of gcc, clang, the
    /// linker, rustc and javac, also as Cargo, Maven, Gradle and Ant pass them on.
    pub fn blame(&self, build_output: &[u8]) -> Blame {
        let output = complaint::without_colours(&String::from_utf8_lossy(build_output));
        let (mut files, mut names) = (Vec::new(), Set::default());
        for (path, state) in &self.units {
            if let State::Switched(language, switches) = state {
                files.push((path.as_path(), switches));
                names.insert(*language);
            }
        }
        let languages = LANGUAGES.iter().filter(|language| names.contains(language.name()));
        let complaints = languages.flat_map(|language| match language.mechanism() {
            Mechanism::Switches(language) => language.complaints(&output),
            Mechanism::Reloads(_) => Vec::new(),
        });
        Inquiry::new(files).conclude(&complaints.collect::<Vec<_>>())
    }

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
        for (unit, sites) in program.sites(patch.edits()).ok()? {
            let Mechanism::Reloads(language) = unit.language.mechanism() else { continue };
            let (bytes, reloads) = match &self.units.get(unit.number)?.1 {
                State::Reloadable(lines) => language.patch(unit, &self.board, &sites, lines),
                _ => (unit.edited(&sites), None),
            };
            activation.files.push(SourceFile { path: unit.file.path.clone(), bytes });
            activation.reloads = activation.reloads.zip(reloads).map(|(mut all, more)| {
                all.extend(more);
                all
            });
        }
        Some(activation)
    }

    /// What the run that used this board did. Any bytes of any length give some trace.
    pub fn trace(&self, board: &[u8]) -> Trace {
        self.board.read(board)
    }

    /// On a board that is [written](Activation::write), makes a [recorder](crate::Fork::recorder) divert
    /// the run at these passes, counted from 1.
    pub fn divert(&self, board: &mut [u8], passes: RangeInclusive<u64>) {
        self.board.divert(board, passes);
    }

    /// What a [recorder](crate::Fork::recorder) saw in the run that used this board.
    pub fn notes(&self, board: &[u8]) -> Notes {
        self.board.notes(board)
    }
}

impl Program {
    /// Whether an edit must be among the switches of an [`Instrumented`] to run without a rebuild:
    /// false only in Python.
    pub fn needs_switch(&self, edit: &Edit) -> bool {
        let mut known = edit.statements().filter(|&id| self.contains(id));
        known.any(|id| self.language(id).is_compiled())
    }
}
