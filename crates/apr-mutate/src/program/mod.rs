//! A set of parsed source files and their statements.

mod catalogue;
mod definitions;
mod donors;
mod fingerprint;
mod fit;
mod inference;
mod terms;
pub(crate) mod usage;

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::path::{Component, Path};
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use catalogue::Catalogue;
pub use donors::Donor;
pub use fit::Position;

use self::definitions::DefinitionIndex;
use self::donors::DonorIndex;
use crate::error::Error;
use crate::language::{Definition, LANGUAGES, Language, language_in};
use crate::model::Model;
use crate::syntax::{
    Code, MAX_FILE_BYTES, Map, Outline, PackedTerms, ParsedFile, Set, Shape, SkipReason, Skipped,
    SourceFile, Statement, StatementId, TermCache, text,
};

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
    /// The statements of each file that has some, and then likewise the definitions.
    parsed: Vec<Parsed>,
    files_with_statements: usize,
    statement_count: usize,
    /// For each statement and definition, its file's index in `parsed`.
    owners: Vec<u32>,
    skipped: Vec<Skipped>,
    donor_index: DonorIndex,
    definition_index: DefinitionIndex,
    /// By the name of the language.
    pub(crate) catalogues: Map<&'static str, Catalogue>,
    pub(crate) model: Arc<Model>,
    term_cache: TermCache,
    memo: Mutex<Vec<Memo>>,
}

/// What [`Program::memo`] keeps, after its statement and its key.
type Memo = ((StatementId, u64), Arc<dyn Any + Send + Sync>);

struct Parsed {
    file: usize,
    language: &'static Definition,
    outline: Outline,
    terms: PackedTerms,
    first: usize,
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
        context.retain(|file| !edited.contains(&file.portable_path()));
        context.sort_by_cached_key(|file| file.portable_path());

        let (mut results, mut catalogues) = (Map::default(), Map::<_, Catalogue>::default());
        let assigned = Vec::from_iter(files.iter().map(language_in));
        for language in LANGUAGES {
            let is_readable =
                |file: &&SourceFile| language.owns(&file.path) && refusal(&file.bytes).is_none();
            let readable = files.iter().zip(&assigned).filter(|(file, _)| is_readable(file));
            let (mut sources, mut others) = (Vec::new(), Vec::new());
            for (file, own) in readable {
                let is_own = own.is_some_and(|own| own.name == language.name);
                if is_own { &mut sources } else { &mut others }.push(file);
            }
            if sources.is_empty() {
                continue;
            }
            others.extend(context.iter().copied().filter(is_readable));
            let parsed = (language.parse)(&sources, &others);
            let catalogue = catalogues.entry(language.name).or_default();
            for (file, result) in sources.iter().chain(&others).zip(&parsed) {
                if let Ok((_, terms)) = result {
                    catalogue.add(file.path_hash(), &terms.declarations);
                }
            }
            results.extend(sources.iter().map(|file| file.path.clone()).zip(parsed));
        }

