//! Choosing the failing tests that a repair must fix.

use std::path::Path;

use super::{Baseline, Role};
use crate::error::{Error, Result};
use crate::results::TestId;
use crate::results::names::is_named_by;

impl Baseline {
    /// Keeps as targets the failing tests that `names` name or, with no names, all that the sandbox
    /// refused nothing. `project` is the folder that a name's path starts from.
    pub(crate) fn choose_targets(&mut self, names: &[String], project: &Path) -> Result<()> {
        self.named_targets = names.iter().map(|it| self.as_reported(it, project).into()).collect();
        let chosen = self.named_targets.iter().map(|name| self.failing_tests_named(name));
        let chosen = chosen.collect::<Result<Vec<_>>>()?.concat();
        self.refused.retain(|test, _| !chosen.contains(test));
        let (mut history, mut is_behind_target) = (self.history(), false);
        for record in history.records.iter_mut().filter(|it| it.fails() && !names.is_empty()) {
            record.role = match record.role {
                _ if chosen.contains(&record.usual.test) => Role::Target,
                // A target's crash hides it, so it may well pass once that target is fixed.
                Role::Hidden if is_behind_target => Role::Hidden,
                _ => Role::Ignored,
            };
            is_behind_target = record.role != Role::Ignored;
        }
        self.refused.keys().for_each(|test| history[*test].role = Role::SetAside);
        drop(history);
        self.require_target()
    }

    /// pytest prints a test's path from the working folder, but reports it from that of its configuration.
    fn as_reported<'a>(&self, name: &'a str, project: &Path) -> &'a str {
        let is_file = |name: &str| project.join(name.split("::").next().unwrap_or(name)).is_file();
        let is_known = |name: &&str| self.suite.ids().any(|it| is_named_by(name, self.name(it)));
        let path = name.split("::").next().filter(|_| is_file(name) && !is_known(&name));
        let shorter = path.unwrap_or_default().match_indices('/').map(|(at, _)| &name[at + 1..]);
        shorter.filter(|it| !is_file(it)).find(is_known).unwrap_or(name)
    }

    fn failing_tests_named(&self, name: &str) -> Result<Vec<TestId>> {
        let failing = || self.names(&self.targets());
        let mut named = self.tests();
        named.retain(|test| is_named_by(name, self.name(*test)));
        if named.is_empty() {
            return Err(Error::UnknownTarget { name: name.into(), failing: failing() });
        }
        named.retain(|test| self.history()[*test].fails());
        if named.is_empty() {
            return Err(Error::TargetDoesNotFail { name: name.into(), failing: failing() });
        }
        Ok(named)
    }

    /// Fails if a repair is wanted and no target is left.
    pub(crate) fn require_target(&self) -> Result<()> {
        if !self.is_for_repair || !self.targets().is_empty() {
            return Ok(());
        }
        let named = |(test, cause)| (self.name(test).to_owned(), cause);
        Err(if self.refused.is_empty() {
            Error::NoFailure { passing: self.passing().len(), flaky: self.names(&self.flaky()) }
        } else {
            Error::OnlyRefused { tests: self.refused().into_iter().map(named).collect() }
        })
    }

    /// Lets those of `tests` that are targets go on failing. The caller must leave at least one.
    pub fn set_aside(&mut self, tests: &[TestId]) {
        for record in &mut self.history().records {
            if record.role == Role::Target && tests.contains(&record.usual.test) {
                record.role = Role::SetAside;
            }
        }
    }
}
