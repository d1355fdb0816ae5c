//! Ranking the patches that pass the tests.

use std::cmp::Ordering;
use std::fmt;
use std::sync::LazyLock;

use crate::edit::{Change, Edit, HINT, Nature, Patch, UNDO};
use crate::localise::Clues;
use crate::model::{Model, Weights};
use crate::operators::{Catch, Delete, Operator, Replace};
use crate::program::Program;
use crate::site::Site;
use crate::syntax::{Map, Set, StatementId, text};

static WEIGHTS: LazyLock<Weights> =
    LazyLock::new(|| Weights::parse(include_str!("confidence.tsv")));

/// The operators whose edits make some code run less often. Such edits often pass by chance.
const ADD_CONDITIONS: [&str; 3] = ["guard", "leave", "extend"];
/// A chance below this counts as this.
const LEAST: f64 = 1e-7;
/// Likewise for a place's share of the suspicion. A patch that passes there outweighs a poor rank.
const LEAST_SUSPICION: f64 = 0.05;
/// What each token takes from the logarithm of the chance of written code, so that less of it wins.
const WRITTEN_TOKEN: f64 = 0.02;
/// More passing patches, functions or statements than this say no more. The weights were fitted to such counts.
const MOST_COUNTED: usize = 10;

/// The signs that a reader should know of.
const REMARKS: [(&str, &str); 7] = [
    ("swallows_an_exception", "it hides an exception"),
    ("misses_a_like_place", "the same change passes at more places too"),
    ("its_definition_can_be_mended", "a change of a definition that it uses passes too"),
    ("leaves_code_unrun", "some code that the tests ran is no longer run"),
    ("leaves_a_variable_unread", "it leaves a variable unread"),
    (
        "changes_one_use_of_a_definition",
        "the fault may be in the constant, macro or default that it works around",
    ),
    ("is_unsafe", "it is in unsafe code"),
];

/// A way of passing tests that is seldom a fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Caveat {
    /// It only deletes code, or does no better than deleting it.
    RemovesBehaviour,
    /// It only adds a jump. A guard in a function where the failure arose is not counted.
    ExitsEarly,
    /// It tests for a value that comes from the failing tests.
    TestsOwnLiteral,
}

impl Caveat {
    /// Its name in snake case, as reports give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::RemovesBehaviour => "removes_behaviour",
            Self::ExitsEarly => "exits_early",
            Self::TestsOwnLiteral => "tests_own_literal",
        }
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RemovesBehaviour => "it only removes behaviour",
            Self::ExitsEarly => "it only exits early",
            Self::TestsOwnLiteral => "it tests for a value from the failing tests",
        })
    }
}

/// What speaks for and against a patch that passes. It displays as the reasons for its rank.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Appraisal {
    /// The way in which it may pass the tests without mending the fault.
    pub caveat: Option<Caveat>,
    /// How many tokens it changes.
    pub tokens: usize,
    /// The share of its new runs of three tokens that their file already holds.
    pub familiarity: f64,
    /// The share of the passing tests that reach it and now run other statements, if that is known.
    pub disturbance: Option<f64>,
    /// `undo` or `hint`, if all of it is from the history or from hints. It then ranks high.
    pub written_as: Option<&'static str>,
    /// Whether it brings back a string from the history that its file has lost. That may be a secret.
    pub restores_string: bool,
    /// Whether it does no better than a deletion that passes too.
    pub is_like_a_deletion: bool,
    /// What its score comes from, by name. Those whose value is zero are left out.
    pub signs: Vec<(&'static str, f64)>,
    /// The logarithm of the odds that it is right.
    pub score: f64,
    /// The definitions behind its edits.
    behind: Vec<StatementId>,
    /// How many edits it has. Written code counts as one.
    edits: f64,
}

impl Appraisal {
    /// About how often a patch with its signs is right, from 0 to 1.
    pub fn confidence(&self) -> f64 {
        1.0 / (1.0 + (-self.score).exp())
    }

    /// Revises it, given how many statements some test used to run, and none runs with the patch.
    /// A condition that can no longer hold shows so.
    pub fn count_unrun(&mut self, statements: usize) {
        self.set("leaves_code_unrun", (statements.min(MOST_COUNTED) as f64).ln_1p());
    }

