//! Finding the law, on data as it is measured.

use std::f64::consts::PI;

use bgp::symbolic::{Answer, Binary, Names, Noise, Outcome, Search, Settings};
use ndarray::{Array1, Array2};
use rand::RngExt;

use crate::support::rng;

/// Rows of `a`, `b` and `c` in [1, 3], and the value of `law` on them.
fn measure(law: &str, rows: usize) -> (Array2<f64>, Array1<f64>) {
    let mut rng = rng(7);
    let inputs = Array2::from_shape_simple_fn((rows, 3), || rng.random_range(1.0..3.0));
    let target = names().parse(law).unwrap().predict(inputs.view()).unwrap();
    (inputs, target)
}

fn names() -> Names {
    Names::new(["a", "b", "c"])
}

/// Nearly normal, with deviation 1.
fn noise(rows: usize, seed: u64) -> Array1<f64> {
    let mut rng = rng(seed);
    Array1::from_shape_simple_fn(rows, || (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0)
}

fn search(generations: usize) -> Search<'static> {
    Search::new(Settings::default()).with_generations(generations).with_target_error(1e-24)
}

fn fit(mut search: Search, inputs: &Array2<f64>, target: &Array1<f64>) -> (String, Outcome) {
    let outcome = search.fit(inputs.view(), target.view(), &mut rng(1)).unwrap();
    (names().print(&outcome.best.expression).unwrap(), outcome)
}

#[test]
fn quotients_and_functions_of_products_are_found_short_and_exact() {
    for law in [
        "(a + b)/(1 + a*b/c**2)",
        "c/(exp(0.7*a/b) - 1)",
        "c*sqrt(a**2 + b**2)",
        "arctan(a*b/c)",
        // It is singular just outside the ranges.
        "b/sqrt(1 - a**2/9.1)",
    ] {
        let (inputs, target) = measure(law, 150);
        let (line, outcome) = fit(search(1500), &inputs, &target);
        assert_eq!(outcome.diagnosis.answer, Answer::Exact, "{law}: {line}");
        assert!(outcome.diagnosis.outliers.is_empty());
        assert!(
            outcome.best.expression.size() <= names().parse(law).unwrap().size() + 6,
            "{law}: {line}"
        );
    }
}

#[test]
fn a_power_law_is_found_at_once_with_its_constants_snapped() {
    for (law, expected) in [
        ("a*b/(4*pi*c**2)", format!("{:?}*a*b/c**2", 0.25 / PI)),
        ("6.5e-30*a**1.73*b**(1/3)", format!("6.5e-30*a**1.73*b**{:?}", 1.0 / 3.0)),
    ] {
        let (inputs, target) = measure(law, 60);
        assert_eq!(fit(search(1), &inputs, &target).0, expected);
    }
}

#[test]
fn a_formula_is_written_plainly() {
    for (odd, expected) in [
        ("3*cos(2*a + 0.4 + 7.5*pi)", "3.0*sin(2.0*a + 0.4)"),
        ("b/sqrt(exp(0.6*a))", "b*exp(-0.3*a)"),
        ("(a*sqrt(b))**0.8", "a**0.8*b**0.4"),
    ] {
        let (inputs, target) = measure(odd, 60);
        assert_eq!(fit(Search::new(Settings::default()), &inputs, &target).0, expected);
    }
}

#[test]
fn the_noise_is_learnt_and_the_outliers_are_named() {
    let (inputs, clean) = measure("5*a**3/b", 300);
    let slips = [11, 150, 299];
    for (is_proportional, has_slips) in [(false, false), (true, false), (false, true), (true, true)]
    {
        let scale = if is_proportional { 0.02 * &clean } else { Array1::from_elem(300, 0.3) };
        let mut target = &clean + noise(300, 0) * scale;
        slips.iter().filter(|_| has_slips).for_each(|&row| target[row] *= 10.0);
        let (line, Outcome { diagnosis, .. }) = fit(search(25), &inputs, &target);
        assert_eq!((&*line, diagnosis.answer), ("5.0*a**3/b", Answer::WithinNoise));
        assert_eq!(diagnosis.outliers, if has_slips { &slips[..] } else { &[] });
        let ratio = match diagnosis.noise {
            Noise::Proportional(share) if is_proportional => share / 0.02,
            Noise::Additive(deviation) if !is_proportional => deviation / 0.3,
            other => panic!("{other:?}"),
        };
        assert!((0.85..1.15).contains(&ratio), "{ratio}");
    }
}

#[test]
fn what_a_small_formula_misses_is_neither_noise_nor_outliers() {
    let (inputs, target) = measure("exp(a*b) + 40*maximum(c - 2.8, 0)", 300);
    let mut settings = Settings::default();
    settings.max_size = 4;
    let diagnosis = fit(Search::new(settings).with_generations(30), &inputs, &target).1.diagnosis;
    assert_eq!((diagnosis.answer, diagnosis.outliers), (Answer::Approximation, Vec::new()));
}

