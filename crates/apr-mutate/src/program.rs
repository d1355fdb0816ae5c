//! A set of parsed source files and their statements.

use std::fmt;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::code::Shape;
use crate::donors::DonorIndex;
use crate::hash::{Digest, Set};
use crate::language::{LANGUAGES, Typing};
use crate::outline::{BlockForm, Kind, Outline, Statement};
use crate::scene::Latest;
use crate::terms::{Catalogue, Reading, Shelf};
use crate::{Change, Code, Edit, Error, Language, SkipReason, Skipped, language_of, text};

/// Larger files are [skipped](Program::skipped).
pub const MAX_FILE_BYTES: usize = 16 << 20;

/// Files whose blocks nest deeper are [skipped](Program::skipped). `else if` does not nest.
pub const MAX_NESTING: usize = 100;

/// A file's path and contents, in any encoding that extends ASCII.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Relative to the project.
    pub path: PathBuf,
    /// The contents.
    pub bytes: Vec<u8>,
}

impl SourceFile {
    /// A file at `path`, relative to the project.
    pub fn new(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), bytes: bytes.into() }
    }

    /// The path with `/` between its parts and no `.` among them.
    pub(crate) fn portable_path(&self) -> Vec<u8> {
        let parts = self.path.components().filter(|part| *part != Component::CurDir);
        parts.map(|part| part.as_os_str().as_encoded_bytes()).collect::<Vec<_>>().join(&b'/')
    }

    pub(crate) fn path_hash(&self) -> u64 {
        Digest::of(&self.portable_path()).value()
    }
}

/// A statement of one [`Program`]. Ids count from zero, in order of path and then of position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StatementId(u32);

impl StatementId {
    /// Its position in [`Program::statements`].
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn new(index: usize) -> Self {
        Self(index as u32)
    }
}

/// Where a statement starts. Displays as `path:line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file, relative to the project.
    pub path: &'a Path,
    /// The line, counting from one.
    pub line: usize,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path.display(), self.line)
    }
}

/// A function, method or initialiser that holds statements.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function<'a> {
    /// Its own name, without that of its class or module.
    pub name: &'a str,
    /// Its lines, counting from one.
    pub lines: Range<usize>,
}

/// Parsed source files. It never changes: [`apply`](Self::apply) returns new bytes.
///
/// A method that looks a [`StatementId`] up panics, as indexing does, on an id from a larger program.
///
/// ```
/// use apr_mutate::{Program, SourceFile};
///
/// let file = SourceFile::new("one.c", "int one(void)\n{\n    return 1;\n}\n");
/// let program = Program::parse(vec![file])?;
/// let id = program.statements().next().expect("one statement");
/// assert_eq!(program.location(id).to_string(), "one.c:3");
/// assert_eq!(program.text(id), b"return 1;");
/// # Ok::<(), apr_mutate::Error>(())
/// ```
pub struct Program {
    files: Vec<SourceFile>,
    /// The headers among the context, which may declare the types of what the files use.
    pub(crate) headers: Vec<SourceFile>,
    parsed: Vec<Parsed>,
    /// For each statement, its file's index in `parsed`.
    owners: Vec<u32>,
    skipped: Vec<Skipped>,
    pub(crate) donor_index: DonorIndex,
    /// One for each of `LANGUAGES`.
    catalogues: Vec<OnceLock<Catalogue>>,
    readings: Shelf,
    pub(crate) latest: Latest,
}

struct Parsed {
    file: usize,
    language: &'static dyn Language,
    outline: Outline,
    first: usize,
}

/// A file that has statements, with all that is known of it.
#[derive(Clone, Copy)]
pub(crate) struct Unit<'a> {
    /// Its position in `Program::units`.
    pub number: usize,
    pub file: &'a SourceFile,
    pub language: &'static dyn Language,
    pub outline: &'a Outline,
    /// The program-wide index of its first statement.
    first: usize,
}

impl Unit<'_> {
    /// Whether a statement is an `elif`, or the `if` of an `else if`. Code beside it would break the chain.
    pub fn is_later_branch(&self, statement: &Statement) -> bool {
        let follows_else = match &self.outline.blocks[statement.block].form {
            BlockForm::Braceless(header) => self.file.bytes[header.clone()] == *b"else",
            _ => false,
        };
        statement.kind == Kind::Branch || statement.kind == Kind::Compound && follows_else
    }

    pub fn id(&self, index: usize) -> StatementId {
        StatementId::new(self.first + index)
    }

    pub fn index(&self, id: StatementId) -> usize {
        id.index() - self.first
    }
}

