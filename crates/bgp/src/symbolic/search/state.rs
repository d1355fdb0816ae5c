//! What one generation hands to the next.

use std::sync::{Mutex, PoisonError};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::breed::{Breeder, Habitat};
use super::fit::Fitter;
use super::member::Member;
use super::rows::{Rows, Source};
use super::settings::Settings;
use crate::symbolic::evaluate::{Block, Machine, values};
use crate::symbolic::simplify::{self, ONE, Term};
use crate::symbolic::{Expression, Node, node};
use crate::workers::Workers;
use crate::{Archive, Column, Entry, Error};

/// The search starts on few rows, and doubles them each time that it has run as long again.
const FIRST_ROWS: usize = 512;
const FIRST_GENERATIONS: usize = 100;
const MOST_ROWS: usize = 8192;

/// A description counts as shorter if it is so by this many nats.
const IMPROVEMENT: f64 = 0.5;

/// A child that is this many nats worse, and so many more for each row, replaces its parent with
/// the chance 1/e.
const TEMPERATURE: f64 = 2.0;
const TEMPERATURE_PER_ROW: f64 = 0.003;

/// A line starts again after so many generations without improving.
const EXPLORER_PATIENCE: usize = 30;
const REFINER_PATIENCE: usize = 10;

/// The lowest size limit that an explorer is given.
const LEAST_SIZE_LIMIT: usize = 12;

/// A refiner starts from the best of this many of the elite.
const TOURNAMENT: usize = 8;

/// Two subprograms behave alike if they agree on this many blocks of rows.
const BEHAVIOUR_BLOCKS: usize = 4;

/// A line of descent. It breeds one child a generation.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Line {
    pub member: Member,
    pub max_size: usize,
    /// Its shortest description so far, and the generations since.
    pub record: f64,
    pub stalled: usize,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct State {
    pub generation: usize,
    /// When the shortest description last became shorter.
    pub improved: usize,
    pub lines: Vec<Line>,
    /// The best member of each size so far, by rising size.
    pub elite: Vec<Member>,
}

/// A run in progress.
pub(super) struct Evolution<'a> {
    pub state: State,
    pub archive: Option<Archive<Vec<Node>>>,
    pub rows: Rows,
    pub source: &'a Source<'a>,
    pub settings: &'a Settings,
    pub seed: u64,
    /// Spare working space, as much as threads have needed.
    fitters: Mutex<Vec<Fitter>>,
}

impl State {
    pub fn best(&self) -> &Member {
        self.elite
            .iter()
            .min_by(|a, b| a.length.total_cmp(&b.length))
            .expect("there is always the constant")
    }

    fn admit(&mut self, member: &Member) {
        match self.elite.binary_search_by_key(&member.size, |elite| elite.size) {
            Ok(at) if member.length < self.elite[at].length => self.elite[at] = member.clone(),
            Ok(_) => {}
            Err(at) => self.elite.insert(at, member.clone()),
        }
    }
}

impl<'a> Evolution<'a> {
    /// A run that is at `state`, with an empty archive.
    pub fn at(
        state: State,
        source: &'a Source<'a>,
        settings: &'a Settings,
        seed: u64,
    ) -> Result<Self, Error> {
        let archive = settings.archive.map(Archive::new).transpose()?;
        let rows = source.rows(&source.training[..rows_at(state.generation, source)]);
        Ok(Self { state, archive, rows, source, settings, seed, fitters: Mutex::default() })
    }

