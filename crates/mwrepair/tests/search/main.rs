//! The search, against an executor that lives in memory.

mod figure6;
mod sources;
mod strategies;

use std::collections::{BTreeSet, HashSet};

use mwrepair::apr_engine::Error;
use mwrepair::apr_exec::{Shard, TestId};
use mwrepair::apr_mutate::{
    Edit, EditId, EditQueue, Operator, Patch, PatchId, Program, SourceFile, StatementId, operators,
};
use mwrepair::pool::Stored;
use mwrepair::{
    Confirmation, End, Executor, Question, Readiness, Search, SearchSettings, Space, StrategyKind,
    Trial, Verdict,
};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

/// Twelve statements, of which the targets run all but the last.
struct World {
    program: Program,
    operators: Vec<Box<dyn Operator>>,
    suspects: Vec<(StatementId, f64)>,
    hidden: StatementId,
    shard: Shard,
    stored: Stored,
}

impl World {
    fn new() -> Self {
        let body: String = (0..12).map(|n| format!("    x = x * {n} + y\n")).collect();
        let source =
            SourceFile { path: "m.py".into(), bytes: format!("def f(x, y):\n{body}").into() };
        let program = Program::parse(vec![source]).unwrap();
        let mut suspects: Vec<_> = program.statements().map(|at| (at, 1.0)).collect();
        let (hidden, _) = suspects.pop().unwrap();
        Self {
            program,
            operators: operators::all(),
            suspects,
            hidden,
            shard: Shard::WHOLE,
            stored: Stored::default(),
        }
    }

    fn edits(&self, at: &[(StatementId, f64)]) -> Vec<Edit> {
        let mut queue = EditQueue::new(at.to_vec());
        std::iter::from_fn(|| queue.next(&self.program, &self.operators))
            .map(|(edit, _)| edit)
            .collect()
    }

    /// Those that leave the other statements alone, best first.
    fn edits_at(&self, statement: StatementId) -> Vec<Edit> {
        let mut edits = self.edits(&[(statement, 1.0)]);
        edits.retain(|edit| edit.statements().count() == 1);
        edits
    }

    fn best_edit_at(&self, statement: StatementId) -> Edit {
        self.edits_at(statement).swap_remove(0)
    }

    fn search(&self, strategy: StrategyKind, max_candidates: u64, seed: u64) -> Search<'_> {
        let mut settings = SearchSettings::default();
        (settings.strategy, settings.max_candidates) = (strategy, Some(max_candidates));
        self.search_with(settings, seed)
    }

    fn search_with(&self, settings: SearchSettings, seed: u64) -> Search<'_> {
        Search::new(self.space(), settings, Xoshiro256PlusPlus::seed_from_u64(seed)).unwrap()
    }

    fn space(&self) -> Space<'_> {
        let mut space = Space::new(&self.program, &self.operators, &self.suspects);
        (space.stored, space.shard) = (&self.stored, self.shard);
        space
    }
}

/// A patch is a repair if it holds all of one of `fixes`. One edit in eight is safe.
#[derive(Clone, Default)]
struct Oracle {
    fixes: Vec<Vec<EditId>>,
    /// Whether each edit of the first fix repairs a target of its own, unless one of half of
    /// the safe edits spoils it.
    has_parts: bool,
    /// Whether such a target also needs the edits before its own.
    masks: bool,
    /// Edits that do as well as the first of the first fix.
    stand_ins: Vec<EditId>,
    /// With this edit, the passing tests take other paths.
    disturbs: Option<EditId>,
    opens: Option<(EditId, StatementId)>,
    needs_patience: bool,
    refuses: Option<EditId>,
    /// With this edit too, the refused one is confirmed.
    redeems: Option<EditId>,
    /// If set, only these edits are ready to run.
    image: Option<HashSet<EditId>>,
    tried: Vec<PatchId>,
    /// How many had been tried by the first repair.
    first_repair: Option<usize>,
}

fn ids(patch: &Patch) -> HashSet<EditId> {
    patch.edits().iter().map(Edit::id).collect()
}

impl Executor for Oracle {
    fn readiness(&self, edit: &Edit) -> Readiness {
        let is_missing = self.image.as_ref().is_some_and(|image| !image.contains(&edit.id()));
        if is_missing { Readiness::Unprepared } else { Readiness::Ready }
    }

    fn prepare(&mut self, edits: &[Edit]) -> Result<(), Error> {
        self.image = Some(edits.iter().map(Edit::id).collect());
        Ok(())
    }

    fn evaluate(&mut self, trial: &Trial) -> Result<Verdict, Error> {
        let (patch, question, patient) = (&trial.patch, trial.question, trial.patient);
        assert!(patch.edits().iter().all(|edit| self.readiness(edit) == Readiness::Ready));
        if question != Question::Safety {
            self.tried.push(patch.id());
        }
        let stand_for = |edit| if self.stand_ins.contains(&edit) { self.fixes[0][0] } else { edit };
        let held: HashSet<_> = ids(patch).into_iter().map(stand_for).collect();
        let is_fix = self.fixes.iter().any(|fix| fix.iter().all(|edit| held.contains(edit)));
        let cut_short = is_fix && self.needs_patience && !patient;
        let is_spoilt = self.has_parts
            && held.iter().any(|edit| edit.as_u64() % 16 == 0 && !self.fixes[0].contains(edit));
        let fixes = is_fix && !cut_short && !is_spoilt;
        let safe =
            held.iter().all(|edit| edit.as_u64() % 8 == 0 || self.fixes.concat().contains(edit));
        let opened = Vec::from_iter(
            self.opens.filter(|(edit, _)| held.contains(edit)).map(|(_, at)| at.index()),
        );
        let parts = self.fixes.iter().take(1).flatten().map(|edit| held.contains(edit));
        let mut is_unmasked = true;
        let parts = parts.enumerate().filter(|(_, is_held)| {
            is_unmasked &= *is_held || !self.masks;
            *is_held && is_unmasked && self.has_parts && !is_spoilt
        });
        let fixed = BTreeSet::from_iter(parts.map(|(target, _)| TestId(target)));
        let is_asked = match question {
            Question::Repair => fixes,
            Question::Progress => fixes || !fixed.is_subset(&trial.settled),
            Question::Safety | Question::Both => true,
        };
        let safe = is_asked.then_some(safe);
        if fixes && safe == Some(true) {
            self.first_repair.get_or_insert(self.tried.len());
        }
        let mut verdict = Verdict::new(fixes, safe);
        verdict.disturbance = Some(self.disturbs.is_some_and(|edit| held.contains(&edit)).into());
        (verdict.moved_target, verdict.opened) = (!opened.is_empty(), opened);
        (verdict.fixed, verdict.cut_short, verdict.cost) = (fixed, cut_short, 10);
        Ok(verdict)
    }

    fn confirm(&mut self, patch: &Patch) -> Result<Confirmation, Error> {
        let holds = |edit: Option<EditId>| edit.is_some_and(|edit| ids(patch).contains(&edit));
        Ok(match holds(self.refuses) && !holds(self.redeems) {
            true => Confirmation::Fails { reason: "refused".into() },
            false => Confirmation::Repair { notices: Vec::new() },
        })
    }
}

fn run(search: &Search, oracles: &mut [Oracle]) -> (End, Option<HashSet<EditId>>) {
    loop {
        let end = search.explore(oracles, &|_| {}).unwrap();
        let patch = search.findings().confirm_best(&mut oracles[0], &|_, _| {}).unwrap();
        if patch.is_some() || end != End::Found {
            return (end, patch.map(|confirmed| ids(&confirmed.patch)));
        }
    }
}
