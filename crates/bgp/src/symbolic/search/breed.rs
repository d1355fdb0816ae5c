//! Making one child.
//!
//! Many proposals are screened for the price of one fit: each is a column, and the sparse linear
//! model of the parent says how much it would add. The best joins the terms, all constants are
//! fitted, and terms that no longer pay for themselves are dropped.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use super::fit::Fitter;
use super::length::Shape;
use super::member::{Member, constants, size_in_sum};
use super::propose::{Proposer, write_around};
use super::rows::Rows;
use super::{snap, tune};
use crate::Archive;
use crate::symbolic::interval::{Interval, stays_finite};
use crate::symbolic::node::{ADD, MUL};
use crate::symbolic::simplify::{self, ONE, Term};
use crate::symbolic::{Node, Unary};

/// What all children of a generation are bred from.
#[derive(Clone, Copy)]
pub(super) struct Habitat<'a> {
    pub rows: &'a Rows,
    pub ranges: &'a [Interval],
    pub functions: &'a [Unary],
    pub archive: Option<&'a Archive<Vec<Node>>>,
}

pub(super) struct Breeder<'a> {
    pub habitat: Habitat<'a>,
    pub max_size: usize,
    pub fitter: &'a mut Fitter,
    pub rng: Xoshiro256PlusPlus,
}

/// A column on trial. `nodes` gives it, and it would add `size` and `constants` to the sum.
#[derive(Default)]
struct Proposal {
    nodes: Vec<Node>,
    size: usize,
    constants: usize,
}

