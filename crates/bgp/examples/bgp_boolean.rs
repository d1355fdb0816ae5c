//! BGP in a GP system of one's own: the 6-multiplexer, from AND, OR, NAND and NOR.
//!
//! It counts the runs that find an exact circuit, with archive crossover and without. The
//! tutorial in the crate's documentation walks through it. Arguments: `[SEEDS]`.

use bgp::{Archive, Cart, Column, Error, Population, Program, Ranking, Site, Target, Trace};
use bgp::{Variation, objective};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Random};

// The GP system: a tree type, a way to grow one, and an interpreter.

const INPUTS: u32 = 6;
const ROWS: u32 = 1 << INPUTS;
const GATES: [fn(u64, u64) -> u64; 4] =
    [|a, b| a & b, |a, b| a | b, |a, b| !(a & b), |a, b| !(a | b)];
const POPULATION: usize = 100;
const GENERATIONS: usize = 100;

#[derive(Clone)]
enum Circuit {
    Input(u32),
    Gate(usize, Box<[Circuit; 2]>),
}

impl Circuit {
    fn grow(depth: usize, rng: &mut Random) -> Self {
        if depth == 0 || rng.random_bool(0.3) {
            return Self::Input(rng.random_range(0..INPUTS));
        }
        let gate = rng.random_range(0..GATES.len());
        Self::Gate(gate, Box::new([(); 2].map(|()| Self::grow(depth - 1, rng))))
    }

    /// The truth table, a bit for each row. Every node's is logged, in prefix order.
    fn run(&self, log: &mut Vec<u64>) -> u64 {
        let at = log.len();
        log.push(0);
        log[at] = match self {
            Self::Input(bit) => (0..ROWS).map(|row| u64::from(row >> bit & 1) << row).sum(),
            Self::Gate(gate, inputs) => GATES[*gate](inputs[0].run(log), inputs[1].run(log)),
        };
        log[at]
    }

    /// Calls `visit` on each node and its depth, in prefix order.
    fn walk<'a>(&'a self, depth: usize, visit: &mut impl FnMut(&'a Self, usize)) {
        visit(self, depth);
        if let Self::Gate(_, inputs) = self {
            inputs.iter().for_each(|input| input.walk(depth + 1, visit));
        }
    }

    /// The node that comes `skip` after this one in prefix order.
    fn nth_mut(&mut self, skip: &mut usize) -> Option<&mut Self> {
        if *skip == 0 {
            return Some(self);
        }
        *skip -= 1;
        let Self::Gate(_, inputs) = self else { return None };
        inputs.iter_mut().find_map(|input| input.nth_mut(skip))
    }
}

// The glue: the trait, and the loop.

impl Program for Circuit {
    fn depths(&self) -> Vec<usize> {
        let mut depths = Vec::new();
        self.walk(0, &mut |_, depth| depths.push(depth));
        depths
    }

    fn subprogram(&self, node: usize) -> Self {
        let mut nodes = Vec::new();
        self.walk(0, &mut |node, _| nodes.push(node));
        nodes[node].clone()
    }

    fn replace(&self, mut node: usize, donor: &Self) -> Self {
        let mut child = self.clone();
        *child.nth_mut(&mut node).expect("the node exists") = donor.clone();
        child
    }
}

fn solves(use_archive: bool, rng: &mut Random) -> Result<bool, Error> {
    // The two lowest inputs are the address of one of the other four.
    let target = Target::boolean((0..ROWS).map(|row| row >> (2 + row % 4) & 1 == 1))?;
    let column = |table: &u64| Column::boolean((0..ROWS).map(|row| table >> row & 1 == 1));
    let variation = Variation::new(12);
    let mut archive = Archive::new(50)?;
    let mut population = Population::new(POPULATION, Ranking::Authors)?;
    let mut children: Vec<_> = (0..POPULATION).map(|_| Circuit::grow(4, rng)).collect();

    for _ in 0..GENERATIONS {
        let (mut scores, mut useful) = (Vec::new(), Vec::new());
        for child in &children {
            let mut log = Vec::new();
            let wrong = target.distance(column(&child.run(&mut log)).values())?;
            if wrong == 0.0 {
                return Ok(true);
            }
            scores.push([objective::error(wrong), objective::size(log.len())]);
            if use_archive {
                let found =
                    Trace::of(child, log.iter().map(column))?.assess(&Cart::new(), &target)?;
                useful
                    .extend(found.useful.into_iter().map(|entry| entry.map(|node| (child, node))));
            }
        }
        archive.update(useful, |(child, node)| child.subprogram(node), rng)?;
        population.admit(children.drain(..).zip(scores))?;

        while children.len() < POPULATION {
            let [first, second] = [(); 2].map(|()| population.select(4, rng).expect("not empty"));
            if rng.random_bool(0.1) {
                let grow = |site: Site, rng: &mut _| Circuit::grow(site.max_depth.min(4), rng);
                children.extend(variation.mutate(first, grow, rng));
            } else if use_archive {
                children.extend(variation.archive_crossover(first, &archive, rng));
            } else {
                children.extend(variation.crossover(first, second, rng).into_iter().flatten());
            }
        }
    }
    Ok(false)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seeds = std::env::args().nth(1).map_or(Ok(30), |seeds| seeds.parse())?;
    for (label, use_archive) in [("with the archive", true), ("without it", false)] {
        let mut solved = 0;
        for seed in 0..seeds {
            solved += u64::from(solves(use_archive, &mut Random::seed_from_u64(seed))?);
        }
        println!("{label}: {solved} of {seeds} runs solved the 6-multiplexer");
    }
    Ok(())
}
