//! Comparing a program with another version of one of its files, to get the edits between the two.

mod frame;
mod functions;
mod regions;
mod renames;
mod statements;
mod test_code;
mod tokens;

use std::cell::RefCell;

pub(crate) use regions::regions;
pub use test_code::with_original_tests;

use crate::edit::{Change, Edit, Patch, UNDO};
use crate::language::Definition;
use crate::program::Program;
use crate::syntax::{Outline, ParsedFile, SourceFile, StatementId, text};
use regions::Lines;

/// One way back to an earlier version of a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Undoing {
    /// Together they undo all that edits can. Each is as small as can stand alone.
    pub edits: Vec<Edit>,
    /// Smaller edits, which may conflict. They put some lost statements back and keep what took their
    /// place, or undo a change inside a statement that `edits` replace whole.
    pub alternatives: Vec<Edit>,
}

/// How a difference is cut into edits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Grain {
    /// As finely as can be, down to a part of a line.
    Fine,
    /// So that all can be behind switches at once.
    Switchable,
}

/// A file of a program, and the version that edits are to lead to.
struct Versions<'a> {
    program: &'a Program,
    language: &'static Definition,
    old: ParsedFile<'a>,
    new: ParsedFile<'a>,
    grain: Grain,
    operator: &'static str,
    prior: f64,
    /// See [`Undoing::alternatives`].
    alternatives: RefCell<Vec<Edit>>,
}

impl Versions<'_> {
    /// A change to documentation needs a build and seldom matters, so a search leaves it out.
    fn edits(&self, keeps_docs: bool) -> Vec<Edit> {
        let roots = functions::pair_roots(self.old, self.new);
        let mut edits = self.frame_edits(&roots, keeps_docs);
        for (old, new) in &roots.pairs {
            edits.extend(self.block(old, new).unwrap_or_default());
        }
        let in_no_function = |index: &&usize| self.program.home(self.old.id(**index)).1.is_none();
        let lost = roots.only_old.iter().filter(in_no_function);
        edits.extend(lost.filter_map(|&index| self.edit([Change::Delete(self.old.id(index))])));
        edits
    }

    fn edit(&self, changes: impl IntoIterator<Item = Change>) -> Option<Edit> {
        Edit::new(self.program, self.operator, self.prior, changes).ok()
    }

    fn code_in(&self, text: &[u8]) -> Vec<u8> {
        text::without_comments(text, self.language.comments)
    }
}

/// A file that is parsed by itself.
struct Version {
    source: SourceFile,
    outline: Outline,
}

impl Version {
    fn parse(language: &Definition, source: SourceFile) -> Option<Self> {
        crate::program::refusal(&source.bytes).is_none().then_some(())?;
        let (mut outline, _) = (language.parse)(&[&source], &[]).pop()?.ok()?;
        outline.finish(&source.portable_path(), &source.bytes);
        Some(Self { source, outline })
    }

    fn view(&self) -> ParsedFile<'_> {
        ParsedFile { number: 0, source: &self.source, outline: &self.outline, first: 0 }
    }
}

impl Program {
    /// The patch that gives these versions of the program's files, but for comments and empty lines.
    /// Its edits have the name of `operator`, and can be behind switches wherever that is possible.
    ///
    /// `None` if edits cannot do that: a function is deleted, say, or a file has no statement.
    ///
    /// ```
    /// use apr_mutate::{Program, SourceFile};
    ///
    /// let file = |body: &str| SourceFile::new("f.py", format!("def f(x):\n{body}    return x\n"));
    /// let program = Program::parse(vec![file("")])?;
    /// let wanted = [file("    x += 1\n")];
    /// let patch = program.patch_to(&wanted, "mine").expect("one statement is new");
    /// assert_eq!(program.describe(&patch.edits()[0]), "f.py:2: insert `x += 1` before `return x`");
    /// assert_eq!(program.apply(&patch)?, wanted);
    /// # Ok::<(), apr_mutate::Error>(())
    /// ```
    pub fn patch_to(&self, files: &[SourceFile], operator: &'static str) -> Option<Patch> {
        let mut patch = Patch::default();
        for wanted in files {
            let (old, new) = self.with_version(wanted)?;
            let edits = self.versions(old, &new, Grain::Switchable, operator, 1.0).edits(true);
            let made = match self.changes_by_file(&edits).ok()?.pop() {
                Some((file, changes)) => self.edited(file, &changes),
                None => old.source.bytes.clone(),
            };
            let code = |text| text::without_comments(text, self.language_of(old).comments);
            (made == wanted.bytes || code(&made) == code(&wanted.bytes)).then_some(())?;
            edits.into_iter().try_for_each(|edit| patch.push(edit)).ok()?;
        }
        Some(patch)
    }

