//! Capping, projecting, decomposing and drawing.

use std::collections::{BTreeMap, BTreeSet};

use mwu_core::{Decomposition, Error, Marginals};
use proptest::{collection::vec, prelude::*};
use rand::RngExt;
use rand_distr::LogNormal;

use crate::support::*;

/// Weights with ties, zeros and every magnitude, and a size that they can fill.
fn weights_and_size() -> impl Strategy<Value = (Vec<f64>, usize)> {
    let weight = prop_oneof![
        4 => 0.0..1.0,
        2 => (0..4).prop_map(f64::from),
        1 => (-320..308).prop_map(|power| format!("1e{power}").parse().unwrap()),
        1 => Just(f64::MAX),
    ];
    (vec(weight, 0..40), any::<prop::sample::Index>()).prop_map(|(mut weights, index)| {
        weights.push(0.5);
        let size = 1 + index.index(weights.iter().filter(|&&weight| weight > 0.0).count());
        (weights, size)
    })
}

/// Caps the heaviest arm and shares out the rest, until none is over.
fn plain_cap(weights: &[f64], size: usize) -> Vec<f64> {
    let mut capped = vec![0.0; weights.len()];
    let mut free: Vec<usize> = (0..weights.len()).collect();
    free.sort_by(|&a, &b| weights[a].total_cmp(&weights[b]));
    for slots in (1..=size).rev() {
        let heaviest = weights[free[free.len() - 1]];
        let total: f64 = free.iter().map(|&arm| weights[arm] / heaviest).sum();
        if slots as f64 <= total {
            free.iter()
                .for_each(|&arm| capped[arm] = weights[arm] / heaviest * slots as f64 / total);
            break;
        }
        capped[free.pop().unwrap()] = 1.0;
    }
    capped
}

#[track_caller]
fn assert_mixes_to(mixture: &Decomposition, marginals: &[f64], size: usize) {
    assert!((1..=marginals.len()).contains(&mixture.coefficients().len()));
    assert!(mixture.coefficients().all(|coefficient| coefficient > 0.0));
    assert_close(&[mixture.coefficients().sum()], &[1.0], 1e-12);
    let mut found = vec![0.0; marginals.len()];
    let mut copies = mixture.iter();
    mixture.for_each(|coefficient, slate| {
        assert_eq!((slate.len(), BTreeSet::from_iter(slate).len()), (size, size));
        assert_eq!(copies.next(), Some((coefficient, slate.to_vec())));
        slate.iter().for_each(|&arm| found[arm] += coefficient);
    });
    assert_close(&found, marginals, 1e-9);
    assert!(found.iter().zip(marginals).all(|(&found, &given)| given > 0.0 || found == 0.0));
}

proptest! {
    #![proptest_config(cases(1000))]

    #[test]
    fn capping_matches_the_plain_way((weights, size) in weights_and_size()) {
        let capped = Marginals::cap(&weights, size).unwrap();
        prop_assert_eq!(capped.size(), size);
        assert_close(&capped.to_vec(), &plain_cap(&weights, size), 1e-11);
    }

    #[test]
    fn decompositions_give_back_their_marginals((weights, size) in weights_and_size()) {
        let given = plain_cap(&weights, size);
        let marginals = Marginals::new(&given).unwrap();
        assert_mixes_to(&marginals.decompose_greedy(), &given, size);
        assert_mixes_to(&marginals.decompose_systematic(), &given, size);
    }

    // Moving a little from one arm to another must never bring the marginals nearer.
    #[test]
    fn a_projection_is_the_nearest_point((point, size) in weights_and_size(), sign in any::<bool>()) {
        let point: Vec<f64> = point.iter().map(|&x| if sign { x } else { -x }).collect();
        let projected = Marginals::project(&point, size).unwrap();
        prop_assert_eq!(projected.size(), size);
        let pairs: Vec<_> = point.iter().zip(projected.to_vec()).collect();
        for &(from_point, from) in pairs.iter().filter(|(_, marginal)| *marginal > 1e-9) {
            for &(to_point, to) in pairs.iter().filter(|(_, marginal)| *marginal < 1.0 - 1e-9) {
                prop_assert!(to_point - from_point <= to - from + 1e-9);
            }
        }
    }
}

