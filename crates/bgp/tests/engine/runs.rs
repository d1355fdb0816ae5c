use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::Duration;

use bgp::regression::{
    Benchmark, Formula, Guidance, Modelling, Operator, Record, Runner, Settings, Symbol,
};
use bgp::{Column, CorrelationFilter, Error, Fit, Lasso, Model, Target, objective};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::{brief, data, run, run_on};

/// The depth, the text, and the value at `point`, by plain recursion from the paper's definitions.
fn interpret(formula: &Formula, next: &mut usize, point: &[f64]) -> (usize, String, f64) {
    *next += 1;
    let operator = match formula.symbols()[*next - 1] {
        Symbol::Variable(index) => return (0, format!("x{index}"), point[index]),
        Symbol::Operator(index) => &formula.operators()[index],
        other => panic!("{other:?} is not in the paper"),
    };
    let (depths, texts, values): (Vec<_>, Vec<_>, Vec<_>) =
        (0..operator.arity()).map(|_| interpret(formula, next, point)).collect();
    let name = operator.name();
    let value = match (name, &values[..]) {
        ("+", [a, b]) => a + b,
        ("-", [a, b]) => a - b,
        ("*", [a, b]) => a * b,
        ("pdiv", [_, b]) if b.abs() < 1e-6 => 1.0,
        ("pdiv", [a, b]) => a / b,
        ("plog", [a]) if a.abs() < 1e-6 => 0.0,
        ("plog", [a]) => a.abs().ln(),
        ("exp", [a]) => a.exp(),
        ("sin", [a]) => a.sin(),
        ("cos", [a]) => a.cos(),
        ("-", [a]) => -a,
        ("two", []) => 2.0,
        ("fma", [a, b, c]) => a * b + c,
        other => panic!("{other:?} is unknown"),
    };
    let bracketed = |text: &String| {
        let mut depth = 0;
        let is_infix = text.chars().any(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ' ' && depth == 0
        });
        if is_infix { format!("({text})") } else { text.clone() }
    };
    let text = match &texts[..] {
        [] => name.to_owned(),
        [a, b] if name != "pdiv" => format!("{} {name} {}", bracketed(a), bracketed(b)),
        _ => format!("{name}({})", texts.join(", ")),
    };
    (depths.into_iter().max().map_or(0, |depth| depth + 1), text, value)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    /// Inherited and remembered columns must give what a plain evaluation does.
    #[test]
    fn members_keep_the_limits_and_are_what_they_claim(
        seed: u64,
        preset in prop::sample::select(&["GP", "BP2A-REPT", "BP4-CART", "M_A-DRAW50"][..]),
        max_depth in 0..7_usize,
        max_size in 1..60_usize,
    ) {
        let (data, mut settings) = (data(), brief(preset));
        (settings.max_depth, settings.max_size) = (max_depth, max_size);
        settings.operators.push(Operator::new("two", |[]| 2.0));
        settings.operators.push(Operator::new("fma", |[a, b, c]| a * b + c));
        let inputs = data.inputs();
        let check = |formula: &Formula| {
            let at = |point: ndarray::ArrayView1<'_, f64>| interpret(formula, &mut 0, &point.to_vec());
            let (depth, text, _) = at(inputs.row(0));
            assert!(depth <= max_depth && formula.symbols().len() <= max_size, "{text}");
            assert_eq!(formula.to_string(), text);
            let outputs = Column::numeric(inputs.rows().into_iter().map(|point| at(point).2));
            assert_eq!(Column::numeric(formula.predict(inputs.view()).unwrap()), outputs);
            outputs
        };
        let error = |formula| objective::error(data.target().distance(check(&formula).values()).unwrap());
        let mut runner = Runner::new(settings).with_hook(|generation| {
            assert_eq!(error(generation.best()), generation.record().error);
            if generation.record().generation % 4 == 0 {
                generation.members().into_iter().for_each(|(member, claim)| assert_eq!(error(member), claim));
                generation.archive().iter().for_each(|entry| assert_eq!(check(&entry.handle), entry.column));
            }
            ControlFlow::Continue(())
        });
        runner.run(&data, &mut Xoshiro256PlusPlus::seed_from_u64(seed)).unwrap();
    }
}

#[test]
fn every_preset_gives_the_same_run_at_any_thread_count() {
    let history = |preset: &str, threads| {
        let mut outcome = run(Runner::new(brief(preset)).with_threads(threads).with_records());
        outcome.records.iter_mut().for_each(|record| record.elapsed = Duration::ZERO);
        format!("{:?}", (outcome.records, outcome.front))
    };
    let mut distinct = HashSet::new();
    for (preset, _) in Settings::paper_presets() {
        let alone = history(&preset, 1);
        assert_eq!(alone, history(&preset, 3), "{preset}");
        assert!(distinct.insert(alone), "{preset} repeats another preset");
    }
}

#[test]
fn the_records_and_the_front_lead_to_the_best() {
    let outcome = run(Runner::new(brief("BP4A-REPT")).with_records());
    assert!(outcome.records.iter().map(|record| record.generation).eq(0..=8));
    assert!(outcome.records.is_sorted_by(|a, b| a.error >= b.error));
    let Record { error, size, fit, evaluations, archived, .. } = outcome.last;
    assert_eq!((evaluations, archived, size), (270, 50, outcome.best.symbols().len()));
    assert!(fit.unwrap().used.len() <= size);
    assert!(
        outcome.front.is_sorted_by(|a, b| a.0.symbols().len() < b.0.symbols().len() && a.1 > b.1)
    );
    assert_eq!(outcome.front.last().unwrap().1, error);
}

#[test]
fn the_first_population_has_the_sum_of_the_variables() {
    let mut settings = brief("GP");
    (settings.population, settings.generations) = (1, 0);
    let outcome = run_on(&Benchmark::named("keijzer5").unwrap().data(), Runner::new(settings));
    assert_eq!(outcome.unwrap().best.to_string(), "(x0 + x1) + x2");
}

#[test]
fn linear_models_guide_the_search_too() {
    for guidance in [Guidance::new(Lasso::default()), Guidance::new(CorrelationFilter::default())] {
        let mut settings = brief("GP");
        (settings.guidance, settings.generations) = (Some(guidance), 100);
        let outcome = run(Runner::new(settings).with_records());
        let (first, last) = (&outcome.records[0], &outcome.last);
        assert!(last.archived > 10 && last.error < first.error, "{first:?}, {last:?}");
    }
}

struct Broken;

impl Model for Broken {
    fn fit(&self, _: &[Column], _: &Target) -> Result<Fit, Error> {
        Err(Error::Model("no".to_owned()))
    }
}

#[test]
fn a_failed_model_is_counted_and_archives_nothing() {
    for (modelling, failures) in [(Modelling::PerProgram, 270), (Modelling::Draw { lambda: 50 }, 9)]
    {
        let (mut settings, mut guidance) = (brief("GP"), Guidance::new(Broken));
        (guidance.modelling, guidance.model_objectives) = (modelling, true);
        settings.guidance = Some(guidance);
        let last = run(Runner::new(settings)).last;
        assert_eq!((last.generation, last.failed_models, last.archived), (8, failures, 0));
    }
}
