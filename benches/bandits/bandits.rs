//! Drawing and updating in `mwu-core`, beside the same rules on `rand_distr`'s `WeightedTreeIndex`
//! and beside `muxer`. Times are for a whole run; throughput is in draws.

use std::hint::black_box;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, SamplingMode, Throughput};
use mwu_core::{Exp3Ix, Marginals, Policy, Standard};
use rand::{Rng, RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::{Distribution, weighted::WeightedTreeIndex};

type Group<'a> = BenchmarkGroup<'a, WallTime>;

/// Success or failure, at a rate that differs from arm to arm and takes no memory to look up.
fn reward(arm: usize, rng: &mut Xoshiro256PlusPlus) -> f64 {
    f64::from(rng.next_u32() < (arm as u32).wrapping_mul(0x9e37_79b9))
}

/// Arms, and the draws in a run. Standard converges in about 20 draws an arm, so in the second it
/// spends most of the run on one. Plain weights would overflow in a longer one.
const RUNS: [(usize, usize); 4] =
    [(100, 1000), (100, 10_000), (10_000, 100_000), (1_000_000, 200_000)];

fn group<'a>(criterion: &'a mut Criterion, name: &str, draws: usize) -> Group<'a> {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(draws as u64)).sampling_mode(SamplingMode::Flat);
    group
}

/// Goes through the trait object, as a user who picks the policy at run time does.
fn time_policy(
    group: &mut Group,
    name: &str,
    fresh: impl Policy + Clone,
    batch: usize,
    draws: usize,
) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let (mut asked, mut told) = (Vec::new(), Vec::new());
    let mut run = |policy: &mut dyn Policy| {
        for _ in 0..draws / batch {
            if batch == 1 {
                let draw = policy.ask_one(&mut rng);
                policy.tell_one(draw, reward(draw.arm(), &mut rng)).unwrap();
            } else {
                policy.ask(&mut rng, batch, &mut asked);
                told.clear();
                told.extend(asked.drain(..).map(|draw| (draw, reward(draw.arm(), &mut rng))));
                policy.tell(&told).unwrap();
            }
        }
    };
    group.bench_function(name, |timer| {
        timer.iter_batched_ref(|| fresh.clone(), |it| run(black_box(it)), BatchSize::PerIteration)
    });
}

/// `factor` turns a draw's probability and reward into what its weight is multiplied by. This
/// side checks nothing, keeps no tallies and never rescales.
fn time_tree(
    group: &mut Group,
    (arms, draws): (usize, usize),
    batch: usize,
    factor: impl Fn(f64, f64) -> f64,
) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let fresh = WeightedTreeIndex::<f64>::new(vec![1.0; arms]).unwrap();
    let mut asked = Vec::new();
    let mut run = |tree: &mut WeightedTreeIndex<f64>| {
        let mut total = arms as f64;
        for _ in 0..draws / batch {
            asked.extend((0..batch).map(|_| tree.sample(&mut rng)));
            let total_when_asked = total;
            for arm in asked.drain(..) {
                let old = tree.get(arm);
                let new = old * factor(old / total_when_asked, reward(arm, &mut rng));
                if new != old {
                    tree.update(arm, new).unwrap();
                    total += new - old;
                }
            }
        }
    };
    group.bench_function("WeightedTreeIndex", |timer| {
        timer.iter_batched_ref(|| fresh.clone(), &mut run, BatchSize::PerIteration)
    });
}

fn beside_the_tree(criterion: &mut Criterion, run @ (arms, draws): (usize, usize), batch: usize) {
    let case = format!("k={arms}/draws={draws}/batch={batch}");
    let mut standard = group(criterion, &format!("standard/{case}"), draws);
    let rate = Standard::DEFAULT_RATE;
    time_policy(&mut standard, "mwu-core", Standard::new(arms, rate).unwrap(), batch, draws);
    time_tree(&mut standard, run, batch, |_, reward| 1.0 + rate * reward);
    standard.finish();

    let mut exp3 = group(criterion, &format!("exp3-ix/{case}"), draws);
    let rate = (2.0 * (arms as f64).ln() / (arms * draws) as f64).sqrt();
    time_policy(&mut exp3, "falling-rate", Exp3Ix::new(arms).unwrap(), batch, draws);
    time_policy(&mut exp3, "mwu-core", Exp3Ix::with_rate(arms, rate).unwrap(), batch, draws);
    time_tree(&mut exp3, run, batch, |p, reward| (rate * (reward - 1.0) / (p + rate / 2.0)).exp());
    exp3.finish();
}

/// Single draws, through `muxer`'s quickest calls.
fn beside_muxer(criterion: &mut Criterion, arms: usize) {
    const DRAWS: usize = 100;
    let mut group = group(criterion, &format!("muxer/k={arms}"), DRAWS);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);

    let mut ours = Exp3Ix::new(arms).unwrap();
    group.bench_function("mwu-core", |timer| {
        timer.iter(|| {
            for _ in 0..DRAWS {
                let draw = ours.ask_one(&mut rng);
                ours.tell_one(draw, reward(draw.arm(), &mut rng)).unwrap();
            }
        })
    });

    let names: Vec<String> = (0..arms).map(|arm| arm.to_string()).collect();
    let mut theirs = muxer::Exp3Ix::new(muxer::Exp3IxConfig::default());
    group.bench_function("muxer", |timer| {
        timer.iter(|| {
            for _ in 0..DRAWS {
                let name = theirs.select(&names).unwrap();
                theirs.update_reward(name, reward(name.parse().unwrap(), &mut rng));
            }
        })
    });
    group.finish();
}

fn slate_parts(criterion: &mut Criterion, arms: usize, size: usize) {
    let mut group = criterion.benchmark_group(format!("slate/k={arms}/n={size}"));
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let weights: Vec<f64> = (0..arms).map(|_| rng.random::<f64>().powi(20)).collect();
    let marginals = Marginals::cap(&weights, size).unwrap();
    group.bench_function("cap", |timer| timer.iter(|| Marginals::cap(black_box(&weights), size)));
    group.bench_function("draw", |timer| timer.iter(|| marginals.draw(&mut rng).sum::<usize>()));
    group.bench_function("systematic", |timer| timer.iter(|| marginals.decompose_systematic()));
    group.bench_function("greedy", |timer| timer.iter(|| marginals.decompose_greedy()));
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    for run in RUNS {
        for batch in [100, 1] {
            beside_the_tree(&mut criterion, run, batch);
        }
    }
    beside_muxer(&mut criterion, 10_000);
    slate_parts(&mut criterion, 16_384, 1546);
    criterion.final_summary();
}