    /// Revises it, given all the patches that pass, itself included. The tests say little where many
    /// pass, but one that a person is less likely to write counts only for a part. Likewise, the targets
    /// say little of the place if an edit can make them pass in many functions, which `fixable` counts.
    pub fn put_among(&mut self, rivals: &[&Self], fixable: usize) {
        self.set("fixable_functions", (fixable.clamp(1, MOST_COUNTED) as f64).ln());
        let chance = |of: &Self| of.sign("chance");
        let count: f64 = rivals.iter().map(|it| (chance(it) - chance(self)).min(0.0).exp()).sum();
        // The choices for separate edits multiply, so this counts those for one edit.
        self.set("passing_patches", count.clamp(1.0, MOST_COUNTED as f64).ln() / self.edits);
        let is_plain = |it: &Self| it.caveat.is_none() && it.sign("swallows_an_exception") == 0.0;
        let is_plainer = |it: &&Self| is_plain(it) && (!is_plain(self) || it.edits < self.edits);
        self.set("a_plainer_patch_passes", rivals.iter().any(is_plainer));
    }

    fn sign(&self, name: &str) -> f64 {
        self.signs.iter().find(|it| it.0 == name).map_or(0.0, |it| it.1)
    }

    fn set(&mut self, name: &'static str, value: impl Into<f64>) {
        self.signs.retain(|sign| sign.0 != name);
        self.signs.extend(Some((name, value.into())).filter(|sign| sign.1 != 0.0));
        self.score = WEIGHTS.sum(&self.signs);
    }

    /// Revises the appraisal of `patch`, given that `other` passes too, with this disturbance. If an
    /// edit of a constant or a macro passes, an edit of one use probably leaves the others wrong, and
    /// so does one that can be made at more places.
    /// It also does what [`compare_with_deletion`](Self::compare_with_deletion) does.
    pub fn reconsider(&mut self, patch: &Patch, other: &Patch, disturbance: Option<f64>) {
        if other.edits().iter().flat_map(Edit::statements).any(|at| self.behind.contains(&at)) {
            self.set("its_definition_can_be_mended", true);
        }
        if other.is_wider_than(patch) {
            self.set("misses_a_like_place", true);
        }
        self.compare_with_deletion(patch, other, disturbance);
    }

    /// If `other` passes and only deletes a statement, the tests do not check that statement. An edit
    /// of it may then pass only by putting it out of action, unless that disturbs fewer tests.
    pub fn compare_with_deletion(
        &mut self,
        patch: &Patch,
        other: &Patch,
        disturbance: Option<f64>,
    ) {
        let ([own], [theirs]) = (patch.edits(), other.edits()) else { return };
        let is_no_better = own.operator() == Replace.name()
            || own.statements().any(|at| theirs.statements().eq([at]))
                && self.disturbance >= disturbance;
        if theirs.operator() == Delete.name()
            && own.conflicts_with(theirs)
            && is_no_better
            && self.written_as.is_none()
            && own.operator() != Delete.name()
        {
            self.is_like_a_deletion = true;
            if self.caveat.is_none() {
                self.caveat = Some(Caveat::RemovesBehaviour);
                self.set(Caveat::RemovesBehaviour.name(), true);
                self.set("words_lost", 0.0);
            }
        }
    }

    /// The order that sorts the best first.
    pub fn best_first(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score)
    }
}

impl fmt::Display for Appraisal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(caveat) = self.caveat {
            write!(f, "{caveat}; ")?;
        }
        match self.written_as {
            Some(UNDO) => write!(f, "it undoes a part of a recent change; ")?,
            Some(_) => write!(f, "it comes from a hint; ")?,
            None => {}
        }
        if self.restores_string {
            write!(f, "it restores a string that was removed, so check that it is no secret; ")?;
        }
        for (sign, remark) in REMARKS {
            if self.sign(sign) != 0.0 {
                write!(f, "{remark}; ")?;
            }
        }
        write!(f, "it changes {} token{}", self.tokens, if self.tokens == 1 { "" } else { "s" })?;
        match self.disturbance {
            Some(0.0) => write!(f, "; no passing test takes another path")?,
            Some(share) => {
                let percent = (100.0 * share).ceil();
                write!(f, "; {percent:.0}% of the passing tests that reach it take another path")?;
            }
            None => {}
        }
        write!(f, "; {:.0}% of it reads like the code around it", 100.0 * self.familiarity)
    }
}

