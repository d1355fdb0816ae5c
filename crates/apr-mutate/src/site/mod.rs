//! A statement as operators see it: its terms, their types, and what is in scope there.
//!
//! This operator passes each whole-number variable in place of each whole-number argument, in any
//! language:
//!
//! ```
//! use apr_mutate::site::{Site, Use};
//! use apr_mutate::{Edit, Operator, Program, Sort, SourceFile, StatementId};
//!
//! struct PassAnother;
//!
//! impl Operator for PassAnother {
//!     fn name(&self) -> &str {
//!         "pass-another"
//!     }
//!
//!     fn propose(&self, program: &Program, id: StatementId) -> Vec<Edit> {
//!         let site = Site::new(program, id);
//!         let mut numbers = site.in_scope();
//!         numbers.retain(|value| value.is_variable && value.sort == Sort::Integer);
//!         site.terms()
//!             .filter(|term| term.role == Use::Argument && term.ty.sort == Sort::Integer)
//!             .flat_map(|term| numbers.iter().map(move |value| (term, value)))
//!             .filter_map(|(term, value)| site.replace(term, &value.text))
//!             .filter_map(|change| Edit::new(program, "pass-another", 0.5, [change]).ok())
//!             .collect()
//!     }
//! }
//!
//! let source = "void draw(char *title, int width, int height) { rule(title, width); }\n";
//! let program = Program::parse(vec![SourceFile::new("draw.c", source)])?;
//! let edits = PassAnother.propose(&program, program.statements().next().expect("one statement"));
//! assert_eq!(edits.len(), 1);
//! assert!(program.apply(&edits[0].clone().into())?[0].bytes.ends_with(b"rule(title, height); }\n"));
//! # Ok::<(), apr_mutate::Error>(())
//! ```

mod alternatives;
mod exits;
mod failure;
mod guards;
mod hazards;
mod phrase;
mod predicates;
mod reading;
mod scope;
mod type_names;
mod values;
mod writing;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::edit::Edit;
use crate::language::{Definition, Facts};
use crate::model::Features;
use crate::program::{Catalogue, Position, Program};
pub use crate::syntax::term_ref::TermRef;
pub use crate::syntax::terms::{Form, Term, Use};
pub use crate::syntax::types::Type;
use crate::syntax::{
    Declaration, FileTerms, Kind, Map, ParsedFile, Set, Sort, Statement, StatementId,
};
pub(crate) use alternatives::Quoted;
pub(crate) use exits::{FOREIGN_ERROR, Returns};
pub use failure::Failure;
pub(crate) use failure::{Difference, strings_in};
pub use guards::Join;
pub(crate) use phrase::{Phrase, holes};
pub(crate) use predicates::Predicate;
pub use values::InScope;
pub(crate) use values::Value;

/// A statement with more terms than this is taken for generated data, and the rest are not edited.
const MAX_TERMS: usize = 150;
/// How many bytes of its function, on each side of a statement, count as near it.
const NEAR_BYTES: usize = 3000;

/// One statement of a program, with all that is known of the code around it.
///
/// The first site in a file works out the types of all its terms. Later ones are cheap.
pub struct Site<'a> {
    pub(crate) program: &'a Program,
    pub(crate) id: StatementId,
    pub(crate) file: ParsedFile<'a>,
    pub(crate) path_hash: u64,
    /// The statement's position in its file.
    pub(crate) index: usize,
    pub(crate) statement: &'a Statement,
    pub(crate) language: &'static Definition,
    pub(crate) facts: &'static Facts,
    pub(crate) file_terms: Arc<FileTerms>,
    pub(crate) catalogue: &'a Catalogue,
    pub(crate) failure: &'a Failure,
    /// The innermost function or closure, among the file's declarations.
    routine: Option<usize>,
    /// The span of the outermost function or, outside any, of the statement.
    outer_span: Range<usize>,
    memo: OnceLock<Arc<Memo>>,
}

/// What several operators need, and is too slow to work out for each.
#[derive(Default)]
struct Memo {
    values: OnceLock<Vec<Value>>,
    predicates: OnceLock<Vec<Predicate>>,
    mentioned_types: OnceLock<Vec<(Phrase, Features)>>,
    /// The variables that only this statement reads, and only once.
    read_only_here: OnceLock<Vec<String>>,
    /// By operator.
    edits: Mutex<Map<&'static str, Vec<Edit>>>,
}

