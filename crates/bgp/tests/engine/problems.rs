use bgp::regression::{Benchmark, Data, Modelling, Operator, Runner, Settings};
use bgp::{Error, Ranking};
use ndarray::{Array1, Array2, array};

use crate::{brief, data, run, run_on};

#[test]
fn the_benchmarks_match_their_formulas() {
    // The rows, and the sum of the targets weighted by 1, 2, 3…, worked out with NumPy.
    let expected = [
        ("keijzer1", 20, -9.1756365),
        ("keijzer11", 25, -57.5458655),
        ("keijzer12", 25, 8975.625),
        ("keijzer13", 25, -64.3842811),
        ("keijzer14", 25, 335.2929876),
        ("keijzer15", 25, 410.625),
        ("keijzer4", 20, -0.4114769),
        ("keijzer5", 64, -22023.0334491),
        ("nguyen10", 25, 322.9159219),
        ("nguyen12", 25, -121.8359375),
        ("nguyen3", 20, 281.0524014),
        ("nguyen4", 20, 321.1535888),
        ("nguyen5", 20, -160.4768971),
        ("nguyen6", 20, 159.9661532),
        ("nguyen7", 20, 384.7759566),
        ("nguyen9", 25, 319.4457975),
        ("sext", 20, 15.1975571),
    ];
    for (benchmark, (name, rows, sum)) in Benchmark::ALL.into_iter().zip(expected) {
        let data = benchmark.data();
        assert_eq!((benchmark.name(), data.inputs().nrows()), (name, rows));
        let found: f64 =
            data.target().values().iter().zip(1..).map(|(y, n)| y * f64::from(n)).sum();
        assert!((found - sum).abs() < 1e-6, "{name}: {found}");
    }
}

#[test]
fn the_presets_are_the_papers() {
    let describe = |name| {
        let guidance = Settings::preset(name).unwrap().guidance?;
        Some((guidance.modelling, guidance.model_objectives, guidance.archive))
    };
    assert_eq!(Settings::paper_presets().count(), 31);
    assert_eq!(describe("gp"), None);
    assert_eq!(describe("BP2A-CART"), Some((Modelling::PerProgram, false, Some(50))));
    assert_eq!(describe("BP4-REPT"), Some((Modelling::PerProgram, true, None)));
    assert_eq!(describe("noM_A-FULL50"), Some((Modelling::Full { lambda: 50 }, false, Some(50))));
    assert_eq!(describe("M_noA-DRAW75"), Some((Modelling::Draw { lambda: 75 }, true, None)));
    assert_eq!(describe("M_A-DRAW100"), Some((Modelling::Draw { lambda: 100 }, true, Some(50))));
    assert!(Settings::preset("BP3").unwrap_err().to_string().contains("GP, BP2A-REPT, BP2A-CART"));
    assert!(matches!(Benchmark::named("koza1"), Err(Error::UnknownName { .. })));
}

#[test]
fn bad_data_is_refused() {
    let error = |shape, target: Array1<f64>| {
        Data::new(Array2::zeros(shape).view(), target.view()).unwrap_err()
    };
    assert_eq!(error((0, 1), array![]), Error::Empty { what: "rows" });
    assert_eq!(error((1, 0), array![1.0]), Error::Empty { what: "variables" });
    assert!(matches!(
        error((2, 1), array![1.0]),
        Error::LengthMismatch { expected: 2, found: 1, .. }
    ));
    assert!(matches!(error((1, 1), array![f64::NAN]), Error::NonFiniteTarget { row: 0, .. }));
    assert!(run(Runner::new(brief("GP"))).best.predict(Array2::zeros((4, 3)).view()).is_err());
}

#[test]
fn impossible_settings_are_named() {
    let refusal = |runner| run_on(&data(), runner).unwrap_err().to_string();
    let with = |change: fn(&mut Settings)| {
        let mut settings = brief("BP2A-REPT");
        change(&mut settings);
        Runner::new(settings)
    };
    let cases = [
        ("population", with(|s| s.population = 0)),
        ("population", with(|s| s.population = usize::MAX)),
        ("tournament", with(|s| s.tournament = 0)),
        ("max_size", with(|s| s.max_size = 0)),
        ("mutation_rate", with(|s| s.mutation_rate = f64::NAN)),
        ("capacity", with(|s| s.guidance.as_mut().unwrap().archive = Some(0))),
        (
            "lambda",
            with(|s| s.guidance.as_mut().unwrap().modelling = Modelling::Full { lambda: 0 }),
        ),
        ("threads", with(|_| ()).with_threads(0)),
        ("target error", with(|_| ()).with_target_error(f64::NAN)),
        ("memory limit", with(|_| ()).with_memory_limit(1000)),
    ];
    for (name, runner) in cases {
        let message = refusal(runner);
        assert!(message.contains(name), "{message}");
    }
}

#[test]
fn awkward_data_is_ordinary() {
    let awkward = [
        (array![[2.0]], array![4.0]),
        (array![[1.0, 1.0], [1.0, 2.0], [1.0, 3.0]], array![1.0, 1.0, 1.0]),
        (array![[f64::NAN, 1.0], [f64::INFINITY, 2.0], [1e308, 3.0]], array![1.0, 4.0, 9.0]),
    ];
    for (inputs, target) in awkward {
        for preset in ["GP", "BP4A-CART", "M_A-DRAW25", "M_A-FULL100"] {
            let mut settings = brief(preset);
            (settings.generations, settings.ranking) = (40, Ranking::Nsga2);
            settings.operators.push(Operator::new("nan", |[]| f64::NAN));
            let data = Data::new(inputs.view(), target.view()).unwrap();
            let outcome = run_on(&data, Runner::new(settings)).unwrap();
            let distance = (outcome.best.predict(inputs.view()).unwrap() - &target).abs().sum();
            assert_eq!(bgp::objective::error(distance), outcome.last.error, "{preset}");
            // A formula that is not finite has error 1.
            assert!(outcome.last.error < 1.0, "{preset}: {}", outcome.best);
        }
    }
}
