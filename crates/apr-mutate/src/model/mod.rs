//! The fitted model, which says how likely a person is to write an edit.
//!
//! An edit has [`Feature`]s. Each has one weight for all operators, and one for the edit's own. The
//! sum of those is the logarithm of the chance that the edit is the fix, if the fault is at its statement.

mod features;
mod signs;

use std::sync::{Arc, LazyLock};

use crate::error::Error;
use crate::syntax::{Digest, Map};
pub use features::Feature;
pub(crate) use features::{Features, Level};
pub(crate) use signs::Weights;

/// The chance at which the odds of a prior's square are even. Few edits are likelier.
const HIGH_CHANCE: f64 = 0.1;
/// Keeps a prior above zero whatever the weights.
const LEAST_SCORE: f64 = -60.0;

static SHIPPED: LazyLock<Arc<Model>> =
    LazyLock::new(|| Arc::new(Model::parse(include_str!("weights.tsv")).unwrap_or_default()));

/// A table of weights. A [`Program`](crate::Program) starts with one that was fitted to real fixes.
/// The default has none, and so takes all edits to be as likely.
///
/// ```
/// use apr_mutate::operators::Exchange;
/// use apr_mutate::{Model, Operator, Program, SourceFile};
///
/// let mut program = Program::parse(vec![SourceFile::new("f.py", "ok = a < b\n")])?;
/// program.set_model(Model::parse("exchange\tnew operator\t!=\t2.5\n")?);
/// let edits = Exchange.propose(&program, program.statements().next().expect("one statement"));
/// assert_eq!(program.apply(&edits[0].clone().into())?[0].bytes, b"ok = a != b\n");
/// # Ok::<(), apr_mutate::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Model {
    common: Table,
    /// The same with further weights, which are only for the `extended_languages`.
    extended: Table,
    extended_languages: Vec<String>,
    pub(crate) keeps_features: bool,
}

/// The weights for one language, by feature and operator.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table(Map<u64, f32>);

impl Model {
    /// Reads lines of four fields with tabs between them: an operator or nothing, a feature's kind,
    /// its value, and the weight. Those below an empty line count only for the languages that they
    /// name as a feature, so that a language can be added without changing the others.
    ///
    /// # Errors
    /// If a line has another form.
    pub fn parse(table: &str) -> Result<Self, Error> {
        let (mut model, mut is_extension) = (Self::default(), false);
        for (line, number) in table.lines().zip(1..) {
            if line.trim().is_empty() {
                is_extension = !model.common.0.is_empty();
                continue;
            }
            let [operator, kind, value, weight] = Vec::from_iter(line.split('\t'))[..] else {
                return Err(Error::InvalidModel { line: number });
            };
            let weight = weight.parse().ok().filter(|it: &f32| it.is_finite());
            let weight = weight.ok_or(Error::InvalidModel { line: number })?;
            let key = features::key(kind, value) ^ salt(operator);
            model.extended.0.insert(key, weight);
            if !is_extension {
                model.common.0.insert(key, weight);
            } else if kind == "language" {
                model.extended_languages.push(value.into());
            }
        }
        Ok(model)
    }

    /// The same, but each edit keeps its [features](crate::Edit::features), as fitting needs.
    pub fn keeping_features(self) -> Self {
        Self { keeps_features: true, ..self }
    }

    /// The chance that an edit with this prior is the fix, if the fault is at its statement and some
    /// edit there mends it.
    pub fn chance(prior: f64) -> f64 {
        (HIGH_CHANCE * prior.powi(2) / (1.0 - prior.powi(2))).min(1.0)
    }

    pub(crate) fn shipped() -> Arc<Self> {
        SHIPPED.clone()
    }

    pub(crate) fn table(&self, language: &str) -> &Table {
        let is_extended = self.extended_languages.iter().any(|it| it == language);
        if is_extended { &self.extended } else { &self.common }
    }

    /// A prior grows as the square root of a chance, as suspicion does, so that the two can be multiplied.
    pub(crate) fn prior(score: f64) -> f64 {
        (1.0 + HIGH_CHANCE * (-score.max(LEAST_SCORE)).exp()).sqrt().recip()
    }
}

impl Table {
    /// With no operator, only the weights that all share count.
    pub fn score(&self, operator: &str, features: &Features) -> f64 {
        let (salt, weight) = (salt(operator), |key| self.0.get(&key).copied().unwrap_or(0.0));
        let both =
            |it: &Feature| weight(it.key) + if salt == 0 { 0.0 } else { weight(it.key ^ salt) };
        features.iter().map(both).sum::<f32>().into()
    }
}

fn salt(operator: &str) -> u64 {
    if operator.is_empty() { 0 } else { Digest::of(operator.as_bytes()).value() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_table_is_whole_and_a_prior_gives_its_chance_back() {
        assert!(SHIPPED.common.0.len() > 500);
        assert!((Model::chance(Model::prior(0.003f64.ln())) - 0.003).abs() < 1e-9);
        assert_eq!(
            Model::parse("\ta\tb\t1\n\ta\tb\tNaN").unwrap_err(),
            Error::InvalidModel { line: 2 }
        );
    }

    #[test]
    fn an_extension_leaves_other_languages_as_they_were() {
        let model = Model::parse("\ta\tb\t1\n\n\ta\tc\t2\n\tlanguage\tNew\t-5\n").unwrap();
        let weight = |language, value| model.table(language).0.get(&features::key("a", value));
        assert_eq!([weight("Old", "b"), weight("Old", "c")], [Some(&1.0), None]);
        assert_eq!([weight("New", "b"), weight("New", "c")], [Some(&1.0), Some(&2.0)]);
    }
}
