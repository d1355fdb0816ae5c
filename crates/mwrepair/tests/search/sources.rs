//! The sources of the portfolio, each by itself, and the scheduler.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use mwrepair::portfolio::sources::{
    Climbing, Crossover, LikelySlow, NearMisses, Probes, Safety, Singles, SlowEdits, Variants,
};
use mwrepair::portfolio::{Budget, Evidence, Portfolio, Source};
use mwrepair::{SizePolicy, Step, Strategy, TrialResult, Tried, Turn};

use super::*;

/// Plays the search's part for one source.
struct Driver<'a> {
    space: Space<'a>,
    oracle: Oracle,
    evidence: Evidence,
    tried: Tried,
    rng: Xoshiro256PlusPlus,
    builds: usize,
}

impl<'a> Driver<'a> {
    fn new(world: &'a World) -> Self {
        let (space, mut rng) = (world.space(), Xoshiro256PlusPlus::seed_from_u64(0));
        let evidence = Evidence::new(space, SizePolicy::Density, &mut rng).unwrap();
        Self {
            space,
            oracle: Oracle::default(),
            evidence,
            tried: Tried::new(space.shard),
            rng,
            builds: 0,
        }
    }

    /// The source's next trial, after any proposing and building that it asks for.
    fn next(&mut self, source: &mut impl Source) -> Option<Trial> {
        loop {
            let mut turn = Turn::new(self.space, &self.oracle, &mut self.rng, &self.tried);
            match source.next(&mut turn, &mut self.evidence)? {
                Step::Propose(task) => task.run(self.space, &mut self.oracle).unwrap(),
                Step::Prepare(edits) => {
                    self.builds += 1;
                    self.oracle.prepare(&edits).unwrap();
                }
                Step::Try(trial) => {
                    self.tried.insert(trial.patch.id());
                    return Some(trial);
                }
                step => panic!("{step:?}"),
            }
        }
    }

    fn tell(&mut self, source: &mut impl Source, trial: Trial, verdict: Verdict) {
        self.tried.insert(trial.patch.id());
        let mut turn = Turn::new(self.space, &self.oracle, &mut self.rng, &self.tried);
        source.learn(&mut turn, &mut self.evidence, &TrialResult::new(trial, verdict)).unwrap();
    }
}

fn fixing(target: usize) -> Verdict {
    let mut verdict = Verdict::new(false, Some(true));
    verdict.fixed.insert(TestId(target));
    verdict
}

#[test]
fn singles_come_in_the_queues_order_with_or_without_builds() {
    let world = World::new();
    for image in [None, Some(HashSet::new())] {
        let (mut driver, mut singles) =
            (Driver::new(&world), Singles::new(world.space(), Question::Repair));
        driver.oracle.image = image;
        let patches = std::iter::from_fn(|| driver.next(&mut singles)).map(|trial| trial.patch);
        assert!(patches.eq(world.edits(&world.suspects).into_iter().map(Patch::from)));
        assert!(!driver.evidence.has_singles);
    }
}

#[test]
fn climbing_waits_for_a_partial_repair_and_then_builds_on_it() {
    let (world, mut climbing) = (World::new(), Climbing::default());
    let (mut driver, base) = (Driver::new(&world), world.best_edit_at(world.suspects[5].0));
    assert!(driver.next(&mut climbing).is_none());
    driver.tell(&mut climbing, Trial::new(base.clone()), fixing(1));
    let trial = driver.next(&mut climbing).unwrap();
    assert_eq!(trial.patch, Patch::new([base, world.edits(&world.suspects).remove(0)]).unwrap());
    assert_eq!(trial.settled, [TestId(1)].into());
}

#[test]
fn crossover_joins_partial_repairs_that_fix_different_targets() {
    let (world, mut crossover) = (World::new(), Crossover::new().unwrap());
    let mut driver = Driver::new(&world);
    let parts = [1, 4, 8].map(|index| world.best_edit_at(world.suspects[index].0));
    for (target, part) in parts.iter().enumerate() {
        driver.tell(&mut crossover, Trial::new(part.clone()), fixing(target));
    }
    assert_eq!(driver.next(&mut crossover).unwrap().patch, Patch::new(parts).unwrap());
    assert!(driver.next(&mut crossover).is_none());
}

#[test]
fn safety_asks_about_an_edit_once_and_pools_it_only_if_it_is_safe() {
    let world = World::new();
    let (mut driver, mut safety) = (Driver::new(&world), Safety::new(world.space()));
    let edits = [0, 1].map(|index| world.best_edit_at(world.suspects[index].0));
    for (edit, is_safe) in edits.iter().zip([false, true]) {
        driver.tell(
            &mut safety,
            Trial::asking(edit.clone(), Question::Progress),
            Verdict::new(false, None),
        );
        let trial = driver.next(&mut safety).unwrap();
        assert_eq!((trial.patch.edits(), trial.question), (&[edit.clone()][..], Question::Safety));
        driver.tell(&mut safety, trial, Verdict::new(false, Some(is_safe)));
        assert!(driver.next(&mut safety).is_none());
    }
    assert!(driver.evidence.safe_edits().eq(&edits[1..]));
}

