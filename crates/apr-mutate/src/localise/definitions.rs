//! Passing suspicion from the uses of a constant or a macro to its definition.

use crate::edit::{Change, Edit};
use crate::program::Program;
use crate::site::{Form, Site, TermRef};
use crate::syntax::{Map, StatementId};

/// The share of its suspicion that code passes to what it uses.
const SHARE: f64 = 0.5;
/// How many definitions, each in terms of the next, it is passed through.
const DEPTH: usize = 3;

impl Program {
    /// The [definitions that these suspects use](Self::definitions_used_by), each with half the
    /// suspicion of its best user, in order of id. Those that make assertions are left out.
    pub fn suspect_definitions(&self, suspects: &[(StatementId, f64)]) -> Vec<(StatementId, f64)> {
        let (mut found, mut users) = (Map::<_, f64>::default(), suspects.to_vec());
        for _ in 0..DEPTH {
            for (user, suspicion) in std::mem::take(&mut users) {
                for used in self.definitions_used_by(user) {
                    if found.get(&used).is_none_or(|&known| known < SHARE * suspicion) {
                        found.insert(used, SHARE * suspicion);
                        users.push((used, SHARE * suspicion));
                    }
                }
            }
        }
        let mut found = Vec::from_iter(found);
        found.retain(|&(id, _)| !self.is_definition(id) || !self.is_in_assertion(id));
        found.sort_by_key(|it| it.0);
        found
    }

    /// The definitions of the names in the expression that an edit changes. The edit may mend just
    /// one use of a value that is wrong.
    pub fn definitions_behind(&self, edit: &Edit) -> Vec<StatementId> {
        let Some(change) = edit.changes().next().filter(|_| edit.belongs_to(self)) else {
            return Vec::new();
        };
        let site = Site::new(self, change.statement());
        let code = match change {
            Change::Rewrite(_, part, _) => {
                let (start, end) = (site.start() + part.start, site.start() + part.end);
                let around =
                    site.terms().filter(|it| it.span.start <= start && end <= it.span.end).last();
                let is_macro = |call: TermRef<'_>| {
                    self.definitions_named_in(site.id, call.name().as_bytes())
                        .iter()
                        .any(|&it| self.is_macro_body(it))
                };
                let holds_use = |outer: &TermRef<'_>| {
                    outer.form == Form::Binary || outer.form == Form::Call && is_macro(*outer)
                };
                let operation = around.map(|it| it.parent().filter(holds_use).unwrap_or(it));
                operation.map_or("", |it| it.text()).as_bytes()
            }
            // A statement that is new may assign to a parameter.
            _ if edit.operator() == "offset" => change.code().map_or(&[][..], |it| it.as_bytes()),
            _ => b"",
        };
        let mut used = self.definitions_named_in(site.id, code);
        used.retain(|&it| !self.is_definition(it) || !self.defined_name(it).is_empty());
        used
    }
}
