//! The patches that pass the search's tests, in the order in which to offer them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use apr_exec::{TestId, Verdict};
use apr_mutate::operators::Delete;
use apr_mutate::{Appraisal, Clues, Edit, Operator, Patch, PatchId, Program, StatementId};

use super::Effect;

/// How many passing probes, and how many partial repairs, are kept in case better ones are rejected.
const MOST_PROBES: usize = 64;
const MOST_PARTIALS: usize = 3;
/// How many of the best repairs count against another.
const MOST_RIVALS: usize = 32;

pub(super) struct RankedPartial {
    pub patch: Patch,
    pub fixed: BTreeSet<TestId>,
    pub appraisal: Appraisal,
}

pub(super) struct Ranking<'a> {
    program: &'a Program,
    clues: &'a Clues,
    /// Scaled so that the squares sum to one.
    suspicion: HashMap<StatementId, f64>,
    /// Best first.
    minimal: Vec<(Patch, Appraisal)>,
    /// For each of those, a hash of the files that it gives. Two operators may write the same code.
    texts: HashMap<PatchId, u64>,
    /// Repairs of several edits, until a minimal part of each is kept.
    unminimised: Vec<Patch>,
    /// Those as they were before minimising, smallest last. One may be a repair though its
    /// minimal part is rejected.
    probes: Vec<Patch>,
    rejected: Vec<Patch>,
    /// The functions, by file and name, in which one edit makes all targets pass, safely or not.
    fixable: HashSet<(&'a Path, Option<&'a str>)>,
    /// Best first.
    partials: Vec<RankedPartial>,
}

impl<'a> Ranking<'a> {
    pub fn new(
        program: &'a Program,
        clues: &'a Clues,
        mut suspicion: HashMap<StatementId, f64>,
    ) -> Self {
        // In order, so that the sum is the same in every run.
        let mut squares = Vec::from_iter(suspicion.values().map(|it| it * it));
        squares.sort_by(f64::total_cmp);
        let length = squares.iter().sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        suspicion.values_mut().for_each(|it| *it /= length);
        let (minimal, texts, unminimised, probes, rejected, fixable, partials) = Default::default();
        Self {
            program,
            clues,
            suspicion,
            minimal,
            texts,
            unminimised,
            probes,
            rejected,
            fixable,
            partials,
        }
    }

    pub fn appraise(&self, patch: &Patch, effect: Effect) -> Appraisal {
        let suspicion = |edit: &Edit| self.suspicion.get(&edit.statements().next()?).copied();
        // Code that only an edit leads a target to is as suspicious as that edit's place.
        let inherited = patch.edits().iter().filter_map(suspicion).fold(0.0, f64::max);
        let scores = patch.edits().iter().map(|it| suspicion(it).unwrap_or(inherited) * it.prior());
        let mut appraisal =
            self.program.appraise(patch, self.clues, scores.product(), effect.disturbance);
        appraisal.count_unrun(effect.left_unrun);
        self.put_among_rivals()(patch, &mut appraisal);
        appraisal
    }

    pub fn note_fix_of_targets(&mut self, edit: &Edit) {
        let program = self.program;
        let function = |at| (program.location(at).path, program.function(at).map(|it| it.name));
        if edit.statements().next().is_some_and(|at| self.fixable.insert(function(at))) {
            self.rank();
        }
    }

    pub fn keep_minimal(&mut self, patch: Patch, effect: Effect) -> Appraisal {
        let covered = Vec::from_iter(self.unminimised.extract_if(.., |it| it.includes(&patch)));
        covered.into_iter().for_each(|probe| self.keep_probe(probe));
        let mut appraisal = self.appraise(&patch, effect);
        if !self.is_minimal_repair(&patch) && !self.is_rejected(&patch) {
            for (other, of_other) in &mut self.minimal {
                of_other.reconsider(other, &patch, effect.disturbance);
                appraisal.reconsider(&patch, other, of_other.disturbance);
            }
            for other in &self.rejected {
                appraisal.compare_with_deletion(&patch, other, None);
            }
            self.texts.insert(patch.id(), self.text_of(&patch));
            self.minimal.push((patch, appraisal.clone()));
            self.rank();
        }
        appraisal
    }

    fn text_of(&self, patch: &Patch) -> u64 {
        let files = self.program.apply(patch).unwrap_or_default();
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        hasher.hash_one(Vec::from_iter(files.iter().map(|file| (&file.path, &file.bytes))))
    }

    /// The best minimal repair with each text, best first.
    fn distinct(&self) -> impl Iterator<Item = &(Patch, Appraisal)> {
        let mut seen = HashSet::new();
        self.minimal.iter().filter(move |(patch, _)| seen.insert(self.texts.get(&patch.id())))
    }

