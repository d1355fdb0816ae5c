//! The tests that a person might add at a statement.

use super::{Form, Phrase, Site, TermRef, Use};
use crate::language::Crash;
use crate::model::Features;
use crate::syntax::{Set, Sort, is_comparison, is_logical, name_likeness};

const MAX_PREDICATES: usize = 160;
/// How many bytes on each side of a statement are searched for conditions to copy.
const REACH: usize = 12_000;
/// How many of those are also tried on other values.
const MAX_ADAPTED: usize = 40;

/// A test for a special case.
pub(crate) struct Predicate {
    /// It holds in that case.
    pub holds: Phrase,
    pub fails: Phrase,
    pub features: Features,
    /// How the statement's own code fails in that case, if it must. The test then has to come first.
    pub averts: Option<Crash>,
    /// What it tests, if that is one value.
    pub subject: Option<Subject>,
}

pub(crate) struct Subject {
    /// The position among the site's values, if it is one of them.
    pub value: Option<usize>,
    pub text: String,
    /// It is tested for being null, or for its type.
    pub is_for_null: bool,
}

impl Predicate {
    pub(super) fn new(features: Features, [holds, fails]: [Phrase; 2]) -> Self {
        Self { holds, fails, features, averts: None, subject: None }
    }

    /// Itself, and then its opposite.
    pub(super) fn with_opposite(self) -> [Self; 2] {
        let features = self.features.clone().with("opposite", true);
        let opposite = Self::new(features, [self.fails.clone(), self.holds.clone()]);
        [self, opposite]
    }
}

impl Site<'_> {
    /// Those that avert a crash of the statement come first, and then the likeliest.
    pub(crate) fn predicates(&self) -> &[Predicate] {
        self.memo().predicates.get_or_init(|| {
            let mut found = Vec::new();
            self.check_own_terms(&mut found);
            self.check_values(&mut found);
            self.check_types(&mut found);
            self.copy_conditions(&mut found);
            self.compare_values(&mut found);
            let mut best = self.best(found, usize::MAX, |it| (&it.holds.text, &it.features));
            best.sort_by_key(|it| it.averts.is_none());
            best.truncate(MAX_PREDICATES);
            best
        })
    }

    /// Comparisons of two like values.
    fn compare_values(&self, found: &mut Vec<Predicate>) {
        let plain = self.values().iter().filter(|value| match value.form {
            Form::Name | Form::Member => value.variable.is_some() || value.ty.is_known(),
            form => form == Form::Call && value.ty.sort == Sort::Integer,
        });
        let variables = plain.clone().filter(|it| it.variable.is_some()).take(12);
        let values =
            Vec::from_iter(variables.chain(plain.filter(|it| it.variable.is_none()).take(6)));
        let own = Set::from_iter(self.terms().map(TermRef::text));
        for (number, &first) in values.iter().enumerate() {
            let comparisons: &[_] = match first.ty.sort {
                Sort::Integer | Sort::Real => &[[">=", "<"], [">", "<="], self.facts.equality],
                Sort::Character => &[self.facts.equality],
                Sort::Truth => continue,
                _ => self.facts.object_comparisons,
            };
            let holders = values.iter().filter(|it| it.ty.sort == Sort::Collection);
            for (operators, holder) in self
                .facts
                .membership
                .iter()
                .flat_map(|it| holders.clone().map(move |holder| (it, holder)))
            {
                if first.ty.sort != Sort::Collection && own.contains(&*first.phrase.text) {
                    let tests = operators.map(|it| self.binary(&first.phrase, it, &holder.phrase));
                    let features = holder.features.clone().with("predicate", "membership");
                    found.extend(Predicate::new(features, tests).with_opposite());
                }
            }
            for &second in &values[number + 1..] {
                let fit = self.type_likeness(&first.ty, &second.ty);
                if fit < 0.4 {
                    continue;
                }
                let used_here =
                    [first, second].into_iter().filter(|it| own.contains(&*it.phrase.text));
                let features = Features::of("predicate", "comparison")
                    .with("compared fit", fit)
                    .with("compared sort", first.ty.sort)
                    .with("compared nearness", first.nearness * second.nearness)
                    .with("compared here", used_here.count())
                    .with("used alike", first.usage & second.usage != 0)
                    .with("names alike", name_likeness(&first.name, &second.name));
                for operators in comparisons {
                    let tests = operators.map(|it| self.binary(&first.phrase, it, &second.phrase));
                    let features = features.clone().with("comparison", operators[0]);
                    found.extend(Predicate::new(features, tests).with_opposite());
                }
            }
        }
    }

    /// The conditions that the file tests elsewhere, as they are or of one of the statement's values.
    fn copy_conditions(&self, found: &mut Vec<Predicate>) {
        let tests = self.terms_within(REACH).filter(|term| {
            term.role == Use::Condition
                && matches!(term.form, Form::Binary | Form::Call | Form::Member | Form::Not)
                && !is_logical(term.operator)
                && !term.is_part_of(Form::Not)
        });
        let own = Set::from_iter(self.terms().map(TermRef::text));
        let tests = self.nearest_of_each(tests).into_iter().filter(|it| self.can_repeat(it.0));
        for (rank, (term, count)) in tests.enumerate() {
            let features = Features::of("distance", self.distance(term.span.start))
                .with("copies", count)
                .with("condition form", term.form)
                .with("condition has text", term.subterms().any(|it| it.form == Form::Text));
            let tests = [term.into(), self.negation(term)];
            if rank < MAX_ADAPTED {
                self.adapt_condition(term, &tests, &features, found);
            }
            if !own.contains(term.text()) && self.can_see(term) {
                let is_shared = |it: TermRef<'_>| {
                    it.is_local() && it.text() != "self" && own.contains(it.text())
                };
                let features = features
                    .with("predicate", "copy")
                    .with("shares a variable", term.subterms().any(is_shared));
                found.extend(Predicate::new(features, tests).with_opposite());
            }
        }
    }

    /// A condition that has one variable, with one that the statement uses in its place.
    fn adapt_condition(
        &self,
        condition: TermRef<'_>,
        tests: &[Phrase; 2],
        features: &Features,
        found: &mut Vec<Predicate>,
    ) {
        let mut locals = condition.subterms().filter(|it| it.is_local() && it.text() != "self");
        let (Some(old), None) = (locals.next(), locals.next()) else { return };
        let is_plain_check = condition.operands().is_some_and(|(left, right)| {
            is_comparison(condition.operator) && left.span == old.span && right.form == Form::Null
        });
        if is_plain_check || !self.can_see_but_for(condition, old) {
            return;
        }
        let own = self
            .terms()
            .filter(|it| it.is_local() && !self.is_namespace(*it) && it.text() != old.text());
        for (new, _) in self.nearest_of_each(own).into_iter().take(3) {
            let fit = self.type_likeness(&old.ty, &new.ty);
            if fit >= 0.4 && self.can_see(new) && !self.facts.moves(&new.ty) {
                let features = features.clone().with("predicate", "adapted copy").with("fit", fit);
                let features = features.with("names alike", name_likeness(old.text(), new.text()));
                let tests = tests.each_ref().map(|it| it.renamed(old.text(), new.text()));
                found.extend(Predicate::new(features, tests).with_opposite());
            }
        }
    }
}
