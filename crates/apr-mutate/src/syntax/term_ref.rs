//! A term together with its file, which gives it a text and relatives.

use std::fmt;
use std::ops::{Deref, Range};

use super::{Declaration, FileTerms, Form, Set, Term, Use, text};

/// One expression of a file. It dereferences to the [`Term`], which has its form, use and type.
#[derive(Clone, Copy)]
pub struct TermRef<'a> {
    pub(crate) file: &'a FileTerms,
    term: &'a Term,
}

impl FileTerms {
    pub fn get(&self, index: usize) -> TermRef<'_> {
        TermRef { file: self, term: &self.all[index] }
    }

    /// The terms that start in a span.
    pub fn within(
        &self,
        span: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = TermRef<'_>> + Clone {
        let index = |at: usize| self.all.partition_point(|term| term.span.start < at);
        let terms = self.all.get(index(span.start)..index(span.end)).unwrap_or_default();
        terms.iter().map(|term| TermRef { file: self, term })
    }

    /// The names in the file that look like those of types, each with how it is spelt there, as in `ast.Call`.
    pub fn type_spellings(&self) -> &[(String, String)] {
        self.type_spellings.get_or_init(|| {
            let is_type = |it: &TermRef<'_>| {
                matches!(it.form, Form::Name | Form::Member | Form::Call)
                    && it.is_capitalised()
                    && it.name().contains(char::is_lowercase)
                    && it.qualifier().bytes().all(|it| it == b'.' || text::is_word_byte(it))
                    && it.subterms().all(|it| !it.is_local() || it.role != Use::Receiver)
            };
            let used = self.within(0..usize::MAX).filter(is_type);
            let used = used.map(|it| (it.name().into(), [it.qualifier(), it.name()].concat()));
            let classes = self.declarations.iter().map(|it| (it.owner.clone(), it.owner.clone()));
            let mut seen = Set::from_iter([String::new()]);
            classes.chain(used).filter(|it| seen.insert(it.0.clone())).collect()
        })
    }
}

impl<'a> TermRef<'a> {
    /// Its source. A byte that is not UTF-8 shows as U+001A.
    pub fn text(self) -> &'a str {
        self.file.slice(&self.span)
    }

    /// The last word of a name, the name of a member, callee or keyword argument, the type of a
    /// cast, or the token of an operator. Otherwise nothing.
    pub fn name(self) -> &'a str {
        self.file.slice(&self.name)
    }

    /// What stands before its name, such as `self.` or `Vec::`.
    pub fn qualifier(self) -> &'a str {
        self.file.slice(&(self.span.start..self.name.start))
    }

    /// Whether it is the name of a parameter or a local variable.
    pub fn is_local(self) -> bool {
        self.variable.is_some()
    }

    /// The term that it is a part of.
    pub fn parent(self) -> Option<Self> {
        Some(self.file.get(self.parent?))
    }

    /// The terms directly inside it, in source order.
    pub fn parts(self) -> impl Iterator<Item = Self> + Clone {
        self.term.parts.iter().map(|&part| self.file.get(part))
    }

    /// The object whose member, element or method it takes.
    pub fn receiver(self) -> Option<Self> {
        self.parts().find(|part| part.role == Use::Receiver)
    }

    /// The arguments, if it is a call.
    pub fn arguments(self) -> Vec<Self> {
        self.parts().filter(|part| part.role == Use::Argument).collect()
    }

    /// The two sides, if it is a binary operation or an assignment.
    pub fn operands(self) -> Option<(Self, Self)> {
        let [left, right] = self.parts[..] else { return None };
        matches!(self.form, Form::Binary | Form::Assign)
            .then(|| (self.file.get(left), self.file.get(right)))
    }

    /// The term itself, and all that are inside it.
    pub fn subterms(self) -> impl Iterator<Item = Self> {
        self.file.within(self.span.clone()).filter(move |inner| inner.span.end <= self.span.end)
    }

    /// The terms around it, innermost first.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |outer| outer.parent())
    }

    /// The nearest term around it that is more than parentheses.
    pub(crate) fn outer(self) -> Option<Self> {
        self.ancestors().find(|outer| outer.form != Form::Group)
    }

    pub(crate) fn is_part_of(self, form: Form) -> bool {
        self.parent().is_some_and(|parent| parent.form == form)
    }

    /// Whether it ends a list, a tuple or a set that is written out.
    pub(crate) fn is_last_element(self) -> bool {
        let list = self.parent().filter(|it| it.form == Form::Collection && it.role != Use::Target);
        list.and_then(|it| it.parts().last()).is_some_and(|last| last.span == self.span)
    }

    /// Whether it is a call that a template would make once more, or a part of one.
    pub(crate) fn is_in_call_of(self, template: &str) -> bool {
        let Some((before, _)) = template.split_once('(') else { return false };
        let is_called =
            |it: Self| !it.name.is_empty() && before.rsplit('.').next() == Some(it.name());
        [Some(self), self.parent()]
            .into_iter()
            .flatten()
            .any(|it| it.form == Form::Call && is_called(it))
    }

    /// The operator of its parent, or nothing.
    pub(crate) fn parent_operator(self) -> &'static str {
        self.parent().map_or("", |parent| parent.operator)
    }

    /// The other side of the operation or assignment that it is one side of.
    pub(crate) fn sibling(self) -> Option<Self> {
        let (left, right) = self.parent()?.operands()?;
        Some(if left.span == self.span { right } else { left })
    }

    /// The term without its parentheses.
    pub(crate) fn bare(self) -> Self {
        let inner = |term: &Self| match (term.form, &term.parts[..]) {
            (Form::Group, &[inner]) => Some(self.file.get(inner)),
            _ => None,
        };
        std::iter::successors(Some(self), inner).last().unwrap_or(self)
    }

    /// Whether its name is one of these, which are separated by spaces.
    pub(crate) fn is_named(self, names: &str) -> bool {
        !self.name.is_empty() && text::is_one_of(self.name().as_bytes(), names)
    }

    pub(crate) fn is_capitalised(self) -> bool {
        self.name().starts_with(char::is_uppercase)
    }

    pub(crate) fn is_construction(self) -> bool {
        self.qualifier().starts_with("new ")
    }

    /// Whether it is more than arithmetic on literals.
    pub(crate) fn varies(self) -> bool {
        self.subterms().any(|inner| matches!(inner.form, Form::Name | Form::Call))
    }

    /// Whether what it points to, or one of its members or elements, is assigned.
    pub(crate) fn is_written_through(self) -> bool {
        let access = |term: &Self| {
            term.parent().filter(|outer| match outer.form {
                Form::Member | Form::Index => term.role == Use::Receiver,
                Form::Prefix if outer.operator == "*" => true,
                form => outer.parts.len() == 1 && form != Form::Call && outer.operator != "&",
            })
        };
        std::iter::successors(access(&self), access).take(8).any(|outer| outer.role == Use::Target)
    }

    /// The function or closure that it is in.
    pub(crate) fn routine(self) -> Option<&'a Declaration> {
        Some(&self.file.declarations[self.routine?])
    }

    /// The class or `impl` that it is in, or nothing.
    pub(crate) fn owner(self) -> &'a str {
        self.routine().map_or("", |routine| &routine.owner)
    }
}

impl Deref for TermRef<'_> {
    type Target = Term;

    fn deref(&self) -> &Term {
        self.term
    }
}

impl fmt::Debug for TermRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({:?})", self.form, self.text())
    }
}
