use std::cell::RefCell;

use bgp::{Column, Error, Fit, Model, Pool, Standing, Target, Trace};

use crate::{assert_near, rng};

/// Fits exactly with every column that it is given, and notes how many those were.
#[derive(Default)]
struct UsesAll(RefCell<Vec<usize>>);

impl Model for UsesAll {
    fn fit(&self, columns: &[Column], _: &Target) -> Result<Fit, Error> {
        self.0.borrow_mut().push(columns.len());
        Ok(Fit::new(0.0, 1, 0..columns.len()))
    }
}

/// A trace of (behaviour, size) pairs, with the behaviour as the handle.
fn trace(parts: impl IntoIterator<Item = (u32, usize)>) -> Trace<u32> {
    Trace::new(parts.into_iter().map(|(key, size)| (key, size, Column::categorical([key]))))
        .unwrap()
}

fn ranked(ranks: impl IntoIterator<Item = usize>) -> Vec<Standing> {
    ranks.into_iter().map(|rank| Standing { rank, crowding: 0.0 }).collect()
}

#[test]
fn full_credits_the_best_ranked_owner_of_the_smallest_form() {
    let traces = [
        trace([(1, 2), (2, 1)]),
        trace([(1, 2), (2, 5), (3, 1)]),
        trace([(1, 1)]),
        trace([(4, 1)]),
    ];
    let pool = Pool::new(&traces, &ranked([1, 0, 3, 2]), 75).unwrap();
    let findings = pool.full(&UsesAll::default(), &Target::numeric([0.0]).unwrap()).unwrap();
    let mut useful: Vec<_> = findings.useful.iter().map(|entry| entry.handle).collect();
    useful.sort_unstable();
    assert_eq!(useful, [(0, 2), (1, 1), (1, 3), (3, 4)]);
    assert!(findings.useful.iter().all(|entry| entry.weight == 0.25));
    assert_eq!(findings.contributions, [0.75, 0.5, 1.0, 0.75]);
}

#[test]
fn draw_sizes_its_models_by_the_smallest_fifth_and_adds_up_weights() {
    let program =
        |at: u32| trace((0..if at < 80 { 9 } else { 2 + at % 2 }).map(|n| (10 * at + n, 1)));
    let traces: Vec<_> = (0..100).map(program).collect();
    let model = UsesAll::default();
    let pool = Pool::new(&traces, &ranked(0..100), 25).unwrap();
    let findings = pool.draw(&model, &Target::numeric([0.0]).unwrap(), &mut rng(1)).unwrap();

    let widths = model.0.into_inner();
    assert_eq!((widths.len(), widths.iter().max()), (100, Some(&3)));
    assert_near(widths.iter().sum::<usize>() as f64, 250.0, 20.0);
    for entry in &findings.useful {
        let index =
            pool.trace().handles().iter().position(|&handle| handle == entry.handle).unwrap();
        let users = findings.fits.iter().filter(|fit| fit.used.contains(&index));
        assert_near(entry.weight, users.map(|fit| 1.0 / fit.used.len() as f64).sum(), 1e-12);
    }
    assert_near(findings.useful.iter().map(|entry| entry.weight).sum(), 100.0, 1e-9);
    assert_near(findings.contributions[..25].iter().map(|score| 1.0 - score).sum(), 1.0, 1e-9);
    assert_eq!(findings.contributions[25..], [1.0; 75]);
}

#[test]
fn bad_pools_are_refused() {
    let one = [trace([(1, 1)])];
    assert!(Pool::new(&one, &ranked([0]), 1).is_ok());
    assert!([0, 101].into_iter().all(|lambda| Pool::new(&one, &ranked([0]), lambda).is_err()));
    assert!(Pool::new(&one, &[], 50).is_err());
    assert!(Pool::<u32>::new(&[], &[], 50).is_err());
}
