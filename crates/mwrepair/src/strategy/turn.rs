//! What a strategy can see.

use std::collections::HashMap;
use std::sync::LazyLock;

use apr_engine::pool::Stored;
use apr_engine::{Adviser, Executor, Readiness, Tried, Verdict};
use apr_exec::Shard;
use apr_mutate::{Clues, Edit, Operator, Patch, Program, SourceFile, StatementId};
use rand::Rng;

/// Where to edit, and how.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Space<'a> {
    /// The source.
    pub program: &'a Program,
    /// What proposes edits.
    pub operators: &'a [Box<dyn Operator>],
    /// The statements that the targets run, with their suspicion.
    pub suspects: &'a [(StatementId, f64)],
    /// Likewise for those whose edits are slow to try, as start-up code is. They get less time.
    pub slow_suspects: &'a [(StatementId, f64)],
    /// What the failure shows.
    pub clues: &'a Clues,
    /// Whether an edit may end the process. It must not where that would pass for success.
    pub allows_exits: bool,
    /// What the stored pool knows.
    pub stored: &'a Stored,
    /// Patches that undo a part of [the latest changes](apr_engine::History).
    pub undoings: &'a [Patch],
    /// Each hint's versions of the program's files.
    pub hints: &'a [Vec<SourceFile>],
    /// What gives more hints while the search runs.
    pub adviser: Option<&'a dyn Adviser>,
    /// The part of the candidates that falls to this process.
    pub shard: Shard,
}

impl<'a> Space<'a> {
    /// A whole space with no slow suspects, clues, stored pool, history or hints, in which exits are allowed.
    pub fn new(
        program: &'a Program,
        operators: &'a [Box<dyn Operator>],
        suspects: &'a [(StatementId, f64)],
    ) -> Self {
        static NOTHING: LazyLock<(Clues, Stored)> = LazyLock::new(Default::default);
        let ((clues, stored), shard) = (&*NOTHING, Shard::WHOLE);
        Self {
            program,
            operators,
            suspects,
            slow_suspects: &[],
            clues,
            allows_exits: true,
            stored,
            undoings: &[],
            hints: &[],
            adviser: None,
            shard,
        }
    }

    /// Whether a strategy may try an edit.
    pub fn allows(&self, edit: &Edit) -> bool {
        self.allows_exits || !edit.exits()
    }

    /// The suspicion of every suspect, quick or slow.
    pub fn suspicion(&self) -> HashMap<StatementId, f64> {
        self.suspects.iter().chain(self.slow_suspects).copied().collect()
    }

    /// The statements that a verdict says were [opened](Verdict::opened).
    pub fn opened(&self, verdict: &Verdict) -> Vec<StatementId> {
        verdict.opened.iter().filter_map(|index| self.program.statement_at(*index)).collect()
    }

    /// Whether an edit falls to this shard.
    pub fn owns(&self, edit: &Edit) -> bool {
        self.shard.owns(edit.id().as_u64())
    }
}

/// What a [`Strategy`](crate::Strategy) is given in one call.
#[non_exhaustive]
pub struct Turn<'a> {
    /// Where to edit, and how.
    pub space: Space<'a>,
    /// The worker that is served, from 0.
    pub lane: usize,
    /// How many workers there are.
    pub lanes: usize,
    /// That worker's executor, which knows what it can run without a build.
    pub executor: &'a dyn Executor,
    /// The search's generator.
    pub rng: &'a mut dyn Rng,
    /// What needs no trying.
    pub tried: &'a Tried,
    /// How many more candidates the limit allows.
    pub wanted: usize,
    /// Whether a patch with no caveat has passed.
    pub is_convinced: bool,
}

impl<'a> Turn<'a> {
    /// The turn of a single worker, in a search that has no limit and has found nothing. With it, a
    /// test can call a strategy or a [source](crate::portfolio::Source) by itself.
    pub fn new(
        space: Space<'a>,
        executor: &'a dyn Executor,
        rng: &'a mut dyn Rng,
        tried: &'a Tried,
    ) -> Self {
        Self {
            space,
            lane: 0,
            lanes: 1,
            executor,
            rng,
            tried,
            wanted: usize::MAX,
            is_convinced: false,
        }
    }

    /// Whether this lane can run an edit now, with no build.
    pub fn is_ready(&self, edit: &Edit) -> bool {
        self.executor.readiness(edit) == Readiness::Ready
    }

    /// Whether this lane must [prepare](crate::Step::Prepare) an edit first.
    pub fn is_unprepared(&self, edit: &Edit) -> bool {
        self.executor.readiness(edit) == Readiness::Unprepared
    }

    /// Whether an edit is ready, or will be once it is prepared.
    pub fn can_share_a_build(&self, edit: &Edit) -> bool {
        self.executor.readiness(edit).can_share_a_build()
    }
}