    /// The distinct repairs that have the fewest edits, without those that only repeat another at more
    /// places, or at another place. A search finds larger ones for as long as it runs.
    fn rivals(&self) -> impl Iterator<Item = &(Patch, Appraisal)> {
        let fewest = self.minimal.iter().map(|(patch, _)| patch.len()).min();
        let is_repeat = |patch: &Patch| {
            patch.edits().iter().any(|it| it.changes().count() > 1)
                && self.minimal.iter().any(|(other, _)| patch.is_wider_than(other))
        };
        let mut insertions = HashSet::new();
        self.distinct().filter(move |(patch, _)| {
            let is_moved = matches!(patch.edits(), [edit] if edit.inserted().is_some_and(|it| !insertions.insert(it)));
            Some(patch.len()) == fewest && !is_repeat(patch) && !is_moved
        })
    }

    /// What revises the appraisal of a patch by the repairs that are known now.
    fn put_among_rivals(&self) -> impl Fn(&Patch, &mut Appraisal) + use<> {
        let rivals = Vec::from_iter(self.rivals().map(|(_, it)| it.clone()).take(MOST_RIVALS));
        let fixable = self.fixable.len();
        move |patch, appraisal| {
            // Patches that only do what a deletion does say nothing against the deletion itself.
            let deletes = patch.edits().iter().all(|edit| edit.operator() == Delete.name());
            let counted = rivals.iter().filter(|it| !(deletes && it.is_like_a_deletion));
            appraisal.put_among(&Vec::from_iter(counted), fixable);
        }
    }

    fn rank(&mut self) {
        let revise = self.put_among_rivals();
        self.minimal.iter_mut().for_each(|(patch, appraisal)| revise(patch, appraisal));
        self.minimal.sort_by(|(_, a), (_, b)| a.best_first(b));
    }

    pub fn keep_unminimised(&mut self, patch: Patch) {
        if self.minimal.iter().any(|(minimal, _)| patch.includes(minimal)) {
            self.keep_probe(patch);
        } else {
            self.unminimised.push(patch);
        }
    }

    pub fn keep_probe(&mut self, probe: Patch) {
        self.probes.insert(self.probes.partition_point(|it| it.len() >= probe.len()), probe);
        if self.probes.len() > MOST_PROBES {
            self.probes.remove(0);
        }
    }

    /// Those that fix the most targets are kept, and of those the smallest.
    pub fn keep_partial(&mut self, patch: &Patch, verdict @ Verdict { fixed, .. }: &Verdict) {
        let order = |it: &RankedPartial| (Reverse(it.fixed.len()), it.patch.len());
        let last = self.partials.get(MOST_PARTIALS - 1);
        if last.is_none_or(|last| order(last) >= (Reverse(fixed.len()), patch.len()))
            && self.partials.iter().all(|known| known.patch != *patch)
        {
            let appraisal = self.appraise(patch, verdict.into());
            self.partials.push(RankedPartial {
                patch: patch.clone(),
                fixed: fixed.clone(),
                appraisal,
            });
            self.partials
                .sort_by(|a, b| order(a).cmp(&order(b)).then(a.appraisal.best_first(&b.appraisal)));
            self.partials.truncate(MOST_PARTIALS);
        }
    }

    pub fn last_unminimised(&self) -> Option<&Patch> {
        self.unminimised.last()
    }

    /// The smallest probe that has not itself been rejected.
    pub fn take_probe(&mut self) -> Option<Patch> {
        std::iter::from_fn(|| self.probes.pop()).find(|probe| !self.rejected.contains(probe))
    }

    pub fn take_partial(&mut self) -> Option<RankedPartial> {
        (!self.partials.is_empty()).then(|| self.partials.remove(0))
    }

    pub fn reject(&mut self, patch: Patch) {
        let text = self.text_of(&patch);
        let same =
            self.minimal.extract_if(.., |(other, _)| self.texts.get(&other.id()) == Some(&text));
        self.rejected.extend(same.map(|(other, _)| other).chain([patch]));
        self.rank();
    }

    pub fn is_rejected(&self, patch: &Patch) -> bool {
        self.rejected.contains(patch)
    }

    pub fn is_minimal_repair(&self, patch: &Patch) -> bool {
        self.minimal.iter().any(|(other, _)| other == patch)
    }

    pub fn best_minimal(&self) -> Option<&(Patch, Appraisal)> {
        self.minimal.first()
    }

    /// The minimal ones come first.
    pub fn best(&self, most: usize) -> Vec<(Patch, Appraisal)> {
        let others =
            self.unminimised.iter().map(|it| (it.clone(), self.appraise(it, Effect::default())));
        self.distinct().cloned().chain(others).take(most).collect()
    }

    /// How many patches pass.
    pub fn count(&self) -> usize {
        self.minimal.len() + self.unminimised.len()
    }
}