impl Program {
    /// Judges a patch that passes the tests.
    ///
    /// `likelihood` is the product of its edits' priors and of their places' suspicion, scaled so
    /// that the squares of all suspects' sum to one. For
    /// `disturbance`, see [`Coverage::is_disturbed`](crate::Coverage::is_disturbed).
    ///
    /// ```
    /// use apr_mutate::operators::{Delete, Exchange};
    /// use apr_mutate::{Caveat, Clues, Operator, Program, SourceFile};
    ///
    /// let source = "def grow(n):\n    n -= 1\n    return n\n";
    /// let program = Program::parse(vec![SourceFile::new("grow.py", source)])?;
    /// let site = program.statements().next().expect("two statements");
    /// let [deleted, exchanged] = [&Delete as &dyn Operator, &Exchange].map(|operator| {
    ///     let patch = operator.propose(&program, site).remove(0).into();
    ///     program.appraise(&patch, &Clues::default(), 0.5, None)
    /// });
    /// assert_eq!(deleted.caveat, Some(Caveat::RemovesBehaviour));
    /// assert!(exchanged.best_first(&deleted).is_lt());
    /// # Ok::<(), apr_mutate::Error>(())
    /// ```
    pub fn appraise(
        &self,
        patch: &Patch,
        clues: &Clues,
        likelihood: f64,
        disturbance: Option<f64>,
    ) -> Appraisal {
        let (mut tokens, mut new_triples, mut familiar, mut caveats) = (0, 0, 0, Vec::new());
        let (mut files, mut restores_string) = (Map::default(), false);
        for edit in patch.edits().iter().filter(|edit| edit.belongs_to(self)) {
            let (mut tests_literal, mut largest) = (false, 0);
            for change in edit.changes() {
                let (old, new) = change.texts(self.text(change.statement()));
                let [old, new] = [old, &new].map(|it| Vec::from_iter(text::tokens(it)));
                largest = largest.max(distance(&old, &new));
                let added = |count| {
                    let old = &old;
                    new.windows(count).filter(move |new| !old.windows(count).any(|it| it == *new))
                };
                tests_literal |= added(2).any(|pair| compares_with_clue(pair, clues));
                let mut triples = Set::from_iter(added(3));
                new_triples += triples.len();
                let file = self.file(change.statement());
                let all = || Vec::from_iter(text::tokens(&file.source.bytes));
                let in_file = files.entry(file.number).or_insert_with(all);
                familiar += in_file.windows(3).filter(|triple| triples.remove(triple)).count();
                let is_lost = |token: &&[u8]| {
                    matches!(token[0], b'"' | b'\'')
                        && !(2..=4).contains(&token.len())
                        && !in_file.contains(token)
                };
                restores_string |= edit.operator() == UNDO && new.iter().any(is_lost);
            }
            // An edit that makes the same change at several places counts it once.
            tokens += largest;
            caveats.push(match self.nature(edit) {
                _ if edit.operator() == UNDO => None,
                _ if tests_literal => Some(Caveat::TestsOwnLiteral),
                _ if edit.operator() == HINT => None,
                Nature::Removes => Some(Caveat::RemovesBehaviour),
                Nature::ExitsEarly if !self.guards_failure(edit, clues) => Some(Caveat::ExitsEarly),
                _ => None,
            });
        }
        // One edit without a caveat clears the patch, unless another tests for a literal.
        let worst = caveats.iter().copied().max().flatten();
        let caveat = worst.filter(|&it| it == Caveat::TestsOwnLiteral || !caveats.contains(&None));
        let familiarity = if new_triples == 0 { 1.0 } else { familiar as f64 / new_triples as f64 };
        let is_all = |name: &&str| {
            !patch.is_empty() && patch.edits().iter().all(|it| it.operator() == *name)
        };
        let written_as = [UNDO, HINT].into_iter().find(is_all);
        let (signs, score) = Default::default();
        let behind = patch
            .edits()
            .iter()
            .filter(|_| written_as.is_none())
            .flat_map(|it| self.definitions_behind(it))
            .collect();
        let mut appraisal = Appraisal {
            caveat,
            tokens,
            familiarity,
            disturbance,
            written_as,
            restores_string,
            is_like_a_deletion: false,
            signs,
            score,
            behind,
            edits: if written_as.is_some() { 1.0 } else { patch.len().max(1) as f64 },
        };
        self.add_signs(&mut appraisal, patch, likelihood, clues);
        appraisal
    }