impl Program {
    /// Parses the files, in any order. A statement that does not parse is left out, not its file.
    ///
    /// # Errors
    /// If a path is given twice, or is not a relative path inside the project.
    pub fn parse(files: Vec<SourceFile>) -> Result<Self, Error> {
        Self::with_context(files, &[])
    }

    /// Like [`parse`](Self::parse), but also reads other files of the project, which are never edited.
    ///
    /// They tell it of headers and macros in C, of exceptions in Java, and in Rust of which modules
    /// are test code and which functions are called by constants. One that is also in `files` is ignored.
    ///
    /// # Errors
    /// As for `parse`.
    pub fn with_context(mut files: Vec<SourceFile>, context: &[SourceFile]) -> Result<Self, Error> {
        files.sort_by_cached_key(SourceFile::portable_path);
        check_paths(&files)?;
        let edited: Set<_> = files.iter().map(SourceFile::portable_path).collect();
        let mut context: Vec<_> = context.iter().collect();
        context.retain(|file| {
            !edited.contains(&file.portable_path()) && refusal(&file.bytes).is_none()
        });
        context.sort_by_cached_key(|file| file.portable_path());

        let mut outlines: Vec<_> = files.iter().map(|_| Err(SkipReason::UnknownLanguage)).collect();
        for &language in LANGUAGES {
            let mut accepted = Vec::new();
            for (index, file) in
                files.iter().enumerate().filter(|(_, file)| language.owns(&file.path))
            {
                match refusal(&file.bytes) {
                    Some(reason) => outlines[index] = Err(reason),
                    None => accepted.push(index),
                }
            }
            if accepted.is_empty() {
                continue;
            }
            let others: Vec<_> =
                context.iter().copied().filter(|file| language.owns(&file.path)).collect();
            let sources: Vec<_> = accepted.iter().map(|&index| &files[index]).collect();
            for (&index, outline) in accepted.iter().zip(language.outline(&sources, &others)) {
                outlines[index] = outline;
            }
        }

        let (mut parsed, mut owners, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (file, outline)) in files.iter().zip(outlines).enumerate() {
            match (outline, language_of(&file.path)) {
                (Ok(mut outline), Some(language)) if !outline.statements.is_empty() => {
                    outline.finish(&file.portable_path(), &file.bytes);
                    let first = owners.len();
                    owners.resize(first + outline.statements.len(), parsed.len() as u32);
                    parsed.push(Parsed { file: index, language, outline, first });
                }
                (Ok(_), _) => {}
                (Err(reason), _) => skipped.push(Skipped { path: file.path.clone(), reason }),
            }
        }
        let is_header = |file: &&SourceFile| file.path.extension().is_some_and(|it| it == "h");
        let headers = context.into_iter().filter(is_header).cloned().collect();
        let catalogues = LANGUAGES.iter().map(|_| OnceLock::new()).collect();
        let mut program = Self {
            files,
            headers,
            parsed,
            owners,
            skipped,
            donor_index: DonorIndex::default(),
            readings: Shelf::default(),
            latest: Latest::default(),
            catalogues,
        };
        program.donor_index = DonorIndex::new(&program);
        Ok(program)
    }

    /// All the files, skipped ones too, in order of path.
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The files that were not parsed, and why.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// Every statement. One that holds others comes directly before them.
    pub fn statements(&self) -> impl ExactSizeIterator<Item = StatementId> + use<> {
        (0..self.owners.len()).map(StatementId::new)
    }

