//! How a file uses its expressions and members. Two that are used alike are easily confused.

use crate::language::Facts;
use crate::syntax::{Digest, FileTerms, Form, MAX_TERM_BYTES, Map, TermRef, Use, base_name};

/// How many members of one owner are kept.
const MAX_MEMBERS: usize = 200;

/// Fills in `usage` and `members_by_owner`.
pub(super) fn record(terms: &mut FileTerms, facts: &Facts) {
    let mut usage = Map::<_, u64>::default();
    let mut members = Map::<_, Vec<_>>::default();
    for index in 0..terms.all.len() {
        let term = terms.get(index);
        if let Some(identity) = identity(term) {
            *usage.entry(identity).or_default() |= way_of_use(term);
        }
        if let Some(known) = owner_key(term, facts).map(|owner| members.entry(owner).or_default())
            && known.len() < MAX_MEMBERS
            && known.iter().all(|&other| terms.get(other).name() != term.name())
        {
            known.push(index);
        }
    }
    let targets = terms.within(0..usize::MAX).filter(|it| it.role == Use::Target && !it.is_local());
    // A field that only constructors and initialisers assign may be final.
    let may_change = |it: &TermRef<'_>| {
        !facts.checks_types || it.routine().is_some_and(|it| !it.name.is_empty())
    };
    let assigned = targets
        .filter(|it| it.is_part_of(Form::Assign) && may_change(it))
        .map(|it| it.name().into())
        .collect();
    (terms.usage, terms.members_by_owner, terms.assigned) = (usage, members, assigned);
}

/// A key that all uses of one expression in one function share.
pub(crate) fn identity(term: TermRef<'_>) -> Option<u64> {
    let by_text = || {
        let routine = term.routine.map_or(0, |routine| routine as u64 + 1);
        Digest::of(term.text().as_bytes()).number(routine).value()
    };
    let is_comparable = term.span.len() <= MAX_TERM_BYTES && !term.form.is_literal();
    is_comparable.then(|| term.variable.map_or_else(by_text, variable_identity))
}

pub(crate) fn variable_identity(variable: usize) -> u64 {
    Digest::default().number(variable as u64).value()
}

/// A key that the members of one type share, and the names behind one qualifier.
pub(crate) fn owner_key(term: TermRef<'_>, facts: &Facts) -> Option<u64> {
    let is_member = matches!(term.form, Form::Member | Form::Call)
        || term.form == Form::Name && !term.qualifier().is_empty();
    if !is_member || term.name.is_empty() || term.qualifier().len() > MAX_TERM_BYTES {
        return None;
    }
    let receiver = term.receiver().filter(|receiver| receiver.ty.is_named());
    let owner = match &receiver {
        None => term.qualifier(),
        // The arguments of a generic type decide what its members take and give.
        Some(receiver) if facts.checks_types => receiver.ty.referent(),
        Some(receiver) => base_name(&receiver.ty.name),
    };
    Some(Digest::of(owner.as_bytes()).number(term.form as u64).value())
}

/// One bit of 64, which stands for the member that is taken, the parameter that is filled, or the role.
pub(crate) fn way_of_use(term: TermRef<'_>) -> u64 {
    let way = match (term.role, term.parent()) {
        (Use::Receiver, Some(access)) => Digest::of(access.name().as_bytes()),
        (Use::Argument, Some(call)) => {
            let position = call.parts().position(|part| part.span == term.span);
            Digest::of(call.name().as_bytes()).number(position.unwrap_or(0) as u64)
        }
        (Use::Index | Use::Bound | Use::Iterated | Use::Returned | Use::Caught, _) => {
            Digest::default().number(term.role as u64)
        }
        _ => return 0,
    };
    1 << (way.value() % 64)
}
