//! Which names can be read or assigned at a site, and which terms can be copied there.

use super::{Form, NEAR_BYTES, Site, TermRef, Use};
use crate::syntax::{Declaration, MAX_TERM_BYTES, Need, Receiver, UNREADABLE, name_words, text};

/// A call whose name has one of these words is taken to change something.
const VERBS: &str = "next pop push read write take remove add append insert put set clear free \
    close open send recv poll advance consume skip parse update delete del extend drain \
    alloc malloc calloc realloc new create init reset flush lock unlock print printf log inc incr \
    dec decr emit run apply exec execute call into drop release list tuple sorted";

impl Site<'_> {
    /// Whether a term from anywhere in the file can be evaluated just before the statement: its names
    /// are in scope there with the same types, and it seems to have no effect.
    pub fn can_evaluate(&self, term: TermRef<'_>) -> bool {
        std::ptr::eq(term.file, &*self.file_terms) && self.can_repeat(term) && self.can_see(term)
    }

    /// Whether the place just before the statement meets a need, whatever the type.
    pub(crate) fn offers(&self, need: Need) -> bool {
        self.file.outline.names.offers(need, self.statement.scope, self.start())
    }

    pub(crate) fn can_read(&self, name: &str) -> bool {
        self.offers((self.facts.read)(name.as_bytes()))
    }

    /// Whether a member from any file may be used.
    pub(super) fn can_access(&self, member: &Declaration) -> bool {
        !member.is_restricted
            && !self.is_inside(&member.name)
            && (member.is_public || member.file == self.path_hash)
    }

    /// Whether a term is in a closure inside the statement, which may hide or capture a new name.
    pub(crate) fn is_in_closure(&self, term: TermRef<'_>) -> bool {
        self.facts.checks_types && term.routine != self.routine
    }

    /// Whether a name is that of a module or a class, or is `self` or null, and so is no value to vary.
    pub(crate) fn is_namespace(&self, term: TermRef<'_>) -> bool {
        let is_unknown = !term.is_local() && !term.ty.is_known();
        term.form == Form::Name
            && (term.text() == self.facts.null
                || term.role == Use::Receiver
                    && (is_unknown || matches!(term.text(), "self" | "this" | "cls")))
    }

    /// The local variable that a name stands for just before the statement, if it can be read.
    pub(crate) fn local(&self, name: &str) -> Option<usize> {
        let (terms, start) = (&self.file_terms, self.start());
        let index = terms.variable(name, start)?;
        let variable = &terms.variables[index];
        let is_use = |term: &TermRef<'_>| term.variable == Some(index);
        let earlier = variable.visible.start.max(start.saturating_sub(NEAR_BYTES))..start;
        let last_use = || terms.within(earlier.clone()).rfind(is_use);
        let has_value = match self.facts.ownership {
            Some(rules) if self.facts.moves(&variable.ty) => last_use().is_none_or(|last| {
                let next =
                    terms.within(start..self.outer_span.end.min(start + NEAR_BYTES)).find(is_use);
                (rules.survives)(last, next.is_some_and(|next| next.role != Use::Target))
            }),
            _ if self.facts.allows_undefined_values => {
                variable.is_parameter || variable.value.is_some() || last_use().is_some()
            }
            _ => true,
        };
        (has_value && self.can_read(name)).then_some(index)
    }

    pub(crate) fn may_assign(&self, variable: usize) -> bool {
        let variable = &self.file_terms.variables[variable];
        !variable.is_constant && self.offers((self.facts.write)(variable.name.as_bytes()))
    }

    /// Whether a term is a variable that has a value and may get another, or a member that the file assigns.
    pub(crate) fn is_assignable(&self, term: TermRef<'_>) -> bool {
        match term.form {
            Form::Name if term.is_local() => {
                self.local(term.text()).is_some_and(|it| self.may_assign(it))
            }
            // An assignment would make a new local variable.
            Form::Name if !self.facts.has_static_types => false,
            Form::Name | Form::Member => self.file_terms.assigned.contains(term.name()),
            _ => false,
        }
    }

    /// Whether a variable may be changed in all the ways in which a term is.
    pub(crate) fn may_use_as(&self, variable: usize, term: TermRef<'_>) -> bool {
        let own = &self.file_terms.variables[variable];
        let may_write_through = || match self.facts.ownership {
            Some(rules) => (rules.may_write_through)(own, self.may_assign(variable)),
            None => !own.points_to_constant,
        };
        self.is_shared_borrow(term)
            || (term.role != Use::Target || self.may_assign(variable))
                && (!term.is_written_through() || may_write_through())
    }

    pub(super) fn is_shared_borrow(&self, term: TermRef<'_>) -> bool {
        self.facts.ownership.is_some_and(|rules| (rules.is_shared_borrow)(term))
    }

    /// Whether each name in a term from anywhere in the file is in scope at the site, with its type.
    pub(crate) fn can_see(&self, whole: TermRef<'_>) -> bool {
        whole.subterms().all(|term| self.can_name(term, whole))
    }

    /// Likewise, but for one variable.
    pub(crate) fn can_see_but_for(&self, whole: TermRef<'_>, variable: TermRef<'_>) -> bool {
        whole.subterms().all(|term| term.span == variable.span || self.can_name(term, whole))
    }

    /// Likewise, but only of a call's function, and of the module or `self` that it belongs to.
    pub(crate) fn can_call(&self, call: TermRef<'_>) -> bool {
        let mut owners = call.parts().filter(|&part| self.is_namespace(part));
        let is_local = self.file_terms.variable(call.name(), call.span.start).is_some();
        !is_local && self.can_name(call, call) && owners.all(|owner| self.can_name(owner, call))
    }

    fn can_name(&self, term: TermRef<'_>, whole: TermRef<'_>) -> bool {
        let (facts, variables) = (self.facts, &self.file_terms.variables);
        let is_outer = |name: &str| self.offers((facts.read_outer)(name.as_bytes()));
        let is_hidden = || self.file_terms.variable(term.text(), self.start()).is_some();
        // Any other name that is no known variable is one that a pattern binds.
        let is_global = |name: &str| {
            name == "this"
                || name.contains(':')
                || name.starts_with(char::is_uppercase)
                || is_outer(name)
        };
        match (term.form, term.variable) {
            (Form::Name, Some(own)) if whole.span.contains(&variables[own].visible.start) => true,
            (Form::Name, Some(own)) => self.local(term.text()).is_some_and(|here| {
                let (ours, theirs) = (&variables[here].ty, &variables[own].ty);
                here == own
                    || ours.name == theirs.name && (ours.is_named() || !facts.has_static_types)
            }),
            (Form::Name | Form::Member | Form::Call, _) if self.is_not_yet_set(term) => false,
            (Form::Name, _) if is_hidden() => false,
            (Form::Name, _) if facts.own_object == Some(term.text()) => {
                let owner = self.routine().map_or("", |it| &it.owner);
                owner == term.owner()
                    && (!owner.is_empty() || self.offers((facts.jump)(term.text())))
            }
            (Form::Name, _) if facts.checks_types && !is_global(term.text()) => false,
            (Form::Call, _) if term.name.is_empty() || term.receiver().is_some() => true,
            (Form::Name | Form::Call, _) if facts.needs_declarations => is_outer(term.name()),
            // It may be a member of the class or the object of the function that it is in.
            (Form::Name | Form::Call, _)
                if facts.checks_types && !self.outer_span.contains(&term.span.start) =>
            {
                self.routine().zip(term.routine()).is_some_and(|(here, there)| {
                    here.owner == there.owner
                        && (here.receiver != Receiver::None || there.receiver == Receiver::None)
                })
            }
            _ => true,
        }
    }

    /// Whether a field or a global has no value yet, since the code here is what gives it one.
    fn is_not_yet_set(&self, term: TermRef<'_>) -> bool {
        let initialises =
            self.routine().is_none_or(|it| it.name.is_empty() || it.name == self.facts.initialiser);
        let assigns = |it: &TermRef<'_>| {
            it.role == Use::Target
                && it.name() == term.name()
                && !it.is_local()
                && it.parent_operator() == "="
        };
        let last_assignment = || self.nearby_terms().rfind(assigns);
        initialises
            && (self.statement.comes_first
                || last_assignment().is_some_and(|it| it.span.start >= self.start()))
    }

    /// Whether a term is short, and evaluating it once more changes and moves nothing.
    pub(crate) fn can_repeat(&self, whole: TermRef<'_>) -> bool {
        let is_mutable_borrow =
            |it: TermRef<'_>| self.facts.ownership.is_some() && it.text().starts_with("&mut");
        let is_harmless = |term: TermRef<'_>| match term.form {
            Form::Assign | Form::Other => false,
            Form::Prefix if is_mutable_borrow(term) => false,
            Form::Call => {
                let is_verb = |word: &String| text::is_one_of(word.as_bytes(), VERBS);
                if term.is_construction() || name_words(term.name()).iter().any(is_verb) {
                    return false;
                }
                let callee = self.catalogue.declaration_of(term);
                callee.is_none_or(|it| it.receiver != Receiver::Exclusive)
                    && (self.facts.may_repeat)(term, callee)
            }
            _ => (self.facts.may_repeat)(term, None),
        };
        whole.text().len() <= MAX_TERM_BYTES
            && !whole.text().contains(['\n', '{', UNREADABLE])
            && whole.subterms().all(is_harmless)
    }
}
