//! Tests that need others to run first.
//!
//! The resident shell keeps the status of each such other test in a variable, so that it runs once
//! for a candidate, as it does under the test command.

use std::collections::{BTreeMap, BTreeSet};

/// The status given to a test that did not run because its set-up failed.
pub(super) const NOT_RUN: i32 = -1;

/// Tests are known by their positions, which are in the order of running.
#[derive(Default)]
pub(crate) struct Prerequisites {
    /// For each test, the earlier ones, and whether each has to exit with zero.
    earlier: BTreeMap<usize, BTreeMap<usize, bool>>,
    /// For each test, those whose work it undoes.
    undone: BTreeMap<usize, Vec<usize>>,
}

impl Prerequisites {
    /// `test` runs after `earlier`. If that `must_succeed` and does not, `test` just fails.
    pub fn add(&mut self, test: usize, earlier: usize, must_succeed: bool) {
        if earlier != test {
            *self.earlier.entry(test).or_default().entry(earlier).or_default() |= must_succeed;
        }
    }

    /// Once `cleanup` has run, a test that needs `setup` needs it anew.
    pub fn add_cleanup(&mut self, cleanup: usize, setup: usize) {
        self.undone.entry(cleanup).or_default().push(setup);
    }

    pub(super) fn has_any(&self, test: usize) -> bool {
        self.earlier.contains_key(&test)
    }

    /// Shell text that forgets what ran for the last candidate.
    pub(super) fn begin(&self) -> Option<String> {
        let needed: BTreeSet<_> = self.earlier.values().flat_map(BTreeMap::keys).collect();
        (!needed.is_empty()).then(|| forget(needed))
    }

    /// Shell text that runs `test` after what it still needs, and leaves its status in `$status`.
    /// `start` gives the text that starts a test, with a redirection.
    pub(super) fn run(&self, test: usize, start: &dyn Fn(usize, &str) -> String) -> String {
        let mut needed = BTreeSet::new();
        let mut pending = vec![test];
        while let Some(next) = pending.pop() {
            let earlier = self.earlier.get(&next).into_iter().flat_map(BTreeMap::keys);
            pending.extend(earlier.filter(|earlier| **earlier != test && needed.insert(**earlier)));
        }
        let once = |earlier: usize| {
            let run = self.run_alone(earlier, &start(earlier, ">/dev/null 2>&1"));
            format!("[ \"$ran_{earlier}\" ] || {{ {run}; }}; ")
        };
        String::from_iter(needed.into_iter().map(once)) + &self.run_alone(test, &start(test, ""))
    }

    fn run_alone(&self, test: usize, start: &str) -> String {
        let required =
            self.earlier.get(&test).into_iter().flatten().filter(|(_, required)| **required);
        let guards =
            String::from_iter(required.map(|(it, _)| format!("[ \"$ran_{it}\" = 0 ] && ")));
        let undo = self.undone.get(&test).map_or(":".into(), forget);
        format!("status={NOT_RUN}; {guards}{{ {start}; status=$?; }}; ran_{test}=$status; {undo}")
    }
}

fn forget<'a>(tests: impl IntoIterator<Item = &'a usize>) -> String {
    tests.into_iter().fold("unset".into(), |text, test| format!("{text} ran_{test}"))
}
