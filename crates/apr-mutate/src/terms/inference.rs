//! The types of terms: from declarations and literals, and failing that from how they are used.

use std::cmp::Reverse;

use super::{
    Catalogue, Declaration, Form, Reading, Sort, Term, Type, Use, base_name, is_comparison,
    is_logical, variable_identity,
};
use crate::hash::Map;
use crate::language::{Idiom, Typing};
use crate::text;

struct Inference<'a> {
    idiom: &'a Idiom,
    catalogue: &'a Catalogue,
    /// By identity, what its uses show of an expression.
    evidence: Map<u64, Type>,
    by_span: Map<(usize, usize), usize>,
}

pub(super) fn infer(reading: &mut Reading, idiom: &Idiom, catalogue: &Catalogue) {
    for named in reading.by_name.values_mut() {
        named.sort_by_key(|&variable| reading.variables[variable].visible.start);
    }
    let mut inference =
        Inference { idiom, catalogue, evidence: Map::default(), by_span: Map::default() };
    for index in 0..reading.terms.len() {
        let term = &reading.terms[index];
        inference.by_span.insert((term.span.start, term.span.end), index);
        if term.form == Form::Name {
            reading.terms[index].variable = reading.variable(reading.text(term), term.span.start);
        }
    }
    // Parts come before the whole, and a variable's first value before its uses.
    let mut order: Vec<usize> = (0..reading.terms.len()).collect();
    order.sort_by_key(|&index| (reading.terms[index].span.end, Reverse(index)));

    inference.pass(reading, &order);
    for term in &reading.terms {
        if let Some(identity) = reading.identity(term).filter(|_| term.kind.name.is_empty()) {
            let shown = inference.shown_by_use(reading, term);
            let known = inference.evidence.entry(identity).or_default();
            *known = better(std::mem::take(known), shown);
        }
    }
    inference.pass(reading, &order);
    for index in 0..reading.terms.len() {
        let term = &reading.terms[index];
        if term.form == Form::Number {
            reading.terms[index].kind =
                better(term.kind.clone(), inference.shown_by_use(reading, term));
        }
    }
    for index in 0..reading.variables.len() {
        reading.variables[index].kind = inference.of_variable(reading, index);
    }
}

/// The first, unless the second says more and agrees with it.
fn better(first: Type, second: Type) -> Type {
    let is_vague = matches!(first.sort, Sort::Unknown | Sort::Reference);
    let says_more = is_vague && second.is_known() || second.sort == first.sort;
    if first.name.is_empty() && says_more { second } else { first }
}

