//! The types and exceptions that a failure names, as they are spelt at a site, and the tests for them.

use super::predicates::{Predicate, Subject};
use super::{Form, Phrase, Site, TermRef, Use, Value};
use crate::language::Crash;
use crate::model::Features;
use crate::syntax::{Declaration, Sort, text};

/// How many types are tried, and how many of the statement's values and of its function's parameters.
const MAX_TYPES: usize = 5;
const MAX_SUBJECTS: usize = 5;

impl Site<'_> {
    /// How to write the name of a type here. `None` if it would need an import.
    pub(crate) fn spelling_of(&self, name: &str) -> Option<String> {
        if text::is_one_of(name.as_bytes(), self.facts.library_types) || self.can_read(name) {
            return Some(name.into());
        }
        let spelt = self.file_terms.type_spellings().iter().find(|it| it.0 == name)?;
        Some(spelt.1.clone())
    }

    /// Whether a value is a class, of which any check always gives the same.
    pub(super) fn names_a_type(&self, Value { name, form, variable, .. }: &Value) -> bool {
        let is_named_so = name == "__class__"
            || text::is_one_of(name.as_bytes(), self.facts.library_types)
            || name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        self.facts.type_tests.is_some() && is_named_so && variable.is_none() && *form != Form::Call
    }

    /// The types that the failure or its tests name, likeliest first.
    pub(crate) fn mentioned_types(&self) -> &[(Phrase, Features)] {
        self.memo().mentioned_types.get_or_init(|| {
            let own = self.file_terms.type_spellings().iter().map(|it| (&*it.0, &*it.1));
            let library = self.facts.library_types.split(' ').map(|it| (it, it));
            let found = own.chain(library).filter_map(|(name, spelling)| {
                let source = self.failure.source_of(name.as_bytes())?;
                let is_error = name.ends_with("Error") || name.ends_with("Exception");
                (!is_error).then(|| (Phrase::atom(spelling), Features::of("type from", source)))
            });
            self.best(found.collect(), MAX_TYPES, |it| (&it.0.text, &it.1))
        })
    }

    /// The type that a value had where the failure arose, or the nearest base of it that can be named.
    pub(crate) fn type_at_failure(&self, value: &str) -> Option<(Phrase, Features)> {
        let spelling = self.failure.types_of(value).find_map(|it| self.spelling_of(it))?;
        Some((Phrase::atom(spelling), Features::of("type from", "failure")))
    }

    /// What follows the dot to read each field of a class, or to call each method that takes nothing.
    pub(crate) fn members_of(&self, class: &str) -> Vec<(Phrase, Features)> {
        let is_field = |it: &TermRef<'_>| it.form == Form::Member && it.qualifier() == "self.";
        let is_own = |it: &&Declaration| it.owner == class;
        let methods = self.file_terms.declarations.iter().filter(is_own);
        let fields =
            methods.flat_map(|it| self.file_terms.within(it.span.clone())).filter(is_field);
        let fields = self.nearest_of_each(fields).into_iter();
        let fields =
            fields.map(|(it, count)| (it.name().into(), Features::of("member's uses", count)));
        let queries =
            self.catalogue.members(class).filter(|it| it.takes(0) && !it.name.starts_with('_'));
        let queries =
            queries.map(|it| (format!("{}()", it.name), Features::of("source", "method")));
        fields.chain(queries).map(|(text, features)| (Phrase::atom(text), features)).collect()
    }

    /// The tests of a value's type, and of whether it has the member that the statement takes.
    pub(super) fn check_types(&self, found: &mut Vec<Predicate>) {
        let Some([is_a, has]) = self.facts.type_tests else { return };
        let is_missed =
            |access: &TermRef<'_>| self.failure.strings.iter().any(|it| it == access.name());
        let accesses =
            self.terms().filter(|it| is_missed(it) && self.failure.traced.contains(&self.id));
        // The values that lacked a member here.
        let lacking = Vec::from_iter(accesses.filter_map(|it| Some(it.receiver()?.text())));
        let mut add = |template: &str, [value, other]: [&Phrase; 2], features: Features| {
            let is =
                self.fill_holes(template, |hole| Some(if hole == "a" { value } else { other }));
            let position = self.values().iter().position(|it| it.phrase.text == value.text);
            for (tests, is_opposite) in
                [([is.clone(), self.not(&is)], false), ([self.not(&is), is], true)]
            {
                let subject =
                    Some(Subject { value: position, text: value.text.clone(), is_for_null: true });
                let features = features.clone().with("lacks the type", is_opposite);
                let averts =
                    (is_opposite && lacking.contains(&&*value.text)).then_some(Crash::Raised);
                found.push(Predicate { subject, averts, ..Predicate::new(features, tests) });
            }
        };
        let is_open = |it: &TermRef<'_>| {
            matches!(it.form, Form::Name | Form::Member | Form::Index)
                && (it.form != Form::Name || it.is_local())
                && !matches!(it.role, Use::Target | Use::Dropped)
                && !self.is_namespace(*it)
                && self.can_evaluate(*it)
        };
        let own = Vec::from_iter(self.terms().filter(is_open).take(MAX_SUBJECTS));
        for (term, access) in own.iter().filter_map(|it| Some((it, it.parent()?))) {
            if term.role == Use::Receiver && !access.name().is_empty() {
                let features = Features::of("predicate", "has the member")
                    .with("is missed", is_missed(&access));
                add(has, [&(*term).into(), &self.string(access.name())], features);
            }
        }
        let parameters = self.routine().into_iter().flat_map(|it| it.parameters());
        let parameters = parameters.filter(|it| self.local(&it.name).is_some()).take(MAX_SUBJECTS);
        let subjects = own.iter().map(|&it| (it.into(), it.ty.sort, "its own"));
        let subjects = subjects
            .chain(parameters.map(|it| (Phrase::atom(&it.name), Sort::Unknown, "parameter")));
        let owner = self.routine().map(|it| &it.owner).filter(|it| self.can_read(it));
        let owner = owner.map(|it| (Phrase::atom(it), Features::of("type from", "own class")));
        for (value, sort, kind) in subjects {
            let seen = self.type_at_failure(&value.text);
            // A value of a known sort is of no class that the tests happen to name.
            let guessed = self.mentioned_types().iter().chain(&owner);
            let guessed = guessed.filter(|_| matches!(sort, Sort::Unknown | Sort::Object));
            for (ty, features) in seen.iter().chain(guessed) {
                let features = features.clone().with("predicate", "type").with("tested", kind);
                add(is_a, [&value, ty], features.with("sort", sort));
            }
        }
    }
}
