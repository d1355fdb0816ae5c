//! BGP in a typed language of integers and booleans: find |x − y| from examples.
//!
//! `if` runs only one branch, so the other's cells are "not executed". Archive crossover offers a
//! place only subprograms of its type. Arguments: `[SEED]`.

use std::fmt;

use bgp::{Archive, Column, Error, Population, Program, Ranking, RepTree, Site, Target, Trace};
use bgp::{Variation, objective};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Random, seq::IndexedRandom};

// The GP system: a typed language stored in prefix order, a way to grow it, and an interpreter.

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Int,
    Bool,
}
use Type::{Bool, Int};

/// A name, the type of the result, and the types of the arguments.
type Op = (&'static str, Type, &'static [Type]);

const OPS: [Op; 11] = [
    ("x", Int, &[]),
    ("y", Int, &[]),
    ("1", Int, &[]),
    ("+", Int, &[Int, Int]),
    ("-", Int, &[Int, Int]),
    ("*", Int, &[Int, Int]),
    ("if", Int, &[Bool, Int, Int]),
    ("true", Bool, &[]),
    ("<", Bool, &[Int, Int]),
    ("not", Bool, &[Bool]),
    ("and", Bool, &[Bool, Bool]),
];

#[derive(Clone)]
struct Code(Vec<Op>);

impl Code {
    fn grow(wanted: Type, depth: usize, rng: &mut Random) -> Self {
        let fits = |op: &Op| op.1 == wanted && (depth > 0 || op.2.is_empty());
        let choices: Vec<Op> = OPS.into_iter().filter(fits).collect();
        let op = *choices.choose(rng).expect("each type has a terminal");
        let arguments = op.2.iter().flat_map(|&argument| Self::grow(argument, depth - 1, rng).0);
        Self([op].into_iter().chain(arguments).collect())
    }

    /// Where the expression that starts at `node` ends.
    fn end(&self, node: usize) -> usize {
        self.0[node].2.iter().fold(node + 1, |next, _| self.end(next))
    }

    /// The value of `node`, with booleans as 0 and 1. Each node that runs is logged.
    fn run(&self, node: usize, [x, y]: [i32; 2], log: &mut [Option<i32>]) -> i32 {
        let mut argument =
            |index| self.run((0..index).fold(node + 1, |at, _| self.end(at)), [x, y], log);
        let value = match self.0[node].0 {
            "x" => x,
            "y" => y,
            "1" | "true" => 1,
            "+" => argument(0).saturating_add(argument(1)),
            "-" => argument(0).saturating_sub(argument(1)),
            "*" => argument(0).saturating_mul(argument(1)),
            "<" => i32::from(argument(0) < argument(1)),
            "not" => 1 - argument(0),
            "and" => i32::from(argument(0) == 1 && argument(1) == 1),
            _ => match argument(0) {
                1 => argument(1),
                _ => argument(2),
            },
        };
        *log[node].insert(value)
    }

    fn write(&self, node: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, _, arguments) = self.0[node];
        let (open, close) = if arguments.is_empty() { ("", "") } else { ("(", ")") };
        write!(f, "{open}{name}")?;
        let mut next = node + 1;
        for _ in arguments {
            f.write_str(" ")?;
            self.write(next, f)?;
            next = self.end(next);
        }
        f.write_str(close)
    }
}

// The glue: the trait, the columns, and the loop.

impl Program for Code {
    fn depths(&self) -> Vec<usize> {
        let mut holes = vec![0];
        let depth = |op: &Op| {
            let depth = holes.pop().expect("the code is well formed");
            holes.extend(op.2.iter().map(|_| depth + 1));
            depth
        };
        self.0.iter().map(depth).collect()
    }

    fn subprogram(&self, node: usize) -> Self {
        Self(self.0[node..self.end(node)].to_vec())
    }

    fn replace(&self, node: usize, donor: &Self) -> Self {
        Self([&self.0[..node], &donor.0, &self.0[self.end(node)..]].concat())
    }

    fn accepts(&self, node: usize, donor: &Self) -> bool {
        self.0[node].1 == donor.0[0].1
    }
}

fn columns(code: &Code, rows: &[[i32; 2]]) -> Vec<Column> {
    let mut logs = vec![vec![None; code.0.len()]; rows.len()];
    rows.iter().zip(&mut logs).for_each(|(&row, log)| _ = code.run(0, row, log));
    let column = |(node, op): (usize, &Op)| match op.1 {
        Int => Column::numeric(logs.iter().map(|log| log[node].map(f64::from))),
        Bool => Column::boolean(logs.iter().map(|log| log[node].map(|value| value == 1))),
    };
    code.0.iter().enumerate().map(column).collect()
}

fn search(rows: &[[i32; 2]], target: &Target, rng: &mut Random) -> Result<Option<Code>, Error> {
    let (variation, mut archive) = (Variation::new(6), Archive::new(50)?);
    let mut population = Population::new(200, Ranking::Authors)?;
    let mut children: Vec<_> = (0..200).map(|_| Code::grow(Int, 3, rng)).collect();
    for _ in 0..300 {
        let (mut scores, mut useful) = (Vec::new(), Vec::new());
        for child in &children {
            let columns = columns(child, rows);
            let distance = target.distance(columns[0].values())?;
            if distance == 0.0 {
                return Ok(Some(child.clone()));
            }
            scores.push([objective::error(distance), objective::size(columns.len())]);
            let found = Trace::of(child, columns)?.assess(&RepTree::new(), target)?;
            useful.extend(found.useful.into_iter().map(|entry| entry.map(|node| (child, node))));
        }
        archive.update(useful, |(child, node)| child.subprogram(node), rng)?;
        population.admit(children.drain(..).zip(scores))?;
        while children.len() < 200 {
            let parent: &Code = population.select(4, rng).expect("not empty");
            let grow = |site: Site, rng: &mut _| Code::grow(parent.0[site.node].1, 2, rng);
            children.extend(match rng.random_bool(0.3) {
                true => variation.mutate(parent, grow, rng),
                false => variation.archive_crossover(parent, &archive, rng),
            });
        }
    }
    Ok(None)
}

// Running it.

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(0, f)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rng =
        &mut Random::seed_from_u64(std::env::args().nth(1).map_or(Ok(1), |seed| seed.parse())?);
    let rows: Vec<[i32; 2]> =
        (0..30).map(|_| [(); 2].map(|()| rng.random_range(-20..=20))).collect();
    let target = Target::numeric(rows.iter().map(|[x, y]| f64::from((x - y).abs())))?;
    match search(&rows, &target, rng)? {
        Some(code) => println!("|x - y| = {code}"),
        None => println!("no exact program was found"),
    }
    Ok(())
}
