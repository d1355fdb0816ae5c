//! Telling passing patches apart by the paths that the tests take with them.

use std::collections::BTreeSet;

use apr_exec::{TestId, Verdict};
use apr_mutate::{Edit, Patch, StatementId};
use serde::{Deserialize, Serialize};

use crate::project::PreparedProject;

/// Each test and statement of which one runs the other only with a patch, or only without it.
pub(super) type Detours = BTreeSet<(TestId, usize)>;

/// How much a repair changes what the tests run. The default is for one of which that is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub(super) disturbance: Option<f64>,
    #[serde(default)]
    pub(super) left_unrun: usize,
}

impl From<&Verdict> for Effect {
    fn from(&Verdict { disturbance, left_unrun, .. }: &Verdict) -> Self {
        Self { disturbance, left_unrun }
    }
}

/// How a passing patch behaves beside the better ones.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Behaviour {
    /// Patches with one number edit the same statements, and every test takes the same path with each.
    /// The best patch has 0.
    pub group: usize,
    /// A test that takes another path than with the best patch, and where. It quotes no source.
    pub difference: Option<String>,
}

/// The behaviour of each of some patches, the best first. One whose detours are unknown is like no other.
pub(super) fn compare<'a>(
    project: &PreparedProject,
    patches: &[(&Patch, Option<&'a Detours>)],
) -> Vec<Behaviour> {
    let places =
        |patch: &Patch| BTreeSet::from_iter(patch.edits().iter().flat_map(Edit::statements));
    let mut groups = Vec::<(BTreeSet<StatementId>, Option<&Detours>)>::new();
    let behaviour = |&(patch, detours): &(&Patch, Option<&'a Detours>)| {
        let own = (places(patch), detours);
        let known = groups.iter().position(|it| own.1.is_some() && *it == own);
        groups.extend(known.is_none().then_some(own));
        let difference =
            detours.zip(patches[0].1).and_then(|(own, best)| difference(project, own, best));
        Behaviour { group: known.unwrap_or(groups.len() - 1), difference }
    };
    patches.iter().map(behaviour).collect()
}

fn difference(project: &PreparedProject, own: &Detours, best: &Detours) -> Option<String> {
    let PreparedProject { program, baseline, profile, .. } = project;
    let &(test, index) = own.symmetric_difference(best).next()?;
    let at = program.statement_at(index)?;
    let runs_it = own.contains(&(test, index)) != profile.coverage.runs(test.0, at);
    let [with, without] = if runs_it { ["this", "the best"] } else { ["the best", "this"] };
    let (name, place) = (baseline.names(&[test]).concat(), program.location(at));
    Some(format!("{name} runs {place} with {with} patch, and not with {without} one"))
}
