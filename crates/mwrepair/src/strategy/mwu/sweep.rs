//! Looking for a repair among the edits of a stored pool, many to a probe.
//!
//! They are known to be safe, so only the targets have to run. A probe that changes how a target runs
//! may hold a fix beside an edit that spoils it, and is tried again in halves.

use apr_mutate::{Edit, Patch};

/// How many edits a first probe holds.
const WIDTH: usize = 8;
/// How many probes are filled side by side.
const OPEN: usize = 64;
/// The share of its worth that a probe keeps when it moves a target and does not pass.
const SPOILT: f64 = 0.5;

/// Edits at distinct statements, each with its score.
#[derive(Clone, Default)]
pub(super) struct Handful {
    members: Vec<(Edit, f64)>,
}

impl Handful {
    pub fn worth(&self) -> f64 {
        self.members.iter().map(|(_, score)| score).sum()
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> + Clone {
        self.members.iter().map(|(edit, _)| edit)
    }

    pub fn patch(&self) -> Patch {
        Patch::new(self.edits().cloned()).unwrap_or_default()
    }

    fn has_room_for(&self, edit: &Edit) -> bool {
        let is_apart = |own: &Edit| {
            !own.conflicts_with(edit) && own.statements().next() != edit.statements().next()
        };
        self.members.len() < WIDTH && self.edits().all(is_apart)
    }
}

/// The best is last.
#[derive(Default)]
pub(super) struct Sweep(Vec<Handful>);

impl Sweep {
    /// `scored` comes best first.
    pub fn new(scored: impl Iterator<Item = (Edit, f64)>) -> Self {
        let mut handfuls: Vec<Handful> = Vec::new();
        for (edit, score) in scored {
            let open = handfuls.len().saturating_sub(OPEN);
            match handfuls[open..].iter_mut().find(|handful| handful.has_room_for(&edit)) {
                Some(handful) => handful.members.push((edit, score)),
                None => handfuls.push(Handful { members: vec![(edit, score)] }),
            }
        }
        handfuls.sort_by(|a, b| a.worth().total_cmp(&b.worth()));
        Self(handfuls)
    }

    /// Best first.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> + Clone {
        self.0.iter().rev().flat_map(Handful::edits)
    }

    /// Takes the best, less the edits that `may_run` refuses, if it is worth `least` and `is_ready`.
    pub fn take(
        &mut self,
        least: f64,
        may_run: impl Fn(&Edit) -> bool,
        is_ready: impl Fn(&Edit) -> bool,
    ) -> Option<Handful> {
        loop {
            let best = self.0.last_mut()?;
            best.members.retain(|(edit, _)| may_run(edit));
            if !best.members.is_empty() {
                return self.0.pop_if(|best| best.worth() >= least && best.edits().all(&is_ready));
            }
            self.0.pop();
        }
    }

    pub fn split(&mut self, handful: &Handful) {
        for half in 0..2 {
            let members = handful.members.iter().skip(half).step_by(2);
            let members = members.map(|(edit, score)| (edit.clone(), score * SPOILT)).collect();
            let half = Handful { members };
            self.0.insert(self.0.partition_point(|other| other.worth() < half.worth()), half);
        }
    }
}
