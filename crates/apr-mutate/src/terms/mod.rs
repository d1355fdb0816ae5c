//! The expressions of a file as *terms*, with their variables and types. Every language fills the
//! same model. A file is read this way only once an operator asks about one of its statements.

mod catalogue;
mod inference;
mod phrase;
mod shelf;
mod types;

use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use catalogue::{ALIAS, Catalogue, Declaration, Parameter, Receiver};
pub(crate) use phrase::{OPERATORS, Phrase, Top, is_comparison, is_logical};
pub(crate) use shelf::Shelf;
pub use types::Sort;
pub(crate) use types::{Type, base_name};

use crate::hash::{Digest, Map};
use crate::language::Idiom;
use crate::outline::Outline;
use crate::program::Unit;

/// Stands in [`Reading::text`] for each byte that is not UTF-8. No new code may hold it.
pub(crate) const UNREADABLE: char = '\x1a';

/// Longer terms are neither compared with others nor copied.
pub(crate) const MAX_TERM_BYTES: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Number,
    Text,
    Character,
    Truth,
    Null,
    /// A variable, a constant or a path.
    Name,
    Member,
    Call,
    Index,
    /// The bounds of a slice or a range.
    Slice,
    Binary,
    Not,
    /// Any other operator before its operand.
    Prefix,
    Cast,
    /// Parentheses.
    Group,
    /// A conditional expression.
    Choice,
    /// It changes a variable: `=`, `+=` or `++`.
    Assign,
    /// A value with a name, as an argument or in a struct.
    Keyword,
    /// A list, a tuple or a map, written out.
    Collection,
    Closure,
    Other,
}

impl Form {
    pub fn is_literal(self) -> bool {
        matches!(self, Self::Number | Self::Text | Self::Character | Self::Truth | Self::Null)
    }
}

/// What is done with a term's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    Value,
    Condition,
    /// It is assigned, or lent to be changed.
    Target,
    /// A member or an element of it is taken, or a method of it called.
    Receiver,
    Argument,
    Index,
    Bound,
    Operand,
    Iterated,
    Returned,
    Dropped,
}

pub(crate) struct Term {
    pub span: Range<usize>,
    pub form: Form,
    pub role: Use,
    /// The last word of a name, or the name of a member, callee or keyword; a cast's type; or the
    /// token of an operator.
    pub name: Range<usize>,
    pub operator: &'static str,
    pub parent: Option<usize>,
    pub parts: Vec<usize>,
    /// The function or closure that it is in, among the declarations.
    pub routine: Option<usize>,
    /// It only makes the message of an error.
    pub is_message: bool,

    // `Reading::new` derives the rest.
    pub kind: Type,
    pub variable: Option<usize>,
}

/// A parameter or a local variable.
#[derive(Default)]
pub(crate) struct Variable {
    pub name: String,
    /// Its type as it is spelt, or nothing.
    pub declared: String,
    /// The expression that it starts as or, if it `iterates`, takes its values from.
    pub value: Option<Range<usize>>,
    pub iterates: bool,
    pub visible: Range<usize>,
    pub is_parameter: bool,
    pub is_constant: bool,
    pub points_to_constant: bool,
    /// `Reading::new` derives this.
    pub kind: Type,
}

#[derive(Default)]
pub(crate) struct Reading {
    /// The file, at its own offsets.
    pub text: String,
    /// In source order, each before those inside it.
    pub terms: Vec<Term>,
    pub variables: Vec<Variable>,
    pub by_name: Map<String, Vec<usize>>,
    pub declarations: Vec<Declaration>,

    // `Reading::new` derives the rest.
    /// For each statement its own terms, and the statement around it.
    pub own: Vec<Vec<usize>>,
    pub parents: Vec<Option<usize>>,
    /// By `identity`, one bit for each way in which a function uses an expression.
    pub usage: Map<u64, u64>,
    /// By `family`, the first use of each member, callee or path.
    pub families: Map<u64, Vec<usize>>,
    /// One level of indentation.
    pub indent: String,
    pub braces_have_own_lines: bool,
    /// For each statement, a hash that like statements share. An operator fills it when it needs it.
    pub skeletons: OnceLock<Vec<u64>>,
}