#[test]
fn a_pole_in_the_ranges_is_never_chosen_even_if_it_is_exact_and_known() {
    for law in ["1/(a - 2)", "tan(a*b)", "log(abs(a - b))"] {
        let (inputs, target) = measure(law, 40);
        let known = names().parse(law).unwrap();
        let (line, outcome) = fit(search(10).with_known(known.clone()), &inputs, &target);
        assert_ne!(outcome.diagnosis.answer, Answer::Exact, "{line}");
        for scored in &outcome.front {
            assert!(
                scored.error > 1e-12 && scored.expression.value(&[2.0; 3]).unwrap().is_finite(),
                "{line}"
            );
        }
    }
}

#[test]
fn a_row_on_which_a_formula_blows_up_is_no_outlier() {
    let (mut inputs, clean) = measure("b", 200);
    inputs[(7, 0)] = 40.0;
    let (target, template) =
        (clean + 0.01 * noise(200, 0), names().parse_template("k*b + 1e-9*exp(a)").unwrap());
    let (_, diagnosis) = template.fit(inputs.view(), target.view(), None, &mut rng(1)).unwrap();
    assert!(diagnosis.outliers.is_empty());
}

#[test]
fn a_hinge_is_found_with_maximum_if_that_is_allowed() {
    let (inputs, target) = measure("maximum(a, b)*c", 60);
    let mut settings = Settings::default();
    (settings.functions, settings.extrema) = (Vec::new(), vec![Binary::Maximum]);
    let (line, outcome) =
        fit(Search::new(settings).with_generations(300).with_target_error(1e-24), &inputs, &target);
    assert_eq!(
        (outcome.best.expression.size(), outcome.diagnosis.answer),
        (5, Answer::Exact),
        "{line}"
    );
}

#[test]
fn a_templates_estimates_are_those_of_weighted_least_squares() {
    let (inputs, clean) = measure("2*a + 1", 50);
    let (x, weights) = (inputs.column(0), inputs.column(1).powi(-4));
    let target = clean + 0.1 * noise(50, 0) / weights.sqrt();
    let template = names().parse_template("slope*a + offset").unwrap();
    let (_, diagnosis) =
        template.fit(inputs.view(), target.view(), Some(weights.view()), &mut rng(1)).unwrap();

    let mean = |values: &Array1<f64>| values.dot(&weights) / weights.sum();
    let centred = &x - mean(&x.to_owned());
    let spread = centred.pow2().dot(&weights);
    let slope = (&centred * &target).dot(&weights) / spread;
    let variance = (&target - mean(&target) - slope * &centred).pow2().dot(&weights) / 48.0;
    let (found, error) = (diagnosis.constants[0], (variance / spread).sqrt());
    assert!((found.value - slope).abs() < 0.2 * error, "{found:?}, not {slope}");
    assert!((found.standard_error.unwrap() / error - 1.0).abs() < 1e-3, "{found:?}, not {error}");
}

#[test]
fn a_template_finds_a_wave_unaided_and_gives_its_plainest_parameters() {
    let (inputs, clean) = measure("2*sin(7*a + 1)", 100);
    let template = names().parse_template("height*sin(rate*a + phase)").unwrap();
    let target = clean + 0.05 * noise(100, 0);
    let (_, diagnosis) = template.fit(inputs.view(), target.view(), None, &mut rng(1)).unwrap();
    for (found, expected) in diagnosis.constants.iter().zip([2.0, 7.0, 1.0]) {
        assert!((found.value - expected).abs() < 4.0 * found.standard_error.unwrap(), "{found:?}");
    }
}

#[test]
fn a_constant_that_others_can_stand_in_for_has_no_standard_error() {
    let (inputs, clean) = measure("6*a", 50);
    let (target, template) = (clean + 0.1 * noise(50, 0), names().parse_template("p*q*a").unwrap());
    let (_, diagnosis) = template.fit(inputs.view(), target.view(), None, &mut rng(1)).unwrap();
    assert_eq!(diagnosis.constants.iter().filter(|it| it.standard_error.is_none()).count(), 1);
}

#[test]
fn bad_weights_are_refused() {
    let (inputs, target) = measure("a", 2);
    for (weights, cause) in
        [(vec![1.0], "expected 2 weights"), (vec![1.0, -1.0], "is -1"), (vec![0.0; 2], "above 0")]
    {
        let refusal =
            search(1).with_weights(weights.into()).fit(inputs.view(), target.view(), &mut rng(1));
        assert!(refusal.unwrap_err().to_string().contains(cause), "{cause}");
    }
}