#[test]
fn a_candidate_that_is_cut_short_is_tried_once_more_with_wider_limits() {
    let world = World::new();
    let (mut driver, mut slow) =
        (Driver::new(&world), SlowEdits::new(world.space(), Question::Repair));
    let (first, mut cut_short) = (Trial::new(world.best_edit_at(world.hidden)), Verdict::default());
    cut_short.cut_short = true;
    driver.tell(&mut slow, first.clone(), cut_short.clone());
    let second = driver.next(&mut slow).unwrap();
    assert!(second.patient && second.patch == first.patch);
    driver.tell(&mut slow, second, cut_short);
    assert!(driver.next(&mut slow).is_none());
}

#[test]
fn variants_keep_all_of_a_repair_but_one_edit() {
    let (world, mut variants) = (World::new(), Variants::default());
    let mut driver = Driver::new(&world);
    let repair =
        Patch::new([1, 9].map(|index| world.edits(&world.suspects[index..=index]).remove(5)))
            .unwrap();
    driver.evidence.repairs = vec![repair.edits()[0].clone().into(), repair.clone()];
    let trials = Vec::from_iter(std::iter::from_fn(|| driver.next(&mut variants)));
    assert!(trials.len() >= 10);
    assert!(
        trials.iter().all(
            |it| it.patch.len() == 2 && ids(&it.patch).intersection(&ids(&repair)).count() == 1
        )
    );
}

#[test]
fn probes_join_edits_of_the_pool_and_end_when_it_is_used_up() {
    let mut world = World::new();
    world.stored.safe = world.suspects[..4].iter().map(|(at, _)| world.best_edit_at(*at)).collect();
    let (mut driver, mut probes) = (Driver::new(&world), Probes::default());
    let mut sizes = Vec::new();
    while let Some(trial) = driver.next(&mut probes) {
        sizes.push(trial.patch.len());
        driver.tell(&mut probes, trial, Verdict::new(false, Some(true)));
    }
    sizes.sort_unstable();
    assert_eq!(sizes, [2, 2, 2, 2, 2, 2, 3, 3, 3, 3]);
}

/// Gives out distinct patches for ever, and notes its name for each.
struct Endless(&'static str, Vec<Edit>, Arc<Mutex<Vec<&'static str>>>);

impl Source for Endless {
    fn next(&mut self, _: &mut Turn, _: &mut Evidence) -> Option<Step> {
        self.2.lock().unwrap().push(self.0);
        Some(Step::Try(Trial::new(self.1.pop()?)))
    }
}

#[test]
fn sources_from_outside_get_their_budgets_share_of_the_work() {
    let (world, turns) = (World::new(), Arc::default());
    let Driver { evidence, oracle, tried, mut rng, space, .. } = Driver::new(&world);
    let mut portfolio = Portfolio::new("shares", evidence);
    for (name, budget) in [
        ("main", Budget::Main),
        ("second", Budget::Main),
        ("probes", Budget::Probes),
        ("slow", Budget::Slow),
    ] {
        portfolio.add(
            name,
            budget,
            Endless(name, world.edits(&world.suspects), Arc::clone(&turns)),
        );
    }
    let (mut turn, mut verdict) = (Turn::new(space, &oracle, &mut rng, &tried), Verdict::default());
    verdict.cost = 1000;
    for _ in 0..700 {
        let Some(Step::Try(trial)) = portfolio.next(&mut turn) else { panic!() };
        portfolio.learn(&mut turn, &TrialResult::new(trial, verdict.clone())).unwrap();
    }
    let count = |name| turns.lock().unwrap().iter().filter(|own| **own == name).count();
    assert_eq!(
        ["main", "second", "probes", "slow"].map(|name| (count(name) + 5) / 10),
        [40, 0, 20, 10]
    );
}

/// Proposes nothing, and only once the sender is dropped.
struct Waiting(Mutex<Receiver<()>>);

impl Operator for Waiting {
    fn name(&self) -> &str {
        "waiting"
    }

    fn propose(&self, _: &Program, _: StatementId) -> Vec<Edit> {
        let _ = self.0.lock().unwrap().recv();
        Vec::new()
    }
}

/// Drops the sender in its second turn, which would never come if the first held the lock to propose.
struct Meanwhile(Portfolio, Option<Sender<()>>, bool);