    fn add_signs(&self, appraisal: &mut Appraisal, patch: &Patch, likelihood: f64, clues: &Clues) {
        let Appraisal { caveat, tokens, disturbance, written_as, restores_string, .. } = *appraisal;
        let edits = Vec::from_iter(patch.edits().iter().filter(|edit| edit.belongs_to(self)));
        let (count, priors) = (edits.len().max(1) as f64, edits.iter().map(|it| it.prior()));
        // Each target may have a fault of its own. Those share the suspicion, and each needs an edit.
        let faults = count.min(clues.test_count().max(1) as f64);
        let suspicion = faults * (likelihood / priors.clone().product::<f64>()).powf(2.0 / count);
        // Somebody meant written code, so neither its place nor its number of edits counts against it.
        let is_ours = f64::from(written_as.is_none());
        let chance = match written_as {
            None => priors.map(|it| Model::chance(it).max(LEAST).ln()).sum::<f64>() / count,
            Some(_) => priors.fold(1.0, f64::min).max(LEAST).ln() - WRITTEN_TOKEN * tokens as f64,
        };
        // A deletion's loss is in its caveat.
        let losing = edits.iter().filter(|_| caveat != Some(Caveat::RemovesBehaviour));
        let lost: usize = losing.map(|it| self.words_lost(it)).sum();
        let sizes = [
            ("passes", 1.0),
            ("chance", chance),
            ("suspicion", is_ours * suspicion.clamp(LEAST_SUSPICION, 1.0).ln()),
            ("more_edits", is_ours * (count - faults)),
            ("words_lost", is_ours * (lost as f64).ln_1p()),
            ("disturbance", disturbance.unwrap_or(0.0)),
        ];
        let any =
            |test: &dyn Fn(&Edit) -> bool| written_as.is_none() && edits.iter().any(|it| test(it));
        let flags = [
            ("adds_a_condition", any(&|it| ADD_CONDITIONS.contains(&it.operator()))),
            ("swallows_an_exception", any(&|it| self.swallows_exception(it))),
            (
                "swallows_it_from_afar",
                any(&|it| {
                    self.swallows_exception(it)
                        && it.statements().all(|at| clues.traced(at) < Some(1.0))
                }),
            ),
            ("leaves_a_variable_unread", any(&|it| it.changes().any(|it| self.leaves_unread(it)))),
            ("changes_one_use_of_a_definition", any(&|it| self.works_around_definition(it))),
            ("is_unsafe", any(&|it| it.statements().any(|at| self.is_unsafe(at)))),
            ("undoes_a_change", written_as == Some(UNDO)),
            ("comes_from_a_hint", written_as == Some(HINT)),
            ("restores_a_string", restores_string),
        ];
        sizes.into_iter().for_each(|(name, value)| appraisal.set(name, value));
        flags.into_iter().for_each(|(name, holds)| appraisal.set(name, holds));
        caveat.into_iter().for_each(|caveat| appraisal.set(caveat.name(), true));
    }

    /// How many more names, keywords and strings an edit takes away than it brings.
    fn words_lost(&self, edit: &Edit) -> usize {
        let is_word =
            |it: &&[u8]| it[0].is_ascii_alphabetic() || matches!(it[0], b'_' | b'"' | b'\'');
        let counts = edit.changes().map(|change| {
            let (old, new) = change.texts(self.text(change.statement()));
            [old, &new].map(|it| text::tokens(it).filter(is_word).count())
        });
        let [old, new] = counts.fold([0, 0], |[a, b], [old, new]| [a + old, b + new]);
        old.saturating_sub(new)
    }

    fn swallows_exception(&self, edit: &Edit) -> bool {
        let raises = |change: &Change| {
            let jumps = self.definition(change.statement()).facts.error_jumps;
            change
                .code()
                .is_some_and(|it| text::words(it.as_bytes()).any(|it| text::is_one_of(it, jumps)))
        };
        edit.operator() == Catch.name() && !edit.changes().any(raises)
    }

    fn leaves_unread(&self, change: &Change) -> bool {
        let (old, new) = change.texts(self.text(change.statement()));
        Site::new(self, change.statement()).drops_last_read(old, &new)
    }

    /// Whether an edit shifts or replaces the value that one use gets from a definition.
    fn works_around_definition(&self, edit: &Edit) -> bool {
        matches!(
            edit.operator(),
            "offset" | "exchange" | "reuse" | "variable" | "wrap" | "assign" | "everywhere"
        ) && !self.definitions_behind(edit).is_empty()
    }

    fn is_unsafe(&self, id: StatementId) -> bool {
        let site = Site::new(self, id);
        site.facts.unchecked_code.is_some_and(|need| site.offers(need()))
    }

    fn guards_failure(&self, edit: &Edit, clues: &Clues) -> bool {
        let is_conditional = |change: &Change| {
            change.code().is_some_and(|code| text::words(code.as_bytes()).next() == Some(b"if"))
        };
        edit.changes().all(is_conditional)
            && edit.statements().any(|at| clues.passes_near(self, at))
    }
}

/// How many tokens come or go, in any order; at least one, as they may only have moved.
fn distance(old: &[&[u8]], new: &[&[u8]]) -> usize {
    let mut surplus: Map<&[u8], isize> = Map::default();
    old.iter().for_each(|token| *surplus.entry(token).or_default() -= 1);
    new.iter().for_each(|token| *surplus.entry(token).or_default() += 1);
    let count =
        |sign: isize| surplus.values().map(|count| (sign * count).max(0) as usize).sum::<usize>();
    count(1).max(count(-1)).max(1)
}

fn compares_with_clue(pair: &[&[u8]], clues: &Clues) -> bool {
    let is_equality = |token: &[u8]| text::is_one_of(token, "== != is");
    is_equality(pair[0]) && clues.shows(pair[1]) || is_equality(pair[1]) && clues.shows(pair[0])
}
