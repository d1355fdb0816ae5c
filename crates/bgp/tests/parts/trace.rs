use bgp::{Cart, Column, Error, Fit, Model, Target, Trace, objective};
use ndarray::array;
use proptest::prelude::*;

use crate::cases;

#[test]
fn columns_are_equal_by_kind_and_cells() {
    assert_eq!(Column::numeric([0.0, f64::NAN]), Column::from(&[-0.0, -f64::NAN][..]));
    assert_ne!(Column::numeric([Some(1.0), None]), Column::numeric([1.0, f64::NAN]));
    assert_ne!(Column::numeric([f64::NEG_INFINITY]), Column::numeric([f64::NAN]));
    assert_ne!(Column::numeric([0.0, 1.0]), Column::boolean([false, true]));
    assert_ne!(Column::categorical([0, 1]), Column::boolean([false, true]));
}

#[test]
fn a_matrix_is_merged_and_given_back() {
    let matrix = array![[1.0, 5.0, 1.0], [2.0, 6.0, 2.0]];
    let trace = Trace::from_matrix(matrix.view(), &[3, 2, 1]).unwrap();
    assert_eq!((trace.subprograms(), trace.columns().len()), (3, 2));
    assert!(!trace.handles().contains(&0));
    for (merged, &original) in trace.to_matrix().columns().into_iter().zip(trace.handles()) {
        assert_eq!(merged, matrix.column(original));
    }
}

#[test]
fn bad_traces_and_targets_are_refused() {
    let trace = |columns: &[&[f64]]| Trace::new(columns.iter().map(|&c| ((), 1, Column::from(c))));
    assert_eq!(trace(&[]).unwrap_err(), Error::Empty { what: "subprograms" });
    assert_eq!(trace(&[&[]]).unwrap_err(), Error::Empty { what: "rows" });
    assert_eq!(
        trace(&[&[1.0], &[1.0, 2.0]]).unwrap_err().to_string(),
        "expected 1 rows, but found 2"
    );
    assert!(Trace::from_matrix(array![[1.0]].view(), &[]).is_err());
    assert_eq!(Target::classes([]).unwrap_err(), Error::Empty { what: "rows" });
    let infinite = Target::numeric([1.0, f64::INFINITY]).unwrap_err();
    assert_eq!(infinite, Error::NonFiniteTarget { row: 1, value: f64::INFINITY });
    let short =
        trace(&[&[1.0]]).unwrap().assess(&Cart::new(), &Target::numeric([1.0, 2.0]).unwrap());
    assert!(matches!(short, Err(Error::LengthMismatch { expected: 2, found: 1, .. })));
}

/// Claims a distance of 3 with these columns.
struct Claims(&'static [usize]);

impl Model for Claims {
    fn fit(&self, _: &[Column], _: &Target) -> Result<Fit, Error> {
        Ok(Fit::new(3.0, 5, self.0.iter().copied()))
    }
}

#[test]
fn used_columns_are_weighted_by_equation_1() {
    let trace = Trace::from_matrix(array![[1.0, 2.0, 3.0]].view(), &[1, 2, 3]).unwrap();
    let target = Target::numeric([0.0]).unwrap();
    let useful = trace.assess(&Claims(&[2, 0, 2]), &target).unwrap().useful;
    let found: Vec<_> = useful.iter().map(|entry| (entry.handle, entry.weight)).collect();
    assert_eq!(found, [0, 2].map(|index| (trace.handles()[index], 1.0 / (1.75 * 2.0))));
    assert!(matches!(trace.assess(&Claims(&[3]), &target), Err(Error::Model(_))));
}

#[test]
fn objectives_stay_in_range() {
    assert_eq!([0.0, 1.0, f64::INFINITY, f64::NAN].map(objective::error), [0.0, 0.5, 1.0, 1.0]);
    assert_eq!([0, 1, 2].map(objective::size), [0.0, 0.0, 0.5]);
    assert_eq!([objective::contribution(1, 4), objective::contribution(0, 0)], [0.75, 1.0]);
    assert_eq!(Target::numeric([1.0]).unwrap().distance(&[f64::NAN]), Ok(f64::INFINITY));
    assert_eq!(Target::classes([7, 2, 2]).unwrap().distance(&[7.0, 0.0, f64::NAN]), Ok(2.0));
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn the_first_of_the_smallest_stays_and_size_does_not_order(
        parts in prop::collection::vec((1..4_usize, [0..3_u32, 0..3]), 1..40),
    ) {
        let with_sizes = |size_of: fn(usize) -> usize| {
            let part = |(at, &(size, cells))| (at, size_of(size), Column::categorical(cells));
            Trace::new(parts.iter().enumerate().map(part)).unwrap()
        };
        let trace = with_sizes(|size| size);
        let best_twin = |at: usize| {
            (0..parts.len()).filter(|&i| parts[i].1 == parts[at].1).min_by_key(|&i| parts[i].0)
        };
        let expected: Vec<_> = (0..parts.len()).filter(|&at| best_twin(at) == Some(at)).collect();
        let mut found = trace.handles().to_vec();
        found.sort_unstable();
        prop_assert_eq!(found, expected);
        let reversed = with_sizes(|size| 10 - size);
        prop_assert_eq!(trace.columns(), reversed.columns());
    }
}