    /// Like [`patch_to`](Self::patch_to) for one file, but leaves out documentation, and what edits cannot do.
    pub fn edits_towards(&self, file: &SourceFile, operator: &'static str) -> Vec<Edit> {
        let Some((old, new)) = self.with_version(file) else { return Vec::new() };
        self.versions(old, &new, Grain::Switchable, operator, 1.0).edits(false)
    }

    /// The ways back to an earlier version of a file, in edits with this prior:
    /// to that version as it was and, if things have been renamed since, to it with today's names.
    ///
    /// Their operator is `undo`, and they get no [caveat](crate::Caveat).
    pub fn undoings(&self, earlier: &SourceFile, prior: f64) -> Vec<Undoing> {
        let Some((now, earlier)) = self.with_version(earlier) else { return Vec::new() };
        let renamed = renames::with_current_names(now, earlier.view());
        let renamed = renamed.and_then(|it| Version::parse(self.language_of(now), it));
        let undo = |version: &Version| {
            let versions = self.versions(now, version, Grain::Fine, UNDO, prior);
            Undoing { edits: versions.edits(false), alternatives: versions.alternatives.take() }
        };
        renamed.iter().chain([&earlier]).map(undo).collect()
    }

    /// The statements of a file that have a line of their own which an earlier version of it lacks.
    pub fn statements_changed_from(&self, earlier: &SourceFile) -> Vec<StatementId> {
        let Some(file) = self.parsed_file(earlier) else { return Vec::new() };
        let lines = Lines::new(&file.source.bytes, []);
        let new = Lines::new(&earlier.bytes, [])
            .regions(&lines)
            .into_iter()
            .map(|(_, new)| lines.span(&new));
        let new = Vec::from_iter(new.filter(|span| !span.is_empty()));
        let is_new = |id: &StatementId| {
            let (start, head) = (self.span(*id).start, file.head(file.index(*id)).trim_ascii_end());
            new.get(new.partition_point(|it| it.end <= start))
                .is_some_and(|it| it.start < start + head.len())
        };
        file.ids().filter(is_new).collect()
    }

    fn parsed_file(&self, file: &SourceFile) -> Option<ParsedFile<'_>> {
        self.parsed_files().find(|own| own.source.path == file.path)
    }

    /// The program's file, and the other version of it with the same line ends.
    fn with_version(&self, file: &SourceFile) -> Option<(ParsedFile<'_>, Version)> {
        let own = self.parsed_file(file)?;
        let (wanted, given) =
            (text::line_end_at(&own.source.bytes, 0), text::line_end_at(&file.bytes, 0));
        let bytes = text::ended(&file.bytes);
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let lines =
            lines.flat_map(|line| line.strip_suffix(given).map_or([line, b""], |it| [it, wanted]));
        let file = SourceFile::new(&file.path, Vec::from_iter(lines).concat());
        Some((own, Version::parse(self.language_of(own), file)?))
    }

    fn versions<'a>(
        &'a self,
        old: ParsedFile<'a>,
        new: &'a Version,
        grain: Grain,
        operator: &'static str,
        prior: f64,
    ) -> Versions<'a> {
        let language = self.language_of(old);
        Versions {
            program: self,
            language,
            old,
            new: new.view(),
            grain,
            operator,
            prior,
            alternatives: RefCell::default(),
        }
    }
}