        let (mut parsed, mut definitions, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            let language = assigned[index];
            let unread = language.and(refusal(&file.bytes)).unwrap_or(SkipReason::UnknownLanguage);
            match (results.remove(&file.path).unwrap_or(Err(unread)), language) {
                (Ok((mut outline, terms)), Some(language)) => {
                    let view = |(outline, terms)| Parsed {
                        file: index,
                        language,
                        outline,
                        terms,
                        first: 0,
                    };
                    definitions.extend(outline.definitions.take().map(|it| view(*it)));
                    parsed.extend((!outline.statements.is_empty()).then(|| view((outline, terms))));
                }
                (Ok(_), _) => {}
                (Err(reason), _) => skipped.push(Skipped { path: file.path.clone(), reason }),
            }
        }
        let (files_with_statements, mut owners) = (parsed.len(), Vec::new());
        let statement_count = parsed.iter().map(|it| it.outline.statements.len()).sum();
        parsed.append(&mut definitions);
        for (Parsed { file, outline, first, .. }, number) in parsed.iter_mut().zip(0..) {
            outline.finish(&files[*file].portable_path(), &files[*file].bytes);
            *first = owners.len();
            owners.resize(*first + outline.statements.len(), number);
        }
        let mut program = Self {
            files,
            parsed,
            files_with_statements,
            statement_count,
            definition_index: DefinitionIndex::default(),
            owners,
            skipped,
            donor_index: DonorIndex::default(),
            model: Model::shipped(),
            term_cache: TermCache::default(),
            memo: Mutex::default(),
            catalogues,
        };
        program.donor_index = DonorIndex::new(&program);
        program.definition_index = DefinitionIndex::new(&program);
        Ok(program)
    }

    /// Has the operators take their priors from a model of your own.
    pub fn set_model(&mut self, model: impl Into<Arc<Model>>) {
        (self.model, self.memo) = (model.into(), Mutex::default());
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
        (0..self.statement_count).map(StatementId::new)
    }

    /// The statement with this [index](StatementId::index), if there is one.
    pub fn statement_at(&self, index: usize) -> Option<StatementId> {
        (index < self.statement_count).then(|| StatementId::new(index))
    }

    /// The file and line at which a statement starts.
    pub fn location(&self, id: StatementId) -> Location<'_> {
        Location { path: &self.file(id).source.path, line: self.statement(id).line }
    }

    /// The function that a statement is in, if any. In Python, the outermost one.
    pub fn function(&self, id: StatementId) -> Option<Function<'_>> {
        let outline = self.file(id).outline;
        let function = &outline.functions[outline.function_of(self.statement(id))?];
        Some(Function { name: &function.name, lines: function.lines.clone() })
    }

    /// The name of the class that a statement is in, or nothing.
    pub(crate) fn class_name(&self, id: StatementId) -> &str {
        let outline = self.file(id).outline;
        let class = outline.scopes[self.statement(id).scope].class;
        class.and_then(|it| outline.class_names.get(&it)).map_or("", |name| name)
    }

    /// The statements of that function, without those of inner functions. A statement outside any
    /// function stands alone.
    pub fn function_body(&self, id: StatementId) -> Vec<StatementId> {
        let (file, home) = (self.file(id), self.home(id));
        let Some(function) = home.1 else { return vec![id] };
        let inside =
            file.within(&file.outline.functions[function].span).map(|index| file.id(index));
        inside.filter(|&other| self.home(other) == home).collect()
    }

    /// The language that a statement is written in.
    pub fn language(&self, id: StatementId) -> &'static dyn Language {
        self.definition(id)
    }

    /// A statement's text, with any statements inside it.
    pub fn text(&self, id: StatementId) -> &[u8] {
        &self.file(id).source.bytes[self.span(id)]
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
        let (file, statement) = (self.file(id), self.statement(id));
        statement.needs.as_ref()?;
        let (language, shape) = (self.definition(id).name, Shape::of(statement));
        let cut = || Code::cut(language, &file.source.bytes, file.outline, self.span(id), shape);
        Some(statement.code.get_or_init(cut).clone())
    }

    /// Whether new code at a statement ends the process.
    pub(crate) fn ends_process(&self, id: StatementId, code: &Code) -> bool {
        code.ends_process(self.definition(id).exits)
    }

    /// The numbers of a statement's file, and of its function there.
    pub(crate) fn home(&self, id: StatementId) -> (usize, Option<usize>) {
        let file = self.file(id);
        (file.number, file.outline.function_of(self.statement(id)))
    }

    pub(crate) fn contains(&self, id: StatementId) -> bool {
        id.index() < self.owners.len()
    }

    pub(crate) fn parsed_files(&self) -> impl Iterator<Item = ParsedFile<'_>> {
        (0..self.files_with_statements).map(|number| self.file_at(number))
    }

    pub(crate) fn file_at(&self, number: usize) -> ParsedFile<'_> {
        let Parsed { file, outline, first, .. } = &self.parsed[number];
        ParsedFile { number, source: &self.files[*file], outline, first: *first }
    }

    pub(crate) fn file(&self, id: StatementId) -> ParsedFile<'_> {
        self.file_at(self.owners[id.index()] as usize)
    }

    /// A place to keep what is worked out about a statement, under some key. Only the latest few are kept: operators
    /// ask about one statement, and those like it, before the next.
    pub(crate) fn memo<T: Any + Default + Send + Sync>(&self, id: StatementId, key: u64) -> Arc<T> {
        const KEPT: usize = 16;
        let mut memo = self.memo.lock().unwrap_or_else(PoisonError::into_inner);
        let kept =
            memo.iter().position(|(other, _)| *other == (id, key)).map(|at| memo.remove(at).1);
        let kept: Arc<T> = kept.and_then(|kept| kept.downcast().ok()).unwrap_or_default();
        memo.truncate(KEPT - 1);
        memo.insert(0, ((id, key), kept.clone()));
        kept
    }

    pub(crate) fn language_of(&self, file: ParsedFile<'_>) -> &'static Definition {
        self.parsed[file.number].language
    }

    pub(crate) fn definition(&self, id: StatementId) -> &'static Definition {
        self.parsed[self.owners[id.index()] as usize].language
    }

    pub(crate) fn statement(&self, id: StatementId) -> &Statement {
        let file = self.file(id);
        &file.outline.statements[file.index(id)]
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("files", &self.files.len())
            .field("statements", &self.statement_count)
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

pub(crate) fn refusal(bytes: &[u8]) -> Option<SkipReason> {
    if bytes.len() > MAX_FILE_BYTES {
        return Some(SkipReason::TooLarge);
    }
    (!bytes.contains(&b'\n') && bytes.contains(&b'\r')).then_some(SkipReason::CarriageReturns)
}