    /// Generation 0: the best constant, and the `known` formulas with their constants fitted.
    pub fn start(
        known: &[Expression],
        source: &'a Source<'a>,
        settings: &'a Settings,
        seed: u64,
    ) -> Result<Self, Error> {
        let state = State { generation: 0, improved: 0, lines: Vec::new(), elite: Vec::new() };
        let mut evolution = Self::at(state, source, settings, seed)?;
        let constant = evolution.constant();
        evolution.state.admit(&constant);
        let mut seeds = Vec::new();
        for expression in known {
            let terms = simplify::terms(expression.nodes());
            // As it is too, since fitting gives every term a coefficient, and so may not fit the limit.
            let as_given = Member::judged(terms.clone(), &evolution.rows, &source.ranges);
            seeds.extend(as_given.filter(|member| member.size <= settings.max_size));
            seeds.extend(
                evolution.with_breeder(0, settings.max_size, |breeder| breeder.raise(terms)),
            );
        }
        seeds.iter().for_each(|member| evolution.state.admit(member));
        let mut rng = evolution.rng(usize::MAX);
        evolution.state.lines =
            (0..settings.population).map(|index| evolution.new_line(index, &mut rng)).collect();
        evolution.offer(seeds.iter(), &mut rng)?;
        Ok(evolution)
    }

    /// Breeds a child for each line while there is time, and selects.
    pub fn advance(
        &mut self,
        workers: &Workers,
        has_time: impl Fn() -> bool + Sync,
    ) -> Result<(), Error> {
        self.state.generation += 1;
        self.grow_rows();
        let breed = |(index, line): (usize, &Line)| {
            has_time().then(|| {
                self.with_breeder(index, line.max_size, |breeder| breeder.breed(&line.member))
            })?
        };
        let children = workers.map(self.state.lines.iter().enumerate().collect(), breed);

        let shortest = self.state.best().length;
        children.iter().flatten().for_each(|child| self.state.admit(child));
        if self.state.best().length < shortest - IMPROVEMENT {
            self.state.improved = self.state.generation;
        }
        let mut rng = self.rng(usize::MAX);
        let lines = std::mem::take(&mut self.state.lines);
        let improved = children.iter().zip(&lines).filter_map(|(child, line)| {
            child.as_ref().filter(|child| child.length < line.member.length - IMPROVEMENT)
        });
        self.offer(improved, &mut rng)?;

        let next = lines.into_iter().zip(children).enumerate();
        self.state.lines =
            next.map(|(index, (line, child))| self.select(index, line, child, &mut rng)).collect();
        Ok(())
    }

    /// A child replaces its parent if it is better, or by chance if it is a little worse.
    fn select(
        &self,
        index: usize,
        mut line: Line,
        child: Option<Member>,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Line {
        let temperature = TEMPERATURE + TEMPERATURE_PER_ROW * self.rows.count() as f64;
        let leeway = -temperature * rng.random::<f64>().ln();
        if let Some(child) = child.filter(|child| child.length < line.member.length + leeway) {
            line.member = child;
        }
        line.stalled += 1;
        if line.member.length < line.record - IMPROVEMENT {
            (line.record, line.stalled) = (line.member.length, 0);
        }
        let patience = if is_explorer(index) { EXPLORER_PATIENCE } else { REFINER_PATIENCE };
        if line.stalled > patience { self.new_line(index, rng) } else { line }
    }

    /// An explorer starts from nothing, under a size limit of its own, so that small forms are not
    /// crowded out by large ones that only fit closely. The other lines, the refiners, start from the elite.
    fn new_line(&self, index: usize, rng: &mut Xoshiro256PlusPlus) -> Line {
        let limit = self.settings.max_size;
        let elite = &self.state.elite;
        let (member, max_size) = if is_explorer(index) {
            let least = limit.min(LEAST_SIZE_LIMIT) as f64;
            (elite[0].clone(), (least * (limit as f64 / least).powf(rng.random())).round() as usize)
        } else {
            let drawn = (0..TOURNAMENT).map(|_| &elite[rng.random_range(0..elite.len())]);
            (drawn.min_by(|a, b| a.length.total_cmp(&b.length)).unwrap_or(&elite[0]).clone(), limit)
        };
        Line { record: member.length, member, max_size, stalled: 0 }
    }

    /// Offers the archive the terms that the members' linear models use.
    fn offer<'m>(
        &mut self,
        members: impl Iterator<Item = &'m Member>,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Result<(), Error> {
        let weighted = members.flat_map(|member| {
            let weight = crate::objective::weight(member.error, member.terms.len());
            let compound = member.terms.iter().filter(|term| term.nodes.len() > 1);
            compound.map(move |term| (&term.nodes[..], weight))
        });
        self.archive_all(weighted, rng)
    }

