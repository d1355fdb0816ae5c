//! The ways to leave early from just before a statement.

use super::{Phrase, Site, Type, Use};
use crate::model::Features;
use crate::syntax::{Code, Kind, Map, Receiver, Shape, Sort, base_name, text};

const MAX_EXITS: usize = 10;
/// How many statements on each side are searched for jumps to copy.
const REACH: usize = 120;

/// The kind of an exit that is copied from another function.
pub(crate) const FOREIGN_ERROR: &str = "error of another function";

/// What a `return` must give.
pub(crate) enum Returns {
    Nothing,
    Value(Type),
}

impl Site<'_> {
    /// Likeliest first.
    pub(crate) fn exits(&self) -> Vec<(Code, Features)> {
        let mut exits = self.new_jumps();
        exits.extend(self.copied_jumps());
        // A jump that is found several times is the function's usual way out.
        let mut counts: Map<u64, usize> = Map::default();
        exits.iter().for_each(|(code, _)| *counts.entry(code.hash()).or_default() += 1);
        let counted = exits.into_iter().map(|(code, features)| {
            let features = features.with("exit's copies", counts[&code.hash()].min(5));
            (code, features)
        });
        self.best(counted.collect(), MAX_EXITS, |it| {
            (str::from_utf8(it.0.as_bytes()).unwrap_or_default(), &it.1)
        })
    }

    fn new_jumps(&self) -> Vec<(Code, Features)> {
        let in_loop =
            ["continue", "break"].into_iter().filter(|it| self.offers((self.facts.jump)(it)));
        let mut jumps = Vec::from_iter(in_loop.map(|it| (it.to_owned(), Features::of("exit", it))));
        let leaves =
            Features::of("exit", if jumps.is_empty() { "return" } else { "return from a loop" });
        match self.returns() {
            Some(Returns::Nothing) => jumps.push(("return".into(), leaves)),
            Some(Returns::Value(ty)) => {
                for (rank, value) in self.defaults(&ty).into_iter().enumerate() {
                    jumps.push((
                        format!("return {value}"),
                        leaves.clone().with("default rank", rank),
                    ));
                }
                if self
                    .routine()
                    .is_some_and(|it| text::is_one_of(it.name.as_bytes(), self.facts.declining.0))
                {
                    jumps.push((
                        format!("return {}", self.facts.declining.1),
                        Features::of("exit", "declines"),
                    ));
                }
                if !self.facts.has_static_types && self.local("self").is_some() {
                    jumps.push(("return self".into(), Features::of("exit", "itself")));
                }
            }
            None => {}
        }
        for (name, message) in self.expected_errors() {
            let message = match self.routine() {
                Some(routine) if message.is_empty() => {
                    &format!("invalid input to {}", routine.name)
                }
                _ => message,
            };
            let parts = [Phrase::atom(name), self.usual_string(message)];
            let throw = self.facts.exceptions.map_or("", |it| it.throw);
            let throw = self.fill_holes(throw, |hole| Some(&parts[usize::from(hole == "b")]));
            jumps.push((throw.text, Features::of("exit", "the expected error")));
        }
        jumps.into_iter().map(|(text, features)| (self.simple(&text), features)).collect()
    }

    /// The first few exceptions that the tests expect and that can be named here, each with its message.
    pub(crate) fn expected_errors(&self) -> impl Iterator<Item = (String, &str)> {
        let all = self.failure.expected.iter().filter(|_| self.facts.exceptions.is_some());
        all.filter_map(|(name, message)| Some((self.spelling_of(name)?, &**message))).take(2)
    }

    /// The function's own jumps, alone and with the statements that prepare them, and those of other
    /// functions that report an error.
    fn copied_jumps(&self) -> Vec<(Code, Features)> {
        let mut exits = Vec::new();
        for (index, jump) in self.statements_within(REACH).filter(|(_, it)| it.kind == Kind::Jump) {
            let (id, source) = (self.file.id(index), self.program.text(self.file.id(index)));
            let is_error =
                text::words(source).take(2).any(|it| text::is_one_of(it, self.facts.error_jumps));
            let kind = match (jump.scope == self.statement.scope, self.parent_of(index)) {
                _ if id == self.id || self.may_skip_declaration(source) => {
                    continue;
                }
                (true, Some(_)) => "of a special case",
                (true, None) => "of the function",
                (false, _) if is_error => FOREIGN_ERROR,
                (false, _) => continue,
            };
            let code = self.program.code(id).filter(|_| self.program.meets_needs(id, self.id, &[]));
            let Some(code) = code.filter(|it| !self.program.ends_process(id, it)) else { continue };
            let features = |kind: &'static str| {
                Features::of("exit", kind).with("exit's distance", self.distance(jump.span.start))
            };
            exits.push((code, features(kind)));
            let block =
                (kind == "of a special case").then(|| self.block_ending_in(index)).flatten();
            exits.extend(block.map(|code| (code, features("whole block"))));
        }
        exits
    }

    /// Whether some code has a `goto` that could, from here, skip a declaration which its label needs.
    pub(crate) fn may_skip_declaration(&self, code: &[u8]) -> bool {
        let outermost = || std::iter::successors(Some(self.index), |&at| self.parent_of(at)).last();
        let later = || std::iter::successors(outermost(), |&at| self.statement_at(at).next);
        text::mentions(code, "goto")
            && later().any(|at| self.statement_at(at).kind == Kind::Declaration)
    }

    /// The block whose last statement is at `index`, if it has two or three simple ones that fit here.
    fn block_ending_in(&self, index: usize) -> Option<Code> {
        let members = std::iter::successors(Some(index), |&at| self.statement_at(at).previous);
        let members = Vec::from_iter(members.take(4));
        let fits = |&at: &usize| {
            let member = self.statement_at(at);
            member.descendants == 0
                && at != self.index
                && text::starts_line(&self.file.source.bytes, member.span.start)
                && member.needs.is_some()
                && self.program.meets_needs(self.file.id(at), self.id, &[])
        };
        let (first, last) = (self.statement_at(*members.last()?), self.statement_at(index));
        let is_whole = self.file.outline.blocks[last.block].members == members.len();
        (is_whole && matches!(members.len(), 2 | 3) && members.iter().all(fits)).then(|| {
            self.cut(first.span.start..last.span.end, Shape { simple: false, ..Shape::of(last) })
        })
    }

    /// `None` if there can be no `return`, or a compiler would check a type that is unknown.
    pub(crate) fn returns(&self) -> Option<Returns> {
        let routine = self.routine().filter(|_| self.offers((self.facts.jump)("return")))?;
        if routine.type_name == self.facts.void_type {
            return Some(Returns::Nothing);
        }
        let declared = self.catalogue.type_named(&routine.type_name, self.facts);
        if self.facts.has_static_types {
            return declared.is_known().then_some(Returns::Value(declared));
        }
        let terms = self.file_terms.within(routine.span.clone());
        let returned = terms.filter(|it| it.role == Use::Returned && it.routine == self.routine);
        let is_generator = text::mentions(self.slice(routine.span.clone()).as_bytes(), "yield");
        if is_generator || returned.clone().next().is_none() {
            return Some(Returns::Nothing);
        }
        let mut types = [declared].into_iter().chain(returned.map(|term| term.ty.clone()));
        Some(Returns::Value(types.find(Type::is_known).unwrap_or_default()))
    }

    /// The values of a type that a function may return in a special case, likeliest first.
    pub(crate) fn defaults(&self, ty: &Type) -> Vec<String> {
        let spell = |&value: &&str| match value {
            "\"\"" => self.string("").text,
            _ => self.fallback(value).unwrap_or(value).to_owned(),
        };
        let mut values = Vec::from_iter((self.facts.defaults)(ty).iter().map(spell));
        if !self.facts.has_static_types && ty.is_known() && ty.sort != Sort::Object {
            values.push(self.facts.null.into());
        }
        let Some(access) = self.facts.static_access else { return values };
        let makers = self.catalogue.members(&ty.name).filter(|it| {
            it.type_name == ty.name
                && it.receiver == Receiver::None
                && it.parameters().is_empty()
                && self.can_access(it)
        });
        values.extend(makers.take(3).map(|maker| {
            let call = if maker.parameters.is_some() { "()" } else { "" };
            format!("{}{access}{}{call}", base_name(&ty.name), maker.name)
        }));
        values
    }

    /// What to write in place of a constant, if it is not declared here.
    pub(super) fn fallback(&self, constant: &str) -> Option<&'static str> {
        let (_, fallback) = self.facts.fallbacks.iter().find(|(name, _)| *name == constant)?;
        (!self.can_read(constant)).then_some(fallback)
    }
}
