//! The functions, fields and constants that a project declares in one language.

use std::ops::Range;

use super::{Sort, Type, base_name};
use crate::hash::Map;
use crate::language::Idiom;
use crate::{Language, Program};

/// The owner of a declaration that gives a type another name.
pub(crate) const ALIAS: &str = "=";

/// How a function takes the object that it is called on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Receiver {
    /// It is free or static.
    #[default]
    None,
    Shared,
    /// It changes or consumes the object, and the compiler checks that it may.
    Exclusive,
}

#[derive(Clone, Default)]
pub(crate) struct Parameter {
    pub name: String,
    pub kind: String,
    pub is_optional: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Declaration {
    /// Empty for a closure.
    pub name: String,
    /// Its class, struct or `impl`, or nothing.
    pub owner: String,
    pub span: Range<usize>,
    /// `None` if it is not a function.
    pub parameters: Option<Vec<Parameter>>,
    /// Its type or that of its result: `void` for no result, and empty if it is unknown.
    pub kind: String,
    pub receiver: Receiver,
    pub is_public: bool,
    /// Not all code may use it: it is `unsafe`, declares exceptions, or needs a trait or a feature.
    pub is_restricted: bool,
    /// Its class may inherit a method that it overrides.
    pub may_override: bool,
    /// The catalogue sets this: the hash of its file's path.
    pub file: u64,
}

impl Declaration {
    pub fn takes(&self, count: usize) -> bool {
        self.parameters.as_ref().is_some_and(|all| {
            (all.iter().filter(|one| !one.is_optional).count()..=all.len()).contains(&count)
        })
    }
}

#[derive(Default)]
pub(crate) struct Catalogue {
    all: Vec<Declaration>,
    by_name: Map<String, Vec<usize>>,
    by_owner: Map<String, Vec<usize>>,
}

/// A name with more declarations than this says nothing of its type.
const MAX_NAMESAKES: usize = 64;

impl Catalogue {
    pub fn new(program: &Program, language: &dyn Language) -> Self {
        let mut catalogue = Self::default();
        let is_read = |path| program.skipped().iter().all(|skipped| skipped.path != path);
        for file in
            program.files().iter().chain(&program.headers).filter(|file| language.owns(&file.path))
        {
            let declarations =
                is_read(&*file.path).then(|| language.read(&file.bytes).declarations);
            let path = file.path_hash();
            for declaration in declarations.into_iter().flatten().filter(|it| !it.name.is_empty()) {
                let index = catalogue.all.len();
                catalogue.by_name.entry(declaration.name.clone()).or_default().push(index);
                catalogue.by_owner.entry(declaration.owner.clone()).or_default().push(index);
                catalogue.all.push(Declaration { file: path, ..declaration });
            }
        }
        catalogue
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Declaration> + Clone + use<'_> {
        let found = self.by_name.get(name).filter(|found| found.len() <= MAX_NAMESAKES);
        found.into_iter().flatten().map(|&index| &self.all[index])
    }

    /// The members of a type.
    pub fn members(&self, kind: &str) -> impl Iterator<Item = &Declaration> + use<'_> {
        let owner = Some(base_name(kind)).filter(|owner| !owner.is_empty());
        let found = owner.and_then(|owner| self.by_owner.get(owner));
        found.into_iter().flatten().map(|&index| &self.all[index])
    }

    /// The function with this many `arguments`, or else the field, that a name stands for. With no
    /// `owner`, or one that lacks it, all that have the name must agree in their types.
    pub fn find(&self, name: &str, owner: &str, arguments: Option<usize>) -> Option<&Declaration> {
        let fitting = self.named(name).filter(|one| {
            one.owner != ALIAS
                && arguments.map_or(one.parameters.is_none(), |count| one.takes(count))
        });
        let is_owned = fitting.clone().any(|one| one.owner == owner);
        let mut found = fitting.filter(|one| !is_owned || one.owner == owner);
        let first = found.next()?;
        let kinds = |one: &'_ Declaration| {
            Vec::from_iter(one.parameters.iter().flatten().map(|parameter| parameter.kind.clone()))
        };
        found.all(|other| other.kind == first.kind && kinds(other) == kinds(first)).then_some(first)
    }

    /// The type with this spelling.
    pub fn type_named(&self, name: &str, idiom: &Idiom) -> Type {
        if name.is_empty() || name == "void" {
            return Type::default();
        }
        let alias = self.named(name).find(|one| one.owner == ALIAS);
        match (idiom.sort_of)(alias.map_or(name, |alias| &alias.kind)) {
            Sort::Unknown => Type::default(),
            sort => Type { name: name.to_owned(), sort },
        }
    }
}