    /// The file and line at which a statement starts.
    pub fn location(&self, id: StatementId) -> Location<'_> {
        Location { path: &self.unit(id).file.path, line: self.statement(id).line }
    }

    /// The function that a statement is in, if any. In Python, the outermost one.
    pub fn function(&self, id: StatementId) -> Option<Function<'_>> {
        let outline = self.unit(id).outline;
        let function = &outline.functions[outline.function_of(self.statement(id))?];
        Some(Function { name: &function.name, lines: function.lines.clone() })
    }

    /// All statements of that function. A statement outside any function stands alone.
    pub fn function_body(&self, id: StatementId) -> Vec<StatementId> {
        let unit = self.unit(id);
        let home = |index: usize| unit.outline.function_of(&unit.outline.statements[index]);
        let Some(function) = home(unit.index(id)) else { return vec![id] };
        let all = 0..unit.outline.statements.len();
        all.filter(|index| home(*index) == Some(function)).map(|index| unit.id(index)).collect()
    }

    /// The language that a statement is written in.
    pub fn language(&self, id: StatementId) -> &'static dyn Language {
        self.unit(id).language
    }

    /// A statement's text, with any statements inside it.
    pub fn text(&self, id: StatementId) -> &[u8] {
        &self.unit(id).file.bytes[self.span(id)]
    }

    /// A statement's first line, with `…` for what its strings hold, since that may be a secret.
    pub fn headline(&self, id: StatementId) -> String {
        let line = self.text(id).split(|byte| *byte == b'\n').next().unwrap_or_default();
        text::without_strings(String::from_utf8_lossy(line).trim_end())
    }

    /// The bytes that a statement takes up in its file.
    pub fn span(&self, id: StatementId) -> Range<usize> {
        self.statement(id).span.clone()
    }

    /// A statement as code to put elsewhere, or `None` if it cannot be copied, as a declaration
    /// cannot. [`fits`](Self::fits) says where it would be legal.
    pub fn code(&self, id: StatementId) -> Option<Code> {
        let (unit, statement) = (self.unit(id), self.statement(id));
        statement.needs.as_ref()?;
        let code = statement.code.get_or_init(|| {
            let shape = Shape::of(statement);
            Code::cut(unit.language, &unit.file.bytes, unit.outline, statement.span.clone(), shape)
        });
        Some(code.clone())
    }

    /// An edit that ends the process just before a statement, to prove that edits take effect.
    /// `None` where nothing can be inserted, as before an `elif`.
    pub fn tripwire(&self, id: StatementId) -> Option<Edit> {
        let language = self.contains(id).then(|| self.language(id))?;
        let code = Code::parse(language, language.tripwire()).ok()?;
        Edit::new(self, "tripwire", 1.0, [Change::InsertBefore(id, code)]).ok()
    }

    /// Whether it is the `return` of a value that ends a C function. That compiles without it, but
    /// what it then gives is undefined, and may pass a test by luck.
    pub(crate) fn is_last_result(&self, site: StatementId) -> bool {
        let (unit, statement) = (self.unit(site), self.statement(site));
        let value = self.text(site).strip_prefix(b"return").map(<[u8]>::trim_ascii_start);
        let next = unit.outline.statements.get(unit.index(site) + 1);
        unit.language.idiom().typing == Typing::Loose
            && statement.kind == Kind::Jump
            && value.is_some_and(|value| value != b";")
            && next.is_none_or(|next| {
                unit.outline.function_of(next) != unit.outline.function_of(statement)
            })
    }

    pub(crate) fn contains(&self, id: StatementId) -> bool {
        id.index() < self.owners.len()
    }

    pub(crate) fn units(&self) -> impl Iterator<Item = Unit<'_>> {
        (0..self.parsed.len()).map(|number| self.unit_at(number))
    }

    pub(crate) fn unit_at(&self, number: usize) -> Unit<'_> {
        let Parsed { file, language, outline, first, .. } = &self.parsed[number];
        Unit { number, file: &self.files[*file], language: *language, outline, first: *first }
    }

    pub(crate) fn unit(&self, id: StatementId) -> Unit<'_> {
        self.unit_at(self.owners[id.index()] as usize)
    }

    /// The terms of the file that a statement is in.
    pub(crate) fn reading(&self, site: StatementId) -> Arc<Reading> {
        let unit = self.unit(site);
        self.readings.get(unit.number, || Reading::new(unit, self.catalogue(unit.language)))
    }

    pub(crate) fn catalogue(&self, language: &dyn Language) -> &Catalogue {
        let position = LANGUAGES.iter().position(|other| other.name() == language.name());
        self.catalogues[position.unwrap_or(0)].get_or_init(|| Catalogue::new(self, language))
    }

    pub(crate) fn statement(&self, id: StatementId) -> &Statement {
        let unit = self.unit(id);
        &unit.outline.statements[unit.index(id)]
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("files", &self.files.len())
            .field("statements", &self.owners.len())
            .field("skipped", &self.skipped)
            .finish()
    }
}

fn check_paths(sorted: &[SourceFile]) -> Result<(), Error> {
    let inside = |part: Component<'_>| matches!(part, Component::Normal(_) | Component::CurDir);
    if let Some(file) = sorted.iter().find(|file| !file.path.components().all(inside)) {
        return Err(Error::PathOutsideProject(file.path.clone()));
    }
    match sorted.windows(2).find(|pair| pair[0].portable_path() == pair[1].portable_path()) {
        Some(pair) => Err(Error::DuplicateFile(pair[0].path.clone())),
        None => Ok(()),
    }
}

fn refusal(bytes: &[u8]) -> Option<SkipReason> {
    if bytes.len() > MAX_FILE_BYTES {
        return Some(SkipReason::TooLarge);
    }
    (!bytes.contains(&b'\n') && bytes.contains(&b'\r')).then_some(SkipReason::CarriageReturns)
}