impl<'a> Site<'a> {
    /// The site of a statement. It panics, as indexing does, on an id from a larger program.
    pub fn new(program: &'a Program, id: StatementId) -> Self {
        let (file, statement) = (program.file(id), program.statement(id));
        let (language, file_terms) = (program.definition(id), program.terms(id));
        let is_around = |it: &Declaration| {
            it.parameters.is_some()
                && (it.span.start + 1..it.span.end).contains(&statement.span.start)
        };
        let outermost = file_terms.declarations.iter().find(|it| is_around(it));
        Self {
            program,
            id,
            file,
            path_hash: file.source.path_hash(),
            index: file.index(id),
            statement,
            language,
            facts: language.facts,
            catalogue: &program.catalogues[language.name],
            routine: file_terms.declarations.iter().rposition(is_around),
            outer_span: outermost.map_or(&statement.span, |routine| &routine.span).clone(),
            failure: Failure::NONE,
            memo: OnceLock::new(),
            file_terms,
        }
    }

    fn memo(&self) -> &Memo {
        self.memo.get_or_init(|| self.program.memo(self.id, self.failure.digest))
    }

    pub(crate) fn knowing(self, failure: &'a Failure) -> Self {
        Self { failure, ..self }
    }

    /// An operator's edits, which another that builds on them may ask for again.
    pub(crate) fn edits_once(
        &self,
        operator: &'static str,
        propose: impl FnOnce() -> Vec<Edit>,
    ) -> Vec<Edit> {
        let mut known = self.memo().edits.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(operator).or_insert_with(propose).clone()
    }