impl Strategy for Meanwhile {
    fn name(&self) -> &str {
        "meanwhile"
    }

    fn next(&mut self, turn: &mut Turn) -> Option<Step> {
        if std::mem::replace(&mut self.2, true) {
            self.1 = None;
        }
        self.0.next(turn)
    }
}

#[test]
fn another_lane_gets_its_turn_while_edits_are_being_proposed() {
    let (mut world, (sender, receiver)) = (World::new(), channel());
    world.operators = vec![Box::new(Waiting(Mutex::new(receiver)))];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let strategy = Meanwhile(Portfolio::ae(world.space(), &mut rng).unwrap(), Some(sender), false);
    let search =
        Search::with_strategy(world.space(), SearchSettings::default(), Box::new(strategy), rng);
    assert_eq!(run(&search, &mut [Oracle::default(), Oracle::default()]), (End::Exhausted, None));
}

#[test]
fn a_new_base_costs_climbing_one_build_even_in_a_shard() {
    let world = World { shard: "1/2".parse().unwrap(), ..World::new() };
    let (mut driver, mut climbing) = (Driver::new(&world), Climbing::default());
    driver.oracle.image = Some(HashSet::new());
    let bases = world.edits(&world.suspects[5..6]);
    driver.tell(&mut climbing, Trial::new(bases[30].clone()), fixing(1));
    driver.next(&mut climbing).unwrap();
    driver.tell(&mut climbing, Trial::new(bases[0].clone()), fixing(1));
    driver.oracle.image = Some(HashSet::new());
    let builds = driver.builds;
    assert!((0..50).all(|_| driver.next(&mut climbing).is_some()));
    assert_eq!(driver.builds, builds + 1);
}

#[test]
fn a_probe_that_never_ended_is_not_rewarded_for_another_trial() {
    let mut world = World::new();
    world.stored.safe = world.suspects.iter().map(|(at, _)| world.best_edit_at(*at)).collect();
    let (mut driver, mut probes) = (Driver::new(&world), Probes::default());
    let larger = Patch::new(world.stored.safe.clone()).unwrap();
    for _ in 0..50 {
        driver.next(&mut probes).unwrap();
        driver.tell(&mut probes, Trial::new(larger.clone()), Verdict::new(false, Some(true)));
    }
    assert!(driver.tried.contains(&larger));
}

#[test]
fn a_slow_edit_is_tried_as_early_as_its_suspicion_is_worth() {
    let world = World::new();
    let singles_before = |suspicion| {
        let (slow, mut driver) = ([(world.hidden, suspicion)], Driver::new(&world));
        let mut space = world.space();
        space.slow_suspects = &slow;
        let (mut singles, mut slow) =
            (Singles::new(space, Question::Repair), LikelySlow::new(space));
        (0..)
            .take_while(|_| driver.next(&mut slow).is_none() && driver.next(&mut singles).is_some())
            .count()
    };
    assert_eq!(singles_before(100.0), 1);
    assert!(singles_before(1.0) > 100);
}

#[test]
fn a_near_miss_brings_the_other_edits_of_its_statement_forward() {
    let (world, mut near_misses) = (World::new(), NearMisses::default());
    let (mut driver, edits) = (Driver::new(&world), world.edits(&world.suspects[5..6]));
    driver.tell(&mut near_misses, Trial::new(edits[0].clone()), Verdict::new(false, None));
    assert!(driver.next(&mut near_misses).is_none());
    let mut breaks_another = fixing(0);
    breaks_another.safe = Some(false);
    driver.tell(&mut near_misses, Trial::new(edits[1].clone()), breaks_another);
    let at_place = HashSet::<_>::from_iter(edits[2..].iter().map(Edit::id));
    let trials = Vec::from_iter(std::iter::from_fn(|| driver.next(&mut near_misses)));
    let scores = trials.iter().map(|it| driver.evidence.score(&it.patch.edits()[0]));
    assert!(scores.is_sorted_by(|a, b| a >= b));
    assert!(trials.len() > 20 && trials.iter().all(|it| ids(&it.patch).is_subset(&at_place)));
}

#[test]
fn a_near_miss_gets_no_build_at_first_unless_there_is_a_repair() {
    let (world, mut near_misses) = (World::new(), NearMisses::default());
    let (mut driver, edit) = (Driver::new(&world), world.best_edit_at(world.suspects[5].0));
    driver.oracle.image = Some(HashSet::new());
    driver.tell(&mut near_misses, Trial::new(edit.clone()), fixing(0));
    assert!(driver.next(&mut near_misses).is_none());
    driver.evidence.repairs.push(edit.into());
    assert!(std::iter::from_fn(|| driver.next(&mut near_misses)).count() > 20);
    assert_eq!(driver.builds, 1);
}