impl Reading {
    /// Nothing is read yet.
    pub fn blank(source: &[u8]) -> Self {
        let mut text = String::with_capacity(source.len());
        for chunk in source.utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().map(|_| UNREADABLE));
        }
        Self { text, ..Self::default() }
    }

    pub fn new(unit: Unit<'_>, catalogue: &Catalogue) -> Self {
        let (source, idiom) = (&unit.file.bytes, unit.language.idiom());
        let mut reading = unit.language.read(source);
        reading.share_out(unit.outline);
        inference::infer(&mut reading, idiom, catalogue);
        for index in 0..reading.terms.len() {
            let term = &reading.terms[index];
            let (identity, way) = (reading.identity(term), reading.way_of_use(term));
            let family = reading.family(term, idiom).filter(|&family| {
                let known = reading.families.get(&family).map_or(&[][..], Vec::as_slice);
                let differs =
                    |&other: &usize| reading.name(&reading.terms[other]) != reading.name(term);
                known.len() < MAX_FAMILY && known.iter().all(differs)
            });
            if let Some(family) = family {
                reading.families.entry(family).or_default().push(index);
            }
            if let Some(identity) = identity {
                *reading.usage.entry(identity).or_default() |= way;
            }
        }
        reading.indent = String::from_utf8_lossy(crate::text::indent_unit(source)).into_owned();
        reading.braces_have_own_lines = crate::language::braces_have_own_lines(source);
        reading
    }

    /// Gives each term to the innermost statement that holds it.
    fn share_out(&mut self, outline: &Outline) {
        let statements = &outline.statements;
        let mut open: Vec<usize> = Vec::new();
        for index in 0..statements.len() {
            while open.pop_if(|outer| *outer + statements[*outer].descendants < index).is_some() {}
            self.parents.push(open.last().copied());
            open.push(index);
        }
        self.own = vec![Vec::new(); statements.len()];
        for (index, term) in self.terms.iter().enumerate() {
            let started = statements.partition_point(|other| other.span.start <= term.span.start);
            let mut around = std::iter::successors(started.checked_sub(1), |&at| self.parents[at]);
            if let Some(owner) = around.find(|&at| term.span.end <= statements[at].span.end) {
                self.own[owner].push(index);
            }
        }
    }

    pub fn slice(&self, span: &Range<usize>) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }

    pub fn text(&self, term: &Term) -> &str {
        self.slice(&term.span)
    }

    pub fn name(&self, term: &Term) -> &str {
        self.slice(&term.name)
    }

    /// What stands before a term's name, such as `self.` or `Vec::`.
    pub fn qualifier(&self, term: &Term) -> &str {
        self.slice(&(term.span.start..term.name.start))
    }

    pub fn parent(&self, term: &Term) -> Option<&Term> {
        Some(&self.terms[term.parent?])
    }

    pub fn parts<'a>(&'a self, term: &'a Term) -> impl Iterator<Item = &'a Term> + Clone {
        term.parts.iter().map(|&part| &self.terms[part])
    }

    pub fn part<'a>(&'a self, term: &'a Term, role: Use) -> Option<&'a Term> {
        self.parts(term).find(|part| part.role == role)
    }

    pub fn arguments<'a>(&'a self, call: &'a Term) -> Vec<&'a Term> {
        self.parts(call).filter(|part| part.role == Use::Argument).collect()
    }

    /// The two sides of an operator or an assignment.
    pub fn operands(&self, term: &Term) -> Option<(&Term, &Term)> {
        let [left, right] = term.parts[..] else { return None };
        matches!(term.form, Form::Binary | Form::Assign)
            .then(|| (&self.terms[left], &self.terms[right]))
    }

    /// The other side of the operator or assignment that a term is one side of.
    pub fn sibling(&self, term: &Term) -> Option<&Term> {
        let (left, right) = self.operands(self.parent(term)?)?;
        Some(if left.span == term.span { right } else { left })
    }

    /// A term without its parentheses.
    pub fn bare<'a>(&'a self, mut term: &'a Term) -> &'a Term {
        while let (Form::Group, [inner]) = (term.form, &term.parts[..]) {
            term = &self.terms[*inner];
        }
        term
    }

    /// The terms that start in a span.
    pub fn within(&self, span: &Range<usize>) -> &[Term] {
        let index = |at: usize| self.terms.partition_point(|term| term.span.start < at);
        let first = index(span.start);
        &self.terms[first..index(span.end).max(first)]
    }

    /// A term and all that are inside it.
    pub fn inside<'a>(&'a self, term: &'a Term) -> impl Iterator<Item = &'a Term> {
        self.within(&term.span).iter().filter(|inner| inner.span.end <= term.span.end)
    }

    /// The variable that a name stands for at an offset.
    pub fn variable(&self, name: &str, at: usize) -> Option<usize> {
        let named = self.by_name.get(name)?;
        let declared = named.partition_point(|&one| self.variables[one].visible.start <= at);
        // A name that is declared over and over is found again among its last declarations.
        let mut latest = named[..declared].iter().rev().take(64).copied();
        latest.find(|&one| self.variables[one].visible.contains(&at))
    }

    pub fn routine(&self, term: &Term) -> Option<&Declaration> {
        Some(&self.declarations[term.routine?])
    }

    /// The class or `impl` that a term is in, or nothing.
    pub fn owner(&self, term: &Term) -> &str {
        self.routine(term).map_or("", |routine| &routine.owner)
    }

    /// Equal for the uses of one expression in one function.
    pub fn identity(&self, term: &Term) -> Option<u64> {
        let is_comparable = term.span.len() <= MAX_TERM_BYTES && !term.form.is_literal();
        is_comparable.then(|| match term.variable {
            Some(variable) => variable_identity(variable),
            None => {
                let routine = term.routine.map_or(0, |routine| routine as u64 + 1);
                Digest::of(self.text(term).as_bytes()).number(routine).value()
            }
        })
    }

    fn way_of_use(&self, term: &Term) -> u64 {
        let way = match (term.role, self.parent(term)) {
            (Use::Receiver, Some(parent)) => Digest::of(self.name(parent).as_bytes()),
            (Use::Argument, Some(call)) => {
                let position = self.parts(call).position(|part| part.span == term.span);
                Digest::of(self.name(call).as_bytes()).number(position.unwrap_or(0) as u64)
            }
            (Use::Index | Use::Bound | Use::Iterated | Use::Returned, _) => {
                Digest::default().number(term.role as u64)
            }
            _ => return 0,
        };
        1 << (way.value() % 64)
    }

    /// Equal for the members of one kind of object, and for the names behind one qualifier.
    pub fn family(&self, term: &Term, idiom: &Idiom) -> Option<u64> {
        let is_named = matches!(term.form, Form::Member | Form::Call)
            || term.form == Form::Name && !self.qualifier(term).is_empty();
        if !is_named || term.name.is_empty() || self.qualifier(term).len() > MAX_TERM_BYTES {
            return None;
        }
        let receiver = self.part(term, Use::Receiver);
        let of = match receiver.map(|receiver| &*receiver.kind.name) {
            None | Some("") => self.qualifier(term),
            // The arguments of a generic type decide what its members take and give.
            Some(name) if idiom.is_strict() => {
                name.trim_start_matches("&mut ").trim_start_matches('&')
            }
            Some(name) => base_name(name),
        };
        Some(Digest::of(of.as_bytes()).number(term.form as u64).value())
    }
}

/// How many members of one family are kept.
const MAX_FAMILY: usize = 200;

pub(crate) fn variable_identity(variable: usize) -> u64 {
    Digest::default().number(variable as u64).value()
}
