//! The types of terms: from declarations and literals, and failing that from how they are used.

use std::cmp::Reverse;

use super::Catalogue;
use super::usage::{identity, variable_identity};
use crate::language::Facts;
use crate::syntax::{FileTerms, Form, Map, Sort, TermRef, Type, Use, is_comparison, is_logical};

struct Inference<'a> {
    facts: &'a Facts,
    catalogue: &'a Catalogue,
    /// By identity, what its uses show of an expression.
    evidence: Map<u64, Type>,
    by_span: Map<(usize, usize), usize>,
}

/// Links each name to its variable, and gives every term and variable a type.
pub(super) fn infer(terms: &mut FileTerms, facts: &Facts, catalogue: &Catalogue) {
    for named in terms.by_name.values_mut() {
        named.sort_by_key(|&variable| terms.variables[variable].visible.start);
    }
    let mut inference =
        Inference { facts, catalogue, evidence: Map::default(), by_span: Map::default() };
    let indices = 0..terms.all.len();
    for index in indices.clone() {
        let term = terms.get(index);
        inference.by_span.insert((term.span.start, term.span.end), index);
        if term.form == Form::Name {
            terms.all[index].variable = terms.variable(term.text(), term.span.start);
        }
    }
    // Parts come before the whole, and a variable's first value before its uses.
    let mut order = Vec::from_iter(indices.clone());
    order.sort_by_key(|&index| (terms.all[index].span.end, Reverse(index)));

    inference.pass(terms, &order);
    for term in indices.clone().map(|index| terms.get(index)).filter(|term| !term.ty.is_named()) {
        if let Some(identity) = identity(term) {
            let shown = inference.shown_by_use(term);
            let known = inference.evidence.entry(identity).or_default();
            *known = better(std::mem::take(known), shown);
        }
    }
    inference.pass(terms, &order);
    for index in indices {
        let term = terms.get(index);
        if term.form == Form::Number {
            terms.all[index].ty = better(term.ty.clone(), inference.shown_by_use(term));
        }
    }
    for index in 0..terms.variables.len() {
        terms.variables[index].ty = inference.of_variable(terms, index);
    }
}

/// The first, unless the second says more and agrees with it.
fn better(first: Type, second: Type) -> Type {
    let is_vague = matches!(first.sort, Sort::Unknown | Sort::Reference);
    let says_more = is_vague && second.is_known() || second.sort == first.sort;
    if !first.is_named() && says_more { second } else { first }
}

/// The best known type among the values that a term is made of.
fn best_of_parts(term: TermRef<'_>) -> Type {
    let values = term.parts().filter(|part| part.role != Use::Condition);
    values.map(|part| part.ty.clone()).fold(Type::default(), better)
}

fn type_of(term: Option<TermRef<'_>>) -> Type {
    term.map(|term| term.ty.clone()).unwrap_or_default()
}