impl Breeder<'_> {
    pub fn breed(&mut self, parent: &Member) -> Option<Member> {
        let mut terms = parent.terms.clone();
        terms.retain(|term| term.nodes != ONE);
        let choice: f64 = self.rng.random();
        if terms.is_empty() || choice < tune(2) {
            self.add_best(&mut terms, &[])?;
        } else if choice < tune(2) + tune(3) {
            self.insert_best(&mut terms)?;
        } else if choice < tune(2) + tune(3) + tune(4) {
            self.vary_blindly(&mut terms);
        } else {
            let count = if self.rng.random_bool(tune(5)) { terms.len().min(2) } else { 1 };
            let removed: Vec<Term> =
                (0..count).map(|_| terms.remove(self.rng.random_range(0..terms.len()))).collect();
            for _ in 0..count {
                self.add_best(&mut terms, &removed)?;
            }
        }
        self.raise(terms)
    }

    /// Fits `terms`, and prunes them to pay for themselves and to fit the size limit.
    pub fn raise(&mut self, mut terms: Vec<Term>) -> Option<Member> {
        let Habitat { rows, ranges, .. } = self.habitat;
        add_intercept(&mut terms);
        let steps = tune(6) as usize;
        if self.fitter.fit(&mut terms, steps, rows).is_infinite() {
            return None;
        }
        terms = simplify::terms(&simplify::assemble(&terms));
        let mut error = self.fitter.solve(&mut terms, rows);
        let mut is_pruned = false;
        while error.is_finite() {
            let useless = terms.iter().position(|term| term.coefficient == 0.0);
            let Some(weakest) = useless.or_else(|| self.weakest(&mut terms, error)) else { break };
            terms.remove(weakest);
            error = self.fitter.solve(&mut terms, rows);
            is_pruned = true;
        }
        if is_pruned {
            error = self.fitter.fit(&mut terms, 1, rows);
        }
        let member = snap::if_exact(Member::new(terms, error, rows, ranges), self.fitter, rows, ranges);
        (member.is_valid() && member.size <= self.max_size).then_some(member)
    }

    /// The term to drop from a sum that was just solved, if any should go.
    fn weakest(&self, terms: &mut [Term], error: f64) -> Option<usize> {
        let rows = self.habitat.rows;
        let whole = rough_shape(terms);
        let length = whole.length(error, rows);
        let cost = |(term, loss): (&mut Term, f64)| {
            let size = size_in_sum(&term.nodes);
            let fitted = whole.fitted - constants(term).count();
            let without = Shape { size: whole.size.saturating_sub(size), fitted, ..whole };
            (without.length(error + loss, rows) - length) / size as f64
        };
        let costs = terms.iter_mut().zip(self.fitter.basis.losses()).map(cost);
        let (weakest, cost) = costs.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        // An exact sum may yet fit, once its coefficients are snapped.
        let is_too_large = whole.size > self.max_size && error > snap::EXACT * rows.spread;
        (cost < 0.0 || is_too_large).then_some(weakest)
    }

    /// Makes the basis of `terms` and their derivatives, and traces `others` and some of the
    /// archive. Gives the error left, the roots of `others`, and those of the archive's donors.
    fn prepare(&mut self, terms: &mut Vec<Term>, others: &[Term]) -> Option<(f64, Vec<usize>, Vec<usize>)> {
        let Habitat { rows, archive, .. } = self.habitat;
        add_intercept(terms);
        if self.fitter.solve(terms, rows).is_infinite() {
            return None;
        }
        self.fitter.linearise(terms, rows);
        let trace = &mut self.fitter.trace;
        let others = others.iter().map(|term| trace.push(&term.nodes, rows)).collect();
        let donors = (0..tune(7) as usize).filter_map(|_| archive?.sample(&mut self.rng));
        let donors = donors.map(|donor| trace.push(donor, rows)).collect();
        Some((self.fitter.basis.error(), others, donors))
    }

    /// Tries proposals, and gives what `accept` makes of the one that promises the shortest
    /// description. `accept` also says whether that one is risky, and may refuse it.
    fn screen<P: Copy, T>(
        &mut self,
        (base, error): (Shape, f64),
        donors: &[usize],
        mut propose: impl FnMut(&mut Proposer) -> (P, usize, usize),
        mut accept: impl FnMut(&Fitter, P, &[Node], f64) -> Option<(T, bool)>,
    ) -> Option<T> {
        let Habitat { rows, functions, .. } = self.habitat;
        let mut proposal = Proposal::default();
        let mut best = (f64::INFINITY, None);
        for _ in 0..tune(8) as usize {
            proposal.nodes.clear();
            let (trace, nodes, rng) = (&self.fitter.trace, &mut proposal.nodes, &mut self.rng);
            let place;
            (place, proposal.size, proposal.constants) =
                propose(&mut Proposer { trace, rows, functions, donors, nodes, rng });
            for &node in &proposal.nodes {
                let part = trace.referent(node).map(|part| trace.parts[part]);
                proposal.size = proposal.size.wrapping_add(part.map_or(node.size(), |part| part.size));
                let own = usize::from(matches!(node, Node::Constant(_)));
                proposal.constants = proposal.constants.wrapping_add(part.map_or(own, |part| part.constants));
            }
            // Other terms can make way for it, but not for one that is larger than half the limit.
            if base.size + proposal.size > self.max_size + self.max_size.div_ceil(4) + 4 {
                continue;
            }
            self.fitter.trace.evaluate(&proposal.nodes, rows, self.fitter.basis.on_offer());
            let gain = self.fitter.basis.gain();
            if gain > 0.0 {
                let (size, fitted) = (base.size + proposal.size, base.fitted + proposal.constants);
                // The gain is too inexact to tell errors below this share apart.
                let left = (error - gain).max(1e-8 * error);
                let shape = Shape { size, fitted, ..base };
                if shape.length(left, rows) < best.0
                    && let Some((accepted, is_risky)) = accept(self.fitter, place, &proposal.nodes, gain)
                    && let length = (Shape { is_risky, ..shape }).length(left, rows)
                    && length < best.0
                {
                    best = (length, Some(accepted));
                }
            }
        }
        best.1
    }

    /// Adds the best of many proposals, most of them variations of the `removed` terms if any.
    fn add_best(&mut self, terms: &mut Vec<Term>, removed: &[Term]) -> Option<()> {
        let Habitat { rows, ranges, .. } = self.habitat;
        let (error, removed_roots, donors) = self.prepare(terms, removed)?;
        // What only puts a removed term back is no variation.
        let mut as_before = Vec::new();
        for (&root, term) in removed_roots.iter().zip(removed) {
            let Fitter { trace, basis, .. } = &mut *self.fitter;
            trace.evaluate(&[trace.reference(root)], rows, basis.on_offer());
            as_before.push((basis.gain(), size_in_sum(&term.nodes)));
        }
        let bases = [&self.fitter.roots[1..], &donors].concat();
        let propose = |proposer: &mut Proposer| {
            let root = match proposer.rng.random::<f64>() {
                share if share < tune(9) && !removed_roots.is_empty() => removed_roots.choose(proposer.rng),
                _ if proposer.rng.random() => bases.choose(proposer.rng),
                _ => None,
            };
            match root {
                Some(&root) => {
                    let site = proposer.site_in(root);
                    proposer.vary(root, site);
                }
                None => proposer.fresh(),
            }
            ((), 3, 1)
        };
        let accept = |fitter: &Fitter, (), nodes: &[Node], gain: f64| {
            let nodes = fitter.trace.expand(nodes);
            let is_as_before = |&(before, size): &(f64, usize)| {
                (gain - before).abs() < 1e-9 * before && size_in_sum(&nodes) >= size
            };
            let is_risky = !stays_finite(&nodes, ranges);
            (removed.len() > 1 || !as_before.iter().any(is_as_before)).then_some((nodes, is_risky))
        };
        let best = self.screen((rough_shape(terms), error), &donors, propose, accept)?;
        terms.extend(as_terms(best));
        Some(())
    }

    /// Turns some subprogram u into u + c·g or u·(1 + c·g), for the best of many g. For a small c
    /// that adds one column to the sum, so a linear model can judge a change deep inside a term.
    fn insert_best(&mut self, terms: &mut Vec<Term>) -> Option<()> {
        let Habitat { rows, ranges, .. } = self.habitat;
        let (error, _, donors) = self.prepare(terms, &[])?;
        let index = self.rng.random_range(1..terms.len());
        let root = self.fitter.roots[index];
        self.fitter.trace.differentiate(root, terms[index].coefficient, true, rows);
        let propose = |proposer: &mut Proposer| {
            let site = proposer.site_in(root);
            proposer.fresh();
            let written = proposer.nodes.len();
            proposer.nodes.extend([proposer.trace.slope_reference(site), MUL]);
            if site != root && proposer.rng.random() {
                return ((site, written), 1, 1);
            }
            // The site is counted among the nodes, but is not written twice.
            let part = proposer.trace.parts[site];
            proposer.nodes.extend([proposer.trace.reference(site), MUL]);
            ((site, written), 1_usize.wrapping_sub(part.size), 1_usize.wrapping_sub(part.constants))
        };
        let accept = |fitter: &Fitter, (site, written): (usize, usize), nodes: &[Node], _| {
            let is_risky = !stays_finite(&fitter.trace.expand(&nodes[..written]), ranges);
            Some(((site, written, nodes.to_vec()), is_risky))
        };
        let (site, written, nodes) = self.screen((rough_shape(terms), error), &donors, propose, accept)?;

        let Fitter { trace, basis, .. } = &mut *self.fitter;
        trace.evaluate(&nodes, rows, basis.on_offer());
        basis.take();
        // Only a step of the way, as the change is not linear. Fitting takes it the rest.
        let weight = Node::Constant(0.1 * basis.coefficients().last()?);
        let mut change = |out: &mut Vec<Node>, site| {
            out.extend([trace.reference(site)].iter().chain(&nodes[..written]).chain(&[weight, MUL]));
            let is_sum = nodes.len() == written + 2;
            out.extend(if is_sum { &[ADD][..] } else { &[Node::Constant(1.0), ADD, MUL] });
        };
        let mut changed = Vec::new();
        write_around(trace, root, site, &mut changed, |nodes| nodes, &mut change);
        terms[index].nodes = trace.expand(&changed);
        Some(())
    }

    /// One variation, unscreened: some look bad until the constants are fitted again.
    fn vary_blindly(&mut self, terms: &mut Vec<Term>) {
        let Habitat { rows, functions, .. } = self.habitat;
        let term = terms.remove(self.rng.random_range(0..terms.len()));
        let trace = &mut self.fitter.trace;
        trace.clear();
        let root = trace.push(&term.nodes, rows);
        let (mut nodes, rng) = (Vec::new(), &mut self.rng);
        let mut proposer = Proposer { trace, rows, functions, donors: &[], nodes: &mut nodes, rng };
        let site = proposer.site_in(root);
        proposer.vary(root, site);
        terms.extend(as_terms(trace.expand(&nodes)));
    }
}

/// The terms of `nodes` under a free coefficient, without a constant one.
fn as_terms(mut nodes: Vec<Node>) -> impl Iterator<Item = Term> {
    nodes.extend([Node::Constant(2.0), MUL]);
    simplify::terms(&nodes).into_iter().filter(|term| term.nodes != ONE)
}

/// Puts the constant term first.
fn add_intercept(terms: &mut Vec<Term>) {
    terms.retain(|term| term.nodes != ONE);
    terms.insert(0, Term { coefficient: 0.0, nodes: ONE.to_vec() });
}

/// The shape of a sum in which every constant is fitted, and nothing is risky.
fn rough_shape(terms: &mut [Term]) -> Shape {
    let size = terms.iter().map(|term| size_in_sum(&term.nodes)).sum::<usize>().saturating_sub(1);
    Shape { size, fitted: terms.iter_mut().flat_map(constants).count(), ..Shape::default() }
}
