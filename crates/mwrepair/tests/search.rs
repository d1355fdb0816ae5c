//! The search, against an executor that lives in memory.

use std::collections::{BTreeSet, HashSet};

use mwrepair::apr_exec::{Question, Shard, TestId};
use mwrepair::apr_mutate::{
    Clues, Edit, EditId, EditQueue, Nature, Operator, Patch, PatchId, Program, SourceFile,
    StatementId, operators,
};
use mwrepair::{
    End, Error, Evaluation, Executor, Readiness, Search, SearchSettings, Space, Step, Stored,
    Strategy, StrategyKind, Trial, Turn,
};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

/// Twelve statements, of which the targets run all but the last.
struct World {
    program: Program,
    operators: Vec<Box<dyn Operator>>,
    suspects: Vec<(StatementId, f64)>,
    hidden: StatementId,
    clues: Clues,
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
            clues: Clues::default(),
            stored: Stored::default(),
        }
    }

    fn edits(&self, at: &[(StatementId, f64)]) -> Vec<Edit> {
        let mut queue = EditQueue::new(at.to_vec());
        std::iter::from_fn(|| queue.next(&self.program, &self.operators))
            .map(|(edit, _)| edit)
            .collect()
    }

    fn best_edit_at(&self, statement: StatementId) -> Edit {
        self.edits(&[(statement, 1.0)]).swap_remove(0)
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
        let Self { program, operators, suspects, clues, stored, .. } = self;
        Space {
            program,
            operators,
            suspects,
            slow_suspects: &[],
            clues,
            allows_exits: true,
            stored,
        }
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

    fn evaluate(&mut self, trial: &Trial) -> Result<Option<Evaluation>, Error> {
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
        let opened =
            Vec::from_iter(self.opens.filter(|(edit, _)| held.contains(edit)).map(|(_, at)| at));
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
        Ok(Some(Evaluation {
            fixes,
            fixed,
            disturbance: Some(self.disturbs.is_some_and(|edit| held.contains(&edit)).into()),
            safe,
            moved_target: !opened.is_empty(),
            opened,
            cut_short,
            cost: 10,
        }))
    }

    fn confirm(&mut self, patch: &Patch) -> Result<Option<String>, Error> {
        let holds = |edit: Option<EditId>| edit.is_some_and(|edit| ids(patch).contains(&edit));
        Ok((holds(self.refuses) && !holds(self.redeems)).then(|| "refused".into()))
    }
}

fn run(search: &Search, oracles: &mut [Oracle]) -> (End, Option<HashSet<EditId>>) {
    loop {
        let end = search.explore(oracles, &|_| {}).unwrap();
        let patch = search.settle(&mut oracles[0], &|_, _| {}).unwrap();
        if patch.is_some() || end != End::Found {
            return (end, patch.as_ref().map(ids));
        }
    }
}

#[test]
fn ae_tries_each_single_edit_once_and_then_stops() {
    let world = World::new();
    let all: HashSet<_> =
        world.edits(&world.suspects).into_iter().map(|edit| Patch::from(edit).id()).collect();
    for (workers, image) in [(1, None), (3, None), (3, Some(HashSet::new()))] {
        let mut oracles = vec![Oracle { image, ..Oracle::default() }; workers];
        let search = world.search(StrategyKind::Ae, u64::MAX, 0);
        assert_eq!(run(&search, &mut oracles), (End::Exhausted, None));
        let tried: Vec<_> = oracles.into_iter().flat_map(|oracle| oracle.tried).collect();
        assert_eq!((tried.len(), search.tally().candidates as usize), (all.len(), all.len()));
        assert_eq!(HashSet::from_iter(tried), all);
    }
}

