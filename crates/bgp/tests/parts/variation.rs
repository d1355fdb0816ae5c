use bgp::{Archive, Column, Entry, Program, Site, Trace, Variation};
use proptest::prelude::*;
use rand::RngExt;

use crate::{assert_near, cases, rng};

/// Each node's depth and type. A node's type is the parity of the depth where it was grown, so in
/// a well-typed program it is still that of its depth.
#[derive(Clone, Debug, PartialEq)]
struct Typed(Vec<(usize, bool)>);

impl Typed {
    fn grow(odd: bool, rng: &mut impl RngExt) -> Self {
        let (mut nodes, mut depth) = (vec![(0, odd)], 0);
        for _ in 0..rng.random_range(0..12) {
            depth = if rng.random_bool(0.5) { depth + 1 } else { rng.random_range(1..=depth + 1) };
            nodes.push((depth, odd ^ (depth % 2 == 1)));
        }
        Self(nodes)
    }

    fn end(&self, node: usize) -> usize {
        (node + 1..self.0.len()).find(|&at| self.0[at].0 <= self.0[node].0).unwrap_or(self.0.len())
    }
}

impl Program for Typed {
    fn depths(&self) -> Vec<usize> {
        self.0.iter().map(|node| node.0).collect()
    }

    fn subprogram(&self, node: usize) -> Self {
        Self(
            self.0[node..self.end(node)]
                .iter()
                .map(|&(at, odd)| (at - self.0[node].0, odd))
                .collect(),
        )
    }

    fn replace(&self, node: usize, donor: &Self) -> Self {
        let mut child = self.0.clone();
        child.splice(
            node..self.end(node),
            donor.0.iter().map(|&(at, odd)| (at + self.0[node].0, odd)),
        );
        Self(child)
    }

    fn accepts(&self, node: usize, donor: &Self) -> bool {
        self.0[node].1 == donor.0[0].1
    }
}

fn archive_of(donors: impl IntoIterator<Item = (Typed, f64)>) -> Archive<Typed> {
    let entry = |((handle, weight), key)| Entry {
        handle,
        size: 1,
        column: Column::categorical([key]),
        weight,
    };
    let mut archive = Archive::new(50).unwrap();
    archive.update(donors.into_iter().zip(0_u32..).map(entry), |donor| donor, &mut rng(0)).unwrap();
    archive
}

proptest! {
    #![proptest_config(cases(200))]

    /// The parents may themselves be over the limits.
    #[test]
    fn every_child_keeps_the_limits_and_the_types(seed: u64, max_depth in 0..7_usize, max_size in 1..20_usize) {
        let rng = &mut rng(seed);
        let variation = Variation::new(max_depth).with_max_size(max_size);
        let archive = archive_of((0..8).map(|at| (Typed::grow(at % 2 == 0, rng), 1.0)));
        let mut children = Vec::new();
        for _ in 0..100 {
            let (first, second) = (Typed::grow(false, rng), Typed::grow(false, rng));
            children.extend(variation.archive_crossover(&first, &archive, rng));
            children.extend(variation.crossover(&first, &second, rng).into_iter().flatten());
            children.extend(variation.mutate(&first, |_, rng| Typed::grow(rng.random(), rng), rng));
        }
        prop_assert!(!children.is_empty());
        for Typed(nodes) in children {
            prop_assert!(nodes.len() <= max_size);
            prop_assert!(nodes.iter().all(|&(depth, odd)| depth <= max_depth && odd == (depth % 2 == 1)));
        }
    }

    #[test]
    fn a_trace_knows_each_subtrees_size(seed: u64) {
        let program = Typed::grow(false, &mut rng(seed));
        let columns = |count: usize| (0..count as u32).map(|node| Column::categorical([node]));
        let trace = Trace::of(&program, columns(program.0.len())).unwrap();
        for (&node, &size) in trace.handles().iter().zip(trace.sizes()) {
            prop_assert_eq!(size, program.end(node) - node);
        }
        prop_assert!(Trace::of(&program, columns(program.0.len() + 1)).is_err());
    }
}

#[test]
fn a_site_is_a_uniform_depth_and_then_a_uniform_node() {
    let parent = Typed(vec![(0, false), (1, true), (2, false), (1, true)]);
    let (mut visits, rng) = ([0.0; 4], &mut rng(1));
    let mut visit = |site: Site, _: &mut _| {
        visits[site.node] += 1.0;
        assert_eq!((site.max_depth, site.max_size), [(5, 10), (4, 8), (3, 7), (4, 7)][site.node]);
        parent.subprogram(site.node)
    };
    for _ in 0..6000 {
        let child = Variation::new(5).with_max_size(10).mutate(&parent, &mut visit, rng);
        assert_eq!(child.as_ref(), Some(&parent));
    }
    visits
        .into_iter()
        .zip([2000.0, 1000.0, 2000.0, 1000.0])
        .for_each(|(n, due)| assert_near(n, due, 120.0));
}

#[test]
fn the_archive_offers_only_the_type_needed_however_light() {
    let (parent, rng) = (Typed(vec![(0, false)]), &mut rng(1));
    let (right, wrong) = (Typed(vec![(0, false), (1, true)]), Typed(vec![(0, true)]));
    let mut cross = |archive| Variation::new(5).archive_crossover(&parent, &archive, rng);
    assert_eq!(cross(archive_of([(wrong.clone(), 1e9), (right.clone(), 1e-9)])), Some(right));
    assert_eq!(cross(archive_of([(wrong, 1.0)])), None);
}
