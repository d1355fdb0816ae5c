use bgp::{Population, Ranking, Standing, tournament};
use ndarray::Array2;
use proptest::prelude::*;

use crate::{assert_near, cases, rng};

fn rank(ranking: Ranking, rows: &[Vec<f64>], start: Standing) -> Vec<Standing> {
    let objectives =
        Array2::from_shape_fn((rows.len(), rows[0].len()), |(row, axis)| rows[row][axis]);
    let mut standings = vec![start; rows.len()];
    ranking.rank(objectives.view(), &mut standings).unwrap();
    standings
}

fn dominates(a: &[f64], b: &[f64]) -> bool {
    a != b && a.iter().zip(b).all(|(a, b)| a <= b)
}

/// For each objective, the gap between `own`'s neighbours in `group` and the group's range.
fn gaps(rows: &[Vec<f64>], group: &[usize], own: usize) -> Vec<Option<(f64, f64)>> {
    let gap = |axis: usize| {
        let mut line = group.to_vec();
        line.sort_by(|&a, &b| rows[a][axis].total_cmp(&rows[b][axis]));
        let value = |place: usize| line.get(place).map(|&row| rows[row][axis]);
        let place = line.iter().position(|&row| row == own)?;
        Some((
            value(place + 1)? - value(place.checked_sub(1)?)?,
            value(line.len() - 1)? - value(0)?,
        ))
    };
    (0..rows[0].len()).map(gap).collect()
}

fn objectives() -> impl Strategy<Value = Vec<Vec<f64>>> {
    let row = |width| prop::collection::vec((0..6).prop_map(f64::from), width);
    (1..5_usize).prop_flat_map(move |width| prop::collection::vec(row(width), 1..40))
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn the_authors_ranking_matches_its_definition(rows in objectives()) {
        let everyone = Vec::from_iter(0..rows.len());
        let standings = rank(Ranking::Authors, &rows, Standing { rank: 2, crowding: 0.5 });
        for (own, standing) in standings.into_iter().enumerate() {
            let beats = |&&at: &&usize| dominates(&rows[at], &rows[own]) || rows[at] == rows[own] && at < own;
            let crowding = gaps(&rows, &everyone, own).into_iter().map(|gap| gap.map_or(1e9, |gap| gap.0));
            let rank = 2 + everyone.iter().filter(beats).count();
            prop_assert_eq!(standing, Standing { rank, crowding: 0.5 + crowding.sum::<f64>() });
        }
    }

    #[test]
    fn nsga2_matches_peeling_off_fronts(rows in objectives()) {
        let standings = rank(Ranking::Nsga2, &rows, Standing { rank: 2, crowding: 0.5 });
        let (mut left, mut rank) = (Vec::from_iter(0..rows.len()), 0);
        while !left.is_empty() {
            let beaten = |&&own: &&usize| left.iter().any(|&at| dominates(&rows[at], &rows[own]));
            let (rest, front): (Vec<usize>, Vec<usize>) = left.iter().partition(beaten);
            for &own in &front {
                let share = |(gap, range): (f64, f64)| gap / range.max(f64::MIN_POSITIVE);
                let shares = gaps(&rows, &front, own).into_iter().map(|gap| gap.map_or(f64::INFINITY, share));
                prop_assert_eq!(standings[own], Standing { rank, crowding: shares.sum() });
            }
            (left, rank) = (rest, rank + 1);
        }
    }
}

#[test]
fn nan_ranks_below_everything() {
    let rows =
        [f64::NAN, f64::INFINITY, -f64::NAN, 0.0, f64::NEG_INFINITY].map(|value| vec![value, 0.0]);
    for (ranking, ranks) in [(Ranking::Authors, [3, 2, 4, 1, 0]), (Ranking::Nsga2, [3, 2, 3, 1, 0])]
    {
        let standings = rank(ranking, &rows, Standing::default());
        assert!(standings.iter().map(|standing| standing.rank).eq(ranks));
        assert!(standings.iter().all(|standing| standing.crowding >= 0.0));
    }
}

#[test]
fn a_tournament_draws_with_replacement_and_prefers_rank_then_room() {
    let standings =
        [(1, 9.0), (0, 1.0), (0, 2.0)].map(|(rank, crowding)| Standing { rank, crowding });
    let (mut wins, rng) = ([0.0; 3], &mut rng(1));
    (0..9000).for_each(|_| wins[tournament(&standings, 2, rng).unwrap()] += 1.0);
    wins.into_iter()
        .zip([1000.0, 3000.0, 5000.0])
        .for_each(|(won, due)| assert_near(won, due, 150.0));
    assert_eq!((tournament(&[], 4, rng), tournament(&standings, 0, rng)), (None, None));
}

#[test]
fn only_the_authors_ranking_ages_a_dominated_member() {
    for (ranking, survivor) in [(Ranking::Authors, "new"), (Ranking::Nsga2, "old")] {
        let mut population = Population::new(2, ranking).unwrap();
        population.admit([("best", [0.0]), ("old", [1.0])]).unwrap();
        (0..2).for_each(|_| population.admit([("poor", [9.0]); 0]).unwrap());
        population.admit([("new", [2.0])]).unwrap();
        assert_eq!(population.members(), ["best", survivor]);
    }
}

#[test]
fn mismatched_objectives_are_refused_and_change_nothing() {
    let mut population = Population::new(5, Ranking::Nsga2).unwrap();
    assert!(population.admit([("none", [])]).is_err());
    population.admit([("two", [0.0, 0.0])]).unwrap();
    assert!(population.admit([("one", [0.0])]).is_err());
    assert_eq!(population.members(), ["two"]);
    assert!(Population::<()>::new(0, Ranking::Nsga2).is_err());
    assert!(Ranking::Nsga2.rank(Array2::zeros((2, 2)).view(), &mut []).is_err());
}