#[test]
fn only_probes_find_a_fix_of_two_edits_and_it_is_minimal() {
    let world = World::new();
    let fix = vec![
        world.best_edit_at(world.suspects[2].0).id(),
        world.best_edit_at(world.suspects[7].0).id(),
    ];
    let oracle = Oracle { fixes: vec![fix.clone()], ..Oracle::default() };
    assert_eq!(run(&world.search(StrategyKind::Ae, 5000, 0), &mut [oracle.clone()]).1, None);
    for seed in 0..5 {
        let found = run(
            &world.search(StrategyKind::Mwu, 5000, seed),
            &mut [oracle.clone(), oracle.clone()],
        )
        .1;
        assert_eq!(found, Some(HashSet::from_iter(fix.clone())));
    }
}

#[test]
fn one_edit_opens_the_way_to_another_even_where_each_must_be_built() {
    let world = World::new();
    let fix =
        vec![world.best_edit_at(world.suspects[0].0).id(), world.best_edit_at(world.hidden).id()];
    for image in [None, Some(HashSet::new())] {
        let oracle = Oracle {
            fixes: vec![fix.clone()],
            opens: Some((fix[0], world.hidden)),
            image,
            ..Oracle::default()
        };
        assert_eq!(
            run(&world.search(StrategyKind::Mwu, 5000, 0), &mut [oracle]).1,
            Some(HashSet::from_iter(fix.clone()))
        );
    }
}

#[test]
fn a_seed_fixes_the_candidates_none_is_repeated_and_the_limit_holds() {
    let world = World::new();
    let tried = |seed, workers| {
        let mut oracles = vec![Oracle::default(); workers];
        assert_eq!(
            run(&world.search(StrategyKind::Mwu, 900, seed), &mut oracles).0,
            End::CandidateLimit
        );
        Vec::from_iter(oracles.into_iter().flat_map(|oracle| oracle.tried))
    };
    assert_eq!(tried(1, 1), tried(1, 1));
    assert_ne!(tried(1, 1), tried(2, 1));
    let in_parallel = tried(1, 4);
    assert_eq!((in_parallel.len(), HashSet::<_>::from_iter(&in_parallel).len()), (900, 900));
}

#[test]
fn the_search_goes_on_after_a_patch_that_is_not_confirmed() {
    let world = World::new();
    let edits = world.edits(&world.suspects);
    let (first, last) = (edits[0].id(), edits.last().unwrap().id());
    let oracle =
        Oracle { fixes: vec![vec![first], vec![last]], refuses: Some(first), ..Oracle::default() };
    assert_eq!(
        run(&world.search(StrategyKind::Ae, u64::MAX, 0), &mut [oracle]).1,
        Some([last].into())
    );
}

#[test]
fn a_probe_is_not_lost_with_a_part_that_is_not_confirmed() {
    let world = World::new();
    let [part, rest, clutter] = [2, 7, 9].map(|index| world.best_edit_at(world.suspects[index].0));
    let probe = Patch::new([part.clone(), rest.clone(), clutter.clone()]).unwrap();
    let oracle = Oracle {
        fixes: vec![vec![part.id()], vec![part.id(), rest.id(), clutter.id()]],
        refuses: Some(part.id()),
        redeems: Some(rest.id()),
        ..Oracle::default()
    };
    let rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let only = Box::new(Only(Some(probe)));
    let search = Search::with_strategy(world.space(), SearchSettings::default(), only, rng);
    assert_eq!(run(&search, &mut [oracle]).1, Some([part.id(), rest.id()].into()));
    assert_eq!(ids(&search.passing(1)[0].0), [part.id(), rest.id()].into());
}

/// Tries one patch.
struct Only(Option<Patch>);

impl Strategy for Only {
    fn name(&self) -> &str {
        "only"
    }

    fn next(&mut self, _: &mut Turn) -> Option<Step> {
        self.0.take().map(|patch| Step::Try(Trial::new(patch)))
    }
}

#[test]
fn an_edit_that_was_cut_short_gets_a_second_look() {
    let world = World::new();
    let fix = world.best_edit_at(world.suspects[3].0).id();
    let oracle = Oracle { fixes: vec![vec![fix]], needs_patience: true, ..Oracle::default() };
    assert_eq!(
        run(&world.search(StrategyKind::Ae, u64::MAX, 0), &mut [oracle]).1,
        Some([fix].into())
    );
}

