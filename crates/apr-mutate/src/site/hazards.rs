//! The predicates that check one value: for null, emptiness, zero, its sign or its bounds.

use super::predicates::{Predicate, Subject};
use super::{Form, Phrase, Site, TermRef, Type, Use, Value};
use crate::language::{Crash, Hazard, NegativeIndex};
use crate::model::Features;
use crate::syntax::{Declaration, Receiver, Sort, is_logical};

/// The names of the methods that most often tell a special case.
const USUAL_QUERIES: [&str; 4] = ["is_empty", "isEmpty", "is_zero", "isZero"];

impl Site<'_> {
    /// The checks of what the statement itself uses.
    pub(super) fn check_own_terms(&self, found: &mut Vec<Predicate>) {
        use Form::{Binary, Call, Index, Member, Name, Prefix};
        let is_read = |term: TermRef<'_>| match term.role {
            Use::Target => term.parent().is_some_and(|it| it.operator != "="),
            role => role != Use::Dropped,
        };
        let is_value = |term: TermRef<'_>| {
            matches!(term.form, Name | Member | Call | Index | Binary | Prefix)
                && !self.is_namespace(term)
                && term.varies()
        };
        let own = self.terms().filter(|&it| is_value(it) && is_read(it) && self.can_evaluate(it));
        for term in own.take(24) {
            let features = Features::of("predicate", "check of its own")
                .with("checked form", term.form)
                .with("checked use", term.role)
                .with("in a message", term.is_message);
            if term.role != Use::Condition && term.ty.sort != Sort::Truth {
                self.check(
                    &self.value_of(term, 1),
                    &features,
                    |hazard| {
                        self.crash(term, hazard).or_else(|| self.crash_in_callee(term, hazard))
                    },
                    found,
                );
            }
            self.check_bounds(term, found);
        }
    }

    /// The checks of the values in scope.
    pub(super) fn check_values(&self, found: &mut Vec<Predicate>) {
        let is_first = self.statement.previous.is_none() && self.parent().is_none();
        let values = self
            .values()
            .iter()
            .filter(|it| !matches!(it.form, Form::Binary | Form::Cast) && it.name != "self");
        for value in values.take(50) {
            let features = value
                .features
                .clone()
                .with("predicate", "check")
                .with("opens the function", is_first);
            self.check(value, &features, |_| None, found);
        }
    }

    /// The crash that the failure shows inside a call of this statement, if a hazardous argument can cause it.
    fn crash_in_callee(&self, term: TermRef<'_>, hazard: Hazard) -> Option<Crash> {
        let crash = match hazard {
            Hazard::Null => Crash::Null,
            Hazard::Empty => Crash::Bounds,
            Hazard::Zero => Crash::Zero,
            _ => return None,
        };
        let is_shown =
            self.failure.crashes.contains(&crash) && self.failure.traced.contains(&self.id);
        (is_shown && term.role == Use::Argument).then_some(crash)
    }

    /// How a hazardous value makes the statement fail where it uses this term, if it must.
    fn crash(&self, term: TermRef<'_>, hazard: Hazard) -> Option<Crash> {
        let is_divisor = term.outer().is_some_and(|outer| {
            matches!(outer.operator.trim_end_matches('='), "/" | "//" | "%")
                && outer.name.end <= term.span.start
        });
        match (hazard, term.role, term.parent().map(|parent| parent.form)) {
            (Hazard::Zero, ..) if is_divisor => Some(Crash::Zero),
            (Hazard::Null, Use::Receiver | Use::Iterated, _)
            | (Hazard::Null, Use::Operand, Some(Form::Prefix)) => {
                let unwraps = |methods| term.parent().is_some_and(|it| it.is_named(methods));
                self.facts.unwrapping_methods.is_none_or(unwraps).then_some(Crash::Null)
            }
            (Hazard::Empty, Use::Receiver, Some(Form::Index)) => {
                let is_sliced =
                    term.parent().is_some_and(|it| it.parts().any(|it| it.form == Form::Slice));
                (!is_sliced).then_some(Crash::Bounds)
            }
            (Hazard::Negative, Use::Index | Use::Bound, _) => {
                (self.facts.negative_index == NegativeIndex::Crashes).then_some(Crash::Bounds)
            }
            _ => None,
        }
    }

    /// The checks of one value: those of the language, and those that its type has methods for.
    fn check(
        &self,
        value: &Value,
        features: &Features,
        crash: impl Fn(Hazard) -> Option<Crash>,
        found: &mut Vec<Predicate>,
    ) {
        let (facts, not, text) = (self.facts, self.facts.not, &value.phrase.text);
        let position = self.values().iter().position(|it| it.phrase.text == *text);
        let mut add = |hazard, own: Features, templates: [&str; 2]| {
            let (averts, is_for_null) =
                (crash(hazard), matches!(hazard, Hazard::Null | Hazard::Type));
            let subject = Some(Subject { value: position, text: text.clone(), is_for_null });
            let features = own.with("averts a crash", averts.is_some()).and(features);
            let plain = Predicate::new(features, templates.map(|it| self.fill(it, &value.phrase)));
            // The opposite of a guard against a crash would run the statement only where it crashes.
            let count = if averts.is_some() { 1 } else { 2 };
            found.extend(
                Predicate { averts, subject, ..plain }.with_opposite().into_iter().take(count),
            );
        };
        let named = |name: &'static str| Features::of("check", name);
        if text.starts_with('&') || self.names_a_type(value) {
            return;
        }
        if value.ty.sort == Sort::Truth {
            return add(Hazard::Zero, named("truth"), [&format!("{not}$"), "$"]);
        }
        let may_be_negative = (facts.may_be_negative)(&value.ty)
            && !matches!(&*value.name, "len" | "length" | "size");
        let may_be_null =
            self.may_be_null(value.form, &value.ty) && !self.starts_as_new_object(value);
        let checks = facts.checks.iter().copied().flatten();
        for check in checks.filter(|it| it.sorts.contains(&value.ty.sort)) {
            match check.hazard {
                Hazard::Negative if !may_be_negative => {}
                Hazard::Null if !may_be_null => {}
                Hazard::Null => {
                    let own =
                        named(check.holds).with("was dereferenced", self.was_dereferenced(value));
                    let has_null = self.fallback(facts.null).is_none();
                    add(
                        Hazard::Null,
                        own,
                        if has_null { [check.holds, check.fails] } else { ["!$", "$"] },
                    );
                }
                hazard => add(hazard, named(check.holds), [check.holds, check.fails]),
            }
        }
        let is_query = |it: &&Declaration| it.takes(0) && it.receiver == Receiver::Shared;
        let queries = self.catalogue.members(&value.ty.name).filter(is_query);
        for query in queries.filter(|it| self.can_access(it)).take(40) {
            let call = format!("${}{}()", (facts.member_access)(&value.ty), query.name);
            let own =
                named(if USUAL_QUERIES.contains(&&*query.name) { "usual query" } else { "query" });
            match self.catalogue.type_named(&query.type_name, facts).sort {
                Sort::Truth => add(Hazard::Empty, own, [&call, &format!("{not}{call}")]),
                Sort::Integer if facts.has_static_types => {
                    add(Hazard::Empty, own, [&format!("{call} == 0"), &format!("{call} != 0")])
                }
                _ => {}
            }
        }
    }

    /// With no static types, a call or an operation whose type is known never gives null.
    pub(crate) fn may_be_null(&self, form: Form, ty: &Type) -> bool {
        self.facts.has_static_types || !ty.is_known() || !matches!(form, Form::Call | Form::Binary)
    }

    fn starts_as_new_object(&self, value: &Value) -> bool {
        let first = value.variable.and_then(|it| self.file_terms.variables[it].value.clone());
        let first = first.map_or("", |span| self.slice(span));
        first.starts_with(['[', '{', '"', '\'']) || first.starts_with("new ")
    }

    /// Whether a statement that always runs before this one has used the value as an object, and
    /// none has assigned it since. If it were null, that one would have failed.
    fn was_dereferenced(&self, value: &Value) -> bool {
        let before = |&index: &usize| self.statement_at(index).previous.or(self.parent_of(index));
        let is_used_as =
            |role| move |it: TermRef<'_>| it.role == role && it.text() == value.phrase.text;
        for index in std::iter::successors(before(&self.index), before).take(12) {
            let span = &self.statement_at(index).span;
            let mut earlier = self.file_terms.within(span.start..span.end.min(self.start()));
            if earlier.any(is_used_as(Use::Target)) {
                return false;
            }
            let may_check_first =
                self.terms_of(index).any(|it| it.form == Form::Null || is_logical(it.operator));
            if !may_check_first && self.terms_of(index).any(is_used_as(Use::Receiver)) {
                return self.facts.unwrapping_methods.is_none();
            }
        }
        false
    }

    /// The object in which a term is a position, and the term that looks it up there.
    fn lookup_by<'t>(&self, index: TermRef<'t>) -> Option<(TermRef<'t>, TermRef<'t>)> {
        let parent = index.parent()?;
        let takes_position = parent.is_named(self.facts.position_methods);
        let lookup = match index.role {
            Use::Index => parent,
            Use::Bound => parent.parent().filter(|it| it.form == Form::Index)?,
            Use::Argument if takes_position && index.ty.sort == Sort::Integer => parent,
            _ => return None,
        };
        Some((lookup.receiver().filter(|&it| self.can_evaluate(it))?, lookup))
    }

    /// The tests that keep an index inside what it indexes.
    fn check_bounds(&self, index: TermRef<'_>, found: &mut Vec<Predicate>) {
        let Some((object, lookup)) = self.lookup_by(index) else { return };
        let (facts, is_bound) = (self.facts, index.role == Use::Bound);
        let compare = |operators: [_; 2], other: &Phrase| {
            operators.map(|it| self.binary(&index.into(), it, other))
        };
        let is_lenient = facts.has_lenient_indices && (is_bound || lookup.role == Use::Target);
        let averts = (!is_lenient).then_some(Crash::Bounds);
        let mut add = |name: &'static str, tests| {
            let features = Features::of("predicate", name).with("index sort", index.ty.sort);
            found.push(Predicate { averts, ..Predicate::new(features, tests) })
        };

        if let Some(operators) = facts.membership.filter(|_| index.role == Use::Index) {
            add("has the key", compare(operators, &object.into()));
        }
        let may_count = matches!(index.ty.sort, Sort::Integer | Sort::Character)
            || !index.ty.is_known() && !facts.has_static_types;
        let length = facts.lengths.iter().find(|(sort, _)| may_count && *sort == object.ty.sort);
        let Some((_, length)) = length else { return };
        let length = self.fill(length, &object.into());
        let [past, inside] = compare(if is_bound { [">", "<="] } else { [">=", "<"] }, &length);
        if facts.unsigned_index.is_none() && (facts.may_be_negative)(&index.ty) {
            let [negative, natural] = compare(["<", ">="], &Phrase::atom("0"));
            add("both bounds", [self.or(&negative, &past), self.and(&natural, &inside)]);
        }
        add("upper bound", [past, inside]);
    }
}
