use std::collections::HashSet;

use bgp::{Archive, Column, Entry};
use proptest::prelude::*;

use crate::{assert_near, cases, rng};

fn entry<H>(handle: H, behaviour: u32, size: usize, weight: f64) -> Entry<H> {
    Entry { handle, size, column: Column::categorical([behaviour]), weight }
}

fn filled(capacity: usize, weights: &[f64], seed: u64) -> Archive<usize> {
    let mut archive = Archive::new(capacity).unwrap();
    let entries = weights.iter().enumerate().map(|(at, &weight)| entry(at, at as u32, 1, weight));
    archive.update(entries, |at| at, &mut rng(seed)).unwrap();
    archive
}

#[test]
fn only_a_strictly_smaller_subprogram_replaces_an_entry() {
    let mut archive = Archive::new(5).unwrap();
    let steps =
        [("first", 3, 0.1, "first"), ("heavy", 3, 0.9, "first"), ("small", 2, 0.2, "small")];
    for (name, size, weight, kept) in steps {
        archive.update([entry(name, 0, size, weight)], |name| name, &mut rng(0)).unwrap();
        assert_eq!(archive.entries()[0].handle, kept);
    }
    assert_eq!(archive.entries(), [entry("small", 0, 2, 0.2)]);
}

#[test]
fn a_bad_weight_is_refused_and_changes_nothing() {
    let mut archive = filled(5, &[1.0], 0);
    for weight in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let candidates = [entry(1, 1, 1, 1.0), entry(2, 2, 1, weight)];
        assert!(archive.update(candidates, |at| at, &mut rng(0)).is_err());
        assert_eq!(archive.entries(), [entry(0, 0, 1, 1.0)]);
    }
    assert!(Archive::<()>::new(0).is_err());
    assert_eq!(filled(1, &[], 0).sample(&mut rng(0)), None);
}

proptest! {
    #![proptest_config(cases(20))]

    #[test]
    fn it_fills_to_its_capacity_with_distinct_behaviours(
        capacity in 1..12_usize,
        rounds in prop::collection::vec(prop::collection::vec((0..20_u32, 1..5_usize, 0.01..1.0), 0..15), 1..20),
    ) {
        let (mut archive, rng) = (Archive::new(capacity).unwrap(), &mut rng(0));
        let mut offered = HashSet::new();
        for round in rounds {
            offered.extend(round.iter().map(|&(behaviour, ..)| behaviour));
            let mut extracted = 0;
            let candidates = round.into_iter().map(|(key, size, weight)| entry(key, key, size, weight));
            archive.update(candidates, |key| { extracted += 1; key }, rng).unwrap();
            let held: HashSet<u32> = archive.entries().iter().map(|entry| entry.handle).collect();
            prop_assert_eq!(held.len(), archive.entries().len());
            prop_assert_eq!(held.len(), capacity.min(offered.len()));
            prop_assert!(extracted <= capacity);
        }
    }

    #[test]
    fn retrieval_is_proportional_to_weight(
        weights in prop::collection::vec(0.01..1.0, 2..7),
        scale in prop::sample::select(vec![1e-300, 1.0, f64::MAX]),
    ) {
        let scaled: Vec<f64> = weights.iter().map(|weight| weight * scale).collect();
        let (archive, rng) = (filled(10, &scaled, 0), &mut rng(1));
        let mut shares = vec![0.0; weights.len()];
        for _ in 0..10_000 {
            shares[*archive.sample_where(|&at| at > 0, rng).unwrap()] += 1e-4;
        }
        prop_assert_eq!(shares[0], 0.0);
        for at in 1..weights.len() {
            assert_near(shares[at], weights[at] / weights[1..].iter().sum::<f64>(), 0.02);
        }
    }

    #[test]
    fn survival_is_sampling_by_weight_without_replacement(weights in prop::collection::vec(0.01..1.0, 3..6)) {
        let mut shares = vec![0.0; weights.len()];
        for seed in 0..4000 {
            filled(2, &weights, seed).entries().iter().for_each(|kept| shares[kept.handle] += 1.0 / 4000.0);
        }
        let total: f64 = weights.iter().sum();
        for (at, own) in weights.iter().enumerate() {
            let others = weights.iter().enumerate().filter(|&(other, _)| other != at);
            let second: f64 = others.map(|(_, first)| first / total * own / (total - first)).sum();
            assert_near(shares[at], own / total + second, 0.035);
        }
    }
}