#[test]
fn so_does_a_probe() {
    let world = World::new();
    let fix = [2, 7].map(|index| world.best_edit_at(world.suspects[index].0).id());
    let oracle = Oracle { fixes: vec![fix.into()], needs_patience: true, ..Oracle::default() };
    assert_eq!(run(&world.search(StrategyKind::Mwu, 5000, 0), &mut [oracle]).1, Some(fix.into()));
}

/// One target is weak, so that many edits fix it and crowd out those that the other two need.
#[test]
fn the_archive_builds_a_fix_of_three_edits_in_fewer_candidates_than_probes_alone() {
    let world = World::new();
    let fix = [1, 5, 9].map(|index| world.edits(&world.suspects[index..=index])[8].id());
    let best_at = |index: usize| world.edits(&world.suspects[index..=index]).into_iter().take(6);
    let stand_ins =
        Vec::from_iter([0, 2, 3, 4, 6, 7].into_iter().flat_map(best_at).map(|it| it.id()));
    let median = |archive| {
        let mut settings = SearchSettings::default();
        (settings.archive, settings.max_candidates) = (archive, Some(5000));
        let candidates = |seed| {
            let mut oracles = [Oracle {
                fixes: vec![fix.into()],
                has_parts: true,
                stand_ins: stand_ins.clone(),
                ..Oracle::default()
            }];
            let found = run(&world.search_with(settings, seed), &mut oracles).1.unwrap();
            assert!(found.len() == 3 && found.contains(&fix[1]) && found.contains(&fix[2]));
            oracles[0].first_repair.unwrap()
        };
        let mut counts: Vec<usize> = (0..20).map(candidates).collect();
        counts.sort_unstable();
        counts[10]
    };
    let (with, without) = (median(true), median(false));
    println!("candidates to the fix: {with} with the archive, {without} without");
    assert!(with < without);
}

#[test]
fn faults_that_hide_each_other_are_fixed_one_on_top_of_another() {
    let world = World::new();
    let fix = [1, 5, 9].map(|index| world.edits(&world.suspects[index..=index])[8].id());
    let oracle =
        Oracle { fixes: vec![fix.into()], has_parts: true, masks: true, ..Oracle::default() };
    let found = |archive, image: Option<HashSet<_>>| {
        let mut settings = SearchSettings::default();
        (settings.archive, settings.max_candidates) = (archive, Some(1000));
        run(&world.search_with(settings, 0), &mut [Oracle { image, ..oracle.clone() }]).1
    };
    assert_eq!(found(true, None), Some(fix.into()));
    assert_eq!(found(true, Some(HashSet::new())), Some(fix.into()));
    assert_eq!(found(false, None), None);
}

#[test]
fn a_later_patch_wins_over_one_that_deletes_or_disturbs() {
    let world = World::new();
    let edits = world.edits(&world.suspects);
    let deletion = edits.iter().position(|edit| edit.operator() == "delete").unwrap();
    let changing = |from: usize| {
        edits[from..]
            .iter()
            .find(|edit| world.program.nature(edit) == Nature::Changes)
            .unwrap()
            .id()
    };
    for (early, late, disturbs) in [
        (edits[deletion].id(), changing(deletion + 600), None),
        (changing(0), changing(20), Some(changing(0))),
    ] {
        let oracle = Oracle { fixes: vec![vec![early], vec![late]], disturbs, ..Oracle::default() };
        let search = world.search(StrategyKind::Ae, u64::MAX, 0);
        assert_eq!(run(&search, &mut [oracle]).1, Some([late].into()));
        let (runner_up, appraisal) = search.passing(2).remove(1);
        assert_eq!(
            (ids(&runner_up), appraisal.caveat.is_some()),
            ([early].into(), disturbs.is_none())
        );
    }
}

