//! Building a fix of several edits from partial repairs, with `bgp`'s archive.
//!
//! A partial repair is a subprogram, and its column is what it does to each test.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use apr_exec::TestId;
use apr_mutate::{Patch, StatementId};
use bgp::{Archive, Cart, Column, Target, Trace};
use rand::{Rng, RngExt};

/// How many partial repairs are modelled together, and how many are archived.
const RECENT: usize = 64;
const CAPACITY: usize = 50;
/// The chance that crossover takes any recent partial repair, since the archived one with the same
/// behaviour may spoil the rest.
const VARIETY: f64 = 0.25;
/// How many edits the best partial repair may gain at once.
const STRIDE: usize = 2;

/// A safe patch that fixes some of the targets.
#[derive(Clone)]
pub(super) struct Partial {
    pub patch: Patch,
    /// See [`Evaluation::fixed`](crate::Evaluation::fixed).
    pub fixed: BTreeSet<TestId>,
    /// What the targets run with it, and not without.
    pub opened: Vec<StatementId>,
    pub likelihood: f64,
}

impl Partial {
    /// Of two that behave alike, the archive keeps the smaller: here, the likelier.
    fn size(&self) -> usize {
        (-100.0 * self.likelihood.ln()).clamp(0.0, 1e9) as usize + self.patch.len()
    }

    fn needs_no_build(&self) -> bool {
        let edits = self.patch.edits();
        edits.iter().all(|own| edits.iter().all(|other| own == other || own.is_apart_from(other)))
    }

    /// A row for each target that can be fixed, and one for all other tests. It is true where a
    /// verdict changes.
    fn column(&self, fixable: &BTreeSet<TestId>) -> Column {
        Column::boolean(fixable.iter().map(|target| self.fixed.contains(target)).chain([false]))
    }
}

pub(super) struct Partials {
    recent: Vec<Partial>,
    archive: Archive<Partial>,
    best: Option<Partial>,
    /// The targets that any has fixed.
    fixable: BTreeSet<TestId>,
}

impl Partials {
    pub fn new() -> Result<Self, bgp::Error> {
        Ok(Self {
            recent: Vec::new(),
            archive: Archive::new(CAPACITY)?,
            best: None,
            fixable: BTreeSet::new(),
        })
    }

    /// The likeliest of those that fix the most targets.
    pub fn best(&self) -> Option<&Partial> {
        self.best.as_ref()
    }

    /// Archives those that a model needs, to explain which targets can be fixed.
    pub fn offer(&mut self, partial: Partial, rng: &mut impl Rng) -> Result<(), bgp::Error> {
        // A probe that holds a known partial repair and does no more is only that, with clutter.
        let is_cluttered = |known: &Partial| {
            known.fixed == partial.fixed && known.patch.len() < partial.patch.len()
        };
        if self.known().any(is_cluttered) {
            return Ok(());
        }
        let merit = |it: &Partial| (it.fixed.len(), Reverse(it.size()));
        // Most of a large probe is clutter, which would spoil what is put on top of it.
        let is_trim =
            partial.patch.len() <= self.best().map_or(0, |best| best.patch.len()) + STRIDE;
        if is_trim
            && partial.needs_no_build()
            && self.best().is_none_or(|best| merit(&partial) > merit(best))
        {
            self.best = Some(partial.clone());
        }
        let has_new_rows = !partial.fixed.is_subset(&self.fixable);
        self.fixable.extend(&partial.fixed);
        self.recent.push(partial);
        if self.recent.len() > RECENT {
            self.recent.swap_remove(rng.random_range(0..RECENT));
        }
        let target = Target::boolean(self.fixable.iter().map(|_| true).chain([false]))?;
        let columns = self.known().map(|it| (it.clone(), it.size(), it.column(&self.fixable)));
        let trace = Trace::new(columns)?;
        if has_new_rows {
            self.archive = Archive::new(CAPACITY)?; // its entries are in the trace
        }
        self.archive.update(trace.assess(&Cart::new(), &target)?.useful, |partial| partial, rng)
    }

    /// Archive crossover, for as long as a donor fixes a target that the child does not.
    pub fn cross(&self, is_ready: impl Fn(&Patch) -> bool, rng: &mut impl Rng) -> Option<Patch> {
        let (mut child, mut fixed) = (Patch::default(), BTreeSet::new());
        loop {
            let joined = |donor: &Partial| {
                let new = donor.patch.edits().iter().filter(|edit| !child.edits().contains(edit));
                Patch::new(child.edits().iter().chain(new).cloned()).ok()
            };
            let suits = |donor: &Partial| {
                !donor.fixed.is_subset(&fixed) && is_ready(&donor.patch) && joined(donor).is_some()
            };
            let any = self.recent.get(rng.random_range(0..self.recent.len().max(1)));
            let any = any.filter(|donor| rng.random_bool(VARIETY) && suits(donor));
            let Some(donor) = any.or_else(|| self.archive.sample_where(suits, rng)) else {
                return (!child.is_empty()).then_some(child);
            };
            (child, fixed) = (joined(donor)?, &fixed | &donor.fixed);
        }
    }

    fn known(&self) -> impl Iterator<Item = &Partial> {
        self.archive.entries().iter().map(|entry| &entry.handle).chain(&self.recent)
    }
}