    /// The `most` that the model likes best, one for each text, and best first.
    pub(crate) fn best<T>(
        &self,
        all: Vec<T>,
        most: usize,
        parts: impl Fn(&T) -> (&str, &Features),
    ) -> Vec<T> {
        let table = self.program.model.table(self.language.name);
        let mut all = Vec::from_iter(all.into_iter().map(|it| (table.score("", parts(&it).1), it)));
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut seen, all) = (Set::default(), all.into_iter().map(|it| it.1));
        all.filter(|it| seen.insert(parts(it).0.to_owned())).take(most).collect()
    }

    /// The statement's terms, without those of the statements inside it. Each comes before its parts.
    pub fn terms(&self) -> impl Iterator<Item = TermRef<'_>> + Clone {
        self.terms_of(self.index)
    }

    /// The terms of its function that are within 3,000 bytes of it, in source order.
    pub fn nearby_terms(&self) -> impl DoubleEndedIterator<Item = TermRef<'_>> + Clone {
        let first = if self.routine.is_some() { self.outer_span.start } else { 0 };
        let near = self.start().saturating_sub(NEAR_BYTES)..self.start() + NEAR_BYTES;
        self.file_terms.within(near.start.max(first)..near.end.min(self.outer_span.end))
    }

    /// The condition of an `if`, a loop or a conditional expression: the statement's first.
    pub fn condition(&self) -> Option<TermRef<'_>> {
        self.conditions().find(|term| term.role == Use::Condition)
    }

    pub(crate) fn terms_of(&self, statement: usize) -> impl Iterator<Item = TermRef<'_>> + Clone {
        let own = self.file_terms.own[statement].iter().take(MAX_TERMS);
        own.map(|&term| self.file_terms.get(term))
    }

    /// All the statement's strings, even if it is a long table.
    pub(crate) fn strings(&self) -> impl Iterator<Item = TermRef<'_>> {
        let own = self.file_terms.own[self.index].iter().map(|&term| self.file_terms.get(term));
        own.filter(|it| it.form == Form::Text && it.role != Use::Dropped)
    }

    /// The file's terms that start within so many bytes of the statement.
    pub(crate) fn terms_within(&self, bytes: usize) -> impl Iterator<Item = TermRef<'_>> + Clone {
        self.file_terms.within(self.start().saturating_sub(bytes)..self.start() + bytes)
    }

    /// The statement's terms whose value is used, so that another could take their place.
    pub(crate) fn replaceable_terms(&self) -> impl Iterator<Item = TermRef<'_>> {
        use Form::{Assign, Group, Keyword, Other, Slice};
        let used = self
            .terms()
            .filter(|term| !matches!(term.role, Use::Target | Use::Dropped | Use::Caught));
        used.filter(|term| !matches!(term.form, Group | Assign | Keyword | Slice | Other))
    }

    /// Whether it makes sense to put a call around a term.
    pub(crate) fn is_wrappable(&self, term: TermRef<'_>) -> bool {
        let may_be_closure = !self.facts.has_static_types && term.role != Use::Argument;
        (term.varies() || term.form == Form::Collection)
            && !matches!(term.role, Use::Condition | Use::Caught)
            && !self.is_namespace(term)
            && (term.form != Form::Closure || may_be_closure)
    }

    /// The statement's terms that are true or false.
    pub(crate) fn clauses(&self) -> impl Iterator<Item = TermRef<'_>> {
        self.terms().filter(|term| is_clause(term) && term.form != Form::Group)
    }

    /// The clauses that are not a part of a larger one.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = TermRef<'_>> {
        let ends_condition =
            |it: TermRef<'_>| it.form == Form::Choice || !is_clause(&it) && it.form != Form::Not;
        self.clauses().filter(move |term| term.outer().is_none_or(ends_condition))
    }

    pub(crate) fn start(&self) -> usize {
        self.statement.span.start
    }

    pub(crate) fn slice(&self, span: Range<usize>) -> &str {
        self.file_terms.slice(&span)
    }

    /// In (0, 1]: less with every few lines between an offset and the statement.
    pub(crate) fn nearness(&self, at: usize) -> f64 {
        1.0 / (1.0 + at.abs_diff(self.start()) as f64 / 400.0)
    }

    /// About how many lines lie between an offset and the statement.
    pub(crate) fn distance(&self, at: usize) -> usize {
        at.abs_diff(self.start()) / 40
    }

    /// The innermost function or closure.
    pub(crate) fn routine(&self) -> Option<&Declaration> {
        Some(&self.file_terms.declarations[self.routine?])
    }

    /// Whether a call of this name would be one of the function that the statement is in.
    pub(crate) fn is_inside(&self, function: &str) -> bool {
        self.routine().is_some_and(|routine| routine.name == function)
    }

    /// The file's statements within so many of this one, with their indices.
    pub(crate) fn statements_within(
        &self,
        count: usize,
    ) -> impl Iterator<Item = (usize, &'a Statement)> + Clone {
        let all = self.file.outline.statements.iter().enumerate();
        all.take(self.index + count).skip(self.index.saturating_sub(count))
    }

    pub(crate) fn statement_at(&self, index: usize) -> &'a Statement {
        &self.file.outline.statements[index]
    }

    /// The statement that the one at `index` is inside.
    pub(crate) fn parent_of(&self, index: usize) -> Option<usize> {
        self.file_terms.parents[index]
    }

    /// The statement that this one is inside, if that is in the same function.
    pub(crate) fn parent(&self) -> Option<usize> {
        self.parent_of(self.index).filter(|&it| self.statement_at(it).scope == self.statement.scope)
    }

    /// The indices of the statements directly inside the one at `outer`, block by block.
    pub(crate) fn blocks_of(&self, outer: usize) -> Vec<Vec<usize>> {
        self.file.blocks_of(outer)
    }

    /// The word that opens the statement.
    pub(crate) fn keyword(&self) -> &str {
        let text = self.slice(self.statement.span.clone());
        text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    }

    /// Whether other statements may go beside it, or in its place.
    fn admits_code(&self) -> bool {
        !self.statement.pinned && !self.file.is_later_branch(self.statement)
    }

    /// Whether the code after it compiles, and is well defined, if it does not run.
    pub(crate) fn is_optional(&self) -> bool {
        self.program.is_removable(self.id) && self.admits_code()
    }

    /// The gaps that belong to the statement. The gap after a
    /// statement belongs to the next one, if there is a next.
    pub(crate) fn gaps(&self) -> Vec<Position> {
        let Statement { kind, previous, next, comes_first, flow, .. } = self.statement;
        let leaves = |statement: &Statement| statement.kind == Kind::Jump || statement.flow.leaves;
        let mut gaps = Vec::new();
        if !comes_first && !previous.is_some_and(|previous| leaves(self.statement_at(previous))) {
            gaps.push(Position::Before);
        }
        if next.is_none() && !leaves(self.statement) && !flow.is_value {
            gaps.push(Position::After);
        }
        gaps.retain(|_| self.admits_code() && *kind != Kind::Placeholder);
        gaps
    }

    pub(crate) fn has_gap_before(&self) -> bool {
        self.gaps().contains(&Position::Before)
    }
}

impl fmt::Debug for Site<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Site({})", self.program.location(self.id))
    }
}

fn is_clause(term: &Term) -> bool {
    let is_test = matches!(term.form, Form::Binary | Form::Not) && term.ty.sort == Sort::Truth;
    term.form != Form::Other
        && (term.role == Use::Condition || is_test && term.role != Use::Dropped)
}
