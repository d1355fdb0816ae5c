//! Finding the weights under which the people's choices were likeliest.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::examples::{Choice, Example, Examples, Name};

/// How hard the weights that all operators share, and those of one, are pulled towards zero.
const PULL: [f32; 2] = [2.0, 5.0];
const STEPS: i32 = 120;
const RATE: f32 = 0.08;
/// Smaller weights are left out of the table.
const LEAST_WEIGHT: f32 = 0.04;
/// The examples are summed in so many parts, in a fixed order.
const PARTS: usize = 16;

/// The table of a model, in order of name. It leaves out the features that the table `given` has
/// any weight for, and takes those weights as they are.
pub fn table(examples: &Examples, given: &str) -> String {
    let fixed = given_weights(&examples.names, given);
    let mut weights = minimise(examples, &fixed);
    weights.iter_mut().filter(|it| it.abs() < LEAST_WEIGHT).for_each(|it| *it = 0.0);
    // Only differences are fitted. Every edit has a language, so those weights can set the level.
    let mass = |it: &Example| (odds(it, &weights).sum::<f32>() / it.statements as f32).ln();
    let level = examples.all.iter().map(mass).sum::<f32>() / examples.all.len() as f32;
    let line = |((operator, kind, value), weight): (&(String, _, _), f32)| {
        let weight =
            if operator.is_empty() && *kind == "language" { weight - level } else { weight };
        (weight != 0.0).then(|| format!("{operator}\t{kind}\t{value}\t{weight:.2}\n"))
    };
    let own = examples.names.iter().zip(weights).zip(fixed).filter(|(_, fixed)| fixed.is_none());
    let mut lines = Vec::from_iter(own.filter_map(|(entry, _)| line(entry)));
    lines.sort();
    eprintln!("{} examples give {} weights", examples.all.len(), lines.len());
    lines.concat()
}

fn given_weights(names: &[Name], table: &str) -> Vec<Option<f32>> {
    let mut features = HashMap::<_, HashMap<_, _>>::new();
    for line in table.lines() {
        if let [operator, kind, value, weight] = Vec::from_iter(line.split('\t'))[..] {
            features
                .entry((kind, value))
                .or_default()
                .extend(weight.parse().map(|it| (operator, it)));
        }
    }
    let weight = |(operator, kind, value): &Name| {
        Some(features.get(&(*kind, *value))?.get(&**operator).copied().unwrap_or(0.0))
    };
    names.iter().map(weight).collect()
}

fn odds(example: &Example, weights: &[f32]) -> impl Iterator<Item = f32> {
    let score = |it: &Choice| it.features.iter().map(|&at| weights[at as usize]).sum::<f32>();
    example.options.iter().map(move |it| it.count * score(it).exp())
}

/// Adam, on the negative log-likelihood and the pull.
fn minimise(Examples { names, all }: &Examples, fixed: &[Option<f32>]) -> Vec<f32> {
    let mut weights = Vec::from_iter(fixed.iter().map(|it| it.unwrap_or(0.0)));
    let [mut means, mut squares] = [(); 2].map(|()| vec![0.0f32; names.len()]);
    for step in 1..=STEPS {
        let parts = all.par_chunks(all.len().div_ceil(PARTS).max(1));
        let slopes: Vec<_> = parts.map(|part| slopes(part, &weights)).collect();
        let rate = RATE * (1.0 - (step - 1) as f32 / STEPS as f32);
        for (at, (operator, ..)) in names.iter().enumerate().filter(|it| fixed[it.0].is_none()) {
            let pull = PULL[usize::from(!operator.is_empty())] * weights[at];
            let slope = slopes.iter().map(|it| it[at]).sum::<f32>() + pull;
            means[at] = 0.8 * means[at] + 0.2 * slope;
            squares[at] = 0.99 * squares[at] + 0.01 * slope * slope;
            let spread = (squares[at] / (1.0 - 0.99f32.powi(step))).sqrt() + 1e-6;
            weights[at] -= rate * means[at] / (1.0 - 0.8f32.powi(step)) / spread;
        }
    }
    weights
}

fn slopes(examples: &[Example], weights: &[f32]) -> Vec<f32> {
    let mut slopes = vec![0.0; weights.len()];
    for example in examples {
        let options = Vec::from_iter(example.options.iter().zip(odds(example, weights)));
        let total: f32 = options.iter().map(|it| it.1).sum();
        let right: f32 = options.iter().filter(|it| it.0.is_right).map(|it| it.1).sum();
        for (option, odds) in options {
            let surplus = odds / total - if option.is_right { odds / right } else { 0.0 };
            option.features.iter().for_each(|&at| slopes[at as usize] += example.weight * surplus);
        }
    }
    slopes
}
