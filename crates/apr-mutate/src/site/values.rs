//! The expressions that can be written at a site, and how well each could stand for another.

use super::{Form, Phrase, Site, TermRef, Type, Use};
use crate::model::{Features, Level};
use crate::program::usage::{identity, variable_identity};
use crate::syntax::{MAX_TERM_BYTES, Sort};

const MAX_VALUES: usize = 100;
/// How many bytes on each side are searched for the fields and constants that other functions use, and
/// how many of those are kept.
const REACH: usize = 12_000;
const MAX_DISTANT: usize = 30;

/// An expression that can be evaluated just before a statement, and that seems to have no effect.
/// It may still fail, as `a[i]` or `p->next` can.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct InScope {
    /// Its text, on one line.
    pub text: String,
    /// The kind of its value.
    pub sort: Sort,
    /// Its type as the program spells it, or nothing if that is unknown.
    pub type_name: String,
    /// It is a parameter or a local variable.
    pub is_variable: bool,
    /// In (0, 1]: more if the function uses it close to the statement.
    pub nearness: f64,
}

/// An expression [in scope](InScope), with what the model weighs it by.
pub(crate) struct Value {
    pub phrase: Phrase,
    pub form: Form,
    pub ty: Type,
    /// Its last name.
    pub name: String,
    pub variable: Option<usize>,
    pub nearness: f64,
    /// One bit for each way in which the function uses it.
    pub usage: u64,
    pub is_assignable: bool,
    pub features: Features,
}