#[test]
fn a_deletion_wins_over_an_idle_statement_in_its_place() {
    let world = World::new();
    let edits = world.edits(&world.suspects[..1]);
    let [deletion, replacement] = ["delete", "replace"]
        .map(|operator| edits.iter().find(|edit| edit.operator() == operator).unwrap().id());
    let oracle = Oracle { fixes: vec![vec![deletion], vec![replacement]], ..Oracle::default() };
    let search = world.search(StrategyKind::Ae, u64::MAX, 0);
    assert_eq!(run(&search, &mut [oracle]).1, Some([deletion].into()));
    assert!(search.passing(2)[1].1.caveat.is_some());
}

#[test]
fn the_baselines_never_repeat_a_candidate_and_only_genprog_joins_edits() {
    let world = World::new();
    let fix = [2, 7].map(|index| world.best_edit_at(world.suspects[index].0).id());
    // Many edits fix the first target, so that evolution has a slope to climb.
    let stand_ins = Vec::from_iter(world.edits(&world.suspects[..3]).iter().map(Edit::id));
    for (strategy, joins) in [(StrategyKind::RsRepair, false), (StrategyKind::GenProg, true)] {
        let mut oracles = [Oracle {
            fixes: vec![fix.into()],
            has_parts: true,
            stand_ins: stand_ins.clone(),
            image: Some(HashSet::new()),
            ..Oracle::default()
        }];
        let (end, found) = run(&world.search(strategy, 100_000, 1), &mut oracles);
        assert_eq!(end == End::Exhausted, !joins);
        assert_eq!(found.is_some_and(|it| it.len() == 2 && it.contains(&fix[1])), joins);
        let [Oracle { tried, first_repair, .. }] = &oracles;
        let firsts = &tried[..first_repair.unwrap_or(tried.len())];
        assert_eq!(HashSet::<_>::from_iter(firsts).len(), firsts.len());
    }
}

#[test]
fn shards_that_never_meet_try_each_edit_once_between_them() {
    let world = World::new();
    let tried = |strategy, shard| {
        let (mut settings, mut oracles) = (SearchSettings::default(), [Oracle::default()]);
        (settings.strategy, settings.shard) = (strategy, shard);
        settings.max_candidates = (strategy != StrategyKind::Ae).then_some(500);
        run(&world.search_with(settings, 0), &mut oracles);
        std::mem::take(&mut oracles[0].tried)
    };
    for strategy in
        [StrategyKind::Ae, StrategyKind::Mwu, StrategyKind::RsRepair, StrategyKind::GenProg]
    {
        let all = Vec::from_iter(Shard::all(3).flat_map(|shard| tried(strategy, shard)));
        let expected =
            if strategy == StrategyKind::Ae { world.edits(&world.suspects).len() } else { 1500 };
        assert_eq!(
            (all.len(), HashSet::<_>::from_iter(&all).len()),
            (expected, expected),
            "{strategy:?}"
        );
    }
}

#[test]
fn a_stored_pool_hastens_a_fix_that_it_holds_and_hides_none() {
    let mut world = World::new();
    let edits = world.edits(&world.suspects);
    let fix = edits[400].clone();
    let needed = |world: &World| {
        let search = world.search(StrategyKind::Mwu, 50_000, 0);
        let oracle = Oracle {
            fixes: vec![vec![fix.id()]],
            image: Some(HashSet::new()),
            ..Oracle::default()
        };
        assert_eq!(run(&search, &mut [oracle]).1, Some([fix.id()].into()));
        search.tally().first_passing.unwrap()
    };
    let cold = needed(&world);
    let (safe, breaking): (Vec<_>, Vec<_>) =
        edits.into_iter().partition(|edit| edit.id().as_u64() % 8 == 0);
    world.stored =
        Stored { safe, unsafe_ids: breaking.iter().map(|edit| edit.id().as_u64()).collect() };
    assert!(needed(&world) > cold, "a wrong verdict only puts the fix off");
    world.stored.safe.push(fix.clone());
    assert!(5 * needed(&world) < cold);
}