    pub fn archive_all<'n>(
        &mut self,
        weighted: impl Iterator<Item = (&'n [Node], f64)>,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Result<(), Error> {
        let Some(archive) = &mut self.archive else { return Ok(()) };
        let (inputs, mut machine) = (&self.rows.inputs, Machine::loose());
        let entry = |(nodes, weight): (&'n [Node], f64)| {
            let outputs =
                &mut [Block::default(); BEHAVIOUR_BLOCKS][..inputs.stride().min(BEHAVIOUR_BLOCKS)];
            machine.run(nodes, |index| inputs.column(index), outputs);
            // Rounded, so that fitting the same constant twice does not make two behaviours.
            let column = Column::numeric(
                values(outputs).map(|value| f64::from_bits(value.to_bits() >> 42 << 42)),
            );
            Entry { handle: nodes, size: node::size(nodes), column, weight }
        };
        archive.update(weighted.map(entry), <[Node]>::to_vec, rng)
    }

    /// When the rows double, every member is judged again.
    fn grow_rows(&mut self) {
        let count = rows_at(self.state.generation, self.source);
        if count == self.rows.count() {
            return;
        }
        self.rows = self.source.rows(&self.source.training[..count]);
        self.fitters = Mutex::default();
        let (mut fitter, constant) = (Fitter::new(&self.rows), self.constant());
        let (rows, ranges) = (&self.rows, &self.source.ranges);
        let mut judge = |member: Member| {
            let judged = member.refitted(0, &mut fitter, rows, ranges);
            judged
                .filter(|judged| judged.size <= self.settings.max_size)
                .unwrap_or_else(|| constant.clone())
        };
        for line in &mut self.state.lines {
            line.member = judge(line.member.clone());
            line.record = line.member.length;
        }
        let elite = std::mem::replace(&mut self.state.elite, vec![constant.clone()]);
        elite.into_iter().for_each(|member| self.state.admit(&judge(member)));
    }

    fn constant(&self) -> Member {
        let mut terms = vec![Term { coefficient: 0.0, nodes: ONE.to_vec() }];
        let error = Fitter::new(&self.rows).solve(&mut terms, &self.rows);
        Member::new(terms, error, &self.rows, &self.source.ranges)
    }

    /// A generator for one line in this generation, so that threads make no difference.
    fn rng(&self, line: usize) -> Xoshiro256PlusPlus {
        let place = (self.state.generation as u64) << 24 ^ line as u64;
        Xoshiro256PlusPlus::seed_from_u64(self.seed ^ place.wrapping_mul(0xd1b5_4a32_d192_ed03))
    }

    fn with_breeder<T>(
        &self,
        line: usize,
        max_size: usize,
        work: impl FnOnce(&mut Breeder) -> T,
    ) -> T {
        let spare = || self.fitters.lock().unwrap_or_else(PoisonError::into_inner);
        let mut fitter = spare().pop().unwrap_or_else(|| Fitter::new(&self.rows));
        let habitat = Habitat {
            rows: &self.rows,
            ranges: &self.source.ranges,
            functions: &self.settings.functions,
            // Explorers keep apart, or they would only find again what the others have.
            archive: self.archive.as_ref().filter(|_| !is_explorer(line)),
        };
        let result =
            work(&mut Breeder { habitat, max_size, fitter: &mut fitter, rng: self.rng(line) });
        spare().push(fitter);
        result
    }
}

fn is_explorer(line: usize) -> bool {
    line % 2 == 1
}

/// The rows that a generation works on.
fn rows_at(generation: usize, source: &Source) -> usize {
    let doublings = (generation / FIRST_GENERATIONS + 1).ilog2().min(16);
    let wanted = (FIRST_ROWS << doublings).min(MOST_ROWS);
    // A few more rows now are cheaper than judging everything again later.
    if source.training.len() <= wanted + wanted / 2 { source.training.len() } else { wanted }
}
