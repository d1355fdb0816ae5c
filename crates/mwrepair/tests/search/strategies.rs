//! Whole searches, with the default strategy and the baselines.

use mwrepair::apr_mutate::Nature;
use mwrepair::portfolio::Portfolio;
use mwrepair::{Step, Strategy, Turn};

use super::*;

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
    assert_eq!(ids(&search.findings().best(1)[0].0), [part.id(), rest.id()].into());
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
    let fix = [1, 5, 9].map(|index| world.edits_at(world.suspects[index].0)[8].id());
    let best_at = |index: usize| world.edits_at(world.suspects[index].0).into_iter().take(6);
    let stand_ins =
        Vec::from_iter([0, 2, 3, 4, 6, 7].into_iter().flat_map(best_at).map(|it| it.id()));
    let median = |removed: &[&str]| {
        let mut settings = SearchSettings::default();
        settings.max_candidates = Some(5000);
        let candidates = |seed| {
            let mut oracles = [Oracle {
                fixes: vec![fix.into()],
                has_parts: true,
                stand_ins: stand_ins.clone(),
                ..Oracle::default()
            }];
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let mut portfolio = Portfolio::mwu(world.space(), settings, &mut rng).unwrap();
            assert!(removed.iter().all(|source| portfolio.remove(source)));
            let search = Search::with_strategy(world.space(), settings, Box::new(portfolio), rng);
            let found = run(&search, &mut oracles).1.unwrap();
            assert!(found.len() == 3 && found.contains(&fix[1]) && found.contains(&fix[2]));
            oracles[0].first_repair.unwrap()
        };
        let mut counts: Vec<usize> = (0..20).map(candidates).collect();
        counts.sort_unstable();
        counts[10]
    };
    let [both, climbing, neither] =
        [&[][..], &["crossover"], &["crossover", "climbing"]].map(median);
    println!(
        "candidates to the fix: {both}, {climbing} with no crossover, {neither} with no climbing either"
    );
    assert!(both < climbing && both < neither);
}

#[test]
fn faults_that_hide_each_other_are_fixed_one_on_top_of_another() {
    let world = World::new();
    let fix = [1, 5, 9].map(|index| world.edits_at(world.suspects[index].0)[8].id());
    let oracle =
        Oracle { fixes: vec![fix.into()], has_parts: true, masks: true, ..Oracle::default() };
    let candidates = |archive, image: Option<HashSet<_>>, seed| {
        let mut settings = SearchSettings::default();
        (settings.archive, settings.max_candidates) = (archive, Some(1000));
        let mut oracles = [Oracle { image, ..oracle.clone() }];
        let found = run(&world.search_with(settings, seed), &mut oracles).1;
        oracles[0].first_repair.filter(|_| found == Some(fix.into()))
    };
    for seed in 0..6 {
        // The pool is so small here that, in time, a probe holds all three edits by chance.
        let by_probes = candidates(false, None, seed).unwrap_or(usize::MAX);
        for image in [None, Some(HashSet::new())] {
            assert!(candidates(true, image, seed).unwrap() < by_probes);
        }
    }
}

#[test]
fn where_a_deletion_passes_an_edit_of_the_same_statement_is_no_better() {
    let world = World::new();
    let edits = world.edits_at(world.suspects[0].0);
    let deletion = edits.iter().find(|edit| edit.operator() == "delete").unwrap();
    let rewrite = edits.iter().find(|edit| edit.operator() == "constant").unwrap();
    for (fixes, caveats) in [(vec![rewrite], 0), (vec![rewrite, deletion], 2)] {
        let fixes = fixes.iter().map(|edit| vec![edit.id()]).collect();
        let mut settings = SearchSettings::default();
        (settings.strategy, settings.keep_going) = (StrategyKind::Ae, true);
        let search = world.search_with(settings, 0);
        run(&search, &mut [Oracle { fixes, ..Oracle::default() }]);
        let found = search.findings().best(2);
        assert_eq!(found.iter().filter(|(_, it)| it.caveat.is_some()).count(), caveats);
    }
}

#[test]
fn a_later_patch_wins_over_one_that_deletes_or_disturbs() {
    let world = World::new();
    let edits = world.edits(&world.suspects);
    let deletion = edits.iter().position(|edit| edit.operator() == "delete").unwrap();
    let changing = |from: usize| {
        edits[from..]
            .iter()
            .filter(|edit| !edit.conflicts_with(&edits[deletion]))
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
        let (runner_up, appraisal) = search.findings().best(2).remove(1);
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
    assert!(search.findings().best(2)[1].1.caveat.is_some());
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
        let world = World { shard, ..World::new() };
        settings.strategy = strategy;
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
    world.stored.safe = safe;
    world.stored.unsafe_ids = breaking.iter().map(|edit| edit.id().as_u64()).collect();
    assert!(needed(&world) > cold, "a wrong verdict only puts the fix off");
    world.stored.safe.push(fix.clone());
    world.stored.unsafe_ids.remove(&fix.id().as_u64());
    assert!(5 * needed(&world) < cold);
}
