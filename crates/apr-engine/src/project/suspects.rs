//! Ranking the statements by coverage and by the clues in the failure.

use std::collections::{BTreeMap, HashMap, HashSet};

use apr_mutate::{PlaceSigns, StatementId};

use super::PreparedProject;
use super::profile::WHOLE_RUN;

/// The suspicion of a statement that has no coverage.
const UNMEASURED: f64 = 0.01;
/// What suspicion is divided by, for code that only the tests before a target run.
const RUN_EARLIER: f64 = 10.0;
/// Likewise for start-up code that no target runs: in a file that one uses, and in any other.
const IN_USED_FILE: f64 = 2.0;
const IN_UNUSED_FILE: f64 = 20.0;

/// Statements with their suspicion. Each list has the most suspicious first.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Suspects {
    /// Those whose edits are quick to test.
    pub quick: Vec<(StatementId, f64)>,
    /// Those that run at start-up or have no coverage, as definitions have none, so that an edit meets every test in a new
    /// process. If there are no others, these count as the quick ones.
    pub slow: Vec<(StatementId, f64)>,
    /// A definition has none: it takes its suspicion from the code that uses it.
    pub(crate) signs: HashMap<StatementId, PlaceSigns>,
}

impl Suspects {
    /// Both kinds together, the most suspicious first.
    pub fn ranked(&self) -> Vec<(StatementId, f64)> {
        let mut ranked = [&self.quick[..], &self.slow].concat();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

impl PreparedProject {
    pub(crate) fn rank_suspects(&self, unmeasured: &[StatementId]) -> Suspects {
        let Self { program, profile, clues, .. } = self;
        let (mut slow, quick): (Vec<_>, Vec<_>) =
            self.by_coverage().into_iter().partition(|(at, _)| profile.coverage.at_startup(*at));
        // Collection imports the whole project, most of which the targets have nothing to do with.
        let used = program.statements().filter(|at| profile.is_run_by_target(*at));
        let used: HashSet<_> = used.map(|at| program.location(at).path).collect();
        for (at, suspicion) in slow.iter_mut().filter(|(at, _)| !profile.is_run_by_target(*at)) {
            let is_used = used.contains(program.location(*at).path);
            *suspicion /= if is_used { IN_USED_FILE } else { IN_UNUSED_FILE };
        }
        let mut macros = program.macros_called_outside_statements();
        if self.baseline.before_targets().is_empty() {
            macros.retain(|at| profile.is_macro_run.get(at) != Some(&false));
        }
        slow.extend(unmeasured.iter().copied().chain(macros).map(|at| (at, UNMEASURED)));
        // Together, since a word weighs by how rare it is among the suspects.
        let (is_quick, mut all) =
            (HashSet::<_>::from_iter(quick.iter().map(|it| it.0)), [quick, slow].concat());
        let signs = clues.weigh(program, &mut all).into_iter().collect();
        let (mut quick, slow): (Vec<_>, _) =
            all.into_iter().partition(|it| is_quick.contains(&it.0));
        let mut slow = self.with_definitions(&quick, slow);
        if quick.is_empty() {
            std::mem::swap(&mut quick, &mut slow);
        }
        Suspects { quick, slow, signs }
    }

    /// The slow suspects, with the definitions that any suspect uses.
    fn with_definitions(
        &self,
        quick: &[(StatementId, f64)],
        slow: Vec<(StatementId, f64)>,
    ) -> Vec<(StatementId, f64)> {
        let used = self.program.suspect_definitions(&[quick, &slow].concat());
        let (mut all, quick) =
            (BTreeMap::from_iter(slow), HashSet::<_>::from_iter(quick.iter().map(|it| it.0)));
        for (at, suspicion) in used.into_iter().filter(|(at, _)| !quick.contains(at)) {
            all.entry(at).and_modify(|own| *own = own.max(suspicion)).or_insert(suspicion);
        }
        let mut ranked = Vec::from_iter(all);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    /// The suspects by Ochiai's formula alone.
    pub(crate) fn by_coverage(&self) -> Vec<(StatementId, f64)> {
        let Self { baseline, profile, .. } = self;
        let (targets, passing) = (baseline.targets(), baseline.passing());
        if !profile.is_per_test {
            return profile.ochiai(&[WHOLE_RUN], &[]);
        } else if targets.is_empty() {
            return profile.ochiai(&passing, &[]);
        }
        let mut ranked = profile.ochiai(&targets, &passing);
        // A target that needs earlier tests may fail on a state that their code left.
        let own: HashSet<_> = ranked.iter().map(|(at, _)| *at).collect();
        let earlier = profile.ochiai(&baseline.before_targets(), &passing).into_iter();
        let earlier = earlier.filter(|(at, _)| !own.contains(at));
        ranked.extend(earlier.map(|(at, suspicion)| (at, suspicion / RUN_EARLIER)));
        ranked
    }
}