impl Site<'_> {
    /// Up to 100 expressions that are in scope at the statement, nearest first: those of its function,
    /// and some fields and constants that others use.
    pub fn in_scope(&self) -> Vec<InScope> {
        let values = self.values().iter().map(|value| InScope {
            text: value.phrase.text.clone(),
            sort: value.ty.sort,
            type_name: value.ty.name.clone(),
            is_variable: value.variable.is_some(),
            nearness: value.nearness,
        });
        values.collect()
    }

    /// Nearest first.
    pub(crate) fn values(&self) -> &[Value] {
        self.memo().values.get_or_init(|| {
            let mut values = self.values_in_use();
            self.add_other_variables(&mut values);
            values.sort_by(|a, b| {
                b.nearness.total_cmp(&a.nearness).then(a.phrase.text.cmp(&b.phrase.text))
            });
            values.truncate(MAX_VALUES);
            values
        })
    }

    /// The expressions that the code nearby has, each at its nearest use.
    fn values_in_use(&self) -> Vec<Value> {
        let is_value = |term: &TermRef<'_>| match term.form {
            _ if term.span.len() > MAX_TERM_BYTES || term.role == Use::Caught => false,
            _ if self.routine.is_none() && term.routine.is_some() => false,
            Form::Name | Form::Member => !self.is_namespace(*term),
            Form::Call | Form::Index | Form::Binary | Form::Prefix | Form::Cast => {
                term.role != Use::Dropped && !term.is_message && term.varies()
            }
            _ => false,
        };
        let is_field = |term: &TermRef<'_>| match term.form {
            Form::Name => !term.is_local() && term.role != Use::Receiver,
            Form::Member => true,
            form => form == Form::Call && term.parts.len() == 1 && term.receiver().is_some(),
        };
        let usable = |terms: Vec<(TermRef<'_>, usize)>, most| {
            let usable = terms.into_iter().filter(|&(term, _)| self.can_evaluate(term)).take(most);
            Vec::from_iter(usable.map(|(term, count)| self.value_of(term, count)))
        };
        let mut values =
            usable(self.nearest_of_each(self.nearby_terms().filter(is_value)), usize::MAX);
        // In a constructor, a compiler objects to a field that has no value yet.
        let has_fields =
            !self.facts.checks_types || self.routine().is_some_and(|it| !it.name.is_empty());
        let distant = self
            .terms_within(if has_fields { REACH } else { 0 })
            .filter(|it| !self.outer_span.contains(&it.span.start));
        let mut distant = self.nearest_of_each(distant.filter(is_field).filter(is_value));
        distant.retain(|(term, _)| values.iter().all(|it| it.phrase.text != term.text()));
        values.extend(usable(distant, MAX_DISTANT));
        values
    }

    fn add_other_variables(&self, values: &mut Vec<Value>) {
        let (variables, outer) = (&self.file_terms.variables, &self.outer_span);
        let first = variables
            .partition_point(|it| it.visible.end <= outer.start && it.visible.start < outer.start);
        let locals = (first..).zip(&variables[first..]);
        for (index, variable) in locals.take_while(|(_, it)| it.visible.start < outer.end) {
            let name = &variable.name;
            let is_listed = values.iter().any(|value| value.phrase.text == *name);
            if !is_listed && !name.starts_with('_') && self.local(name) == Some(index) {
                values.push(Value {
                    phrase: Phrase::atom(name),
                    form: Form::Name,
                    ty: variable.ty.clone(),
                    name: name.clone(),
                    variable: Some(index),
                    nearness: self.nearness(variable.visible.start).max(0.3),
                    usage: self.usage(Some(variable_identity(index))),
                    is_assignable: self.may_assign(index),
                    features: Features::of(
                        "value",
                        if variable.is_parameter { "unused parameter" } else { "unused variable" },
                    ),
                });
            }
        }
    }

    /// `count` is how often the code around has it.
    pub(super) fn value_of(&self, term: TermRef<'_>, count: usize) -> Value {
        let variable =
            term.is_local().then(|| self.file_terms.variable(term.text(), self.start())).flatten();
        let kind = match variable.map(|it| &self.file_terms.variables[it]) {
            Some(variable) if variable.is_parameter => "parameter",
            Some(_) if count == 1 && term.role == Use::Target => "unused variable",
            Some(_) => "variable",
            None if term.form == Form::Name && term.is_capitalised() => "constant",
            None => term.form.name(),
        };
        let place = match term.span.start {
            at if !self.outer_span.contains(&at) => "another function",
            at if at < self.start() => "before",
            at if at < self.start() + self.file.head(self.index).len() => "here",
            _ => "after",
        };
        let features = Features::of("value", kind)
            .with("value's place", place)
            .with("value's distance", self.distance(term.span.start))
            .with("value's uses", count.min(5));
        Value {
            phrase: term.into(),
            form: term.form,
            ty: term.ty.clone(),
            name: term.name().to_owned(),
            variable,
            is_assignable: self.is_assignable(term),
            features,
            nearness: self.nearness(term.span.start),
            usage: self.usage(identity(term)),
        }
    }

    fn usage(&self, identity: Option<u64>) -> u64 {
        identity.and_then(|identity| self.file_terms.usage.get(&identity)).copied().unwrap_or(0)
    }

    /// How well a value of one type does where another is wanted, from 0 if it would not compile to
    /// 1 if they are the same.
    pub fn type_likeness(&self, wanted: &Type, given: &Type) -> f64 {
        if wanted.is_named() && wanted.name == given.name {
            return 1.0;
        }
        if !self.facts.has_static_types {
            return match (wanted.sort, given.sort) {
                (Sort::Unknown, _) | (_, Sort::Unknown) | (Sort::Object, Sort::Object) => 0.4,
                (wanted, given) if wanted == given => 0.9,
                _ => 0.05,
            };
        }
        match (wanted.is_named(), given.is_named()) {
            _ if wanted.sort != given.sort || !wanted.sort.is_scalar() => 0.0,
            _ if (self.facts.converts)(wanted, given) => 0.6,
            (false, false) => 0.4,
            (false, _) | (_, false) if wanted.sort == Sort::Truth => 0.4,
            _ => 0.0,
        }
    }

    /// Likewise, but more lenient where types are only guessed.
    pub(crate) fn lenient_type_likeness(&self, wanted: &Type, given: &Type) -> f64 {
        let likeness = self.type_likeness(wanted, given);
        if self.facts.has_static_types { likeness } else { likeness.sqrt() }
    }

    /// How well a value could stand for a term, in [0, 1].
    pub(crate) fn likeness(&self, term: TermRef<'_>, value: &Value) -> f64 {
        let is_only_queried = term.role == Use::Receiver
            && term.parent().is_some_and(|it| {
                it.ty.sort.is_scalar() && it.role != Use::Target && self.can_repeat(it)
            });
        let is_moved =
            self.facts.moves(&value.ty) && !is_only_queried && !self.is_shared_borrow(term);
        let is_value = |term: TermRef<'_>| term.text() == value.phrase.text;
        let is_there = is_value(term) || term.sibling().is_some_and(is_value);
        if is_moved || is_there || self.is_in_closure(term) {
            return 0.0;
        }
        let is_used_alike = self.usage(identity(term)) & value.usage != 0;
        let referent = term.ty.referent();
        match self.type_likeness(&term.ty, &value.ty) {
            _ if is_only_queried && referent == value.ty.referent() && !referent.is_empty() => 1.0,
            fit if is_used_alike && fit > 0.1 => (fit * 2.0).min(1.0),
            // The value may lack the member that the code takes.
            fit if term.role == Use::Receiver && fit < 1.0 => fit * 0.3,
            fit => fit * 0.8,
        }
    }
}