#[test]
fn a_large_problem_stays_exact() {
    let mut rng = rng(0);
    let spread = LogNormal::new(0.0, 3.0).unwrap();
    let weights: Vec<f64> = (0..3000).map(|_| rng.sample(spread)).collect();
    let marginals = Marginals::cap(&weights, 283).unwrap();
    let (greedy, systematic) = (marginals.decompose_greedy(), marginals.decompose_systematic());
    assert!(greedy.coefficients().len() < systematic.coefficients().len() / 4);
    for mixture in [greedy, systematic] {
        assert_mixes_to(&mixture, &plain_cap(&weights, 283), 283);
    }
}

#[test]
fn rounding_is_shared_among_many_equal_arms() {
    let arms = 999_983;
    let marginals = Marginals::cap(&vec![1.0; arms], 3).unwrap().to_vec();
    assert!(marginals.iter().all(|marginal| (marginal - 3.0 / arms as f64).abs() < 1e-12));
}

#[test]
fn simple_fractions_leave_no_slivers() {
    let marginals = Marginals::new(&[0.1, 0.2, 0.3, 0.4, 1.0 / 3.0, 2.0 / 3.0]).unwrap();
    for mixture in [marginals.decompose_greedy(), marginals.decompose_systematic()] {
        assert!(mixture.coefficients().all(|coefficient| coefficient > 0.03));
    }
}

#[test]
fn draws_follow_the_systematic_mixture_and_so_the_marginals() {
    const SLATES: usize = 100_000;
    let given = [0.0, 0.7, 1.0, 0.05, 0.0, 0.45, 0.9, 0.899, 0.001, 0.0];
    let marginals = Marginals::new(&given).unwrap();
    let mut rng = rng(0);
    let slates: Vec<Vec<usize>> = (0..SLATES).map(|_| marginals.draw(&mut rng).collect()).collect();
    assert_frequencies(slates.iter().flatten().copied(), SLATES, &given);

    let mixture = marginals.decompose_systematic();
    let terms: BTreeMap<_, _> = mixture.iter().map(|(_, slate)| slate).zip(0..).collect();
    let coefficients: Vec<f64> = mixture.coefficients().collect();
    assert_frequencies(slates.iter().map(|slate| terms[slate]), SLATES, &coefficients);
}

#[test]
fn bad_input_is_refused() {
    let is_bad_value = |result| matches!(result, Err(Error::InvalidValue { arm: 1, .. }));
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert!(is_bad_value(Marginals::project(&[1.0, bad], 1)));
    }
    for bad in [f64::NAN, f64::INFINITY, -0.1] {
        assert!(is_bad_value(Marginals::cap(&[1.0, bad], 1)));
        assert!(is_bad_value(Marginals::new(&[1.0, bad])));
    }
    assert!(is_bad_value(Marginals::new(&[0.5, 1.5])));
    for marginals in [[0.0, 0.0], [0.5, 0.6], [0.1, 0.1], [0.5, 0.500001]] {
        assert!(matches!(Marginals::new(&marginals), Err(Error::InvalidMarginalSum { .. })));
    }
    for (size, weights, arms) in [(0, [1.0, 1.0], 2), (3, [1.0, 1.0], 2), (2, [1.0, 0.0], 1)] {
        assert_eq!(Marginals::cap(&weights, size), Err(Error::InvalidSlateSize { size, arms }));
    }
    assert_eq!(Marginals::project(&[1.0], 2), Err(Error::InvalidSlateSize { size: 2, arms: 1 }));
    assert_eq!(Marginals::new(&[]), Err(Error::NoArms));
}

#[test]
fn rounding_errors_in_given_marginals_are_mended() {
    let mended = Marginals::new(&[1.0 + 1e-15, -1e-17, 0.5 + 1e-10, 0.5]).unwrap();
    assert_close(&mended.to_vec(), &[1.0, 0.0, 0.5, 0.5], 1e-10);
}
