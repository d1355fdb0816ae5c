//! Definitions, and which statements use them.

use super::Program;
use crate::syntax::{Map, ParsedFile, Set, StatementId, Users, text};

/// A name with more definitions than this says nothing of which is meant.
const MAX_NAMESAKES: usize = 8;

#[derive(Default)]
pub(super) struct DefinitionIndex {
    /// Those that any statement can name, with the assignments that are in no function.
    by_name: Map<Vec<u8>, Vec<StatementId>>,
    /// Those that belong to a function, by [`Program::home`].
    by_home: Map<(usize, Option<usize>), Vec<StatementId>>,
}

impl DefinitionIndex {
    pub fn new(program: &Program) -> Self {
        let mut index = Self::default();
        for id in program.statements().filter(|&id| program.home(id).1.is_none()) {
            if let Some(name) =
                assigned_name(program.text(id), program.definition(id).facts.declaring_words)
            {
                index.by_name.entry(name.into()).or_default().push(id);
            }
        }
        for id in program.definitions() {
            let file = program.file(id);
            let defined = &file.outline.defined[file.index(id)];
            match (&defined.users, program.statements_of(file)) {
                (Users::Within(span), Some(code)) => {
                    let first = code.within(span).next().map(|index| program.home(code.id(index)));
                    first
                        .into_iter()
                        .for_each(|home| index.by_home.entry(home).or_default().push(id));
                }
                (Users::Within(_), None) => {}
                _ => index.by_name.entry(defined.name.clone().into()).or_default().push(id),
            }
        }
        index.by_name.retain(|_, namesakes| namesakes.len() <= MAX_NAMESAKES);
        index
    }
}

/// The name in `name = value` or `name: type = value`, after any `declaring_words`.
fn assigned_name<'a>(statement: &'a [u8], declaring_words: &str) -> Option<&'a [u8]> {
    let mut tokens = text::tokens(statement).skip_while(|it| text::is_one_of(it, declaring_words));
    let (name, next) = (tokens.next()?, tokens.next()?);
    (next == b"=" || next == b":" && name != b"try").then_some(name)
}

impl Program {
    /// The code that is in no statement: the values of constants and fields, default arguments, the
    /// arguments of decorators, and the bodies of macros. Their ids follow those of the statements.
    ///
    /// Operators can rewrite a definition, and [`text`](Self::text) and the like take its id. It has
    /// no coverage, so any test may notice an edit of it. In most languages it can have no switch.
    ///
    /// ```
    /// use apr_mutate::{Program, SourceFile};
    ///
    /// let source = "#define LIMIT 10\nint fits(int n) { return n < LIMIT; }\n";
    /// let program = Program::parse(vec![SourceFile::new("fits.c", source)])?;
    /// let limit = program.definitions().next().expect("one macro");
    /// assert_eq!(program.text(limit), b"10");
    /// assert!(program.statements().all(|id| program.definitions_used_by(id) == [limit]));
    /// # Ok::<(), apr_mutate::Error>(())
    /// ```
    pub fn definitions(&self) -> impl ExactSizeIterator<Item = StatementId> + use<> {
        (self.statements().len()..self.owners.len()).map(StatementId::new)
    }

    /// The [definitions](Self::definitions), and the assignments outside functions, that a statement or
    /// a definition names in its own text. Every statement of a function uses that function's decorators.
    pub fn definitions_used_by(&self, id: StatementId) -> Vec<StatementId> {
        let file = self.file(id);
        self.definitions_named_in(id, file.head(file.index(id)))
    }

    /// Likewise for a part of its text.
    pub(crate) fn definitions_named_in(&self, id: StatementId, code: &[u8]) -> Vec<StatementId> {
        let DefinitionIndex { by_name, by_home } = &self.definition_index;
        let own = by_home.get(&self.home(id)).into_iter().flatten().filter(|&&it| {
            let name = self.defined_name(it);
            name.is_empty() || text::mentions(code, name)
        });
        let named = text::words(code).filter_map(|word| by_name.get(word)).flatten();
        let mut used = Vec::from_iter(named.chain(own).copied().filter(|&it| it != id));
        used.sort_unstable();
        used.dedup();
        used
    }

    /// The bodies of the macros that are called outside all statements. They may hold whole functions,
    /// and only [`trace_macros`](crate::Instrumented::trace_macros) shows which tests run those.
    pub fn macros_called_outside_statements(&self) -> Vec<StatementId> {
        let mut macros = Vec::from_iter(self.definitions().filter(|&id| self.is_macro_body(id)));
        let files = Map::from_iter(self.parsed_files().map(|it| (&it.source.path, it)));
        let mut called = Set::default();
        for source in self.files().iter().take(if macros.is_empty() { 0 } else { usize::MAX }) {
            let outline = files.get(&source.path).map(|it| it.outline);
            let functions = outline.into_iter().flat_map(|it| &it.functions).map(|it| &it.span);
            let inside =
                Vec::from_iter(functions.chain(outline.into_iter().flat_map(|it| &it.tests)));
            let mut start = 0;
            for line in source.bytes.split_inclusive(|&byte| byte == b'\n') {
                let mut tokens = text::tokens(line);
                if let (Some(name), Some(b"!" | b"(")) = (tokens.next(), tokens.next())
                    && self.definition_index.by_name.contains_key(name)
                    && !called.contains(name)
                    && !inside.iter().any(|span| span.contains(&start))
                {
                    called.insert(name);
                }
                start += line.len();
            }
        }
        macros.retain(|&id| called.contains(self.defined_name(id).as_bytes()));
        macros
    }

    pub(crate) fn is_definition(&self, id: StatementId) -> bool {
        id.index() >= self.statements().len()
    }

    pub(crate) fn is_macro_body(&self, id: StatementId) -> bool {
        let file = self.file(id);
        file.outline.defined.get(file.index(id)).is_some_and(|it| it.users == Users::OfMacro)
    }

    /// Nothing for a statement.
    pub(crate) fn defined_name(&self, id: StatementId) -> &str {
        let file = self.file(id);
        file.outline.defined.get(file.index(id)).map_or("", |it| &it.name)
    }

    /// The view of a file's statements, given that of its definitions.
    pub(crate) fn statements_of(&self, file: ParsedFile<'_>) -> Option<ParsedFile<'_>> {
        let own = &self.parsed[..self.files_with_statements];
        let number = own.binary_search_by_key(&self.parsed[file.number].file, |it| it.file).ok()?;
        Some(self.file_at(number))
    }
}
