//! The problems of the regret table. Each arm's reward is 1 or 0.

use rand::RngExt;

use crate::simulation::{Generator, PHASES, Problem, spaced};

const HALFWAY: usize = PHASES / 2;

/// `Adaptive`'s constants were chosen with these four in view.
pub static TUNED_ON: [Problem; 4] = [
    Problem::steady("Steady, 0.05 to 0.5", ordinary),
    Problem::changing("The best and the worst swap", ordinary, |means, phase, _| {
        if phase == HALFWAY {
            means.swap(0, means.len() - 1);
        }
    }),
    Problem::changing("The worst rises to 0.95", ordinary, |means, phase, _| {
        if phase == HALFWAY {
            means[0] = 0.95;
        }
    }),
    Problem::steady("Steady, 0.909 to 0.999", reliable),
];

/// These were first run after the constants were fixed.
pub static HELD_OUT: [Problem; 5] = [
    Problem::steady("Steady, a tenth at 0.7 and the rest at 0.6", |arms, _| {
        (0..arms).map(|arm| if arm < arms / 10 { 0.7 } else { 0.6 }).collect()
    }),
    Problem::steady("Steady, rare rewards", |arms, rng| {
        (0..arms).map(|_| 0.001 * 100f64.powf(rng.random())).collect()
    }),
    Problem::changing("Random walks", random, |means, _, rng| {
        for mean in means {
            *mean = (*mean + rng.random_range(-0.04..0.04)).clamp(0.02, 0.9);
        }
    }),
    Problem::changing("The better half has an outage", |arms, _| spaced(arms, 0.5, 0.9), outage),
    Problem {
        delay: 200,
        lost: 0.2,
        ..Problem::changing("Arms are redrawn; rewards are late or lost", random, redraw)
    },
];

fn ordinary(arms: usize, _: &mut Generator) -> Vec<f64> {
    spaced(arms, 0.05, 0.5)
}

fn reliable(arms: usize, _: &mut Generator) -> Vec<f64> {
    spaced(arms, 0.909, 0.999)
}

fn random(arms: usize, rng: &mut Generator) -> Vec<f64> {
    (0..arms).map(|_| rng.random_range(0.1..0.8)).collect()
}

fn outage(means: &mut [f64], phase: usize, _: &mut Generator) {
    let arms = means.len();
    match phase {
        30 => means[arms / 2..].fill(0.0),
        50 => means.copy_from_slice(&spaced(arms, 0.5, 0.9)),
        _ => {}
    }
}

/// Each arm gets a new mean twice in a run, on average.
fn redraw(means: &mut [f64], _: usize, rng: &mut Generator) {
    let fresh = random(means.len(), rng);
    for (mean, fresh) in means.iter_mut().zip(fresh) {
        if rng.random_ratio(2, PHASES as u32) {
            *mean = fresh;
        }
    }
}