impl Inference<'_> {
    fn pass(&self, reading: &mut Reading, order: &[usize]) {
        for &index in order {
            let term = &reading.terms[index];
            let evidence = reading.identity(term).and_then(|identity| self.evidence.get(&identity));
            reading.terms[index].kind =
                better(self.of_term(reading, term), evidence.cloned().unwrap_or_default());
        }
    }

    fn named(&self, name: &str) -> Type {
        self.catalogue.type_named(name, self.idiom)
    }

    fn of_variable(&self, reading: &Reading, index: usize) -> Type {
        let variable = &reading.variables[index];
        let value = variable.value.as_ref().and_then(|at| self.by_span.get(&(at.start, at.end)));
        let kind = match (self.named(&variable.declared), value.map(|&at| &reading.terms[at])) {
            (declared, _) if declared.is_known() => declared,
            (_, Some(value)) if !variable.iterates => value.kind.clone(),
            (_, Some(range)) if range.form == Form::Slice => self.widest(reading, range),
            (_, Some(call)) if call.form == Form::Call && reading.name(call) == "range" => {
                Type::of(Sort::Integer)
            }
            _ => Type::default(),
        };
        better(kind, self.evidence.get(&variable_identity(index)).cloned().unwrap_or_default())
    }

    fn of_term(&self, reading: &Reading, term: &Term) -> Type {
        let first = || reading.parts(term).next().map(|part| part.kind.clone()).unwrap_or_default();
        match term.form {
            Form::Number => {
                let digits = reading.text(term);
                let is_real = digits.contains(['.', 'e', 'E']) && !digits.contains(['x', 'X', 'z']);
                Type::of(if is_real { Sort::Real } else { Sort::Integer })
            }
            Form::Text if reading.text(term).starts_with('b') && self.idiom.is_strict() => {
                Type::default()
            }
            Form::Text => self.named(self.idiom.text_type),
            Form::Character if reading.text(term).starts_with('b') => self.named("u8"),
            Form::Character => self.named("char"),
            Form::Truth | Form::Not => self.named(self.idiom.truth_type),
            Form::Collection if !self.idiom.is_typed() => Type::of(Sort::Collection),
            Form::Name => match (term.variable, reading.text(term)) {
                (Some(variable), _) => self.of_variable(reading, variable),
                (None, "this") => self.named(reading.owner(term)),
                (None, _) => self.declared(reading, term),
            },
            Form::Member | Form::Call => self.declared(reading, term),
            Form::Index => match reading.part(term, Use::Index) {
                Some(index) if index.form != Form::Slice => self.named(first().element()),
                _ if self.idiom.is_typed() => Type::of(first().sort),
                _ => first(),
            },
            Form::Binary if is_comparison(term.operator) => self.named(self.idiom.truth_type),
            Form::Binary if is_logical(term.operator) && self.idiom.is_typed() => {
                self.named(self.idiom.truth_type)
            }
            Form::Binary if matches!(term.operator, "<<" | ">>" | ">>>") => first(),
            Form::Binary => self.of_arithmetic(reading, term),
            Form::Prefix => match (term.operator, first()) {
                ("*", inner) if inner.name.starts_with('&') => {
                    self.named(inner.name[1..].trim_start_matches("mut "))
                }
                ("*", inner) => self.named(inner.element()),
                ("&", _) => Type::default(),
                (_, inner) => inner,
            },
            Form::Cast => self.named(reading.name(term)),
            Form::Group => first(),
            Form::Choice => self.widest(reading, term),
            _ => Type::default(),
        }
    }

    /// The best known type among a term's values.
    fn widest(&self, reading: &Reading, term: &Term) -> Type {
        let values = reading.parts(term).filter(|part| part.role != Use::Condition);
        values.map(|part| part.kind.clone()).fold(Type::default(), better)
    }

    fn of_arithmetic(&self, reading: &Reading, term: &Term) -> Type {
        let Some((left, right)) = reading.operands(term) else { return Type::default() };
        let either = |sort| [left, right].into_iter().find(|side| side.kind.sort == sort);
        let is_narrow = |kind: &Type| matches!(&*kind.name, "char" | "byte" | "short");
        match (either(Sort::Text), either(Sort::Real), self.widest(reading, term)) {
            (Some(_), ..) if self.idiom.typing == Typing::Loose => match term.operator {
                "-" if right.kind.sort == Sort::Text => Type::of(Sort::Integer),
                _ => left.kind.clone(),
            },
            (Some(_), ..) if self.idiom.typing == Typing::Owning => Type::default(),
            (Some(side), ..) | (_, Some(side), _) => side.kind.clone(),
            (.., kind) if is_narrow(&kind) => self.named("int"),
            _ if right.kind.name == "long" && left.kind.sort == Sort::Integer => right.kind.clone(),
            (.., kind) => kind,
        }
    }

    /// The type of a member, a call or a name that is not local.
    fn declared(&self, reading: &Reading, term: &Term) -> Type {
        let name = reading.name(term);
        if reading.qualifier(term).starts_with("new ") {
            return self.named(name);
        }
        let own = reading.declaration_of(term, self.catalogue).map(|own| self.named(&own.kind));
        let receiver = reading.part(term, Use::Receiver);
        let is_project = receiver.is_none_or(|receiver| {
            self.catalogue.members(&receiver.kind.name).any(|member| member.name == name)
        });
        let mut prelude = self.idiom.results.iter();
        let prelude = prelude.find(|(names, _)| text::is_one_of(name.as_bytes(), names));
        match (own, prelude.filter(|_| term.form == Form::Call || name == "length")) {
            (Some(own), _) if is_project && own.is_known() => own,
            (_, Some((_, "="))) => {
                let is_class = |part: &&Term| part.role == Use::Receiver && !part.kind.is_known();
                let source = reading.parts(term).find(|part| !is_class(part));
                let kind = source.map(|part| part.kind.clone()).unwrap_or_default();
                if kind.sort.is_scalar() { kind } else { Type::default() }
            }
            (_, Some((_, result))) => self.named(result),
            // An object of a class from elsewhere only happens to share the name.
            _ if receiver.is_some_and(|it| !it.kind.name.is_empty() && self.idiom.is_strict()) => {
                Type::default()
            }
            (own, None) => own.unwrap_or_default(),
        }
    }

    fn shown_by_use(&self, reading: &Reading, term: &Term) -> Type {
        let (idiom, parent) = (self.idiom, reading.parent(term));
        match (term.role, parent) {
            (Use::Condition, _) if idiom.is_strict() => self.named(idiom.truth_type),
            (Use::Index, _)
                if !idiom.is_typed() || matches!(term.form, Form::Slice | Form::Prefix) =>
            {
                Type::default()
            }
            (Use::Bound, Some(range)) if range.role != Use::Index => self.widest(reading, range),
            (Use::Index | Use::Bound, _) => match idiom.typing {
                Typing::Owning => self.named("usize"),
                _ => Type::of(Sort::Integer),
            },
            (Use::Iterated, _) if !idiom.is_typed() => Type::of(Sort::Collection),
            (Use::Returned, _) => {
                reading.routine(term).map(|routine| self.named(&routine.kind)).unwrap_or_default()
            }
            (Use::Receiver, Some(parent)) => self.shown_by_member(reading, term, parent),
            (Use::Argument, Some(call)) => {
                let position = reading.arguments(call).iter().position(|it| it.span == term.span);
                let callee = reading.declaration_of(call, self.catalogue);
                let parameter = callee.and_then(|it| it.parameters.as_ref()?.get(position?));
                match (parameter, reading.name(call)) {
                    (Some(parameter), _) => self.named(&parameter.kind),
                    (_, "len") => Type::of(Sort::Collection),
                    (_, "range") => Type::of(Sort::Integer),
                    _ => Type::default(),
                }
            }
            (_, Some(parent)) => self.shown_by_sibling(reading, term, parent).unwrap_or_default(),
            _ => Type::default(),
        }
    }

    fn shown_by_member(&self, reading: &Reading, term: &Term, parent: &Term) -> Type {
        let name = reading.name(parent).as_bytes();
        let telling = self.idiom.telling_members.iter().find(|(_, all)| text::is_one_of(name, all));
        let is_package =
            matches!(reading.text(term).split('.').next(), Some("java" | "javax" | "org" | "com"));
        let is_class = term.variable.is_none()
            && (reading.name(term).starts_with(char::is_uppercase) || is_package);
        Type::of(match (self.idiom.typing, parent.form) {
            (Typing::Loose, _) if reading.qualifier(parent).ends_with('.') => Sort::Unknown,
            (Typing::Loose, _) => Sort::Reference,
            (Typing::Dynamic, Form::Index) => Sort::Collection,
            (Typing::Checked, Form::Index) => Sort::Array,
            _ if is_class => Sort::Unknown,
            (Typing::Checked, _) => telling.map_or(Sort::Reference, |(sort, _)| *sort),
            _ => telling.map_or(Sort::Unknown, |(sort, _)| *sort),
        })
    }

    fn shown_by_sibling(&self, reading: &Reading, term: &Term, parent: &Term) -> Option<Type> {
        if parent.form == Form::Assign && parent.parts.len() == 1 {
            return self.idiom.is_strict().then(|| Type::of(Sort::Integer));
        }
        let other = reading.sibling(term)?;
        let is_alike = match parent.operator {
            _ if other.form == Form::Null => {
                return self.idiom.is_typed().then(|| Type::of(Sort::Reference));
            }
            "=" => true,
            "==" | "!=" => other.kind.sort.is_scalar() || !self.idiom.is_typed(),
            "<<" | ">>" | ">>>" | "<<=" | ">>=" | "in" | "not in" | "and" | "or" | "&&" | "||" => {
                false
            }
            "%" | "*" if !self.idiom.is_typed() => false,
            _ => other.kind.sort.is_number(),
        };
        is_alike.then(|| other.kind.clone())
    }
}

impl Reading {
    /// The function, field or constant of the project that a term names.
    pub fn declaration_of<'c>(
        &self,
        term: &Term,
        catalogue: &'c Catalogue,
    ) -> Option<&'c Declaration> {
        let owner = match (self.part(term, Use::Receiver), base_name(self.qualifier(term))) {
            (Some(receiver), _) if !receiver.kind.name.is_empty() => base_name(&receiver.kind.name),
            (None, "" | "Self") => self.owner(term),
            (_, qualifier) => qualifier,
        };
        let arguments = (term.form == Form::Call).then(|| self.arguments(term).len());
        let found = catalogue.find(self.name(term), owner, arguments)?;
        // A path names its owner, unless that is a module.
        let is_foreign =
            self.qualifier(term).starts_with(char::is_uppercase) && found.owner != owner;
        (!is_foreign).then_some(found)
    }
}
