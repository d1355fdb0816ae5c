//! Probes: several safe edits at once, as many as a bandit chooses.

use std::collections::HashMap;

use apr_engine::{Origin, Question, Trial, TrialResult};
use apr_mutate::{Patch, PatchId};
use mwu_core::Draw;
use rand::RngExt;

use super::{Error, Evidence, Source, Step, Turn};

/// After this many draws in a row that give only probes already tried, the pool is used up.
const DRAWS: usize = 200;
/// Until this much work is done, probes that may cost a build are drawn only for want of others.
const EARLY_WORK: u64 = 10_000;
/// The share of probes that hold just an edit which opens code and an edit of that code.
const COUPLES: f64 = 1.0 / 3.0;
/// How often a size is redrawn, at most, in search of a probe that falls to this shard.
const MOST_REDRAWS: u32 = 64;

/// The search of [Figure 6](crate::Figure6), on the pool that [`Safety`](super::Safety) grows. It
/// rewards a safe probe by its size, favours edits that affect a target, and has no rounds.
#[derive(Default)]
pub struct Probes {
    /// The bandit's draw for each probe that is running.
    running: HashMap<PatchId, Draw>,
}

impl Source for Probes {
    fn next(&mut self, turn: &mut Turn, evidence: &mut Evidence) -> Option<Step> {
        let mut sampler = evidence.pool.sampler(turn)?;
        let (tried, redraws) = (turn.tried, turn.space.shard.count().min(MOST_REDRAWS));
        let is_new = |probe: &Patch| probe.len() >= 2 && tried.is_new(probe);
        for attempt in 0..DRAWS {
            sampler.pairs_at_one_place = evidence.work >= EARLY_WORK || attempt >= DRAWS / 2;
            let couple = turn.rng.random_bool(COUPLES).then(|| sampler.couple(turn.rng)).flatten();
            let probe = if couple.is_some() {
                couple.filter(is_new)
            } else {
                let (draw, size) = evidence.sizes.ask(turn.rng);
                let mut probes =
                    (0..redraws).map(|_| sampler.extend(Patch::default(), size, turn.rng));
                let probe = probes.find(is_new);
                match &probe {
                    Some(probe) => drop(self.running.insert(probe.id(), draw)),
                    None => evidence.sizes.tell_used_up(draw).ok()?,
                }
                probe
            };
            if let Some(probe) = probe {
                return Some(Step::Try(Trial::asking(probe, Question::Both)));
            }
        }
        None
    }

    fn learn(
        &mut self,
        _: &mut Turn,
        evidence: &mut Evidence,
        result: &TrialResult,
    ) -> Result<(), Error> {
        let safe_edits = if result.is_safe() { result.size } else { 0 };
        if let Some(draw) = self.running.remove(&result.id) {
            evidence.sizes.tell(draw, safe_edits)?;
        } else if result.origin != Origin::ThisWorker && result.question == Question::Both {
            evidence.sizes.tell_foreign(result.size, safe_edits)?;
        }
        Ok(())
    }
}
