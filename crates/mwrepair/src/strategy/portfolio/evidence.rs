//! What the sources of a portfolio share.

use std::collections::{HashMap, VecDeque};

use apr_mutate::{Edit, Patch, StatementId};
use rand::Rng;

use super::pool::{Member, Pool};
use super::size_bandit::SizeBandit;
use crate::error::Error;
use crate::settings::SizePolicy;
use crate::strategy::turn::Space;

/// What the search has found out so far.
#[non_exhaustive]
pub struct Evidence {
    /// The suspects, and the code that a safe edit leads a target to.
    pub suspicion: HashMap<StatementId, f64>,
    /// The minimal patches that have passed, in the order in which they were found.
    pub repairs: Vec<Patch>,
    /// Whether single edits are still waiting to be tried.
    pub has_singles: bool,
    /// The cost of this process's trials.
    pub work: u64,
    /// The score that the single edits have come down to.
    pub(super) last_single: Option<f64>,
    pub(super) pool: Pool,
    pub(super) sizes: SizeBandit,
    /// Single edits that turned out to need a build of their own, and those whose build may well fail.
    pub(super) needing_builds: VecDeque<Edit>,
    pub(super) doubtful: VecDeque<Edit>,
}

impl Evidence {
    /// What is known before the first trial, with the best of the stored pool. `policy` will choose the sizes of probes.
    pub fn new(space: Space, policy: SizePolicy, rng: &mut dyn Rng) -> Result<Self, Error> {
        let mut evidence = Self {
            suspicion: space.suspicion(),
            repairs: Vec::new(),
            has_singles: false,
            work: 0,
            last_single: None,
            pool: Pool::default(),
            sizes: SizeBandit::new(policy, rng)?,
            needing_builds: VecDeque::new(),
            doubtful: VecDeque::new(),
        };
        for edit in space.stored.safe.iter().filter(|edit| space.allows(edit)) {
            let member = Member::new(edit.clone(), evidence.score(edit));
            if evidence.pool.wants(&member) {
                evidence.pool.admit(member, rng);
            }
        }
        Ok(evidence)
    }

    /// The pool: single edits that are known to break no test.
    pub fn safe_edits(&self) -> impl Iterator<Item = &Edit> {
        self.pool.edits()
    }

    /// The suspicion of an edit's first statement.
    pub fn suspicion_of(&self, edit: &Edit) -> f64 {
        edit.statements().next().and_then(|at| self.suspicion.get(&at)).copied().unwrap_or(0.0)
    }

    /// How likely an edit looks before any test.
    pub fn score(&self, edit: &Edit) -> f64 {
        self.suspicion_of(edit) * edit.prior()
    }
}