impl Inference<'_> {
    fn pass(&self, terms: &mut FileTerms, order: &[usize]) {
        for &index in order {
            let term = terms.get(index);
            terms.all[index].ty = self.with_evidence(self.of_term(term), identity(term));
        }
    }

    fn with_evidence(&self, ty: Type, identity: Option<u64>) -> Type {
        better(ty, identity.and_then(|it| self.evidence.get(&it)).cloned().unwrap_or_default())
    }

    fn named(&self, name: &str) -> Type {
        self.catalogue.type_named(name, self.facts)
    }

    fn of_variable(&self, terms: &FileTerms, index: usize) -> Type {
        let variable = &terms.variables[index];
        let value = variable.value.as_ref().and_then(|at| self.by_span.get(&(at.start, at.end)));
        let ty = match (self.named(&variable.declared), value.map(|&at| terms.get(at))) {
            (declared, _) if declared.is_known() => declared,
            (_, Some(value)) if let Some(position) = variable.position => {
                self.named((self.facts.type_of_result)(&value.ty, position, variable.iterates))
            }
            (_, Some(value)) if !variable.iterates => value.ty.clone(),
            (_, Some(range)) if range.form == Form::Slice => best_of_parts(range),
            (_, Some(call)) if call.form == Form::Call && call.name() == "range" => {
                Type::of(Sort::Integer)
            }
            _ => Type::default(),
        };
        self.with_evidence(ty, Some(variable_identity(index)))
    }

    fn of_term(&self, term: TermRef<'_>) -> Type {
        let (facts, first) = (self.facts, || type_of(term.parts().next()));
        let is_test = |it| {
            is_comparison(it) || it == "instanceof" || is_logical(it) && !facts.logic_gives_operand
        };
        match term.form {
            _ if let Some(name) = (facts.type_by_own_rule)(term) => self.named(&name),
            Form::Number => {
                let digits = term.text();
                let is_real = digits.contains(['.', 'e', 'E']) && !digits.contains(['x', 'X', 'z']);
                Type::of(if is_real { Sort::Real } else { Sort::Integer })
            }
            Form::Text | Form::Character => self.named((facts.type_of_quoted)(term)),
            Form::Truth | Form::Not => self.named(facts.truth_type),
            Form::Collection if !facts.has_static_types => Type::of(Sort::Collection),
            Form::Name => match term.variable {
                Some(variable) => self.of_variable(term.file, variable),
                None if term.text() == "this" => self.named(term.owner()),
                None => self.declared(term),
            },
            Form::Member | Form::Call => self.declared(term),
            Form::Index => match term.parts().find(|part| part.role == Use::Index) {
                Some(index) if index.form != Form::Slice => self.element_of(&first()),
                _ if facts.has_static_types => Type::of(first().sort),
                _ => first(),
            },
            Form::Binary if is_test(term.operator) => self.named(facts.truth_type),
            Form::Binary if matches!(term.operator, "<<" | ">>" | ">>>") => first(),
            Form::Binary => self.of_arithmetic(term),
            Form::Prefix => match (term.operator, first()) {
                ("*", inner) => match inner.name.strip_prefix('&') {
                    Some(referent) => self.named(referent.trim_start_matches("mut ")),
                    None => self.element_of(&inner),
                },
                ("&", _) => Type::default(),
                (_, inner) => inner,
            },
            Form::Cast => self.named(term.name()),
            Form::Group => first(),
            Form::Choice => best_of_parts(term),
            _ => Type::default(),
        }
    }

    fn element_of(&self, ty: &Type) -> Type {
        self.named(ty.element(self.facts.sequence_types))
    }

    fn of_arithmetic(&self, term: TermRef<'_>) -> Type {
        let Some((left, right)) = term.operands() else { return Type::default() };
        let either = |sort| [left, right].into_iter().find(|side| side.ty.sort == sort);
        let is_widened = right.ty.name == "long" && left.ty.sort == Sort::Integer;
        match (either(Sort::Text), either(Sort::Real), best_of_parts(term)) {
            (Some(_), ..) if self.facts.text_is_pointer => match term.operator {
                "-" if right.ty.sort == Sort::Text => Type::of(Sort::Integer),
                _ => left.ty.clone(),
            },
            // The operands may be one owned string and one borrowed.
            (Some(_), ..) if self.facts.ownership.is_some() => Type::default(),
            (Some(side), ..) | (_, Some(side), _) => side.ty.clone(),
            (.., ty) if self.facts.is_promoted(&ty) => self.named("int"),
            _ if self.facts.promotes_integers && is_widened => right.ty.clone(),
            (.., ty) => ty,
        }
    }

    /// The type of a member, a call or a name that is not local.
    fn declared(&self, term: TermRef<'_>) -> Type {
        let (name, receiver) = (term.name(), term.receiver());
        if term.is_construction() {
            return self.named(name);
        }
        let in_project = self.catalogue.declaration_of(term).map(|it| self.named(&it.type_name));
        let is_surely_in_project = receiver.is_none_or(|receiver| {
            self.catalogue.members(&receiver.ty.name).any(|member| member.name == name)
        });
        let in_library = self.facts.results.iter().find(|(names, _)| term.is_named(names));
        match (in_project, in_library.filter(|_| term.form == Form::Call || name == "length")) {
            (Some(ty), _) if is_surely_in_project && ty.is_known() => ty,
            (_, Some((_, "="))) => {
                let operand = term.parts().find(|it| it.role != Use::Receiver || it.ty.is_known());
                type_of(operand.filter(|operand| operand.ty.sort.is_scalar()))
            }
            (_, Some((_, result))) => self.named(result),
            // The receiver's type is from elsewhere, so the project's member is only a namesake.
            _ if self.facts.checks_types && receiver.is_some_and(|it| it.ty.is_named()) => {
                Type::default()
            }
            (ty, None) => ty.unwrap_or_default(),
        }
    }

    fn shown_by_use(&self, term: TermRef<'_>) -> Type {
        let (facts, is_static) = (self.facts, self.facts.has_static_types);
        match (term.role, term.parent()) {
            (Use::Condition, _) if facts.checks_types => self.named(facts.truth_type),
            // With no static types, an index may be a key of any type.
            (Use::Index, _) if !is_static || matches!(term.form, Form::Slice | Form::Prefix) => {
                Type::default()
            }
            (Use::Bound, Some(range)) if range.role != Use::Index => best_of_parts(range),
            (Use::Index | Use::Bound, _) => {
                facts.unsigned_index.map_or(Type::of(Sort::Integer), |name| self.named(name))
            }
            (Use::Iterated, _) if !is_static => Type::of(Sort::Collection),
            (Use::Returned, _) => self.named(term.routine().map_or("", |it| &it.type_name)),
            (Use::Receiver, Some(access)) => Type::of((facts.sort_of_receiver)(term, access)),
            (Use::Argument, Some(call)) => {
                let position = call.arguments().iter().position(|it| it.span == term.span);
                let callee = self.catalogue.declaration_of(call);
                match (callee.and_then(|it| it.parameters().get(position?)), call.name()) {
                    (Some(parameter), _) => self.named(&parameter.type_name),
                    (_, "len") => Type::of(Sort::Collection),
                    (_, "range") => Type::of(Sort::Integer),
                    _ => Type::default(),
                }
            }
            (_, Some(step)) if step.form == Form::Assign && step.parts.len() == 1 => {
                Type::of(if facts.checks_types { Sort::Integer } else { Sort::Unknown })
            }
            _ => term.sibling().map(|other| self.shown_by_sibling(other)).unwrap_or_default(),
        }
    }

    /// What one side of an operation or an assignment shows of the other.
    fn shown_by_sibling(&self, side: TermRef<'_>) -> Type {
        let is_static = self.facts.has_static_types;
        let is_alike = match side.parent_operator() {
            _ if side.form == Form::Null => {
                return Type::of(if is_static { Sort::Reference } else { Sort::Unknown });
            }
            "=" => true,
            "==" | "!=" | "===" | "!==" => side.ty.sort.is_scalar() || !is_static,
            "<<" | ">>" | ">>>" | "<<=" | ">>=" | "in" | "not in" | "instanceof" => false,
            operator if is_logical(operator) => false,
            // These also format a string and repeat a list.
            "%" | "*" if !is_static => false,
            _ => side.ty.sort.is_number(),
        };
        type_of(is_alike.then_some(side))
    }
}
